"""What a report that is weighted by a heap says beyond its rows."""

from collections.abc import Iterator, Sequence
from heapq import nlargest
from typing import NamedTuple

from layoutcalc.analysis.advice import Redeclaration
from layoutcalc.analysis.ranking import HeapTotals, Ranked
from layoutcalc.analysis.weighing import Weighing
from layoutcalc.render.advice import cautions, change_entry
from layoutcalc.render.declarations import declaration, declared_name
from layoutcalc.render.terminal import count

_MOST_UNMATCHED = 10


class Section(NamedTuple):
    title: str
    remarks: Sequence[str]
    code: Sequence[str] = ()


def heap_summary(heap: Weighing, totals: HeapTotals) -> Iterator[str]:
    share = f", or {totals.heap_savings / heap.bytes:.1%}" if heap.bytes else ""
    yield f"the heap holds {_amount(heap.bytes)}"
    yield f"reordering fields would save {'about ' * heap.is_estimated}{_amount(totals.heap_savings)}{share}"
    if heap.enum_savings:
        yield f"narrower enums would save at least a further {_amount(heap.enum_savings)}"
    if heap.framework:
        fixed = sum([each.bytes for each in heap.framework])
        yield f"strings and the framework's other types, which cannot shrink, take {_briefly(fixed)}"
    if heap.unmatched:
        unknown = sum([tally.bytes for tally, _ in heap.unmatched])
        yield f"{count(len(heap.unmatched), 'row')}, of {_briefly(unknown)}, could not be matched with a type"
    if heap.contradicted:
        yield f"the histogram contradicts the size of {count(heap.contradicted, 'type')}, so do not trust these savings"
    if heap.is_estimated:
        yield "figures for arrays (~) and strings are estimates: dotnet-gcdump gives one object's size for a whole row"


def _amount(size: int) -> str:
    return f"{_briefly(size)} ({size:,} bytes)" if size >= 1000 else _briefly(size)


def _briefly(size: int) -> str:
    unit = next((each for each in ((10**9, "GB"), (10**6, "MB"), (10**3, "kB")) if size >= each[0]), None)
    return f"{size / unit[0]:.1f} {unit[1]}" if unit else count(size, "byte")


def heap_sections(heap: Weighing, ranked: Sequence[Ranked]) -> Iterator[Section]:
    if changes := _changes(ranked):
        yield Section("Declarations to change", list(cautions(changes)), _code(changes))
    if heap.enum_changes:
        yield Section("With narrower enums", list(cautions(heap.enum_changes)), _code(heap.enum_changes))
    if heap.unmatched:
        largest = nlargest(_MOST_UNMATCHED, heap.unmatched, key=lambda each: each[0].bytes)
        remarks = [f"{_briefly(tally.bytes)} of {tally.name or 'no name'}: {reason}" for tally, reason in largest]
        if more := len(heap.unmatched) - len(largest):
            remarks.append(f"and {more:,} more, which the JSON format lists")
        yield Section("Rows that could not be matched", remarks)


def _changes(ranked: Sequence[Ranked]) -> list[Redeclaration]:
    """Those of the rows that are shown, in their order. One that is risky in any instantiation counts as risky."""
    found: dict[object, Redeclaration] = {}
    for change in (change for each in ranked for change in each.changes):
        if change.definition not in found or change.may_be_stored:
            found[change.definition] = change
    return list(found.values())


def _code(changes: Sequence[Redeclaration]) -> list[str]:
    lines: list[str] = []
    for change in changes:
        is_nested = "+" in change.definition.name
        lines += ["", *[f"// {declared_name(change.definition)}"] * is_nested, *declaration(change)]
    return lines[1:]


def heap_keys(heap: Weighing, ranked: Sequence[Ranked]) -> dict[str, object]:
    return {
        "estimated": heap.is_estimated,
        "contradicted": heap.contradicted,
        "changes": [change_entry(each) for each in _changes(ranked)],
        "enum_savings": heap.enum_savings,
        "enum_changes": [change_entry(each) for each in heap.enum_changes],
        "framework_bytes": sum([each.bytes for each in heap.framework]),
        "unmatched": [
            {"name": tally.name, "count": tally.count, "heap_bytes": tally.bytes, "reason": reason}
            for tally, reason in heap.unmatched
        ],
    }
