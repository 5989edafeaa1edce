"""Opens loose files, projects and solutions as libraries, each once, and links them to their references."""

import os
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from layoutcalc.model.errors import InputError, Problem
from layoutcalc.model.platforms import TARGETS, Platform
from layoutcalc.model.runtimes import DEFAULT_RUNTIME
from layoutcalc.sources.assembly import ASSEMBLY_SUFFIXES
from layoutcalc.sources.csharp.compilation import BUILD_IT, Compilation, Reference
from layoutcalc.sources.csharp.files import read_source
from layoutcalc.sources.csharp.library import CSharp
from layoutcalc.sources.csharp.symbols import Container
from layoutcalc.sources.framework.catalogue import catalogue
from layoutcalc.sources.settings import Settings

if TYPE_CHECKING:
    from layoutcalc.sources.assembly.resolver import Assemblies
    from layoutcalc.sources.csharp.compiled import CompiledTypes
    from layoutcalc.sources.csharp.msbuild.builds import Builds


class Host(Protocol):
    """The loader."""

    @property
    def assemblies(self) -> "Assemblies": ...

    def report(self, problem: Problem) -> None: ...

    def note(self, text: str) -> None: ...

    def has_read(self, paths: Sequence[Path]) -> None: ...


class Workspace:
    def __init__(self, host: Host, settings: Settings) -> None:
        self._host = host
        self._settings = settings
        self._libraries: dict[Compilation, CSharp] = {}
        self._loose: dict[tuple[Path, ...], list[CSharp]] = {}
        self._compiled: dict[object, CompiledTypes] = {}
        self._missing: dict[Compilation, list[Problem]] = {}

    @property
    def files_read(self) -> set[Path]:
        return {Path(file) for compilation in self._libraries for file in compilation.files}

    def open_file(self, path: Path, beside: Sequence[Path]) -> list[CSharp]:
        """With the other C# files beside it. Raises InputError if it cannot be read."""
        from layoutcalc.sources.csharp.loose import loose_compilations

        if not os.path.isfile(path):  # noqa: PTH113 - never raises
            read_source(str(path))
        if (key := tuple(beside)) not in self._loose:
            files = (each for each in beside if each.suffix.lower() == ".cs" and os.path.isfile(each))  # noqa: PTH113
            distinct = {each.resolve(): each for each in files} or {path: path}
            if (same := tuple(distinct)) not in self._loose:
                self._loose[same] = list(
                    map(self._library, loose_compilations(list(distinct.values()), self._settings))
                )
            self._loose[key] = self._loose[same]
        return self._loose[key]

    def open_project(self, path: Path) -> list[CSharp]:
        """One library for each of its target frameworks."""
        return list(map(self._library, self._builds.of_project(path)))

    def projects_in(self, solution: Path) -> list[Path]:
        return self._builds.projects_in(solution)

    def visible(self, compilation: Compilation) -> dict[str, list[Container]]:
        found: dict[str, dict[Container, None]] = {}
        missing = self._missing[compilation] = []
        for container, aliases in self._closure(compilation, missing):
            for alias in aliases:
                found.setdefault(alias, {})[container] = None
        return {alias: list(containers) for alias, containers in found.items()}

    def missing(self, compilation: Compilation) -> Sequence[Problem]:
        return list(dict.fromkeys(self._missing.get(compilation, ())))

    def _library(self, compilation: Compilation) -> CSharp:
        if compilation not in self._libraries:
            self._libraries[compilation] = CSharp(compilation, self, self._host.report)
        return self._libraries[compilation]

    @cached_property
    def _builds(self) -> "Builds":
        """Loose files need no XML."""
        from layoutcalc.sources.csharp.msbuild.builds import Builds

        return Builds(self._settings, self._host.note, self._host.has_read)

    def _closure(self, root: Compilation, missing: list[Problem]) -> Iterator[tuple[Container, Sequence[str]]]:
        """Projects, nearest first, then assemblies, and last those of --reference."""
        reached = [root]
        assemblies: list[Reference] = []
        for compilation in reached:
            missing += compilation.missing
            assemblies += compilation.assemblies
            for reference in compilation.projects if compilation is root or root.passes_references_on else ():
                used = (
                    None
                    if reference.is_private and compilation is not root
                    else self._used(reference, compilation, missing)
                )
                if used and used not in reached:
                    reached.append(used)
                    yield self._library(used).unit, reference.aliases if compilation is root else ("global",)
        for reference in (*assemblies, *map(Reference, self._given_assemblies)):
            if types := self._opened(reference.path, missing):
                yield types, reference.aliases

    def _used(self, reference: Reference, user: Compilation, missing: list[Problem]) -> Compilation | None:
        try:
            return self._builds.referred_to(reference, user)
        except InputError as error:
            message = f"the project {reference.path.name} cannot be used: it {error.message.removeprefix('it ')}"
            missing.append(Problem(message, f"supply its assembly with --reference PATH, or {BUILD_IT}"))
            return None

    def _opened(self, path: Path, missing: list[Problem]) -> "CompiledTypes | None":
        from layoutcalc.sources.csharp.compiled import CompiledTypes

        try:
            assembly = self._host.assemblies.open(path)
        except InputError as error:
            if path not in self._given_assemblies:
                missing.append(Problem(f"{path.name} {error.message}", "supply it with --reference PATH"))
            return None
        if assembly not in self._compiled:
            self._host.assemblies.give(assembly)
            self._compiled[assembly] = CompiledTypes(
                assembly, Platform(TARGETS["win-x64"], DEFAULT_RUNTIME), self._compiled
            )
        return self._compiled[assembly]

    @cached_property
    def _given_assemblies(self) -> list[Path]:
        files = (
            file for path in self._settings.references for file in (sorted(path.iterdir()) if path.is_dir() else [path])
        )
        is_framework = catalogue().is_framework_assembly
        return [file for file in files if file.suffix.lower() in ASSEMBLY_SUFFIXES and not is_framework(file.stem)]
