"""Finds the declarations that a syntax error, or an `#if` that cannot be decided, touches. Only they are refused."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from itertools import pairwise

from msgspec import Struct

from layoutcalc.model.errors import Location, Problem
from layoutcalc.sources.csharp import mentions
from layoutcalc.sources.csharp.files import Part, SourceFile
from layoutcalc.syntax.nodes import Node, errors_in, text_of

_REACHES_FAR = {True: re.compile(rb"\b(?:using|namespace)\b"), False: re.compile(rb"\bnamespace\b")}
"""By whether the flaw is an error. A `using` that is merely in doubt costs only the names that it supplies."""
_ALIAS = re.compile(rb"\busing\s+(?:unsafe\s+)?@?([\w\x80-\xff]+)\s*=")
_NEXT_CHARACTER = re.compile(rb"\s*+.?")


class Flaw(Struct):
    """A stretch of a file's outline that cannot be relied on."""

    problem: Problem
    start: int
    end: int
    unread: bytes
    """Text that belongs there, and whose declarations may not be those that were read."""
    is_error: bool = True

    @property
    def hidden_names(self) -> set[bytes]:
        return {*mentions.type_names(self.unread), *_ALIAS.findall(self.unread)} - {mentions.ANY_NAME}

    def covers(self, node: Node) -> bool:
        return self.start < node.end_byte and node.start_byte < self.end


def mark_flaws(file: SourceFile) -> list[Flaw]:
    flaws = [*_syntax_errors(file), *_doubts(file)]
    for flaw in flaws:
        for part in _touched(file, flaw):
            part.flaw = part.flaw or flaw.problem
    return flaws


def _syntax_errors(file: SourceFile) -> Iterator[Flaw]:
    text = file.outline.text
    if file.cut_short:
        line = file.cut_short.location and file.cut_short.location.line
        rest = file.text.split(b"\n", (line or 1) - 1)[-1]
        yield Flaw(file.cut_short, len(text) - file.outline.unclosed, len(text), rest)
    elif file.outline.unclosed:
        yield _missing_brace(file)
    for node in errors_in(file.root):
        skipped = text[node.start_byte : node.end_byte]
        # Once a brace is lost, what follows may stand in the wrong type.
        loses_brace = node.type in ("{", "}") or skipped.count(b"{") != skipped.count(b"}")
        start = _last_type_before(file, node.start_byte) if loses_brace else node.start_byte
        yield Flaw(_syntax_error(file, node), start, len(text) if loses_brace else node.end_byte, skipped)


def _missing_brace(file: SourceFile) -> Flaw:
    """It belongs somewhere in the last type, which has swallowed all that follows."""
    end = len(file.outline.text)
    start = _last_type_before(file, end)
    place = Location(file.path, file.text.rstrip().count(b"\n") + 1)
    problem = Problem("syntax error: the file ends before a closing `}`", "", place)
    return Flaw(problem, start, end, file.outline.restored(file.outline.text[start:]).partition(b"{")[2])


def _last_type_before(file: SourceFile, at: int) -> int:
    count = bisect_right(file.outermost, at, key=_start)
    return _start(file.outermost[count - 1]) if count else at


def _start(part: Part) -> int:
    return part.node.start_byte


def _overlapping(parts: list[Part], start: int, end: int) -> Iterator[Part]:
    """Outer ones before those in them."""
    for part in parts[max(bisect_right(parts, start, key=_start) - 1, 0) : bisect_left(parts, end, key=_start)]:
        if start < part.node.end_byte:
            yield part
            yield from _overlapping(part.inner, start, end)


def _syntax_error(file: SourceFile, node: Node) -> Problem:
    if node.is_error:
        # What was skipped may be a whole type. Then the fault is where its members stop making sense.
        is_sound = [
            each.type.endswith("_declaration") and each.type != "variable_declaration" for each in node.children
        ]
        node = next((it for it, pair in zip(node.children[1:], pairwise(is_sound)) if pair == (True, False)), node)
        words = text_of(node).partition("/*")[0].strip().partition("\n")[0]
        return Problem(f"syntax error at `{words[:40]}`", "", file.locate(node))
    missing = "a name" if node.is_named else f"`{node.type}`" if node.is_missing else "something"
    return Problem(f"syntax error: {missing} is missing", "", file.locate(node))


def _doubts(file: SourceFile) -> Iterator[Flaw]:
    text = file.outline.text
    for doubt, places in file.outline.doubts.items():
        start, end = places[0], places[-1]
        unread = re.sub(rb"(?m)^\s*#.*|//.*", b"", doubt.unread).strip()
        if unread[-1:] not in b";}" and (following := _NEXT_CHARACTER.match(text, end)):
            end = following.end()  # attributes or modifiers, which belong to what comes next
        yield Flaw(doubt.cause, start, end, text[start : places[-1]] + unread, is_error=False)


def _touched(file: SourceFile, flaw: Flaw) -> list[Part]:
    end = max(flaw.end, flaw.start + 1) if flaw.is_error else flaw.end
    reached = list(_overlapping(file.outermost, flaw.start, end))
    around = [part for part in reached if _start(part) < flaw.start and flaw.end < part.node.end_byte]
    if not around and _REACHES_FAR[flaw.is_error].search(file.outline.text[flaw.start : flaw.end] + flaw.unread):
        return [part for part in file.parts if part.node.end_byte > flaw.start]
    if not reached and flaw.is_error:  # stray text between types may be what is left of the next one's attributes
        return file.outermost[bisect_left(file.outermost, flaw.start, key=_start) :][:1]
    return [part for part in reached if part not in around[:-1]]
