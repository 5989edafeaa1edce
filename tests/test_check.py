from xml.etree import ElementTree

import pytest

from tests.test_show import UNION

PACKET = '[struct.Packet]\nfields = ["byte kind", "long id", "bool last"]\n'


def failures(cli, *arguments):
    run = cli("check", *arguments, "--format", "json")
    assert run.code == (1 if run.json["failures"] else 0)
    return run.json["failures"]


def test_it_is_quiet_when_all_is_well(cli, write):
    run = cli("check", write(PACKET + "[expect.Packet]\nsize = 24\nmax_padding = 14\nblittable = false"))
    assert (run.code, run.out) == (0, "")


@pytest.mark.parametrize(
    ("expectation", "expected", "actual", "field"),
    [
        ("size = 16", 16, 24, "last"),
        ("max_size = 8", 8, 24, "id"),
        ("heap_size = 32", 32, 40, "last"),
        ("max_heap_size = 24", 24, 40, "id"),
        ("native_size = 32", 32, 24, "last"),
        ("alignment = 4", 4, 8, "id"),
        ("offsets = { id = 1 }", 1, 8, "id"),
        ("native_offsets = { gone = 0 }", 0, None, "gone"),
        ("blittable = true", True, False, "last"),
        ("max_padding = 0", 0, 14, "kind"),
    ],
)
def test_a_failure_gives_expected_actual_platform_place_and_field(cli, write, expectation, expected, actual, field):
    (failure,) = failures(cli, write(f"{PACKET}[expect.Packet]\n{expectation}"), "--target", "win-x64")
    assert (failure["expected"], failure["actual"], failure["field"]) == (expected, actual, field)
    assert (failure["target"], failure["file"], failure["line"]) == ("win-x64", "spec.toml", 4)


def test_overrides_apply_to_their_target_or_runtime(cli, write):
    spec = write("""
        targets = ["win-x64", "win-x86"]
        runtimes = ["net10.0", "net6.0"]
        [struct.S]
        fields = ["byte a", "DateTime b", "nint c"]
        [expect.S]
        size = 24
        offsets = { a = 0 }
        win-x86 = { size = 16, offsets = { a = 99 } }
        net6.0 = { offsets = { a = 8 } }
    """)
    assert {(each["target"], each["expected"]) for each in failures(cli, spec)} == {("win-x86", 99)}


def test_nested_offsets_count_from_the_outer_type(cli, write):
    spec = write(PACKET + '[struct.Outer]\nfields = ["long a", "Packet p"]\n[expect.Outer]\noffsets = { "p.id" = 16 }')
    assert failures(cli, spec) == []


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (PACKET + "[expect.Pakcet]\nsize = 24", "no type matches"),
        (PACKET + "[expect.Range]\nsize = 8", "no type matches"),
        (PACKET + "[expect.Packet]", "checks nothing"),
        (PACKET + "[expect.Packet]\nwin-x86 = { size = 24 }", "checks nothing"),
        ('[struct.S]\nfields = ["O v"]\n[struct.O]\nopaque = true\n[expect.S]\nmax_size = 64', "cannot be worked out"),
        ('[class.C]\nfields = ["int a"]\n[expect.C]\nnative_size = 4', "cannot be marshaled"),
        ("", "no types to check"),
        (UNION, "cannot load"),
    ],
)
def test_it_never_passes_by_checking_nothing(cli, write, text, message):
    (failure,) = failures(cli, write(text), "--target", "win-x64")
    assert message in failure["message"]


def test_expectations_cover_assemblies_included_or_named(cli, write, recordings):
    library = recordings / "reports/01_bool_two_sizes.dll"
    rules = '[expect."Case01.*"]\nnative_size = 8'
    for inputs in ([write(f"include = ['{library}']\n{rules}")], [write(rules, "rules.toml"), library]):
        assert [each["actual"] for each in failures(cli, *inputs)] == [12]


def test_a_load_failure_says_where_the_type_does_load(cli, write):
    assert cli("check", write(UNION), "--target", "win-x64,win-x86").out.splitlines()[:2] == [
        "spec.toml:4: struct Event on win-x64 net10.0: cannot load: "
        "reference `text` (offset 4) is not on an 8-byte boundary",
        "  it loads on win-x86 net10.0",
    ]


def test_github_and_junit(cli, write):
    spec = write(PACKET + "[struct.Other]\n[expect.Packet]\nsize = 16", "a,b.toml")
    (line,) = cli("check", spec, "--format", "github").out.splitlines()
    assert line.startswith("::error file=a%2Cb.toml,line=5,title=layoutcalc expect::struct Packet on ")
    assert cli("check", spec, "--format", "junit", "-o", "out.xml").code == 1
    suite = ElementTree.parse("out.xml").find("testsuite")
    assert (suite.get("tests"), suite.get("failures")) == ("2", "1")
    assert suite.find("testcase/failure").get("message") == "size is 24, expected 16"


def test_bad_input_is_no_pass_in_any_format(cli, write):
    inputs = (write(PACKET), write("[struct", "bad.toml"))
    assert cli("check", *inputs, "--format", "json").json["passed"] is False
    assert cli("check", "bad.toml", "--format", "github").out.startswith("::error file=bad.toml,line=1")
    assert 'failures="1"' in cli("check", *inputs, "--format", "junit").out
    assert cli("check", "spec.toml", "-I", "include").code == 2
