"""What the framework's collections allocate, for a given capacity and as they grow."""

from bisect import bisect_left
from collections.abc import Callable, Iterator
from itertools import count
from math import isqrt

from msgspec import Struct
from msgspec.structs import replace

from layoutcalc.heap.sizes import Block, HeapSizes, Refused
from layoutcalc.model.types import Array, Instance, Link, TypeDef, TypeRef, head

_PRIMES = (
    3, 7, 11, 17, 23, 29, 37, 47, 59, 71, 89, 107, 131, 163, 197, 239, 293, 353, 431, 521, 631, 761, 919, 1103, 1327,
    1597, 1931, 2333, 2801, 3371, 4049, 4861, 5839, 7013, 8419, 10103, 12143, 14591, 17519, 21023, 25229, 30293, 36353,
    43627, 52361, 62851, 75431, 90523, 108631, 130363, 156437, 187751, 225307, 270371, 324449, 389357, 467237, 560689,
    672827, 807403, 968897, 1162687, 1395263, 1674319, 2009191, 2411033, 2893249, 3471899, 4166287, 4999559, 5999471,
    7199369,
)  # fmt: skip
_HASH_PRIME = 101
_FIRST_CHUNK, _LARGEST_CHUNK = 16, 8_000
_LARGEST_COUNT = 2**31 - 1
_LIST, _STACK, _QUEUE, _DICTIONARY, _SET = (
    f"System.Collections.Generic.{name}" for name in ("List`1", "Stack`1", "Queue`1", "Dictionary`2", "HashSet`1")
)
_BUILDER = "System.Text.StringBuilder"


class Resize(Struct):
    """What one item, or each of `repeats` evenly spaced ones, makes a collection allocate."""

    item: int
    capacity: int
    bytes: int
    garbage: int
    heap: str
    repeats: int = 1


class Collection:
    """The sizes come from the class's real fields: each of its arrays is as long as its capacity."""

    def __init__(self, type: TypeRef, sizes: HeapSizes) -> None:
        self._sizes = sizes
        self._name = _generic_name(type)
        self._object = sizes.instance(type)
        self._elements = [slot.type.element for slot in sizes.layout(type).fields if isinstance(slot.type, Array)]
        self._waste_per_resize = 0
        if self._name == _DICTIONARY and sizes.collector.dictionary_resize_boxes_a_key and isinstance(type, Instance):
            key = type.arguments[0]
            self._waste_per_resize = 0 if sizes.value(key).kind == "reference" else sizes.box(key).bytes
        self._is_hashed = self._name in (_DICTIONARY, _SET)

    def with_capacity(self, capacity: int | None) -> list[Block]:
        if capacity is not None and not 0 <= capacity <= _LARGEST_COUNT:
            raise Refused(f"a capacity lies between 0 and {_LARGEST_COUNT:,}", "ArgumentOutOfRangeException")
        if self._name == _BUILDER:
            capacity = capacity or _FIRST_CHUNK
        elif capacity is None or (capacity == 0 and self._name not in (_STACK, _QUEUE)):
            return [self._object]
        return [self._object, *self._storage(_prime(capacity) if self._is_hashed else capacity)]

    def grown(self, items: int) -> tuple[list[Block], list[Resize]]:
        """What is alive after adding items one at a time, and each resize on the way."""
        self.with_capacity(min(items, 0) if items <= _LARGEST_COUNT else items)  # refuses an illegal count
        if self._name == _BUILDER:
            return self._chunks(items)
        storage: list[Block] = []
        resizes = []
        for full, capacity in self._capacities():
            if full >= items:
                break
            waste = self._waste_per_resize if storage else 0
            garbage, storage = waste + sum(block.bytes for block in storage), self._storage(capacity)
            allocated = waste + sum(block.bytes for block in storage)
            resizes.append(Resize(full + 1, capacity, allocated, garbage, heap_of(storage)))
        else:
            raise Refused("the collection cannot grow that far", "OutOfMemoryException")
        return [self._object, *storage], resizes

    def first_large_item(self) -> int | None:
        """The item whose adding first allocates on the large object heap."""
        if self._name == _BUILDER:
            return None
        return next((full + 1 for full, room in self._capacities() if heap_of(self._storage(room)) == "loh"), None)

    def _storage(self, capacity: int) -> list[Block]:
        return [self._sizes.array(element, [capacity]) for element in self._elements]

    def _capacities(self) -> Iterator[tuple[int, int]]:
        """Pairs of a capacity that has filled up and the one that follows it."""
        collector = self._sizes.collector
        largest = collector.largest_hash_table if self._is_hashed else collector.longest_array
        grow: Callable[[int], int] = _prime if self._is_hashed else lambda doubled: doubled or 4
        capacity = 0
        while True:
            following = largest if 2 * capacity > largest else grow(2 * capacity)
            yield capacity, following
            if capacity == largest:
                return
            capacity = following

    def _chunks(self, characters: int) -> tuple[list[Block], list[Resize]]:
        """A StringBuilder copies nothing: it links a new chunk as long as all so far, up to 8,000 chars."""
        blocks, resizes, capacity = self._storage(_FIRST_CHUNK), [], _FIRST_CHUNK
        while capacity < characters:
            length = min(capacity, _LARGEST_CHUNK)
            repeats = -((capacity - characters) // length) if length == _LARGEST_CHUNK else 1
            (chunk,) = self._storage(length)
            blocks.append(replace(chunk, count=repeats))
            added = chunk.bytes + self._object.bytes
            resizes.append(Resize(capacity + 1, capacity + length * repeats, added, 0, chunk.heap, repeats))
            capacity += length * repeats
        return [replace(self._object, count=sum(block.count for block in blocks)), *blocks], resizes


def is_collection(type: TypeRef) -> bool:
    return _generic_name(type) in (_LIST, _STACK, _QUEUE, _DICTIONARY, _SET, _BUILDER)


def heap_of(blocks: list[Block]) -> str:
    """Of several objects together: the large object heap if any of them goes there."""
    return "loh" if any(block.heap == "loh" for block in blocks) else blocks[0].heap


def _generic_name(type: TypeRef) -> str:
    named = head(type)
    return named.name if isinstance(named, Link | TypeDef) else ""


def _prime(least: int) -> int:
    if least <= _PRIMES[-1]:
        return _PRIMES[bisect_left(_PRIMES, least)]
    return next(
        number
        for number in count(least | 1, 2)
        if (number - 1) % _HASH_PRIME and all(number % divisor for divisor in range(3, isqrt(number) + 1, 2))
    )
