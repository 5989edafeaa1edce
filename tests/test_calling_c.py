"""Calls compiled C through each binding: what `check` passes must work, and what it fails must be able to break."""

# ruff: noqa: E501 - a case reads best on one line

import json
import subprocess
from typing import NamedTuple

import pytest

from tests.binding_support import check_json, compile_with_generators, declared, joined, name_of
from tests.conftest import program
from tests.support import on_linux_x64

pytestmark = on_linux_x64


class Call(NamedTuple):
    name: str
    c: str
    dotnet: str
    works: str
    """The body of a method that says whether the call did its job."""
    beside: str = ""


C = """
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <wchar.h>
char *strdup(const char *);
typedef struct { float x, y; } pt;
typedef struct session session;
"""
DOTNET = """
struct Pt { public float X, Y; }
[StructLayout(LayoutKind.Sequential)] class PtClass { public float X, Y; }
class Owned : SafeHandle {
    public Owned(nint value) : base(0, false) => SetHandle(value);
    public override bool IsInvalid => false;
    protected override bool ReleaseHandle() => true;
}
"""
# The ABI lets a function leave anything in the rest of the register, as optimized code does.
DIRTY_FALSE = '__attribute__((naked)) bool @(void) { __asm__("movl $0x100, %eax; ret"); }'
FLAGS = "typedef struct { int32_t on, dirty; } t@; void @(t@ *s) { s->on = 0; s->dirty = 1; }"
BOOLS = "struct S@ { public bool on, dirty; }"

PASSED = [
    Call("signedness", "uint32_t @(uint32_t a) { return a - 1; }", "int @(int a)", "return @(0) == -1;"),
    Call("ignored_result", "int64_t @(int *a) { return *a = 7; }", "void @(out int a)", "@(out var a); return a == 7;"),
    Call("bool_argument", "int @(bool a, bool b) { return a * 2 + b; }", "int @(bool a, bool b)", "return @(true, false) == 2;"),
    Call("narrower_argument", "int @(int a) { return a; }", "int @(short a)", "return @(-5) == -5;"),
    Call("small_enum", "int @(uint8_t a) { return a; }", "int @(E@ a)", "return @(E@.A) == 200;", "enum E@ { A = 200 }"),
    Call("one_byte_bool", DIRTY_FALSE, "[return: MarshalAs(UnmanagedType.U1)] bool @()", "return !@();"),
    Call("handle", "session *@(session *a) { return a; }", "nint @(Owned a)", "return @(new Owned(1 << 20)) == 1 << 20;"),
    Call("file_descriptor", "int @(int a) { return a; }", "int @(Owned a)", "return @(new Owned(-1)) == -1;"),
    Call("void_pointer", "void @(void *a) { memset(a, 0, 8); }", "void @(ref Pt a)", "var a = new Pt { Y = 1 }; @(ref a); return a.Y == 0;"),
    Call("value_as_bytes", "int @(const char *a, int n) { return a[n - 1]; }", "int @(in int a, int n)", "return @(9 << 24, 4) == 9;"),
    Call("row_of_numbers", "float @(const float *a) { return a[1]; }", "float @(in Pt a)", "return @(new Pt { Y = 3 }) == 3;"),
    Call("vector_for_struct", "pt @(pt a) { return (pt){a.y, a.x}; }", "Vector2 @(Pt a)", "return @(new Pt { X = 1, Y = 2 }) == new Vector2(2, 1);"),
    Call("class_by_pointer", "float @(pt *a) { return a->y; }", "float @(PtClass a)", "return @(new PtClass { Y = 4 }) == 4;"),
    Call("union_member", "int @(union { int *a; pt *b; } u) { return *u.a; }", "int @(int* a)", "int a = 5; return @(&a) == 5;"),
    Call("marshaled_struct", FLAGS, "void @(ref S@ a)", "S@ a = default; @(ref a); return !a.on && a.dirty;", BOOLS),
    Call("owned_string", 'char *@(void) { return strdup("hi"); }', "string @()", 'return @() == "hi";'),
    Call("variadic_integers", "int @(int a, ...) { va_list v; va_start(v, a); return va_arg(v, int); }", "int @(int a, int b)", "return @(0, 6) == 6;"),
    Call("hresult", "int32_t @(double *a) { *a = 2.5; return 0; }", "(PreserveSig = false) double @()", "return @() == 2.5;"),
    Call("unread_result", "int @(void (*f)(int)) { f(3); return 1; }", "int @(D@ f)", "int seen = 0; return @(a => seen = a) == 1 && seen == 3;", "delegate int D@(int a);"),
]  # fmt: skip

FAILED = [
    Call("default_bool", DIRTY_FALSE, "bool @()", "return !@();"),
    Call("narrow_argument", "int @(int64_t a) { return a < 0; }", "int @(int a)", "return @(-1) == 1;"),
    Call("wide_argument", "int @(volatile uint16_t a) { return a; }", "int @(int a)", "return @(70000) == 70000;"),
    Call("narrow_result", "long @(void) { return 1L << 32; }", "int @()", "return @() != 0;"),
    Call("wide_result", "int @(int a) { return a; }", "long @(int a)", "return @(-1) == -1;"),
    Call("no_result", "void @(int *a) { *a = 1; }", "int @(out int a)", "return @(out _) == 1;"),
    Call("float_for_double", "double @(double a) { return a + 1; }", "float @(float a)", "return @(1) == 2;"),
    Call("int_for_float", "int @(float a) { return a; }", "int @(int a)", "return @(41) == 41;"),
    Call("short_of_one", "int @(int a, int b) { return b; }", "int @(int a)", "return @(1) == 12345;"),
    Call("narrow_pointee", "void @(size_t *a) { *a = 0; }", "void @(int* a)", "int* a = stackalloc[] { 1, 1 }; @(a); return a[1] == 1;"),
    Call("wrong_stride", "double @(const double *a) { return a[1]; }", "double @(float[] a)", "return @([1, 2, 3, 4]) == 2;"),
    Call("one_level_short", "void @(pt **a) { static pt one = {1, 2}; *a = &one; }", "void @(out Pt a)", "@(out var a); return a.Y == 2;"),
    Call("wide_text", "int @(const wchar_t *a) { return a[0]; }", "(CharSet = CharSet.Unicode) int @(string a)", "return @(\"ab\") == 'a';"),
    Call("variadic_float", "double @(int a, ...) { va_list v; va_start(v, a); return va_arg(v, double); }", "double @(int a, float b)", "return @(0, 6) == 6;"),
    Call("other_registers", "float @(pt a) { return a.y; }", "float @(S@ a)", "S@ a = default; ((float*)a.raw)[1] = 77; return @(a) == 77;", "unsafe struct S@ { public fixed byte raw[8]; }"),
    Call("managed_bytes", FLAGS, "void @(S@* a)", "S@* a = stackalloc S@[4]; @(a); return !a->on && a->dirty;", BOOLS),
    Call("callback_argument", "void @(void (*f)(int64_t)) { f(1L << 32); }", "void @(D@ f)", "long seen = 0; @(a => seen = a); return seen != 0;", "delegate void D@(int a);"),
    Call("constant", "enum e@ { @_READ = 1, @_WRITE }; int @(enum e@ a) { return a == @_WRITE; }", "int @(E@ a)", "return @(E@.Write) == 1;", "enum E@ { Read = 1, Write = 3 }"),
    Call("returned_array", "int *@(void) { return 0; }", "int[] @()", "return @() == null;"),
    Call("static_function", "static int @(void) { return 1; }", "int @()", "return @() == 1;"),
    Call("missing_ref", "float @(const pt *a) { return a->y; }", "float @(Pt a)", "return @(new Pt { Y = 8 }) == 8;"),
    Call("lent_string", 'const char *@(void) { return "hi"; }', "string @()", 'return @() == "hi";'),
    Call("lent_class", "const pt *@(void) { static const pt one[2] = {{1, 2}, {3, 4}}; return one + 1; }", "PtClass @()", "return @().Y == 4;"),
    Call("lent_field", 'void @(struct { const char *name; } *a) { a->name = "hi"; }', "void @(out S@ a)", '@(out var a); return a.name == "hi";', "struct S@ { public string name; }"),
]  # fmt: skip
CALLS = [*PASSED, *FAILED]

MAIN = """
static void Main(string[] first) {
    Func<bool>[] all = [%s];
    for (int at = int.Parse(first[0]); at < all.Length; at++) {
        try { Console.WriteLine(all[at]()); } catch (Exception) { Console.WriteLine(false); }
    }
}
"""


@pytest.fixture(scope="module")
def built(dotnet, tmp_path_factory):
    folder = tmp_path_factory.mktemp("calls")
    source = folder / "a.c"
    source.write_text(C + joined(CALLS, lambda call: call.c))
    subprocess.run([program("clang"), "-w", "-O1", "-shared", "-fPIC", source, "-o", folder / "liba.so"], check=True)
    members = joined(CALLS, lambda call: f"{declared(call.dotnet)}\nstatic bool Try_@() {{ {call.works} }}")
    main = MAIN % ", ".join(f"Try_{name_of(number)}" for number in range(len(CALLS)))
    code = f"{DOTNET}{joined(CALLS, lambda call: call.beside)}\nstatic unsafe class Native {{\n{members}{main}}}"
    assembly = compile_with_generators(dotnet, folder, code, kind="exe")
    framework = {"name": "Microsoft.NETCore.App", "version": dotnet.library.name}
    assembly.with_suffix(".runtimeconfig.json").write_text(json.dumps({"runtimeOptions": {"framework": framework}}))
    return assembly, source


@pytest.fixture(scope="module")
def worked(dotnet, built):
    """A call that takes the process down has not worked, and the rest go on in a new one."""
    results = []
    while len(results) < len(CALLS):
        done = dotnet.run(built[0], str(len(results)))
        results += [line == "True" for line in done.stdout.split()] + [False] * bool(done.returncode)
    return results


@pytest.fixture(scope="module")
def findings(built):
    return " ".join(each["message"] for each in check_json(built[0], "--header", built[1])["failures"])


@pytest.mark.parametrize("call", CALLS, ids=lambda call: call.name)
def test_the_verdict_is_what_happens(worked, findings, call):
    number = CALLS.index(call)
    assert (name_of(number) not in findings, worked[number]) == (call in PASSED, call in PASSED)
