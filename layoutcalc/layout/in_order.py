"""The rules of a C compiler, which Sequential and Explicit follow in managed and in native memory."""

from collections.abc import Sequence

from layoutcalc.layout.shapes import Placement, Sized
from layoutcalc.model.errors import cannot_load
from layoutcalc.model.layouts import round_up
from layoutcalc.model.runtimes import Runtime
from layoutcalc.model.types import TypeDef

_UNROUNDED = "Size turns rounding off, so {} is not a multiple of the alignment, as it would be in C"


def place_like_c(
    definition: TypeDef, fields: Sequence[Sized], base: Sized | None, runtime: Runtime, inherit_alignment: bool = True
) -> Placement:
    start, pack = start_after(base), definition.pack or runtime.default_pack
    is_sequenced = (
        runtime.offsets_order_sequential_fields
        and definition.layout == "sequential"
        and any(field.offset is not None for field in definition.fields)
    )
    if definition.layout == "explicit":
        offsets, end, alignment = place_as_declared(definition, fields, start, pack)
    elif is_sequenced:
        offsets, end, alignment = _place_by_sequence(definition, fields, start, pack)
    else:
        offsets, end, alignment = place_in_order(fields, start, pack)
    if base and inherit_alignment:
        alignment = max(alignment, min(base.alignment, pack))
    size = total_size(definition, start, end, alignment)
    placement = Placement(definition.layout, offsets, size or 1, alignment, size == 0)
    if is_sequenced:
        placement.because("before .NET 10, field offsets in a Sequential type's metadata give the order of its fields")
    return placement


def note_alignment(definition: TypeDef, fields: Sequence[Sized], placement: Placement) -> None:
    """Records where Pack, Size or the declared offsets have overruled the fields' alignment, or a wide one has cost.

    It takes the final figures, since a runtime's later rules may undo any of these.
    """
    if placement.strategy == "auto":
        return
    if definition.size and definition.kind == "struct" and placement.size % placement.alignment:
        placement.because(_UNROUNDED, placement.size)
    placed = zip(definition.fields, fields, placement.offsets)
    if loose := [field for field, sized, offset in placed if offset % sized.alignment]:
        if placement.strategy == "explicit":
            placement.because("the declared offsets leave {fields} misaligned", fields=loose)
        else:
            placement.because("Pack = {} leaves {fields} misaligned", definition.pack, fields=loose)
    if placement.alignment > 8 and placement.size > sum(it.size for it in fields) * (definition.inline_array or 1):
        wide = [field for field, sized in zip(definition.fields, fields) if sized.alignment > 8]
        if wide:
            placement.because("{fields} must start on a multiple of {}", placement.alignment, fields=wide)


def start_after(base: Sized | None) -> int:
    """An empty type is one byte on its own, and none as a base class."""
    return 0 if base is None or base.is_empty else base.size


def place_in_order(fields: Sequence[Sized], start: int, pack: int) -> tuple[list[int], int, int]:
    """Each field at the next multiple of its alignment, capped by Pack. Gives offsets, end and alignment."""
    offsets = []
    largest = 1
    for field in fields:
        alignment = field.alignment if field.alignment < pack else pack
        largest = alignment if alignment > largest else largest
        start = round_up(start, alignment)
        offsets.append(start)
        start += field.size
    return offsets, start, largest


def _place_by_sequence(
    definition: TypeDef, fields: Sequence[Sized], start: int, pack: int
) -> tuple[list[int], int, int]:
    """Fields that have an offset come first, in the order of those numbers, which are otherwise ignored."""
    numbers = [field.offset for field in definition.fields]
    given = [number for number in numbers if number is not None]
    if len(set(given)) < len(given):
        raise cannot_load("two fields of a Sequential type have the same offset in its metadata")
    order = sorted(range(len(fields)), key=lambda index: (numbers[index] is None, numbers[index] or 0))
    offsets, end, alignment = place_in_order([fields[index] for index in order], start, pack)
    return [offset for _, offset in sorted(zip(order, offsets, strict=True))], end, alignment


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
