"""Asks a real runtime for layouts, and holds ours against its answers."""

import filecmp
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct

from layoutcalc.crosscheck.dotnet import Toolchain
from layoutcalc.crosscheck.inert import InertCopies
from layoutcalc.model.errors import Failure, InputError
from layoutcalc.model.layouts import Layout, TypeLayout
from layoutcalc.model.names import field_name

_SOURCE = Path(__file__).with_name("Probe.cs")


class Answer(Struct, omit_defaults=True):
    """What the runtime said of one type. Offsets are in declaration order, inherited fields first."""

    size: int | None = None
    heap_size: int | None = None
    offsets: list[int] | None = None
    native_size: int | None = None
    native_offsets: list[int] | None = None
    native_error: bool = False
    load_error: bool = False
    trouble: str | None = None
    """Why the runtime gave no answer."""


_NOT_LOADED = Answer(trouble="nothing: the assembly has native code, which loading it would run")


class Verified(Struct):
    result: TypeLayout
    verdict: Literal["agrees", "differs", "not checked"]
    details: list[str]


class Probe:
    def __init__(
        self, toolchain: Toolchain, folder: Path, search: Sequence[Path] = (), vector_width: int | None = None
    ) -> None:
        self._toolchain = toolchain
        self._program = folder / "probe.dll"
        self._vector_width = vector_width
        self._copies = InertCopies(folder, [each.absolute() for each in search], toolchain.library)
        toolchain.compile(_SOURCE, self._program, is_program=True)
        self.target, vector_bytes = self._run([])[0].split()
        self.vector_bytes = int(vector_bytes)

    def allow(self, assemblies: Iterable[Path]) -> None:
        """Lets the generic arguments in a request name these assemblies."""
        for path in assemblies:
            self._loadable(path)

    def ask(self, requests: Sequence[tuple[Path | None, str]]) -> list[Answer]:
        """Takes an assembly, None for the core library, and a type's name as reflection writes it."""
        loadable = {path: self._loadable(path) for path in dict.fromkeys(path for path, _ in requests)}
        lines = [f"{loadable[path]}\t{_one_line(name)}" for path, name in requests if loadable[path] is not None]
        answers = iter(self._answers(lines))
        return [_NOT_LOADED if loadable[path] is None else next(answers) for path, _ in requests]

    def _loadable(self, assembly: Path | None) -> Path | str | None:
        if assembly is None:
            return ""
        own = self._toolchain.library / assembly.name
        return own if own.is_file() and filecmp.cmp(own, assembly) else self._copies.of(assembly.absolute())

    def _answers(self, lines: Sequence[str]) -> list[Answer]:
        answers: list[Answer] = []
        while len(answers) < len(lines):
            answers += [msgspec.json.decode(line, type=Answer) for line in self._run(lines[len(answers) :])[1:]]
            if len(answers) < len(lines):
                answers.append(Answer(trouble="a crash"))
        return answers

    def _run(self, lines: Sequence[str]) -> list[str]:
        requests, answers = (self._program.with_name(name) for name in ("requests.txt", "answers.txt"))
        requests.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
        answers.write_text("")
        done = self._toolchain.run(
            self._program, requests.name, answers.name, *self._copies.folders, vector_width=self._vector_width
        )
        if output := answers.read_text(encoding="utf-8").splitlines():
            return output
        raise InputError.of(f"the probe did not start: {(done.stderr or done.stdout).strip()[:300]}")


def reflection_name(name: str) -> str:
    """Escapes the characters that mean something in a type name."""
    return re.sub(r"[\\,\[\]&*]", r"\\\g<0>", name)


def judge(result: TypeLayout, answer: Answer) -> Verified:
    if answer.trouble:
        return Verified(result, "not checked", [f"the runtime answered with {answer.trouble}"])
    if isinstance(result.managed, Failure) and result.managed.kind == "unknown":
        return Verified(result, "not checked", [result.managed.reason])
    found = list(disagreements(result, answer))
    return Verified(result, "differs" if found else "agrees", found)


def disagreements(result: TypeLayout, answer: Answer) -> Iterator[str]:
    managed, native = result.managed, result.native
    if isinstance(managed, Failure) or answer.load_error:
        if isinstance(managed, Layout):
            yield "the runtime cannot load it"
        elif not answer.load_error:
            yield f"the runtime loads it, but layoutcalc says: {managed.reason}"
        return
    yield from _figures("size", managed.size, answer.size)
    yield from _figures("heap size", managed.heap_size, answer.heap_size)
    yield from _offsets("offset", managed, answer.offsets)
    if isinstance(native, Layout):
        if answer.native_error:
            yield "the runtime cannot marshal it"
        yield from _figures("native size", native.size, answer.native_size)
        yield from _offsets("native offset", native, answer.native_offsets)
    elif answer.native_size is not None and native.kind != "unknown":
        yield f"the runtime marshals it, but layoutcalc says: {native.reason}"


def _figures(what: str, ours: int | None, theirs: int | None) -> Iterator[str]:
    if theirs is not None and ours != theirs:
        yield f"{what}: the runtime says {theirs}, layoutcalc {ours}"


def _offsets(what: str, layout: Layout, offsets: Sequence[int] | None) -> Iterator[str]:
    if offsets is None:
        return
    yield from _figures("number of fields", len(layout.fields), len(offsets))
    for slot, offset in zip(layout.fields, offsets, strict=False):
        yield from _figures(f"{what} of `{field_name(slot.name)}`", slot.offset, offset)


def _one_line(name: str) -> str:
    return re.sub(r"[\r\n]", " ", name)
