import json
import tarfile
from pathlib import Path

import pytest

import layoutcalc
from layoutcalc.model.platforms import host_target
from tests.tools.record import RECORDINGS

ROOT = Path(__file__).parent.parent
SPECS = ROOT / "specs"
HOST = host_target().name

on_linux_x64 = pytest.mark.skipif(HOST != "linux-x64", reason="needs linux-x64")


def recorded_platforms(*sets):
    """(set, runtime, target) for each recording."""
    for name in sets:
        with tarfile.open(RECORDINGS / f"{name}.tar.xz") as archive:
            files = [each for each in archive.getnames() if each.endswith(".jsonl")]
        yield from ((name, *file.removesuffix(".jsonl").split("_")) for file in files)


def rows(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def struct(fields, target="linux-x64", runtime="net10.0", kind="struct", others="", **options):
    """Lays out one type whose fields are given as `;`-separated declarations."""
    keys = "".join(f"{key} = {json.dumps(value)}\n" for key, value in options.items())
    spec = f"{others}\n[{kind}.It]\n{keys}fields = {json.dumps([each for each in fields.split('; ') if each])}"
    return layoutcalc.loads(spec).layout("It", target=target, runtime=runtime)


def offsets(layout):
    return [slot.offset for slot in layout.fields]
