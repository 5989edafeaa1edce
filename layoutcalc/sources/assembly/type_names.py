"""The full names of an assembly's types, and their generic parameters."""

from layoutcalc.model import limits
from layoutcalc.sources.assembly.metadata import Metadata, Row, Table


def type_names(metadata: Metadata, rows: list[Row]) -> list[str]:
    """Full names by row, from row 1."""
    string = metadata.string
    namespaces = {offset: string(offset) for offset in {row[2] for row in rows}}
    own = [f"{namespaces[row[2]]}.{string(row[1])}" if namespaces[row[2]] else string(row[1]) for row in rows]
    own.insert(0, "")
    names = own.copy()
    enclosing = {row[0]: row[1] for row in metadata.rows(Table.NestedClass)}
    for row, outer in enclosing.items():
        for _ in range(limits.TYPE_NAME_NESTING):
            names[row] = f"{own[outer]}+{names[row]}"
            if outer not in enclosing:
                break
            outer = enclosing[outer]
        else:
            raise ValueError("its types are nested past the limit")
    return names


def type_parameters(metadata: Metadata) -> dict[int, tuple[str, ...]]:
    """By the row of each generic type."""
    found: dict[int, tuple[str, ...]] = {}
    for _, _, owner, name in metadata.rows(Table.GenericParam):
        if not owner & 1:
            parameters = found[owner >> 1] = (*found.get(owner >> 1, ()), metadata.string(name))
            if len(parameters) > limits.TYPE_NAME_PARTS:
                raise ValueError("a type has more generic parameters than the limit")
    return found
