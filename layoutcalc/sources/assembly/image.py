"""Finds the metadata in a PE file (ECMA-335 II.24 and II.25)."""

import mmap
import struct
from pathlib import Path

from msgspec import Struct

from layoutcalc.model import limits
from layoutcalc.model.errors import InputError, Location, OtherKindOfFile, Problem

_OTHER_NATIVE_FORMATS = (b"\x7fELF", b"\xcf\xfa\xed\xfe", b"\xce\xfa\xed\xfe", b"\xca\xfe\xba\xbe")
_PE32_PLUS = 0x20B
_CLI_DIRECTORY = 14
_OWNER_COMPOSITE_SECTION = 116
_PROCESSORS = {0x8664: "x64", 0x014C: "x86", 0xAA64: "arm64", 0x01C4: "arm"}
_SYSTEMS = {0: "win", 0x7B79: "linux", 0x4644: "osx"}
_READY_TO_RUN_TARGETS = {
    machine ^ mark: f"{system}-{processor}"
    for machine, processor in _PROCESSORS.items()
    for mark, system in _SYSTEMS.items()
}


class Image(Struct):
    streams: dict[str, bytes]
    ready_to_run: bool
    composite: str | None
    compiled_for: str | None
    """The target of a ReadyToRun image."""


def read_image(path: Path) -> Image:
    """Raises OtherKindOfFile, OSError, or whatever the parser meets in a damaged file."""
    size = path.stat().st_size
    if size > limits.ASSEMBLY_BYTES:
        raise InputError.of(f"is larger than the limit of {limits.ASSEMBLY_BYTES >> 30} GB", "", Location(str(path)))
    if size == 0:
        raise ValueError("it is empty")
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        if data[:4] in _OTHER_NATIVE_FORMATS:
            raise _native(path)
        if data[:2] != b"MZ":
            raise ValueError("it does not start as a PE file does")
        return _PeFile(data).image(path)


def _native(path: Path) -> OtherKindOfFile:
    twin = path.with_suffix(".dll")
    advice = f"; the .NET code is in {twin.name}" if twin != path and twin.exists() else ""
    return OtherKindOfFile(Problem(f"is native code, not a .NET assembly{advice}", "", Location(str(path))))


class _PeFile:
    def __init__(self, data: mmap.mmap) -> None:
        self._data = data
        (header,) = struct.unpack_from("<I", data, 0x3C)
        signature, self._machine, count, optional_size = struct.unpack_from("<4sHH12xH", data, header)
        if signature != b"PE\0\0":
            raise ValueError("it has no PE header")
        optional = header + 24
        (magic,) = struct.unpack_from("<H", data, optional)
        self._directories = optional + (112 if magic == _PE32_PLUS else 96)
        sections = optional + optional_size
        self._sections = [struct.unpack_from("<12xIII", data, sections + 40 * index) for index in range(count)]

    def image(self, path: Path) -> Image:
        (count,) = struct.unpack_from("<I", self._data, self._directories - 4)
        (cli_header,) = struct.unpack_from("<I", self._data, self._directories + 8 * _CLI_DIRECTORY)
        if count <= _CLI_DIRECTORY or not cli_header:
            raise _native(path)
        if any(size and start + size > len(self._data) for _, size, start in self._sections):
            raise ValueError("it is cut short")
        metadata, native_header = struct.unpack_from("<8xI52xI", self._data, self._offset(cli_header))
        streams = self._streams(self._offset(metadata))
        at = self._offset(native_header) if native_header else 0
        if self._data[at : at + 4] != b"RTR\0":
            return Image(streams, False, None, None)
        return Image(streams, True, self._composite(at), _READY_TO_RUN_TARGETS.get(self._machine))

    def _offset(self, address: int) -> int:
        for virtual, size, start in self._sections:
            if virtual <= address < virtual + size:
                return int(start + address - virtual)
        raise ValueError("an address lies outside every section")

    def _streams(self, root: int) -> dict[str, bytes]:
        data = self._data
        signature, version_length = struct.unpack_from("<4s8xI", data, root)
        if signature != b"BSJB":
            raise ValueError("its metadata has no signature")
        at = root + 16 + version_length + 4
        places: dict[str, tuple[int, int]] = {}
        for _ in range(struct.unpack_from("<H", data, at - 2)[0]):
            start, size = struct.unpack_from("<II", data, at)
            name = data[at + 8 : at + 40].partition(b"\0")[0]
            at += 8 + (len(name) + 4 & ~3)
            if root + start + size > len(data):
                raise ValueError("it is cut short")
            places[name.decode("ascii").replace("#-", "#~")] = (root + start, size)
        wanted = {name: places.get(name, (0, 0)) for name in ("#~", "#Strings", "#Blob")}
        return {name: data[start : start + size] for name, (start, size) in wanted.items()}

    def _composite(self, header: int) -> str | None:
        (count,) = struct.unpack_from("<I", self._data, header + 12)
        for index in range(min(count, 256)):
            kind, address, size = struct.unpack_from("<III", self._data, header + 16 + 12 * index)
            if kind == _OWNER_COMPOSITE_SECTION:
                start = self._offset(address)
                return self._data[start : start + min(size, 1024)].rstrip(b"\0").decode()
        return None
