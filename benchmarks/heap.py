"""Times `report --heap` with a histogram of 20,000 rows against the `report` that it weights.

    python -m benchmarks.heap [--runs N]

The framework's rows need a .NET 10 SDK.
"""

import argparse
import random
import sys
import tempfile
from itertools import cycle, islice
from pathlib import Path
from statistics import median

import layoutcalc
from benchmarks import run
from layoutcalc.crosscheck.dotnet import find_toolchain
from layoutcalc.model.errors import InputError
from layoutcalc.model.runtimes import RUNTIMES
from layoutcalc.sources.assembly.installed import dotnet_roots

ROWS = 20_000
GENERIC = "System.Collections.Generic"


def rows_about(name, size, heap_size, is_struct, draw):
    """A type's objects, its arrays, and the collections that a program would close over it."""
    count, element = draw.randint(1, 50_000), size if is_struct else 8
    yield count, count * heap_size, name
    if element < 65_536:
        yield 3, 3 * 24 + count * element, f"{name}[]"
    yield count, count * 32, f"{GENERIC}.List<{name}>"
    yield count, count * 64, f"System.Func<{name}, System.Boolean>"


def histogram(source):
    """As many rows about the input's types as it has types for, and the rest about other libraries'."""
    draw = random.Random(ROWS)
    results = [each for each in layoutcalc.load(source).layouts() if isinstance(each.managed, layoutcalc.Layout)]
    plain = [each for each in results if each.managed.heap_size and not each.definition.parameters]
    own = [
        row
        for each in draw.sample(plain, len(plain))
        for row in rows_about(each.name, each.managed.size, each.managed.heap_size, each.definition.is_value_type, draw)
    ]
    homes = cycle(["System.Net.Http", "Microsoft.AspNetCore.Routing", "Vendor.Storage"])
    others = (row for number in range(ROWS) for row in rows_about(f"{next(homes)}.Type{number}", 8, 24, False, draw))
    rows = own[:ROWS] + list(islice(others, max(0, ROWS - len(own))))
    lines = [
        f"{0x7F7CD7520000 + 8 * at:x} {count:9,} {size:12,} {name}\n" for at, (count, size, name) in enumerate(rows)
    ]
    return "Statistics:\n          MT     Count    TotalSize Class Name\n" + "".join(lines)


def sources(folder):
    for count in (20, 2_000, 20_000):
        (spec := folder / f"{count}.toml").write_text(run.many_types(count))
        yield f"a spec of {count:,} types", spec
    try:
        framework = find_toolchain(RUNTIMES["net10.0"], dotnet_roots()).library
    except InputError as error:
        print(f"skipping the framework: {error}", file=sys.stderr)
        return
    yield "the framework", framework
    if (aspnet := framework.parent.with_name("Microsoft.AspNetCore.App") / framework.name).exists():
        yield "ASP.NET Core", aspnet


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--runs", type=int, default=5)
    runs = parser.parse_args().runs
    print("| Input | `report` | With `--heap` | Ratio | Goal | Ratio in one process |\n|---|--:|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as scratch:
        heap = Path(scratch, "heap.txt")
        for name, source in sources(Path(scratch)):
            heap.write_text(histogram(source), encoding="utf-8")
            plain = run.layoutcalc("report", source, "--format", "json")
            commands = (plain, [*plain, "--heap", heap], run.in_one_process(plain))
            turns = [list(map(run.seconds_of, commands)) for _ in range(runs)]
            shared, weighted, alone = map(median, zip(*turns, strict=True))
            times = f"{shared * 1000:,.0f} ms | {weighted * 1000:,.0f} ms"
            print(f"| {name} | {times} | {weighted / shared:.2f} | 1.5 | {weighted / alone:.2f} |")


if __name__ == "__main__":
    main()
