"""How Native AOT marshals: as CoreCLR does, but for the fields that its compiler has no code for."""

from collections.abc import Sequence

from layoutcalc.layout.clr_marshaler import ClrMarshaler, apply_hardware_rules
from layoutcalc.layout.in_order import place_like_c
from layoutcalc.layout.native_fields import NativeField, require_kind
from layoutcalc.layout.shapes import Placement, Shape
from layoutcalc.model.errors import cannot_marshal, unknown
from layoutcalc.model.platforms import Platform
from layoutcalc.model.types import (
    OBJECT,
    STRING,
    Arguments,
    Array,
    FunctionPointer,
    MarshalAs,
    Pointer,
    TypeDef,
    TypeRef,
    resolve,
)

_STRING_ELEMENTS = ("LPStr", "LPWStr", "LPUTF8Str", "BStr", "TBStr", "AnsiBStr")


class AotMarshaler(ClrMarshaler):
    def field(self, type: TypeRef, marshal: MarshalAs | None, wide: bool) -> NativeField:
        resolved = resolve(type, self.platform)
        if resolved and resolved.definition.is_core("System.Text.StringBuilder"):
            require_kind(marshal.kind if marshal else None, "LPStr", "LPWStr")
            return self.pointer
        return super().field(type, marshal, wide)

    def _through_com(self, what: str) -> None:
        super()._through_com(what)
        raise unknown(f"{what} is marshaled through COM, which Native AOT has only through ComWrappers")

    def _class(self, definition: TypeDef, arguments: Arguments, kind: str | None) -> NativeField:
        if self.is_handle(definition):
            raise cannot_marshal("Native AOT does not marshal a handle as a field", "hold it as nint")
        return super()._class(definition, arguments, kind)

    def _array(self, array: Array, marshal: MarshalAs | None, wide: bool) -> NativeField:
        if marshal is None or marshal.kind != "ByValArray" or array.rank > 1:
            hint = "use one dimension, and MarshalAs ByValArray with a SizeConst"
            raise cannot_marshal("Native AOT marshals an array field only in place", hint)
        return super()._array(array, marshal, wide)

    def _element(self, type: TypeRef, kind: str | None, wide: bool) -> NativeField:
        if isinstance(type, Pointer | FunctionPointer):
            require_kind(kind)
            return self.pointer
        if type is STRING:
            require_kind(kind, *_STRING_ELEMENTS)
            return self.pointer
        resolved = resolve(type, self.platform)
        if type is OBJECT or (resolved and not resolved.definition.is_value_type):
            raise cannot_marshal("Native AOT does not marshal an array of classes", "make the element a struct")
        return super()._element(type, None if kind == "VariantBool" else kind, wide)

    def _struct_element(self, definition: TypeDef, arguments: Arguments, kind: str | None) -> NativeField:
        element = self._struct(definition, arguments, None)
        if element.inner is None or element.inner.blittable:
            require_kind(kind, "Struct")
        return element


def place(shape: Shape, fields: Sequence[NativeField], base: NativeField | None, platform: Platform) -> Placement:
    """The compiler makes a struct of the type's own fields, so a base class is left out."""
    assert shape.layout and shape.request
    definition = shape.layout.definition
    placement = place_like_c(definition, fields, None, platform.runtime)
    apply_hardware_rules(definition, placement, platform)
    if base and not base.is_empty:
        placement.because("Native AOT marshals a derived class without its base: its own fields start at offset 0")
    placement.size = shape.size if definition.is_simd_vector else placement.size * (definition.inline_array or 1)
    return placement
