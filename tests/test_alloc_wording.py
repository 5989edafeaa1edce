"""Every note, label and refusal of `alloc`, at the edges where each begins. The transcript has the commands."""

import shlex
from pathlib import Path

import pytest

TRANSCRIPT = Path(__file__).with_name("alloc_wording.txt")
SPEC = """
targets = ["linux-x64"]
[struct.Point]
fields = ["byte a", "long b", "byte c"]
[class.Node]
fields = ["byte a", "Node next", "byte c"]
[struct.Union]
layout = "explicit"
fields = ["[FieldOffset(0)] long a", "[FieldOffset(0)] double b"]
[class.Plain]
fields = ["byte a", "long b", "byte c"]
[struct.Largest]
size = 65535
[struct.Huge]
size = 85000
[struct.Broken]
layout = "explicit"
fields = ["[FieldOffset(1)] string text"]
"""
RUNS = [each.split("\n", 1) for each in f"\n{TRANSCRIPT.read_text()}".split("\n$ ")[1:]]


@pytest.mark.parametrize(("arguments", "printed"), RUNS, ids=[arguments[:40] for arguments, _ in RUNS])
def test_alloc_prints_what_the_transcript_has(cli, write, arguments, printed):
    run = cli("alloc", "--from", write(SPEC), *shlex.split(arguments))
    assert run.out + run.err == printed
