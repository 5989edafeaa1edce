import json
import os
import shutil
import tarfile
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import settings

from layoutcalc.cli.main import main
from layoutcalc.crosscheck.dotnet import find_toolchain
from layoutcalc.model.errors import InputError
from layoutcalc.model.runtimes import RUNTIMES
from layoutcalc.sources.assembly.installed import dotnet_roots
from tests.tools.record import RECORDINGS

settings.register_profile("seeded", derandomize=True, max_examples=100, deadline=None, database=None)
settings.load_profile("seeded")


class Run:
    """One command's outcome. Any exception but an exit fails the test."""

    def __init__(self, *arguments):
        runner = CliRunner(env={"LAYOUTCALC_PROCESSES": "1"})  # pytest has threads, so it must not fork
        result = runner.invoke(main, [str(each) for each in arguments], catch_exceptions=False)
        self.code, self.out, self.err = result.exit_code, result.stdout, result.stderr

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def prose(self):
        """The output with its line wrapping undone."""
        return " ".join(self.out.split())


@pytest.fixture
def cli():
    return Run


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Saves a file in a fresh working directory."""
    monkeypatch.chdir(tmp_path)

    def save(content, name="spec.toml"):
        path = Path(name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


@pytest.fixture(scope="session")
def recordings(tmp_path_factory):
    """A folder for each recorded set."""
    root = tmp_path_factory.mktemp("recordings")
    for path in RECORDINGS.glob("*.tar.xz"):
        folder = root / path.name.partition(".")[0]
        folder.mkdir()
        with tarfile.open(path) as archive:
            for member in archive:
                (folder / member.name).write_bytes(archive.extractfile(member).read())
    return root


def lacking(reason):
    """CI installs every tool, so there a missing one is a failure."""
    (pytest.fail if os.environ.get("LAYOUTCALC_REQUIRE_TOOLS") else pytest.skip)(reason)


def program(name):
    return shutil.which(name) or lacking(f"needs {name} on PATH")


@pytest.fixture(scope="session")
def dotnet():
    try:
        return find_toolchain(RUNTIMES["net10.0"], dotnet_roots())
    except InputError:
        return lacking("needs the .NET 10 SDK")


@pytest.fixture(scope="session")
def clang():
    return program("clang")


@pytest.fixture
def compile_csharp(dotnet, write):
    def build(code, name="Library", references=()):
        source = write(code, f"source/{Path(name).name}.cs").absolute()
        output = write(b"", f"{name}.dll").absolute()
        dotnet.compile(source, output, references=references)
        return output

    return build
