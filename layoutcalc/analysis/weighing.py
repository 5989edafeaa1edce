"""Weights types by a real process's heap: how many there are of each, and what reordering them would save in all."""

from collections.abc import Iterator, Sequence
from heapq import nlargest

from msgspec import Struct
from msgspec.structs import replace

from layoutcalc.analysis.advice import Adviser, Redeclaration
from layoutcalc.analysis.census import Census, Resident
from layoutcalc.analysis.ranking import HeapRow, Ranked, Row, row_name, row_of
from layoutcalc.analysis.tightening import Population, Tightener
from layoutcalc.model.layouts import TypeLayout
from layoutcalc.model.names import full_name, short_name
from layoutcalc.model.types import Array, Pointer, TypeDef, TypeRef
from layoutcalc.sources.histogram import Tally

_ROWS_FOR_ENUMS = 100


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
    residents, histogram = census.residents, census.histogram
    populations = [each.population for each in residents if each.population]
    by_order = adviser.reordering.settled(populations).pruned(populations)
    ranked = _unweighted(results, residents, adviser)
    for row, resident in ranked:
        _add_weight(row, resident, by_order, adviser)
    rows = [row for row, _ in ranked]
    further, enum_changes = _with_enums(residents, by_order, adviser)
    known = {(it.definition, *(slot.name for slot in it.order)) for each in rows for it in each.changes}
    return rows, Weighing(
        histogram.bytes,
        census.framework,
        census.unmatched,
        census.contradicted,
        histogram.is_from_gcdump,
        further,
        [it for it in enum_changes if (it.definition, *(slot.name for slot in it.order)) not in known],
    )


def _unweighted(
    results: Sequence[TypeLayout], residents: Sequence[Resident], adviser: Adviser
) -> list[tuple[Ranked, Resident | None]]:
    arrays = [each for each in residents if isinstance(each.type, Array)]
    objects = {each.result: each for each in residents if each.result and not isinstance(each.type, Array)}
    place = adviser.calculator.platform.place
    rows = {result: row_of(result, adviser, place, HeapRow) for result in dict.fromkeys([*results, *objects])}
    of_arrays = [(_array_row(each, rows.get(each.result) if each.result else None, adviser), each) for each in arrays]
    return [*[(row, objects.get(result)) for result, row in rows.items()], *of_arrays]


def _with_enums(
    residents: Sequence[Resident], by_order: Tightener, adviser: Adviser
) -> tuple[int, list[Redeclaration]]:
    """Nearly every type holds an enum, so only those that take most of the heap are laid out again."""
    largest = nlargest(_ROWS_FOR_ENUMS, [each for each in residents if each.population], key=lambda each: each.bytes)
    populations = [each.population for each in largest if each.population]
    tightener = adviser.narrowing.settled(populations).pruned(populations)
    further = tightener.total_saved(populations) - by_order.total_saved(populations)
    if further <= 0:
        return 0, []
    return further, list({each.definition: each for each in _changes(tightener, populations, adviser)}.values())


def _changes(tightener: Tightener, populations: Sequence[Population], adviser: Adviser) -> Iterator[Redeclaration]:
    for each in populations:
        if tightener.bytes_saved(each) and (after := tightener.tightened(each.shape)):
            yield from adviser.described(each.shape, after).changes


def _add_weight(ranked: Ranked, resident: Resident | None, tightener: Tightener, adviser: Adviser) -> None:
    """The changes become those that this heap calls for."""
    row, ranked.changes = ranked.row, ()
    assert isinstance(row, HeapRow)
    if resident is None:
        return
    row.count, row.heap_bytes, row.estimated = resident.count, resident.bytes, resident.is_estimated
    row.problem = resident.contradiction or row.problem
    if resident.population and (saved := tightener.bytes_saved(resident.population)):
        row.heap_savings, ranked.changes = saved, list(_changes(tightener, [resident.population], adviser))
        row.describe(ranked.changes)


def _array_row(resident: Resident, of_element: Ranked | None, adviser: Adviser) -> Ranked:
    """Its size, padding and savings are those of one element."""
    assert isinstance(resident.type, Array)
    name, place = _array_name(resident.type), adviser.calculator.platform.place
    row: Row
    if resident.result is None:
        row = HeapRow(name, resident.assembly, "array", size=resident.shape.size, padding=0, savings=0)
    else:
        row = (of_element or row_of(resident.result, adviser, place, HeapRow)).row
        row = replace(row, name=name, kind="array", heap_size=None, native_size=None, blittable=None)
    return Ranked(row, [place], resident.result)


def _array_name(array: Array) -> str:
    if isinstance(array.element, TypeDef):
        return f"{array.element.name}[{',' * (array.rank - 1)}]"
    innermost: TypeRef = array
    while isinstance(innermost, Array | Pointer):
        innermost = innermost.element
    return row_name(full_name(innermost)) + short_name(array).removeprefix(short_name(innermost))
