"""The declarations of one assembly's files. A file is parsed only when a name that it may declare is asked for."""

import os
import re
from collections.abc import Callable, Iterator
from functools import cached_property

from layoutcalc.model.errors import InputError, Location, Problem
from layoutcalc.sources.csharp import mentions
from layoutcalc.sources.csharp.compilation import Compilation
from layoutcalc.sources.csharp.files import KINDS, Part, SourceFile, read_source
from layoutcalc.sources.csharp.flaws import Flaw, mark_flaws
from layoutcalc.syntax.nodes import Node

_PROGRAM = "Program"
"""The class that the compiler declares around top-level statements."""


class Index:
    def __init__(self, compilation: Compilation, report: Callable[[Problem], None]) -> None:
        self._compilation = compilation
        self.report = report
        self._files: dict[str, SourceFile] = {}
        self._flaws: dict[str, list[Flaw]] = {}
        self._named: dict[str, dict[str, list[Part]]] = {}
        self._hidden: dict[bytes, Problem] = {}
        self._namespaces: dict[str, bool] = {}
        self._parts: dict[str, dict[str, list[Part]]] = {}
        self.unreadable: Problem | None = None
        """A file that could not be read, in which any partial type may have a part."""

    def named(self, simple: str) -> dict[str, list[Part]]:
        """The parts, in the compiler's order, of each type with this name and any namespace, arity or outer type."""
        if simple not in self._named:
            found = self._named[simple] = {}
            maybe = {*self._declaring.get(simple.encode(), ()), *self._declaring.get(mentions.ANY_NAME, ())}
            for path in sorted(maybe, key=self._order.__getitem__):
                self._file(path)
                for part in self._parts[path].get(simple, ()):
                    found.setdefault(part.name, []).append(part)
        return self._named[simple]

    def hidden(self, simple: str) -> Problem | None:
        """Why a declaration with this name may have gone unread."""
        self.named(simple)
        return self._hidden.get(simple.encode())

    def has_namespace(self, name: str) -> bool:
        if name not in self._namespaces:
            words = name.encode().split(b".")
            candidates = (paths for written, paths in self._by_namespace.items() if _is_within(words, written))
            self._namespaces[name] = any(name in self._file(path).namespaces for each in candidates for path in each)
        return self._namespaces[name]

    def mentioning(self, words: re.Pattern[bytes]) -> Iterator[SourceFile]:
        return (self._file(path) for path, text in self._texts.items() if words.search(text))

    def flaw_hiding(self, file: SourceFile, words: re.Pattern[bytes]) -> Problem | None:
        """A syntax error in the file, or an undecided `#if` around such words or in a member that has them."""
        members = [each for part in file.parts for each in part.members if each.type not in KINDS]
        for flaw in self._flaws[file.path]:
            touched = b" ".join([file.outline.restored(each.text or b"") for each in members if flaw.covers(each)])
            if flaw.is_error or words.search(flaw.unread + b" " + touched):
                return flaw.problem
        return None

    def doubt_about(self, file: SourceFile, node: Node) -> Problem | None:
        """For a directive or an attribute, which belongs to no type."""
        return self.doubt_about_file(file) or next((f.problem for f in self._flaws[file.path] if f.covers(node)), None)

    def unread(self, word: bytes) -> Problem | None:
        """Why text with this word, in a file that speaks for the assembly, cannot be relied on."""
        flaws = (flaw for file in self.assembly_wide for flaw in self._flaws[file.path])
        return next((flaw.problem for flaw in flaws if word in flaw.unread), None)

    def report_errors(self, file: SourceFile) -> None:
        """The first alone, as the rest mostly follow from it."""
        errors = [flaw.problem for flaw in self._flaws[file.path] if flaw.is_error]
        if errors:
            self.report(min(errors, key=lambda error: (error.location and error.location.line) or 0))

    def report_hidden(self, cause: Problem) -> None:
        """For a name that was asked for, and whose declaration may be lost in a syntax error."""
        if cause.location and cause.location.file in self._files:
            self.report_errors(self._files[cause.location.file])

    @cached_property
    def all_parts(self) -> list[Part]:
        files = list(map(self._file, self._texts))
        for file in files:
            self.report_errors(file)
        if any(file.has_statements and not self._flaws[file.path] for file in files):
            files.append(self._add_program(next(file for file in files if file.has_statements)))
        return [part for file in files for part in file.parts]

    @cached_property
    def assembly_wide(self) -> list[SourceFile]:
        """The files that may have global usings, or attributes of the assembly."""
        return [self._file(path) for path, text in self._texts.items() if mentions.speaks_for_assembly(text)]

    @cached_property
    def _texts(self) -> dict[str, bytes]:
        texts = {}
        for path, belongs in self._compilation.files.items():
            try:
                texts[path] = read_source(path)
            except InputError as error:
                if belongs is True:
                    hint = f"{self._compilation.path.name} compiles it; is a submodule or a generated file missing?"
                    self._give_up(error if os.path.lexists(path) else InputError.of("is missing", hint, Location(path)))
        return texts | {f"{self._compilation.path} (generated)": self._compilation.generated.encode()}

    @cached_property
    def _order(self) -> dict[str, int]:
        return {path: number for number, path in enumerate(self._texts)}

    @cached_property
    def _declaring(self) -> dict[bytes, list[str]]:
        found: dict[bytes, list[str]] = {}
        for path, text in self._texts.items():
            for name in mentions.type_names(text):
                found.setdefault(name, []).append(path)
        return found

    @cached_property
    def _by_namespace(self) -> dict[tuple[bytes, ...], list[str]]:
        """The shortest files first, since any one proves that a namespace exists."""
        found: dict[tuple[bytes, ...], list[str]] = {}
        for path in sorted(self._texts, key=lambda path: (path not in self._files, len(self._texts[path]))):
            found.setdefault(mentions.namespace_words(self._texts[path]), []).append(path)
        return found

    def _file(self, path: str) -> SourceFile:
        if path not in self._files:
            try:
                file = SourceFile(path, self._texts[path], self._compilation.symbols)
            except InputError as error:
                self._give_up(error.at(Location(path)))
                self._hidden |= dict.fromkeys(mentions.type_names(self._texts[path]), error.problems[0])
                file = SourceFile(path, b"", self._compilation.symbols)
            self._add(file)
        return self._files[path]

    def _add(self, file: SourceFile) -> None:
        self._files[file.path] = file
        self._flaws[file.path] = mark_flaws(file)
        for flaw in self._flaws[file.path]:
            self._hidden |= dict.fromkeys(flaw.hidden_names, flaw.problem)
        by_name = self._parts[file.path] = {}
        for part in file.parts:
            by_name.setdefault(part.simple_name, []).append(part)
            if doubt := self.doubt_about_file(file):
                part.flaw = self._hidden[part.simple_name.encode()] = doubt

    def doubt_about_file(self, file: SourceFile) -> Problem | None:
        belongs = self._compilation.files.get(file.path, True)
        if isinstance(belongs, bool):
            return None
        return Problem(f"whether this file is compiled {belongs.message}", belongs.hint, Location(file.path))

    def _add_program(self, statements: SourceFile) -> SourceFile:
        file = SourceFile(statements.path, f"class {_PROGRAM};".encode(), self._compilation.symbols)
        self.named(_PROGRAM).setdefault(_PROGRAM, file.parts)
        return file

    def _give_up(self, error: InputError) -> None:
        self.unreadable = error.problems[0]
        self.report(self.unreadable)


def _is_within(wanted: list[bytes], words: tuple[bytes, ...]) -> bool:
    remaining = iter(words)
    return all(each in remaining for each in wanted)
