"""Applies a run's `[waive]` tables. A waiver that waives nothing fails, so that none outlives its finding."""

from collections.abc import Sequence
from functools import cached_property

from msgspec.structs import replace

from layoutcalc.analysis.coverage import OWN_YARDSTICKS, Item, type_item
from layoutcalc.analysis.findings import Finding, is_unknown
from layoutcalc.analysis.pairing import TypeKey
from layoutcalc.analysis.waivers import Waived, Waivers, names_the_field, pattern_for
from layoutcalc.model.errors import Failure
from layoutcalc.model.expectations import Waiver
from layoutcalc.model.homes import platforms_for
from layoutcalc.model.identity import Identity
from layoutcalc.model.names import is_glob
from layoutcalc.model.platforms import Platform
from layoutcalc.sources.library import Library
from layoutcalc.sources.selection import matches
from layoutcalc.workflows.gate_scope import GateScope


class Waiving:
    """Takes a scope whose checks have all run."""

    def __init__(self, scope: GateScope) -> None:
        self._scope = scope
        self._specs = {waiver: library for library in scope.session.libraries for waiver in library.rules.waivers}
        self._waivers = Waivers(self._specs)

    def apply(self, findings: Sequence[Finding]) -> tuple[list[Finding], list[Waived]]:
        """The findings that stand, and those that are waived."""
        standing, waived, used = [], [], set[Waiver]()
        for finding in findings:
            named = [it for it in self._waivers.of(finding) if not _is_for_a_namesake(it, self._specs[it], finding)]
            covering, why_not = self._excusing(named, finding) if named else (named, "")
            if covering:
                waived.append(Waived(finding, covering[0]))
            else:
                standing.append(replace(finding, details=(*finding.details, why_not)) if named else finding)
            used.update(covering or (named if finding.check != "baseline" else ()))
        failing = {each.item for each in standing}
        for each in waived:
            if each.finding.item and each.finding.item not in failing:
                self._scope.coverage.waived[each.finding.item] = each.waiver.reason
        for waiver in (each for each in self._specs if each not in used and not self._scope.session.problems):
            if self._lacks_platforms or waiver in self._for_other_types:
                self._scope.session.note(f"the waiver of {waiver.pattern} waives nothing in this narrowed run")
            else:
                standing.append(_stale(waiver))
        return standing, waived

    def excuses_drift(self, waiver: Waiver, finding: Finding) -> bool:
        """Not if it may be for a rule, which need not fail in this run: it may elsewhere, or did before a change."""
        return waiver not in self._for_rules and not (finding.item and finding.item.name in self._ruled)

    def _excusing(self, named: Sequence[Waiver], finding: Finding) -> tuple[Sequence[Waiver], str]:
        """And why the others do not. One that excuses a type from a rule must not let it change, or stop loading."""
        case, only_rules = (finding.item, finding.platform), "its waiver excuses it from its rules"
        if finding.check == "baseline" or case in self._scope.unchecked_entries:
            cure = "" if finding.check == "baseline" else "; --update removes its entry"
            why_not = f"{only_rules}, and not from the baseline{cure}"
            return [each for each in named if self.excuses_drift(each, finding)], why_not
        if finding.check == "load" and finding.field and case in self._ruled_and_broken:
            exact = [each for each in named if names_the_field(each, finding)]
            return exact, f"{only_rules}; if it need not load either, waive {pattern_for(finding)}"
        return named, ""

    @cached_property
    def _ruled(self) -> set[str]:
        """The names of the types that a rule, a header or a shader covers, or did until they were removed."""
        scope, cases = self._scope, self._scope.coverage.cases
        patterns = [each.pattern for library in scope.session.libraries for each in library.rules.expectations]
        gone = {item.name for item, _ in cases if isinstance(item.key, TypeKey)}
        names = {each.name for each in scope.ruled} | {it for it in gone if any(matches(each, it) for each in patterns)}
        for (item, _), skipped_because in cases.items():
            if any(skipped_because[each] is None for each in skipped_because.keys() - OWN_YARDSTICKS):
                names.add(item.name)
        return names

    @cached_property
    def _for_rules(self) -> set[Waiver]:
        return self._waivers.naming(self._ruled)

    @cached_property
    def _ruled_and_broken(self) -> set[tuple[Item, Platform]]:
        broken = (each for each in self._scope.ruled if isinstance(each.managed, Failure) and not is_unknown(each))
        return {(type_item(each), each.platform) for each in broken}

    @cached_property
    def _lacks_platforms(self) -> bool:
        """One job of a CI matrix sees only its own platform's findings."""
        scope = self._scope
        if not scope.choice.names_platforms:
            return False
        stated = [each.home for member in scope.chooser.members if member.library.rules.waivers for each in member]
        usual = {it for home in stated if home.targets or home.stated_at for it in platforms_for(home).platforms}
        usual.update(scope.baseline.snapshots if scope.baseline else ())
        return (
            scope.has_idle_overrides
            or bool(scope.left_out)
            or not usual <= {platform for _, platform in scope.coverage.cases}
        )

    @cached_property
    def _for_other_types(self) -> set[Waiver]:
        """Those that `--type` or `--exclude` has left nothing to waive."""
        choice, names = self._scope.choice, {item.name for item, _ in self._scope.coverage.cases}
        is_narrowed = choice.patterns or choice.excluded
        return self._specs.keys() - self._waivers.naming(names, or_a_member=True) if is_narrowed else set()


def _is_for_a_namesake(waiver: Waiver, spec: Library, finding: Finding) -> bool:
    """Each spec is a scope of its own, so a name that it declares does not mean another spec's type."""
    identity = finding.item and finding.item.key
    if not isinstance(identity, Identity) or is_glob(waiver.pattern) or identity.name not in spec.names:
        return False
    return identity.assembly not in {each.name for each in spec.libraries}


def _stale(waiver: Waiver) -> Finding:
    return Finding(
        check="waive",
        subject=f"the waiver of {waiver.pattern}",
        message="waives nothing",
        location=waiver.locate(),
        details=(
            "remove it or correct its pattern; if it is for another platform, list that under `targets` or `runtimes`",
        ),
    )
