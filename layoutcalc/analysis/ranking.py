"""A row for each type, with totals, filters and an order."""

from collections.abc import Sequence

from msgspec import Struct

from layoutcalc.analysis.advice import Advice
from layoutcalc.model.layouts import Layout, TypeLayout
from layoutcalc.model.names import is_compiler_made

SORT_KEYS = ("savings", "padding", "size", "heap_size", "native_size", "name")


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
    """The bytes that a better field order would save."""
    interop_contract: bool | None = None
    """Given with savings: whether the type can be marshaled, so that native code may rely on its order."""
    blittable: bool | None = None
    problem: str | None = None


class Ranked(Struct, gc=False):
    row: Row
    result: TypeLayout
    advice: Advice | None


class Totals(Struct):
    types: int
    size: int
    padding: int
    savings: int
    types_with_savings: int
    blittable: int
    problems: int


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


def row_of(result: TypeLayout, advice: Advice | None) -> Ranked:
    managed, native, definition, platform = result.managed, result.native, result.definition, result.platform
    row = Row(
        result.name,
        definition.module.name,
        definition.kind,
        platform.target.name,
        platform.runtime.name,
        platform.is_measured,
    )
    if not isinstance(managed, Layout):
        row.problem = f"{managed.verdict}: {managed.reason}"
    else:
        row.size, row.heap_size, row.padding = managed.size, managed.heap_size, managed.padding
        if not managed.fields and is_compiler_made(result.name):
            row.padding = 0  # the compiler's field-less structs hold constant data
        row.savings, row.interop_contract = (advice.saves, advice.is_interop_contract) if advice else (0, None)
        if isinstance(native, Layout):
            row.native_size, row.blittable = native.size, native.blittable
        elif native.kind == "unknown" or (definition.layout != "auto" and _is_meant_for_interop(managed)):
            subject = "its native form " if native.kind == "unknown" else ""
            row.problem = f"{subject}{native.verdict}: {native.reason}"
    return Ranked(row, result, advice)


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


def sort(ranked: list[Ranked], key: str) -> None:
    """Figures fall and names rise. Ties go to the type with more padding, then to the one declared first."""
    if key == "name":
        ranked.sort(key=lambda each: each.row.name)
    else:
        ranked.sort(key=lambda each: each.row.padding or 0, reverse=True)
        ranked.sort(key=lambda each: getattr(each.row, key) or 0, reverse=True)
