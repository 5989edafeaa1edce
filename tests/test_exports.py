"""Imports against the libraries that ship: ELF, PE and Mach-O."""

import random
import subprocess
import sys

import pytest

from layoutcalc.interop.binaries import read_binaries
from layoutcalc.interop.entry_points import library_key
from layoutcalc.interop.exports import read_exports
from tests.binding_support import TARGETS, by_function, check_json, compile_with_generators, skipped, zig
from tests.support import ROOT, on_linux_x64

CODE = """
namespace Shipped {
    static class Native {
        [DllImport("a")] static extern int present(int a, short b, long c);
        [DllImport("liba.so.1", EntryPoint = "present")] static extern int Shorter(int a);
        [DllImport("a.dll")] static extern int hidden();
        [DllImport("a")] static extern int presnet();
        [DllImport("a")] static extern int from_beside();
        [DllImport("a")] static extern int retired();
        [DllImport("a", CharSet = CharSet.Unicode)] static extern int text();
        [DllImport("a", EntryPoint = "#7")] static extern int Ordinal();
        [DllImport("a"), SupportedOSPlatform("ios")] static extern int on_phones();
        static void Outer() { [DllImport("another")] static extern int elsewhere(); elsewhere(); }
    }
}
"""
LIBRARY = """
#ifndef _WIN32
#define __stdcall
__attribute__((visibility("hidden")))
#endif
int hidden(void) { return 0; }
int __stdcall present(int a, short b, long long c) { return 0; }
int textW(void) { return 0; }
#ifdef __ELF__
__attribute__((weak)) int presnet(void);
void *only_wanted(void) { return presnet; }
#endif
"""


@pytest.fixture(scope="module")
def assembly(dotnet, tmp_path_factory):
    zig()
    return compile_with_generators(dotnet, tmp_path_factory.mktemp("assembly"), CODE)


@pytest.fixture(scope="module")
def libraries(tmp_path_factory):
    folder = tmp_path_factory.mktemp("libraries")
    (folder / "a.c").write_text(LIBRARY)
    (folder / "b.c").write_text("int from_beside(void) { return 0; }")
    (folder / "old.c").write_text('int old(void) { return 0; }\n__asm__(".symver old, retired@V1");')
    (folder / "versions").write_text("V1 { };")
    for command in (
        "clang --target=x86_64-linux-gnu -c -fPIC a.c b.c old.c",
        "ld.lld -shared b.o -soname libb.so -o libb.so",
        "ld.lld -shared a.o old.o libb.so --version-script versions -o liba.so",
        "clang --target=i686-pc-windows-msvc -c a.c -o a.obj",
        "lld-link -dll -noentry -safeseh:no a.obj -export:_present@16 -export:textW,@7 -out:A.dll",
        "cc -target aarch64-macos -shared -nostdlib a.c -o liba.1.dylib",
    ):
        subprocess.run([zig(), *command.split()], cwd=folder, check=True)
    return folder


@pytest.mark.parametrize(
    ("file", "target", "missing"),
    [
        ("liba.so", "linux-x64", "hidden presnet retired text #7"),
        ("A.dll", "win-x86", "present hidden presnet from_beside retired"),
        ("liba.1.dylib", "osx-arm64", "hidden presnet from_beside retired text #7"),
    ],
)
def test_a_library_is_checked_for_the_target_that_it_is_built_for(assembly, libraries, file, target, missing):
    report = check_json(assembly, "--library", libraries / file, "--type", "Shipped.Native")
    failures = report["failures"]
    assert [(each["function"], each["target"]) for each in failures] == [(name, target) for name in missing.split()]
    assert {each["check"] for each in failures} == {"export"}
    assert skipped(report) == {
        "Native.on_phones": "its OSPlatform attributes rule the system out",
        "Native.elsewhere": "no file was given for another",
    }


@pytest.mark.parametrize("target", ["linux-arm64", "linux-arm", "win-x64", "win-arm64", "osx-x64"])
def test_the_other_processors(assembly, libraries, write, target):
    source, file = libraries / "a.c", write(b"", "a.dll" if target.startswith("win") else "liba.so")
    triple = TARGETS[target].triple
    steps = {
        "linux": [f"clang --target={triple} -fPIC -c {source}", f"ld.lld -shared a.o -o {file}"],
        "win": [f"clang --target={triple} -c {source}", f"lld-link -dll -noentry a.o -export:present -out:{file}"],
        "osx": [f"cc -target x86_64-macos -shared -nostdlib {source} -o {file}"],
    }
    for step in steps[TARGETS[target].system]:
        subprocess.run([zig(), *step.split()], check=True)
    missing = {(each["function"], each["target"]) for each in check_json(assembly, "--library", file)["failures"]}
    assert {("hidden", target), ("present", target)} & missing == {("hidden", target)}


@pytest.mark.parametrize(
    ("file", "steps"),
    [
        ("libv.so", ["clang --target=x86_64-linux-gnu -fPIC -c v.c", "ld.lld -shared v.o -o libv.so"]),
        (
            "v.dll",
            [
                "clang --target=x86_64-pc-windows-msvc -c v.c",
                "lld-link -dll -noentry v.o -export:run -export:count -export:limit -export:on=other.on -out:v.dll",
            ],
        ),
        ("libv.dylib", ["cc -target aarch64-macos -shared -nostdlib v.c -o libv.dylib"]),
    ],
)
def test_a_variable_is_no_function(write, file, steps):
    write("int count = 1; const int limit = 2; int run(void) { return 0; } void on(void) {}", "v.c")
    for step in steps:
        subprocess.run([zig(), *step.split()], check=True)
    imports = "".join(f'[DllImport("v")] static extern int {name}();' for name in ("run", "count", "limit", "on"))
    source = write(f"using System.Runtime.InteropServices; class Native {{ {imports} }}", "v.cs")
    assert [each["message"] for each in check_json(source, "--library", file)["failures"]] == [
        f"import Native.{it}: `{it}` is a variable in {file}, not a function" for it in ("count", "limit")
    ]


def test_mono_adds_a_letter_on_any_system(assembly, libraries):
    assert "text" not in by_function(check_json(assembly, "--library", libraries / "liba.so", "--runtime", "mono"))


@on_linux_x64
def test_the_loader_agrees(assembly, libraries, monkeypatch):
    """In a process of its own, which also shows that nothing else is printed at exit."""
    monkeypatch.setenv("LD_LIBRARY_PATH", str(libraries))
    names = ["present", "hidden", "from_beside", "retired"]
    ask = f"import ctypes; print(*[hasattr(ctypes.CDLL('liba.so'), each) for each in {names}])"
    assert subprocess.check_output([sys.executable, "-c", ask], text=True) == "True False True False\n"
    command = [sys.executable, "-m", "layoutcalc", "check", assembly, "--library", libraries / "liba.so"]
    done = subprocess.run(command, capture_output=True, text=True, cwd=ROOT)
    assert "liba.so does not export `presnet`\n  did you mean `present`" in done.stdout
    assert done.stderr.splitlines()[-1].startswith("5 failures in ")


def test_a_renamed_library_is_known_by_its_exports(assembly, libraries, write):
    write((libraries / "libb.so").read_bytes(), "libb.so")
    data = (libraries / "liba.so").read_bytes()
    assert (
        "is named by no import" in check_json(assembly, "--library", write(data, "libfew.so"))["failures"][0]["message"]
    )
    data = data.replace(b"textW\0", b"text\0\0").replace(b"old\0", b"#7\0\0")  # now it has half of them
    renamed = write(data, "libother.so")
    assert "hidden" in by_function(check_json(assembly, "--library", renamed))


def test_a_library_for_the_wrong_target_is_refused(cli, assembly, libraries, write):
    spec = write(f"[c.target.win-x64]\nlibraries = ['{libraries}/A.dll']")
    assert "is built for win-x86, not for win-x64" in cli("check", spec, assembly, "--target", "win-x64").err
    given = (assembly, "--library", libraries / "A.dll", "--target")
    assert "is built for win-x86, not for win-x64" in cli("check", *given, "win-x64").err
    assert "Native.hidden (on win-x64" in cli("check", *given, "win-x64,win-x86").err


def test_no_output_replaces_a_library_that_another_needs(cli, assembly, libraries):
    assert cli("check", assembly, "--library", libraries / "liba.so", "--output", libraries / "libb.so").code == 2


@pytest.mark.parametrize("file", ["liba.so", "A.dll", "liba.1.dylib"])
def test_a_damaged_library_gets_a_verdict_or_a_message(cli, assembly, libraries, write, file):
    whole, chance = (libraries / file).read_bytes(), random.Random(file)
    hint = "\n  name a shared library: a .so, a native .dll or a .dylib\n"
    for data, message in (
        (b"", "is not an ELF, PE or Mach-O file"),
        (whole[:9], "is damaged, or is not a shared library"),
    ):
        assert cli("check", assembly, "--library", write(data, file)).err == f"{file}: {message}{hint}"
    for _ in range(6):
        damaged = bytearray(whole[: chance.choice([len(whole), chance.randrange(len(whole))])])
        for _ in range(8):
            damaged[chance.randrange(min(len(damaged), 1200))] = chance.randrange(256)
        assert cli("check", assembly, "--library", write(bytes(damaged), file)).code in (1, 2)


def test_the_printed_waivers_make_it_green(cli, assembly, libraries, write):
    options = (
        assembly,
        "--header",
        write("int present(int);", "a.h"),
        "--library",
        libraries / "liba.so",
        "--target",
        "win-x86,linux-x64",
    )
    spec = write(cli("check", *options, "--format", "waivers").out)
    report = check_json(spec, *options)
    assert report["failures"] == []
    assert {each["check"] for each in report["waived"]} == {"header", "undeclared", "export"}


@pytest.mark.parametrize("name", ["z", "libz.so.1.2", "Z.DLL", "lib/libz.1.dylib", "x64\\z.dll"])
def test_a_library_has_many_spellings(name):
    assert library_key(name) == "z"


@pytest.mark.parametrize(
    ("file", "systems", "processor", "symbols", "needed"),
    [
        ("liba.so", "linux android", "x64", "present textW only_wanted old", "libb.so"),
        ("A.dll", "win", "x86", "_present@16 textW #7 #8", ""),
        ("liba.1.dylib", "osx ios", "arm64", "present textW", ""),
    ],
)
def test_what_a_library_exports(libraries, file, systems, processor, symbols, needed):
    (binary,) = read_binaries(libraries / file)
    own = {each for each in binary.symbols if not each.startswith(("_mh_", "__dso"))}
    assert (binary.systems, binary.processor) == (tuple(systems.split()), processor)
    assert (own, [each for each in binary.needed if "libSystem" not in each]) == (set(symbols.split()), needed.split())


@pytest.mark.parametrize(
    ("file", "machine"),
    [("liba.so", b"\x03\0\x3e\0"), ("A.dll", b"PE\0\0\x4c\x01"), ("liba.1.dylib", b"\xfe\x0c\0\0\x01")],
)
def test_a_library_for_a_processor_that_dotnet_lacks(libraries, write, file, machine):
    data = (libraries / file).read_bytes().replace(machine, machine[:-2] + b"\x16\0", 1)
    assert [each.processor for each in read_binaries(write(data, file))] == ["another processor"]


def test_a_load_command_of_a_later_macos_is_passed_over(libraries, write):
    data, lc_uuid = (libraries / "liba.1.dylib").read_bytes(), b"\x1b\0\0\0\x18\0\0\0"
    assert lc_uuid in data
    assert "present" in read_binaries(write(data.replace(lc_uuid, b"\x7b" + lc_uuid[1:]), "a.dylib"))[0].symbols


def test_only_a_dependency_for_the_same_processor_counts(libraries, write):
    library, beside, noted = write((libraries / "liba.so").read_bytes(), "liba.so"), (libraries / "libb.so"), []
    for machine, counts in ((b"\x3e", True), (b"\xb7", False)):
        data = beside.read_bytes()
        written = write(data[:18] + machine + data[19:], "libb.so")
        assert ("from_beside" in read_exports(library, noted.append)[0].symbols) == counts
    assert noted == [written, written]


def test_a_library_that_cannot_be_read(cli, assembly, write):
    run = cli("check", assembly, "--library", "gone.so")
    assert run.code == 2 and "gone.so" in run.err
