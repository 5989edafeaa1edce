"""A type that has no layout says which kind of failure it is, where the cause lies, and the way out."""
# ruff: noqa: E501

import pytest
from msgspec.structs import replace

import layoutcalc
from layoutcalc import InputError
from layoutcalc.layout.calculator import Calculator, as_c_sees_it
from layoutcalc.model.platforms import choose_platforms
from layoutcalc.model.types import INT, VOID, ByRef, Field, Instance
from tests.support import offsets, struct

OTHERS = """
[class.Loose]
fields = ["int n"]
[class.Laid]
layout = "sequential"
fields = ["int n"]
[class.Broken]
layout = "explicit"
fields = ["[FieldOffset(1)] string s"]
[class.Unmarshalable]
layout = "sequential"
fields = ["int[] items"]
[struct."Union<T>"]
layout = "explicit"
fields = ["[FieldOffset(0)] T it"]
[struct."Box<T>"]
fields = ["T it"]
[struct.Named]
fields = ["string name"]
[struct.Odd]
layout = "auto"
inline_array = 3
fields = ["byte b"]
[struct.Ref]
ref = true
fields = ["ref int it"]
[struct.Far]
size = 134217728
[struct.Hidden]
opaque = true
[enum.Tiny]
underlying = "byte"
[interface.IShape]
"""
EXPLICIT, MONO, AOT = {"layout": "explicit"}, {"runtime": "mono"}, {"runtime": "net10.0-aot"}
WINDOWS, UNION = {"target": "win-x64"}, {"runtime": "net11.0", "extended": "cunion"}
IN_PLACE = "[MarshalAs(ByValArray, SizeConst = 2)]"
DERIVED = {"kind": "class", "layout": "sequential"}

# The fields, the options, and then the field that is blamed, words of the reason and words of the hint.
CANNOT_LOAD = [
    ("[FieldOffset(4)] string s", EXPLICIT, "s", "reference `s` (offset 4) is not on an 8-byte", "multiple of 8"),
    ("[FieldOffset(2)] Named n", EXPLICIT | {"target": "win-x86"}, "n", "`n`, which holds a reference, (offset 2) is not on a 4-byte", "multiple of 8"),
    ("[FieldOffset(0)] string s; [FieldOffset(4)] int n", EXPLICIT, "n", "`s` and `n` overlap at offset 4, where `s` has a reference and `n` has plain data", "hold it as nint"),
    ("[FieldOffset(0)] Ref r; [FieldOffset(0)] string s", EXPLICIT | {"ref": True}, "s", "`r` has a `ref` and `s` has a reference", "move one"),
    ("Union<int> u", {}, "u", "field `u` (Union<int>): a generic type cannot have Explicit", "one union for each use"),
    ("Nullable<string> n", {}, "n", "Nullable<T> needs a value type", "drop the `?`"),
    ("Span<int> s", {}, "s", "only a ref struct can hold `s`", ""),
    ("ref int r", {"ref": True, "runtime": "net6.0"}, "r", ".NET 6 has no `ref` fields", ""),
    ("byte b", {"inline_array": 2, "runtime": "net6.0"}, None, ".NET 6 has no inline arrays", "use a fixed buffer"),
    ("byte b", {"inline_array": 2, "size": 4}, None, ".NET 10 does not allow Size", "remove Size"),
    ("byte b", {"inline_array": 2**27}, None, "at most 134,217,720 bytes", ""),
    ("Far far; byte b", {}, "b", "`b` would lie past the largest field offset, 134,217,720", ""),
    ("Far far", {"kind": "class"}, None, "its fields take 134,217,728 bytes", ""),
    ("byte b", MONO | {"size": 2**21}, None, "2,097,152 bytes, and Mono allows a struct at most 1,048,576", ""),
    ("int m", DERIVED | {"base": "Loose"}, None, "it is Sequential, but its base class Loose has auto", "make the base class Sequential"),
    ("int m", {"kind": "class", "base": "Broken"}, None, "base class Broken: reference `s`", "multiple of 8"),
    ("int m", {"extended": "cstruct"}, None, ".NET 10 has no ExtendedLayout", "use Sequential or Explicit"),
    ("", UNION, None, "at least one field", ""),
    ("string s", UNION, "s", "does not allow a reference, as in `s`", "use Sequential or Explicit"),
    ("DateTime d", UNION, "d", "does not allow an auto struct, as in `d`", "use Sequential or Explicit"),
    ("DateTime? held", UNION, "held", "does not allow an auto struct, as in `held`", "use Sequential or Explicit"),
]  # fmt: skip
CANNOT_MARSHAL = [
    ("object o", {}, "o", "field `o` (object): `object` is marshaled through COM, which only Windows has", "hold it as nint"),
    ("[MarshalAs(VariantBool)] bool b", {}, "b", "VariantBool is marshaled through COM", "use a short"),
    ("[MarshalAs(Interface)] Laid l", {}, "l", "MarshalAs Interface is marshaled through COM", "nint"),
    ("[MarshalAs(IDispatch)] Action a", {}, "a", "IDispatch is marshaled through COM", "nint"),
    ("IShape s", {}, "s", "an interface is marshaled through COM", "nint"),
    ("Loose l", {}, "l", "a class with no declared layout is", "nint"),
    ("int[] a", {}, "a", "an array without ByValArray", "add MarshalAs ByValArray"),
    ("char[] a", WINDOWS | {"runtime": "net11.0"}, "a", ".NET 11 does not marshal a SAFEARRAY of char", "ushort[]"),
    ("[MarshalAs(U1)] int n", {}, "n", "cannot be marshaled as U1", "use I4 or U4 or Error, or no MarshalAs"),
    ("[MarshalAs(U1)] int* p", {}, "p", "cannot be marshaled as U1", "remove the MarshalAs"),
    ("[MarshalAs(U1)] Laid l", {}, "l", "cannot be marshaled as U1", "use Struct or Interface,"),
    ("[MarshalAs(U1)] Loose l", {}, "l", "cannot be marshaled as U1", "use Interface,"),
    ("[MarshalAs(U1)] int[] a", {}, "a", "cannot be marshaled as U1", "use ByValArray or SafeArray,"),
    ("[MarshalAs(ByValTStr, SizeConst = 0)] string s", {}, "s", "ByValTStr needs a SizeConst above 0", ""),
    ("ref int r", {"ref": True}, "r", "a `ref` field cannot be marshaled", "use a pointer"),
    ("StringBuilder b", {}, "b", "as a parameter, but not as a field", "nint"),
    ("List<int> l", {}, "l", "a generic class", "nint"),
    ("(int, int) pair", {}, "pair", "auto layout has no native form", ""),
    ("Box<string> b", {"runtime": "net11.0"}, "b", "field `it` (string): .NET 11 does not marshal a reference behind", "names the type"),
    (f"{IN_PLACE} Guid*[] a", {}, "a", "an array of such pointers", "array of nint"),
    (f"{IN_PLACE} int[][] a", {}, "a", "an array of arrays", "nint"),
    (f"{IN_PLACE} SafeFileHandle[] a", WINDOWS, "a", "an array of handles", "array of nint"),
    (f"{IN_PLACE} Laid[] a", {}, "a", "an array of classes is marshaled through COM", "make the element a struct"),
    (f"{IN_PLACE} int?[] a", {}, "a", "only if the struct is blittable", ""),
    ("[MarshalAs(ByValArray, ArraySubType = Currency)] decimal[] a", {}, "a", "an array of Currency", "array of long"),
    ("[MarshalAs(ByValArray, SizeConst = 0x1000_0000)] long[] a", {}, None, "2,147,483,648 bytes", ""),
    ("bool b; Far far", {}, "far", "field `far` (Far): a type that is not blittable cannot hold a struct of more than 65,520", ""),
    ("int m", DERIVED | {"base": "Unmarshalable"}, None, "base class Unmarshalable: field `items`", "ByValArray"),
    ("It next", DERIVED, "next", "it contains itself", "use a pointer"),
    ("[MarshalAs(U1)] int[] a", MONO, "a", "cannot be marshaled as U1", "use SafeArray or LPArray,"),
    ("[MarshalAs(U1)] string s", MONO, "s", "cannot be marshaled as U1", "LPStr"),
    ("[MarshalAs(U4)] bool b", MONO, "b", "cannot be marshaled as U4", "use Bool or U1 or I1 or VariantBool,"),
    ("[MarshalAs(I1)] char c", MONO, "c", "cannot be marshaled as I1", "use U1 or U2,"),
    ("[MarshalAs(LPStruct)] Laid l", MONO, "l", "cannot be marshaled as LPStruct", "Struct"),
    ("[MarshalAs(FunctionPtr)] Laid l", MONO, "l", "cannot be marshaled as FunctionPtr", "Struct"),
    ("[MarshalAs(U4)] object o", MONO, "o", "cannot be marshaled as U4", "Struct"),
    ("[MarshalAs(U4)] Laid l", MONO, "l", "cannot be marshaled as U4", "Struct"),
    ("SafeFileHandle h", AOT, "h", "does not marshal a handle as a field", "hold it as nint"),
    ("int[] a", AOT, "a", "only in place", "ByValArray with a SizeConst"),
    (f"{IN_PLACE} int[,] a", AOT, "a", "only in place", "one dimension"),
    (f"{IN_PLACE} Laid[] a", AOT, "a", "Native AOT does not marshal an array of classes", "make the element a struct"),
    (f"{IN_PLACE} object[] a", AOT, "a", "Native AOT does not marshal an array of classes", "make the element a struct"),
    ("[MarshalAs(BStr)] StringBuilder b", AOT, "b", "cannot be marshaled as BStr", "use LPStr or LPWStr,"),
    ("[MarshalAs(ByValArray, ArraySubType = U1)] Guid[] a", AOT, "a", "cannot be marshaled as U1", "use Struct,"),
]  # fmt: skip
NOT_KNOWN = [
    ("Hidden h", {}, "h", "its fields are not known", ""),
    ("Odd o", {}, "o", "illegal alignment of 3", "remove LayoutKind.Auto"),
    ("(int, int)[] a", WINDOWS, "a", "a SAFEARRAY of an auto struct", ""),
    ("object o", AOT | WINDOWS, "o", "`object` is marshaled through COM, which Native AOT", ""),
    ("int m", DERIVED | AOT | {"base": "Unmarshalable"}, None, "base class Unmarshalable: field `items`", ""),
    ("[FieldOffset(0)] int m", DERIVED | EXPLICIT | WINDOWS | {"base": "Unmarshalable", "runtime": "net48"}, None, "where .NET Framework 4.8 starts", ""),
    ("int m", {"extended": "cstruct", "runtime": "net11.0", "target": "browser-wasm"}, None, "refuses or garbles", ""),
    ("IShape s", MONO, "s", "size for an interface is meaningless", "hold it as nint"),
    (f"{IN_PLACE} string[] a", MONO, "a", "a ByValArray of strings is meaningless", "hold it as nint"),
    ("Exception e", MONO, "e", "a framework class", "hold it as nint"),
]  # fmt: skip
KINDS = {"load": CANNOT_LOAD, "marshal": CANNOT_MARSHAL, "unknown": NOT_KNOWN}


@pytest.mark.parametrize(
    ("kind", "fields", "options", "field", "reason", "hint"),
    [pytest.param(kind, *case, id=f"{kind} {case[0]}") for kind, cases in KINDS.items() for case in cases],
)
def test_a_failure_names_its_cause(kind, fields, options, field, reason, hint):
    result = struct(fields, others=OTHERS, **options)
    failure = result.managed if kind == "load" else result.native
    assert (failure.kind, failure.field) == (kind, field)
    assert reason in failure.reason and hint in failure.hint


def damaged(**changes):
    """A definition as only IL, or a damaged file, could have it."""
    definition = replace(struct("int n").definition, **changes)
    return Calculator(choose_platforms(["linux-x64"], ["net10.0"])[0]).lay_out(definition).managed


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"parameters": ("T",)}, "it takes 1 generic arguments, not 0"),
        ({"layout": "explicit"}, "field `n` has no valid FieldOffset"),
        ({"layout": "explicit", "fields": (Field("n", INT, -1),)}, "field `n` has no valid FieldOffset"),
        ({"inline_array": 0}, "a positive length"),
        ({"inline_array": 2, "fields": ()}, "exactly one field"),
        ({"inline_array": 2, "layout": "explicit", "fields": (Field("n", INT, 0),)}, "no Explicit layout"),
        ({"kind": "enum", "fields": ()}, "exactly one integer field"),
        ({"kind": "enum", "fields": (Field("n", ByRef(INT)),)}, "exactly one integer field"),
        ({"kind": "class", "base": INT}, "base class int: it is not a class"),
        ({"fields": (Field("n", VOID),)}, "cannot have the type void"),
    ],
)
def test_metadata_that_csharp_never_writes_does_not_load(changes, reason):
    failure = damaged(**changes)
    assert failure.kind == "load" and reason in failure.reason


def test_a_type_that_a_runtime_lacks_is_a_result_under_its_own_name():
    result = layoutcalc.load().layout("Vector128<int>", runtime="net48", target="win-x86")
    assert result.name == "System.Runtime.Intrinsics.Vector128<int>"
    assert isinstance(result.type, Instance) and result.definition.name == result.type.generic.name
    assert (result.definition.kind, result.definition.module.name) == ("struct", "")
    assert result.definition.origin.locate().file == result.name
    assert (result.platform.target.name, result.platform.runtime.name) == ("win-x86", "net48")
    assert result.managed is result.native and ".NET Framework 4.8" in result.managed.reason


def chain(kind, depth, width=1, **options):
    keys = "".join(f'{key} = "{value}"\n' for key, value in options.items())
    holds = (
        "base = 'T{0}'\nfields = ['int f{0}']"
        if kind == "class"
        else f"fields = {[f'T{{0}} f{n}' for n in range(width)]}"
    )
    spec = "".join(f"[{kind}.T{n + 1}]\n{keys}{holds.format(n)}\n" for n in range(depth))
    return layoutcalc.loads(f"[{kind}.T0]\n{keys}fields = ['int n']\n{spec}")


@pytest.mark.parametrize("kind", ["struct", "class"])
def test_the_nesting_limit_does_not_depend_on_what_was_laid_out_before(kind):
    types = chain(kind, 256, layout="sequential")
    assert types.layouts([f"T{n}" for n in range(256)])[-1].native.size == (4 if kind == "struct" else 1024)
    with pytest.raises(
        InputError, match=rf"spec.toml:\d+: {kind} T256 is part of a nesting more than 256 .*\n  flatten"
    ):
        types.layout("T256")


def test_a_nesting_far_past_the_limit_is_refused_before_it_is_followed_to_its_end():
    with pytest.raises(InputError, match=r"class T743 is part of a nesting more than 256"):
        chain("class", 1000).layout("T1000")


def test_the_limit_on_fields_counts_nested_and_inherited_ones():
    spec = "".join(f"[struct.T{n + 1}]\nfields = ['T{n} a, b']\n" for n in range(15))
    spec += (
        "[struct.T0]\nfields = ['int n']\n[class.A]\nfields = ['T15 a, b']\n[class.B]\nbase = 'A'\nfields = ['T15 c']"
    )
    types = layoutcalc.loads(spec)
    assert types.layout("A", target="linux-x64").managed.size == 4 * 2**16
    with pytest.raises(InputError, match="class B has more than 200,000 fields"):
        types.layout("B")


def without_marshalling(fields, **options):
    return as_c_sees_it(struct(fields, others=OTHERS, runtime_marshalling=False, **options))


def test_without_runtime_marshalling_c_sees_the_managed_bytes():
    seen = without_marshalling(
        "bool on; char c; Tiny t; Box<Tiny> box; int* p; delegate*<void> f; [MarshalAs(U1)] int n"
    )
    assert (offsets(seen), seen.size) == ([0, 2, 4, 5, 8, 16, 24], 32)
    assert [slot.form for slot in seen.fields] == ["bool8", "char16", "uint8", "struct", "pointer", "pointer", "int32"]
    assert [slot.form for slot in seen.fields[3].inner.fields] == ["uint8"]
    assert (seen.blittable, seen.is_marshaled, seen.heap_size) == (True, False, None)
    assert without_marshalling("bool on", runtime="net6.0").size == 4


@pytest.mark.parametrize(
    ("fields", "options", "field", "reason", "hint"),
    [
        ("Named n", {}, "n", "field `n` (Named): field `name` (string): a reference cannot be passed", "use a pointer"),
        ("Laid l", {}, "l", "a reference cannot be passed", "use a pointer"),
        ("DateTime d", {}, "d", "field `d` (DateTime): auto layout has no native form", ""),
        ("int n", DERIVED, None, "a class cannot be passed", "make it a struct"),
    ],
)
def test_without_runtime_marshalling_references_and_auto_structs_are_refused(fields, options, field, reason, hint):
    failure = without_marshalling(fields, **options)
    assert (failure.kind, failure.field) == ("marshal", field)
    assert reason in failure.reason and hint in failure.hint
