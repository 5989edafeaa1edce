"""A type's fields as rows in memory order, with its header, its padding and the fields of its nested structs."""

from collections.abc import Sequence
from functools import cache
from itertools import count

from msgspec import Struct

from layoutcalc.model.layouts import Layout, Slot, gaps
from layoutcalc.model.names import field_name, short_name
from layoutcalc.model.platforms import Platform
from layoutcalc.model.types import TypeRef
from layoutcalc.render.byte_map import PADDING

Span = tuple[int, int] | None
NO_FIELD = -3
"""The `field` of a header's row, and of one that marks a cache line."""


class Row(Struct, frozen=True, array_like=True, omit_defaults=True):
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
        self._opens = cache(_is_worth_opening)
        self._type_names: dict[TypeRef, str] = {}

    def rows(self, views: Sequence[Layout], platform: Platform) -> tuple[Row, ...]:
        line = platform.target.cache_line
        rows = list(_header(len(views), platform)) if views[0].definition.kind == "class" else []
        self._add(rows, views, [0] * len(views), 0, None, line)
        return tuple(_with_cache_lines(rows, line) if views[0].size >= line else rows)

    def _add(
        self,
        rows: list[Row],
        views: Sequence[Layout | None],
        origins: Sequence[int],
        depth: int,
        within: int | None,
        line: int,
    ) -> None:
        first = next(filter(None, views))
        slots, owners = first.fields, _owners(first)
        padding = _Padding(views, origins, depth) if any(view.padding for view in views if view) else None
        rows += padding.after([(origin, 0) for origin in origins]) if padding else ()
        columns = [
            [(origin + slot.offset, slot.size) for slot in view.fields] if view else [None] * len(slots)
            for view, origin in zip(views, origins)
        ]
        furthest, reach = "", 0
        for offset, index, spans in sorted(zip([slot.offset for slot in slots], count(), zip(*columns))):
            slot = slots[index]
            name = field_name(slot.field.name)
            if offset < reach:
                remark = f"overlaps {furthest}"
            elif index < len(owners):
                remark = owners[index]
            else:
                span = spans[0]
                remark = "crosses a cache line" if span and span[1] <= line < span[0] % line + span[1] else ""
            if offset + slot.size > reach:
                furthest, reach = name, offset + slot.size
            if slot.count and first is views[0]:
                name += f"[{slot.count}]"
            field = index if within is None else within
            rows.append(
                Row(spans, name, field, self._type_names.get(slot.type) or self._type_name(slot), depth, remark)
            )
            if depth < self._deepest and (slot.inner or len(views) > 1):
                nested = [view.fields[index].nested if view else None for view in views]
                if any(map(self._opens, filter(None, nested))):
                    self._add(rows, nested, [span[0] if span else 0 for span in spans], depth + 1, field, line)
            if padding and padding.is_left:
                rows += padding.after(spans)

    def _type_name(self, slot: Slot) -> str:
        name = self._type_names[slot.type] = slot.type_name
        return name


class _Padding:
    """Hands out each view's gaps as the fields before them go by."""

    def __init__(self, views: Sequence[Layout | None], origins: Sequence[int], depth: int) -> None:
        self._depth = depth
        self._holes = [
            {origin + start: length for start, length in gaps(view.fields, view.size)} if view else {}
            for view, origin in zip(views, origins)
        ]
        self.is_left = any(self._holes)

    def after(self, spans: Sequence[Span]) -> list[Row]:
        found = [
            (end, holes.pop(end)) if span and (end := span[0] + span[1]) in holes else None
            for span, holes in zip(spans, self._holes)
        ]
        if not any(found):
            return []
        self.is_left = any(self._holes)
        return [Row(tuple(found), "(padding)", PADDING, "", self._depth)]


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


def _is_worth_opening(layout: Layout) -> bool:
    """The private fields of a Guid or a DateTime say nothing unless they hide padding."""
    return bool(layout.fields) and (not layout.definition.module.in_catalogue or _hides_padding(layout))


def _hides_padding(layout: Layout) -> bool:
    return layout.padding > 0 or any(slot.nested and _is_worth_opening(slot.nested) for slot in layout.fields)


def _owners(layout: Layout) -> list[str]:
    """For each inherited field, the remark that names its class."""
    owners: list[str] = []
    base = layout.base
    while base and base.fields:
        owners[:0] = [f"from {short_name(base.type)}"] * len(base.own_fields)
        base = base.base
    return owners
