"""Imports beside their C prototypes, by the rule that decides them."""

# ruff: noqa: E501 - a case reads best on one line

from tests.binding_support import ALL, BITS_32, BITS_64, LONG_64, UNIX, WINDOWS, accepts, rejects

C = """
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#ifdef _WIN32
#define WINAPI __stdcall
typedef wchar_t TCHAR;
#else
#define WINAPI
typedef char TCHAR;
#endif
#ifdef __APPLE__
#define PREFIX "_"
#else
#define PREFIX
#endif
typedef struct { float x, y; } pt;
typedef struct { int64_t a, b, c; } big;
typedef struct { int id; const char *name; } named;
typedef struct session session;
typedef unsigned char BYTE;
"""
DOTNET = """
public struct Pt { public float X, Y; }
public struct Big { public long A, B, C; }
public struct Named { public int Id; public string Name; }
public struct Handle { public nint Value; }
public struct Nothing { }
[StructLayout(LayoutKind.Sequential)] public class PtClass { public float X, Y; }
public abstract class Owned() : SafeHandle(0, true);
"""
CDECL = "[UnmanagedFunctionPointer(CallingConvention.Cdecl)] public delegate"
STDCALL = "(CallingConvention = CallingConvention.StdCall)"
WINAPI = "(CallingConvention = CallingConvention.Winapi)"
WIDE = "(CharSet = CharSet.Unicode)"
U1 = "MarshalAs(UnmanagedType.U1)"
EIGHT = ", ".join(f"int a{number}" for number in range(8))
GENERATED = '[LibraryImport("a"%s), UnmanagedCallConv(CallConvs = [typeof(CallConvCdecl)])] %s static partial %s;'
MARSHALLING = "System.Runtime.InteropServices.Marshalling."
SYSTEM_V = {"linux-x64", "osx-x64"}
X86, APPLE = "win-x86", "osx-arm64"


def generated(signature, options="", attributes=""):
    return GENERATED % (
        options and f", StringMarshalling = StringMarshalling.{options}",
        f"{attributes} private",
        signature,
    )


CALLS = [
    accepts("same_count", "void @(int, double);", "void @(int a, double b)"),
    accepts("same_count", "void @();", "void @(int a)"),
    accepts("same_count", "int @(int, double *);", "(PreserveSig = false) double @(int a)"),
    accepts("same_count", "int @(int);", "(PreserveSig = false) void @(int a)"),
    rejects("same_count", "void @(int, char **);", "void @(float a)", "it has 1 parameter, and C's has 2", "C takes (int, char **)"),
    rejects("same_count", "void @(void);", "void @(int a, int b)", "it has 2 parameters, and C's has 0", "in C: void @()"),
    rejects("same_count", "const char *@(int, ...);", "nint @()", "C's has at least 1", "in C: const char *@(int, ...)"),
    rejects("same_count", "void @(int\n#ifdef _WIN32\n, int\n#endif\n);", "void @(int a)", "the number of parameters is 2 on win-x64", on=WINDOWS),
    accepts("same_convention", "void WINAPI @(int);", f"{WINAPI} void @(int a)"),
    accepts("same_convention", "int @(void);", f"{STDCALL} int @()"),
    accepts("same_convention", "void __thiscall @(void *);", "(CallingConvention = CallingConvention.ThisCall) void @(nint a)"),
    rejects("same_convention", "void @(int);", f"{WINAPI} void @(int a)", "it is stdcall, and C's is cdecl", "set CallingConvention.Cdecl", on=X86),
    rejects("same_convention", "void WINAPI @(int);", "void @(int a)", "CallingConvention.StdCall", "CallConvStdcall", on=X86),
    rejects("same_convention", "big @(void);", f"{STDCALL} Big @()", on=X86),
    rejects("same_convention", "void __fastcall @(void);", "void @()", ".NET has no fastcall", on=X86),
    rejects("same_convention", "void @(void (*)(int));", "void @(D@ f)", "add [UnmanagedFunctionPointer(CallingConvention.Cdecl)]", beside="public delegate void D@(int a);", on=X86),
    rejects("same_convention", "void @(void (*)(int));", "void @(delegate* unmanaged<int, void> f)", "use unmanaged[Cdecl]", on=X86),
    rejects("same_convention", "void @(void (WINAPI *)(int));", "void @(delegate*<int, void> f)", "it is managed, and C's is cdecl", "use delegate* unmanaged[Stdcall]"),
    accepts("variadic_call", "int @(const char *, ...);", "int @(string a)"),
    accepts("variadic_call", "int @(int, ...);", f"int @({EIGHT}, nint real)"),
    rejects("variadic_call", "int @(int, ...);", f"int @({EIGHT})", "on the stack", "export a wrapper", on=APPLE),
    rejects("variadic_call", "int @(int, ...);", "int @(int a, float b)", "reads a double"),
    rejects("variadic_call", "int @(int, ...);", "int @(int a, double b)", "floating-point", on=ALL - {X86, "linux-arm64"}),
    rejects("variadic_call", "int @(int, int, int, int, ...);", "int @(int a, int b, int c, int d, double e)", on=ALL - {X86, "win-x64", "linux-arm64"}),
    rejects("variadic_call", "int @(double, ...);", "int @(double a)", on={"linux-arm", "win-arm64"}),
    rejects("variadic_call", "double @(int, ...);", "double @(int a)", on="linux-arm"),
    rejects("variadic_call", "int @(int, ...);", f"{WINAPI} int @(int a, __arglist)", "only on Windows", on=UNIX),
    accepts("unread_result", "void @(void (*)(void));", "void @(D@ f)", f"{CDECL} int D@();"),
    rejects("unread_result", "void @(void (*)(void));", "void @(D@ f)", "in the callback, the result is float", beside=f"{CDECL} float D@();", by="has_a_value"),
]  # fmt: skip

VALUES = [
    accepts("ignored_result", "int64_t @(void);", "void @()"),
    rejects("ignored_result", "double @(void);", "void @()", "return double", on=X86, by="has_a_value"),
    rejects("ignored_result", "big @(void);", "void @()", "C needs a result", "return the struct", by="has_a_value"),
    rejects("ignored_result", "struct { int a, b; } @(void);", "void @()", on="linux-arm", by="has_a_value"),
    rejects("ignored_result", "struct { char a[3]; } @(void);", "void @()", on={X86, "win-x64"}, by="has_a_value"),
    rejects("ignored_result", "struct { double a[2]; } @(void);", "void @()", on={X86, "win-x64"}, by="has_a_value"),
    rejects("ignored_result", "struct { double a[4]; } @(void);", "void @()", on={X86, "win-x64", "linux-x64", "osx-x64"}, by="has_a_value"),
    rejects("ignored_result", "struct { float a[5]; } @(void);", "void @()", by="has_a_value"),
    rejects("ignored_result", "struct { float a; double b; } @(void);", "void @()", on={X86, "win-x64", "linux-arm"}, by="has_a_value"),
    accepts("has_a_value", "void @(void);", "void @()"),
    rejects("has_a_value", "void @(void);", "int @()", "the result is int for C's void: C has no result", "return void"),
    rejects("has_a_value", "void @(int (*)(void));", "void @(D@ f)", "return int", beside=f"{CDECL} void D@();"),
    accepts("widened_argument", "void @(bool, int, int, int);", f"void @(bool a, [{U1}] bool b, short c, char d)"),
    accepts("widened_argument", "void @(bool (*)(void));", "void @(D@ f)", f"{CDECL} bool D@();"),
    rejects("widened_argument", "void @(int64_t);", "void @(bool a)", "marshals as 4 bytes and C's int64_t takes 8; use long", by="same_width"),
    rejects("widened_argument", "void @(wchar_t);", "void @(char a)", by="same_width"),
    rejects("widened_argument", "typedef uint16_t char16_t; void @(char16_t);", "void @(char a)", "use CharSet.Unicode", by="same_width"),
    rejects("widened_argument", "void @(int);", "void @(S@ a)", beside="public struct S@ { byte a; }", by="same_width"),
    rejects("widened_argument", f"void @({EIGHT}, int);", f"void @({EIGHT}, short b)", on=APPLE, by="same_width"),
    rejects("widened_argument", f"void @({EIGHT}, bool, bool);", f"void @({EIGHT}, bool b, bool c)", on=APPLE, by="same_width"),
    accepts("widened_argument", f"void @({EIGHT}, bool, int);", f"void @({EIGHT}, bool b, int c)"),
    accepts("small_enum", "void @(uint8_t);", "void @(E@ e)", "public enum E@ { A, B = 255 }"),
    accepts("small_enum", "enum { A_@ = 65535 } @(void);", "ushort @()"),
    rejects("small_enum", "void @(uint8_t);", "void @(E@ e)", beside="public enum E@ { A, B = 256 }", by="same_width"),
    rejects("small_enum", "enum { A_@ = -1 } @(void);", "byte @()", by="same_width"),
    rejects("small_enum", "int @(void);", "E@ @()", beside="public enum E@ : byte { A }", by="same_width"),
    rejects("small_enum", "void @(int);", "void @(E@ e)", beside="public enum E@ : long { A }", by="same_width"),
    rejects("small_enum", "void @(uint8_t *);", "void @(out E@ e)", beside="public enum E@ { A }", by="same_width"),
    accepts("file_descriptor", "void @(int);", "void @(Owned file)"),
    rejects("file_descriptor", "int @(void);", "Owned @()", on=BITS_64, by="same_width"),
    rejects("file_descriptor", "void @(int);", "void @(nint file)", on=BITS_64, by="same_width"),
    accepts("va_list_pointer", "void @(va_list, va_list);", "void @(nint a, sbyte* b)"),
    rejects("va_list_pointer", "void @(big);", "void @(nint a)", "it takes 8 bytes, and C's 24", "has several members", by="same_size"),
    accepts("can_be_marshaled", "void @(pt *, pt *);", "void @(PtClass a, [MarshalAs(UnmanagedType.LPStruct)] PtClass b)"),
    rejects("can_be_marshaled", "void @(pt *);", "void @(ref S@ a)", "cannot be marshaled", beside="[StructLayout(LayoutKind.Auto)] public struct S@ { float x, y; }"),
    rejects("can_be_marshaled", "int *@(void);", "int[] @()", "an array cannot be returned", "likely cure: use a pointer"),
    rejects("can_be_marshaled", "void @(pt);", "void @(System.Runtime.Intrinsics.Vector64<float> a)"),
    accepts("by_value_or_pointer", "void @(session *, session *, pt *, void *);", "void @(Owned a, Handle b, nint c, HandleRef d)"),
    accepts("by_value_or_pointer", "void @(size_t, intptr_t);", "void @(void* a, string b)"),
    accepts("by_value_or_pointer", "void @(const struct { int a; short b, c; char d[8]; } *);", "void @([MarshalAs(UnmanagedType.LPStruct)] Guid a)"),
    rejects("by_value_or_pointer", "void @(const pt *);", "void @(Pt a)", "C has a pointer here", "pass it with `ref`"),
    rejects("by_value_or_pointer", "void @(int64_t *);", "void @(long a)"),
    rejects("by_value_or_pointer", "void @(session *);", "void @(double a)"),
    rejects("by_value_or_pointer", "void @(struct { int64_t a; } *);", "void @(S@ a)", beside="public struct S@ { long a; }"),
    rejects("by_value_or_pointer", "pt *@(void);", "Pt @()", "use nint, or a pointer"),
    rejects("by_value_or_pointer", "void @(pt);", "void @(ref Pt a)", "C takes the value itself", "pass the struct by value"),
    rejects("by_value_or_pointer", "void @(pt);", "void @(PtClass a)", "make it a struct"),
    rejects("by_value_or_pointer", "void @(size_t);", "void @(int* a)", "use nuint, by value"),
    accepts("same_kind", "double @(float);", "double @(float a)"),
    rejects("same_kind", "void @(float);", "void @(int a)", "parameter `a` is int for C's float: C has a floating-point number here", "; use float"),
    rejects("same_kind", "void @(const uint32_t *);", "void @(float[] a)", "behind the pointer, C has an integer here", "cure: C has an integer here; use uint"),
    accepts("same_width", "void @(uint32_t, size_t, long, unsigned long);", "void @(int a, nint b, CLong c, CULong d)"),
    accepts("same_width", "bool @(void);", f"[return: {U1}] bool @()"),
    accepts("same_width", "void @(bool *);", "void @([MarshalAs(UnmanagedType.LPArray, ArraySubType = UnmanagedType.U1)] bool[] a)"),
    rejects("same_width", "void @(int64_t);", "void @(int a)", "it is 4 bytes, and C's is 8", "C's int64_t takes 8, not 4; use long"),
    rejects("same_width", "void @(uint16_t);", "void @(int a)", "use ushort"),
    rejects("same_width", "void @(double);", "void @(float a)", "use double"),
    rejects("same_width", "void @(session *);", "void @(long a)", "as wide as a pointer; use nint", on=BITS_32),
    rejects("same_width", "void @(size_t *);", "void @(out int a)", "`a` is out int", "use nuint", on=BITS_64),
    rejects("same_width", "unsigned long @(void);", "uint @()", "use CULong", on=LONG_64),
    rejects("same_width", "#ifdef __LP64__\ntypedef int64_t t@;\n#else\ntypedef short t@;\n#endif\nt@ @(void);", "long @()", "C's t@ is 2 bytes on win-x64", on=ALL - LONG_64),
    rejects("same_width", "#if __SIZEOF_POINTER__ == 8\ndouble\n#else\nfloat\n#endif\n@(void);", "double @()", "use NFloat", on=BITS_32),
    rejects("same_width", "#ifdef _WIN32\nint\n#else\nfloat\n#endif\n@(void);", "int @()", "4 bytes of floating point on linux-x64", on=UNIX, by="same_kind"),
    rejects("same_width", "bool @(void);", "bool @()", "marshals as 4 bytes and C's is 1; add [return: MarshalAs(UnmanagedType.U1)], or use byte"),
    rejects("same_width", "int @(void);", f"[return: {U1}] bool @()", "UnmanagedType.Bool)], or use int"),
    rejects("same_width", "void @(int *);", "void @(bool* a)", "a bool that is not marshaled"),
    rejects("same_width", "void @(void (*)(bool));", "void @(D@ f)", "in the callback, parameter `on`", "add [MarshalAs(UnmanagedType.U1)]", beside=f"{CDECL} void D@(bool on);"),
    rejects("same_width", "void @(void (*)(int, int64_t));", "void @(delegate* unmanaged[Cdecl]<int, int, void> f)", "in the callback, parameter 2 is int"),
    accepts("same_size", "void @(pt);", "void @(Vector2 a)"),
    rejects("same_size", "void @(pt);", "void @(Vector3 a)", "it takes 12 bytes, and C's 8"),
    rejects("same_size", "void @(pt *);", "void @(out int a)", "C reads or writes a whole pt"),
    accepts("same_numbers", "void @(struct { int a, b; } *);", "void @(ref long a)"),
    rejects("same_numbers", "void @(struct { int a, b; });", "void @(Vector2 a)", "other kinds of number"),
    accepts("same_registers", "struct { int a; } @(struct { void *p; });", "int @(nint a)"),
    rejects("same_registers", "void @(struct { double a; });", "void @(double a)", "other registers", "declare it as C does", on="win-x64"),
    rejects("same_registers", "struct { float a; } @(void);", "float @()", on={X86, "win-x64"}),
    rejects("same_registers", "struct { int64_t a; } @(void);", "long @()", on="linux-arm"),
    accepts("same_order", "void @(struct { float x, y, z, w; } *, struct { float r, g, b, a; } *);", "void @(in Quaternion a, in Vector4 b)"),
    rejects("same_order", "void @(struct { float w, x, y, z; } *);", "void @(in Quaternion a)", "its fields are x, y, z, w, and C's are w, x, y, z"),
    rejects("same_registers", "void @(float __attribute__((vector_size(16))));", "void @(Vector4 a)", "export a wrapper", on=ALL - {X86, "win-x64"}),
    rejects("same_registers", "void @(struct { double a; int64_t reserved; });", "void @(S@ a)", beside="[StructLayout(LayoutKind.Sequential, Size = 16)] public struct S@ { double a; }", on=SYSTEM_V),
    accepts("same_registers", "void @(struct { float x, y, z, w; } *);", "void @(ref S@ a)", "[StructLayout(LayoutKind.Sequential, Size = 16)] public struct S@ { float x, y; }"),
    rejects("same_registers", "void @(struct { float x, y, z, w; });", "void @(S@ a)", beside="[StructLayout(LayoutKind.Sequential, Size = 16)] public struct S@ { float x, y; }", on={each for each in ALL if "arm" in each}),
    rejects("ignored_result", "struct __attribute__((packed)) { char a; int b; } @(void);", "void @()", by="has_a_value", on=SYSTEM_V | {X86, "win-x64", "linux-arm"}),
    rejects("widened_argument", "void @(uint16_t);", "void @(char a)", by="same_width"),
    rejects("variadic_call", "void @(int, ...);", f"void @({EIGHT}, int x, int y)", "8 bytes", on=APPLE),
    rejects("can_be_marshaled", "void @(void (*)(void *));", "void @(D@ f)", "take `it` as nint", beside=f"{CDECL} void D@(Owned it);"),
    rejects("same_registers", "void @(pt);", "void @(S@ a)", beside="public unsafe struct S@ { fixed byte raw[8]; }", on=ALL - {X86, "win-x64"}),
    accepts("union_member", "void @(union { pt *a; big *b; });", "void @(Big* a)"),
    rejects("union_member", "void @(union { int a; big b; });", "void @(int a)", by="same_size"),
    rejects("union_member", "void @(union { int64_t a; double b; });", "void @(double a)", by="same_registers", on=ALL - {X86}),
]  # fmt: skip

POINTERS = [
    accepts("lent_memory", "char *@(char **, const char *const *);", "string @(out string a, in string b)"),
    accepts("lent_memory", "const char *@(void (*)(const char *));", "nint @(D@ f)", f"{CDECL} void D@(string a);"),
    accepts("lent_memory", "void @(const char *(*)(void), const pt **);", "void @(D@ f, ref PtClass p)", f"{CDECL} string D@();"),
    rejects("lent_memory", "const char *@(void);", "string @()", "frees the string, which C only lends", "PtrToStringUTF8"),
    rejects("lent_memory", "void @(const char **);", "void @(ref string a)"),
    rejects("lent_memory", "const pt *@(void);", "PtClass @()", "frees the memory", "take it as a pointer"),
    rejects("lent_memory", "void @(const pt **);", "void @(out PtClass a)"),
    accepts("lent_string_field", "void @(named *, struct { int id; char *name; } *);", "void @(in Named a, out Named b)"),
    rejects("lent_string_field", "void @(named *);", "void @(out Named a)", "frees `Name`", "make the string nint"),
    rejects("lent_string_field", "named @(void);", "Named @()", "frees `Name`"),
    rejects("lent_string_field", "void @(named *);", "void @([Out] Named[] a)", "frees `Name`"),
    rejects("lent_string_field", "void @(const char **);", "void @([Out] string[] a)", "frees each string"),
    rejects("lent_string_field", "void @(struct { named in; } *);", "void @(out S@ a)", "a string in `In`", beside="public struct S@ { Named In; }"),
    accepts("lent_string_field", "void @(named, named *, const char **, char **);", "void @(Named a, [In, Out] Named[] b, string[] c, [Out] string[] d)"),
    rejects("lent_memory", "const char *@(void);", generated("string @()", attributes=f"[return: {MARSHALLING}MarshalUsing(typeof({MARSHALLING}Utf8StringMarshaller))]")),
    rejects("lent_memory", "const char *@(void);", generated("string @()", f"Custom, StringMarshallingCustomType = typeof({MARSHALLING}AnsiStringMarshaller)")),
    accepts("void_pointer", "void @(void *, void *, pt **, const void *);", "void @(int* a, ref Big b, void* c, string d)"),
    rejects("void_pointer", "void @(void **);", "void @(byte[] a)", by="same_depth"),
    accepts("windows_buffer", "void @(BYTE *);", "void @(int[] a)"),
    rejects("windows_buffer", "void @(uint8_t *);", "void @(int[] a)", by="same_width"),
    accepts("opaque_struct", "void @(session *, pt *, session *, struct { int unused; } *);", "void @(Nothing* a, Nothing* b, ref Big c, Big* d)"),
    rejects("opaque_struct", "void @(session **);", "void @(Nothing* a)", by="same_depth"),
    rejects("opaque_struct", "void @(session *);", "void @(string a)", "C has no text here", "use nint, or a pointer to", by="character_width"),
    rejects("opaque_struct", "void @(pt *);", "void @(out S@ a)", beside="public struct S@ { }", by="same_total"),
    accepts("struct_as_bytes", "void @(named *, char *);", "void @(byte[] a, Big* b)"),
    rejects("struct_as_bytes", "void @(named *);", "void @(out byte a)", by="same_size"),
    accepts("value_as_bytes", "void @(const uint8_t *, size_t, char *, int *);", "void @(in double a, nuint n, out int b, ref int m)"),
    rejects("value_as_bytes", "void @(const char *, short);", "void @(ref int a, short n)", by="same_width"),
    rejects("value_as_bytes", "void @(uint8_t *, int);", "void @(out int a, int n)", by="same_width"),
    rejects("value_as_bytes", "void @(char *, int);", "void @(out nint a, int n)", by="same_width"),
    rejects("value_as_bytes", "void @(const char *, int);", "void @(int[] a, int n)", by="same_width"),
    accepts("row_of_words", "void @(struct { unsigned n; void *all[4]; } *);", "void @(nint* a)"),
    rejects("row_of_words", "void @(struct { short a, b; void *c; } *);", "void @(nint* a)", by="same_depth"),
    rejects("row_of_words", "void @(named *);", "void @(ref nint a)", by="same_depth"),
    accepts("row_of_numbers", "void @(float *, pt *, const pt *, float (*)[4]);", "void @(ref Matrix4x4 a, float[] b, in float c, Vector4* d)"),
    rejects("row_of_numbers", "void @(pt *);", "void @(ref float a)", by="same_size"),
    rejects("row_of_numbers", "void @(int *);", "void @(ref Pt a)", "use int", by="same_size"),
    rejects("row_of_numbers", "void @(struct { int64_t a, b; } *);", "void @(S@* a)", beside="public struct S@ { int a, b; }", by="same_width"),
    rejects("same_count", "void @(void (WINAPI *)(int));", "void @(Action a)"),
    accepts("function_or_data", "void @(void (*)(int), void (*)(int));", "void @(nint a, Delegate b)"),
    rejects("function_or_data", "void @(void (*)(int));", "void @(byte* a)", "C points to a function", "use a delegate"),
    rejects("function_or_data", "void @(session *);", "void @(Action a)", "C points to data"),
    accepts("same_depth", "void @(session **, char **, pt **, size_t *, session **);", "void @(out Owned a, string[] b, out nint c, ref nint d, out Handle e)"),
    accepts("same_depth", "void @(union { void *p; size_t n; } *);", "void @(ref nint a)"),
    rejects("same_depth", "void @(pt **);", "void @(ref Pt a)", "C points to a further pointer", "add a level"),
    rejects("same_depth", "void @(pt **);", "void @(ref double a)"),
    rejects("same_depth", "void @(session *);", "void @(ref Owned a)", "it points to a further pointer", "take a level away"),
    rejects("same_depth", "void @(const char *);", "void @(ref string a)", "pass the string itself"),
    accepts("same_count", "struct w@ { void (*f)(struct w@); }; void @(struct w@);", "void @(D@ f)", f"{CDECL} void D@(D@ again);"),
    rejects("same_depth", "void @(pt *);", "void @(out PtClass a)"),
    accepts("character_width", "void @(const char *, char *, const uint16_t *, char *);", "void @(string a, StringBuilder b, [MarshalAs(UnmanagedType.LPWStr)] string c, char[] d)"),
    accepts("character_width", "void @(const TCHAR *);", "(CharSet = CharSet.Auto) void @(string a)"),
    accepts("character_width", "void @(const char *);", f"{WIDE} void @([MarshalAs(UnmanagedType.LPUTF8Str)] string a)"),
    accepts("character_width", "void @(char *);", "void @([MarshalAs(UnmanagedType.VBByRefStr)] ref string a)"),
    rejects("character_width", "void @(const char *);", f"{WIDE} void @(string a)", "its characters have 2 bytes, and C's have 1", "use MarshalAs LPUTF8Str"),
    rejects("character_width", "void @(const char *);", "void @(char* a)", "use a pointer to byte"),
    rejects("character_width", "void @(const wchar_t *);", f"{WIDE} void @(string a)", "no single declaration", "convert the text", on=UNIX),
    rejects("character_width", "void @(const TCHAR *);", "void @(string a)", "use CharSet.Auto", on=WINDOWS),
]  # fmt: skip

MARSHALLER = """
[System.Runtime.InteropServices.Marshalling.NativeMarshalling(typeof(M@))] public struct S@ { public string Text; }
[System.Runtime.InteropServices.Marshalling.CustomMarshaller(typeof(S@), System.Runtime.InteropServices.Marshalling.MarshalMode.Default, typeof(M@))]
public static class M@ { public static long ConvertToUnmanaged(S@ s) => 0; public static S@ ConvertToManaged(long n) => default; }
"""
GENERATOR = [
    accepts("character_width", "void @(const char *, size_t *);", generated("void @(string a, out nuint n)", "Utf8")),
    rejects("character_width", "void @(const char *);", generated("void @(string a)", "Utf16")),
    accepts("same_width", "bool @(const int *, int *);", generated("bool @(ReadOnlySpan<int> a, [MarshalAs(UnmanagedType.Bool)] out bool b)", "", f"[return: {U1}]")),
    rejects("same_width", "bool @(void);", generated("bool @()", "", "[return: MarshalAs(UnmanagedType.Bool)]")),
    rejects("same_width", "void @(double *);", generated("void @(Span<float> a)")),
    rejects("same_count", "void @(void (*)(int));", generated("void @(D@ f)"), beside=f"{CDECL} void D@();"),
    rejects("lent_memory", "const char *@(void);", generated("string @()", "Utf8")),
    accepts("same_width", "void @(int64_t);", generated("void @(S@ a)"), MARSHALLER),
    rejects("same_width", "void @(int);", generated("void @(S@ a)"), "S@, as long", beside=MARSHALLER),
    rejects("same_convention", "void @(int);", '[LibraryImport("a")] private static partial void @(int a);', on=X86),
]  # fmt: skip

BOOLS = "public struct S@ { public bool a, b; }"
TAIL = "typedef struct { int n; short tail[1]; } t@;"
BASE = "typedef struct t@ { int (*read)(struct t@ *); } t@;"
PAIRING = [
    accepts("same_width", "void @(struct { int a, b; } *);", "void @(ref S@ s)", BOOLS),
    accepts("same_width", "void @(struct { bool a, b; } *);", "void @(S@* s)", BOOLS),
    rejects("same_width", "typedef struct { int a, b; } t@; void @(t@ *);", "void @(S@* s)", "C takes it for t@, through @, and sees its managed bytes", beside=BOOLS),
    rejects("same_width", "typedef struct { bool a, b; } t@; void @(t@ *);", "void @(S@[] s)", "C takes it for t@, through @\n", beside=BOOLS),
    rejects("same_width", "void @(struct { struct { int a, b; } *p; } *);", "void @(ref O@ o)", "struct S@", beside=BOOLS + " public unsafe struct O@ { S@* p; }"),
    rejects("same_width", "void @(void (*)(struct { int a, b; } *));", "void @(delegate* unmanaged[Cdecl]<S@*, void> f)", beside=BOOLS),
    rejects("same_width", "struct s@ { int64_t a; }; void @(void *);", "void @(ref S@ s)", beside="public struct S@ { int a; }"),
    rejects("same_count", "void @(struct { void (*f)(int); } *);", "void @(ref S@ s)", "`f`", beside=f"{CDECL} void D@(); public struct S@ {{ D@ f; }}"),
    accepts("same_width", "struct s@ { int a; }; void @(struct s@ *);", "void @(Native@* s)", "public struct Native@ { int a; } public struct S@ { int[] a; }"),
    accepts("same_width", "struct s@ { int a; }; void @(struct s@ *);", "void @(Native@* s)", "public struct Native@ { int a; } public struct S@ { long a; }"),
    rejects("same_width", "struct s@ { int a; };", "", beside="public struct S@ { long a; }"),
    accepts("same_width", "struct s@ { int a; };", "", "public class S@ { long wrapped; } "),
    accepts("same_total", "struct b@ { short kind; char rest[6]; }; struct s@ { short kind, port; int at, more; }; void @(struct b@ *);", "void @(S@* s)", "public struct S@ { short kind, port; int at, more; }"),
    rejects("same_total", "struct b@ { int kind; }; struct s@ { float kind; int at; }; void @(struct b@ *);", "void @(S@* s)", beside="public struct S@ { float kind; int at; }", by="same_kind stands_for_something"),
    accepts("without_the_tail", f"{TAIL} void @(t@ *);", "void @(ref S@ s)", "public struct S@ { int n; }"),
    rejects("without_the_tail", f"{TAIL} void @(t@ *);", "void @(S@[] s)", beside="public struct S@ { int n; }", by="same_size"),
    rejects("without_the_tail", f"{TAIL} void @(t@);", "void @(S@ s)", beside="public struct S@ { int n; }", by="same_size"),
    accepts("subclass", f"{BASE} void @(t@ *);", "void @(ref S@ s)", "public struct S@ { nint read, state; }"),
    rejects("subclass", "void @(struct { int (*read)(pt *); } *);", "void @(ref S@ s)", beside="public struct S@ { nint read, state; }", by="stands_for_something"),
]  # fmt: skip

SYMBOLS = [
    accepts("declared", "void real_@(int);\n#define real_@ other", '(EntryPoint = "real_@") void @(int a)'),
    accepts("declared", "#ifdef _WIN32\nvoid @(int);\n#endif", '[SupportedOSPlatform("windows6.1")] void @(int a)'),
    accepts("declared", "#ifndef __APPLE__\nvoid @(int);\n#endif", "", '[UnsupportedOSPlatform("macos")] class O@ { class I { [DllImport("a", CallingConvention = CallingConvention.Cdecl)] static extern void @(int a); } }'),
    rejects("declared", "#ifdef _WIN32\nvoid @(int);\n#endif", '[UnsupportedOSPlatform("macos10.1")] void @(int a)', "C has it only on win-x64, win-x86, win-arm64", on=UNIX, by="undeclared"),
    rejects("declared", "", "void @()", "the headers declare no `@`", by="undeclared"),
    rejects("declared", "extern void (*@)(void);", "void @()", by="undeclared"),
    rejects("declared", "void @W(wchar_t *); void @A(char *);", f"{WIDE} void @(string a)", "set EntryPoint to @W or @A", on=UNIX, by="undeclared"),
    rejects("declared", "void @W(wchar_t *); void @A(char *);", "void @(string a)", on=UNIX, by="undeclared"),
    rejects("declared", "void @A(char *);", "(ExactSpelling = true) void @(string a)", by="undeclared"),
    rejects("declared", "void v2_@(void);\n#define @ v2_@", "void @()", "is a macro", "set EntryPoint to v2_@", by="undeclared"),
    rejects("declared", "#define @(a) (a)", "void @(int a)", "is a macro", "write it in C#", by="undeclared"),
    rejects("declared", "static inline void @(void) {}", "void @()", "is static", by="undeclared"),
    rejects("declared", 'void @(void) __asm__("v2_@");', "void @()", "by the symbol `v2_@`", by="undeclared"),
]  # fmt: skip

CONSTANTS = [
    accepts("same_value", "#define ALL_@ 0xFFFFFFFFu\n#define BAD_@ ((void *)-1)\n#define C_@ 'a'", "", "class K@ { const int ALL_@ = -1; const long BAD_@ = -1; const char C_@ = 'a'; }"),
    accepts("same_value", "#define PI_@ 3.5\n#define BODY_@ do\n#define LOW_@ (-2)", "", "class K@ { const int PI_@ = 1, BODY_@ = 1; const byte LOW_@ = 254; }"),
    rejects("same_value", "#define MAX_@ (1 << 12)", "", "`MAX_@` is 255, but C's `MAX_@` is 4096 (0x1000)", "set it to 4096", beside="class K@ { const int MAX_@ = 255; }"),
    rejects("same_value", "#define LOW_@ (-200)", "", beside="class K@ { const byte LOW_@ = 56; }"),
    rejects("same_value", "#define BITS_@ sizeof(void *)", "", "no single declaration", "it is 8 on win-x64", beside="class K@ { const int BITS_@ = 8; }", on=BITS_32),
    rejects("same_value", "static const uint64_t BIG_@ = 1ull << 63;", "", "is 9223372036854775808", beside="class K@ { const ulong BIG_@ = 1; }"),
    accepts("enumerators", "enum e@ { @_READ = 1, @_NO_READ = 2, @_MORE }; void @(enum e@);", "void @(M@ m)", "public enum M@ { Read = 1, NoRead = 2, Own = 9 }"),
    accepts("enumerators", "enum e@ { @_UP, @_DOWN, @_NOT_LEFT }; void @(enum e@);", "void @(M@ m)", "public enum M@ { Up, Down, Left = 7 }"),
    rejects("enumerators", "enum e@ { @_READ_BIT = 1, @_WRITE_BIT = 2 }; void @(enum e@);", "void @(M@ m)", "`Write` is 3, but C's `@_WRITE_BIT` is 2", beside="public enum M@ { Read = 1, Write = 3 }", by="same_value"),
    rejects("enumerators", "typedef enum { X_@_UP, X_@_DOWN } m@_t;", "", "`DirDown` is 0", beside="public enum M@ { DirDown, DirUp }", by="same_value"),
    accepts("by_exact_name", "#define Size@ 1", "", "enum K@ { Size@ = 2 }"),
    rejects("by_exact_name", "enum { SIZE_@ = 1 };", "", beside="enum K@ { SIZE_@ = 2 }", by="same_value"),
    accepts("by_loose_name", "#define OTHER_MAX_@ 1", "", "class K@ { const int Max_@ = 2; }"),
    rejects("by_loose_name", "#define MAX_JOBS_@ 1", "", "C's `MAX_JOBS_@`", beside="class K@ { const int MaxJobs_@ = 2; }", by="same_value"),
    accepts("by_family", "#define @_ANT 1\n#define @_BEE 2\n#define @_COW 3", "", "enum K@ { Ant = 1, Bee = 2, Cow = 4 }"),
    accepts("by_family", "#define @_R_ONE 1\n#define @_R_TWO 2\n#define @_R_SIX 6\n#define R_SIX 0", "", "class K@ { const int R_ONE = 1, R_TWO = 2, R_SIX = 6; }"),
    rejects("by_family", "#define @_ELK 1\n#define @_FOX 2\n#define @_GNU 3\n#define @_HEN 4", "", "`Hen` is 5", beside="enum K@ { Elk = 1, Fox, Gnu, Hen = 5 }", by="same_value"),
    rejects("by_family", "#define @_FLAG_OWL 1", "", "`Owl` is 2", beside="enum @Flags { Owl = 2 }", by="same_value"),
]  # fmt: skip

SYSTEM = """
typedef struct { unsigned cbSize; int a;
#if WINVER >= 6
  int b;
#endif
  int c; } sized;
typedef struct { unsigned first; int a;
#if WINVER >= 6
  int b;
#endif
} unsized;
typedef struct { int a; short late; long long b; int c; short last; } grown;
typedef struct { short a, late; int b; } tight;
typedef struct tagICON { int cbSize, a, b, c, d; } ICON;
#define ICON_V1_SIZE FIELD_OFFSET(ICON, b)
#define ICON_V2_SIZE CCSIZEOF_STRUCT(ICON, c)
#define OTHER_V1_SIZE FIELD_OFFSET(OTHER, c)
void ShowWindow(int, int);
typedef struct { int a, b, c; } CHAIN;
typedef struct { int x, y; } SPOT;
typedef enum { InfoOne, InfoMax, InfoTwo, MaxInfo } info;
typedef enum { SideOne, SideTwo, MaximumSide } side;
typedef enum { WayOne, WayTwo, WayCount } way;
typedef enum { KindOne, KindTwo } kind;
#define DELETE 9
#define E_FIRST 1
#define E_SECOND 2
"""
OF_THE_SYSTEM = [
    accepts("older_version", "void @(sized *);", "void @(ref S@ s)", "public struct S@ { int cbSize, a; }"),
    rejects("older_version", "void @(sized *);", "void @(ref S@ s)", beside="public struct S@ { int cbSize, a, b; }", by="nothing_left_out"),
    rejects("older_version", "void @(unsized *);", "void @(ref S@ s)", beside="public struct S@ { int first, a; }", by="nothing_left_out"),
    accepts("older_version", "void @(ICON *, ICON *);", "void @(ref S@ s, ref T@ t)", "public struct S@ { int cbSize, a; } public struct T@ { int cbSize, a, b, c; }"),
    rejects("older_version", "void @(ICON *);", "void @(ref S@ s)", beside="public struct S@ { int cbSize, a, b; }", by="nothing_left_out"),
    accepts("stands_for_something", "", "", "class O@ { struct SPOT { int x, y, own; } }"),
    accepts("declared", "", "", 'class O@ { [DllImport("carbon")] static extern void ShowWindow(); [DllImport("carbon")] static extern void B(); [DllImport("carbon")] static extern void C(); }'),
    accepts("newer_member", "void @(grown *);", "void @(ref S@ s)", "public struct S@ { int a; long b; int c; short last; }"),
    rejects("newer_member", "void @(grown *);", "void @(ref S@ s)", "C's `last`", beside="public struct S@ { int a; short late; long b; int c; }", by="nothing_left_out"),
    accepts("system_count", "void @(info);", "void @(E@ e)", "public enum E@ { InfoOne, MaxInfo }"),
    accepts("system_count", "void @(side, way);", "void @(E@ e, F@ f)", "public enum E@ { MaximumSide } public enum F@ { WayCount }"),
    rejects("system_count", "void @(info);", "void @(E@ e)", beside="public enum E@ { InfoMax }", by="same_value"),
    rejects("system_count", "void @(kind);", "void @(E@ e)", beside="public enum E@ { KindTwo }", by="same_value"),
    rejects("system_count", "enum e@ { A_@, MAX_@ }; void @(enum e@);", "void @(E@ e)", beside="public enum E@ { MAX_@ }", by="same_value"),
    accepts("by_exact_name", "", "", "enum Portable@ { E_FIRST = 1, E_SECOND = 7 }"),
    accepts("by_exact_name", "void @(int);", "void @(Key@ k)", "enum Key@ { INSERT, DELETE }"),
    rejects("by_exact_name", "", "", beside="class K@ { const int DELETE = 1; }", by="same_value"),
    rejects("by_exact_name", "", "", beside="class K@ { const int E_FIRST = 2, OWN = 1; }", by="same_value"),
    accepts("whole_buffer", "struct s@ { uint16_t text[4]; };", "", "unsafe struct S@ { fixed char text[4]; }"),
    accepts("nothing_left_out", "", "", "class O@ { struct CHAIN { int a, b; } struct Spot { float x, y; } }"),
    rejects("same_kind", "", "", beside="class O@ { struct CHAIN { int a; float b; } }", by="same_kind nothing_left_out"),
]  # fmt: skip

AS = "[MarshalAs(UnmanagedType.%s)] %s a"
ADDRESSES = ["ArrayWithOffset", "RuntimeTypeHandle", "RuntimeFieldHandle", "RuntimeMethodHandle", "ArgIterator"]
CUSTOM = '[MarshalAs(UnmanagedType.CustomMarshaler, MarshalType = "M")] Named a'
EDGES = [
    *(accepts("by_value_or_pointer", "void @(big *);", f"void @({each} a)") for each in ADDRESSES),
    *(accepts("by_value_or_pointer", "void @(big *);", f"void @({AS % each})") for each in [("AsAny", "object"), ("SafeArray", "int[]"), ("IInspectable", "object"), ("HString", "string")]),
    accepts("by_value_or_pointer", "void @(big *);", f"void @({CUSTOM})"),
    *(accepts("character_width", "void @(const char *);", f"{WIDE} void @({AS % (each, 'string')})") for each in ("LPStr", "AnsiBStr")),
    *(rejects("character_width", "void @(const char *);", f"void @({AS % (each, 'string')})") for each in ("BStr", "LPTStr")),
    accepts("character_width", "void @(const uint16_t **);", "void @([MarshalAs(UnmanagedType.LPArray, ArraySubType = UnmanagedType.LPWStr)] string[] a)"),
    rejects("character_width", "void @(const int32_t *);", "void @(string a)"),
    rejects("character_width", "void @(const int64_t *);", "void @(string a)"),
    rejects("character_width", "void @(const float *);", "void @(string a)"),
    accepts("character_width", "void @(void (*)(const uint16_t *));", "void @(D@ f)", "[UnmanagedFunctionPointer(CallingConvention.Cdecl, CharSet = CharSet.Unicode)] public delegate void D@(string a);"),
    accepts("same_registers", "long @(unsigned long);", "CLong @(CULong a)"),
    accepts("same_registers", "#if __SIZEOF_POINTER__ == 8\ndouble\n#else\nfloat\n#endif\n@(void);", "NFloat @()"),
    rejects("same_kind", "long @(void);", "double @()"),
    rejects("same_kind", "void @(void **);", "void @(ref NFloat a)", by="same_depth"),
    accepts("same_width", "void @(int8_t *, int16_t *);", generated("void @([MarshalAs(UnmanagedType.I1)] out bool a, [MarshalAs(UnmanagedType.VariantBool)] out bool b)")),
    accepts("same_width", "void @(struct { char a[16]; });", "void @(decimal a)"),
    accepts("same_kind", "void @(double);", "void @(DateTime a)"),
    rejects("same_width", "int8_t @(void);", "int @()"),
    rejects("same_width", "int16_t @(void);", "int @()"),
    rejects("same_width", "uint64_t @(void);", "int @()"),
    rejects("same_width", "bool @(void);", "int @()"),
    rejects("same_width", "char @(void);", f"{WIDE} char @()"),
    rejects("same_width", "int @(void);", f"{WIDE} char @()"),
    rejects("same_width", "short @(void);", "bool @()"),
    rejects("same_width", "ptrdiff_t @(void);", "short @()"),
    rejects("same_width", "typedef long t@; t@ @(void);", "short @()"),
    rejects("same_width", "void @(int (*)[2]);", "void @(ref short a)", "use int"),
    rejects("same_width", "float @(void);", "double @()"),
    rejects("same_count", "void @(void (*)(void), int (*)[2], const volatile char *const *, struct s@ *, union u@ *, enum e@ { A_@ }, float _Complex, double _Complex);", "void @()"),
    rejects("same_convention", "void __thiscall @(void *);", "void @(nint a)", on=X86),
    rejects("same_convention", "#ifdef _M_IX86\n__vectorcall\n#endif\nvoid @(int);", "void @(int a)", on=X86),
    rejects("same_convention", "#ifdef __x86_64__\n__attribute__((ms_abi))\n#endif\nvoid @(int);", "void @(int a)", on={"linux-x64", "osx-x64"}),
    rejects("same_convention", "#ifdef __x86_64__\n__attribute__((sysv_abi))\n#endif\nvoid @(int);", "void @(int a)", on="win-x64"),
    rejects("same_convention", "void @(void (*)(void));", "void @(delegate*<void> f)"),
    accepts("same_convention", "void @(void (WINAPI *)(int));", "void @(delegate* unmanaged[Stdcall]<int, void> f)"),
    rejects("same_convention", "void @(int);", "(CallingConvention = CallingConvention.FastCall) void @(int a)", on=X86),
    rejects("same_convention", "void @(int);", "(CallingConvention = CallingConvention.ThisCall) void @(int a)", on=X86),
    rejects("variadic_call", "int @(int, ...);", f"int @({EIGHT}, nint b, double c)", on={"win-arm64", "linux-x64", "linux-arm", "osx-x64", APPLE}),
    rejects("variadic_call", "int @(int, int, int, ...);", "int @(int a, int b, int c, double d)", on=ALL - {X86, "linux-arm64"}),
    accepts("unread_result", "void @(void (*)(void));", "void @(delegate* unmanaged[Cdecl]<void*> f)"),
    *(accepts("ignored_result", f"struct {{ char a[{size}]; }} @(void);", "void @()") for size in (1, 2, 4)),
    accepts("ignored_result", "void *@(void);", "void @()"),
    rejects("widened_argument", "typedef uint32_t char32_t; void @(char32_t);", f"{WIDE} void @(char a)", by="same_width"),
    rejects("widened_argument", "void @(int *);", "void @(ref short a)", by="same_width"),
    accepts("widened_argument", f"void @({EIGHT}, double, int);", f"void @({EIGHT}, double b, int c)"),
    rejects("widened_argument", f"void @({EIGHT.replace('int', 'void *')}, int);", f"void @({EIGHT.replace('int', 'void*')}, short b)", on=APPLE, by="same_width"),
    rejects("small_enum", f"void @({EIGHT}, uint8_t, uint8_t);", f"void @({EIGHT}, E@ b, E@ c)", beside="public enum E@ { A }", on=APPLE, by="same_width"),
    rejects("small_enum", "enum { A_@ } @(void);", f"[return: {U1}] bool @()", by="same_width"),
    rejects("file_descriptor", "void @(short);", "void @(Owned file)", by="same_width"),
    rejects("file_descriptor", "void @(float);", "void @(Owned file)", by="same_kind"),
    rejects("file_descriptor", "void @(int);", "void @(nuint file)", on=BITS_64, by="same_width"),
    accepts("by_value_or_pointer", "typedef size_t UINT_PTR; void @(UINT_PTR, uintptr_t);", "void @(int* a, ref int b)"),
    rejects("by_value_or_pointer", "void @(double);", "void @(void* a)"),
    rejects("by_value_or_pointer", "void @(session *);", "void @(S@ a)", beside="public struct S@ { long id; }", on=BITS_32, by="same_width"),
    accepts("by_value_or_pointer", "void @(struct { size_t unused; } *, int *);", "void @(S@ a, T@ b)", "public struct S@ { nuint id; } public unsafe struct T@ { int* p; }"),
    rejects("by_value_or_pointer", "void @(struct { int unused; } *);", "void @(S@ a)", beside="public struct S@ { int id; }", on=BITS_64, by="same_width"),
    rejects("raw_bytes", "void @(struct { double a; });", "void @(S@ a)", beside="[InlineArray(8)] public struct S@ { byte a; }", on=ALL - {X86, "win-x64"}, by="same_registers"),
    accepts("raw_bytes", "void @(struct { float a; int b; } *, float *);", "void @(System.Runtime.Intrinsics.Vector64<byte>* a, System.Runtime.Intrinsics.Vector128<int>* b)"),
    rejects("unusual_float", "void @(__fp16 *);", "void @(ref int a)", by="same_kind"),
    accepts("same_numbers", "void @(short (*)[2]);", "void @(ref int a)"),
    accepts("same_numbers", "void @(struct { float x, y; } (*)[2]);", "void @(ref Pt a)"),
    rejects("same_numbers", "void @(struct { float a; int b; } *);", "void @(ref long a)"),
    rejects("same_numbers", "void @(int64_t);", "void @(Pt a)"),
    rejects("windows_buffer", "void @(BYTE *);", "void @(Action a)", by="function_or_data"),
    accepts("windows_buffer", "typedef unsigned char UCHAR; void @(UCHAR *);", "void @(ref int a)"),
    rejects("opaque_struct", "void @(pt *);", "void @(S@[] a)", beside="public struct S@ { }", by="same_total"),
    accepts("opaque_struct", "void @(struct { } *);", "void @(Big* a)"),
    rejects("struct_as_bytes", "void @(named *);", "void @(bool* a)", by="same_size"),
    rejects("value_as_bytes", "void @(const char *, pt, int);", "void @(ref int a, Pt b, int n)", by="same_width"),
    rejects("value_as_bytes", "void @(const char *, enum e@ { A_@ });", "void @(ref int a, int n)", by="same_width"),
    rejects("value_as_bytes", "void @(const char *, int);", f"{WIDE} void @(ref char a, int n)", by="character_width"),
    rejects("value_as_bytes", "void @(const short *, int);", "void @(ref int a, int n)", by="same_width"),
    accepts("row_of_words", "void @(struct { void *a; } *);", "void @(nint* a)"),
    rejects("row_of_words", "void @(struct { double a, b; } *);", "void @(nint* a)", by="same_depth"),
    rejects("row_of_numbers", "void @(void **);", "void @(S@* a)", beside="public struct S@ { nint a, b; }", by="same_depth"),
    accepts("row_of_numbers", "void @(float *, pt *);", "void @(S@* a, float* b)", "[InlineArray(3)] public struct S@ { float a; }"),
    rejects("same_depth", "void @(pt **);", "void @(ref short a)"),
    rejects("same_depth", "void @(struct { int unused; } *);", "void @(out nint a)"),
    rejects("same_depth", "void @(union { big a; void *b; } *);", "void @(out nint a)"),
    rejects("can_be_marshaled", "void @(pt **);", "void @(S@* a)", beside="[StructLayout(LayoutKind.Explicit)] public struct S@ { [FieldOffset(0)] object a; [FieldOffset(0)] int b; }", by="can_be_marshaled load"),
    rejects("can_be_marshaled", "void @(pt *);", "void @(S@[] a)", beside="[StructLayout(LayoutKind.Auto)] public struct S@ { float x, y; }"),
    rejects("can_be_marshaled", "void @(struct { short a[4]; void *b[2]; });", "void @(object a)", on=UNIX),
    accepts("lent_string_field", "void @(struct { const char *a; char *b; } *);", "void @(out S@ a)", "public struct S@ { nint a; string b; }"),
    accepts("lent_string_field", "void @(void (*)(named *));", "void @(D@ f)", f"{CDECL} void D@(out Named a);"),
    rejects("lent_memory", "const int *@(void);", generated("int[] @()", "", "[return: System.Runtime.InteropServices.Marshalling.MarshalUsing(ConstantElementCount = 2)]")),
    rejects("same_total", "struct s@ { short kind, port; int at; }; void @(struct { short kind; } *);", "void @(S@[] s)", beside="public struct S@ { short kind, port; int at; }", by="stands_for_something"),
    rejects("same_total", "struct s@ { int a; }; void @(struct { int a, b; } *);", "void @(S@* s)", beside="public struct S@ { int a; }", by="nothing_left_out"),
    rejects("subclass", f"{BASE} void @(t@ *);", "void @(S@[] s)", beside="public struct S@ { nint read, state; }", by="same_size"),
    rejects("subclass", "struct t@ { void (*done)(struct t@ *); char data[]; }; void @(struct t@ *);", "void @(ref S@ s)", beside="public struct S@ { nint done, data; }", by="held_in_place"),
    rejects("same_total", "void @(struct { int n; char data[]; });", "void @(S@ s)", beside="public struct S@ { int n; byte data; }", by="same_size"),
    accepts("same_width", "#ifdef _WIN32\ntypedef struct { wchar_t c; } S@W; typedef struct { char c; } S@A;\n#endif", "", "struct S@ { byte c; }"),
    rejects("same_width", "#ifdef _WIN32\ntypedef struct { wchar_t c; } S@W;\n#endif", "", beside="struct S@ { byte c; }", on=WINDOWS),
    rejects("same_width", "#ifdef _WIN32\ntypedef struct { char c; } S@A;\n#endif", "", beside="struct S@ { int c; }", on=WINDOWS),
    accepts("declared", "void WINAPI real_@(int);", '(CallingConvention = CallingConvention.Winapi, EntryPoint = "_real_@\\u00404") void @(int a)'),
    accepts("declared", 'void real_@(void) __asm__(PREFIX "real_@$2");', '(EntryPoint = "real_@$2") void @()'),
    rejects("same_value", "#define HALF_@ 0x80000000u", "", beside="class K@ { const long HALF_@ = 0x180000000; }"),
    accepts("same_value", "enum { TOP_@ = -2147483647 - 1 };", "", "class K@ { const long TOP_@ = 0x80000000; }"),
    rejects("same_value", "#define ONES_@ 0xFFFFFFFFu", "", beside="class K@ { const long ONES_@ = -1; }"),
    accepts("room_for_the_array", "void @(int a[2], float m[16], pt b[2], int c[1], int d[2]);", "void @(ref int a, out Matrix4x4 m, ref Pt b, out int c, int* d)"),
    rejects("room_for_the_array", "void @(int n, int fds[2]);", "void @(int n, out int fds)", "it lends 4 bytes, and C's array takes 8"),
    rejects("room_for_the_array", "void @(const float q[static 4]);", "void @(in Vector3 q)"),
    rejects("same_width", "struct s@ { char c; }; void @(struct s@ *);", "void @(S@* s)", "use byte", beside="public struct S@ { char c; }"),
    rejects("same_width", "void @(\n#ifdef _WIN32\nshort\n#else\nint64_t\n#endif\n(*)[2]);", "void @(ref float a)", by="same_kind same_numbers"),
    accepts("same_total", "struct b@ { short kind; char rest[6]; }; struct s@ { short kind, port; float at; }; void @(struct b@ *);", "void @(S@* s)", "public struct S@ { short kind; char port; float at; }"),
    rejects("same_convention", "void @(void);", "(CallingConvention = CallingConvention.ThisCall) void @()", on=X86),
    accepts("same_convention", "void @(void);", f"{STDCALL} void @()"),
    rejects("same_value", "#define ON_@ ((_Bool)1)\n#define NIL_@ ((char *)8)", "", "`ON_@`", "`NIL_@`", beside="class K@ { const int ON_@ = 0, NIL_@ = 0; }"),
    rejects("enumerators", "enum e@ { P_@_ONE = 1, P_@_TWO, Q_@_SIX }; void @(enum e@);", "void @(M@ m)", "`One` is 0", beside="public enum M@ { One, Two }", by="same_value"),
    rejects("enumerators", "enum e@ { @_FAR_UP, @_FAR_DOWN }; void @(enum e@);", "void @(M@ m)", "`DirFarDown` is 0", beside="public enum M@ { DirFarDown, DirNearUp }", by="same_value"),
    accepts("enumerators", "enum e@ { @_FILE_OPEN = 1, @_OPEN = 2 }; void @(enum e@);", "void @(M@ m)", "public enum M@ { FileOpen = 1, Open = 2 }"),
    accepts("enumerators", "", "", "public enum Kind { KindOne, Two = 5 } class K@ { }"),
    accepts("by_family", "#define @_IBIS 1\n#define @_JAY 2\n#define @_KITE 3\n#define @_LARK 4\n#define @_MOLE 5\n#define @_NEWT 6", "", "enum K@ { Ibis = 1, Jay, Kite, Lark = 9, Mole, Newt }"),
    accepts("by_family", "#define @_RAT 1\n#define @_SEAL 2\n#define @_TOAD 3\n#define @_VOLE 4", "", "enum K@ { Rat = 1, Seal, Toad, Vole = 9, A1, A2, A3, A4, A5, A6, A7, A8 }"),
    *(rejects("by_family", f"#define @_{c}_PIG 1", "", beside=f"enum @{ours} {{ Pig = 2 }}", by="same_value") for c, ours in [("TYPE", "Kind"), ("FLAGS", "Enum"), ("MODES", "ModeConstants")]),
    accepts("by_loose_name", "#define QUAIL 1", "", "class K@ { const int Quail = 2; }"),
]  # fmt: skip

AUTO = "[StructLayout(LayoutKind.Auto)] public struct S@ { float x, y; }"
SHORT_CHAIN = "public class O@ { public struct CHAIN { int a, b; } } "
REACHING = [
    ("S@* a", "public struct S@ { O@.CHAIN held; }"),
    ("S@<O@.CHAIN>* a", "public struct S@<T> { T held; }"),
    ("D@ a", f"{CDECL} void D@(ref O@.CHAIN a);"),
    ("S@ a", "[StructLayout(LayoutKind.Sequential)] public class S@ { O@.CHAIN held; }"),
]
CORNERS = [
    *(rejects("nothing_left_out", "void @(void *);", f"void @({ours})", "C's `c`", beside=SHORT_CHAIN + more) for ours, more in REACHING),
    rejects("same_count", "void @(void (**)(int));", "void @(delegate* unmanaged[Cdecl]<void>* f)", "in the callback, it has 0 parameters"),
    accepts("same_width", "void @(int64_t);", f"void @({AS % ('Currency', 'decimal')})"),
    accepts("same_numbers", "void @(struct { uint32_t id[4]; } *);", "void @(ref S@ a)", "public struct S@ { Guid id; }"),
    accepts("character_width", "void @(uint16_t *);", f"{WIDE} void @({AS % ('VBByRefStr', 'ref string')})"),
    accepts("character_width", "void @(const uint16_t **, uint16_t *, uint16_t **);", f"{WIDE} void @(string[] a, char[] b, out string c)"),
    accepts("character_width", "void @(const uint16_t *, const char *);", generated(f"void @(string b, {AS % ('LPStr', 'string')})", "Utf16")),
    rejects("character_width", "void @(const char **);", f"{WIDE} void @(string[] a)", "its characters have 2 bytes"),
    *(rejects("can_be_marshaled", "void @(void *);", f"void @({each} a)", beside=AUTO) for each in ("ref S@", "S@[]")),
    rejects("can_be_marshaled", "void @(pt *);", "void @(Missing@<object>* a)", beside="[StructLayout(LayoutKind.Explicit)] public struct Missing@<T> { [FieldOffset(0)] int a; }", by="can_be_marshaled load"),
    rejects("room_for_the_array", "void @(const char a[32]);", f"void @({AS % ('LPStruct', 'Guid')})", "`a` is Guid", "it lends 16 bytes, and C's array takes 32"),
    rejects("room_for_the_array", "void @(pt a[2]);", "void @(out Pt a)", "it lends 8 bytes, and C's array takes 16"),
    rejects("room_for_the_array", "int @(int a[2]);", "(PreserveSig = false) int @()", "parameter `result` is out int"),
    accepts("room_for_the_array", "void @(float a[16], float b[16]);", "void @(Vector4* a, Vector3[] b)"),
    accepts("newer_member", "void @(tight *);", "void @(ref S@ s)", "public struct S@ { short a; int b; }"),
    rejects("newer_member", "void @(struct { short a, late; int b; } *);", "void @(ref S@ s)", beside="public struct S@ { short a; int b; }", by="nothing_left_out"),
    accepts("variadic_call", "int @(int, ...);", "int @(int a)"),
    rejects("variadic_call", "int @(int, ...);", f"int @({EIGHT}, double b)", on=ALL - {X86, "win-x64", "linux-arm64"}),
    rejects("small_enum", "void @(int64_t);", "void @(E@ e)", beside="public enum E@ { A }", by="same_width"),
    accepts("small_enum", "void @(uint8_t);", "void @(E@ e)", "public enum E@ : short { A = 1 }"),
    accepts("file_descriptor", "void @(int);", "void @(HandleRef file)"),
    rejects("file_descriptor", "void @(int);", "void @(RuntimeTypeHandle a)", "RuntimeTypeHandle", on=BITS_64, by="same_width"),
    rejects("row_of_words", "void @(struct { int a; } *);", "void @(nint* a)", on=BITS_64, by="same_width"),
    rejects("row_of_words", "void @(struct { short a[sizeof(void *) / 2]; } *);", "void @(nint* a)", by="same_depth"),
    accepts("opaque_struct", "struct s@ { int64_t a; }; void @(session *);", "void @(S@* a)", "public struct S@ { int a; }"),
    rejects("subclass", f"{BASE} void @(t@ *);", "void @(ref S@ s)", beside="public struct S@ { double read; nint state; }", by="same_kind"),
    rejects("same_width", "void @(bool *);", "void @(out int a)", "use byte"),
    rejects("same_width", "void @(unsigned char *);", "void @(ref long a)", "use byte"),
    rejects("same_width", "void @(struct { int64_t n; });", "void @(int a)", "use long"),
    rejects("same_count", "void @(struct { void (*f)(int); });", generated("void @(S@ a)"), beside="public unsafe struct S@ { delegate* unmanaged[Cdecl]<void> f; }"),
    rejects("same_width", "struct t@ { int64_t a; }; void @(struct t@ *, struct t@ *);", "void @(S@* a, S@* b)", beside="public struct S@ { int a; }"),
    accepts("same_width", "void @(bool *, uint16_t);", generated("void @(bool* a, char b)", "Utf16")),
    rejects("same_kind", "void @(double);", "void @(Handle a)", "use double"),
    rejects("same_kind", "void @(int64_t);", "void @(DateTime a)", "`a` is DateTime", "use long"),
    rejects("same_size", "void @(int);", "void @(decimal a)", "`a` is decimal", "it takes 16 bytes"),
    accepts("same_size", "void @(struct { int64_t a, b; } *);", "void @(ref decimal a)"),
    rejects("same_count", "void @(void (*)(int, int));", "void @(delegate* unmanaged[Cdecl]<int, void> f)", "in the callback, it has 1 parameter"),
    rejects("has_a_value", "void @(int (WINAPI *)(void));", "void @(Action f)", "in the callback, the result is void"),
    rejects("same_value", "typedef enum { X@_UP, X@_DOWN } M@;", "", "C's `X@_DOWN` is 1", beside="public enum M@ { Down }"),
    rejects("same_value", "", "", "`SideTwo` is 0", beside="class O@ { enum side { SideTwo } }"),
    accepts("same_value", "", "", "class O@ { enum Way { Two } }"),
]  # fmt: skip

CASES = [*CALLS, *VALUES, *POINTERS, *GENERATOR, *PAIRING, *SYMBOLS, *CONSTANTS, *OF_THE_SYSTEM, *EDGES, *CORNERS]
