"""Types and functions as native code has them. Both sides of a binding are described in these terms."""

from collections.abc import Callable, Iterator, Sequence
from typing import Literal

from msgspec import Struct

Kind = Literal["void", "integer", "float", "pointer", "array", "record", "function", "opaque"]
"""`opaque` is a struct that is declared but not defined."""
_SCALAR_BYTES = 1 << 16


class Enumeration(Struct, eq=False):
    name: str
    values: dict[str, int]
    is_system: bool

    def number(self, name: str) -> "Number":
        value = self.values[name]
        size = 4 if -(1 << 31) <= value < 1 << 32 else 8
        return Number(value, size, self.is_system, name == next(reversed(self.values)))


class Number(Struct, frozen=True):
    """An enumerator, an integer macro or a `const` variable."""

    value: int
    size: int
    is_system: bool
    is_last: bool = False
    """Of its enum."""


class Type(Struct, eq=False, kw_only=True):
    kind: Kind
    name: str
    """As its own language writes it."""
    size: int = 0
    aliases: tuple[str, ...] = ()
    """The typedefs that it goes through, ending in the basic type."""
    is_const: bool = False
    element: "Type | None" = None
    """Of an array. A vector and a complex number are arrays too."""
    count: int = 0
    """Of an array's elements; 0 for a flexible array. A parameter that is written as an array keeps it too."""
    is_vector: bool = False
    stride: int = 0
    """From one element to the next, where that is more than an element's size."""
    record: "Record | None" = None
    signature: "Signature | None" = None
    enumeration: Enumeration | None = None
    follow: "Callable[[], Type] | None" = None
    """Gives what a pointer points to. It is put off, since types point to each other without end."""

    @property
    def pointee(self) -> "Type | None":
        return self.follow() if self.follow else None

    @property
    def innermost(self) -> "Type":
        """An array's element, through every dimension; anything else as it is."""
        return self.element.innermost if self.element else self

    @property
    def is_scalar(self) -> bool:
        return self.kind in ("integer", "float", "pointer")

    @property
    def is_byte(self) -> bool:
        return self.kind == "integer" and self.size == 1

    @property
    def is_flexible(self) -> bool:
        return self.kind == "array" and not self.size

    @property
    def step(self) -> int:
        return self.stride or (self.element.size if self.element else 0)


class Member(Struct, eq=False):
    name: str
    """Empty for an anonymous struct or union, and for a base class."""
    type: Type
    offset: int
    bit_bytes: int | None = None
    """For a bit field, how many bytes it touches."""
    alignment: int = 1
    """Known only for a .NET field."""

    def __str__(self) -> str:
        return f"{self.type.name}, {self.size} at offset {self.offset}"

    @property
    def is_bits(self) -> bool:
        return self.bit_bytes is not None

    @property
    def size(self) -> int:
        return self.type.size if self.bit_bytes is None else self.bit_bytes

    @property
    def end(self) -> int:
        return self.offset + self.size

    def moved(self, by: int, name: str | None = None) -> "Member":
        if not by and name is None:
            return self
        return Member(self.name if name is None else name, self.type, self.offset + by, self.bit_bytes, self.alignment)

    def overlaps(self, other: "Member") -> bool:
        return self.offset < other.end and other.offset < self.end

    def holds(self, other: "Member") -> bool:
        return self.offset <= other.offset and other.end <= self.end

    def parts(self) -> "list[Member]":
        """The members of its struct or union, with offsets that count from where its own does."""
        return [each.moved(self.offset) for each in self.type.record.members] if self.type.record else []


class Record(Struct, eq=False):
    """A struct or a union."""

    name: str
    size: int
    members: Sequence[Member]
    is_union: bool = False
    is_system: bool = False
    """Declared by the platform's headers, not by the user's."""
    unknown_because: str | None = None
    """Why the layout that the compiler gave may not be the one that ships."""
    goes_by_address: bool = False
    """In C++, a copy constructor or a destructor keeps it out of registers."""
    is_trivial: bool = True
    older_ends: Sequence[int] = ()
    """Of a system struct that states its own size: where its members ended in older versions."""

    def named_members(self) -> list[Member]:
        """Those of anonymous structs and unions, and of base classes, count as the record's own."""
        return list(_named(self.members))


class Signature(Struct, eq=False):
    parameters: Sequence[Member]
    """Their offsets mean nothing."""
    result: Type
    convention: str = "cdecl"
    """Or `stdcall`, `thiscall`, `fastcall`, `vectorcall`, `swift`, `ms_abi`, `sysv_abi` or .NET's `managed`."""
    is_variadic: bool = False
    states_parameters: bool = True
    """False for C's `int f()`."""


class Function(Struct, eq=False):
    name: str
    signature: Signature
    symbol: str
    """The name that a library would export it by."""
    is_static: bool
    is_system: bool


def _named(members: Sequence[Member]) -> Iterator[Member]:
    for member in members:
        yield from [member] if member.name else _named(member.parts())


def scalars(type: Type, offset: int = 0) -> Iterator[Member]:
    """Every number and pointer in a type. An array's elements repeat, so those past its first 64 KB are left out."""
    if type.element:
        end = offset + min(type.count * type.step, _SCALAR_BYTES)
        for start in range(offset, end, type.step or 1):
            yield from scalars(type.element, start)
    elif type.record:
        for member in type.record.members:
            yield from [member.moved(offset)] if member.is_bits else scalars(member.type, offset + member.offset)
    else:
        yield Member("", type, offset)


def sole_scalar(type: Type) -> Type | None:
    """The one number or pointer that fills a type: itself, or what a wrapper such as a handle holds."""
    if type.record:
        members = type.record.members
        is_wrapper = len(members) == 1 and members[0].size == type.size and not members[0].is_bits
        return sole_scalar(members[0].type) if is_wrapper else None
    if type.element:
        return sole_scalar(type.element) if type.count == 1 else None
    return type if type.is_scalar else None
