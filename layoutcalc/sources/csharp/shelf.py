"""The files of one run. Each is read and searched once, however many target frameworks and projects compile it."""

from functools import cached_property

from layoutcalc.sources.csharp import mentions
from layoutcalc.sources.csharp.directives import Symbols
from layoutcalc.sources.csharp.files import SourceFile, read_source
from layoutcalc.sources.csharp.flaws import Flaw, mark_flaws

Parsed = tuple[SourceFile, list[Flaw]]


class Text:
    """A file that has not been parsed, and what a quick search says of it."""

    def __init__(self, path: str, content: bytes) -> None:
        self.path = path
        self.content = content
        self._parsed: Parsed | None = None

    @cached_property
    def type_names(self) -> set[bytes]:
        return mentions.type_names(self.content)

    @cached_property
    def namespace_words(self) -> tuple[bytes, ...]:
        return mentions.namespace_words(self.content)

    @cached_property
    def speaks_for_assembly(self) -> bool:
        return mentions.speaks_for_assembly(self.content)

    def parsed(self, symbols: Symbols) -> Parsed:
        """Without an `#if`, a file is the same to every build. Raises InputError."""
        if self._parsed is None or mentions.is_conditional(self.content):
            file = SourceFile(self.path, self.content, symbols)
            self._parsed = file, mark_flaws(file)
        return self._parsed


class Shelf:
    def __init__(self) -> None:
        self._texts: dict[str, Text] = {}

    def text(self, path: str) -> Text:
        """Raises InputError."""
        if path not in self._texts:
            self._texts[path] = Text(path, read_source(path))
        return self._texts[path]
