"""A type's fields as rows in memory order, with its header, its padding and the fields of its nested structs."""

from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from itertools import repeat
from operator import attrgetter

from msgspec import Struct

from layoutcalc.model.layouts import Layout, Slot, gaps, span_of
from layoutcalc.model.names import field_name, short_name
from layoutcalc.model.platforms import Platform
from layoutcalc.model.types import TypeRef
from layoutcalc.render.byte_map import PADDING

Span = tuple[int, int] | None
NO_FIELD = -3
"""The `field` of a header's row, and of one that marks a cache line."""
_AT_THE_START = -1
_STRUCTS_KEPT = 4096
_offset = attrgetter("offset")


class Row(Struct, frozen=True, array_like=True, omit_defaults=True, gc=False):
    spans: tuple[Span, ...]
    """Offset and size in each view. A cache line's row has none."""
    name: str
    field: int
    """The index of the type's own field that it is, or is within."""
    type: str = ""
    depth: int = 0
    remark: str = ""


class RowMaker:
    def __init__(self, deepest: int) -> None:
        self._deepest = deepest
        self._opens = lru_cache(_STRUCTS_KEPT)(_is_worth_opening)
        self._nested = lru_cache(_STRUCTS_KEPT)(self._rows_within)
        self._type_names: dict[TypeRef, str] = {}

    def rows(self, views: Sequence[Layout], platform: Platform) -> tuple[Row, ...]:
        line = platform.target.cache_line
        rows = self._rows(views, (0,) * len(views), 0, None, line)
        if views[0].definition.kind == "class":
            rows[:0] = _header(len(views), platform)
        return tuple(_with_cache_lines(rows, line) if views[0].size >= line else rows)

    def _rows(
        self, views: Sequence[Layout | None], origins: Sequence[int], depth: int, within: int | None, line: int
    ) -> list[Row]:
        first = views[0] or next(filter(None, views))
        slots, owners = first.fields, _owners(first) if first.base else ()
        order = sorted(range(len(slots)), key=list(map(_offset, slots)).__getitem__)
        all_spans = list(zip(*map(_spans, views, origins, repeat(len(slots)))))
        paddings = _paddings(views, origins, order, depth)
        rows = [paddings[_AT_THE_START]] if _AT_THE_START in paddings else []
        furthest, reach, inherited = "", 0, len(owners)
        for index in order:
            slot, spans = slots[index], all_spans[index]
            name = field_name(slot.field.name)
            if slot.offset < reach:
                remark = f"overlaps {furthest}"
            elif index < inherited:
                remark = owners[index]
            else:
                span = spans[0]
                remark = "crosses a cache line" if span and span[1] <= line < span[0] % line + span[1] else ""
            if slot.offset + slot.size > reach:
                furthest, reach = name, slot.offset + slot.size
            if slot.count and first is views[0]:
                name += f"[{slot.count}]"
            field = index if within is None else within
            rows.append(
                Row(spans, name, field, self._type_names.get(slot.type) or self._type_name(slot), depth, remark)
            )
            if (slot.inner or len(views) > 1) and depth < self._deepest:
                rows += self._nested(
                    tuple([view and view.fields[index].nested for view in views]), spans, depth, field, line
                )
            if index in paddings:
                rows.append(paddings[index])
        return rows

    def _rows_within(
        self, nested: tuple[Layout | None, ...], spans: tuple[Span, ...], depth: int, field: int, line: int
    ) -> Sequence[Row]:
        if not any(map(self._opens, nested)):
            return ()
        return self._rows(nested, [span[0] if span else 0 for span in spans], depth + 1, field, line)

    def _type_name(self, slot: Slot) -> str:
        name = self._type_names[slot.type] = slot.type_name
        return name


def _spans(view: Layout | None, origin: int, count: int) -> Iterable[Span]:
    if view is None:
        return repeat(None, count)
    return [(origin + slot.offset, slot.size) for slot in view.fields] if origin else map(span_of, view.fields)


def _paddings(
    views: Sequence[Layout | None], origins: Sequence[int], order: Sequence[int], depth: int
) -> dict[int, Row]:
    """By the index of the first field that ends where the padding starts."""
    found: dict[int, list[Span]] = {}
    for column, view in enumerate(views):
        if view and view.padding:
            slots = view.fields
            before = {slots[index].offset + slots[index].size: index for index in reversed(order)}
            before[0] = _AT_THE_START
            for start, length in gaps(slots, view.size):
                found.setdefault(before[start], [None] * len(views))[column] = (origins[column] + start, length)
    return (
        {index: Row(tuple(spans), "(padding)", PADDING, "", depth) for index, spans in found.items()} if found else {}
    )


@cache
def _header(views: int, platform: Platform) -> list[Row]:
    pointer, blank = platform.target.pointer, [None] * (views - 1)
    first, second = "(object header: sync block index)", "(type pointer)"
    if platform.runtime.type_pointer_comes_first:
        first, second = "(type pointer)", "(object header: lock word)"
    return [
        Row(((-2 * pointer, pointer), *blank), first, NO_FIELD),
        Row(((-pointer, pointer), *blank), second, NO_FIELD),
    ]


def _with_cache_lines(rows: Sequence[Row], line: int) -> list[Row]:
    marked, boundary = [], 0
    for row in rows:
        if (span := row.spans[0]) and span[0] - span[0] % line > boundary:
            boundary = span[0] - span[0] % line
            marked.append(Row((), f"cache line at {boundary}", NO_FIELD))
        marked.append(row)
    return marked


def _is_worth_opening(layout: Layout | None) -> bool:
    """The private fields of a Guid or a DateTime say nothing unless they hide padding."""
    return bool(layout and layout.fields and (not layout.definition.module.in_catalogue or _hides_padding(layout)))


def _hides_padding(layout: Layout) -> bool:
    return layout.padding > 0 or any(_is_worth_opening(slot.nested) for slot in layout.fields)


def _owners(layout: Layout) -> list[str]:
    """For each inherited field, the remark that names its class."""
    owners: list[str] = []
    base = layout.base
    while base and base.fields:
        owners[:0] = [f"from {short_name(base.type)}"] * len(base.own_fields)
        base = base.base
    return owners
