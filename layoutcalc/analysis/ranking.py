"""A row for each type, with totals, filters and an order."""

from collections.abc import Callable, Iterable, Sequence
from functools import cache
from itertools import compress, groupby
from operator import attrgetter, mul
from typing import Any

from msgspec import Struct
from msgspec.structs import astuple, replace

from layoutcalc.analysis.advice import Adviser, Redeclaration
from layoutcalc.model.layouts import Layout, TypeLayout
from layoutcalc.model.names import is_compiler_made
from layoutcalc.model.platforms import Place, Platform

SORT_KEYS = ("savings", "padding", "size", "heap_size", "native_size", "name")
HEAP_SORT_KEYS = ("heap_savings", "heap_bytes", "count")


class Row(Struct, gc=False):
    name: str
    assembly: str
    kind: str
    target: str = ""
    """`Ranked.rows` fills in these three."""
    runtime: str = ""
    measured: bool = False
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
    places: list[Place]
    """All those on which the type has this row."""
    result: TypeLayout | None = None
    """An array has that of its element, if that is a struct or an enum."""
    changes: Sequence[Redeclaration] = ()
    words: Any = None
    """What a format has made of the last two. Unlike them, it can be sent to another process."""

    @property
    def rows(self) -> list[Row]:
        return [replace(self.row, target=name, runtime=runtime, measured=it) for name, runtime, it in self.places]


def worded(ranked: Iterable[Ranked], words: Callable[[Ranked], object]) -> list[Ranked]:
    """With their `words` in the place of their layouts."""
    return [Ranked(each.row, each.places, None, (), words(each)) for each in ranked]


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

    def passing(self, ranked: list[Ranked]) -> list[Ranked]:
        return ranked if self == Filter() else [each for each in ranked if self._passes(each.row)]

    def _passes(self, row: Row) -> bool:
        return (
            (not self.kinds or row.kind in self.kinds)
            and (row.size or 0) >= self.min_size
            and (row.padding or 0) >= self.min_padding
            and (row.savings or 0) >= self.min_savings
            and (self.blittable is None or bool(row.blittable) == self.blittable)
            and not (self.only_problems and row.problem is None)
            and not (self.no_generated and is_compiler_made(row.name))
        )


class Ranker:
    def __init__(self, adviser_for: Callable[[Platform], Adviser]) -> None:
        self._on = cache(lambda platform: (adviser_for(platform), platform.place))

    def apart(self, results: Iterable[TypeLayout]) -> list[Ranked]:
        """A row for each."""
        return [row_of(each, *self._on(each.platform)) for each in results]

    def together(self, results: Iterable[TypeLayout]) -> list[Ranked]:
        """A row for each way that a type comes out. There may be half a million results, and few of a type's differ."""
        ranked: list[Ranked] = []
        for _, of_one_type in groupby(results, key=attrgetter("type")):
            rows: list[Ranked] = []
            known: dict[object, Ranked] = {}
            for result in of_one_type:
                (adviser, place), views = self._on(result.platform), (result.managed, result.native)
                same = known.get(views)
                if same is None or same.changes or adviser.has_slack(result):
                    made = row_of(result, adviser, place)
                    same = known[views] = _same_among(rows, made)
                    if same is made:
                        rows.append(made)
                        continue
                same.places.append(place)
            ranked += rows
        return ranked


def _same_among(others: Sequence[Ranked], ranked: Ranked) -> Ranked:
    for each in others:
        if each.row == ranked.row and _steps(each) == _steps(ranked):
            return each
    return ranked


def _steps(ranked: Ranked) -> list[bool]:
    """What the row does not tell of its changes."""
    return [each.use_auto_layout for each in ranked.changes]


def row_of(result: TypeLayout, adviser: Adviser, place: Place, kind_of_row: type[Row] = Row) -> Ranked:
    managed, native, definition = result.managed, result.native, result.definition
    row = kind_of_row(row_name(result.name), definition.module.name, definition.kind)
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
    return Ranked(row, [place], result, advice.changes if advice else ())


def row_name(name: str) -> str:
    """What is nested in a closed generic has no name in metadata, so it is written as in C#."""
    return name.replace(">+", ">.")


def _is_meant_for_interop(layout: Layout) -> bool:
    """Most structs that cannot be marshaled were never meant to be."""
    return layout.definition.charset != "ansi" or any(slot.field.marshal for slot in layout.fields)


def totals(ranked: Sequence[Ranked]) -> Totals:
    rows, counts = [each.row for each in ranked], [len(each.places) for each in ranked]

    def sum_of(figure: str) -> int:
        figures = list(map(attrgetter(figure), rows))
        return sum(map(mul, filter(None, figures), compress(counts, figures)))

    def count_with(trait: str) -> int:
        return sum(compress(counts, map(attrgetter(trait), rows)))

    return Totals(
        sum(counts),
        sum_of("size"),
        sum_of("padding"),
        sum_of("savings"),
        count_with("savings"),
        count_with("blittable"),
        count_with("problem"),
    )


def heap_totals(ranked: Sequence[Ranked], heap_bytes: int) -> HeapTotals:
    """An array repeats its element's figures, so it adds only to the heap's."""
    savings = sum([each.row.heap_savings for each in ranked if isinstance(each.row, HeapRow)])
    of_types = replace(totals([each for each in ranked if each.row.kind != "array"]), types=len(ranked))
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
        ranked.sort(key=lambda each: is_compiler_made(each.row.name) if each.row.changes else False)


def first_rows(ranked: Sequence[Ranked], count: int) -> list[Ranked]:
    """A row counts once for each of its platforms."""
    first = []
    for each in ranked:
        if count <= 0:
            break
        first.append(replace(each, places=each.places[:count]))
        count -= len(each.places)
    return first
