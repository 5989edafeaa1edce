"""Computed layouts. The managed and the native view share one shape."""

from collections.abc import Sequence
from operator import attrgetter, itemgetter
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from layoutcalc.model.errors import Failure
from layoutcalc.model.names import field_name, short_name
from layoutcalc.model.platforms import Platform
from layoutcalc.model.reasons import Reason
from layoutcalc.model.types import BOOL, CHAR, STRING, Array, Field, Instance, LayoutKind, NamedType, TypeDef, TypeRef

Form = Literal[
    "int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64", "intptr", "uintptr",
    "float", "double", "pointer", "bool8", "bool16", "bool32", "char8", "char16",
    "decimal", "currency", "date", "variant", "struct",
]  # fmt: skip
"""What C sees in a field, or in each element of it."""
span_of, _length = attrgetter("offset", "size"), itemgetter(1)


class Slot(Struct, eq=False):
    """A field in its place. The offset counts from the first field byte of the type that holds it."""

    field: Field
    type: TypeRef
    """The field's type with generic parameters filled in."""
    offset: int
    size: int
    alignment: int
    inner: "Layout | None" = None
    """The layout of a nested struct, or of one element."""
    count: int | None = None
    """The number of elements, when the field is an array held in place."""
    form: Form | None = None
    """Native layouts only."""

    @property
    def name(self) -> str:
        return self.field.name

    @property
    def end(self) -> int:
        return self.offset + self.size

    @property
    def nested(self) -> "Layout | None":
        """The struct whose fields are worth listing under this one."""
        inner = self.inner
        return inner if inner and self.count is None and inner.definition.buffer_length is None else None

    @property
    def type_name(self) -> str:
        inner = self.inner
        if inner and inner.definition.buffer_length is not None and self.count is None:
            return f"fixed {short_name(inner.fields[0].type)}[{inner.definition.buffer_length}]"
        return short_name(self.type)


class Layout(Struct, eq=False):
    definition: TypeDef
    type: TypeRef
    strategy: LayoutKind
    """How the fields were placed, which is not always what was declared."""
    size: int
    alignment: int
    fields: Sequence[Slot]
    """Inherited fields first, then in declaration order."""
    base: "Layout | None" = None
    heap_size: int | None = None
    """Managed layouts only: one instance or box. A ref struct has none."""
    reasons: Sequence[Reason] = ()
    """What the rules did to its own fields that C's would not, or that a reader may not expect."""
    blittable: bool = False
    """Whether the marshaler passes the type as it lies. Both views give the same answer."""
    converted: Slot | None = None
    """The first field that keeps the type from being blittable."""
    is_marshaled: bool = True
    """False for managed bytes that are handed to C as they are."""
    known_padding: int | None = None

    @property
    def padding(self) -> int:
        """The bytes that no field covers."""
        if self.known_padding is None:
            self.known_padding = sum(map(_length, gaps(self.fields, self.size)))
        return self.known_padding

    def with_fields(self, fields: Sequence[Slot], size: int) -> "Layout":
        return replace(self, fields=fields, size=size, known_padding=None)

    @property
    def arguments(self) -> tuple[TypeRef, ...]:
        return self.type.arguments if isinstance(self.type, Instance) else ()

    @property
    def not_blittable_because(self) -> str | None:
        slot = self.converted
        if slot is None:
            return None if self.blittable else "it has auto layout"
        what = f"({slot.type_name}) is converted when marshaled"
        if slot.type is BOOL or slot.type is CHAR:
            what = "is a bool" if slot.type is BOOL else "is a char marshaled as one byte"
        elif slot.type is STRING or slot.form == "pointer" or isinstance(slot.type, Array):
            what = "is a reference"
        return f"`{field_name(slot.name)}` {what}"

    @property
    def holds_simd_vector(self) -> bool:
        """Whether its figures depend on the width of `Vector<T>`."""
        return self.definition.is_simd_vector or any(it.inner.holds_simd_vector for it in self.fields if it.inner)

    @property
    def own_fields(self) -> Sequence[Slot]:
        return self.fields[len(self.base.fields) :] if self.base else self.fields


class TypeLayout(Struct, eq=False):
    """Both views of one type on one platform."""

    name: str
    definition: TypeDef
    type: NamedType
    platform: Platform
    managed: Layout | Failure
    native: Layout | Failure


def gaps(fields: Sequence[Slot], size: int) -> list[tuple[int, int]]:
    """The runs of bytes that no field covers, as (offset, length)."""
    found = []
    covered = 0
    for offset, length in sorted(map(span_of, fields)):
        if offset > covered:
            found.append((covered, offset - covered))
        if offset + length > covered:
            covered = offset + length
    if size > covered:
        found.append((covered, size - covered))
    return found


def round_up(value: int, multiple: int) -> int:
    return value + -value % multiple
