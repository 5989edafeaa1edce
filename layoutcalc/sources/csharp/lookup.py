"""What a simple name means at one place in the source (C# specification 7.8.1)."""

from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from layoutcalc.model.errors import InputError, Problem
from layoutcalc.model.names import plain_name, without_arity
from layoutcalc.model.types import Arguments, Parameter, TypeRef
from layoutcalc.sources.csharp.files import Part, Region, joined
from layoutcalc.sources.csharp.symbols import Access, Bound, Container, Symbol

if TYPE_CHECKING:
    from layoutcalc.sources.csharp.unit import Unit
    from layoutcalc.sources.csharp.usings import Usings

_IMPLICIT_USINGS = ("", ".Collections.Generic", ".IO", ".Linq", ".Net.Http", ".Threading", ".Threading.Tasks")
_USUAL_USINGS = (".Runtime.InteropServices", ".Runtime.CompilerServices", ".Numerics")


class Namespace(NamedTuple):
    name: str
    alias: str = "global"
    """The extern alias through which it is seen."""


Meaning: TypeAlias = Namespace | Bound | TypeRef


class Place(NamedTuple):
    """Where a name is written."""

    region: Region
    part: Part | None = None
    in_base_list: bool = False
    """There a type's own members are not seen."""
    in_using: bool = False
    """There the other usings of the region are not."""


class Lookup:
    """`is_lenient` adds the framework types of other versions, and for a loose file the usual namespaces."""

    def __init__(self, unit: "Unit", place: Place, is_lenient: bool = False) -> None:
        self._unit = unit
        self._place = place
        self._region, self._part = place.region, place.part
        self._is_lenient = is_lenient

    def simple(self, name: str, arguments: Arguments) -> Meaning | None:
        if doubt := self._unit.index.hidden(name):
            raise InputError(doubt)
        marked = with_arity(name, arguments)
        for part in self.enclosing:
            if marked in part.own_parameters:
                return Parameter(len(part.parameters) - len(part.own_parameters) + part.own_parameters.index(marked))
            sees = not (self._place.in_base_list and part is self._part)
            if sees and (found := self.in_type(self._unit.type_of(part).as_written, marked, arguments)):
                return found
        passed: list[Usings] = []
        for namespace, usings in self.levels:
            member: Meaning | None = self.in_namespace(Namespace(namespace), marked, arguments)
            if member is None and usings:
                member = self._imported(usings, marked, arguments)
            if member is not None:
                return self._unless_hidden(member, name, passed)
            passed += [usings] if usings else []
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
            if nested := self._declared_in(holder, marked, arguments):
                return nested
        return None

    def sees_member(self, owner: Symbol, name: str) -> bool:
        return self._can_see(owner.access_of(name), owner.container, owner)

    def _declared_in(self, owner: Bound, marked: str, arguments: Arguments) -> Bound | None:
        nested = owner.symbol.nested(marked)
        if nested and self._can_see(nested.access, nested.container, owner.symbol):
            return Bound(nested, owner.arguments + arguments)
        return None

    def _is_inside(self, symbol: Symbol) -> bool:
        return symbol.container is self._unit and any(part.name == symbol.name for part in self.enclosing)

    @cached_property
    def enclosing(self) -> list[Part]:
        """Innermost first."""
        parts, part = [], self._part
        while part:
            parts.append(part)
            part = part.outer
        return parts

    @cached_property
    def levels(self) -> "list[tuple[str, Usings | None]]":
        """Each namespace around the place, innermost first. `namespace A.B` is two, and its usings are the inner's."""
        found: list[tuple[str, Usings | None]] = []
        region: Region | None = self._region
        while region:
            namespace, is_hidden = region.namespace, self._place.in_using and region is self._region
            found.append((namespace, None if is_hidden else self._unit.usings(region)))
            while region.outer and (namespace := namespace.rpartition(".")[0]) != region.outer.namespace:
                found.append((namespace, None))
            region = region.outer
        return found

    @property
    def usings(self) -> "list[Usings]":
        return [usings for _, usings in self.levels if usings]

    def unknown_usings(self) -> list[str]:
        """The namespaces that are imported here, and that nothing at hand has."""
        return [name for usings in self.usings for name in usings.unknown]

    def _unless_hidden(self, found: Meaning, name: str, passed: "list[Usings]") -> Meaning:
        """A `using` inside a namespace comes before all that is outside it, and a missing one may supply any type."""
        if passed and self._unit.lacks_references and not isinstance(found, Namespace):
            unknown = [namespace for usings in passed for namespace in usings.unknown]
            if unknown:
                cause = self._unit.explain_absence(f"the namespace {unknown[0]}", [])
                raise InputError.of(f"`{name}` may be one of {unknown[0]}'s types: {cause.message}", cause.hint)
        return found

    def _own_type(self, namespace: str, marked: str) -> Symbol | None:
        file = self._region.file
        local = file.has_local_types and self._unit.top_level(namespace, marked, file.local_prefix)
        return local or self._unit.top_level(namespace, marked)

    def _referenced_type(self, namespace: Namespace, marked: str) -> Symbol | None:
        for symbol in self._unit.referenced(namespace, marked, self._is_lenient):
            if self._can_see(symbol.access, symbol.container, None):
                return symbol
        return None

    def _can_see(self, access: Access, home: Container, owner: Symbol | None) -> bool:
        if access == "public" or (owner and self._is_inside(owner)):
            return True
        is_friend = access not in ("private", "protected") and home.is_open_to(self._unit.name)
        if "protected" not in access or (is_friend and access == "protected internal"):
            return is_friend
        heirs = (self._unit.type_of(part).as_written for part in self.enclosing)
        is_heir = bool(owner and owner.kind == "interface") or any(
            base.symbol is owner for heir in heirs for base in heir.lineage()
        )
        return is_heir and (is_friend or access != "private protected")

    def _imported(self, usings: "Usings", marked: str, arguments: Arguments) -> Meaning | None:
        if (aliased := usings.alias(marked)) is not None:
            return aliased
        found: dict[Bound, Problem | None] = {}
        for source, doubt in usings.imported:
            if isinstance(source, Namespace):
                own = self._own_type(source.name, marked) if source.alias == "global" else None
                if symbol := own or self._referenced_type(source, marked):
                    found.setdefault(Bound(symbol, arguments), doubt)
            elif nested := self._declared_in(source, marked, arguments):  # `using static` leaves out what is inherited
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
