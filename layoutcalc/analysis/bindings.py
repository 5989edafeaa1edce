"""Holds a type's native layout against a C struct or union.

A binding need not copy C's nesting or names. It may spell a nested struct out, cover one with bytes, or leave fields
out by declaring offsets or a Size. What it may not do is put a field where C has something else.
"""

import re
from collections.abc import Iterator

from msgspec import Struct

from layoutcalc.analysis.bound_fields import Bound, element_of
from layoutcalc.analysis.cures import cure_for_field, cure_for_size, unlike_in_kind
from layoutcalc.crosscheck.c_compiler import CField
from layoutcalc.model.layouts import Layout
from layoutcalc.model.names import field_name, fold
from layoutcalc.model.platforms import Target

_FILLER = re.compile(r"pad|reserved|unused|spare|filler", re.IGNORECASE)


class Mismatch(Struct):
    message: str
    cure: str
    field: str | None
    in_c: str
    in_dotnet: str


def compare(layout: Layout, record: CField, target: Target) -> Mismatch | None:
    """The first field that diverges, else a field that is missing, else a difference in size."""
    if mismatch := _Matcher(record, target).first_divergence(layout, record, "", 0):
        return mismatch
    if missing := _uncovered(layout, record):
        message = f"nothing stands for{' all of' if missing.kind == 'bits' else ''} C's `{missing.name}` ({missing})"
        return Mismatch(message, "add the field, or declare a Size to leave it out", missing.name, str(missing), "none")
    ends_flexibly = any(each.kind == "array" and not each.size for each in record.members[-1:])
    if layout.size < record.size or (layout.size > record.size and not ends_flexibly):
        message = f"it takes {layout.size} bytes, but in C {record.size}"
        return Mismatch(message, cure_for_size(layout, record), None, str(record.size), str(layout.size))
    return None


class _Matcher:
    def __init__(self, record: CField, target: Target) -> None:
        self._target = target
        self._everything = list(_within(record))
        self._at: dict[int, list[CField]] = {}
        for each in self._everything:
            self._at.setdefault(each.offset, []).append(each)

    def first_divergence(self, layout: Layout, record: CField | None, prefix: str, origin: int) -> Mismatch | None:
        members = list(record.named_members()) if record else []
        names = _names(record, layout, origin) if record else {}
        for index, slot in enumerate(layout.fields):
            name = field_name(slot.name)
            ours = Bound(slot, layout, prefix + name, origin + slot.offset, self._target)
            namesakes = [] if _FILLER.search(name) else names.get(name) or names.get(_loosely(name), [])
            named = next((each for each in namesakes if _is_in_place(ours, each)), None)
            if namesakes and named is None:
                return _mismatch(ours, namesakes[0], record)
            in_step = members[index] if len(members) == len(layout.fields) else None
            in_place = next((each for each in self._at.get(ours.offset, ()) if not each.members), None)
            twin = named or in_step or in_place
            if ours.struct is None:
                if not self._fits(ours, named):
                    return _mismatch(ours, twin, record)
                continue
            held = element_of(twin) if twin and ours.count else twin
            is_its_struct = held and held.offset == ours.offset and held.kind in ("struct", "union")
            inside = self.first_divergence(ours.struct, held if is_its_struct else None, f"{ours.path}.", ours.offset)
            if inside:
                return inside
            if named and named.members and named.size not in (0, slot.size):
                return _mismatch(ours, named, record)
        return None

    def _fits(self, ours: Bound, named: CField | None) -> bool:
        if ours.loses_elements:
            return False
        if named and named.kind != "bits":
            is_a_member = named.kind == "union" and any(_is_same(ours, each) for each in named.members)
            is_flexible = named.kind == "array" and not named.size and not unlike_in_kind(ours, named)
            return is_a_member or is_flexible or _is_same(ours, named)
        if any(_is_same(ours, each) for each in self._at.get(ours.offset, ())):
            return True
        touched = [
            each
            for each in self._everything
            if each.offset < ours.end and ours.offset < each.end and each.kind not in ("struct", "union")
        ]
        if not touched:
            return _FILLER.search(ours.path) is not None
        if all(each.kind == "bits" or _FILLER.search(each.name) for each in touched if each.name):
            return ours.is_integers
        if ours.may_cover_several and all(each.kind == "array" or ours.holds(each) for each in touched):
            return True
        return any(each.kind == "array" and _is_element(ours, each) for each in touched)


def _within(field: CField) -> Iterator[CField]:
    for member in field.members:
        yield member
        yield from _within(member)


def _loosely(name: str) -> str:
    return fold(name.removeprefix("m_"))


def _names(record: CField, layout: Layout, origin: int) -> dict[str, list[CField]]:
    """C's fields by exact and by loose name: the record's own, then those of structs that the binding spells out."""
    own = list(record.named_members())
    found: dict[str, list[CField]] = {}
    for member in own:
        for name in (member.name, _loosely(member.name)):
            found.setdefault(name, []).append(member)
    kept_whole = {origin + slot.offset for slot in layout.fields if slot.inner or slot.count}
    spelled_out = [each for each in own if each.kind in ("struct", "union") and each.offset not in kept_whole]
    nested: dict[str, list[CField]] = {}
    for inner in (each for member in spelled_out for each in _within(member) if each.name):
        nested.setdefault(_loosely(inner.name), []).append(inner)
    return nested | found


def _is_in_place(ours: Bound, theirs: CField) -> bool:
    return ours.offset <= theirs.offset < ours.end if theirs.kind == "bits" else theirs.offset == ours.offset


def _is_same(ours: Bound, theirs: CField) -> bool:
    return theirs.size == ours.slot.size and not unlike_in_kind(ours, theirs)


def _is_element(ours: Bound, array: CField) -> bool:
    """Whether the field spells out a part of a C array."""
    element = array.members[0]
    if not element.size or ours.end > array.end:
        return False
    at = element.offset + (ours.offset - array.offset) % element.size
    if ours.count and at == element.offset and ours.width == element.size:
        return not unlike_in_kind(ours, array)
    return any(each.offset == at and _is_same(ours, each) for each in _within(array))


def _uncovered(layout: Layout, record: CField) -> CField | None:
    if record.kind == "union" or layout.strategy == "explicit" or layout.definition.size:
        return None
    for member in record.members:
        shared = [min(slot.end, member.end) - max(slot.offset, member.offset) for slot in layout.fields]
        covered = sum(length for length in shared if length > 0)
        if covered < (member.size if member.kind == "bits" else min(member.size, 1)) and not _FILLER.search(
            member.name
        ):
            return member
    return None


def _mismatch(ours: Bound, theirs: CField | None, record: CField | None) -> Mismatch:
    if theirs is None:
        message = f"`{ours.path}` ({ours}) matches no field in C"
        cure = "compare the fields before it; if it only fills a gap, put `pad` or `reserved` in its name"
        return Mismatch(message, cure, ours.path, "none", str(ours))
    message = f"`{ours.path}` ({ours}) diverges from C's `{theirs.name}` ({theirs})"
    return Mismatch(message, cure_for_field(ours, theirs, record), ours.path, str(theirs), str(ours))
