import re

import pytest
from rich.text import Text

import layoutcalc
from layoutcalc.render.detail import Details
from layoutcalc.render.layouts import LayoutText
from layoutcalc.render.terminal import Screen
from tests.support import HOST, SPECS, struct

UNION = """
[struct.Event]
layout = "explicit"
fields = ["[FieldOffset(0)] int kind", "[FieldOffset(4)] string text"]
"""


def test_json_has_the_promised_shape(cli, write):
    spec = write('[struct.In]\nfields = ["byte a", "short b"]\n[class.Chunk]\nfields = ["long id", "In nested"]')
    document = cli("show", spec, "--type", "Chunk", "--target", "linux-x64", "--format", "json").json
    (entry,) = document["types"]
    assert document["schema"] == 1
    assert [entry[key] for key in ("name", "kind", "target", "runtime")] == ["Chunk", "class", "linux-x64", "net10.0"]
    assert [entry["managed"][key] for key in ("size", "alignment", "heap_size", "padding")] == [16, 8, 32, 4]
    assert entry["managed"]["fields"][0] == {"name": "id", "type": "long", "offset": 0, "size": 8}
    assert entry["managed"]["fields"][1]["fields"][1] == {"name": "b", "type": "short", "offset": 2, "size": 2}
    assert entry["native"]["error"] == "auto layout has no native form"


def test_text_fits_80_columns_in_plain_ascii(cli, recordings):
    run = cli("show", *(recordings / "random-1").glob("*.toml"), "--optimize", "--target", "win-x64,linux-arm")
    assert run.code == 0
    assert run.out.isascii() and "\x1b" not in run.out
    prose = re.sub(r"(?m)^  declared .*|^  paste .*(\n {11}.*)*", "", run.out)  # a path or a line of code is left whole
    assert max(map(len, prose.splitlines())) <= 80


def test_platforms_that_agree_are_printed_once(cli):
    run = cli("show", SPECS / "valve.toml", "--target", "all")
    assert run.out.count("struct Valve") == 1
    assert "osx-arm64 net10.0 (modelled)" in run.prose
    assert f"agrees (on {HOST})" in run.out
    assert cli("show", SPECS / "textbook.toml", "--type", "Student", "--target", "all").out.count("class Student") == 2


def test_cache_lines_and_overlaps_are_marked(cli, write):
    spec = write('[struct.S]\npack = 1\nfields = ["fixed byte head[60]", "long hot", "int after"]')
    shown = cli("show", spec, "--target", "linux-x64").out
    assert "long hot  (crosses a cache line)" in shown
    assert "cache line at 64" in shown
    assert "byte red  (overlaps packed)" in cli("show", SPECS / "textbook.toml").out


def test_a_type_that_cannot_load_is_a_result(cli, write):
    run = cli("show", write(UNION + '[struct.Fine]\nfields = ["int a"]'), "--target", "win-x64,win-x86")
    assert run.code == 0
    assert "cannot load: reference `text` (offset 4) is not on an 8-byte boundary" in run.prose
    assert "it loads on win-x86" in run.prose
    assert "struct Fine" in run.out


def test_a_clash_names_both_fields():
    failure = struct("[FieldOffset(0)] int key; [FieldOffset(0)] string label", layout="explicit").managed
    assert "`key` and `label` overlap" in failure.reason


def test_verdicts_name_the_field():
    assert struct("int a; bool flag").native.not_blittable_because == "`flag` is a bool"
    assert "field `item`" in struct("object item").native.reason
    assert struct("object item", target="win-x64").native.size == 8
    assert struct("Vector<float> lanes", target="linux-arm64").managed.size == 16


@pytest.mark.parametrize(
    ("table", "why"),
    [
        ('[struct.S]\nfields = ["int a", "string name"]', "`name` is a reference, so Sequential is ignored"),
        ('[class.S]\npack = 1\nfields = ["int a"]', "auto layout ignores Pack"),
        ('[struct.S]\nsize = 5\nfields = ["int a"]', "Size turns rounding off"),
        ('[struct.S]\nfields = ["byte a", "Int128 b"]', "`b` must start on a multiple of 16"),
        ('[struct.S]\nfields = ["DateTime a"]', "OLE date"),
        ("[class.S]", "no object is smaller than 24 bytes"),
        ('[class.B]\nfields = ["byte a"]\n[class.S]\nbase = "B"\nfields = ["long b", "byte c"]', "filled with `c`"),
        ('[struct.S]\nruntime_marshalling = false\nfields = ["bool a"]', "passes the managed bytes"),
    ],
)
def test_a_surprise_gets_a_line_of_why(cli, write, table, why):
    assert why in cli("show", write(table), "--target", "linux-x64").prose


def test_type_selects_by_name_glob_or_closed_generic(cli, write):
    spec = write('[struct."Net.Packet"]\n[struct."Net.Ping"]\n[struct."Pair<A, B>"]\nfields = ["A a", "B b"]')

    def names(pattern):
        return [each["name"] for each in cli("show", spec, "--type", pattern, "--format", "json").json["types"]]

    assert names("Ping") == ["Net.Ping"]
    assert names("Net.*") == names("P*") == ["Net.Packet", "Net.Ping"]
    assert names("Pair<byte, long?>") == ["Pair<byte, long?>"]
    assert "'Pair<int, int>'" in cli("show", spec, "--type", "Pair").err
    assert "did you mean `Packet`" in cli("show", spec, "--type", "Packte").err


def test_a_platform_that_does_not_exist_is_refused_by_name_and_left_out_of_all(cli):
    spec = SPECS / "valve.toml"
    assert cli("show", spec, "--target", "linux-x64", "--runtime", "net48").code == 2
    assert cli("show", spec, "--target", "win-x86", "--runtime", "mono").code == 2
    entries = cli("show", spec, "--target", "all", "--runtime", "NET48", "--format", "json").json["types"]
    assert [(each["target"], each["measured"]) for each in entries] == [("win-x64", False), ("win-x86", False)]


def test_targets_lists_the_evidence(cli):
    listed = cli("targets", "--format", "json").json["platforms"]
    evidence = {(each["target"], each["runtime"]): each["evidence"] for each in listed}
    assert (evidence["linux-arm", "net8.0"], evidence["osx-arm64", "net10.0"]) == ("measured", "modelled")
    assert "net10.0       measured  win-x64 win-x86" in cli("targets").out


def test_a_struct_of_no_bytes_on_mono(cli, write):
    assert (
        "0 bytes" in cli("show", write('[struct.S]\nlayout = "auto"'), "--runtime", "mono", "--target", "win-x64").out
    )


NESTED = '[struct.In]\nfields = ["byte a", "int? b"]\n[struct.Out]\nfields = ["In first", "short last"]'


def test_padding_at_any_depth_is_drawn_as_padding(cli, write):
    assert "a...a... aaaabb.." in cli("show", write(NESTED), "--type", "Out").out


def test_on_a_terminal_a_field_shares_its_colour_with_its_bytes_and_nests_as_a_tree():
    screen = Screen(colour=True, is_terminal=True, draws_lines=True)
    block = LayoutText(screen, Details()).of(layoutcalc.loads(NESTED).layouts("Out"))
    text = Text.from_ansi(block)
    styles = {text.plain[span.start : span.end]: span.style for span in text.spans}
    assert styles["short last"].color == styles["bb"].bgcolor != styles["aaaa"].bgcolor == styles["int value"].color
    assert styles["(padding)"].color == styles["..."].bgcolor not in (styles["bb"].bgcolor, styles["aaaa"].bgcolor)
    assert [line[31:] for line in text.plain.splitlines() if "├" in line or "└" in line] == [
        "├ byte a",
        "├ (padding)",
        "└ int? b",
        "  ├ bool hasValue",
        "  ├ (padding)",
        "  └ int value",
    ]
