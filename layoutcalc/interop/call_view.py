"""What C sees of a .NET signature: that of an import, a delegate or a function pointer."""

from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from layoutcalc.interop import foreign
from layoutcalc.interop.bound import Bound, Role, bound
from layoutcalc.interop.memory_view import MemoryView, failed
from layoutcalc.interop.refusals import Refusals, as_one_in_place
from layoutcalc.layout.calculator import Calculator
from layoutcalc.layout.unmarshaled import unmarshaled
from layoutcalc.model.errors import Failure, NoLayout, cannot_marshal, unknown
from layoutcalc.model.methods import Argument, Import, Signature, Strings
from layoutcalc.model.names import short_name
from layoutcalc.model.types import (
    BOOL,
    CHAR,
    INT,
    OBJECT,
    STRING,
    VOID,
    Array,
    ByRef,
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

_ADDRESSES = (
    "System.Runtime.InteropServices.HandleRef",
    "System.Runtime.InteropServices.ArrayWithOffset",
    "System.RuntimeTypeHandle",
    "System.RuntimeFieldHandle",
    "System.RuntimeMethodHandle",
    "System.ArgIterator",
)
_ANY_POINTER = ("CustomMarshaler", "AsAny", "SafeArray", "IInspectable", "HString")
_COPIED = ("string", "array", "reference")
"""What the marshaler copies out of memory that C gives it, and then frees."""
_SPANS = ("System.Span`1", "System.ReadOnlySpan`1")
_BOOL_SIZES = {"I1": 1, "U1": 1, "VariantBool": 2}


class _Context(Struct):
    by: Literal["runtime", "generator", "nobody"]
    """Who converts the arguments."""
    wide: bool
    module: Module
    strings: Strings | None = None


class CallView:
    def __init__(self, calculator: Calculator) -> None:
        self._platform = calculator.platform
        self._marshaler = calculator.native.marshaler
        self._refusals = Refusals(calculator) if self._platform.runtime.engine == "clr" else None
        self.memory = MemoryView(calculator, self._callback)

    def function(self, imported: Import) -> foreign.Signature:
        signature, context = imported.signature, self._context(imported.signature, imported.module)
        if imported.is_generated:
            context = _Context("generator", imported.strings == "utf16", imported.module, imported.strings)
        if not imported.preserves_signature:
            signature = _with_hresult(signature)
        return self._signature(signature, context, frees=True)

    def refusal(self, imported: Import) -> Failure | None:
        """Why the runtime throws at the first call, whatever the arguments are."""
        if imported.is_generated or self._context(imported.signature, imported.module).by != "nobody":
            return None
        if imported.preserves_signature and not imported.sets_last_error:
            return None
        option = "SetLastError" if imported.sets_last_error else "PreserveSig = false"
        return cannot_marshal(f"{option} needs runtime marshalling, which is disabled", "use LibraryImport").failure

    def _callback(self, type: FunctionPointer | TypeDef, module: Module) -> Bound:
        if isinstance(type, FunctionPointer):
            *parameters, result = [Argument("", each) for each in type.signature]
            declared: Signature | None = Signature(parameters, result, type.convention)
        elif type.name == "System.Action":
            declared = Signature((), Argument("", VOID))
        else:
            declared, module = type.library.invocation(type) if type.library else None, type.module
        signature = self._signature(declared, self._context(declared, module), frees=False) if declared else None
        definition = type if isinstance(type, TypeDef) else None
        return Bound(kind="function", name=short_name(type), signature=signature, definition=definition)

    def _context(self, signature: Signature, module: Module) -> _Context:
        is_disabled = not module.runtime_marshalling and self._platform.runtime.can_disable_marshalling
        return _Context(
            "nobody" if is_disabled else "runtime", self._platform.charset_is_wide(signature.charset), module
        )

    def _signature(self, declared: Signature, context: _Context, frees: bool) -> foreign.Signature:
        """`frees` is for a call out to C, which frees the strings that come back."""
        parameters = [foreign.Member(it.name, self._argument(it, context, frees), 0) for it in declared.parameters]
        result = self._argument(declared.result, context, frees, is_result=True)
        if result.role == "array" and context.by == "runtime":
            result = failed(result.name, cannot_marshal("an array cannot be returned", "use a pointer").failure)
        result = replace(
            result, is_freed=frees and result.role in _COPIED, frees_its_strings=frees and result.kind == "record"
        )
        own = "stdcall" if self._platform.target.is_x86 else "cdecl"
        convention = (
            "cdecl" if declared.has_arglist else own if declared.convention == "unmanaged" else declared.convention
        )
        return foreign.Signature(parameters, result, convention, declared.has_arglist)

    def _argument(self, argument: Argument, context: _Context, frees: bool, is_result: bool = False) -> Bound:
        type, name = argument.type, short_name(argument.type)
        try:
            if self._refusals and context.by == "runtime":
                self._refusals.of_converted(argument, is_result)
            elif self._refusals and context.by == "nobody":
                self._refusals.of_any(argument)
            if context.by == "generator" and self._has_own_marshaller(argument, context):
                return self._from_stub(argument, context)
            if not isinstance(type, ByRef):
                value = self._by_value(self._value(type, argument.marshal, context), context)
                return replace(value, frees_its_strings=frees and argument.is_out and value.role != "string")
            if context.by == "nobody":
                raise cannot_marshal("`ref` cannot be passed when runtime marshalling is disabled", "use a pointer")
            if argument.marshal and argument.marshal.kind == "VBByRefStr":  # Visual Basic's way to write `ByVal`
                return self.memory.string(name, None, context.wide)
            value = self._value(type.element, argument.marshal, context)
        except NoLayout as stop:
            return failed(name, stop.failure)
        value = replace(value, is_freed=frees and value.role in (_COPIED if argument.is_out else ["string"]))
        reference = self.memory.pointer(f"out {value.name}" if argument.is_out else name, "reference", lambda: value)
        is_out = argument.is_out and frees
        return replace(
            reference, is_out=is_out, frees_its_strings=is_out and not value.is_scalar, failure=value.failure
        )

    def _by_value(self, value: Bound, context: _Context) -> Bound:
        if value.definition and value.definition.is_hardware_type and self._platform.runtime.engine != "mono":
            raise cannot_marshal(f"{value.name} cannot be passed by value", "pass a pointer to it")
        if context.by == "nobody" and value.layout:
            unmarshaled(value.layout, self._platform)
        return value

    def _value(self, type: TypeRef, marshal: MarshalAs | None, context: _Context) -> Bound:
        name, kind = short_name(type), marshal.kind if marshal else None
        if type is VOID or isinstance(type, Pointer | FunctionPointer):
            return self.memory.managed(type, context.module)
        if context.by == "nobody":
            return self._unconverted(type, context)
        if kind in _ANY_POINTER or _name_of(type) in _ADDRESSES:
            return self.memory.address(name, is_handle=_name_of(type).endswith(".HandleRef"))
        if type is STRING or _name_of(type) == "System.Text.StringBuilder":
            return self.memory.string(name, marshal, context.wide)
        if (element := _element_of(type, context)) is not None:
            if self._refusals and context.by == "runtime" and element in (BOOL, CHAR):  # which ignore most sub-types
                in_place = self.memory.marshaled(type, as_one_in_place(marshal), context.wide, context.module)
                return self._pointer_to(bound(in_place.element), name, "array")
            subtype = marshal and marshal.element if element in (BOOL, CHAR, STRING, OBJECT) else None
            return self._pointer_to(
                self._value(element, MarshalAs(subtype) if subtype else None, context), name, "array"
            )
        if kind == "LPStruct" and not self._is_class(type):
            return self._pointer_to(self._value(type, None, context), name, "reference")
        return (
            self._generated(type, marshal, context)
            if context.by == "generator"
            else self._by_runtime(type, marshal, context)
        )

    def _pointer_to(self, value: Bound, name: str, role: Role) -> Bound:
        return replace(self.memory.pointer(name, role, lambda: value), failure=value.failure)

    def _is_class(self, type: TypeRef) -> bool:
        resolved = resolve(type, self._platform)
        return type in (STRING, OBJECT) or isinstance(type, Array) or bool(resolved and not resolved[0].is_value_type)

    def _unconverted(self, type: TypeRef, context: _Context) -> Bound:
        if self._is_class(type):
            raise cannot_marshal("a reference cannot be passed when runtime marshalling is disabled", "use a pointer")
        return self.memory.managed(type, context.module)

    def _by_runtime(self, type: TypeRef, marshal: MarshalAs | None, context: _Context) -> Bound:
        """An argument differs from a field in that `object` is a VARIANT, and a layout class goes by pointer."""
        if type is OBJECT and marshal is None:
            marshal = MarshalAs("Struct")
        elif marshal and marshal.kind == "LPStruct":
            marshal = None
        value = self.memory.marshaled(type, marshal, context.wide, context.module)
        return self._pointer_to(value, value.name, "reference") if value.layout and self._is_class(type) else value

    def _generated(self, type: TypeRef, marshal: MarshalAs | None, context: _Context) -> Bound:
        """The generator passes a struct as it lies in memory."""
        value = self.memory.managed(type, context.module)
        if type is BOOL:
            return replace(value, size=_BOOL_SIZES.get(marshal.kind, 4) if marshal else 1, is_marshaled=True)
        resolved = resolve(type, self._platform)
        if resolved and self._marshaler.is_delegate(resolved.definition):
            return self.memory.marshaled(type, None, context.wide, context.module)
        return value

    def _has_own_marshaller(self, argument: Argument, context: _Context) -> bool:
        type = argument.type_passed
        type = _element_of(type, context) or type
        if type is STRING and context.strings == "custom" and argument.marshal is None:
            return True
        resolved = resolve(type, self._platform)
        library = resolved and resolved.definition.library
        return argument.has_marshaller or bool(resolved and library and library.has_marshaller(resolved.definition))

    def _from_stub(self, argument: Argument, context: _Context) -> Bound:
        if argument.stub_type is None:
            raise unknown("only the built assembly shows what its marshaller hands to C", "check the assembly")
        value = self.memory.managed(argument.stub_type, context.module)
        return replace(value, name=f"{short_name(argument.type)}, as {value.name}")


def _name_of(type: TypeRef) -> str:
    return "" if isinstance(type, Primitive) else getattr(type, "name", "")


def _element_of(type: TypeRef, context: _Context) -> TypeRef | None:
    if isinstance(type, Instance) and type.generic.name in _SPANS and context.by == "generator":
        return type.arguments[0]
    return type.element if isinstance(type, Array) else None


def _with_hresult(signature: Signature) -> Signature:
    """Without PreserveSig, C returns an HRESULT, and the result comes back through one more parameter."""
    result = signature.result
    extra = [] if result.type is VOID else [replace(result, name="result", type=ByRef(result.type), is_out=True)]
    return replace(signature, parameters=[*signature.parameters, *extra], result=Argument("", INT))
