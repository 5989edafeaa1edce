"""A row for each type, with totals, filters and an order."""

from collections.abc import Callable, Iterable, Sequence
from itertools import groupby
from operator import attrgetter

from msgspec import Struct
from msgspec.structs import astuple, replace

from layoutcalc.analysis.advice import Adviser, Redeclaration
from layoutcalc.model.layouts import Layout, TypeLayout
from layoutcalc.model.names import is_compiler_made
from layoutcalc.model.platforms import Platform

SORT_KEYS = ("savings", "padding", "size", "heap_size", "native_size", "name")
HEAP_SORT_KEYS = ("heap_savings", "heap_bytes", "count")


class Row(Struct, gc=False):
    name: str
    assembly: str
    kind: str
    target: str
    runtime: str
    measured: bool
    size: int | None = None
    heap_size: int | None = None
    native_size: int | None = None
    padding: int | None = None
    savings: int | None = None
    """The bytes that a better order of its fields, and of those of the types in it, would save."""
    interop_contract: bool | None = None
    """Given with savings: whether a type to change can be marshaled, so that native code may rely on its order."""
    blittable: bool | None = None
    problem: str | None = None
    may_be_stored: bool | None = None
    """Given with savings: whether a type to change may be kept or sent as the bytes that it lies in."""
    changes: Sequence[str] = ()
    """The names of the types to change."""
    fixed_because: str | None = None
    """Given with padding: why the type's own fields must stay as they are."""

    @property
    def is_risky(self) -> bool:
        return bool(self.interop_contract or self.may_be_stored)

    def describe(self, changes: Sequence[Redeclaration]) -> None:
        self.changes = [each.definition.name for each in changes]
        self.interop_contract = any(each.can_be_marshaled for each in changes)
        self.may_be_stored = any(each.may_be_stored for each in changes)


class HeapRow(Row, gc=False):
    count: int = 0
    heap_bytes: int = 0
    heap_savings: int = 0
    estimated: bool = False


class Ranked(Struct, gc=False):
    row: Row
    """Platforms on which a type is the same share the row of the first of them."""
    platform: Platform
    result: TypeLayout | None
    """An array has that of its element, if that is a struct or an enum."""
    changes: Sequence[Redeclaration] = ()

    @property
    def own_row(self) -> Row:
        platform = self.platform
        return replace(
            self.row, target=platform.target.name, runtime=platform.runtime.name, measured=platform.is_measured
        )


class Totals(Struct):
    types: int
    size: int
    padding: int
    savings: int
    types_with_savings: int
    blittable: int
    problems: int


class HeapTotals(Totals):
    heap_bytes: int
    """Of the whole heap, whichever rows are chosen."""
    heap_savings: int


class Filter(Struct, kw_only=True):
    kinds: Sequence[str] = ()
    min_size: int = 0
    min_padding: int = 0
    min_savings: int = 0
    blittable: bool | None = None
    only_problems: bool = False
    no_generated: bool = False

    def passes(self, row: Row) -> bool:
        return (
            (not self.kinds or row.kind in self.kinds)
            and (row.size or 0) >= self.min_size
            and (row.padding or 0) >= self.min_padding
            and (row.savings or 0) >= self.min_savings
            and (self.blittable is None or bool(row.blittable) == self.blittable)
            and not (self.only_problems and row.problem is None)
            and not (self.no_generated and is_compiler_made(row.name))
        )


def rows_of(
    results: Iterable[TypeLayout], adviser_for: Callable[[Platform], Adviser], keeps_results: bool
) -> list[Ranked]:
    """Takes each type's results together. There may be half a million, and few differ between platforms."""
    ranked = []
    for _, of_one_type in groupby(results, key=attrgetter("type")):
        made: dict[object, Ranked] = {}
        for result in of_one_type:
            adviser, views = adviser_for(result.platform), (result.managed, result.native)
            same = made.get(views)
            if same is None or same.changes or adviser.has_slack(result):
                same = made[views] = row_of(result, adviser)
            ranked.append(Ranked(same.row, result.platform, result if keeps_results else None, same.changes))
    return ranked


def row_of(result: TypeLayout, adviser: Adviser, kind_of_row: type[Row] = Row) -> Ranked:
    managed, native, definition, platform = result.managed, result.native, result.definition, result.platform
    row = kind_of_row(
        row_name(result.name),
        definition.module.name,
        definition.kind,
        platform.target.name,
        platform.runtime.name,
        platform.is_measured,
    )
    advice = adviser.advice(result)
    if not isinstance(managed, Layout):
        row.problem = f"{managed.verdict}: {managed.reason}"
    else:
        row.size, row.heap_size, row.padding = managed.size, managed.heap_size, managed.padding
        if not managed.fields and is_compiler_made(result.name):
            row.padding = 0  # the compiler's field-less structs hold constant data
        row.savings = advice.saves if advice else 0
        if advice:
            row.describe(advice.changes)
        if row.padding:
            row.fixed_because = adviser.fixed_because(result)
        if isinstance(native, Layout):
            row.native_size, row.blittable = native.size, native.blittable
        elif native.kind == "unknown" or (definition.layout != "auto" and _is_meant_for_interop(managed)):
            subject = "its native form " if native.kind == "unknown" else ""
            row.problem = f"{subject}{native.verdict}: {native.reason}"
    return Ranked(row, platform, result, advice.changes if advice else ())


def row_name(name: str) -> str:
    """What is nested in a closed generic has no name in metadata, so it is written as in C#."""
    return name.replace(">+", ">.")


def _is_meant_for_interop(layout: Layout) -> bool:
    """Most structs that cannot be marshaled were never meant to be."""
    return layout.definition.charset != "ansi" or any(slot.field.marshal for slot in layout.fields)


def totals(rows: Sequence[Row]) -> Totals:
    return Totals(
        len(rows),
        sum([row.size for row in rows if row.size]),
        sum([row.padding for row in rows if row.padding]),
        sum([row.savings for row in rows if row.savings]),
        len([row for row in rows if row.savings]),
        len([row for row in rows if row.blittable]),
        len([row for row in rows if row.problem]),
    )


def heap_totals(rows: Sequence[Row], heap_bytes: int) -> HeapTotals:
    """An array repeats its element's figures, so it adds only to the heap's."""
    savings = sum([row.heap_savings for row in rows if isinstance(row, HeapRow)])
    of_types = replace(totals([row for row in rows if row.kind != "array"]), types=len(rows))
    return HeapTotals(*astuple(of_types), heap_bytes, savings)  # type: ignore[call-arg]


def sort(ranked: list[Ranked], key: str) -> None:
    """Figures fall and names rise. Ties go to the type with more padding, then to the one declared first.

    Among equal savings, the types that must stay as they are come last. What the compiler made has nothing to edit
    that another row does not show, so only a heap gives it a rank.
    """
    if key == "name":
        ranked.sort(key=lambda each: each.row.name)
        return
    ranked.sort(key=lambda each: each.row.padding or 0, reverse=True)
    if key.endswith("savings"):
        ranked.sort(key=lambda each: each.row.fixed_because is not None)
    for figure in ("savings", "heap_bytes", key) if key == "heap_savings" else (key,):
        ranked.sort(key=lambda each: getattr(each.row, figure) or 0, reverse=True)
    if key == "savings":
        ranked.sort(key=lambda each: bool(each.changes) and is_compiler_made(each.row.name))
