"""The `using` directives of one file or namespace declaration. Each is looked up when a name first needs it."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from layoutcalc.model.errors import InputError, Problem
from layoutcalc.sources.csharp.binder import Binder
from layoutcalc.sources.csharp.files import Region, dotted
from layoutcalc.sources.csharp.lookup import Meaning, Namespace, Place
from layoutcalc.sources.csharp.symbols import Bound
from layoutcalc.syntax.nodes import Node, child, identifier

if TYPE_CHECKING:
    from layoutcalc.sources.csharp.unit import Unit

Directive = tuple[Region, Node]
Imported = tuple[Namespace | Bound, Problem | None]
"""A namespace, or the type of a `using static`, and any doubt that the directive is compiled."""


class Usings:
    """`shared` are the assembly's global usings, which count as written at the top of each file."""

    def __init__(self, unit: "Unit", directives: Sequence[Directive], shared: "Usings | None" = None) -> None:
        self._unit = unit
        self._shared = shared
        self._aliases: dict[str, Directive] = {}
        self._imports: list[Directive] = []
        for region, node in directives:
            if name := node.child_by_field_name("name"):
                self._aliases[identifier(name)] = (region, node)
            elif node.named_children:
                self._imports.append((region, node))

    def has_alias(self, name: str) -> bool:
        return name in self._aliases or bool(self._shared and self._shared.has_alias(name))

    def alias(self, name: str) -> Meaning | None:
        if name not in self._aliases:
            return self._shared.alias(name) if self._shared else None
        region, node = self._aliases[name]
        if doubt := self._unit.index.doubt_about(region.file, node):
            raise InputError(doubt)
        return self._target(region, node)

    @cached_property
    def imported(self) -> list[Imported]:
        found = [
            (target, self._unit.index.doubt_about(region.file, node))
            for (region, node), target in zip(self._imports, self._targets)
            if target
        ]
        return found + self._shared.imported if self._shared else found

    @cached_property
    def unknown(self) -> list[str]:
        """The namespaces that nothing at hand has."""
        return [
            dotted(node.named_children[-1])
            for (_, node), target in zip(self._imports, self._targets)
            if not child(node, "static") and not (isinstance(target, Namespace) and self._unit.knows(target))
        ] + (self._shared.unknown if self._shared else [])

    @cached_property
    def _targets(self) -> list[Namespace | Bound | None]:
        return [self._import(region, node) for region, node in self._imports]

    def _import(self, region: Region, node: Node) -> Namespace | Bound | None:
        name = dotted(node.named_children[-1]).removeprefix("global::")
        if region.outer is None and "::" not in name and not child(node, "static"):
            return Namespace(name)  # at the top of a file a name is a full one, and no file need be parsed to say so
        try:
            target = self._target(region, node)
        except InputError:
            return None
        return target if isinstance(target, Namespace | Bound) else None

    def _target(self, region: Region, node: Node) -> Meaning:
        return Binder(self._unit, Place(region, in_using=True)).meaning(node.named_children[-1])
