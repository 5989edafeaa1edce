"""Holds a binding against its headers on one platform: its imports, and then every type that they pair."""

from collections import deque
from collections.abc import Iterable, Sequence

from layoutcalc.interop.bound import Bound
from layoutcalc.interop.c.header import Header
from layoutcalc.interop.call_view import CallView
from layoutcalc.interop.foreign import Enumeration, Function, Type, scalars
from layoutcalc.interop.imports import find_functions
from layoutcalc.interop.rules.outcomes import Fault, Outcome, Pair, Pairing, count_faults, has_fault
from layoutcalc.interop.rules.records import compare_records
from layoutcalc.interop.rules.walk import compare_calls
from layoutcalc.interop.verdicts import ImportVerdict, RecordVerdict
from layoutcalc.layout.calculator import Calculator
from layoutcalc.model.methods import Import
from layoutcalc.model.names import simple_name, without_arguments
from layoutcalc.model.types import TypeDef, TypeRef

_UNSTATED = "the header does not state its parameters"


class Comparison:
    def __init__(self, header: Header, calculator: Calculator) -> None:
        self.header = header
        self.platform = calculator.platform
        self.view = CallView(calculator)
        self.records: list[RecordVerdict] = []
        self.enums: dict[TypeDef, list[Enumeration]] = {}
        """Those that were met in a signature or a field, each with the C enums that stood in its place."""
        self.met: dict[str, dict[TypeRef, Bound]] = {"fields": {}, "value": {}, "opaque": {}, "untyped": {}}
        """Every named type that was met, by how it was paired."""
        self._outcomes: dict[tuple[object, object], list[Outcome]] = {}
        self._settled: set[tuple[object, object]] = set()

    def compare_imports(self, imports: Sequence[Import]) -> list[ImportVerdict]:
        found = find_functions(imports, self.header, self.platform)
        return [each if isinstance(each, ImportVerdict) else self._compare_import(*each) for each in found]

    def namesakes(self, name: str, is_meant_for_c: bool = True) -> list[Type]:
        """The C records of a name. Windows has most of those with text twice, as NAMEW and NAMEA.

        The system's headers have so many that a `Point` need not be their `POINT`, unless it is meant for C.
        """
        alike = (it for it in self.header.types_like(name) if it.record and (is_meant_for_c or not it.record.is_system))
        found = self.header.types_named(name) or list(alike)
        if self.platform.target.is_windows:
            found += [each for suffix in "WA" for each in self.header.types_named(name + suffix)]
        return [each for each in found if each.record]

    def compare_by_name(self, ours: Bound, candidates: Sequence[Type]) -> None:
        self._settle([Pairing(ours, self._nearest(ours, candidates))], None)

    def trial(self, ours: Bound, candidates: Sequence[Type]) -> list[Outcome]:
        """What would come of comparing a struct."""
        return self._compare(ours, self._nearest(ours, candidates))

    def _nearest(self, ours: Bound, candidates: Sequence[Type]) -> Type:
        return min(candidates, key=lambda each: count_faults(self._compare(ours, each)))

    def _compare_import(self, imported: Import, function: Function) -> ImportVerdict:
        ours = Bound(kind="function", name=imported.name, signature=self.view.function(imported))
        ours.failure = self.view.refusal(imported)
        theirs = Type(kind="function", name=function.name, signature=function.signature)
        pair = Pair(ours, theirs, "sent", self.platform.target)
        outcomes = list(compare_calls(pair))
        self._settle(outcomes, imported)
        faults = [each for each in outcomes if isinstance(each, Fault)]
        is_unchecked = imported.signature.parameters and not (faults or function.signature.states_parameters)
        return ImportVerdict(imported, pair, faults, skipped_because=_UNSTATED if is_unchecked else None)

    def _settle(self, outcomes: Iterable[Outcome], through: Import | None) -> None:
        """A queue, since structs may point to each other in chains of any length."""
        waiting = deque(outcomes)
        while waiting:
            pairing = waiting.popleft()
            if isinstance(pairing, Fault) or pairing.ours.definition is None:
                continue
            ours, definition = pairing.ours, pairing.ours.definition
            self.met[pairing.by].setdefault(ours.layout.type if ours.layout else definition, ours)
            if definition.kind == "enum":
                known = self.enums.setdefault(definition, [])
                known += [each for each in [pairing.theirs.enumeration] if each and each not in known]
            elif pairing.by == "fields" and (ours.record, (theirs := self._meant(pairing)).record) not in self._settled:
                self._settled.add((ours.record, theirs.record))
                found = self._compare(ours, theirs)
                faults = [each for each in found if isinstance(each, Fault)]
                self.records.append(RecordVerdict(self._pair(ours, theirs), faults, through))
                waiting += found

    def _meant(self, pairing: Pairing) -> Type:
        """C takes `sockaddr *` for a `sockaddr_in`. A struct that extends the declared one is held to its own."""
        ours, declared = pairing.ours, self._nearest(pairing.ours, pairing.alternatives or [pairing.theirs])
        if not pairing.lent_singly or ours.size < declared.size or not has_fault(self._compare(ours, declared)):
            return declared
        namesakes = self.namesakes(simple_name(without_arguments(ours.name)))
        extensions = [each for each in namesakes if _extends(each, declared)]
        if extensions and all(each.record is not declared.record for each in namesakes):
            return self._nearest(ours, extensions)
        return declared

    def _compare(self, ours: Bound, theirs: Type) -> list[Outcome]:
        key = (ours.record, theirs.record)
        if key not in self._outcomes:
            self._outcomes[key] = compare_records(self._pair(ours, theirs))
        return self._outcomes[key]

    def _pair(self, ours: Bound, theirs: Type) -> Pair:
        return Pair(ours, theirs, "stored", self.platform.target)


def _extends(longer: Type, base: Type) -> bool:
    """Whether it starts with the base's numbers and pointers, up to any bytes that the base leaves for the purpose."""
    places = {(each.offset, each.size, each.type.kind) for each in scalars(longer)}
    header = [(each.offset, each.size, each.type.kind) for each in scalars(base) if not each.type.is_byte]
    return longer.size >= base.size and places.issuperset(header)
