"""Platforms share the work that comes out the same. Each must still get what it would get alone."""

import pytest

import layoutcalc
from layoutcalc.model.platforms import choose_platforms
from layoutcalc.model.runtimes import RUNTIMES
from layoutcalc.sources.framework.catalogue import catalogue

TRAPS = """
[struct.Letters]
charset = "auto"
fields = ["char a", "byte b"]
[struct.Lanes]
fields = ["byte a", "Vector256<int> b", "Vector<int> c"]
[class.Holder]
fields = ["Letters a", "Lanes b", "CLong c"]
[class.Derived]
base = "Holder"
fields = ["byte d"]
[class.Watcher]
base = "System.IO.FileSystemWatcher"
fields = ["byte a"]
"""


@pytest.mark.parametrize("runtime", ["net10.0", "net6.0", "mono"])
def test_a_platform_gets_the_same_answer_alone_and_beside_others(cli, write, recordings, runtime):
    command = ("show", write(TRAPS), recordings / "random-2/marshaling.dll", "--format", "json", "--runtime", runtime)
    together = cli(*command, "--target", "all").json["types"]
    targets = {each["target"] for each in together}
    assert len(targets) > 3
    for target in targets:
        assert [each for each in together if each["target"] == target] == cli(*command, "--target", target).json[
            "types"
        ]


@pytest.mark.parametrize("runtime", ["net10.0", "net8.0"])
def test_a_framework_type_that_is_not_said_to_differ_by_target_has_one_form(runtime):
    known, platforms = catalogue(), choose_platforms(["all"], [runtime])
    names = [*list(known.base.lines)[::3], "System.Runtime.InteropServices.CLong", "No.Such.Type"]
    alike = set(names) - known.differing_by_target(names, RUNTIMES[runtime])
    assert len(alike) > len(names) // 2
    assert [name for name in alike if len({id(known.form(name, each)) for each in platforms}) > 1] == []


@pytest.mark.parametrize("runtime", ["net10.0", "mono"])
def test_a_cycle_is_told_from_each_type_whichever_comes_first(runtime):
    spec = "".join(
        f'[class.{name}]\nlayout = "sequential"\nfields = ["{held} next"]\n' for name, held in ("AB", "BC", "CA", "DB")
    )
    together = layoutcalc.loads(spec).layouts(target="linux-x64", runtime=runtime)
    for each in together:
        assert each.native == layoutcalc.loads(spec).layout(each.name, target="linux-x64", runtime=runtime).native
    assert [each.native.reason.count("field `next`") for each in together] == [3, 3, 3, 4]
