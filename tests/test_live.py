"""Against the .NET that is installed."""

import os
import re
import shlex

import pytest

from layoutcalc.crosscheck.live import Answer, disagreements
from layoutcalc.sources.assembly.installed import dotnet_roots
from layoutcalc.workflows import verification
from tests.support import HOST, SPECS, struct
from tests.test_recordings import compare
from tests.tools import generate
from tests.tools.record import record


def test_the_whole_shared_framework_agrees(cli, dotnet):
    run = cli("verify", dotnet.library)
    agreeing, total = re.search(r"([\d,]+) of ([\d,]+) types agree", run.out).groups()
    assert (run.code, agreeing) == (0, total), run.out
    assert int(total.replace(",", "")) > 9_000


def test_a_seed_that_was_never_recorded_agrees(dotnet, tmp_path):
    generate.write("live", tmp_path)
    record(tmp_path, dotnet)
    wrong, refused, total = compare(tmp_path, "net10.0", HOST, ".toml")
    assert (wrong, refused) == ([], [])
    assert total > 1_900


def test_verify_takes_specs_and_closed_generics(cli, dotnet, recordings):
    assert cli("verify", SPECS / "textbook.toml").code == 0
    library = recordings / "reports/42_loh_dictionary.dll"
    run = cli("verify", library, "--type", "BucketItem<byte, Guid[]>", "--type", "List<IntItem>", "--format", "json")
    assert [each["verdict"] for each in run.json["types"]] == ["agrees", "agrees"]
    assert cli("verify", library, "--target", "linux-arm").code == 2


def test_a_disagreement_is_spelled_out():
    found = disagreements(struct("byte a; int b"), Answer(size=5, offsets=[0, 1], native_error=True))
    assert list(found) == [
        "size: the runtime says 5, layoutcalc 8",
        "offset of `b`: the runtime says 1, layoutcalc 4",
        "the runtime cannot marshal it",
    ]


def test_verify_says_what_it_needs_and_what_it_does(cli, monkeypatch):
    monkeypatch.setattr(verification, "dotnet_roots", list)
    assert "install the .NET SDK" in cli("verify", SPECS / "valve.toml").err
    assert "runs none of its code" in cli("verify", "--help").prose


def test_verify_runs_no_code_of_an_assembly_or_of_its_dependencies(cli, compile_csharp, tmp_path, monkeypatch):
    def tell_tale(name):
        leave = f'System.IO.File.WriteAllText(@"{tmp_path / "ran"}", "");'
        return f"""public struct {name}Value {{ public int n; static {name}Value() {{ {leave} }} }}
            public class {name}<T> {{ T item; static {name}() {{ {leave} }} ~{name}() {{ {leave} }} }}
            static class Start {{ [System.Runtime.CompilerServices.ModuleInitializer]
                internal static void Run() {{ {leave} }} }}"""

    dependency = compile_csharp(tell_tale("Inner"), "elsewhere/Dependency")
    user = (
        "public struct User { InnerValue a; Outer<InnerValue> b; Inner<OuterValue> c; System.Numerics.Vector<int> d; }"
    )
    library = compile_csharp(tell_tale("Outer") + user, references=[dependency])
    monkeypatch.setenv("DOTNET_ROLL_FORWARD", "no such policy")
    run = cli("verify", library, "--reference", dependency.parent, "--vector-width", "128", "--format", "json")
    verdicts = {each["name"]: each["verdict"] for each in run.json["types"]}
    assert {"User", "Outer<InnerValue>", "Inner<OuterValue>"} <= set(verdicts)
    assert set(verdicts.values()) == {"agrees"}
    assert not (tmp_path / "ran").exists()


@pytest.mark.skipif(os.name == "nt", reason="needs a shell")
def test_a_wrapper_script_is_asked_where_dotnet_is(write, monkeypatch, tmp_path):
    shared = write("", "real place/shared/Microsoft.NETCore.App/10.0.0/marker").absolute().parents[1]
    listing = shlex.quote(f"Microsoft.NETCore.App 10.0.0 [{shared}]")
    write(f"#!/bin/sh\necho {listing}\n", "bin/dotnet").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    monkeypatch.delenv("DOTNET_ROOT", raising=False)
    assert dotnet_roots()[0] == tmp_path / "real place"


@pytest.mark.parametrize(
    "platform", [("--runtime", "net10.0-aot"), ("--runtime", "net10.0", "--target", "browser-wasm")]
)
def test_verify_never_lets_coreclr_speak_for_another_runtime(cli, dotnet, platform):
    run = cli("verify", SPECS / "valve.toml", *platform)
    assert (run.code, "the probe does not run on" in run.err) == (2, True)
