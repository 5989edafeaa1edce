"""Holds managed bytes to a shader's block: each number that the shader reads must be the one that was meant for it."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from layoutcalc.interop.foreign import Member, scalars
from layoutcalc.interop.gpu.values import Value, is_named_as_padding, is_padding, record, value
from layoutcalc.interop.names import Namesakes

Rule = Literal["same_place", "same_numbers", "same_step", "long_enough", "nothing_missing", "same_stride"]
"""`same_place`: a field lies at the offset of the shader's member of its name.
`same_numbers`: every number of a member is fed by one of its kind and width, or by integers packed into its integer.
`same_step`: the elements of an array, and the vectors of a matrix, lie as far apart as the shader's.
`long_enough`: an array has all the elements that the shader declares.
`nothing_missing`: a member with no namesake starts where some field does, which no other member has by name.
`same_stride`: a struct of which a storage buffer holds many is as large as the shader's step between them.
"""
_MARK = re.compile(r"^[ug](?:_|(?=[A-Z]))")


class Fault(Struct, eq=False):
    rule: Rule
    path: str
    """The field, through any nested structs; empty for the struct as a whole."""
    holder: Value
    """The .NET struct whose declaration has to change."""
    block: Value
    """The shader's side of that."""
    field: Member | None = None
    member: Member | None = None
    stride: int = 0


class Matcher:
    def __init__(self) -> None:
        self.met: dict[tuple[Value, Value], None] = {}
        """Each .NET struct that has been compared, with the shader's."""
        self._strides: set[tuple[Value, int]] = set()

    def faults(self, ours: Value, theirs: Value, stride: int = 0, path: str = "") -> Iterator[Fault]:
        """`stride` is that of an array of `theirs`, where it is an element of one."""
        if (ours, theirs) not in self.met:
            self.met[ours, theirs] = None
            yield from self._of_members(ours, theirs, path)
        if stride and ours.size != stride and (ours, stride) not in self._strides:
            self._strides.add((ours, stride))
            yield Fault("same_stride", path, ours, theirs, stride=stride)

    def _of_members(self, ours: Value, theirs: Value, path: str) -> Iterator[Fault]:
        fields = [each for each in (*ours.members, *ours.overlays) if not is_padding(each)]
        named = Namesakes((name, each) for each in fields for name in {each.name, _bare(each.name)})
        pairs = {it: next(iter(named.of(it.name) or named.of(_bare(it.name))), None) for it in _read(theirs).members}
        paired = set(pairs.values())
        others = [each for each in ours.members if each not in paired]
        unnamed = _Bytes(others)
        for member, field in pairs.items():
            if field is None and member.type.is_flexible:
                field = _tail(others, theirs)
            elif field is None:
                field = unnamed.field_at(member.offset, like=value(member.type))
                if field is None and not unnamed.feed(member):
                    yield Fault("nothing_missing", _joined(path, member.name), ours, theirs, None, member)
            if field:
                fault = Fault("same_place", _joined(path, field.name), ours, theirs, field, member)
                yield from [fault] if field.offset != member.offset else ()
                yield from self._of_values(field, value(member.type), unnamed, fault)

    def _of_values(self, field: Member, theirs: Value, unnamed: "_Bytes", at: Fault) -> Iterator[Fault]:
        def broken(rule: Rule) -> Fault:
            return Fault(rule, at.path, at.holder, at.block, field, Member(field.name, theirs, field.offset))

        ours = value(field.type)
        are_arrays = _are_arrays(ours, theirs)
        if ours.record and theirs.record:
            yield from self.faults(ours, theirs, 0, at.path)
        elif are_arrays and value(ours.element).record and value(theirs.element).record:
            yield from self.faults(value(ours.element), value(theirs.element), theirs.step, at.path)
            yield from [broken("long_enough")] if ours.count < theirs.count else ()
        elif are_arrays and _are_out_of_step(ours, theirs):
            one, other = value(ours.element), value(theirs.element)
            yield broken(
                "same_numbers" if one.is_scalar and other.is_scalar and one.size > theirs.step else "same_step"
            )
        elif ours.form == theirs.form == "vector" and ours.count == theirs.count and ours.step != theirs.step:
            yield broken("same_numbers")
        elif theirs.is_flexible:
            held = replace(theirs, count=max(ours.size // theirs.step, 1))  # as many elements as the field has room for
            yield from self._of_values(field, replace(held, size=held.count * theirs.step), unnamed, at)
        elif not _Bytes([field], unnamed, theirs.form == "vector").feed(Member("", theirs, field.offset)):
            if are_arrays and ours.step != theirs.step and ours.innermost.size == theirs.innermost.size:
                yield broken("same_step")
            else:
                yield broken("long_enough" if are_arrays and ours.count < theirs.count else "same_numbers")


class _Bytes:
    """Some fields of a struct, to be read at any offset."""

    def __init__(self, fields: Sequence[Member], beside: "_Bytes | None" = None, spills: bool = True) -> None:
        """Padding fields `beside` them count. So do the others there if a value `spills`, as a vector's last may."""
        self._fields = sorted(fields, key=lambda each: each.offset)
        self._beside, self._spills = beside, spills
        self._within: dict[Value, _Bytes] = {}

    def field_at(self, offset: int, like: Value) -> Member | None:
        """The struct or array that stands where a shader's does, if the two are more than loose numbers."""
        field = self._covering(offset)
        if field is None or field.offset != offset or field.type.kind != like.kind:
            return None
        ours = value(field.type)
        are_structs = ours.innermost.record and like.innermost.record
        return field if are_structs or (_are_arrays(ours, like) and _are_out_of_step(ours, like)) else None

    def feed(self, member: Member) -> bool:
        start = self._leaf(member.offset)
        if start is None or is_padding(start) or (member.type.element and self._is_inside_a_vector(member.offset)):
            return False
        may_be_padding = value(member.type).form == "vector"
        numbers = chain(scalars(_read(value(member.type)), member.offset), scalars(*_last_element(member)))
        return all(self._feeds(each, may_be_padding) for each in numbers)

    def _feeds(self, wanted: Member, may_be_padding: bool) -> bool:
        at, follows_a_bool = wanted.offset, False
        while at < wanted.end:
            leaf = self._leaf(at)
            if leaf is None:
                return False
            if is_padding(leaf):
                is_high_part = (
                    at > wanted.offset and wanted.type.kind == "integer" and value(wanted.type).form != "address"
                )
                is_right = may_be_padding or is_high_part
            elif wanted.type.kind == "float":
                is_bits_of_a_half = wanted.size == 2 and leaf.type.kind == "integer"
                is_right = (leaf.offset, leaf.size) == (at, wanted.size) and (
                    leaf.type.kind == "float" or is_bits_of_a_half
                )
            else:
                is_bool, is_packed_half = value(leaf.type).form == "bool", leaf.size == 2 < wanted.size
                shares_with_a_bool = follows_a_bool or (is_bool and at != wanted.offset)
                is_right = (leaf.type.kind == "integer" or is_packed_half) and not shares_with_a_bool
                follows_a_bool = is_bool
            if not is_right:
                return False
            at = leaf.end
        return True

    def _covering(self, offset: int) -> Member | None:
        at = bisect_right(self._fields, offset, key=lambda each: each.offset)
        return self._fields[at - 1] if at and offset < self._fields[at - 1].end else None

    def _leaf(self, offset: int) -> Member | None:
        """The number, or the padding field, that covers a byte."""
        *_, leaf = None, *self._down_to(offset)
        if leaf is None and self._beside and (other := self._beside._leaf(offset)):
            return other if self._spills or is_padding(other) else None
        return leaf

    def _is_inside_a_vector(self, offset: int) -> bool:
        return any(it and value(it.type).form == "vector" and it.offset < offset for it in self._down_to(offset))

    def _down_to(self, offset: int) -> Iterator[Member | None]:
        """Each value that covers a byte, outermost first. It ends in None where the byte belongs to no field."""
        part = self._covering(offset)
        while part:
            yield part
            type, inside = value(part.type), offset - part.offset
            if type.record:
                if type not in self._within:
                    self._within[type] = _Bytes(type.members)
                inner = self._within[type]._covering(inside)
                part = inner and inner.moved(part.offset)
            elif type.element:
                is_held = inside % type.step < type.element.size
                part = Member("", type.element, offset - inside % type.step) if is_held else None
            else:
                return
        yield None


def _are_arrays(*values: Value) -> bool:
    return all(each.element and each.form != "vector" for each in values)


def _are_out_of_step(ours: Value, theirs: Value) -> bool:
    """Loose numbers can spell out any array, and a vector can hold a whole number of shorter ones."""
    one, other = value(ours.element), value(theirs.element)
    if ours.step == theirs.step:
        return False
    if ours.form == theirs.form == "matrix" or ours.count == theirs.count:
        return True
    if theirs.is_flexible and one.is_scalar and other.is_scalar:
        return theirs.step > other.size  # with no length to go by, these can only be meant one for one
    is_one_for_one = one.size == other.size and ours.size != theirs.size
    return not one.is_scalar and (is_one_for_one or max(ours.step, theirs.step) % min(ours.step, theirs.step) != 0)


def _tail(fields: Sequence[Member], block: Value) -> Member | None:
    """The array that follows all that the block's other members read, which can only be for its endless last one.

    If the block has no other member, whatever starts the struct is.
    """
    read = max((each.end for each in block.members[:-1]), default=0)
    return next((each for each in fields if each.offset >= read and (not read or _are_arrays(value(each.type)))), None)


def _last_element(member: Member) -> tuple[Value, int]:
    """With its offset. `scalars` gives only the start of a long array."""
    type, offset = value(member.type), member.offset
    while type.element and type.count:
        type, offset = value(type.element), offset + (type.count - 1) * type.step
    return _read(type), offset


def _read(theirs: Value) -> Value:
    """Without the members that only take up room."""
    if not theirs.record:
        return theirs
    return record(theirs.name, [it for it in theirs.members if not is_named_as_padding(it.name)], theirs.size)


def _bare(name: str) -> str:
    """Shaders mark their uniforms, as in `u_time`, `uTime` and `g_World`."""
    return _MARK.sub("", name)


def _joined(path: str, name: str) -> str:
    return f"{path}.{name}" if path else name
