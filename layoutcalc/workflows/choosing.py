"""Turns what the user asked for into jobs: each chosen type once on each of its platforms."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property, partial
from itertools import chain
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from layoutcalc.model.errors import InputError
from layoutcalc.model.homes import Home
from layoutcalc.model.identity import identity_of
from layoutcalc.model.names import some_of
from layoutcalc.model.platforms import Platform, every_platform
from layoutcalc.model.types import Instance, NamedType
from layoutcalc.sources.library import Library
from layoutcalc.sources.selection import Member, Selection, matches, select
from layoutcalc.workflows.session import Choice, Job, Session

if TYPE_CHECKING:
    from layoutcalc.analysis.instantiations import Instantiations

PlatformRule = Callable[[Library, Home], Sequence[Platform]]
Found = TypeVar("Found")
_Taken = dict[Library, list[Job]]


class Part(NamedTuple):
    """The jobs of one library."""

    first: Sequence[Job]
    later: Callable[[], Sequence[Job]] = tuple
    """Those for the closed generics that it uses. Each part's must be asked for in turn."""


class Chooser:
    def __init__(self, session: Session, choice: Choice, platforms: PlatformRule | None = None) -> None:
        self._session = session
        self._choice = choice
        self._platform_rule = platforms or (lambda _, home: session.platforms(home, choice))
        self.members = [Member(source, each) for source in session.sources for each in source.libraries]
        self._platforms: dict[Member, Sequence[Platform]] = {}
        self._picks: dict[str, set[object]] = {}
        self._in_use: dict[Member, dict[Instance, tuple[Platform, ...]]] = {}

    def jobs(self, with_generics: bool = True) -> list[Job]:
        """A spec that declares types stands for those alone."""
        patterns = self._choice.patterns
        return self.jobs_of(self.picked(patterns) if patterns else self.everything(False, with_generics))

    def parts(self) -> list[Part]:
        """The same types as `jobs`, for a caller that has work to do while closed generics are being found."""
        if self._choice.patterns:
            return [Part([job]) for job in self.jobs()]
        taken: _Taken = {}
        taken_later: _Taken = {}

        def first(member: Member) -> list[Job]:
            return self.jobs_of({member: declared[member]}, taken)

        def later(member: Member) -> list[Job]:
            return self.jobs_of({member: list(self._unless_damaged(self.in_use, member) or ())}, taken_later)

        declared = self._declared(False, lambda library: library.listed_lazily())
        firsts = {member: self._unless_damaged(first, member) for member in declared}
        return [Part(jobs, partial(later, member)) for member, jobs in firsts.items() if jobs is not None]

    def jobs_of(self, chosen: Mapping[Member, Sequence[NamedType]], taken: _Taken | None = None) -> list[Job]:
        taken = {} if taken is None else taken
        jobs = []
        for member, types in chosen.items():
            earlier = taken.setdefault(member.library, [])
            for job in self._split(member, self.without(types, self.excluded)):
                jobs += (remaining := list(_not_yet_in(earlier, job)))
                earlier += remaining
        return jobs

    def platforms(self, member: Member) -> Sequence[Platform]:
        if member not in self._platforms:
            self._platforms[member] = self._platform_rule(member.library, member.source.home_of(member.library))
        return self._platforms[member]

    def everything(self, with_included: bool, with_generics: bool = True) -> Selection:
        found: Selection = {}
        for member, types in self._declared(with_included, lambda library: library.listed()).items():
            if (closed := self._unless_damaged(self.in_use, member) if with_generics else {}) is not None:
                found[member] = [*types, *closed]
        return found

    def _declared(
        self, with_included: bool, listed: Callable[[Library], Sequence[NamedType]]
    ) -> dict[Member, Sequence[NamedType]]:
        def types_of(member: Member) -> Sequence[NamedType] | None:
            # Where another build serves every chosen runtime, this one need not be read.
            return listed(member.library) if self.platforms(member) or not member.library.home.other_builds else None

        found = {}
        for source in self._session.sources:
            for library in source.libraries:
                if (types := self._unless_damaged(types_of, Member(source, library))) is not None:
                    found[Member(source, library)] = types
                if library is source and types and not with_included:
                    break
        return found

    def _unless_damaged(self, read: Callable[[Member], Found], member: Member) -> Found | None:
        try:
            return read(member)
        except InputError as error:
            self._session.problems += error.problems
            return None

    def picked(self, patterns: Iterable[str], beside: Selection | None = None) -> Selection:
        """Raises InputError, with a suggestion, for a pattern that picks no type."""
        found: Selection = {member: [*(beside or {}).get(member, ())] for member in self.members}
        for pattern in patterns:
            for member, types in select(self._session.sources, pattern, self.in_use).items():
                found[member] += types
        return {member: self._each_once(types) for member, types in found.items() if types}

    def has(self, pattern: str) -> bool:
        try:
            return bool(self.picked([pattern]))
        except InputError:
            return False

    def names_only_static_classes(self, pattern: str) -> bool:
        """They have no layout, but `check` picks imports and constants by the class that declares them."""
        names = ((each.library, name) for each in self.members for name in each.library.names)
        return not self.has(pattern) and any(matches(pattern, name) and it.is_static(name) for it, name in names)

    def picks(self, pattern: str, type: NamedType) -> bool:
        if pattern not in self._picks:
            picked = self.picked([pattern]).values() if self.has(pattern) else ()
            self._picks[pattern] = {self.key(each) for types in picked for each in types}
        return self.key(type) in self._picks[pattern]

    def is_own(self, type: Instance) -> bool:
        """Whether an input declares the generic, as opposed to closing another's over its types."""
        return self.instantiations.owner(type.generic) is not None

    def in_use(self, member: Member) -> dict[Instance, tuple[Platform, ...]]:
        """The closed generics that a library is the first to use, each with the platforms that have it."""
        if member not in self._in_use:
            known = len(cut_off := self.instantiations.cut_off)
            self._in_use[member] = self.instantiations.used_by(member.library, tuple(self.platforms(member)))
            if names := list(cut_off)[known:]:
                lead = "leads" if len(names) == 1 else "lead"
                self._session.note(
                    f"{some_of(names, 3)} {lead} to ever more instantiations, so only the first are listed"
                )
        return self._in_use[member]

    @cached_property
    def instantiations(self) -> "Instantiations":
        from layoutcalc.analysis.instantiations import Instantiations

        return Instantiations(self._session.libraries)

    @cached_property
    def excluded(self) -> set[object]:
        return self.exclusions(self._choice.excluded)

    def exclusions(self, patterns: Iterable[str]) -> set[object]:
        """What `without` leaves out for these patterns."""
        found: set[object] = set()
        for pattern in patterns:
            if self.has(pattern):
                found.update(self.key(type) for types in self.picked([pattern]).values() for type in types)
            elif not self.names_only_static_classes(pattern):
                self._session.note(f"no type matches `{pattern}`, so it excludes nothing")
        return found

    def without(self, types: Sequence[NamedType], exclusions: set[object]) -> Sequence[NamedType]:
        return [each for each in types if self.key(each) not in exclusions] if exclusions else types

    def _each_once(self, types: Sequence[NamedType]) -> list[NamedType]:
        return list({self.key(each): each for each in types}.values())

    def key(self, type: NamedType) -> object:
        """A closed generic that was typed and one that was found in use are made of different links."""
        return identity_of(type, self.any_platform) if isinstance(type, Instance) else type

    @cached_property
    def any_platform(self) -> Platform:
        own = (platform for member in self.members for platform in self.platforms(member))
        return next(chain(own, every_platform()))

    def _split(self, member: Member, types: Sequence[NamedType]) -> list[Job]:
        """A collection's storage may be a type that only some of the runtimes have."""
        platforms = tuple(self.platforms(member)) if types else ()
        narrower = {each: where for each, where in self._in_use.get(member, {}).items() if where != platforms}
        if not narrower:
            return [Job(*member, types, platforms)] if platforms else []
        groups: dict[tuple[Platform, ...], list[NamedType]] = {platforms: []}
        for type in types:
            where = narrower.get(type, platforms) if isinstance(type, Instance) else platforms
            groups.setdefault(where, []).append(type)
        return [Job(*member, group, where) for where, group in groups.items() if group and where]


def _not_yet_in(earlier: Sequence[Job], job: Job) -> Iterator[Job]:
    """A library that is both named and included, or included twice, is still one library."""
    done = {(type, platform) for each in earlier for type in each.types for platform in each.platforms}
    if not done:
        yield job
        return
    groups: dict[tuple[Platform, ...], list[NamedType]] = {}
    for type in job.types:
        groups.setdefault(tuple(each for each in job.platforms if (type, each) not in done), []).append(type)
    yield from (Job(job.source, job.library, types, where) for where, types in groups.items() if where)
