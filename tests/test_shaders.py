"""Structs against the blocks of compiled shaders."""

import json
import random
import struct

import pytest

import layoutcalc
from layoutcalc.interop.gpu.spirv import read_shader
from tests.conftest import program
from tests.tools.record_gpu import GLSL, PREAMBLE, as_glsl, as_spec, compile_glsl, random_structs

SCENE = """
struct Light { vec3 colour; float power; vec2 spread; };
struct Particle { vec3 position; float life; vec3 velocity; };
layout(std140, binding = 0) uniform Scene { mat4 u_view; Light lights[2]; bool night; } scene;
layout(std430, binding = 1) buffer Particles { Particle particles[]; };
layout(push_constant) uniform Draw { uint index; } draw;
"""
RIGHT = """
struct.Lamp = { size = 32, fields = ["Vector3 Colour", "float Power", "Vector2 Spread"] }
struct.Lamps = { inline_array = 2, fields = ["Lamp element"] }
struct.Scene.fields = ["Matrix4x4 View", "Lamps Lights", "int Night"]
struct.Particle.fields = ["Vector3 position", "float life", "Vector3 velocity", "float onlyOnTheCpu"]
struct.Unrelated.fields = ["string name"]
"""


@pytest.fixture
def shader(write):
    program("glslangValidator")
    return lambda body, *flags: compile_glsl(f"{PREAMBLE}{body}\nvoid main() {{}}", write(b"", "it.spv"), *flags)


def test_a_right_program_passes_and_says_what_was_left_out(cli, write, shader):
    run = cli("check", write(RIGHT), "--shader", shader(SCENE), "--format", "json")
    assert run.code == 0 and run.json["coverage"]["types"] == {"compared": 3, "waived": 0, "skipped": 2}
    assert "no .NET type has the name: Draw" in run.err and "compared with a shader" in run.err


@pytest.mark.parametrize(
    ("right", "wrong", "faults"),
    [
        ("size = 32, ", "", [("Scene", "Lights", 32), ("Scene", "Night", 128)]),
        ('"float Power", ', "", [("Scene", "Lights.power", "float"), ("Scene", "Lights.Spread", 16)]),
        ("inline_array = 2", "inline_array = 1", [("Scene", "Lights", 2), ("Scene", "Night", 128)]),
        ("int Night", "bool Night", [("Scene", "Night", 4)]),
        ("float life", "int life", [("Particle", "life", "float")]),
        (', "float onlyOnTheCpu"', "", [("Particle", None, 32)]),
    ],
)
def test_each_fault_is_named_once(write, shader, right, wrong, faults):
    found = layoutcalc.loads(RIGHT.replace(right, wrong)).check(shaders=shader(SCENE)).failures
    assert [(each.type, each.field, each.expected) for each in found] == faults
    assert {each.check for each in found} == {"shader"}


@pytest.mark.parametrize(
    ("members", "fields", "passes"),
    [
        ("vec4 p;", "Vector3 p; float radius", True),
        ("vec4 p;", "Vector3 p; float pad", True),
        ("vec4 p;", "Vector3 p", False),
        ("vec3 p; float pad; vec3 q;", "Vector4 p; Vector3 q", True),
        ("float x, y, z;", "Vector3 position", True),
        ("vec3 a; vec3 b;", "Vector3 one; float pad; Vector3 two", True),
        ("vec3 a; vec3 b;", "Vector3 one; Vector3 two; float three", False),
        ("float a; float b;", "float b; float a", False),
        ("float a; float b;", "float a; float pad", False),
        ("mat4 m;", "fixed float m[16]", True),
        ("mat3 m;", "Matrix4x4 m", True),
        ("mat3 m;", "fixed float m[9]; fixed float pad[3]", False),
        ("layout(row_major) mat2x3 m;", "fixed float m[10]", True),
        ("mat2x3 m; float f;", "fixed float m[8]; float f", True),
        ("layout(row_major) mat2x3 m; float f;", "fixed float m[8]; float f", False),
        ("float w[4];", "fixed float w[4]; fixed float more[12]", False),
        ("vec4 w[2];", "fixed float w[8]", True),
        ("uint colour;", "byte r, g, b, a", True),
        ("uint kind;", "byte kind; byte b, c, d", False),
        ("uvec2 address;", "ulong address", True),
        ("float16_t h; uint16_t n;", "ushort h; short n", True),
        ("double d;", "float d; float e", False),
        ("u16vec4 joints;", "Vector128<uint> joints", False),
        ("float uRadius; float uPower;", "float power; float radius", False),
        ("mat3x2 transform;", "Matrix3x2 world; Vector4 tint; Vector4 more", False),
        ("bool isLit;", "bool lit; byte mode; ushort layer", False),
        ("bool isLit;", "bool lit; byte pad0; ushort pad1", True),
        ("uint64_t id;", "Vector2 jitter", False),
        ("vec4 all[4097];", "fixed float all[16384]", False),
        ("vec4 all[4096]; vec4 tint;", "fixed float all[16384]; int tint", False),
        ("vec4 all[4096]; vec4 tint;", "fixed float all[16384]; Vector4 tint", True),
    ],
)
def test_a_block_is_judged_by_what_it_reads(shader, members, fields, passes):
    module = shader(f"layout(std140, binding = 0) uniform It {{ {members} }};")
    spec = f"struct.It.fields = {json.dumps(fields.split('; '))}"
    assert layoutcalc.loads(spec).check(shaders=module).passed == passes


TAPS = 'struct.Taps = {{ inline_array = {}, fields = ["{} element"] }}\n'.format
ADDRESS = "#extension GL_EXT_buffer_reference : require\nlayout(buffer_reference) buffer Far { float it; };\n"
COUNT = "layout(constant_id = 0) const int N = 4;"


@pytest.mark.parametrize(
    ("before", "members", "beside", "fields", "passes"),
    [
        ("", "uint count; vec4 all[];", TAPS(8, "Vector4"), "uint count; Taps items", False),
        ("", "uint count; vec4 all[];", TAPS(8, "Vector4"), "uint count; Vector3 pad; Taps items", True),
        ("", "uint count; vec4 all[];", "", "uint count; int onlyOnTheCpu", True),
        ("", "ivec4 all[];", "", "Vector4 first", False),
        ("", "float w[16];", TAPS(16, "Vector4"), "Taps w", False),
        ("", "float w[16];", TAPS(4, "Vector4"), "Taps w", True),
        ("", "uint16_t joints[8];", "", "fixed uint joints[8]", False),
        ("", "uint16_t joints[8];", "", "fixed uint joints[4]", True),
        ("", "vec3 kernel[];", TAPS(8, "Vector4"), "Taps kernel", True),
        (ADDRESS, "Far far;", "", "uint far; uint pad", False),
        (COUNT, "vec4 all[N * 2 + 1];", TAPS(8, "Vector4"), "Taps all", False),
        (COUNT, "vec4 all[N * 2 + 1];", TAPS(9, "Vector4"), "Taps all", True),
        ("struct Eye { vec4 at; };", "Eye eye;", 'struct.Eye.fields = ["Vector4 at"]\n', "float time; Eye eye", False),
    ],
)
def test_a_storage_block(shader, before, members, beside, fields, passes):
    module = shader(f"{before} layout(std430, binding = 0) buffer It {{ {members} }};")
    spec = f"{beside}struct.It.fields = {json.dumps(fields.split('; '))}"
    assert layoutcalc.loads(spec).check(shaders=module).passed == passes


def test_a_member_may_name_either_side_of_an_overlay(shader):
    spec = 'struct.It = { layout = "explicit", fields = ["[FieldOffset(0)] int whole", "[FieldOffset(0)] float real"] }'
    for member, passes in (("float real", True), ("int whole", True), ("int real", False)):
        module = shader(f"layout(binding = 0) uniform It {{ {member}; }};")
        assert layoutcalc.loads(spec).check(shaders=module).passed == passes


def test_the_cures_for_a_missing_member_and_a_tight_one(shader):
    def cures(members, *fields):
        module = shader(f"layout(std430, binding = 0) buffer It {{ {members} }};")
        failures = layoutcalc.loads(f"struct.It.fields = {list(fields)}").check(shaders=module).failures
        return [cure.partition(",")[0] for each in failures for cure in each.details]

    assert cures("float a, b, c;", "float a", "float c") == ["declare it at offset 4"]
    assert cures("uint16_t a, b;", "ushort a", "uint b") == ["give the struct Pack = 2"]


def test_a_fault_in_a_shared_struct_is_not_lost_to_a_chance_pair(shader):
    block = "struct Sun {{ vec4 {}; }}; layout(binding = 0) uniform Params {{ Sun sun; {} it; }};".format
    modules = [shader(block("at, tint", "int")).rename("forward.spv"), shader(block("tint, at", "float"))]
    spec = 'struct.Star.fields = ["Vector4 at, tint"]\nstruct."Forward.Params".fields = ["Star sun", "int it"]\n'
    spec += 'struct."Fog.Params".fields = ["Star sun", "float it"]'
    assert "sun.tint" in {each.field for each in layoutcalc.loads(spec).check(shaders=modules).failures}


def test_types_pair_by_c_type_and_one_that_is_asked_for_must_pair(cli, write, shader):
    module, spec = shader(SCENE), 'struct.Push.fields = ["uint index"]\n'
    assert "has none of the input's types" in cli("check", write(spec), "--shader", module).out
    assert "no block or struct `Push`" in cli("check", write(spec), "--shader", module, "--type", "Push").out
    assert cli("check", write(f'{spec}expect.Push.c_type = "Draw"'), "--shader", module).code == 0
    assert "did you mean `Draw`" in cli("check", write(f'{spec}expect.Push.c_type = "Drew"'), "--shader", module).out
    assert cli("check", write(spec), "--shader", module, "-o", module).code == 2


def test_a_chance_namesake_yields_to_a_wrapped_struct_and_to_c_type(shader):
    module = shader("struct Sun { vec4 at; }; layout(binding = 0) uniform Light { Sun sun; };")
    chance = 'struct.Light.fields = ["int a, b"]\nstruct.Sun.fields = ["Vector4 at"]'
    claimed = 'struct.Sun.fields = ["string name"]\nstruct.Raw.fields = ["Vector4 at"]\nexpect.Raw.c_type = "Sun"'
    assert [layoutcalc.loads(each).check(shaders=module).passed for each in (chance, claimed)] == [True, True]


def test_two_shaders_may_each_have_a_block_of_one_name(shader):
    block = "layout(binding = 0) uniform Params {{ {} }};".format
    modules = [shader(block("vec2 way;")).rename("blur.spv"), shader(block("float radius; vec4 tint;"))]
    spec = 'struct."Blur.Params".fields = ["Vector2 way"]\n'
    spec += 'struct."Bloom.Params".fields = ["float radius", {}"Vector4 tint"]'
    assert layoutcalc.loads(spec.format('"Vector3 pad", ')).check(shaders=modules).passed
    assert not layoutcalc.loads(spec.format("")).check(shaders=modules).passed


def test_a_struct_that_is_reached_by_address_has_its_stride(shader):
    module = shader("""#extension GL_EXT_buffer_reference : require
        struct Vertex { vec3 at; };
        layout(buffer_reference, std430) buffer Vertices { Vertex all[]; };
        layout(push_constant) uniform Draw { Vertices vertices; };""")
    types = layoutcalc.loads('struct.Vertex.fields = ["Vector3 at"]\nstruct.Draw.fields = ["ulong vertices"]')
    assert [(each.type, each.expected) for each in types.check(shaders=module).failures] == [("Vertex", 16)]


@pytest.mark.parametrize("rules", ["std430", "scalar"])
def test_a_shader_and_its_packing_give_one_verdict(write, rules):
    program("glslangValidator")
    structs = random_structs(random.Random(rules), "W", GLSL, 40)
    module, spec = compile_glsl(as_glsl(structs, rules), write(b"", "it.spv")), as_spec(structs)
    by_rules = layoutcalc.loads(f'{spec}[expect."W*"]\ngpu = "{rules}"\nexclude = ["*By*"]').check().failures
    by_shader = layoutcalc.loads(spec).check(shaders=module).failures
    strides = [{it.type for it in each if it.field is None} for each in (by_rules, by_shader)]
    assert {it.type for it in by_rules} >= {it.type for it in by_shader} != set() and strides[1] <= strides[0]
    offsets = {it.type.name: [each.offset for each in it.type.members] for it in read_shader(module)}
    for failure in (each for each in by_rules if " is at " in each.message and "." not in each.field):
        assert offsets[failure.type][int(failure.field[1:])] == failure.expected


def test_a_module_without_names_says_so(cli, write, shader):
    run = cli("check", write(RIGHT), "--shader", shader(SCENE, "-g0"))
    assert run.code == 2 and "it.spv: has no names" in run.err


def test_a_module_of_the_other_byte_order_reads_the_same(write, shader):
    data = shader(SCENE).read_bytes()
    swapped = struct.pack(f">{len(data) // 4}I", *struct.unpack(f"<{len(data) // 4}I", data))
    assert layoutcalc.loads(RIGHT).check(shaders=write(swapped, "big.spv")).passed


def test_a_module_that_is_cut_anywhere_gets_one_line(write, shader):
    data = shader(SCENE).read_bytes()
    for length in range(0, len(data), 2):
        with pytest.raises(layoutcalc.InputError) as error:
            read_shader(write(data[:length], "cut.spv"))
        assert len(str(error.value).splitlines()) == 1


def test_a_corrupt_module_never_raises_anything_else(write, shader):
    data, rng, types, refused = shader(SCENE).read_bytes(), random.Random(1), layoutcalc.loads(RIGHT), 0
    for _ in range(400):
        damaged = bytearray(data)
        for _ in range(rng.randint(1, 3)):
            word = rng.choice([0, 1, 2**32 - 1, rng.randrange(40), rng.randrange(2**32)])
            struct.pack_into("<I", damaged, 4 * rng.randrange(len(data) // 4), word)
        try:
            types.check(shaders=write(bytes(damaged), "bad.spv"))
        except layoutcalc.InputError as error:
            refused += 1
            assert str(error).startswith("bad.spv: ")
    assert 100 < refused < 400
