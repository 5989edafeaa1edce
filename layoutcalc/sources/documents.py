"""Reads a TOML file, and finds the line that a table, key or array item stands on."""

import re
from bisect import bisect_right
from functools import cached_property
from pathlib import Path
from typing import Any

import rtoml

from layoutcalc.model import limits
from layoutcalc.model.errors import InputError, Location
from layoutcalc.model.files import read_text
from layoutcalc.model.names import fold

_ONE_LINE_STRING = r""""(?:[^"\\\n]++|\\.)*+"|'[^'\n]*+'"""
_STRING = rf'''"""(?:[^\\"]++|\\.|"(?!""))*+"{{3,5}}|\'\'\'.*?'{{3,5}}|{_ONE_LINE_STRING}'''
_KEY = rf"[\w-]+|{_ONE_LINE_STRING}"
_HEADER = re.compile(rf"\n[ \t]*\[\[?[ \t]*({_KEY})[ \t]*(?:\.[ \t]*({_KEY}))?[ \t]*[\].]")
_STRING_OR_COMMENT = re.compile(rf"{_STRING}|(#[^\n]*)", re.DOTALL)
_TOKEN = re.compile(rf"{_STRING}|[\[\]{{}},]|[^\s\[\]{{}},]+", re.DOTALL)
_PARSER_PLACE = re.compile(r" (?:for key `.*` )?at line (\d+) column \d+")
_SYNTAX_HINTS = (
    (r"\\", "a backslash starts an escape in \"...\"; use forward slashes, or single quotes"),
    (r"[\u201c\u201d\u2018\u2019]", "use straight quotes"),
    (r"^\s*\[[^\"']*[^\w\s.\[\]-]|^\s*\[[^\"']*[^\x00-\x7f]", 'put such a name in quotes: [struct."Pair<T>"]'),
    (r"^\s*```", "remove the Markdown fence"),
    (r"[\xa0\u2000-\u200b\u202f\u3000\ufeff]", "this line has a non-breaking or invisible space; retype its spaces"),
    (r"^\s*//", "a TOML comment starts with #"),
)  # fmt: skip


class Document:
    def __init__(self, name: str, text: str) -> None:
        self.name = name
        self.text = text
        self._arrays: dict[int, list[int]] = {}
        try:
            self.data: dict[str, Any] = rtoml.loads(text)
        except rtoml.TomlParsingError as error:
            raise self._syntax_error(str(error)) from None

    @classmethod
    def read(cls, path: Path, limit: int = limits.TOML_BYTES) -> "Document":
        return cls(str(path), read_text(path, limit))

    @cached_property
    def headers(self) -> dict[tuple[str, str], int]:
        """Where each `[section.name]` first stands. The parser keeps no order between sections."""
        found: dict[tuple[str, str], int] = {}
        for header in _HEADER.finditer(f"\n{self.text}"):
            key = (header[1], header[2] or "")
            if key[0][0] in "\"'" or key[1][:1] in "\"'":
                key = (_unquote(key[0]), _unquote(key[1]))
            found.setdefault(key, header.start(1) - 1)
        return found

    def position(self, section: str = "", name: str = "") -> int:
        """Where a table begins, whether it has a header of its own or is written inline."""
        if (position := self.headers.get((section, name))) is not None:
            return position
        start = self.headers.get((section, "")) or self._find(section, 0)
        return self._find(name, start)

    def locate(self, section: str = "", name: str = "", *steps: str | int) -> Location:
        """The line of a table or, stepping on through keys and array indexes, of something within it."""
        position = self.position(section, name)
        for step in steps:
            position = self._find(step, position) if isinstance(step, str) else self._item(step, position)
        return Location(self.name, bisect_right(self._line_starts, position))

    @cached_property
    def _code(self) -> str:
        """The text with its comments blanked out."""
        return _STRING_OR_COMMENT.sub(lambda found: " " * len(found[0]) if found[1] else found[0], self.text)

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *(found.end() for found in re.finditer("\n", self.text))]

    @cached_property
    def _keys(self) -> dict[str, list[int]]:
        found: dict[str, list[int]] = {}
        for key in re.finditer(rf"({_KEY})([ \t]*[=.\]])?", self._code):
            if key[2]:
                found.setdefault(fold(key[1].strip("\"'")), []).append(key.start())
        return found

    def _find(self, key: str, start: int) -> int:
        places = self._keys.get(fold(key), []) if key else []
        following = bisect_right(places, start - 1)
        return places[following] if following < len(places) else start

    def _item(self, index: int, key_position: int) -> int:
        if key_position not in self._arrays:
            self._arrays[key_position] = self._items(key_position)
        items = self._arrays[key_position]
        return items[index] if index < len(items) else self._nth_header(index, key_position)

    def _items(self, key_position: int) -> list[int]:
        """Where each item begins in the array that follows a key."""
        opening = re.compile(rf"(?:{_KEY})\s*=\s*\[").match(self._code, key_position)
        items: list[int] = []
        depth, expects_item = 1, True
        for token in _TOKEN.finditer(self._code, opening.end()) if opening else ():
            if expects_item and token[0] != "]":
                items.append(token.start())
            depth += (token[0] in "[{") - (token[0] in "]}")
            expects_item = depth == 1 and token[0] == ","
            if depth == 0:
                break
        return items

    def _nth_header(self, index: int, key_position: int) -> int:
        """For an array written as repeated `[[...key]]` headers."""
        key = re.compile(_KEY).match(self._code, key_position)
        places = self._keys.get(fold(key[0]), []) if key else []
        wanted = bisect_right(places, key_position - 1) + index
        return places[wanted] if wanted < len(places) else key_position

    def _syntax_error(self, message: str) -> InputError:
        place = _PARSER_PLACE.search(message)
        line = int(place[1]) if place else None
        source = "".join(self.text.split("\n")[line - 1 : line]) if line else ""
        hints = [hint for pattern, hint in _SYNTAX_HINTS if re.search(pattern, source)]
        hint = hints[0] if hints else "check the quotes, commas and brackets here and on the line before"
        if "duplicate" in message or "redefinition" in message:
            hint = "each table and key may stand only once; rename or remove one"
        return InputError.of(f"invalid TOML: {_PARSER_PLACE.sub('', message)}", hint, Location(self.name, line))


def _unquote(key: str) -> str:
    if key[:1] == '"' and "\\" in key:
        return next(iter(rtoml.loads(f"{key} = 0")))
    return key[1:-1] if key[:1] in ('"', "'") else key
