"""A large `show` or `report` is shared among processes, and says the same however many there are."""

import os
import subprocess
import sys
import textwrap

import pytest

from tests.test_program import ENVIRONMENT, PROGRAM, run

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")


def outcome(*arguments, processes):
    done = run(*arguments, LAYOUTCALC_PROCESSES=str(processes))
    return done.returncode, done.stdout, done.stderr


@pytest.mark.parametrize(
    "command",
    ["show", "show --format json --optimize", "report --top 1000", "report --format html"],
)
def test_the_output_does_not_depend_on_the_number_of_processes(recordings, command):
    inputs = [recordings / f"random-2/{name}.dll" for name in ("generics", "marshaling", "nested")]
    arguments = (*command.split(), *inputs, "--target", "win-x64,linux-arm,osx-arm64")
    alone = outcome(*arguments, processes=1)
    assert alone[0] == 0 and len(alone[1]) > 50_000
    assert outcome(*arguments, processes=3) == alone


def test_a_job_ends_at_a_type_that_is_past_a_limit(write):
    plain = [f'[struct.S{number}]\nfields = ["int a"]' for number in range(4000)]
    doubling = [f'[struct.D{level}]\nfields = ["D{level + 1} a", "D{level + 1} b"]' for level in range(20)]
    uses_a_generic = '[struct.Last]\nfields = ["List<S1> a"]'
    spec = write("\n".join([*plain[:1500], *doubling, "[struct.D20]", *plain[1500:], uses_a_generic]))
    code, out, err = alone = outcome("show", spec, processes=1)
    assert code == 2 and b"fields once its structs are expanded" in err
    assert b"struct S1499 " in out and b"struct S1500 " not in out and b"struct S3999 " not in out
    assert b"List<S1>" not in out
    assert outcome("show", spec, processes=3) == alone


def test_a_file_that_only_a_helper_reads_is_not_replaced(compile_csharp, write):
    part = compile_csharp("public struct Part { public long a; }", "parts/Parts")
    holders = "".join(f"public struct S{number} {{ Part p; }}" for number in range(600))
    library, before = compile_csharp(holders, references=[part]), part.read_bytes()
    # The pause lets the helper take the only piece.
    slow = "from layoutcalc.workflows import choosing; choosing.Chooser.in_use = lambda *_: time.sleep(0.5)"
    done = script(
        f"{slow}; from layoutcalc.cli.main import run; run()", "report", library, "--reference", part.parent, "-o", part
    )
    assert (done.returncode, part.read_bytes()) == (2, before)
    assert "Parts.dll: is one of the command's inputs" in done.stderr


@pytest.mark.parametrize("value", ["0", "many", "1.5", "65"])
def test_a_bad_number_of_processes_is_named(recordings, value):
    code, out, err = outcome("show", recordings / "random-2/basics.dll", "--format", "json", processes=value)
    assert (code, out) == (2, b"")
    assert f"LAYOUTCALC_PROCESSES is `{value}`".encode() in err


def test_a_terminal_sees_progress_and_a_pipe_gets_none(recordings):
    ours, theirs = os.openpty()
    at_once = "from layoutcalc.cli import main, output; output._SECONDS_BEFORE_PROGRESS = 0; main.run()"
    arguments = ["report", recordings / "random-2/basics.dll", "--top", "3"]
    shown = subprocess.run(
        [sys.executable, "-c", at_once, *arguments], stdout=subprocess.PIPE, stderr=theirs, env=ENVIRONMENT
    )
    os.close(theirs)
    assert b"Laying out" in os.read(ours, 65_536)
    os.close(ours)
    assert shown.stdout == subprocess.run([*PROGRAM, *arguments], capture_output=True, env=ENVIRONMENT).stdout


def test_the_bar_is_gone_before_any_output_reaches_the_same_terminal(write):
    ours, theirs = os.openpty()
    code = """
        from layoutcalc.cli import main, output, progress
        from layoutcalc.workflows import piecework
        output._SECONDS_BEFORE_PROGRESS = progress._SECONDS_BETWEEN_DRAWINGS = piecework._LAYOUTS_IN_A_SHIFT = 0
        main.run()"""
    inputs = [write(f"[struct.{name}]", f"{name}.toml") for name in "AB"]
    command = [sys.executable, "-c", textwrap.dedent(code), "show", *inputs, "--format", "json"]
    subprocess.run(command, stdout=theirs, stderr=theirs, env=ENVIRONMENT)
    os.close(theirs)
    before, _, after = os.read(ours, 65_536).partition(b'{"schema"')
    os.close(ours)
    assert b"Laying out" in before and b"\x1b" not in after and after.rstrip().endswith(b"]}")


def script(code, *arguments):
    """In a process of its own, since pytest has threads."""
    command = [sys.executable, "-c", f"import os, time\n{textwrap.dedent(code)}", *arguments]
    environment = ENVIRONMENT | {"LAYOUTCALC_PROCESSES": "2"}
    return subprocess.run(command, capture_output=True, text=True, env=environment, timeout=60)


CREW = """
from layoutcalc.workflows.crew import Crew
main = os.getpid()

class Memory(set):
    def learnt(self): return {os.getpid()}
    def learn(self, learnt): self.update(learnt)

def squares(work, rounds=1, count=40):
    with Crew(work, bool, memory, 3) as crew:
        for number in range(rounds):
            crew.add(range(number * count, (number + 1) * count))
            time.sleep(0.2)
        assert all(0 <= share <= 1 for share in crew.join_in())
        results = crew.results()
    assert [(task, result[0]) for task, result in results] == [(it, it * it) for it in range(rounds * count)]
    return {result[1] for _, result in results}

memory = Memory()
"""


@pytest.mark.parametrize(
    "code",
    [
        pytest.param(
            "assert main not in (ids := squares(lambda it: (it * it, os.getpid()), rounds=2)) and ids <= memory",
            id="helpers take the tasks of each round, and hand back what they learn",
        ),
        pytest.param(
            "assert squares(lambda it: (it * it, os.getpid()), count=3000)", id="more tasks than one batch holds"
        ),
        pytest.param(
            "assert squares(lambda it: (it * it, main) if os.getpid() == main else os.kill(os.getpid(), 9)) == {main}",
            id="the tasks of a helper that is killed are done again",
        ),
        pytest.param(
            "def fork(): raise BlockingIOError\nos.fork = fork\n"
            "assert squares(lambda it: (it * it, os.getpid())) == {main}",
            id="no process can be started",
        ),
    ],
)
def test_a_crew_does_every_task_once(code):
    done = script(f"{CREW}\n{code}")
    assert (done.returncode, done.stderr) == (0, "")


def test_an_error_in_a_task_is_raised_once_and_in_the_main_process():
    done = script(f"{CREW}\nsquares(lambda it: (it * it, 1 // (it - 7)))")
    assert (done.returncode, done.stderr.count("ZeroDivisionError")) == (1, 1)
