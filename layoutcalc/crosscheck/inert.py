"""Copies of assemblies that have no static constructors, so that loading their types runs none of their code.

The probe calls no method of theirs. What a runtime starts by itself is a type's static constructor, and the module
initializer, which is the static constructor of `<Module>`. Neither bears on layout.
"""

import shutil
import struct
from collections.abc import Iterable, Sequence
from pathlib import Path

from layoutcalc.model.errors import InputError
from layoutcalc.sources.assembly.image import read_image
from layoutcalc.sources.assembly.metadata import Metadata, Table

_SPECIAL_NAME = 0x1800
_NATIVE_CODE, _CODE_KIND = 1, 3


class InertCopies:
    """Assemblies that the runtime has itself are not copied, since it would load its own in any case."""

    def __init__(self, folder: Path, search: Sequence[Path], runtime_library: Path) -> None:
        self._folder = folder
        self._search = search
        self._runtimes_own = {path.name for path in runtime_library.glob("*.dll")}
        self._folders: dict[Path, Path] = {}
        self._copies: dict[Path, Path | None] = {}

    @property
    def folders(self) -> list[Path]:
        return list(self._folders.values())

    def of(self, assembly: Path) -> Path | None:
        """Copies those that it refers to as well. None if it has native code, which would run as it loads."""
        pending = [assembly]
        while pending:
            path = pending.pop()
            if path not in self._copies:
                self._copies[path], references = self._copy(path)
                pending += self._found(references, path.parent)
        return self._copies[assembly]

    def _copy(self, path: Path) -> tuple[Path | None, list[str]]:
        try:
            image = read_image(path)
            metadata = _Editor(image.streams)
            if metadata.has_native_code():
                return None, []
            contents = path.read_bytes().replace(image.streams["#~"], metadata.without_static_constructors())
            references = [metadata.string(row[6]) for row in metadata.rows(Table.AssemblyRef)]
        except (InputError, OSError, ValueError, IndexError, KeyError, struct.error):
            return None, []
        folder = self._folders.setdefault(path.parent, self._folder / f"inert{len(self._folders)}")
        folder.mkdir(exist_ok=True)
        if image.composite and (shared := path.with_name(Path(image.composite).name)).is_file():
            shutil.copyfile(shared, folder / shared.name)
        (folder / path.name).write_bytes(contents)
        return folder / path.name, references

    def _found(self, names: Iterable[str], beside: Path) -> Iterable[Path]:
        for name in names:
            if f"{name}.dll" not in self._runtimes_own:
                places = (each / f"{name}{suffix}" for each in (beside, *self._search) for suffix in (".dll", ".exe"))
                yield from (path for path in places if path.is_file())


class _Editor(Metadata):
    def has_native_code(self) -> bool:
        return any(row[1] & _CODE_KIND == _NATIVE_CODE for row in self.rows(Table.MethodDef))

    def without_static_constructors(self) -> bytes:
        """The tables, with each `.cctor` turned into an ordinary method, `cctor`."""
        tables, row = bytearray(self._tables), self._formats[Table.MethodDef]
        for index, (body, kind, flags, name, *rest) in enumerate(self.rows(Table.MethodDef)):
            if self.string(name) == ".cctor":
                at = self._starts[Table.MethodDef] + index * row.size
                row.pack_into(tables, at, body, kind, flags & ~_SPECIAL_NAME, name + 1, *rest)
        return bytes(tables)
