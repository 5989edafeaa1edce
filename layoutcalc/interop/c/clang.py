"""Finds clang, runs it, and reads its complaints."""

import os
import re
import shutil
import subprocess
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path

from msgspec import Struct

from layoutcalc.model.errors import InputError, Location

INSTALL_EXTRA = 'pip install ".[headers]" in layoutcalc\'s folder'
_INSTALL = f"{INSTALL_EXTRA}, or install clang (`apt install clang`, `brew install llvm`), or name it with --cc"
_ERROR = re.compile(r"^(.*?):(\d+):\d+: (?:fatal )?error: (.*)", re.MULTILINE)
_HOST_SEARCH_PATHS = ("CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH", "SDKROOT", "INCLUDE", "EXTERNAL_INCLUDE")


class Diagnostic(Struct):
    location: Location | None
    message: str


class Output(Struct):
    text: str
    complaints: str
    failed: bool

    @property
    def errors(self) -> list[Diagnostic]:
        """At least one, if it failed."""
        found = [Diagnostic(Location(file, int(line)), text) for file, line, text in _ERROR.findall(self.complaints)]
        first_line = self.complaints.strip().partition("\n")[0].rpartition("error: ")[2]
        return found or ([Diagnostic(None, first_line or "the compiler stopped")] if self.failed else [])


class Clang(Struct):
    command: Sequence[str]
    own_headers: Path | None = None
    """Where `stddef.h` is, for a clang that does not find it by itself."""

    def run(self, arguments: Sequence[str], source: str = "", for_this_machine: bool = True) -> Output:
        ignored = () if for_this_machine else _HOST_SEARCH_PATHS
        environment = {name: value for name, value in os.environ.items() if name not in ignored}
        try:
            done = subprocess.run(
                [*self.command, *arguments],
                input=source,
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                env=environment,
            )
        except OSError as error:
            raise InputError.of(f"{self.command[0]} cannot be run: {error.strerror}", _INSTALL) from None
        return Output(done.stdout, done.stderr, done.returncode != 0)


def bundle() -> Path | None:
    """The folder of the `headers` extra, which is Zig's: a clang, and the system headers of many targets."""
    found = find_spec("ziglang")
    return Path(found.origin).parent if found and found.origin else None


def find_clang(program: str | None) -> Clang:
    """The one that is named, else the one on PATH, else the extra's."""
    if path := shutil.which(program or "clang"):
        clang = Clang([path])
        if "clang" not in clang.run(["--version"]).text:
            hint = f"leave --cc out, or name a clang; to get one, {INSTALL_EXTRA}"
            raise InputError.of(f"{Path(path).name} is not clang, the only compiler that layoutcalc reads", hint)
        return clang
    if program is None and (folder := bundle()):
        return Clang([str(folder / "zig"), "clang"], folder / "lib" / "include")
    absent = f"{program} was not found" if program else "none was found"
    raise InputError.of(f"headers need a C compiler, and {absent}", _INSTALL)
