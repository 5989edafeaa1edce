"""Runs the checks of `layoutcalc check`. A check that finds nothing to check fails."""

from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from layoutcalc.analysis.baseline import Baseline
from layoutcalc.analysis.findings import Finding, about, without_layout
from layoutcalc.api import Choice, Types, platforms_of
from layoutcalc.crosscheck.ctypes_check import CtypesCheck
from layoutcalc.model.errors import Failure, Location
from layoutcalc.model.layouts import Layout, TypeLayout
from layoutcalc.workflows.baseline_checks import baseline_results, find_drift, updated_baseline
from layoutcalc.workflows.coverage import Coverage
from layoutcalc.workflows.expectation_checks import ExpectationChecks


class Headers(Struct):
    paths: Sequence[Path]
    compiler: str | None
    arguments: Sequence[str]


class Outcome(Struct):
    findings: list[Finding]
    checked: Collection[TypeLayout]
    baseline: Baseline | None = None
    """The one to write, if an update was asked for and it would lack no type."""


def check(types: Types, choice: Choice, baseline: Baseline | None, update: bool, headers: Headers | None) -> Outcome:
    coverage = Coverage(types, choice, baseline)
    chosen = coverage.run(coverage.jobs)
    expectations = ExpectationChecks(coverage)
    recorded = baseline_results(coverage) if baseline or update else {}
    # Where only some types are held to something, the others need not be known.
    is_selective = (expectations.covered or headers) and not (choice.patterns or recorded)
    must_be_known = expectations.covered | set(() if is_selective else chosen)
    must_be_known.update(result for layouts in recorded.values() for result in layouts.values())
    findings = [*expectations.findings, *_faults(coverage, must_be_known)]
    if headers:
        from layoutcalc.crosscheck.c_compiler import CCompiler
        from layoutcalc.workflows.header_checks import check_headers

        compiler = CCompiler(headers.compiler, headers.arguments)
        findings += check_headers(coverage, expectations.c_types, compiler, headers.paths)
    elif expectations.c_types:
        types.note("`c_type` is checked only with --header")
    if baseline and not update:
        findings += find_drift(coverage, baseline, recorded)
    if not (coverage.checked or findings or types.problems):
        place = Location(str(types.sources[0].path))
        findings.append(Finding(check="load", subject="the input", message="has no types to check", location=place))
    outcome = Outcome(list(dict.fromkeys(findings)), coverage.checked.values())
    if update and any(recorded.values()) and not (types.problems or any(map(_is_unknown, must_be_known))):
        outcome.baseline = updated_baseline(coverage, recorded)
    return outcome


def _faults(coverage: Coverage, must_be_known: Collection[TypeLayout]) -> Iterator[Finding]:
    """What fails with no expectation at all."""
    cross_check, platforms = CtypesCheck(), platforms_of(coverage.jobs)
    for result in coverage.checked.values():
        if isinstance(result.managed, Layout):
            if (verdict := cross_check.check(result)).verdict == "differs":
                yield about(result, "ctypes", f"ctypes disagrees: {verdict.reason}")
        elif result.managed.kind == "load" or result in must_be_known:
            finding = without_layout(result, result.managed, "load")
            others = (coverage.checked.get((result.type, platform)) for platform in platforms)
            if loads_on := [str(each.platform) for each in others if each and isinstance(each.managed, Layout)]:
                finding = replace(finding, details=(f"it loads on {', '.join(loads_on)}", *finding.details))
            yield finding


def _is_unknown(result: TypeLayout) -> bool:
    return isinstance(result.managed, Failure) and result.managed.kind == "unknown"
