"""Builds many small bindings into one header and one assembly, so that a module compiles only once."""

import re
import subprocess
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from layoutcalc.model.platforms import choose_platforms
from tests.conftest import Run, lacking

TARGETS = {each.target.name: each.target for each in choose_platforms(["all"])}
ALL = frozenset(TARGETS)
WINDOWS = frozenset(name for name in ALL if name.startswith("win"))
UNIX = ALL - WINDOWS
BITS_32 = frozenset({"win-x86", "linux-arm"})
BITS_64 = ALL - BITS_32
LONG_64 = UNIX & BITS_64
NAMESPACES = "System System.Numerics System.Text System.Runtime.InteropServices System.Runtime.CompilerServices"
USINGS = "".join(f"using {each};\n" for each in NAMESPACES.split()) + "using System.Runtime.Versioning;\n"


class Case(NamedTuple):
    """In the sources, `@` stands for a name that no other case has."""

    rule: str
    c: str
    dotnet: str
    fails_on: frozenset = frozenset()
    broken: str = ""
    says: tuple = ()
    beside: str = ""


def accepts(rule, c, dotnet, beside=""):
    return Case(rule, c, dotnet, beside=beside)


def rejects(rule, c, dotnet, *says, beside="", on=ALL, by=None):
    """What an allowance rejects is reported `by` the requirements that it then breaks."""
    return Case(rule, c, dotnet, frozenset([on] if isinstance(on, str) else on), by or rule, says, beside)


def name_of(number):
    """Letters only, so that the name is one word."""
    return "zq" + "".join(chr(ord("a") + int(digit)) for digit in f"{number:03}")


def joined(cases, text_of):
    return "\n".join(text_of(case).replace("@", name_of(number)) for number, case in enumerate(cases))


def ids(cases):
    return [f"{case.rule}-{'rejects' if case.fails_on else 'accepts'}-{at}" for at, case in enumerate(cases)]


def check_json(*arguments):
    run = Run("check", *arguments, "--format", "json")
    assert run.code == bool(run.json["failures"]), run.err
    return run.json


def assert_verdict(report, number, case):
    name = name_of(number)
    failures = [each for each in report["failures"] if name in each["message"].partition(":")[0]]
    text = "\n".join("\n".join([each["message"], *each["details"], ""]) for each in failures).replace(name, "@")
    assert {each["target"] for each in failures} == case.fails_on, text
    assert {each["rule"] or each["check"] for each in failures} == set(case.broken.split()), text
    assert [each for each in case.says if each not in text] == [], text


def declared(signature):
    """A cdecl DllImport, unless it has an attribute of its own. Options for it may come first, in brackets."""
    if "Import(" in signature or not signature:
        return signature
    options, rest = re.fullmatch(r"(?:\((.*?)\) )?(.*)", signature).groups("")
    attributes, rest = re.fullmatch(r"((?:\[.*?\] )*)(.*)", rest).groups()
    convention = "" if "CallingConvention" in options else "CallingConvention = CallingConvention.Cdecl"
    arguments = ", ".join(filter(None, ['"a"', convention, options]))
    return f"[DllImport({arguments})] {attributes}static extern {rest};"


def compile_with_generators(dotnet, folder, code, name="Binding", kind="library"):
    root = dotnet.library.parents[2]
    pack = max(root.glob("packs/Microsoft.NETCore.App.Ref/10.*"), default=None) or lacking("needs .NET 10's ref pack")
    source, output = Path(folder, f"{name}.cs"), Path(folder, f"{name}.dll")
    source.write_text(USINGS + code, encoding="utf-8")
    needed = ("Runtime", "Runtime.InteropServices", "Numerics.Vectors", "Memory", "Console", "Runtime.Intrinsics")
    flags = [f"-r:{next(pack.glob(f'ref/*/System.{each}.dll'))}" for each in needed]
    if "LibraryImport(" in code:
        generators = ("LibraryImportGenerator", "SourceGeneration")
        flags += [f"-analyzer:{pack}/analyzers/dotnet/cs/Microsoft.Interop.{each}.dll" for each in generators]
    command = [*dotnet.compiler, "-nologo", "-unsafe", "-optimize", "-warn:0", f"-t:{kind}", f"-out:{output}"]
    done = subprocess.run([*command, *flags, source], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
    return output


def zig():
    found = find_spec("ziglang") or lacking("needs the `headers` extra")
    return Path(found.origin).with_name("zig")


def by_function(report):
    return {each["function"]: each["rule"] or each["check"] for each in report["failures"] if each["function"]}


def skipped(report, group="functions"):
    return {each["name"]: each["reason"] for each in report["skipped"] if each["group"] == group and each["against"]}
