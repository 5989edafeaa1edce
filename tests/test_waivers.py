"""A waiver excuses what it was written for, and no more."""

from pathlib import Path

import pytest

from layoutcalc.analysis import waivers
from tests.test_baseline_platforms import BASELINE
from tests.test_gate import POINTER, RULE, SIZES

LEGACY = f'{RULE}[waive]\nBig = "may be over 8"\n'


def big(*fields, more=""):
    return f"struct.Small = {{}}\nstruct.Vendor.opaque = true\nstruct.Big = {{ fields = {list(fields)}{more} }}\n"


@pytest.mark.parametrize(
    ("waiver", "code"),
    [
        ('Large = "why"', 0),
        ('Large.b = "why"', 0),
        ('"L*" = "why"', 0),
        ('Large.a = "why"', 1),
        ('Large = "why"\nSmall = "stale"', 1),
        ('Large = ""', 2),
        ("Large = true", 2),
    ],
)
def test_a_waiver_needs_a_reason_and_a_finding(cli, write, waiver, code):
    assert cli("check", write(f"{SIZES}{RULE}[waive]\n{waiver}")).code == code


def test_a_bare_glob_does_not_waive_a_namespace(cli, write):
    assert cli("check", write(f'[struct."Sim.Big"]\nfields = ["Guid a"]\n{RULE}[waive]\n"S*" = "why"')).code == 1


def test_a_waiver_for_another_job_of_the_matrix_is_not_stale(cli, write):
    spec = write('targets = ["win-x64", "win-x86"]\n' + POINTER + '[waive]\nQ = "32-bit"')
    assert [cli("check", spec, *it).code for it in ((), ("--target", "win-x64"), ("--type", "P"))] == [0, 0, 0]


def test_the_printed_waivers_make_the_run_pass(cli, write):
    spec = SIZES + RULE
    assert cli("check", write(spec + cli("check", write(spec), "--format", "waivers").out)).code == 0


@pytest.mark.parametrize(
    ("rules", "changed", "passes"),
    [
        ('expect.P.max_size = 4\nwaive.P = "on disk"', '"int a", "uint b"', False),
        ('waive."P.b" = "scratch"', '"int a", "uint b"', True),
        ('waive."P.b" = "scratch"', '"uint b", "float a"', False),
    ],
)
def test_a_waiver_hides_only_the_drift_that_it_was_written_for(cli, write, rules, changed, passes):
    cli("check", write('struct.P.fields = ["int a", "int b"]'), *BASELINE, "--update")
    assert cli("check", write(f"struct.P.fields = [{changed}]\n{rules}"), *BASELINE).code == (not passes)


def test_a_rule_that_passes_in_this_run_does_not_free_its_waiver_for_drift(cli, write):
    check = ("check", "spec.toml", *BASELINE, "--exclude", "Vendor")
    write(big("nint a", "nint b") + LEGACY)
    assert cli(*check, "--update", "--target", "win-x64,win-x86").code == 0
    write(big("nint b", "nint a") + LEGACY)
    assert "excuses it from its rules, and not from the baseline" in cli(*check, "--target", "win-x86").out
    write(big("int a") + LEGACY)
    assert {each["check"] for each in cli(*check, "--format", "json").json["failures"]} == {"baseline", "waive"}


def test_a_rules_waiver_does_not_excuse_an_entry_that_cannot_be_compared(cli, write):
    check = ("check", "spec.toml", *BASELINE, "--exclude", "Vendor")
    write(big("long a", "long b") + LEGACY)
    cli(*check, "--update")
    write(big("long a", "long b", "Vendor v") + LEGACY)
    assert [cli(*check, *more).code for more in ([], ["--update"], [])] == [1, 0, 0]
    assert "Big" not in Path("layouts.toml").read_text()


def test_any_other_waiver_keeps_such_an_entry(cli, write):
    check = ("check", "spec.toml", *BASELINE, "--exclude", "Vendor")
    write(big("long a"))
    cli(*check, "--update")
    write(big("long a", "Vendor v") + 'waive.Big = "closed source"')
    assert [cli(*check, *more).code for more in ([], ["--update"], [])] == [0, 0, 0]
    assert "Big" in Path("layouts.toml").read_text()


def test_a_rules_waiver_does_not_excuse_a_type_from_loading(cli, write):
    spec = big("[FieldOffset(0)] long a", "[FieldOffset(0)] string s", more=', layout = "explicit"')
    assert "if it need not load either, waive Big.s" in cli("check", write(spec + LEGACY)).prose
    assert cli("check", write(f'{spec}{RULE}[waive]\n"Big.s" = "never loaded"'), "--exclude", "Vendor").code == 0
    assert cli("check", write(f'{spec}[waive]\nBig = "never loaded"'), "--exclude", "Vendor").code == 0


def test_no_waiver_is_printed_for_drift(cli, write):
    cli("check", write('struct.P.fields = ["int a"]'), *BASELINE, "--update")
    run = cli("check", write('struct.P.fields = ["long a"]'), *BASELINE, "--format", "waivers")
    assert (run.code, run.out, "--update" in run.err) == (1, "", True)


@pytest.mark.parametrize(
    ("pattern", "passes"), [("Header", False), ("Head*", False), ("Packet.Header", True), ("*.Header", True)]
)
def test_a_field_is_named_through_its_type(cli, write, pattern, passes):
    spec = 'struct.Packet.fields = ["bool Header"]\nexpect.Packet.blittable = true'
    assert cli("check", write(f'{spec}\nwaive."{pattern}" = "why"')).code == (not passes)


def test_nor_does_a_glob_excuse_a_type_from_loading(cli, write):
    spec = big("[FieldOffset(0)] long a", "[FieldOffset(0)] string s", more=', layout = "explicit"')
    assert "cannot load" in cli("check", write(f'{spec}{RULE}[waive]\n"*" = "too large"')).out


def test_one_fields_waiver_does_not_hide_another_that_is_not_blittable(cli, write):
    spec = 'struct.P.fields = ["bool flag", "string name"]\nexpect.P.blittable = true\nwaive."P.flag" = "why"'
    assert "`flag` is a bool; also converted: `name`" in cli("check", write(spec)).out


def test_a_specs_waiver_for_its_own_type_is_not_for_a_namesake(cli, write):
    one, two = write(f'{SIZES}{RULE}[waive]\nLarge = "why"', "one.toml"), write(SIZES + RULE, "two.toml")
    assert [each["file"] for each in cli("check", one, two, "--format", "json").json["failures"]] == ["two.toml"]


def test_a_rules_waiver_does_not_excuse_the_removal_of_its_type(cli, write):
    check = ("check", "spec.toml", *BASELINE, "--exclude", "Vendor")
    write(big("long a", "long b") + LEGACY)
    cli(*check, "--update")
    write(f"struct.Small = {{}}\n{LEGACY}")
    assert "no longer in the input" in cli(*check).out


def test_a_waiver_for_an_included_specs_or_an_overrides_platform_is_not_stale_in_another_job(cli, write):
    write('targets = ["win-x64", "win-x86"]\n' + POINTER + '[waive]\nQ = "32-bit"', "inner.toml")
    assert cli("check", write('include = ["inner.toml"]'), "--target", "win-x64").code == 0
    assert cli("check", write(POINTER + 'win-x86.size = 8\n[waive]\nQ = "32-bit"'), "--target", "win-x64").code == 0


def test_a_glob_that_misses_the_ruled_types_may_waive_drift(cli, write):
    spec = 'struct."Net.Packet" = {}\nexpect."Net.*".max_size = 8\nstruct."Tools.Scratch".fields = ["%s a"]\n'
    cli("check", write(spec % "int"), *BASELINE, "--update")
    assert cli("check", write(spec % "long" + 'waive."*.Scratch" = "why"'), *BASELINE).code == 0


def test_each_finding_is_tried_only_against_the_waivers_that_may_name_it(cli, write, monkeypatch):
    tried, names_the_field = [], waivers.names_the_field
    monkeypatch.setattr(waivers, "names_the_field", lambda *each: tried.append(each) or names_the_field(*each))
    spec = "".join(f'struct.T{it}.fields = ["bool flag"]\nwaive."T{it}.flag" = "why"\n' for it in range(50))
    assert (cli("check", write(f'{spec}expect."*".blittable = true')).code, len(tried)) == (0, 50)
