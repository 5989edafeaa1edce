"""One run's inputs, the types chosen from them, and the platforms that those are laid out for."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import replace

from layoutcalc.layout.calculator import Calculator
from layoutcalc.model.errors import InputError, Problem
from layoutcalc.model.homes import Home, platforms_for
from layoutcalc.model.layouts import Layout, TypeLayout
from layoutcalc.model.platforms import Platform, host_target
from layoutcalc.model.spellings import implied_targets, runtime_names, target_names
from layoutcalc.model.types import NamedType
from layoutcalc.sources.by_method import is_async
from layoutcalc.sources.inputs import Loader, PathArgument, Settings
from layoutcalc.sources.library import Library

if TYPE_CHECKING:
    from layoutcalc.analysis.advice import Advice, Adviser, Review
    from layoutcalc.interop.gpu.verdicts import Packed

_Learnt = tuple[list[Problem], dict[str, None], set[Path]]


class Choice(Struct, frozen=True, kw_only=True):
    """What `--type`, `--exclude`, `--target` and `--runtime` ask for. The names of platforms have been checked."""

    patterns: Sequence[str] = ()
    excluded: Sequence[str] = ()
    targets: Sequence[str] = ()
    runtimes: Sequence[str] = ()

    @classmethod
    def of(
        cls, patterns: Sequence[str], excluded: Sequence[str], targets: Sequence[str], runtimes: Sequence[str]
    ) -> "Choice":
        """Takes platforms as they were typed. Raises InputError."""
        named = target_names(targets) or implied_targets(runtimes, host_target())
        return cls(patterns=patterns, excluded=excluded, targets=named, runtimes=runtime_names(runtimes))

    @property
    def names_platforms(self) -> bool:
        return bool(self.targets or self.runtimes)

    def admits(self, platform: Platform) -> bool:
        """Whether it names the platform's target and its runtime, or leaves them open."""
        sides = (self.targets, platform.target), (self.runtimes, platform.runtime)
        return all(not names or it.name in names or (it.in_all and "all" in names) for names, it in sides)


class Job(Struct):
    """Some types of one library, and the platforms to lay them out for."""

    source: Library
    """The input that is the library, or includes it."""
    library: Library
    types: Sequence[NamedType]
    platforms: Sequence[Platform]

    @property
    def layouts(self) -> int:
        return len(self.types) * len(self.platforms)

    def on(self, platforms: Sequence[Platform]) -> "Job":
        return replace(self, platforms=platforms)


def platforms_of(jobs: Iterable[Job]) -> list[Platform]:
    return list(dict.fromkeys(platform for job in jobs for platform in job.platforms))


class Session:
    def __init__(self, loader: Loader, sources: Sequence[Library], vector_width: int | None = None) -> None:
        self.sources = sources
        self.problems = loader.problems
        """What is wrong with the files that had to be left out. Source adds to them as late as it is parsed."""
        self.notes = loader.notes
        """Choices that were made on the user's behalf, such as the nearest modelled runtime."""
        self.vector_width = vector_width
        self._loader = loader
        self._calculators: dict[tuple[Platform, int | None], Calculator] = {}
        self._advisers: dict[Platform, Adviser] = {}

    @classmethod
    def open(
        cls, inputs: Sequence[PathArgument], settings: Settings | None = None, vector_width: int | None = None
    ) -> "Session":
        """Carries on past bad files. With no input, only framework types can be named."""
        loader = Loader(settings)
        return cls(loader, loader.load(inputs) if inputs else [loader.from_text("", "framework")], vector_width)

    def afresh(self) -> "Session":
        """The same inputs, for a run that may change the settings, as a baseline's vector width does."""
        session = Session(self._loader, self.sources, self.vector_width)
        session._calculators = self._calculators
        return session

    @cached_property
    def libraries(self) -> list[Library]:
        """The inputs, and all that they include."""
        return list(dict.fromkeys(library for source in self.sources for library in source.libraries))

    @property
    def files_read(self) -> set[Path]:
        return self._loader.files_read

    def has_read(self, paths: Iterable[Path]) -> None:
        """For files that are no library, such as headers, so that no output replaces them."""
        self._loader.has_read(paths)

    def libraries_for(self, namespace: str, platform: Platform) -> list[Library]:
        """Those that are no input, but may declare a namespace's types: beside one, referenced, or installed."""
        folders = list(dict.fromkeys(each.path.parent for each in self.libraries))
        return list(self._loader.assemblies.named_after(namespace, folders, platform))

    def note(self, text: str) -> None:
        self.notes[text] = None

    def platforms(self, home: Home, choice: Choice) -> list[Platform]:
        chosen = platforms_for(home, choice.targets, choice.runtimes)
        self.notes |= dict.fromkeys(chosen.notes)
        return chosen.platforms

    def calculator(self, platform: Platform) -> Calculator:
        key = (platform, self.vector_width)
        if key not in self._calculators:
            calculator = Calculator(*key)
            for other in self._calculators.values():
                calculator.share_with(other)
            self._calculators[key] = calculator
        return self._calculators[key]

    def run(self, job: Job, problems: list[Problem] | None = None) -> Iterator[TypeLayout]:
        """A file that turns out to be damaged or past a limit adds to the `problems`, and gives no more results."""
        calculators = [self.calculator(platform) for platform in job.platforms]
        try:
            for type in job.types:
                for calculator in calculators:
                    yield calculator.lay_out(type)
        except InputError as error:
            (self.problems if problems is None else problems).extend(error.problems)

    def learnt(self) -> _Learnt:
        """What a helper process must hand back, since reading as late as needed adds to these."""
        return self.problems, self.notes, self._loader.files_read

    def learn(self, learnt: _Learnt) -> None:
        problems, notes, files = learnt
        self.problems[:] = dict.fromkeys([*self.problems, *problems])
        self.notes |= notes
        self.has_read(files)

    def forget_layouts(self) -> None:
        """Any that is needed again is worked out again."""
        for calculator in self._calculators.values():
            calculator.forget()
        for adviser in self._advisers.values():
            adviser.forget_layouts()

    def run_on(self, jobs: Iterable[Job], platform: Platform) -> list[TypeLayout]:
        """Of several builds of one library, only those that run on the platform, if any does."""
        jobs = list(jobs)
        at_home = {job.library.name for job in jobs if platform in job.platforms}
        wanted = (job for job in jobs if platform in job.platforms or job.library.name not in at_home)
        return [result for job in wanted for result in self.run(job.on([platform]))]

    def adviser(self, platform: Platform) -> "Adviser":
        if platform not in self._advisers:
            from layoutcalc.analysis.advice import Adviser

            beside = next(iter(self._advisers.values()), None)
            self._advisers[platform] = Adviser(self.calculator(platform), self.libraries, beside)
        return self._advisers[platform]

    def advice(self, result: TypeLayout) -> "Advice | None":
        return self.adviser(result.platform).advice(result)

    def review(self, result: TypeLayout) -> "Review":
        return self.adviser(result.platform).review(result)

    def suspended_size(self, result: TypeLayout) -> int | None:
        """What one suspended call allocates, if the type is an async method's state machine."""
        if not is_async(result.definition):
            return None
        from layoutcalc.heap.suspension import suspended_size

        return suspended_size(result.type, self.calculator(result.platform))

    def packed(self, rules: str, result: TypeLayout, managed: Layout) -> "Packed":
        from layoutcalc.interop.gpu.verdicts import packed

        return packed(managed, rules, self.calculator(result.platform))
