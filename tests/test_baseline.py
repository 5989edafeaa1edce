from pathlib import Path

import pytest

from tests.support import ROOT

NUDGE = '[struct.Nudge]\nfields = ["int side", "ushort steps"]\n[struct.Span]\nfields = ["ulong top", "ulong rows"]\n'
CHECK = ("check", "spec.toml", "--baseline", "layouts.toml")


@pytest.fixture
def written(cli, write):
    write(NUDGE)
    assert cli(*CHECK, "--update", "--target", "win-x86,linux-arm64").code == 0
    return Path("layouts.toml")


def test_a_users_story(cli, write, written):
    assert (cli(*CHECK).code, cli(*CHECK).out) == (0, "")
    write(NUDGE.replace("ushort steps", "uint steps"))
    drifted = cli(*CHECK)
    assert drifted.code == 1
    assert "spec.toml:2: struct Nudge on linux-arm64, win-x86 net10.0: differs from the baseline" in drifted.out
    assert "`steps`: type ushort -> uint, size 2 -> 4" in drifted.out
    assert cli(*CHECK, "--update").code == 0
    assert cli(*CHECK).code == 0
    assert 'platforms = ["linux-arm64 net10.0", "win-x86 net10.0"]' in written.read_text()


@pytest.mark.parametrize(
    ("changed", "message"),
    [
        (NUDGE.replace('"ulong top", "ulong rows"', '"ulong rows", "ulong top"'), "`top`: offset 0 -> 8"),
        (NUDGE.replace("side", "edge"), "`side`: removed"),
        (NUDGE + "[struct.New]", "is not in the baseline"),
        (NUDGE.partition("[struct.Span]")[0], "no longer in the input"),
    ],
)
def test_drift_that_changes_no_size(cli, write, written, changed, message):
    write(changed)
    assert cli(*CHECK).code == 1
    assert message in cli(*CHECK).out


def test_drift_inside_a_generic_and_in_an_encoding(cli, write):
    spec = '[struct."Pair<T>"]\nfields = ["T a", "T b"]\n[struct.S]\nfields = ["Pair<int> p", "string name"]'
    write(spec)
    cli(*CHECK, "--update")
    write(spec.replace('"T a", "T b"', '"T b", "T a"') + '\ncharset = "unicode"')
    assert "`p.a`: offset" in cli(*CHECK).out
    assert "native type LPStr -> LPWStr" in cli(*CHECK).out


def test_the_file_is_the_same_whatever_the_order_of_types_and_platforms(cli, write, written):
    before = written.read_bytes()
    first, _, second = NUDGE.partition("[struct.Span]")
    write(f"[struct.Span]{second}{first}")
    cli(*CHECK, "--update", "--target", "linux-arm64,win-x86")
    assert written.read_bytes() == before


def test_updating_one_type_keeps_the_others_as_they_were(cli, write, written):
    write(NUDGE.replace("int side", "long side").replace("ulong top", "uint top"))
    assert cli(*CHECK, "--update", "--type", "Nudge").code == 0
    assert {each["type"] for each in cli(*CHECK, "--format", "json").json["failures"]} == {"Span"}


def test_it_remembers_its_selection(cli, write):
    write(NUDGE)
    cli(*CHECK, "--update", "--type", "N*")
    write(NUDGE.replace("ulong top", "uint top"))
    assert cli(*CHECK).code == 0
    write(NUDGE.replace("Nudge", "Other"))
    assert "no longer in the input" in cli(*CHECK).out


def test_a_platform_that_it_lacks_fails(cli, written):
    assert "does not cover win-x64" in cli(*CHECK, "--target", "win-x64").out


def test_nothing_is_overwritten_by_mistake(cli, write, written):
    before = written.read_bytes()
    assert "is not a baseline" in cli("check", "spec.toml", "--baseline", "spec.toml", "--update").err
    assert Path("spec.toml").read_text() == NUDGE
    assert cli(*CHECK, write("[struct", "broken.toml"), "--update").code == 2
    write(NUDGE + '[struct.V]\nfields = ["O v"]\n[struct.O]\nopaque = true')
    assert cli(*CHECK, "--update", "--target", "win-x64").code == 1
    assert written.read_bytes() == before


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text.replace("baseline_version = 2", "baseline_version = 3"), "upgrade layoutcalc"),
        (lambda text: text.replace("size = 8", 'size = "8"'), "damaged"),
        (lambda text: "<<<<<<< HEAD\n" + text, "layouts.toml:1: invalid TOML"),
    ],
)
def test_a_damaged_baseline_is_bad_input(cli, written, damage, message):
    written.write_text(damage(written.read_text()))
    assert cli(*CHECK).code == 2
    assert message in cli(*CHECK).err


def test_a_baseline_saved_on_windows_and_one_in_the_input_folder(cli, written):
    written.write_bytes(b"\xef\xbb\xbf" + written.read_bytes().replace(b"\n", b"\r\n"))
    assert cli("check", ".", "--baseline", written).code == 0


def test_a_stored_baseline_of_format_1_still_passes(cli):
    stored = ROOT / "tests/stored"
    assert cli("check", stored / "spec-1.toml", "--baseline", stored / "baseline-1.toml").code == 0
    assert cli("simulate", stored / "scenario-1.toml").code == 0


def test_disabling_runtime_marshalling_is_drift(cli, write):
    spec = '[struct.S]\nfields = ["bool a, b", "int n"]'
    write(spec)
    cli(*CHECK, "--update")
    write(f"{spec}\nruntime_marshalling = false")
    assert "runtime marshalling yes -> no" in cli(*CHECK).out


def test_a_part_cannot_be_moved_to_other_platforms(cli, written):
    before = written.read_bytes()
    assert cli(*CHECK, "--update", "--type", "Nudge", "--target", "win-x64").code == 2
    assert written.read_bytes() == before


def test_remembered_platforms_are_narrowed_not_multiplied(cli, write):
    write(NUDGE)
    assert cli(*CHECK, "--update", "--target", "all", "--runtime", "all").code == 0
    assert [cli(*CHECK, *each).code for each in ((), ("--target", "linux-x64"), ("--runtime", "mono"))] == [0, 0, 0]


def test_a_removed_type_that_a_pattern_covers_is_drift(cli, write, written):
    write(NUDGE.partition("[struct.Span]")[0])
    assert (cli(*CHECK, "--type", "*").code, cli(*CHECK, "--type", "N*").code) == (1, 0)
    cli(*CHECK, "--type", "*", "--update")
    assert cli(*CHECK).code == 0
