"""How code uses generics. Inside a generic type or method, its parameters stand open: the type's, then the method's."""

from collections.abc import Hashable
from typing import TypeAlias

from msgspec import Struct

from layoutcalc.model.types import Arguments, TypeDef, TypeRef


class Call(Struct, frozen=True, cache_hash=True):
    """A call of a generic method."""

    owner: TypeRef
    method: Hashable
    """Whatever tells the owner's library which of its methods this is."""
    arguments: Arguments
    slot: str
    """What it has in common with any method that overrides it: the name, and the counts of both kinds of parameter."""


class Overrider(Struct):
    """A generic method that may run in the place of an interface's or a base class's."""

    owner: TypeDef
    method: Hashable
    slot: str


Use: TypeAlias = TypeRef | Call
