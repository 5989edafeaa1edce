"""The things that a running scenario is made of: cells, struct values, objects and frames."""

from typing import Any, Protocol

from msgspec import Struct

from layoutcalc.heap.sizes import Heap
from layoutcalc.model.layouts import Layout
from layoutcalc.model.types import TypeRef


class Owner(Protocol):
    """What a cell lies in. Addresses are worked out from it, so they follow an object when it moves."""

    address: int
    is_alive: bool


class Cell(Struct, eq=False):
    """A variable, field or element. It holds a number, an object, null, a `Record` or, for a `ref`, another cell."""

    name: str
    type: TypeRef
    size: int
    value: Any
    owner: Owner | None = None
    """None for a temporary."""
    offset: int = 0

    @property
    def address(self) -> int:
        return (self.owner.address if self.owner else 0) + self.offset


class Record(Struct, eq=False):
    """The fields of a struct or an object. A field gets its cell when it is first used."""

    layout: Layout
    owner: Owner | None
    offset: int
    cells: dict[int, Cell] = {}


class HeapObject(Struct, eq=False):
    number: int
    type: TypeRef
    label: str
    size: int
    heap: Heap
    address: int = 0
    """Of its type pointer, as a reference holds it."""
    generation: int = 0
    is_alive: bool = True
    cells: dict[int, Cell] = {}
    """Its fields or elements that have been used, by index; a box has its value at 0."""
    is_box: bool = False
    length: int = 0
    text: str | None = None
    weak_target: "HeapObject | None" = None


class Frame(Struct, eq=False):
    method: str
    address: int
    size: int
    allocated: int = 0
    """By stackalloc, below `address`."""
    cells: dict[int, Cell] = {}
    is_alive: bool = True
    temporaries: list[Any] = []
    """Values that the current statement has in hand, which a collection must not take."""


class Thread(Struct, eq=False):
    name: str
    top: int
    frames: list[Frame] = []
    allocated: int = 0
    unmeasured: list[str] = []
    """What has allocated on this thread in ways that are not modelled."""

    @property
    def used(self) -> int:
        return self.top - self.frames[-1].address + self.frames[-1].allocated if self.frames else 0


class MethodTable(Struct, eq=False):
    type: TypeRef
    address: int
    statics: dict[int, Cell] = {}
    is_alive: bool = True


class Thrown(Exception):
    """A .NET exception."""

    def __init__(self, name: str, reason: str) -> None:
        super().__init__(f"{name}: {reason}")
        self.exception = name


def objects_in(value: Any) -> list[HeapObject]:
    """The objects that a value keeps alive."""
    found, pending = [], [value]
    while pending:
        each = pending.pop()
        if isinstance(each, HeapObject):
            found.append(each)
        elif isinstance(each, Record):
            pending += [cell.value for cell in reversed(each.cells.values())]
        elif isinstance(each, Cell) and isinstance(each.owner, HeapObject):
            found.append(each.owner)  # a `ref` into an object
    return found
