"""Types as they are declared. Every source gives this model."""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Literal, NamedTuple, TypeAlias, TypeGuard

from msgspec import Struct

from layoutcalc.model.errors import Origin
from layoutcalc.model.platforms import Platform

if TYPE_CHECKING:
    from layoutcalc.model.methods import Members

Kind = Literal["struct", "class", "enum", "interface", "delegate"]
LayoutKind = Literal["sequential", "explicit", "auto"]
CharSet = Literal["ansi", "unicode", "auto"]
NULLABLE = "System.Nullable`1"
CORE_LIBRARIES = ("System.Private.CoreLib", "mscorlib")
TUPLE_ITEMS = 7
"""A ValueTuple holds this many, then another tuple with the rest."""
LARGEST_RANK = 32
CONVENTIONS = ("cdecl", "stdcall", "thiscall", "fastcall", "swift")
LEGAL_PACKS = (0, 1, 2, 4, 8, 16, 32, 64, 128)
HARDWARE_ALIGNMENT = {
    "System.Int128": 16,
    "System.UInt128": 16,
    "System.Numerics.Decimal128": 16,
    "System.Runtime.Intrinsics.Vector64`1": 8,
    "System.Runtime.Intrinsics.Vector128`1": 16,
    "System.Runtime.Intrinsics.Vector256`1": 32,
    "System.Runtime.Intrinsics.Vector512`1": 64,
}
"""Core library types that the runtime aligns for the processor, whatever their fields are."""


class Primitive(Struct, frozen=True, eq=False):
    """A type that has a C# keyword and an element type of its own in metadata."""

    keyword: str
    name: str
    size: int | None
    """None where it is the size of a pointer."""


PRIMITIVES = {
    keyword: Primitive(keyword, f"System.{name}", size)
    for keyword, name, size in (
        ("void", "Void", 0),
        ("bool", "Boolean", 1),
        ("char", "Char", 2),
        ("sbyte", "SByte", 1),
        ("byte", "Byte", 1),
        ("short", "Int16", 2),
        ("ushort", "UInt16", 2),
        ("int", "Int32", 4),
        ("uint", "UInt32", 4),
        ("long", "Int64", 8),
        ("ulong", "UInt64", 8),
        ("float", "Single", 4),
        ("double", "Double", 8),
        ("nint", "IntPtr", None),
        ("nuint", "UIntPtr", None),
        ("string", "String", None),
        ("object", "Object", None),
    )
}
PRIMITIVES_BY_NAME = {primitive.name: primitive for primitive in PRIMITIVES.values()}
VOID, BOOL, CHAR, BYTE, INT, DOUBLE, STRING, OBJECT = (
    PRIMITIVES[keyword] for keyword in ("void", "bool", "char", "byte", "int", "double", "string", "object")
)


class Pointer(Struct, frozen=True, cache_hash=True):
    element: "TypeRef"


class FunctionPointer(Struct, frozen=True, cache_hash=True):
    signature: "tuple[TypeRef, ...]"
    """The parameters, then the result."""
    convention: str = "managed"
    """Or `unmanaged` for the platform's own, `cdecl`, `stdcall`, `thiscall`, `fastcall` or `swift`."""


class ByRef(Struct, frozen=True, cache_hash=True):
    element: "TypeRef"


class Array(Struct, frozen=True, cache_hash=True):
    element: "TypeRef"
    rank: int = 1


class Parameter(Struct, frozen=True):
    index: int


class Link(Struct, eq=False):
    """A named type, looked up only when a layout needs it. Framework types differ by platform."""

    name: str
    find: "Callable[[Platform], TypeDef]"
    """Raises NoLayout when the type cannot be had."""
    is_reference: bool = False
    """Known to be a reference type without looking it up."""


class Instance(Struct, frozen=True, cache_hash=True):
    generic: "Link | TypeDef"
    arguments: "tuple[TypeRef, ...]"


class MarshalAs(Struct, frozen=True):
    kind: str
    """A member of UnmanagedType."""
    count: int | None = None
    element: str | None = None
    variant: str | None = None
    """A SafeArray's elements, as a member of VarEnum."""


class Field(Struct, eq=False):
    name: str
    type: "TypeRef"
    offset: int | None = None
    """Its FieldOffset. Only IL can give one to a field of a Sequential type."""
    marshal: MarshalAs | None = None


class Module(Struct, frozen=True, kw_only=True):
    """The facts about a type's assembly that bear on layout."""

    name: str
    ready_to_run: bool = False
    composite: str | None = None
    """The ReadyToRun image that the assembly was compiled into along with others."""
    runtime_marshalling: bool = True
    in_catalogue: bool = False
    """Whether the type is one that a spec may use without declaring it."""

    @property
    def is_core_library(self) -> bool:
        return self.name in CORE_LIBRARIES

    @property
    def is_framework(self) -> bool:
        return self.in_catalogue or self.is_core_library

    @property
    def shipping_unit(self) -> str:
        return self.composite or self.name


class TypeDef(Struct, eq=False):
    name: str
    """As in metadata: Game.World+Chunk, or Pair`2."""
    kind: Kind
    module: Module
    origin: Origin
    layout: LayoutKind = "auto"
    fields: tuple[Field, ...] = ()
    """Instance fields, without inherited ones."""
    base: "TypeRef | None" = None
    """None for structs, and for classes that derive from `object`."""
    parameters: tuple[str, ...] = ()
    pack: int = 0
    size: int = 0
    charset: CharSet = "ansi"
    inline_array: int | None = None
    is_ref: bool = False
    buffer_length: int | None = None
    """Set on the struct that the compiler makes for a fixed buffer."""
    unknown_because: str | None = None
    """Why the type can be referred to but not laid out."""
    statics: tuple[Field, ...] = ()
    has_initializers: bool = False
    is_easy_base: bool = False
    """A framework class that C# can derive from without writing a constructor."""
    extended: Literal["cstruct", "cunion"] | None = None
    """The kind of its ExtendedLayout. `layout` is then sequential."""
    is_com_import: bool = False
    stand_in: "Callable[[TypeDef, Platform], TypeDef] | None" = None
    """For a type of one platform's class library: gives the type as another platform declares it."""
    library: "Members | None" = None
    """The library that declares it. The catalogue's types have none."""

    @property
    def declared_types(self) -> "list[TypeRef]":
        """Its base, and the types of all of its own fields."""
        types = [field.type for field in (*self.fields, *self.statics)]
        return [self.base, *types] if self.base else types

    @property
    def is_value_type(self) -> bool:
        return self.kind == "struct" or self.kind == "enum"

    @property
    def is_simd_vector(self) -> bool:
        return self.is_core("System.Numerics.Vector`1")

    @property
    def is_hardware_type(self) -> bool:
        return self.is_simd_vector or (self.name in HARDWARE_ALIGNMENT and self.module.is_core_library)

    def is_core(self, name: str) -> bool:
        """Whether this is the runtime's own type of that name, and not a copy such as a polyfill."""
        return self.name == name and self.module.is_core_library

    def find(self, platform: Platform) -> "TypeDef":
        """A definition serves wherever a `Link` does."""
        return self.stand_in(self, platform) if self.stand_in else self


TypeRef: TypeAlias = Primitive | Pointer | FunctionPointer | ByRef | Array | Parameter | Link | Instance | TypeDef

Arguments: TypeAlias = tuple[TypeRef, ...]
NamedType: TypeAlias = Link | Instance | TypeDef
PLAIN = frozenset({Primitive, Link, TypeDef})
"""The types that are not built from others, and name no parameter."""


def substitute(type: TypeRef, arguments: tuple[TypeRef, ...]) -> TypeRef:
    """The type with its generic parameters replaced."""
    if isinstance(type, Parameter):
        return arguments[type.index]
    return with_parts(type, substitute_all(parts(type), arguments))


def substitute_all(types: Iterable[TypeRef], arguments: Arguments) -> Arguments:
    return tuple([each if each.__class__ in PLAIN else substitute(each, arguments) for each in types])


def head(type: TypeRef) -> TypeRef:
    """A generic type without its arguments; any other type as it is."""
    return type.generic if isinstance(type, Instance) else type


def is_nullable(type: TypeRef) -> TypeGuard[Instance]:
    return isinstance(type, Instance) and type.generic.name == NULLABLE


def parts(type: TypeRef) -> tuple[TypeRef, ...]:
    """The types that a type is directly built from."""
    if isinstance(type, Instance):
        return (type.generic, *type.arguments)
    if isinstance(type, (Array, Pointer, ByRef)):
        return (type.element,)
    return type.signature if isinstance(type, FunctionPointer) else ()


def with_parts(type: TypeRef, inner: tuple[TypeRef, ...]) -> TypeRef:
    """The same kind of type, built from other `parts`."""
    if isinstance(type, Instance):
        return Instance(inner[0], inner[1:])  # type: ignore[arg-type]
    if isinstance(type, Array):
        return Array(inner[0], type.rank)
    if isinstance(type, (Pointer, ByRef)):
        return type.__class__(inner[0])
    return FunctionPointer(inner, type.convention) if isinstance(type, FunctionPointer) else type


class Resolved(NamedTuple):
    definition: TypeDef
    arguments: Arguments


def resolve(type: TypeRef, platform: Platform) -> Resolved | None:
    """A named type's definition and generic arguments; None for primitives, pointers and arrays."""
    if isinstance(type, (Link, TypeDef)):
        return Resolved(type.find(platform), ())
    if isinstance(type, Instance):
        return Resolved(type.generic.find(platform), type.arguments)
    return None
