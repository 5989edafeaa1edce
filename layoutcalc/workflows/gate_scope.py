"""What one run of `check` covers: its types, their platforms, and the layouts that it has looked at."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import filterfalse

from msgspec.structs import replace

from layoutcalc.analysis.baseline import Baseline
from layoutcalc.analysis.coverage import Coverage, Item
from layoutcalc.model.errors import InputError
from layoutcalc.model.homes import Home
from layoutcalc.model.layouts import TypeLayout
from layoutcalc.model.names import full_name, is_glob
from layoutcalc.model.platforms import Platform
from layoutcalc.model.types import NamedType
from layoutcalc.sources.library import Library
from layoutcalc.sources.selection import matches
from layoutcalc.workflows.builds import Builds
from layoutcalc.workflows.choosing import Chooser
from layoutcalc.workflows.following import Following
from layoutcalc.workflows.remembered import RememberedPlatforms
from layoutcalc.workflows.session import Choice, Job, Session


class GateScope:
    def __init__(self, session: Session, choice: Choice, baseline: Baseline | None, keeps_builds_apart: bool) -> None:
        """A baseline needs `keeps_builds_apart`, even before it exists, or one build would meet another's entries."""
        self.session = session
        self.choice = choice
        self.baseline = baseline
        self.coverage = Coverage()
        self.checked: dict[tuple[NamedType, Platform], TypeLayout] = {}
        self.required: set[TypeLayout] = set()
        """The results that something was to be held to, and that therefore fail if they cannot be worked out."""
        self.ruled: set[TypeLayout] = set()
        """The results that an `[expect]` table picks, whether or not it asks anything of them on their platforms."""
        self.unchecked_entries: set[tuple[Item, Platform]] = set()
        """Those of the baseline whose types cannot be worked out now."""
        self.left_out: dict[Library, str] = {}
        """The inputs that are for none of the platforms that were named, and why."""
        self.has_idle_overrides = False
        """Whether a rule has figures for a platform that the command line has left out."""
        self.chooser = Chooser(
            session, choice, lambda library, home: self._of_its_build(self.remembered, library, home)
        )
        self._builds, self._keeps_builds_apart = Builds(session), keeps_builds_apart
        self.remembered = RememberedPlatforms(self._builds, choice, baseline) if baseline else None
        self.patterns = choice.patterns or (baseline.patterns if baseline else ())
        """Without `--type`, those that the baseline was written for."""
        self.excluded = [*choice.excluded, *(baseline.excluded if baseline and not choice.patterns else ())]
        added = baseline.added if baseline and not self.patterns else []
        self.following = Following(session, self.chooser, self.patterns, self.excluded, added)
        self.jobs = self._jobs(added)
        self.names_types = bool(self.patterns or added)
        """Whether the jobs may hold closed generics that no input uses."""

    def platforms(self, library: Library, home: Home) -> Sequence[Platform]:
        """Those that rules run on."""
        return self._wanted(self.remembered, library, home)

    def would_widen(self, baseline: Baseline) -> bool:
        """Whether a run with this baseline would put some input on a platform that this run has not."""
        remembered = RememberedPlatforms(self._builds, self.choice, baseline)
        for member in (each for each in self.chooser.members if each.library.names):
            then = self._of_its_build(remembered, member.library, member.source.home_of(member.library))
            if not set(then).issubset(self.chooser.platforms(member)):
                return True
        return False

    def _wanted(self, remembered: RememberedPlatforms | None, library: Library, home: Home) -> list[Platform]:
        try:
            return (remembered.of(library, home) if remembered else []) or self.session.platforms(home, self.choice)
        except InputError:
            if not (remembered and remembered.is_for_others(library)):
                raise
            self.left_out[library] = "it does not run on these targets"
            return []

    def _of_its_build(self, remembered: RememberedPlatforms | None, library: Library, home: Home) -> list[Platform]:
        """A runtime that is named is for the build that targets it, if there is one."""
        wanted, applies = self._wanted(remembered, library, home), self._keeps_builds_apart and self.choice.runtimes
        others = self._builds.runtimes_of_others(library, home) if applies else ()
        own = [each for each in wanted if each.runtime.name not in others]
        if wanted and not own:
            self.left_out[library] = "another build is for this runtime"
        return own

    def run(self, jobs: Iterable[Job]) -> list[TypeLayout]:
        """Every check goes through here, so that each layout is one object, and is held to loading."""
        results = (result for job in jobs for result in self.session.run(job))
        return [self.checked.setdefault((result.type, result.platform), result) for result in results]

    def _jobs(self, added: Sequence[str]) -> list[Job]:
        """A remembered pattern that no longer picks a type is no error: its types show up as drift."""
        chooser = self.chooser
        if self.patterns:
            typed = filterfalse(chooser.names_only_static_classes, self.choice.patterns)
            patterns = (
                [*typed, *self._remembered_names()] if self.choice.patterns else filter(chooser.has, self.patterns)
            )
            chosen = chooser.picked(patterns)
        else:
            chosen = chooser.picked(filter(chooser.has, added), beside=chooser.everything(with_included=True))
        exclusions = chooser.exclusions(self.excluded[len(self.choice.excluded) :])
        jobs = [
            replace(job, types=self.following.worth_following(chooser.without(job.types, exclusions), job.platforms[0]))
            for job in chooser.jobs_of(chosen)
        ]
        return [job for job in jobs if job.types]

    def _remembered_names(self) -> Iterator[str]:
        """A glob also picks the closed generics that the baseline was given by name."""
        chooser, baseline = self.chooser, self.baseline
        for name in filterfalse(is_glob, (*baseline.added, *baseline.patterns)) if baseline else ():
            picked = (type for types in chooser.picked([name]).values() for type in types) if chooser.has(name) else ()
            if any(matches(pattern, full_name(type)) for type in picked for pattern in self.choice.patterns):
                yield name
