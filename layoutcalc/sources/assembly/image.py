"""Finds the metadata in a PE file (ECMA-335 II.24 and II.25)."""

import mmap
import struct
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from msgspec import Struct

from layoutcalc.model import limits
from layoutcalc.model.errors import InputError, Location, OtherKindOfFile, Problem

OTHER_NATIVE_FORMATS = (b"\x7fELF", b"\xcf\xfa\xed\xfe", b"\xce\xfa\xed\xfe", b"\xca\xfe\xba\xbe")
_PE32_PLUS = 0x20B
_DEBUG_DIRECTORY, _CLI_DIRECTORY = 6, 14
_IS_DLL = 0x2000
_IL_ONLY, _REQUIRES_32_BIT, _PREFERS_32_BIT = 0x1, 0x2, 0x20000
_OWNER_COMPOSITE_SECTION = 116
PE_PROCESSORS = {0x8664: "x64", 0x014C: "x86", 0xAA64: "arm64", 0x01C4: "arm"}
_SYSTEMS = {0: "win", 0x7B79: "linux", 0x4644: "osx"}
_READY_TO_RUN_TARGETS = {
    machine ^ mark: f"{system}-{processor}"
    for machine, processor in PE_PROCESSORS.items()
    for mark, system in _SYSTEMS.items()
}


Contents = bytes | mmap.mmap


class Image(Struct, kw_only=True):
    streams: dict[str, bytes]
    ready_to_run: bool = False
    composite: str | None = None
    compiled_for: str | None = None
    """The target of a ReadyToRun image."""
    processor: str | None
    """None for AnyCPU."""
    prefers_32_bit: bool
    stack_reserve: int | None
    """Of a program."""


def read_image(path: Path, contents: bytes | None = None) -> Image:
    """Raises OtherKindOfFile, OSError, or whatever the parser meets in a damaged file."""
    with open_image(path, contents) as file:
        return file.image(path)


@contextmanager
def open_image(path: Path, contents: bytes | None = None) -> "Iterator[PeFile]":
    """`contents` are those of a file inside a package. No file stays open, since a build may want to replace it."""
    size = path.stat().st_size if contents is None else len(contents)
    if size > limits.ASSEMBLY_BYTES:
        raise InputError.of(f"is larger than the limit of {limits.ASSEMBLY_BYTES >> 30} GB", "", Location(str(path)))
    if size == 0:
        raise ValueError("it is empty")
    with ExitStack() as stack:
        data: Contents = contents or stack.enter_context(
            mmap.mmap(stack.enter_context(path.open("rb")).fileno(), 0, access=mmap.ACCESS_READ)
        )
        if data[:4] in OTHER_NATIVE_FORMATS:
            raise _native(path)
        if data[:2] != b"MZ":
            raise ValueError("it does not start as a PE file does")
        yield PeFile(data)


def _native(path: Path) -> OtherKindOfFile:
    twin = path.with_suffix(".dll")
    advice = f"; the .NET code is in {twin.name}" if twin != path and twin.exists() else ""
    return OtherKindOfFile(Problem(f"is native code, not a .NET assembly{advice}", "", Location(str(path))))


class PeFile:
    def __init__(self, data: Contents) -> None:
        self.data = data
        (header,) = struct.unpack_from("<I", data, 0x3C)
        signature, self._machine, count, optional_size, traits = struct.unpack_from("<4sHH12xHH", data, header)
        if signature != b"PE\0\0":
            raise ValueError("it has no PE header")
        optional = header + 24
        (magic,) = struct.unpack_from("<H", data, optional)
        self._directories = optional + (112 if magic == _PE32_PLUS else 96)
        (reserve,) = struct.unpack_from("<Q" if magic == _PE32_PLUS else "<I", data, optional + 72)
        self._stack_reserve = None if traits & _IS_DLL else reserve
        sections = optional + optional_size
        self._sections = [struct.unpack_from("<12xIII", data, sections + 40 * index) for index in range(count)]

    def image(self, path: Path) -> Image:
        (count,) = struct.unpack_from("<I", self.data, self._directories - 4)
        (cli_header,) = struct.unpack_from("<I", self.data, self._directories + 8 * _CLI_DIRECTORY)
        if count <= _CLI_DIRECTORY or not cli_header:
            raise _native(path)
        if any(size and start + size > len(self.data) for _, size, start in self._sections):
            raise ValueError("it is cut short")
        metadata, flags, native_header = struct.unpack_from("<8xI4xI44xI", self.data, self.offset(cli_header))
        image = Image(
            streams=read_streams(self.data, self.offset(metadata), ("#~", "#Strings", "#Blob")),
            processor=self._processor(flags),
            prefers_32_bit=bool(flags & _REQUIRES_32_BIT and flags & _PREFERS_32_BIT),
            stack_reserve=self._stack_reserve,
        )
        at = self.offset(native_header) if native_header else 0
        if self.data[at : at + 4] == b"RTR\0":
            image.ready_to_run, image.composite = True, self._composite(at)
            image.compiled_for, image.processor = _READY_TO_RUN_TARGETS.get(self._machine), None
        return image

    def _processor(self, flags: int) -> str | None:
        """AnyCPU is marked as x86 too, and told from it by its flags."""
        processor = PE_PROCESSORS.get(self._machine)
        runs_anywhere = flags & _IL_ONLY and (not flags & _REQUIRES_32_BIT or flags & _PREFERS_32_BIT)
        return None if processor == "x86" and runs_anywhere else processor

    def offset(self, address: int) -> int:
        for virtual, size, start in self._sections:
            if virtual <= address < virtual + size:
                return int(start + address - virtual)
        raise ValueError("an address lies outside every section")

    def debug_entries(self) -> Iterator[tuple[int, bytes]]:
        """The kind and the data of each entry of the debug directory."""
        address, size = struct.unpack_from("<II", self.data, self._directories + 8 * _DEBUG_DIRECTORY)
        start = self.offset(address) if address else 0
        for kind, length, at in struct.iter_unpack("<12xII4xI", self.data[start : start + min(size, 28 * 16)]):
            yield kind, self.data[at : at + length]

    def _composite(self, header: int) -> str | None:
        (count,) = struct.unpack_from("<I", self.data, header + 12)
        for index in range(min(count, 256)):
            kind, address, size = struct.unpack_from("<III", self.data, header + 16 + 12 * index)
            if kind == _OWNER_COMPOSITE_SECTION:
                start = self.offset(address)
                return self.data[start : start + min(size, 1024)].rstrip(b"\0").decode()
        return None


def read_streams(data: Contents, root: int, names: Sequence[str]) -> dict[str, bytes]:
    """From the root of an assembly's metadata, or of a portable PDB."""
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
    wanted = {name: places.get(name, (0, 0)) for name in names}
    return {name: data[start : start + size] for name, (start, size) in wanted.items()}
