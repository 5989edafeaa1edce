"""What surrounds the rules: scope, waivers, Windows, C++, WebAssembly, and the libraries that ship."""

import random
import subprocess
import sys

import pytest

from layoutcalc.interop.binaries import read_binaries
from layoutcalc.interop.entry_points import library_key
from layoutcalc.interop.exports import read_exports
from layoutcalc.model.methods import ruled_out_systems
from tests.binding_support import TARGETS, check_json, compile_with_generators, zig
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
namespace Windows {
    [StructLayout(LayoutKind.Sequential, CharSet = CharSet.Unicode)] struct OSVERSIONINFO {
        int size, major, minor, build, platform;
        [MarshalAs(UnmanagedType.ByValTStr, SizeConst = 128)] string pack;
    }
    struct LOGFONT { short lfHeight; }
    static class Native {
        const int MAX_PATH = 260, ERROR_SUCCESS = 1;
        [DllImport("kernel32.dll", CharSet = CharSet.Unicode)] static extern bool GetVersionEx(ref OSVERSIONINFO it);
        [DllImport("kernel32.dll")] static extern nint GetModuleHandle(string name);
        [DllImport("KERNEL32")] static extern nint GetModuleHandleW(string name);
        [DllImport("kernel32.dll")] static extern bool K32EnumProcesses(int[] all, int size, out int needed);
        [DllImport("kernel32.dll")] static extern bool IsWindowVisible(nint window);
        [DllImport("user32.dll")] static extern nint GetWindowLongPtr(nint window, int index);
        [DllImport("kernel32.dll")] static extern string GetCommandLine();
        [DllImport("kernel32.dll")] static extern void Slepe(int milliseconds);
    }
}
namespace Cpp {
    enum Colour { Red = 1 }
    static class Native {
        const int Limit = 2;
        [DllImport("cpp")] static extern void plain(ref int a, Colour b);
        [DllImport("cpp")] static extern void mangled(int a);
        [DllImport("cpp")] static extern void overloaded(int a);
        [DllImport("cpp", EntryPoint = "_Z7mangledi")] static extern void BySymbol(int a);
    }
}
namespace Classes {
    struct Two { float x, y; }
    struct Large { long a, b, c; }
    static unsafe class Native {
        [DllImport("cpp")] static extern void takes(Two a);
        [DllImport("cpp")] static extern Two gives();
        [DllImport("cpp")] static extern Two constructs(Two a);
        [DllImport("cpp")] static extern Large large(Large a);
        [DllImport("cpp")] static extern void templates(Two a, Two* b, void* c);
    }
}
namespace Scope {
    struct Used { long n; }
    struct Opaque { }
    struct Untyped { int n; }
    enum Renamed { One = 2 }
    static unsafe class Own {
        [DllImport("own")] static extern void use(ref Used a, Opaque* b, Untyped* c);
        [DllImport("own")] static extern void ignores();
        [DllImport("own")] static extern int varies(int a);
        [DllImport("own")] static extern void pair(Vector2 a);
    }
    static class Libc {
        [DllImport("libc")] static extern int abs(int a);
        [DllImport("libc")] static extern int getpid();
        [DllImport("libc")] static extern int stat(string path, nint result);
    }
}
"""
OWN = """
struct used { int n; }; struct opaque; enum numbers { NUMBER_ONE = 1 };
void use(struct used *, struct opaque *, void *);
int ignores(void);
int varies(int, ...);
void pair(struct { float x, y; });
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


def by_function(report):
    return {each["function"]: each["rule"] or each["check"] for each in report["failures"] if each["function"]}


def skipped(report, group="functions"):
    return {each["name"]: each["reason"] for each in report["skipped"] if each["group"] == group and each["against"]}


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


def test_mono_adds_a_letter_on_any_system(assembly, libraries):
    assert "text" not in by_function(check_json(assembly, "--library", libraries / "liba.so", "--runtime", "mono"))


def test_source_cannot_show_what_a_custom_marshaller_does(write):
    code = """using System.Runtime.InteropServices;
    static partial class Native {
        [LibraryImport("a", StringMarshallingCustomType = typeof(M), StringMarshalling = StringMarshalling.Custom)]
        static partial void f(string a);
    }"""
    (failure,) = check_json(write(code, "a.cs"), "--header", write("void f(char *);", "a.h"))["failures"]
    assert failure["message"].endswith(": only the built assembly shows what its marshaller hands to C")
    assert failure["details"][0] == "likely cure: check the assembly"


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


def test_windows(assembly):
    options = ("--header", "<windows.h>", "-DWIN32_LEAN_AND_MEAN", "--target", "win-x86", "--type", "Windows.*")
    report = check_json(assembly, *options)
    assert by_function(report) == {
        "GetModuleHandleW": "character_width",
        "GetCommandLine": "lent_memory",
        **dict.fromkeys(("Slepe", "IsWindowVisible", "GetWindowLongPtr"), "undeclared"),
    }
    assert ["import it from user32.dll"] in [each["details"] for each in report["failures"]]
    assert {each["field"] for each in report["failures"] if each["type"]} >= {"lfHeight", "ERROR_SUCCESS"}
    assert {each["type"] for each in report["failures"]} == {None, "Windows.LOGFONT", "Windows.Native"}
    reason = "kernel32.dll has it, but the header that declares it was not given"
    assert skipped(report) == {"Native.K32EnumProcesses": reason}


def test_with_runtime_marshalling_disabled(dotnet, write):
    code = """[assembly: DisableRuntimeMarshalling]
    struct Passed { [MarshalAs(UnmanagedType.Bool)] bool on; }
    struct ForCom { [MarshalAs(UnmanagedType.Bool)] bool on; }
    struct Text { string name; }
    [StructLayout(LayoutKind.Auto)] struct Loose { int a; }
    static class Native {
        [DllImport("a")] static extern bool plain(char a, Passed b);
        [DllImport("a")] static extern void by_ref(ref int a);
        [DllImport("a")] static extern void text(string a);
        [DllImport("a")] static extern void loose(Loose a);
        [DllImport("a", SetLastError = true)] static extern void errno();
        [DllImport("a", PreserveSig = false)] static extern void hresult();
    }"""
    header = """struct passed { int on; }; struct for_com { int on; }; struct text { char *name; };
    _Bool plain(short, struct passed); void by_ref(int *); void text(char *); void loose(struct { int a; });
    void errno(void); int hresult(void);"""
    report = check_json(compile_with_generators(dotnet, ".", code), "--header", write(header, "a.h"))
    assert by_function(report) == dict.fromkeys(("by_ref", "text", "loose", "errno", "hresult"), "can_be_marshaled")
    said = {it["function"]: (it["message"].rpartition(": ")[2], *it["details"][:1]) for it in report["failures"]}
    pointer, generator = "likely cure: use a pointer", "likely cure: use LibraryImport"
    assert [said[each] for each in ("by_ref", "text", "errno", "hresult")] == [
        ("`ref` cannot be passed when runtime marshalling is disabled", pointer),
        ("a reference cannot be passed when runtime marshalling is disabled", pointer),
        ("SetLastError needs runtime marshalling, which is disabled", generator),
        ("PreserveSig = false needs runtime marshalling, which is disabled", generator),
    ]
    assert {each["type"] for each in report["failures"]} == {None, "Passed"}
    assert skipped(report, "types") == {"ForCom": "right only when marshaled; no import passes it"}


def test_cpp(assembly, write):
    header = """namespace n {
      enum class Colour { Red };
      enum class Alarm { Green, Red };
      constexpr int Limit = 1;
      extern "C" void plain(int &, Colour);
    }
    void mangled(int);
    void overloaded(int); void overloaded(float);"""
    report = check_json(assembly, "--header", write(header, "a.hpp"), "--type", "Cpp.*", "--target", "linux-arm64")
    assert [each["message"].partition(": ")[2] for each in report["failures"]] == [
        "C++ exports `mangled` as `_Z7mangledi`",
        "`Red` is 1, but C's `Red` is 0",
        "`Limit` is 2, but C's `Limit` is 1",
    ]
    assert skipped(report) == {
        "Native.overloaded": "overloaded in C++",
        "Native.BySymbol": "imported by an ordinal or a C++ symbol, not by a C name",
    }


def test_cpp_classes_by_value(assembly, write):
    header = """struct Owner { float x, y; ~Owner(); }; struct Made { float x, y; Made(); };
    struct Big { long long a, b, c; ~Big(); }; struct Hidden;
    template <class T> struct Pair { T x, y; };
    extern "C" {
      void takes(Owner); Owner gives(); Made constructs(Made); Big large(Big);
      void templates(Pair<float>, Pair<int> *, Hidden &);
    }"""
    options = ("--header", write(header, "a.hpp"), "--type", "Classes.Native")
    failures = check_json(assembly, *options, "--target", "linux-x64,linux-arm64,win-x64")["failures"]
    assert {(each["function"], each["target"]) for each in failures if each["rule"] == "trivial_in_calls"} == {
        *((name, target) for name in ("takes", "gives") for target in ("linux-x64", "linux-arm64")),
        *(("large", "linux-x64"), ("gives", "win-x64"), ("constructs", "win-x64")),
    }
    others = {(each["rule"], each["field"]) for each in failures if each["rule"] != "trivial_in_calls"}
    assert others == {("same_kind", "x"), ("same_kind", "y")}


def test_what_the_headers_do_not_speak_for_is_named(assembly, write):
    report = check_json(assembly, "--header", write(f"#include <stdlib.h>\n{OWN}", "a.h"), "--target", "linux-arm64")
    assert [(each["type"], each["field"]) for each in report["failures"]] == [("Scope.Used", "n")]
    reasons = skipped(report) | skipped(report, "types")
    assert reasons["Libc.getpid"] == "the headers declare only a part of libc"
    assert reasons["Native.elsewhere"] == "the headers declare nothing of another"
    assert reasons["Scope.Opaque"] == "opaque"
    assert reasons["Scope.Untyped"] == "C takes it untyped, and has no struct of its name"
    assert report["coverage"]["functions"]["compared"] == 5


def test_choosing_a_class_chooses_its_imports_and_what_they_reach(assembly, write):
    options = (assembly, "--header", write(OWN, "a.h"))
    assert [each["type"] for each in check_json(*options, "--type", "Own")["failures"]] == ["Scope.Used"]
    assert check_json(*options, "--exclude", "Used")["failures"] == []


def test_an_enum_is_paired_by_c_type(assembly, write):
    options = (assembly, "--header", write(OWN, "a.h"), "--exclude", "Used")
    for c_type, message in (("enum numbers", "C's `NUMBER_ONE` is 1"), ("used", "has no enum `used`")):
        (failure,) = check_json(write(f"expect.Renamed.c_type = '{c_type}'"), *options)["failures"]
        assert message in failure["message"]


def test_webassembly_allows_no_other_signature(assembly, write):
    report = check_json(assembly, "--header", write(OWN, "a.h"), "--target", "browser-wasm")
    assert by_function(report) == {"ignores": "has_a_value", "varies": "variadic_call"}


def test_a_symbol_that_the_system_has_replaced(assembly):
    options = ("--header", "<sys/stat.h>", "--type", "Libc", "--target", "osx-x64,osx-arm64,linux-arm,linux-arm64")
    failures = check_json(assembly, *options, "-D_FILE_OFFSET_BITS=64")["failures"]
    assert {each["target"]: each["details"] for each in failures if each["function"] == "stat"} == {
        "osx-x64": ["set EntryPoint to stat$INODE64"],
        "linux-arm": ["set EntryPoint to stat64"],
    }


def test_the_printed_waivers_make_it_green(cli, assembly, libraries, write):
    options = (
        assembly,
        "--header",
        write(OWN, "a.h"),
        "--library",
        libraries / "liba.so",
        "--target",
        "win-x86,linux-x64",
    )
    spec = write(cli("check", *options, "--format", "waivers").out)
    report = check_json(spec, *options)
    assert report["failures"] == []
    assert {each["check"] for each in report["waived"]} == {"header", "export"}


@pytest.mark.parametrize("name", ["z", "libz.so.1.2", "Z.DLL", "lib/libz.1.dylib", "x64\\z.dll"])
def test_a_library_has_many_spellings(name):
    assert library_key(name) == "z"


@pytest.mark.parametrize(
    ("supported", "unsupported", "ruled_out"),
    [
        ([], [], ""),
        (["Windows10.0.1", "macOS"], [], "linux android ios browser"),
        ([], ["browser", "windows7.0"], "browser"),
        (["windows10.0"], ["windows", "ios"], "ios"),
    ],
)
def test_os_platform_attributes(supported, unsupported, ruled_out):
    assert ruled_out_systems(supported, unsupported) == set(ruled_out.split())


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
