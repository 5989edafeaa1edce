"""Applies a run's `[waive]` tables. A waiver that waives nothing fails, so that none outlives its finding."""

from collections.abc import Sequence

from layoutcalc.analysis.findings import Finding
from layoutcalc.analysis.waivers import Waived, covers, waivers_of
from layoutcalc.model.expectations import Waiver
from layoutcalc.model.homes import platforms_for
from layoutcalc.workflows.gate_scope import GateScope


def apply_waivers(scope: GateScope, findings: Sequence[Finding]) -> tuple[list[Finding], list[Waived]]:
    """The findings that stand, and those that are waived."""
    waivers = [waiver for library in scope.session.libraries for waiver in library.rules.waivers]
    standing, waived, used = [], [], set()
    of_rules = {it for each in findings if waivers and each.check != "baseline" for it in waivers_of(each, waivers)}
    # A waiver that excuses a type from a rule must not also let it change unseen.
    for_drift = [each for each in waivers if each not in of_rules]
    for finding in findings:
        if covering := waivers and waivers_of(finding, for_drift if finding.check == "baseline" else waivers):
            waived.append(Waived(finding, covering[0]))
            used.update(covering)
        else:
            standing.append(finding)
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


def _may_be_for_another_run(scope: GateScope, waiver: Waiver) -> bool:
    """One job of a CI matrix sees only its own platform's findings, and `--type` only its own types'."""
    choice, cases = scope.choice, scope.coverage.cases
    if choice.names_platforms:
        stated = [each.home for each in scope.session.sources if each.rules.waivers]
        usual = {it for home in stated if home.targets or home.stated_at for it in platforms_for(home).platforms}
        if (usual | set(scope.baseline.snapshots if scope.baseline else ())) - {platform for _, platform in cases}:
            return True
    owner = Waiver(waiver.pattern.rpartition(".")[0], "", waiver.locate)
    is_in_scope = any(covers(waiver, item.name) or covers(owner, item.name) for item, _ in cases)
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
