"""Weights types by a real process's heap: how many there are of each, and what reordering them would save in all."""

from collections.abc import Iterator, Sequence

from msgspec import Struct

from layoutcalc.analysis.advice import Adviser, Redeclaration
from layoutcalc.analysis.census import Census, Resident
from layoutcalc.analysis.ranking import HeapRow, Ranked, row_name, row_of
from layoutcalc.analysis.tightening import Population, Tightener
from layoutcalc.model.layouts import TypeLayout
from layoutcalc.model.names import full_name, short_name
from layoutcalc.model.types import Array, Pointer, TypeRef
from layoutcalc.sources.histogram import Tally


class Weighing(Struct):
    """What holds for the heap as a whole."""

    bytes: int
    framework: Sequence[Tally]
    """Strings and the framework's other types, which no change to the inputs shrinks."""
    unmatched: Sequence[tuple[Tally, str]]
    """Each with the reason."""
    contradicted: int
    """The types whose size is not the histogram's."""
    is_estimated: bool
    enum_savings: int
    """What narrower enums would save beyond a new order."""
    enum_changes: Sequence[Redeclaration]


def weigh(census: Census, results: Sequence[TypeLayout], adviser: Adviser) -> tuple[list[Ranked], Weighing]:
    """A row for each of the results, and for each type that only the histogram names."""
    populations = [each.population for each in census.residents if each.population]
    by_order = adviser.reordering.settled(populations).pruned(populations)
    by_result = {each.result: each for each in census.residents if not isinstance(each.type, Array)}
    named = dict.fromkeys([*results, *filter(None, by_result)])
    ranked = [_weighted(row_of(result, adviser, HeapRow), by_result.get(result), by_order, adviser) for result in named]
    for resident in (each for each in census.residents if isinstance(each.type, Array)):
        ranked.append(_weighted(_array_row(resident, adviser), resident, by_order, adviser))

    with_enums = adviser.narrowing.settled(populations).pruned(populations)
    further = with_enums.total_saved(populations) - by_order.total_saved(populations)
    known = {(it.definition, *(slot.name for slot in it.order)) for each in ranked for it in each.changes}
    changes = {it.definition: it for it in _changes(with_enums, populations if further > 0 else (), adviser)}
    new = [it for it in changes.values() if (it.definition, *(slot.name for slot in it.order)) not in known]
    histogram = census.histogram
    return ranked, Weighing(
        histogram.bytes,
        census.framework,
        census.unmatched,
        census.contradicted,
        histogram.is_from_gcdump,
        max(further, 0),
        new,
    )


def _changes(tightener: Tightener, populations: Sequence[Population], adviser: Adviser) -> Iterator[Redeclaration]:
    for each in populations:
        if tightener.bytes_saved(each) and (after := tightener.tightened(each.shape)):
            yield from adviser.described(each.shape, after).changes


def _weighted(ranked: Ranked, resident: Resident | None, tightener: Tightener, adviser: Adviser) -> Ranked:
    """The changes become those that this heap calls for."""
    row = ranked.row
    assert isinstance(row, HeapRow)
    populations = [resident.population] if resident and resident.population else []
    if resident:
        row.count, row.heap_bytes, row.estimated = resident.count, resident.bytes, resident.is_estimated
        row.heap_savings = tightener.total_saved(populations)
        row.problem = resident.contradiction or row.problem
    ranked.changes = list(_changes(tightener, populations, adviser)) if row.heap_savings else ()
    if ranked.changes:
        row.describe(ranked.changes)
    return ranked


def _array_row(resident: Resident, adviser: Adviser) -> Ranked:
    """Its size, padding and savings are those of one element."""
    assert isinstance(resident.type, Array)
    platform, element = adviser.calculator.platform, resident.result
    row = HeapRow("", "", "array", platform.target.name, platform.runtime.name, platform.is_measured)
    if element:
        row = row_of(element, adviser, HeapRow).row  # type: ignore[assignment]
        row.kind, row.heap_size, row.native_size, row.blittable = "array", None, None, None
    else:
        row.size, row.padding, row.savings = platform.target.pointer, 0, 0
    row.name, row.assembly = _array_name(resident.type), resident.assembly
    return Ranked(row, element)


def _array_name(array: Array) -> str:
    innermost: TypeRef = array
    while isinstance(innermost, Array | Pointer):
        innermost = innermost.element
    return row_name(full_name(innermost)) + short_name(array).removeprefix(short_name(innermost))
