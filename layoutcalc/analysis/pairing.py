"""Finds each type again in another build, or in a baseline."""

import os
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from itertools import product
from pathlib import Path
from typing import NamedTuple, TypeVar

from layoutcalc.model.identity import Identity
from layoutcalc.sources.library import Library

Held = TypeVar("Held")


class TypeKey(NamedTuple):
    """An identity, in the form that is stored."""

    name: str
    assembly: str
    argument_assemblies: tuple[str, ...] = ()
    """Given only where one of them is another than the type's own."""
    build: str = ""
    """The end of its file's path, where several inputs have a type of this identity."""


def key_of(identity: Identity) -> TypeKey:
    own, *others = identity.assemblies
    return TypeKey(str(identity), own, tuple(others) if any(each != own for each in others) else ())


def address(library: Library) -> str:
    """A project's builds share their file, and differ in their runtimes."""
    home = library.home
    return Path(os.path.normpath(library.path.absolute())).as_posix() + (
        f"/{'+'.join(home.runtimes)}" if home.other_builds else ""
    )


def is_build(library: Library, build: str) -> bool:
    return f"/{address(library)}".endswith(f"/{build}")


def build_names(libraries: Sequence[Library]) -> list[str]:
    """The shortest ends of their addresses that tell them apart, which are the same in every checkout."""
    addresses = [address(each).split("/") for each in libraries]
    distinct = len(set(map(tuple, addresses)))
    length = next(
        n for n in range(1, max(map(len, addresses)) + 1) if len({(*it[-n:],) for it in addresses}) == distinct
    )
    return ["/".join(each[-length:]) for each in addresses]


def keyed(found: Iterable[tuple[TypeKey, Library, Held]]) -> dict[TypeKey, Held]:
    """Gives each of several types that share an identity the name of its build, so that none hides another."""
    groups: dict[TypeKey, list[tuple[Library, Held]]] = {}
    for key, library, value in found:
        groups.setdefault(key, []).append((library, value))
    result = {key: group[0][1] for key, group in groups.items() if len(group) == 1}
    for key, group in groups.items() if len(result) < len(groups) else ():
        for build, (_, value) in zip(build_names([each for each, _ in group]), group) if group[1:] else ():
            while key._replace(build=build) in result:  # as two `file` types may be, in files of one name
                build += "'"
            result[key._replace(build=build)] = value
    return result


_LOOSER_KEYS: tuple[Callable[[TypeKey], Hashable], ...] = (
    lambda key: (key.name, key.build),
    lambda key: key[:3],
    lambda key: key.name,
)


def pair_up(
    old: Mapping[TypeKey, Held], new: Mapping[TypeKey, Held], runs_on: Callable[[Held], Hashable] = lambda _: None
) -> Iterator[tuple[TypeKey | None, TypeKey | None]]:
    """By the whole key or, where that leaves no doubt, without its assembly or its build: a file may be renamed."""
    partners = {key: key for key in new if key in old}
    left, right = [key for key in old if key not in new], [key for key in new if key not in old]
    for loosen, by_platform in product(_LOOSER_KEYS, (False, True)):
        ours, theirs = (
            _only_ones({key: (loosen(key), by_platform and runs_on(side[key])) for key in keys})
            for side, keys in ((old, left), (new, right))
        )
        partners |= {key: ours[loose] for loose, key in theirs.items() if loose in ours}
        taken = set(partners.values()) if left else set()
        left, right = [key for key in left if key not in taken], [key for key in right if key not in partners]
    yield from ((partners.get(key), key) for key in new)
    yield from ((key, None) for key in left)


def _only_ones(loose_keys: Mapping[TypeKey, Hashable]) -> dict[Hashable, TypeKey]:
    groups: dict[Hashable, list[TypeKey]] = {}
    for key, loose in loose_keys.items():
        groups.setdefault(loose, []).append(key)
    return {loose: group[0] for loose, group in groups.items() if len(group) == 1}
