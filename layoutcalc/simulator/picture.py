"""What a scenario's memory holds at one moment, as plain data."""

from collections.abc import Collection, Iterator, Reversible, Sequence
from itertools import islice
from typing import Protocol, TypeVar

from msgspec import Struct

from layoutcalc.model.names import short_name
from layoutcalc.model.types import STRING
from layoutcalc.simulator.machine import Machine, path_of
from layoutcalc.simulator.memory import Cell, Frame, HeapObject, MethodTable, Record
from layoutcalc.simulator.values import printable, shown

Thing = TypeVar("Thing", covariant=True)
_LONGEST_TEXT, _DEEPEST = 32, 4


class _Listing(Collection[Thing], Reversible[Thing], Protocol[Thing]): ...


class Item(Struct, omit_defaults=True):
    label: str
    address: int | None = None
    size: int | None = None
    number: int | None = None
    """An object's number, which stays the same when it moves."""
    value: str | None = None
    points_to: int | None = None
    members: Sequence["Item"] = ()
    omitted: int = 0


class Region(Struct, omit_defaults=True):
    name: str
    summary: str
    items: Sequence[Item] = ()
    omitted: int = 0


class Picture:
    """With `most`, lists show only their newest entries, so that a step takes no longer to draw as the heap grows."""

    def __init__(self, machine: Machine, most: int | None) -> None:
        self._machine = machine
        self._most = most

    def regions(self) -> Iterator[Region]:
        machine, heap = self._machine, self._machine.heap
        for thread in machine.threads.values():
            frames, omitted = self._newest(thread.frames, self._most and 3)
            summary = f"{thread.used:,} of {machine.stack_size:,} bytes"
            yield Region(f"stack of {thread.name}", summary, [self._frame(each) for each in reversed(frames)], omitted)
        for number, objects in enumerate(heap.generations):
            pointer = f", next object at {heap.next_object:#x}" if number == 0 else ""
            summary = f"{heap.generation_bytes[number]:,} bytes{pointer}"
            yield self._objects(f"generation {number}", summary, objects)
        large = self._objects("large object heap", "", heap.large)
        holes = [Item("(hole)", address, size) for address, size in self._newest(heap.holes)[0]]
        large.items = sorted([*large.items, *holes], key=lambda item: item.address or 0)
        yield large
        yield self._objects("frozen heap", "", heap.frozen)
        tables, omitted = self._newest(machine.method_tables.values())
        yield Region("loader heap", "", [self._method_table(each) for each in tables], omitted)
        cells, omitted = self._newest(machine.interned.values())
        entries = [
            Item(_text(cell.value), value=f"#{cell.value.number}", points_to=cell.value.address) for cell in cells
        ]
        yield Region("intern pool", "", entries, omitted)

    def _newest(self, things: _Listing[Thing], most: int | None = None) -> tuple[list[Thing], int]:
        kept = list(islice(reversed(things), most or self._most))[::-1]
        return kept, len(things) - len(kept)

    def _objects(self, name: str, summary: str, objects: list[HeapObject]) -> Region:
        kept, omitted = self._newest(objects)
        return Region(name, summary, [self._object(each) for each in kept], omitted)

    def _frame(self, frame: Frame) -> Item:
        return self._holding(Item(f"frame of {frame.method}", frame.address, frame.size + frame.allocated), frame.cells)

    def _method_table(self, table: MethodTable) -> Item:
        item = self._holding(Item(f"method table of {short_name(table.type)}", table.address), table.statics)
        for member in item.members:
            member.label = f"static {member.label}"
        return item

    def _object(self, made: HeapObject) -> Item:
        item = Item(_text(made) if made.type is STRING else made.label, made.address, made.size, made.number)
        if made.weak_target:
            item.value = f"#{made.weak_target.number}, weakly" if made.weak_target.is_alive else "collected"
        if layout := self._machine.fields_of(made.type):
            for index in range(len(layout.fields))[: self._most]:
                self._machine.field(made, layout, index)
        return self._holding(item, made.cells)

    def _holding(self, item: Item, cells: dict[int, Cell], depth: int = 0) -> Item:
        kept, item.omitted = self._newest(cells.values())
        item.members = [self._cell(cell, depth) for cell in sorted(kept, key=lambda cell: cell.offset)]
        return item

    def _cell(self, cell: Cell, depth: int) -> Item:
        value, type = cell.value, short_name(cell.type)
        address = None if isinstance(cell.owner, MethodTable) else cell.address
        item = Item(cell.name if cell.name.startswith("[") else f"{type} {cell.name}", address, cell.size)
        if isinstance(value, Record):
            if value.layout.definition.module.in_catalogue and not value.cells:
                return item
            for index in range(len(value.layout.fields))[: self._most]:
                self._machine.field(value, value.layout, index)
            return self._holding(item, value.cells, depth + 1) if depth < _DEEPEST else item
        if isinstance(value, Cell):
            item.label, item.value = f"ref {item.label}", path_of(value)
            item.points_to = None if isinstance(value.owner, MethodTable) else value.address
        else:
            item.value = shown(cell.type, value)
            item.points_to = value.address if isinstance(value, HeapObject) else None
        return item


def _text(string: HeapObject) -> str:
    text = printable((string.text or "")[: _LONGEST_TEXT + 1])
    return f'"{text}"' if len(text) <= _LONGEST_TEXT else f'"{text[: _LONGEST_TEXT - 3]}..." ({string.length:,} chars)'
