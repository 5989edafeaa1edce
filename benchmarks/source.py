"""Times reading a 30,000-line C# project, and prints the ratios as a Markdown table.

    python -m benchmarks.source [--runs N] [--project PATH --type NAME]

layoutcalc keeps no cache on disk. The rows against `dotnet build` need a .NET 10 SDK. They time the build after one
file is edited, with the compiler server running, which is the quickest that a build gets.
"""

import argparse
import os
import random
import subprocess
import tempfile
from pathlib import Path
from statistics import median

from benchmarks.run import FIELD_TYPES, SMALL, layoutcalc, seconds_of
from layoutcalc.sources.assembly.installed import dotnet_roots

LINES, FOLDERS = 30_000, 12
PROJECT = """<Project Sdk="Microsoft.NET.Sdk">
  <PropertyGroup>
    <TargetFramework>net10.0</TargetFramework>
    <ImplicitUsings>enable</ImplicitUsings>
    <WarningLevel>0</WarningLevel>
  </PropertyGroup>
</Project>
"""
METHOD = """
    /// <summary>Sums the items of step {0}, and skips those that are out of range.</summary>
    /// <param name="items">What to sum.</param>
    public int Step{0}(IReadOnlyList<int> items, string label = "step")
    {{
        var total = 0;
        for (var at = 0; at < items.Count; at++)
        {{
            if (items[at] > {0} && label.Length != 0)
            {{
                total += items[at] * 2; // weighted
            }}
        }}
        return total > 1000 ? throw new InvalidOperationException($"{{label}} is too large") : total;
    }}

    public bool IsReady{0} => Step{0}([1, 2, 3]) > 0;
"""


def write_project(folder):
    """About a hundred lines to a type, as in real libraries. Gives the project, and a type that holds others."""
    draw, structs, lines, number = random.Random(LINES), [], 0, 0
    while lines < LINES:
        area, kind = f"Area{number % FOLDERS}", draw.choice(["struct", "class", "class"])
        types = [draw.choice([*FIELD_TYPES, "List<string>"]) for _ in range(draw.randint(2, 8))]
        types += draw.sample(structs[:40], 2) if len(structs) > 40 else []
        members = [
            f"    public {type} Member{at}{draw.choice([';', ' { get; set; }'])}\n" for at, type in enumerate(types)
        ]
        members += [METHOD.format(step) for step in range(draw.randint(1, 9))]
        text = f"using System.Text;\n\nnamespace Game.{area};\n\npublic {kind} Type{number}\n{{\n{''.join(members)}}}\n"
        (folder / area).mkdir(exist_ok=True)
        (folder / area / f"Type{number}.cs").write_text(text)
        structs += [f"{area}.Type{number}"] * (kind == "struct")
        lines, number = lines + text.count("\n"), number + 1
    (folder / "Game.csproj").write_text(PROJECT)
    (folder / "nuget.config").write_text("<configuration><packageSources><clear /></packageSources></configuration>")
    return folder / "Game.csproj", f"Type{number - 1}"


def rebuild_seconds(project, runs):
    """None without an SDK."""
    sdk = next((each for root in dotnet_roots() for each in root.glob("sdk/10.*")), None)
    if sdk is None:
        return None
    # A compiler server of our own, so that none of the user's is used or stopped.
    dotnet, pipe = sdk.parents[1] / "dotnet", f"layoutcalc{os.getpid()}"
    build = [dotnet, "build", project, "-c", "Release", "-nodeReuse:false", f"-p:SharedCompilationId={pipe}"]
    edited, seconds = next(project.parent.glob("Area0/*.cs")), []
    try:
        subprocess.run(build, check=True, stdout=subprocess.DEVNULL)
        for turn in range(runs):
            edited.write_text(f"{edited.read_text()}// {turn}\n")
            seconds.append(seconds_of([*build, "--no-restore"]))
    finally:
        subprocess.run([dotnet, sdk / "Roslyn/bincore/VBCSCompiler.dll", f"-pipename:{pipe}", "-shutdown"])
    return median(seconds)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--runs", type=int, default=7)
    parser.add_argument("--project", type=Path, help="a real one, which is read and not built")
    parser.add_argument("--type")
    options = parser.parse_args()
    os.environ["DOTNET_SYSTEM_GLOBALIZATION_INVARIANT"] = "1"
    with tempfile.TemporaryDirectory() as scratch:
        project, name = (options.project, options.type) if options.project else write_project(Path(scratch))
        rows = {"one type": (["--type", name], 2.5), "all types": ([], 8)}
        commands = [layoutcalc("show", SMALL), *(layoutcalc("show", project, *extra) for extra, _ in rows.values())]
        turns = [list(map(seconds_of, commands)) for _ in range(options.runs + 1)][1:]
        small, *times = map(median, zip(*turns, strict=True))
        build = None if options.project else rebuild_seconds(project, min(options.runs, 3))
    print("| What | Time | Against | Its time | Ratio | Goal |\n|---|--:|---|--:|--:|--:|")
    for (what, (_, goal)), seconds in zip(rows.items(), times, strict=True):
        for against, other, most in (("small `show`", small, goal), ("`dotnet build` after an edit", build, "")):
            if other:
                figures = f"{seconds * 1000:,.0f} ms | {against} | {other * 1000:,.0f} ms | {seconds / other:.2f}"
                print(f"| `show`, {what} of a C# project | {figures} | {most} |")


if __name__ == "__main__":
    main()
