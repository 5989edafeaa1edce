"""`ok` means checked: coverage, waivers, rules that must run, and output that destroys nothing."""

from pathlib import Path
from xml.etree import ElementTree

import pytest

SIZES = '[struct.Small]\nfields = ["int a"]\n[struct.Large]\nfields = ["long a", "long b"]\n'
RULE = '[expect."*"]\nmax_size = 8\n'
POINTER = '[struct.P]\nfields = ["nint a"]\n[struct.Q]\nfields = ["nint a"]\n[expect.Q]\nsize = 8\n'


def coverage(run):
    return tuple(run.json["coverage"]["types"].values())


def test_every_type_is_compared_waived_or_skipped_once_however_many_platforms(cli, write):
    spec = write(f'{SIZES}[class.Idle]\n[expect."*"]\nmax_size = 8\nexclude = "Idle"\n[waive]\nLarge = "never sent"')
    run = cli("check", spec, "--target", "win-x64,win-x86", "--format", "json")
    assert (run.code, coverage(run)) == (0, (1, 1, 1))
    assert run.err.endswith("ok: 1 of 3 types on win-x64, win-x86 net10.0; 1 waived, 1 skipped\n")
    assert {(each["name"], each["reason"]) for each in run.json["skipped"]} == {
        ("Idle", "it loads, but no rule covers it")
    }
    assert {each["reason"] for each in run.json["waived"]} == {"never sent"}
    suite = ElementTree.fromstring(cli("check", spec, "--format", "junit").out).find("testsuite")
    assert (suite.get("tests"), suite.get("skipped"), suite.get("failures")) == ("3", "2", "0")


def test_exclude_is_the_opposite_of_type(cli, write):
    spec = write(SIZES + RULE)
    assert cli("check", spec, "--exclude", "L*").code == 0
    assert [each["name"] for each in cli("report", spec, "--exclude", "Large", "--format", "json").json["types"]] == [
        "Small"
    ]
    assert "excludes nothing" in cli("show", spec, "--exclude", "Nope").err
    assert cli("check", spec, "--exclude", "*").code == 1


def test_an_override_brings_its_platform_in_for_its_own_table(cli, write):
    spec = write(POINTER + "[expect.P]\nmax_size = 64\nwin-x86 = { size = 9 }\nnet48 = { size = 7 }")
    failures = cli("check", spec, "--format", "json").json["failures"]
    assert {(each["type"], each["expected"]) for each in failures} == {("P", 9), ("P", 7)}
    named = cli("check", spec, "--target", "linux-x64")
    assert (named.code, "is not for this run's platforms" in named.err) == (0, True)


def test_an_included_specs_rules_run_on_its_types_or_its_includers(cli, write):
    write(SIZES + RULE, "inner.toml")
    run = cli("check", write('include = ["inner.toml"]\n[struct.Outer]\nfields = ["Guid a"]'), "--format", "json")
    assert [each["type"] for each in run.json["failures"]] == ["Large"]
    write(RULE, "rules.toml")
    assert cli("check", write(f'include = ["rules.toml"]\n{SIZES}')).code == 1


def test_a_c_type_without_a_header_fails(cli, write):
    assert "--header" in cli("check", write(SIZES + '[expect.Small]\nc_type = "small"')).out


def test_a_glob_passes_over_what_the_compiler_made_and_an_enum_is_blittable(cli, write):
    types = """[enum."Net.Op"]\n[struct."Net.Packet"]\nfields = ["Op op"]\n[class."Net.Wire+'<>c'"]\n"""
    run = cli("check", write(types + '[expect."Net.*"]\nblittable = true'), "--format", "json")
    assert (run.code, coverage(run)) == (0, (2, 0, 1))


@pytest.mark.parametrize(
    "arguments",
    [
        ("--type", "Nope"),
        ("--baseline", "absent.toml"),
        ("--baseline", "merged.toml"),
        ("--reference", "absent"),
        ("--header", "absent.h"),
        ("--runtime", "net48", "--target", "linux-x64"),
        ("--update",),
    ],
    ids=" ".join,
)
def test_bad_input_reaches_every_format(cli, write, arguments):
    write("<<<<<<< HEAD", "merged.toml")
    check = ("check", write(SIZES), *arguments, "--format")
    assert (cli(*check, "json").code, cli(*check, "json").json["passed"]) == (2, False)
    assert cli(*check, "github").out.startswith("::error")
    cli(*check, "junit", "-o", write("<passing/>", "out.xml"))
    assert "<failure" in Path("out.xml").read_text()


@pytest.mark.parametrize("command", [("check",), ("report",), ("export", "--to", "toml")], ids=lambda it: it[0])
def test_no_output_replaces_an_input_or_a_baseline(cli, write, command):
    write(SIZES, "inner.toml")
    write('include = ["inner.toml"]')
    cli("check", "spec.toml", "--baseline", "layouts.toml", "--update")
    for name in ("spec.toml", "inner.toml", "layouts.toml", "./absent/../inner.toml"):
        before = Path(Path(name).name).read_bytes()
        assert cli(*command, "spec.toml", "-o", name).code == 2
        assert Path(Path(name).name).read_bytes() == before


def test_a_pattern_that_the_shell_left_alone_is_expanded(cli, write):
    write(SIZES, "a [1]/one.toml")
    assert (cli("check", "a [1]/*.toml").code, cli("check", "*.dll").code) == (0, 2)


def test_a_field_is_read_alike_whatever_came_before_it(cli, write):
    fields = ['"volatile int a"', '{ name = "b", type = "volatile int" }']
    assert [cli("show", write(f"[struct.S]\nfields = [{', '.join(it)}]")).code for it in (fields, fields[::-1])] == [
        2,
        2,
    ]
    run = cli("show", write('[struct.S]\nfields = ["int a // a", "int b // a", "int c = d"]'), "--format", "json")
    assert [each["name"] for each in run.json["types"][0]["managed"]["fields"]] == ["a", "b", "c"]


@pytest.mark.parametrize("option", ["--target=win-x46", "--runtime=net99", "--vector-width=300", "--property=X"])
def test_a_bad_option_reaches_the_output_file(cli, write, option):
    report = write("passed", "out.xml")
    assert cli("check", write("[struct.P]"), "--format", "junit", "-o", report, option).code == 2
    assert "<failure" in report.read_text()


@pytest.mark.parametrize(
    ("spec", "name"), [("[struct.P]", "App.runtimeconfig.json"), ("[struct.P]", "App.pdb"), ("[struct", "inner.toml")]
)
def test_no_output_replaces_what_the_run_may_have_read(cli, write, spec, name):
    precious = write("precious", name)
    assert cli("check", write(spec), "--format", "json", "-o", precious).code == 2
    assert precious.read_text() == "precious"


def test_one_job_of_a_matrix_leaves_the_others_rules_alone(cli, write):
    spec = (
        'targets = ["win-x86", "linux-x64"]\nstruct.P = {}\nstruct.Q = {}\nexpect.Q.size = 1\nexpect.P.win-x86.size = 1'
    )
    assert cli("check", write(spec), "--target", "linux-x64").code == 0
    assert cli("check", "spec.toml").err.startswith("ok: 2 types")
    assert cli("check", write(spec.partition("\n")[2]), "--target", "linux-x64").code == 1


def test_a_rule_that_the_command_leaves_nothing_is_named(cli, write):
    run = cli("check", write(f"{SIZES}[expect.Small]\nsize = 4\n[expect.Large]\nsize = 1"), "--exclude", "Large")
    assert (run.code, "expect Large: --type and --exclude leave it no type to check" in run.err) == (0, True)


@pytest.mark.parametrize(
    "twice",
    [
        '"net10.0".size = 1\nnet10.0.size = 4',
        "win-x64.size = 1\nWin-X64.size = 4",
        'offsets = { "a.b" = 1, a.b = 0 }',
    ],
)
def test_a_figure_is_not_lost_to_another_spelling_of_its_key(cli, write, twice):
    run = cli("check", write(f"{SIZES}[expect.Small]\n{twice}"))
    assert (run.code, "is given twice" in run.err) == (2, True)


def test_a_nested_offset_needs_no_quotes(cli, write):
    spec = f'{SIZES}[struct.Outer]\nfields = ["Large it"]\n[expect.Outer]\noffsets = {{ it.b = 4 }}'
    assert "offset of `it.b` is 8, expected 4" in cli("check", write(spec)).out


def test_namesakes_are_told_apart_by_their_assemblies(cli, write, compile_csharp):
    compile_csharp("struct S { long a; } struct Alone { long a; }", "Client")
    compile_csharp("struct S { long a, b; }", "Server")
    rules = write('include = ["Client.dll", "Server.dll"]\nexpect."*".size = 8')
    assert [each["details"][-1] for each in cli("check", rules, "--format", "json").json["failures"]] == [
        "this is the one from Server"
    ]
    cases = ElementTree.fromstring(cli("check", rules, "--format", "junit").out).iter("testcase")
    assert sorted(each.get("name") for each in cases) == ["Alone", "S (Client)", "S (Server)"]
