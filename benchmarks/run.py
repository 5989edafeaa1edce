"""Times layoutcalc against yardsticks measured in the same run, and prints the ratios as a Markdown table.

    python -m benchmarks.run [--runs N] [WORD...]

Only the rows whose names hold one of the words are run. The framework's rows need a .NET 10 SDK.
"""

import argparse
import os
import random
import re
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from statistics import median

from layoutcalc.crosscheck.dotnet import find_toolchain
from layoutcalc.crosscheck.live import Probe, reflection_name
from layoutcalc.model.errors import InputError
from layoutcalc.model.runtimes import RUNTIMES
from layoutcalc.sources.assembly.installed import dotnet_roots
from layoutcalc.workflows.session import Session
from tests.tools import generate

HERE = Path(__file__).parent
SMALL = HERE.parent / "specs/textbook.toml"
FIELD_TYPES = [
    "byte",
    "short",
    "int",
    "long",
    "float",
    "double",
    "bool",
    "char",
    "nint",
    "string",
    "Guid",
    "DateTime",
    "int?",
]


def layoutcalc(*arguments):
    return [Path(sys.executable).with_name("layoutcalc"), *arguments]


def in_one_process(command):
    return ["env", "LAYOUTCALC_PROCESSES=1", *command]


def python(code):
    return [sys.executable, "-c", code]


def start(command):
    return subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)


def finish(process):
    if process.wait() not in (0, 1):
        raise RuntimeError(f"exit {process.returncode}: {' '.join(map(str, process.args))[:200]}")


def seconds_of(command):
    began = time.perf_counter()
    finish(start(command))
    return time.perf_counter() - began


def megabytes_of(command):
    """The peak of a process and its children together, with shared pages counted once. Looking slows the run."""
    process, peak = start(command), 0
    while process.poll() is None:
        with suppress(OSError):  # one has just left
            children = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()
            texts = [Path(f"/proc/{each}/smaps_rollup").read_text() for each in (process.pid, *children)]
            peak = max(peak, sum(int(size) for text in texts for size in re.findall(r"^Pss: +(\d+)", text, re.M)))
        time.sleep(0.002)
    finish(process)
    return peak / 1024


def many_types(count):
    draw = random.Random(count)
    structs, tables = [], []
    for number in range(count):
        kind = draw.choice(["struct", "struct", "class"])
        types = [draw.choice(FIELD_TYPES) for _ in range(draw.randint(1, 8))]
        if structs and draw.random() < 0.3:
            types[0] = draw.choice(structs)
        elif kind == "struct":
            structs.append(f"T{number}")
        tables.append(f"[{kind}.T{number}]\nfields = {[f'{each} f{at}' for at, each in enumerate(types)]}\n")
    return "\n".join(tables).replace("'", '"')


def recorded_themes(count):
    """The tests' random types: explicit unions, marshaling, inheritance, generics and the rest."""
    specs = []
    for seed in range(count // 2_000):
        for fill in generate.THEMES:
            fill(group := generate.Group(f"benchmark {seed}", fill.__name__))
            text = "\n".join(map(generate.toml, group.types))
            specs.append(re.sub(r"\b([SC]\d+|Tiny|Short|Plain|Wide)\b", rf"\1_{len(specs)}", text))
    return "\n".join(specs)


def many_fields(count):
    return f"[struct.Wide]\nfields = {[f'{FIELD_TYPES[at % 9]} f{at}' for at in range(count)]}\n"


def deep_nesting(depth):
    return "\n".join(f"[struct.S{at}]\nfields = ['byte a', '{f'S{at - 1}' if at else 'int'} b']" for at in range(depth))


def long_scenario(length):
    steps = [f"Node n{at} = new Node {{ value = {at} }}" if at % 10 else "GC.Collect(0)" for at in range(length)]
    return f"steps = {steps}\n[class.Node]\nfields = ['Node next', 'int value']\n"


def spec_rows(folder):
    def saved(make, size):
        path = folder / f"{make.__name__}_{size}.toml"
        path.write_text(make(size))
        return path

    small = layoutcalc("show", SMALL)
    yield "`show`, small spec", small, "importing click and rich", python("import click, rich.console, rich.table"), 1.3
    yield "`check`, small spec", layoutcalc("check", SMALL), "small `show`", small, None
    yield "`show --gpu`, small spec", [*small, "--gpu", "std140"], "small `show`", small, None
    yield "`alloc`, short array", layoutcalc("alloc", "byte[10]"), "small `show`", small, 1.1
    yield "`alloc`, longest array", layoutcalc("alloc", "byte[2147483591]"), "small `show`", small, 1.1
    grown = layoutcalc("alloc", "--grow", "Dictionary<int, int>(1000000000)")
    yield "`alloc --grow`, 10^9 items", grown, "small `show`", small, None
    for what, make in (("mixed", recorded_themes), ("plain", many_types)):
        large = saved(make, 20_000)
        parse = python(f"import tomllib; tomllib.load(open({str(large)!r}, 'rb'))")
        yield (
            f"`report` JSON, 20,000 {what} types",
            layoutcalc("report", large, "--format", "json"),
            "tomllib",
            parse,
            1.5,
        )
        api = python(f"import layoutcalc; layoutcalc.load({str(large)!r}).layouts()")
        yield f"API, 20,000 {what} types", api, "tomllib", parse, None
    for what, make, size in (
        ("types", many_types, 2_000),
        ("fields", many_fields, 5_000),
        ("levels", deep_nesting, 25),
    ):
        tenth, whole = (layoutcalc("report", saved(make, each), "--format", "json") for each in (size, 10 * size))
        yield f"`report` JSON, {10 * size:,} {what}", whole, "a tenth of them", tenth, 12
    tenth, whole = (layoutcalc("simulate", saved(long_scenario, each)) for each in (500, 5_000))
    yield "`simulate`, 5,000 steps", whole, "a tenth of them", tenth, 12


def framework_rows(folder):
    try:
        toolchain = find_toolchain(RUNTIMES["net10.0"], dotnet_roots())
    except InputError as error:
        print(f"skipping the framework: {error}", file=sys.stderr)
        return
    framework, baseline = toolchain.library, folder / "baseline.toml"
    # The yardstick is the runtime itself, answering the same questions by reflection.
    probe = Probe(toolchain, folder)
    probe.ask(
        [
            (source.path, reflection_name(each.name))
            for source in Session.open([framework]).sources
            for each in source.listed()
        ]
    )
    reflect = [*toolchain.launcher, folder / "probe.dll", folder / "requests.txt", os.devnull]
    show = layoutcalc("show", framework, "--format", "json")
    yield "`show` JSON, framework", show, "the runtime's reflection", reflect, 0.4
    yield "`show` text, framework", layoutcalc("show", framework), "`show` JSON", show, 1.5
    every_target = layoutcalc("report", framework, "--target", "all")
    yield "`report --target all`, framework", every_target, "`show` JSON", show, 2.5
    alone, text = in_one_process(show), in_one_process(layoutcalc("show", framework))
    yield "`show` JSON, framework, one process", alone, "the runtime's reflection", reflect, None
    yield "`show` text, framework, one process", text, "`show` JSON, one process", alone, None
    every_target_alone = in_one_process(every_target)
    yield "`report --target all`, framework, one process", every_target_alone, "`show` JSON, one process", alone, None
    yield "`report` on every platform, framework", [*every_target, "--runtime", "all"], "`show` JSON", show, None
    api = python(f"import layoutcalc; layoutcalc.load({str(framework)!r}).check()")
    yield "API `check`, framework", api, "`show` JSON", show, None
    one = layoutcalc("show", framework / "System.Private.CoreLib.dll", "--type", "System.DateTimeOffset")
    yield "`show`, one type of CoreLib", one, "small `show`", layoutcalc("show", SMALL), 2
    for form in ("text", "json", "csv", "markdown", "html"):
        yield f"`report` {form}, framework", layoutcalc("report", framework, "--format", form), "`show` JSON", show, 1.3
    for name, *arguments in (
        ("`show --optimize`", "show", "--optimize"),
        ("`show --gpu` JSON", "show", "--gpu", "std430", "--format", "json"),
        ("`check`", "check"),
        ("`check --update`", "check", "--baseline", baseline, "--update"),
        ("`check --baseline`", "check", "--baseline", baseline),
        ("`diff` x64 to x86", "diff", "--target", "win-x64,win-x86"),
        *((f"`export` {language}", "export", "--to", language) for language in ("toml", "csharp", "c", "ctypes")),
        ("`check` against `windows.h`", "check", "--header", "<windows.h>", "--target", "win-x64"),
        ("`verify`", "verify"),
    ):
        yield f"{name}, framework", layoutcalc(*arguments, framework), "`show` JSON", show, None


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--runs", type=int, default=7)
    parser.add_argument("words", nargs="*")
    options = parser.parse_args()
    os.environ["DOTNET_SYSTEM_GLOBALIZATION_INVARIANT"] = "1"
    print("| What | Time | Memory | Against | Its time | Ratio | Goal |\n|---|--:|--:|---|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as scratch:
        for name, ours, against, theirs, goal in (*spec_rows(Path(scratch)), *framework_rows(Path(scratch))):
            if options.words and not any(word in name for word in options.words):
                continue
            # These two warm the disk cache. Then taking turns lets a busy machine slow both alike.
            megabytes, _ = megabytes_of(ours), seconds_of(theirs)
            turns = [(seconds_of(ours), seconds_of(theirs)) for _ in range(options.runs)]
            seconds, other = map(median, zip(*turns, strict=True))
            figures = f"{seconds * 1000:,.0f} ms | {megabytes:.0f} MB | {against} | {other * 1000:,.0f} ms"
            print(f"| {name} | {figures} | {seconds / other:.2f} | {goal or ''} |", flush=True)


if __name__ == "__main__":
    main()
