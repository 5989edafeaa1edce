"""Reads a portable PDB, beside an assembly or inside it, for the files and lines of its types."""

import struct
import zlib
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

from layoutcalc.model import limits
from layoutcalc.sources.assembly.image import PeFile, read_streams
from layoutcalc.sources.assembly.metadata import blob_at, compressed

_CODE_VIEW, _EMBEDDED = 2, 17
_METHOD, _DOCUMENT, _METHOD_LINES, _CUSTOM = 0x06, 0x30, 0x31, 0x37
_COLUMNS: dict[int, tuple[str | int, ...]] = {
    _DOCUMENT: ("blob", "guid", "blob", "guid"),
    _METHOD_LINES: (_DOCUMENT, "blob"),
    0x32: (_METHOD, 0x35, 0x33, 0x34, "I", "I"),
    0x33: ("H", "H", "string"),
    0x34: ("string", "blob"),
    0x35: (0x35, "blob"),
    0x36: (_METHOD, _METHOD),
    _CUSTOM: ("parent", "guid", "blob"),
}
"""A number stands for an index into that table."""
_PARENTS = (0, 1, 2, 4, 6, 8, 9, 10, 14, 17, 20, 23, 26, 27, 32, 35, 38, 39, 40, 42, 43, 44, 48, 50, 51, 52, 53)
_ON_TYPE = 3
_TYPE_DOCUMENTS = bytes.fromhex("bc742e93a9db78448d460f32a7bab3d3")
"""The kind of record that names the files of a type which has no code in them."""


class Mention(NamedTuple):
    file: str
    """As on the machine that built it."""
    line: int | None


class Pdb:
    """Raises whatever the parser meets in a damaged file."""

    def __init__(self, data: bytes) -> None:
        self._streams = read_streams(data, 0, ("#Pdb", "#~", "#Blob", "#GUID"))
        self.identity = self._streams["#Pdb"][:16]
        tables = self._streams["#~"]
        own = _row_counts(tables, 8, 24)
        counts = _row_counts(self._streams["#Pdb"], 24, 32) | own
        is_wide: dict[str | int, bool] = {"I": True, "parent": any(counts.get(each, 0) >> 11 for each in _PARENTS)}
        is_wide.update((name, bool(tables[6] & bit)) for name, bit in (("string", 1), ("guid", 2), ("blob", 4)))
        is_wide.update((table, count > 0xFFFF) for table, count in counts.items())
        self._rows: dict[int, list[tuple[int, ...]]] = {}
        at = 24 + 4 * len(own)
        for table, columns in _COLUMNS.items():
            row = struct.Struct("<" + "".join("I" if is_wide.get(each) else "H" for each in columns))
            end = at + row.size * own.get(table, 0)
            if table in (_DOCUMENT, _METHOD_LINES, _CUSTOM):
                self._rows[table] = list(row.iter_unpack(tables[at:end]))
            at = end

    def mentions(self, type: int, methods: range) -> list[Mention]:
        """Takes the rows of a type and of its methods. Each of its files once, with the first line of code in it."""
        lines: dict[int, int | None] = {}
        for document, points in self._rows[_METHOD_LINES][methods.start - 1 : methods.stop - 1]:
            if points and (first := _first_line(self._blob(points), document)):
                lines[first[0]] = min(lines.get(first[0]) or first[1], first[1])
        for document in _numbers(self._blob(self._type_documents.get(type, 0))):
            lines.setdefault(document, None)
        return [Mention(self._document(document), line) for document, line in sorted(lines.items())]

    @cached_property
    def _type_documents(self) -> dict[int, int]:
        guids = self._streams["#GUID"]
        on_types = (row for row in self._rows[_CUSTOM] if row[0] & 31 == _ON_TYPE)
        return {
            parent >> 5: blob for parent, kind, blob in on_types if guids[16 * kind - 16 : 16 * kind] == _TYPE_DOCUMENTS
        }

    def _document(self, row: int) -> str:
        name = self._blob(self._rows[_DOCUMENT][row - 1][0])
        parts = (self._blob(each).decode() for each in _numbers(name[1 : limits.TYPE_NAME_PARTS]))
        return name[:1].strip(b"\0").decode().join(parts)

    def _blob(self, offset: int) -> bytes:
        return blob_at(self._streams["#Blob"], offset)


def find_pdb(file: PeFile, path: Path) -> Pdb | None:
    """One that is left over from another build is passed over."""
    entries = dict(file.debug_entries())
    if embedded := entries.get(_EMBEDDED):
        return Pdb(zlib.decompressobj(-zlib.MAX_WBITS).decompress(embedded[8:], limits.ASSEMBLY_BYTES))
    if not (code_view := entries.get(_CODE_VIEW)):
        return None
    name = PureWindowsPath(code_view[24:].partition(b"\0")[0].decode(errors="replace")).name
    folder = path.parent.parent if path.parent.is_file() else path.parent  # a single-file app has them beside it
    for beside in (folder / f"{path.stem}.pdb", folder / name):
        if beside.is_file() and beside.stat().st_size <= limits.ASSEMBLY_BYTES:
            data = beside.read_bytes()
            if data.startswith(b"BSJB") and (pdb := Pdb(data)).identity == code_view[4:20]:
                return pdb
    return None


def _row_counts(stream: bytes, mask_at: int, counts_at: int) -> dict[int, int]:
    (present,) = struct.unpack_from("<Q", stream, mask_at)
    tables = [table for table in range(64) if present >> table & 1]
    return dict(zip(tables, struct.unpack_from(f"<{len(tables)}I", stream, counts_at)))


def _numbers(data: bytes) -> Iterator[int]:
    at = 0
    while at < len(data):
        number, at = compressed(data, at)
        yield number


def _first_line(points: bytes, document: int) -> tuple[int, int] | None:
    """The document and line of a method's first sequence point that is not hidden."""
    numbers = _numbers(points)
    next(numbers, 0)  # the signature of its locals
    document, is_first = document or next(numbers, 0), True
    for code_offset in numbers:
        if code_offset == 0 and not is_first:
            document = next(numbers, 0)
        elif any([next(numbers, 0), next(numbers, 0)]):
            return document, next(numbers, 0)
        is_first = False
    return None
