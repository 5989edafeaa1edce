"""The collections that allocate a node for each item."""

from collections.abc import Iterator
from itertools import count
from typing import NamedTuple

from msgspec.structs import replace

from layoutcalc.heap.growth import Collection, Resize, bytes_of, check_count, heap_of
from layoutcalc.heap.primes import prime_from
from layoutcalc.heap.sizes import Block, HeapSizes, Refused, framework_type
from layoutcalc.model.types import INT, OBJECT, Array, Instance, TypeRef

USUAL_PROCESSORS = 8
_FIRST_BUCKETS, _MOST_LOCKS = 31, 1_024


class Linked(Collection):
    """A LinkedList or a SortedSet. It has no capacity, so a number is that of its items."""

    def with_capacity(self, capacity: int | None) -> list[Block]:
        return self.grown(capacity or 0)[0]

    def grown(self, items: int) -> tuple[list[Block], list[Resize]]:
        check_count(items)
        if not items:
            return self._empty(), []
        node = self._node()
        return [*self._empty(), replace(node, count=items)], [Resize(1, items, node.bytes, 0, node.heap, items)]

    def first_large_item(self) -> int | None:
        return 1 if self._node().heap == "loh" else None

    def notes(self, is_grown: bool) -> Iterator[str]:
        yield "it has no capacity: each item is a node of its own"

    def _empty(self) -> list[Block]:
        return [self._object]

    def _node(self) -> Block:
        return self._sizes.instance(self._field_type(self._type, "head", "root"))


class SortedDictionary(Linked):
    """It wraps a SortedSet of pairs, and gives that a comparer for them."""

    def _empty(self) -> list[Block]:
        assert isinstance(self._type, Instance)
        comparer = framework_type(f"{self._type.generic.name}+KeyValuePairComparer", *self._type.arguments)
        return [self._object, *map(self._sizes.instance, (self._field_type(self._type, "_set"), comparer))]

    def _node(self) -> Block:
        return self._sizes.instance(self._field_type(self._field_type(self._type, "_set"), "root"))


class _Table(NamedTuple):
    buckets: int
    locks: int

    @property
    def room(self) -> int:
        """It grows when a lock guards more than its share of items. Keys that spread evenly fill every share first."""
        return max(1, self.buckets // self.locks) * self.locks


class ConcurrentDictionary(Collection):
    """It starts with a lock for each processor. To grow, it doubles its buckets and locks, and copies every node."""

    def __init__(self, type: TypeRef, sizes: HeapSizes, processors: int | None = None) -> None:
        super().__init__(type, sizes)
        assert isinstance(type, Instance)
        self._locks = USUAL_PROCESSORS if processors is None else processors
        self._is_taken = processors is None
        if self._locks < 1:
            raise Refused("the concurrency level must be positive", "ArgumentOutOfRangeException")
        self._lock = sizes.instance(OBJECT)
        self._tables = self._field_type(type, "_tables")
        self._node = sizes.instance(framework_type(f"{type.generic.name}+Node", *type.arguments))

    def with_capacity(self, capacity: int | None) -> list[Block]:
        first = self._first(capacity)
        return [self._object, *self._storage(first), *self._lock_arrays(first, first), *self._lock_objects(first)]

    def grown(self, items: int) -> tuple[list[Block], list[Resize]]:
        check_count(items)
        first = table = self._first(None)
        resizes = []
        while table.room < items:
            old, table = table, self._following(table)
            resizes.append(self._resize(old, table, first))
        alive = [self._object, *self._storage(table), *self._lock_arrays(table, first), *self._lock_objects(table)]
        return [*alive, *[replace(self._node, count=items)] * bool(items)], resizes

    def first_large_item(self) -> int | None:
        table, item = self._first(None), 1
        while heap_of([self._node, *self._storage(table)]) != "loh":
            table, item = self._following(table), table.room + 1
        return item

    def notes(self, is_grown: bool) -> Iterator[str]:
        if self._is_taken:
            yield f"it starts with a lock for each processor, and {USUAL_PROCESSORS} are taken; --processors sets that"
        if is_grown:
            yield "the keys are taken to spread evenly, as consecutive integers do; with others it grows sooner"

    def _first(self, capacity: int | None) -> _Table:
        check_count(capacity or 0)
        buckets = max(_FIRST_BUCKETS if capacity is None else capacity, self._locks)
        return _Table(
            prime_from(buckets) if self._sizes.collector.concurrent_tables_are_prime else buckets, self._locks
        )

    def _following(self, table: _Table) -> _Table:
        if self._sizes.collector.concurrent_tables_are_prime:
            buckets = prime_from(2 * table.buckets)
        else:
            buckets = next(each for each in count(2 * table.buckets + 1, 2) if each % 3 and each % 5 and each % 7)
        return _Table(buckets, 2 * table.locks if table.locks < _MOST_LOCKS else table.locks)

    def _resize(self, old: _Table, new: _Table, first: _Table) -> Resize:
        def alive(table: _Table) -> int:
            return bytes_of([*self._storage(table), *self._lock_arrays(table, first), *self._lock_objects(table)])

        items = old.room + 1
        allocated = items * self._node.bytes + bytes_of(self._storage(new))
        if new.locks > old.locks:
            allocated += self._sizes.array(OBJECT, [new.locks]).bytes + (new.locks - old.locks) * self._lock.bytes
        return Resize(items, new.room, allocated, alive(old) + allocated - alive(new), heap_of(self._storage(new)))

    def _storage(self, table: _Table) -> list[Block]:
        """What every resize replaces."""
        sizes, buckets = self._sizes, self._field_type(self._tables, "_buckets")
        assert isinstance(buckets, Array)
        counts = sizes.array(INT, [table.locks])
        return [sizes.instance(self._tables), sizes.array(buckets.element, [table.buckets]), counts]

    def _lock_arrays(self, table: _Table, first: _Table) -> list[Block]:
        """Where the first array is itself a lock, it lives on."""
        lengths = {table.locks, first.locks} if self._sizes.collector.lock_array_is_a_lock else {table.locks}
        return [self._sizes.array(OBJECT, [length]) for length in sorted(lengths)]

    def _lock_objects(self, table: _Table) -> list[Block]:
        objects = table.locks - self._sizes.collector.lock_array_is_a_lock
        return [replace(self._lock, count=objects)] * bool(objects)
