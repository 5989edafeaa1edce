"""Finds the few custom attributes that bear on layout."""

import re
from bisect import bisect_left, bisect_right
from functools import cached_property

from layoutcalc.sources.assembly.metadata import Metadata, Row, Table, compressed

_ON_TYPE, _ON_ASSEMBLY = 3, 14
_BY_MEMBER_REF = 3
_IN_TYPE_DEF, _IN_TYPE_REF = 0, 1
_PROLOG = 2


class Attributes:
    """Attributes are known by their full names, as the runtime knows them."""

    def __init__(self, metadata: Metadata, type_rows: list[Row]) -> None:
        self._metadata = metadata
        self._type_rows = type_rows
        self._names: dict[int, str] = {}

    def on_type(self, row: int) -> dict[str, bytes]:
        return self._on(row << 5 | _ON_TYPE)

    def on_assembly(self) -> dict[str, bytes]:
        return self._on(1 << 5 | _ON_ASSEMBLY)

    def _on(self, parent: int) -> dict[str, bytes]:
        """Each attribute's arguments, by its name. The table is sorted by parent."""
        metadata, table = self._metadata, Table.CustomAttribute
        numbers = range(1, metadata.count(table) + 1)
        found = {}
        for number in numbers[bisect_left(numbers, parent, key=lambda each: metadata.row(table, each)[0]) :]:
            owner, constructor, value = metadata.row(table, number)
            if owner != parent:
                break
            if constructor not in self._names:
                self._names[constructor] = self._name(constructor)
            found[self._names[constructor]] = metadata.blob(value)[_PROLOG:]
        return found

    def _name(self, constructor: int) -> str:
        metadata, row = self._metadata, constructor >> 3
        if constructor & 7 != _BY_MEMBER_REF:
            owner = metadata.row(Table.TypeDef, bisect_right(self._first_methods, row))
        else:
            parent = metadata.row(Table.MemberRef, row)[0]
            if parent & 7 not in (_IN_TYPE_DEF, _IN_TYPE_REF):
                return ""
            owner = metadata.row(Table.TypeRef if parent & 7 == _IN_TYPE_REF else Table.TypeDef, parent >> 3)
        return f"{metadata.string(owner[2])}.{metadata.string(owner[1])}"

    @cached_property
    def _first_methods(self) -> list[int]:
        return [row[5] for row in self._type_rows]


def target_framework(arguments: bytes) -> str | None:
    """`.NETCoreApp,Version=v8.0` as `net8.0`. None for .NET Standard, which names no runtime."""
    length, start = compressed(arguments, 0)
    found = re.match(r"(\.NETCoreApp|\.NETFramework),\s*Version=v([\d.]+)", arguments[start : start + length].decode())
    if not found:
        return None
    family, version = found.groups()
    if family == ".NETFramework":
        return f"net{version.replace('.', '')}"
    return core_framework(version)


def core_framework(version: str) -> str:
    return f"netcoreapp{version}" if version[:2] in ("1.", "2.", "3.") else f"net{version}"
