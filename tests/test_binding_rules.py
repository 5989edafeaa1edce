"""Each matching rule accepts something and rejects something, on just the targets where it should."""

import inspect
import re

import pytest

from layoutcalc.interop.rules import calls, constants, extents, places, pointers, records, values, walk
from tests import import_cases, struct_cases
from tests.binding_support import assert_verdict, check_json, compile_with_generators, declared, ids, joined, zig
from tests.support import ROOT

TESTED_WITH_THE_HEADERS = {"known_layout", "safe_array", "trivial_in_calls"}
"""See test_headers.py and test_imports.py: these need C++ and COM."""


@pytest.fixture(scope="module")
def imports(dotnet, tmp_path_factory):
    zig()
    folder, cases = tmp_path_factory.mktemp("imports"), import_cases.CASES
    native = f"static unsafe partial class Native {{\n{joined(cases, lambda case: declared(case.dotnet))}\n}}"
    code = "\n".join([import_cases.DOTNET, joined(cases, lambda case: case.beside), native])
    (folder / "system").mkdir()
    (folder / "system/os.h").write_text(import_cases.SYSTEM)
    (folder / "a.h").write_text(f"#include <os.h>\n{import_cases.C}{joined(cases, lambda case: case.c)}\n")
    options = ("--header", folder / "a.h", "-DWINVER=6", f"--cflag=-isystem{folder}/system", "--target", "all")
    return check_json(compile_with_generators(dotnet, folder, code), *options)


@pytest.fixture(scope="module")
def structs(tmp_path_factory):
    zig()
    folder, cases = tmp_path_factory.mktemp("structs"), struct_cases.CASES
    header = joined(cases, lambda case: case.c if "@ {" in case.c else f"struct @ {{ {case.c} }};")
    spec = joined(cases, lambda case: f"[struct.@]\n{case.beside}\nfields = {case.dotnet.split('; ')}")
    (folder / "a.h").write_text(f"#include <stdbool.h>\n#include <stddef.h>\n#include <stdint.h>\n{header}\n")
    (folder / "a.toml").write_text(struct_cases.SPEC + spec)
    return check_json(folder / "a.toml", "--header", folder / "a.h", "--target", "all")


@pytest.mark.parametrize(("number", "case"), list(enumerate(import_cases.CASES)), ids=ids(import_cases.CASES))
def test_an_import(imports, number, case):
    assert_verdict(imports, number, case)


@pytest.mark.parametrize(("number", "case"), list(enumerate(struct_cases.CASES)), ids=ids(struct_cases.CASES))
def test_a_struct(structs, number, case):
    assert_verdict(structs, number, case)


@pytest.mark.parametrize("kind", ["imports", "structs"])
def test_the_wording(request, kind, tmp_path):
    """Each finding on the first target that has it. After a deliberate change, read the new file and copy it over."""
    first = {}
    for each in request.getfixturevalue(kind)["failures"]:
        subject, _, message = each["message"].partition(": ")
        lines = [f"{each['rule'] or each['check']}: {message}", *(f"  {line}" for line in each["details"])]
        first.setdefault((subject, each["field"], each["rule"]), re.sub(r"zq[a-j]{3}", "@", "\n".join(lines)))
    text = "\n".join([*sorted(set(first.values())), ""])
    (tmp_path / f"{kind}.txt").write_text(text, encoding="utf-8")
    assert text == (ROOT / f"tests/findings/{kind}.txt").read_text(encoding="utf-8"), tmp_path / f"{kind}.txt"


def test_what_was_accepted_was_compared(imports, structs):
    assert {each["reason"] for each in imports["skipped"] if each["group"] == "functions"} == {
        "its OSPlatform attributes rule the system out",
        "the headers declare nothing of carbon",
        "the header does not state its parameters",
    }
    assert [each["name"] for each in structs["skipped"] if each["name"].startswith("zq")] == []
    assert {each["type"] for each in imports["failures"] if "zq" not in each["message"].partition(":")[0]} == set()


def rules():
    """The public functions of the rules' modules, but for those that only serve them."""
    helpers = {"packs_otherwise", "is_handle", "compare_records", "common_parts", "is_open_ended", "may_differ"}
    helpers |= {"worth_probing", "counterparts", "compare_values", "compare_calls"}
    for owner in (calls, constants, constants.LooseConstants, extents, places, pointers, records, values, walk):
        for name, function in inspect.getmembers(owner, inspect.isfunction):
            if inspect.getmodule(function) is inspect.getmodule(owner) and name[0] != "_" and name not in helpers:
                yield name, function.__doc__


def test_every_rule_has_a_sentence_and_both_kinds_of_case():
    cases = [*import_cases.CASES, *struct_cases.CASES]
    accepting, rejecting = ({each.rule for each in cases if bool(each.fails_on) == fails} for fails in (False, True))
    tested = (accepting & rejecting) | TESTED_WITH_THE_HEADERS
    assert [name for name, sentence in rules() if not (sentence and name in tested)] == []


def test_the_manual_names_every_rule():
    named = set(re.findall(r"`(\w+)`", (ROOT / "docs/binding-rules.md").read_text(encoding="utf-8")))
    assert [name for name, _ in rules() if name not in named] == []
