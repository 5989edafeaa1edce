"""A file without its blocks of code. They are most of a file, and only a few of them can bear on layout."""

import re
from collections.abc import Iterator

from layoutcalc.sources.csharp.scanner import Doubt, Piece

_DECLARES_TYPE = re.compile(rb"\b(?:class|struct|interface|record)\s+(?!where\b)[@\w\x80-\xff]")
_ACCESSOR = re.compile(rb"(?:^|\])\s*(?:(?:private|protected|internal|readonly)\s+)*(?:get|set|init|add|remove)$")
_CONSTRAINT = re.compile(rb"\)\s*where\b")
_SET_ASIDE = re.compile(rb"/\*(\d+)\*/\n*")


class Outline:
    """A block that is set aside leaves its number in a comment, by which `restored` brings it back."""

    def __init__(self, pieces: list[Piece]) -> None:
        self.doubts: dict[Doubt, list[int]] = {}
        """Where in the text each starts and ends."""
        self.unclosed = 0
        """The braces that the file lacks, which are added at the end of the text."""
        self._blocks: list[list[Piece]] = []
        self._text = bytearray()
        self._read(iter(pieces))
        self.text = bytes(self._text) + b"}" * self.unclosed

    def restored(self, text: bytes) -> bytes:
        return _SET_ASIDE.sub(lambda mark: _joined(self._block(mark)), text)

    def doubt_within(self, text: bytes, word: bytes) -> Doubt | None:
        """An undecided `#if`, in the blocks that were set aside from some text, on which a use of a word may hang."""
        pieces = (piece for mark in _SET_ASIDE.finditer(text) for piece in self._block(mark))
        is_read = word in self.restored(text)
        return next((each for each in pieces if isinstance(each, Doubt) and (is_read or word in each.unread)), None)

    def _block(self, mark: re.Match[bytes]) -> list[Piece]:
        """A string in the text may look like a mark."""
        return self._blocks[int(mark[1])] if len(mark[1]) < 10 and int(mark[1]) < len(self._blocks) else []

    def _read(self, pieces: Iterator[Piece]) -> None:
        header: list[bytes] = []
        for piece in pieces:
            if isinstance(piece, Doubt):
                self.doubts.setdefault(piece, []).append(len(self._text))
                continue
            self._text += piece
            if piece == b"{":
                self.unclosed += 1
                if _opens_code(b"".join(header).rpartition(b";")[2].rstrip()):
                    self._set_aside(pieces)
                header.clear()
            elif piece == b"}":
                self.unclosed = max(self.unclosed - 1, 0)
                header.clear()
            elif not piece.startswith((b'"', b"'")):
                header.append(piece)

    def _set_aside(self, pieces: Iterator[Piece]) -> None:
        block, depth = [], 1
        for piece in pieces:
            if piece == b"{":
                depth += 1
            elif piece == b"}" and (depth := depth - 1) == 0:
                break
            block.append(piece)
        self._text += b"/*%d*/%b" % (len(self._blocks), b"\n" * _joined(block).count(b"\n"))
        self._blocks.append(block)
        if depth == 0:
            self._text += b"}"
            self.unclosed -= 1


def _opens_code(header: bytes) -> bool:
    """Whether a brace after this text starts a body or an initializer. Saying no is always safe."""
    if header.endswith((b")", b"]", b"=", b"=>", b" switch")) or _CONSTRAINT.search(header):
        return not _DECLARES_TYPE.search(header)
    return _ACCESSOR.search(header[-80:]) is not None


def _joined(pieces: list[Piece]) -> bytes:
    return b"".join([each for each in pieces if isinstance(each, bytes)])
