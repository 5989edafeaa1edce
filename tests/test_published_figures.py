"""Platforms that cannot be recorded, against figures from the runtime's own tests and from published SOS dumps."""

import pytest

import layoutcalc
from tests.support import offsets, struct

WRAPPER = '[struct.W]\nfields = ["int value"]'


def allocation(expression, target):
    (result,) = layoutcalc.load().allocations(expression, target=target, runtime="net48")
    return result


@pytest.mark.parametrize(
    ("target", "fields", "heap_size", "expected"),
    [
        ("win-x86", "", 12, []),
        ("win-x86", "int a", 12, [0]),
        ("win-x86", "short a; long b; string c", 24, [12, 0, 8]),
        ("win-x86", "int a; byte b; string c; object d", 24, [8, 12, 0, 4]),
        (
            "win-x86",
            "int[] a; int b, c, d; float e; int f; bool g; object h, i, j, k",
            52,
            [0, 20, 24, 28, 32, 36, 40, 4, 8, 12, 16],
        ),
        ("win-x64", "int a; double b; string c", 40, [16, 8, 0]),
    ],
)
def test_framework_classes(target, fields, heap_size, expected):
    managed = struct(fields, target, "net48", "class").managed
    assert (managed.heap_size, offsets(managed)) == (heap_size, expected)


@pytest.mark.parametrize(
    ("name", "target", "heap_size", "expected"),
    [
        ("ArrayList", "win-x64", 40, [0, 16, 20, 8]),
        ("Dictionary<string, string>", "win-x64", 80, [0, 8, 48, 52, 56, 60, 16, 24, 32, 40]),
        ("System.Drawing.Rectangle", "win-x86", 24, [0, 4, 8, 12]),
    ],
)
def test_framework_library_types(name, target, heap_size, expected):
    managed = layoutcalc.load().layout(name, target=target, runtime="net48").managed
    assert (managed.heap_size, offsets(managed)) == (heap_size, expected)


def test_framework_fills_the_gap_after_a_base_and_puts_structs_last():
    fields = "DateTime when; " + "; ".join(f"long l{n}; int i{n}; bool a{n}, b{n}, c{n}" for n in range(6))
    base = '[class.Base]\nfields = ["bool flag", "object owner"]'
    managed = struct(fields, "win-x64", "net48", "class", base, base="Base").managed
    at = {slot.name: slot.offset + 8 for slot in managed.fields}
    assert managed.heap_size == 128
    assert [at[name] for name in ("a0", "b0", "c0", "i0", "l0", "i1", "a1", "when")] == [
        17,
        18,
        19,
        20,
        24,
        72,
        92,
        112,
    ]


@pytest.mark.parametrize(
    ("fields", "x86", "x64"),
    [
        ("W a", 4, 4),
        ("W a, b", 8, 8),
        ("W a, b, c", 12, 12),
        ("string s", 4, 8),
        ("string s; int a, b", 12, 16),
        ("string s; W a, b", 12, 24),
        ("string s; int a, b, c", 16, 24),
        ("string s; W a, b, c", 16, 32),
        ("string s; W a, b, c, d", 20, 40),
    ],
)
def test_framework_struct_sizes(fields, x86, x64):
    assert [struct(fields, each, "net48", others=WRAPPER).managed.size for each in ("win-x86", "win-x64")] == [x86, x64]


@pytest.mark.parametrize(("type", "size", "at"), [("bool", 8, 4), ("int", 8, 4), ("long", 16, 8), ("Guid", 20, 4)])
def test_framework_marshals_nullables(type, size, at):
    native = layoutcalc.load().layout(f"{type}?", target="win-x64", runtime="net48").native
    assert (native.size, offsets(native)) == (size, [0, at])


def test_framework_decimal_aligns_to_four_until_it_is_marshaled():
    result = struct("int a; decimal b", "win-x64", "net48")
    assert (offsets(result.managed), offsets(result.native)) == ([0, 4], [0, 8])


@pytest.mark.parametrize(
    ("expression", "target", "unrounded", "heap"),
    [
        ("string(2)", "win-x64", 30, "soh"),
        ("string(12)", "win-x64", 50, "soh"),
        ("byte[124]", "win-x64", 148, "soh"),
        ("byte[84987]", "win-x86", 84_999, "soh"),
        ("byte[85000]", "win-x86", 85_012, "loh"),
        ("double[999]", "win-x86", 8_004, "soh"),
        ("double[1000]", "win-x86", 8_012, "loh"),
    ],
)
def test_framework_allocations(expression, target, unrounded, heap):
    (block,) = allocation(expression, target).parts
    assert (block.bytes - block.rounding, block.heap) == (unrounded, heap)


@pytest.mark.parametrize(
    ("fields", "options", "size"),
    [
        ("ulong a; object b", {"pack": 1}, 12),
        ("ulong a; int b", {"pack": 1}, 12),
        ("[FieldOffset(0)] ulong a; [FieldOffset(8)] object b", {"layout": "explicit"}, 12),
        ("[FieldOffset(0)] ulong a; [FieldOffset(8)] int b", {"layout": "explicit"}, 16),
        ("ulong a; object b", {}, 16),
        ("byte a; double b", {"layout": "auto"}, 16),
        ("byte a; Vector128<byte> b", {}, 24),
        ("byte a; Vector256<byte> b", {"layout": "auto"}, 40),
    ],
)
def test_older_rules_on_arm32(fields, options, size):
    assert struct(fields, "linux-arm", "net6.0", **options).managed.size == size


@pytest.mark.parametrize(
    ("type", "size"), [("(byte?, byte?)", 16), ("(byte?, byte?, byte?)", 24), ("(short, short, short)", 8)]
)
def test_older_rules_give_tuples_whole_slots(type, size):
    assert struct(f"{type} a", "win-x64", "net48").managed.size == size


def test_a_type_that_a_runtime_lacks_is_an_error_there():
    assert "has no System.Int128" in struct("Int128 a", "win-x64", "net48").managed.reason
    assert "not in the catalogue" in struct("System.Data.SqlTypes.SqlInt32 a", "win-x64", "net48").managed.reason
