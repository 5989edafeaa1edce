"""What surrounds the rules: scope, Windows, C++ and WebAssembly."""

import pytest

from layoutcalc.model.methods import ruled_out_systems
from tests.binding_support import by_function, check_json, compile_with_generators, skipped, zig

CODE = """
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
    static class Native {
        [DllImport("another")] static extern int elsewhere();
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


@pytest.fixture(scope="module")
def assembly(dotnet, tmp_path_factory):
    zig()
    return compile_with_generators(dotnet, tmp_path_factory.mktemp("assembly"), CODE)


def test_source_cannot_show_what_a_custom_marshaller_does(write):
    code = """using System.Runtime.InteropServices;
    static partial class Native {
        [LibraryImport("a", StringMarshallingCustomType = typeof(M), StringMarshalling = StringMarshalling.Custom)]
        static partial void f(string a);
    }"""
    (failure,) = check_json(write(code, "a.cs"), "--header", write("void f(char *);", "a.h"))["failures"]
    assert failure["message"].endswith(": only the built assembly shows what its marshaller hands to C")
    assert failure["details"][0] == "likely cure: check the assembly"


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
    "member",
    [
        'static extern int Version { [DllImport("a")] get; }',
        '[DllImport("a")] public static extern explicit operator int(Native it);',
        'extension(int) { [DllImport("a")] public static extern int Scale(int by); }',
    ],
)
def test_an_import_that_is_not_read_from_source_cannot_pass(cli, write, member):
    code = f'using System.Runtime.InteropServices; class Native {{ [DllImport("a")] static extern int f(); {member} }}'
    run = cli("check", write(code, "a.cs"), "--header", write("int f(void);", "a.h"))
    assert (run.code, "a.cs:1: an import in such a member is not read from source" in run.err) == (2, True)
