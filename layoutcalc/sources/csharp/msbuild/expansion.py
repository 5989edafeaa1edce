"""Expands `$(Property)` and property functions."""

import posixpath
import re
from collections.abc import Mapping
from functools import cached_property

from layoutcalc.model import limits
from layoutcalc.model.names import shortened
from layoutcalc.sources.csharp.msbuild.doubts import depending_on, doubt_in, unknown_text
from layoutcalc.sources.csharp.msbuild.functions import OF_TEXT, Functions, static_functions

_BRACKETS = re.compile(r"""[()'"`,]""")
_START = re.compile(r"\s*(?:\[([\w.]+)\]::(\w+)|([\w-]+))\s*")
_NEXT = re.compile(r"\s*(?:\.\s*(\w+)|\[(\d+)\])\s*")
_ESCAPE = re.compile(r"%([\da-fA-F]{2})")


def unescaped(text: str) -> str:
    return _ESCAPE.sub(lambda found: chr(int(found[1], 16)), text) if "%" in text else text


def escaped(text: str) -> str:
    """So that a folder such as `My%20Game` or `a;b` stays what it is."""
    return text.replace("%", "%25").replace(";", "%3B")


def bracketed(text: str, opening: int, depth: int = 0) -> tuple[list[str], int]:
    """What stands between a bracket and its partner, cut at its commas, and where that ends. Raises ValueError."""
    if depth > limits.TYPE_NAME_NESTING:
        raise ValueError("brackets are nested past the limit")
    pieces, start, at, quote = [], opening + 1, opening + 1, ""
    while mark := _BRACKETS.search(text, at):
        at = mark.end()
        if mark[0] == "(" and (not quote or text[at - 2] in "$@"):
            at = bracketed(text, mark.start(), depth + 1)[1]
        elif mark[0] in "'\"`":
            quote = "" if mark[0] == quote else quote or mark[0]
        elif not quote:
            pieces.append(text[start : mark.start()])
            start = at
            if mark[0] == ")":
                return pieces, at
    raise ValueError("a bracket is not closed")


class Expander:
    """For the text of one file. Properties are by lower-case name, and one that is not set is empty."""

    def __init__(self, properties: Mapping[str, str], file: str) -> None:
        self.file = file
        self.folder, self.name = posixpath.split(file)
        self._properties = properties
        stem, extension = posixpath.splitext(self.name)
        own = {"": self.name, "directory": f"{self.folder}/", "fullpath": file, "name": stem, "extension": extension}
        self._own = {f"msbuildthisfile{name}": escaped(value) for name, value in own.items()}

    def expand(self, text: str) -> str:
        pieces, at, length = [], 0, 0
        while (start := text.find("$(", at)) >= 0:
            try:
                end = bracketed(text, start + 1)[1]
            except ValueError:
                break
            pieces += [text[at:start], self._property(text[start + 2 : end - 1])]
            at, length = end, length + len(pieces[-1])
            if length > limits.PROPERTY_CHARACTERS:
                return self.unknown(text)
        return "".join(pieces) + text[at:]

    def unknown(self, text: str) -> str:
        shown = " ".join(text.split())
        shown = shortened(shown, 80)
        return unknown_text(depending_on(f"`{shown}` in {self.name}, which cannot be evaluated here"))

    def _property(self, body: str) -> str:
        try:
            value = self._evaluated(body)
        except _InDoubt as doubt:
            return unknown_text(doubt.args[0])
        except (ValueError, TypeError, LookupError, AttributeError):
            return self.unknown(f"$({body})")
        return value

    def _evaluated(self, body: str) -> str:
        if not (start := _START.match(body)):
            raise ValueError(body)
        value: object
        if start[3]:
            name, at = start[3].lower(), start.end()
            value = self._own.get(name) or self._properties.get(name, "")
            if not body[at:].strip():
                return value
            value = _certain(value)
        else:
            arguments, at = self._arguments(body, start.end())
            value = self._functions[f"{start[1]}::{start[2]}".lower()](*arguments)
        while body[at:].strip():
            if not (step := _NEXT.match(body, at)) or len(str(value)) > limits.PROPERTY_CHARACTERS:
                raise ValueError(body)
            arguments, at = self._arguments(body, step.end())
            subject = value if isinstance(value, list) else str(value)
            value = OF_TEXT[step[1].lower()](subject, *arguments) if step[1] else subject[int(step[2])]
        if isinstance(value, list):
            return ";".join(map(escaped, value))
        # A list, such as DefineConstants with one symbol replaced, must stay a list for its doubts to be told apart.
        is_list = start[3] or start[2].lower() == "unescape"
        return str(value).replace("%", "%25") if is_list else escaped(str(value))

    def _arguments(self, body: str, at: int) -> tuple[list[str], int]:
        if body[at : at + 1] != "(":
            return [], at
        written, end = bracketed(body, at)
        bare = (each[1:-1] if each[0] in "'\"`" else each for each in map(str.strip, written) if each)
        return [_certain(self.expand(each)) for each in bare], end

    @cached_property
    def _functions(self) -> Functions:
        return static_functions(unescaped(self._properties["msbuildprojectdirectory"]), self.folder)


class _InDoubt(Exception):
    """Holds the doubt of a value that a function needs."""


def _certain(text: str) -> str:
    if doubt := doubt_in(text):
        raise _InDoubt(doubt)
    return unescaped(text)
