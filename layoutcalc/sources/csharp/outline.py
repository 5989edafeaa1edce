"""A file without its members' code. That is most of a file, and little of it can bear on layout."""

import re

from layoutcalc.sources.csharp.scanner import Doubt, Piece

_DECLARES_TYPE = re.compile(rb"\b(?:class|struct|interface|record|union)\s+(?!where\b)[@\w\x80-\xff]")
_EXTENSION = re.compile(rb"\s*extension\s*[<(]")
_ACCESSOR = re.compile(rb"(?:^|\])\s*(?:(?:private|protected|internal|readonly)\s+)*(?:get|set|init|add|remove)$")
_CONSTRAINT = re.compile(rb"\)\s*where\b")
_BRACKETED = re.compile(rb"\(.*\)|operator[^(]*", re.DOTALL)
_RUNS_ON = re.compile(
    rb"""[\w)\]}"'][ \t]*\n\s*(?!(?:is|as|and|or|with|switch)\b)[\w\[@]|\b(?:public|private|protected|internal)\b"""
    rb"|\n.*[\w>\]*?] +@?\w+ *(?:=(?![=>])|\Z)"
)
"""An expression that has lost its `;`, and has swallowed the next member."""
_UNKNOWN_TARGET = re.compile(rb"\[(?=\s*[gs]et\s*:)\s*\w+\s*:")
"""The compiler ignores an attribute with such a target, and the grammar has none."""
_SET_ASIDE = re.compile(rb"/\*(\d+)\*/_?\n*")


class Outline:
    """Code that is set aside leaves its number in a comment, by which `restored` brings it back."""

    def __init__(self, pieces: list[Piece]) -> None:
        self.doubts: dict[Doubt, list[int]] = {}
        """Where in the text each starts and ends."""
        self.unclosed = 0
        """The braces that the file lacks, which are added at the end of the text."""
        self._blocks: list[list[Piece]] = []
        self._text = bytearray()
        self._pending = pieces[::-1]
        self._header = bytearray()
        """The declaration so far, without its strings."""
        self._brackets = 0
        """Those that are open in it."""
        self._read()
        self.text = bytes(self._text) + b"}" * self.unclosed

    def restored(self, text: bytes) -> bytes:
        return _SET_ASIDE.sub(lambda mark: _joined(self._block(mark)), text)

    def doubt_within(self, text: bytes, word: bytes) -> Doubt | None:
        """An undecided `#if`, in the code that was set aside from some text, on which a use of a word may hang."""
        pieces = (piece for mark in _SET_ASIDE.finditer(text) for piece in self._block(mark))
        doubts = [each for each in pieces if isinstance(each, Doubt)]
        return next((each for each in doubts if word in each.unread or word in self.restored(text)), None)

    def _block(self, mark: re.Match[bytes]) -> list[Piece]:
        """A string in the text may look like a mark."""
        return self._blocks[int(mark[1])] if len(mark[1]) < 10 and int(mark[1]) < len(self._blocks) else []

    def _read(self) -> None:
        while self._pending:
            piece = self._pending.pop()
            if isinstance(piece, Doubt):
                self.doubts.setdefault(piece, []).append(len(self._text))
            elif piece == b"{":
                self._open_brace()
            elif piece == b"}":
                self._text += piece
                self.unclosed, self._brackets = max(self.unclosed - 1, 0), 0
                self._header.clear()
            elif piece == b"=>":
                self._arrow()
            elif piece.startswith((b'"', b"'")):
                self._text += piece
            else:
                self._plain(piece)

    def _plain(self, piece: bytes) -> None:
        self._text += _UNKNOWN_TARGET.sub(b"[method:", piece) if b"et:" in piece else piece
        _, ended, rest = piece.rpartition(b";")
        if ended:
            self._header.clear()
            self._brackets = 0
        self._header += rest
        self._brackets += rest.count(b"(") - rest.count(b")")

    def _open_brace(self) -> None:
        """A block among the arguments of an attribute or a base class does not end the declaration's header."""
        self._text += b"{"
        self.unclosed += 1
        if self._brackets > 0 or _opens_code(self._header.rstrip()):
            self._set_aside_block()
        if self._brackets <= 0:
            self._header.clear()

    def _set_aside_block(self) -> None:
        block, depth, pending = [], 1, self._pending
        while pending:
            piece = pending.pop()
            if piece == b"{":
                depth += 1
            elif piece == b"}" and (depth := depth - 1) == 0:
                break
            block.append(piece)
        self._leave_mark(block, b"")
        if depth == 0:
            self._text += b"}"
            self.unclosed -= 1

    def _arrow(self) -> None:
        """A lambda in an initializer stays, since more fields may follow it."""
        is_body = self._brackets == 0 and b"=" not in _BRACKETED.sub(b"", self._header)
        self._text += b"=>"
        self._header += b"=>"
        if is_body and (end := self._end_of_expression()) is not None:
            last, *before = self._pending[end:]
            assert isinstance(last, bytes)
            code, _, rest = last.partition(b";")
            self._pending[end:] = [b";" + rest]
            self._leave_mark([*reversed(before), code], b"_")

    def _end_of_expression(self) -> int | None:
        """Which pending piece has its `;`. None for one that is better left to the parser, to find its fault."""
        depth, outermost = 0, bytearray()
        for at in reversed(range(len(self._pending))):
            piece = self._pending[at]
            if isinstance(piece, Doubt) or (depth := depth + (piece == b"{") - (piece == b"}")) < 0:
                return None
            if depth == 0:
                code, ended, _ = (b'""' if piece.startswith((b'"', b"'")) else piece).partition(b";")
                outermost += code
                if ended:
                    return None if _RUNS_ON.search(outermost) else at
        return None

    def _leave_mark(self, code: list[Piece], filler: bytes) -> None:
        self._text += b"/*%d*/%b%b" % (len(self._blocks), filler, b"\n" * _joined(code).count(b"\n"))
        self._blocks.append(code)


def _opens_code(header: bytearray) -> bool:
    """Whether a brace after this text starts a body or an initializer. Saying no is always safe."""
    if header.endswith((b")", b"]", b"=", b"=>", b" switch")) or _CONSTRAINT.search(header):
        return not (_DECLARES_TYPE.search(header) or _EXTENSION.match(header))
    return _ACCESSOR.search(header[-80:]) is not None


def _joined(pieces: list[Piece]) -> bytes:
    return b"".join([each for each in pieces if isinstance(each, bytes)])
