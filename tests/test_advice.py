from itertools import permutations

import pytest
from hypothesis import given, settings

import layoutcalc
from tests.strategies import HELPERS, declarations, field_types, platforms

BOUND = "".join(f'[expect.{name}]\nc_type = "{name}"\n' for name in ("Odd", "Packed", "Holder"))
"""So that only the outer type may change."""


def sizes_of_all_orders(types, kind, options, platform):
    """Declares every order as a type of its own, and lays each out in full."""
    keys = "".join(f"{key} = {value!r}\n" for key, value in options.items())
    orders = list(dict.fromkeys(permutations(types)))
    tables = (
        f"[{kind}.T{number}]\n{keys}fields = {[f'{type} f{at}' for at, type in enumerate(order)]}\n"
        for number, order in enumerate(orders)
    )
    loaded = layoutcalc.loads(HELPERS + BOUND + "".join(tables))
    results = loaded.layouts(target=platform.target.name, runtime=platform.runtime.name)
    return loaded, dict(zip(orders, results[-len(orders) :]))


@settings(max_examples=80)
@given(field_types(6), declarations(), platforms)
def test_advice_equals_brute_force(types, declaration, platform):
    kind, options = declaration
    loaded, as_declared = sizes_of_all_orders(types, kind, options, platform)
    result = as_declared[tuple(types)]
    by_order = min(each.managed.size for each in as_declared.values())
    _, as_auto = sizes_of_all_orders(types, kind, options | {"layout": "auto"}, platform)
    by_auto = by_order if options["size"] or len(types) < 2 else min(each.managed.size for each in as_auto.values())
    advice = loaded.advice(result)
    if min(by_order, by_auto) == result.managed.size:
        assert advice is None
    else:
        order = tuple(types[int(slot.name[1:])] for slot in advice.order)
        assert advice.size == min(by_order, by_auto) == result.managed.size - advice.saves
        assert advice.use_auto_layout == (by_auto < by_order)
        assert (as_auto if advice.use_auto_layout else as_declared)[order].managed.size == advice.size


def test_show_gives_the_order_and_warns_of_interop(cli, write):
    spec = write('[struct.S]\nfields = ["byte a", "long b", "byte c"]')
    shown = cli("show", spec, "--optimize").prose
    assert "to save 8 bytes (24 to 16), declare b, a, c" in shown
    assert "interop contract" in shown


def test_auto_layout_is_offered_where_it_wins(cli, write):
    spec = write('[struct.S]\nfields = ["long a", "int b"]')
    (entry,) = cli("show", spec, "--optimize", "--target", "win-x86", "--format", "json").json["types"]
    assert (entry["advice"]["auto_layout"], entry["advice"]["size"]) == (True, 12)
    assert "no order is smaller" in cli("show", spec, "--optimize", "--target", "win-x64").out


def review(cli, source, type, *options):
    arguments = ("--type", type, "--optimize", "--format", "json", "--target", "linux-x64", *options)
    return cli("show", source, *arguments).json["types"][0]


LOOSE = '[struct.Loose]\nfields = ["byte a", "long b", "byte c"]\n'


def test_savings_carry_outward_and_name_only_the_changes_that_count(cli, write):
    spec = write(f"""{LOOSE}
    [struct.Small]
    fields = ["byte a", "short b", "byte c"]
    [class.Base]
    fields = ["Loose held"]
    [class.Derived]
    base = "Base"
    fields = ["Small small"]""")
    advice = review(cli, spec, "Derived")["advice"]
    assert (advice["saves"], advice["order"], [each["name"] for each in advice["changes"]]) == (8, [], ["Loose"])
    assert review(cli, spec, "Dictionary<Loose, Loose?>.Entry")["advice"]["saves"] == 16
    assert review(cli, spec, "List<Loose>")["advice"] is None


@pytest.mark.parametrize(
    ("spacing", "is_kept"),
    [
        ('"Line line"', True),
        ('"long p1, p2, p3, p4, p5, p6, p7"', True),
        ('"fixed byte _padding[56]"', True),
        ('"Wide wide"', True),
        ('"long p1, p2, p3, p4, p5, p6"', False),
        ('"fixed byte name[64]"', False),
        ('"Matrix4x4 world"', False),
    ],
)
def test_spacing_between_fields_stays(cli, write, spacing, is_kept):
    others = '[struct.Line]\ninline_array = 8\nfields = ["long e"]\n[struct.Wide]\nsize = 64\nfields = ["long e"]\n'
    found = review(cli, write(f'{others}[struct.S]\nfields = ["byte a", "long b", {spacing}, "byte c"]'), "S")
    assert (found["advice"] is None, "cache line" in (found["fixed_because"] or "")) == (is_kept, is_kept)


@pytest.mark.parametrize("rule", ['c_type = "holder"', 'gpu = "std430"'])
def test_what_is_bound_to_c_or_a_gpu_stays_with_all_that_it_holds(cli, write, rule):
    spec = write(f'{LOOSE}[struct.Holder]\nfields = ["Loose it"]\n[expect.Holder]\n{rule}')
    found = review(cli, spec, "Loose")
    assert found["advice"] is None and "binds it" in found["fixed_because"]


@pytest.mark.parametrize(
    ("fields", "target", "short"),
    [
        ('"long head", "fixed byte x[56]", "long tail"', "linux-x64", 0),
        ('"long head", "fixed byte x[48]", "long tail"', "linux-x64", 8),
        ('"long head", "fixed byte x[56]", "long tail"', "win-x86", 4),
        ('"long head", "fixed byte x[56]", "long tail"', "osx-arm64", 64),
        ('"int tail", "fixed byte x[60]", "int head"', "linux-x64", 0),
        ('"Guid head", "fixed byte x[48]", "long tail"', "linux-x64", 8),
    ],
)
def test_apart_holds_wherever_the_object_lies(cli, write, fields, target, short):
    spec = write(f'[struct.S]\nfields = [{fields}]\n[expect.S]\napart = ["head", "tail"]')
    run = cli("check", spec, "--target", target)
    assert run.code == bool(short)
    assert not short or f"need {short} more bytes" in run.prose


def test_apart_takes_nested_fields_and_refuses_wrong_ones(cli, write):
    def check(fields):
        return cli("check", write(f'{LOOSE}[class.C]\nfields = ["Loose it", "int n"]\n[expect.C]\napart = {fields}'))

    assert "`n` and `it.b` can share a 64-byte cache line" in check(["it.b", "n"]).prose
    assert "has no field `m`" in check(["it", "m"]).prose
    assert "needs at least two fields" in check(["n", "n"]).err


@pytest.mark.parametrize("rule", ['apart = ["a", "c"]', 'win-x86 = { apart = ["a", "c"] }'])
def test_fields_that_a_table_holds_apart_stay(cli, write, rule):
    assert "[expect]" in review(cli, write(f"{LOOSE}[expect.Loose]\n{rule}"), "Loose")["fixed_because"]


PRELUDE = "using System; using System.Runtime.InteropServices;\n"
FIXED = """
public enum Mode { A, B }
public struct Inner { public byte a; public long b; public Mode c; }
public struct Passed { public byte a; public Inner b; public byte c; }
public struct BY_POINTER { public byte a; public Held b; public byte c; }
public struct Held { public byte a; public long b; public byte c; }
[System.CodeDom.Compiler.GeneratedCode("Tool", "1")] public struct Made { public byte a; public long b; public byte c; }
public static class Calls { [DllImport("c")] public static extern void Send(ref Passed it); }
public class Closer { public Func<long> Of(Price price) => () => price.Cents; }
public struct Exported { public byte a; public long b; public byte c; }
public struct Pointed { public byte a; public long b; public byte c; }
public struct ByCom { public byte a; public long b; public byte c; }
public struct CalledBack { public byte a; public long b; public byte c; }
public struct Overlaid { public byte a; public long b; public byte c; }
public unsafe class Table {
    delegate* unmanaged<Pointed*, void> f; [UnmanagedCallersOnly] static void F(Exported* it) { } }
[ComImport, Guid("00000000-0000-0000-0000-000000000001")] public interface ICom { void Take(ref ByCom it); }
[UnmanagedFunctionPointer(CallingConvention.Cdecl)] public delegate void Callback(ref CalledBack it);
[StructLayout(LayoutKind.Explicit)] public struct Union { [FieldOffset(0)] Overlaid s; [FieldOffset(8)] long b; }
public enum Team { Red, Blue }
public enum Code { Low = -1, High = 200 }
public enum Handle { None }
public struct Unit { public long id; public int hp; public Team team; public bool alive; }
public struct Coded { public Code code; public short other; }
public struct Handled { public Handle handle; public byte other; }
public abstract class Shape { public abstract Guid Id { get; } }
"""
CHANGING = """
public readonly record struct Price(bool Net, long Cents, short Currency);
public record struct Mixed(bool A, long B) { public int C; public int D; public short E; public int F; }
public struct Captured(byte a, long b, byte c) { public long Sum => a + b + c; }
[StructLayout(LayoutKind.Sequential, Pack = 4, CharSet = CharSet.Unicode)] internal unsafe struct Worded {
    [MarshalAs(UnmanagedType.U1)] private readonly bool a;
    internal volatile int @event;
    public byte C { get; private init; }
    public int* d;
    public fixed byte e[2];
    public ((byte X, byte), byte Z) f;
}
public struct Generic<T> where T : struct { public bool a; public T? b; public bool c; }
"""


@pytest.fixture(scope="module")
def library(dotnet, tmp_path_factory):
    source = tmp_path_factory.mktemp("advice") / "Advised.cs"
    source.write_text(PRELUDE + FIXED + CHANGING)
    dotnet.compile(source, source.with_suffix(".dll"))
    return source.with_suffix(".dll")


def test_contracts_get_no_advice_and_leave_the_ranking(cli, library):
    rows = cli("report", library, "--target", "linux-x64", "--format", "json").json["types"]
    assert "DisplayClass" in rows.pop()["name"]
    last = {row["name"]: (row["savings"], row["fixed_because"]) for row in rows[-10:]}
    assert all("function pointer" in last[name][1] for name in ("Exported", "Pointed", "ByCom", "CalledBack"))
    assert last["Overlaid"] == (0, "it lies at a declared offset in an explicit type")
    assert last["Inner"] == last["Passed"] == (0, "the import Calls.Send hands it to native code")
    assert last["Made"] == (0, "Tool generates it") and "void*" in last["BY_POINTER"][1] == last["Held"][1]
    assert review(cli, library, "Inner")["enum_advice"] is None


def test_an_enum_is_narrowed_where_its_members_fit_and_that_saves(cli, library):
    def narrowed(type):
        advice = review(cli, library, type)["enum_advice"]
        return advice and (advice["size"], advice["changes"][0]["declaration"])

    assert narrowed("Unit") == (16, ["public enum Team : byte"])
    assert narrowed("Coded") == (4, ["public enum Code : short"])
    assert narrowed("Handled") is None


def test_pasted_declarations_compile_to_the_promised_sizes(cli, library, compile_csharp):
    types = ["Price", "Mixed", "Captured", "Worded", "Generic<long>"]
    advice = [review(cli, library, each)["advice"] for each in types]
    price, mixed, captured, worded, generic = ["\n".join(each["changes"][-1]["declaration"]) for each in advice]
    assert price == "public readonly record struct Price(long Cents, short Currency, bool Net);"
    assert [each["changes"][-1]["parameters"] for each in advice[1:3]] == [None, ["b", "a", "c"]]
    assert "public bool A { get; set; } = A;" in mixed
    for words in (
        "Pack = 4, CharSet",
        "U1)] private readonly bool a;",
        "volatile int @event;",
        "((byte X, byte), byte Z) f;",
        "{ get; private init; }",
    ):
        assert words in worded
    captured = captured.removesuffix(";") + "{ public long Sum => a + b + c; }"
    generic = generic.replace("<T>", "<T> where T : struct")
    rebuilt = compile_csharp("\n".join([PRELUDE, price, mixed, captured, worded, generic]))
    assert [review(cli, rebuilt, each)["managed"]["size"] for each in types] == [each["size"] for each in advice]
    shown = cli("show", library, "--type", "Price", "--optimize").prose
    assert "reorders the constructor parameters of Price" in shown and "may be stored or sent as bytes" in shown


def test_initializers_that_would_run_in_another_order_get_a_caution(cli, write):
    code = "struct S(System.IO.BinaryReader r) { byte a = r.ReadByte(); long b = %s; byte c = r.ReadByte(); }"
    shown = [cli("show", write(code % each, "S.cs"), "--optimize").prose for each in ("r.ReadInt64()", "1")]
    assert ["initializers of S would run in the new order" in each for each in shown] == [True, False]
    assert "struct S(System.IO.BinaryReader r)" in shown[0]


def test_a_type_with_very_many_changes_gets_them_all(cli, write):
    held = ["long", *(f"S{at}" for at in range(59))]
    tables = (f'[struct.S{at}]\nfields = ["byte a", "{inner} b", "byte c"]\n' for at, inner in enumerate(held))
    assert review(cli, write("".join(tables)), "S59")["advice"]["saves"] == 60 * 8
