"""What one field becomes in native memory, and the parts of that which every runtime's marshaler shares."""

from abc import ABC, abstractmethod
from collections.abc import Callable

from msgspec import Struct
from msgspec.structs import replace

from layoutcalc.model.errors import Failure, cannot_marshal
from layoutcalc.model.layouts import Form, Layout
from layoutcalc.model.platforms import Platform
from layoutcalc.model.types import Arguments, MarshalAs, TypeDef, TypeRef, resolve

NUMBER_FORMS: dict[str, Form] = {
    "sbyte": "int8",
    "byte": "uint8",
    "short": "int16",
    "ushort": "uint16",
    "int": "int32",
    "uint": "uint32",
    "long": "int64",
    "ulong": "uint64",
    "nint": "intptr",
    "nuint": "uintptr",
    "float": "float",
    "double": "double",
}
COM_INTERFACES = ("IUnknown", "IDispatch", "Interface")
AUTO_LAYOUT = Failure("marshal", "auto layout has no native form")
_FORMS_BY_SIZE: dict[int, tuple[Form, ...]] = {
    1: ("int8", "uint8", "bool8", "char8"),
    2: ("int16", "uint16", "bool16", "char16"),
    4: ("int32", "uint32", "bool32", "float"),
    8: ("int64", "uint64", "double", "currency", "date"),
}
_BOOL = "a bool marshals as a 4-byte BOOL ({fields}); MarshalAs U1 makes it 1 byte, as in C"
_NARROW = "a char marshals as 1 byte ({fields}) unless CharSet is Unicode; the default is Ansi"
_TERMINATED = "SizeConst counts the terminator, so the string holds one character fewer ({fields})"
_IN_PLACE = "a class with a declared layout is marshaled in place, not as a pointer ({fields})"
_DELEGATES = ("System.Delegate", "System.MulticastDelegate")
_SAFE_HANDLE = "System.Runtime.InteropServices.SafeHandle"
_HANDLES = (_SAFE_HANDLE, "System.Runtime.InteropServices.CriticalHandle")


class NativeField(Struct):
    form: Form
    size: int
    alignment: int
    inner: Layout | None = None
    count: int | None = None
    depth: int = 0
    expanded_fields: int = 0
    is_empty: bool = False
    size_as_base: int = 0
    """By C's rules alone, whereas `size` follows the managed layout of a blittable class."""
    reasons: tuple[str, ...] = ()
    """The templates of the reasons for this form."""

    def times(self, count: int) -> "NativeField":
        return replace(self, size=self.size * count, count=count, is_empty=False)

    def because(self, template: str) -> "NativeField":
        return replace(self, reasons=(*self.reasons, template))


class Marshaler(ABC):
    """One runtime's rules for fields. Every method raises NoLayout for what cannot be marshaled."""

    contains_itself = Failure(
        "marshal", "it contains itself, since a layout class is marshaled in place", "use a pointer"
    )

    def __init__(self, platform: Platform, inline: Callable[[TypeDef, Arguments], NativeField]) -> None:
        self.platform = platform
        self.inline = inline
        pointer = platform.target.pointer
        sizes = [(form, size) for size, forms in _FORMS_BY_SIZE.items() for form in forms]
        sizes += [("pointer", pointer), ("intptr", pointer), ("uintptr", pointer)]
        self.forms = {form: NativeField(form, size, size) for form, size in sizes}
        self.forms["decimal"] = NativeField("decimal", 16, 8)
        self.forms["variant"] = NativeField("variant", 8 + 2 * pointer, 8)
        self.pointer = self.forms["pointer"]

    @abstractmethod
    def field(self, type: TypeRef, marshal: MarshalAs | None, wide: bool) -> NativeField: ...

    def character(self, kind: str | None, wide: bool) -> NativeField:
        if kind in ("I1", "U1", "I2", "U2"):
            return self.forms["char16" if kind in ("I2", "U2") else "char8"]
        return self.forms["char16"] if wide else self.forms["char8"].because(_NARROW)

    def default_bool(self) -> NativeField:
        return self.forms["bool32"].because(_BOOL)

    def text_in_place(self, wide: bool, length: int) -> NativeField:
        return self.forms["char16" if wide else "char8"].times(length).because(_TERMINATED)

    def class_in_place(self, definition: TypeDef, arguments: Arguments) -> NativeField:
        return self.inline(definition, arguments).because(_IN_PLACE)

    def is_delegate(self, definition: TypeDef) -> bool:
        return definition.kind == "delegate" or self._derives_from(definition, _DELEGATES)

    def is_handle(self, definition: TypeDef) -> bool:
        return self._derives_from(definition, _HANDLES)

    def is_safe_handle(self, definition: TypeDef) -> bool:
        return self._derives_from(definition, (_SAFE_HANDLE,))

    def _derives_from(self, definition: TypeDef, names: tuple[str, ...]) -> bool:
        seen = set()
        while definition.name not in names:
            seen.add(definition)
            resolved = definition.base and resolve(definition.base, self.platform)
            if not resolved or resolved.definition in seen:
                return False
            definition = resolved.definition
        return True


def element_count(marshal: MarshalAs) -> int:
    if not marshal.count:
        raise cannot_marshal(f"{marshal.kind} needs a SizeConst above 0")
    return marshal.count


def require_kind(kind: str | None, *allowed: str) -> None:
    """Refuses a MarshalAs that is not among those allowed."""
    if kind is not None and kind not in allowed:
        hint = f"use {' or '.join(allowed)}, or no MarshalAs" if allowed else "remove the MarshalAs"
        raise cannot_marshal(f"this type cannot be marshaled as {kind}", hint)
