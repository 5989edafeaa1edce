"""How code uses generics. Inside a generic type or method, its parameters stand open: the type's, then the method's."""

from collections.abc import Hashable
from typing import TypeAlias

from msgspec import Struct

from layoutcalc.model.types import Arguments, TypeRef


class Call(Struct, frozen=True, cache_hash=True):
    """A call of a generic method."""

    owner: TypeRef
    method: Hashable
    """Whatever tells the owner's library which of its methods this is."""
    arguments: Arguments


Use: TypeAlias = TypeRef | Call
