"""Modules that are assembled here, word by word, with the numbers of the SPIR-V specification."""

import os
import struct
from pathlib import Path

import pytest

from layoutcalc import InputError
from layoutcalc.interop.gpu.spirv import read_shader
from layoutcalc.model import limits

NAME, MEMBER_NAME, ENTRY_POINT, FUNCTION, FUNCTION_END, DECORATE, MEMBER_DECORATE = 5, 6, 15, 54, 56, 71, 72
INT, FLOAT, VECTOR, MATRIX, IMAGE, ARRAY, RUNTIME_ARRAY, STRUCT, POINTER = 21, 22, 23, 24, 25, 28, 29, 30, 32
CONSTANT, SPEC_CONSTANT, SPEC_CONSTANT_OP = 43, 50, 52
ROW_MAJOR, ARRAY_STRIDE, MATRIX_STRIDE, OFFSET = 4, 6, 7, 35
UNIFORM, PRIVATE, PUSH_CONSTANT, STORAGE_BUFFER, SHADER_RECORD, BY_ADDRESS = 2, 6, 9, 12, 5343, 5349
MAIN = 1
BODY = [(FUNCTION, 0, MAIN, 0, 0), (FUNCTION_END,)]
DAMAGED = "it.spv: is a damaged SPIR-V module; compile it again"
CUT = "it.spv: is a SPIR-V module that is cut short; compile it again"


def text(name):
    data = name.encode() + b"\0" * (4 - len(name.encode()) % 4)
    return struct.unpack(f"<{len(data) // 4}I", data)


class Module:
    def __init__(self, write):
        self.write, self.last = write, MAIN
        self.instructions = [(ENTRY_POINT, 5, MAIN, *text("main"))]
        self.float, self.uint = self.type(FLOAT, 32), self.type(INT, 32, 0)

    def type(self, op, *operands, stride=None):
        self.last += 1
        self.instructions.append((op, self.last, *operands))
        self.instructions += [] if stride is None else [(DECORATE, self.last, ARRAY_STRIDE, stride)]
        return self.last

    def constant(self, *operands, op=CONSTANT):
        self.last += 1
        self.instructions.append((op, self.uint, self.last, *operands))
        return self.last

    def vector(self, count):
        return self.type(VECTOR, self.float, count)

    def array(self, element, count, stride):
        return self.type(ARRAY, element, self.constant(count), stride=stride)

    def struct(self, *members, name="It"):
        """Each member is its type, its offset, and any other decorations."""
        id = self.type(STRUCT, *(each[0] for each in members))
        self.instructions += [(NAME, id, *text(name))] if name else []
        for index, (_, offset, *others) in enumerate(members):
            self.instructions += [(MEMBER_DECORATE, id, index, *each) for each in [(OFFSET, offset), *others]]
        return id

    def read(self, body=BODY):
        words = [0x07230203, 0x10500, 0, self.last + 1, 0]
        for op, *operands in [*self.instructions, *body]:
            words += [len(operands) + 1 << 16 | op, *operands]
        return read_shader(self.write(struct.pack(f"<{len(words)}I", *words), "it.spv"))

    def block(self, *members):
        self.type(POINTER, UNIFORM, self.struct(*members))
        return self.read()[0].type


@pytest.fixture
def module(write):
    return Module(write)


def refusal(read, *arguments):
    with pytest.raises(InputError) as error:
        read(*arguments)
    return str(error.value)


@pytest.mark.parametrize(
    ("member", "name", "size"),
    [
        (lambda m: [m.type(INT, 8, 1)], "char", 1),
        (lambda m: [m.type(INT, 16, 0)], "ushort", 2),
        (lambda m: [m.type(INT, 64, 1)], "long", 8),
        (lambda m: [m.type(FLOAT, 16)], "half", 2),
        (lambda m: [m.type(POINTER, BY_ADDRESS, m.float)], "ulong", 8),
        (lambda m: [m.vector(2)], "float2", 8),
        (lambda m: [m.type(MATRIX, m.vector(3), 2), (MATRIX_STRIDE, 16)], "float2x3", 32),
        (lambda m: [m.type(MATRIX, m.vector(3), 2), (MATRIX_STRIDE, 8), (ROW_MAJOR,)], "float3x2", 24),
        (lambda m: [m.array(m.type(MATRIX, m.vector(4), 4), 2, 64), (MATRIX_STRIDE, 16)], "float4x4[2]", 128),
        (lambda m: [m.array(m.array(m.array(m.float, 4, 4), 3, 16), 2, 48)], "float[2][3][4]", 96),
        (lambda m: [m.type(RUNTIME_ARRAY, m.uint, stride=16)], "uint[]", 0),
        (lambda m: [m.type(ARRAY, m.float, m.constant(3, op=SPEC_CONSTANT), stride=4)], "float[3]", 12),
        (lambda m: [m.type(ARRAY, m.float, m.constant(126, 9, op=SPEC_CONSTANT_OP), stride=4)], "float[]", 0),
        (lambda m: [m.struct(name="Größe")], "Größe", 0),
        (lambda m: [m.struct((m.float, 0), name="")], "", 4),
    ],
)  # fmt: skip
def test_the_type_of_a_member(module, member, name, size):
    type, *decorations = member(module)
    (found,) = module.block((type, 16, *decorations)).members
    assert (found.name, found.type.name, found.offset, found.size) == ("member 0", name, 16, size)


@pytest.mark.parametrize(
    "members",
    [
        lambda m: [(m.vector(1), 0)],
        lambda m: [(m.vector(5), 0)],
        lambda m: [(m.type(VECTOR, m.vector(2), 2), 0)],
        lambda m: [(m.type(MATRIX, m.vector(2), 1), 0, (MATRIX_STRIDE, 16))],
        lambda m: [(m.type(MATRIX, m.vector(2), 5), 0, (MATRIX_STRIDE, 16))],
        lambda m: [(m.type(MATRIX, m.float, 2), 0, (MATRIX_STRIDE, 16))],
        lambda m: [(m.type(MATRIX, m.vector(2), 2), 0)],
        lambda m: [(m.type(MATRIX, m.vector(2), 2), 0, (MATRIX_STRIDE, 7))],
        lambda m: [(m.type(MATRIX, m.vector(2), 2), 0, (MATRIX_STRIDE,))],
        lambda m: [(m.type(IMAGE, m.float, 2), 0)],
        lambda m: [(m.array(m.float, 2, 3), 0)],
        lambda m: [(m.array(m.struct(), 2, 0), 0)],
        lambda m: [(m.float, 0), (m.float, 3)],
        lambda m: [(m.array(m.float, 3, 16), 16), (m.float, 51)],
    ],
)
def test_what_the_specification_forbids_is_damage(module, members):
    assert refusal(module.block, *members(module)) == DAMAGED


def test_the_kind_of_each_member(module):
    types = [module.float, module.type(POINTER, BY_ADDRESS, module.float), module.vector(2), module.struct()]
    block = module.block(*((type, 8 * at) for at, type in enumerate(types)))
    assert [each.type.kind for each in block.members] == ["float", "integer", "array", "record"]
    assert (block.record.name, block.record.size) == ("It", 24)


def test_a_member_may_lie_in_what_the_last_element_leaves(module):
    """So HLSL packs `float w[3]; float next;` in a constant buffer."""
    block = module.block((module.float, 52), (module.array(module.float, 3, 16), 16))
    assert ([(each.name, each.offset) for each in block.members], block.size) == (
        [("member 1", 16), ("member 0", 52)],
        56,
    )


def test_a_block_ends_where_its_array_of_any_length_starts(module):
    assert module.block((module.uint, 0), (module.type(RUNTIME_ARRAY, module.vector(4), stride=16), 16)).size == 16


def test_only_buffers_have_blocks(module):
    for storage in (UNIFORM, PRIVATE, PUSH_CONSTANT, STORAGE_BUFFER, SHADER_RECORD, BY_ADDRESS):
        module.type(POINTER, storage, module.struct((module.float, 0), name=f"In{storage}"))
    module.type(POINTER, UNIFORM, module.float)
    assert [each.type.name for each in module.read()] == ["In2", "In9", "In12", "In5343", "In5349"]


def test_a_struct_is_listed_once_for_each_stride(module):
    inner = module.struct((module.vector(3), 0), name="Inner")
    outer = module.struct((inner, 0), (inner, 16), (module.array(module.array(inner, 2, 16), 2, 32), 32))
    module.type(POINTER, UNIFORM, outer)
    module.type(POINTER, BY_ADDRESS, inner, stride=12)
    found = [(each.type.name, each.stride) for each in module.read()]
    assert found == [("It", 0), ("Inner", 0), ("Inner", 16), ("Inner", 12)]


def test_an_array_of_descriptors_has_no_stride(module):
    module.type(POINTER, UNIFORM, module.array(module.struct((module.float, 0)), 4, None))
    assert [(each.type.name, each.stride) for each in module.read()] == [("It", 0)]


def test_a_name_ends_at_its_first_zero(module):
    id = module.struct((module.float, 0))
    module.instructions.append((MEMBER_NAME, id, 0, *text("a\0\0\0b")))
    module.type(POINTER, UNIFORM, id)
    assert [each.name for each in module.read()[0].type.members] == ["a"]


@pytest.mark.parametrize("wrap", [lambda m, it: m.struct((it, 0)), lambda m, it: m.array(it, 1, 4)])
def test_nesting_up_to_the_limit(module, wrap):
    type = module.float
    for _ in range(limits.NESTING - 1):
        type = wrap(module, type)
    assert module.block((type, 0)).size == 4
    module.instructions.pop()
    assert refusal(module.block, (wrap(module, type), 0)) == DAMAGED


def test_fields_up_to_the_limit(module, monkeypatch):
    monkeypatch.setattr(limits, "EXPANDED_FIELDS", 4)
    pair = module.struct((module.float, 0), (module.array(module.float, 9, 4), 4))
    four = [(pair, 0), (module.array(pair, 2, 40), 40)]
    assert module.block(*four).size == 120
    message = "it.spv: has a block of more than 4 fields, which is the limit"
    assert refusal(module.block, *four, (module.float, 120)) == message


@pytest.mark.parametrize("body", [[], BODY[:1], [(FUNCTION, 0, MAIN + 1, 0, 0), (FUNCTION_END,)], [*BODY, BODY[0]]])
def test_a_module_needs_the_whole_of_its_entry_point(module, body):
    assert refusal(module.read, body) == CUT


def test_a_module_that_ends_within_an_instruction_is_cut_short(module, write):
    module.read([*BODY, (NAME, MAIN, *text("main"))])
    assert refusal(read_shader, write(Path("it.spv").read_bytes()[:-4], "it.spv")) == CUT


def test_a_module_without_buffers_needs_no_names(module):
    assert module.read() == []
    module.type(POINTER, UNIFORM, module.struct((module.float, 0), name=""))
    assert refusal(module.read).splitlines() == [
        "it.spv: has no names, so its blocks cannot be paired with .NET types",
        "  compile it without stripping them: no -g0, -O or --strip-debug",
    ]


def test_a_file_that_is_no_module(write):
    path = write("#version 460", "it.spv")
    message = "it.spv: is not a SPIR-V module; give the .spv file that glslang, DXC or Slang writes"
    assert refusal(read_shader, path) == message
    os.truncate(path, (64 << 20) + 1)
    assert refusal(read_shader, path) == "it.spv: is larger than the limit of 64 MB"
    path.unlink()
    assert refusal(read_shader, path).lower().startswith("it.spv: cannot be read: no such file")


def test_a_module_may_be_as_large_as_the_limit(module, monkeypatch):
    module.read()
    monkeypatch.setattr(limits, "SHADER_BYTES", Path("it.spv").stat().st_size)
    assert module.read() == []
