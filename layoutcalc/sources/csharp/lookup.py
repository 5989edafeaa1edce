"""What a simple name means at one place in the source (C# specification 7.8.1)."""

from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from layoutcalc.model.errors import InputError, Problem
from layoutcalc.model.names import plain_name, without_arity
from layoutcalc.model.types import Arguments, Parameter, TypeRef
from layoutcalc.sources.csharp.files import Part, Region, joined
from layoutcalc.sources.csharp.symbols import Bound, Symbol

if TYPE_CHECKING:
    from layoutcalc.sources.csharp.unit import Unit

_IMPLICIT_USINGS = ("", ".Collections.Generic", ".IO", ".Linq", ".Net.Http", ".Threading", ".Threading.Tasks")
_USUAL_USINGS = (".Runtime.InteropServices", ".Runtime.CompilerServices", ".Numerics")


class Namespace(NamedTuple):
    name: str
    alias: str = "global"
    """The extern alias through which it is seen."""


Meaning: TypeAlias = Namespace | Bound | TypeRef


class Lookup:
    """`is_lenient` adds the framework types of other versions, and for a loose file the usual namespaces."""

    def __init__(self, unit: "Unit", region: Region, part: Part | None, is_lenient: bool = False) -> None:
        self._unit = unit
        self._region = region
        self._part = part
        self._is_lenient = is_lenient

    def simple(self, name: str, arguments: Arguments, sees_members: bool, sees_usings: bool) -> Meaning | None:
        """A base list does not see its own type's members, nor a `using` the others beside it."""
        if doubt := self._unit.index.hidden(name):
            raise InputError(doubt)
        marked = with_arity(name, arguments)
        for part in self.enclosing:
            if marked in part.own_parameters:
                return Parameter(len(part.parameters) - len(part.own_parameters) + part.own_parameters.index(marked))
            sees = sees_members or part is not self._part
            if sees and (found := self.in_type(self._unit.type_of(part).as_written, marked, arguments)):
                return found
        for namespace, region in self.levels():
            if member := self.in_namespace(Namespace(namespace), marked, arguments):
                return member
            has_usings = sees_usings or region is not self._region
            if region and has_usings and (imported := self._imported(region, marked, arguments)) is not None:
                return imported
        return self._as_a_last_resort(marked, arguments) if self._is_lenient else None

    def in_namespace(self, namespace: Namespace, marked: str, arguments: Arguments) -> Bound | Namespace | None:
        """The source's own types and namespaces hide those of its references."""
        inner = Namespace(joined(namespace.name, marked), namespace.alias)
        if namespace.alias == "global":
            if own := self._own_type(namespace.name, marked):
                return Bound(own, arguments)
            if not arguments and self._unit.has_namespace(inner.name):
                return inner
        if referenced := self._referenced_type(namespace, marked):
            return Bound(referenced, arguments)
        containers = () if arguments else self._unit.references(namespace.alias, self._is_lenient)
        return inner if any(each.has_namespace(inner.name) for each in containers) else None

    def in_type(self, owner: Bound, marked: str, arguments: Arguments) -> Bound | None:
        for holder in owner.lineage():
            if (nested := holder.symbol.nested(marked)) and self._can_see(nested, holder.symbol):
                return Bound(nested, holder.arguments + arguments)
        return None

    def is_inside(self, symbol: Symbol) -> bool:
        return symbol.container is self._unit and any(part.name == symbol.name for part in self.enclosing)

    @cached_property
    def enclosing(self) -> list[Part]:
        """Innermost first."""
        parts, part = [], self._part
        while part:
            parts.append(part)
            part = part.outer
        return parts

    def levels(self) -> Iterator[tuple[str, Region | None]]:
        """Each namespace around the place, innermost first. `namespace A.B` is two, and its usings are the inner's."""
        region: Region | None = self._region
        while region:
            yield region.namespace, region
            namespace = region.namespace
            while region.outer and (namespace := namespace.rpartition(".")[0]) != region.outer.namespace:
                yield namespace, None
            region = region.outer

    def unknown_usings(self) -> list[str]:
        """The namespaces that are imported here, and that nothing at hand has."""
        return [name for _, region in self.levels() if region for name in self._unit.usings(region).unknown]

    def _own_type(self, namespace: str, marked: str) -> Symbol | None:
        file = self._region.file
        local = file.has_local_types and self._unit.top_level(namespace, marked, file.local_prefix)
        return local or self._unit.top_level(namespace, marked)

    def _referenced_type(self, namespace: Namespace, marked: str) -> Symbol | None:
        containers = self._unit.references(namespace.alias, self._is_lenient)
        found = (each.top_level(namespace.name, marked) for each in containers)
        return next((symbol for symbol in found if symbol and self._can_see(symbol, None)), None)

    def _can_see(self, symbol: Symbol, owner: Symbol | None) -> bool:
        if symbol.access == "private":
            return owner is not None and self.is_inside(owner)
        return symbol.access == "public" or symbol.container.is_open_to(self._unit.name)

    def _imported(self, region: Region, marked: str, arguments: Arguments) -> Meaning | None:
        usings = self._unit.usings(region)
        if (aliased := usings.alias(marked)) is not None:
            return aliased
        found: dict[Bound, Problem | None] = {}
        for source, doubt in usings.imported:
            if isinstance(source, Namespace):
                own = self._own_type(source.name, marked) if source.alias == "global" else None
                if symbol := own or self._referenced_type(source, marked):
                    found.setdefault(Bound(symbol, arguments), doubt)
            elif nested := self.in_type(source, marked, arguments):
                found.setdefault(nested, doubt)
        return self._only(found, marked)

    def _only(self, found: dict[Bound, Problem | None], marked: str) -> Bound | None:
        """The program compiles, so a rival from the framework is one that its version lacks or that it cannot see."""
        if doubt := next(filter(None, found.values()), None):
            raise InputError(doubt)
        rivals = [each for each in found if not self._unit.is_framework(each.symbol)] or list(found)
        if len(rivals) > 1:
            choices = " or ".join(plain_name(each.symbol.name) for each in rivals[:3])
            raise InputError.of(f"`{without_arity(marked)}` is ambiguous: it may be {choices}", "write its full name")
        return rivals[0] if rivals else None

    def _as_a_last_resort(self, marked: str, arguments: Arguments) -> Bound | None:
        """A loose file leans on its project's usings. But under `using UnityEngine`, `Vector3` is not System's."""
        if not self._unit.compilation.is_loose:
            return None
        for suffix in _IMPLICIT_USINGS + (() if self.unknown_usings() else _USUAL_USINGS):
            if symbol := self._referenced_type(Namespace(f"System{suffix}"), marked):
                return Bound(symbol, arguments)
        return None


def with_arity(name: str, arguments: Arguments) -> str:
    return f"{name}`{len(arguments)}" if arguments else name
