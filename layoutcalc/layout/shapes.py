"""What the placement rules are given and what they give back. They resolve no names."""

from collections.abc import Sequence
from typing import Literal, Protocol

from msgspec import Struct

from layoutcalc.model.layouts import Layout, Slot
from layoutcalc.model.reasons import Reason
from layoutcalc.model.types import Field, LayoutKind, TypeDef


class Sized(Protocol):
    size: int
    alignment: int
    is_empty: bool


class Shape(Struct, eq=False):
    """A type in managed memory, as a field or as a base class. Its traits flow up from its fields."""

    kind: Literal["scalar", "reference", "ref", "struct", "class"]
    size: int
    """For a class, its field bytes: where a derived class starts."""
    alignment: int
    blittable: bool = False
    has_references: bool = False
    has_auto_layout: bool = False
    """Whether it is, or holds, a struct that is declared Auto."""
    needs_eight_bytes: bool = False
    """On ARM32, whether it holds data that must be 8-aligned."""
    is_simple: bool = False
    """A scalar, or a Sequential struct of simple fields: what the older runtimes keep in order."""
    is_ref_like: bool = False
    is_empty: bool = False
    """A Sequential or Explicit type whose size is only nominal."""
    leaves_assembly: bool = False
    """Its layout depends on a type that is shipped separately."""
    layout: Layout | None = None
    request: "Request | None" = None
    depth: int = 0
    expanded_fields: int = 0

    @property
    def members(self) -> "Sequence[Shape]":
        """The shapes of its own fields."""
        return self.request.shapes if self.request else ()


class Request(Struct):
    """One type, with its fields and base already sized."""

    definition: TypeDef
    shapes: Sequence[Shape]
    base: Shape | None
    blittable: bool
    first_converted: int | None
    """The index of the first of its own fields that is not blittable."""
    has_references: bool
    is_simple: bool
    needs_eight_bytes: bool
    base_is_shipped_apart: bool

    def converted(self, slots: Sequence[Slot], base: Layout | None) -> Slot | None:
        """Among one view's slots, inherited ones included, the first that is not blittable."""
        if base and base.converted:
            return base.converted
        return None if self.first_converted is None else slots[self.first_converted - len(self.shapes)]


class Placement(Struct):
    strategy: LayoutKind
    offsets: Sequence[int]
    size: int
    alignment: int
    is_empty: bool = False
    needs_eight_bytes: bool = False
    reasons: list[Reason] = []
    size_as_base: int | None = None
    """Native placements: where a derived class starts, if not at `size`."""

    def because(self, template: str, *values: object, fields: Sequence[Field] = ()) -> None:
        self.reasons.append(Reason(template, fields, values))
