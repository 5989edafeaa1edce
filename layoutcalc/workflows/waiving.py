"""Applies a run's `[waive]` tables. A waiver that waives nothing fails, so that none outlives its finding."""

from collections.abc import Sequence
from functools import cache, partial
from itertools import filterfalse

from msgspec.structs import replace

from layoutcalc.analysis.coverage import OWN_YARDSTICKS, type_item
from layoutcalc.analysis.findings import Finding, is_unknown
from layoutcalc.analysis.pairing import TypeKey
from layoutcalc.analysis.waivers import Waived, is_about, names_the_field, pattern_for, waivers_of
from layoutcalc.model.errors import Failure
from layoutcalc.model.expectations import Waiver
from layoutcalc.model.homes import platforms_for
from layoutcalc.model.identity import Identity
from layoutcalc.model.names import is_glob
from layoutcalc.sources.library import Library
from layoutcalc.sources.selection import matches
from layoutcalc.workflows.gate_scope import GateScope


def apply_waivers(scope: GateScope, findings: Sequence[Finding]) -> tuple[list[Finding], list[Waived]]:
    """The findings that stand, and those that are waived."""
    waivers = {waiver: library for library in scope.session.libraries for waiver in library.rules.waivers}
    standing, waived, used = [], [], set[Waiver]()
    excuses = _Excuses(scope)
    for finding in findings:
        named = [each for each in waivers_of(finding, waivers) if not _is_for_a_namesake(each, waivers[each], finding)]
        covering, why_not = excuses.among(named, finding) if named else (named, "")
        if covering:
            waived.append(Waived(finding, covering[0]))
        else:
            standing.append(replace(finding, details=(*finding.details, why_not)) if named else finding)
        used.update(covering or (named if finding.check != "baseline" else ()))
    failing = {each.item for each in standing}
    for each in waived:
        if each.finding.item and each.finding.item not in failing:
            scope.coverage.waived[each.finding.item] = each.waiver.reason
    for waiver in (each for each in waivers if each not in used and not scope.session.problems):
        if _may_be_for_another_run(scope, waiver):
            scope.session.note(f"the waiver of {waiver.pattern} waives nothing in this narrowed run")
        else:
            standing.append(_stale(waiver))
    return standing, waived


class _Excuses:
    """A waiver that excuses a type from a rule must not also let it change unseen, or stop loading."""

    def __init__(self, scope: GateScope) -> None:
        self._scope = scope
        self._is_for_rules = cache(partial(is_for_rules, scope))
        failed = (each for each in scope.ruled if isinstance(each.managed, Failure) and not is_unknown(each))
        self._ruled_and_broken = {(type_item(each), each.platform) for each in failed}

    def among(self, waivers: Sequence[Waiver], finding: Finding) -> tuple[Sequence[Waiver], str]:
        """Those that waive a finding which they all name, and why the others do not."""
        case, only_rules = (finding.item, finding.platform), "its waiver excuses it from its rules"
        if finding.check == "baseline" or case in self._scope.unchecked_entries:
            return list(filterfalse(self._is_for_rules, waivers)), f"{only_rules}, and not from the baseline"
        if finding.check == "load" and case in self._ruled_and_broken and (narrowest := pattern_for(finding)):
            exact = [each for each in waivers if names_the_field(each, finding)] if finding.field else waivers
            return exact, f"{only_rules}; if it need not load either, waive {narrowest}"
        return waivers, ""


def is_for_rules(scope: GateScope, waiver: Waiver) -> bool:
    """It does not matter whether they fail in this run: they may on another platform, or did before a change."""
    cases = scope.coverage.cases.items()
    names = {each.name for each in scope.ruled} | {item.name for (item, _), it in cases if it.keys() - OWN_YARDSTICKS}
    patterns = [each.pattern for library in scope.session.libraries for each in library.rules.expectations]
    gone = (item.name for (item, _), _ in cases if isinstance(item.key, TypeKey))
    names.update(name for name in gone if any(matches(each, name) for each in patterns))
    return any(is_about(waiver, name) for name in names)


def _is_for_a_namesake(waiver: Waiver, spec: Library, finding: Finding) -> bool:
    """Each spec is a scope of its own, so a name that it declares does not mean another spec's type."""
    identity = finding.item and finding.item.key
    if not isinstance(identity, Identity) or is_glob(waiver.pattern) or identity.name not in spec.names:
        return False
    return identity.assembly not in {each.name for each in spec.libraries}


def _may_be_for_another_run(scope: GateScope, waiver: Waiver) -> bool:
    """One job of a CI matrix sees only its own platform's findings, and `--type` only its own types'."""
    choice, cases = scope.choice, scope.coverage.cases
    if choice.names_platforms:
        if scope.has_idle_overrides:
            return True
        stated = [each.home for member in scope.chooser.members if member.library.rules.waivers for each in member]
        usual = {it for home in stated if home.targets or home.stated_at for it in platforms_for(home).platforms}
        if (usual | set(scope.baseline.snapshots if scope.baseline else ())) - {platform for _, platform in cases}:
            return True
    is_in_scope = any(is_about(waiver, item.name) for item, _ in cases)
    return bool(choice.patterns or choice.excluded) and not is_in_scope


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
