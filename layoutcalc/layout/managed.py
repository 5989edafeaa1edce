"""Managed layouts: sizes each field, hands the type to the runtime's placement rules, and builds the result."""

import sys
from collections.abc import Sequence
from functools import cache
from operator import attrgetter
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from layoutcalc.layout import aot, clr, extended, mono
from layoutcalc.layout.bounds import check_arguments
from layoutcalc.layout.building import build, request_for
from layoutcalc.layout.in_order import note_alignment
from layoutcalc.layout.memo import Memo
from layoutcalc.layout.pool import Pool
from layoutcalc.layout.shapes import Placement, Request, Shape
from layoutcalc.model.errors import Failure, NoLayout, cannot_load, unknown
from layoutcalc.model.layouts import round_up
from layoutcalc.model.names import field_name, short_name
from layoutcalc.model.platforms import Platform
from layoutcalc.model.reasons import Reason
from layoutcalc.model.types import (
    BOOL,
    CHAR,
    NULLABLE,
    OBJECT,
    PRIMITIVES,
    STRING,
    VOID,
    Arguments,
    Array,
    ByRef,
    Field,
    FunctionPointer,
    Instance,
    LayoutKind,
    Link,
    Pointer,
    Primitive,
    TypeDef,
    TypeRef,
    head,
    resolve,
    substitute,
    substitute_all,
)

_PLACEMENT_RULES = {"clr": clr.place, "mono": mono.place, "aot": aot.place}
_VECTOR_WIDTH = "Vector<T> is taken to be {} bits; that depends on the processor, and --vector-width sets it"
_CONTAINS_ITSELF = Failure("load", "it contains itself")
_Parts = tuple[TypeRef | None, Arguments]
_type_of = attrgetter("type")


class _Precedent(Struct):
    """A result, and all that went into it which another platform with the same rules might see otherwise."""

    shape: Shape
    parent: TypeRef | None
    base: Shape | None
    looked_up: Sequence[tuple[TypeRef, Shape]]
    is_wide: bool


class ManagedCalculator:
    def __init__(self, platform: Platform, vector_width: int | None = None) -> None:
        self.platform = platform
        self.pool: Pool[Shape] | None = None
        self.closed_parts: dict[TypeRef, _Parts] = {}
        """A closed generic's base and field types, which are the same on every platform."""
        target = platform.target
        facts = (target.runs_mono, target.pointer, target.is_x86, target.needs_eight_byte_alignment)
        self.rules = sys.intern(f"{platform.runtime.name} {facts}")
        """Equal for platforms that place the same fields alike, but for the processor's own types."""
        self._precedents: dict[TypeRef, list[_Precedent]] = {}
        self._has_peers = False
        self._vector_bytes = platform.vector_bytes(vector_width)
        self._memo = Memo(self._work_out, _CONTAINS_ITSELF)
        self.instance = self._memo.get
        """A struct's value, or the fields of one object of a class."""
        pointer = self._pointer = platform.target.pointer
        self._smallest_object = platform.runtime.collector.smallest_object_pointers * pointer
        self._heap_unit = max(pointer, platform.runtime.collector.smallest_unit)
        self.heap_size = cache(self._heap_size)
        self._reference = _pointer_sized("reference", pointer)
        self._as_field: dict[TypeRef, Shape] = {STRING: self._reference, OBJECT: self._reference}
        self._bases: dict[TypeRef, Shape] = {}
        for primitive in PRIMITIVES.values():
            if primitive not in (VOID, STRING, OBJECT):
                self._as_field[primitive] = self._scalar(primitive.size or pointer, primitive not in (BOOL, CHAR))

    def share_with(self, other: "ManagedCalculator") -> None:
        self.pool = other.pool = other.pool or Pool()
        self.closed_parts = other.closed_parts
        if other.rules == self.rules:
            self._precedents, self._has_peers, other._has_peers = other._precedents, True, True

    def forget(self) -> None:
        self._memo.forget()
        self._bases.clear()
        self._precedents.clear()
        if self.pool:
            self.pool.forget()
        self._as_field = {type: shape for type, shape in self._as_field.items() if isinstance(type, Primitive)}

    def as_field(self, type: TypeRef) -> Shape:
        """What a field, local or array element of this type takes. Raises NoLayout."""
        shape = self._as_field.get(type)
        if shape is None:
            shape = self._as_field[type] = self._first_use(type)
        return shape

    def _heap_size(self, field_bytes: int) -> int:
        return max(round_up(2 * self._pointer + field_bytes, self._heap_unit), self._smallest_object)

    def rearranged(self, shape: Shape, order: Sequence[int], layout: LayoutKind) -> Placement:
        """Where some or all of a type's own fields would lie if they were declared in another order."""
        request = shape.request
        assert request
        definition = request.definition
        definition = replace(definition, layout=layout, fields=tuple([definition.fields[index] for index in order]))
        changed = replace(request, definition=definition, shapes=[request.shapes[index] for index in order])
        return self._place(changed)

    def _place(self, request: Request) -> Placement:
        definition = request.definition
        if definition.kind == "enum":
            return _place_enum(request)
        rules = extended.place if definition.extended else _PLACEMENT_RULES[self.platform.runtime.engine]
        placement = rules(request, self.platform)
        note_alignment(definition, request.shapes, placement)
        if definition.parameters and definition.is_simd_vector:
            placement.size = self._vector_bytes
            if self.platform.vector_width_varies:
                placement.reasons.append(Reason(_VECTOR_WIDTH, (), (8 * placement.size,), "always"))
        if not (definition.fields or definition.size or (request.base and request.base.expanded_fields)):
            self._note_emptiness(definition, placement)
        return placement

    def _note_emptiness(self, definition: TypeDef, placement: Placement) -> None:
        if definition.kind == "struct":
            if placement.size:
                placement.because("a struct with no fields still takes a byte")
        elif (heap_size := self.heap_size(placement.size)) > 2 * self._pointer:
            placement.because("no object is smaller than {} bytes", heap_size)

    def _scalar(self, size: int, blittable: bool = True) -> Shape:
        needs_eight_bytes = size == 8 and self.platform.target.needs_eight_byte_alignment
        return _scalar(size, blittable, needs_eight_bytes)

    def _first_use(self, type: TypeRef) -> Shape:
        if _is_known_reference(type):
            return self._reference
        pointer, runtime = self._pointer, self.platform.runtime
        if isinstance(type, (Pointer, FunctionPointer)):
            return self._scalar(pointer)
        if isinstance(type, ByRef):
            if not runtime.has_ref_fields:
                raise cannot_load(f"{runtime.title} has no `ref` fields")
            return _pointer_sized("ref", pointer)
        resolved = resolve(type, self.platform)
        if resolved is None:
            raise cannot_load(f"a field cannot have the type {short_name(type)}")
        if not resolved.definition.is_value_type:
            return self._reference
        shape = self.instance(*resolved)
        if isinstance(shape, Failure):
            raise NoLayout(shape)
        if shape.alignment & (shape.alignment - 1):
            raise unknown(
                f"the runtime gives this Auto inline array an illegal alignment of {shape.alignment}",
                "remove LayoutKind.Auto from it",
            )
        return shape

    def _work_out(self, definition: TypeDef, arguments: Arguments) -> Shape:
        type = Instance(definition, arguments) if arguments else definition
        for precedent in self._precedents.get(type, ()):
            if self._follows(precedent, definition):
                return precedent.shape
        self._check_declaration(definition, arguments)
        parent, types = self.closed_parts.get(type) or self._parts_of(type, definition, arguments)
        if parent is None and definition.is_com_import and self.platform.runtime.com_classes_are_proxies:
            parent = mono.COM_OBJECT
        base = None if parent is None else self._base(parent)
        shapes: list[Shape] = []
        for each in types:
            shapes.append(self._as_field.get(each) or self._size_of_field(definition.fields[len(shapes)], each))
        request = request_for(definition, types, shapes, base, self.platform)
        placement = self._place(request)
        heap_size = self.heap_size(placement.size)
        if self.pool is None:
            return build(request, type, types, placement, heap_size, self._pointer)
        exchange = (self._pointer, placement, request, heap_size)
        shape = self.pool.find(type, exchange)
        shape = shape or self.pool.add(type, exchange, build(request, type, types, placement, heap_size, self._pointer))
        if self._has_peers and not definition.is_hardware_type:
            looked_up = [each for each in zip(types, shapes) if _takes_a_lookup(each[0])]
            is_wide = self.platform.charset_is_wide(definition.charset)
            self._precedents.setdefault(type, []).append(_Precedent(shape, parent, base, looked_up, is_wide))
        return shape

    def _follows(self, precedent: _Precedent, definition: TypeDef) -> bool:
        """Whether the rules would be asked the same here."""
        try:
            for type, shape in precedent.looked_up:
                if self.as_field(type) is not shape:
                    return False
            if precedent.parent and self._base(precedent.parent) is not precedent.base:
                return False
        except NoLayout:
            return False
        return self.platform.charset_is_wide(definition.charset) == precedent.is_wide

    def _parts_of(self, type: TypeRef, definition: TypeDef, arguments: Arguments) -> _Parts:
        types = tuple(map(_type_of, definition.fields))
        if not arguments:
            return definition.base, types
        check_arguments(definition, arguments)
        base = definition.base and substitute(definition.base, arguments)
        parts = self.closed_parts[type] = base, substitute_all(types, arguments)
        return parts

    def _check_declaration(self, definition: TypeDef, arguments: Arguments) -> None:
        if definition.unknown_because:
            raise unknown(definition.unknown_because)
        if len(arguments) != len(definition.parameters):
            raise cannot_load(f"it takes {len(definition.parameters)} generic arguments, not {len(arguments)}")
        if arguments and definition.layout == "explicit":
            raise cannot_load("a generic type cannot have Explicit layout", "declare one union for each use")
        if arguments and definition.is_core(NULLABLE) and self.as_field(arguments[0]).kind == "reference":
            raise cannot_load("Nullable<T> needs a value type", "a reference can be null as it is; drop the `?`")
        if definition.inline_array is not None:
            self._check_inline_array(definition, definition.inline_array)

    def _check_inline_array(self, definition: TypeDef, length: int) -> None:
        runtime = self.platform.runtime
        if not runtime.has_inline_arrays:
            raise cannot_load(f"{runtime.title} has no inline arrays", "use a fixed buffer")
        if length < 1 or len(definition.fields) != 1 or definition.layout == "explicit":
            raise cannot_load("an inline array needs a positive length, exactly one field, and no Explicit layout")
        if definition.size and runtime.refuses_size_on_inline_arrays:
            raise cannot_load(f"{runtime.title} does not allow Size on an inline array", "remove Size")

    def _base(self, type: TypeRef) -> Shape:
        if type in self._bases:
            return self._bases[type]
        try:
            resolved = resolve(type, self.platform)
            if resolved is None or resolved.definition.kind != "class":
                raise cannot_load("it is not a class")
            base = self.instance(*resolved)
        except NoLayout as stop:
            base = stop.failure
        if isinstance(base, Failure):
            raise NoLayout(Failure(base.kind, f"base class {short_name(type)}: {base.reason}", base.hint))
        self._bases[type] = base
        return base

    def _size_of_field(self, field: Field, type: TypeRef) -> Shape:
        try:
            return self.as_field(type)
        except NoLayout as stop:
            raise in_field(stop.failure, field, type) from None


def _is_known_reference(type: TypeRef) -> bool:
    named = head(type)
    return named.is_reference if isinstance(named, Link) else isinstance(named, Array)


def _takes_a_lookup(type: TypeRef) -> bool:
    return not (isinstance(type, Primitive) or _is_known_reference(type))


def _place_enum(request: Request) -> Placement:
    if len(request.shapes) != 1 or request.shapes[0].kind != "scalar" or request.shapes[0].layout:
        raise cannot_load("an enum needs exactly one integer field")
    return Placement("auto", [0], request.shapes[0].size, request.shapes[0].size)


@cache
def _scalar(size: int, blittable: bool, needs_eight_bytes: bool) -> Shape:
    """One object for all platforms, since requests compare their shapes by identity."""
    return Shape("scalar", size, size, blittable, needs_eight_bytes=needs_eight_bytes, is_simple=True)


@cache
def _pointer_sized(kind: Literal["reference", "ref"], pointer: int) -> Shape:
    return Shape(kind, pointer, pointer, has_references=kind == "reference", is_ref_like=kind == "ref")


def in_field(failure: Failure, field: Field, type: TypeRef) -> NoLayout:
    """The same failure, told from the type that holds the field."""
    reason = f"field `{field_name(field.name)}` ({short_name(type)}): {failure.reason}"
    return NoLayout(Failure(failure.kind, reason, failure.hint, field.name))
