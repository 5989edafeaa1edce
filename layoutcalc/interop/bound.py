"""A .NET type as C sees it: a foreign type that remembers what it was made from."""

from typing import Literal

from layoutcalc.interop.foreign import Member, Type
from layoutcalc.model.errors import Failure
from layoutcalc.model.layouts import Layout
from layoutcalc.model.types import TypeDef

Role = Literal[
    "", "bool", "char", "address", "raw", "reference", "array", "string", "callback", "com", "whole", "bytes"
]
"""Of integers: `address` is a `nint` or a handle, which may point to anything.
Of pointers: `raw` is a `T*`, and `reference` a `ref T` or a class, which lends one value.
Of records: a framework struct, such as Guid, is one `whole` value, and a hardware vector is just `bytes`.
"""


class Bound(Type, kw_only=True):
    role: Role = ""
    layout: Layout | None = None
    """Of a record."""
    definition: TypeDef | None = None
    """Of a record, an enum or a delegate."""
    is_marshaled: bool = False
    is_handle: bool = False
    """Of an address: it is a SafeHandle or the like, which may hold a file descriptor too."""
    is_out: bool = False
    """Of a reference: C fills the value in."""
    is_freed: bool = False
    """Of a string, an array or a class: the marshaler frees the one that C gives."""
    frees_its_strings: bool = False
    """Of a struct that C returns, and of a pointer to what C fills in."""
    loses_elements: bool = False
    """Of a fixed buffer: the marshaler converts only its first element."""
    failure: Failure | None = None
    """Why C cannot be given it, or why that cannot be told."""

    @property
    def is_empty(self) -> bool:
        """A struct with no fields, which can only stand for something that C keeps to itself."""
        return bool(self.record and self.definition and not self.record.members and self.size <= 1)


def bound(type: Type | None) -> Bound:
    """Every part of a `Bound` is one too."""
    assert isinstance(type, Bound)
    return type


def type_of(field: Member) -> Bound:
    return bound(field.type)
