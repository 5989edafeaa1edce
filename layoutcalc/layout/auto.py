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
    # Scalars by falling size, references first among equals; structs last, as declared.
    order = [0 if shape.kind == "struct" else -2 * shape.size - (shape.kind == "reference") for shape in shapes]
    waiting = sorted(range(len(shapes)), key=order.__getitem__)
    if position % pointer:
        position = _fill_gap(shapes, waiting, offsets, position)

    whole_slots = platform.runtime.auto_gives_structs_whole_slots
    widest_scalar = 4 if platform.target.is_x86 and not platform.runtime.auto_aligns_eight_bytes_on_x86 else 8
    largest = 1
    for index in waiting:
        shape = shapes[index]
        size = shape.size
        if shape.kind != "struct":
            alignment = size if size < widest_scalar else widest_scalar
            if largest < pointer:
                largest = pointer
        else:
            alignment = shape.alignment
            if whole_slots:
                alignment = 8 if shape.needs_eight_bytes else pointer
                size = round_up(size, 4)
            if largest < alignment:
                largest = alignment
        position += -position % alignment
        offsets[index] = position
        position += size

    end = position - bias
    if bias:
        offsets = [offset - bias for offset in offsets]
    if not is_struct:
        return Placement("auto", offsets, end, pointer, needs_eight_bytes=needs_eight_bytes)
    end = end or 1
    if needs_eight_bytes:
        alignment = 8
    elif end <= pointer:
        alignment = 1 << (end - 1).bit_length()
    else:
        alignment = pointer if whole_slots or request.has_references else largest
    return Placement("auto", offsets, round_up(end, alignment), alignment, needs_eight_bytes=needs_eight_bytes)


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
