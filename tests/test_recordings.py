"""Every rule, against what real runtimes answered."""

from collections import Counter
from functools import cache

import msgspec
import pytest

import layoutcalc
from layoutcalc import Failure
from layoutcalc.crosscheck.ctypes_check import CtypesCheck
from layoutcalc.crosscheck.live import Answer, disagreements
from layoutcalc.model.platforms import every_platform
from tests.support import HOST, recorded_platforms, rows

SETS = ("random-1", "random-2", "reports", "corners", "net11")
HONEST_REFUSALS = ("is meaningless", "illegal alignment", "crashes others", "leaves the base out", "a nested type")
load = cache(layoutcalc.load)


def hides_a_failure(result):
    """Native AOT was asked only for Marshal.SizeOf, which answers even when a nested type cannot be marshaled."""
    return isinstance(result.native, Failure) and result.native.reason.count("field `") > 1


def compare(folder, runtime, target, suffix):
    """The disagreements, the refusals, and how many types there were."""
    wrong, refused, results = [], [], {}
    recorded = [row for row in rows(folder / f"{runtime}_{target}.jsonl") if "trouble" not in row]
    for file in {row["file"] for row in recorded}:
        types = load(folder / f"{file}{suffix}")
        results |= {(file, each.name): each for each in types.layouts(target=target, runtime=runtime)}
    for row in recorded:
        result = results[row["file"], row["name"]]
        if isinstance(result.native, Failure) and result.native.kind == "unknown":
            refused.append(result.native.reason)
        elif result.platform.runtime.engine == "aot" and "native_size" in row and hides_a_failure(result):
            refused.append("a nested type cannot be marshaled")
            del row["native_size"]
        if not (isinstance(result.managed, Failure) and result.managed.kind == "unknown"):
            wrong += [
                f"{row['file']} {row['name']}: {it}" for it in disagreements(result, msgspec.convert(row, Answer))
            ]
    return wrong, refused, len(recorded)


@pytest.mark.parametrize(("name", "runtime", "target"), list(recorded_platforms(*SETS)))
def test_layouts_agree(recordings, name, runtime, target):
    wrong, refused, total = compare(recordings / name, runtime, target, ".dll" if name == "reports" else ".toml")
    assert wrong == []
    assert total > 70
    assert [each for each in refused if not any(words in each for words in HONEST_REFUSALS)] == []
    assert len(refused) <= (
        0.03 * total if "mono" in runtime or "aot" in runtime or "wasm" in target or name == "corners" else 0
    )


@pytest.mark.parametrize("name", ["random-1", "random-2"])
@pytest.mark.parametrize("platform", ["net10.0 win-x64", "net6.0 win-x86", "net9.0 browser-wasm", "mono linux-x64"])
def test_assemblies_agree(recordings, name, platform):
    assert compare(recordings / name, *platform.split(), ".dll")[0] == []


def test_a_platform_is_called_measured_only_with_recordings():
    measured = {(each.runtime.name, each.target.name) for each in every_platform() if each.is_measured}
    assert measured == {(runtime, target) for _, runtime, target in recorded_platforms(*SETS)}


@pytest.mark.parametrize("runtime", ["net10.0", "net8.0", "net6.0", "mono"])
def test_ctypes_never_differs(recordings, runtime):
    check, verdicts = CtypesCheck(), Counter()
    for spec in recordings.glob("*/*.toml"):
        for result in load(spec).layouts(target=HOST, runtime=runtime):
            if not isinstance(result.native, Failure):
                verdict = check.check(result)
                assert verdict.verdict != "differs", (spec.name, result.name, verdict.reason)
                verdicts[verdict.verdict] += 1
    assert verdicts["agrees"] > 3 * verdicts["not checkable"]


def test_ctypes_notices_a_wrong_offset():
    result = layoutcalc.loads('[struct.S]\nfields = ["byte a", "int b"]').layout("S")
    result.native.fields[1].offset = 1
    assert CtypesCheck().check(result).reason == "ctypes puts `b` at 4, not 1"
