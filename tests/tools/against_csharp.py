"""Runs random scenarios as real C#, and holds the simulator to what they did.

python -m tests.tools.against_csharp FIRST_SEED COUNT [RUNTIME]
"""

import re
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

import rtoml

from layoutcalc.crosscheck.dotnet import find_toolchain
from layoutcalc.heap.sizes import HeapSizes
from layoutcalc.layout.calculator import Calculator
from layoutcalc.model.errors import InputError
from layoutcalc.model.platforms import Platform, host_target
from layoutcalc.model.runtimes import RUNTIMES
from layoutcalc.simulator.program import Scenario
from layoutcalc.simulator.runner import Simulation
from layoutcalc.sources.assembly.installed import dotnet_roots
from layoutcalc.sources.inputs import Loader
from tests.tools.random_scenarios import METHODS, TYPES, Writer

STEPS = 40
# Unoptimized, so that every `new` allocates. Each step is a method, so that its temporaries die with it.
PLAIN = "[MethodImpl(MethodImplOptions.NoInlining | MethodImplOptions.NoOptimization)]"
PROGRAM = """using System; using System.Linq; using System.Reflection; using System.Runtime.CompilerServices;
using static Methods;
static class Program {
    static string Assertion(object seen) => seen switch {
        bool it => $"Assert.{it}((bool)seen)",
        string it => "Assert.Equal(\\"" + string.Concat(it.Select(c => $"\\\\u{(int)c:x4}")) + "\\", (string)seen)",
        float it => $"Assert.Equal({Real(it)}, (float)seen); Assert.Equal({Real(1 / it)}, 1 / (float)seen)",
        double it => $"Assert.Equal({Real(it)}, (double)seen); Assert.Equal({Real(1 / it)}, 1 / (double)seen)",
        char it => $"Assert.Equal({(int)it}, (char)seen)",
        _ => $"Assert.Equal({seen}, ({seen.GetType().Name})seen{(seen is nuint ? " + 0UL" : "")})",
    };
    static string Real(double it) => double.IsFinite(it) ? it.ToString("E17") : $"({(it > 0 ? 1 : it < 0 ? -1 : 0)} / 0d)";
    static void Main() {
        foreach (var type in typeof(Program).Assembly.GetTypes().Where(it => it.Name.StartsWith("Seed"))) {
            var steps = type.GetMethods().Where(it => it.IsStatic).OrderBy(it => it.MetadataToken).ToArray();
            var actions = steps.Select(it => it.CreateDelegate<Action>()).ToArray();
            var seen = type.GetField("seen");
            var outcomes = new string[steps.Length];
            // The first pass loads types and compiles methods, which allocates.
            for (int pass = 0; pass < 2; pass++) {
                GC.Collect();
                for (int i = 0; i < steps.Length; i++) {
                    seen.SetValue(null, null);
                    try { actions[i](); outcomes[i] = seen.GetValue(null) is { } it ? Assertion(it) : ""; }
                    catch (Exception thrown) { outcomes[i] = "!" + thrown.GetType().Name; }
                }
            }
            for (int i = 1; i < steps.Length; i++) Console.WriteLine($"{type.Name[4..]} {steps[i].Name[4..]} {outcomes[i]}");
        }
    }
}"""  # noqa: E501


def declarations(scenario):
    """A scenario's types as C#."""
    for kind in ("class", "struct", "enum", "interface"):
        for name, table in scenario.get(kind, {}).items():
            base = table.get("base") or table.get("underlying")
            fields = " ".join(f"public {field};" for field in table.get("fields", ()))
            yield f"{kind} {name} {f': {base}' if base else ''} {{ {fields} }}"


class Trial:
    def __init__(self, dotnet, folder, seeds):
        self.dotnet, self.folder = dotnet, folder
        self.calculator = Calculator(Platform(host_target(), dotnet.runtime))
        self.variables, self.steps = {}, {}
        for seed in seeds:
            self.variables[seed], steps = Writer(seed).scenario(STEPS)
            self.steps[seed] = dict(enumerate(steps))
        self.wrong = []
        self.counts = Counter()
        self.refusals = Counter()

    def run(self):
        refused = {(seed, number): why for seed in self.steps for number, why in self._refused(seed)}
        for seed, number in self._rejected_by_the_compiler():
            step = self.steps[seed].pop(number)
            self.counts["not C#"] += 1
            if refused.pop((seed, number), None) is None:
                self.wrong.append(f"seed {seed}: `{step}` does not compile, but is not refused")
        for (seed, number), why in refused.items():
            del self.steps[seed][number]
            self._note_refusal(why)
        self._compile()
        outcomes = {seed: {} for seed in self.steps}
        done = self.dotnet.run(self.folder / "trial.dll")
        assert done.returncode == 0, done.stderr
        for seed, number, outcome in (line.split(" ", 2) for line in done.stdout.splitlines()):
            outcomes[int(seed)][int(number)] = outcome
        for seed, steps in self.steps.items():
            self._compare(seed, [_asserting(step, outcomes[seed][number]) for number, step in steps.items()])
        return self

    def _simulation(self, seed, steps):
        """Step n stands on line n + 3."""
        variables = "; ".join(f"{type} {name} = {value}" for type, name, value in self.variables[seed])
        tables = TYPES | {"method": {signature: {"steps": body} for signature, body in METHODS.items()}}
        lines = "".join(rtoml.dumps({"it": step})[5:-1] + ",\n" for step in (variables, *steps))
        path = self.folder / "scenario.toml"
        path.write_text(f"steps = [\n{lines}]\n{rtoml.dumps(tables)}", encoding="utf-8")
        return Simulation(Scenario(path, Loader()), HeapSizes(self.calculator), draws=False)

    def _refused(self, seed):
        try:
            self._simulation(seed, self.steps[seed].values())
        except InputError as error:
            return [(each.location.line - 3, each.message) for each in error.problems]
        return []

    def _compare(self, seed, steps):
        """A step that is refused as it runs is passed over if it changed nothing, and otherwise ends the scenario."""
        passed = 0
        try:
            for moment in self._simulation(seed, steps).moments():
                if moment.failures:
                    self.wrong.append(f"seed {seed}: `{steps[moment.number - 2]}`: {moment.failures[0]}")
                    break
                passed = moment.number - 1
        except InputError as error:
            step = steps.pop(at := error.problems[0].location.line - 3)
            self._note_refusal(error.message)
            if step.startswith("seen = null; seen = ") and Writer(seed).theme == "numbers":
                return self._compare(seed, steps)
            self.counts["not reached"] += len(steps) - at
        self.counts["agreed"] += passed
        self.counts["of which threw"] += sum(step.startswith("Assert.Throws") for step in steps[:passed])
        return None

    def _note_refusal(self, why):
        self.counts["refused"] += 1
        self.refusals[re.sub(r"-?\d[\d.,e+]*|\binf\b|\bnan\b", "N", why)] += 1

    def _rejected_by_the_compiler(self):
        try:
            self._compile()
        except InputError:
            said = subprocess.run([*self.dotnet.compiler, f"@{self.folder / 'trial.rsp'}"], capture_output=True)
            lines = (self.folder / "trial.cs").read_text().splitlines()
            numbers = sorted({int(each) for each in re.findall(rb"\((\d+),\d+\): error", said.stdout)})
            return [tuple(map(int, lines[number - 1].rpartition("// ")[2].split())) for number in numbers]
        return []

    def _compile(self):
        lines = [PROGRAM, *declarations(TYPES), "static class Methods {"]
        lines += [f"{PLAIN} public static {signature} {{ {'; '.join(body)}; }}" for signature, body in METHODS.items()]
        for seed, steps in self.steps.items():
            lines += [f"}} static class Seed{seed} {{"]
            lines += [f"public static {type} {name};" for type, name, _ in self.variables[seed]]
            start = "".join(f"{name} = {value}; " for _, name, value in self.variables[seed])
            lines += [f"{PLAIN} public static void Start() {{ {start}}}"]
            lines += [f"{PLAIN} public static void Step{n}() {{ {step}; }} // {seed} {n}" for n, step in steps.items()]
        source = self.folder / "trial.cs"
        source.write_text("\n".join([*lines, "}"]), encoding="utf-8")
        self.dotnet.compile(source, self.folder / "trial.dll", is_program=True)


def _asserting(step, outcome):
    if outcome.startswith("!"):
        return f"Assert.Throws<{outcome[1:]}>(() => {{ {step}; }})"
    return f"seen = null; {step}; {outcome or 'Assert.Null(seen)'}"


if __name__ == "__main__":
    first, count, runtime = int(sys.argv[1]), int(sys.argv[2]), [*sys.argv, "net10.0"][3]
    with tempfile.TemporaryDirectory() as folder:
        toolchain = find_toolchain(RUNTIMES[runtime], dotnet_roots())
        trial = Trial(toolchain, Path(folder), range(first, first + count)).run()
    print(
        *trial.wrong, *(f"refused {n}: {why}" for why, n in trial.refusals.most_common()), dict(trial.counts), sep="\n"
    )
    sys.exit(bool(trial.wrong))
