"""Takes the assemblies out of a NuGet package or a single-file app. Nothing is written to disk."""

import mmap
import re
import struct
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from msgspec import Struct

from layoutcalc.model import limits
from layoutcalc.model.errors import InputError, Location, OtherKindOfFile, unreadable
from layoutcalc.sources.apps import runtime_target
from layoutcalc.sources.assembly.reader import Assembly
from layoutcalc.sources.assembly.resolver import Assemblies
from layoutcalc.sources.framework.catalogue import catalogue

_IN_PACKAGE = re.compile(
    r"(?:(?:runtimes/(?P<rid>[^/]+)/)?lib/(?:[^/]+/)?|tools/[^/]+/any/)[^/]+\.(?:dll|exe)",
    re.IGNORECASE,
)
_BUNDLE_MARK = bytes.fromhex("8b1202b96a612038727b930214d7a03213f5b9e6efae3318ee3b2dce24b36aae")
"""In every app host. The eight bytes before it say where a bundle's list of files is, or are zero."""
_ASSEMBLY, _DEPENDENCIES = 1, 3


class _Packed(Struct):
    path: Path
    """The container's, then its own inside that."""
    contents: bytes
    framework: str | None = None
    """That of the app which it runs in."""
    runtime_identifier: str | None = None


def unpack(path: Path, assemblies: Assemblies) -> list[Assembly]:
    """A package with several target frameworks is like a project with them. Raises InputError."""
    opened = []
    for packed in _read_package(path) if path.suffix.lower() == ".nupkg" else _read_bundle(path):
        try:
            assembly = Assembly(packed.path, assemblies, packed.contents)
        except OtherKindOfFile:
            continue
        if not assembly.is_reference:
            evidence = assembly.evidence
            evidence.folder, evidence.framework = None, packed.framework or evidence.framework
            evidence.runtime_identifier = evidence.runtime_identifier or packed.runtime_identifier
            assemblies.alias(packed.path, assembly)
            assemblies.give(assembly)
            opened.append(assembly)
    if not opened:
        raise InputError.of(
            "holds no .NET assemblies that run", "only those in lib/ have real fields", Location(str(path))
        )
    for assembly in opened:
        namesakes = (each.evidence.framework for each in opened if each is not assembly and each.name == assembly.name)
        assembly.evidence.other_builds = list(filter(None, namesakes))
    return opened


def _read_package(path: Path) -> list[_Packed]:
    """Those that run. `ref/` holds none, since a reference assembly's fields are not the real ones."""
    import zipfile

    with (
        _guarded(path, "a NuGet package", zipfile.BadZipFile, RuntimeError, EOFError),
        zipfile.ZipFile(path) as package,
    ):
        entries = [(each, _IN_PACKAGE.fullmatch(each.filename.replace("\\", "/"))) for each in package.infolist()]
        wanted = [(entry, place) for entry, place in entries if place and ".." not in place[0].split("/")]
        _check_size(path, sum(entry.file_size for entry, _ in wanted))
        return [_Packed(path / place[0], package.read(entry), None, place["rid"]) for entry, place in wanted]


def is_bundle(path: Path) -> bool:
    try:
        with _mapped(path) as data:
            return _manifest(data) > 0
    except (OSError, ValueError):
        return False


def _read_bundle(path: Path) -> list[_Packed]:
    """The app's own. A self-contained app's framework is the one that the catalogue has."""
    with _guarded(path, "a single-file app"), _mapped(path) as data:
        entries = list(_bundled(data))
        _check_size(path, sum(size for _, _, _, size, _ in entries))
        found = []
        framework: str | None = None
        identifier: str | None = None
        for kind, name, start, size, packed in entries:
            if kind == _DEPENDENCIES:
                framework, identifier = runtime_target(_contents(data, start, size, packed))
            elif kind == _ASSEMBLY and "/" not in name and not _is_of_a_framework(Path(name).stem):
                found.append((path / name, _contents(data, start, size, packed)))
        return [_Packed(place, contents, framework, identifier) for place, contents in found]


def _is_of_a_framework(name: str) -> bool:
    return catalogue().is_framework_assembly(name) or name.startswith("Microsoft.AspNetCore")


def _manifest(data: mmap.mmap) -> int:
    mark = data.find(_BUNDLE_MARK)
    return int.from_bytes(data[mark - 8 : mark], "little") if mark >= 8 else 0


def _bundled(data: mmap.mmap) -> Iterator[tuple[int, str, int, int, int]]:
    """Each file's kind, name, start, size, and size when compressed."""
    data.seek(_manifest(data))
    version, _, count = struct.unpack("<IIi", data.read(12))
    _text(data)
    data.read(40 if version >= 2 else 0)
    for _ in range(count):
        start, size = struct.unpack("<QQ", data.read(16))
        (packed,) = struct.unpack("<Q", data.read(8)) if version >= 6 else (0,)
        yield data.read_byte(), _text(data).replace("\\", "/"), start, size, packed


def _text(data: mmap.mmap) -> str:
    length = data.read_byte()
    if length > 0x7F:
        length = length & 0x7F | data.read_byte() << 7
    return data.read(length).decode()


def _contents(data: mmap.mmap, start: int, size: int, packed: int) -> bytes:
    stored = data[start : start + (packed or size)]
    return zlib.decompressobj(-zlib.MAX_WBITS).decompress(stored, size or 1) if packed else stored


def _check_size(path: Path, size: int) -> None:
    if size > limits.ASSEMBLY_BYTES:
        raise InputError.of(
            f"unpacks to more than the limit of {limits.ASSEMBLY_BYTES >> 30} GB", "", Location(str(path))
        )


@contextmanager
def _mapped(path: Path) -> Iterator[mmap.mmap]:
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        yield data


@contextmanager
def _guarded(path: Path, what: str, *damage: type[Exception]) -> Iterator[None]:
    damage = (ValueError, OverflowError, struct.error, zlib.error, *damage)
    try:
        yield
    except damage:
        raise InputError.of(f"is not readable as {what}: it is cut short or corrupt", "", Location(str(path))) from None
    except OSError as error:
        raise unreadable(path, error) from None
