"""The size of one object on the garbage-collected heap, and which heap it goes to."""

from collections.abc import Sequence
from math import prod
from typing import Literal

from msgspec import Struct

from layoutcalc.layout.calculator import Calculator
from layoutcalc.layout.shapes import Shape
from layoutcalc.model.errors import Failure, NoLayout
from layoutcalc.model.layouts import Layout, round_up
from layoutcalc.model.names import short_name
from layoutcalc.model.types import DOUBLE, LARGEST_RANK, OBJECT, Array, Instance, Link, TypeRef, is_nullable, resolve
from layoutcalc.sources.framework.catalogue import catalogue

Heap = Literal["soh", "loh", "poh", "frozen", "stack", "native"]

_LARGE_DOUBLE_ARRAY = 1_000
_LARGEST_FROZEN = 65_536
_LARGEST_ON_32_BIT = 2**31 - 20
_MOST_ELEMENTS = 2**32 - 1


class Refused(Exception):
    """The runtime would throw, or layoutcalc cannot know the size."""

    def __init__(self, reason: str, exception: str = "") -> None:
        super().__init__(f"{exception}: {reason}" if exception else reason)
        self.exception = exception


class Block(Struct, frozen=True):
    """One object, or `count` like it. The four parts add up to the bytes of each."""

    label: str
    heap: Heap
    header: int
    length: int
    """The length, and the bounds of a multi-dimensional array."""
    data: int
    rounding: int
    count: int = 1

    @property
    def each(self) -> int:
        return self.header + self.length + self.data + self.rounding

    @property
    def bytes(self) -> int:
        return self.each * self.count


class HeapSizes:
    def __init__(self, calculator: Calculator, loh_threshold: int | None = None) -> None:
        self.calculator = calculator
        self.platform = calculator.platform
        self.pointer = self.platform.target.pointer
        self.collector = self.platform.runtime.collector
        self.threshold = loh_threshold or self.collector.large_threshold
        self._region = self.collector.region_capacity if self.platform.target.has_heap_regions else None
        if self._region and self.collector.caps_threshold_at_a_region:
            self.threshold = min(self.threshold, self._region)
        self._unit = max(self.pointer, self.collector.smallest_unit)
        self._asked_threshold = loh_threshold

    @property
    def stack_bytes(self) -> int:
        stacks, target = self.platform.runtime.stacks, self.platform.target
        on_system: int = getattr(stacks, target.system)
        return (target.processor == "arm" and stacks.on_32_bit_arm) or on_system

    def value(self, type: TypeRef) -> Shape:
        """What a variable or an array element of the type takes."""
        try:
            return self.calculator.managed.as_field(type)
        except NoLayout as stop:
            raise _no_layout(type, stop.failure) from None

    def shape(self, type: TypeRef) -> Shape:
        """The fields of a class or struct."""
        try:
            resolved = resolve(type, self.platform)
        except NoLayout as stop:
            raise _no_layout(type, stop.failure) from None
        if resolved is None or resolved.definition.kind in ("interface", "delegate"):
            raise Refused(f"{short_name(type)} has no fields of its own to measure")
        shape = self.calculator.managed.instance(*resolved)
        if isinstance(shape, Failure):
            raise _no_layout(type, shape)
        return shape

    def layout(self, type: TypeRef) -> Layout:
        layout = self.shape(type).layout
        assert layout
        return layout

    def instance(self, type: TypeRef) -> Block:
        return self._object(short_name(type), 0 if type is OBJECT else self.shape(type).size)

    def box(self, type: TypeRef) -> Block:
        """A Nullable is boxed as its value."""
        if is_nullable(type):
            type = type.arguments[0]
        shape = self.value(type)
        if shape.kind == "reference":
            raise Refused(f"{short_name(type)} is a reference type, which is never boxed")
        if shape.is_ref_like:
            raise Refused(f"{short_name(type)} is a ref struct, which cannot be boxed")
        return self._object(f"boxed {short_name(type)}", shape.size)

    def array(self, element: TypeRef, lengths: Sequence[int], pinned: bool = False) -> Block:
        size, total = self._element_size(element), prod(lengths)
        self._check_lengths(lengths, size)
        length = self.array_overhead(len(lengths)) - 2 * self.pointer
        raw = 2 * self.pointer + length + total * size
        self._check_size(raw)
        # An array is compared with the threshold before it is rounded.
        is_large = self._is_large(raw) or (self.double_rule_applies(element) and total >= _LARGE_DOUBLE_ARRAY)
        if pinned and not self.collector.has_pinned_heap:
            raise Refused(f"{self.platform.runtime.title} has no pinned object heap")
        heap: Heap = "poh" if pinned else "loh" if is_large else "soh"
        name, bracket, jagged = (
            short_name(element).partition("[") if isinstance(element, Array) else (short_name(element), "", "")
        )
        return self._block(f"{name}[{','.join(map(str, lengths))}]{bracket}{jagged}", heap, length, total * size)

    def array_overhead(self, rank: int) -> int:
        """All that comes before the first element. Each dimension of a multi-dimensional array has two bounds."""
        return self.collector.array_overhead_pointers * self.pointer + 8 * rank * (rank > 1)

    def double_rule_applies(self, element: TypeRef) -> bool:
        return element is DOUBLE and self.platform.target.is_x86 and self.collector.large_double_arrays_on_x86

    def string(self, characters: int, is_literal: bool = False) -> Block:
        if characters < 0:
            raise Refused("a length cannot be negative", "ArgumentOutOfRangeException")
        if characters > self.collector.longest_string:
            raise Refused(f"a string holds at most {self.collector.longest_string:,} chars", "OutOfMemoryException")
        length = 4 + self.collector.extra_string_bytes_on_64_bit * (self.pointer == 8)
        data = 2 * (characters + 1)  # with the terminator
        size = round_up(2 * self.pointer + length + data, self._unit)
        self._check_size(size)
        is_frozen = is_literal and self.collector.freezes_literals and size <= _LARGEST_FROZEN
        heap: Heap = "frozen" if is_frozen else "loh" if self._is_large(size) else "soh"
        return self._block(f"string({characters})", heap, length, data)

    def _object(self, label: str, field_bytes: int) -> Block:
        size = self.calculator.managed.heap_size(field_bytes)
        return self._block(label, "loh" if self._is_large(size) else "soh", 0, field_bytes, size)

    def _block(self, label: str, heap: Heap, length: int, data: int, least: int = 0) -> Block:
        raw = 2 * self.pointer + length + data
        size = round_up(max(raw, least), 8 if heap in ("loh", "poh") else self._unit)
        return Block(label, heap, 2 * self.pointer, length, data, size - raw)

    def _is_large(self, size: int) -> bool:
        if self._asked_threshold is not None:
            if not self.collector.threshold_is_adjustable:
                raise Refused(f"{self.platform.runtime.title} has no setting for the large object threshold")
            if self._asked_threshold < self.collector.large_threshold:
                raise Refused(f"GCLOHThreshold can only raise the threshold from {self.collector.large_threshold:,}")
        if self._region and self._region <= size < self.threshold:
            title = self.platform.runtime.title
            raise Refused(f"{title} hangs on a small object of {self._region:,} bytes or more; lower GCLOHThreshold")
        return size >= self.threshold

    def _element_size(self, element: TypeRef) -> int:
        shape, largest = self.value(element), self.collector.largest_element
        if shape.is_ref_like:
            raise Refused(f"{short_name(element)} is a ref struct, which an array cannot hold", "TypeLoadException")
        if largest and shape.size > largest:
            reason = (
                f"an array element may take at most {largest:,} bytes, and {short_name(element)} takes {shape.size:,}"
            )
            raise Refused(reason, "TypeLoadException")
        return shape.size

    def longest_array(self, element_size: int) -> int:
        return self.collector.longest_byte_array if element_size == 1 else self.collector.longest_array

    def _check_lengths(self, lengths: Sequence[int], element_size: int) -> None:
        if len(lengths) > LARGEST_RANK:
            raise Refused(f"an array has at most {LARGEST_RANK} dimensions", "TypeLoadException")
        if min(lengths) < 0:
            raise Refused("a length cannot be negative", "OverflowException")
        if max(lengths) > (longest := self.longest_array(element_size)):
            raise Refused(f"an array dimension holds at most {longest:,} elements", "OutOfMemoryException")
        if prod(lengths) > _MOST_ELEMENTS:
            raise Refused(f"an array holds at most {_MOST_ELEMENTS:,} elements", "OutOfMemoryException")

    def _check_size(self, size: int) -> None:
        if self.pointer == 4 and size >= _LARGEST_ON_32_BIT:
            raise Refused("a 32-bit process cannot allocate an object of 2 GB", "OutOfMemoryException")
        if size > (self.collector.largest_object or size):
            raise Refused("an object above 2 GB needs gcAllowVeryLargeObjects", "OutOfMemoryException")


def framework_type(name: str, *arguments: TypeRef) -> TypeRef:
    """A type of the class library that no field leads to, by its name in metadata."""
    named = catalogue().find(name)
    return Instance(named, arguments) if arguments and isinstance(named, Link) else named


def _no_layout(type: TypeRef, failure: Failure) -> Refused:
    return Refused(f"{short_name(type)} {failure.verdict}: {failure.reason}")
