"""The table of a type's fields as text. On a colour terminal it is a tree, in the colours of the byte map."""

from collections.abc import Sequence
from functools import cache, lru_cache
from itertools import repeat

from layoutcalc.render.byte_map import PADDING, ByteMap, colour_of, letter
from layoutcalc.render.field_rows import Row
from layoutcalc.render.terminal import Screen, cell_width, safe

_SHORTEST_TYPE = 16
_ROWS_KEPT = 1 << 14


class FieldTable:
    """Headers, inherited fields and common structs repeat from type to type, so each row is worded once."""

    def __init__(self, screen: Screen) -> None:
        self._screen = screen
        self._heads = cache(self._word_heads)
        self._row = lru_cache(_ROWS_KEPT)(self._word_row)
        self._figures = cache(_figures)

    def lines(self, rows: Sequence[Row], views: Sequence[ByteMap]) -> list[str]:
        digits = max(len("size"), len(str(max([view.size for view in views]))))
        guides = _tree(rows) if self._screen.draws_lines else repeat(None)
        heads = self._heads(tuple([view.name for view in views]), digits)
        return [*heads, *map(self._row, rows, guides, repeat(digits))]

    def _word_heads(self, names: tuple[str, ...], digits: int) -> list[str]:
        columns = _figures((("offset", "size"),), digits)
        above = ["".join(name.rjust(len(columns)) for name in names)] if len(names) > 1 else []
        return [self._screen.line(each, "heading") for each in (*above, f"{columns * len(names)}     field")]

    def _word_row(self, row: Row, guide: str | None, digits: int) -> str:
        screen = self._screen
        if not row.spans:
            rule = ("\N{BOX DRAWINGS LIGHT HORIZONTAL}" if screen.draws_lines else "-") * 6
            return screen.line(f"  {rule} {row.name} {rule}", "quiet")
        figures, guide = self._figures(row.spans, digits), "  " * row.depth if guide is None else guide
        key = letter(row.field) if row.field >= 0 and not row.depth else " "
        label = safe(_label(row, screen.width - len(figures) - len("  a  ") - len(guide)))
        return (
            _coloured(row, figures, key, guide, label, screen) if screen.colour else f"{figures}  {key}  {guide}{label}"
        )


def _figures(spans: Sequence[tuple[object, object] | None], digits: int) -> str:
    column = f"  %{max(len('offset'), digits)}s %{digits}s"
    return "".join([column % (span or ("", "")) for span in spans])


def _label(row: Row, room: int) -> str:
    """The type is cut short before the name is."""
    tail = f"{row.name}  ({row.remark})" if row.remark else row.name
    if not row.type:
        return tail
    whole = f"{row.type} {tail}"
    if cell_width(whole) <= room:
        return whole
    room = max(room - cell_width(tail) - 1, _SHORTEST_TYPE)
    return whole if cell_width(row.type) <= room else f"{row.type[: room - 3]}... {tail}"


def _coloured(row: Row, figures: str, key: str, guide: str, label: str, screen: Screen) -> str:
    if row.field < PADDING:
        return screen.line(f"{figures}     {label}", "quiet")
    colour = colour_of(letter(row.field))
    figures = screen.painted(figures, colour) if row.field == PADDING else figures
    swatch = key if key == " " else screen.painted(key, colour, is_block=True)
    return f"{figures}  {swatch}  {screen.painted(guide, 'dim')}{screen.painted(label, colour)}"


def _tree(rows: Sequence[Row]) -> list[str]:
    """Worked out from the last row up, since a branch is drawn by whether another follows it."""
    guides, continues = [], set[int]()
    for row in reversed(rows):
        if row.spans:
            continues = {depth for depth in continues if depth <= row.depth}
        trunk = "".join("│ " if depth in continues else "  " for depth in range(1, row.depth))
        guides.append(trunk + ("├ " if row.depth in continues else "└ ") if row.depth else "")
        continues.add(row.depth)
    return guides[::-1]
