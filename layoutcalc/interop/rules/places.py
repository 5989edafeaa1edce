"""Whether a field that has no namesake in C may lie where it does. A rule is given the field's surroundings."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate

from msgspec import Struct

from layoutcalc.interop.bound import bound, type_of
from layoutcalc.interop.foreign import Member, scalars
from layoutcalc.interop.names import is_for_alignment, is_never_read, is_only_filler, mentions_filler
from layoutcalc.interop.rules.numbers import is_made_of


class Place(Struct):
    field: Member
    touched: Sequence[Member]
    """The numbers, pointers, bit fields and arrays of C's that share a byte with it."""
    overlaid: Sequence[Member] = ()
    """Our other fields that share a byte with it."""

    @property
    def is_overlay(self) -> bool:
        return bool(self.overlaid)

    @property
    def is_integers(self) -> bool:
        return all(each.type.kind == "integer" for each in scalars(self.field.type.innermost))


def fills_a_gap(place: Place) -> bool:
    """Where C has only padding, a field must say in its name that it is padding too."""
    return not place.touched and mentions_filler(place.field.name)


def holds_bits(place: Place) -> bool:
    """Integers may hold a run of bit fields, or members that C itself calls reserved."""
    is_unread = (each.is_bits or is_never_read(each.name) for each in place.touched)
    return bool(place.touched) and all(is_unread) and place.is_integers


def covers_members(place: Place) -> bool:
    """An array of integers, an overlay or named padding may cover members, so long as it cuts no number in two."""
    field = place.field
    is_cover = field.type.kind == "array" or place.is_overlay or mentions_filler(field.name)
    is_whole = all(each.type.kind == "array" or field.holds(each) for each in place.touched)
    is_plain = place.is_integers or (field.type.kind == "pointer" and is_only_filler(field.name))
    return (
        bool(place.touched)
        and is_cover
        and is_whole
        and is_plain
        and not (_mistakes_floats(place) or _mistakes_text(place))
    )


def _mistakes_floats(place: Place) -> bool:
    """An array of wider integers than bytes, just where C has floats, is no mere cover."""
    field = place.field
    is_data = not (place.is_overlay or mentions_filler(field.name) or field.type.innermost.is_byte)
    return is_data and all(each.type.innermost.kind == "float" for each in place.touched)


def _mistakes_text(place: Place) -> bool:
    """Nor is an array of characters or bools that are wider or narrower than C's elements."""
    element = bound(place.field.type.innermost)
    is_data = element.role in ("char", "bool") and not (place.is_overlay or mentions_filler(place.field.name))
    return is_data and any(each.type.innermost.size != element.size for each in place.touched)


def part_of_an_array(place: Place) -> bool:
    """A field may spell out a run of the elements of C's array. One integer may hold several, and bytes anything."""
    field, ours = place.field, type_of(place.field)
    for array in (each for each in place.touched if each.type.kind == "array"):
        element = array.type.innermost
        lies_within = array.holds(field) or (array.type.count <= 1 and array.offset <= field.offset)
        is_compared_as_one = ours.kind == element.kind == "pointer"
        if (
            lies_within
            and element.size
            and (field.offset - array.offset) % element.size == 0
            and not is_compared_as_one
        ):
            is_text = ours.role == "char" or (ours.kind == "array" and _mistakes_text(place))
            is_bytes = element.is_byte and not is_text and ours.kind != "pointer"
            is_wider = ours.kind == element.kind == "integer" and not ours.role and ours.size > element.size
            holds_several = is_wider and all(each.name == array.name for each in place.touched)
            if is_bytes or holds_several or is_made_of(ours.innermost, element):
                return True
    return False


def part_of_an_integer(place: Place) -> bool:
    """An overlay may be a part of a wider integer field, as `Low` and `High` are of a `long`."""
    field = place.field
    wider = (each for each in place.overlaid if each.type.kind == "integer" and each.size > field.size)
    return field.type.kind == "integer" and any(each.holds(field) for each in wider)


def only_aligns(place: Place) -> bool:
    """An overlay with a private name such as `__align` is there only to align the struct."""
    return place.is_overlay and is_for_alignment(place.field.name)


ALLOWANCES = (fills_a_gap, holds_bits, covers_members, part_of_an_array, part_of_an_integer, only_aligns)


class Members:
    """The members of a record, at every depth, by the bytes that they take."""

    def __init__(self, members: Iterable[Member]) -> None:
        self._members = sorted(members, key=lambda each: each.offset)
        self._starts = [each.offset for each in self._members]
        self._ends = list(accumulate(map(_reach, self._members), max))

    def overlapping(self, field: Member) -> list[Member]:
        """The other outermost ones that share a byte with the field."""
        return [each for each in self._near(field) if each is not field and each.overlaps(field)]

    def around(self, field: Member) -> Iterator[Member]:
        """Those that share a byte with the field, outermost first. Of an array, the element that it starts in."""
        for member in self._near(field):
            yield from _around(member, field)

    def _near(self, field: Member) -> list[Member]:
        return self._members[bisect_right(self._ends, field.offset) : bisect_left(self._starts, field.end)]


def _reach(member: Member) -> float:
    return float("inf") if member.type.is_flexible else member.end


def _around(member: Member, field: Member) -> Iterator[Member]:
    if not (member.offset < field.end and field.offset < _reach(member)):
        return
    yield member
    type = member.type
    if type.element and type.step:
        start = member.offset + max(field.offset - member.offset, 0) // type.step * type.step
        yield from _around(Member(member.name, type.element, start), field)
    for part in member.parts():
        yield from _around(part, field)
