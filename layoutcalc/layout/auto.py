"""Auto layout on CoreCLR and .NET Framework: the runtime picks the order."""

from collections.abc import Sequence

from layoutcalc.layout.shapes import Placement, Request, Shape
from layoutcalc.model.layouts import round_up
from layoutcalc.model.platforms import Platform


def place_auto(request: Request, needs_eight_bytes: bool, platform: Platform) -> Placement:
    shapes, pointer = request.shapes, platform.target.pointer
    is_struct = request.definition.kind == "struct"
    # ARM32 aligns a class's 8-byte data by counting from the type pointer, 4 bytes before the first field.
    bias = pointer if platform.target.needs_eight_byte_alignment and not is_struct else 0
    position = bias + _start(request.base, platform)
    if request.base_is_shipped_apart:
        position = round_up(position, 8 if needs_eight_bytes else pointer)

    offsets = [0] * len(shapes)
    waiting = sorted(range(len(shapes)), key=lambda index: _placement_order(shapes[index]))
    if position % pointer:
        position = _fill_gap(shapes, waiting, offsets, position)
    for index in waiting:
        size, alignment = _room_for(shapes[index], platform)
        offsets[index] = round_up(position, alignment)
        position = offsets[index] + size

    offsets = [offset - bias for offset in offsets]
    if not is_struct:
        return Placement("auto", offsets, position - bias, pointer, needs_eight_bytes=needs_eight_bytes)
    end = position or 1
    alignment = 8 if needs_eight_bytes else _struct_alignment(request, end, platform)
    return Placement("auto", offsets, round_up(end, alignment), alignment, needs_eight_bytes=needs_eight_bytes)


def _placement_order(field: Shape) -> tuple[bool, int, bool]:
    """Scalars by falling size, references first among equals; structs last, as declared."""
    if field.kind == "struct":
        return True, 0, False
    return False, -field.size, field.kind != "reference"


def _room_for(field: Shape, platform: Platform) -> tuple[int, int]:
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


def _start(base: Shape | None, platform: Platform) -> int:
    if base is None or (base.is_empty and not platform.runtime.empty_base_takes_a_byte):
        return 0
    return base.size


def _fill_gap(shapes: Sequence[Shape], waiting: list[int], offsets: list[int], position: int) -> int:
    """Puts small fields into the bytes between a base class and the next multiple of 8, and takes them off `waiting`.

    It never skips a byte and never moves a reference, and it stops once no larger field is left to gain from it.
    """
    scalars = [index for index in waiting if shapes[index].kind != "struct"]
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
    return position
