"""What every collection has in common: it is made with some room, and allocates more as items arrive."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence

from msgspec import Struct

from layoutcalc.heap.sizes import Block, HeapSizes, Refused
from layoutcalc.model.types import TypeRef

LARGEST_COUNT = 2**31 - 1


class Resize(Struct):
    """What one item, or each of `repeats` evenly spaced ones, makes a collection allocate."""

    item: int
    capacity: int
    bytes: int
    garbage: int
    heap: str
    repeats: int = 1


class Collection(ABC):
    """The sizes come from the class's real fields, as the platform's class library declares them."""

    def __init__(self, type: TypeRef, sizes: HeapSizes) -> None:
        self._type = type
        self._sizes = sizes
        self._object = sizes.instance(type)

    @abstractmethod
    def with_capacity(self, capacity: int | None) -> list[Block]:
        """What the constructor allocates."""

    @abstractmethod
    def grown(self, items: int) -> tuple[list[Block], list[Resize]]:
        """What is alive after adding items one at a time, and each resize on the way."""

    def first_large_item(self) -> int | None:
        """The item whose adding first allocates on the large object heap."""
        return None

    def notes(self, is_grown: bool) -> Iterator[str]:
        yield from ()

    def _field_type(self, holder: TypeRef, *names: str) -> TypeRef:
        return next(slot.type for slot in self._sizes.layout(holder).fields if slot.name in names)


def check_count(count: int) -> None:
    if not 0 <= count <= LARGEST_COUNT:
        raise Refused(f"a capacity lies between 0 and {LARGEST_COUNT:,}", "ArgumentOutOfRangeException")


def bytes_of(blocks: Sequence[Block]) -> int:
    return sum(block.bytes for block in blocks)


def heap_of(blocks: Sequence[Block]) -> str:
    """Of several objects together: the large object heap if any of them goes there."""
    return "loh" if any(block.heap == "loh" for block in blocks) else blocks[0].heap
