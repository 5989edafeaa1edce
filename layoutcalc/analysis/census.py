"""Matches a histogram's rows with types, and holds each row's bytes against the type's size."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache, partial

from msgspec import Struct

from layoutcalc.analysis.heap_types import Elsewhere, HeapTypes, is_all_framework
from layoutcalc.analysis.holding import holds_an_argument
from layoutcalc.analysis.tightening import Population
from layoutcalc.heap.sizes import HeapSizes, Refused
from layoutcalc.layout.calculator import Calculator
from layoutcalc.layout.shapes import Shape
from layoutcalc.model.errors import NoLayout
from layoutcalc.model.layouts import TypeLayout
from layoutcalc.model.names import full_name
from layoutcalc.model.types import Array, Instance, Link, Pointer, TypeDef, TypeRef, head, parts
from layoutcalc.sources.histogram import Histogram, Tally
from layoutcalc.sources.library import Library
from layoutcalc.sources.runtime_names import parse_runtime_name

_ROWS_TO_TRY = 50
_NOT_FOUND = "no input declares it"


class Resident(Struct, eq=False):
    """All the objects of one type."""

    type: TypeRef
    shape: Shape
    """Its own or, for an array, its element's."""
    result: TypeLayout | None
    """Likewise. An array of references or pointers has none."""
    assembly: str
    count: int = 0
    bytes: int = 0
    population: Population | None = None
    """None where nothing in it could shrink, and where the histogram contradicts its size."""
    contradiction: str | None = None
    is_estimated: bool = False


class Census:
    def __init__(
        self,
        histogram: Histogram,
        libraries: Sequence[Library],
        elsewhere: Elsewhere,
        results: Sequence[TypeLayout],
        calculator: Calculator,
    ) -> None:
        """`results` are the types that the report has anyway, on the calculator's platform."""
        self.histogram = histogram
        self.framework: list[Tally] = []
        self.unmatched: list[tuple[Tally, str]] = []
        self._libraries: dict[object, Library] = {each: each for each in libraries}
        self._calculator, self._platform, self._sizes = calculator, calculator.platform, HeapSizes(calculator)
        self._definition, self._key = cache(self._look_up), cache(self._identify)
        self._holds_arguments = cache(partial(holds_an_argument, platform=self._platform))
        self._listed = {self._key(each.type): each for each in results}
        self._residents: dict[object, Resident] = {}
        in_use = [each.type for each in results if isinstance(each.type, Instance)]
        self._types = HeapTypes(libraries, elsewhere, in_use, self._platform, histogram.is_from_gcdump)
        for tally in histogram.tallies:
            if self._types.may_name_an_input(tally.name):
                self._match(tally)
            else:
                self._set_aside(tally, _NOT_FOUND)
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
                self._set_aside(tally, _NOT_FOUND)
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
        if key not in self._residents:
            if not self._is_of_interest(_innermost(type)):
                self.framework.append(tally)
                return
            try:
                self._residents[key] = self._resident(type)
            except Refused as refusal:
                self.unmatched.append((tally, str(refusal)))
                return
        resident = self._residents[key]
        resident.count += tally.count
        resident.bytes += tally.bytes

    def _resident(self, type: TypeRef) -> Resident:
        """Raises Refused if it has no layout."""
        held, shape = type.element if isinstance(type, Array) else type, _shape_of(type, self._sizes)
        result = None
        if shape.layout and isinstance(held, Link | TypeDef | Instance):
            result = self._listed.get(self._key(held)) or self._calculator.lay_out(held)
        return Resident(type, shape, result, self._assembly(type))

    def _count(self, resident: Resident) -> None:
        type, shape = resident.type, resident.shape
        resident.is_estimated = isinstance(type, Array) and self.histogram.is_from_gcdump
        population = _population(type, shape, resident.count, resident.bytes, self._sizes)
        if population is None:
            resident.contradiction = _contradiction(resident, self._sizes)
        elif shape.layout:
            resident.population = population

    def _is_of_interest(self, type: TypeRef) -> bool:
        """A row of the report, one of the inputs' types, or another's generic that holds one of theirs in place."""
        definition = self._definition(head(type))
        if definition is None:
            return False
        library = self._libraries.get(definition.library)
        if library and not (definition.parameters and library.is_framework_type(definition.name)):
            return True
        arguments = type.arguments if isinstance(type, Instance) else ()
        if any(map(self._may_shrink, arguments)) and (definition.unknown_because or self._holds_arguments(definition)):
            return True
        return self._key(type) in self._listed

    def _may_shrink(self, argument: TypeRef) -> bool:
        """What is not known may be a struct of the user's, in an assembly that was not given."""
        definition = self._definition(head(argument))
        if definition is None:
            return isinstance(argument, Link) and not argument.name.startswith("System.")
        inner = argument.arguments if isinstance(argument, Instance) else ()
        return definition.is_value_type and (definition.library in self._libraries or any(map(self._may_shrink, inner)))

    def _look_up(self, named: TypeRef) -> TypeDef | None:
        with suppress(NoLayout):
            return named.find(self._platform) if isinstance(named, Link | TypeDef) else None
        return None

    def _assembly(self, type: TypeRef) -> str:
        definition = self._definition(head(_innermost(type)))
        return definition.module.name if definition else ""

    def _identify(self, type: TypeRef) -> object:
        """Each assembly has its own links to a type, and they all lead to one definition."""
        if isinstance(type, Instance):
            return tuple(map(self._key, parts(type)))
        if isinstance(type, Array):
            return type.rank, self._key(type.element)
        return self._definition(type) or full_name(type)


def _innermost(type: TypeRef) -> TypeRef:
    while isinstance(type, Array | Pointer):
        type = type.element
    return type


def _shape_of(type: TypeRef, sizes: HeapSizes) -> Shape:
    return sizes.value(type.element) if isinstance(type, Array) else sizes.shape(type)


def _population(type: TypeRef, shape: Shape, count: int, total: int, sizes: HeapSizes) -> Population | None:
    """None if so many objects cannot take so many bytes. Only Mono's tools count an array's rounding."""
    if not isinstance(type, Array):
        return Population(shape, count) if total == count * sizes.calculator.managed.heap_size(shape.size) else None
    elements, left_over = divmod(total - count * sizes.array_overhead(type.rank), shape.size)
    is_whole = not left_over or sizes.platform.runtime.engine == "mono"
    return Population(shape, elements=elements) if elements >= 0 and is_whole else None


def _fits(type: TypeRef, count: int, total: int, sizes: HeapSizes) -> bool:
    try:
        return _population(type, _shape_of(type, sizes), count, total, sizes) is not None
    except Refused:
        return False


def _contradiction(resident: Resident, sizes: HeapSizes) -> str:
    if isinstance(resident.type, Array):
        return f"the histogram's bytes are no whole number of {resident.shape.size}-byte elements"
    theirs = f"{resident.bytes / max(resident.count, 1):.0f}"
    return f"the histogram has {theirs} bytes for each, not {sizes.instance(resident.type).each}"
