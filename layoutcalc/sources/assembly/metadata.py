"""Metadata tables and heaps (ECMA-335 II.22 and II.24.2)."""

import re
import struct
import sys
from array import array
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from enum import IntEnum
from functools import cache, partial
from itertools import accumulate, repeat
from operator import attrgetter, mul


class Table(IntEnum):
    Module = 0x00
    TypeRef = 0x01
    TypeDef = 0x02
    FieldPtr = 0x03
    Field = 0x04
    MethodPtr = 0x05
    MethodDef = 0x06
    ParamPtr = 0x07
    Param = 0x08
    InterfaceImpl = 0x09
    MemberRef = 0x0A
    Constant = 0x0B
    CustomAttribute = 0x0C
    FieldMarshal = 0x0D
    DeclSecurity = 0x0E
    ClassLayout = 0x0F
    FieldLayout = 0x10
    StandAloneSig = 0x11
    EventMap = 0x12
    EventPtr = 0x13
    Event = 0x14
    PropertyMap = 0x15
    PropertyPtr = 0x16
    Property = 0x17
    MethodSemantics = 0x18
    MethodImpl = 0x19
    ModuleRef = 0x1A
    TypeSpec = 0x1B
    ImplMap = 0x1C
    FieldRVA = 0x1D
    EncLog = 0x1E
    EncMap = 0x1F
    Assembly = 0x20
    AssemblyProcessor = 0x21
    AssemblyOS = 0x22
    AssemblyRef = 0x23
    AssemblyRefProcessor = 0x24
    AssemblyRefOS = 0x25
    File = 0x26
    ExportedType = 0x27
    ManifestResource = 0x28
    NestedClass = 0x29
    GenericParam = 0x2A
    MethodSpec = 0x2B
    GenericParamConstraint = 0x2C


TYPE_SPEC = 2
"""The tag of a TypeDefOrRef index that names a constructed type."""
IN_ASSEMBLY, IN_TYPE = 2, 3
"""The tags of a ResolutionScope index."""
_CODED_INDEXES = {
    "TypeDefOrRef": (2, "TypeDef TypeRef TypeSpec"),
    "HasConstant": (2, "Field Param Property"),
    "HasCustomAttribute": (
        5,
        "MethodDef Field TypeRef TypeDef Param InterfaceImpl MemberRef Module DeclSecurity Property Event "
        "StandAloneSig ModuleRef TypeSpec Assembly AssemblyRef File ExportedType ManifestResource GenericParam "
        "GenericParamConstraint MethodSpec",
    ),
    "HasFieldMarshal": (1, "Field Param"),
    "HasDeclSecurity": (2, "TypeDef MethodDef Assembly"),
    "MemberRefParent": (3, "TypeDef TypeRef ModuleRef MethodDef TypeSpec"),
    "HasSemantics": (1, "Event Property"),
    "MethodDefOrRef": (1, "MethodDef MemberRef"),
    "MemberForwarded": (1, "Field MethodDef"),
    "Implementation": (2, "File AssemblyRef ExportedType"),
    "CustomAttributeType": (3, "MethodDef MemberRef"),
    "ResolutionScope": (2, "Module ModuleRef AssemblyRef TypeRef"),
    "TypeOrMethodDef": (1, "TypeDef MethodDef"),
}
"""The bits that the tag takes, and the tables that it chooses among."""

_COLUMNS = {
    Table.Module: "u16 string guid guid guid",
    Table.TypeRef: "ResolutionScope string string",
    Table.TypeDef: "u32 string string TypeDefOrRef Field MethodDef",
    Table.FieldPtr: "Field",
    Table.Field: "u16 string blob",
    Table.MethodPtr: "MethodDef",
    Table.MethodDef: "u32 u16 u16 string blob Param",
    Table.ParamPtr: "Param",
    Table.Param: "u16 u16 string",
    Table.InterfaceImpl: "TypeDef TypeDefOrRef",
    Table.MemberRef: "MemberRefParent string blob",
    Table.Constant: "u16 HasConstant blob",
    Table.CustomAttribute: "HasCustomAttribute CustomAttributeType blob",
    Table.FieldMarshal: "HasFieldMarshal blob",
    Table.DeclSecurity: "u16 HasDeclSecurity blob",
    Table.ClassLayout: "u16 u32 TypeDef",
    Table.FieldLayout: "u32 Field",
    Table.StandAloneSig: "blob",
    Table.EventMap: "TypeDef Event",
    Table.EventPtr: "Event",
    Table.Event: "u16 string TypeDefOrRef",
    Table.PropertyMap: "TypeDef Property",
    Table.PropertyPtr: "Property",
    Table.Property: "u16 string blob",
    Table.MethodSemantics: "u16 MethodDef HasSemantics",
    Table.MethodImpl: "TypeDef MethodDefOrRef MethodDefOrRef",
    Table.ModuleRef: "string",
    Table.TypeSpec: "blob",
    Table.ImplMap: "u16 MemberForwarded string ModuleRef",
    Table.FieldRVA: "u32 Field",
    Table.EncLog: "u32 u32",
    Table.EncMap: "u32",
    Table.Assembly: "u32 u16 u16 u16 u16 u32 blob string string",
    Table.AssemblyProcessor: "u32",
    Table.AssemblyOS: "u32 u32 u32",
    Table.AssemblyRef: "u16 u16 u16 u16 u32 blob string string blob",
    Table.AssemblyRefProcessor: "u32 AssemblyRef",
    Table.AssemblyRefOS: "u32 u32 u32 AssemblyRef",
    Table.File: "u32 string blob",
    Table.ExportedType: "u32 u32 string string Implementation",
    Table.ManifestResource: "u32 u32 string Implementation",
    Table.NestedClass: "TypeDef TypeDef",
    Table.GenericParam: "u16 u16 TypeOrMethodDef string",
    Table.MethodSpec: "MethodDefOrRef blob",
}
_INDEX_COLUMNS = {table.name: (0, (int(table),)) for table in Table} | {
    name: (bits, tuple(int(Table[each]) for each in tables.split())) for name, (bits, tables) in _CODED_INDEXES.items()
}
_HEAP_BITS = {"string": 0x01, "guid": 0x02, "blob": 0x04}
_EXTRA_DATA = 0x40
_LONGEST_NAME = 4096
_size_of = attrgetter("size")

Row = tuple[int, ...]


class Metadata:
    def __init__(self, streams: dict[str, bytes]) -> None:
        self._tables, self._strings, self._blobs = streams["#~"], streams["#Strings"], streams["#Blob"]
        self.blob = partial(blob_at, self._blobs)
        heap_sizes, present, self._sorted = struct.unpack_from("<6xBxQQ", self._tables)
        numbers = [number for number in range(present.bit_length()) if present >> number & 1]
        self._counts = [0] * 64
        for number, count in zip(numbers, struct.unpack_from(f"<{len(numbers)}I", self._tables, 24), strict=True):
            self._counts[number] = count
        if self._counts[Table.FieldPtr] or self._counts[Table.MethodPtr]:
            raise ValueError("it has the indirect tables of Edit and Continue, which are not supported")
        self._formats = _row_formats(self._wide_columns(heap_sizes))
        first = 24 + 4 * len(numbers) + (4 if heap_sizes & _EXTRA_DATA else 0)
        *self._starts, end = accumulate(map(mul, self._counts, map(_size_of, self._formats)), initial=first)
        if end > len(self._tables):
            raise ValueError("its metadata tables are cut short")

    def count(self, table: Table) -> int:
        return self._counts[table]

    def is_sorted(self, table: Table) -> bool:
        return bool(self._sorted >> table & 1)

    def column(self, table: Table, index: int) -> Sequence[int]:
        """One cell of every row. Each of a cell's bytes is gathered by one strided copy."""
        row, count = self._formats[table], self._counts[table]
        code = row.format[1 + index]
        start, width = self._starts[table] + struct.calcsize(row.format[: 1 + index]), struct.calcsize(code)
        cells = bytearray(count * width)
        for byte in range(width if count else 0):
            cells[byte::width] = self._tables[start + byte : start + count * row.size : row.size]
        column = array(code, cells)
        if sys.byteorder == "big":
            column.byteswap()
        return column

    def rows(self, table: Table, first: int = 1, end: int | None = None) -> list[Row]:
        """Rows count from 1."""
        row, start, count = self._formats[table], self._starts[table], self._counts[table]
        end = count + 1 if end is None else end
        if not 1 <= first <= end <= count + 1:
            raise ValueError(f"a row of the {table.name} table does not exist")
        return list(row.iter_unpack(self._tables[start + (first - 1) * row.size : start + (end - 1) * row.size]))

    def row(self, table: Table, number: int) -> Row:
        if not 1 <= number <= self._counts[table]:
            raise ValueError(f"a row of the {table.name} table does not exist")
        row = self._formats[table]
        return row.unpack_from(self._tables, self._starts[table] + (number - 1) * row.size)

    def string(self, offset: int) -> str:
        end = self._strings.find(0, offset, offset + _LONGEST_NAME)
        if end < 0:
            raise ValueError("a name has no end")
        return self._strings[offset:end].decode()

    def blobs_with(self, pattern: re.Pattern[bytes], offsets: Iterable[int]) -> dict[int, bytes]:
        """The blobs that have a match, each from its first match on, and with any unlisted blobs that follow it.

        Searching the heap once is several times quicker than searching each blob.
        """
        heap = self._blobs
        starts = sorted({0, *offsets, len(heap)})
        found = [*map(re.Match.start, pattern.finditer(heap))][::-1]
        firsts = dict(zip(map(bisect_right, repeat(starts), found), found))
        return {starts[after - 1]: heap[at : starts[after]] for after, at in firsts.items()}

    def _wide_columns(self, heap_sizes: int) -> frozenset[str]:
        """The kinds of column that take four bytes, not two."""
        counts = self._counts
        wide = [heap for heap, bit in _HEAP_BITS.items() if heap_sizes & bit]
        if max(counts) >> 11:
            for name, (bits, tables) in _INDEX_COLUMNS.items():
                if max([counts[table] for table in tables]) >> (16 - bits):
                    wide.append(name)
        return frozenset(["u32", *wide])


@cache
def _row_formats(wide: frozenset[str]) -> list[struct.Struct]:
    layouts = (["I" if column in wide else "H" for column in columns.split()] for columns in _COLUMNS.values())
    return [struct.Struct(f"<{''.join(codes)}") for codes in layouts]


def blob_at(heap: bytes, offset: int) -> bytes:
    length, start = compressed(heap, offset)
    return heap[start : start + length]


def compressed(data: bytes, at: int) -> tuple[int, int]:
    """A compressed unsigned integer (II.23.2), and where the next item starts."""
    first = data[at]
    if first < 0x80:
        return first, at + 1
    if first < 0xC0:
        return (first & 0x3F) << 8 | data[at + 1], at + 2
    return (first & 0x1F) << 24 | data[at + 1] << 16 | data[at + 2] << 8 | data[at + 3], at + 4
