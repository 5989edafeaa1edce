"""Decides what is compared with a header on one platform, and accounts for the rest."""

from collections.abc import Iterator, Mapping, Sequence

from layoutcalc.analysis.coverage import Item, type_item
from layoutcalc.analysis.expectations import Demand
from layoutcalc.analysis.findings import Finding, about, without_layout
from layoutcalc.interop.bound import Bound
from layoutcalc.interop.c.header import Header
from layoutcalc.interop.comparison import Comparison
from layoutcalc.interop.constants import compare_constants
from layoutcalc.interop.foreign import Type
from layoutcalc.interop.names import foreign_name
from layoutcalc.interop.reach import reached_types, types_named
from layoutcalc.interop.rules.outcomes import Fault, Pairing, has_fault
from layoutcalc.interop.verdicts import ConstantVerdict, RecordVerdict
from layoutcalc.layout.calculator import as_c_sees_it
from layoutcalc.model.errors import Failure, did_you_mean
from layoutcalc.model.layouts import Layout, TypeLayout
from layoutcalc.model.names import is_compiler_made
from layoutcalc.model.platforms import Platform
from layoutcalc.model.types import NamedType, TypeRef
from layoutcalc.workflows.binding_scope import BindingScope, import_item, item_of_constant

NAME_IT = 'name the C type under [expect.Name] with c_type = "..."'
_AGAINST = "C"


class HeaderCheck:
    """Signatures pair types first. Names pair only those that no signature or field has paired."""

    def __init__(
        self, binding: BindingScope, platform: Platform, header: Header, c_types: Mapping[TypeLayout, Demand]
    ) -> None:
        self.platform, self.header = platform, header
        self._binding, self._c_types = binding, c_types
        self._calculator = binding.gate.session.calculator(platform)
        self._comparison = Comparison(header, self._calculator)
        self._imports = binding.imports(platform)
        results = (each for each in binding.gate.checked.values() if each.platform == platform)
        self._chosen = {it.managed.type if isinstance(it.managed, Layout) else it.type: it for it in results}
        self.has_compared = False
        self.findings: list[Finding] = []
        """Those that need no cure."""

        chosen_first = sorted(self._imports, key=lambda each: not binding.chooses(each.owner))
        self.imports = [
            it for it in self._comparison.compare_imports(chosen_first) if binding.chooses(it.imported.owner)
        ]
        self._reached = reached_types(types_named(each.imported for each in self.imports if each.pair), platform)
        pairs = (each.pair for each in self._comparison.records)
        self._paired_by_signature = {
            (it.ours.definition.module, it.theirs.record) for it in pairs if it.ours.definition
        }
        self._passed_over: dict[TypeRef, str] = {}
        self._compare_by_name()
        self.records = [each for each in self._comparison.records if self._is_in_scope(each)]
        self.constants = list(self._compare_constants())
        self._account()

    def result_of(self, type: TypeRef) -> TypeLayout:
        assert isinstance(type, NamedType)
        return self._chosen.get(type) or self._calculator.lay_out(type)

    def _is_in_scope(self, verdict: RecordVerdict) -> bool:
        ours = verdict.pair.ours
        assert ours.layout
        if self._binding.excludes(ours.layout.definition.name):
            return False
        is_chosen = ours.layout.type in self._chosen
        return is_chosen or verdict.through is None or self._binding.chooses(verdict.through.owner)

    def _compare_by_name(self) -> None:
        comparison, met = self._comparison, self._comparison.met
        waiting = {key: found for key, result in self._chosen.items() if (found := self._namesakes(key, result))}
        # A struct that another points to is seen as it lies in memory, so the other goes first.
        held = {
            pairing.ours.layout.type
            for ours, candidates in waiting.values()
            for pairing in comparison.trial(ours, candidates)
            if isinstance(pairing, Pairing) and pairing.ours.layout and pairing.ours.layout is not ours.layout
        }
        for key in sorted(waiting, key=held.__contains__):
            if key not in met["fields"] or self._chosen[key] in self._c_types:
                comparison.compare_by_name(*waiting[key])

    def _namesakes(self, key: TypeRef, result: TypeLayout) -> tuple[Bound, list[Type]] | None:
        """The view of a type that C has, and the C types that it may be."""
        met, definition, demand = self._comparison.met, result.definition, self._c_types.get(result)
        is_settled = any(key in met[by] for by in ("fields", "value", "opaque"))
        if definition.kind == "enum" or not (demand or (self._may_be_bound(result) and not is_settled)):
            return None
        name = str(demand.value) if demand else foreign_name(result.type)
        if demand or definition.layout == "auto":
            candidates = [each for each in self.header.types_named(name) if each.record]
        else:
            is_meant = key in self._reached or bool(self._binding.gate.choice.patterns) or not self._imports
            candidates = self._comparison.namesakes(name, is_meant)
        if not candidates:
            if demand or (self._binding.gate.choice.patterns and definition.layout != "auto"):
                hint = did_you_mean(name, self.header.type_names, NAME_IT)
                self.findings.append(about(result, "header", f"the header has no struct or union `{name}`", hint))
            return None
        ours = met["fields"].get(key) or met["untyped"].get(key) or self._usual_view(result)
        is_a_guess = self._imports and not (demand or key in self._reached or self._binding.gate.choice.patterns)
        if is_a_guess and (doubt := self._doubt(result, ours, candidates)):
            self._passed_over[key] = doubt
        elif isinstance(ours, Failure):
            if ours.kind != "load":  # which is reported anyway
                self.findings.append(without_layout(result, ours, "header"))
        elif ours.is_empty and self._imports and not demand:
            met["opaque"][key] = ours
        elif ours.layout:
            return ours, candidates
        return None

    def _doubt(self, result: TypeLayout, ours: Bound | Failure, candidates: Sequence[Type]) -> str | None:
        """Why a struct that no import reaches may differ from its namesake in C without being wrong."""
        trial = [] if isinstance(ours, Failure) or not ours.layout else self._comparison.trial(ours, candidates)
        faults = [each for each in trial if isinstance(each, Fault)]
        if not (faults or isinstance(ours, Failure)):
            return None
        if any((result.definition.module, each.record) in self._paired_by_signature for each in candidates):
            return "the imports pass another type for its namesake"
        other = self._view_it_is_written_for(result, faults)
        if other and other.layout and not has_fault(self._comparison.trial(other, candidates)):
            return f"right only {'when marshaled' if other.is_marshaled else 'behind a pointer'}; no import passes it"
        is_the_systems = all(each.record and each.record.is_system for each in candidates)
        if is_the_systems and faults and all(map(_is_past_an_end, faults)):
            return "shorter or longer than the system's struct, and no import that was compared passes it"
        return None

    def _view_it_is_written_for(self, result: TypeLayout, faults: Sequence[Fault]) -> Bound | None:
        """A `fixed char` speaks of pointers, and a MarshalAs of the marshaler, which COM uses in any assembly."""
        memory = self._comparison.view.memory
        if any(each.rule == "whole_buffer" for each in faults):
            return memory.managed(result.type, result.definition.module)
        if isinstance(result.native, Layout) and any(each.marshal for each in result.definition.fields):
            return memory.record(result.native, is_marshaled=True)
        return None

    def _may_be_bound(self, result: TypeLayout) -> bool:
        """Where there are imports, a class with no layout is a wrapper, even if it has the name of a C struct."""
        definition = result.definition
        is_plumbing = is_compiler_made(result.name) or definition.buffer_length
        return not is_plumbing and not (definition.layout == "auto" and self._imports)

    def _usual_view(self, result: TypeLayout) -> Bound | Failure:
        layout = as_c_sees_it(result)
        if isinstance(layout, Failure) and self._imports and isinstance(result.native, Layout):
            layout = result.native  # DisableRuntimeMarshalling binds neither Marshal's methods nor other assemblies
        if isinstance(layout, Failure):
            return layout
        if not layout.is_marshaled:
            return self._comparison.view.memory.managed(result.type, result.definition.module)
        return self._comparison.view.memory.record(layout, is_marshaled=True)

    def _compare_constants(self) -> Iterator[ConstantVerdict]:
        binding, met = self._binding, dict(self._comparison.enums)
        for result, demand in self._c_types.items():
            if result.platform == self.platform and result.definition.kind == "enum":
                met[result.definition] = [
                    it.enumeration for it in self.header.types_named(str(demand.value)) if it.enumeration
                ]
                if not met[result.definition]:
                    self.findings.append(about(result, "header", f"the header has no enum `{demand.value}`"))
        declared = binding.constants(self.platform)
        declared |= {it: found for it in met if it.library and (found := it.library.constants(it))}
        chosen = {
            owner: members
            for owner, members in declared.items()
            if binding.chooses(owner.name) or (owner in self._reached and not binding.excludes(owner.name))
        }
        return compare_constants(chosen, self.header, met, {each.imported.owner for each in self.imports if each.pair})

    def _account(self) -> None:
        for verdict in self.imports:
            self._enter(import_item(verdict.imported), verdict.skipped_because)
            self.has_compared = self.has_compared or verdict.pair is not None
        for constant in self.constants:
            self._enter(constant_item(constant), None if constant.number else "not in the header")
        for item in self._binding.unknown_constants(self.platform):
            self._enter(item, "only a build can tell its value")
        with_values = {each.owner for each in self.constants if each.number}
        for key in dict.fromkeys([*self._chosen, *self._reached]):
            result = self.result_of(key)
            is_own = key in self._chosen or not (
                result.definition.module.in_catalogue or self._binding.excludes(result.name)
            )
            reason = None if key in with_values else self._why_not_compared(key, result)
            if is_own and reason != "":
                self._enter(type_item(result), reason)

    def _why_not_compared(self, key: TypeRef, result: TypeLayout) -> str | None:
        """Empty for a type that was never meant for C."""
        met, definition = self._comparison.met, result.definition
        if is_compiler_made(result.name) or definition.buffer_length:
            return ""
        if key in met["fields"] or key in met["value"]:
            return None
        if key in self._passed_over:
            return self._passed_over[key]
        if key in met["opaque"]:
            return "opaque"
        if key in met["untyped"]:
            return "C takes it untyped, and has no struct of its name"
        return "not in the header" if definition.layout != "auto" else ""

    def _enter(self, item: Item, skipped_because: str | None) -> None:
        if skipped_because is None:
            self._binding.gate.coverage.compared(item, self.platform, _AGAINST)
            self.has_compared = True
        else:
            self._binding.gate.coverage.skipped(item, self.platform, _AGAINST, skipped_because)


def _is_past_an_end(fault: Fault) -> bool:
    if fault.field:
        return fault.member is None and fault.field.offset >= fault.pair.theirs.size
    return fault.member is not None and fault.member.offset >= fault.pair.ours.size


def constant_item(verdict: ConstantVerdict) -> Item:
    return item_of_constant(verdict.owner, verdict.constant.name)
