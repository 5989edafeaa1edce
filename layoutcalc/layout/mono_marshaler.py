"""How Mono marshals: it accepts nearly any field, and ignores most attributes that do not suit one."""

from collections.abc import Sequence

from layoutcalc.layout.in_order import place_as_declared, place_in_order, start_after
from layoutcalc.layout.mono import NO_PACK
from layoutcalc.layout.native_fields import COM_INTERFACES, NUMBER_FORMS, Marshaler, NativeField, require_kind
from layoutcalc.layout.shapes import Placement, Shape
from layoutcalc.model.errors import Failure, NoLayout, unknown
from layoutcalc.model.layouts import Form, round_up
from layoutcalc.model.platforms import Platform
from layoutcalc.model.types import (
    BOOL,
    CHAR,
    OBJECT,
    STRING,
    Array,
    MarshalAs,
    Primitive,
    TypeRef,
    resolve,
)

_BOOLEANS: dict[str, Form] = {
    "Bool": "bool32",
    "I1": "bool8",
    "U1": "bool8",
    "VariantBool": "bool16",
}
_STRING_POINTERS = ("LPStr", "LPWStr", "LPTStr", "LPUTF8Str", "BStr", "AnsiBStr", "TBStr")


class MonoMarshaler(Marshaler):
    contains_itself = Failure("unknown", "Mono's marshaled size for a class that refers to itself is meaningless")

    def field(self, type: TypeRef, marshal: MarshalAs | None, wide: bool) -> NativeField:
        kind = marshal.kind if marshal else None
        if isinstance(type, Primitive):
            return self._primitive(type, marshal, wide)
        if isinstance(type, Array):
            if marshal and kind == "ByValArray":
                return self._element(type.element, wide).times(marshal.count or 0)
            require_kind(kind, "SafeArray", "LPArray")
            return self.pointer
        resolved = resolve(type, self.platform)
        if resolved is None:
            return self.pointer
        definition, arguments = resolved
        if definition.kind == "enum":
            return self.field(definition.fields[0].type, marshal, wide)
        if definition.kind == "struct":
            if definition.is_core("System.Runtime.InteropServices.HandleRef"):
                return self.pointer
            return self.inline(definition, arguments)
        is_delegate = self.is_delegate(definition)
        require_kind(kind, *COM_INTERFACES, "Struct", "CustomMarshaler", *["FunctionPtr"] * is_delegate)
        if kind not in (None, "Struct") or is_delegate or (kind is None and self.is_safe_handle(definition)):
            return self.pointer
        if definition.kind == "interface":
            raise _meaningless("an interface")
        try:
            if definition.layout == "auto":
                return self.inline(definition, arguments).because("Mono marshals any class in place ({fields})")
            return self.class_in_place(definition, arguments)
        except NoLayout:
            if not definition.module.in_catalogue:
                raise
            raise _meaningless(
                "a framework class, which it inlines along with every object that it refers to,"
            ) from None

    def _primitive(self, type: Primitive, marshal: MarshalAs | None, wide: bool) -> NativeField:
        kind = marshal.kind if marshal else None
        if type is BOOL:
            require_kind(kind, "Bool", "U1", "I1", "VariantBool")
            return self.forms[_BOOLEANS[kind]] if kind else self.default_bool()
        if type is CHAR:
            require_kind(kind, "U1", "U2")
            return self.character(kind, wide)
        if type is STRING:
            if marshal and kind == "ByValTStr":
                return self.text_in_place(wide, marshal.count or 0)
            require_kind(kind, *_STRING_POINTERS)
            return self.pointer
        if type is OBJECT:
            require_kind(kind, *COM_INTERFACES, "Struct")
            if kind is None:
                return self.forms["uint8"].because("Mono gives an `object` with no MarshalAs one byte ({fields})")
            return NativeField("variant", 16, 16) if kind == "Struct" else self.pointer
        return self.forms[NUMBER_FORMS[type.keyword]]

    def _element(self, type: TypeRef, wide: bool) -> NativeField:
        """ArraySubType is ignored."""
        if type is STRING:
            raise _meaningless("a ByValArray of strings")
        return self.field(type, None, wide)


def place(shape: Shape, fields: Sequence[NativeField], base: NativeField | None, platform: Platform) -> Placement:
    """C's rules, except that the total is always rounded and the base's alignment is forgotten."""
    assert shape.layout
    definition, start = shape.layout.definition, start_after(base)
    if definition.inline_array and platform.runtime.marshals_inline_arrays:
        fields = [fields[0].times(definition.inline_array)]
    declared = start + definition.size if definition.layout != "auto" else 0
    pack = definition.pack % 16  # Mono keeps only four bits of it
    if definition.layout == "explicit":
        offsets, end, alignment = place_as_declared(definition, fields, 0, pack or 8)
        if declared and declared >= end and not pack:
            alignment = 1
    else:
        offsets, end, alignment = place_in_order(fields, start, pack or NO_PACK)
    size = max(end, declared)
    if not (
        definition.size
        and definition.layout == "sequential"
        and declared >= end
        and platform.runtime.size_turns_rounding_off
    ):
        size = round_up(size, alignment)
    return Placement(definition.layout, offsets, size or 1, alignment, is_empty=size == 0)


def _meaningless(what: str) -> NoLayout:
    return unknown(f"Mono's marshaled size for {what} is meaningless", "hold it as nint")
