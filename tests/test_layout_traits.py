"""What flows up from fields and bases: blittability, native forms, ReadyToRun's caution, and reasons."""
# ruff: noqa: E501

import pytest

import layoutcalc
from layoutcalc import Layout
from tests.support import offsets, struct

OTHERS = """
[struct.Plain]
fields = ["int n"]
[struct.Flag]
fields = ["bool on"]
[struct.Three]
fields = ["byte a, b, c"]
[struct.Named]
fields = ["string name"]
[struct.Stamp]
layout = "auto"
fields = ["int a, b"]
[enum.Tiny]
underlying = "byte"
[class.Laid]
layout = "sequential"
fields = ["int n"]
[class.Flagged]
layout = "sequential"
fields = ["int n", "bool on"]
[class.Loose]
fields = ["int n"]
"""
EXPLICIT, MONO, AOT = {"layout": "explicit"}, {"runtime": "mono"}, {"runtime": "net10.0-aot"}
WINDOWS, NET6 = {"target": "win-x64"}, {"runtime": "net6.0"}
DERIVED = {"kind": "class", "layout": "sequential", "base": "Laid"}
# Whether .NET 10 hands C the address of the struct itself when it is passed by `ref`.
PINNED = {
    "int it": True, "Tiny it": True, "int* it": True, "Plain it": True, "Guid it": True,
    "[MarshalAs(UnmanagedType.U4)] int it": True, "[MarshalAs(UnmanagedType.I1)] Tiny it": True,
    "[MarshalAs(UnmanagedType.U2)] char it": True, "[MarshalAs(UnmanagedType.I2)] char it": True,
    "[MarshalAs(UnmanagedType.FunctionPtr)] delegate* unmanaged<void> it": True,
    "[MarshalAs(UnmanagedType.Struct)] Plain it": True,
    "bool it": False, "char it": False, "decimal it": False, "DateTime it": False, "string it": False, "Flag it": False,
    "[MarshalAs(UnmanagedType.U1)] bool it": False, "[MarshalAs(UnmanagedType.U1)] char it": False,
    "[MarshalAs(UnmanagedType.Struct)] Flag it": False, "[MarshalAs(UnmanagedType.Struct)] Laid it": False,
}  # fmt: skip


def lay_out(fields, **options):
    return struct(fields, others=OTHERS, **options)


@pytest.mark.parametrize(("field", "is_pinned"), PINNED.items())
def test_a_struct_is_blittable_when_the_runtime_passes_it_as_it_lies(field, is_pinned):
    result = lay_out(f"int first; {field}; int last")
    for view in (result.managed, result.native):
        assert (view.blittable, view.converted and view.converted.name) == (is_pinned, None if is_pinned else "it")


def test_a_converted_field_of_a_base_class_is_blamed_first():
    result = lay_out("char own", **DERIVED | {"base": "Flagged"})
    assert [(view.blittable, view.converted.name) for view in (result.managed, result.native)] == [(False, "on")] * 2


def test_an_enum_is_one_field_of_its_underlying_type():
    layout = layoutcalc.loads(OTHERS).layout("Tiny", target="linux-x64").managed
    (slot,) = layout.fields
    assert (slot.type_name, slot.offset, slot.size, slot.alignment) == ("byte", 0, 1, 1)
    assert (layout.type.name, layout.strategy) == ("Tiny", "auto")
    assert (layout.size, layout.alignment, layout.heap_size, layout.blittable, layout.converted) == (
        1,
        1,
        24,
        True,
        None,
    )


@pytest.mark.parametrize(
    ("field", "options", "form", "count"),
    [
        ("decimal it", {}, "decimal", None),
        ("[MarshalAs(Currency)] decimal it", {}, "currency", None),
        ("DateTime it", {}, "date", None),
        ("DateTimeOffset it", WINDOWS | {"runtime": "net48"}, "int64", None),
        ("DateTime[] it", WINDOWS, "pointer", None),
        ("[MarshalAs(VariantBool)] bool it", WINDOWS, "bool16", None),
        ("[MarshalAs(Struct)] object it", WINDOWS, "variant", None),
        ("[MarshalAs(Struct)] object it", MONO, "variant", None),
        ("[MarshalAs(I1)] char it", {"charset": "unicode"}, "char8", None),
        ("[MarshalAs(I2)] char it", {}, "char16", None),
        ("[MarshalAs(ByValTStr, SizeConst = 3)] string it", {"charset": "unicode"}, "char16", 3),
        ("[MarshalAs(ByValArray, SizeConst = 3)] Tiny[] it", {}, "uint8", 3),
        ("[MarshalAs(ByValArray, SizeConst = 3)] Plain[] it", {}, "struct", 3),
        ("[MarshalAs(ByValArray, SizeConst = 3)] char*[] it", {}, "char8", 3),
        ("[MarshalAs(ByValArray, SizeConst = 3)] bool*[] it", {}, "bool32", 3),
        ("bool it", {"inline_array": 3}, "bool32", 3),
        ("[MarshalAs(ByValTStr, SizeConst = 2)] string it", {"inline_array": 3}, "char8", 6),
        ("bool it", {"extended": "cstruct", "runtime": "net11.0"}, "bool8", None),
    ],
)
def test_a_field_has_the_form_that_c_must_declare(field, options, form, count):
    (slot,) = lay_out(field, **options).native.fields
    assert (slot.form, slot.count) == (form, count)


@pytest.mark.parametrize(
    ("buffer", "count"), [("char it[5]", 10), ("bool it[2]", 1), ("bool it[9]", 2), ("byte it[3]", 3)]
)
def test_a_fixed_buffer_keeps_its_bytes_and_so_may_change_its_count(buffer, count):
    assert lay_out(f"fixed {buffer}").native.fields[0].inner.fields[0].count == count


def test_an_extended_union_is_explicit_and_nests_as_it_lies():
    spec = '[struct.U]\nextended = "cunion"\nfields = ["bool a", "short b"]\n[struct.S]\nfields = ["bool on", "U u"]'
    types = layoutcalc.loads(spec)
    assert types.layout("U", runtime="net11.0").managed.strategy == "explicit"
    slot = types.layout("S", runtime="net11.0").native.fields[1]
    assert (slot.form, slot.count, slot.offset, slot.size, slot.inner.is_marshaled) == ("struct", None, 4, 2, True)


READY_TO_RUN = """
[struct.Far]
assembly = "Other"
fields = ["byte n"]
[class.Foreign]
assembly = "Other"
fields = ["byte n"]
[class.Near]
fields = ["byte n"]
[class.HoldsFar]
fields = ["Far far"]
[class.OnForeign]
base = "Foreign"
[class.Together]
assembly = "Other"
composite = "image"
fields = ["byte n"]
"""


@pytest.mark.parametrize(
    ("base", "options", "first"),
    [
        ("Foreign", {}, 8), ("HoldsFar", {}, 8), ("OnForeign", {}, 8), ("Foreign", {"target": "win-x86"}, 4),
        ("Near", {}, 1), ("Together", {"composite": "image"}, 1), ("Foreign", {"ready_to_run": False}, 1),
    ],
)  # fmt: skip
def test_ready_to_run_code_leaves_the_gap_after_a_base_that_ships_apart(base, options, first):
    """test_live.py holds the same rule to the installed framework, which is compiled so."""
    layout = struct("byte b", kind="class", base=base, others=READY_TO_RUN, **{"ready_to_run": True} | options).managed
    assert offsets(layout)[-1] == first
    assert ["ReadyToRun" in str(each) for each in layout.reasons] == [True] * (first > 1)


def said(layout):
    return [str(each) for each in layout.reasons] if isinstance(layout, Layout) else []


@pytest.mark.parametrize(
    ("fields", "options", "reasons"),
    [
        ("Named n", {"pack": 1, "size": 8}, ["`n` holds a reference, so Sequential, Pack and Size are ignored"]),
        ("string s", {}, ["`s` is a reference, so Sequential is ignored"]),
        ("int a; Stamp s", NET6, ["on .NET 6, `s` is neither a primitive nor a Sequential struct"]),
        ("byte a; Three t", NET6 | {"kind": "class"}, ["on .NET 6, auto layout gives each struct a slot of its own, on a pointer boundary (`t`)"]),
        ("bool on", NET6 | {"kind": "class", "layout": "sequential"}, ["on .NET 6 the class is not blittable"]),
        ("Three t", {"layout": "auto"}, ["rounded up to a power of two"]),
        ("int a, b, c", {"layout": "auto"}, ["rounded up to whole pointers"]),
        ("long a; Plain p", {"kind": "class"}, []),
        ("[FieldOffset(0)] int a; [FieldOffset(4)] bool b", EXPLICIT | NET6, [".NET 6 does not round"]),
        ("[FieldOffset(0)] int a; [FieldOffset(4)] bool b", EXPLICIT, []),
        ("[FieldOffset(0)] bool b", EXPLICIT | NET6, []),
        ("[FieldOffset(1)] int a", EXPLICIT, ["the declared offsets leave `a` misaligned"]),
        ("[FieldOffset(0)] string s", EXPLICIT, []),
        ("byte a; int b", {"pack": 2}, ["Pack = 2 leaves `b` misaligned"]),
        ("int a", {"size": 5}, ["so 5 is not a multiple"]),
        ("byte a; Int128 b; long c", {}, ["`b` must start on a multiple of 16"]),
        ("Int128 a, b", {}, []),
        *(
            case
            for runtime in ({}, AOT)
            for case in [
                ("[FieldOffset(0)] int a", EXPLICIT | runtime | {"kind": "class", "size": 5}, ["ignores Size"]),
                ("[FieldOffset(0)] int a", EXPLICIT | runtime | {"kind": "class", "size": 4}, []),
                ("[FieldOffset(0)] int a", DERIVED | EXPLICIT | runtime, [f"adds {4 if runtime else 8} to each"]),
                ("", DERIVED | EXPLICIT | runtime, []),
            ]
        ),
        ("", {"layout": "sequential"}, ["still takes a byte"]),
        ("", {"kind": "class"}, ["no object is smaller than 24 bytes"]),
        ("", MONO | {"kind": "class"}, []),
        ("byte a; string s", MONO | {"kind": "class"}, ["Mono 6 puts a class's references first"]),
        ("long a; long b", MONO | {"layout": "auto"}, []),
        ("int a", {"pack": 4, "target": "browser-wasm"}, []),
    ],
)  # fmt: skip
def test_the_managed_view_gives_these_reasons_and_no_others(fields, options, reasons):
    given = said(lay_out(fields, **options).managed)
    assert len(given) == len(reasons) and all(words in each for words, each in zip(reasons, given)), given


@pytest.mark.parametrize(
    ("fields", "options", "reasons"),
    [
        ("[MarshalAs(ByValArray, SizeConst = 2)] void*[] a; [MarshalAs(ByValArray, SizeConst = 2)] byte*[] b", {}, ["by what they point to (`a`, `b`)"]),
        ("Laid l", {}, ["marshaled in place, not as a pointer (`l`)"]),
        ("Laid l; Loose m", MONO, ["not as a pointer (`l`)", "Mono marshals any class in place (`m`)"]),
        ("object o", MONO, ["one byte (`o`)"]),
        ("fixed char c[2]", {}, ["only the first element of a fixed buffer of bool or narrow char is marshaled (`c`)"]),
        ("char c", {"charset": "auto"}, ["2 bytes a character on Windows, and 1 elsewhere", "marshals as 1 byte (`c`)"]),
        ("char c", WINDOWS | {"charset": "auto"}, ["2 bytes a character on Windows"]),
        ("int n", {"charset": "auto"}, []),
        ("bool b", {"inline_array": 2, "pack": 1, "runtime": "net8.0"}, [".NET 8 marshals a converted inline array", "BOOL (`b`)"]),
        ("[FieldOffset(0)] bool a; [FieldOffset(4)] byte b", EXPLICIT, ["BOOL (`a`)"]),
    ],
)  # fmt: skip
def test_the_native_view_gives_these_reasons_and_no_others(fields, options, reasons):
    given = said(lay_out(fields, **options).native)
    assert len(given) == len(reasons) and all(words in each for words, each in zip(reasons, given)), given


def test_a_holder_is_told_of_the_width_of_a_vector():
    result = layoutcalc.load(vector_width=128).layout("Vector<int>", target="linux-x64")
    assert [("128 bits" in str(each), each.in_holders) for each in result.managed.reasons] == [(True, "always")]


def test_platforms_that_agree_share_one_layout():
    spec = '[struct.Same]\nfields = ["int a", "bool b"]\n[struct.Wide]\nfields = ["nint a"]'
    same, wide = (
        layoutcalc.loads(spec).layouts(name, target=["linux-x64", "win-x64", "win-x86"], runtime=["net10.0", "net8.0"])
        for name in ("Same", "Wide")
    )
    for results in (same, wide):
        for view in ("managed", "native"):
            assert len({id(getattr(each, view)) for each in results}) == 2  # a box's size differs with the pointer
