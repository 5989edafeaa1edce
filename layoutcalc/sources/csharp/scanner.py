"""Cuts a file into the pieces that the compiler reads: no comments, directives or inactive code. Lines are kept."""

import re

from msgspec import Struct

from layoutcalc.model import limits
from layoutcalc.model.errors import InputError, Location, Problem
from layoutcalc.sources.csharp.directives import Symbols, Truth

_MARK = re.compile(rb"""//[^\n]*(?:\n[ \t]*//[^\n]*)*|/\*|"|'(?:[^'\\\n]|\\.)*'|\{|\}|=>|#[^\n]*""")
_DIRECTIVE = re.compile(rb"#[ \t]*(\w*)([^\n/]*)[^\n]*")
_NEXT_DIRECTIVE = re.compile(rb"\n[ \t]*#[ \t]*(if|elif|else|endif)\b[^\n]*")
_IN_HOLE = re.compile(rb"""'(?:[^'\\\n]|\\.)*'|/\*.*?\*/|//[^\n]*|::|[][(){}":]""")
_QUOTES = re.compile(rb'"+')
_IN_STRING = {False: re.compile(rb'\\.|\{\{|["{\n]', re.DOTALL), True: re.compile(rb'""|\{\{|["{]')}
"""What matters inside a string, by whether it is verbatim."""


class Doubt(Struct, eq=False):
    """An `#if` that cannot be decided. It stands among the pieces where the branch that is read starts and ends."""

    cause: Problem
    unread: bytes = b""
    """Its other branches."""


Piece = bytes | Doubt
"""A brace, an arrow, a string and a character are each a piece of their own."""


def scan(path: str, text: bytes, symbols: Symbols) -> tuple[list[Piece], Problem | None]:
    """The pieces, and the syntax error at which they stop short, if any."""
    scanner = _Scanner(path, text, symbols)
    try:
        scanner.run()
    except InputError as error:
        return scanner.pieces, error.problems[0]
    return scanner.pieces, None


class _Scanner:
    def __init__(self, path: str, text: bytes, symbols: Symbols) -> None:
        self.pieces: list[Piece] = []
        self._path = path
        self._text = text
        self._symbols = symbols
        self._open: list[tuple[int, Doubt | None]] = []
        """Each `#if` that has a branch being read: where it stands, and any doubt."""

    def run(self) -> None:
        text, add, at = self._text, self.pieces.append, 0
        while mark := _MARK.search(text, at):
            start, token = mark.start(), mark[0]
            add(text[at:start])
            at = mark.end()
            if token[0] in b"{}'=":
                add(token)
            elif token == b'"':
                at = self._string_end(start, 0)
                add(text[start:at])
            elif token[0] in b"#":
                at = self._directive(start)
            else:
                at = self._comment_end(start) if token == b"/*" else at
                self._leave_out(start, at)
        add(text[at:])
        if self._open:
            raise self._error("this `#if` has no `#endif`", self._open[-1][0])

    def _leave_out(self, start: int, end: int) -> None:
        self.pieces.append(b"\n" * self._text.count(b"\n", start, end) or b" ")

    def _comment_end(self, start: int) -> int:
        end = self._text.find(b"*/", start + 2)
        if end < 0:
            raise self._error("this comment has no end", start)
        return end + 2

    def _string_end(self, start: int, depth: int) -> int:
        text, prefix = self._text, self._text[max(start - 2, 0) : start]
        is_verbatim, has_holes = prefix.endswith((b"@", b"@$")), prefix.endswith((b"$", b"$@"))
        if not is_verbatim and text.startswith(b'"""', start) and (quotes := _QUOTES.match(text, start)):
            if (end := text.find(quotes[0], quotes.end())) >= 0:
                return end + len(quotes[0])
        else:
            at = start + 1
            while (mark := _IN_STRING[is_verbatim].search(text, at)) and mark[0] != b"\n":
                if mark[0] == b'"':
                    return mark.end()
                at = self._hole_end(mark.end(), depth + 1) if has_holes and mark[0] == b"{" else mark.end()
            if mark and depth == 0:
                return mark.start()  # the parser says so, if it is outside the code that is set aside
        raise self._error("this string has no end", start)

    def _hole_end(self, at: int, depth: int) -> int:
        """A hole in an interpolated string is code, with strings and braces of its own, and then perhaps a format."""
        start, braces, brackets = at, 1, 0
        while depth < limits.TYPE_NAME_NESTING and (mark := _IN_HOLE.search(self._text, at)):
            token, at = mark[0], mark.end()
            if token == b'"':
                at = self._string_end(mark.start(), depth)
            elif token == b":" and (braces, brackets) == (1, 0):
                at = max(self._text.find(b"}", at), at)
            braces += (token == b"{") - (token == b"}")
            brackets += (token in (b"(", b"[")) - (token in (b")", b"]"))
            if braces == 0:
                return at
        raise self._error("this string has no end", start)

    def _directive(self, start: int) -> int:
        word, argument, end = self._read_directive(start)
        if word == "if":
            end = self._enter_branch(start)
        elif word in ("elif", "else", "endif"):
            if not self._open:
                raise self._error(f"this `#{word}` has no `#if`", start)
            opening, doubt = self._open.pop()
            while word != "endif":
                word, _, end = self._read_directive(self._branch_end(end, opening))
            if doubt:
                doubt.unread = self._text[start:end]
                self.pieces.append(doubt)
        elif word in ("define", "undef"):
            doubts = [doubt.cause for _, doubt in self._open if doubt]
            self._symbols = self._symbols.stating(argument, doubts[0] if doubts else word == "define")
        self._leave_out(start, end)
        return end

    def _enter_branch(self, opening: int) -> int:
        """Where the first branch starts that may be the true one; or, with none, where the `#endif` ends."""
        start = opening
        while True:
            word, condition, end = self._read_directive(start)
            if word == "endif":
                return end
            if (truth := word == "else" or self._holds(condition, start)) is not False:
                doubt = None
                if truth is not True:
                    doubt = Doubt(Problem(f"`#{word} {condition}` {truth.message}", truth.hint, self._place(start)))
                    self.pieces.append(doubt)
                self._open.append((opening, doubt))
                return end
            start = self._branch_end(end, opening)

    def _branch_end(self, at: int, opening: int) -> int:
        """In inactive code nothing but directives counts, not even the start of a comment."""
        depth = 0
        for found in _NEXT_DIRECTIVE.finditer(self._text, at):
            if depth == 0 and found[1] != b"if":
                return self._text.index(b"#", found.start())
            depth += (found[1] == b"if") - (found[1] == b"endif")
        raise self._error("this `#if` has no `#endif`", opening)

    def _read_directive(self, start: int) -> tuple[str, str, int]:
        found = _DIRECTIVE.match(self._text, start)
        assert found
        return found[1].decode(), found[2].decode(errors="replace").strip(), found.end()

    def _holds(self, condition: str, at: int) -> Truth:
        try:
            return self._symbols.holds(condition)
        except ValueError:
            raise self._error(f"`{condition[:60]}` is not a condition", at) from None

    def _place(self, at: int) -> Location:
        return Location(self._path, self._text.count(b"\n", 0, at) + 1)

    def _error(self, message: str, at: int) -> InputError:
        return InputError.of(f"syntax error: {message}", "", self._place(at))
