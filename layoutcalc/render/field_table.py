"""The table of a type's fields: a row each in memory order, with the native columns beside the managed ones."""

from collections.abc import Iterator, Sequence

from msgspec import Struct

from layoutcalc.model.layouts import Layout, Slot, gaps
from layoutcalc.model.names import field_name, short_name
from layoutcalc.model.platforms import Platform
from layoutcalc.render.byte_map import letter
from layoutcalc.render.terminal import Screen, cell_width

Span = tuple[int, int] | None


class _Row(Struct):
    spans: Sequence[Span]
    """Offset and size in each view."""
    name: str
    type: str = ""
    key: str = " "
    depth: int = 0
    remark: str = ""


def field_table(views: Sequence[Layout], platform: Platform, screen: Screen, depth: int) -> Iterator[str]:
    rows = [*_header_rows(views, platform), *_rows(views, [0] * len(views), 0, depth)]
    spans = [span for row in rows for span in row.spans if span]
    widths = [max([len(head), *(len(str(span[at])) for span in spans)]) for at, head in enumerate(("offset", "size"))]

    def columns(cells: Sequence[tuple[object, object] | None]) -> str:
        return "".join(f"  {a!s:>{widths[0]}} {b!s:>{widths[1]}}" for a, b in (cell or ("", "") for cell in cells))

    if len(views) > 1:
        yield screen.line("".join(f"  {name:>{sum(widths) + 1}}" for name in ("managed", "native")), "heading")
    yield screen.line(columns([("offset", "size")] * len(views)) + "     field", "heading")
    line, boundary = platform.target.cache_line, 0
    for row in rows:
        span = row.spans[0]
        if span and span[0] - span[0] % line > boundary:
            boundary = span[0] - span[0] % line
            yield screen.line(f"  {'-' * 6} cache line at {boundary} {'-' * 6}", "quiet")
        if span and row.type and not row.remark and span[1] <= line < span[0] % line + span[1]:
            row.remark = "crosses a cache line"
        lead = f"{columns(row.spans)}  {row.key}  {'  ' * row.depth}"
        yield screen.line(lead + _label(row, screen.width - len(lead)), None if row.type else "quiet")


def _label(row: _Row, room: int) -> str:
    """The type is cut short before the name is."""
    tail = row.name + (f"  ({row.remark})" if row.remark else "")
    if not row.type:
        return tail
    room = max(room - cell_width(tail) - 1, 16)
    return f"{row.type if cell_width(row.type) <= room else row.type[: room - 3] + '...'} {tail}"


def _header_rows(views: Sequence[Layout], platform: Platform) -> Iterator[_Row]:
    if views[0].definition.kind == "class":
        pointer, blank = platform.target.pointer, [None] * (len(views) - 1)
        words = ["(object header: sync block index)", "(type pointer)"]
        if platform.runtime.type_pointer_comes_first:
            words = ["(type pointer)", "(object header: lock word)"]
        yield _Row([(-2 * pointer, pointer), *blank], words[0])
        yield _Row([(-pointer, pointer), *blank], words[1])


def _rows(views: Sequence[Layout | None], origins: Sequence[int], depth: int, deepest: int) -> Iterator[_Row]:
    first = next(view for view in views if view)
    holes = [dict(gaps(view.fields, view.size)) if view else {} for view in views]

    def padding_at(starts: Sequence[int | None]) -> Iterator[_Row]:
        spans = [
            (origin + start, hole.pop(start)) if start is not None and start in hole else None
            for origin, start, hole in zip(origins, starts, holes, strict=True)
        ]
        if any(spans):
            yield _Row(spans, "(padding)", depth=depth)

    yield from padding_at([0] * len(views))
    owners = _owners(first)
    furthest: Slot | None = None
    for index in sorted(range(len(first.fields)), key=lambda each: first.fields[each].offset):
        slots = [view.fields[index] if view else None for view in views]
        slot = first.fields[index]
        starts = [origin + (each.offset if each else 0) for origin, each in zip(origins, slots, strict=True)]
        spans = [(start, each.size) if each else None for start, each in zip(starts, slots, strict=True)]
        row = _Row(spans, field_name(slot.name), slot.type_name, " " if depth else letter(index), depth)
        if slot.count and first is views[0]:
            row.name += f"[{slot.count}]"
        if furthest and slot.offset < furthest.end:
            row.remark = f"overlaps {field_name(furthest.name)}"
        elif index < len(owners):
            row.remark = f"from {owners[index]}"
        furthest = slot if furthest is None or slot.end > furthest.end else furthest
        yield row
        nested = [each.nested if each else None for each in slots]
        if depth < deepest and any(each and _is_worth_opening(each) for each in nested):
            yield from _rows(nested, starts, depth + 1, deepest)
        yield from padding_at([each.end if each else None for each in slots])


def _is_worth_opening(layout: Layout) -> bool:
    """The private fields of a Guid or a DateTime say nothing unless they hide padding."""
    return bool(layout.fields) and (not layout.definition.module.in_catalogue or layout.padding > 0)


def _owners(layout: Layout) -> list[str]:
    """For each inherited field, the class that declares it."""
    owners: list[str] = []
    base = layout.base
    while base:
        owners[:0] = [short_name(base.type)] * len(base.own_fields)
        base = base.base
    return owners
