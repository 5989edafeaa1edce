"""Reading headers for each target, and what a header check says around its rules."""

import os
from pathlib import Path

import pytest

from layoutcalc.interop.c.platform_files import holds_this_machines_libc, is_installed_library, is_this_machines_libc
from layoutcalc.interop.c.triples import is_for
from layoutcalc.model.platforms import TARGETS
from tests.binding_support import check_json, zig
from tests.conftest import program
from tests.support import HOST, on_linux_x64

SYSTEM_BINDINGS = """
[struct.Stat]
size = 144
fields = [
  "ulong Device, Inode, Links", "uint Mode, User, Group", "ulong SpecialDevice", "long Size, BlockSize, Blocks",
  "long AccessSeconds, AccessNanos, WriteSeconds, WriteNanos, ChangeSeconds, ChangeNanos",
]
[struct.epoll_event]
pack = 4
fields = ["uint events", "ulong data"]
[struct.Address6]
fields = ["ushort sin6_family, sin6_port", "uint sin6_flowinfo", "fixed byte sin6_addr[16]", "uint sin6_scope_id"]
[expect.Address6]
c_type = "struct sockaddr_in6"
"""
ONE_INT = "struct.S.fields = ['int a']"


@pytest.fixture(autouse=True)
def _needs_the_extra():
    zig()


@pytest.fixture
def check(cli, write):
    def run(header, spec=ONE_INT, *options, name="a.h"):
        return cli("check", write(spec), "--header", write(header, name), *options)

    return run


@pytest.fixture
def without_the_extra(monkeypatch):
    for module in ("clang", "reader", "system_headers"):
        monkeypatch.setattr(f"layoutcalc.interop.c.{module}.bundle", lambda: None)


def test_the_text_names_every_fault_and_shows_both_sides(check):
    header = "typedef struct { _Bool on; short n; float ratio; long long total; } s;"
    run = check(header, 'struct.S.fields = ["bool on", "short n", "int ratio", "int total"]', "--target", "linux-x64")
    subject = "spec.toml:1: struct S on linux-x64 net10.0:"
    assert run.out.splitlines() == [
        f"{subject} `on` (bool, 4 at offset 0) diverges from C's `on` (_Bool, 1 at offset 0)",
        "  likely cure: this bool marshals as 4 bytes and C's is 1; add",
        "    [MarshalAs(UnmanagedType.U1)], or use byte",
        f"{subject} `ratio` (int, 4 at offset 8) diverges from C's `ratio` (float, 4 at offset 4)",
        "  likely cure: C has a floating-point number here; use float",
        f"{subject} `total` (int, 4 at offset 12) diverges from C's `total` (long long, 8 at offset 8)",
        "  likely cure: C's long long takes 8, not 4; use long",
        "  offset size  .NET, 16 bytes            offset size  C, 16 bytes",
        "       0    4  bool on                        0    1  _Bool on",
        "       4    2  short n                        2    2  short n",
        "       8    4  int ratio                      4    4  float ratio",
        "      12    4  int total                      8    8  long long total",
    ]


def test_a_long_struct_is_shown_around_its_fault(check):
    names = [f"f{number}" for number in range(100)]
    fields = [f"{'float' if name == 'f50' else 'int'} {name}" for name in names]
    rows = check(f"struct S {{ int {', '.join(names)}; }};", f"struct.S.fields = {fields}").out.splitlines()[3:]
    assert [each.split()[-1] for each in rows] == ["...", *names[30:70], "..."]


@on_linux_x64
def test_the_c_library_of_each_target(check):
    header = "#include <sys/stat.h>\n#include <sys/epoll.h>\n#include <netinet/in.h>"
    assert check(header, SYSTEM_BINDINGS).err == "ok: 3 types compared with C on linux-x64 net10.0\n"
    assert "set Pack = 4" in check(header, SYSTEM_BINDINGS.replace("pack = 4", "")).out
    failures = check_json("spec.toml", "--header", "a.h", "--target", "linux-arm64")["failures"]
    assert {each["type"] for each in failures} == {"Stat"}


def test_a_system_header_is_named_in_angle_brackets(write):
    spec = write('struct.timeval.fields = ["long tv_sec", "long tv_usec"]')
    failures = check_json(spec, "--header", "<sys/time.h>", "--target", "linux-arm64,linux-arm,osx-x64")["failures"]
    wrong = {(each["target"], each["field"]) for each in failures}
    assert wrong == {("linux-arm", "tv_sec"), ("linux-arm", "tv_usec"), ("osx-x64", "tv_usec")}


def test_a_windows_header_sees_msvc_and_any_letter_case(check):
    header = """#include <StdIO.h>
    #if defined _MSC_VER && !defined __GNUC__
    struct S { long double a; FILE *log; };
    #endif
    struct Fast { int_fast16_t n; };
    struct Holder { struct Fast held[2]; };"""
    spec = "struct.S.fields = ['double a', 'nint log']\nstruct.Fast.fields = ['int n']\nstruct.Holder.fields = []"
    run = check(f"#include <stdint.h>\n{header}", spec, "--target", "win-x86", "--format", "json")
    assert [(each["type"], each["rule"]) for each in run.json["failures"]] == [
        ("Fast", "known_layout"),
        ("Holder", "known_layout"),
    ]
    assert run.json["coverage"]["types"]["compared"] == 3


def test_an_array_in_a_field_is_a_safe_array(check):
    header = "typedef struct { int n; } SAFEARRAY; struct Right { SAFEARRAY *a; }; struct Wrong { int *a; };"
    spec = "struct.Right.fields = ['int[] a']\nstruct.Wrong.fields = ['int[] a']"
    failures = check(header, spec, "--target", "win-x64", "--format", "json").json["failures"]
    assert [(each["type"], each["rule"]) for each in failures] == [("Wrong", "safe_array")]


@pytest.mark.parametrize("name", ["a.hpp", "a.h"])
def test_cpp(check, name):
    header = """namespace std { inline namespace __1 { struct string { char *p; }; struct array { int n; }; } }
    namespace geo {
      struct Base { int x; };
      class Derived : Base { static int count; long long y; int &at; std::array all; };
      struct Virtual { virtual ~Virtual(); int n; };
      struct Shared : virtual Base {};
      struct Text { std::string s; };
    }
    namespace other { struct Base { float x; }; }"""
    spec = """struct.Derived.fields = ["int x", "long y", "int* at", "int all"]
    struct.Virtual.fields = ["nint vtable", "int n"]
    struct.Shared.fields = ["nint table", "int x"]
    struct.Text.fields = ["nint s"]
    struct.Mine.fields = ["int x"]
    expect.Mine.c_type = "other::Base"
    """
    report = check(header, spec, "--target", "linux-arm64", "--format", "json", name=name).json
    assert {each["type"]: each["message"].rpartition(": ")[2] for each in report["failures"]} == {
        "Shared": "struct Shared has a virtual base class, whose place the compiler does not state",
        "Text": "the layout of std::string depends on the C++ library",
        "Mine": "`x` (int, 4 at offset 0) diverges from C's `x` (float, 4 at offset 0)",
    }
    assert report["coverage"]["types"]["compared"] == 5


def test_extended_types_and_any_script(check):
    header = """typedef float float3 __attribute__((ext_vector_type(3)));
    struct Größe { float3 länge; double _Complex wave; int *__ptr32 p; _Atomic int n; volatile short m[2][3]; };"""
    spec = "struct.'Größe'.fields = ['Vector4 länge', 'double re, im', 'uint p', 'int n', 'fixed short m[6]']"
    as_saved = f"\ufeff{header}".replace("\n", "\r\n")
    run = check(as_saved, f"{spec}\nstruct.'Größe'.size = 64", "--target", "win-x64", name="é d/a.h")
    assert run.err == "ok: 1 type compared with C on win-x64 net10.0\n"


def test_an_exported_header_matches_its_own_types(cli, write, recordings):
    """But for fixed buffers of bool or narrow char, which no header can match."""
    for name in ("marshaling", "explicit", "modern", "packing"):
        spec = recordings / f"random-1/{name}.toml"
        found = check_json(spec, "--header", write(cli("export", spec, "--to", "c").out, "exported.h"))["failures"]
        assert [each["message"] for each in found if each["check"] == "header" and each["rule"] != "whole_buffer"] == []


def test_it_never_passes_by_comparing_nothing(check):
    header = "struct Unrelated { int a; };"
    assert "declares none of the input's types" in check(header).out
    assert "did you mean `Unrelated`" in check(header, f"{ONE_INT}\nexpect.S.c_type = 'Unrelate'").out


def test_types_that_the_header_lacks_are_listed_or_fail(check):
    header = "typedef struct { void *f; } log_t;\n#ifdef _WIN32\nstruct W { int a; };\n#endif"
    spec = "[struct.Log]\nfields = ['nint f']\n[struct.W]\nfields = ['int a']"
    options = ("--target", "win-x64,osx-x64", "--format", "json")
    assert "(not in the header): W (on osx-x64" in check(header, spec, *options).err
    assert [each["type"] for each in check(header, spec, *options, "--type", "*").json["failures"]] == ["W"]


DOES_NOT, PASS_IT = "does not compile for linux-arm64:", "\n  pass what it needs with -I, -D or --cflag"
EXTRA = 'pip install ".[headers]" in layoutcalc\'s folder'
INSTALL = f"{EXTRA}, or install clang (`apt install clang`, `brew install llvm`), or name it with --cc"


@pytest.mark.parametrize(
    ("header", "options", "message"),
    [
        ("\nstruct S { nope a; };", [], f"a.h:2: {DOES_NOT} unknown type name 'nope'{PASS_IT}"),
        ("namespace n {\nnope a; }", [], f"a.h:2: {DOES_NOT} unknown type name 'nope'{PASS_IT}"),
        ("namespace n {}", ["--cflag=-std=c11"], f"a.h:1: {DOES_NOT} unknown type name 'namespace'{PASS_IT}"),
        (
            "int class;",
            ["--cflag=-xc++"],
            f"a.h:1: {DOES_NOT} declaration of anonymous class must be a definition{PASS_IT}",
        ),
        ('#include "gone.h"', [], f"a.h:1: {DOES_NOT} 'gone.h' file not found{PASS_IT}"),
        ("struct S { int a;", [], f"a.h:1: {DOES_NOT} expected ';' after struct{PASS_IT}"),
        ("", ["--cflag=-no-such"], f"a.h: {DOES_NOT} unknown argument: '-no-such'{PASS_IT}"),
        (
            "",
            ["--cflag=--target=x86_64-linux-gnu"],
            "layoutcalc: the flags make the compiler build for x86_64-unknown-linux-gnu, not for linux-arm64\n"
            "  leave out --cflag=--target and -m32; layoutcalc's own --target picks the machine",
        ),
        (
            "",
            ["--header", "gone.h"],
            "gone.h: is not a file\n"
            "  give the path of a C header or, for one of the system's, write it as '<windows.h>'",
        ),
        ("", ["--cc", "no-clang"], f"layoutcalc: headers need a C compiler, and no-clang was not found\n  {INSTALL}"),
        (
            "#include <stdio.h>",
            ["--target", "android-arm64"],
            f"a.h:1: does not compile for android-arm64: 'stdio.h' file not found{PASS_IT}; "
            "for the system headers of android-arm64, use --cflag=--sysroot=FOLDER",
        ),
    ],
)
def test_bad_input(check, header, options, message):
    run = check(header, ONE_INT, *options, *([] if "--target" in options else ["--target", "linux-arm64"]))
    assert (run.code, run.err) == (2, f"{message}\n")


def test_a_header_in_utf_16(check):
    assert check("struct S;".encode("utf-16")).err.endswith("not supported\n  save it as UTF-8\n")


def test_gcc_is_refused(check):
    assert check("", ONE_INT, "--cc", program("gcc")).err.splitlines() == [
        "layoutcalc: gcc is not clang, the only compiler that layoutcalc reads",
        f"  leave --cc out, or name a clang; to get one, {EXTRA}",
    ]


@pytest.mark.parametrize("variable", ["CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH"])
def test_the_environments_folders_serve_only_this_machine(check, write, monkeypatch, variable):
    monkeypatch.setenv(variable, str(write("struct S { int a; };", "host/own.h").parent.absolute()))
    targets = (HOST, "linux-arm")
    assert [check("#include <own.h>", ONE_INT, "--target", each).code for each in targets] == [0, 2]


def test_a_header_that_only_mingw_compiles(check):
    header = "#ifndef __MINGW64__\n#error\n#endif\nstruct In { int b; }; struct S { long double a; struct In; };"
    assert check(header, "struct.S.fields = ['double a', 'int b']", "--target", "win-x64").code == 0


def test_the_cpp_library_of_another_target(check):
    header = "#include <array>\n#include <cstdint>\nstruct S { std::array<std::int32_t, 1> a; };"
    assert check(header, ONE_INT, "--target", "osx-arm64", name="a.hh").code == 0


@on_linux_x64
def test_this_machines_libc_never_serves_another_target(check, write, monkeypatch):
    header = "#include <sys/types.h>\nstruct S { long a; };"
    folders = ("-I", "/usr/include", "-I", "/usr/include/x86_64-linux-gnu")
    monkeypatch.setenv("CPATH", "/usr/include")
    assert check(header, ONE_INT, *folders, "--target", "linux-arm").code == 0
    assert "this machine's C library" in check('#include "/usr/include/paths.h"', ONE_INT, "--target", "osx-x64").err


def test_a_sysroot_is_used_alone(check, write):
    write("typedef int own;", "root/usr/include/stdio.h")
    options = ("--target", "linux-arm64", "--cflag=--sysroot=root")
    assert check("#include <stdio.h>\nstruct S { own a; };", ONE_INT, *options).code == 0
    assert "'stdlib.h' file not found" in check("#include <stdlib.h>", ONE_INT, *options).err


def test_the_extra_needs_no_other_compiler(check, monkeypatch):
    monkeypatch.setenv("PATH", "")
    assert check("#include <stdint.h>\nstruct S { int32_t a; };", ONE_INT, "--target", "win-x64,linux-x64").code == 0


def test_without_the_extra_only_the_compilers_own_headers_serve(check, clang, without_the_extra):
    target = ("--target", "osx-arm64")
    assert check("#include <stdint.h>\nstruct S { int32_t a; };", ONE_INT, *target).code == 0
    assert EXTRA in check("#include <stdio.h>", ONE_INT, *target).err
    refused = check("#include <stdint.h>\nstruct S { int_fast16_t a; };", ONE_INT, *target)
    assert "`int_fast16_t` depends on the target's C library" in refused.err


def test_without_a_compiler_it_says_what_to_install(check, monkeypatch, without_the_extra):
    monkeypatch.setenv("PATH", "")
    run = check("")
    assert run.code == 2
    assert run.err == f"layoutcalc: headers need a C compiler, and none was found\n  {INSTALL}\n"


@pytest.mark.parametrize("rest", ["struct S { int a; };", '#include "gone.h"'])
def test_no_output_replaces_an_included_header(check, write, rest):
    inner = write("/* kept */", "inner.h")
    run = check(f'#include "inner.h"\n{rest}', ONE_INT, "--output", inner)
    assert (run.code, inner.read_text()) == (2, "/* kept */")


@on_linux_x64
def test_a_backslash_in_a_path_hides_no_header(check, write):
    inner = write("struct S { int a; };", "a\\b/inner.h")
    assert check("#include <inner.h>", ONE_INT, "-I", inner.parent, "--output", inner).code == 2


def test_the_spec_holds_the_set_up(cli, write):
    write("typedef WIDTH number;", "native/include/number.h")
    write('#include "number.h"\nenum E { A }; struct S { number a; enum E e; };', "native/a.h")
    spec = """targets = ["win-x64", "linux-arm64", "linux-arm"]
    struct.S.fields = ["short a", "byte e"]
    [c]
    headers = ["a.h"]
    include_dirs = ["include"]
    defines = ["WIDTH=int"]
    [c.target.linux]
    defines = ["WIDTH=short"]
    flags = ["-fshort-enums"]
    [c.target.Linux-Arm]
    defines = ["WIDTH=char"]
    """
    failures = check_json(write(spec, "native/spec.toml"))["failures"]
    assert {(each["target"], each["field"]) for each in failures} == {
        ("win-x64", "a"),
        ("win-x64", "e"),
        ("linux-arm", "a"),
    }


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("[c]\ndefines = ['A']", "names no headers and no libraries"),
        ("[c.target.ios]\nheaders = ['a.h']", "[c] has nothing for"),
        ("[c.target.windows]", "choose from win, win-x64"),
        ("[c.win-x64]", "write it as [c.target.win-x64]"),
        ("[c]\ntarget = 'win-x64'", "`target` must be a table"),
        ("[c]\nheaders = ['a.h']\nflags = ['-fplugin=x.so']", "pass it with --cflag"),
    ],
)
def test_a_bad_set_up(cli, write, table, message):
    run = cli("check", write(f"{ONE_INT}\n{table}"))
    assert run.code == 2
    assert message in run.err


@pytest.mark.parametrize(
    ("path", "is_library", "is_libc"),
    [
        ("/usr/include/sqlite3.h", True, False),
        ("/usr/local/include/SDL2/SDL.h", True, False),
        ("/usr/include/x86_64-linux-gnu/curl/curl.h", True, False),
        ("/usr/include/x86_64-linux-gnu/bits/types.h", False, True),
        ("/usr/include/stdio.h", False, True),
        ("/SDKs/MacOSX.sdk/usr/include/mach/mach.h", False, False),
    ],
)
def test_an_installed_library_is_not_the_system(path, is_library, is_libc):
    assert (is_installed_library(path), is_this_machines_libc(path)) == (is_library, is_libc)
    assert not holds_this_machines_libc(Path(os.sep, "usr/include/SDL2"))


def test_a_triple_suits_only_its_own_target():
    triples = {"i686-pc-windows-msvc19.33.0": "win-x86", "armv7-unknown-linux-gnueabihf": "linux-arm"}
    triples |= {"x86_64-apple-darwin22": "osx-x64", "arm64-apple-ios7.0.0": "ios-arm64"}
    triples |= {"arm64-apple-macosx13.0.0": "osx-arm64", "aarch64-unknown-linux-android21": "android-arm64"}
    for triple, name in triples.items():
        assert [each.name for each in TARGETS.values() if is_for(triple, each)] == [name]
