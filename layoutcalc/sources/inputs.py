"""Opens the files and folders that a user names."""

import os
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import Struct

from layoutcalc.model.errors import InputError, Location, OtherKindOfFile, Problem, unreadable
from layoutcalc.model.names import fold
from layoutcalc.sources.assembly import ASSEMBLY_SUFFIXES
from layoutcalc.sources.documents import Document
from layoutcalc.sources.framework.catalogue import catalogue
from layoutcalc.sources.library import Library
from layoutcalc.sources.scope import Scope
from layoutcalc.sources.spec.reader import Spec

if TYPE_CHECKING:
    from layoutcalc.sources.assembly.resolver import Assemblies

PathArgument = str | PathLike[str]

_BINARY_SUFFIXES = (*ASSEMBLY_SUFFIXES, ".so", ".dylib", ".winmd")
_OTHER_DOCUMENTS = {
    "steps": ("a scenario", "run it with `layoutcalc simulate`"),
    "baselineversion": ("a baseline", "name it with `layoutcalc check INPUT --baseline`"),
}
_SOURCE_SUFFIXES = (".cs", ".csproj", ".sln", ".slnx", ".fs", ".vb")


class Settings(Struct, frozen=True, kw_only=True):
    """How inputs are read."""

    references: Sequence[Path] = ()
    configuration: str | None = None
    properties: Mapping[str, str] = {}
    """As MSBuild's global properties."""


class Loader:
    """Opens each file once. A file that is bad leaves its problems in `problems`, and the rest still load."""

    def __init__(self, settings: Settings | None = None) -> None:
        self.settings = settings or Settings()
        for path in self.settings.references:
            if not path.exists():
                raise InputError.of("does not exist", "--reference takes an assembly or a folder", Location(str(path)))
        self.problems: list[Problem] = []
        self.notes: list[str] = []
        """Choices that were made on the user's behalf."""
        self._builds: dict[str, list[Library]] = {}
        self._files: set[Path] = set()
        self._specs: dict[Path, Spec | InputError] = {}

    @property
    def files_read(self) -> set[Path]:
        """Every file so far, good or bad. Assemblies are opened as late as a layout needs them."""
        return self._files | set(self._assemblies._opened if "_assemblies" in vars(self) else ())

    def has_read(self, paths: Iterable[Path]) -> None:
        self._files.update(paths)

    @cached_property
    def _assemblies(self) -> "Assemblies":
        """A run on specs alone never imports the metadata reader."""
        from layoutcalc.sources.assembly.resolver import Assemblies

        return Assemblies(self.settings.references)

    def load(self, inputs: Iterable[PathArgument]) -> list[Library]:
        libraries: dict[Library, None] = {}
        for each in inputs:
            for path in _expanded(Path(each)):
                libraries |= dict.fromkeys(self._open(path, (), self.problems))
        self.problems = list(dict.fromkeys(self.problems))
        shared = [library for library in libraries if library.shares_names]
        for library in shared:
            library.scope = Scope(library, shared, catalogue())
        return list(libraries)

    def from_text(self, text: str, name: str) -> Library:
        return self.read_spec(Document(name, text))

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
        self._files.add(path)
        if suffix in _SOURCE_SUFFIXES:
            raise InputError.of("is source code", "build it and name the .dll, or describe the types in a spec", place)
        if suffix in _BINARY_SUFFIXES:
            assembly = self._assemblies.open(path)
            if assembly.is_reference:
                message = "is a reference assembly, whose fields are not the real ones; use the one in bin/ or lib/"
                raise InputError.of(message, "", place)
            self._assemblies.give(assembly)
            return self._original(assembly)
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

    def _original(self, library: Library) -> Library:
        """Each project's output folder holds copies of those that it references."""
        namesakes = self._builds.setdefault(library.name, [])
        original = next((each for each in namesakes if each is library or library.is_copy_of(each)), None)
        if original is None:
            namesakes.append(library)
        return original or library


def _expanded(path: Path) -> list[Path]:
    """Windows shells, and CI steps that quote, leave a pattern such as `bin/*.dll` to the program."""
    if not any(mark in str(path) for mark in "*?") or os.path.lexists(path):
        return [path]
    from glob import glob

    return [Path(each) for each in sorted(glob(str(path).replace("[", "[[]"), recursive=True))] or [path]  # noqa: PTH207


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
