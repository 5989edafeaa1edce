"""The table of a type's fields as text. On a colour terminal it is a tree, in the colours of the byte map."""

from collections.abc import Iterator, Sequence

from layoutcalc.render.byte_map import PADDING, ByteMap, colour_of, letter
from layoutcalc.render.field_rows import Row
from layoutcalc.render.terminal import Screen, cell_width, safe

_SHORTEST_TYPE = 16


def field_table(rows: Sequence[Row], views: Sequence[ByteMap], screen: Screen) -> Iterator[str]:
    digits = len(str(max([view.size for view in views])))
    column = f"  %{max(len('offset'), digits)}s %{max(len('size'), digits)}s"
    blank = column % ("", "")
    if len(views) > 1:
        yield screen.line("".join(view.name.rjust(len(blank)) for view in views), "heading")
    yield screen.line(column % ("offset", "size") * len(views) + "     field", "heading")
    guides = _tree(rows) if screen.draws_lines else ["  " * row.depth for row in rows]
    room = screen.width - len(blank) * len(views) - len("  a  ")
    for row, guide in zip(rows, guides):
        if not row.spans:
            rule = ("\N{BOX DRAWINGS LIGHT HORIZONTAL}" if screen.draws_lines else "-") * 6
            yield screen.line(f"  {rule} {row.name} {rule}", "quiet")
            continue
        figures = "".join([column % span if span else blank for span in row.spans])
        key = letter(row.field) if row.field >= 0 and not row.depth else " "
        label = safe(_label(row, room - len(guide)))
        yield (
            _coloured(row, figures, key, guide, label, screen) if screen.colour else f"{figures}  {key}  {guide}{label}"
        )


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
