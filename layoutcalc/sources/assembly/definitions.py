"""Turns a row of the TypeDef table into a declared type."""

import struct
from functools import cache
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
from layoutcalc.sources.assembly.metadata import TYPE_SPEC, Table
from layoutcalc.sources.assembly.origins import TypeOrigin
from layoutcalc.sources.assembly.signatures import read_marshal
from layoutcalc.sources.buffers import mark_if_buffer

if TYPE_CHECKING:
    from layoutcalc.sources.assembly.reader import Assembly

INTERFACE = 0x20
SERVICES = "System.Runtime.CompilerServices."
_STATIC_FIELD = 0x10
_LAYOUT_BITS, _CHARSET_BITS = 0x18, 0x30000
_EXTENDED_LAYOUT, _COM_IMPORT = 0x18, 0x1000
_LAYOUTS: dict[int, LayoutKind] = {0: "auto", 0x08: "sequential", 0x10: "explicit", _EXTENDED_LAYOUT: "sequential"}
_EXTENDED_KINDS: dict[bytes, Literal["cstruct", "cunion"]] = {b"\0\0\0\0": "cstruct", b"\1\0\0\0": "cunion"}
_CHARSETS: dict[int, CharSet] = {0: "ansi", 0x10000: "unicode", 0x20000: "auto"}


class DefinitionReader:
    def __init__(self, assembly: "Assembly") -> None:
        self._assembly = assembly
        metadata = self._metadata = assembly.metadata
        self._field_types: dict[int, dict[int, TypeRef]] = {}
        self._kind_and_base = cache(self._read_base)
        self._class_layouts = {row: (pack, size) for pack, size, row in metadata.rows(Table.ClassLayout)}
        self._field_offsets = {row: offset for offset, row in metadata.rows(Table.FieldLayout)}
        self._field_marshals = {owner >> 1: blob for owner, blob in metadata.rows(Table.FieldMarshal) if not owner & 1}

    def read(self, row: int) -> TypeDef:
        assembly = self._assembly
        flags, _, _, extends, _, _ = assembly.type_rows[row - 1]
        name, parameters = assembly.type_names[row], assembly.parameters.get(row, ())
        kind, base = self._kind_and_base(extends, len(parameters), name == "System.Enum")
        if flags & INTERFACE:
            kind, base = "interface", None
        layout, charset = _LAYOUTS[flags & _LAYOUT_BITS], _CHARSETS.get(flags & _CHARSET_BITS)
        fields = self._read_fields(row, len(parameters), layout != "auto")
        origin = TypeOrigin(assembly.origins, row)
        definition = TypeDef(name, kind, assembly.module, origin, layout, fields, base, parameters)
        definition.charset, definition.library = charset or "ansi", assembly
        if flags & _COM_IMPORT:
            definition.is_com_import = kind == "class"
        if row in self._class_layouts:
            definition.pack, definition.size = self._class_layouts[row]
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

    def _read_base(self, extends: int, arity: int, is_system_enum: bool) -> tuple[Kind, TypeRef | None]:
        if extends >> 2 == 0:
            return "class", None
        if extends & 3 == TYPE_SPEC:
            blob = self._metadata.row(Table.TypeSpec, extends >> 2)[0]
            return "class", self._assembly.signature(blob, arity).type()
        base = self._assembly.named(extends, True)
        if base.name == "System.Enum":
            return "enum", None
        if base.name == "System.ValueType" and not is_system_enum:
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
