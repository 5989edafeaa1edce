"""Gives a declared type the definition that the compiler would write into metadata."""

from typing import Literal

from layoutcalc.model.errors import InputError
from layoutcalc.model.types import LEGAL_PACKS, PRIMITIVES, Field, Kind, LayoutKind, TypeDef
from layoutcalc.sources.csharp.attributes import Attribute, known, written_in
from layoutcalc.sources.csharp.binder import as_reason
from layoutcalc.sources.csharp.declared import DeclaredType
from layoutcalc.sources.csharp.fields import Fields
from layoutcalc.sources.csharp.framework import framework_type
from layoutcalc.sources.csharp.generators import unseen_part
from layoutcalc.sources.csharp.symbols import Bound

_KINDS: dict[str, Kind] = {"struct": "struct", "enum": "enum", "interface": "interface"}
_LAYOUTS: dict[str | None, LayoutKind] = {"Explicit": "explicit", "Auto": "auto"}
_EXTENDED: dict[str | None, Literal["cstruct", "cunion"]] = {"CStruct": "cstruct", "CUnion": "cunion"}


def define(type: DeclaredType) -> TypeDef:
    """One that the source does not settle says why in `unknown_because`."""
    unit, kind = type.container, _KINDS.get(type.kind, "class")
    definition = TypeDef(type.name, kind, unit.module, type, "sequential" if kind == "struct" else "auto")
    definition.parameters, definition.library = type.parts[0].parameters, unit.library
    definition.is_ref = "ref" in type.modifiers
    try:
        if cause := type.flaw or unit.unseen_changes or unseen_part(type):
            raise InputError(cause)
        _fill(definition, type)
    except InputError as error:
        definition.unknown_because = as_reason(error.problems[0])
    return definition


def attributes_of(type: DeclaredType) -> dict[str, Attribute]:
    found: dict[str, Attribute] = {}
    for part in type.parts:
        found |= known(written_in(part.node.children, "", "type"), type.container.binder(part))
    return found


def _fill(definition: TypeDef, type: DeclaredType) -> None:
    definition.charset = type.container.default_charset or "ansi"
    if type.kind == "enum":
        definition.fields = (Field("value__", PRIMITIVES[type.underlying]),)
    elif type.kind == "delegate":
        definition.base = framework_type("System.MulticastDelegate").link
    elif type.kind != "interface":
        for base in type.base_types:
            definition.base = base.type if isinstance(base, Bound) else base
        attributes = attributes_of(type)
        _apply(attributes, definition)
        definition.fields = tuple(Fields(type, definition))
        if type.kind == "struct" and not (definition.fields or "StructLayout" in attributes or definition.extended):
            definition.size = 1
        _check(definition)


def _apply(attributes: dict[str, Attribute], definition: TypeDef) -> None:
    if layout := attributes.get("StructLayout"):
        definition.layout = _LAYOUTS.get(layout.member("LayoutKind"), "sequential")
        definition.pack, definition.size = layout.number("Pack") or 0, layout.number("Size") or 0
        definition.charset = layout.charset() or definition.charset
    if extended := attributes.get("ExtendedLayout"):
        definition.layout, definition.extended = "sequential", _EXTENDED.get(extended.member("ExtendedLayoutKind"))
    if inline_array := attributes.get("InlineArray"):
        definition.inline_array = inline_array.number()
    definition.is_com_import = "ComImport" in attributes


def _check(definition: TypeDef) -> None:
    """What the compiler refuses has no layout to give."""
    origin, is_explicit = definition.origin, definition.layout == "explicit"
    if definition.pack not in LEGAL_PACKS or definition.size < 0:
        raise InputError.of("Pack must be 0 or a power of two up to 128, and Size not negative", "", origin.locate())
    names = set()
    for field in definition.fields:
        if field.name in names:
            raise InputError.of(f"it declares `{field.name}` twice", "rename one", origin.locate(field.name))
        if is_explicit != (field.offset is not None) or (field.offset or 0) < 0:
            hint = "with LayoutKind.Explicit, and only with it, every field takes one of 0 or more"
            raise InputError.of(f"the FieldOffset of `{field.name}` does not compile", hint, origin.locate(field.name))
        names.add(field.name)
