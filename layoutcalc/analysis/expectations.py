"""Holds a layout to an `[expect]` table, and names the field behind each miss."""

from bisect import bisect_right
from collections.abc import Callable, Iterator
from functools import cache
from itertools import pairwise
from typing import NamedTuple

from msgspec.structs import replace

from layoutcalc.analysis.findings import Finding, about, without_layout
from layoutcalc.analysis.spacing import bytes_short_of_apart
from layoutcalc.layout.calculator import Calculator
from layoutcalc.model.errors import MOST_SUGGESTIONS, Failure, Location, did_you_mean
from layoutcalc.model.expectations import Expectation
from layoutcalc.model.generated import variables
from layoutcalc.model.layouts import Layout, Slot, TypeLayout, gaps
from layoutcalc.model.names import field_name, some_of
from layoutcalc.model.platforms import Platform
from layoutcalc.sources.by_method import is_async

Cause = tuple[str | None, str]
"""A field, and a sentence about it."""


class Demand:
    """One key of an expectation, as it stands for one platform."""

    def __init__(self, expectation: Expectation, override: str, key: str, value: object, field: str = "") -> None:
        self.key, self.value, self.field = key, value, field
        self._expectation, self._override = expectation, override

    @property
    def location(self) -> Location:
        return self._expectation.locate(self._override, self.key, self.field)


def demands(expectation: Expectation, platform: Platform) -> list[Demand]:
    """A target's override beats a runtime's, which beats the table itself."""
    found: dict[tuple[str, str], Demand] = {}
    for name in ("", platform.runtime.name, platform.target.name):
        expected = expectation.overrides.get(name) if name else expectation.everywhere
        for key in expected.__struct_fields__ if expected else ():
            value = getattr(expected, key)
            for field, figure in value.items() if isinstance(value, dict) else [("", value)]:
                if figure is not None:
                    found[key, field] = Demand(expectation, name, key, figure, field)
    return list(found.values())


class Judge:
    def __init__(
        self, suspended_size: Callable[[TypeLayout], int | None], calculator: Callable[[Platform], Calculator]
    ) -> None:
        self._suspended_size, self._calculator = suspended_size, calculator
        self._index = cache(_FieldIndex)

    def misses(self, result: TypeLayout, managed: Layout, demand: Demand) -> Iterator[Finding]:
        key, expected = demand.key, demand.value
        # An enum has no native form of its own, and is blittable all the same.
        is_native = key.startswith("native") or (key == "blittable" and managed.definition.kind != "enum")
        layout = result.native if is_native else managed
        if isinstance(layout, Failure):
            if not (key == "blittable" and expected is False and layout.kind != "unknown"):
                yield without_layout(result, layout, "expect", demand.location)
        elif key == "blittable":
            yield from _blittable_miss(result, layout, demand, self._calculator(result.platform))
        elif key.endswith("offsets"):
            yield from _offset_miss(result, layout, demand, self._index)
        elif isinstance(expected, tuple):
            yield from _sharing_misses(result, layout, demand, expected, self._index)
        elif isinstance(expected, int) and key.endswith("heap_size") and is_async(result.definition):
            yield from _suspension_miss(result, demand, expected, self._suspended_size(result))
        elif isinstance(expected, int):
            yield from _figure_miss(result, layout, demand, expected)


def _blittable_miss(result: TypeLayout, layout: Layout, demand: Demand, calculator: Calculator) -> Iterator[Finding]:
    if layout.blittable != demand.value:
        message = "is blittable, expected not to be" if layout.blittable else "is not blittable, expected to be"
        field = field_name(layout.converted.name) if layout.converted else None
        others = [f"`{field_name(each.name)}`" for each in calculator.converted_fields(layout)[1:]]
        why = (layout.not_blittable_because or "") + (f"; also converted: {some_of(others, 8)}" if others else "")
        finding = _miss(result, demand, message, layout.blittable, (field, why))
        yield replace(finding, is_about_other_fields_too=bool(others))


def _miss(result: TypeLayout, demand: Demand, message: str, actual: object, cause: Cause) -> Finding:
    return about(
        result,
        "expect",
        message,
        cause[1],
        field=cause[0],
        location=demand.location,
        expected=demand.value,
        actual=actual,
    )


def _figure_miss(result: TypeLayout, layout: Layout, demand: Demand, expected: int) -> Iterator[Finding]:
    figure, is_limit = demand.key.removeprefix("max_"), demand.key.startswith("max_")
    actual: int | None = getattr(layout, figure.removeprefix("native_"))
    if actual is None:
        yield _miss(result, demand, f"a ref struct has no {figure}, expected {expected}", None, (None, ""))
    elif actual > expected if is_limit else actual != expected:
        if figure == "padding":
            cause = _widest_gap(layout)
        elif figure == "alignment":
            cause = _most_aligned(layout)
        else:
            header = 2 * result.platform.target.pointer if figure == "heap_size" else 0
            cause = _past_the_end(layout, expected - header)
        message = f"{figure} is {actual}, expected {'at most ' * is_limit}{expected}"
        yield _miss(result, demand, message, actual, cause)


def _suspension_miss(result: TypeLayout, demand: Demand, expected: int, actual: int | None) -> Iterator[Finding]:
    """A state machine reaches the heap only inside its task, so that is what its heap size means."""
    is_limit = demand.key.startswith("max_")
    if actual is None:
        hint = "hold the state machine itself to a `max_size`"
        yield _miss(result, demand, "what a suspended call allocates is not known", None, (None, hint))
    elif actual > expected if is_limit else actual != expected:
        message = f"a suspended call allocates {actual}, expected {'at most ' * is_limit}{expected}"
        held = ", ".join(variables(result.definition))
        yield _miss(result, demand, message, actual, (None, held and f"it holds {held}"))


class _Place(NamedTuple):
    path: str
    slot: Slot
    holder: Layout
    """The type, or nested struct, that declares it."""
    offset: int
    """From the first field byte of the outermost type."""


class _NoSuchField(Exception):
    def __init__(self, path: str, hint: str) -> None:
        self.path, self.hint = path, hint

    def miss(self, result: TypeLayout, demand: Demand) -> Finding:
        return _miss(result, demand, f"has no field `{self.path}`", None, (self.path, self.hint))


Index = Callable[[Layout], "_FieldIndex"]


def _place_of(path: str, layout: Layout, index: Index) -> _Place:
    """A path such as `header.id` leads into nested structs."""
    place = None
    for name in [path] if path in index(layout).by_name else path.split("."):
        holder = (place.slot.inner or place.holder) if place else layout
        slot = index(holder).by_name.get(name) if place is None or place.slot.inner else None
        if slot is None:
            raise _NoSuchField(path, index(holder).suggest(name))
        place = _Place(path, slot, holder, slot.offset + (place.offset if place else 0))
    assert place
    return place


def _offset_miss(result: TypeLayout, layout: Layout, demand: Demand, index: Index) -> Iterator[Finding]:
    try:
        path, slot, holder, offset = _place_of(demand.field, layout, index)
    except _NoSuchField as absent:
        yield absent.miss(result, demand)
        return
    if offset != demand.value:
        message = f"{demand.key.removesuffix('s').replace('_', ' ')} of `{path}` is {offset}, expected {demand.value}"
        yield _miss(result, demand, message, offset, (path, _what_precedes(holder, index(holder).by_end, slot)))


def _sharing_misses(
    result: TypeLayout, layout: Layout, demand: Demand, paths: tuple[str, ...], index: Index
) -> Iterator[Finding]:
    try:
        places = sorted((_place_of(path, layout, index) for path in dict.fromkeys(paths)), key=lambda it: it.offset)
    except _NoSuchField as absent:
        yield absent.miss(result, demand)
        return
    target = result.platform.target
    for first, second in pairwise(places):
        if short := bytes_short_of_apart(first.offset + first.slot.size, second.offset, layout, target):
            message = f"`{first.path}` and `{second.path}` can share a {target.cache_line}-byte cache line"
            cure = f"they lie at {first.offset} and {second.offset}, and need {short} more bytes between them"
            if layout.strategy == "auto":
                cure += "; the runtime reorders this type, so keep them in a struct with explicit offsets"
            yield _miss(result, demand, message, (first.offset, second.offset), (second.path, cure))


class _FieldIndex:
    """So that a table of many offsets takes no longer for each than a table of few."""

    def __init__(self, layout: Layout) -> None:
        self.by_name = {name: slot for slot in layout.fields for name in (slot.name, field_name(slot.name))}
        self.by_end = sorted(layout.fields, key=lambda slot: slot.end)
        self._suggestions = 0

    def suggest(self, name: str) -> str:
        self._suggestions += 1
        return did_you_mean(name, map(field_name, self.by_name)) if self._suggestions <= MOST_SUGGESTIONS else ""


def _describe(slot: Slot) -> str:
    return f"`{field_name(slot.name)}` ({slot.type_name}, {slot.size} at offset {slot.offset})"


def _what_precedes(layout: Layout, by_end: list[Slot], slot: Slot) -> str:
    ended = bisect_right(by_end, slot.offset, key=lambda each: each.end)
    before = by_end[ended - 1] if ended else None
    reordered = "; the runtime reorders this type" if layout.strategy == "auto" else ""
    if before is None:
        return f"it comes first{reordered}"
    gap = f" and {slot.offset - before.end} of padding" if slot.offset > before.end else ""
    return f"it follows {_describe(before)}{gap}{reordered}"


def _past_the_end(layout: Layout, expected: int) -> Cause:
    if not layout.fields:
        return None, ""
    if over := [slot for slot in layout.fields if slot.end > expected]:
        first = min(over, key=lambda slot: slot.offset)
        padding = f"; the type has {layout.padding} of padding" if layout.padding else ""
        return field_name(first.name), f"{_describe(first)} is the first field that does not fit{padding}"
    last = max(layout.fields, key=lambda slot: slot.end)
    return field_name(last.name), f"the fields end at {last.end}, with {_describe(last)}"


def _widest_gap(layout: Layout) -> Cause:
    start, length = max(gaps(layout.fields, layout.size), key=lambda gap: gap[1])
    before = next((slot for slot in layout.fields if slot.end == start), None)
    place = f"after {_describe(before)}" if before else "at the start"
    return field_name(before.name) if before else None, f"the widest gap, {length}, is {place}; try `show --optimize`"


def _most_aligned(layout: Layout) -> Cause:
    slot = max(layout.fields, key=lambda each: each.alignment, default=None)
    return (field_name(slot.name), f"{_describe(slot)} aligns to {slot.alignment}") if slot else (None, "")
