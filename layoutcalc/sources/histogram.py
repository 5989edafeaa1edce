"""Reads a heap histogram, as SOS's `dumpheap -stat` or `dotnet-gcdump report` prints it."""

import re
from pathlib import Path

from msgspec import Struct

from layoutcalc.model import limits
from layoutcalc.model.errors import InputError, Location
from layoutcalc.model.files import read_text

_SEPARATORS = ",.'\u2019\xa0\u202f"
"""The tools group digits as the user's culture does."""
_NUMBER = rf"\d{{1,20}}+(?:[{_SEPARATORS}]\d{{2,3}}){{0,6}}"
_GAP = r"[^\S\n]++"
_ADDRESS = r"(?:0x)?[0-9a-fA-F`]{6,17}+"
_HEADING = re.compile(r"(MT\s++Count\s++TotalSize\s++Class\sName)|Object\sBytes\s++Count\s++Type", re.IGNORECASE)
_ROW_OR_ELSE = rf"({_NUMBER}){_GAP}({_NUMBER})(?:{_GAP}(?!GC\sHeap|Total\sreferences)([^\d\s].*+)?)?$|(.*+)"
_SOS_LINE = rf"^(?:[^\S\n]*+{_ADDRESS}{_GAP}{_ROW_OR_ELSE})"
_GCDUMP_LINE = rf"^(?:[^\S\n]*+{_ROW_OR_ELSE})"
_START_OF_A_ROW = re.compile(rf"\s*+(?:({_ADDRESS})|{_NUMBER})\s++\d")
_SOS_END = re.compile(rf"\s*+(?:Total\s++({_NUMBER})\s++objects|Fragmented\sblocks)", re.IGNORECASE)
_GCDUMP_TOTAL = re.compile(rf"\s*+({_NUMBER})\s++GC\sHeap\sbytes", re.IGNORECASE)
_GCDUMP_MODULE = re.compile(r"\s\[([^\[\]]+?)(?:\.ni)?(?:\.dll|\.exe)?\]$", re.IGNORECASE)
_GCDUMP_SIZE_CLASS = re.compile(r"\s\(Bytes\s>\s\w+\)$")
_GCDUMP_RANK, _GCDUMP_ANGLES = re.compile(r"<(,+)>"), re.compile(r"\[\](?=\w)")
_FILLER = re.compile(r"[-=\s.\u2026]*")
_WITHOUT_SEPARATORS = str.maketrans("", "", _SEPARATORS)
_SMALLEST_OBJECT = 8
_HOW = "give what `dumpheap -stat` or `dotnet-gcdump report` prints, as text"


class Tally(Struct, gc=False):
    """One row: the objects of one type."""

    name: str
    count: int
    bytes: int
    assembly: str = ""


class Histogram(Struct):
    tallies: list[Tally]
    """Without the collector's free space."""
    bytes: int
    is_from_gcdump: bool = False
    """That tool gives the size of one object in each row, and names a nested type without its outer one."""
    missing_objects: int = 0
    """Those that the tool's own total counts, and no row does."""


def read_histogram(path: Path) -> Histogram:
    return _Reader(read_text(path, limits.HISTOGRAM_BYTES, _HOW), str(path)).histogram()


class _Reader:
    """Prompts may stand around the table. Anything else within it is a row that was damaged on the way."""

    def __init__(self, text: str, file: str) -> None:
        self._file = file
        self._heading = _HEADING.search(text)
        first_row = None if self._heading else next(filter(None, map(_START_OF_A_ROW.match, text.split("\n"))), None)
        self._is_sos = bool((sign := self._heading or first_row) and sign[1])
        self._lines: list[tuple[str, str, str, str]] = re.findall(
            _SOS_LINE if self._is_sos else _GCDUMP_LINE, text, re.M
        )
        """Each line's two figures and name or, if it is no row, its whole text."""
        self._others = {at: line[3] for at, line in enumerate(self._lines) if not line[0]}
        self._start = text.count("\n", 0, self._heading.end()) + 1 if self._heading else 0

    def histogram(self) -> Histogram:
        for at, text in self._others.items():
            if at >= self._start and _HEADING.search(text):
                raise self._error(at, "a second histogram starts here", "keep one to a file")
        found = self._from_sos() if self._is_sos else self._from_gcdump()
        if not found.tallies:
            raise InputError.of("holds no heap histogram", _HOW, Location(self._file))
        return found

    def _from_sos(self) -> Histogram:
        ends = {at: end for at, text in self._others.items() if at >= self._start and (end := _SOS_END.match(text))}
        rows, counts, sizes, names = self._columns(min(ends, default=None))
        for at, count, size in zip(rows, counts, sizes):
            if size < count * _SMALLEST_OBJECT:
                raise self._error(at, f"{count:,} objects cannot take {size:,} bytes", _HOW)
        totals = [(at, _numbers([end[1]])[0]) for at, end in ends.items() if end[1]]
        if len(totals) > 1:
            raise self._error(totals[1][0], "a second histogram ends here", "keep one to a file")
        (at, stated), objects = totals[0] if totals else (0, sum(counts)), sum(counts)
        if stated < objects:
            message = f"the total is {stated:,} objects, but the rows add up to {objects:,}"
            raise self._error(at, message, "remove any rows that were pasted twice")
        tallies = [each for each in map(Tally, names, counts, sizes) if each.name != "Free"]
        return Histogram(tallies, sum([each.bytes for each in tallies]), missing_objects=stated - objects)

    def _from_gcdump(self) -> Histogram:
        _, sizes, counts, names = self._columns(None)
        tallies = list(map(_gcdump_tally, names, counts, sizes))
        if not (self._heading or any(each.assembly for each in tallies)):
            tallies = []  # any two columns of figures could be mistaken for these
        stated = _numbers([total[1] for total in map(_GCDUMP_TOTAL.match, self._others.values()) if total])
        return Histogram(tallies, stated[0] if stated else sum([each.bytes for each in tallies]), is_from_gcdump=True)

    def _columns(self, end: int | None) -> tuple[list[int], list[int], list[int], list[str]]:
        """The rows' indexes among the lines, their first and second figures, and their names."""
        stop = len(self._lines) if end is None else end
        rows = [at for at in range(self._start, stop) if at not in self._others]
        within = range(self._start or min(rows, default=0), max(rows, default=0) if end is None else end)
        for at, text in self._others.items():
            is_damaged = not _FILLER.fullmatch(text) if at in within else _START_OF_A_ROW.match(text)
            if is_damaged and self._start <= at < stop:
                hint = "pasting can wrap rows, or change their spaces; send the tool's output straight to a file"
                raise self._error(at, f"`{text.strip()[:40]}` is not a row of the histogram", hint)
        lines = [self._lines[at] for at in rows]
        first, second = _numbers([line[0] for line in lines]), _numbers([line[1] for line in lines])
        return rows, first, second, [line[2].rstrip() for line in lines]

    def _error(self, at: int, message: str, hint: str) -> InputError:
        return InputError.of(message, hint, Location(self._file, at + 1))


def _numbers(column: list[str]) -> list[int]:
    return list(map(int, " ".join(column).translate(_WITHOUT_SEPARATORS).split()))


def _gcdump_tally(text: str, count: int, size: int) -> Tally:
    module = _GCDUMP_MODULE.search(text) if text.endswith("]") and not text.endswith("[]") else None
    name = text[: module.start()].rstrip() if module else text
    return Tally(_as_the_runtime_has_it(name), count, count * size, module[1] if module else "")


def _as_the_runtime_has_it(name: str) -> str:
    """The tool adds a size class, and its rewriting of generics also turns `[,]` into `<,>` and `<>c` into `[]c`."""
    if name.endswith(")"):
        name = _GCDUMP_SIZE_CLASS.sub("", name)
    if "<," in name:
        name = _GCDUMP_RANK.sub(r"[\1]", name)
    return _GCDUMP_ANGLES.sub("<>", name) if "[]" in name else name
