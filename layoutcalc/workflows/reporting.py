"""The rows of `report`, weighted by a heap histogram."""

from collections import Counter
from collections.abc import Sequence
from functools import cache, partial
from pathlib import Path

from layoutcalc.analysis.census import Census
from layoutcalc.analysis.ranking import Ranked
from layoutcalc.analysis.weighing import Weighing, weigh
from layoutcalc.model.errors import InputError
from layoutcalc.model.platforms import Platform, every_platform
from layoutcalc.sources.histogram import read_histogram
from layoutcalc.sources.selection import matches
from layoutcalc.workflows.session import Choice, Job, Session, platforms_of


def weighted_rows(
    session: Session, choice: Choice, jobs: Sequence[Job], path: Path
) -> tuple[list[Ranked], Weighing, Platform]:
    session.has_read([path])
    histogram, platform = read_histogram(path), _one_platform(session, choice, jobs)
    results = session.run_on(jobs, platform)
    elsewhere = cache(partial(session.libraries_for, platform=platform))
    census = Census(histogram, session.libraries, elsewhere, results, session.calculator(platform))
    ranked, weighing = weigh(census, results, session.adviser(platform))
    if histogram.missing_objects:
        session.note(f"{path} lacks the rows of {histogram.missing_objects:,} objects that its total counts")
    _note_contradictions(session, census, platform)
    if choice.patterns or choice.excluded:
        chosen = set(results)
        ranked = [each for each in ranked if each.result in chosen or _is_chosen(each.row.name, choice)]
    return ranked, weighing, platform


def _one_platform(session: Session, choice: Choice, jobs: Sequence[Job]) -> Platform:
    """A histogram is of one process."""
    if choice.names_platforms and any(len(job.platforms) > 1 for job in jobs):
        raise InputError.of("a histogram is of one process", "name that process's one --target and --runtime")
    types: Counter[Platform] = Counter()
    for job in jobs:
        types.update(dict.fromkeys(job.platforms, len(job.types)))
    platform = max(types, key=types.__getitem__, default=None) or session.platforms(session.sources[0].home, choice)[0]
    if len(platforms_of(jobs)) > 1:
        session.note(f"the histogram is taken to be from {platform}; --target and --runtime set that")
    return platform


def _is_chosen(name: str, choice: Choice) -> bool:
    """For the rows that only the histogram has. An array goes with its element."""

    def fits(pattern: str) -> bool:
        return matches(pattern, name) or matches(pattern, name.rstrip("[,]"))

    return (not choice.patterns or any(map(fits, choice.patterns))) and not any(map(fits, choice.excluded))


def _note_contradictions(session: Session, census: Census, platform: Platform) -> None:
    if not census.contradicted:
        return
    near = [each for each in every_platform() if each.target.in_all and each.runtime.in_all and each != platform]
    near.sort(key=lambda each: (each.runtime is not platform.runtime, each.target.system != platform.target.system))
    better = next((each for each in near if census.agrees_with(session.calculator(each))), None)
    cure = "or the process ran another build"
    if better:
        cure = f"since the histogram's sizes fit --target {better.target.name} --runtime {better.runtime.name}"
    session.note(f"the platform, {platform}, is probably wrong, {cure}")
