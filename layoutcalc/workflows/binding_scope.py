"""The imports and constants that a run of `check` covers, and the platforms that each is checked for."""

from collections.abc import Iterator, Sequence

from layoutcalc.analysis.coverage import Item
from layoutcalc.analysis.findings import Check, Finding
from layoutcalc.model.methods import Constant, Import
from layoutcalc.model.names import display_name, simple_name
from layoutcalc.model.platforms import Platform
from layoutcalc.model.types import TypeDef
from layoutcalc.sources.library import Library
from layoutcalc.sources.selection import matches
from layoutcalc.workflows.gate_scope import GateScope


class BindingScope:
    def __init__(self, scope: GateScope) -> None:
        self.gate = scope
        self.libraries: dict[Platform, list[Library]] = {platform: [] for _, platform in scope.checked}
        for member in scope.chooser.members:
            for platform in scope.chooser.platforms(member) if member.library.names else ():
                libraries = self.libraries.setdefault(platform, [])
                libraries += [] if member.library in libraries else [member.library]
        self._constants: dict[Library, dict[TypeDef, Sequence[Constant]]] = {}

    def imports(self, platform: Platform) -> list[Import]:
        """All of them, since even one that is not chosen says how C sees a type that is."""
        return [each for library in self.libraries[platform] for each in library.imports()]

    def constants(self, platform: Platform) -> dict[TypeDef, Sequence[Constant]]:
        found: dict[TypeDef, Sequence[Constant]] = {}
        for library in self.libraries[platform]:
            if library not in self._constants:
                declared = ((each, library.constants(each)) for each in map(library.definition, library.names))
                self._constants[library] = {owner: constants for owner, constants in declared if constants}
            found |= self._constants[library]
        return found

    def unknown_constants(self, platform: Platform) -> Iterator[Item]:
        for library in self.libraries[platform]:
            for owner in map(library.definition, library.names):
                names = library.unknown_constants(owner)
                yield from (item_of_constant(owner, name) for name in names if self.chooses(owner.name))

    def chooses(self, type_name: str) -> bool:
        """`--type` and `--exclude` pick imports and constants by the type that declares them."""
        is_picked = not self.gate.choice.patterns or any(matches(each, type_name) for each in self.gate.choice.patterns)
        return is_picked and not self.excludes(type_name)

    def excludes(self, type_name: str) -> bool:
        return any(matches(each, type_name) for each in self.gate.choice.excluded)


def item_of_constant(owner: TypeDef, name: str) -> Item:
    return Item("constants", f"{display_name(owner.name)}.{name}", owner.module.name)


def import_item(imported: Import) -> Item:
    return Item("functions", f"{simple_name(imported.owner)}.{imported.name}", imported)


def about_import(imported: Import, platform: Platform, check: Check, message: str, *details: str) -> Finding:
    method = f"{display_name(imported.owner)}.{imported.name}"
    return Finding(
        check=check,
        subject=f"import {method}" + (f" ({imported.entry_point})" if imported.entry_point != imported.name else ""),
        message=message,
        location=imported.origin.locate(),
        function=imported.entry_point,
        item=import_item(imported),
        aliases=(display_name(imported.owner), method),
        platform=platform,
        details=tuple(filter(None, details)),
    )
