"""Records where compilers put random structs of doubles, halves, integer vectors and matrices of every size.

    python -m tests.tools.record_gpu FOLDER SEED

FOLDER is tests/recordings/gpu.tar.xz, unpacked. It needs glslangValidator, spirv-cross and clang. The `metal` answers
are those of clang's vector types.
"""

import json
import random
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.tools.record import pack

GLSL = {"float": "f32", "double": "f64", "Half": "f16", "int": "i32", "uint": "u32", "long": "i64", "ulong": "u64"}
METAL = {"float": "float", "Half": "_Float16", "int": "int", "uint": "unsigned", "long": "long long", "short": "short"}
METAL |= {"ushort": "unsigned short", "sbyte": "signed char", "ulong": "unsigned long long"}
PREAMBLE = """#version 460
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_shader_16bit_storage : require
#extension GL_EXT_scalar_block_layout : require
"""


def random_structs(rng, prefix, numbers, count=60):
    """Each field is (a number or an earlier struct, components, vectors, elements), with 0 for none."""
    structs = {}
    for index in range(count):
        fields = []
        for _ in range(rng.randint(1, 6)):
            base = rng.choice(list(structs)[:12] if structs and rng.random() < 0.2 else list(numbers))
            components = 0 if base in structs else rng.choice([0, 2, 3, 4])
            vectors = rng.choice([0, 2, 3, 4]) if components and base in ("float", "double", "Half") else 0
            fields.append((base, components, vectors, rng.choice([0, 0, 0, 2, 3])))
        structs[f"{prefix}{index}"] = fields
    return structs


def as_spec(structs):
    declared = {}

    def named(base, components, vectors, elements):
        for count, suffix, names in ((components, "V", "xyzw"), (vectors, "M", ["c0", "c1", "c2", "c3"])):
            if count:
                fields = json.dumps([f"{base} {each}" for each in names[:count]])
                declared[base := f"{base}{suffix}{count}"] = f"fields = {fields}"
        if elements:
            declared[f"{base}By{elements}"] = f'inline_array = {elements}\nfields = ["{base} element"]'
        return f"{base}By{elements}" if elements else base

    for name, fields in structs.items():
        declared[name] = f"fields = {json.dumps([f'{named(*each)} m{at}' for at, each in enumerate(fields)])}"
    return "".join(f"[struct.{name}]\n{body}\n\n" for name, body in declared.items())


def glsl_type(base, components, vectors):
    if base not in GLSL:
        return base
    if not components:
        return {"f": "float", "i": "int", "u": "uint"}[GLSL[base][0]] + f"{GLSL[base][1:]}_t"
    return GLSL[base] + (f"mat{vectors}x{components}" if vectors else f"vec{components}")


def as_glsl(structs, rules):
    text = PREAMBLE
    for at, (name, fields) in enumerate(structs.items()):
        members = (f"{glsl_type(*it[:3])} m{n}{f'[{it[3]}]' if it[3] else ''};" for n, it in enumerate(fields))
        text += f"struct {name} {{ {' '.join(members)} }};\n"
        text += f"layout({rules}, binding = {at}) buffer Of{name} {{ {name} items[]; }} of{name};\n"
    return text + "void main() {}\n"


def compile_glsl(source, output, *flags):
    command = ["glslangValidator", "-V", "--stdin", "-S", "comp", "-o", output, *flags]
    done = subprocess.run(command, input=source, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
    return output


def ask_glslang(structs, rules, folder):
    module = compile_glsl(as_glsl(structs, rules), folder / "it.spv")
    types = json.loads(subprocess.check_output(["spirv-cross", module, "--reflect"]))["types"]
    for block in (each for each in types.values() if each["name"].startswith("Of")):
        items = block["members"][0]
        offsets = [each["offset"] for each in types[items["type"]]["members"]]
        yield {"rules": rules, "name": block["name"][2:], "stride": items["array_stride"], "offsets": offsets}


def ask_clang(structs, folder):
    text = "".join(
        f"typedef {c} {base}V{n} __attribute__((ext_vector_type({n})));\n"
        for base, c in METAL.items()
        for n in (2, 3, 4)
    )
    for name, fields in structs.items():
        text += f"typedef struct {{ {' '.join(c_member(at, *each) for at, each in enumerate(fields))} }} {name};\n"
        offsets = ", ".join(f"__builtin_offsetof({name}, m{at})" for at in range(len(fields)))
        text += f"int of{name}[] = {{ sizeof({name}), {offsets} }};\n"
    (folder / "it.c").write_text(text)
    command = ["clang", "--target=spir64", "-S", "-emit-llvm", "-o", "-", folder / "it.c"]
    for name, figures in re.findall(r"@of(\w+) = .*?\] \[(.*?)\]", subprocess.check_output(command, text=True)):
        stride, *offsets = map(int, re.findall(r"i32 (\d+)", figures))
        yield {"rules": "metal", "name": name, "stride": stride, "offsets": offsets}


def c_member(at, base, components, vectors, elements):
    lengths = "".join(f"[{each}]" for each in (elements, vectors) if each)
    return f"{f'{base}V{components}' if components else METAL.get(base, base)} m{at}{lengths};"


def main(folder, seed):
    rng = random.Random(seed)
    wide, metal = random_structs(rng, "W", GLSL), random_structs(rng, "M", METAL)
    with tempfile.TemporaryDirectory() as scratch:
        rows = [row for rules in ("std140", "std430", "scalar") for row in ask_glslang(wide, rules, Path(scratch))]
        rows += ask_clang(metal, Path(scratch))
    (folder / "wide.toml").write_text(as_spec(wide | metal))
    (folder / "wide.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    pack("gpu", folder.iterdir())


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])
