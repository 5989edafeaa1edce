import json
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
