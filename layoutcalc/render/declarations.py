"""A type as advice would declare it, in C# that can be pasted: its heading and its fields, and no other member."""

from collections.abc import Mapping

from layoutcalc.analysis.advice import Redeclaration
from layoutcalc.model.attributes import layout_attributes, marshal_attribute
from layoutcalc.model.keywords import escaped
from layoutcalc.model.layouts import Slot
from layoutcalc.model.names import field_name, short_name, with_arguments, without_namespace
from layoutcalc.model.types import Field, TypeDef
from layoutcalc.model.written import Wording

_INDENT = "    "


def declared_name(definition: TypeDef) -> str:
    """As its declaration has it: `Squad<T>.Member`."""
    return with_arguments(without_namespace(definition.name), definition.parameters).replace("+", ".")


def declaration(change: Redeclaration) -> list[str]:
    definition, written = change.definition, change.written
    name = escaped(declared_name(definition).rpartition(".")[2])
    heading = f"{written.modifiers} {'ref ' * definition.is_ref}{definition.kind} {name}"
    if change.underlying:
        return [f"{heading} : {change.underlying.keyword}"]
    positional = {field_name(slot.name): slot for slot in change.positional}
    if positional or written.parameters:
        heading += f"({_parameters(change, positional)})"
    if written.ending is not None:
        heading += written.ending
    else:
        heading += f" : {short_name(definition.base, definition.parameters)}" if definition.base else ""
        heading += " /* any constraints, as before */" * name.endswith(">")
    parameters_come_first = list(positional.values()) == list(change.order[: len(positional)])
    members = [
        _member(slot, definition, written.fields.get(slot.name, Wording()), slot in positional.values())
        for slot in change.order[len(positional) * parameters_come_first :]
    ]
    body = ["{", *(_INDENT + each for each in members), "}"]
    attributes = layout_attributes(definition, "auto" if change.use_auto_layout else definition.layout)
    return [*attributes, *([heading, *body] if members else [f"{heading};"])]


def _member(slot: Slot, holder: TypeDef, wording: Wording, is_parameter: bool) -> str:
    name = escaped(field_name(slot.name))
    if slot.inner and slot.inner.definition.buffer_length is not None:
        element = short_name(slot.inner.fields[0].type)
        modifiers = f"{wording.attributes} {wording.modifiers.replace(' unsafe', '')}".lstrip()
        return f"{modifiers} unsafe fixed {element} {name}[{slot.inner.definition.buffer_length}];"
    typed, initializer = _typed(slot.field, holder, wording), f"= {name}" if is_parameter else wording.initializer
    is_unsafe = "*" in typed and "unsafe" not in wording.modifiers
    words = (
        wording.attributes or _marshal(slot.field, wording),
        wording.modifiers,
        "unsafe" * is_unsafe,
        typed,
        wording.accessors,
    )
    return " ".join(filter(None, (*words, initializer))) + ";" * bool(initializer or not wording.accessors)


def _marshal(field: Field, wording: Wording) -> str:
    return f"[{'field: ' * bool(wording.accessors)}{marshal_attribute(field.marshal)}]" if field.marshal else ""


def _parameters(change: Redeclaration, positional: Mapping[str, Slot]) -> str:
    """Only the last can keep their default values."""
    written, texts, may_be_optional = change.written, [], True
    for name in reversed(change.parameters or written.parameters):
        text, default = written.parameter_texts.get(name, ("", ""))
        if not text and name in positional:
            field = positional[name].field
            text = _typed(field, change.definition, written.fields.get(field.name, Wording()))
        may_be_optional = may_be_optional and bool(default)
        texts.append(f"{text} {default}" if may_be_optional else text or f"/* as before */ {name}")
    return ", ".join(reversed(texts))


def _typed(field: Field, holder: TypeDef, wording: Wording) -> str:
    return f"{wording.type or short_name(field.type, holder.parameters)} {escaped(field_name(field.name))}"
