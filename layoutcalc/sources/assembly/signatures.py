"""Decodes type signatures and marshaling descriptors (ECMA-335 II.23.2 and II.23.4)."""

from collections.abc import Callable

from msgspec import Struct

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
    parts,
)
from layoutcalc.sources.assembly.metadata import TYPE_SPEC, compressed

ANY_ARITY = 1 << 16
"""Outside its type or method, a signature counts only for its closed parts, and any parameter will do."""
_KEYWORDS = "bool char sbyte byte short ushort int uint long ulong float double string"
_VOID = 0x01
_PRIMITIVES = {code: PRIMITIVES[keyword] for code, keyword in enumerate(_KEYWORDS.split(), start=0x02)}
_PRIMITIVES |= {0x18: PRIMITIVES["nint"], 0x19: PRIMITIVES["nuint"], 0x1C: PRIMITIVES["object"]}
_PTR, _BYREF, _VALUETYPE, _CLASS, _VAR, _ARRAY, _GENERICINST, _TYPEDBYREF = range(0x0F, 0x17)
_FNPTR, _SZARRAY, _MVAR, _CMOD_REQD, _CMOD_OPT, _SENTINEL, _PINNED = 0x1B, 0x1D, 0x1E, 0x1F, 0x20, 0x41, 0x45
_NAMED = (_CLASS, _VALUETYPE)
_FIELD, _LOCALS, _INSTANTIATION = 0x06, 0x07, 0x0A
_CONVENTIONS = {0: "managed", 1: "cdecl", 2: "stdcall", 3: "thiscall", 4: "fastcall", 5: "vararg", 9: "unmanaged"}
_CONVENTION_MODIFIERS = {f"System.Runtime.CompilerServices.CallConv{each.title()}": each for each in CONVENTIONS}
_GENERIC_METHOD = 0x10
_NO_SUB_TYPE = 0x50


Namer = Callable[[int, bool], Link | Primitive]


class SignatureReader(Struct):
    """Reads one signature."""

    data: bytes
    arity: int
    """How many generic parameters the type that it stands in has."""
    in_method: bool
    """Whether it may name a method's generic parameters, which are numbered after the type's."""
    named: Namer
    """Turns a TypeDefOrRef index, and whether it is a class, into a type."""
    typed_reference: Link
    at: int = 0

    def field(self) -> TypeRef:
        self.at = 1  # past the FIELD marker
        return self._types(1, 0)[0]

    def type(self) -> TypeRef:
        return self._types(1, 0)[0]

    def method(self, depth: int = 0) -> FunctionPointer:
        """A method's signature, as a pointer to it would have it."""
        convention, count = self._method_head()
        result, *parameters = self._types(count, depth, allow_void=True)
        return FunctionPointer((*parameters, result), convention)

    def types(self) -> list[TypeRef]:
        """Those of a field, a method, a method's locals or a generic method's arguments."""
        kind = self.data[0]
        if kind == _FIELD:
            return [self.field()]
        if kind in (_LOCALS, _INSTANTIATION):
            count, self.at = compressed(self.data, 1)
            return self._types(count, 0, allow_void=True)
        return self._types(self._method_head()[1], 0, allow_void=True)

    def _method_head(self) -> tuple[str, int]:
        """Its calling convention, and how many types follow: the result, then the parameters."""
        marks = self._number()
        if marks & _GENERIC_METHOD:
            self._number()
            self.in_method = True
        count = self._number() + 1
        convention = _CONVENTIONS.get(marks & 0x0F, "unmanaged")
        while self.data[self.at] in (_CMOD_REQD, _CMOD_OPT):
            self.at += 1
            if (modifier := self._number()) & 3 != TYPE_SPEC:
                convention = _CONVENTION_MODIFIERS.get(self.named(modifier, True).name, convention)
        return convention, count

    def _types(self, count: int, depth: int, allow_void: bool = False) -> list[TypeRef]:
        if depth > limits.TYPE_NAME_NESTING:
            raise ValueError("a signature is nested past the limit")
        data, at = self.data, self.at
        types: list[TypeRef] = []
        while count:
            count -= 1
            code = data[at]
            if code in _PRIMITIVES:
                at += 1
                types.append(_PRIMITIVES[code])
            elif code in _NAMED:
                index, at = compressed(data, at + 1)
                types.append(self.named(index, code == _CLASS))
            else:
                self.at = at + 1
                types.append(self._constructed(code, depth + 1, allow_void))
                # Each part takes a byte or more, so only a long type needs counting.
                if self.at - at > limits.TYPE_NAME_PARTS and _count_parts(types[-1]) > limits.TYPE_NAME_PARTS:
                    raise ValueError("a signature is nested past the limit")
                at = self.at
        self.at = at
        return types

    def _constructed(self, code: int, depth: int, allow_void: bool) -> TypeRef:
        data = self.data
        if code == _GENERICINST:
            kind = data[self.at]
            index, at = compressed(data, self.at + 1)
            count, self.at = compressed(data, at)
            generic = self.named(index, kind == _CLASS) if kind in _NAMED else None
            if isinstance(generic, Link) and count:
                return Instance(generic, tuple(self._types(count, depth)))
        elif code == _VAR:
            index, self.at = compressed(data, self.at)
            if index < self.arity:
                return Parameter(index)
        elif code == _MVAR and self.in_method:
            index, self.at = compressed(data, self.at)
            return Parameter(self.arity + index)
        elif code == _VOID and allow_void:
            return VOID
        elif code == _SZARRAY:
            return Array(self._types(1, depth)[0])
        elif code == _BYREF:
            return ByRef(self._types(1, depth)[0])
        elif code == _PTR:
            return Pointer(self._types(1, depth, allow_void=True)[0])
        elif code == _ARRAY:
            (element,), rank = self._types(1, depth), self._number()
            for _ in ("sizes", "lower bounds"):
                for _ in range(self._number()):
                    self._number()
            if 1 <= rank <= LARGEST_RANK:
                return Array(element, rank)
        elif code == _FNPTR:
            return self.method(depth)
        elif code in (_CMOD_REQD, _CMOD_OPT, _SENTINEL, _PINNED):
            if code in (_CMOD_REQD, _CMOD_OPT):
                self._number()
            return self._types(1, depth, allow_void)[0]
        elif code == _TYPEDBYREF:
            return self.typed_reference
        raise ValueError("a signature uses void as a value" if code == _VOID else "a signature is malformed")

    def _number(self) -> int:
        value, self.at = compressed(self.data, self.at)
        return value


def _count_parts(type: TypeRef) -> int:
    return 1 + sum(map(_count_parts, parts(type)))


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
