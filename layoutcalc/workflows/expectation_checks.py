"""Runs the `[expect]` tables of the specs that were named."""

from layoutcalc.analysis.expectations import demands, misses
from layoutcalc.analysis.findings import Finding
from layoutcalc.api import Job, platforms_of
from layoutcalc.model.errors import InputError
from layoutcalc.model.expectations import Expectation
from layoutcalc.model.layouts import Layout, TypeLayout
from layoutcalc.sources.inputs import Source
from layoutcalc.sources.selection import select
from layoutcalc.workflows.coverage import Coverage


class ExpectationChecks:
    def __init__(self, coverage: Coverage) -> None:
        self.findings: list[Finding] = []
        self.covered: set[TypeLayout] = set()
        self.c_types: dict[TypeLayout, str] = {}
        self._coverage = coverage
        self._chosen = {type for job in coverage.jobs for type in job.types} if coverage.choice.patterns else None
        self._assemblies = [each for each in coverage.types.sources if each.spec is None]
        for source in coverage.types.sources:
            for expectation in source.expectations:
                self._check(source, expectation)

    def _check(self, source: Source, expectation: Expectation) -> None:
        try:
            jobs = self._jobs(source, expectation.pattern)
        except InputError as error:
            self._fail(expectation, error.message, error.hint)
            return
        by_platform = {platform: demands(expectation, platform) for platform in platforms_of(jobs)}
        if not any(by_platform.values()):
            hint = "give it a figure such as `size`, or list the targets that its overrides are for"
            self._fail(expectation, "checks nothing on the listed platforms", hint)
        for result in self._coverage.run(jobs):
            self.covered.add(result)
            for demand in by_platform[result.platform]:
                if demand.key == "c_type":
                    self.c_types[result] = str(demand.value)
                elif isinstance(result.managed, Layout):
                    self.findings += misses(result, result.managed, demand)

    def _jobs(self, source: Source, pattern: str) -> list[Job]:
        """An expectation covers its spec's types, and those of the assemblies that are named beside the spec."""
        return [
            Job(
                home,
                [each for each in types if self._chosen is None or each in self._chosen],
                self._coverage.platforms(source, home),
            )
            for home, types in select([source, *self._assemblies], pattern, allow_framework=False).items()
        ]

    def _fail(self, expectation: Expectation, message: str, hint: str) -> None:
        subject, location = f"expect {expectation.pattern}", expectation.locate()
        self.findings.append(
            Finding(check="expect", subject=subject, message=message, location=location, details=(hint,))
        )
