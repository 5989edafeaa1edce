"""Auto layout on CoreCLR and .NET Framework: the runtime picks the order."""

from collections.abc import Sequence
from functools import lru_cache
from operator import attrgetter
from typing import NamedTuple

from msgspec import Struct

from layoutcalc.layout.shapes import Placement, Request, Shape
from layoutcalc.model.layouts import round_up
from layoutcalc.model.platforms import Platform
from layoutcalc.model.types import TypeDef

_SORTED = "auto layout sorts fields by size, largest first; references lead their size, and structs come last"
_HOLE_IN_FRONT = "ARM32 aligns 8-byte fields by counting from the type pointer, which leaves a hole in front"
_WHOLE_SLOTS = "on {}, auto layout gives each struct a slot of its own, on a pointer boundary ({fields})"
_SHIPPED_APART = "in a ReadyToRun assembly, the gap after a base class that depends on another assembly is not filled"
_GAP_FILLED = "the gap after the base class's fields is filled with {fields}"
_GAP_LEFT = "the gap after the base class's fields stays empty: only a primitive that fits its next byte can fill it"
_STRUCT_ENDS_BASE = "the struct {fields} comes last in the base class, so the padding before it cannot be reused"
_PACKINGS_KEPT = 16_384


class _Field(NamedTuple):
    """All of a field that bears on its place."""

    kind: str
    size: int
    alignment: int
    needs_eight_bytes: bool


class _Packing(Struct):
    offsets: Sequence[int]
    end: int
    is_reordered: bool
    fillers: Sequence[int]
    """The fields that have gone into the gap after the base class's."""
    leaves_gap: bool
    leaves_hole: bool = False
    displaced: list[int] = []
    """The structs that take more room than they would in C."""


_measures, _field = attrgetter(*_Field._fields), lru_cache(maxsize=_PACKINGS_KEPT)(_Field._make)


def place_auto(request: Request, needs_eight_bytes: bool, platform: Platform, dropped_because: str = "") -> Placement:
    """`dropped_because` says why a type that was declared Sequential has come here."""
    definition, target = request.definition, platform.target
    # ARM32 aligns a class's 8-byte data by counting from the type pointer, 4 bytes before the first field.
    bias = target.pointer if target.needs_eight_byte_alignment and definition.kind == "class" else 0
    start = after_base = bias + _start(request.base, platform) if request.base else bias
    if request.base_is_shipped_apart:
        start = round_up(after_base, 8 if needs_eight_bytes else target.pointer)
    packing = _pack(tuple(map(_measures, request.shapes)), start, bias, platform)
    placement = Placement("auto", packing.offsets, packing.end, target.pointer, False, needs_eight_bytes)

    if dropped_because or definition.pack or definition.size:
        _note_what_is_ignored(definition, dropped_because, placement)
    if packing.is_reordered:
        placement.because(_SORTED)
    if request.base and request.shapes:
        _note_gap(request, start > after_base, start % target.pointer == 0, packing, placement)
    if packing.leaves_hole:
        placement.because(_HOLE_IN_FRONT)
    if packing.displaced:
        displaced = [definition.fields[index] for index in packing.displaced]
        placement.because(_WHOLE_SLOTS, platform.runtime.title, fields=displaced)
    if definition.kind == "struct":
        _round_struct(request, placement, platform)
    return placement


@lru_cache(maxsize=_PACKINGS_KEPT)
def _pack(measures: tuple[tuple[str, int, int, bool], ...], start: int, bias: int, platform: Platform) -> _Packing:
    """It takes no names, so that the many types whose fields measure the same are packed once."""
    fields, offsets = list(map(_field, measures)), [0] * len(measures)
    waiting = sorted(range(len(fields)), key=list(map(_placement_order, fields)).__getitem__)
    is_reordered, has_gap = waiting != sorted(waiting), start % platform.target.pointer > 0
    fillers, position = _fill_gap(fields, waiting, offsets, start) if has_gap else ((), start)
    leaves_gap = bool(has_gap and waiting and position % _room_for(fields[waiting[0]], platform)[1])
    packing = _Packing(offsets, 0, is_reordered, fillers, leaves_gap)
    for index in waiting:
        field = fields[index]
        size, alignment = _room_for(field, platform)
        offset = offsets[index] = round_up(position, alignment)
        if bias and position == bias and offset > position:
            packing.leaves_hole = True
        is_as_in_c = size == field.size and alignment == field.alignment
        if not is_as_in_c and offset + size > round_up(position, field.alignment) + field.size:
            packing.displaced.append(index)
        position = offset + size
    packing.offsets, packing.end = [offset - bias for offset in offsets] if bias else offsets, position - bias
    return packing


def _note_what_is_ignored(definition: TypeDef, dropped_because: str, placement: Placement) -> None:
    ignored = ["Pack"] * bool(definition.pack) + ["Size"] * bool(definition.size)
    if dropped_because:
        what = f"{', '.join(['Sequential', *ignored[:-1]])} and {ignored[-1]} are" if ignored else "Sequential is"
        placement.because("{}, so {} ignored in managed memory", dropped_because, what)
    else:
        placement.because("auto layout ignores {}", " and ".join(ignored))


def _note_gap(request: Request, is_skipped: bool, is_none: bool, packing: _Packing, placement: Placement) -> None:
    """What became of the bytes between the base class's fields and the next pointer boundary."""
    if is_skipped:
        placement.because(_SHIPPED_APART)
    elif packing.fillers:
        placement.because(_GAP_FILLED, fields=[request.definition.fields[index] for index in packing.fillers])
    elif packing.leaves_gap:
        placement.because(_GAP_LEFT)
    elif is_none and not request.base_is_shipped_apart:
        _note_hidden_gap(request, placement)


def _note_hidden_gap(request: Request, placement: Placement) -> None:
    base = request.base.layout if request.base else None
    if base and base.fields and base.strategy == "auto" and base.padding:
        last = max(base.fields, key=attrgetter("offset"))
        if last.inner:
            placement.because(_STRUCT_ENDS_BASE, fields=[last.field])


def _round_struct(request: Request, placement: Placement, platform: Platform) -> None:
    end = placement.size or 1
    placement.alignment = 8 if placement.needs_eight_bytes else _struct_alignment(request, end, platform)
    placement.size = round_up(end, placement.alignment)
    if placement.size > end and placement.alignment > max(shape.alignment for shape in request.shapes):
        to = "a power of two" if end <= platform.target.pointer else "whole pointers"
        placement.because("an auto struct is rounded up to {}", to)


def _placement_order(field: _Field) -> tuple[bool, int, bool]:
    """Scalars by falling size, references first among equals; structs last, as declared."""
    if field.kind == "struct":
        return True, 0, False
    return False, -field.size, field.kind != "reference"


def _room_for(field: _Field, platform: Platform) -> tuple[int, int]:
    """The bytes that a field takes in auto layout, and the multiple that it starts on."""
    runtime, target = platform.runtime, platform.target
    if field.kind != "struct":
        is_loose = field.size == 8 and target.is_x86 and not runtime.auto_aligns_eight_bytes_on_x86
        return field.size, 4 if is_loose else field.size
    if runtime.auto_gives_structs_whole_slots:
        return round_up(field.size, 4), 8 if field.needs_eight_bytes else target.pointer
    return field.size, field.alignment


def _struct_alignment(request: Request, end: int, platform: Platform) -> int:
    """A power of two up to a pointer's size. Beyond it, any field that is not a struct counts as a pointer."""
    pointer = platform.target.pointer
    if end <= pointer:
        return 1 << (end - 1).bit_length()
    if request.has_references or platform.runtime.auto_gives_structs_whole_slots:
        return pointer
    return max(field.alignment if field.kind == "struct" else pointer for field in request.shapes)


def _start(base: Shape, platform: Platform) -> int:
    return 0 if base.is_empty and not platform.runtime.empty_base_takes_a_byte else base.size


def _fill_gap(shapes: Sequence[_Field], waiting: list[int], offsets: list[int], position: int) -> tuple[list[int], int]:
    """Puts small fields into the bytes between a base class and the next multiple of 8, and takes them off `waiting`.

    It never skips a byte and never moves a reference, and it stops once no larger field is left to gain from it.
    """
    scalars = [index for index in waiting if shapes[index].kind != "struct"]
    fillers = []
    while position % 8 and scalars:
        room = position & -position
        fitting = [index for index in scalars if shapes[index].size <= room]
        if shapes[scalars[0]].size <= room or not fitting:
            break
        size = shapes[fitting[0]].size
        filler = next((i for i in fitting if shapes[i].size == size and shapes[i].kind != "reference"), None)
        if filler is None:
            break
        offsets[filler] = position
        position += size
        scalars.remove(filler)
        waiting.remove(filler)
        fillers.append(filler)
    return fillers, position
