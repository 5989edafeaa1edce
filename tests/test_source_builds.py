"""Source against what the real compiler and MSBuild make of it."""

import os
import shutil
import subprocess

import pytest

from tests.support import ROOT
from tests.tools import generate_source
from tests.tools.against_build import compare, open_library

TRAPS = ROOT / "tests/traps"


@pytest.fixture(scope="module")
def built(dotnet, tmp_path_factory):
    """In a folder whose name MSBuild would take apart if it were written in a project."""
    folder = shutil.copytree(TRAPS, tmp_path_factory.mktemp("traps") / "Bob's game")
    command = [dotnet.compiler[0], "build", "App", "-c", "Release", "-o", "../out", "--disable-build-servers", "-m:1"]
    quiet = {"DOTNET_NOLOGO": "1", "DOTNET_GENERATE_ASPNET_CERTIFICATE": "false", "DOTNET_CLI_TELEMETRY_OPTOUT": "1"}
    environment = os.environ | quiet | generate_source.QUICK_START
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
    return folder


@pytest.mark.parametrize(("name", "count"), [("App", 36), ("Traps.Core", 10), ("Legacy", 1)])
def test_the_traps_read_as_they_build(built, name, count):
    source, loader = open_library(built / "Traps.slnx", name)
    verdicts = compare(source, open_library(built.parent / f"out/{name}.dll")[0])
    assert (verdicts.refused, verdicts.wrong, loader.problems) == ({}, {}, [])
    assert len(verdicts.agreed) == count


def test_a_baseline_of_the_build_holds_for_the_source_and_back(built, cli, tmp_path):
    for number, (one, other) in enumerate([(built.parent / "out", TRAPS), (TRAPS, built.parent / "out")]):
        options = ["--baseline", tmp_path / f"{number}.toml", "--target", "win-x86,linux-arm64"]
        assert cli("check", one, *options, "--update").code == 0
        run = cli("check", other, *options)
        assert run.code == 0, run.out + run.err


def test_a_pdb_gives_the_lines_that_the_source_does(built):
    source, assembly = (open_library(each, "App")[0] for each in (built / "App", built.parent / "out/App.dll"))
    places = [
        ("Traps.Derived", None),
        ("Traps.Derived", "secret"),
        ("Traps.Outer+Inner", "X"),
        ("Traps.Record", "flags"),
    ]
    places += [("Traps.Circle", "<Radius>k__BackingField"), ("Traps.Net.Session", None), ("Traps.Spawner", "<rate>P")]
    for name, field in places:
        assert assembly.definition(name).origin.locate(field) == source.definition(name).origin.locate(field)


def test_a_finding_in_an_assembly_points_at_source_that_no_output_may_replace(built, cli, write):
    rules = write("[expect.Session]\nmax_size = 8\n", "rules.toml")
    assembly, source = built.parent / "out/App.dll", built / "App/Names.cs"
    assert "Names.cs,line=29," in cli("check", assembly, rules, "--format", "github").out
    before = source.read_bytes()
    assert cli("check", assembly, rules, "--format", "junit", "--output", source).code == 2
    assert source.read_bytes() == before


def test_a_random_project_reads_as_it_builds(dotnet, tmp_path):
    project, assembly = generate_source.build("tests", tmp_path / "random", dotnet, count=12)
    verdicts = compare(open_library(project)[0], open_library(assembly)[0])
    assert (verdicts.refused, verdicts.wrong) == ({}, {})
    assert len(verdicts.agreed) > 60
