"""Where a call of a generic method, made through an interface or a base class, may go."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from functools import cache, cached_property

from layoutcalc.model import limits
from layoutcalc.model.errors import NoLayout
from layoutcalc.model.platforms import Platform
from layoutcalc.model.types import Link, TypeDef, head
from layoutcalc.model.uses import Overrider
from layoutcalc.sources.library import Library


class Dispatch:
    """Types are known by their names here, so that an interface counts even if its assembly is not at hand."""

    def __init__(self, libraries: Sequence[Library]) -> None:
        self._libraries: dict[object, Library] = {each: each for each in libraries}
        self.reached = cache(self._reached)
        """The overriders of a slot, by the name of each type that they may be called through."""

    @cached_property
    def slots(self) -> frozenset[str]:
        return frozenset(self._overriders)

    @cached_property
    def _overriders(self) -> dict[str, list[Overrider]]:
        found: dict[str, list[Overrider]] = {}
        for library in self._libraries.values():
            for overrider in library.overriders():
                found.setdefault(overrider.slot, []).append(overrider)
        return found

    @cached_property
    def _heirs(self) -> dict[str, list[tuple[Library, str]]]:
        found: dict[str, list[tuple[Library, str]]] = {}
        for library in self._libraries.values():
            for base, names in library.heirs().items():
                found.setdefault(base, []).extend([(library, name) for name in names])
        return found

    def _reached(self, slot: str, platform: Platform) -> dict[str, list[Overrider]]:
        overriders, found = self._overriders.get(slot, ()), dict[str, list[Overrider]]()
        owners = {each.owner.name for each in overriders}
        for each in overriders:
            for name in {*self._ancestors(each.owner, platform), *self._interfaces_of_heirs(each.owner, owners)}:
                found.setdefault(name, []).append(each)
        return found

    def _ancestors(self, definition: TypeDef, platform: Platform) -> Iterator[str]:
        with suppress(NoLayout):
            for _ in range(limits.NESTING):
                if library := self._libraries.get(definition.library):
                    yield from library.interfaces(definition.name)
                base = definition.base and head(definition.base)
                if not isinstance(base, (Link, TypeDef)):
                    return
                yield base.name
                definition = base.find(platform)

    def _interfaces_of_heirs(self, definition: TypeDef, overriding: Collection[str]) -> Iterator[str]:
        """A class may implement an interface with a method that it inherits, unless it overrides that."""
        waiting, seen = [definition.name] if definition.kind == "class" else [], set()
        while waiting:
            for heir in self._heirs.get(waiting.pop(), ()):
                library, name = heir
                if name not in overriding and heir not in seen:
                    seen.add(heir)
                    waiting.append(name)
                    yield from library.interfaces(name)
