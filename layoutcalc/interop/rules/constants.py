"""Which C constant a .NET one stands for, and whether their values agree."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence

from layoutcalc.interop.foreign import Enumeration, Number
from layoutcalc.interop.names import Prefixed, shared_words, words
from layoutcalc.model.methods import Constant

Counterparts = dict[str, tuple[str, Number]]
"""By the .NET name: C's name, and its value."""

_SAYS_NOTHING = frozenset({"flag", "flags", "type", "types", "kind", "enum", "constants", "consts", "native", "e", "t"})
_COUNTS = frozenset({"max", "maximum", "count", "last"})
_ENOUGH_TO_AGREE = 3


def same_value(ours: Constant, theirs: Number) -> bool:
    """The values are equal, or are the signed and the unsigned reading of the same bits."""
    low, high = sorted((ours.value, theirs.value))
    sizes = [ours.size] if ours.value < 0 and ours.size > theirs.size else [ours.size, theirs.size]
    return low == high or any(high - low == 1 << 8 * size and 0 < -low <= high for size in sizes)


def system_count(name: str, theirs: Number) -> bool:
    """The last enumerator of a system's enum may differ if it only counts the others, which each version adds to."""
    return theirs.is_system and theirs.is_last and not _COUNTS.isdisjoint(words(name))


def enumerators(members: Sequence[Constant], enumeration: Enumeration) -> Counterparts:
    """A member of an enum stands for the enumerator that has its name after the prefix of the C enum."""
    found, votes = Prefixed(enumeration.values).candidates([each.name for each in members])
    shared = "".join(shared_words(enumeration.values))
    offers = [(prefix, member, name) for member in members for prefix, name in found[member.name].items()]
    most = max(votes.values(), default=0)
    counterparts: Counterparts = {}
    taken = set()
    for prefix, member, name in sorted(offers, key=lambda each: (bool(each[0]), -votes[each[0]], len(each[0]))):
        number = enumeration.number(name)
        is_trusted = shared.startswith(prefix) or votes[prefix] == most or same_value(member, number)
        if is_trusted and member.name not in counterparts and name not in taken:
            counterparts[member.name] = (name, number)
            taken.add(name)
    return counterparts


def worth_probing(groups: Iterable[Sequence[Constant]], offered: Mapping[str, bool]) -> Iterator[str]:
    """The macros that any of these rules may ask for. `offered` says whether each is a system header's."""
    own = Prefixed(name for name, is_system in offered.items() if not is_system)
    for members in groups:
        names = [each.name for each in members]
        yield from (name for name in names if name in offered)
        yield from (name for each in own.candidates(names)[0].values() for name in each.values())


class LooseConstants:
    """Pairs `const` fields, and enums for which C has no enum, with a header's macros and enumerators."""

    def __init__(self, numbers: Mapping[str, Number], library_prefixes: Collection[str]) -> None:
        self._numbers = numbers
        self._own = Prefixed(name for name, number in numbers.items() if not number.is_system)
        self._library_prefixes = library_prefixes

    def counterparts(self, owner: str, members: Sequence[Constant], is_enum: bool, is_bound: bool) -> Counterparts:
        """`is_bound` is for a class that has imports, and for an enum that one of them takes."""
        family = self.by_family(owner, members)
        found = family if is_enum else self.by_loose_name(members, is_bound) | family
        # `WRAP_REPEAT` may be C's `RL_WRAP_REPEAT`, like the constants beside it, though C has a `WRAP_REPEAT` too.
        doubtful = [each for each in members if not _agreeing([each], family)]
        exact = self.by_exact_name(members, is_enum, is_bound)
        return found | {each.name: exact[each.name] for each in doubtful if each.name in exact}

    def by_exact_name(self, members: Sequence[Constant], is_enum: bool, is_bound: bool) -> Counterparts:
        """A constant stands for the one of its very name, if that is written as C's are.

        An enum that only borrows the system's names, as a portable list of error codes does, is left alone.
        """
        named = [each for each in members if each.name in self._numbers and _looks_like_c(each.name)]
        if 2 * len(named) <= len(members):  # among other names, `DELETE` need not be the system's
            named = [each for each in named if not self._is_a_chance_namesake(each)]
        found = {each.name: (each.name, self._numbers[each.name]) for each in named}
        is_borrowed = is_enum and not is_bound and all(number.is_system for _, number in found.values())
        return {} if is_borrowed and 2 * _agreeing(named, found) <= len(named) else found

    def _is_a_chance_namesake(self, member: Constant) -> bool:
        number = self._numbers[member.name]
        return number.is_system and "_" not in member.name and not same_value(member, number)

    def by_loose_name(self, members: Sequence[Constant], is_bound: bool) -> Counterparts:
        """`MaxJobs` stands for `MAX_JOBS`, also after the prefix of the library's functions."""
        found = {}
        for member in members:
            if is_bound or len(words(member.name)) > 1:
                offers = self._own.ending_in(member.name)
                prefix = next((each for each in ("", *self._library_prefixes) if each in offers), None)
                if prefix is not None:
                    found[member.name] = (offers[prefix], self._numbers[offers[prefix]])
        return found

    def by_family(self, owner: str, members: Sequence[Constant]) -> Counterparts:
        """Members stand for the constants of one prefix, if it spells their type's name or most values agree."""
        offers, votes = self._own.candidates([each.name for each in members])
        telling = "".join(each for each in words(owner) if each not in _SAYS_NOTHING).removesuffix("s")
        for prefix, count in votes.most_common():
            found = {name: (its[prefix], self._numbers[its[prefix]]) for name, its in offers.items() if prefix in its}
            stem = prefix.removesuffix("s").removesuffix("flag").removesuffix("type")
            is_named = bool(telling) and stem in (telling, *(each + telling for each in self._library_prefixes))
            agreeing = _agreeing(members, found)
            if is_named or (agreeing >= _ENOUGH_TO_AGREE and 2 * agreeing > max(count, len(members) // 2)):
                return found
        return {}


def _looks_like_c(name: str) -> bool:
    return "_" in name or name.isupper()


def _agreeing(members: Sequence[Constant], found: Counterparts) -> int:
    return sum(each.name in found and same_value(each, found[each.name][1]) for each in members)
