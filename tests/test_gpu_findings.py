"""All that is said of a struct that does not suit a packing. The offsets follow the rules of GLSL and HLSL."""

# ruff: noqa: E501 - a case reads best on one line

import pytest

import layoutcalc
from tests.test_gpu import OTHERS, failures

TYPES = f"""{OTHERS}
struct.Empty.fields = []
struct.Holder.fields = ["Empty e"]
struct.Loose.fields = ["fixed float w[2]", "float after"]
struct.Deep.fields = ["Loose o", "float middle"]
struct.Flags.fields = ["bool x, y"]
struct.Inners = {{ inline_array = 2, fields = ["Inner element"] }}
struct.Seven.fields = ["fixed float all[7]"]
struct.Spot.fields = ["Vector3 at"]
struct.Double3.fields = ["double x, y, z"]
struct.Far = {{ inline_array = 2, fields = ["Double3 element"] }}
struct.Three = {{ inline_array = 3, fields = ["Vector3 element"] }}
struct.Grid = {{ inline_array = 3, fields = ["Two element"] }}
struct."Tagged<T>".fields = ["float tag", "T it"]
"""
PAD_4, PAD_12 = (f"put {n} bytes of padding before `%s`, as `{it}`" for n, it in [(4, "float pad"), (12, "fixed byte pad[12]")])  # fmt: skip
ORDER, SIZE = "or, here and in the shader, declare ", "give %s [StructLayout(..., Size = %d)], or end it with padding"
ELEMENTS, VECTOR4 = "use %d elements of %d bytes, each with a %s at its start", ", such as Vector4"
PACKED = 'if the shader has only packed_ vectors, its packing is "scalar"'
JUDGE = ", or let the compiled shader judge, with --shader"
NUMBERS = "use a number, a vector, or a fixed buffer or inline array of them; a GPU address is a ulong"
BOOL = "use an int or uint that holds 0 or 1; MarshalAs does nothing to a raw copy"
STRUCTS = "use a number, a vector or a struct of them"


def said(found):
    return [(it.field, it.message, it.expected, it.actual, *it.details) for it in found]


@pytest.mark.parametrize(
    ("fields", "rules", "options", "finding"),
    [
        ("Vector3 a; Vector3 b", "std140", {}, ("b", "`b` is at 12, but std140 reads it at 16", 16, 12, PAD_4 % "b")),
        ("Vector3 a", "std430", {}, (None, "it is 12 bytes, but std430 puts them 16 apart", 16, 12, SIZE % ("It", 16))),
        ("short a; byte b", "metal", {"pack": 1}, (None, "it is 3 bytes, but metal puts them 4 apart", 4, 3, SIZE % ("It", 4))),
        ("float a", "structured", {"size": 16}, (None, "it is 16 bytes, but structured puts them 4 apart", 4, 16, "make It 12 bytes smaller")),
        ("Wraps all", "std140", {}, ("all", "an element of `all` is 4 bytes, but std140 puts them 16 apart", 16, 4, SIZE % ("Wrapped", 16))),
        ("fixed float w[2]", "cbuffer", {}, ("w", "the elements of `w` are 4 bytes apart, but cbuffer puts them 16 apart", 16, 4, ELEMENTS % (2, 16, "float") + VECTOR4)),
        ("fixed uint w[3]", "std140", {}, ("w", "the elements of `w` are 4 bytes apart, but std140 puts them 16 apart", 16, 4, ELEMENTS % (3, 16, "uint"))),
        ("Far w", "std140", {}, ("w", "the elements of `w` are 24 bytes apart, but std140 puts them 32 apart", 32, 24, ELEMENTS % (2, 32, "double3"))),
        ("Mat3 m", "std140", {}, ("m", "the vectors of `m` are 12 bytes apart, but std140 puts them 16 apart", 16, 12, ELEMENTS % (3, 16, "float3") + VECTOR4)),
        ("bool on", "cbuffer", {}, ("on", "`on` has 1 byte for a bool, but cbuffer reads 4", 4, 1, BOOL)),
        ("Flags on", "std140", {}, ("on", "`on` has 1 byte for a bool, but std140 reads 4", 4, 1, BOOL)),
        ("Vector3 Row0, Row1", "std140", {}, ("Row1", "`Row1` is at 12, but std140 reads it at 16", 16, 12, PAD_4 % "Row1")),
        ("float x, y, z", "metal", {"size": 16}, (None, "it is 16 bytes, but metal puts them 12 apart", 12, 16, "make It 4 bytes smaller")),
        ("[FieldOffset(4)] Vector2 b; [FieldOffset(0)] int a", "std140", {"layout": "explicit"}, ("b", "`b` is at 4, but std140 reads it at 8", 8, 4, "give it [FieldOffset(8)]")),
        ("Tagged<Vector4> t", "std140", {}, ("t.it", "`t.it` is at 4, but std140 reads it at 16", 16, 4, PAD_12 % "it", ORDER + "it, tag")),
    ],
)  # fmt: skip
def test_a_finding(fields, rules, options, finding):
    assert said(failures(fields, rules, TYPES, **options)) == [finding]


@pytest.mark.parametrize(
    ("fields", "rules", "cures"),
    [
        ("float a; Vector4 b; Vector2 c; float d", "std140", {"b": [PAD_12 % "b", ORDER + "b, c, a, d"], "c": [], "d": []}),
        ("float a; Vector3 b; Vector3 c", "std140", {"b": [PAD_12 % "b", ORDER + "b, a, c"], "c": [PAD_4 % "c"]}),
        ("float a; Vector3 b; float pad; Vector3 c", "std140", {"b": [PAD_12 % "b", ORDER + "b, a, c"], "c": []}),
        ("DayOfWeek a; Vector4 b", "std140", {"b": [PAD_12 % "b", ORDER + "b, a"]}),
        ("float a; Vector128<float> v", "structured", {"v": ["give the struct Pack = 4", ORDER + "v, a"]}),
        ("Loose o; float last", "std140", {"o.after": [], "last": []}),
        ("Deep d; float last", "std140", {"d.o.after": [], "d.middle": [], "last": []}),
        ("Inner i; float last", "std430", {"i.b": [PAD_4 % "b", ORDER + "b, a"], "last": []}),
        ("Vector3 a; float b; float c", "metal", {"b": [PAD_4 % "b", PACKED], "c": []}),
        ("float a; Vector4 b", "metal", {"b": [PAD_12 % "b", ORDER + "b, a"]}),
        ("Spot a; float b", "metal", {"b": [PAD_4 % "b"]}),
        ("Three a; float b", "metal", {"b": []}),
    ],
)  # fmt: skip
def test_a_field_that_only_follows_a_fault_needs_no_cure(fields, rules, cures):
    assert {it.field: list(it.details) for it in failures(fields, rules, TYPES) if " is at " in it.message} == cures


@pytest.mark.parametrize(
    ("fields", "order"),
    [
        ("float f; Vector2 two; Vector3 three; Vector4 four; Matrix4x4 m", "m, four, three, f, two"),
        ("Half h; Wrapped w; Vector3 v; double d; float f", "v, f, d, w, h"),
        ("float f; Vector2 v; Half h; Seven seven", "v, seven, f, h"),
        ("float f; Vector3 a; Vector3 b; int g; int h", "a, f, b, g, h"),
        ("float f; Vector2 v; fixed float three[3]; fixed float five[5]; fixed float four[4]", "v, four, five, three, f"),
    ],
)  # fmt: skip
def test_the_order_goes_by_alignment_and_fills_each_vector_of_three(fields, order):
    assert failures(fields, "std430", TYPES)[0].details[-1] == ORDER + order


@pytest.mark.parametrize(
    ("field", "rules", "path", "what", "hints"),
    [
        ("string s", "std430", "s", "(string) has no shader form", [NUMBERS]),
        ("Guid id", "std430", "id", "(Guid) has no shader form", [STRUCTS]),
        ("Holder h", "std430", "h.e", "(Empty) has no fields, and a shader has no empty struct", []),
        ("Tagged<nint> t", "std430", "t.it", "(nint) has no shader form", [NUMBERS]),
        ("fixed char text[4]", "std430", "text", "(char) has no shader form", [NUMBERS]),
        ("Vector128<nint> v", "std430", "v", "(nint) has no shader form", [NUMBERS]),
        ("Vector128<short> v", "metal", "v", "(Vector128<short>) has more than four components, so it has no shader form", []),
        ("Far far", "cbuffer", "far", "holds 8-byte floats, for which cbuffer has no established form", ["use a 4-byte float" + JUDGE]),
        ("Tagged<double> t", "metal", "t.it", "holds 8-byte floats, for which metal has no established form", ["use a 4-byte float"]),
        ("short n", "std430", "n", "holds 2-byte integers, for which std430 has no established form", ["use a 4-byte int or uint" + JUDGE]),
    ],
)  # fmt: skip
def test_what_a_shader_has_no_form_for(field, rules, path, what, hints):
    assert said(failures(field, rules, TYPES)) == [(path, f"`{path}` {what}", "a shader form", "none", *hints)]


def test_a_class_is_at_fault_as_a_whole():
    found = layoutcalc.loads('class.It.fields = ["float a"]\nexpect.It.gpu = "std430"').check().failures
    message = "it is a class, so its bytes cannot be copied raw"
    assert said(found) == [(None, message, "a shader form", "none", "make it a struct")]


@pytest.mark.parametrize(
    ("fields", "overlapping"),
    [
        ("0 long all; 0 int low; 4 int high", []),
        ("0 long all; 2 short middle", []),
        ("0 int low; 4 int high; 0 long all", []),
        ("0 long all; 0 short first", []),
        ("0 int low; 0 long all", ["all"]),
        ("0 int a; 2 int b; 8 int c", ["b"]),
    ],
)
def test_another_name_for_the_same_bytes_is_no_union(fields, overlapping):
    declared = "; ".join("[FieldOffset({})] {} {}".format(*each.split()) for each in fields.split("; "))
    assert [each.field for each in failures(declared, "scalar", layout="explicit")] == overlapping


@pytest.fixture
def shown(cli, write):
    def show(fields, rules="std430", name="It", others=""):
        spec = write(f"{TYPES}{others}\nstruct.{name}.fields = {fields.split('; ')}")
        return cli("show", spec, "--type", name, "--gpu", rules, "--format", "json").json["types"][0]["gpu"]

    return show


def test_each_field_as_the_shader_has_it(shown):
    view = shown("bool on; fixed byte pad[3]; Vector3 v; float pad2; Grid g; Wraps w; Vector128<double> d; Kind k")
    assert (view["size"], view["alignment"], view["stride"]) == (176, 16, 176)
    assert [tuple(each.values()) for each in view["fields"]] == [
        ("on", "bool", 0, 4),
        ("pad", "padding", 1, 3),
        ("v", "float3", 16, 12),
        ("pad2", "padding", 28, 4),
        ("g", "float3[3][2]", 32, 96, 3, 32),
        ("w", "Wrapped[2]", 128, 8, 2, 4, [{"name": "x", "type": "float", "offset": 0, "size": 4}]),
        ("d", "double2", 144, 16),
        ("k", "int", 160, 4),
    ]


def test_what_lies_within_an_array_is_packed_too(shown):
    on, off, inners = shown("bool on, off; Inners all")["fields"]
    assert (on["offset"], off["offset"], inners["offset"], inners["stride"]) == (0, 4, 8, 16)
    assert [each["offset"] for each in inners["fields"]] == [0, 8]


def test_padding_moves_with_the_field_before_it(shown):
    assert [each["offset"] for each in shown("float a; Vector2 b; float pad; float c")["fields"]] == [0, 8, 16, 20]


def test_a_vector_of_the_wrong_stride_is_named_in_the_cure(shown):
    (difference,) = shown("float x, y, z", name="Vec3")["differences"]
    assert difference["cures"] == [SIZE % ("Vec3", 16)]


@pytest.mark.parametrize(
    ("name", "fields", "members"),
    [
        ("Vec2", "float x, y", "float2 value"),
        ("Cell", "int x, y", "int x, int y"),
        ("Colour", "Vector4 value", "float4 value"),
        ("Wrapper", "uint Bits", "uint Bits"),
        ("Half", "ushort raw", "half raw"),
        ("Padded", "float pad; float x", "padding pad, float x"),
    ],
)
def test_a_whole_element_that_is_one_value(shown, name, fields, members):
    assert ", ".join(f"{each['type']} {each['name']}" for each in shown(fields, name=name)["fields"]) == members


def cells(rows, columns, type="float"):
    return f"{type} " + ", ".join(f"M{row + 1}{column + 1}" for row in range(rows) for column in range(columns))


@pytest.mark.parametrize(
    ("name", "fields", "shader_type"),
    [
        ("Float16", "ushort raw", "half"),
        ("Half", "uint raw", "Half"),
        ("Small", "ushort raw", "Small"),
        ("T", "byte b, g, r, a", "uint"),
        ("T", "sbyte r, g, b, a", "char4"),
        ("T", "byte x, y, z, w", "uchar4"),
        ("T", "Vector2 x, y", "float2x2"),
        ("T", "Wrapped x, y", "T"),
        ("T", cells(2, 2), "float2x2"),
        ("T", cells(2, 4), "float2x4"),
        ("T", cells(2, 2, "int"), "T"),
        *(("T", cells(*size), "T") for size in [(2, 5), (5, 2), (1, 4), (4, 1)]),
        ("T", "float M11, M12, M21", "T"),
        ("T", cells(2, 2) + ", scale", "T"),
        ("T", "Vector4 c0, c1, c2, c3, c4", "T"),
        ("T", "Vector3 c0; Vector4 c1", "T"),
        ("T", "Vector3 min, max", "T"),
        ("T", "Vector128<int> c0, c1", "T"),
        ("T", "float c0, c1", "T"),
    ],
)
def test_the_limits_of_each_shape(shown, name, fields, shader_type):
    view = shown(f"{name} it", "metal", others=f"struct.{name}.fields = {fields.split('; ')}")
    assert view["fields"][0]["type"] == shader_type
