"""Where a shader expects each field. The packings are data for one placing routine."""

from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from layoutcalc.interop.foreign import Member
from layoutcalc.interop.gpu.managed_view import no_shader_form
from layoutcalc.interop.gpu.values import Value, is_padding, record, value
from layoutcalc.model.expectations import GpuRules
from layoutcalc.model.layouts import round_up

_WORDS = frozenset({"int", "uint", "float", "bool"})
_GLSL = _WORDS | {"half", "double", "long", "ulong"}
_METAL = _WORDS | {"half", "char", "uchar", "short", "ushort", "long", "ulong"}


class Packing(Struct, frozen=True):
    name: GpuRules
    numbers: frozenset[str]
    """Those that its language has, and that a compiler's answers are recorded for."""
    vectors: Literal["loose", "aligned", "padded"]
    """A vector aligns as one component does, or to its size with three counted as four; or it takes that size too."""
    is_constant: bool = False
    """A constant buffer holds one struct, so the struct's stride does not matter."""
    aggregates: int = 1
    """The least alignment of an array, an array's element, a matrix and a struct."""
    register: int | None = None
    """No vector crosses a multiple of this."""
    lends_tails: bool = False
    """The next field may lie in the padding that would end a struct, or an array's last element."""
    bool_size: int = 4


PACKINGS: dict[str, Packing] = {
    each.name: each
    for each in (
        Packing("std140", _GLSL, "aligned", is_constant=True, aggregates=16),
        Packing("std430", _GLSL, "aligned"),
        Packing("scalar", _GLSL, "loose", lends_tails=True),
        Packing("cbuffer", _WORDS, "loose", is_constant=True, aggregates=16, register=16, lends_tails=True),
        Packing("structured", _WORDS, "loose"),
        Packing("metal", _METAL, "padded", bool_size=1),
    )
}


def stride_of(placed: Value) -> int:
    return round_up(placed.size, placed.alignment)


def place(ours: Value, packing: Packing, path: str = "") -> Value:
    """The same fields as a shader would declare them. Raises NoLayout for a number that the packing lacks."""
    if ours.record:
        return _place_struct(ours, packing, path)
    if ours.element is None:
        return _place_number(ours, packing, path)
    element = place(value(ours.element), packing, path)
    if ours.form == "vector":
        full = element.size * (4 if ours.count == 3 else ours.count)
        size = full if packing.vectors == "padded" else element.size * ours.count
        alignment = element.size if packing.vectors == "loose" else full
        return replace(ours, element=element, stride=element.size, size=size, alignment=alignment)
    alignment = max(element.alignment, packing.aggregates)
    stride = round_up(element.size, alignment)
    size = stride * (ours.count - 1) + (element.size if packing.lends_tails else stride)
    return replace(ours, element=element, stride=stride, size=size, alignment=alignment)


def _place_number(ours: Value, packing: Packing, path: str) -> Value:
    if ours.name not in packing.numbers:
        what = f"holds {ours.size}-byte {'floats' if ours.kind == 'float' else 'integers'}"
        hint = f"use a 4-byte {'float' if ours.kind == 'float' else 'int or uint'}"
        hint += ", or let the compiled shader judge, with --shader" * (packing.name != "metal")
        raise no_shader_form(path, f"{what}, for which {packing.name} has no established form", hint)
    size = packing.bool_size if ours.form == "bool" else ours.size
    return replace(ours, size=size, alignment=size)


def _place_struct(ours: Value, packing: Packing, path: str) -> Value:
    members, end, alignment, shift = [], 0, packing.aggregates, 0
    for field in ours.members:
        if is_padding(field):
            # The shader may declare it or not. Either way it takes the room that it has in .NET.
            members.append(field.moved(shift))
            end = max(end, field.end + shift)
            continue
        placed = place(value(field.type), packing, f"{path}.{field.name}".removeprefix("."))
        offset = round_up(end, placed.alignment)
        if packing.register and offset % packing.register + placed.size > packing.register:
            offset = round_up(offset, packing.register)
        members.append(Member(field.name, placed, offset))
        end, alignment, shift = offset + placed.size, max(alignment, placed.alignment), offset - field.offset
    return record(ours.name, members, end if packing.lends_tails else round_up(end, alignment), alignment)
