"""What `alloc` prints."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from layoutcalc.heap.allocations import Allocation, Way
from layoutcalc.heap.growth import Resize
from layoutcalc.heap.sizes import Block
from layoutcalc.model.platforms import Platform
from layoutcalc.render.json import document, platform_keys
from layoutcalc.render.terminal import Screen, count, name_platforms

HEAPS = {
    "soh": "small object heap",
    "loh": "large object heap",
    "poh": "pinned object heap",
    "frozen": "frozen heap",
    "stack": "stack",
    "native": "unmanaged heap",
}


def as_text(allocations: Iterable[Allocation], screen: Screen) -> Iterator[str]:
    blank: list[str] = []
    for expression, results in groupby(allocations, key=lambda each: each.expression):
        alike: dict[tuple[str, ...], list[Platform]] = {}
        for result in results:
            alike.setdefault(tuple(_body(result, screen)), []).append(result.platform)
        for body, platforms in alike.items():
            yield from blank
            yield from screen.wrapped("", f"{expression} on {name_platforms(platforms)}", "heading", indent=4)
            yield from body
            blank = [""]


def _body(result: Allocation, screen: Screen) -> Iterator[str]:
    if result.ways:
        yield from _ways(result.ways, screen)
        return
    if result.longest is not None:
        yield from screen.wrapped("  ", f"{result.longest:,} is the most that stays off the large object heap")
    heap = HEAPS[result.heap or "soh"]
    is_mixed = len({block.heap for block in result.parts}) > 1
    yield screen.line(f"  {count(result.bytes, 'byte')}, {'partly ' * is_mixed}on the {heap}")
    if result.resizes is not None:
        total = result.bytes + result.garbage
        yield screen.line(f"  growing allocated {count(total, 'byte')} in all, and left {result.garbage:,} as garbage")
    if result.first_large_item:
        yield screen.line(f"  grown an item at a time, it goes large at item {result.first_large_item:,}")
    for note in result.notes:
        yield from screen.wrapped("  ", note)
    yield ""
    yield from _parts(result.parts, screen)
    if result.resizes:
        yield ""
        yield from _resizes(result.resizes, screen)


def _table(heads: Sequence[str], rows: Iterable[Sequence[object]], screen: Screen) -> Iterator[str]:
    """Every column but the last two holds figures."""
    cells = [["", *(f"{cell:,}" if isinstance(cell, int) else str(cell) for cell in row)] for row in rows]
    return screen.table(["", *heads], cells, right=range(1, len(heads) - 1))


def _label(block: Block) -> str:
    return block.label if block.count == 1 else f"{block.count:,} x {block.label}"


def _parts(parts: Sequence[Block], screen: Screen) -> Iterator[str]:
    rows = ((it.header, it.length, it.data, it.rounding, it.bytes, it.heap, _label(it)) for it in parts)
    return _table(["header", "length", "data", "rounding", "bytes", "heap", "part"], rows, screen)


def _resizes(resizes: Sequence[Resize], screen: Screen) -> Iterator[str]:
    rows = (
        (it.item, it.capacity, it.bytes, it.garbage, it.heap, f"{it.repeats:,} times" if it.repeats > 1 else "")
        for it in resizes
    )
    return _table(["at item", "capacity", "allocates", "discards", "heap", ""], rows, screen)


def _ways(ways: Sequence[Way], screen: Screen) -> Iterator[str]:
    rows = (
        (way.bytes, array.bytes, way.bytes - array.bytes, sum(each.count for each in way.parts), array.heap, way.name)
        for way in ways
        for array in way.parts[:1]
    )
    return _table(["bytes", "array", "instances", "objects", "array on", "as"], rows, screen)


def as_json(allocations: Iterable[Allocation]) -> Iterator[bytes]:
    return document("allocations", map(_entry, allocations))


def _entry(result: Allocation) -> dict[str, object]:
    entry: dict[str, object] = {"expression": result.expression, **platform_keys(result.platform)}
    if result.error:
        return entry | {"error": result.error}
    optional: dict[str, object] = {
        "notes": result.notes or None,
        "longest": result.longest,
        "first_large_item": result.first_large_item,
        "size_class": result.size_class,
        "stack_size": result.stack_size,
        "overflows": result.stack_size and result.bytes >= result.stack_size,
        "resizes": result.resizes,
        "garbage": None if result.resizes is None else result.garbage,
        "ways": result.ways and [{"as": it.name, "bytes": it.bytes, "parts": _blocks(it.parts)} for it in result.ways],
    }
    entry |= {"bytes": result.bytes, "heap": result.heap, "parts": _blocks(result.parts)}
    return entry | {key: value for key, value in optional.items() if value is not None}


def _blocks(parts: Sequence[Block]) -> list[dict[str, object]]:
    return [{key: getattr(block, key) for key in (*Block.__struct_fields__, "bytes")} for block in parts]
