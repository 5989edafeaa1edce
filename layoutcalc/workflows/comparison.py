"""Pairs up the layouts that `diff` compares."""

from collections.abc import Iterator, Sequence

from msgspec import Struct
from msgspec.structs import replace

from layoutcalc.analysis.differences import Difference, Version, difference
from layoutcalc.analysis.pairing import TypeKey, key_of, keyed, pair_up
from layoutcalc.model.errors import InputError
from layoutcalc.model.identity import identity_of
from layoutcalc.model.names import full_name
from layoutcalc.model.platforms import Platform
from layoutcalc.model.types import NamedType, TypeDef
from layoutcalc.sources.library import Library
from layoutcalc.workflows.choosing import Chooser
from layoutcalc.workflows.following import Following, not_found
from layoutcalc.workflows.session import Choice, Session

Pair = tuple[Platform, Platform]


class Comparison(Struct):
    differences: list[Difference]
    types: int
    platforms: list[Platform]


class _Followed(Struct):
    type: NamedType
    platforms: Sequence[Platform]
    is_borrowed: bool = False


def compare(old: Session, new: Session | None, choice: Choice) -> Comparison:
    """With one input, compares its first platform with each of the others."""
    before = _Side(old, choice)
    after = _Side(new, choice) if new else before
    for pattern in choice.patterns:
        if not (before.has(pattern) or after.has(pattern)):  # a type may be in only one of two inputs
            before.chooser.picked([pattern])
    if new is None and len(before.platforms) < 2:
        hint = "name a second input, or two platforms: --target win-x64,win-x86 or --runtime net8.0,net10.0"
        raise InputError.of("there is nothing to compare with", hint)
    found: list[Difference] = []
    platforms: dict[Platform, None] = {}
    for left, right in pair_up(before.types, after.types, lambda each: tuple(each.platforms)):
        one, two = left and before.types[left], right and after.types[right]
        for pair in _pairs(before, after, one or None, two or None):
            platforms |= dict.fromkeys(pair)
            result = difference(before.version(one or None, pair[0]), after.version(two or None, pair[1]), pair)
            if result and (result.status == "changed" or not any(each and each.is_borrowed for each in (one, two))):
                found.append(result)
            elif result and (key := left or right) and (after if left else before).may_have_missed(key.assembly):
                found.append(replace(result, status="unknown", reason=not_found(key.assembly)))
    return Comparison(found, len(before.types), list(platforms or before.platforms))


class _Side:
    def __init__(self, session: Session, choice: Choice) -> None:
        self._session = session
        self.chooser = Chooser(session, replace(choice, patterns=()))
        self._following = Following(session, self.chooser, choice.patterns, choice.excluded)
        members = [each for each in self.chooser.members if each.library.names] or self.chooser.members
        self.platforms = list(dict.fromkeys(it for member in members for it in self.chooser.platforms(member)))
        self.types = keyed(self._followed(choice.patterns))

    def has(self, pattern: str) -> bool:
        generics = (each for it in self._session.libraries for each in self._following.open_generics(it))
        return self.chooser.has(pattern) or any(generics)

    def may_have_missed(self, assembly: str) -> bool:
        return self.chooser.instantiations.may_have_missed(assembly)

    def version(self, followed: _Followed | None, platform: Platform) -> Version | None:
        if followed is None:
            return None
        if isinstance(followed.type, TypeDef) and followed.type.parameters:
            return followed.type
        return self._session.calculator(platform).lay_out(followed.type)

    def _followed(self, patterns: Sequence[str]) -> Iterator[tuple[TypeKey, Library, _Followed]]:
        chooser, following = self.chooser, self._following
        chosen = chooser.picked(filter(chooser.has, patterns)) if patterns else chooser.everything(with_included=True)
        for job in chooser.jobs_of(chosen):
            for type in following.worth_following(job.types, job.platforms[0]):
                if not following.is_passed_over(full_name(type)):
                    followed = _Followed(type, job.platforms, following.is_borrowed(type))
                    yield key_of(identity_of(type, job.platforms[0])), job.library, followed
        for member in {each.library: each for each in chooser.members}.values():
            platforms = chooser.platforms(member)
            for generic in following.open_generics(member.library) if platforms else ():
                yield key_of(identity_of(generic, platforms[0])), member.library, _Followed(generic, platforms)


def _pairs(before: _Side, after: _Side, one: _Followed | None, two: _Followed | None) -> list[Pair]:
    if before is after:
        own = one.platforms if one and (one.platforms[1:] or one.is_borrowed) else before.platforms
        return [(own[0], other) for other in own[1:]]
    old, new = one.platforms if one else before.platforms, two.platforms if two else after.platforms
    same_targets = [each.target for each in old] == [each.target for each in new]
    if set(old) != set(new) and (same_targets or len(old) == len(new) == 1):
        return list(zip(old, new))  # each build on its own platform
    return [(each, each) for each in dict.fromkeys([*(old if one else ()), *(new if two else ())])]
