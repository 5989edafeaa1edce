"""The declarations of one assembly's files. A file is parsed only when a name that it may declare is asked for."""

import os
import re
from collections.abc import Callable, Iterator
from functools import cached_property

from layoutcalc.model.errors import InputError, Location, Problem
from layoutcalc.sources.csharp import mentions
from layoutcalc.sources.csharp.compilation import Compilation
from layoutcalc.sources.csharp.files import KINDS, Part, SourceFile
from layoutcalc.sources.csharp.flaws import Flaw
from layoutcalc.sources.csharp.shelf import Shelf, Text
from layoutcalc.syntax.nodes import Node

PROGRAM = "Program"
"""The class that the compiler declares around top-level statements."""


class Index:
    def __init__(self, compilation: Compilation, shelf: Shelf, report: Callable[[Problem], None]) -> None:
        self._compilation = compilation
        self._shelf = shelf
        self.report = report
        self._files: dict[str, SourceFile] = {}
        self._flaws: dict[str, list[Flaw]] = {}
        self._named: dict[str, dict[str, list[Part]]] = {}
        self._hidden: dict[bytes, Problem] = {}
        self._namespaces: dict[str, bool] = {}
        self.unreadable: Problem | None = None
        """A file that could not be read, in which any partial type may have a part."""

    def named(self, simple: str) -> dict[str, list[Part]]:
        """The parts, in the compiler's order, of each type with this name and any namespace, arity or outer type."""
        if simple not in self._named:
            found = self._named[simple] = {}
            maybe = {*self._declaring.get(simple.encode(), ()), *self._declaring.get(mentions.ANY_NAME, ())}
            for number in sorted(maybe):
                for part in self._file(self._texts[number]).by_name.get(simple, ()):
                    found.setdefault(part.name, []).append(part)
            if simple == PROGRAM and PROGRAM not in found and self._program:
                found[PROGRAM] = self._program
        return self._named[simple]

    def hidden(self, simple: str) -> Problem | None:
        """Why a declaration with this name may have gone unread."""
        self.named(simple)
        return self._hidden.get(simple.encode())

    def has_namespace(self, name: str) -> bool:
        if name not in self._namespaces:
            words = name.encode().split(b".")
            groups = self._by_namespace.get(words[-1], {})
            candidates = (text for written, texts in groups.items() if _is_within(words, written) for text in texts)
            self._namespaces[name] = any(name in self._file(text).namespaces for text in candidates)
        return self._namespaces[name]

    def mentioning(self, words: re.Pattern[bytes]) -> Iterator[SourceFile]:
        return (self._file(text) for text in self._texts if words.search(text.content))

    def flaw_hiding(self, file: SourceFile, words: re.Pattern[bytes]) -> Problem | None:
        """A syntax error in the file, or an undecided `#if` around such words or in a member that has them."""
        members = [each for part in file.parts for each in part.members if each.type not in KINDS] + file.statements
        for flaw in self._flaws[file.path]:
            touched = b" ".join([file.outline.restored(each.text or b"") for each in members if flaw.covers(each)])
            if flaw.is_error or words.search(flaw.unread + b" " + touched):
                return flaw.problem
        return None

    def doubt_about(self, file: SourceFile, node: Node) -> Problem | None:
        """For a directive or an attribute, which belongs to no type."""
        return self.doubt_about_file(file) or next((f.problem for f in self._flaws[file.path] if f.covers(node)), None)

    def doubt_about_file(self, file: SourceFile) -> Problem | None:
        belongs = self._compilation.files.get(file.path, True)
        if isinstance(belongs, bool):
            return None
        return Problem(f"whether this file is compiled {belongs.message}", belongs.hint, Location(file.path))

    def unread(self, word: bytes) -> Problem | None:
        """Why text with this word, in a file that speaks for the assembly, cannot be relied on."""
        flaws = (flaw for file in self.assembly_wide for flaw in self._flaws[file.path])
        return next((flaw.problem for flaw in flaws if word in flaw.unread), None)

    def report_errors(self, path: str) -> None:
        """The first in a file alone, as the rest mostly follow from it."""
        errors = [flaw.problem for flaw in self._flaws.get(path, ()) if flaw.is_error]
        if errors:
            self.report(min(errors, key=lambda error: (error.location and error.location.line) or 0))

    @cached_property
    def all_parts(self) -> list[Part]:
        files = list(map(self._file, self._texts))
        for file in files:
            self.report_errors(file.path)
        return [*(part for file in files for part in file.parts), *self._program]

    @cached_property
    def assembly_wide(self) -> list[SourceFile]:
        """The files that may have global usings, or attributes of the assembly."""
        return [self._file(text) for text in self._texts if text.speaks_for_assembly]

    @cached_property
    def _texts(self) -> list[Text]:
        compilation, texts = self._compilation, []
        for path, belongs in compilation.files.items():
            try:
                texts.append(self._shelf.text(path))
            except InputError as error:
                if belongs is True:
                    hint = f"{compilation.path.name} compiles it; is a submodule or a generated file missing?"
                    self._give_up(error if os.path.lexists(path) else InputError.of("is missing", hint, Location(path)))
        return [*texts, Text(f"{compilation.path} (generated)", compilation.generated.encode())]

    @cached_property
    def _declaring(self) -> dict[bytes, list[int]]:
        found: dict[bytes, list[int]] = {}
        for number, text in enumerate(self._texts):
            for name in text.type_names:
                found.setdefault(name, []).append(number)
        return found

    @cached_property
    def _by_namespace(self) -> dict[bytes, dict[tuple[bytes, ...], list[Text]]]:
        """By each word of their namespaces, and by all. The shortest first, since any one proves that one exists."""
        found: dict[bytes, dict[tuple[bytes, ...], list[Text]]] = {}
        for text in sorted(self._texts, key=lambda text: (text.path not in self._files, len(text.content))):
            for word in set(text.namespace_words):
                found.setdefault(word, {}).setdefault(text.namespace_words, []).append(text)
        return found

    @cached_property
    def _program(self) -> list[Part]:
        """Text that a syntax error leaves outside every type looks like statements too."""
        files = (each for each in map(self._file, self._texts) if each.statements and not self._flaws[each.path])
        file = next(files, None)
        return SourceFile(file.path, f"class {PROGRAM};".encode(), self._compilation.symbols).parts if file else []

    def _file(self, text: Text) -> SourceFile:
        if text.path not in self._files:
            try:
                file, flaws = text.parsed(self._compilation.symbols)
            except InputError as error:
                self._give_up(error.at(Location(text.path)))
                self._hidden |= dict.fromkeys(text.type_names, error.problems[0])
                file, flaws = Text(text.path, b"").parsed(self._compilation.symbols)
            self._files[text.path], self._flaws[text.path] = file, flaws
            for flaw in flaws:
                self._hidden |= dict.fromkeys(flaw.hidden_names, flaw.problem)
            if doubt := self.doubt_about_file(file):
                self._hidden |= {name.encode(): doubt for name in file.by_name}
        return self._files[text.path]

    def _give_up(self, error: InputError) -> None:
        self.unreadable = error.problems[0]
        self.report(self.unreadable)


def _is_within(wanted: list[bytes], words: tuple[bytes, ...]) -> bool:
    remaining = iter(words)
    return all(each in remaining for each in wanted)
