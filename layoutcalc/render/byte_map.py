"""A picture of a layout with one character for each byte."""

from collections.abc import Iterator, Sequence
from string import ascii_letters

from layoutcalc.model.layouts import Layout, Slot, gaps

PADDING, OVERLAP = ".", "#"
_ROW, _GROUP = 32, 8
_MOST_ROWS = 16
_VIEW_WIDTH = _ROW + _ROW // _GROUP - 1


def letter(index: int) -> str:
    return ascii_letters[index % len(ascii_letters)]


def draw(views: Sequence[Layout], margin: int) -> Iterator[str]:
    """The views side by side. Rows that only repeat the one above are left out."""
    size = max(view.size for view in views)
    edges = {at for view in views for slot in view.fields for at in (slot.offset, slot.end - 1, slot.end)}
    edges |= {0, *(view.size - 1 for view in views)}
    if size <= 4 * _ROW:
        edges.update(range(size))
    starts = sorted({edge - edge % _ROW for edge in edges if 0 <= edge < size})
    previous = -_ROW
    for start in starts[:_MOST_ROWS]:
        if start > previous + _ROW:
            yield f"{':':>{margin}}"
        yield f"{start:>{margin}}  " + "  ".join(_row(view, start).ljust(_VIEW_WIDTH) for view in views)
        previous = start
    if len(starts) > _MOST_ROWS:
        yield f"{':':>{margin}}"


def heading(names: Sequence[str], margin: int) -> str:
    return " " * (margin + 2) + "  ".join(name.ljust(_VIEW_WIDTH) for name in names)


def _row(layout: Layout, start: int) -> str:
    end = min(start + _ROW, layout.size)
    cells = [PADDING] * max(end - start, 0)
    for index, slot in enumerate(layout.fields):
        if slot.offset >= end or slot.end <= start:
            continue
        mark = letter(index)
        for first, stop in _runs(slot):
            first, stop = max(first, start) - start, min(stop, end) - start
            if first < stop:
                cells[first:stop] = [mark if cell == PADDING else OVERLAP for cell in cells[first:stop]]
    return " ".join("".join(cells[at : at + _GROUP]) for at in range(0, len(cells), _GROUP))


def _runs(slot: Slot) -> Iterator[tuple[int, int]]:
    """Where a field's bytes start and stop, leaving out the padding of a nested struct."""
    nested, position = slot.nested, slot.offset
    if nested and nested.fields:
        for offset, length in gaps(nested.fields, slot.size):
            yield position, slot.offset + offset
            position = slot.offset + offset + length
    yield position, slot.end
