"""Finds the types that the names in a heap histogram may stand for."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache, cached_property, partial
from itertools import islice, product

from layoutcalc.model.errors import NoLayout, unknown
from layoutcalc.model.names import display_name, simple_name, without_arity
from layoutcalc.model.platforms import Platform
from layoutcalc.model.types import (
    OBJECT,
    PRIMITIVES_BY_NAME,
    Array,
    Instance,
    Link,
    Pointer,
    TypeDef,
    TypeRef,
    parts,
)
from layoutcalc.sources.framework.catalogue import catalogue
from layoutcalc.sources.framework.listing import Listing
from layoutcalc.sources.histogram import Tally
from layoutcalc.sources.library import Library
from layoutcalc.sources.runtime_names import RuntimeName

Named = Link | TypeDef
Elsewhere = Callable[[str], Sequence[Library]]
"""Gives the libraries, other than the inputs, that may declare the types of a namespace."""

_MOST_READINGS = 32
_WORD = re.compile(r"[^\W\d][\w.]*+")
_ARITY = re.compile(r"`(\d{1,4})")
_NOT_THE_FRAMEWORKS = r"(?!System\.|Interop\+|Internal\.|Microsoft\.(?:Win32|AspNetCore|Extensions|Net\.Http)\.)[\w<]"
_FOREIGN_HEAD = re.compile(_NOT_THE_FRAMEWORKS)
_FOREIGN_ARGUMENT = re.compile(rf"(?:\w<|, ?+|\[){_NOT_THE_FRAMEWORKS}")
_FOREIGN_QUALIFIED_ARGUMENT = re.compile(rf"\[{_NOT_THE_FRAMEWORKS}")
_BUILT_IN: dict[str, TypeRef] = {**PRIMITIVES_BY_NAME, "System.__Canon": OBJECT}


def is_all_framework(tally: Tally) -> bool:
    """By its name alone, since most of the framework's private types are in no catalogue."""
    name = tally.name
    if _FOREIGN_HEAD.match(name) and not (tally.assembly and _is_framework_assembly(tally.assembly)):
        return False
    return bool(name) and not (_FOREIGN_QUALIFIED_ARGUMENT if "`" in name else _FOREIGN_ARGUMENT).search(name)


@cache
def _is_framework_assembly(name: str) -> bool:
    return name.startswith(("Microsoft.AspNetCore", "Microsoft.Extensions.")) or catalogue().is_framework_assembly(name)


class HeapTypes:
    """Searches the inputs, the types that their closed generics are built from, the catalogue, and then elsewhere."""

    def __init__(
        self,
        libraries: Sequence[Library],
        elsewhere: Elsewhere,
        in_use: Iterable[TypeRef],
        platform: Platform,
        lacks_outer_names: bool,
    ) -> None:
        self._platform = platform
        self._lacks_outer_names = lacks_outer_names
        self._declared: dict[str, list[tuple[Library, str]]] = {}
        for library in libraries:
            for name in library.names:
                for spelling in self._spellings(name):
                    self._declared.setdefault(spelling, []).append((library, name))
        outermost = (name.partition("+")[0] for library in libraries for name in library.names)
        self._words = set(_WORD.findall(" ".join([*outermost, *(self._declared if lacks_outer_names else ())])))
        self._elsewhere = elsewhere
        self._in_use = in_use
        self._found: dict[tuple[str, int, bool], list[Named]] = {}
        self._as_argument = cache(partial(self.readings, is_whole=False))

    def may_name_an_input(self, text: str) -> bool:
        """A quick test, which spares most rows from being parsed."""
        return not self._words.isdisjoint(_WORD.findall(text))

    def readings(self, name: RuntimeName, is_whole: bool = True) -> list[TypeRef]:
        """Several where types share a name, and none if the type is not known. An unknown argument only fails a
        layout that needs it.
        """
        if name.marks:
            elements = self.readings(RuntimeName(name.name, name.arguments), is_whole)
            return [_marked(each, name.marks) for each in elements]
        if name.name in _BUILT_IN:
            return [_BUILT_IN[name.name]]
        named = self._named(name.name, len(name.arguments), is_whole)
        if not named and not is_whole:
            return [_unknown(name.name)]
        if not name.arguments:
            return list(named)
        arguments = product(*map(self._as_argument, name.arguments))
        return [Instance(generic, closed) for closed in islice(arguments, _MOST_READINGS) for generic in named]

    def _named(self, name: str, arity: int, is_whole: bool) -> list[Named]:
        key = (name, arity, is_whole and self._lacks_outer_names)
        if key not in self._found:
            plain = without_arity(name)
            found = self._search(display_name(plain), *key[1:])
            self._found[key] = found if any(map(self._has_fields, found)) else self._outside(plain, arity) or found
        return self._found[key]

    def _search(self, dotted: str, arity: int, may_be_nested: bool) -> list[Named]:
        def fits(full: str) -> bool:
            return (may_be_nested or "." in dotted or "+" not in full) and _arity(full) == arity

        declared: list[Named] = [each.definition(full) for each, full in self._declared.get(dotted, ()) if fits(full)]
        is_bare = may_be_nested and "." not in dotted
        if declared and not is_bare:
            return declared
        others: dict[str, Named] = {each.name: each for each in self._catalogued(dotted, is_bare)}
        others |= {each.name: each for each in self._linked.get(dotted, ())}
        own_names = {each.name for each in declared}
        return declared + [each for full, each in others.items() if fits(full) and full not in own_names]

    def _has_fields(self, named: Named) -> bool:
        """The catalogue has only the names of some private types."""
        with suppress(NoLayout):
            return not named.find(self._platform).unknown_because
        return False

    def _outside(self, plain: str, arity: int) -> list[Named]:
        outermost, simple = plain.partition("+")[0], simple_name(plain)
        for library in self._elsewhere(outermost.rpartition(".")[0]):
            for ending in (simple, *(f"{simple}`{count}" for count in range(1, arity + 1))):
                for full in library.by_simple_name.get(ending, ()):
                    if without_arity(full) == plain and _arity(full) == arity:
                        return [library.definition(full)]
        return []

    def _spellings(self, name: str) -> list[str]:
        plain = without_arity(name) if "`" in name else name
        if "+" not in plain:
            return [plain]
        return [display_name(plain), plain.rpartition("+")[2]] if self._lacks_outer_names else [display_name(plain)]

    @cached_property
    def _linked(self) -> dict[str, list[Named]]:
        found: dict[str, list[Named]] = {}
        for named in {each.name: each for type in self._in_use for each in _named_parts(type)}.values():
            for spelling in self._spellings(named.name):
                found.setdefault(spelling, []).append(named)
        return found

    def _catalogued(self, dotted: str, is_bare: bool) -> Iterator[Link]:
        listings = [catalogue().base, *[catalogue().aspnet] * (is_bare or dotted.startswith("Microsoft."))]
        for listing in listings:
            for full in _by_last_word(listing).get(simple_name(dotted), ()):
                link = catalogue().find(full) if dotted in self._spellings(full) else None
                if isinstance(link, Link) and catalogue().definition(full, self._platform):
                    yield link


def _arity(name: str) -> int:
    return sum(map(int, _ARITY.findall(name))) if "`" in name else 0


@cache
def _by_last_word(listing: Listing) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for name in listing.lines:
        found.setdefault(simple_name(name).partition("`")[0], []).append(name)
    return found


def _named_parts(type: TypeRef) -> Iterator[Named]:
    if isinstance(type, Link | TypeDef):
        yield type
    for part in parts(type):
        yield from _named_parts(part)


def _marked(type: TypeRef, marks: Sequence[str]) -> TypeRef:
    for mark in marks:
        type = Pointer(type) if mark == "*" else Array(type, len(mark) - 1)
    return type


@cache
def _unknown(name: str) -> Link:
    def find(_: Platform) -> TypeDef:
        raise unknown(f"no input declares {display_name(without_arity(name))}")

    return Link(name, find)
