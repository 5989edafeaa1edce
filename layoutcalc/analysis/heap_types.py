"""Finds the types that the names in a heap histogram may stand for."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, cached_property
from itertools import islice, product

from layoutcalc.model.errors import unknown
from layoutcalc.model.names import display_name, without_arity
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
from layoutcalc.sources.histogram import Tally
from layoutcalc.sources.library import Library
from layoutcalc.sources.runtime_names import RuntimeName

Named = Link | TypeDef

_MOST_READINGS = 32
_WORD = re.compile(r"[\w.]+")
_ARITY = re.compile(r"`(\d{1,4})")
_NOT_THE_FRAMEWORKS = r"(?!System\.|Interop\+|Internal\.|Microsoft\.(?:Win32|AspNetCore|Extensions)\.)[\w<]"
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
    """Searches the inputs, then the types that their closed generics are built from, then the catalogue."""

    def __init__(
        self, libraries: Sequence[Library], in_use: Iterable[TypeRef], platform: Platform, lacks_outer_names: bool
    ) -> None:
        self._platform = platform
        self._lacks_outer_names = lacks_outer_names
        self._declared: dict[str, list[tuple[Library, str]]] = {}
        self._words: set[str] = set()
        for library in libraries:
            for name in library.names:
                plain = without_arity(name) if "`" in name else name
                for spelling in self._spellings(plain):
                    self._declared.setdefault(spelling, []).append((library, name))
                    self._words.update(_WORD.findall(spelling)[-1:])
                self._words.update(_WORD.findall(plain.partition("+")[0])[-1:])
        self._in_use = in_use
        self._found: dict[tuple[str, int, bool], list[Named]] = {}

    def may_name_an_input(self, text: str) -> bool:
        """A quick test, which spares most rows from being parsed."""
        return not self._words.isdisjoint(_WORD.findall(text))

    def readings(self, name: RuntimeName, is_whole: bool = True) -> list[TypeRef]:
        """Several where types share a name, and none if the type is not known. An unknown argument only fails a
        layout that needs it.
        """
        if name.marks:
            elements = self.readings(name._replace(marks=()), is_whole)
            return [_marked(each, name.marks) for each in elements]
        if name.name in _BUILT_IN:
            return [_BUILT_IN[name.name]]
        named = self._named(name.name, len(name.arguments), is_whole)
        if not named and not is_whole:
            return [_unknown(name.name)]
        if not name.arguments:
            return list(named)
        arguments = product(*[self.readings(each, is_whole=False) for each in name.arguments])
        return [Instance(generic, closed) for closed in islice(arguments, _MOST_READINGS) for generic in named]

    def _named(self, name: str, arity: int, is_whole: bool) -> list[Named]:
        key = (name, arity, is_whole and self._lacks_outer_names)
        if key not in self._found:
            self._found[key] = self._search(display_name(without_arity(name)), *key[1:])
        return self._found[key]

    def _search(self, dotted: str, arity: int, may_be_nested: bool) -> list[Named]:
        def fits(full: str) -> bool:
            is_named = may_be_nested or display_name(without_arity(full)) == dotted
            return is_named and sum(map(int, _ARITY.findall(full))) == arity

        declared = [library.definition(full) for library, full in self._declared.get(dotted, ()) if fits(full)]
        found: dict[str, list[Named]] = {}
        for each in declared:
            found.setdefault(each.name, []).append(each)
        if found and not (may_be_nested and "." not in dotted):
            return [each for namesakes in found.values() for each in namesakes]
        for link in self._linked.get(dotted, ()):
            if fits(link.name):
                found.setdefault(link.name, [link])
        for full in filter(fits, self._catalogued.get(dotted, ())):
            if catalogue().definition(full, self._platform) and isinstance(known := catalogue().find(full), Link):
                found.setdefault(full, [known])
        return [each for namesakes in found.values() for each in namesakes]

    def _spellings(self, plain: str) -> list[str]:
        if "+" not in plain:
            return [plain]
        return [display_name(plain), plain.rpartition("+")[2]] if self._lacks_outer_names else [display_name(plain)]

    @cached_property
    def _linked(self) -> dict[str, list[Named]]:
        found: dict[str, list[Named]] = {}
        for named in {each.name: each for type in self._in_use for each in _named_parts(type)}.values():
            for spelling in self._spellings(without_arity(named.name)):
                found.setdefault(spelling, []).append(named)
        return found

    @cached_property
    def _catalogued(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for name in (*catalogue().base.lines, *catalogue().aspnet.lines):
            for spelling in self._spellings(without_arity(name) if "`" in name else name):
                found.setdefault(spelling, []).append(name)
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
