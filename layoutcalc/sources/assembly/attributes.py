"""Finds custom attributes."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from functools import cache, cached_property, lru_cache
from itertools import compress, count

from layoutcalc.sources.assembly.metadata import Metadata, Row, Table, compressed

_ON_METHOD, _ON_FIELD, _ON_TYPE, _ON_PARAMETER, _ON_ASSEMBLY = 0, 1, 3, 4, 14
_BY_MEMBER_REF = 3
_IN_TYPE_DEF, _IN_TYPE_REF = 0, 1
_PROLOG, _NULL = 2, 0xFF


class Attributes:
    """Attributes are known by their full names, as the runtime knows them."""

    def __init__(self, metadata: Metadata, type_rows: list[Row]) -> None:
        self._metadata = metadata
        self._type_rows = type_rows
        self._name = cache(self._read_name)
        self._each_on = lru_cache(maxsize=4)(self._read_each_on)

    def on_type(self, row: int) -> dict[str, bytes]:
        return self._on(row << 5 | _ON_TYPE)

    def on_method(self, row: int) -> dict[str, bytes]:
        return self._on(row << 5 | _ON_METHOD)

    def on_field(self, row: int) -> dict[str, bytes]:
        return self._on(row << 5 | _ON_FIELD)

    def on_parameter(self, row: int) -> dict[str, bytes]:
        return self._on(row << 5 | _ON_PARAMETER)

    def on_assembly(self) -> dict[str, bytes]:
        return self._on(1 << 5 | _ON_ASSEMBLY)

    def types_with(self, name: str) -> dict[int, bytes]:
        """By their rows, with the attribute's arguments. Quicker than asking each type."""
        return self._all_with(name, _ON_TYPE)

    def methods_with(self, name: str) -> dict[int, bytes]:
        return self._all_with(name, _ON_METHOD)

    def _all_with(self, name: str, kind: int) -> dict[int, bytes]:
        wanted = self._constructors.get(name)
        if not wanted:
            return {}
        numbers = compress(count(1), map(wanted.__contains__, self._metadata.column(Table.CustomAttribute, 1)))
        uses = (self._metadata.row(Table.CustomAttribute, number) for number in numbers)
        return {owner >> 5: self._metadata.blob(value)[_PROLOG:] for owner, _, value in uses if owner & 31 == kind}

    @cached_property
    def _constructors(self) -> dict[str, set[int]]:
        found: dict[str, set[int]] = {}
        for constructor in set(self._metadata.column(Table.CustomAttribute, 1)):
            found.setdefault(self._name(constructor), set()).add(constructor)
        return found

    def friends(self) -> list[str]:
        """The assemblies that may see its internal types."""
        found = self._each_on(1 << 5 | _ON_ASSEMBLY)
        return [first_string(value) for name, value in found if name.endswith(".InternalsVisibleToAttribute")]

    def texts(self, name: str, row: int, of_type: bool) -> list[str]:
        """The first argument of each use of an attribute that may be repeated, on a method or a type."""
        found = self._each_on(row << 5 | (_ON_TYPE if of_type else _ON_METHOD))
        return [first_string(value) for each, value in found if each == name]

    def _on(self, parent: int) -> dict[str, bytes]:
        """Each attribute's arguments, by its name."""
        return dict(self._each_on(parent))

    def _read_each_on(self, parent: int) -> list[tuple[str, bytes]]:
        parents, numbers = self._by_parent
        first = bisect_left(parents, parent)
        found = []
        for number in numbers[first : bisect_right(parents, parent, first)]:
            _, constructor, value = self._metadata.row(Table.CustomAttribute, number)
            found.append((self._name(constructor), self._metadata.blob(value)[_PROLOG:]))
        return found

    @cached_property
    def _by_parent(self) -> tuple[Sequence[int], Sequence[int]]:
        """The parents in order, and the numbers of their rows. Compilers sort the table, but a weaver need not."""
        parents = self._metadata.column(Table.CustomAttribute, 0)
        numbers = range(1, len(parents) + 1)
        if self._metadata.is_sorted(Table.CustomAttribute):
            return parents, numbers
        return sorted(parents), sorted(numbers, key=lambda number: parents[number - 1])

    def _read_name(self, constructor: int) -> str:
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


def first_string(arguments: bytes | None) -> str:
    if not arguments or arguments[0] == _NULL:
        return ""
    length, start = compressed(arguments, 0)
    return arguments[start : start + length].decode()
