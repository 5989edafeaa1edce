"""A .NET field, described in the terms that it is compared with a C field in."""

from msgspec import Struct

from layoutcalc.crosscheck.c_compiler import CField
from layoutcalc.layout.blittable import is_wide
from layoutcalc.model.layouts import Layout, Slot
from layoutcalc.model.platforms import Target
from layoutcalc.model.types import STRING

_NARROW_STRINGS = ("LPStr", "LPUTF8Str", "AnsiBStr")


class Bound(Struct):
    slot: Slot
    owner: Layout
    path: str
    offset: int
    """From the outermost type."""
    target: Target

    def __str__(self) -> str:
        return f"{self.slot.type_name}, {self.slot.size} at offset {self.offset}"

    @property
    def end(self) -> int:
        return self.offset + self.slot.size

    @property
    def is_buffer(self) -> bool:
        return bool(self.slot.inner and self.slot.inner.definition.buffer_length)

    @property
    def _elements(self) -> Slot:
        """A fixed buffer and an inline array are each a struct around their elements."""
        inner = self.slot.inner
        is_wrapped = inner and self.slot.count is None and (self.is_buffer or inner.definition.inline_array)
        return inner.fields[0] if inner and is_wrapped else self.slot

    @property
    def count(self) -> int | None:
        return self._elements.count

    @property
    def form(self) -> str:
        """Of the value, or of each element."""
        return self._elements.form or ""

    @property
    def width(self) -> int:
        return self._elements.size // (self.count or 1)

    @property
    def struct(self) -> Layout | None:
        """The struct to look into. A framework struct, such as Guid or CLong, is one value."""
        inner = self._elements.inner
        return None if inner is None or inner.definition.module.in_catalogue else inner

    @property
    def is_float(self) -> bool:
        return self.form in ("float", "double", "date")

    @property
    def is_integers(self) -> bool:
        return "int" in self.form

    @property
    def loses_elements(self) -> bool:
        return self.is_buffer and self.slot.inner is not None and not self.slot.inner.blittable

    @property
    def may_cover_several(self) -> bool:
        """An array of integers, a framework struct, or one arm of a union may stand for several C fields."""
        others = (each for each in self.owner.fields if each is not self.slot)
        is_overlay = any(each.offset < self.slot.end and self.slot.offset < each.end for each in others)
        return (self.is_integers and (self.count is not None or is_overlay)) or self.form == "struct"

    @property
    def character_width(self) -> int | None:
        """For a string that is passed by pointer."""
        if self.slot.type is not STRING or self.form != "pointer":
            return None
        marshal = self.slot.field.marshal
        is_narrow = marshal.kind in _NARROW_STRINGS if marshal else not is_wide(self.owner.definition, self.target)
        return 1 if is_narrow else 2

    def holds(self, theirs: CField) -> bool:
        return self.offset <= theirs.offset and theirs.end <= self.end


def element_of(theirs: CField) -> CField:
    """The innermost element of an array; anything else as it is."""
    return element_of(theirs.members[0]) if theirs.kind == "array" else theirs
