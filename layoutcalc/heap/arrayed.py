"""The collections that keep their items in arrays, each as long as the capacity."""

from collections.abc import Iterator
from struct import pack, unpack

from msgspec.structs import replace

from layoutcalc.heap.growth import LARGEST_COUNT, Collection, Resize, bytes_of, check_count, heap_of
from layoutcalc.heap.primes import prime_from
from layoutcalc.heap.sizes import Block, HeapSizes, Refused
from layoutcalc.model.types import Array, Instance, TypeRef

_FIRST_CHUNK, _LARGEST_CHUNK = 16, 8_000
_SMALLEST_HASHTABLE = 3


class Doubling(Collection):
    """A List or an ArrayList. The others say how they differ."""

    first_capacity = 4
    allocates_when_empty = False
    """Whether a capacity of 0 gets arrays of its own, and not the shared empty ones."""

    def __init__(self, type: TypeRef, sizes: HeapSizes) -> None:
        super().__init__(type, sizes)
        self._elements = [slot.type.element for slot in sizes.layout(type).fields if isinstance(slot.type, Array)]

    def with_capacity(self, capacity: int | None) -> list[Block]:
        check_count(capacity or 0)
        if capacity is None or (capacity == 0 and not self.allocates_when_empty):
            return [self._object]
        return [self._object, *self._storage(self._length_for(capacity))]

    def grown(self, items: int) -> tuple[list[Block], list[Resize]]:
        check_count(items)
        _, *storage = self.with_capacity(None)
        resizes: list[Resize] = []
        for full, length in self._steps():
            if full >= items:
                return [self._object, *storage], resizes
            waste = self._waste_per_resize() if storage else 0
            garbage, storage = waste + bytes_of(storage), self._storage(length)
            resizes.append(
                Resize(full + 1, self._room_in(length), waste + bytes_of(storage), garbage, heap_of(storage))
            )
        raise Refused("the collection cannot grow that far", "OutOfMemoryException")

    def first_large_item(self) -> int | None:
        return next((full + 1 for full, length in self._steps() if heap_of(self._storage(length)) == "loh"), None)

    def _storage(self, length: int) -> list[Block]:
        return [self._sizes.array(element, [length]) for element in self._elements]

    def _steps(self, length: int = 0) -> Iterator[tuple[int, int]]:
        """Pairs of the items that fill the arrays, and the length of those that follow."""
        largest = self._largest()
        while True:
            following = largest if 2 * length > largest else self._length_for(max(2 * length, self.first_capacity))
            yield self._room_in(length), following
            if length == largest:
                return
            length = following

    def _length_for(self, capacity: int) -> int:
        return capacity

    def _room_in(self, length: int) -> int:
        return length

    def _largest(self) -> int:
        return self._sizes.collector.longest_array

    def _waste_per_resize(self) -> int:
        return 0


class EagerlyDoubling(Doubling):
    """A Stack, Queue, PriorityQueue or SortedList."""

    allocates_when_empty = True


class Stream(Doubling):
    first_capacity = 256

    def _largest(self) -> int:
        return self._sizes.longest_array(1)


class HashSet(Doubling):
    first_capacity = 0

    def _length_for(self, capacity: int) -> int:
        return prime_from(capacity)

    def _largest(self) -> int:
        return self._sizes.collector.largest_hash_table


class Dictionary(HashSet):
    def _waste_per_resize(self) -> int:
        sizes = self._sizes
        assert isinstance(self._type, Instance)
        key = self._type.arguments[0]
        is_boxed = sizes.collector.dictionary_resize_boxes_a_key and sizes.value(key).kind != "reference"
        return sizes.box(key).bytes if is_boxed else 0


class Hashtable(HashSet):
    """It always has buckets, and fills 72% of them. The framework works that out in `float`."""

    def with_capacity(self, capacity: int | None) -> list[Block]:
        check_count(capacity or 0)
        wanted = _as_float(_as_float(capacity or 0) / _LOAD_FACTOR)
        if wanted > LARGEST_COUNT:
            raise Refused("the capacity needs more buckets than a Hashtable can have", "ArgumentException")
        return [self._object, *self._storage(prime_from(int(wanted)))]

    def notes(self, is_grown: bool) -> Iterator[str]:
        if is_grown:
            yield "the keys and values are objects of their own, and are not counted"

    def _steps(self, length: int = _SMALLEST_HASHTABLE) -> Iterator[tuple[int, int]]:
        return super()._steps(length)

    def _room_in(self, length: int) -> int:
        return int(_as_float(_LOAD_FACTOR * _as_float(length)))


class StringBuilder(Doubling):
    """It copies nothing: it links a new chunk as long as all so far, up to 8,000 chars."""

    def with_capacity(self, capacity: int | None) -> list[Block]:
        return super().with_capacity(capacity or _FIRST_CHUNK)

    def grown(self, items: int) -> tuple[list[Block], list[Resize]]:
        check_count(items)
        blocks, resizes, capacity = self._storage(_FIRST_CHUNK), [], _FIRST_CHUNK
        while capacity < items:
            length = min(capacity, _LARGEST_CHUNK)
            repeats = -((capacity - items) // length) if length == _LARGEST_CHUNK else 1
            (chunk,) = self._storage(length)
            blocks.append(replace(chunk, count=repeats))
            added = chunk.bytes + self._object.bytes
            resizes.append(Resize(capacity + 1, capacity + length * repeats, added, 0, chunk.heap, repeats))
            capacity += length * repeats
        return [replace(self._object, count=sum(block.count for block in blocks)), *blocks], resizes

    def first_large_item(self) -> None:
        return None


def _as_float(number: float) -> float:
    rounded: float = unpack("f", pack("f", number))[0]
    return rounded


_LOAD_FACTOR = _as_float(0.72)
