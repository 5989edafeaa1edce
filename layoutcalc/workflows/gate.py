"""Runs the checks of `layoutcalc check`. It says `ok` only of what it has checked."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from layoutcalc.analysis.baseline import Baseline
from layoutcalc.analysis.baseline_file import read_baseline
from layoutcalc.analysis.coverage import COMPILER_MADE, LOADER, NO_RULE, Coverage, type_item
from layoutcalc.analysis.expectations import Demand
from layoutcalc.analysis.findings import Finding, about, bad_input, is_unknown, without_layout
from layoutcalc.analysis.waivers import Waived
from layoutcalc.crosscheck.ctypes_check import CtypesCheck
from layoutcalc.model.c_setup import CSetup
from layoutcalc.model.errors import Failure, InputError, Location
from layoutcalc.model.layouts import Layout, TypeLayout
from layoutcalc.model.names import is_compiler_made
from layoutcalc.model.types import Instance
from layoutcalc.workflows.baseline_checks import find_drift
from layoutcalc.workflows.baseline_update import Update
from layoutcalc.workflows.expectation_checks import ExpectationChecks
from layoutcalc.workflows.gate_scope import GateScope
from layoutcalc.workflows.present import Present, declared_item
from layoutcalc.workflows.session import Choice, Session, platforms_of
from layoutcalc.workflows.waiving import Waiving

_MOST_PASSES = 4


class Yardsticks(Struct, kw_only=True):
    """What the types are held to, beside the rules of the specs among the inputs."""

    baseline: Path | None = None
    update: bool = False
    dropped: Sequence[Sequence[str]] = ()
    """For each `--drop`, the names that it stands for."""
    c: CSetup | None = None
    shaders: Sequence[Path] = ()


class Outcome(Struct, kw_only=True):
    findings: list[Finding] = []
    waived: list[Waived] = []
    coverage: Coverage
    layouts: int = 0
    """How many pairs of a type and a platform were looked at."""
    written: Baseline | None = None
    """With an update, unless it would have lacked types."""

    def failures(self, session: Session) -> list[Finding]:
        """A program that reads only these must not take bad input for a pass."""
        return [*map(bad_input, dict.fromkeys(session.problems)), *self.findings]


def check(session: Session, choice: Choice, yardsticks: Yardsticks) -> Outcome:
    """Bad input never raises: it adds to the session's problems."""
    try:
        return _check(session, choice, yardsticks) if session.sources else Outcome(coverage=Coverage())
    except InputError as error:
        session.problems += error.problems
        return Outcome(coverage=Coverage())


def _check(session: Session, choice: Choice, yardsticks: Yardsticks, passes_left: int = _MOST_PASSES) -> Outcome:
    scope = GateScope(session, choice, _baseline(session, yardsticks), keeps_builds_apart=bool(yardsticks.baseline))
    scope.run(scope.jobs)
    expectations = ExpectationChecks(scope)
    findings = [*expectations.findings, *_check_foreign(scope, expectations.c_types, yardsticks)]
    update = Update(scope, Present(scope), yardsticks.dropped) if yardsticks.update else None
    if scope.baseline and not update:
        findings += find_drift(scope, scope.baseline, Present(scope))
    has_yardsticks = bool(scope.coverage.cases or scope.required or findings or yardsticks.baseline)
    _require_chosen(scope, has_yardsticks)
    findings = [*_faults(scope), *findings]
    _account_for_the_rest(scope, has_yardsticks)
    has_compared = any(each.compared for each in scope.coverage.counts().values())
    if not (findings or session.problems or has_compared or yardsticks.dropped):
        findings.append(_nothing_checked(scope))
    waiving = Waiving(scope)
    findings, waived = waiving.apply(_told_apart(list(dict.fromkeys(findings)), scope.coverage))
    outcome = Outcome(findings=findings, waived=waived, coverage=scope.coverage, layouts=len(scope.checked))
    unknown = {(type_item(each), each.platform) for each in scope.required if is_unknown(each)}
    lacks_types = session.problems or any((each.item, each.platform) in unknown for each in findings)
    if update and update.has_work and yardsticks.baseline and not lacks_types:
        lasting = (each.finding for each in waived if waiving.excuses_drift(each.waiver, each.finding))
        outcome.written = update.write(yardsticks.baseline, {(each.item, each.platform) for each in lasting})
        # What one input has added may bring in a platform for another, which the next `check` would then miss.
        if passes_left and not yardsticks.dropped and scope.would_widen(outcome.written):
            return _check(session, choice, yardsticks, passes_left - 1)
    return outcome


def _told_apart(findings: list[Finding], coverage: Coverage) -> list[Finding]:
    homes = coverage.namesakes() if findings else {}
    return [
        replace(it, details=(*it.details, f"this is the one from {homes[it.item]}")) if it.item in homes else it
        for it in findings
    ]


def _baseline(session: Session, yardsticks: Yardsticks) -> Baseline | None:
    if yardsticks.baseline is None:
        return None
    session.has_read([yardsticks.baseline])
    baseline = read_baseline(yardsticks.baseline)
    if baseline is None and not yardsticks.update:
        place = Location(str(yardsticks.baseline))
        raise InputError.of("there is no baseline here yet", "write it with --update", place)
    session.vector_width = session.vector_width or (baseline and baseline.vector_width) or None
    return baseline


def _check_foreign(scope: GateScope, c_types: Mapping[TypeLayout, Demand], yardsticks: Yardsticks) -> Iterator[Finding]:
    """A type's `c_type` is looked for in the shaders, then in the headers."""
    setups = [it for it in (*(library.rules.c for library in scope.session.libraries), yardsticks.c) if it]
    if yardsticks.c and not any(each.headers or each.libraries for each in setups):
        raise InputError.of("options for the C compiler need a header", "name it with --header FILE.h")
    if yardsticks.shaders:
        from layoutcalc.workflows.gpu_checks import ShaderChecks

        shaders = ShaderChecks(scope, yardsticks.shaders, c_types)
        yield from shaders.findings(is_alone=not setups)
        c_types = {result: demand for result, demand in c_types.items() if setups and result not in shaders.paired}
    if setups:
        from layoutcalc.workflows.binding_checks import check_bindings

        yield from check_bindings(scope, c_types, setups)
        return
    for result, demand in c_types.items():
        hint = "name the header with --header or under [c], or the shader with --shader"
        yield about(result, "expect", f"cannot be compared with `{demand.value}`", hint, location=demand.location)


def _require_chosen(scope: GateScope, has_yardsticks: bool) -> None:
    """With nothing else to hold them to, the chosen types must at least be known to load."""
    if scope.choice.patterns or not has_yardsticks:
        for job in scope.jobs:
            is_incidental = job.library is not job.source and not scope.patterns and job.source.listed()
            results = () if is_incidental else scope.run([job])
            scope.required.update(each for each in results if not scope.following.is_borrowed(each.type))


def _faults(scope: GateScope) -> Iterator[Finding]:
    """What fails with no rule at all."""
    cross_check, platforms = CtypesCheck(), platforms_of(scope.jobs)
    for result in scope.checked.values():
        if isinstance(result.managed, Layout):
            if (verdict := cross_check.check(result)).verdict == "differs":
                yield about(result, "ctypes", f"ctypes disagrees: {verdict.reason}")
        elif result.managed.kind == "load" or result in scope.required:
            finding = without_layout(result, result.managed, "load")
            others = (scope.checked.get((result.type, platform)) for platform in platforms)
            if loads_on := [str(each.platform) for each in others if each and isinstance(each.managed, Layout)]:
                finding = replace(finding, details=(f"it loads on {', '.join(loads_on)}", *finding.details))
            yield finding


def _account_for_the_rest(scope: GateScope, has_yardsticks: bool) -> None:
    coverage = scope.coverage
    for result in scope.checked.values():
        item = type_item(result)
        if (item, result.platform) not in coverage.cases:
            if reason := _why_skipped(result, has_yardsticks):
                coverage.skipped(item, result.platform, "", reason)
            else:
                coverage.compared(item, result.platform, LOADER)
    known = {item for item, _ in coverage.cases}
    for library, reason in scope.left_out.items():
        for item in (declared_item(type, scope.chooser.any_platform) for type in library.listed()):
            if item not in known:
                coverage.skipped(item, None, "", reason)
    closed = {type.generic for type, _ in scope.checked if isinstance(type, Instance)}
    for library in scope.session.libraries:
        for generic in scope.following.open_generics(library):
            if generic not in closed and (item := declared_item(generic, scope.chooser.any_platform)) not in known:
                coverage.skipped(item, None, "", "generic, and nothing here closes it")


def _why_skipped(result: TypeLayout, has_yardsticks: bool) -> str | None:
    if isinstance(result.managed, Failure):
        return "the layout cannot be worked out" if is_unknown(result) else None
    if not has_yardsticks:
        return None
    return COMPILER_MADE if is_compiler_made(result.name) else NO_RULE


def _nothing_checked(scope: GateScope) -> Finding:
    place = Location(str(scope.session.sources[0].path))
    message = "has no types that could be checked" if scope.coverage.cases else "has no types to check"
    return Finding(check="load", subject="the input", message=message, location=place)
