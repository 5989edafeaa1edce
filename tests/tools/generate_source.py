"""Writes a random C# project full of what is easy to misread, builds it, and holds the source against the build.

    python -m tests.tools.generate_source FOLDER SEED...

Names are drawn blindly from a few words, and the compiler says which lines to drop. So the generator has no lookup of
its own that could share a mistake with layoutcalc's.
"""

import os
import random
import re
import subprocess
import sys
from pathlib import Path

from layoutcalc.crosscheck.dotnet import find_toolchain
from layoutcalc.model.limits import make_room_for_nesting
from layoutcalc.model.runtimes import RUNTIMES
from layoutcalc.sources.assembly.installed import dotnet_roots
from tests.tools.against_build import compare, open_library
from tests.tools.generate import PRIMITIVES

QUICK_START = {"DOTNET_TC_CallCounting": "0", "DOTNET_TieredPGO": "0", "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT": "1"}
"""A short run of the compiler is over before recompiling its own code can pay."""
WORDS = ["A", "B", "C", "Guid", "Timer", "Range", "P", "Q"]
NAMESPACES = ["", "P", "Q", "P.Q", "P.Q.P", "Q.R", "R", "System.Extra"]
IMPORTS = ["System", "System.Threading", "System.Timers", "System.Numerics", "Extra", *NAMESPACES[1:]]
SYMBOLS = ["ONE", "TWO", "NEVER", "DEBUG", "RELEASE", "NET", "NET8_0_OR_GREATER", "NET8_0", "LOCAL", "true", "false"]
DEFINED = "ONE;TWO;TRACE;RELEASE;NET;NET8_0_OR_GREATER"
FOLDERS = ["", "", "a/", "B/", "a.b/", "a_/", "a/Z/"]
ACCESS = ["", "public ", "public ", "internal ", "protected ", "private "]
PROJECT = """<Project Sdk="Microsoft.NET.Sdk"><PropertyGroup>
<TargetFramework>net10.0</TargetFramework><AllowUnsafeBlocks>true</AllowUnsafeBlocks>
<DefineConstants>$(DefineConstants);ONE;TWO</DefineConstants>
</PropertyGroup></Project>
"""
SHARED = """global using System.Runtime.InteropServices;
global using System.Runtime.CompilerServices;
global using System.Linq;
public interface IHas<T> { T Item { get; } }
public class Bag { public int x, y; public Bag Next; public static int Take(int x = 0, int y = 0) => 0; }
public static class Sizes { public const int K = 3, L = K << 1; public const byte M = 200; }
public enum Step : short { First = -2, Second, Third = Second * -5, Fourth }
"""
# `$` is a parameter of a primary constructor, or the `field` keyword. Some of these use it and some only seem to.
EXPRESSIONS = [
    "$", "this.$", "nameof($).Length", "Bag.Take($: 1)", "Bag.Take(y: $)", "new Bag { $ = 1 }.y", "new Bag { y = $ }.y",
    "new Bag().$", "new Bag()?.$ ?? 0", "new { $ }.GetHashCode()", "new { $ = 1 }.GetHashCode()", "($: 1, 2).Item2",
    "($, 2).Item2", '$"{$}".Length', '$"{{$}} $".Length', '@"$ ""}".Length', '$"{1:$}".Length', '$$"""{$}""".Length',
    '$$"""{{$}}""".Length', "/* $ } */ 1", "'}'", "new int[1].Sum($ => $)", "new int[1].Sum(z => $)",
    "new int[1].Sum((int $) => $) + $", "new int[1].Sum(delegate (int $) { return $; })", "(object)1 is int $ ? $ : 0",
    "new Bag() is { $: 1 } ? 1 : 0", "new Bag() is { Next.$: 1 } ? 1 : 0", "new Bag() is { y: var $ } ? $ : 0",
    "1 switch { int $ when $ > 0 => $, _ => 0 }", "1 switch { 1 => $, var $ => 0 }",
    "(from $ in new int[1] select $).Sum()", "(from $ in new[] { 1 } let z = $ select z).Sum()",
    "(from z in new[] { $ } select z).Sum()", "(from $ in new int[$] select 1).Sum()",
    "(from z in new int[1] let $ = z select $).Sum()", "(int)$", "-$",
    "(from z in new int[1] select $ into $ select 1).Sum()", 'int.TryParse("", out var $) ? $ : 0', "true ? $ : 0",
    'int.TryParse("", out $) ? 1 : 0', "new int[] { $ = 1 }.Length", "new int[$].Length", "((int[])[$, 1]).Length",
    "new int[1] is [var $] ? $ : 0", "new int[1] is [.. var $] ? $.Length : 0", "(1, 2) is var ($, _) ? $ : 0",
    "new System.Collections.Generic.Dictionary<int, int> { [$] = 1 }.Count", "$.GetHashCode()", "$ is 1 ? 1 : 0",
    "((1, 2) with { Item1 = $ }).Item1", "(($: 1, z: 2) with { $ = 3 }).z", "$ < 1 ? 1 : 0", "checked($ * 2)",
    "new Bag { Next = { $ = 1 } }.y", "new System.Collections.Generic.List<int> { $ }.Count", "@$", "($) - 1",
    "($) * 2", "($) & 1", "($) + 1", "Bag.Take(Sizes.K * $)", "Bag.Take($ * Sizes.K)", "(object)1 is int ? $ : 0",
    "(Sizes.K < $, Sizes.L > 1).GetHashCode()", "($ < Sizes.K, Sizes.L > 1).GetHashCode()", "(new int[1])[^$]",
    "1 is > 0 and < 2 ? $ : 0", "(from z in new int[1] join $ in new int[1] on z equals $ select $).Sum()",
    "(int)(object)$!", "$ switch { _ => 0 }",
    "(from z in new int[1] join $ in new int[1] on z equals $ into w select $).Sum()",
    "(from z in new int[1] orderby $ select z).Sum()",
    '(from z in new int[1] where int.TryParse("", out var $) select $).Sum()', "new int[1][..$].Length",
    "(object)1 is Bag { y: 1 } $ ? $.y : 0",
]  # fmt: skip
STATEMENTS = [
    "_ = #;", "int $ = 0; _ = #;", "{ int $ = 0; } _ = #;", "foreach (var $ in new int[1]) _ = #;", "$++;",
    "foreach (var $ in new[] { $ }) { }", "foreach (var ($, _) in new (int, int)[1]) _ = $;", "$: ; goto $;",
    "foreach (var ($, _) in new[] { ($, 1) }) { }", "for (int $ = 0; $ < 1;) { } _ = #;", "var ($, z) = (1, 2); _ = #;",
    "(int $, int z) = (1, 2); _ = #;", "int z; ($, z) = (1, 2);", "int Local(int $) => #;", "int $() => 1; _ = $();",
    "try { } catch (System.Exception $) { _ = $; }", "try { } catch when ($ > 0) { }", "int Local() { return #; }",
    "if ((object)1 is int $) { } _ = #;", "while ((object)1 is int $) { } _ = #;",
    "if (true) _ = (object)1 is int $; _ = #;", "switch (1) { case 0: int $; break; default: $ = 1; break; }",
    "switch (1) { case int $: _ = $; break; } _ = #;", "using (System.IDisposable $ = null) { _ = $; } _ = #;",
    "using System.IDisposable $ = null; _ = $;", "lock (this is object $ ? $ : null) { } _ = #;",
    "do { } while ((object)1 is int $); _ = #;", "const int $ = 1; _ = #;",
    "switch ((object)1 is int $) { default: break; } _ = #;", "unchecked { _ = #; }",
    "System.Diagnostics.Debug.Assert($ > 0);", "fixed (int* $ = new int[1]) { _ = *$; }",
    'switch (1) { case 0: int.TryParse("", out var $); break; default: $ = 1; break; }',
    "switch (1) { case 0: if ((object)1 is int $) { } break; default: $ = 1; break; }", "int[] z = { $ = 1 };",
    "ref int z = ref $;", "System.Action z = () => { int $ = 0; _ = #; };",
]  # fmt: skip
MEMBERS = [
    "int ~() => #;", "void ~() { % }", "int ~ => #;", "int ~ { get { % return 0; } }", "int ~ { get; } = #;",
    "int ~ = #;", "int ~(int $) => #;", "int ~ { get => 0; set { % } }",
    "event System.Action ~ { add { % } remove { } }", "System.Func<int> ~ = () => #, ~b = null;",
    "int this[int $, Bag ~] => #;", "int this[Step ~] { get { % return 0; } }", "int $;", "int $ { get; set; }",
    "static int $ => 1;", "void ~<T>() where T : class { % }",
]  # fmt: skip


class Writer:
    """Each line that the compiler may refuse starts with a tab, and can be dropped by itself."""

    def __init__(self, seed):
        self.random = random.Random(f"source {seed}")
        self.pick = self.random.choice
        self.count = 0
        self.kinds = {}

    def chance(self, p):
        return self.random.random() < p

    def some(self, most, make, *arguments):
        return [line for _ in range(self.random.randint(0, most)) for line in make(*arguments)]

    def fresh(self, prefix="m"):
        self.count += 1
        return f"{prefix}{self.count}"

    def name(self):
        words = [self.pick(WORDS) for _ in range(self.pick([1, 1, 1, 1, 2, 2, 3]))]
        return self.pick(["", "", "", "", "", "global::", "@"]) + ".".join(words)

    def type(self, depth=0):
        if self.chance(0.25):
            return self.pick([*PRIMITIVES, "string", "dynamic", "T", "T", "System.Int32", "decimal"])
        if depth > 1 or self.chance(0.65):
            return self.name()
        one, two = self.type(depth + 1), self.type(depth + 1)
        forms = [f"{one}?", f"{one}?", f"{one}[]", f"{one}[,][]", f"({one}, {two} z)", f"{self.name()}<{one}>"]
        return self.pick([*forms, f"{self.name()}<{one}>.{self.pick(WORDS)}", f"({', '.join([one] * 9)})"])

    def constant(self, depth=0):
        if depth > 2 or self.chance(0.45):
            named = ["K", "L", "Sizes.K", "Sizes.M", f"{self.name()}.K", "(int)Step.Fourth", "sizeof(Step)"]
            return self.pick([*named, "1", "0x4", "0b1_0", "'\\u0003'", "sizeof(long)", "(int)2.9", "byte.MaxValue"])
        one, two = self.constant(depth + 1), self.constant(depth + 1)
        forms = [f"({one} {self.pick('+-*/%|&^')} {two})", f"{one} + {two} * 2", f"({one} << 1)", f"({one} >>> 1)"]
        return self.pick([*forms, f"({one} > {two} ? {one} : 5)", f"unchecked((byte)(~{one}))"])

    def condition(self, depth=0):
        if depth > 1 or self.chance(0.5):
            return self.pick(["", "!"]) + self.pick(SYMBOLS)
        text = f"{self.condition(depth + 1)} {self.pick(['&&', '||', '==', '!='])} {self.condition(depth + 1)}"
        return f"({text})" if self.chance(0.5) else text

    def conditional(self, make, *arguments):
        lines = [f"#if {self.condition()} // why", *make(*arguments)]
        lines += [f"  # elif {self.condition()}", *make(*arguments)] if self.chance(0.4) else []
        lines += ["#else", *make(*arguments)] if self.chance(0.5) else []
        return [*lines, "#endif"]

    def code(self, template, word):
        text = template.replace("%", self.pick(STATEMENTS)).replace("#", self.pick(EXPRESSIONS))
        return re.sub(r'\$(?!\$?")', word, text.replace("~", self.fresh()))

    def member(self):
        if self.chance(0.1):
            return self.conditional(self.member)
        type, name, other = self.type(), self.fresh(), self.fresh()
        length, marshal = f"1 + ({self.constant()} & 31)", self.pick(["U1", "I2", "Bool", "LPWStr"])
        forms = [
            *[f"{type} {name};"] * 9,
            f"readonly {type} {name}, {other};",
            f"{self.pick(['static', 'volatile'])} {type} {name};",
            f"{type} {name} {{ get; {self.pick(['', 'set;', 'init;', 'private set;'])} }}",
            f"{type} {name} {{ get => default; {self.pick(['set;', 'set { }'])} }}",
            f"{type} {name} => {self.pick(['field', 'default'])};",
            self.code(self.pick(["int ~ => #;", "int ~ { get { % return 0; } }", "int ~ { set { % } }"]), "field"),
            f"{self.pick(['', '', 'static '])}event System.Action {name}, {other};",
            f"const int {self.pick('KL')} = {self.constant()};",
            f"fixed {self.pick(['byte', 'char', 'System.Int64'])} {name}[{length}], {other}[2];",
            f"[MarshalAs(UnmanagedType.ByValArray, SizeConst = {length})] int[] {name};",
            f"[{self.pick(['field: ', ''])}MarshalAsAttribute(UnmanagedType.{marshal})] bool {name} {{ get; }}",
            f"delegate* unmanaged[Cdecl]<ref {type}, void>[] {name};",
        ]
        return [f"\t{self.pick(ACCESS[:4])}{self.pick(forms)}"]

    def holder(self, owner, depth=0):
        """A part of a type that has one of the few names, so that others hide it or inherit from it."""
        word = self.pick(WORDS[:6] if depth == 0 else WORDS)
        name = word + ("<T>" if self.chance(0.15) and "<" not in owner else "")
        if name.partition("<")[0] == owner.rpartition(".")[2].partition("<")[0]:
            return []
        drawn = (self.pick(ACCESS[:4] if depth == 0 else ACCESS), self.pick(["struct", "class", "class", "interface"]))
        access, kind = self.kinds.setdefault(f"{owner}.{name}", drawn)
        access = "public " if "protected" in access and self.kinds[owner][1] != "class" else access
        lines = [f"{access}unsafe partial {kind} {name}"]
        if kind != "struct" and self.chance(0.5):
            lines.append(f"\t: {self.name()}")
        if "<" in name and self.kinds.setdefault(f"{owner}.{name} constraint", self.chance(0.5)):
            lines.append("where T : struct")
        inner = self.some(3 - depth, self.holder, f"{owner}.{name}", depth + 1) if depth < 2 else []
        return [*lines, "{", *(self.some(9, self.member) if kind != "interface" else []), *inner, "}"]

    def with_parameters(self):
        name, words = self.fresh("Primary"), ["x", "y", "value"]
        kind = self.pick(["class", "class", "struct"])
        base = self.pick(["", "", "\t: Bag", "\t: System.Collections.Generic.List<int>(new[] { 1 })"])
        members = [f"\t{self.code(self.pick(MEMBERS), self.pick(words))}" for _ in range(self.random.randint(1, 3))]
        members += [f"\t~{name}() {{ _ = y; }}"] if self.chance(0.05) else []
        header = f"unsafe partial {kind} {name}(int x, [field: MarshalAs(UnmanagedType.U4)] int y, int value)"
        parts = [[header, base, "{", *members[1:], "}"], [f"unsafe partial {kind} {name}", "{", members[0], "}"]]
        return [line for part in self.random.sample(parts, 2) for line in part]

    def records(self):
        base, name = self.fresh("Record"), self.fresh("Record")
        own = ["public long X { get; }", "public long X;", "public long X => 1;", "byte b;", "public byte Z { get; }"]
        inherited = ["public abstract long X { get; init; }", "public long X { get; }", "long X;", "protected long X;"]
        first, second = (f"[field: MarshalAs(UnmanagedType.{each})] " * self.chance(0.3) for each in ("I8", "U1"))
        parameters = f"({first}long X, {second}bool Y, params int[] Rest)"
        if self.chance(0.4):
            return [f"\trecord struct {name}{parameters} {{ {self.pick(own).replace(' b;', ' b = 0;')} }}"]
        return [
            f"abstract record {base}(bool {self.pick('YW')}) {{ {self.pick(inherited)} }}",
            f"\tpartial record {name} {{ {self.pick(['', 'short s;'])} }} "
            f"partial record {name}{parameters} : {base}(Y) {{ {self.pick(['', '', *own])} }}",
        ]

    def attributed(self):
        name, type = self.fresh("Marked"), self.type()
        size, pack = f"{self.constant()} & 63", f"1 << ({self.constant()} & 3)"
        halves = ["public partial int N { get; set; } byte a;", "byte b; public partial int N { get => field; set; }"]
        forms = [
            f"[StructLayout(LayoutKind.Sequential, Size = {size}, Pack = {pack})] struct {name} {{ const int K = 9; }}",
            f"[StructLayout((short)2)] struct {name} {{ [field: FieldOffset({size})] public long N {{ get; }} }}",
            f"[InlineArray(1 + ({size}))] struct {name} {{ {type} first; }}",
            f"enum {name} : {self.pick(['byte', 'long', 'System.UInt16'])} {{ K = {size}, L, M = K | L }}",
            f"class {name} : IHas<{type}> {{ byte b; {type} IHas<{type}>.Item {{ get; }} }}",
            " ".join(f"partial class {name} {{ {half} }}" for half in self.random.sample(halves, 2)),
            f"ref struct {name} {{ ref {type} a; readonly ref readonly byte b; }}",
            f"file struct {name} {{ {type} a; }}",
            f"delegate {type} {name}(ref {self.type()} a);",
        ]
        return [f"\t{self.pick(forms)}"]

    def usings(self, prefix=""):
        forms = [
            *[self.pick(IMPORTS) for _ in range(3)],
            f"static {self.name()}",
            "static Sizes",
            f"{self.pick(WORDS)} = {self.pick([self.type(), self.pick(IMPORTS)])}",
        ]
        return [f"\t{prefix}using {self.pick(forms)};"]

    def declarations(self, namespace):
        makers = [*[self.with_parameters] * 5, self.records, self.attributed, self.attributed]
        return [*self.some(3, self.holder, namespace), *self.some(8, lambda: self.pick(makers)())]

    def file(self):
        lines = [self.pick(["", "#define LOCAL", "#undef ONE"])]
        lines += [*(self.usings("global ") if self.chance(0.1) else []), *self.some(4, self.usings)]
        namespace = self.pick(NAMESPACES)
        body = [*self.some(3, self.usings), *self.declarations(namespace)]
        if not namespace or self.chance(0.4):
            return [*lines, f"namespace {namespace};" * bool(namespace), *body]
        for name in self.pick([[namespace], namespace.split(".")])[::-1]:
            body = [f"namespace {name} {{", *self.some(1, self.usings), *body, "}"]
        return [*lines, *body]


def build(seed, folder, toolchain, count=40):
    """Gives the project and its assembly."""
    folder.mkdir(parents=True)
    writer = Writer(seed)
    names = (f"{writer.pick(FOLDERS)}{writer.pick(['f', 'F_', 'F.', '_'])}{number}.cs" for number in range(count))
    files = {"Shared.cs": SHARED.splitlines()} | {name: writer.file() for name in names}
    references = [f"-r:{each}" for each in toolchain.library.glob("System*.dll") if ".Native." not in each.name]
    options = ["-nologo", "-unsafe", "-warn:0", "-t:library", "-out:Random.dll", f"-d:{DEFINED}", *references]
    # Declarations alone compile several times faster, and most lines are dropped for those.
    for stage in (["-refonly"], []):
        while True:
            for name, lines in files.items():
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                (folder / name).write_text("\n".join(lines) + "\n")
            command = [*toolchain.compiler, *options, *stage, *sorted(files, key=str.upper)]
            done = subprocess.run(command, cwd=folder, env=os.environ | QUICK_START, capture_output=True, text=True)
            if done.returncode == 0:
                break
            assert drop_refused(files, done.stdout), done.stdout[:2000]
    (folder / "Random.csproj").write_text(PROJECT)
    return folder / "Random.csproj", folder / "Random.dll"


def drop_refused(files, errors):
    """An error on a type's own line is the fault of a base, which is on the line after that of one of its parts."""
    places = {(name, int(line) - 1) for name, line in re.findall(r"(?m)^(\S+\.cs)\((\d+),\d+\): error", errors)}
    headers = {files[name][at] for name, at in places if "unsafe partial" in files[name][at]}
    places |= {(name, at + 1) for name, lines in files.items() for at, line in enumerate(lines) if line in headers}
    dropped = [(name, at) for name, at in places if files[name][at].startswith("\t")]
    for name, at in dropped:
        files[name][at] = ""
    return dropped


def main(folder, *seeds):
    make_room_for_nesting()
    toolchain, is_clean = find_toolchain(RUNTIMES["net10.0"], dotnet_roots()), True
    for seed in seeds:
        project, assembly = build(seed, Path(folder, seed).absolute(), toolchain)
        verdicts = compare(open_library(project)[0], open_library(assembly)[0])
        print(f"seed {seed}: {verdicts}", flush=True)
        is_clean &= not (verdicts.refused or verdicts.wrong)
    return not is_clean


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if len(sys.argv) > 2 else __doc__)
