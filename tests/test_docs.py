"""Runs the examples in the README and the docs. In a `console` block, a line of `...` stands for any lines."""

import re
import shlex
import shutil
from xml.etree import ElementTree

import pytest

from tests.support import ROOT, SPECS, on_linux_x64
from tests.tools import draw_picture

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"(?:<!-- (file|needs): (\S+) -->\n)?```(\w+)\n(.*?)```", re.DOTALL)


def blocks(page):
    return BLOCK.findall(page.read_text(encoding="utf-8"))


@on_linux_x64
@pytest.mark.parametrize("page", [each for each in PAGES if "```console" in each.read_text()], ids=lambda it: it.name)
def test_commands_print_what_the_page_shows(cli, write, request, page):
    shutil.copytree(SPECS, "specs")
    for mark, name, language, body in blocks(page):
        if mark == "file":
            write(body, name)
        elif mark == "needs":
            request.getfixturevalue(name)
        if language == "console":
            command, *shown = body.splitlines()
            run = cli(*shlex.split(command)[2:])
            pattern = "".join("(.*\n)*" if line == "..." else re.escape(line) + "\n" for line in shown)
            assert shown and re.fullmatch(pattern, run.out + run.err), f"{command}\n{run.out}{run.err}"


@on_linux_x64
def test_the_picture_shows_what_the_terminal_does(monkeypatch):
    monkeypatch.chdir(ROOT)
    texts = ElementTree.parse(draw_picture.PICTURE).iterfind(".//{*}g[@class]/{*}text")
    drawn, printed = "".join(each.text for each in texts), draw_picture.printed().plain
    assert "".join(drawn.split()) == "".join(printed.split())


def test_the_api_example_runs(monkeypatch, capsys):
    monkeypatch.chdir(ROOT)
    exec(blocks(ROOT / "docs/api.md")[0][3], {})
    assert "win-x86 net10.0 12 [0, 4, 8]" in capsys.readouterr().out


def test_the_ci_recipes_run_as_pasted(cli, write, recordings):
    page = (ROOT / "docs/ci.md").read_text()
    write((recordings / "reports/46_gpu_buffer.dll").read_bytes(), "bin/Release/net10.0/Game.dll")
    write(blocks(ROOT / "docs/ci.md")[0][3].replace("Game.Net.*", "Case46.*Right"), "layouts.toml")
    commands = [shlex.split(each) for each in re.findall(r"layoutcalc (check layouts.*)", page)]
    assert cli(*commands[0], "--update").code == 0
    assert [cli(*each).code for each in commands] == [0, 0]


@pytest.mark.parametrize("page", PAGES, ids=lambda it: it.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\(([\w/.]*)(?:#([\w-]+))?\)", page.read_text(encoding="utf-8")):
        headings = re.findall(r"^#+ (.*)", (page.parent / target if target else page).read_text(), re.MULTILINE)
        assert not anchor or anchor in [each.lower().replace(" ", "-") for each in headings]
