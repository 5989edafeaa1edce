"""Which field each byte of a layout belongs to, and a picture of that with one character for each byte."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from itertools import groupby, pairwise
from string import ascii_letters

from msgspec import Struct

from layoutcalc.model.layouts import Layout, Slot
from layoutcalc.render.terminal import Screen

PADDING, OVERLAP = -1, -2
"""Stand where a field's index otherwise does."""
_ROW, _GROUP = 32, 8
_MOST_ROWS, _ROWS_ALWAYS_DRAWN = 16, 4
_VIEW_WIDTH = _ROW + _ROW // _GROUP - 1
_MARKS = ascii_letters + "#."
_MOST_ELEMENTS_OPENED = 64

Run = tuple[int, int, int]
"""Where some bytes start and stop, and the index of their field."""


class ByteMap(Struct, frozen=True, array_like=True):
    name: str
    size: int
    runs: tuple[Run, ...]
    """In order, and with none of the bytes left out."""


class Mapper:
    def __init__(self) -> None:
        self._data = cache(self._data_runs)

    def map(self, name: str, layout: Layout) -> ByteMap:
        return ByteMap(name, layout.size, tuple(self._runs(layout)))

    def _runs(self, layout: Layout) -> list[Run]:
        """Padding counts as padding at any depth."""
        held: list[Run] = []
        for index, slot in enumerate(layout.fields):
            if slot.inner:
                held += [(slot.offset + start, slot.offset + stop, index) for start, stop in self._in_struct(slot)]
            elif slot.size:
                held.append((slot.offset, slot.offset + slot.size, index))
        held.sort()
        runs, position = [], 0
        for run in held:
            if run[0] < position:
                return _with_overlaps(held, layout.size)
            if run[0] > position:
                runs.append((position, run[0], PADDING))
            runs.append(run)
            position = run[1]
        return [*runs, (position, layout.size, PADDING)] if position < layout.size else runs

    def _in_struct(self, slot: Slot) -> list[tuple[int, int]]:
        inner, count = slot.inner, slot.count or 1
        if inner is None or not inner.fields or count > _MOST_ELEMENTS_OPENED:
            return [(0, slot.size)]
        stride = slot.size // count
        return [(at * stride + start, at * stride + stop) for at in range(count) for start, stop in self._data(inner)]

    def _data_runs(self, layout: Layout) -> list[tuple[int, int]]:
        stretches = groupby(self._runs(layout), key=lambda run: run[2] != PADDING)
        return [(runs[0][0], runs[-1][1]) for is_data, group in stretches if is_data and (runs := list(group))]


def _with_overlaps(held: Sequence[Run], size: int) -> list[Run]:
    changes: dict[int, list[tuple[int, int]]] = {0: [], size: []}
    for start, stop, index in held:
        changes.setdefault(start, []).append((1, index))
        changes.setdefault(stop, []).append((-1, index))
    runs, fields, total = [], 0, 0
    for start, stop in pairwise(sorted(changes)):
        for sign, index in changes[start]:
            fields, total = fields + sign, total + sign * index  # with one field here, the total is its index
        runs.append((start, stop, total if fields == 1 else OVERLAP if fields else PADDING))
    return runs


@lru_cache(maxsize=1024)
def letter(index: int) -> str:
    return _MARKS[index % len(ascii_letters) if index >= 0 else index]


def draw(maps: Sequence[ByteMap], screen: Screen) -> Iterator[str]:
    """The views side by side. Rows that only repeat the one above are left out."""
    size = max([each.size for each in maps])
    margin = max(6, len(str(size)))
    if len(maps) > 1:
        yield screen.line(" " * (margin + 2) + "  ".join(each.name.ljust(_VIEW_WIDTH) for each in maps), "heading")
    starts, previous = _rows_worth_drawing(maps, size), -_ROW
    for start in starts[:_MOST_ROWS]:
        if start > previous + _ROW:
            yield ":".rjust(margin)
        row = "  ".join([_row(each, start).ljust(_VIEW_WIDTH) for each in maps]).rstrip()
        yield f"{start:>{margin}}  {_coloured(row, screen) if screen.colour else row}"
        previous = start
    if len(starts) > _MOST_ROWS:
        yield ":".rjust(margin)


def _rows_worth_drawing(maps: Sequence[ByteMap], size: int) -> Sequence[int]:
    if size <= _ROWS_ALWAYS_DRAWN * _ROW:
        return range(0, size, _ROW)
    edges = {at for each in maps for start, stop, _ in each.runs for at in (start, stop - 1)}
    return sorted({edge - edge % _ROW for edge in edges if edge < size})


def _row(byte_map: ByteMap, start: int) -> str:
    end, cells, runs = min(start + _ROW, byte_map.size), "", byte_map.runs
    for at in range(max(bisect_right(runs, (start + 1,)) - 1, 0) if start < end else len(runs), len(runs)):
        first, stop, index = runs[at]
        if first >= end:
            break
        cells += letter(index) * ((stop if stop < end else end) - (first if first > start else start))
    return " ".join([cells[at : at + _GROUP] for at in range(0, len(cells), _GROUP)])


def _coloured(row: str, screen: Screen) -> str:
    stretches = ((mark, "".join(group)) for mark, group in groupby(row))
    return "".join(text if mark == " " else screen.painted(text, colour_of(mark), True) for mark, text in stretches)


def colour_of(mark: str) -> str:
    """Neighbouring fields differ, and none has the colour of padding."""
    colours = ("cyan", "green", "yellow", "blue", "magenta")
    return {".": "red", "#": "white"}.get(mark) or colours[_MARKS.index(mark) % len(colours)]
