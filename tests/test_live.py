"""Against the .NET that is installed."""

import re

from layoutcalc.crosscheck.live import Answer, disagreements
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
    assert "Alone among the commands, this one loads the assembly" in cli("verify", "--help").prose
