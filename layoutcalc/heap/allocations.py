"""Answers one `alloc` expression: what it costs, and where it goes."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from math import prod

from msgspec import Struct
from msgspec.structs import replace

from layoutcalc.heap.collections import collection_of
from layoutcalc.heap.expressions import Expression
from layoutcalc.heap.growth import Collection, Resize, bytes_of, heap_of
from layoutcalc.heap.sizes import Block, HeapSizes, Refused
from layoutcalc.heap.suspension import suspended_call, suspension_notes
from layoutcalc.heap.unmanaged import unmanaged_block
from layoutcalc.model.errors import InputError, Location
from layoutcalc.model.names import short_name
from layoutcalc.model.platforms import Platform
from layoutcalc.model.types import OBJECT, Array, Field, Link, Module, TypeDef, TypeRef, head

_SMALLEST_POOLED_ARRAY = 16


class Way(Struct):
    """One way to hold many instances in an array."""

    name: str
    parts: list[Block]

    @property
    def bytes(self) -> int:
        return bytes_of(self.parts)


class Allocation(Struct):
    expression: str
    platform: Platform
    parts: list[Block] = []
    notes: list[str] = []
    error: str | None = None
    """Why the runtime refuses it. There are no parts then."""
    longest: int | None = None
    """What `max` came to."""
    first_large_item: int | None = None
    resizes: list[Resize] | None = None
    ways: list[Way] | None = None
    size_class: int | None = None
    stack_size: int | None = None

    @property
    def bytes(self) -> int:
        return bytes_of(self.parts)

    @property
    def heap(self) -> str | None:
        return heap_of(self.parts) if self.parts else None

    @property
    def garbage(self) -> int:
        return sum(resize.garbage for resize in self.resizes or ())


class Allocator:
    def __init__(self, sizes: HeapSizes, stack_size: int | None = None, processors: int | None = None) -> None:
        self._sizes = sizes
        self._processors = processors
        self._stack_size = stack_size or sizes.stack_bytes

    def allocate(self, expression: Expression, grow: bool = False, count: int | None = None) -> Allocation:
        result = Allocation(expression.text, self._sizes.platform)
        try:
            if count is not None:
                self._compare_ways(expression, count, result)
            elif grow:
                self._grow(expression, result)
            else:
                self._size(expression, result)
        except Refused as refusal:
            return Allocation(expression.text, self._sizes.platform, error=str(refusal))
        return result

    def _size(self, expression: Expression, result: Allocation) -> None:
        if any("max" in group for group in expression.lengths):
            result.longest = self._longest(expression)
            if expression.kind == "collection" and expression.concurrency_level is None:
                result.first_large_item = self._collection(expression).first_large_item()
        lengths = _with_max(expression, result.longest or 0)
        if expression.kind == "native":
            block, result.size_class, note = unmanaged_block(lengths[0][0], self._sizes.platform.target)
            result.parts, result.notes = [block], [note]
            return
        result.parts = self._blocks(expression, lengths)
        result.notes = list(self._notes(expression, lengths, result))
        if expression.kind == "stackalloc":
            result.stack_size = self._stack_size

    def _blocks(self, expression: Expression, lengths: Sequence[Sequence[int]]) -> list[Block]:
        sizes, type, kind = self._sizes, expression.type, expression.kind
        first = lengths[0][0] if lengths else None
        if expression.is_constructed:
            self._check_constructor(type)
        if kind == "collection":
            return self._collection(expression).with_capacity(first)
        if kind == "async":
            return suspended_call(type, sizes)
        if kind == "box":
            return [sizes.box(type)]
        if first is None:
            shape = sizes.value(type)
            is_object = shape.kind == "reference"
            return [sizes.instance(type) if is_object else Block(short_name(type), "stack", 0, 0, shape.size, 0)]
        if kind == "string" and first == 0:
            return [replace(sizes.string(0, is_literal=True), count=0)]
        if kind in ("string", "literal"):
            return [sizes.string(first, is_literal=kind == "literal")]
        if kind == "stackalloc":
            return [self._on_stack(type, first)]
        if kind == "pool":
            return [replace(sizes.array(type, [self._pooled_length(first)]), count=int(first > 0))]
        blocks, count = [], 1
        for depth, group in enumerate(lengths):
            element = type
            for inner in reversed(lengths[depth + 1 :]):
                element = Array(element, len(inner))
            blocks.append(replace(sizes.array(element, group, pinned=kind == "pinned"), count=count))
            count *= prod(group)
        return [block for block in blocks if block.count]

    def _check_constructor(self, type: TypeRef) -> None:
        """The framework's constructors often allocate more than their object, and the user cannot see how much."""
        is_class = type is not OBJECT and self._sizes.value(type).kind == "reference"
        shape = self._sizes.shape(type) if is_class and isinstance(head(type), Link) else None
        base = shape and shape.layout and shape.layout.base
        is_delegate = base and base.definition.is_core("System.MulticastDelegate")
        if shape and shape.has_references and not is_delegate:
            name = short_name(type)
            raise Refused(f"what the constructor of {name} allocates is not modelled; `{name}` alone gives the object")

    def _collection(self, expression: Expression) -> Collection:
        locks = self._processors if expression.concurrency_level is None else expression.concurrency_level
        return collection_of(expression.type, self._sizes, locks)

    def _on_stack(self, element: TypeRef, length: int) -> Block:
        shape = self._sizes.value(element)
        if shape.has_references or shape.is_ref_like:
            raise Refused(f"stackalloc needs an unmanaged type, which {short_name(element)} is not")
        if not 0 <= length * shape.size < 2**32:
            raise Refused("the size is negative, or 4 GB or more", "OverflowException")
        return Block(f"{short_name(element)}[{length}]", "stack", 0, 0, length * shape.size, 0)

    def _pooled_length(self, wanted: int) -> int:
        if wanted < 0:
            raise Refused("a length cannot be negative", "ArgumentOutOfRangeException")
        if not 0 < wanted <= self._sizes.collector.largest_pooled_array:
            return wanted
        return max(_SMALLEST_POOLED_ARRAY, 1 << (wanted - 1).bit_length())

    def _longest(self, expression: Expression) -> int:
        if expression.kind in ("pinned", "stackalloc", "native"):
            raise InputError.of(f"`{expression.text}` never goes to the large object heap", "give a number, not `max`")

        def is_large(length: int) -> bool:
            return heap_of(self._blocks(expression, _with_max(expression, length))) == "loh"

        bound = 1
        while not is_large(bound):
            if bound > self._sizes.threshold:
                raise Refused("no length takes it to the large object heap")
            bound *= 2
        first_large = bisect_left(range(bound), True, key=is_large)
        if first_large == 0:
            raise Refused("every length takes it to the large object heap")
        return first_large - 1

    def _notes(self, expression: Expression, lengths: Sequence[Sequence[int]], result: Allocation) -> Iterator[str]:
        sizes, kind, first = self._sizes, expression.kind, result.parts[0]
        if first.count == 0:
            yield "the empty one is shared, so nothing is allocated"
        elif kind == "object" and first.heap == "stack":
            yield "a value allocates nothing: it lives in the variable, object or array that holds it"
        elif kind == "object" and expression.type is not OBJECT and sizes.shape(expression.type).has_references:
            yield "this is the object alone, without whatever its constructor allocates for its fields"
        elif kind == "collection":
            yield from self._collection(expression).notes(is_grown=False)
        elif kind == "async":
            yield from suspension_notes(expression.type, sizes)
        elif kind == "stackalloc":
            fits = f"that is {first.bytes / self._stack_size:.1%} of"
            verdict = "StackOverflowException: it does not fit in" if first.bytes >= self._stack_size else fits
            yield f"{verdict} a thread's stack of {self._stack_size:,} bytes"
        elif kind == "pool" and (length := self._pooled_length(lengths[0][0])) != lengths[0][0]:
            yield f"ArrayPool rounds {lengths[0][0]:,} up to {length:,}; the array is reused once it is returned"
        elif kind == "literal" and first.heap != "frozen":
            yield "it stays on the collected heap, where the intern pool keeps it alive"
        if any(block.heap == "loh" and block.each < sizes.threshold for block in result.parts):
            yield "on x86 before .NET 10, an array of 1,000 or more doubles is large whatever its size"
        elif any(block.heap == "soh" and block.each >= sizes.threshold for block in result.parts):
            yield f"an array is compared with the threshold of {sizes.threshold:,} before it is rounded"

    def _grow(self, expression: Expression, result: Allocation) -> None:
        if expression.kind != "collection" or not expression.lengths:
            raise InputError.of(
                f"--grow needs a collection and a count, not `{expression.text}`", "try List<int>(1000)"
            )
        if expression.concurrency_level is not None:
            raise InputError.of(
                f"--grow takes only a count, not `{expression.text}`", "set its locks with --processors"
            )
        collection = self._collection(expression)
        result.notes = list(collection.notes(is_grown=True))
        items = expression.lengths[0][0]
        if items == "max":
            first_large = collection.first_large_item()
            if first_large is None:
                raise Refused("growing never takes it to the large object heap")
            items = result.longest = first_large - 1
            result.first_large_item = first_large
        result.parts, result.resizes = collection.grown(items)
        large = (resize.item for resize in result.resizes if resize.heap == "loh")
        result.first_large_item = next(large, result.first_large_item)

    def _compare_ways(self, expression: Expression, count: int, result: Allocation) -> None:
        if expression.kind != "object" or expression.type is OBJECT:
            raise InputError.of(f"--count needs a struct or class, not `{expression.text}`", "name the type alone")
        sizes, type = self._sizes, expression.type
        is_class = sizes.value(type).kind == "reference"
        twin = self._twin(type, is_class)
        as_struct, as_class = (twin, type) if is_class else (type, twin)
        result.ways = [
            Way("struct", [sizes.array(as_struct, [count])]),
            Way("class", [sizes.array(as_class, [count]), replace(sizes.instance(as_class), count=count)]),
            Way("boxed", [sizes.array(OBJECT, [count]), replace(sizes.box(as_struct), count=count)]),
        ]
        result.parts = result.ways[is_class].parts

    def _twin(self, type: TypeRef, as_struct: bool) -> TypeDef:
        """The same fields, with `struct` and `class` exchanged."""
        name, layout = short_name(type), None if self._sizes.value(type).kind == "scalar" else self._sizes.layout(type)
        twin = TypeDef(name, "struct" if as_struct else "class", Module(name=""), Location(name))
        twin.layout = "sequential" if as_struct else "auto"
        if layout is None or (not as_struct and (layout.strategy == "explicit" or layout.definition.inline_array)):
            twin.fields = (Field("value", type),)
        else:
            twin.fields = tuple(Field(slot.name, slot.type) for slot in layout.fields)
        return twin


def _with_max(expression: Expression, longest: int) -> list[list[int]]:
    return [[longest if length == "max" else length for length in group] for group in expression.lengths]
