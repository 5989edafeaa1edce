import json
import re
import tomllib

import pytest

from tests.support import ROOT, SPECS, on_linux_x64
from tests.tools.against_csharp import Trial, declarations

SCENARIOS = SPECS / "scenarios"
NODE = '[class.Node]\nfields = ["Node next", "int value"]\n[struct.Pair]\nfields = ["int a", "Node b"]\n'
ALLOCATED = "GC.GetAllocatedBytesForCurrentThread()"
HARNESS = """
using System;
using System.Runtime.CompilerServices;
static class Assert {
    static void Holds(bool it, string what) { if (!it) { Console.WriteLine("FAILED " + what); } count++; }
    public static int count;
    public static void True(bool it) => Holds(it, "True");
    public static void False(bool it) => Holds(!it, "False");
    public static void Null(object it) => Holds(it == null, "Null");
    public static void Same(object a, object b) => Holds(ReferenceEquals(a, b), "Same");
    public static void NotSame(object a, object b) => Holds(!ReferenceEquals(a, b), "NotSame");
    public static void Equal(long a, long b) => Holds(a == b, a == b ? null : $"Equal({a}, {b})");
    public static void Throws<T>(Action act) where T : Exception {
        try { act(); Holds(false, "Throws"); } catch (T) { Holds(true, null); }
    }
}
static class Program {
    static void Main(string[] names) {
        Type.GetType(names[0] + ".Scenario").GetMethod("Run").CreateDelegate<Action>()();
        Console.WriteLine(Assert.count);
    }
}"""
# Optimized at once, so that no hidden temporary keeps an object alive.
EXAMPLE = """
namespace Of_%s { %s static class Scenario { %s
    [MethodImpl(MethodImplOptions.AggressiveOptimization)] public static void Run() { GC.Collect(); %s }
} }"""
EXAMPLES = [*(each for each in sorted(SCENARIOS.iterdir()) if each.stem != "budget"), ROOT / "tests/semantics.toml"]


def as_csharp(path):
    """The scenario's own statements. Its variables are kept alive to the end, as the simulator keeps them."""
    scenario = tomllib.loads(path.read_text())
    methods = [
        f"[MethodImpl(MethodImplOptions.NoInlining)] static {signature} {{ {'; '.join(table['steps'])}; }}"
        for signature, table in scenario.get("method", {}).items()
    ]
    steps = [re.sub(r"^\w+: ", "", step) for step in scenario["steps"]]
    locals = [found[1] for step in steps if (found := re.match(r"[\w\[\]]+ (\w+) =", step))]
    body = "".join(f"{step};\n" for step in [*steps, *(f"GC.KeepAlive({name})" for name in locals)])
    return EXAMPLE % (path.stem, "\n".join(declarations(scenario)), "\n".join(methods), body)


@pytest.fixture(scope="module")
def examples(dotnet, tmp_path_factory):
    source = tmp_path_factory.mktemp("examples") / "Examples.cs"
    source.write_text(HARNESS + "".join(map(as_csharp, EXAMPLES)), encoding="utf-8")
    dotnet.compile(source, source.with_suffix(".dll"), is_program=True)
    return source.with_suffix(".dll")


@on_linux_x64
@pytest.mark.parametrize("path", EXAMPLES, ids=lambda it: it.stem)
def test_the_same_assertions_hold_as_csharp_on_the_real_runtime(cli, dotnet, examples, path):
    done = dotnet.run(examples, f"Of_{path.stem}")
    assert cli("simulate", path).code == 0
    if path.stem == "overflow":  # a real one cannot be caught
        assert (done.stdout, done.stderr[:14]) == ("", "Stack overflow")
    else:
        assert done.stdout == f"{sum(step.startswith('Assert') for step in tomllib.loads(path.read_text())['steps'])}\n"


@on_linux_x64
def test_random_steps_do_what_csharp_does_or_are_refused(dotnet, tmp_path):
    trial = Trial(dotnet, tmp_path, range(24)).run()
    assert trial.wrong == []
    assert trial.counts["agreed"] > 600 and trial.counts["refused"] < 20


@pytest.fixture
def simulate(cli, write):
    def run(*steps, settings="", methods="", options=()):
        text = f"{settings}\nsteps = {json.dumps(steps, indent=1)}\n{NODE}{methods}"
        return cli("simulate", write(text), "--format", "json", *(options or ("--target", "linux-x64")))

    return run


def region(run, name):
    return next(each for each in run.json["simulations"][0]["regions"] if each["name"] == name).get("items", [])


def test_allocation_bumps_and_compaction_slides_and_updates(simulate):
    steps = ["var a = new Node()", "var b = new Node { next = new Node() }"]
    assert [each["address"] for each in region(simulate(*steps), "generation 0")] == [
        0x10000000,
        0x10000020,
        0x10000040,
    ]
    after = simulate(*steps, "a = null", "GC.Collect(0)")
    moved, following = region(after, "generation 1")
    assert (moved["number"], moved["address"]) == (2, 0x10000000)
    assert moved["members"][0]["points_to"] == following["address"] == 0x10000020


def test_a_large_hole_is_reused(cli):
    run = cli("simulate", SCENARIOS / "large_objects.toml", "--format", "json")
    placed = [(each["label"], each["address"] - 0x50000000) for each in region(run, "large object heap")]
    assert placed == [("byte[100000]", 0), ("(hole)", 100_024), ("byte[84976]", 200_024)]


@pytest.mark.parametrize(
    "steps",
    [
        # An old object keeps a young one alive, even when it is garbage itself.
        ["var old = new Node()", "GC.Collect(0)", "old.next = new Node()", "var w = new WeakReference(old.next)",
         "old = null", "GC.Collect(0)", "Assert.True(w.IsAlive)", "GC.Collect()", "Assert.False(w.IsAlive)"],
        # A cycle does not.
        ["var a = new Node()", "a.next = a", "var w = new WeakReference(a)", "a = null", "GC.Collect(0)",
         "Assert.Null(w.Target)"],
        # A reference inside a struct, a box or an array is followed.
        ["Pair[] pairs = new Pair[3]", "pairs[2].b = new Node()", "object box = pairs[2]",
         "var w = new WeakReference(pairs[2].b)", "pairs = null", "GC.Collect()",
         "Assert.Same(w.Target, ((Pair)box).b)"],
        # A ref into an object is a root.
        ["var n = new Node()", "var w = new WeakReference(n)", "Survive(ref n.value, ref n, w)", "GC.Collect()",
         "Assert.False(w.IsAlive)"],
        ["byte b = 255", "b++", "Assert.Equal(0, b)", "Assert.Equal(-3, -7 / 2)",
         "Assert.True(1 + 2 * 3 == 7 && !false)"],
        # A conversion with no cast shows that a class has an interface.
        ["object o = new Node()", "IDisposable shown = new Node()", "Assert.Same(o, (IDisposable)o)"],
        # Readings that both follow an exception can be subtracted.
        ["Node n = null", "Assert.Throws<System.NullReferenceException>(() => n.value++)", f"long a = {ALLOCATED}",
         "n = new Node()", f"Assert.Equal(32, {ALLOCATED} - a)"],
        # A `;` may be left out before the end of a block, but an initializer takes none.
        ["Node n = null", "if (n == null) { n = new Node() { value = 1 } } else { n = null } // }",
         "for (;;) { { n.value++ } break }", "Assert.Equal(2, n.value)"],
        ["Node n = null", "Assert.Throws<NullReferenceException>(() => n.value = 1)",
         "Assert.Throws<OverflowException>(() => new int[-1])",
         "Assert.Throws<StackOverflowException>(() => { Span<byte> s = stackalloc byte[9000000]; })"],
    ],
)  # fmt: skip
def test_programs_that_pass(simulate, steps):
    survive = '["owner = null", "GC.Collect()", "Assert.True(w.IsAlive)"]'
    run = simulate(
        *steps, methods=f'[method."void Survive(ref int it, ref Node owner, WeakReference w)"]\nsteps = {survive}'
    )
    assert (run.code, run.err) == (0, "")


def test_a_budget_collection_spares_an_object_that_is_still_being_built(simulate):
    run = simulate(
        "var n = new Node { next = new Node { value = 7 } }",
        "Assert.Equal(7, n.next.value)",
        settings="gen0_budget = 40",
    )
    assert run.code == 0
    assert [each["number"] for each in region(run, "generation 1")] == [1]


def test_a_wrong_assertion_or_an_exception_exits_1(simulate):
    run = simulate("int a = 1", "Assert.Equal(2, a)", "int[] none = new int[0]", "none[0] = 1", "a = 3")
    steps = run.json["simulations"][0]["steps"]
    assert (run.code, len(steps)) == (1, 4)
    assert (steps[1]["failures"], steps[1]["line"]) == (["expected 2, but it is 1"], 4)
    assert steps[3]["failures"][0].startswith("unhandled IndexOutOfRangeException")


@pytest.mark.parametrize("runtime", ["net6.0", "net48", "mono"])
def test_other_runtimes_keep_literals_on_the_collected_heap(simulate, runtime):
    steps = ['var w = new WeakReference("kept")', "GC.Collect()", "GC.Collect()", "Assert.True(w.IsAlive)"]
    check = "Assert.Equal(GC.MaxGeneration, GC.GetGeneration(w.Target))"
    assert simulate(*steps, check, options=("--runtime", runtime, "--target", "win-x64")).code == 0


@pytest.mark.parametrize(
    ("step", "message"),
    [
        ("Nod n = new Node()", "did you mean `Node`"),
        ("count = 1", "`count` is not declared"),
        ("new Node().valeu = 1", "did you mean `value`"),
        ('int n = "text"', "string cannot be converted to int"),
        ("int n = new object()", "only by a cast"),
        ("GC.Colect()", "did you mean `GC.Collect`"),
        ("byte b = 300", "only by a cast"),
        ("int i = 3.7", "only by a cast"),
        ("int x = 0x_", "not a number"),
        ("object o = new Pair(); ((Pair)o).a = 1", "a cast gives a copy"),
        ("foreach (var x in fine) { }", "`foreach` is not supported"),
        ("bool b = fine is int", "`is` is not supported"),
        ("fine.ToString()", "not supported"),
        ("int y = --fine", "not supported"),
        ("for (int i = 0; i < 1; i++) {", "within one step"),
        ("var e = Assert.Throws(null, null)", "is a statement"),
        ("while (true) { }", "past the limit"),
        ("if (fine == 0)", "within one step"),
        ("int a = 1 int b = 2", "is not valid C#"),
        ("fine + 1", "a step is a declaration"),
        ("fine = (this)", "`this` is not supported"),
        ("base++", "`base` is not supported"),
        ("bool b = fine" + " < fine" * 20_000, "more often than the limit"),
        ('"' * 100_001, "is not valid C#"),
        ("break", "not in a loop"),
        ("int a = int.MaxValue + 1", "overflows `int`"),
        ("int[] a = { 1, 2 }", "an array initializer is not supported"),
        ("int a = fine++", "not supported"),
        ('string s = $"{fine}"', "not a constant"),
        ("double d = 1e10; fine = (int)d", "depends on the runtime"),
        ("object o = new Node(); var d = (IDisposable)o", "is not known"),
        ("IDisposable d = 5", "cannot be converted"),
        ("object o = new int[1]; var u = (uint[])o", "not modelled"),
        ("Assert.Equal(new int[1], new int[1])", "two arrays"),
        (f"new Random(); Assert.Equal(72, {ALLOCATED})", "the constructor of Random"),
        (f"long a = {ALLOCATED}; Assert.Throws<OverflowException>(() => new int[fine - 1]); a -= {ALLOCATED}",
         "what an exception allocates"),
        ("int a = " + "(" * 300 + "1" + ")" * 300, "past the limit"),
        ("int a = " + "fine + " * 3000 + "1", "past the limit"),
    ],
    ids=lambda it: it[:40],
)  # fmt: skip
def test_a_bad_step_is_bad_input(simulate, step, message):
    run = simulate("int fine = 0", step)
    assert run.code == 2
    assert run.err.startswith("spec.toml:4: ") and message in run.err


@pytest.mark.parametrize("path", sorted(SCENARIOS.iterdir()), ids=lambda it: it.stem)
def test_the_drawing_fits_80_columns(cli, path):
    shown = cli("simulate", path).out
    assert max(map(len, shown.splitlines())) <= 80
    assert all(name in shown for name in ("stack of main", "generation 2", "loader heap", "intern pool"))


def test_a_comment_ends_with_its_line_and_return_ends_main(simulate):
    assert simulate("int a = 1; // note\nAssert.True(false);").code == 1
    assert simulate("return", "Assert.True(false)").code == 0
    assert simulate("w: return", "w: int a").code == 2


def test_what_would_be_ignored_is_refused(simulate):
    assert "does not run" in simulate("new N()", methods='[class.N]\nfields = ["int v = 5"]').err
    assert "does not check" in simulate("int a", methods="[expect.Node]\nsize = 1").err


def test_return_in_a_lambda_leaves_only_the_lambda(simulate):
    steps = simulate("Assert.Throws<Exception>(() => { return; })", "int a").json["simulations"][0]["steps"]
    assert [each["failures"] for each in steps] == [["expected Exception, but nothing was thrown"], []]


@pytest.mark.parametrize(("target", "bits"), [("win-x64", 64), ("win-x86", 32)])
def test_a_native_integer_is_as_wide_as_a_pointer(simulate, target, bits):
    steps = [
        f"Assert.Equal({2**bits - 1}, (ulong)~(nuint)0)",
        f"Assert.Equal({2 ** (40 % bits)}, (long)((nint)1 << 40))",
    ]
    assert simulate(*steps, options=("--target", target)).code == 0


@pytest.mark.parametrize(
    "signature", ["F", "void F(in int a)", "void F(int a = 1)", "void F<T>()", "void F() {} void G()"]
)
def test_a_signature_that_would_be_misread_is_refused(simulate, signature):
    run = simulate("int a", methods=f'[method."{signature}"]')
    assert run.code == 2 and run.err.startswith("spec.toml:9: ")


@pytest.mark.parametrize(
    "length", ["8 + 8", "0b1_0000", "1 << 4", "sizeof(long) * 2", "'\\x10'", "(int)16.9", "1 > 2 ? 0 : 16"]
)
def test_a_spec_field_and_a_step_read_a_constant_alike(simulate, length):
    buffer = f"[struct.Buffer]\nfields = {json.dumps([f'fixed byte raw[{length}]'])}"
    run = simulate(f"var a = new byte[{length}]", "var b = new Buffer[1]", methods=buffer)
    assert [each["size"] for each in region(run, "generation 0")] == [40, 40]


INCLUDED = """
public class Plain { public int a; public const int K = 1; public static int count; public int B => 2; }
public class Set { public int a = 5; }
public class Heir : Set { }
public class Built { public int a; public Built() { a = 5; } }
public class Shared { public int a; public static int count = 5; }
public struct Zeroes { public int a = 5; public Zeroes(int b) { } }
public record Alike { }
"""


def test_an_included_type_is_refused_only_where_its_own_code_would_run(simulate, compile_csharp):
    fine = ["Assert.True(new Plain() != new Plain())", "new Shared()", "new Zeroes()", "new Alike()"]
    refused = ["new Set()", "new Heir()", "new Built()", "Assert.True(new Alike() == new Alike())"]
    for path in (compile_csharp(INCLUDED).name, "source/Library.cs"):
        run = simulate(*fine, *refused, settings=f'include = ["{path}"]')
        assert re.findall(r":(\d+): .*does not run", run.err) == ["7", "8", "9", "10"], path
        assert simulate(*fine, settings=f'include = ["{path}"]').code == 0


@pytest.mark.parametrize(("budget", "collections"), [(31, [2, 1, 0]), (32, [2, 0, 0])])
def test_a_budget_collection_takes_generation_1_once_that_is_past_its_own(simulate, budget, collections):
    steps = ["var a = new Node()", "var b = new Node()", "var c = new Node()"]  # of 32 bytes each
    run = simulate(*steps, settings=f"gen0_budget = 32\ngen1_budget = {budget}")
    assert run.json["simulations"][0]["collections"] == collections


@pytest.mark.parametrize(("budget", "collections"), [(200_047, [1, 1, 1]), (200_048, [0, 0, 0])])
def test_large_objects_past_their_budget_start_a_full_collection(simulate, budget, collections):
    run = simulate("new byte[100000]", "new byte[100000]", settings=f"loh_budget = {budget}")
    assert run.json["simulations"][0]["collections"] == collections
