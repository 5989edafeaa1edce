"""How a type and its fields are worded, so that advice can be pasted in their place."""

import re
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from layoutcalc.model.errors import InputError
from layoutcalc.model.written import Wording, Written
from layoutcalc.sources.csharp.attributes import Attribute, last_name, written_in
from layoutcalc.sources.csharp.declared import DeclaredType, declarators
from layoutcalc.sources.csharp.files import Part
from layoutcalc.syntax.constants import TOKEN
from layoutcalc.syntax.nodes import Node, child, children, field, identifier, text_of

_LINE_BREAK = re.compile(rf"\s*\n\s*|{TOKEN.pattern}")
_GENERATED_FILE = re.compile(rb"(?i)\A\s*(?:(?://|#)[^\n]*\n\s*)*?(?://|/\*)[^\n]*<auto-?generated")


def written(type: DeclaredType) -> Written:
    first = type.parts[0]
    words = dict.fromkeys(word for part in type.parts for word in _modifiers(part.node) if word != "ref")
    modifiers = sorted(words, key=lambda word: word == "partial") + ["record"] * first.is_record
    parameters = tuple(name for part in type.parts for name in part.primary)
    is_mutable = type.kind == "struct" and "readonly" not in words
    fields = dict(each for part in type.parts for each in _of_parameters(part, is_mutable))
    fields |= dict(each for part in type.parts for each in _of_members(part))
    texts = {name: _parameter(part, formal.nodes) for part in type.parts for name, formal in part.primary.items()}
    ending = (each for each in first.node.children if each.type in ("base_list", "type_parameter_constraints_clause"))
    heading = "".join(f" {_code(first, each)}" for each in ending)
    return Written(" ".join(modifiers) or type.access, parameters, fields, texts, heading)


def _parameter(part: Part, nodes: Sequence[Node]) -> tuple[str, str]:
    words = [_code(part, each) for each in nodes if each.type != "comment"]
    end = words.index("=") if "=" in words else len(words)
    return " ".join(words[:end]), " ".join(words[end:])


def generator_of(type: DeclaredType) -> str | None:
    """From GeneratedCode on it or on a struct around it, or from the comment that marks a file as generated."""
    for part in type.parts:
        for node in written_in(part.node.children, "", "type"):
            if last_name(node) == "GeneratedCode":
                try:
                    return Attribute(node, type.container.binder(part)).text() or "a tool"
                except InputError:
                    return "a tool"
    if all(_GENERATED_FILE.match(part.file.text[:2000]) for part in type.parts):
        return "a tool"
    outer = type.parts[0].outer
    return generator_of(type.container.type_of(outer)) if outer and outer.kind == "struct" else None


def _of_parameters(part: Part, is_mutable: bool) -> Iterator[tuple[str, Wording]]:
    """Each with the modifiers and accessors that it would need as a member."""
    for name, formal in part.primary.items():
        type, attributes = _code(part, formal.type) if formal.type else "", _attributes(part, formal.nodes)
        if part.is_record:
            accessors = "{ get; set; }" if is_mutable else "{ get; init; }"
            yield f"<{name}>k__BackingField", Wording("public", accessors, "", type, attributes)
        else:
            yield f"<{name}>P", Wording("private", "", "", type, attributes)


def _of_members(part: Part) -> Iterator[tuple[str, Wording]]:
    for member in part.members:
        if not (member.type == "property_declaration" or declarators(member)):
            continue
        words = _modifiers(member) + ["event"] * (member.type == "event_field_declaration")
        modifiers = " ".join(word for word in words if word != "fixed") or "private"
        type = "" if "fixed" in words else _code(part, field(child(member, "variable_declaration") or member, "type"))
        shared = Wording(modifiers, type=type, attributes=_attributes(part, member.children))
        for declarator in declarators(member):
            yield identifier(field(declarator, "name")), replace(shared, initializer=_initializer(part, declarator))
        if member.type == "property_declaration":
            accessors = member.child_by_field_name("accessors")
            body = _code(part, accessors) if accessors else f"{{ get {_code(part, field(member, 'value'))}; }}"
            name = f"<{identifier(field(member, 'name'))}>k__BackingField"
            yield name, replace(shared, accessors=body, initializer=_initializer(part, member))


def _attributes(part: Part, nodes: list[Node]) -> str:
    return " ".join(_code(part, each) for each in nodes if each.type == "attribute_list")


def _modifiers(declaration: Node) -> list[str]:
    return [text_of(each) for each in children(declaration, "modifier")]


def _initializer(part: Part, declaration: Node) -> str:
    equals = child(declaration, "=")
    return f"= {_code(part, equals.next_sibling)}" if equals and equals.next_sibling else ""


def _code(part: Part, node: Node) -> str:
    """On one line, but for the line breaks inside a string."""
    text = part.file.outline.restored(node.text or b"").decode(errors="replace")
    return _LINE_BREAK.sub(lambda found: " " if found[0].isspace() else found[0], text)
