"""`report --heap`. The recordings are two real heaps on .NET 10, before and after their fields were reordered.

Game's are from dotnet-dump and dotnet-gcdump. Shop's are from ClrMD, the library behind `dumpheap`, in the same form.
"""

import csv
import io
import re

import pytest

from layoutcalc.sources.runtime_names import RuntimeName, parse_runtime_name
from tests.support import on_linux_x64

SPEC = """
targets = ["linux-x64"]
[struct."Game.Key"]
fields = ["byte a", "long b", "byte c"]
[class."Game.Unit"]
fields = ["string name", "Key key"]
[struct."Game.Slot<T>"]
fields = ["int a", "T b", "int c", "byte d"]
[struct."Game.Left+Cell"]
fields = ["byte a", "long b", "byte c"]
[struct."Game.Right+Cell"]
fields = ["byte a", "int b", "byte c"]
"""
HEADING = "          MT   Count  TotalSize Class Name\n"
ROWS = [
    (1_000, 48_000, "Game.Unit"),
    (2, 24_048, "Game.Key[]"),
    (1, 4_024, "System.Collections.Generic.Dictionary<Game.Key, System.Int64>+Entry[]"),
    (1_500, 61_000, "System.String"),
    (10, 9_000, "Free"),
]
SAVED = {
    "Game.Unit": 8_000,
    "Game.Key[]": 8_000,
    "System.Collections.Generic.Dictionary<Key, long>.Entry[]": 800,
}


def dumpheap(rows=ROWS):
    return HEADING + "".join(f"7f7cd7521570 {count:7,} {size:10,} {name}\n" for count, size, name in rows)


def gcdump(*rows):
    return "   Object Bytes     Count  Type\n" + "".join(
        f"{size:15,} {count:9,}  {name}\n" for size, count, name in rows
    )


@pytest.fixture
def report(cli, write):
    def run(histogram, *options, spec=SPEC):
        return cli("report", write(spec), "--heap", write(histogram, "heap.txt"), *options)

    return run


def savings(run):
    return {row["name"]: row["heap_savings"] for row in run.json["types"] if row["heap_savings"]}


@pytest.fixture(scope="module")
def programs(dotnet, recordings, tmp_path_factory):
    folder = tmp_path_factory.mktemp("programs")
    for name in ("Game", "Shop"):
        dotnet.compile(recordings / f"heap/{name}.cs", folder / f"{name}.dll")
    return folder


@pytest.mark.parametrize(("name", "rows", "total"), [("Game", 7, 6_355_384), ("Shop", 37, 2_426_232)])
def test_each_row_promises_what_the_reordered_build_saved(cli, programs, recordings, name, rows, total):
    def real_bytes(histogram):
        lines = re.findall(r" ([\d,]+) ([A-Z<].*)", (recordings / "heap" / histogram).read_text())
        return {type: int(size.replace(",", "")) for size, type in lines if f"{name}." in type}

    before, after = real_bytes(f"{name}.txt"), real_bytes(f"{name}-tight.txt")
    really_saved = sorted((size, size - after[type]) for type, size in before.items() if size != after[type])
    heap = recordings / f"heap/{name}.txt"
    found = cli("report", programs / f"{name}.dll", "--heap", heap, "--target", "linux-x64", "--format", "json").json
    promised = [(row["heap_bytes"], row["heap_savings"]) for row in found["types"] if row["heap_savings"]]
    assert sorted(promised) == really_saved
    assert (len(promised), found["totals"]["heap_savings"], found["heap"]["contradicted"]) == (rows, total, 0)
    assert [saved for _, saved in promised] == sorted((saved for _, saved in promised), reverse=True)


@on_linux_x64
def test_a_private_generic_of_the_framework_is_found_in_the_installed_one(dotnet, report):
    rows = [(10, 720, "System.Linq.Grouping<Game.Key, System.Int32>")]
    assert savings(report(dumpheap(rows), "--format", "json")) == {"System.Linq.Grouping<Key, int>": 80}
    assert "1 row, of 720 bytes, could not be matched" in report(dumpheap(rows), "--target", "win-x64").out


def test_a_real_gcdump_is_matched_in_full_and_called_an_estimate(cli, programs, recordings):
    arguments = (
        "report",
        programs / "Game.dll",
        "--heap",
        recordings / "heap/Game-gcdump.txt",
        "--target",
        "linux-x64",
    )
    found = cli(*arguments, "--format", "json").json
    rows = {row["name"].rpartition("Generic.")[2]: row for row in found["types"]}
    assert rows["Dictionary<CellKey, CellValue>.Entry[]"]["heap_savings"] == 3_604_912
    assert (rows["Game.Particle[,]"]["heap_savings"], rows["Game.Squad<Unit>.Member[]"]["count"]) == (160_000, 50)
    assert (rows["Game.Particle[]"]["estimated"], rows["Game.Unit"]["estimated"]) == (True, False)
    assert (found["totals"]["heap_bytes"], found["heap"]["unmatched"]) == (45_530_804, [])
    assert "are estimates" in cli(*arguments).prose


def test_the_report_says_what_to_change_and_counts_all_but_free_space(report):
    run = report(dumpheap(), "--format", "json")
    assert savings(run) == SAVED
    assert (run.json["totals"]["heap_bytes"], run.json["heap"]["framework_bytes"]) == (137_072, 61_000)
    assert [each["name"] for each in run.json["heap"]["changes"]] == ["Game.Key"]
    text = report(dumpheap()).prose
    assert "would save 16.8 kB (16,800 bytes), or 12.3%" in text
    assert "1,000 48,000 (8,000) 32 Game.Unit reorder Key" in text
    assert "public struct Key { public long b; public byte a; public byte c; }" in text


OLDER = """0:000> !dumpheap -stat
Statistics:
              MT    Count    TotalSize Class Name
00007ffa49031b90     1000        48000 Game.Unit
00007ffa49031b91        2        24048 Game.Key[]
00007ffa49031b92        1         4024 System.Collections.Generic.Dictionary`2+Entry[[Game.Key, Game],\
[System.Int64, mscorlib]][]
00007ffa49031b93     1500        61000 System.String
0000023a49031b94       10         9000      Free
Total 2513 objects
Fragmented blocks larger than 0.5 MB:
            Addr     Size      Followed by
0000023a49031b94    1.2MB 0000023a49131b94 System.Byte[]
0:000> """


@pytest.mark.parametrize(
    "histogram",
    [
        OLDER,
        "\ufeff" + OLDER.replace("\n", "\r\n"),
        dumpheap().removeprefix(HEADING),
        f"> dumpheap -stat\n{dumpheap()}> exit",
        f"```\n{dumpheap()}...\nTotal 2,513 objects, 146,072 bytes\n```",
        re.sub(r"(?<=\d),", ".", dumpheap()),
        re.sub(r"(?<=\d),", "\u202f", dumpheap()),
        re.sub(r" {2,}", "\t", dumpheap()),
        dumpheap([(600, 28_800, "Game.Unit"), (400, 19_200, "Game.Unit"), *ROWS[1:]]),
    ],
)
def test_histograms_are_read_as_people_have_them(report, histogram):
    run = report(histogram, "--format", "json")
    assert (savings(run), run.json["totals"]["heap_bytes"], run.err) == (SAVED, 137_072, "")


@pytest.mark.parametrize(
    ("histogram", "message"),
    [
        ("", "heap.txt: holds no heap histogram"),
        ("48000 1000 Game.Unit", "holds no heap histogram"),
        (dumpheap().encode("utf-16"), "is not UTF-8"),
        (dumpheap() * 2, "heap.txt:7: a second histogram"),
        (dumpheap().replace("Game.Key, ", "Game.Key,\n"), "heap.txt:5: `System.Int64>+Entry[]` is not a row"),
        (re.sub(r"(?<=\d),", " ", dumpheap()), "heap.txt:2: "),
        (dumpheap() + "7f7cd7521570 1 000 48 000 Game.Unit", "heap.txt:7: "),
        (dumpheap([*ROWS, ROWS[0]]) + "Total 2,513 objects", "heap.txt:8: the total is 2,513 objects"),
        (dumpheap([(48_000, 1_000, "Game.Unit")]), "48,000 objects cannot take 1,000 bytes"),
    ],
)
def test_a_damaged_histogram_is_refused(report, histogram, message):
    run = report(histogram)
    assert (run.code, run.out) == (2, "")
    assert message in run.err


def test_a_gcdumps_total_is_read_in_any_culture(report):
    histogram = "  45,530,804  GC Heap bytes\n" + gcdump((48, 1_000, "Game.Unit  [spec.dll]"))
    assert report(histogram.replace(",", "\u202f"), "--format", "json").json["totals"]["heap_bytes"] == 45_530_804


def test_rows_that_were_left_out_are_noted(report):
    assert "lacks the rows of 87 objects" in report(dumpheap() + "Total 2,600 objects").err


def test_unmatched_rows_are_counted_and_named(report):
    unknown = [
        "Vendor.Thing",
        "System.Collections.Generic.Dictionary<Game.Key, Vendor.Thing>+Entry[]",
        "Game.Key" + "[]" * 5_000,
    ]
    known = ["System.RuntimeType+Cache", "System.Linq.Hidden<Game.Unit>", "System.Func<Game.Key, System.Int32>"]
    histogram = dumpheap([*ROWS, *((1, 64, name) for name in unknown + known)])
    found = report(histogram, "--format", "json").json
    assert [each["name"] for each in found["heap"]["unmatched"]] == unknown
    assert found["totals"]["heap_bytes"] == 137_072 + 6 * 64
    text = report(histogram).prose
    assert "3 rows, of 192 bytes, could not be matched" in text and "64 bytes of Vendor.Thing" in text


def test_sizes_that_contradict_the_platform_promise_nothing(report):
    run = report(dumpheap(), "--target", "win-x86", "--format", "json")
    assert "Game.Unit" not in savings(run)
    assert "win-x86 net10.0, is probably wrong" in run.err and "--target win-x64" in run.err
    assert "the histogram has 48 bytes for each, not 40" in report(dumpheap(), "--target", "win-x86").out
    assert "another build" in report(dumpheap([(1, 4_000, "Game.Unit")])).err
    assert "one process" in report(dumpheap(), "--target", "all").err


def test_namesakes_in_a_gcdump_are_told_apart_by_size_or_not_at_all(report):
    run = report(gcdump((40, 10, "Cell  [spec.dll]"), (48, 1, "Cell[]  [spec.dll]")), "--format", "json")
    assert savings(run) == {"Game.Left+Cell": 80}
    assert [each["reason"] for each in run.json["heap"]["unmatched"]] == ["several types have this name"]


def test_a_generic_gets_the_one_order_that_is_best_for_the_heap(report):
    spec = 'targets = ["linux-x64"]\n[struct."Pair<A, B>"]\nfields = ["A a", "B b", "int c"]'

    def saved(first, second):
        rows = [
            (1, 24 + 24 * first, "Pair<System.Byte, System.Int64>[]"),
            (1, 24 + 16 * second, "Pair<System.Int64, System.Byte>[]"),
        ]
        return report(dumpheap(rows), "--format", "json", spec=spec).json

    found = saved(1_000, 10)
    (change,) = found["heap"]["changes"]
    assert change["order"] == ["b", "c", "a"]
    assert [row["heap_savings"] for row in found["types"]] == [8_000, 0]


def test_narrower_enums_are_counted_apart(cli, write):
    code = write("enum Team { Red, Blue } struct Unit { long id; Team team; bool a; int b; }", "Game.cs")
    heap = write(dumpheap([(1, 2_424, "Unit[]")]), "heap.txt")
    found = cli("report", code, "--heap", heap, "--target", "linux-x64", "--format", "json").json
    assert (found["totals"]["heap_savings"], found["heap"]["enum_savings"]) == (0, 800)
    assert [(each["name"], each["underlying"]) for each in found["heap"]["enum_changes"]] == [("Team", "byte")]


def test_filters_and_the_other_formats(report, cli):
    assert savings(report(dumpheap(), "--type", "Key", "--format", "json")) == {"Game.Key[]": 8_000}
    assert list(savings(report(dumpheap(), "--kind", "class", "--format", "json"))) == ["Game.Unit"]
    first = next(csv.DictReader(io.StringIO(report(dumpheap(), "--sort", "count", "--format", "csv").out)))
    assert (first["name"], first["heap_savings"], first["changes"]) == ("Game.Unit", "8000", "Game.Key")
    page = report(dumpheap(), "--format", "markdown").out
    assert "| 1,000 | 48,000 | (8,000) | 32 |  | reorder Key |" in page and "```csharp" in page
    assert "needs --heap" in cli("report", "spec.toml", "--sort", "count").err
    assert report(dumpheap(), "-o", "heap.txt").code == 2


@pytest.mark.parametrize(
    ("text", "name", "arguments", "marks"),
    [
        ("A.B<C, D>+E<F>[,][]", "A.B+E", ["C", "D", "F"], ("[,]", "[]")),
        ("A`1[[B, Lib, Version=1.0.0.0]]*[]", "A`1", ["B"], ("*", "[]")),
        ("A+<<Run>g__Retry|0>d<B>", "A+<<Run>g__Retry|0>d", ["B"], ()),
        ("List<<>f__AnonymousType0>", "List", ["<>f__AnonymousType0"], ()),
    ],
)
def test_runtime_names(text, name, arguments, marks):
    assert parse_runtime_name(text) == (name, tuple(map(RuntimeName, arguments)), marks)
