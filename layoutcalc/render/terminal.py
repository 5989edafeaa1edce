"""Plain text that fits a terminal. What users wrote is made harmless here, before any colour is added."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal

from msgspec import Struct

from layoutcalc.model.platforms import Platform

Tone = Literal["heading", "quiet", "bad", "good"]

_STYLES: dict[Tone, str] = {"heading": "bold", "quiet": "dim", "bad": "red", "good": "green"}
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def safe(text: str) -> str:
    """Control characters, which could move the cursor or start a line, are written as escapes."""
    return text if text.isprintable() else _UNSAFE.sub(lambda found: ascii(found[0])[1:-1], text)


def cell_width(text: str) -> int:
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun if number == 1 else noun + 's'}"


class Screen(Struct, frozen=True):
    width: int = 80
    colour: bool = False
    is_terminal: bool = False
    draws_lines: bool = False
    """Whether box-drawing characters may be used."""

    def line(self, text: str, tone: Tone | None = None) -> str:
        text = safe(text).rstrip()
        return self.painted(text, _STYLES[tone]) if tone and self.colour else text

    def painted(self, text: str, style: str, is_block: bool = False) -> str:
        """Takes text that is already safe, and a rich style. The terminal's own 16 colours suit any theme."""
        from rich.color import ColorSystem
        from rich.style import Style

        return Style.parse(f"black on {style}" if is_block else style).render(text, color_system=ColorSystem.STANDARD)

    def wrapped(self, lead: str, text: str, tone: Tone | None = None, indent: int | None = None) -> list[str]:
        """Text after a label, with later lines under its start. A long word is left whole."""
        if cell_width(lead + text) <= self.width:
            return [self.line(lead + text, tone)]
        line, *words = safe(text).split(" ")
        line, lines = lead + line, []
        for word in words:
            if cell_width(longer := f"{line} {word}") <= self.width:
                line = longer
            else:
                lines.append(self.line(line, tone))
                line = " " * (len(lead) if indent is None else indent) + word
        return [*lines, self.line(line, tone)]

    def table(self, heads: Sequence[str], rows: Iterable[Sequence[str]], right: Iterable[int] = ()) -> Iterator[str]:
        """Columns two spaces apart. Those in `right` are aligned right; the last may run on."""
        cells = [heads, *([safe(cell) for cell in row] for row in rows)]
        widths = [max(map(cell_width, column)) for column in zip(*cells, strict=True)]
        to_right = set(right)
        for number, row in enumerate(cells):
            padded = [
                " " * (width - cell_width(cell)) + cell if at in to_right else cell + " " * (width - cell_width(cell))
                for at, (cell, width) in enumerate(zip(row, widths, strict=True))
            ]
            yield self.line("  ".join(padded), None if number else "heading")


def name_platforms(platforms: Sequence[Platform]) -> str:
    """`linux-x64 net10.0`, or briefly for many: `win-x64, linux-x64 net10.0, net9.0; osx-x64 net10.0 (modelled)`."""
    targets: dict[tuple[bool, str], list[str]] = {}
    for platform in sorted(platforms, key=lambda each: not each.is_measured):
        targets.setdefault((platform.is_measured, platform.runtime.name), []).append(platform.target.name)
    runtimes: dict[tuple[bool, str], list[str]] = {}
    for (is_measured, runtime), names in targets.items():
        runtimes.setdefault((is_measured, ", ".join(dict.fromkeys(names))), []).append(runtime)
    return "; ".join(
        f"{names} {', '.join(each)}{'' if is_measured else ' (modelled)'}"
        for (is_measured, names), each in runtimes.items()
    )
