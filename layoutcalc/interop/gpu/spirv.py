"""Reads the buffer blocks of a compiled shader, with the offsets and strides that its compiler gave them."""

import struct
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from enum import IntEnum
from itertools import pairwise
from operator import add, floordiv, mul, sub
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from layoutcalc.interop.foreign import Member
from layoutcalc.interop.gpu.values import Value, array, matrix, number, record, value, vector
from layoutcalc.model import limits
from layoutcalc.model.errors import InputError, Location
from layoutcalc.model.files import read_bytes

_MAGIC, _HEADER_WORDS = 0x07230203, 5
_BUFFERS = (2, 9, 12, 5343, 5349)
"""The storage classes Uniform, PushConstant, StorageBuffer, ShaderRecordBuffer and PhysicalStorageBuffer."""
_AGAIN = "compile it again"


class Op(IntEnum):
    Name = 5
    MemberName = 6
    EntryPoint = 15
    TypeInt = 21
    TypeFloat = 22
    TypeVector = 23
    TypeMatrix = 24
    TypeArray = 28
    TypeRuntimeArray = 29
    TypeStruct = 30
    TypePointer = 32
    Constant = 43
    SpecConstant = 50
    SpecConstantOp = 52
    Function = 54
    FunctionEnd = 56
    Decorate = 71
    MemberDecorate = 72


_ARRAYS = (Op.TypeArray, Op.TypeRuntimeArray)
_ARITHMETIC: dict[int, Callable[[int, int], int]] = {128: add, 130: sub, 132: mul, 134: floordiv, 135: floordiv}
"""By the codes of IAdd, ISub, IMul, UDiv and SDiv."""


class Decoration(IntEnum):
    RowMajor = 4
    ArrayStride = 6
    MatrixStride = 7
    Offset = 35


class Block(Struct, eq=False):
    """A buffer's block, or a struct in one."""

    type: Value
    stride: int = 0
    """Where it is the element of an array."""


def read_shader(path: Path) -> list[Block]:
    place = Location(str(path))
    try:
        blocks = list(_Module(_words(read_bytes(path, limits.SHADER_BYTES, ""))).blocks())
    except InputError as error:
        raise error.at(place) from None
    except (LookupError, ValueError):
        raise InputError.of(f"is a damaged SPIR-V module; {_AGAIN}", "", place) from None
    if blocks and not any(each.type.name for each in blocks):
        hint = "compile it without stripping them: no -g0, -O or --strip-debug"
        raise InputError.of("has no names, so its blocks cannot be paired with .NET types", hint, place)
    return blocks


def _words(data: bytes) -> Sequence[int]:
    order = next((each for each in "<>" if data.startswith(struct.pack(f"{each}I", _MAGIC))), None)
    if order is None:
        raise InputError.of("is not a SPIR-V module; give the .spv file that glslang, DXC or Slang writes")
    if len(data) % 4:
        raise _cut()
    return struct.unpack(f"{order}{len(data) // 4}I", data)


def _cut() -> InputError:
    return InputError.of(f"is a SPIR-V module that is cut short; {_AGAIN}")


def _instructions(words: Sequence[int]) -> Iterator[tuple[int, Sequence[int]]]:
    at = _HEADER_WORDS
    while at < len(words):
        length = words[at] >> 16
        if not length:
            raise ValueError
        if at + length > len(words):
            raise _cut()
        yield words[at] & 0xFFFF, words[at + 1 : at + length]
        at += length


def _text(words: Sequence[int]) -> str:
    return struct.pack(f"<{len(words)}I", *words).partition(b"\0")[0].decode()


class _Module:
    def __init__(self, words: Sequence[int]) -> None:
        self._names: dict[tuple[int, ...], str] = {}
        self._decorations: dict[tuple[int, ...], int] = {}
        """By the target, a member's index if it is for one, and the decoration."""
        self._declared: dict[int, tuple[int, Sequence[int]]] = {}
        self._structs: dict[int, Value] = {}
        self._weights: dict[Value, int] = {}
        awaited, in_function, has_functions = set(), False, False
        for op, operands in _instructions(words):
            if op == Op.EntryPoint:
                awaited.add(operands[1])
            elif op == Op.Function:
                awaited.discard(operands[1])
                in_function = has_functions = True
            elif op == Op.FunctionEnd:
                in_function = False
            elif not in_function:
                self._declare(op, operands)
        if awaited or in_function or not has_functions:
            raise _cut()

    def _declare(self, op: int, operands: Sequence[int]) -> None:
        if op in (Op.Name, Op.MemberName):
            key = 1 if op == Op.Name else 2
            self._names[tuple(operands[:key])] = _text(operands[key:])
        elif op in (Op.Decorate, Op.MemberDecorate):
            key = 2 if op == Op.Decorate else 3
            self._decorations[tuple(operands[:key])] = operands[key] if operands[key:] else 0
        elif Op.TypeInt <= op <= Op.TypePointer:
            self._declared[operands[0]] = (op, operands[1:])
        elif op in (Op.Constant, Op.SpecConstant):
            self._declared[operands[1]] = (Op.Constant, operands[2:])
        elif op == Op.SpecConstantOp and operands[2] in _ARITHMETIC and {*operands[3:]} <= self._declared.keys():
            left, right = map(self._length, operands[3:])
            with suppress(ZeroDivisionError):
                self._declared[operands[1]] = (Op.Constant, [_ARITHMETIC[operands[2]](left, right) % (1 << 32)])

    def blocks(self) -> Iterator[Block]:
        """Found through the pointers into buffers, since those reached by address have no variable."""
        seen: set[tuple[Value, int]] = set()
        for pointer, (op, operands) in self._declared.items():
            if op == Op.TypePointer and operands[0] in _BUFFERS:
                kind, parts = self._declared[operands[1]]
                id = parts[0] if kind in _ARRAYS else operands[1]
                if self._declared[id][0] == Op.TypeStruct:
                    stride = self._decorations.get((pointer, Decoration.ArrayStride), 0)
                    yield from _with_structs(self._value(id, (), 0), stride, seen)

    def _value(self, id: int, member: tuple[int, ...], depth: int) -> Value:
        """A matrix is decorated at the member that holds it."""
        op, operands = self._declared[id]
        if depth > limits.NESTING:
            raise ValueError
        if op == Op.TypeStruct:
            return self._structs.get(id) or self._structs.setdefault(id, self._struct(id, operands, depth))
        if op == Op.TypePointer:
            return replace(number("integer", 8, is_unsigned=True), form="address")
        if op in (Op.TypeInt, Op.TypeFloat):
            is_integer = op == Op.TypeInt
            return number("integer" if is_integer else "float", operands[0] // 8, is_integer and not operands[1])
        element = self._value(operands[0], member, depth + 1)
        if op == Op.TypeVector and element.is_scalar and 2 <= operands[1] <= 4:
            return vector(element, operands[1])
        if op == Op.TypeMatrix and element.form == "vector" and 2 <= operands[1] <= 4:
            line, count = element, operands[1]
            if (*member, Decoration.RowMajor) in self._decorations:
                line, count = vector(self._value(self._declared[operands[0]][1][0], (), depth), count), element.count
            return matrix(line, count, _apart(self._decorations[(*member, Decoration.MatrixStride)], line))
        if op in _ARRAYS:
            stride = _apart(self._decorations[id, Decoration.ArrayStride], element)
            return array(element, self._length(operands[1]) if op == Op.TypeArray else 0, stride)
        raise ValueError

    def _length(self, id: int) -> int:
        """A specialization constant's default. One that takes more than arithmetic counts as the buffer's length."""
        return self._declared[id][1][0] if id in self._declared else 0

    def _struct(self, id: int, types: Sequence[int], depth: int) -> Value:
        members = [
            Member(
                self._names.get((id, index), "") or f"member {index}",
                self._value(type, (id, index), depth + 1),
                self._decorations[id, index, Decoration.Offset],
            )
            for index, type in enumerate(types)
        ]
        members.sort(key=lambda each: each.offset)
        found = record(self._names.get((id,), ""), members, max((_data_end(each) for each in members), default=0))
        if any(_data_end(one) > two.offset for one, two in pairwise(members)):
            raise ValueError
        self._weights[found] = sum(self._weights.get(value(each.type.innermost), 1) for each in members)
        if self._weights[found] > limits.EXPANDED_FIELDS:
            raise InputError.of(f"has a block of more than {limits.EXPANDED_FIELDS:,} fields, which is the limit")
        return found


def _data_end(member: Member) -> int:
    """Under some packings, the next member may lie in what an array's last element leaves."""
    type = member.type
    if type.element is None or not type.count:
        return member.end
    return _data_end(Member("", type.element, member.offset + (type.count - 1) * type.step))


def _apart(stride: int, element: Value) -> int:
    if not stride or stride < _data_end(Member("", element, 0)):
        raise ValueError
    return stride


def _with_structs(type: Value, stride: int, seen: set[tuple[Value, int]]) -> Iterator[Block]:
    while type.element:
        type, stride = value(type.element), type.step
    if type.record and (type, stride) not in seen:
        seen.add((type, stride))
        yield Block(type, stride)
        for member in type.members:
            yield from _with_structs(value(member.type), 0, seen)
