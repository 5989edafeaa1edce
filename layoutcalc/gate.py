"""Runs the checks of `layoutcalc check`. A check that finds nothing to check fails."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from layoutcalc.analysis.baseline import Baseline, drift
from layoutcalc.analysis.expectations import demands, misses
from layoutcalc.analysis.findings import Check, Finding, about, without_layout
from layoutcalc.analysis.snapshots import TypeKey, key_of, snapshot
from layoutcalc.api import Job, Types
from layoutcalc.crosscheck.ctypes_check import CtypesCheck
from layoutcalc.layout.calculator import as_c_sees_it
from layoutcalc.model.errors import Failure, InputError, Location, did_you_mean
from layoutcalc.model.expectations import Expectation
from layoutcalc.model.layouts import Layout, TypeLayout
from layoutcalc.model.names import is_compiler_made, short_name
from layoutcalc.model.platforms import Platform, Target
from layoutcalc.model.types import NamedType
from layoutcalc.sources.documents import fold
from layoutcalc.sources.inputs import Source
from layoutcalc.sources.selection import select

if TYPE_CHECKING:
    from layoutcalc.crosscheck.c_compiler import CCompiler, Header


class Gate:
    def __init__(
        self,
        types: Types,
        patterns: Sequence[str],
        targets: Sequence[str],
        runtimes: Sequence[str],
        baseline: Baseline | None = None,
    ) -> None:
        self.findings: list[Finding] = []
        self.checked: dict[tuple[NamedType, Platform], TypeLayout] = {}
        self._types, self._patterns, self._targets, self._runtimes = types, patterns, targets, runtimes
        self._baseline = baseline
        self._c_types: dict[tuple[NamedType, Platform], str] = {}
        self._jobs = types.jobs(patterns, targets, runtimes) if patterns or not baseline else self._remembered(baseline)
        self._jobs = [Job(job.source, job.types, self._platforms(job.source)) for job in self._jobs]

    def check_types(self, every_type_counts: bool, has_header: bool) -> None:
        """Expectations, load failures and the ctypes cross-check."""
        expecting = [(source, each) for source in self._types.sources for each in source.expectations]
        wanted = self._run(self._jobs)
        must_be_known = set(wanted) if every_type_counts or self._patterns or not (expecting or has_header) else set()
        for source, expectation in expecting:
            must_be_known.update(self._check_expectation(source, expectation, has_header))
        cross_check = CtypesCheck()
        for result in self.checked.values():
            if isinstance(failure := result.managed, Failure):
                if failure.kind == "load" or result in must_be_known:
                    self.findings.append(self._load_failure(result, failure))
            elif (verdict := cross_check.check(result)).verdict == "differs":
                self.findings.append(about(result, "ctypes", f"ctypes disagrees: {verdict.reason}"))
        if not (self.checked or self.findings or self._types.problems):
            self._fail("load", "the input", "has no types to check", Location(str(self._types.sources[0].path)))

    def check_baseline(self, baseline: Baseline) -> None:
        for platform, results in self._snapshot_results().items():
            if platform in baseline.snapshots:
                self.findings += drift(
                    baseline, platform, results, is_whole=not (self._patterns or self._types.problems)
                )
            else:
                self._fail("baseline", "the baseline", f"does not cover {platform}", baseline.locate())

    def updated_baseline(self) -> Baseline:
        """With `--type`, the entries of other types stay as they are."""
        old = self._baseline
        patterns = list(self._patterns) if old is None else sorted({*old.patterns, *(old.patterns and self._patterns)})
        updated = Baseline({}, patterns)
        for platform, results in self._snapshot_results().items():
            kept = old.snapshots.get(platform, {}) if old and self._patterns else {}
            updated.snapshots[platform] = kept | {key: snapshot(result) for key, result in results.items()}
        return updated

    def check_headers(self, compiler: "CCompiler", paths: Sequence[Path]) -> None:
        headers: dict[Target, tuple[Header, dict[str, str]]] = {}
        compared = set()
        results = [each for each in self.checked.values() if each.definition.kind != "enum"]
        for result in results:
            target = result.platform.target
            if target not in headers:
                header = compiler.read(paths, target)
                headers[target] = header, {fold(name): name for name in header.names}
            if self._check_binding(result, *headers[target]):
                compared.add(result.name)
        if not compared:
            hint = 'name the C type under [expect.Name] with c_type = "..."'
            self._fail(
                "header", "the header", "has no struct or union named as any type is", Location(str(paths[0])), hint
            )
        elif others := [each for each in results if each.name not in compared and isinstance(each.native, Layout)]:
            names = list(dict.fromkeys(short_name(each.type) for each in others if not is_compiler_made(each.name)))
            more = f" and {len(names) - 5} more" if names[5:] else ""
            self._types.notes |= (
                {f"not in the header, so not compared: {', '.join(names[:5])}{more}": None} if names else {}
            )

    def _check_binding(self, result: TypeLayout, header: "Header", by_folded_name: dict[str, str]) -> bool:
        """Says whether the type had to be in the header."""
        from layoutcalc.analysis.bindings import compare, side_by_side

        layout, mapped = as_c_sees_it(result), self._c_types.get((result.type, result.platform))
        name = mapped or short_name(result.type).rpartition(".")[2]
        record = header.record(name)
        if record is None and not mapped and result.definition.layout != "auto":
            record = header.record(by_folded_name.get(fold(name), ""))
        if record is None:
            is_required = bool(mapped) or any("*" not in each for each in self._patterns)
            if is_required:
                hint = did_you_mean(name, header.names, 'name the C type under [expect] with c_type = "..."')
                self.findings.append(about(result, "header", f"the header has no struct or union `{name}`", hint))
            return is_required
        if isinstance(layout, Failure):
            if isinstance(result.managed, Layout) or layout.kind == "unknown":
                self.findings.append(without_layout(result, layout, "header"))
        elif mismatch := compare(layout, record):
            finding = about(
                result,
                "header",
                mismatch.message,
                f"likely cure: {mismatch.cure}",
                field=mismatch.field,
                expected=mismatch.in_c,
                actual=mismatch.in_dotnet,
            )
            self.findings.append(replace(finding, sides=tuple(side_by_side(layout, record))))
        return True

    def _check_expectation(self, source: Source, expectation: Expectation, has_header: bool) -> list[TypeLayout]:
        """An expectation covers its spec's types, and those of the assemblies that are named beside the spec."""
        subject = f"expect {expectation.pattern}"
        scope = [source, *(each for each in self._types.sources if each.spec is None)]
        try:
            found = select(scope, expectation.pattern, allow_framework=False)
        except InputError as error:
            self._fail("expect", subject, error.problems[0].message, expectation.locate(), error.problems[0].hint)
            return []
        chosen = {type for job in self._jobs for type in job.types}
        jobs = [
            Job(home, [each for each in types if each in chosen or not self._patterns], self._platforms(source, home))
            for home, types in found.items()
        ]
        results = self._run(jobs)
        by_platform = {platform: demands(expectation, platform) for job in jobs for platform in job.platforms}
        for result in results:
            for demand in by_platform[result.platform]:
                if demand.key == "c_type":
                    self._c_types[result.type, result.platform] = str(demand.value)
                elif isinstance(result.managed, Layout):
                    self.findings += misses(result, result.managed, demand)
        keys = {demand.key for each in by_platform.values() for demand in each}
        if not keys:
            hint = "give it a figure such as `size`, or list the targets that its overrides are for"
            self._fail("expect", subject, "checks nothing on the listed platforms", expectation.locate(), hint)
        elif keys == {"c_type"} and not has_header:
            self._types.notes["`c_type` is checked only with --header"] = None
        return results

    def _run(self, jobs: Iterable[Job]) -> list[TypeLayout]:
        return [
            self.checked.setdefault((result.type, result.platform), result)
            for job in jobs
            for result in self._types.run(job)
        ]

    def _remembered(self, baseline: Baseline) -> list[Job]:
        """The types that the baseline was written for. Those that are gone show up as drift."""
        if not baseline.patterns:
            return self._types.jobs((), self._targets, self._runtimes)
        patterns = [each for each in baseline.patterns if self._types.has(each)]
        return self._types.jobs(patterns, self._targets, self._runtimes) if patterns else []

    def _platforms(self, source: Source, home: Source | None = None) -> list[Platform]:
        """Whichever of target and runtime neither the command nor the spec names, the baseline remembers."""
        spec, stored = source.spec, list(self._baseline.snapshots) if self._baseline else []
        targets = self._targets or (spec.targets if spec else ())
        runtimes = self._runtimes or (spec.runtimes if spec else ())
        if stored and not (targets or runtimes):
            return stored
        targets = targets or [each.target.name for each in stored]
        runtimes = runtimes or [each.runtime.name for each in stored]
        return self._types.platforms(home or source, targets, runtimes)

    def _snapshot_results(self) -> dict[Platform, dict[TypeKey, TypeLayout]]:
        """Every chosen type on every platform that any of them is checked on."""
        stored = self._baseline.snapshots if self._baseline and not (self._targets or self._runtimes) else {}
        platforms = list(dict.fromkeys([*stored, *(each for job in self._jobs for each in job.platforms)]))
        with_generated = any(is_compiler_made(each) for each in self._patterns)
        found: dict[Platform, dict[TypeKey, TypeLayout]] = {platform: {} for platform in platforms}
        for result in self._run(Job(job.source, job.types, platforms) for job in self._jobs):
            if with_generated or not is_compiler_made(result.name):
                found[result.platform][key_of(result)] = result
        return found

    def _load_failure(self, result: TypeLayout, failure: Failure) -> Finding:
        finding = without_layout(result, failure, "load")
        platforms = dict.fromkeys(each for job in self._jobs for each in job.platforms)
        others = (self.checked.get((result.type, platform)) for platform in platforms)
        if loads_on := [str(each.platform) for each in others if each and isinstance(each.managed, Layout)]:
            return replace(finding, details=(f"it loads on {', '.join(loads_on)}", *finding.details))
        return finding

    def _fail(self, check: Check, subject: str, message: str, location: Location | None, *details: str) -> None:
        self.findings.append(Finding(check=check, subject=subject, message=message, location=location, details=details))
