"""Opens the files and folders that a user names."""

import os
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from layoutcalc.model.errors import InputError, Location, OtherKindOfFile, Problem, unreadable
from layoutcalc.model.names import fold
from layoutcalc.sources import folders
from layoutcalc.sources.assembly import ASSEMBLY_SUFFIXES
from layoutcalc.sources.documents import Document
from layoutcalc.sources.framework.catalogue import catalogue
from layoutcalc.sources.library import Library
from layoutcalc.sources.scope import Scope
from layoutcalc.sources.settings import Settings
from layoutcalc.sources.spec.reader import Spec

if TYPE_CHECKING:
    from layoutcalc.sources.assembly.reader import Assembly
    from layoutcalc.sources.assembly.resolver import Assemblies
    from layoutcalc.sources.csharp.workspace import Workspace

__all__ = ["Loader", "PathArgument", "Settings"]

PathArgument = str | PathLike[str]

_BINARY_SUFFIXES = (*ASSEMBLY_SUFFIXES, ".so", ".dylib", ".winmd")
_PROGRAM_STARTS = (b"MZ\x90", b"MZx", b"\x7fELF", b"\xcf\xfa\xed\xfe", b"\xce\xfa\xed\xfe", b"\xca\xfe\xba\xbe")
_OTHER_DOCUMENTS = {
    "steps": ("a scenario", "run it with `layoutcalc simulate`"),
    "baselineversion": ("a baseline", "name it with `layoutcalc check INPUT --baseline`"),
}
_PARTS_OF_PROJECTS = (".props", ".targets", ".projitems", ".shproj")
_OTHER_LANGUAGES = (".fs", ".vb", ".fsproj", ".vbproj")


class _Company:
    """Paths that are named together. Their C# files form one assembly."""

    def __init__(self, paths: Iterable[Path]) -> None:
        sources = (each for each in paths if each.suffix.lower() == ".cs")
        self.sources = dict.fromkeys(filter(os.path.isfile, sources))
        self.libraries: list[Library] = []


class Loader:
    """Opens each file once. A file that is bad leaves its problems in `problems`, and the rest still load."""

    def __init__(self, settings: Settings | None = None) -> None:
        self.settings = settings or Settings()
        for path in self.settings.references:
            if not path.exists():
                raise InputError.of("does not exist", "--reference takes an assembly or a folder", Location(str(path)))
        self.problems: list[Problem] = []
        self.notes: dict[str, None] = {}
        """Choices that were made on the user's behalf."""
        self._builds: dict[str, list[Assembly]] = {}
        self._files: set[Path] = set()
        self._unpacked: dict[Path, list[Library]] = {}
        self._specs: dict[Path, Spec | InputError] = {}

    @property
    def files_read(self) -> set[Path]:
        """Every file so far, good or bad. Assemblies are opened as late as a layout needs them."""
        assemblies = self.assemblies.files if "assemblies" in vars(self) else set()
        source = self._workspace.files_read if "_workspace" in vars(self) else set()
        given = (
            (each for group in self.assemblies.given.values() for each in group) if "assemblies" in vars(self) else ()
        )
        return self._files | assemblies | source | {path for each in given for path in each.origins.files_read}

    def has_read(self, paths: Iterable[Path]) -> None:
        self._files.update(paths)

    def report(self, problem: Problem) -> None:
        if problem not in self.problems:
            self.problems.append(problem)

    def note(self, text: str) -> None:
        self.notes[text] = None

    @cached_property
    def assemblies(self) -> "Assemblies":
        """A run on specs alone never imports the metadata reader."""
        from layoutcalc.sources.assembly.resolver import Assemblies

        return Assemblies(self.settings.references)

    @cached_property
    def _workspace(self) -> "Workspace":
        """Nor the C# parser."""
        from layoutcalc.sources.csharp.workspace import Workspace

        return Workspace(self, self.settings)

    def load(self, inputs: Iterable[PathArgument]) -> list[Library]:
        paths = [path for each in inputs for path in _expanded(Path(each))]
        beside = _Company(paths)
        libraries = dict.fromkeys(library for path in paths for library in self._open(path, (), beside, self.problems))
        self.problems[:] = dict.fromkeys(self.problems)
        shared = [library for library in libraries if library.shares_names]
        for library in shared:
            library.scope = Scope(library, shared, catalogue())
        return list(libraries)

    def from_text(self, text: str, name: str) -> Library:
        return self.read_spec(Document(name, text))

    def read_spec(self, document: Document, chain: tuple[Path, ...] = (), other_keys: Collection[str] = ()) -> Spec:
        return Spec(document, catalogue(), self._include, chain, other_keys)

    def _include(self, path: Path, chain: tuple[Path, ...], beside: Sequence[Path]) -> list[Library]:
        problems: list[Problem] = []
        libraries = self._open(path, chain, _Company(beside), problems)
        if problems:
            raise InputError(*problems)
        return libraries

    def _open(self, path: Path, chain: tuple[Path, ...], beside: _Company, problems: list[Problem]) -> list[Library]:
        try:
            if path.is_dir():
                return self._open_folder(path, chain, problems)
            return self._open_file(path, chain, beside, problems)
        except OSError as error:
            problems += unreadable(path, error).problems
        except InputError as error:
            problems += error.problems
        return []

    def _open_folder(self, folder: Path, chain: tuple[Path, ...], problems: list[Problem]) -> list[Library]:
        """Its own specs and assemblies; and, if those have no types, what is found below it."""
        faults: list[Problem] = []
        libraries = self._open_all(_files_in(folder, chain), chain, faults)
        has_types = any(each.included or each.names for each in libraries)
        configuration, is_empty = self.settings.configuration_or_default, not (libraries or faults)
        if not has_types and (below := folders.search(folder, configuration, is_empty)):
            for place in dict.fromkeys(each.location.file for each in faults if each.location):
                self.note(f"{place} is not a valid spec, and is left out; name it to see why")
            faults.clear()
            libraries += self._open_all(below, chain, faults)
        problems += faults
        if not (libraries or faults):
            raise InputError.of("holds no specs, C# or .NET assemblies", "check the path", Location(str(folder)))
        return libraries

    def _open_all(self, files: Sequence[Path], chain: tuple[Path, ...], problems: list[Problem]) -> list[Library]:
        libraries: list[Library] = []
        beside = _Company(files)
        for file in files:
            try:
                libraries += self._open_file(file, chain, beside, problems)
            except OtherKindOfFile:
                continue
            except InputError as error:
                problems += error.problems
        return libraries

    def _open_file(
        self, path: Path, chain: tuple[Path, ...], beside: _Company, problems: list[Problem]
    ) -> list[Library]:
        suffix = path.suffix.lower()
        self._files.add(path)
        if suffix == ".cs":
            return self._open_source(path, beside)
        if suffix == ".csproj":
            return list(self._workspace.open_project(path))
        if suffix in folders.SOLUTION_SUFFIXES:
            return self._open_all(self._workspace.projects_in(path), chain, problems)
        if suffix in _OTHER_LANGUAGES:
            raise InputError.of("is source code, but not C#", "build it and name the .dll", Location(str(path)))
        if suffix in _PARTS_OF_PROJECTS:
            raise InputError.of("is part of a project", "name a .csproj that imports it", Location(str(path)))
        if suffix == ".nupkg":
            return self._open_packed(path)
        if suffix in _BINARY_SUFFIXES or (suffix != ".toml" and _is_program(path)):
            return self._open_binary(path)
        return [self._open_spec(path, chain)]

    def _open_source(self, path: Path, beside: _Company) -> list[Library]:
        """One that is no plain file stands alone, so that its trouble is its own."""
        if path not in beside.sources:
            return list(self._workspace.open_files([path]))
        beside.libraries = beside.libraries or list(self._workspace.open_files(list(beside.sources)))
        return beside.libraries

    def _open_spec(self, path: Path, chain: tuple[Path, ...]) -> Spec:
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

    def _open_binary(self, path: Path) -> list[Library]:
        try:
            assembly = self.assemblies.open(path)
        except OtherKindOfFile:
            from layoutcalc.sources.assembly.packages import is_bundle

            if path.suffix.lower() in (".dll", ".so", ".dylib") or not is_bundle(path):
                raise
            return self._open_packed(path)
        if assembly.is_reference:
            message = "is a reference assembly, whose fields are not the real ones; use the one in bin/ or lib/"
            raise InputError.of(message, "", Location(str(path)))
        self.assemblies.give(assembly)
        return [self._original(assembly)]

    def _open_packed(self, path: Path) -> list[Library]:
        from layoutcalc.sources.assembly.packages import unpack

        if (key := Path(os.path.realpath(path))) not in self._unpacked:
            self._unpacked[key] = list(unpack(path, self.assemblies))
        return self._unpacked[key]

    def _original(self, assembly: "Assembly") -> "Assembly":
        """Each project's output folder holds copies of those that it references."""
        namesakes = self._builds.setdefault(assembly.name, [])
        original = next((each for each in namesakes if each is assembly or assembly.is_copy_of(each)), None)
        if original is None:
            namesakes.append(assembly)
        else:
            self.assemblies.alias(assembly.path, original)
        return original or assembly


def _is_program(path: Path) -> bool:
    """Told by its first bytes, since a program for Linux or macOS has no suffix. A pipe must not be read twice."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(4).startswith(_PROGRAM_STARTS)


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
