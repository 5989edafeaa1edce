"""What feeds each member of a block that glslang compiled, and what is said where nothing does."""

# ruff: noqa: E501 - a case reads best on one line

import pytest

import layoutcalc
from tests.conftest import program
from tests.tools.record_gpu import PREAMBLE, compile_glsl

STRUCTS = "struct AB { float a; float b; }; struct Spaced { float a; float pad; float b; };"
TYPES = """
struct.Pair.fields = ["float a", "float b"]
struct.Swapped.fields = ["float b", "float a"]
struct.Triple.fields = ["float p", "float q", "float r"]
struct.Longer.fields = ["float a", "float b", "float c"]
struct.Holed = { size = 8, fields = ["float a"] }
struct.Mixed.fields = ["float a", "int own", "float b"]
struct.Pairs = { inline_array = 2, fields = ["Pair element"] }
struct.Longers = { inline_array = 2, fields = ["Longer element"] }
struct.Swaps = { inline_array = 2, fields = ["Swapped element"] }
struct.Threes = { inline_array = 2, fields = ["Vector3 element"] }
struct.Fours = { inline_array = 2, fields = ["Vector4 element"] }
"""
PASSING = [
    ("uint n; float all[];", "uint n"),
    ("uint n; float all[];", "uint n; float all"),
    ("uint n; float all[];", "uint n; fixed float all[4]"),
    ("vec3 all[];", "Fours all"),
    ("vec4 all[];", "Vector4 all"),
    ("vec4 all[];", "fixed float all[8]"),
    ("float g_time; float u_scale;", "float Time; float Scale"),
    ("AB s;", "Pair other"),
    ("AB s;", "float one; float two"),
    ("AB s[2];", "Swapped one; Swapped two"),
    ("AB s;", "Swaps others"),
    ("float first; AB s;", "Triple all"),
    ("float k; float u; float v;", "float k; Pair both"),
    ("float k; float u; float v; float w; float z;", "float k; Pairs all"),
    ("Spaced s;", "float one; int own; float two"),
    ("Spaced s;", "Mixed s"),
    ("uint a;", "byte a; fixed byte pad[3]"),
    ("uvec2 a;", "uint a; uint pad"),
    ("uint a;", "Half u, v"),
    ("uint a;", "byte p, q, r, s"),
    ("vec2 w[4];", "Fours w"),
    ("scalar uvec3 w[2];", "fixed ulong w[3]"),
    ("float w[2]; float a;", "Vector3 v"),
    ("float w[2];", "fixed float w[3]"),
    ("AB s[1];", "Pairs s"),
    ("vec2 v;", "Fours v"),
    ("float s;", "Pair s"),
    ("float u; float v; float w; float z; int n;", "Pairs all; int n"),
    ("scalar vec3 w[1];", "Vector4 w"),
]
MATCH, DECLARE = "declare it to match ", "declare it at offset %d, or give the field that is meant for it the same name"
FAILING = [
    ("uint n; float all[];", "uint n; int all", "all", "`all` is int, but it.spv reads float[]", "float[]", "int", MATCH + "float[]"),
    ("vec3 all[];", "Threes all", "all", "the elements of `all` are 12 bytes apart, but it.spv puts them 16 apart", 16, 12, "use elements of 16 bytes, each with a float3 at its start, such as Vector4"),
    ("std140 float w[4];", "fixed float w[4]", "w", "the elements of `w` are 4 bytes apart, but it.spv puts them 16 apart", 16, 4, "use 4 elements of 16 bytes, each with a float at its start, such as Vector4"),
    ("vec3 w[1];", "Threes w", "w", "the elements of `w` are 12 bytes apart, but it.spv puts them 16 apart", 16, 12, "use 1 element of 16 bytes, each with a float3 at its start, such as Vector4"),
    ("float all[];", "fixed int all[2]", "all", "`all` is int[2], but it.spv reads float[]", "float[]", "int[2]", MATCH + "float[]"),
    ("vec3 w[2];", "Threes w", "w", "the elements of `w` are 12 bytes apart, but it.spv puts them 16 apart", 16, 12, "use 2 elements of 16 bytes, each with a float3 at its start, such as Vector4"),
    ("mat2 m;", "Matrix4x4 m", "m", "the vectors of `m` are 16 bytes apart, but it.spv puts them 8 apart", 8, 16, "use 2 elements of 8 bytes, each with a float2 at its start"),
    ("float w[4];", "fixed float w[2]", "w", "`w` has 2 elements, but it.spv reads 4", 4, 2, MATCH + "float[4]"),
    ("AB s[3];", "Pairs s", "s", "`s` has 2 elements, but it.spv reads 3", 3, 2, MATCH + "AB[3]"),
    ("float w[2];", "fixed int w[2]", "w", "`w` is int[2], but it.spv reads float[2]", "float[2]", "int[2]", MATCH + "float[2]"),
    ("float w[2];", "fixed double w[2]", "w", "`w` is double[2], but it.spv reads float[2]", "float[2]", "double[2]", MATCH + "float[2]"),
    ("vec3 v;", "Vector2 v", "v", "`v` is float2, but it.spv reads float3", "float3", "float2", MATCH + "float3"),
    ("vec4 v;", "fixed float v[2]", "v", "`v` is float[2], but it.spv reads float4", "float4", "float[2]", MATCH + "float4"),
    ("uint a;", "float a", "a", "`a` is float, but it.spv reads uint", "uint", "float", MATCH + "uint"),
    ("float a;", "Half a; short pad", "a", "`a` is half, but it.spv reads float", "float", "half", MATCH + "float"),
    ("float16_t a;", "float a", "a", "`a` is float, but it.spv reads half", "half", "float", MATCH + "half"),
    ("uint a[2];", "uint a; uint pad", "a", "`a` is uint, but it.spv reads uint[2]", "uint[2]", "uint", MATCH + "uint[2]"),
    ("float a; float b;", "float a", "b", "no field holds `b`, the float that it.spv reads at 4", "float", "none", DECLARE % 4),
    ("float u; float v;", "Holed both", "v", "no field holds `v`, the float that it.spv reads at 4", "float", "none", DECLARE % 4),
    ("AB s;", "Holed s", "s.b", "no field holds `s.b`, the float that it.spv reads at 4", "float", "none", DECLARE % 4),
    ("vec2 v;", "float pad; float y", "v", "no field holds `v`, the float2 that it.spv reads at 0", "float2", "none", DECLARE % 0),
    ("uint a;", "Half u; bool on; byte b", "a", "no field holds `a`, the uint that it.spv reads at 0", "uint", "none", DECLARE % 0),
    ("uint a;", "bool p; byte q, r, s", "a", "no field holds `a`, the uint that it.spv reads at 0", "uint", "none", DECLARE % 0),
    ("float a; float w[2];", "Vector3 v", "w", "no field holds `w`, the float[2] that it.spv reads at 4", "float[2]", "none", DECLARE % 4),
    ("AB s[2];", "Longers others", "others", "an element of `others` is 12 bytes, but it.spv puts them 8 apart", 8, 12, "make Longer 4 bytes smaller"),
    ("float a; float b;", "float a; float extra; float b", "b", "`b` is at 8, but it.spv reads it at 4", 4, 8, "the fields before `b` take too much room; remove any padding, or make them smaller"),
]  # fmt: skip
ASTRAY = [
    ("AB s;", "Swapped other", "other.a other.b"),
    ("AB s[2];", "Swaps others", "others.a others.b"),
    ("float g_time; float u_scale;", "float Scale; float Time", "Time Scale"),
    ("AB one[2]; AB two[2];", "Longers one; Longers two", "one two"),
    ("AB s;", "float s", "s"),
    ("std140 float all[];", "fixed float all[4]", "all"),
    ("AB one; AB two;", "Swapped one; Swapped two", "one.a one.b"),
    ("vec4 p; float r;", "Vector3 p; float r", "p r"),
]
BLOCKS = list(dict.fromkeys(case[0] for case in [*PASSING, *FAILING, *ASTRAY]))


def declared(number, block):
    rules, members = block.split(" ", 1) if block.startswith(("scalar", "std140")) else ("std430", block)
    return f"layout({rules}, binding = {number}) buffer Block{number} {{ {members} }} block{number};\n"


@pytest.fixture(scope="module")
def check(tmp_path_factory):
    program("glslangValidator")
    source = PREAMBLE + STRUCTS + "".join(declared(*each) for each in enumerate(BLOCKS)) + "void main() {}"
    module = compile_glsl(source, tmp_path_factory.mktemp("members") / "it.spv")

    def failures(block, fields):
        spec = f"{TYPES}struct.Block{BLOCKS.index(block)}.fields = {fields.split('; ')}"
        return layoutcalc.loads(spec).check(shaders=module).failures

    return failures


@pytest.mark.parametrize(("block", "fields"), PASSING)
def test_every_number_is_fed(check, block, fields):
    assert check(block, fields) == []


@pytest.mark.parametrize("case", FAILING, ids=lambda case: case[0])
def test_the_one_fault_and_its_cure(check, case):
    (it,) = check(*case[:2])
    assert (it.field, it.message, it.expected, it.actual, *it.details) == case[2:]


@pytest.mark.parametrize(("block", "fields", "named"), ASTRAY)
def test_the_fields_that_are_named(check, block, fields, named):
    assert [each.field for each in check(block, fields)] == named.split()


def test_swapped_fields_get_one_cure(check):
    cures = [each.details for each in check("float a; float b;", "float b; float a")]
    assert cures == [("declare the fields in the shader's order",), ()]
