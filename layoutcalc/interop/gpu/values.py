"""Data as a shader has it. A .NET struct, a packing of it and a compiled shader's block are all described so."""

from collections.abc import Sequence
from typing import Literal

from layoutcalc.interop.foreign import Kind, Member, Record, Type
from layoutcalc.interop.names import is_only_filler, mentions_filler, words
from layoutcalc.model.layouts import Layout

Form = Literal["", "bool", "address", "vector", "matrix", "padding"]
"""A vector is an array of numbers, and a matrix an array of vectors. Padding is bytes that nothing reads."""

_INTEGERS = {1: "char", 2: "short", 4: "int", 8: "long"}
_FLOATS = {2: "half", 4: "float", 8: "double"}
_OF_PADDING = frozenset({"to", "for", "after", "before", "align", "alignment", "bytes", "end"})


class Value(Type, kw_only=True):
    """On either side, its name is the one that a shader would give it."""

    form: Form = ""
    alignment: int = 1
    """Under a packing."""
    layout: Layout | None = None
    """Of a .NET struct."""
    overlays: Sequence[Member] = ()
    """Its other names for bytes that a member has."""

    @property
    def members(self) -> list[Member]:
        return list(self.record.members) if self.record else []


def value(type: Type | None) -> Value:
    """Every part of a `Value` is one too."""
    assert isinstance(type, Value)
    return type


def number(kind: Kind, size: int, is_unsigned: bool = False) -> Value:
    name = _FLOATS[size] if kind == "float" else "u" * is_unsigned + _INTEGERS[size]
    return Value(kind=kind, name=name, size=size)


def vector(component: Value, count: int) -> Value:
    return _repeated(f"{component.name}{count}", "vector", component, count, component.size)


def matrix(row: Value, count: int, stride: int) -> Value:
    """Named for how it lies: `float3x2` is three vectors of two floats, whether those are rows or columns."""
    return _repeated(f"{row.innermost.name}{count}x{row.count}", "matrix", row, count, stride)


def array(element: Value, count: int, stride: int) -> Value:
    """With a count of 0, it is as long as the buffer."""
    name, bracket, rest = element.name.partition("[")
    return _repeated(f"{name}[{count or ''}]{bracket}{rest}", "", element, count, stride)


def _repeated(name: str, form: Form, element: Value, count: int, stride: int) -> Value:
    return Value(kind="array", name=name, size=count * stride, form=form, element=element, count=count, stride=stride)


def record(name: str, members: list[Member], size: int, alignment: int = 1, layout: Layout | None = None) -> Value:
    fields = Record(name, size, members)
    return Value(kind="record", name=name, size=size, alignment=alignment, record=fields, layout=layout)


def is_named_as_padding(name: str) -> bool:
    """`pad0`, `_reserved` and `paddingToAlign` are; `dummyPosition` and `padPosition` are data."""
    return is_only_filler(name) or (mentions_filler(name) and not _OF_PADDING.isdisjoint(words(name)))


def is_padding(member: Member) -> bool:
    return value(member.type).form == "padding"
