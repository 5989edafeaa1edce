"""One generated file of the catalogue. A type's line is parsed only when the type is needed."""

import re
from collections.abc import Sequence
from functools import cached_property
from itertools import takewhile
from pathlib import Path
from typing import Any, TextIO

import rtoml

BASE_FILE = Path(__file__).with_name("catalogue.toml")
ASPNET_FILE = Path(__file__).with_name("aspnetcore.toml")
_ON = re.compile(r'\{ on = "([^"]*)"')

Entry = dict[str, Any]
"""One form of a type, as a spec table. `on` has the builds of the class library that declare it so."""


class Listing:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._entries: dict[str, list[Entry]] = {}

    @cached_property
    def lines(self) -> dict[str, str]:
        """By the full name of the type."""
        with self._path.open(encoding="utf-8") as file:
            _read_heading(file)
            return dict([line[1:].split('" = ', 1) for line in file])

    @property
    def builds(self) -> Sequence[str]:
        """Such as `net8.0/win`, newest first."""
        builds: list[str] = self._heading["builds"]
        return builds

    @property
    def assemblies(self) -> dict[str, dict[str, int]]:
        """For each class library, the major version of each of its assemblies."""
        assemblies: dict[str, dict[str, int]] = self._heading["assemblies"]
        return assemblies

    def forms(self, name: str) -> list[Entry]:
        if name not in self._entries:
            entries = rtoml.loads(f"forms = {self.lines.get(name, '[]')}")["forms"]
            self._entries[name] = [entry | {"on": set(entry["on"].split())} for entry in entries]
        return self._entries[name]

    def has_form_on(self, name: str, builds: str) -> bool:
        """Takes one word of `on`."""
        return builds in " ".join(_ON.findall(self.lines[name])).split()

    def is_public(self, name: str) -> bool:
        line = self.lines.get(name, "")
        return line.count("hidden = true") < line.count("{ on = ")

    @cached_property
    def _heading(self) -> dict[str, Any]:
        with self._path.open(encoding="utf-8") as file:
            return rtoml.loads(_read_heading(file))


def _read_heading(file: TextIO) -> str:
    return "".join(takewhile("[types]\n".__ne__, file))
