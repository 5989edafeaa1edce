"""Which types `check` covers, on which platforms, and the layouts that it has looked at."""

from collections.abc import Iterable, Sequence

from layoutcalc.analysis.baseline import Baseline
from layoutcalc.api import Choice, Job, Types
from layoutcalc.model.layouts import TypeLayout
from layoutcalc.model.platforms import Platform, choose_platforms
from layoutcalc.model.types import NamedType
from layoutcalc.sources.inputs import Source


class Coverage:
    def __init__(self, types: Types, choice: Choice, baseline: Baseline | None) -> None:
        self.types = types
        self.choice = choice
        self.baseline = baseline
        self.checked: dict[tuple[NamedType, Platform], TypeLayout] = {}
        self.jobs = [job.on(self.platforms(job.source)) for job in self._chosen_jobs()]

    def run(self, jobs: Iterable[Job]) -> list[TypeLayout]:
        results = (result for job in jobs for result in self.types.run(job))
        return [self.checked.setdefault((result.type, result.platform), result) for result in results]

    def platforms(self, source: Source, home: Source | None = None) -> list[Platform]:
        """For a source's own types or, given `home`, for those of another input that its expectations cover."""
        spec = source.spec
        targets = self.choice.targets or (spec.targets if spec else ())
        runtimes = self.choice.runtimes or (spec.runtimes if spec else ())
        remembered = [] if self.baseline is None else _remembered(list(self.baseline.snapshots), targets, runtimes)
        return remembered or self.types.platforms(home or source, targets, runtimes)

    def _chosen_jobs(self) -> list[Job]:
        """Without `--type`, those that the baseline was written for. Any that are gone show up as drift."""
        patterns, targets, runtimes = self.choice
        if not patterns and self.baseline and self.baseline.patterns:
            patterns = [each for each in self.baseline.patterns if self.types.has(each)]
            if not patterns:
                return []
        return self.types.jobs(patterns, targets, runtimes)


def _remembered(stored: list[Platform], targets: Sequence[str], runtimes: Sequence[str]) -> list[Platform]:
    """A baseline supplies whichever of target and runtime nothing else names."""
    if targets and runtimes:
        return []
    if not (targets or runtimes):
        return stored
    stored_targets, stored_runtimes = {each.target for each in stored}, {each.runtime for each in stored}
    if targets:
        return [
            each
            for each in choose_platforms(targets, ["all"])
            if each in stored or (each.target not in stored_targets and each.runtime in stored_runtimes)
        ]
    return [
        each
        for each in choose_platforms(["all"], runtimes)
        if each in stored or (each.runtime not in stored_runtimes and each.target in stored_targets)
    ]
