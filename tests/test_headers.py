import pytest

from layoutcalc.model.platforms import choose_platforms
from tests.support import on_linux_x64

TARGETS = {each.target.name: each.target for each in choose_platforms(["all"])}
UNIX = {name for name, target in TARGETS.items() if not target.is_windows}
EXPLICIT = "layout = 'explicit'"
UNION_FIELDS = "[FieldOffset(0)] int tag; [FieldOffset(%d)] int i; [FieldOffset(8)] double d"
INCLUDES = "#include <stdbool.h>\n#include <stdint.h>\n#include <wchar.h>\n"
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


@pytest.fixture
def check(cli, write, clang):
    def run(fields, members, *options, keys="", before=""):
        header = write(
            f"{INCLUDES}{before}\ntypedef struct {{ {members} }} It;",
            "it.h",
        )
        spec = write(
            f"[struct.It]\n{keys}\nfields = {fields.split('; ')}\n[struct.Inner]\nfields = ['bool on', 'int n']"
        )
        done = cli("check", spec, "--header", header, "--format", "json", *(options or ("--target", "all")))
        assert done.code == bool(done.json["failures"]), done.err
        return done.json["failures"]

    return run


@pytest.mark.parametrize(
    ("fields", "members", "keys", "before", "targets", "cure"),
    [
        ("bool on; int n", "bool on; int n;", "", "", set(TARGETS), "UnmanagedType.U1"),
        ("int a; int b", "long a; int b;", "", "", UNIX - {"linux-arm"}, "CLong"),
        ("long a", "long a;", "", "", set(TARGETS) - UNIX | {"linux-arm"}, "CLong"),
        ("char a; int b", "wchar_t a; int b;", "charset = 'unicode'", "", UNIX, "wchar_t"),
        ("byte a; int b", "uint8_t a; int32_t b;", "", "#pragma pack(1)", set(TARGETS), "Pack = 1"),
        ("int a; byte b", "int32_t a; uint8_t b;", "", "#pragma pack(1)", set(TARGETS), "Pack = 1"),
        ("byte a; int b", "uint8_t a; int32_t b;", "pack = 1", "", set(TARGETS), "remove Pack"),
        ("int a", "void *a;", "", "", set(TARGETS) - {"win-x86", "linux-arm"}, "nint"),
        ("int b; int a", "int a, b;", "", "", set(TARGETS), "out of order"),
        ("int a", "float a;", "", "", set(TARGETS), "floating-point"),
        ("fixed byte a[6]; int b", "char a[8]; int b;", "", "", set(TARGETS), "8 elements"),
        ("byte a; int c", "char a, b; int c;", "", "", set(TARGETS), "add the field"),
        ("fixed bool v[4]", "bool v[4];", "", "", set(TARGETS), "only the first element"),
        ("string name", "char name[8];", "", "", set(TARGETS), "in place"),
        ("string name", "const wchar_t *name;", "", "", set(TARGETS), "no single declaration"),
        ("[MarshalAs(ByValTStr, SizeConst = 8)] string s", "char *s;", "", "", set(TARGETS), "holds a pointer"),
        ("fixed char v[16]", "char v[16];", "charset = 'unicode'", "", set(TARGETS), "use byte"),
        ("byte a; byte b; int n", "unsigned a:1, b:1; int n;", "", "", set(TARGETS), "bit fields"),
        ("byte bits; int n", "unsigned a:4, c:12; int n;", "", "", set(TARGETS), "add the field"),
        ("fixed double m[2]", "float m[4];", "", "", set(TARGETS), "takes 4, not 8"),
        ("double p", "struct { float x, y; } p;", "", "", set(TARGETS), "several members"),
        ("int y; int x", "struct { int x, y; } at;", "", "", set(TARGETS), "out of order"),
        ("int m_height; int m_width", "int width, height;", "", "", set(TARGETS), "out of order"),
        ("double d; int a; int b", "double d; int a;", "", "", set(TARGETS), "fills a gap"),
        ("int i; float f", "union { int i; float f; };", "", "", set(TARGETS), "union"),
        ("byte a; float v", "char a; _Alignas(16) float v;", "", "", set(TARGETS), "aligns it further"),
        (UNION_FIELDS % 4, "int tag; union { int i; double d; } u;", EXPLICIT, "", set(TARGETS), "FieldOffset to 8"),
        ("Inner x", "struct { bool flag; int count; } y;", "", "", set(TARGETS), "U1"),
    ],
)
def test_a_mismatch_is_caught_on_just_the_targets_where_it_is_one(check, fields, members, keys, before, targets, cure):
    failures = check(fields, members, keys=keys, before=before)
    assert {each["target"] for each in failures} == targets
    assert all(cure in each["details"][0] for each in failures)


@pytest.mark.parametrize(
    ("fields", "members", "keys"),
    [
        ("[MarshalAs(U1)] bool on; CLong n; nuint size", "bool on; long n; size_t size;", ""),
        ("bool on; char c", "bool on; uint16_t c;", "runtime_marshalling = false"),
        ("uint Flags; float X; float Y", "unsigned a:3, b:20; float at[2];", ""),
        ("fixed float top[4]; fixed float bottom[4]", "float rows[2][4];", ""),
        ("Guid id", "struct { uint32_t a; uint16_t b, c; uint8_t d[8]; } id;", ""),
        ("int kind; long value", "int kind; union { int i; int64_t l; };", ""),
        ("[MarshalAs(ByValTStr, SizeConst = 8)] string name; string more", "char name[8]; const char *more;", ""),
        ("int count", "int count; char data[];", ""),
        ("int count; fixed byte data[1]", "int count; char data[];", ""),
        ("double d; int a; int padding", "double d; int a;", ""),
        (UNION_FIELDS % 8, "int tag; union { int i; double d; } u;", EXPLICIT),
        ("[FieldOffset(0)] int a; [FieldOffset(4)] int b; [FieldOffset(0)] long all", "int a, b;", EXPLICIT),
    ],
)
def test_a_correct_binding_passes(check, fields, members, keys):
    assert check(fields, members, keys=keys) == []


def test_include_folders_and_defines_pass_through(check, write):
    write("typedef WIDTH number;", "include/number.h")
    assert check("short a", "number a;", "-I", "include", "-DWIDTH=short", before='#include "number.h"') == []


def test_the_text_shows_both_sides(cli, write, clang):
    spec = write('[struct.S]\nfields = ["bool on", "short n"]')
    shown = cli("check", spec, "--header", write("struct S { _Bool on; short n; };", "s.h")).out
    assert "`on` (bool, 4 at offset 0) diverges from C's `on` (_Bool, 1 at offset 0)" in shown
    assert shown.splitlines()[-1].split() == ["4", "2", "short", "n", "2", "2", "short", "n"]


@on_linux_x64
def test_real_system_headers(cli, write, clang):
    header = write("#include <sys/stat.h>\n#include <sys/epoll.h>\n#include <netinet/in.h>", "system.h")
    options = ("--header", header, "--cc", clang)
    passed = cli("check", write(SYSTEM_BINDINGS), *options)
    assert (passed.code, passed.out, passed.err) == (0, "", "ok: 3 types compared with C on linux-x64 net10.0\n")
    assert "set Pack = 4" in cli("check", write(SYSTEM_BINDINGS.replace("pack = 4", "")), *options).out
    assert cli("check", write(SYSTEM_BINDINGS.replace("Inode, Links", "Inode")), *options).code == 1


def test_exported_headers_match_their_own_types(cli, write, clang, recordings):
    """But for fixed buffers of bool or narrow char, which no header can match."""
    for name in ("marshaling", "explicit", "modern", "packing"):
        spec = recordings / f"random-1/{name}.toml"
        header = write(cli("export", spec, "--to", "c").out, "exported.h")
        found = cli("check", spec, "--header", header, "--format", "json").json["failures"]
        assert [
            each["message"] for each in found if each["check"] == "header" and "first element" not in each["details"][0]
        ] == []


def test_it_never_passes_by_comparing_nothing(cli, write, clang):
    header = write("struct Unrelated { int a; };", "other.h")
    assert cli("check", write("[struct.S]"), "--header", header).code == 1
    assert (
        "did you mean `Unrelated`"
        in cli("check", write("[struct.S]\n[expect.S]\nc_type = 'Unrelate'"), "--header", header).out
    )
    assert (
        "broken.h:1: does not compile"
        in cli("check", "spec.toml", "--header", write("struct S { nope a; };", "broken.h")).err
    )


def test_without_a_compiler_it_says_what_to_install(cli, write, monkeypatch):
    monkeypatch.setenv("PATH", "")
    monkeypatch.setattr("layoutcalc.interop.c.clang.bundle", lambda: None)
    run = cli("check", write("[struct.S]"), "--header", write("", "s.h"))
    assert run.code == 2
    assert "install clang" in run.err


def test_types_that_the_header_lacks_are_listed_or_fail(cli, write, clang):
    header = write(
        "#include <stdio.h>\ntypedef struct { FILE *f; } log_t;\n#ifdef _WIN32\nstruct W { int a; };\n#endif", "a.h"
    )
    spec = write("[struct.Log]\nfields = ['nint f']\n[struct.W]\nfields = ['int a']")
    options = ("--header", header, "--target", "win-x64,osx-x64", "--format", "json")
    assert "(not in the header): W (on osx-x64" in cli("check", spec, *options).err
    assert [each["type"] for each in cli("check", spec, *options, "--type", "*").json["failures"]] == ["W"]
