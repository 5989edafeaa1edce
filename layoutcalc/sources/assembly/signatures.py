"""Decodes type signatures and marshaling descriptors (ECMA-335 II.23.2 and II.23.4)."""

from collections.abc import Callable, Sequence

from layoutcalc.model import limits
from layoutcalc.model.marshal_kinds import UNMANAGED_TYPES, VARIANT_TYPES
from layoutcalc.model.types import (
    CONVENTIONS,
    LARGEST_RANK,
    PRIMITIVES,
    VOID,
    Array,
    ByRef,
    FunctionPointer,
    Instance,
    Link,
    MarshalAs,
    Parameter,
    Pointer,
    Primitive,
    TypeRef,
)
from layoutcalc.sources.assembly.metadata import compressed

ANY_ARITY = 1 << 16
"""Outside its type or method, a signature counts only for its closed parts, and any parameter will do."""
_KEYWORDS = "void bool char sbyte byte short ushort int uint long ulong float double string"
_PRIMITIVES = {code: PRIMITIVES[keyword] for code, keyword in enumerate(_KEYWORDS.split(), start=0x01)}
_PRIMITIVES |= {0x18: PRIMITIVES["nint"], 0x19: PRIMITIVES["nuint"], 0x1C: PRIMITIVES["object"]}
_PTR, _BYREF, _VALUETYPE, _CLASS, _VAR, _ARRAY, _GENERICINST, _TYPEDBYREF = range(0x0F, 0x17)
_FNPTR, _SZARRAY, _MVAR, _CMOD_REQD, _CMOD_OPT, _SENTINEL, _PINNED = 0x1B, 0x1D, 0x1E, 0x1F, 0x20, 0x41, 0x45
_FIELD, _LOCALS, _INSTANTIATION = 0x06, 0x07, 0x0A
_CONVENTIONS = {0: "managed", 1: "cdecl", 2: "stdcall", 3: "thiscall", 4: "fastcall", 5: "vararg", 9: "unmanaged"}
_CONVENTION_MODIFIERS = {f"System.Runtime.CompilerServices.CallConv{each.title()}": each for each in CONVENTIONS}
_GENERIC_METHOD = 0x10
_TYPE_SPEC = 2
_NO_SUB_TYPE = 0x50


class SignatureReader:
    """Reads one signature. `named` turns a TypeDefOrRef index, and whether it is a class, into a type.

    `arity` counts the generic parameters of the type that it stands in. A method's own are numbered after those.
    """

    def __init__(
        self, data: bytes, arity: int, named: Callable[[int, bool], Link | Primitive], typed_reference: Link
    ) -> None:
        self._data = data
        self._arity = arity
        self._named = named
        self._typed_reference = typed_reference
        self._at = self._parts = 0
        self._allows_method_parameters = False

    def field(self) -> TypeRef:
        self._at = 1  # past the FIELD marker
        return self.type()

    def method(self, depth: int = 0) -> FunctionPointer:
        """A method's signature, as a pointer to it would have it."""
        marks = self._number()
        if marks & _GENERIC_METHOD:
            self._number()
            self._allows_method_parameters = True
        count = self._number()
        convention = _CONVENTIONS.get(marks & 0x0F, "unmanaged")
        while self._data[self._at] in (_CMOD_REQD, _CMOD_OPT):
            self._at += 1
            if (modifier := self._number()) & 3 != _TYPE_SPEC:
                convention = _CONVENTION_MODIFIERS.get(self._named(modifier, True).name, convention)
        result, *parameters = [self._next_type(depth) for _ in range(count + 1)]
        return FunctionPointer((*parameters, result), convention)

    def in_method(self) -> "SignatureReader":
        """Lets the signature name the generic parameters of the method that it is used in."""
        self._allows_method_parameters = True
        return self

    def types(self) -> Sequence[TypeRef]:
        """Those of a field, a method, a method's locals or a generic method's arguments."""
        if self._data[0] == _FIELD:
            return [self.field()]
        if self._data[0] not in (_LOCALS, _INSTANTIATION):
            return self.method().signature
        self._at = 1
        return [self._next_type(0) for _ in range(self._number())]

    def type(self, depth: int = 0, allow_void: bool = False) -> TypeRef:
        self._parts += 1
        if depth > limits.TYPE_NAME_NESTING or self._parts > limits.TYPE_NAME_PARTS:
            raise ValueError("a signature is nested past the limit")
        code = self._data[self._at]
        self._at += 1
        type = _PRIMITIVES.get(code)
        if type is None:
            is_named = code in (_CLASS, _VALUETYPE)
            return (
                self._named(self._number(), code == _CLASS) if is_named else self._constructed(code, depth, allow_void)
            )
        if type is VOID and not allow_void:
            raise ValueError("a signature uses void as a value")
        return type

    def _next_type(self, depth: int) -> TypeRef:
        """The limit on parts is for one type, not for a list of them."""
        self._parts = self._parts if depth else 0
        return self.type(depth, allow_void=True)

    def _constructed(self, code: int, depth: int, allow_void: bool) -> TypeRef:
        depth += 1
        if code == _GENERICINST:
            generic = self.type(depth)
            arguments = tuple([self.type(depth) for _ in range(self._number())])
            if isinstance(generic, Link) and arguments:
                return Instance(generic, arguments)
        elif code == _SZARRAY:
            return Array(self.type(depth))
        elif code == _VAR:
            if (index := self._number()) < self._arity:
                return Parameter(index)
        elif code == _PTR:
            return Pointer(self.type(depth, allow_void=True))
        elif code == _BYREF:
            return ByRef(self.type(depth))
        elif code == _ARRAY:
            element, rank = self.type(depth), self._number()
            for _ in ("sizes", "lower bounds"):
                for _ in range(self._number()):
                    self._number()
            if 1 <= rank <= LARGEST_RANK:
                return Array(element, rank)
        elif code == _MVAR and self._allows_method_parameters:
            return Parameter(self._arity + self._number())
        elif code == _FNPTR:
            return self.method(depth)
        elif code in (_CMOD_REQD, _CMOD_OPT, _SENTINEL, _PINNED):
            if code in (_CMOD_REQD, _CMOD_OPT):
                self._number()
            return self.type(depth, allow_void)
        elif code == _TYPEDBYREF:
            return self._typed_reference
        raise ValueError("a signature is malformed")

    def _number(self) -> int:
        value, self._at = compressed(self._data, self._at)
        return value


def read_marshal(data: bytes) -> MarshalAs:
    kind = _unmanaged_type(data[0])
    if kind == "LPArray" and data[1:] and data[1] not in (0, _NO_SUB_TYPE):
        return MarshalAs(kind, element=_unmanaged_type(data[1]))
    if kind == "SafeArray" and data[1:]:
        return MarshalAs(kind, variant=VARIANT_TYPES.get(data[1]))
    if kind not in ("ByValTStr", "ByValArray") or len(data) == 1:
        return MarshalAs(kind)
    count, at = compressed(data, 1)
    has_element = kind == "ByValArray" and at < len(data) and data[at] not in (0, _NO_SUB_TYPE)
    return MarshalAs(kind, count, _unmanaged_type(data[at]) if has_element else None)


def _unmanaged_type(code: int) -> str:
    return UNMANAGED_TYPES.get(code, f"native type {code:#x}")
