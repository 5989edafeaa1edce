"""A baseline through the life of a solution: several builds, CI matrices, and inputs that come and go."""

import random
from pathlib import Path

import pytest

import layoutcalc
from tests.test_baseline_platforms import BASELINE, LARGE, SMALL, on, platforms

OTHER = '[struct.Q]\nfields = ["nint a"]\n'


def test_builds_for_runtimes_with_different_homes_do_not_take_each_others_targets(cli, write):
    builds = write(f'targets = ["linux-x64"]\n{on("net8.0")}', "new/A.toml"), write(on("net48"), "old/A.toml")
    assert [cli("check", *builds, *BASELINE, *more).code for more in (["--update"], [])] == [0, 0]
    assert [each.endswith("net8.0") for each in platforms().split('"')[1::2]].count(True) == 1


def test_a_job_for_one_runtime_takes_the_build_for_it(cli, write):
    check = ("check", write(on("net8.0"), "8/A.toml"), write(on("net10.0", LARGE), "10/A.toml"), *BASELINE)
    cli(*check, "--update")
    assert [cli(*check, "--runtime", each).code for each in ("net8.0", "net10.0")] == [0, 0]


@pytest.mark.parametrize("shared", ["", SMALL])
def test_the_other_builds_rules_still_run_and_its_types_are_accounted_for(cli, write, shared):
    def check(rule, *more):
        old, new = on("net8.0", shared + OTHER + rule), on("net10.0", SMALL)
        return cli("check", write(old, "8/A.toml"), write(new, "10/A.toml"), "--runtime", "net10.0", *BASELINE, *more)

    assert ("(another build is for this runtime): Q" in check("", "--update").err) == bool(shared)
    assert "size is" in check("[expect.Q]\nsize = 1").out


def test_a_type_that_leaves_one_build_is_missed_by_its_job(cli, write):
    check = ("check", write(on("net8.0", SMALL + OTHER), "8/A.toml"), "10/A.toml", *BASELINE)
    write(on("net10.0", SMALL + OTHER), "10/A.toml")
    cli(*check, "--update")
    write(on("net10.0"), "10/A.toml")
    assert [cli(*check, "--runtime", each).code for each in ("net8.0", "net10.0")] == [0, 1]


def test_a_job_for_one_target_skips_what_cannot_run_there(cli, write):
    check = ("check", write(f'targets = ["linux-x64"]\n{SMALL}', "A.toml"), write(on("net48", OTHER), "B.toml"))
    cli(*check, *BASELINE, "--update")
    run = cli(*check, *BASELINE, "--target", "linux-x64")
    assert (run.code, "(it does not run on these targets): Q" in run.err) == (0, True)
    assert cli(*check, *BASELINE, "--target", "osx-x64").code == 2


def test_an_input_that_one_job_adds_is_wanted_on_the_targets_of_the_others(cli, write):
    check = ("check", write(SMALL, "A.toml"), *BASELINE)
    cli(*check, "--update", "--target", "win-x86,linux-x64")
    cli(*check, write(OTHER, "B.toml"), "--update", "--target", "linux-x64")
    assert "struct Q on win-x86 net10.0: is not in the baseline" in cli(*check, "B.toml").out


def test_a_job_misses_an_input_that_has_gone_from_its_target(cli, write):
    inputs = write(on("net8.0"), "A.toml"), write(on("net10.0", OTHER), "B.toml")
    cli("check", *inputs, *BASELINE, "--update", "--target", "win-x64")
    assert "struct P" in cli("check", inputs[1], *BASELINE, "--target", "win-x64").out
    assert cli("check", inputs[1], *BASELINE, "--runtime", "net10.0").code == 0


def test_a_baseline_does_not_keep_rules_off_a_target_that_the_spec_lists(cli, write):
    check = ("check", write(f'targets = ["win-x64", "win-x86"]\n{OTHER}[expect.Q]\nsize = 4'), *BASELINE)
    cli(*check, "--update", "--target", "win-x86")
    assert "on win-x64 net10.0: size is 8" in cli(*check, "--runtime", "net10.0").out


def test_dropping_a_target_that_is_still_asked_for(cli, write):
    check = ("check", write(f'targets = ["win-x64", "win-x86"]\n{SMALL}'), *BASELINE, "--update")
    cli(*check)
    run = cli(*check, "--drop", "win-x86", "--target", "win-x86")
    assert (run.code, "spec.toml still asks for win-x86" in run.err) == (0, True)


def test_a_diff_pairs_the_build_that_stays(cli, write):
    for side, runtimes in (("old", ("net8.0", "net6.0")), ("new", ("net8.0",))):
        for each in runtimes:
            write(on(each), f"{side}/{each}/A.toml")
    old, new = (layoutcalc.load(*Path(side).glob("*/A.toml")) for side in ("old", "new"))
    assert [(each.status, each.old.runtime.name) for each in old.diff(new)] == [("removed", "net6.0")]


@pytest.mark.parametrize("seed", range(40))
def test_whatever_came_before_an_update_settles_and_a_change_is_caught(write, seed):
    def check(builds, changed=None, **options):
        specs = {it: f'struct.{it[0]}.fields = ["{"uint" if it == changed else "int"} a"]' for it in builds}
        files = [write(on(it[1], spec) if it[1] else spec, f"for {it[1]}/{it[0]}.toml") for it, spec in specs.items()]
        try:
            return layoutcalc.load(*files).check(baseline="layouts.toml", **options).passed
        except layoutcalc.InputError:  # such as net48 on Linux
            return None

    chance = random.Random(seed)
    for _ in range(3):
        builds = chance.sample([(name, it) for name in "AB" for it in ("", "net8.0", "net10.0", "net48")], 3)
        options = {"target": chance.choice([(), (), "win-x86", "linux-x64"])}
        options["runtime"] = chance.choice([(), (), (), "net8.0", "mono"])
        if check(builds, update=True, **options):
            written = Path("layouts.toml").read_text()
            assert check(builds, **options) and check(builds, update=True, **options)
            assert Path("layouts.toml").read_text() == written
            assert not (check(builds) and check(builds, changed=chance.choice(builds)))
