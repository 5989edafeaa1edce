"""Has a real C compiler lay out the structs and unions of a header."""

import os
import re
import shutil
import subprocess
from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

from msgspec import Struct

from layoutcalc.crosscheck.debug_info import Entries, Entry, from_annotated_dwarf, from_llvm
from layoutcalc.model.errors import InputError, Location
from layoutcalc.model.names import fold
from layoutcalc.model.platforms import Target, host_target

_INSTALL = "install clang (`apt install clang`, `brew install llvm`, `winget install LLVM.LLVM`), or name it with --cc"
_RECORDS = ("structure_type", "union_type", "class_type")
_ALIASES = ("typedef", "const_type", "volatile_type", "restrict_type", "atomic_type")
_STOOD_IN_FOR = "assert ctype errno inttypes math signal stdio stdlib string sys/types time uchar unistd wchar"
_STAND_IN = "#include <stddef.h>\n#include <stdint.h>\ntypedef struct layoutcalc_file FILE;\n"
"""What every target has. A header that needs more, such as `time_t`, fails to compile."""


class CField(Struct, eq=False):
    """A C struct or union, or a member of one. Offsets count from the outermost type."""

    name: str
    type: str
    offset: int
    size: int
    kind: Literal["integer", "float", "pointer", "bits", "struct", "union", "array"]
    aliases: tuple[str, ...] = ()
    """The typedefs that its type goes through, ending in the basic type."""
    members: "Sequence[CField]" = ()
    """For an array, its first element."""
    pointee: int | None = None
    """For a pointer to a number or a character, the size of that."""

    def __str__(self) -> str:
        return f"{self.type}, {self.size} at offset {self.offset}"

    @property
    def end(self) -> int:
        return self.offset + self.size

    def named_members(self) -> "Iterator[CField]":
        """Those of anonymous structs and unions count as the record's own."""
        for member in self.members:
            yield from [member] if member.name else member.named_members()


class Header:
    """The records of a header on one target, by their tags and typedef names."""

    def __init__(self, entries: Entries, pointer: int) -> None:
        self._entries = entries
        self._pointer = pointer
        self._records: dict[str, Entry] = {}
        for entry in sorted(entries.values(), key=lambda each: each.tag == "typedef"):
            record = self._resolve(entry)[0] if entry.name and entry.tag in (*_RECORDS, "typedef") else None
            if record and record.tag in _RECORDS and record.size is not None:
                self._records[entry.name] = entry
        self._by_loose_name = {fold(name.removesuffix("_t")): entry for name, entry in self._records.items()}

    @property
    def names(self) -> Sequence[str]:
        return list(self._records)

    def record(self, name: str, loosely: bool = False) -> CField | None:
        """`loosely` lets `JobInfo` find `job_info` or `job_info_t`."""
        entry = self._records.get(re.sub(r"^\s*(struct|union)\s+", "", name))
        if entry is None and loosely:
            entry = self._by_loose_name.get(fold(name.removesuffix("_t")))
        return self._field(entry.name, entry, 0) if entry else None

    def _resolve(self, entry: Entry | None) -> tuple[Entry | None, list[str]]:
        aliases = []
        while entry and entry.tag in _ALIASES:
            aliases += [entry.name] if entry.name else []
            entry = self._entries.get(entry.type or "")
        return entry, aliases

    def _field(self, name: str, declared: Entry | None, offset: int) -> CField:
        entry, aliases = self._resolve(declared)
        entry = entry or Entry("base_type", "void")
        size, aliases = (entry.size or 0) // 8, [*aliases, entry.name]
        if entry.tag in _RECORDS:
            kind: Literal["union", "struct"] = "union" if entry.tag == "union_type" else "struct"
            children = (self._entries[each] for each in entry.children)
            members = [self._member(each, offset) for each in children if each.tag in ("member", "inheritance")]
            spelled = aliases[0] if aliases[1:] else f"{kind} {entry.name}".strip()
            return CField(name, spelled, offset, size, kind, tuple(aliases), members)
        if entry.tag == "array_type":
            element = self._field("", self._entries.get(entry.type or ""), offset)
            size, spelled = element.size, element.type
            for bound in (self._entries[each].count for each in entry.children):
                size, spelled = size * bound, f"{spelled}[{bound}]"
            return CField(name, aliases[0] or spelled, offset, size, "array", element.aliases, [element])
        if entry.tag in ("pointer_type", "reference_type"):
            target = self._resolve(self._entries.get(entry.type or ""))[0]
            pointee = (target.size or 0) // 8 if target and target.tag == "base_type" else None
            return CField(name, aliases[0] or "pointer", offset, self._pointer, "pointer", tuple(aliases), (), pointee)
        return CField(
            name, aliases[0] or "enum", offset, size, "float" if entry.is_float else "integer", tuple(aliases)
        )

    def _member(self, member: Entry, origin: int) -> CField:
        field = self._field(member.name, self._entries.get(member.type or ""), origin + member.offset // 8)
        if member.is_bit_field:
            bits = member.size or 0
            field.kind, field.type, field.size = "bits", f"{field.type}:{bits}", (member.offset % 8 + bits + 7) // 8
        return field


class CCompiler:
    """clang serves every target. Any other compiler serves only this machine's."""

    def __init__(self, program: str | None, arguments: Sequence[str]) -> None:
        choices = [program] if program else ["clang", os.environ.get("CC") or "cc", "gcc"]
        found = next(filter(None, map(shutil.which, choices)), None)
        if found is None:
            absent = f"{program} was not found" if program else "none was found"
            raise InputError.of(f"--header needs a C compiler, and {absent}", _INSTALL)
        self._program, self._arguments = found, arguments
        self._is_clang = "clang" in self._run(["--version"]).stdout

    def read(self, headers: Sequence[Path], target: Target) -> Header:
        for header in headers:
            if not header.is_file():
                raise InputError.of("is not a file", "--header takes the path of a C header", Location(str(header)))
        is_host = target is host_target()
        if not (self._is_clang or is_host):
            raise InputError.of(
                f"{Path(self._program).name} compiles only for this machine, not {target.name}", _INSTALL
            )
        with TemporaryDirectory(prefix="layoutcalc-") as scratch:
            flags = ["-xc", "-S", "-g", "-w", "-fno-eliminate-unused-debug-types", "-o", "-"]
            flags += ["-emit-llvm", f"--target={target.triple}"] if self._is_clang else ["-gdwarf-5", "-dA"]
            if not is_host and not any("sysroot" in each for each in self._arguments):
                # This machine's system headers would give this machine's answers.
                Path(scratch, "sys").mkdir()
                for name in _STOOD_IN_FOR.split():
                    Path(scratch, f"{name}.h").write_text(_STAND_IN)
                flags += ["-ffreestanding", "-nostdlibinc", "-idirafter", scratch]
            included = [word for header in headers for word in ("-include", str(header.absolute()))]
            done = self._run([*flags, *self._arguments, *included, "-"])
        if done.returncode:
            raise _compile_error(done.stderr, headers[0], target, is_host)
        return Header((from_llvm if self._is_clang else from_annotated_dwarf)(done.stdout), target.pointer)

    def _run(self, arguments: Sequence[str]) -> subprocess.CompletedProcess[str]:
        try:
            return subprocess.run(
                [self._program, *arguments], input="", capture_output=True, encoding="utf-8", errors="replace"
            )
        except OSError as error:
            raise InputError.of(f"{self._program} cannot be run: {error.strerror}", _INSTALL) from None


def _compile_error(output: str, header: Path, target: Target, is_host: bool) -> InputError:
    first = re.search(r"^(.*?):(\d+):\d+: (?:fatal )?error: (.*)", output, re.MULTILINE)
    cause = first[3] if first else output.strip().partition("\n")[0]
    hint = "pass what it needs with -I, -D or --cflag"
    if not is_host:
        hint += f"; for {target.name}'s system headers, use --cflag=--sysroot=FOLDER"
    place = Location(first[1], int(first[2])) if first and first[1] != "<stdin>" else Location(str(header))
    return InputError.of(f"does not compile for {target.name}: {cause}", hint, place)
