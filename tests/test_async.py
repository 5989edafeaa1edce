"""State machines and closures, by the names of their methods. The figures come from running the program."""

import re

import pytest

import layoutcalc
from tests.support import on_linux_x64

CALLS = {
    "async Service.Load": "it.Load(gate, 1)",
    "async Service.Flush": 'it.Flush(gate, "")',
    "async Service.Value": "it.Value(gate, default)",
    "async Service.Forget": "it.Forget(gate)",
    "async Service.Outer.Inner": "it.Outer(gate)",
    "async Service.Run": "((IJob)it).Run(gate)",
    "async Cache<byte>.Fetch<Guid>": "Cache<byte>.Fetch(gate, 1, Guid.Empty)",
    "async Service.Stream": "it.Stream(gate).GetAsyncEnumerator().MoveNextAsync()",
}
PROGRAM = """
using System; using System.Collections.Generic; using System.Runtime.CompilerServices; using System.Threading.Tasks;
interface IJob { Task Run(Task gate); }
class Cache<K> { public static async Task<V> Fetch<V>(Task gate, K key, V spare) { await gate; return spare; } }
class Service : IJob {
    public async Task<int> Load(Task gate, long key) { await gate; return (int)key; }
    public async Task Flush(Task<long> gate, string name) { long n = await gate; n += await gate; GC.KeepAlive(name); }
    public async ValueTask<Guid> Value(Task gate, Guid id) { await gate; return id; }
    public async void Forget(Task gate) => await gate;
    public Task Outer(Task gate) { return Inner(gate); static async Task Inner(Task it) => await it; }
    async Task IJob.Run(Task gate) => await gate;
    public async IAsyncEnumerable<int> Stream(Task gate) { await gate; yield return 1; }
    public async Task Twice(Task gate) => await gate;
    public async Task<decimal> Twice(Task gate, decimal sum) { await gate; return sum; }
    [AsyncMethodBuilder(typeof(PoolingAsyncValueTaskMethodBuilder))] public async ValueTask Pooled(Task it) => await it;
    public Func<long> Capture(byte small, long large) => () => small + large;
    static void Record(Action<Service, Task<long>> call) {
        long least = long.MaxValue;
        for (int i = 0; i < 3; i++) {
            var (it, gate) = (new Service(), new TaskCompletionSource<long>().Task);
            long before = GC.GetAllocatedBytesForCurrentThread();
            call(it, gate);
            least = Math.Min(least, GC.GetAllocatedBytesForCurrentThread() - before);
        }
        Console.WriteLine(least);
    }
    static void Main() { %s }
}"""


@pytest.fixture(scope="module")
def program(dotnet, tmp_path_factory):
    source = tmp_path_factory.mktemp("async") / "Service.cs"
    source.write_text(PROGRAM % "".join(f"Record((it, gate) => {call});" for call in CALLS.values()))
    dotnet.compile(source, source.with_suffix(".dll"), is_program=True)
    return source.with_suffix(".dll")


def allocations(program, expression, **options):
    return layoutcalc.load(program).allocations(expression, target="linux-x64", **options)


@on_linux_x64
def test_a_suspended_call_allocates_what_the_runtime_counts(dotnet, program):
    measured = [int(each) for each in dotnet.run(program).stdout.split()]
    assert [allocations(program, each)[0].bytes for each in CALLS] == measured
    assert measured[:2] == [112, 120]


def test_overloads_and_pools_and_unknown_runtimes(program):
    assert [each.notes[0] for each in allocations(program, "async Service.Twice()")] == [
        "it holds gate",
        "it holds gate, sum",
    ]
    assert allocations(program, "async Load")[0].notes == [
        "it holds gate, key",
        "a call that never has to wait allocates no box; what the body itself allocates is not counted",
    ]
    pooled = allocations(program, "async Pooled")[0]
    assert pooled.notes[-1] == "the box comes from a pool, so it is allocated only when the pool is empty"
    assert (
        allocations(program, "async Load", runtime="mono")[0].error
        == "how Mono 6 keeps a suspended call is not modelled"
    )
    assert allocations(program, "async Service.<Load>d__0")[0].bytes == 112


@pytest.mark.parametrize(("field", "builder"), [("Own '<>t__builder'", ", Own,"), ("int ResumptionPoint", "")])
def test_another_builder_is_refused(field, builder):
    spec = f"""[struct.Own]\n[struct."'Jobs+<Run>d__0'"]\nfields = ["{field}"]"""
    (result,) = layoutcalc.loads(spec).allocations("async Jobs.Run")
    assert result.error == f"what its builder{builder} allocates is not modelled"


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        ("async Service.Lode", "did you mean `Service.Load`?"),
        ("async Service.Capture", "no async method matches"),
        ("async Cache.Fetch", ": `async Cache.Fetch` takes K, V\n  write them as in `async Cache<int>.Load<string>`\n"),
        ("async Service.Load<int>", "takes no generic arguments\n"),
    ],
)
def test_a_wrong_method_is_refused(cli, program, expression, message):
    run = cli("alloc", expression, "--from", program)
    assert run.code == 2 and message in run.err


def test_show_names_the_method_and_its_variables(cli, program):
    def show(pattern, *options):
        return cli("show", program, "--type", pattern, "--optimize", "--target", "linux-x64", *options)

    machine = show("Service.Flush").prose
    assert "allocates 120 bytes" in machine and "made it for Service.Flush; it holds gate, name" in machine
    assert not re.search("boxed|declare", machine)
    assert "made it for Service.Capture; it holds small, large" in show("Service.Capture").prose
    (entry,) = show("async Load", "--format", "json").json["types"]
    assert (entry["suspended_size"], entry["method"], entry["advice"]) == (112, "Service.Load", None)
    assert "Fetch>d__0<Guid>" in show("Cache.Fetch").out


@pytest.mark.parametrize(
    ("table", "miss"),
    [
        ('"Service.Load"]\nmax_heap_size = 112', ""),
        ('"async Service.Load"]\nmax_heap_size = 111', "a suspended call allocates 112, expected at most 111"),
        ('"Service.Load"]\nheap_size = 56', "allocates 112, expected 56 it holds gate, key"),
        ('"Service.Load"]\nmax_size = 32', "size is 40"),
        ('"Service.Capture"]\nmax_heap_size = 24', "heap_size is 32"),
    ],
)
def test_expect_holds_them_to_a_size(cli, write, program, table, miss):
    run = cli("check", write(f"[expect.{table}"), program, "--target", "linux-x64")
    assert run.code == bool(miss) and miss in run.prose


def test_an_f_sharp_task_is_found_by_its_function():
    spec = """
    [struct."'Jobs+load@7'"]
    fields = ["TaskData Data", "int ResumptionPoint", "long key", "TaskAwaiter awaiter"]
    [class."Jobs+Runner"]
    [struct.TaskData]
    fields = ["int Result", "AsyncTaskMethodBuilder<int> MethodBuilder"]
    """
    (result,) = layoutcalc.loads(spec).allocations("async Runner.load", target="linux-x64")
    assert (result.bytes, result.notes[0]) == (112, "it holds key")
