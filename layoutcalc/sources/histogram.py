"""Reads a heap histogram, as SOS's `dumpheap -stat` or `dotnet-gcdump report` prints it."""

import re
from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct

from layoutcalc.model import limits
from layoutcalc.model.errors import InputError, Location, unreadable

_SEPARATORS = ",.'\u2019\xa0\u202f"
"""The tools group digits as the user's culture does."""
_NUMBER = rf"\d{{1,20}}+(?:[{_SEPARATORS}]\d{{2,3}}){{0,6}}"
_GAP = r"[^\S\n]"
_SOS_HEADING = rf"\bMT{_GAP}++Count{_GAP}++TotalSize{_GAP}++Class{_GAP}Name"
_GCDUMP_HEADING = rf"\bObject{_GAP}Bytes{_GAP}++Count{_GAP}++Type"
_HEADING = re.compile(f"(?:({_SOS_HEADING})|{_GCDUMP_HEADING}).*", re.IGNORECASE)
_FIGURES_AND_NAME = rf"({_NUMBER}){_GAP}++({_NUMBER})(?:{_GAP}++([^\d\s].*+))?{_GAP}*+$"
_SOS_ROW = re.compile(rf"^{_GAP}*+(?:0x)?[\da-fA-F`]{{6,17}}+{_GAP}++{_FIGURES_AND_NAME}", re.MULTILINE)
_GCDUMP_ROW = re.compile(rf"^{_GAP}*+{_FIGURES_AND_NAME}", re.MULTILINE)
_SOS_END = re.compile(rf"^{_GAP}*+(?:Total{_GAP}++({_NUMBER}){_GAP}++objects|Fragmented blocks)", re.I | re.M)
_GCDUMP_TOTAL = re.compile(rf"^{_GAP}*+({_NUMBER}){_GAP}++GC{_GAP}Heap{_GAP}(bytes|objects)", re.I | re.M)
_GCDUMP_MODULE = re.compile(r"\s\[([^\[\]]+?)(?:\.ni)?(?:\.dll|\.exe)?\]$", re.IGNORECASE)
_GCDUMP_SIZE_CLASS = re.compile(r"\s\(Bytes\s>\s\w+\)$")
_GCDUMP_RANK, _GCDUMP_ANGLES = re.compile(r"<(,+)>"), re.compile(r"\[\](?=\w)")
_FILLER = re.compile(r"[-=\s.\u2026]*")
_START_OF_A_ROW = re.compile(rf"\s*+(?:[\da-fA-F`]{{6,17}}|{_NUMBER})\s++\d")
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
    place = Location(str(path))
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(limits.HISTOGRAM_BYTES + 1)
    except OSError as error:
        raise unreadable(path, error) from None
    except UnicodeDecodeError:
        raise InputError.of("is not UTF-8 text", f"{_HOW}, saved as UTF-8", place) from None
    if len(text) > limits.HISTOGRAM_BYTES:
        raise InputError.of(f"is larger than the limit of {limits.HISTOGRAM_BYTES >> 20} MB", _HOW, place)
    return _Reader(text, str(path)).histogram()


class _Reader:
    def __init__(self, text: str, file: str) -> None:
        self._text = text
        self._file = file

    def histogram(self) -> Histogram:
        heading = _HEADING.search(self._text)
        start = heading.end() if heading else 0
        if second := heading and _HEADING.search(self._text, start):
            raise self._error(second.start(), "a second histogram starts here", "keep one to a file")
        is_sos = heading[1] if heading else _SOS_ROW.search(self._text)
        found = self._from_sos(start) if is_sos else self._from_gcdump(start, heading is not None)
        if not found.tallies:
            raise InputError.of("holds no heap histogram", _HOW, Location(self._file))
        return found

    def _from_sos(self, start: int) -> Histogram:
        end = _SOS_END.search(self._text, start)
        tallies, objects = [], 0
        for row, count, size, name in self._rows(_SOS_ROW, start, end.start() if end else None):
            objects += count
            if name != "Free":
                tallies.append(Tally(name, count, size))
                if size < count * _SMALLEST_OBJECT:
                    raise self._error(row.start(), f"{count:,} objects cannot take {size:,} bytes", _HOW)
        stated = _number(end[1]) if end and end[1] else objects
        if end and stated < objects:
            message = f"the total is {stated:,} objects, but the rows add up to {objects:,}"
            raise self._error(end.start(), message, "remove any rows that were pasted twice")
        if end and (later := _SOS_ROW.search(self._text, end.end())) and end[1] and not self._is_fragment(later):
            raise self._error(later.start(), "a second histogram starts here", "keep one to a file")
        return Histogram(tallies, sum([each.bytes for each in tallies]), missing_objects=stated - objects)

    def _is_fragment(self, row: re.Match[str]) -> bool:
        return "Fragmented blocks" in self._text[: row.start()]

    def _from_gcdump(self, start: int, has_heading: bool) -> Histogram:
        tallies = []
        for _, size, count, name in self._rows(_GCDUMP_ROW, start, None):
            module = _GCDUMP_MODULE.search(name) if name.endswith("]") and not name.endswith("[]") else None
            name = name[: module.start()].rstrip() if module else name
            tallies.append(Tally(_as_the_runtime_has_it(name), count, count * size, module[1] if module else ""))
        if not (has_heading or any(each.assembly for each in tallies)):
            tallies = []  # any two columns of figures could be mistaken for these
        totals = {what.lower(): _number(figure) for figure, what in _GCDUMP_TOTAL.findall(self._text[:start])}
        return Histogram(tallies, totals.get("bytes") or sum([each.bytes for each in tallies]), is_from_gcdump=True)

    def _rows(
        self, pattern: re.Pattern[str], start: int, end: int | None
    ) -> Iterator[tuple[re.Match[str], int, int, str]]:
        """Prompts may stand around the table. Anything else within it is a row that was damaged on the way."""
        text, done = self._text, start
        for row in pattern.finditer(text, start, len(text) if end is None else end):
            if row.start() > done + 1:
                self._check_gap(done, row.start(), is_within=done > 0)
            done = row.end()
            first, second, name = row.groups("")
            yield row, _number(first), _number(second), name.rstrip()
        if done:
            self._check_gap(done, len(text) if end is None else end, is_within=end is not None)

    def _check_gap(self, start: int, end: int, is_within: bool) -> None:
        for line in self._text[start:end].split("\n"):
            if not _FILLER.fullmatch(line) and (is_within or _START_OF_A_ROW.match(line)):
                hint = "if the terminal wrapped long rows, send the tool's output to a file instead"
                raise self._error(start, f"`{line.strip()[:40]}` is not a row of the histogram", hint)
            start += len(line) + 1

    def _error(self, at: int, message: str, hint: str) -> InputError:
        return InputError.of(message, hint, Location(self._file, self._text.count("\n", 0, at) + 1))


def _number(text: str) -> int:
    return int(text if text.isdigit() else text.translate(_WITHOUT_SEPARATORS))


def _as_the_runtime_has_it(name: str) -> str:
    """The tool adds a size class, and its rewriting of generics also turns `[,]` into `<,>` and `<>c` into `[]c`."""
    if name.endswith(")"):
        name = _GCDUMP_SIZE_CLASS.sub("", name)
    if "<," in name:
        name = _GCDUMP_RANK.sub(r"[\1]", name)
    return _GCDUMP_ANGLES.sub("<>", name) if "[]" in name else name
