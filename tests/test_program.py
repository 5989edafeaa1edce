"""How the program behaves as a process."""

import os
import signal
import subprocess
import sys

import pytest

import layoutcalc
from layoutcalc.cli.main import main
from tests.support import ROOT, SPECS

PROGRAM = [sys.executable, "-m", "layoutcalc"]
ENVIRONMENT = os.environ | {"PYTHONPATH": str(ROOT), "TERM": "xterm", "NO_COLOR": ""}
on_posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and terminals")


def run(*arguments, **environment):
    return subprocess.run([*PROGRAM, *arguments], capture_output=True, env=ENVIRONMENT | environment)


def test_version():
    assert run("--version").stdout.decode().strip() == f"layoutcalc {layoutcalc.__version__}"


@pytest.mark.parametrize("command", main.list_commands(None))
def test_every_command_has_help_with_an_example(cli, command):
    assert f"  layoutcalc {command}" in cli(command, "--help").out


def test_a_mistyped_command_gets_a_suggestion(cli):
    assert "show" in cli("shwo").err


def test_shell_completion():
    words = {"COMP_WORDS": "layoutcalc show --target win-x", "COMP_CWORD": "3"}
    assert run(_LAYOUTCALC_COMPLETE="bash_complete", **words).stdout.split() == [b"plain,win-x64", b"plain,win-x86"]


def test_a_console_that_is_not_utf8(write):
    spec = write('[struct."長さ"]\nfields = ["int größe"]')
    text = run("show", spec, PYTHONIOENCODING="cp1252")
    assert (text.returncode, text.stderr) == (0, b"")
    assert "größe".encode("cp1252") in text.stdout and b"\\u9577" in text.stdout
    assert "長さ".encode() in run("show", spec, "--format", "json", PYTHONIOENCODING="cp1252").stdout


@on_posix
@pytest.mark.parametrize(("stop", "code"), [("close", 141), ("interrupt", 130)])
def test_a_closed_pipe_or_ctrl_c_ends_it_quietly(recordings, stop, code):
    command = [*PROGRAM, "show", recordings / "random-2", "--target", "all"]

    def default_interrupt():
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, env=ENVIRONMENT, preexec_fn=default_interrupt, **pipes) as process:
        process.stdout.readline()
        if stop == "close":
            process.stdout.close()
        else:
            process.send_signal(signal.SIGINT)
            process.stdout.read()
        assert (process.stderr.read(), process.wait()) == (b"", code)


@on_posix
@pytest.mark.parametrize(("no_color", "is_coloured"), [("", True), ("1", False)])
def test_colour_only_on_a_terminal_that_wants_it(no_color, is_coloured):
    ours, theirs = os.openpty()
    subprocess.run([*PROGRAM, "show", SPECS / "valve.toml"], stdout=theirs, env=ENVIRONMENT | {"NO_COLOR": no_color})
    assert (b"\x1b[" in os.read(ours, 4096)) == is_coloured
    os.close(ours)
    os.close(theirs)


def test_a_file_that_cannot_be_written_is_named(cli, write):
    failed = cli("report", SPECS / "valve.toml", "-o", "no/such/folder.txt")
    assert failed.code == 2
    assert "cannot be written" in failed.err


def test_output_never_replaces_an_input(cli, write):
    text = "[struct.S]"
    spec, user = write(text), write('include = ["spec.toml"]', "user.toml")
    assert cli("report", spec, "-o", "./spec.toml").code == cli("export", user, "--to", "c", "-o", spec).code == 2
    assert cli("check", spec, "--baseline", "b.toml", "--update", "-o", "b.toml").code == 2
    assert spec.read_text() == text


@on_posix
@pytest.mark.parametrize("arguments", [["show"], ["report", "--format", "csv"]])
def test_a_closed_standard_output_is_no_error(arguments):
    command = [*PROGRAM, *arguments, SPECS / "valve.toml"]
    done = subprocess.run(command, stderr=subprocess.PIPE, env=ENVIRONMENT, preexec_fn=lambda: os.close(1))
    assert (done.returncode, done.stderr) == (0, b"")
