"""The tables of a spec. The JSON Schema for editors is generated from these."""

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from layoutcalc.model.marshal_kinds import UNMANAGED_TYPES, VARIANT_TYPES
from layoutcalc.model.types import LEGAL_PACKS, LayoutKind
from layoutcalc.sources.tables import one_of

_LARGEST_INT = 2**31 - 1
_LARGEST_SIZE_CONST = 2**29 - 1

Count = Annotated[int, Meta(ge=1, le=_LARGEST_INT)]
Bytes = Annotated[int, Meta(ge=0, le=_LARGEST_INT)]
UnmanagedType = Annotated[str, one_of(*UNMANAGED_TYPES.values(), description="A member of UnmanagedType.")]
VarEnum = Annotated[str, one_of(*VARIANT_TYPES.values(), description="A member of VarEnum.")]
Pack = Annotated[
    Literal[LEGAL_PACKS],  # type: ignore[valid-type]
    Meta(description="StructLayout.Pack: the most that any field aligns to."),
]


class FieldTable(Struct, forbid_unknown_fields=True):
    """A field with attributes."""

    name: str
    type: Annotated[str, Meta(description="The type, as in C#.")]
    offset: Annotated[Bytes, Meta(description="FieldOffset, for explicit layout.")] | None = None
    marshal: UnmanagedType | None = None
    size_const: Annotated[int, Meta(ge=0, le=_LARGEST_SIZE_CONST, description="MarshalAs.SizeConst.")] | None = None
    array_sub_type: UnmanagedType | None = None
    safe_array_sub_type: VarEnum | None = None
    fixed: Annotated[Count, Meta(description="Makes the field a fixed buffer of this many elements.")] | None = None
    static: bool = False


class NamedTable(Struct, forbid_unknown_fields=True, kw_only=True):
    """An interface or a delegate: a reference type with no fields to declare."""

    assembly: Annotated[str, Meta(description="The assembly that declares the type.")] | None = None


class EnumTable(NamedTable, kw_only=True):
    """An enum."""

    underlying: Annotated[str, Meta(description="The integer type that holds the value.")] = "int"


class FieldsTable(NamedTable, kw_only=True):
    fields: list[str | dict[str, Any]] = []
    layout: Annotated[LayoutKind, Meta(description="By default sequential for a struct, auto for a class.")] | None = (
        None
    )
    pack: Pack = 0
    size: Annotated[Bytes, Meta(description="StructLayout.Size: the least that the type takes.")] = 0
    charset: Literal["ansi", "unicode", "auto", "none"] | None = None
    runtime_marshalling: Annotated[bool, Meta(description="False under DisableRuntimeMarshalling.")] = True
    composite: Annotated[str, Meta(description="The composite ReadyToRun image that holds the assembly.")] | None = None
    opaque: Annotated[bool, Meta(description="The fields are not known: the type is only referred to.")] = False


class StructTable(FieldsTable, kw_only=True):
    """A struct."""

    inline_array: Annotated[Count, Meta(description="InlineArray: repeats the one field.")] | None = None
    extended: Annotated[Literal["cstruct", "cunion"], Meta(description="ExtendedLayout, from .NET 11.")] | None = None
    ref: Annotated[bool, Meta(description="A ref struct.")] = False


class ClassTable(FieldsTable, kw_only=True):
    """A class."""

    base: Annotated[str, Meta(description="The base class.")] | None = None
    com_import: Annotated[bool, Meta(description="A ComImport class.")] = False
    ready_to_run: Annotated[bool, Meta(description="Its assembly is compiled as ReadyToRun.")] = False


TABLES: dict[str, type[NamedTable]] = {
    "struct": StructTable,
    "class": ClassTable,
    "enum": EnumTable,
    "interface": NamedTable,
    "delegate": NamedTable,
}
