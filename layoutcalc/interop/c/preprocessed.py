"""What the preprocessor's output tells: the files that were read, the macros, and which names occur."""

import re
from collections.abc import Iterator
from functools import cached_property
from os.path import abspath

from layoutcalc.interop.c.platform_files import is_installed_library

_MARKER = re.compile(r'^# \d+ "(.*)"((?: \d)*)\n', re.MULTILINE)
_ESCAPE = re.compile(rb"\\([0-7]{3}|.)")
_DIRECTIVE = re.compile(r"^#(define|undef) (\w+)(\(?)(.*)\n", re.MULTILINE)
_NAME = re.compile(r"[^\W\d]\w*")
_VARIABLE = re.compile(r"\bconst(?:expr)?\b[\w\s:]{1,200}?\b(\w+)\s*=")
_NEVER_A_NUMBER = re.compile(r'^\s*$|["{};]')
_PROTOTYPE = re.compile(r"\b(\w+)\s*\(([^()<]*)\)")
_LENGTH = re.compile(r"\s*\w+[\s*][^\[]*\[\s*(?:static\s+)?([1-9]\d*)[uU]?\s*\]")
_IS_SYSTEM = "3"


class Preprocessed:
    """Reads the output of `-E -dD`, even where that stops short at an error."""

    def __init__(self, text: str) -> None:
        self.files: dict[str, bool] = {}
        """Whether each is a system header, by its absolute path."""
        self._text: dict[bool, list[str]] = {False: [], True: []}
        self._macros: dict[str, tuple[str | None, bool]] = {}
        """The body of each, or None if it takes arguments, and whether it is a system header's."""
        _, *pieces = _MARKER.split(text)
        for quoted, flags, piece in zip(pieces[::3], pieces[1::3], pieces[2::3]):
            is_built_in = quoted.startswith("<")
            is_system = (_IS_SYSTEM in flags and not is_installed_library(quoted)) or is_built_in
            if not is_built_in and "1" in flags:
                self.files.setdefault(_absolute(_unescape(quoted)), is_system)
            self._text[is_system].append(_DIRECTIVE.sub("", piece))
            for directive, name, parenthesis, body in _DIRECTIVE.findall(piece):
                if directive == "undef":
                    self._macros.pop(name, None)
                elif quoted != "<built-in>":
                    self._macros[name] = (None if parenthesis else body, is_system)

    def is_system_file(self, path: str) -> bool:
        return self.files.get(_absolute(path), False)

    def is_macro(self, name: str) -> bool:
        return name in self._macros

    def expansion(self, name: str) -> str | None:
        return self._macros.get(name, (None, False))[0]

    @cached_property
    def own_names(self) -> frozenset[str]:
        """Every identifier in the user's headers."""
        return frozenset(_NAME.findall("".join(self._text[False])))

    @cached_property
    def names(self) -> frozenset[str]:
        return self.own_names.union(_NAME.findall("".join(self._text[True])))

    @cached_property
    def array_parameters(self) -> dict[str, dict[int, int]]:
        """For each function, the lengths that its parameters are written with. Debug information has only pointers."""
        found: dict[str, dict[int, int]] = {}
        statements = "".join(self._text[True] + self._text[False]).split(";")
        for name, listed in (it for each in statements if "[" in each for it in _PROTOTYPE.findall(each)):
            lengths = (_LENGTH.match(each) for each in listed.split(","))
            found.setdefault(name, {}).update({at: int(each[1]) for at, each in enumerate(lengths) if each})
        return found

    def constants(self) -> Iterator[tuple[str, bool]]:
        """The macros and `const` variables that may be numbers, and whether each is a system header's."""
        for name, (body, is_system) in self._macros.items():
            if body and not _NEVER_A_NUMBER.search(body):
                yield name, is_system
        yield from ((name, False) for name in _VARIABLE.findall("".join(self._text[False])))


def _absolute(path: str) -> str:
    return abspath(path)  # noqa: PTH100 - Path.resolve would follow links, and ask the disk about every file


def _unescape(path: str) -> str:
    raw = _ESCAPE.sub(lambda found: bytes([int(found[1], 8)]) if len(found[1]) == 3 else found[1], path.encode())
    return raw.decode(errors="replace")
