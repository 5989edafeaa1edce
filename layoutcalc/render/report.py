"""The report as text, JSON, CSV and Markdown."""

import csv
import io
import re
from collections.abc import Iterator, Sequence

from msgspec import Struct
from msgspec.structs import astuple

from layoutcalc.analysis.ranking import Ranked, Row, Totals
from layoutcalc.model.names import display_name
from layoutcalc.model.platforms import Platform
from layoutcalc.render.json import document
from layoutcalc.render.terminal import Screen, cell_width, count, name_platforms, safe

_HEADS = ("size", "heap", "native", "padding", "saves", "blittable")
_MARKDOWN = re.compile(r"[\\`*\[\]<>|~&$@#!:]|(?<![^\W_])_|_(?![^\W_])|(?<=www)\.")
_CONTRACT = "A saving in brackets would change a marshaled layout: maybe an interop contract."
_BLITTABLE = {True: "yes", False: "no", None: "-"}


class Report(Struct):
    ranked: Sequence[Ranked]
    totals: Totals
    """Of every row that passed the filters, whether or not `--top` shows it."""
    platforms: Sequence[Platform]

    def summary(self) -> list[str]:
        totals = self.totals
        share = f" ({totals.padding / totals.size:.1%})" if totals.size else ""
        noun = "layout" if len(self.platforms) > 1 else "type"
        shown = f", of which the first {len(self.ranked):,} are shown" if len(self.ranked) < totals.types else ""
        return [
            f"{count(totals.types, noun)}{f' on {name_platforms(self.platforms)}' if self.platforms else ''}{shown}",
            f"{count(totals.size, 'byte')} of fields, {totals.padding:,} of them padding{share}",
            f"reordering fields would save {count(totals.savings, 'byte')} in {count(totals.types_with_savings, noun)}",
            f"{totals.blittable:,} blittable, {totals.problems:,} with problems",
        ]


def _figures(row: Row) -> tuple[object, ...]:
    savings = f"({row.savings})" if row.interop_contract else row.savings
    figures = (row.size, row.heap_size, row.native_size, row.padding, savings)
    return (*["-" if each is None else each for each in figures], _BLITTABLE[row.blittable])


def as_text(report: Report, screen: Screen) -> Iterator[str]:
    for line in report.summary():
        yield from screen.wrapped("", line, indent=2)
    if not report.ranked:
        return
    rows = [each.row for each in report.ranked]
    widest = [max([getattr(row, key) or 0 for row in rows]) for key in ("heap_size", "native_size", "size")]
    digits = len(str(max(widest)))
    template = " ".join(f"%{max(len(head), digits)}s" for head in _HEADS) + "  "
    homes: dict[str, str] = {}
    for row in rows:
        homes[row.name] = row.assembly if homes.get(row.name, row.assembly) == row.assembly else ""
    has_platforms = len(report.platforms) > 1
    yield ""
    yield screen.line(template % _HEADS + (f"{'platform':<20}" if has_platforms else "") + "type", "heading")
    for row in rows:
        lead = template % _figures(row) + (f"{f'{row.target} {row.runtime}':<20}" if has_platforms else "")
        name = f"{row.name} in {row.assembly}" if homes[row.name] != row.assembly else row.name
        yield lead + _fitted(safe(display_name(name)), screen.width - len(lead) if screen.is_terminal else None)
        if row.problem:
            yield from screen.wrapped("    ", row.problem, "bad")
    if any(row.interop_contract for row in rows):
        yield from ("", *screen.wrapped("", _CONTRACT))


def _fitted(name: str, room: int | None) -> str:
    """On a terminal a long name loses the start of its namespace."""
    return name if room is None or cell_width(name) <= max(room, 16) else f"...{name[3 - max(room, 16) :]}"


def as_json(report: Report) -> Iterator[bytes]:
    return document("types", (each.row for each in report.ranked), totals=report.totals)


def as_csv(report: Report) -> Iterator[str]:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(Row.__struct_fields__)
    for each in report.ranked:
        name, assembly, *figures, problem = astuple(each.row)
        cells = [str(cell).lower() if cell is True or cell is False else cell for cell in figures]
        writer.writerow([_cell(name), _cell(assembly), *cells, _cell(problem or "")])
    yield text.getvalue()


def _cell(text: str) -> str:
    """A spreadsheet would run text that starts as a formula does."""
    text = safe(text)
    return f"'{text}" if text.lstrip()[:1] in ("=", "+", "-", "@") else text


def as_markdown(report: Report) -> Iterator[str]:
    yield from (f"- {line}\n" for line in report.summary())
    yield f"\n| type | platform | {' | '.join(_HEADS)} | problem |\n|---|---|{'--:|' * 5}---|---|\n"
    template = "| %s | %s %s " + "| %s " * 7 + "|\n"
    for each in report.ranked:
        row = each.row
        problem = _markdown(row.problem) if row.problem else ""
        yield template % (_markdown(display_name(row.name)), row.target, row.runtime, *_figures(row), problem)
    if any(each.row.interop_contract for each in report.ranked):
        yield f"\n{_CONTRACT}\n"


def _markdown(text: str) -> str:
    return _MARKDOWN.sub(_escaped, safe(text))


def _escaped(found: re.Match[str]) -> str:
    return {"<": "&lt;", ">": "&gt;", "&": "&amp;"}.get(found[0]) or f"\\{found[0]}"
