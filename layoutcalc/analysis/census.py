"""Matches a histogram's rows with types, and holds each row's bytes against the type's size."""

from collections.abc import Callable, Sequence
from contextlib import suppress

from msgspec import Struct

from layoutcalc.analysis.heap_types import HeapTypes, is_all_framework
from layoutcalc.analysis.tightening import Population
from layoutcalc.heap.sizes import HeapSizes, Refused
from layoutcalc.layout.calculator import Calculator
from layoutcalc.model.errors import NoLayout
from layoutcalc.model.identity import identity_of
from layoutcalc.model.layouts import TypeLayout
from layoutcalc.model.types import Array, Instance, Link, Pointer, TypeDef, TypeRef, head, resolve
from layoutcalc.sources.histogram import Histogram, Tally
from layoutcalc.sources.library import Library
from layoutcalc.sources.runtime_names import parse_runtime_name

_ROWS_TO_TRY = 50


class Resident(Struct, eq=False):
    """All the objects of one type."""

    type: TypeRef
    result: TypeLayout | None
    """The type's own or, for an array of structs or enums, its element's."""
    assembly: str
    count: int = 0
    bytes: int = 0
    population: Population | None = None
    """None where nothing in it could shrink, and where the histogram contradicts its size."""
    contradiction: str | None = None
    is_estimated: bool = False


class Census:
    def __init__(
        self, histogram: Histogram, libraries: Sequence[Library], results: Sequence[TypeLayout], calculator: Calculator
    ) -> None:
        """`results` are the types that the report has anyway, on the calculator's platform."""
        self.histogram = histogram
        self.framework: list[Tally] = []
        self.unmatched: list[tuple[Tally, str]] = []
        self._libraries: set[object] = set(libraries)
        self._calculator, self._platform, self._sizes = calculator, calculator.platform, HeapSizes(calculator)
        self._listed = {self._key(each.type): each for each in results}
        self._residents: dict[object, Resident] = {}
        in_use = [each.type for each in results if isinstance(each.type, Instance)]
        self._types = HeapTypes(libraries, in_use, self._platform, histogram.is_from_gcdump)
        for tally in histogram.tallies:
            if self._types.may_name_an_input(tally.name):
                self._match(tally)
            else:
                self._set_aside(tally, "no input declares it")
        self.residents = list(self._residents.values())
        for resident in self.residents:
            self._count(resident)
        self.contradicted = sum(each.contradiction is not None for each in self.residents)

    def agrees_with(self, calculator: Calculator) -> bool:
        """Whether another platform's sizes are those that the histogram has."""
        sizes = HeapSizes(calculator)
        doubted_first = sorted(self.residents, key=lambda each: each.contradiction is None)
        return all(_fits(each.type, each.count, each.bytes, sizes) for each in doubted_first[:_ROWS_TO_TRY])

    def _set_aside(self, tally: Tally, reason: str) -> None:
        if is_all_framework(tally):
            self.framework.append(tally)
        else:
            self.unmatched.append((tally, reason))

    def _match(self, tally: Tally) -> None:
        try:
            name = parse_runtime_name(tally.name)
        except ValueError:
            self.unmatched.append((tally, "its name cannot be read"))
            return
        readings = self._types.readings(name)
        if not readings:
            arguments = [each for argument in name.arguments for each in self._types.readings(argument, is_whole=False)]
            if name.name.startswith("System.") and not any(map(self._may_shrink, arguments)):
                self.framework.append(tally)
            else:
                self._set_aside(tally, "neither an input nor the catalogue declares it")
        elif len(readings := self._narrowed(readings, tally)) == 1:
            self._add(readings[0], tally)
        else:
            self._set_aside(tally, "several types have this name")

    def _narrowed(self, readings: list[TypeRef], tally: Tally) -> list[TypeRef]:
        """Namesakes are told apart by their assembly, then by their size, then by which of them the program uses."""
        tests: list[Callable[[TypeRef], bool]] = [
            lambda type: self._assembly(type).lower() == tally.assembly.lower(),
            lambda type: _fits(type, tally.count, tally.bytes, self._sizes),
            lambda type: self._key(_innermost(type)) in self._listed,
        ]
        for test in tests if len(readings) > 1 else ():
            readings = list(filter(test, readings)) or readings
        return readings

    def _add(self, type: TypeRef, tally: Tally) -> None:
        key = self._key(type)
        resident = self._residents.get(key)
        if resident is None:
            if not (self._key(_innermost(type)) in self._listed or self._is_of_interest(type)):
                self.framework.append(tally)
                return
            try:
                resident = self._residents[key] = Resident(type, self._result(type), self._assembly(type))
            except Refused as refusal:
                self.unmatched.append((tally, str(refusal)))
                return
        resident.count += tally.count
        resident.bytes += tally.bytes

    def _result(self, type: TypeRef) -> TypeLayout | None:
        """Raises Refused if it has no layout."""
        if isinstance(type, Array):
            type = type.element
            if self._sizes.value(type).layout is None:
                return None
        self._sizes.shape(type)
        assert isinstance(type, Link | TypeDef | Instance)
        return self._listed.get(self._key(type)) or self._calculator.lay_out(type)

    def _count(self, resident: Resident) -> None:
        type, count, total, sizes = resident.type, resident.count, resident.bytes, self._sizes
        is_array = isinstance(type, Array)
        resident.is_estimated = is_array and self.histogram.is_from_gcdump
        if not _fits(type, count, total, sizes):
            resident.contradiction = _contradiction(resident, sizes)
        elif not isinstance(type, Array):
            resident.population = Population(sizes.shape(type), objects=count)
        elif resident.result:
            shape = sizes.value(type.element)
            resident.population = Population(shape, elements=_data_bytes(type, count, total, sizes) // shape.size)

    def _is_of_interest(self, type: TypeRef) -> bool:
        """One of the inputs' types, or another's generic over something of theirs that it may hold in place."""
        type = _innermost(type)
        definition = self._definition(type)
        if definition is None or definition.library in self._libraries:
            return definition is not None
        return (
            definition.kind != "delegate" and isinstance(type, Instance) and any(map(self._may_shrink, type.arguments))
        )

    def _may_shrink(self, argument: TypeRef) -> bool:
        """What is not known may be a struct of the user's, in an assembly that was not given."""
        definition = self._definition(argument)
        if definition is None:
            return isinstance(argument, Link) and not argument.name.startswith("System.")
        inner = argument.arguments if isinstance(argument, Instance) else ()
        return definition.is_value_type and (definition.library in self._libraries or any(map(self._may_shrink, inner)))

    def _definition(self, type: TypeRef) -> TypeDef | None:
        with suppress(NoLayout):
            resolved = resolve(type, self._platform)
            return resolved and resolved.definition
        return None

    def _assembly(self, type: TypeRef) -> str:
        definition = self._definition(head(_innermost(type)))
        return definition.module.name if definition else ""

    def _key(self, type: TypeRef) -> object:
        return type if isinstance(type, TypeDef) else identity_of(type, self._platform)


def _innermost(type: TypeRef) -> TypeRef:
    while isinstance(type, Array | Pointer):
        type = type.element
    return type


def _data_bytes(array: Array, count: int, total: int, sizes: HeapSizes) -> int:
    """The tools leave an array's rounding out, so all but the headers is elements."""
    return total - count * sizes.array_overhead(array.rank)


def _fits(type: TypeRef, count: int, total: int, sizes: HeapSizes) -> bool:
    try:
        if not isinstance(type, Array):
            return total == count * sizes.calculator.managed.heap_size(sizes.shape(type).size)
        data = _data_bytes(type, count, total, sizes)
        return data >= 0 and (data % sizes.value(type.element).size == 0 or sizes.platform.runtime.engine == "mono")
    except Refused:
        return False


def _contradiction(resident: Resident, sizes: HeapSizes) -> str:
    if isinstance(resident.type, Array):
        return f"the histogram's bytes are no whole number of {sizes.value(resident.type.element).size}-byte elements"
    theirs = f"{resident.bytes / max(resident.count, 1):.0f}"
    return f"the histogram has {theirs} bytes for each, not {sizes.instance(resident.type).each}"
