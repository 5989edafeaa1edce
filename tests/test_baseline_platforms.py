"""A baseline follows its inputs' builds and runtimes, and an update loses nothing."""

import shutil
from pathlib import Path

import pytest

from layoutcalc.model import limits
from layoutcalc.workflows import baseline_update
from tests.support import ROOT, on_linux_x64

SMALL, LARGE = '[struct.P]\nfields = ["int a"]\n', '[struct.P]\nfields = ["long a"]\n'
BASELINE = ("--baseline", "layouts.toml")


def on(runtime, spec=SMALL):
    return f'runtimes = ["{runtime}"]\n{spec}'


def platforms():
    return next(line for line in Path("layouts.toml").read_text().splitlines() if line.startswith("platforms"))


def test_two_builds_do_not_hide_each_other(cli, write):
    builds = write(on("net8.0"), "net8.0/Game.toml"), write(on("net10.0", LARGE), "net10.0/Game.toml")
    assert cli("check", *builds, *BASELINE, "--update").code == 0
    assert [cli("check", *each, *BASELINE).code for each in (builds, builds[:1], builds[1:])] == [0, 0, 0]
    write(on("net8.0", LARGE), builds[0])
    assert [cli("check", *each, *BASELINE).code for each in (builds, builds[::-1])] == [1, 1]


@pytest.mark.parametrize("changed", [LARGE, "[struct.Other]"])
def test_nor_do_two_specs_with_one_name(cli, write, changed, monkeypatch):
    specs = write(SMALL, "client/types.toml"), write(SMALL, "server/types.toml")
    cli("check", *specs, *BASELINE, "--update")
    monkeypatch.chdir("client")
    check = ("check", "types.toml", "../server/types.toml", "--baseline", "../layouts.toml")
    assert cli(*check).code == 0
    write(changed, "types.toml")
    assert "client/types.toml" in cli(*check).out


def test_copies_of_an_assembly_are_one_assembly(cli, write, recordings):
    for folder in "ab":
        write((recordings / "reports/01_bool_two_sizes.dll").read_bytes(), f"{folder}/Game.dll")
    assert cli("report", "a", "b", "--format", "json").json == cli("report", "a", "--format", "json").json


def test_a_move_to_a_new_runtime_is_drift_and_the_old_one_can_be_dropped(cli, write):
    check = ("check", write(on("net6.0")), *BASELINE)
    cli(*check, "--update", "--target", "win-x86")
    write(on("net8.0"))
    assert "does not cover win-x86 net8.0 it has spec on net6.0, but that runs on net8.0" in cli(*check).prose
    assert cli(*check, "--update").code == 0
    assert (cli(*check).code, "--drop net6.0" in cli(*check).err) == (0, True)
    assert cli(*check, "--update", "--drop", "net9.0").code == 2
    assert cli(*check, "--update", "--drop", "net6.0").code == 0
    assert (platforms(), "net6.0" in Path("layouts.toml").read_text()) == ('platforms = ["win-x86 net8.0"]', False)


def test_a_runtime_that_was_asked_for_stays(cli, write):
    check = ("check", write(on("net8.0")), *BASELINE)
    cli(*check, "--update", "--runtime", "mono", "--target", "linux-x64")
    assert cli(*check).err == "ok: 1 type on linux-x64 mono\n"


def test_an_input_that_has_gone_is_missed_on_its_own_runtime(cli, write):
    inputs = write(on("net8.0"), "a.toml"), write(on("net10.0", "[struct.Q]"), "b.toml")
    cli("check", *inputs, *BASELINE, "--update")
    assert "struct Q" in cli("check", inputs[0], *BASELINE).out


def test_updating_one_platform_keeps_the_others(cli, write):
    check = ("check", write(SMALL), *BASELINE)
    cli(*check, "--update", "--target", "win-x86,linux-x64")
    write(LARGE)
    cli(*check, "--update", "--target", "linux-x64")
    assert {each["target"] for each in cli(*check, "--format", "json").json["failures"]} == {"win-x86"}
    cli(*check, "--update", "--drop", "win-x86")
    assert (platforms(), cli(*check).code) == ('platforms = ["linux-x64 net10.0"]', 0)


def test_an_update_that_lands_during_another_is_kept(cli, write, monkeypatch):
    spec = SMALL + SMALL.replace("P", "Q")
    check = ("check", write(spec), *BASELINE)
    cli(*check, "--update")
    write(spec.replace("int", "long"))
    rewrite = baseline_update.rewrite_file

    def after_another(path, content):
        monkeypatch.setattr(baseline_update, "rewrite_file", rewrite)
        assert cli(*check, "--update", "--type", "Q").code == 0
        rewrite(path, content)

    monkeypatch.setattr(baseline_update, "rewrite_file", after_another)
    assert (cli(*check, "--update", "--type", "P").code, cli(*check).code) == (0, 0)


def test_a_lock_that_is_never_released_is_named(cli, write, monkeypatch):
    monkeypatch.setattr(limits, "SECONDS_WAITING_FOR_A_LOCK", 0)
    lock = write("", "layouts.toml.lock")
    assert "layouts.toml.lock" in cli("check", write(SMALL), *BASELINE, "--update").err
    assert lock.exists()


def test_included_types_are_followed_beside_a_specs_own(cli, write):
    write(SMALL, "inner.toml")
    check = ("check", write('include = ["inner.toml"]\n[struct.Trial]'), *BASELINE)
    cli(*check, "--update")
    write(LARGE, "inner.toml")
    assert "struct P" in cli(*check).out


def test_an_exclusion_is_remembered_and_a_waived_unknown_does_not_stop_an_update(cli, write):
    spec = SMALL + '[struct.Vendor]\nopaque = true\n[struct.U]\nfields = ["Vendor v"]\n'
    check = ("check", write(spec), *BASELINE)
    assert (cli(*check, "--update").code, Path("layouts.toml").exists()) == (1, False)
    assert (cli(*check, "--update", "--exclude", "U").code, cli(*check).code) == (0, 0)
    write(spec + '[waive]\nU = "closed source"')
    assert [cli("check", "spec.toml", "--baseline", "b.toml", *it).code for it in (["--update"], [])] == [0, 0]


def test_the_vector_width_is_remembered(cli, write):
    check = ("check", write('[struct.S]\nfields = ["Vector<int> v"]'), *BASELINE)
    cli(*check, "--update", "--target", "win-x64", "--vector-width", "512")
    assert (cli(*check).code, cli(*check, "--vector-width", "256").code) == (0, 1)


def test_a_file_local_type_is_followed_whatever_machine_built_it(cli, write):
    spec = """[struct."'<Wire>F%s__Local'"]\nfields = ["%s a"]"""
    check = ("check", write(spec % ("0A" * 32, "int")), *BASELINE)
    cli(*check, "--update")
    assert [write(spec % ("1B" * 32, each)) and cli(*check).code for each in ("int", "long")] == [0, 1]


@pytest.fixture
def version_1(write):
    write("")
    shutil.copy(ROOT / "tests/stored/generics-baseline-1.toml", "layouts.toml")
    return write((ROOT / "tests/stored/generics-1.toml").read_text(), "generics-1.toml")


MARSHALING = [("IUnknown", "IDispatch"), ("LPWStr", "LPStr"), ("Cdecl", "Stdcall")]


def test_version_1_passes_says_what_it_lacks_and_catches_what_it_did(cli, write, version_1):
    run = cli("check", version_1, *BASELINE)
    assert (run.code, "Box<long>, Box<T>" in run.err) == (0, True)
    write(version_1.read_text().replace("byte a", "int a") + "[struct.New]", version_1)
    failures = cli("check", version_1, *BASELINE, "--format", "json").json["failures"]
    assert {each["type"] for each in failures} == {"A.Item", "Box<Item>", "New"}


@pytest.mark.parametrize(("old", "new"), MARSHALING)
def test_version_1_migrates_a_platform_at_a_time_and_then_sees_marshaling(cli, write, version_1, old, new):
    check = ("check", version_1, *BASELINE)
    assert (cli(*check, "--update", "--target", "win-x86").code, cli(*check).code) == (0, 0)
    assert (cli(*check, "--update").code, cli(*check).err) == (0, "ok: 5 types on win-x64, win-x86 net10.0\n")
    write(version_1.read_text().replace(old, new), version_1)
    assert new in cli(*check).out


def project(properties):
    head = "<TargetFramework>net10.0</TargetFramework>"
    return f'<Project Sdk="Microsoft.NET.Sdk"><PropertyGroup>{head}{properties}</PropertyGroup></Project>'


X86 = "<PlatformTarget>x86</PlatformTarget>"
STANDARD = "<TargetFramework>netstandard2.0</TargetFramework>"


@on_linux_x64
@pytest.mark.parametrize(
    ("old", "new"),
    [
        (X86, "<PlatformTarget>x64</PlatformTarget>"),
        (X86, ""),
        ("", "<TargetFramework>net10.0-windows</TargetFramework>"),
        (STANDARD, "<TargetFramework>net6.0</TargetFramework>"),
    ],
)
def test_a_build_that_moves_is_followed(cli, write, old, new):
    for folder, properties in (("old", old), ("new", new)):
        write(project(properties), f"{folder}/App.csproj")
        text = "struct H { byte a; System.DateTime at; nint v; byte b; System.Runtime.InteropServices.CLong n; }"
        write(
            text if "6.0" not in new else text.replace("System.Runtime.InteropServices.CLong", "int"), f"{folder}/H.cs"
        )
    assert cli("check", "old", *BASELINE, "--update").code == 0
    assert "does not cover" in cli("check", "new", *BASELINE).out
    assert "size" in cli("diff", "old", "new").out
    assert [cli("check", "new", *BASELINE, *more).code for more in (["--update"], [])] == [0, 0]


def test_a_baseline_does_not_keep_rules_off_a_runtime_that_the_spec_gains(cli, write):
    spec = 'struct.Tick.fields = ["byte kind", "DateTime at", "int n"]\nexpect.Tick.size = 24'
    cli("check", write(spec), *BASELINE, "--update", "--runtime", "net8.0")
    assert "size is 16" in cli("check", write(on("net6.0", spec)), *BASELINE).out


@pytest.mark.parametrize("field", ["[MarshalAs(ByValArray, SizeConst = 2)] Point[] all", "Box box"])
def test_what_is_copied_into_place_is_followed(cli, write, field):
    def check(fields, *more):
        others = f'struct.Point.fields = {fields}\nclass.Box = {{ layout = "sequential", fields = {fields} }}'
        return cli("check", write(f'{others}\nstruct.P.fields = ["{field}"]'), *BASELINE, "--type", "P", *more)

    check(["int x", "int y"], "--update")
    assert "float y at 0" in check(["float y", "float x"]).prose


def test_the_attributes_that_the_compiler_embeds_are_no_drift(cli, write):
    attribute = '\n[class."System.Runtime.CompilerServices.NullableAttribute"]'
    cli("check", write(SMALL), *BASELINE, "--update")
    assert cli("check", write(SMALL + attribute), *BASELINE).code == 0
    with Path("layouts.toml").open("a") as file:
        file.write('[[type."Microsoft.CodeAnalysis.EmbeddedAttribute"]]\nassembly = "spec"\nkind = "class"\n')
    assert cli("check", "spec.toml", *BASELINE).code == 0


@pytest.mark.parametrize("form", ["spec", "source", "assembly"])
def test_the_elements_of_a_safe_array_are_followed(cli, write, request, form):
    def saved(variant):
        field = f"[MarshalAs(UnmanagedType.SafeArray, SafeArraySubType = VarEnum.{variant})] public int[] all;"
        code = f"using System.Runtime.InteropServices; public struct P {{ {field} }}"
        if form == "assembly":
            return request.getfixturevalue("compile_csharp")(code)
        return write(code, "P.cs") if form == "source" else write(f'struct.P.fields = ["{field}"]')

    cli("check", saved("VT_I4"), *BASELINE, "--update", "--target", "win-x64")
    assert "VT_I4 -> VT_ERROR" in cli("check", saved("VT_ERROR"), *BASELINE).prose


def test_dropping_a_system_drops_each_of_its_processors(cli, write):
    cli("check", write(SMALL), *BASELINE, "--update", "--target", "win-x64,win-x86,linux-x64")
    assert cli("check", "spec.toml", *BASELINE, "--update", "--drop", "win").code == 0
    assert platforms() == 'platforms = ["linux-x64 net10.0"]'


def test_a_job_for_one_runtime_passes_over_an_input_that_is_built_for_another(cli, write):
    core = write(f'runtimes = ["net8.0", "net10.0"]\n{SMALL}', "core.toml")
    check = ("check", core, write(on("net10.0", '[struct.App]\nfields = ["int a"]'), "app.toml"), *BASELINE)
    cli(*check, "--update", "--target", "linux-x64")
    run = cli(*check, "--runtime", "net8.0")
    assert (run.code, "it has app only on other runtimes" in run.err) == (0, True)
    write(on("net8.0", '[struct.App]\nfields = ["int a"]'), "app.toml")
    assert "App on linux-x64 net8.0: is not in" in cli(*check, "--runtime", "net8.0", "--target", "linux-x64").out


def test_an_update_says_which_input_it_has_forgotten(cli, write):
    one, two = write(SMALL, "one.toml"), write("[struct.Q]", "two.toml")
    cli("check", one, two, *BASELINE, "--update")
    assert "two is not among the inputs" in cli("check", one, *BASELINE, "--update").err
    assert "two" not in Path("layouts.toml").read_text()
