"""What C sees of .NET data in memory: the marshaler's copy of a struct, or its managed bytes."""

from collections.abc import Callable, Sequence
from functools import partial

from msgspec.structs import replace

from layoutcalc.interop.bound import Bound, Role, bound, type_of
from layoutcalc.interop.foreign import Kind, Member, Record
from layoutcalc.layout.calculator import Calculator
from layoutcalc.layout.native_fields import NativeField
from layoutcalc.model.errors import Failure, NoLayout
from layoutcalc.model.layouts import Layout, Slot
from layoutcalc.model.names import field_name, short_name
from layoutcalc.model.types import (
    BOOL,
    CHAR,
    OBJECT,
    STRING,
    VOID,
    Array,
    FunctionPointer,
    Instance,
    MarshalAs,
    Module,
    Pointer,
    Primitive,
    TypeDef,
    TypeRef,
    resolve,
)

_INTEROP = "System.Runtime.InteropServices."
_PASSED_AS_THEIR_NUMBER = (f"{_INTEROP}CLong", f"{_INTEROP}CULong", f"{_INTEROP}NFloat")
_NARROW_STRINGS = ("LPStr", "LPUTF8Str", "AnsiBStr")
_BLOBS = ("decimal", "variant")

Callbacks = Callable[[FunctionPointer | TypeDef, Module], Bound]
"""Gives the function that a function pointer or a delegate stands for, in the assembly that uses it."""


class MemoryView:
    def __init__(self, calculator: Calculator, callbacks: Callbacks) -> None:
        self._calculator = calculator
        self._platform = calculator.platform
        self._pointer = calculator.platform.target.pointer
        self._callbacks = callbacks
        self._records: dict[Layout, Bound] = {}

    def managed(self, type: TypeRef, module: Module) -> Bound:
        """The bytes as they lie, which is what C finds behind a `T*`."""
        name = short_name(type)
        if isinstance(type, Pointer):
            return self.pointer(name, "raw", partial(self.managed, type.element, module))
        if isinstance(type, FunctionPointer):
            return self.pointer(name, "callback", partial(self._callbacks, type, module))
        if isinstance(type, Primitive):
            return self._primitive(type)
        try:
            return self._named(type, name)
        except NoLayout as stop:
            return failed(name, stop.failure)

    def marshaled(self, type: TypeRef, marshal: MarshalAs | None, wide: bool, module: Module) -> Bound:
        """One value as the marshaler converts it. Raises NoLayout."""
        field = self._calculator.native.marshaler.field(type, marshal, wide)
        return self._converted(type, field, marshal, wide, module)

    def record(self, layout: Layout, is_marshaled: bool) -> Bound:
        """A struct or class, from its native layout or from its managed one."""
        if layout not in self._records:
            self._records[layout] = self._record(layout, is_marshaled)
        return self._records[layout]

    def pointer(self, name: str, role: Role, follow: Callable[[], Bound]) -> Bound:
        return Bound(kind="pointer", name=name, size=self._pointer, role=role, follow=follow)

    def address(self, name: str, is_handle: bool = False) -> Bound:
        return Bound(kind="integer", name=name, size=self._pointer, role="address", is_handle=is_handle)

    def string(self, name: str, marshal: MarshalAs | None, wide: bool) -> Bound:
        is_narrow = marshal.kind in _NARROW_STRINGS if marshal else not wide
        character = Bound(kind="integer", name="char", size=1 if is_narrow else 2, role="char", is_marshaled=True)
        return self.pointer(name, "string", lambda: character)

    def _primitive(self, type: Primitive) -> Bound:
        if type.size is None:
            return self.address(type.keyword)
        kind: Kind = "void" if type is VOID else "float" if type.keyword in ("float", "double") else "integer"
        role: Role = "bool" if type is BOOL else "char" if type is CHAR else ""
        return Bound(kind=kind, name=type.keyword, size=type.size, role=role)

    def _named(self, type: TypeRef, name: str) -> Bound:
        resolved = None if getattr(type, "is_reference", False) else resolve(type, self._platform)
        if resolved is None or not resolved.definition.is_value_type:
            return self.address(name)
        definition, arguments = resolved
        if definition.kind == "enum":
            underlying = self.managed(definition.fields[0].type, definition.module)
            return replace(underlying, name=name, definition=definition)
        layout = self._calculator.lay_out(Instance(definition, arguments) if arguments else definition).managed
        if isinstance(layout, Failure):
            return replace(failed(name, layout), definition=definition)
        return self.record(layout, is_marshaled=False)

    def _converted(
        self, type: TypeRef, field: Slot | NativeField, marshal: MarshalAs | None, wide: bool, module: Module
    ) -> Bound:
        name, form = short_name(type), field.form or ""
        if field.count is not None:
            element = CHAR if type is STRING else type.element if isinstance(type, Array) else type
            one = NativeField(field.form or "struct", field.size // field.count, field.alignment, field.inner)
            subtype = MarshalAs(marshal.element) if marshal and marshal.element else None
            return _array(name, self._converted(element, one, subtype, wide, module), field.count, field.size)
        if field.inner:
            return self.record(field.inner, is_marshaled=True)
        if form == "pointer":
            return self._converted_reference(type, marshal, wide, module)
        if form in _BLOBS:
            return Bound(kind="record", name=name, size=field.size, role="bytes", record=Record(name, field.size, ()))
        if form in ("date", "currency") or isinstance(type, Pointer):
            return Bound(kind="float" if form == "date" else "integer", name=name, size=field.size)
        value = self.managed(type, module)
        return replace(value, size=field.size, is_marshaled=True) if value.is_scalar else self.address(name)

    def _converted_reference(self, type: TypeRef, marshal: MarshalAs | None, wide: bool, module: Module) -> Bound:
        name = short_name(type)
        if type is STRING:
            return self.address(name) if marshal and marshal.kind == "HString" else self.string(name, marshal, wide)
        if isinstance(type, Array):
            return self.pointer(name, "com", lambda: Bound(kind="opaque", name="SAFEARRAY"))
        resolved = None if type is OBJECT else resolve(type, self._platform)
        if resolved and self._calculator.native.marshaler.is_delegate(resolved.definition):
            return self.pointer(name, "callback", partial(self._callbacks, resolved.definition, module))
        if isinstance(type, Pointer | FunctionPointer):
            return self.managed(type, module)
        return self.address(name, bool(resolved and self._calculator.native.marshaler.is_handle(resolved.definition)))

    def _record(self, layout: Layout, is_marshaled: bool) -> Bound:
        definition, name = layout.definition, short_name(layout.type)
        members = [self._member(slot, definition, is_marshaled) for slot in layout.fields]
        if definition.buffer_length or definition.inline_array:
            return self._elements(layout, members, is_marshaled)
        if definition.name in _PASSED_AS_THEIR_NUMBER:
            return replace(type_of(members[0]), name=name, role="")
        is_framework_type = definition.module.is_framework or definition.name.startswith("System.Numerics.")
        role: Role = "bytes" if definition.is_hardware_type else "whole" if is_framework_type else ""
        return Bound(
            kind="record",
            name=name,
            size=layout.size,
            record=Record(name, layout.size, members),
            role=role,
            layout=layout,
            definition=definition,
            is_marshaled=is_marshaled,
        )

    def _elements(self, layout: Layout, members: Sequence[Member], is_marshaled: bool) -> Bound:
        """A fixed buffer and an inline array are each a struct around their elements."""
        definition, element = layout.definition, members[0].type
        if is_marshaled and element.element:
            element = element.element
        length = definition.buffer_length
        name = f"fixed {short_name(layout.fields[0].type)}[{length}]" if length else short_name(layout.type)
        array = _array(name, bound(element), layout.size // (element.size or 1), layout.size)
        array.definition, array.loses_elements = definition, bool(length and is_marshaled and not layout.blittable)
        return array

    def _member(self, slot: Slot, owner: TypeDef, is_marshaled: bool) -> Member:
        if is_marshaled:
            wide = self._platform.charset_is_wide(owner.charset)
            type = self._converted(slot.type, slot, slot.field.marshal, wide, owner.module)
        else:
            type = self.record(slot.inner, False) if slot.inner else self.managed(slot.type, owner.module)
        return Member(field_name(slot.name), type, slot.offset, alignment=slot.alignment)


def _array(name: str, element: Bound, count: int, size: int) -> Bound:
    return Bound(kind="array", name=name, size=size, element=element, count=count)


def failed(name: str, failure: Failure) -> Bound:
    return Bound(kind="opaque", name=name, failure=failure)
