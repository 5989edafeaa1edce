"""Opens loose files, projects and solutions as libraries, each once, and links them to their references."""

import os
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from layoutcalc.model.errors import InputError, Problem
from layoutcalc.model.platforms import TARGETS, Platform
from layoutcalc.model.runtimes import DEFAULT_RUNTIME
from layoutcalc.sources.assembly import ASSEMBLY_SUFFIXES
from layoutcalc.sources.csharp.compilation import BUILD_IT, Compilation, Missing, Reference
from layoutcalc.sources.csharp.library import CSharp
from layoutcalc.sources.csharp.shelf import Shelf
from layoutcalc.sources.csharp.symbols import Container
from layoutcalc.sources.csharp.unit import References
from layoutcalc.sources.framework.catalogue import catalogue
from layoutcalc.sources.settings import Settings

if TYPE_CHECKING:
    from layoutcalc.sources.assembly.resolver import Assemblies
    from layoutcalc.sources.csharp.compiled import CompiledTypes
    from layoutcalc.sources.csharp.msbuild.builds import Builds

_SUPPLY_IT = "supply it with --reference PATH"


class Host(Protocol):
    """The loader."""

    @property
    def assemblies(self) -> "Assemblies": ...

    def report(self, problem: Problem) -> None: ...

    def note(self, text: str) -> None: ...

    def has_read(self, paths: Iterable[Path]) -> None: ...


class Workspace:
    def __init__(self, host: Host, settings: Settings) -> None:
        self._host = host
        self._settings = settings
        self.shelf = Shelf()
        self._libraries: dict[Compilation, CSharp] = {}
        self._loose: dict[tuple[Path, ...], list[CSharp]] = {}
        self._compiled: dict[object, CompiledTypes] = {}

    @property
    def files_read(self) -> set[Path]:
        return {Path(file) for compilation in self._libraries for file in compilation.files}

    def open_files(self, paths: Sequence[Path]) -> list[CSharp]:
        """As one assembly. Raises InputError if one cannot be read."""
        from layoutcalc.sources.csharp.loose import LooseFiles

        distinct = {Path(os.path.realpath(each)): each for each in paths}
        if (key := tuple(distinct)) not in self._loose:
            texts = {str(path): self.shelf.text(str(path)).content for path in distinct.values()}
            files = LooseFiles(texts, self._settings, self._host.note, self._host.has_read)
            self._loose[key] = list(map(self._library, files.compilations()))
        return self._loose[key]

    def open_project(self, path: Path) -> list[CSharp]:
        """One library for each of its target frameworks."""
        return list(map(self._library, self._builds.of_project(path)))

    def projects_in(self, solution: Path) -> list[Path]:
        return self._builds.projects_in(solution)

    def report(self, problem: Problem) -> None:
        self._host.report(problem)

    def references_of(self, compilation: Compilation) -> References:
        found = References()
        for container, aliases in self._closure(compilation, found):
            for alias in aliases:
                found.by_alias.setdefault(alias, []).append(container)
        found.by_alias = {alias: list(dict.fromkeys(containers)) for alias, containers in found.by_alias.items()}
        found.missing = list(dict.fromkeys(found.missing))
        return found

    def _library(self, compilation: Compilation) -> CSharp:
        if compilation not in self._libraries:
            self._libraries[compilation] = CSharp(compilation, self)
        return self._libraries[compilation]

    @cached_property
    def _builds(self) -> "Builds":
        """Loose files need no XML."""
        from layoutcalc.sources.csharp.msbuild.builds import Builds

        return Builds(self._settings, self._host.note, self._host.has_read)

    def _closure(self, root: Compilation, found: References) -> Iterator[tuple[Container, Sequence[str]]]:
        """Projects, nearest first, then assemblies, and last those of --reference."""
        reached = [root]
        assemblies: list[Reference] = []
        for compilation in reached:
            found.missing += compilation.missing
            found.has_aspnet |= compilation.has_aspnet
            assemblies += (each for each in compilation.assemblies if compilation is root or not each.is_private)
            passed_on = [each for each in compilation.projects if root.passes_references_on and not each.is_private]
            for reference in compilation.projects if compilation is root else passed_on:
                if (used := self._used(reference, compilation, found.missing)) and used not in reached:
                    reached.append(used)
                    yield self._library(used).unit, reference.aliases if compilation is root else ("global",)
        for reference in (*assemblies, *map(Reference, self._given_assemblies)):
            if types := self._opened(reference.path, found.missing):
                yield types, reference.aliases

    def _used(self, reference: Reference, user: Compilation, missing: list[Missing]) -> Compilation | None:
        try:
            return self._builds.referred_to(reference, user)
        except InputError as error:
            message = f"the project {reference.path.name} cannot be used ({error.message})"
            missing.append(Missing(reference.path.stem, Problem(message, f"{_SUPPLY_IT}, or {BUILD_IT}")))
            return None

    def _opened(self, path: Path, missing: list[Missing]) -> "CompiledTypes | None":
        from layoutcalc.sources.csharp.compiled import CompiledTypes

        try:
            assembly = self._host.assemblies.open(path)
        except InputError as error:
            if path not in self._given_assemblies:
                missing.append(Missing(path.stem, Problem(f"{path.name} {error.message}", _SUPPLY_IT)))
            return None
        if assembly not in self._compiled:
            self._host.assemblies.give(assembly)
            any_platform = Platform(TARGETS["win-x64"], DEFAULT_RUNTIME)
            self._compiled[assembly] = CompiledTypes(assembly, any_platform, self._compiled)
        return self._compiled[assembly]

    @cached_property
    def _given_assemblies(self) -> list[Path]:
        places = (sorted(path.iterdir()) if path.is_dir() else [path] for path in self._settings.references)
        files = (file for place in places for file in place if file.suffix.lower() in ASSEMBLY_SUFFIXES)
        return [file for file in files if not catalogue().is_framework_assembly(file.stem)]
