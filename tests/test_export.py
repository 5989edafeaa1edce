import ctypes
import runpy
import subprocess

import pytest

import layoutcalc
from layoutcalc import Layout
from layoutcalc.model.behaviours import DESKTOP
from layoutcalc.model.platforms import TARGETS
from tests.support import HOST, SPECS

AWKWARD = """
[struct."Net.class"]
fields = ["int @int, register, lambda, linux, NULL, __x, _fields_, from_buffer, größe",
  "long @class", "byte '1 2', '1_2'"]
[struct."Other.class"]
fields = ["Net.class first", "'a*/b' second"]
[struct."'a*/b'"]
fields = ["short x"]
[struct."Maybe<T>"]
fields = ["T? value"]
[struct."Outer<U>"]
fields = ["Maybe<U> inner"]
[struct.System]
fields = ["Outer<int> value", "Guid System"]
[class.Handle]
base = "SafeHandleZeroOrMinusOneIsInvalid"
[class.Reader]
base = "Stream"
fields = ["byte state"]
"""


def compile_c(clang, header, target):
    flags = [
        "-xc",
        "-std=c11",
        "-ffreestanding",
        "-fsyntax-only",
        "-Wall",
        "-Werror",
        "-Wno-pragma-once-outside-header",
    ]
    done = subprocess.run(
        [clang, f"--target={TARGETS[target].triple}", *flags, "-"], input=header.encode(), capture_output=True
    )
    assert done.returncode == 0, done.stderr.decode()[:2000]


def marshalable(spec, target):
    declared = (each for each in layoutcalc.load(spec).layouts(target=target) if "<" not in each.name)
    return [each for each in declared if isinstance(each.native, Layout)]


def test_toml_gives_the_same_layouts(cli, write, recordings):
    def layouts(path):
        return cli("show", path, "--target", "win-x86,linux-x64", "--format", "json").json["types"]

    for library in recordings.glob("*/*.dll"):
        exported = write(cli("export", library, "--to", "toml").out)
        assert layouts(exported) == layouts(library), library.name


def test_toml_of_the_framework_gives_the_same_layouts(cli, write, dotnet):
    for name in ("System.Private.CoreLib", "System.Net.Http", "System.Text.Json"):
        library = dotnet.library / f"{name}.dll"
        assert cli("export", library, "--to", "toml", "-o", write("")).code == 0
        differences = cli("diff", library, "spec.toml", "--format", "json").json["differences"]
        # A spec has no method bodies, so it lacks the generics that only those close.
        lost = [each for each in differences if each["status"] == "removed" and "<" not in each["name"]]
        assert lost + [each for each in differences if each["status"] not in ("added", "removed")] == []


@pytest.mark.parametrize("target", DESKTOP)
def test_c_compiles_with_its_assertions_for_every_target(cli, clang, recordings, target):
    for spec in (recordings / "random-1").glob("*.toml"):
        header = cli("export", spec, "--to", "c", "--target", target).out
        assert [each.name for each in marshalable(spec, target) if f"sizeof({each.name}) ==" not in header] == []
        compile_c(clang, header, target)


def test_a_plain_struct_leaves_its_padding_to_the_compiler(cli):
    header = cli("export", SPECS / "valve.toml", "--to", "c").out
    assert "_pad" not in header
    assert "_Static_assert(offsetof(Valve, angle) == 8" in header


def test_one_header_serves_several_targets(cli, clang):
    header = cli("export", SPECS / "win32.toml", "--to", "c", "--target", "all").out
    for target in DESKTOP:
        compile_c(clang, header, target)


@pytest.mark.parametrize("target", [HOST, "win-x86"])
def test_ctypes_modules_import_with_the_same_sizes(cli, write, recordings, target):
    for spec in (recordings / "random-1").glob("*.toml"):
        module = runpy.run_path(write(cli("export", spec, "--to", "ctypes", "--target", target).out, "module.py"))
        for result in marshalable(spec, target):
            assert ctypes.sizeof(module[result.name]) == result.native.size


def test_csharp_compiles_and_verify_agrees(cli, compile_csharp, recordings):
    for library in (recordings / "random-1").glob("m*.dll"):
        rebuilt = compile_csharp(cli("export", library, "--to", "csharp").out)
        assert cli("diff", library, rebuilt, "--runtime", "net10.0").code == 0
        assert cli("verify", rebuilt).code == 0


def test_awkward_names_are_mended_for_c_and_python(cli, write, clang):
    spec = write(AWKWARD)
    compile_c(clang, cli("export", spec, "--to", "c").out, HOST)
    module = runpy.run_path(write(cli("export", spec, "--to", "ctypes").out, "module.py"))
    assert ctypes.sizeof(module["Other_class"]) == 64


def test_awkward_names_are_mended_for_csharp(cli, write, dotnet):
    run = cli("verify", write(AWKWARD))
    assert "8 of 8 types agree" in run.out, run.err


def test_what_cannot_be_expressed_is_refused_by_name(cli, write):
    run = cli("export", SPECS / "textbook.toml", "--to", "c")
    assert run.code == 0
    assert "not exported: Student: auto layout has no native form" in run.err
    assert cli("export", SPECS / "textbook.toml", "--to", "c", "--type", "Student").code == 1
    spec = write('[class.Mine]\nbase = "StreamReader"\n[struct.Holder]\nfields = ["Mine it"]\n[struct.Fine]')
    assert "not exported: Holder: it needs Mine" in cli("export", spec, "--to", "csharp").err


def test_without_runtime_marshalling_c_sees_the_managed_bytes(cli, write):
    spec = write('[struct.S]\nruntime_marshalling = false\nfields = ["bool a", "char b"]')
    assert "sizeof(S) == 4" in cli("export", spec, "--to", "c").out
