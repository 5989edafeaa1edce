"""Compares the covered types with a baseline, or makes a new one from them."""

from collections.abc import Iterator
from functools import partial

from layoutcalc.analysis.baseline import Baseline, drift
from layoutcalc.analysis.findings import Finding
from layoutcalc.analysis.snapshots import TypeKey, key_of, snapshot
from layoutcalc.api import platforms_of
from layoutcalc.model.errors import InputError
from layoutcalc.model.layouts import TypeLayout
from layoutcalc.model.platforms import Platform
from layoutcalc.sources.selection import matches
from layoutcalc.workflows.coverage import Coverage

Results = dict[Platform, dict[TypeKey, TypeLayout]]


def baseline_results(coverage: Coverage) -> Results:
    """Every chosen type on every platform that any of them is checked on."""
    choice, baseline = coverage.choice, coverage.baseline
    stored = baseline.snapshots if baseline and not (choice.targets or choice.runtimes) else {}
    found: Results = {platform: {} for platform in [*stored, *platforms_of(coverage.jobs)]}
    for result in coverage.run(job.on(list(found)) for job in coverage.jobs):
        if choice.follows(result.name):
            found[result.platform][key_of(result)] = result
    return found


def find_drift(coverage: Coverage, baseline: Baseline, results: Results) -> Iterator[Finding]:
    for platform, layouts in results.items():
        if platform in baseline.snapshots:
            yield from drift(baseline, platform, layouts, partial(_is_gone, coverage))
        else:
            message = f"does not cover {platform}"
            yield Finding(check="baseline", subject="the baseline", message=message, location=baseline.locate())


def updated_baseline(coverage: Coverage, results: Results) -> Baseline:
    old, patterns = coverage.baseline, list(coverage.choice.patterns)
    snapshots = {
        platform: {key: snapshot(result) for key, result in layouts.items()} for platform, layouts in results.items()
    }
    if old is None:
        return Baseline(snapshots, patterns)
    if not patterns:
        return Baseline(snapshots, old.patterns)
    # With --type, the entries of other types stay as they are, so their platforms must stay too.
    if snapshots.keys() != old.snapshots.keys() and not set(old.patterns or "*") <= set(patterns):
        hint = "change the platforms with an --update that has no --type"
        raise InputError.of("--type cannot update a part of the baseline on other platforms", hint, old.locate())
    merged = {
        platform: {key: it for key, it in old.snapshots.get(platform, {}).items() if not _is_gone(coverage, key[0])}
        | fresh
        for platform, fresh in snapshots.items()
    }
    covers_every_type = not old.patterns
    return Baseline(merged, [] if covers_every_type else sorted({*old.patterns, *patterns}))


def _is_gone(coverage: Coverage, name: str) -> bool:
    patterns, types = coverage.choice.patterns, coverage.types
    if types.problems or not patterns:
        return not types.problems
    is_declared = any(name in library.names for source in types.sources for library in source.libraries)
    return not is_declared and any(matches(pattern, name) for pattern in patterns)
