import csv
import io

from layoutcalc.render.terminal import Screen
from tests.test_show import UNION

TYPES = f"""
targets = ["linux-x64"]
[struct.Tight]
fields = ["int a", "int b"]
[struct.Loose]
fields = ["byte a", "long b", "bool c"]
[class.Big]
fields = ["decimal a, b, c"]
[struct."'</script><img src=x onerror=alert(1)>'"]
{UNION}
"""


def names(cli, *options):
    return [row["name"] for row in cli("report", "spec.toml", "--format", "json", *options).json["types"]]


def test_totals_come_first_and_cover_rows_that_top_hides(cli, write):
    lines = cli("report", write(TYPES), "--top", "1").out.splitlines()
    assert lines[0] == "5 types on linux-x64 net10.0, of which the first is shown"
    assert lines[2] == "reordering fields would save 8 bytes in 1 type"
    assert lines[-3].split() == ["24", "40", "24", "14", "(8)", "no", "Loose"]


def test_a_terminal_gets_one_row_for_the_platforms_that_agree(cli, write, monkeypatch):
    monkeypatch.setattr("layoutcalc.cli.report.screen", lambda _: Screen(is_terminal=True))
    spec = write('struct.Same.fields = ["int a"]\nstruct."Game.Rendering.Instanced.Handle".fields = ["nint a"]')
    lines = cli("report", spec, "--target", "win-x64,win-x86,linux-x64", "--sort", "name").out.splitlines()
    assert [" ".join(line.split()) for line in lines[lines.index("") + 2 :]] == [
        "8 24 8 0 0 yes Game.Rendering.Instanced.Handle",
        "on win-x64, linux-x64 net10.0",
        "4 12 4 0 0 yes Game.Rendering.Instanced.Handle",
        "on win-x86 net10.0",
        "4 24 4 0 0 yes Same",
        "on win-x64, linux-x64 net10.0",
        "4 12 4 0 0 yes Same",
        "on win-x86 net10.0",
    ]


def test_sorting_and_filters(cli, write):
    write(TYPES)
    assert names(cli, "--sort", "size", "--top", "2") == ["Big", "Loose"]
    assert names(cli, "--kind", "class") == names(cli, "--min-size", "25") == ["Big"]
    assert names(cli, "--min-savings", "1") == names(cli, "--min-padding", "2") == ["Loose"]
    assert names(cli, "--blittable", "--no-generated") == ["Tight"]
    assert names(cli, "--problems") == ["Event"]


def test_platforms_that_agree_stand_together_and_each_counts(cli, write):
    write('[struct.Wide]\nfields = ["nint a"]\n[struct.Same]\nfields = ["short a"]')
    options = ("--target", "win-x64,win-x86,linux-x64,linux-arm", "--sort", "name")
    report = cli("report", "spec.toml", "--format", "json", *options).json
    rows = [(row["name"], row["target"], row["size"], row["heap_size"]) for row in report["types"]]
    assert rows[4:] == [
        *(("Wide", "win-x64", 8, 24), ("Wide", "linux-x64", 8, 24)),
        *(("Wide", "win-x86", 4, 12), ("Wide", "linux-arm", 4, 12)),
    ]
    assert (report["totals"]["types"], report["totals"]["size"], report["totals"]["blittable"]) == (8, 32, 8)
    cut = cli("report", "spec.toml", "--top", "5", *options)
    assert "8 layouts on" in cut.prose and "of which the first 5 are shown" in cut.prose
    assert [line.split()[-3::2] for line in cut.out.splitlines()[-5:]] == [
        [target, name] for name, target, *_ in rows[:5]
    ]


def test_csv_and_markdown_hold_the_same_rows(cli, write):
    table = list(csv.DictReader(io.StringIO(cli("report", write(TYPES), "--format", "csv").out)))
    assert [row["name"] for row in table] == names(cli)
    assert (table[0]["savings"], table[0]["blittable"]) == ("8", "false")
    assert (
        "| Loose | linux-x64 net10.0 | 24 | 40 | 24 | 14 | (8) | no |"
        in cli("report", "spec.toml", "--format", "markdown").out
    )


def test_one_bad_file_does_not_stop_the_rest(cli, write):
    write(TYPES, "in/good.toml")
    write(b"MZ broken", "in/bad.dll")
    run = cli("report", "in")
    assert run.code == 2
    assert "Loose" in run.out and "bad.dll" in run.err


def test_a_run_that_forgets_its_layouts_says_the_same(cli, recordings, monkeypatch):
    specs = [recordings / f"random-1/{name}.toml" for name in ("inheritance", "nested", "marshaling")]
    command = ("report", *specs, "--target", "win-x64,linux-arm", "--format", "csv")
    whole = cli(*command).out
    monkeypatch.setattr("layoutcalc.workflows.piecework._LAYOUTS_IN_A_SHIFT", 0)
    assert cli(*command).out == whole
