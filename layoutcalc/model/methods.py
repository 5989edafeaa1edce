"""What a library declares beside its fields: the functions that it imports, its callbacks and its constants."""

from collections.abc import Iterable, Sequence
from typing import Literal, Protocol, get_args

from msgspec import Struct

from layoutcalc.model.errors import Origin
from layoutcalc.model.targets import System
from layoutcalc.model.types import ByRef, CharSet, MarshalAs, Module, TypeDef, TypeRef

Strings = Literal["utf8", "utf16", "custom"]
Occasion = Literal["new", "equality"]
"""When a type's own code may run unasked: in `new T()`, or in comparing two."""
_SYSTEMS: frozenset[str] = frozenset(get_args(System))


class Argument(Struct):
    """A parameter, or a result."""

    name: str
    type: TypeRef
    """A `ByRef` for `ref`, `in` and `out`."""
    marshal: MarshalAs | None = None
    """For an LPArray, `element` is its ArraySubType."""
    is_out: bool = False
    """Declared `out`, or `[Out]` without `[In]`."""
    has_marshaller: bool = False
    """Whether `MarshalUsing` names a marshaller for it or for its elements, and not just a count."""
    is_in: bool = False
    """Declared `in` or `ref readonly`, or `[In]` without `[Out]`."""
    stub_type: TypeRef | None = None
    """What the stub that was generated for a LibraryImport hands to C. Only an assembly can tell."""

    @property
    def type_passed(self) -> TypeRef:
        """Without any `ref`."""
        return self.type.element if isinstance(self.type, ByRef) else self.type


class Signature(Struct):
    parameters: Sequence[Argument]
    result: Argument
    convention: str = "unmanaged"
    """As a `FunctionPointer`'s: `unmanaged` is the platform's own, which CallingConvention calls Winapi."""
    charset: CharSet = "ansi"
    has_arglist: bool = False


class Import(Struct, eq=False):
    """A `DllImport` or a `LibraryImport`, as the user wrote it."""

    owner: str
    """The metadata name of the type that declares it."""
    name: str
    library: str
    entry_point: str
    signature: Signature
    module: Module
    origin: Origin
    """`locate()` gives the place of the method."""
    exact_spelling: bool = False
    preserves_signature: bool = True
    sets_last_error: bool = False
    is_generated: bool = False
    """A LibraryImport, whose spelling is always exact."""
    strings: Strings | None = None
    """A LibraryImport's StringMarshalling."""
    never_on: frozenset[str] = frozenset()
    """The `ruled_out_systems` of the method and of each type around it."""


def ruled_out_systems(supported: Iterable[str], unsupported: Iterable[str]) -> frozenset[str]:
    """By one declaration's SupportedOSPlatform and UnsupportedOSPlatform, whose arguments may end in a version."""
    allowed = {_system(each.rstrip("0123456789.")) for each in supported}
    denied = set(map(_system, unsupported))
    return _SYSTEMS - allowed if allowed - denied else _SYSTEMS & (denied - allowed)


def _system(name: str) -> str:
    return {"windows": "win", "macos": "osx"}.get(name.lower(), name.lower())


class Constant(Struct):
    """An integer `const` field, or a member of an enum."""

    name: str
    value: int
    size: int = 4
    """In bytes."""


class Members(Protocol):
    """What a type's library can tell of it on request. Every `TypeDef.library` is one."""

    def constants(self, definition: TypeDef) -> Sequence[Constant] | None:
        """None where they are not known, as for a spec's enum."""

    def invocation(self, definition: TypeDef) -> Signature | None:
        """A delegate's signature, with what its UnmanagedFunctionPointer says, if it is known."""

    def has_marshaller(self, definition: TypeDef) -> bool:
        """Whether the type has a NativeMarshalling attribute."""

    def runs_code(self, definition: TypeDef, occasion: Occasion) -> bool:
        """Beyond calling its base class."""
