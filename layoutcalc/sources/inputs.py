"""Opens the files and folders that a user names."""

import os
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, cast

from msgspec import Struct

from layoutcalc.model.errors import InputError, Location, OtherKindOfFile, Problem, unreadable
from layoutcalc.model.expectations import Expectation
from layoutcalc.model.names import fold
from layoutcalc.model.types import TypeDef
from layoutcalc.sources.assembly import ASSEMBLY_SUFFIXES
from layoutcalc.sources.documents import Document
from layoutcalc.sources.framework.catalogue import catalogue
from layoutcalc.sources.scope import Library, Scope
from layoutcalc.sources.spec.reader import Spec

if TYPE_CHECKING:
    from layoutcalc.sources.assembly.reader import Assembly
    from layoutcalc.sources.assembly.resolver import Assemblies

PathArgument = str | PathLike[str]

_BINARY_SUFFIXES = (*ASSEMBLY_SUFFIXES, ".so", ".dylib", ".winmd")
_OTHER_DOCUMENTS = {
    "steps": ("a scenario", "run it with `layoutcalc simulate`"),
    "baselineversion": ("a baseline", "name it with `layoutcalc check INPUT --baseline`"),
}
_SOURCE_SUFFIXES = (".cs", ".csproj", ".sln", ".slnx", ".fs", ".vb")


class Source(Struct, eq=False):
    """One spec or assembly, with the names that can be used beside it."""

    path: Path
    scope: Scope
    misses: int = 0
    """The patterns that have matched nothing here."""

    @property
    def spec(self) -> Spec | None:
        return self.scope.own if isinstance(self.scope.own, Spec) else None

    @property
    def libraries(self) -> Sequence[Library]:
        """Its own types and, for a spec, those that it includes."""
        return [self.scope.own, *(self.spec.included if self.spec else ())]

    @property
    def assemblies(self) -> "list[Assembly]":
        return [cast("Assembly", library) for library in self.libraries if not isinstance(library, Spec)]

    @property
    def expectations(self) -> Sequence[Expectation]:
        return self.spec.expectations if self.spec else ()

    def types(self) -> list[TypeDef]:
        """The file's own types. A spec that declares none stands for those that it includes."""
        return self.scope.own.listed() or [each for library in self.libraries[1:] for each in library.listed()]


class Loader:
    """Opens each file once. A file that is bad leaves its problems in `problems`, and the rest still load."""

    def __init__(self, references: Iterable[PathArgument] = ()) -> None:
        paths = [Path(each) for each in references]
        for path in paths:
            if not path.exists():
                raise InputError.of("does not exist", "--reference takes an assembly or a folder", Location(str(path)))
        self.problems: list[Problem] = []
        self._references = paths
        self._specs: dict[Path, Spec | InputError] = {}

    @cached_property
    def _assemblies(self) -> "Assemblies":
        """A run on specs alone never imports the metadata reader."""
        from layoutcalc.sources.assembly.resolver import Assemblies

        return Assemblies(self._references)

    def load(self, inputs: Iterable[PathArgument]) -> list[Source]:
        libraries: dict[Library, None] = {}
        for each in inputs:
            libraries |= dict.fromkeys(self._open(Path(each), (), self.problems))
        self.problems = list(dict.fromkeys(self.problems))
        assemblies = [library for library in libraries if not isinstance(library, Spec)]
        return [
            Source(library.path, library.scope)
            if isinstance(library, Spec)
            else Source(library.path, Scope(library, assemblies, catalogue()))
            for library in libraries
        ]

    def from_text(self, text: str, name: str) -> Source:
        return Source(Path(name), self.read_spec(Document(name, text)).scope)

    def read_spec(self, document: Document, chain: tuple[Path, ...] = (), other_keys: Collection[str] = ()) -> Spec:
        return Spec(document, catalogue(), self._include, chain, other_keys)

    def _include(self, path: Path, chain: tuple[Path, ...]) -> list[Library]:
        problems: list[Problem] = []
        libraries = self._open(path, chain, problems)
        if problems:
            raise InputError(*problems)
        return list(libraries)

    def _open(self, path: Path, chain: tuple[Path, ...], problems: list[Problem]) -> list[Library]:
        libraries = []
        try:
            is_folder = path.is_dir()
            files = _files_in(path, chain) if is_folder else [path]
        except OSError as error:
            problems += unreadable(path, error).problems
            return []
        found_before = len(problems)
        for file in files:
            try:
                libraries.append(self._open_file(file, chain))
            except InputError as error:
                if not (is_folder and isinstance(error, OtherKindOfFile)):
                    problems += error.problems
        if not libraries and len(problems) == found_before:
            hint = "name the folder that holds them; subfolders are not searched"
            problems.append(Problem("holds no specs or .NET assemblies", hint, Location(str(path))))
        return libraries

    def _open_file(self, path: Path, chain: tuple[Path, ...]) -> Library:
        suffix, place = path.suffix.lower(), Location(str(path))
        if suffix in _SOURCE_SUFFIXES:
            raise InputError.of("is source code", "build it and name the .dll, or describe the types in a spec", place)
        if suffix in _BINARY_SUFFIXES:
            assembly = self._assemblies.open(path)
            if assembly.is_reference:
                message = "is a reference assembly, whose fields are not the real ones; use the one in bin/ or lib/"
                raise InputError.of(message, "", place)
            self._assemblies.give(assembly)
            return assembly
        key = Path(os.path.realpath(path))
        if key not in self._specs:
            try:
                self._specs[key] = self.read_spec(_spec_document(path), chain)
            except InputError as error:
                self._specs[key] = error
        spec = self._specs[key]
        if isinstance(spec, InputError):
            raise spec
        return spec


def _spec_document(path: Path) -> Document:
    document = Document.read(path)
    for key in document.data:
        if other := _OTHER_DOCUMENTS.get(fold(key)):
            raise OtherKindOfFile(Problem(f"is {other[0]}, not a spec", other[1], Location(str(path))))
    return document


def _files_in(folder: Path, including: tuple[Path, ...]) -> list[Path]:
    files = (each for each in folder.iterdir() if each.suffix.lower() in (".toml", *ASSEMBLY_SUFFIXES))
    taken = {each.resolve() for each in including}
    return sorted(each for each in files if each.is_file() and not (taken and each.resolve() in taken))
