"""Where an assembly's types are declared. A PDB has only the lines of code, so the file is searched for the rest."""

import os
import re
import struct
import zlib
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import Struct

from layoutcalc.model import limits
from layoutcalc.model.errors import InputError, Location
from layoutcalc.model.names import field_name, simple_name

if TYPE_CHECKING:
    from layoutcalc.sources.assembly.pdb import Mention, Pdb
    from layoutcalc.sources.assembly.reader import Assembly

_UNUSABLE = (InputError, OSError, ValueError, LookupError, struct.error, zlib.error)
"""A PDB only adds to a message, so a damaged one is as good as none."""
_TYPE = r"\b(?:class|struct|interface|enum|record|delegate\b[^;(\n]*)\s+@?{}\b"
_MEMBER = r"[\w>\]?*,){{]\s*(?<![\w.])@?{}\s*(?:[;,=\[{{()}}]|$)"
_COMMENT = re.compile(r'//[^\n]*|/\*.*?(?:\*/|\Z)|"(?:[^"\\\n]|\\.)*"', re.DOTALL)
_MAPPED_ROOT = re.compile(r"^/_\d*/")
"""What a deterministic build writes for the root of the repository."""


class TypeOrigin(Struct):
    origins: "Origins"
    row: int

    def locate(self, field: str | None = None) -> Location:
        return self.origins.locate(self.row, field)


class Origins:
    def __init__(self, assembly: "Assembly") -> None:
        self._assembly = assembly
        self._files: dict[str, tuple[str, str]] = {}

    @property
    def files_read(self) -> list[Path]:
        """The PDB counts whether or not it has been needed."""
        return [self._assembly.path.with_suffix(".pdb"), *(Path(path) for path, text in self._files.values() if text)]

    def locate(self, row: int, member: str | None) -> Location:
        """The assembly itself where nothing better is known."""
        if self._pdb is None:
            return self._assembly.origin
        name = self._assembly.type_names[row]
        try:
            mentions = self._mentions(row)
        except _UNUSABLE:
            mentions = []
        declared = list(filter(None, (self._declaration(each, name) for each in mentions)))
        if member:
            pattern = re.compile(_MEMBER.format(re.escape(field_name(member))), re.MULTILINE)
            for path, text, start in declared:
                if found := pattern.search(text, start):
                    return Location(path, text.count("\n", 0, found.end() - 1) + 1)
        if declared:
            path, text, start = declared[0]
            return Location(path, text.count("\n", 0, start) + 1)
        return Location(self._file(mentions[0].file)[0], mentions[0].line) if mentions else self._assembly.origin

    @cached_property
    def _pdb(self) -> "Pdb | None":
        from layoutcalc.sources.assembly.pdb import find_pdb

        try:
            with self._assembly.open_file() as file:
                return find_pdb(file, self._assembly.path)
        except _UNUSABLE:
            return None

    def _mentions(self, row: int) -> "list[Mention]":
        """A nested type with no code is found through the type around it. Generated files come last."""
        assembly = self._assembly
        found = self._pdb.mentions(row, assembly.methods(row)) if self._pdb else []
        outer = assembly.rows_by_name.get(assembly.type_names[row].rpartition("+")[0])
        found = found or (self._mentions(outer) if outer else [])
        return sorted(found, key=lambda each: each.file.endswith(".g.cs"))

    def _declaration(self, mention: "Mention", name: str) -> tuple[str, str, int] | None:
        """Of several types with one name in a file, the first after its namespace and its outer types."""
        path, text = self._file(mention.file)
        outermost, *nested = name.split("+")
        namespace = re.search(rf"\bnamespace\s[\w.\s]*\b{re.escape(simple_name(outermost.rpartition('.')[0]))}\b", text)
        at = namespace.start() if namespace and "." in outermost else 0
        for each in (simple_name(outermost), *nested):
            written, generic, _ = re.sub(r"^<.*?>F\w+?__", "", each).partition("`")
            follows = r"(?=\s*<)" if generic else r"(?!\s*<)"
            if not (found := re.compile(_TYPE.format(re.escape(written)) + follows).search(text, at)):
                return None
            at = found.end()
        return path, text, at

    def _file(self, recorded: str) -> tuple[str, str]:
        """Its path on this machine, and its text without comments or strings; or no text, if it is not here."""
        if recorded not in self._files:
            path = _local(recorded)
            try:
                is_readable = os.path.isfile(path) and Path(path).stat().st_size <= limits.SOURCE_BYTES  # noqa: PTH113
                text = Path(path).read_text(encoding="utf-8", errors="replace") if is_readable else ""
            except OSError:
                text = ""
            self._files[recorded] = path, _COMMENT.sub(lambda found: "\n" * found[0].count("\n"), text)
        return self._files[recorded]


def _local(recorded: str) -> str:
    """From the working directory if the file is below it, even when the build ran in another checkout."""
    parts = [each for each in recorded.replace("\\", "/").split("/") if each]
    is_here = not recorded.startswith(("//", "\\\\")) and os.path.isfile(recorded)  # noqa: PTH113
    if is_here:
        return os.path.normpath(recorded).removeprefix(f"{Path.cwd()}{os.sep}")
    tails = (os.sep.join(parts[start:]) for start in range(len(parts)))  # noqa: PTH118
    return next(filter(os.path.isfile, tails), _MAPPED_ROOT.sub("", recorded).lstrip("\\").replace("//", "/"))
