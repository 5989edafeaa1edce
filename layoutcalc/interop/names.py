"""Pairs the names of two languages, which differ in letter case, underscores and prefixes."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from functools import lru_cache
from itertools import takewhile
from typing import Generic, TypeVar

from layoutcalc.model.names import fold, short_name, simple_name, without_arguments
from layoutcalc.model.types import TypeRef

Named = TypeVar("Named")

_WORD = re.compile(r"[A-Z]+(?![^\W\d_A-Z])|[A-Z]?[^\W\d_A-Z]+|\d+")
_NEVER_READ = frozenset({"reserved", "unused", "spare", "filler", "dummy"})
_PADDING = frozenset({"pad", "padding"})


@lru_cache(maxsize=1 << 16)
def words(name: str) -> tuple[str, ...]:
    """`dwHTTPVersion2` as dw, http, version, 2."""
    return tuple(each.lower() for each in _WORD.findall(name))


def loose_field(name: str) -> str:
    return fold(name.removeprefix("m_"))


def loose_type(name: str) -> str:
    """Makes `JobInfo`, `job_info` and `job_info_t` the same."""
    return fold(name.removesuffix("_t"))


def foreign_name(type: TypeRef) -> str:
    """What C or a shader would call a .NET type: its own name, with no namespace, outer type or arguments."""
    return simple_name(without_arguments(short_name(type)))


def mentions_filler(name: str) -> bool:
    """Whether a word of the name says that the field only takes up room. `gamepad` has no such word."""
    is_nameless = name.startswith("_") and all(map(str.isdecimal, words(name)))
    return is_nameless or any(word in _NEVER_READ or word in _PADDING for word in words(name))


def is_only_filler(name: str) -> bool:
    """Whether the name says nothing else, as `_pad2` does and `left_padding` does not."""
    return mentions_filler(name) and all(
        word in _NEVER_READ or word in _PADDING or word.isdecimal() or len(word) <= 2 for word in words(name)
    )


def is_for_alignment(name: str) -> bool:
    return name.startswith("_") and not {"align", "alignment"}.isdisjoint(words(name))


def is_never_read(name: str) -> bool:
    """Whether a foreign member is filler. Padding may be real data, as a text box's is, unless the name is private."""
    is_private = (name.startswith("_") and mentions_filler(name)) or is_for_alignment(name)
    return is_private or is_only_filler(name) or not _NEVER_READ.isdisjoint(words(name))


class Namesakes(Generic[Named]):
    """Finds things by a field's exact name or, failing that, its loose one."""

    def __init__(self, named: Iterable[tuple[str, Named]]) -> None:
        self._exact: dict[str, list[Named]] = {}
        self._loose: dict[str, list[Named]] = {}
        for name, each in named:
            self._exact.setdefault(name, []).append(each)
            self._loose.setdefault(loose_field(name), []).append(each)

    def of(self, name: str) -> list[Named]:
        return self._exact.get(name) or self._loose.get(loose_field(name), [])


def endings(name: str) -> Iterator[tuple[str, str]]:
    """Each way to cut a constant's name into a prefix and the rest, both folded. Flags may end in `_BIT`."""
    whole = words(name)
    for parts in dict.fromkeys([whole, tuple(each for each in whole if each != "bit")]):
        for cut in range(len(parts)):
            yield "".join(parts[:cut]), "".join(parts[cut:])


def shared_words(names: Collection[str]) -> tuple[str, ...]:
    """The words that all the names start with, short of any name's last."""
    columns = takewhile(lambda column: len(set(column)) == 1, zip(*(words(name)[:-1] for name in names)))
    return tuple(column[0] for column in columns)


class Prefixed:
    """Foreign constants, by what is left of their names without a prefix."""

    def __init__(self, names: Iterable[str]) -> None:
        self._by_ending: dict[str, dict[str, str]] = {}
        for name in names:
            for prefix, ending in endings(name):
                self._by_ending.setdefault(ending, {}).setdefault(prefix, name)

    def ending_in(self, name: str) -> dict[str, str]:
        """The constants whose last words are the name's, by their prefixes."""
        return self._by_ending.get("".join(words(name)), {})

    def candidates(self, members: Collection[str]) -> tuple[dict[str, dict[str, str]], Counter[str]]:
        """For each member of an enum, the constants that it may be; and how many members each prefix would serve."""
        shared = len(shared_words(members)) if len(members) > 1 else 0
        found = {it: self.ending_in(it) or self._by_ending.get("".join(words(it)[shared:]), {}) for it in members}
        return found, Counter(prefix for each in found.values() for prefix in each)
