"""What holds for an assembly holds for its source, in the checks and the advice that lie above the readers."""

import pytest

import layoutcalc

INTEROP = "using System.Runtime.InteropServices;\n"
LOOSE = "public struct Loose { public byte A; public long B; public byte C; }\n"


def failures(write, code, header, **options):
    types = layoutcalc.load(write(INTEROP + code, "a.cs"))
    return types.check(headers=write(header, "a.h"), **options).failures


def test_set_last_error_needs_runtime_marshalling(write, clang):
    code = "[assembly: System.Runtime.CompilerServices.DisableRuntimeMarshalling]\n"
    code += 'class C { [DllImport("a", SetLastError = true)] static extern int f(); }'
    (failure,) = failures(write, code, "int f(void);")
    assert "SetLastError" in failure.message


@pytest.mark.parametrize(
    ("parameter", "passes"),
    [("Microsoft.Win32.SafeHandles.SafeFileHandle fd", True), ("[MarshalAs(UnmanagedType.AsAny)] object fd", False)],
)
def test_only_a_handle_may_stand_for_a_file_descriptor(write, clang, parameter, passes):
    code = f'class C {{ [DllImport("a")] static extern int f({parameter}); }}'
    assert (not failures(write, code, "int f(int fd);", target="linux-x64")) == passes


def test_clong_is_the_cure_under_native_aot_too(write, clang):
    code = 'class C { [DllImport("a")] static extern long f(); }'
    (failure,) = failures(write, code, "long f(void);", target="win-x64,linux-x64", runtime="net10.0-aot")
    assert "use CLong" in " ".join(failure.details)


@pytest.mark.parametrize(
    "use",
    [
        "unsafe class C { [UnmanagedCallersOnly] static void Export(Loose* it) { } }",
        "unsafe static class Table { static delegate* unmanaged[Cdecl]<Loose*, void> entry; }",
        "[UnmanagedFunctionPointer(CallingConvention.Cdecl)] delegate void Callback(ref Loose it);",
        '[ComImport, Guid("11111111-2222-3333-4444-555555555555")] interface IThing { Loose Get(); }',
    ],
)
@pytest.mark.parametrize("is_built", [False, True])
def test_what_native_code_calls_is_a_contract(write, request, use, is_built):
    def saves(code):
        text = INTEROP + LOOSE + code
        types = layoutcalc.load(request.getfixturevalue("compile_csharp")(text) if is_built else write(text, "a.cs"))
        return types.advice(types.layout("Loose")) is not None

    assert (is_built or saves("")) and not saves(use)


def test_pasted_and_exported_code_keep_every_attribute(cli, write):
    array = "[MarshalAs(UnmanagedType.SafeArray, SafeArraySubType = VarEnum.VT_I4)] int[] all"
    spec = f'struct.U = {{ extended = "cunion", fields = ["int a", "long b"] }}\nstruct.S.fields = ["{array}"]'
    exported = cli("export", write(spec), "--to", "csharp", "--runtime", "net11.0", "--target", "win-x64").out
    assert "[ExtendedLayout(ExtendedLayoutKind.CUnion)]" in exported and array.partition(" int")[0] in exported


@pytest.mark.parametrize(("name", "saves"), [("leftGamePad", True), ("paddle", True), ("cacheLinePad", False)])
def test_spacing_is_known_by_a_whole_word(name, saves):
    types = layoutcalc.loads(f'struct.S.fields = ["byte a", "long n", "Matrix4x4 {name}", "byte b"]')
    assert (types.advice(types.layout("S")) is not None) == saves


@pytest.mark.parametrize(
    ("code", "pasted"),
    [
        ("record struct S(byte A, long B, byte C = 3);", "record struct S(long B, byte A, byte C = 3);"),
        ("record struct S(byte A, long B = 1, byte C = 3);", "record struct S(long B, byte A, byte C = 3);"),
        ("struct S(in int n) : IMark { byte a = (byte)n; long b; byte c; }", "struct S(in int n) : IMark {"),
        ("struct S<T> where T : unmanaged { byte a; T b; byte c; }", "struct S<T> where T : unmanaged {"),
    ],
)
def test_a_pasted_heading_keeps_what_its_source_has(cli, write, code, pasted):
    source = write(f"{code} interface IMark {{ }}", "a.cs")
    assert pasted in cli("show", source, "--optimize", "--type", "S<long>" if "<T>" in code else "S").prose


def test_a_macro_that_only_sets_the_compiler_up_is_no_constant_of_the_header(write, clang):
    code = 'static class C { const int X86 = 0x14c; [DllImport("a")] static extern int f(); }'
    assert failures(write, code, "#include <stdio.h>\nint f(void);", target="win-x86") == []
