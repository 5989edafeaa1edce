"""Turns a row of the TypeDef table into a declared type."""

import struct
from functools import cached_property
from typing import TYPE_CHECKING, Literal

from layoutcalc.model.types import (
    LEGAL_PACKS,
    OBJECT,
    CharSet,
    Field,
    Kind,
    LayoutKind,
    Primitive,
    TypeDef,
    TypeRef,
)
from layoutcalc.sources.assembly.metadata import Table
from layoutcalc.sources.assembly.origins import TypeOrigin
from layoutcalc.sources.assembly.signatures import read_marshal
from layoutcalc.sources.buffers import mark_if_buffer

if TYPE_CHECKING:
    from layoutcalc.sources.assembly.reader import Assembly

INTERFACE = 0x20
SERVICES = "System.Runtime.CompilerServices."
_STATIC_FIELD, _TYPE_SPEC = 0x10, 2
_LAYOUT_BITS, _CHARSET_BITS = 0x18, 0x30000
_EXTENDED_LAYOUT, _COM_IMPORT = 0x18, 0x1000
_LAYOUTS: dict[int, LayoutKind] = {0: "auto", 0x08: "sequential", 0x10: "explicit", _EXTENDED_LAYOUT: "sequential"}
_EXTENDED_KINDS: dict[bytes, Literal["cstruct", "cunion"]] = {b"\0\0\0\0": "cstruct", b"\1\0\0\0": "cunion"}
_CHARSETS: dict[int, CharSet] = {0: "ansi", 0x10000: "unicode", 0x20000: "auto"}


class DefinitionReader:
    def __init__(self, assembly: "Assembly") -> None:
        self._assembly = assembly
        self._metadata = assembly.metadata
        self._field_types: dict[int, dict[int, TypeRef]] = {}

    def read(self, row: int) -> TypeDef:
        flags, _, _, extends, _, _ = self._assembly.type_rows[row - 1]
        name, parameters = self._assembly.type_names[row], self._assembly.parameters.get(row, ())
        kind, base = ("interface", None) if flags & INTERFACE else self._kind_and_base(name, extends, len(parameters))
        layout, charset = _LAYOUTS[flags & _LAYOUT_BITS], _CHARSETS.get(flags & _CHARSET_BITS)
        fields = self._read_fields(row, len(parameters), layout != "auto")
        definition = TypeDef(
            name, kind, self._assembly.module, TypeOrigin(self._assembly.origins, row), layout, fields, base, parameters
        )
        definition.charset, definition.library = charset or "ansi", self._assembly
        definition.is_com_import = kind == "class" and bool(flags & _COM_IMPORT)
        definition.pack, definition.size = self._class_layouts.get(row, (0, 0))
        is_extended = flags & _LAYOUT_BITS == _EXTENDED_LAYOUT
        if is_extended:
            arguments = self._assembly.attributes.on_type(row).get(
                "System.Runtime.InteropServices.ExtendedLayoutAttribute", b""
            )
            definition.extended = _EXTENDED_KINDS.get(arguments[:4])
        if (is_extended and not definition.extended) or not charset or definition.pack not in LEGAL_PACKS:
            definition.unknown_because = f"its layout flags ({flags:#x}, Pack {definition.pack}) are not known"
        if kind == "struct":
            attributes = self._assembly.attributes.on_type(row)
            definition.is_ref = f"{SERVICES}IsByRefLikeAttribute" in attributes
            if (length := attributes.get(f"{SERVICES}InlineArrayAttribute")) is not None:
                (definition.inline_array,) = struct.unpack_from("<i", length)
            mark_if_buffer(definition)
        elif kind == "enum" and not (len(fields) == 1 and isinstance(fields[0].type, Primitive)):
            raise ValueError("an enum has no underlying type")
        return definition

    def _kind_and_base(self, name: str, extends: int, arity: int) -> tuple[Kind, TypeRef | None]:
        if extends >> 2 == 0:
            return "class", None
        if extends & 3 == _TYPE_SPEC:
            blob = self._metadata.row(Table.TypeSpec, extends >> 2)[0]
            return "class", self._assembly.signature(blob, arity).type()
        base = self._assembly.named(extends, True)
        if base.name == "System.Enum":
            return "enum", None
        if base.name == "System.ValueType" and name != "System.Enum":
            return "struct", None
        return "class", None if base is OBJECT else base

    def _read_fields(self, row: int, arity: int, has_layout: bool) -> tuple[Field, ...]:
        first, end = self._assembly.field_range(row)
        if first == end:
            return ()
        string, marshals = self._metadata.string, self._field_marshals
        types = self._field_types.setdefault(arity, {})
        fields = []
        for number, (flags, name, blob) in enumerate(self._metadata.rows(Table.Field, first, end), first):
            if flags & _STATIC_FIELD:
                continue
            type = types.get(blob)
            if type is None:
                type = types[blob] = self._assembly.signature(blob, arity).field()
            field = Field(string(name), type, self._field_offsets.get(number) if has_layout else None)
            if number in marshals:
                field.marshal = read_marshal(self._metadata.blob(marshals[number]))
            fields.append(field)
        return tuple(fields)

    @cached_property
    def _class_layouts(self) -> dict[int, tuple[int, int]]:
        return {row: (pack, size) for pack, size, row in self._metadata.rows(Table.ClassLayout)}

    @cached_property
    def _field_offsets(self) -> dict[int, int]:
        return {row: offset for offset, row in self._metadata.rows(Table.FieldLayout)}

    @cached_property
    def _field_marshals(self) -> dict[int, int]:
        return {owner >> 1: blob for owner, blob in self._metadata.rows(Table.FieldMarshal) if not owner & 1}
