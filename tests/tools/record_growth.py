"""Records what collections really allocate as they grow, into tests/recordings/growth.tar.xz.

python -m tests.tools.record_growth SDK_ROOT RUNTIME=ROOT...

"""

import json
import os
import sys
import tempfile
from pathlib import Path

from layoutcalc.crosscheck.dotnet import find_toolchain
from layoutcalc.model.platforms import host_target
from layoutcalc.model.runtimes import RUNTIMES
from tests.tools.record import pack

ADD_ONE = {
    "List<int>": "Add(i)",
    "List<Guid>": "Add(default)",
    "Stack<byte>": "Push(1)",
    "Queue<long>": "Enqueue(i)",
    "Dictionary<int, int>": "Add(i, i)",
    "Dictionary<long, string>": "Add(i, null)",
    "HashSet<long>": "Add(i)",
    "StringBuilder": "Append('x')",
    "MemoryStream": "WriteByte(1)",
    "ArrayList": "Add(null)",
    "Hashtable": "Add(keys[i], null)",
    "PriorityQueue<int, long>": "Enqueue(i, i)",
    "SortedList<int, Guid>": "Add(i, default)",
    "SortedSet<long>": "Add(i)",
    "SortedDictionary<int, long>": "Add(i, i)",
    "SortedDictionary<long, Guid>": "Add(i, default)",
    "LinkedList<Guid>": "AddLast(default(Guid))",
    "LinkedList<byte>": "AddLast((byte)1)",
    "ConcurrentDictionary<int, int>": "TryAdd(i, i)",
    "ConcurrentDictionary<long, Guid>": "TryAdd(i, default)",
}
CAPACITIES = {
    "SortedSet": [""],
    "SortedDictionary": [""],
    "LinkedList": [""],
    "ConcurrentDictionary": ["", "1, 0", "1, 5000", "16, 3", "7, 31"],
    "Hashtable": ["", 0, 2, 3, 5, 6, 5000, 100_000],
}
COUNTS = (0, 1, 4, 5, 17, 38, 39, 1000, 4049, 4050, 100_000)
PRIME_STEPS = sorted({int(1.15**step) for step in range(115)} | {7_200_493, 2687**2})
"""Closer together than the primes in the framework's table, and two past it that the search must skip."""
PROGRAM = """
using System; using System.Collections; using System.Collections.Concurrent; using System.Collections.Generic;
using System.IO; using System.Linq; using System.Text;
static class Growth {
    static object kept;
    static object[] keys = Enumerable.Range(0, 100_000).Cast<object>().ToArray();
    static void Record(Func<object> make) => Console.WriteLine(Enumerable.Range(0, 3).Min(_ => {
        var before = GC.GetAllocatedBytesForCurrentThread();
        kept = make();
        return GC.GetAllocatedBytesForCurrentThread() - before;
    }));
    static void Main() { Console.WriteLine(Environment.ProcessorCount); %s }
}"""


def cases(runtime, is_thorough):
    """An expression, whether it is grown, and the C# that does the same."""
    for type, add in ADD_ONE.items():
        if type.startswith("PriorityQueue") and runtime.engine == "mono":
            continue
        largest = [6_000_000] if type == "Dictionary<int, int>" else []
        for count in (*COUNTS, *largest) if is_thorough else (5, 1000):
            code = f"{{ var it = new {type}(); for (int i = 0; i < {count}; i++) it.{add}; return it; }}"
            yield f"{type}({count})", True, code
        for capacity in CAPACITIES.get(type.partition("<")[0], ("", 0, 1, 5000)):
            yield f"{type}({capacity})", False, f"new {type}({capacity})"
    for capacity in PRIME_STEPS if is_thorough else ():
        yield f"HashSet<byte>({capacity})", False, f"new HashSet<byte>({capacity})"
    yield "string(0)", False, "new string('x', 0)"
    yield "int[7][3]", False, "{ var it = new int[7][]; for (int i = 0; i < 7; i++) it[i] = new int[3]; return it; }"


def record_growth(toolchain, folder, is_thorough=True):
    source, program = folder / "Growth.cs", folder / "growth.dll"
    source.write_text(
        PROGRAM % "\n".join(f"Record(() => {code});" for _, _, code in cases(toolchain.runtime, is_thorough))
    )
    toolchain.compile(source, program, is_program=True)
    processors, *figures = toolchain.run(program).stdout.split()
    return [
        {"expression": expression, "grow": grow, "processors": int(processors), "bytes": int(figure)}
        for (expression, grow, _), figure in zip(cases(toolchain.runtime, is_thorough), figures, strict=True)
    ]


if __name__ == "__main__":
    os.environ["DOTNET_PROCESSOR_COUNT"] = "38"  # more locks than a ConcurrentDictionary has buckets at first
    os.environ["DOTNET_TieredCompilation"] = "0"  # noqa: SIM112 - unoptimized code boxes keys to compare them with null
    with tempfile.TemporaryDirectory() as scratch:
        for name, _, root in (each.partition("=") for each in sys.argv[2:]):
            rows = record_growth(find_toolchain(RUNTIMES[name], [Path(root), Path(sys.argv[1])]), Path(scratch))
            lines = "".join(f"{json.dumps(row)}\n" for row in rows)
            Path(scratch, f"{name}_{host_target().name}.jsonl").write_text(lines)
        pack("growth", Path(scratch).glob("*.jsonl"))
