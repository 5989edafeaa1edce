"""How CoreCLR and .NET Framework marshal one field."""

from collections.abc import Sequence

from msgspec.structs import replace

from layoutcalc.layout.blittable import OWN_WIDTH
from layoutcalc.layout.clr import hardware_alignment, place_as_c_would
from layoutcalc.layout.in_order import place_like_c
from layoutcalc.layout.managed import in_field
from layoutcalc.layout.native_fields import (
    COM_INTERFACES,
    NUMBER_FORMS,
    Marshaler,
    NativeField,
    element_count,
    require_kind,
)
from layoutcalc.layout.shapes import Placement, Shape
from layoutcalc.model.errors import Failure, cannot_marshal, unknown
from layoutcalc.model.layouts import Layout
from layoutcalc.model.names import simple_name
from layoutcalc.model.platforms import Platform
from layoutcalc.model.reasons import Reason
from layoutcalc.model.runtimes import Runtime
from layoutcalc.model.types import (
    BOOL,
    CHAR,
    OBJECT,
    STRING,
    VOID,
    Arguments,
    Array,
    FunctionPointer,
    MarshalAs,
    Pointer,
    Primitive,
    TypeDef,
    TypeRef,
    resolve,
)

_STRING_POINTERS = ("LPStr", "LPWStr", "LPTStr", "BStr")
_PARAMETERS_ONLY = frozenset(
    {
        "System.Text.StringBuilder",
        "System.ArgIterator",
        "System.RuntimeTypeHandle",
        "System.RuntimeFieldHandle",
        "System.RuntimeMethodHandle",
        "System.Runtime.InteropServices.HandleRef",
        "System.Runtime.InteropServices.ArrayWithOffset",
    }
)
_BY_POINTEE = "the runtime sizes an array of pointers by what they point to ({fields}); use nint[]"
_NEVER_BY_VALUE = ("System.Int128", "System.UInt128", *(f"System.Numerics.Decimal{bits}" for bits in (32, 64, 128)))
_USE_A_POINTER = "hold it as nint, and convert it yourself"
_LARGEST_CONVERTED_STRUCT = 65_520


class ClrMarshaler(Marshaler):
    def field(self, type: TypeRef, marshal: MarshalAs | None, wide: bool) -> NativeField:
        kind = marshal.kind if marshal else None
        if type is STRING:
            return self._string(marshal, wide)
        if isinstance(type, Primitive):
            return self._primitive(type, kind, wide)
        if isinstance(type, Pointer | FunctionPointer):
            require_kind(kind, *(("FunctionPtr",) if isinstance(type, FunctionPointer) else ()))
            return self.pointer
        if isinstance(type, Array):
            return self._array(type, marshal, wide)
        resolved = resolve(type, self.platform)
        if resolved is None:
            raise cannot_marshal("a `ref` field cannot be marshaled", "use a pointer")
        definition, arguments = resolved
        if definition.name in _PARAMETERS_ONLY:
            raise cannot_marshal("this type can be marshaled as a parameter, but not as a field", _USE_A_POINTER)
        if definition.kind == "enum":
            return self.field(definition.fields[0].type, marshal, wide)
        if definition.kind == "struct":
            return self._struct(definition, arguments, kind)
        return self._class(definition, arguments, kind)

    def _through_com(self, what: str) -> None:
        self._windows_only(what)

    def _windows_only(self, what: str, hint: str = _USE_A_POINTER) -> None:
        if not self.platform.target.is_windows:
            raise cannot_marshal(f"{what} is marshaled through COM, which only Windows has", hint)

    def _primitive(self, type: Primitive, kind: str | None, wide: bool) -> NativeField:
        if type is BOOL:
            require_kind(kind, "Bool", "U1", "I1", "VariantBool")
            if kind == "VariantBool":
                self._windows_only("VariantBool", "use a short")
            return self._boolean(kind)
        if type is CHAR:
            require_kind(kind, "U1", "I1", "U2", "I2")
            return self.character(kind, wide)
        if type is OBJECT:
            require_kind(kind, *COM_INTERFACES, "Struct")
            self._through_com("`object`")
            return self.forms["variant"] if kind == "Struct" else self.pointer
        require_kind(kind, *OWN_WIDTH[type.keyword])
        return self.forms[NUMBER_FORMS[type.keyword]]

    def _boolean(self, kind: str | None) -> NativeField:
        if kind == "VariantBool" and self.platform.target.is_windows:
            return self.forms["bool16"]
        if kind is None:
            return self.default_bool()
        return self.forms["bool8" if kind in ("I1", "U1") else "bool32"]

    def _string(self, marshal: MarshalAs | None, wide: bool) -> NativeField:
        if marshal and marshal.kind == "ByValTStr":
            return self.text_in_place(wide, element_count(marshal))
        rare = ("AnsiBStr", "TBStr") if self.platform.runtime.marshals_ansi_bstr_fields else ()
        require_kind(marshal.kind if marshal else None, *_STRING_POINTERS, "LPUTF8Str", "ByValTStr", *rare)
        return self.pointer

    def _struct(self, definition: TypeDef, arguments: Arguments, kind: str | None) -> NativeField:
        if definition.is_core("System.Decimal"):
            require_kind(kind, "Struct", "Currency")
            return self.forms["currency" if kind == "Currency" else "decimal"]
        require_kind(kind, "Struct")
        if definition.is_core("System.DateTime"):
            return self.forms["date"].because("a DateTime marshals as an OLE date, a double ({fields})")
        if definition.is_core("System.DateTimeOffset") and self.platform.runtime.marshals_datetimeoffset_fields:
            return self.forms["int64"]
        return self.inline(definition, arguments)

    def _class(self, definition: TypeDef, arguments: Arguments, kind: str | None) -> NativeField:
        if arguments:
            raise cannot_marshal("a generic class, interface or delegate cannot be marshaled", _USE_A_POINTER)
        is_safe_array = kind == "SafeArray" and definition.is_core("System.Array")
        if (kind == "Interface" and not self.is_delegate(definition)) or is_safe_array:
            self._through_com(f"MarshalAs {kind}")
        elif self.is_delegate(definition):
            require_kind(kind, "FunctionPtr", "IDispatch")
            if kind == "IDispatch":
                self._through_com(kind)
        elif self.is_handle(definition):
            require_kind(kind)
        elif definition.layout != "auto":
            require_kind(kind, "Struct", "Interface")
            return self.class_in_place(definition, arguments)
        else:
            require_kind(kind, "Interface")
            self._through_com("an interface" if definition.kind == "interface" else "a class with no declared layout")
        return self.pointer

    def _array(self, array: Array, marshal: MarshalAs | None, wide: bool) -> NativeField:
        element = array.element
        if marshal and marshal.kind == "ByValArray":
            return self._element(element, marshal.element, wide).times(element_count(marshal))
        require_kind(marshal.kind if marshal else None, "ByValArray", "SafeArray")
        self._windows_only("an array without ByValArray", "add MarshalAs ByValArray with a SizeConst")
        if element is CHAR and not self.platform.runtime.marshals_safe_arrays_of_char:
            raise cannot_marshal(f"{self.platform.runtime.title} does not marshal a SAFEARRAY of char", "use ushort[]")
        resolved = resolve(element, self.platform)
        if (
            resolved
            and resolved.definition.kind == "struct"
            and resolved.definition.layout == "auto"
            and not resolved.definition.is_core("System.DateTime")
        ):
            raise unknown("a SAFEARRAY of an auto struct is refused by some runtimes, and crashes others")
        self._element(element, None, wide)
        return self.pointer

    def _element(self, type: TypeRef, kind: str | None, wide: bool) -> NativeField:
        """An element of a ByValArray. Most types ignore an ArraySubType that does not suit them."""
        if isinstance(type, Primitive):
            return self._primitive_element(type, kind, wide)
        if isinstance(type, Pointer):
            if type.element is VOID:
                return self.forms["uint8"].because(_BY_POINTEE)
            if isinstance(type.element, Primitive) and type.element.keyword in (*NUMBER_FORMS, "bool", "char"):
                return replace(self._primitive_element(type.element, kind, wide), reasons=(_BY_POINTEE,))
            raise cannot_marshal("an array of such pointers cannot be marshaled", "use an array of nint")
        resolved = resolve(type, self.platform)
        if resolved is None:
            raise cannot_marshal("an array of arrays or of function pointers cannot be marshaled", _USE_A_POINTER)
        definition, arguments = resolved
        if definition.kind == "enum":
            return self._element(definition.fields[0].type, kind, wide)
        if definition.kind == "struct":
            return self._struct_element(definition, arguments, kind)
        if arguments or self.is_handle(definition):
            raise cannot_marshal(
                "an array of handles or of a generic class cannot be marshaled", "use an array of nint"
            )
        self._windows_only("an array of classes", "make the element a struct")
        return self.pointer

    def _primitive_element(self, type: Primitive, kind: str | None, wide: bool) -> NativeField:
        if type is BOOL:
            return self._boolean(kind)
        if type is CHAR:
            return self.character(kind, wide)
        if type is STRING:
            require_kind(kind, *_STRING_POINTERS)
            return self.pointer
        if type is OBJECT:
            return self.pointer if kind == "IUnknown" else self._primitive(type, kind, wide)
        return self.forms[NUMBER_FORMS[type.keyword]]

    def _struct_element(self, definition: TypeDef, arguments: Arguments, kind: str | None) -> NativeField:
        if definition.is_core("System.Decimal") or definition.is_core("System.DateTime"):
            if kind == "Currency":
                self._windows_only("an array of Currency", "use an array of long")
            return self._struct(definition, arguments, kind)
        element = self.inline(definition, arguments)
        if arguments and element.inner and not element.inner.blittable:
            raise cannot_marshal("an array of a generic struct is marshaled only if the struct is blittable")
        return element


def place(shape: Shape, fields: Sequence[NativeField], base: NativeField | None, platform: Platform) -> Placement:
    assert shape.layout and shape.request
    definition, runtime = shape.layout.definition, platform.runtime
    placement = place_like_c(definition, fields, base, runtime)
    apply_hardware_rules(definition, placement, platform)
    placement.size_as_base = placement.size
    if shape.request.blittable:
        _follow_managed(shape, placement, runtime)
        return placement
    is_whole = runtime.marshals_packed_inline_arrays_whole or not (definition.pack or definition.size)
    if definition.inline_array and is_whole:
        placement.size = fields[0].size * definition.inline_array
    elif definition.inline_array:
        placement.because("{} marshals a converted inline array that has a Pack or Size as one element", runtime.title)
    _check_converted_fields(shape.layout)
    return placement


def is_never_passed_by_value(definition: TypeDef) -> bool:
    return definition.name in _NEVER_BY_VALUE and definition.module.is_core_library


def apply_hardware_rules(definition: TypeDef, placement: Placement, platform: Platform) -> None:
    placement.alignment = hardware_alignment(definition, platform) or placement.alignment
    if is_never_passed_by_value(definition):
        template = "P/Invoke refuses to pass {} by value, even inside a struct; use `ref` or a pointer"
        placement.reasons.append(Reason(template, (), (simple_name(definition.name),), "always"))


def _follow_managed(shape: Shape, placement: Placement, runtime: Runtime) -> None:
    """A blittable type is copied or pinned as it is, so the oddities of its managed layout show through."""
    assert shape.layout and shape.request
    placement.offsets = [slot.offset for slot in shape.layout.own_fields]
    as_managed = runtime.blittable_marshals_to_managed_size or shape.layout.definition.inline_array
    placement.size = shape.size if as_managed else place_as_c_would(shape.request, runtime).size


def _check_converted_fields(managed: Layout) -> None:
    for slot in managed.own_fields:
        if slot.inner and slot.inner.size > _LARGEST_CONVERTED_STRUCT:
            reason = (
                f"a type that is not blittable cannot hold a struct of more than {_LARGEST_CONVERTED_STRUCT:,} bytes"
            )
            raise in_field(Failure("marshal", reason), slot.field, slot.type)
