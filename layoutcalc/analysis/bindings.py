"""Holds a type's native layout against a C struct or union, and says what would cure a mismatch.

A binding need not copy C's nesting or names. It may spell a nested struct out, cover one with a single field of its
size, or leave reserved fields to a declared Size. What it may not do is put a field where C has something else.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import zip_longest

from msgspec import Struct

from layoutcalc.crosscheck.c_compiler import CField
from layoutcalc.model.layouts import Layout, Slot
from layoutcalc.model.names import field_name
from layoutcalc.model.types import BOOL
from layoutcalc.sources.documents import fold

_FILLER = re.compile(r"pad|reserved|unused|spare|filler", re.IGNORECASE)
_INTEGERS = {1: "byte", 2: "short", 4: "int", 8: "long"}
_MOST_ROWS = 40


class Mismatch(Struct):
    message: str
    cure: str
    field: str | None
    in_c: str
    in_dotnet: str


class _Ours(Struct):
    """A .NET field, with its offset from the outermost type."""

    slot: Slot
    owner: Layout
    path: str
    offset: int

    @property
    def end(self) -> int:
        return self.offset + self.slot.size

    @property
    def inner(self) -> Layout | None:
        """The struct to look into. A framework struct, such as Guid or CLong, is one value."""
        inner = self.slot.inner
        is_one_value = inner is None or inner.definition.buffer_length or inner.definition.module.in_catalogue
        return None if is_one_value else inner

    @property
    def elements(self) -> Slot:
        inner = self.slot.inner
        return inner.fields[0] if inner and inner.definition.buffer_length else self.slot


def compare(layout: Layout, record: CField) -> Mismatch | None:
    """The first field that diverges, else a difference in size."""
    everything = list(_walk(record))
    if mismatch := _first_divergence(layout, record, everything, "", 0):
        return mismatch
    if layout.strategy != "explicit" and not layout.definition.size and (missing := _uncovered(layout, record)):
        message = f"nothing stands for C's `{missing.name}` ({_c(missing)})"
        return Mismatch(message, "add the field, or declare a Size to leave it out", missing.name, _c(missing), "none")
    if layout.size != record.size:
        message = f"it takes {layout.size} bytes, but in C {record.size}"
        return Mismatch(message, _cure_for_size(layout, record), None, str(record.size), str(layout.size))
    return None


def _first_divergence(
    layout: Layout, record: CField | None, everything: Sequence[CField], prefix: str, origin: int
) -> Mismatch | None:
    members = list(_members(record)) if record else []
    by_name = {fold(each.name): each for each in members}
    by_exact_name = {each.name: each for each in members}
    for index, slot in enumerate(layout.fields):
        name = field_name(slot.name)
        ours = _Ours(slot, layout, prefix + name, origin + slot.offset)
        named = None if _FILLER.search(name) else by_exact_name.get(name) or by_name.get(fold(name))
        in_step = members[index] if len(members) == len(layout.fields) else None
        in_place = next((each for each in everything if each.offset == ours.offset and not each.members), None)
        twin = named or in_step or in_place
        if named and named.kind != "bits" and named.offset != ours.offset:
            return _mismatch(ours, named)
        if ours.inner and not (ours.inner.definition.inline_array and not ours.inner.fields[0].inner):
            held = twin.members[0] if twin and twin.kind == "array" and slot.count else twin
            held = held if held and held.offset == ours.offset and held.kind in ("struct", "union") else None
            if mismatch := _first_divergence(ours.inner, held, everything, f"{ours.path}.", ours.offset):
                return mismatch
            if named and named.kind in ("struct", "union", "array") and named.size != slot.size:
                return _mismatch(ours, named)
        elif not _fits(ours, named, everything):
            return _mismatch(ours, twin)
    return None


def _members(record: CField) -> Iterator[CField]:
    """Those of anonymous structs and unions count as the record's own."""
    for member in record.members:
        yield from [member] if member.name else _members(member)


def _walk(field: CField) -> Iterator[CField]:
    for member in field.members:
        yield member
        yield from _walk(member)


def _fits(ours: _Ours, named: CField | None, everything: Sequence[CField]) -> bool:
    if named and named.kind != "bits":
        return _same_value(ours, named) or (named.kind == "union" and ours.slot.size <= named.size)
    if any(each.offset == ours.offset and _same_value(ours, each) for each in everything):
        return True
    touched = [
        each
        for each in everything
        if each.offset < ours.end and ours.offset < each.offset + each.size and each.kind not in ("struct", "union")
    ]
    if all(each.kind == "bits" or _FILLER.search(each.name) for each in touched if each.name):
        return ours.slot.type is not BOOL or not touched
    if _is_opaque(ours):
        return all(each.kind == "array" or ours.offset <= each.offset <= ours.end - each.size for each in touched)
    return any(each.kind == "array" and _is_element(ours, each) for each in touched)


def _is_opaque(ours: _Ours) -> bool:
    """An array of plain integers, or a framework struct, may stand for several C fields."""
    elements = ours.elements
    return (elements.count is not None and "int" in (elements.form or "")) or elements.form == "struct"


def _is_element(ours: _Ours, array: CField) -> bool:
    """Whether the field spells out a part of a C array."""
    element = array.members[0]
    if not element.size or ours.end > array.offset + array.size:
        return False
    at = element.offset + (ours.offset - array.offset) % element.size
    return any(each.offset == at and _same_value(ours, each) for each in _walk(array))


def _same_value(ours: _Ours, theirs: CField) -> bool:
    if theirs.size != ours.slot.size:
        return False
    elements, element = ours.elements, theirs.members[0] if theirs.kind == "array" else theirs
    if element.kind in ("struct", "union", "array") or elements.form in ("struct", "decimal", "variant"):
        return True
    if elements.form in ("char8", "char16") and element.size != elements.alignment:
        return False
    is_raw_bytes = (elements.count is not None and elements.alignment == 1) or (
        element is not theirs and element.size == 1
    )
    return is_raw_bytes or (elements.form in ("float", "double", "date")) == (element.kind == "float")


def _uncovered(layout: Layout, record: CField) -> CField | None:
    for member in record.members if record.kind == "struct" else ():
        is_covered = any(
            slot.offset < member.offset + member.size and member.offset < slot.end for slot in layout.fields
        )
        if member.size and not is_covered and not _FILLER.search(member.name):
            return member
    return None


def _c(field: CField) -> str:
    return f"{field.type}, {field.size} at offset {field.offset}"


def _mismatch(ours: _Ours, theirs: CField | None) -> Mismatch:
    in_dotnet = f"{ours.slot.type_name}, {ours.slot.size} at offset {ours.offset}"
    if theirs is None:
        message = f"`{ours.path}` ({in_dotnet}) matches no field in C"
        return Mismatch(message, "compare the fields before it, and Pack", ours.path, "none", in_dotnet)
    message = f"`{ours.path}` ({in_dotnet}) diverges from C's `{theirs.name}` ({_c(theirs)})"
    cure = _cure_for_type(ours, theirs) or _cure_for_place(ours, theirs)
    return Mismatch(message, cure, ours.path, _c(theirs), in_dotnet)


def _cure_for_type(ours: _Ours, theirs: CField) -> str | None:
    elements, element = ours.elements, theirs.members[0] if theirs.kind == "array" else theirs
    width = elements.size // (elements.count or 1)
    form = elements.form or ""
    if width == element.size or element.members:
        if ours.slot.size != theirs.size and theirs.kind == "array" and element.size:
            return f"C has {theirs.size // element.size} elements; give the field that length"
        if ours.slot.size != theirs.size:
            return f"C's {theirs.type} takes {theirs.size} bytes; check that type's binding"
        if not _same_value(ours, theirs):
            return f"C's {element.type} is {'a floating-point number' if element.kind == 'float' else 'an integer'}"
        return None
    if form.startswith("bool"):
        if element.size == 1:
            return "a .NET bool marshals as 4 bytes and C's is 1; add [MarshalAs(UnmanagedType.U1)], or use byte"
        because = "marshals as" if ours.owner.is_marshaled else "is passed, with runtime marshalling disabled, as"
        integer = _INTEGERS.get(element.size, "an integer of that size")
        return f"this bool {because} {width} and C's {element.type} takes {element.size}; use {integer}"
    if "wchar_t" in element.aliases:
        cure = "use uint, and convert from UTF-32" if element.size == 4 else "use char with CharSet.Unicode"
        return f"wchar_t is 2 bytes on Windows and 4 on Linux and macOS, but a char is at most 2; here, {cure}"
    if form.startswith("char"):
        return f"C's characters take {element.size}; use CharSet.{'Unicode' if element.size == 2 else 'Ansi, or byte'}"
    if element.kind == "pointer" or any(
        re.fullmatch(r"s?size_t|u?intptr_t|ptrdiff_t", each) for each in element.aliases
    ):
        return f"C's {element.type} is as wide as a pointer; use nint or nuint"
    is_fixed_width = any(re.search(r"\d\d", each) for each in element.aliases)
    if re.findall(r"long|double", element.aliases[-1]) == ["long"] and not is_fixed_width:
        return "C's long is 8 bytes on 64-bit Linux and macOS, and 4 on Windows and 32-bit; use CLong or CULong"
    if form == "pointer" and theirs.kind == "array":
        return "C holds the array in place; use ByValTStr, ByValArray or a fixed buffer"
    return f"C's {element.type} takes {element.size} bytes; use a type of that size"


def _cure_for_place(ours: _Ours, theirs: CField) -> str:
    alignment, pack = ours.slot.alignment, ours.owner.definition.pack
    if ours.owner.strategy == "explicit":
        return f"set its FieldOffset to {theirs.offset - ours.offset + ours.slot.offset}"
    if theirs.offset % alignment and 0 < ours.offset - theirs.offset < alignment:
        return f"C packs this struct; set Pack = {theirs.offset & -theirs.offset}"
    if pack and ours.offset % alignment and 0 < theirs.offset - ours.offset < alignment:
        return f"C does not pack this struct so tightly; remove Pack = {pack}"
    return "a field before it is missing, extra or out of order"


def _cure_for_size(layout: Layout, record: CField) -> str:
    if 0 < layout.size - record.size < layout.alignment:
        return f"C packs this struct, so it has less padding at the end; set Pack = {record.size & -record.size}"
    if layout.size > record.size:
        return "remove the fields, or the Size, past C's end"
    loosen = f"remove Pack = {layout.definition.pack}, or " if layout.definition.pack else ""
    return f"{loosen}set Size = {record.size}"


def side_by_side(layout: Layout, record: CField) -> list[str]:
    ours = [f"{slot.offset:>6} {slot.size:>4}  {slot.type_name} {field_name(slot.name)}" for slot in layout.fields]
    theirs = [f"{each.offset:>6} {each.size:>4}  {each.type} {each.name}" for each in _members(record)]
    ours.insert(0, f"offset size  .NET, {layout.size} bytes")
    theirs.insert(0, f"offset size  C, {record.size} bytes")
    rows = [f"{left[:37]:<37}  {right[:38]}".rstrip() for left, right in zip_longest(ours, theirs, fillvalue="")]
    return rows if len(rows) <= _MOST_ROWS else [*rows[:_MOST_ROWS], "   ..."]
