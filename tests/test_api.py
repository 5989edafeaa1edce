import gc
import json
import re
import tomllib

import jsonschema
import pytest

import layoutcalc
from layoutcalc.export.json_schema import json_schema
from tests.support import ROOT, SPECS


def test_loading_laying_out_advising_and_allocating():
    types = layoutcalc.loads('[struct.S]\nfields = ["byte a", "nint b", "byte c"]')
    results = types.layouts(target=["win-x64", "win-x86"])
    assert [(str(each.platform), each.managed.size) for each in results] == [
        ("win-x64 net10.0", 24),
        ("win-x86 net10.0", 12),
    ]
    assert types.advice(results[0]).saves == 8
    assert [each.bytes for each in types.allocations("S[10]", target="win-x64,win-x86")] == [264, 132]


def test_errors_carry_their_problems():
    with pytest.raises(layoutcalc.InputError) as raised:
        layoutcalc.loads("[struct.S]\npack = 3")
    assert raised.value.problems[0].location.line == 2
    with pytest.raises(layoutcalc.InputError, match="has 2 layouts"):
        layoutcalc.load(SPECS / "win32.toml").layout("FILETIME")


def test_the_shipped_schema_is_the_generated_one(cli):
    assert (ROOT / "layoutcalc/spec.schema.json").read_text() == json_schema() == cli("schema").out


def test_the_schema_accepts_the_examples_and_refuses_a_typo(recordings):
    validator = jsonschema.Draft7Validator(json.loads(json_schema()))
    for path in [*SPECS.glob("**/*.toml"), recordings / "random-1/marshaling.toml"]:
        validator.validate(tomllib.loads(path.read_text(encoding="utf-8")))
    assert not validator.is_valid({"struct": {"S": {"feilds": []}}})
    assert not validator.is_valid({"struct": {"S": {"pack": 3}}})


def test_check_and_diff(write):
    spec = '[struct.S]\nfields = ["nint a"]\n[expect.S]\nsize = 8'
    types = layoutcalc.loads(spec)
    result = types.check(target="win-x64,win-x86")
    assert (result.passed, result.coverage["types"].compared) == (False, 1)
    assert [(each.type, each.expected, each.actual) for each in result.failures] == [("S", 8, 4)]
    assert types.check(target="win-x64", baseline="b.toml", update=True).passed
    changed = layoutcalc.loads(spec.replace("nint", "long"))
    assert [each.check for each in changed.check(baseline="b.toml").failures] == ["baseline"]
    assert [(it.field, it.old, it.new) for each in types.diff(changed) for it in each.changes] == [
        ("a", "nint", "long")
    ]
    with pytest.raises(layoutcalc.InputError, match="no baseline"):
        types.check(baseline="absent.toml")
    assert types.check(target="win-x64").passed


def test_the_view_that_c_sees_and_an_honest_blittable():
    spec = '[struct.S]\nfields = ["bool a"]\n[struct.Raw]\nfields = ["bool a"]\nruntime_marshalling = false'
    types = layoutcalc.loads(spec + '\n[struct.Plain]\nfields = ["int a"]')
    assert [types.as_c_sees_it(each).size for each in types.layouts(["S", "Raw"])] == [4, 1]
    assert [each.managed.blittable for each in types.layouts(["S", "Plain"])] == [False, True]


def test_it_shows_only_what_it_documents():
    page = (ROOT / "docs/api.md").read_text()
    public = [*layoutcalc.__all__, *(name for name in dir(layoutcalc.loads("")) if not name.startswith("_"))]
    assert [name for name in public if not re.search(rf"`(Types\.)?{name}\b", page)] == []
    assert all(getattr(layoutcalc, name).__name__ == name for name in layoutcalc.__all__)


def test_loading_again_and_again_keeps_nothing(recordings):
    def load_and_count():
        for _ in range(3):
            layoutcalc.loads('[class.Node]\nfields = ["Node next", "List<Node> all"]').check()
            for result in layoutcalc.load(recordings / "reports/42_loh_dictionary.dll").layouts():
                assert all(slot.type_name for slot in result.managed.fields)
        gc.collect()
        return len(gc.get_objects())

    load_and_count()
    assert load_and_count() >= load_and_count() - 5
