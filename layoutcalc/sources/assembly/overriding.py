"""What decides where a virtual call of a generic method may go: overriders, interfaces and bases."""

from collections.abc import Iterator
from functools import cached_property

from layoutcalc.model.types import Link, head
from layoutcalc.model.uses import Overrider
from layoutcalc.sources.assembly.metadata import TYPE_SPEC, Metadata, Table
from layoutcalc.sources.assembly.reader import Assembly
from layoutcalc.sources.assembly.signatures import ANY_ARITY

_VIRTUAL, _STATIC = 0x40, 0x10


class Overriding:
    def __init__(self, assembly: Assembly) -> None:
        self._assembly = assembly
        self._metadata = assembly.metadata

    @cached_property
    def generic_methods(self) -> dict[int, int]:
        """By their rows, with the rows of their types."""
        methods = {owner >> 1: None for owner in self._metadata.column(Table.GenericParam, 2) if owner & 1}
        return dict(zip(methods, map(self._assembly.owner_of, methods)))

    @cached_property
    def interfaces(self) -> dict[int, list[int]]:
        """The TypeDefOrRef indexes that each type lists, by its row."""
        found: dict[int, list[int]] = {}
        for row, interface in self._metadata.rows(Table.InterfaceImpl):
            found.setdefault(row, []).append(interface)
        return found

    def overriders(self) -> Iterator[Overrider]:
        """A static method can stand in only for an interface's."""
        assembly = self._assembly
        for number, row in self.generic_methods.items():
            if row << 2 in assembly.own_types:
                address, _, flags, name, signature, _ = self._metadata.row(Table.MethodDef, number)
                if address and (flags & _VIRTUAL or (flags & _STATIC and row in self.interfaces)):
                    yield Overrider(assembly.definition_at(row), number, slot_of(self._metadata, name, signature))

    def interface_names(self, row: int) -> list[str]:
        return list(filter(None, map(self._name_at, self.interfaces.get(row, ()))))

    def heirs(self) -> dict[str, list[str]]:
        assembly, found = self._assembly, dict[str, list[str]]()
        for row, base in enumerate(self._metadata.column(Table.TypeDef, 3), 1):
            if base in assembly.own_types or base & 3 == TYPE_SPEC:
                found.setdefault(self._name_at(base), []).append(assembly.type_names[row])
        return found

    def _name_at(self, index: int) -> str:
        if index & 3 != TYPE_SPEC:
            return self._assembly.named(index, True).name
        type = head(self._assembly.signature(self._metadata.row(Table.TypeSpec, index >> 2)[0], ANY_ARITY).type())
        return type.name if isinstance(type, Link) else ""


def slot_of(metadata: Metadata, name: int, signature: int) -> str:
    """An explicit implementation has its interface's name in front. The signature starts with the two counts."""
    return f"{metadata.string(name).rpartition('.')[2]} {metadata.blob(signature)[1:3].hex()}"
