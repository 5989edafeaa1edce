"""Loads types and lays them out. The commands are built on it too."""

import gc
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from msgspec import Struct

from layoutcalc.analysis.advice import Advice, advise
from layoutcalc.layout.calculator import Calculator
from layoutcalc.model.errors import InputError, Problem
from layoutcalc.model.layouts import TypeLayout
from layoutcalc.model.names import is_compiler_made
from layoutcalc.model.platforms import Platform, choose_platforms, host_target, runtime_names, target_names
from layoutcalc.model.runtimes import nearest_runtime
from layoutcalc.model.types import NamedType
from layoutcalc.sources.inputs import Loader, PathArgument, Source
from layoutcalc.sources.scope import Scope
from layoutcalc.sources.selection import select

if TYPE_CHECKING:
    from layoutcalc.heap.allocations import Allocation

Words = str | Iterable[str]


class Job(Struct):
    """The chosen types of one file, and the platforms to lay them out for."""

    source: Source
    types: Sequence[NamedType]
    platforms: Sequence[Platform]

    def on(self, platforms: Sequence[Platform]) -> "Job":
        return Job(self.source, self.types, platforms)


class Choice(NamedTuple):
    """What `--type`, `--target` and `--runtime` ask for."""

    patterns: Sequence[str]
    targets: Sequence[str]
    runtimes: Sequence[str]

    def follows(self, name: str) -> bool:
        """Whether a type is followed from one build to the next, as a compiler-made one is only when named."""
        return not is_compiler_made(name) or any(map(is_compiler_made, self.patterns))


def platforms_of(jobs: Iterable[Job]) -> list[Platform]:
    return list(dict.fromkeys(platform for job in jobs for platform in job.platforms))


class Types:
    """Loaded specs and assemblies."""

    def __init__(self, sources: Sequence[Source], problems: Iterable[Problem] = ()) -> None:
        self.sources = sources
        self.problems = list(problems)
        """What is wrong with the files that had to be left out."""
        self.notes: dict[str, None] = {}
        """Choices that were made on the user's behalf, such as the nearest modelled runtime."""
        self._calculators: dict[Platform, Calculator] = {}

    def layouts(self, types: Words = (), *, target: Words = (), runtime: Words = ()) -> list[TypeLayout]:
        """One result for each type and platform. With no `types`, every type that the files declare."""
        earlier = len(self.problems)
        with _python_gc_paused():
            results = [result for job in self.jobs(types, target, runtime) for result in self.run(job)]
        if self.problems[earlier:]:
            raise InputError(*self.problems[earlier:])
        return results

    def layout(self, type: str, *, target: str = "", runtime: str = "") -> TypeLayout:
        """The one type with this name, on one platform."""
        results = self.layouts(type, target=target, runtime=runtime)
        if len(results) != 1:
            found = ", ".join(f"{each.name} on {each.platform}" for each in results[:4])
            raise InputError.of(f"`{type}` has {len(results)} layouts: {found}", "name one type, target and runtime")
        return results[0]

    def advice(self, result: TypeLayout) -> Advice | None:
        """The field order that makes the type smallest, or None when no order saves anything."""
        return advise(result, self.calculator(result.platform).managed)

    def allocations(
        self,
        expression: str,
        *,
        target: Words = (),
        runtime: Words = (),
        grow: bool = False,
        count: int | None = None,
        loh_threshold: int | None = None,
        stack_size: int | None = None,
    ) -> "list[Allocation]":
        """What an expression such as `int[1000]` allocates, on each platform."""
        from layoutcalc.heap.allocations import Allocator
        from layoutcalc.heap.expressions import parse_expression
        from layoutcalc.heap.sizes import HeapSizes

        parsed = parse_expression(expression, self._all_names)
        if grow and count is not None:
            raise InputError.of("growing a collection and counting instances do not go together", "use one of them")
        platforms = [each for source in self.sources for each in self.platforms(source, target, runtime)]
        sizes = (HeapSizes(self.calculator(each), loh_threshold) for each in dict.fromkeys(platforms))
        return [Allocator(each, stack_size).allocate(parsed, grow, count) for each in sizes]

    def has(self, pattern: str) -> bool:
        """Whether a name, glob or closed generic picks any type."""
        try:
            return bool(select(self.sources, pattern))
        except InputError:
            return False

    def require(self, pattern: str) -> None:
        """Raises InputError, with a suggestion, unless the pattern picks a type."""
        select(self.sources, pattern)

    def note(self, text: str) -> None:
        self.notes[text] = None

    def jobs(self, types: Words = (), target: Words = (), runtime: Words = ()) -> list[Job]:
        chosen: dict[Source, dict[NamedType, None]] = {source: {} for source in self.sources}
        patterns = _listed(types)
        for pattern in patterns:
            for source, found in select(self.sources, pattern).items():
                chosen[source] |= dict.fromkeys(found)
        jobs = []
        for source, selected in chosen.items():
            try:
                wanted = list(selected) if patterns else source.types()
            except InputError as error:
                self.problems += error.problems
                continue
            if wanted:
                jobs.append(Job(source, wanted, self.platforms(source, target, runtime)))
        return jobs

    def run(self, job: Job) -> Iterator[TypeLayout]:
        """A file that turns out to be damaged or past a limit adds to `problems` and gives no more results."""
        calculators = [self.calculator(platform) for platform in job.platforms]
        try:
            for type in job.types:
                for calculator in calculators:
                    yield calculator.lay_out(type)
        except InputError as error:
            self.problems += error.problems

    def run_on(self, jobs: Iterable[Job], platform: Platform) -> list[TypeLayout]:
        return [result for job in jobs for result in self.run(job.on([platform]))]

    def calculator(self, platform: Platform) -> Calculator:
        return self._calculators.get(platform) or self._calculators.setdefault(platform, Calculator(platform))

    def platforms(self, source: Source, target: Words = (), runtime: Words = ()) -> list[Platform]:
        """Those asked for, else the spec's, else this machine and the assembly's target framework."""
        spec = source.spec
        asked_targets, asked_runtimes = target_names(_listed(target)), runtime_names(_listed(runtime))
        targets = asked_targets or (spec.targets if spec else ())
        runtimes = asked_runtimes or (spec.runtimes if spec else ()) or self._own_runtime(source)
        try:
            platforms = choose_platforms(targets, runtimes)
        except InputError as error:
            if spec is None or not spec.runtimes or asked_runtimes or asked_targets:
                raise
            raise error.at(spec.document.locate("", "", "runtimes")) from None
        for platform in platforms:
            if not targets and platform.target != host_target():
                self.note(f"{platform.runtime.name} does not run on this machine; using {platform.target.name}")
        for core in source.assemblies:
            if core.module.is_core_library and not all(map(core.is_built_for, platforms)):
                self.note(f"{core.path.name} is one platform's build; others' types may differ")
        return platforms

    @cached_property
    def _all_names(self) -> Scope:
        """Every file's types on an equal footing, so that a name that two of them declare is ambiguous."""
        if len(self.sources) == 1:
            return self.sources[0].scope
        nothing = Loader().from_text("", "").scope
        return Scope(nothing.own, [each for source in self.sources for each in source.libraries], nothing.framework)

    def _own_runtime(self, source: Source) -> tuple[str, ...]:
        for assembly in source.assemblies:
            if assembly.framework:
                nearest = nearest_runtime(assembly.framework).name
                if nearest != assembly.framework:
                    self.note(f"{assembly.framework} is not modelled; using the nearest that is, {nearest}")
                return (nearest,)
        return ()


def load(*inputs: PathArgument, references: Iterable[PathArgument] = ()) -> Types:
    """Reads specs, assemblies and folders of them. With no input, only framework types can be named."""
    types = load_what_can_be(inputs, references)
    if types.problems:
        raise InputError(*types.problems)
    return types


def loads(spec: str) -> Types:
    """Reads a spec from a string. Its includes are relative to the working directory."""
    return Types([Loader().from_text(spec, "spec.toml")])


def load_what_can_be(inputs: Sequence[PathArgument], references: Iterable[PathArgument] = ()) -> Types:
    loader = Loader(references)
    with _python_gc_paused():
        sources = loader.load(inputs) if inputs else [loader.from_text("", "framework")]
    return Types(sources, loader.problems)


@contextmanager
def _python_gc_paused() -> Iterator[None]:
    """This work makes many objects and no garbage, and Python's collector would spend a third of the time on it."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def _listed(words: Words) -> list[str]:
    return [word for word in ([words] if isinstance(words, str) else words) if word]
