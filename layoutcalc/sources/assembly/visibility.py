"""Which of the types that an assembly names are hidden from other assemblies, and where the rest come from."""

from collections.abc import Iterable

from layoutcalc.sources.assembly.metadata import IN_ASSEMBLY, IN_TYPE, Metadata, Row, Table

_VISIBILITY = 0x07
_VISIBLE = (1, 2, 4, 7)


def hidden_types(metadata: Metadata, type_rows: list[Row]) -> set[int]:
    """The rows of the TypeDef table that are not public, or are nested in one that is not."""
    hidden = {number for number, row in enumerate(type_rows, 1) if row[0] & _VISIBILITY not in _VISIBLE}
    return _with_nested(hidden, metadata.rows(Table.NestedClass))


def references_outside(metadata: Metadata, assemblies: Iterable[int]) -> set[int]:
    """The rows of the TypeRef table that name no type of these rows of the AssemblyRef table."""
    inside = {each << 2 | IN_ASSEMBLY for each in assemblies}
    scopes = {number: scope for number, scope in enumerate(metadata.column(Table.TypeRef, 0), 1) if scope not in inside}
    enclosing = {number: scope >> 2 for number, scope in scopes.items() if scope & 3 == IN_TYPE}
    return _with_nested(scopes.keys() - enclosing, enclosing.items())


def _with_nested(rows: set[int], nesting: Iterable[Row]) -> set[int]:
    """`nesting` pairs a nested type with the one that encloses it."""
    within: dict[int, list[int]] = {}
    for row, outer in nesting:
        if row not in rows:
            within.setdefault(outer, []).append(row)
    waiting = list(within.keys() & rows)
    while waiting:
        nested = within.pop(waiting.pop(), ())
        rows.update(nested)
        waiting += nested
    return rows
