"""Limits and rare attributes, against what .NET 10, .NET 8 and Mono 6.12 answered on linux-x64."""

import re
import tomllib

import msgspec
import pytest

import layoutcalc
from layoutcalc.crosscheck.live import Answer, Probe, disagreements
from tests.support import ROOT, offsets, on_linux_x64, rows, struct
from tests.tools.record import RECORDINGS

SPEC = ROOT / "tests/layout_corners.toml"
RECORDED = {
    (row["runtime"], row["name"]): msgspec.convert(row, Answer) for row in rows(RECORDINGS / "layout_corners.jsonl")
}


def ask(toolchain, folder):
    """What the runtime says of each type. The C# is written here, so that no part of layoutcalc has a say in it."""
    lines, names = ["using System; using System.Runtime.CompilerServices; using System.Runtime.InteropServices;"], []
    for kind, tables in tomllib.loads(SPEC.read_text()).items():
        for name, table in tables.items():
            if toolchain.runtime.engine == "mono" and re.search("Inline|Name|Entries|Callback", name):
                continue
            layout = f"LayoutKind.{table.get('layout', 'sequential').title()}, Size = {table.get('size', 0)}"
            repeat = f", InlineArray({table['inline_array']})" if "inline_array" in table else ""
            lines.append(f"[StructLayout({layout}){repeat}] unsafe {kind} {name} {{ {'; '.join(table['fields'])}; }}")
            names.append(name)
    (folder / "Corners.cs").write_text("\n".join(lines))
    toolchain.compile(folder / "Corners.cs", folder / "Corners.dll")
    return dict(zip(names, Probe(toolchain, folder).ask([(folder / "Corners.dll", name) for name in names])))


@pytest.mark.parametrize("runtime", ["net10.0", "net8.0", "mono"])
def test_corners_agree(runtime):
    results = {each.name: each for each in layoutcalc.load(SPEC).layouts(target="linux-x64", runtime=runtime)}
    recorded = {name: answer for (each, name), answer in RECORDED.items() if each == runtime}
    assert [(name, it) for name, answer in recorded.items() for it in disagreements(results[name], answer)] == []
    assert [name for name in recorded if getattr(results[name].native, "kind", "") == "unknown"] == []
    assert len(recorded) > 30


@on_linux_x64
def test_the_installed_runtime_still_gives_the_recorded_answers(dotnet, tmp_path):
    answers = {("net10.0", name): answer for name, answer in ask(dotnet, tmp_path).items() if not answer.trouble}
    assert answers == {key: answer for key, answer in RECORDED.items() if key[0] == "net10.0"}


def test_a_type_has_at_most_65535_fields():
    """As .NET 10 answered; compiling such a class takes too long to ask again."""
    fields = [f"byte {','.join(f'f{group}_{n}' for n in range(257))}" for group in range(255)]
    most, too_many = (struct("; ".join([*fields, *more]), kind="class") for more in ([], ["byte last"]))
    assert most.managed.heap_size == 65_552
    assert too_many.managed.kind == "load" and "at most 65,535 instance fields" in too_many.managed.reason
    heir = struct("byte last", kind="class", base="Base", others=f"[class.Base]\nfields = {fields}")
    assert heir.managed.reason == too_many.managed.reason


@pytest.mark.parametrize(
    ("fields", "expected"),
    [("short s; object o; int i; long l", [0, 2, 16, 4, 8]), ("short s; object o; byte b; long l", [0, 2, 16, 20, 8])],
)
def test_a_reference_never_fills_the_gap_after_a_base_class(fields, expected):
    """Only on 32 bits is one small enough. No recording has the case: this is CoreCLR's PlaceInstanceFields."""
    base = '[class.Base]\nfields = ["short first"]'
    assert offsets(struct(fields, "win-x86", kind="class", base="Base", others=base).managed) == expected
