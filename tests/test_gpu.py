"""Structs against the packings of GPU buffers."""

import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

import layoutcalc
from tests.support import rows

RULES = ("std140", "std430", "scalar", "cbuffer", "structured", "metal")
OTHERS = """
enum.Kind = {}
enum.Tiny = { underlying = "byte" }
struct.Wrapped.fields = ["float x"]
struct.Two = { inline_array = 2, fields = ["Vector3 element"] }
struct.Wraps = { inline_array = 2, fields = ["Wrapped element"] }
struct.Mat3.fields = ["Vector3 Row0, Row1, Row2"]
struct.Inner.fields = ["float a", "Vector2 b"]
"""


def failures(fields, rules, others=OTHERS, **options):
    keys = "".join(f"{key} = {json.dumps(value)}\n" for key, value in options.items())
    spec = f'{others}\n[struct.It]\n{keys}fields = {json.dumps(fields.split("; "))}\n[expect.It]\ngpu = "{rules}"'
    return layoutcalc.loads(spec).check().failures


@pytest.mark.parametrize(("name", "answers"), [("common", 900), ("wide", 240)])
def test_every_recorded_answer_agrees(cli, recordings, name, answers):
    shown = {
        (rules, each["name"]): each["gpu"]
        for rules in RULES
        for each in cli("show", recordings / f"gpu/{name}.toml", "--gpu", rules, "--format", "json").json["types"]
    }
    recorded = rows(recordings / f"gpu/{name}.jsonl")
    for row in recorded:
        view = shown[row["rules"], row["name"]]
        assert [each["offset"] for each in view["fields"]] == row["offsets"], row
        assert view["stride"] == row.get("stride", view["stride"]), row
    assert len(recorded) == answers


@pytest.mark.parametrize(
    ("fields", "passes"),
    [
        ("Vector3 a; Vector3 b", "scalar structured"),
        ("Vector3 a; float r; Vector3 b; float p", "std140 std430 scalar cbuffer structured"),
        ("Vector3 a; float pad0; Vector3 b; fixed byte _pad1[4]", " ".join(RULES)),
        ("Vector3 a; float gamepad; Vector3 b; uint unused", "std140 std430 scalar cbuffer structured"),
        ("float time; Vector3 dummyPosition", "scalar cbuffer structured"),
        ("float time; fixed float paddingToAlign[3]; Vector4 tint", " ".join(RULES)),
        ("Vector4 a; float b", "std140 scalar cbuffer structured"),
        ("float a; Vector2 b; float c", "scalar cbuffer structured"),
        ("Matrix4x4 m; Quaternion q; Plane p", "std140 std430 scalar cbuffer structured"),
        ("Matrix3x2 m; fixed float pad[6]", "std430 scalar structured metal"),
        ("Mat3 m; fixed float pad[3]", "scalar structured"),
        ("fixed float weights[4]", "std430 scalar structured metal"),
        ("Two corners; fixed byte pad[8]", "scalar structured"),
        ("Wraps all", "std430 scalar structured metal"),
        ("Wrapped w; fixed byte pad[12]; Kind kind", " ".join(RULES)),
        ("int n; bool on", "metal"),
        ("bool on; byte pad0, pad1, pad2; int n", " ".join(RULES)),
        ("Half h; Half i; float f", "std140 std430 scalar metal"),
        ("double d; ulong address", "std140 std430 scalar"),
        ("Tiny t; short s", "metal"),
        ("Vector128<float> v", " ".join(RULES)),
    ],
)
def test_which_packings_a_struct_suits(fields, passes):
    assert " ".join(rules for rules in RULES if not failures(fields, rules)) == passes


@pytest.mark.parametrize(
    ("declaration", "shader_type"),
    [
        ('fields = ["float x, y, z"]', "float3"),
        ('fields = ["int m_X, m_Y"]', "int2"),
        ('fields = ["float R, G, B, A"]', "float4"),
        ('fields = ["byte r, g, b, a"]', "uint"),
        ('fields = ["uint _packedValue"]', "uint"),
        ('fields = ["Vector3 Xyz", "float W"]', "float4"),
        ('fields = ["Vector4 value"]', "float4"),
        ('fields = ["Vector4 X, Y, Z, W"]', "float4x4"),
        ('fields = ["Vector2 X, Y, Origin"]', "float3x2"),
        ('fields = ["Vector3 c0, c1, c2, c3"]', "float4x3"),
        ('fields = ["float m00, m10, m20, m01, m11, m21"]', "float2x3"),
        ('fields = ["double M11, M12, M21, M22, M31, M32"]', "double3x2"),
        ('layout = "explicit", fields = ["[FieldOffset(0)] int rgba", "[FieldOffset(1)] byte g"]', "int"),
        ('fields = ["float near, far"]', "Theirs"),
        ('fields = ["float x", "int y"]', "Theirs"),
        ('size = 16, fields = ["float x, y, z"]', "Theirs"),
    ],
)
def test_an_engine_type_is_known_by_its_shape(cli, write, declaration, shader_type):
    spec = write(f'struct.Theirs = {{ {declaration} }}\nstruct.It.fields = ["Theirs it"]')
    (shown,) = cli("show", spec, "--type", "It", "--gpu", "std430", "--format", "json").json["types"]
    assert shown["gpu"]["fields"][0]["type"] == shader_type


def test_only_a_vectors_name_makes_a_whole_element_one():
    spec = 'struct.Vec3.fields = ["float x, y, z"]\nstruct.Mate.fields = ["float x, y, z"]\nexpect."*".gpu = "std430"'
    assert [(it.type, it.expected) for it in layoutcalc.loads(spec).check().failures] == [("Vec3", 16)]


@pytest.mark.parametrize(
    "field", ["string bad", "nint bad", "float* bad", "decimal bad", "char bad", "float[] bad", "int? bad", "Tiny bad"]
)
def test_a_field_with_no_shader_form_fails_by_name(field):
    (failure,) = failures(f"float a; {field}", "std430")
    assert failure.field == "bad" and "`bad`" in failure.message and failure.details


def test_a_class_and_a_partial_overlap_have_no_shader_form():
    (failure,) = layoutcalc.loads('class.It.fields = ["float a"]\nexpect.It.gpu = "std430"').check().failures
    assert "is a class" in failure.message
    (failure,) = failures("[FieldOffset(0)] int a; [FieldOffset(2)] int b", "scalar", layout="explicit")
    assert failure.field == "b" and "unions" in failure.message


@pytest.mark.parametrize(
    ("fields", "rules", "options", "field", "cure"),
    [
        ("Vector3 a; Vector3 b", "std140", {}, "b", "put 4 bytes of padding before `b`"),
        ("Vector3 a; Vector3 b; float c, d", "std140", {}, "b", "declare a, c, b, d"),
        ("Vector3 a", "std430", {}, None, "Size = 16"),
        ("float a", "structured", {"size": 16}, None, "12 bytes smaller"),
        ("Inner i; fixed byte pad[4]", "std140", {}, "i.b", "4 bytes of padding before `b`"),
        ("Wraps all", "std140", {}, "all", "give Wrapped [StructLayout(..., Size = 16)]"),
        ("fixed float w[2]", "cbuffer", {}, "w", "2 elements of 16 bytes"),
        ("[FieldOffset(0)] int a; [FieldOffset(4)] Vector2 b", "std140", {"layout": "explicit"}, "b", "FieldOffset(8)"),
        ("Vector4 a; float b", "std140", {"layout": "auto"}, "a", "make it Sequential"),
        ("int a; double b", "std140", {"pack": 4}, "b", "4 bytes of padding"),
        ("Vector3 a; float b", "metal", {}, "b", "packed_"),
        ("bool on", "cbuffer", {}, "on", "use an int or uint"),
    ],
)
def test_each_fault_has_its_cure(fields, rules, options, field, cure):
    first = failures(fields, rules, **options)[0]
    assert first.field == field and cure in " ".join(first.details)


@given(
    st.lists(st.sampled_from(["float", "int", "Vector2", "Vector3", "Vector4", "Matrix4x4"]), min_size=1, max_size=7),
    st.sampled_from(RULES),
)
def test_following_the_cures_makes_it_pass(types, rules):
    fields = {f"f{at}": f"{type} f{at}" for at, type in enumerate(types)}
    cures = " ".join(each for it in failures("; ".join(fields.values()), rules, "") for each in it.details)
    if order := re.search(r"declare ((?:f\d, )+f\d)", cures):
        reordered = "; ".join(fields[name] for name in order[1].split(", "))
        assert [each.field for each in failures(reordered, rules, "") if each.field] == []
    for gap, name in re.findall(r"put (\d+) bytes of padding before `(\w+)`", cures):
        fields[name] = f"fixed byte pad{name[1:]}[{gap}]; {fields[name]}"
    size = re.search(r"Size = (\d+)", cures)
    assert failures("; ".join(fields.values()), rules, "", size=int(size[1]) if size else 0) == []


def test_show_sets_the_shaders_columns_beside_the_managed_ones(cli, write):
    spec = write(f'{OTHERS}struct.It.fields = ["bool on", "Inner inner", "fixed float w[2]"]')
    shown = cli("show", spec, "--type", "It", "--gpu", "STD140")
    assert "managed std140" in shown.prose and "8 8 24 8 Vector2 b" in shown.prose
    assert "stride 64" in shown.out and "U1" not in shown.out
    assert "float3x2 value" in cli("show", "--type", "Matrix3x2", "--gpu", "std140").out
