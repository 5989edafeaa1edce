"""The rules of a C compiler, which Sequential and Explicit follow in managed and in native memory."""

from collections.abc import Sequence

from layoutcalc.layout.shapes import Placement, Sized
from layoutcalc.model.errors import cannot_load
from layoutcalc.model.layouts import round_up
from layoutcalc.model.types import TypeDef


def place_like_c(
    definition: TypeDef, fields: Sequence[Sized], base: Sized | None, pack: int, inherit_alignment: bool = True
) -> Placement:
    start = start_after(base)
    if definition.layout == "explicit":
        offsets, end, alignment = place_as_declared(definition, fields, start, pack)
    else:
        offsets, end, alignment = place_in_order(fields, start, pack)
    if base and inherit_alignment:
        alignment = max(alignment, min(base.alignment, pack))
    size = total_size(definition, start, end, alignment)
    return Placement(definition.layout, offsets, size or 1, alignment, size == 0)


def start_after(base: Sized | None) -> int:
    """An empty type is one byte on its own, and none as a base class."""
    return 0 if base is None or base.is_empty else base.size


def place_in_order(fields: Sequence[Sized], start: int, pack: int) -> tuple[list[int], int, int]:
    """Each field at the next multiple of its alignment, capped by Pack. Gives offsets, end and alignment."""
    offsets = []
    largest = 1
    for field in fields:
        alignment = min(field.alignment, pack)
        largest = max(largest, alignment)
        start = round_up(start, alignment)
        offsets.append(start)
        start += field.size
    return offsets, start, largest


def place_as_declared(
    definition: TypeDef, fields: Sequence[Sized], start: int, pack: int
) -> tuple[list[int], int, int]:
    """Each field at its FieldOffset past `start`. Gives offsets, the furthest end and alignment."""
    offsets = []
    for field in definition.fields:
        if field.offset is None or field.offset < 0:
            raise cannot_load(f"field `{field.name}` has no valid FieldOffset", field=field.name)
        offsets.append(start + field.offset)
    end = max((offset + field.size for offset, field in zip(offsets, fields, strict=True)), default=start)
    return offsets, end, min(pack, max((field.alignment for field in fields), default=1))


def total_size(definition: TypeDef, start: int, end: int, alignment: int) -> int:
    """A declared Size turns rounding off, even when it is too small for the fields."""
    return max(start + definition.size, end) if definition.size else round_up(end, alignment)
