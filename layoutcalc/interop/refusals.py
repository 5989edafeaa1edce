"""What CoreCLR and .NET Framework refuse to marshal in a call, beyond what they refuse in a field."""

from layoutcalc.layout.calculator import Calculator
from layoutcalc.layout.clr_marshaler import is_never_passed_by_value
from layoutcalc.layout.native_fields import require_kind
from layoutcalc.layout.shapes import Shape
from layoutcalc.model.errors import cannot_marshal
from layoutcalc.model.layouts import Layout
from layoutcalc.model.methods import Argument
from layoutcalc.model.names import simple_name
from layoutcalc.model.types import (
    STRING,
    Array,
    ByRef,
    Instance,
    MarshalAs,
    Pointer,
    TypeDef,
    TypeRef,
    is_nullable,
    resolve,
)

_INTEROP = "System.Runtime.InteropServices."
_ONLY_GIVEN_TO_C = (f"{_INTEROP}HandleRef", f"{_INTEROP}ArrayWithOffset")
_RUNTIME_HANDLES = tuple(f"System.Runtime{kind}Handle" for kind in ("Type", "Field", "Method"))
_ABSTRACT_HANDLES = (f"{_INTEROP}SafeHandle", f"{_INTEROP}CriticalHandle", f"{_INTEROP}SafeBuffer")
_ABSTRACT_HANDLE_HELPERS = ("Microsoft.Win32.SafeHandles.SafeHandle", "Microsoft.Win32.SafeHandles.CriticalHandle")
_BUILDER_KINDS = ("LPStr", "LPWStr", "LPTStr", "LPUTF8Str")
_STRING_KINDS = (*_BUILDER_KINDS, "BStr", "AnsiBStr", "TBStr", "VBByRefStr", "HString")


class Refusals:
    """Each method raises NoLayout where the first call would throw."""

    def __init__(self, calculator: Calculator) -> None:
        self._calculator, self._platform = calculator, calculator.platform
        self._marshaler = calculator.native.marshaler

    def of_converted(self, argument: Argument, is_result: bool) -> None:
        type, kind = argument.type_passed, argument.marshal.kind if argument.marshal else None
        if kind in ("CustomMarshaler", "AsAny"):
            return
        if kind == "Currency" and is_result:
            raise cannot_marshal("a Currency cannot be returned", "return a long")
        self._check_kind(type, kind)
        if isinstance(type, Array):
            if kind in (None, "LPArray"):  # its elements are held to the same rules as those of one in a struct
                self._marshaler.field(type, as_one_in_place(argument.marshal), False)
        elif definition := self._definition(type):
            if is_result or isinstance(argument.type, ByRef):
                _check_coming_back(definition, argument.is_in)
            elif self._marshaler.is_delegate(definition):
                self._check_callback(definition)
            self._check_generic(type)
        self.of_any(argument)

    def of_any(self, argument: Argument) -> None:
        """Those that hold even where marshalling is disabled."""
        if is_nullable(argument.type):
            raise cannot_marshal("a Nullable cannot be passed", "pass a pointer, which may be null")
        if wide := _never_by_value(self._layout(argument.type)):
            raise cannot_marshal(f"{simple_name(wide)} cannot be passed by value", "pass a pointer to it")

    def _check_kind(self, type: TypeRef, kind: str | None) -> None:
        definition = self._definition(type)
        if type is STRING:
            require_kind(kind, *_STRING_KINDS)
        elif isinstance(type, Array):
            require_kind(kind, "LPArray", "SafeArray", "Interface")
        elif isinstance(type, Pointer):
            require_kind(kind)
        elif definition and definition.name == "System.Text.StringBuilder":
            require_kind(kind, *_BUILDER_KINDS)
        elif definition and self._is_laid_out_class(definition):
            require_kind(kind, "LPStruct", "Interface")
        elif kind == "LPStruct" and not (definition and definition.name in ("System.Guid", "System.Decimal")):
            raise cannot_marshal("MarshalAs LPStruct suits only a Guid or a class", "remove it, and use `in` or `ref`")

    def _check_callback(self, delegate: TypeDef) -> None:
        signature = delegate.library.invocation(delegate) if delegate.library else None
        for each in signature.parameters if signature else ():
            taken = None if each.marshal else self._definition(each.type_passed)
            if taken and (taken.name in _ONLY_GIVEN_TO_C or self._marshaler.is_handle(taken)):
                raise cannot_marshal(f"a callback cannot take {simple_name(taken.name)}", f"take `{each.name}` as nint")

    def _check_generic(self, type: TypeRef) -> None:
        layout = self._layout(type) if isinstance(type, Instance) else None
        if layout and not layout.blittable:
            raise cannot_marshal("a generic struct must be blittable", "declare a struct that is not generic")

    def _is_laid_out_class(self, definition: TypeDef) -> bool:
        return definition.kind == "class" and definition.layout != "auto"

    def _definition(self, type: TypeRef) -> TypeDef | None:
        resolved = resolve(type, self._platform)
        return resolved and resolved.definition

    def _layout(self, type: TypeRef) -> Layout | None:
        """Of a struct."""
        resolved = resolve(type, self._platform)
        shape = self._calculator.managed.instance(*resolved) if resolved and resolved[0].kind == "struct" else None
        return shape.layout if isinstance(shape, Shape) else None


def as_one_in_place(array: MarshalAs | None) -> MarshalAs:
    return MarshalAs("ByValArray", 1, array.element if array else None)


def _check_coming_back(definition: TypeDef, is_in: bool) -> None:
    """Of a result, or an argument that goes by reference."""
    if definition.name in _ONLY_GIVEN_TO_C or (definition.name in _RUNTIME_HANDLES and not is_in):
        raise cannot_marshal("it can only be given to C, by value", "use nint")
    if definition.name in _ABSTRACT_HANDLES or definition.name.startswith(_ABSTRACT_HANDLE_HELPERS):
        raise cannot_marshal("the runtime cannot make a handle of an abstract class", "name one derived from it")


def _never_by_value(layout: Layout | None) -> str | None:
    """The name of such a type, if the struct is or holds one."""
    if layout is None:
        return None
    if is_never_passed_by_value(layout.definition):
        return layout.definition.name
    return next(filter(None, (_never_by_value(each.inner) for each in layout.fields)), None)
