"""Input past the limits is refused, and names stay text."""

import csv
import io
import json
from xml.etree import ElementTree

import pytest

from layoutcalc.model import limits

NAMES = ["[bold]x[/bold]", "<b>&amp;</b>", "=1+1", "a|b`c*", "x\x1b[31m\n::error::y", 'q"uo\\te', "\u202ertl", "*/ ??/"]
NAMED_TYPE = "[struct.%s]\nfields = [{ name = %s, type = 'bool' }]\n"
NAMED_SPEC = "".join(NAMED_TYPE % (json.dumps(f"'{name}'"), json.dumps(name)) for name in NAMES)
NAMED_SPEC += '[expect."*"]\nsize = 0'


def chain(depth, fields):
    return "[struct.S0]\n" + "".join(
        f"[struct.S{n + 1}]\nfields = {[f'S{n} {it}' for it in fields]}\n" for n in range(depth)
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (chain(limits.NESTING + 5, "a"), "more than 256 types deep"),
        ("".join(reversed(chain(3000, "a").replace("[struct", "@[struct").split("@"))), "more than 256 types deep"),
        (chain(60, "ab"), "more than 200,000 fields"),
        (f'[struct.S]\nfields = ["{"List<" * 500}int{">" * 500} a"]', "past the limit"),
        (f'[struct.S]\nfields = ["int{"*" * 5000} a"]', "past the limit"),
        ('[class."C<T>"]\nlayout = "sequential"\nfields = ["S<C<T>> s"]\n[struct."S<T>"]\nfields = ["T t"]\n'
         + "".join(f'[struct."G{n}<T>"]\nfields = ["G{n + 1}<(T, T)> a"]\n' for n in range(40))
         + '[struct."G40<T>"]\n[struct.Top]\nfields = ["G0<int> a"]', "expand past the limit"),
        ("x = " + "[" * 100_000, "invalid TOML"),
        ("#" * (limits.TOML_BYTES + 1), "larger than the limit"),
    ],
    ids=["deep", "deep backwards", "doubling", "brackets", "stars", "expanding", "toml brackets", "large"],
)  # fmt: skip
@pytest.mark.parametrize("command", ["show", "report"])
def test_input_past_a_limit_is_refused(cli, write, command, text, message):
    run = cli(command, write(text))
    assert run.code == 2
    assert message in run.err


@pytest.mark.parametrize(
    "command", [("show", "--format", "json"), ("check", "--baseline", "b.toml", "--update"), ("export", "--to", "c")]
)
def test_the_deepest_nesting_allowed_works(cli, write, command):
    assert cli(command[0], write(chain(limits.NESTING - 1, "a")), "--type", "S255", *command[1:]).code == 0


def test_a_huge_type_is_drawn_briefly(cli, write):
    assert len(cli("show", write('[struct.S]\nsize = 2147483647\nfields = ["int a"]')).out) < 2000


@pytest.mark.parametrize("command", [("show",), ("report",), ("check",), ("check", "--format", "github")])
def test_names_cannot_move_the_cursor_or_start_a_line(cli, write, command):
    shown = cli(command[0], write(NAMED_SPEC), *command[1:]).out
    assert "[bold]x[/bold]" in shown and "x\\x1b[31m\\n::error::y" in shown
    assert "\x1b" not in shown and "\u202e" not in shown and "\n::error::" not in shown


def test_names_stay_text_in_every_file_format(cli, write):
    def report(form):
        return cli("report", write(NAMED_SPEC), "--format", form).out

    assert {row["name"] for row in json.loads(report("json"))["types"]} == set(NAMES)
    assert "'=1+1" in [row["name"] for row in csv.DictReader(io.StringIO(report("csv")))]
    assert "&lt;b&gt;&amp;amp;" in report("markdown") and r"a\|b\`c\*" in report("markdown")
    assert "<b>" not in report("html")
    cases = ElementTree.fromstring(cli("check", "spec.toml", "--format", "junit").out).iter("testcase")
    assert "<b>&amp;</b>" in [each.get("name") for each in cases]


def test_names_survive_export_and_a_baseline(cli, write):
    spec = write(NAMED_SPEC.partition("[expect")[0])
    assert cli("diff", spec, write(cli("export", spec, "--to", "toml").out, "again.toml")).code == 0
    assert cli("check", spec, "--baseline", "b.toml", "--update").code == 0
    assert cli("check", spec, "--baseline", "b.toml").code == 0
    compile(cli("export", spec, "--to", "ctypes").out, "module.py", "exec")
