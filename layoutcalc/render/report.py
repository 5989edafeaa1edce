"""The report as text, JSON, CSV and Markdown."""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache, partial
from operator import attrgetter, itemgetter
from types import SimpleNamespace
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import astuple, replace

from layoutcalc.analysis.ranking import HeapRow, HeapTotals, Ranked, Row, Totals
from layoutcalc.model.names import display_name
from layoutcalc.model.platforms import Place, Platform
from layoutcalc.render.json import document
from layoutcalc.render.terminal import Screen, cell_width, count, name_platforms, safe

if TYPE_CHECKING:
    from layoutcalc.analysis.weighing import Weighing
    from layoutcalc.render.heap_report import Section

_HEADS = ("size", "heap", "native", "padding", "saves", "blittable")
_HEAP_HEADS = ("objects", "bytes", "saves", "size")
_MARKDOWN = re.compile(r"[\\`*\[\]<>|~&$@#!:]|(?<![^\W_])_|_(?![^\W_])|(?<=www)\.")
_RISK = "A saving in brackets moves bytes that native code or stored data may rely on."
_DEEPEST_REMARK = 24
_BLITTABLE = {True: "yes", False: "no", None: "-"}
_csv_line = csv.writer(SimpleNamespace(write=str), lineterminator="\n").writerow
"""`writerow` gives back what `write` does."""


class Report(Struct):
    ranked: Sequence[Ranked]
    totals: Totals
    """Of every row that passed the filters, whether or not `--top` shows it."""
    platforms: Sequence[Platform]
    heap: "Weighing | None" = None

    def summary(self) -> list[str]:
        totals = self.totals
        noun = "layout" if len(self.platforms) > 1 else "type"
        listed = sum([len(each.places) for each in self.ranked])
        which = "the first is" if listed == 1 else f"the first {listed:,} are"
        shown = f", of which {which} shown" if listed < totals.types else ""
        first = f"{count(totals.types, noun)}{f' on {name_platforms(self.platforms)}' if self.platforms else ''}{shown}"
        if self.heap and isinstance(totals, HeapTotals):
            from layoutcalc.render.heap_report import heap_summary

            return [first, *heap_summary(self.heap, totals)]
        share = f" ({totals.padding / totals.size:.1%})" if totals.size else ""
        return [
            first,
            f"{count(totals.size, 'byte')} of fields, {totals.padding:,} of them padding{share}",
            f"reordering fields would save {count(totals.savings, 'byte')} in {count(totals.types_with_savings, noun)}",
            f"{totals.blittable:,} blittable, {totals.problems:,} with problems",
        ]

    def sections(self) -> "list[Section]":
        """What follows the table of a weighted report."""
        if self.heap is None:
            return []
        from layoutcalc.render.heap_report import heap_sections

        return list(heap_sections(self.heap, self.ranked))

    @property
    def heads(self) -> Sequence[str]:
        return _HEAP_HEADS if self.heap else _HEADS

    @property
    def has_risks(self) -> bool:
        risky = [each for each in self.ranked if each.row.changes and each.row.is_risky]
        return any(each.changes for each in risky) if self.heap else bool(risky)


def _figures(row: Row) -> tuple[object, ...]:
    if isinstance(row, HeapRow):
        about = "~" * row.estimated
        savings = f"{about * bool(row.heap_savings)}{row.heap_savings:,}"
        savings = f"({savings})" if row.is_risky and row.heap_savings else savings
        return f"{row.count:,}", f"{about}{row.heap_bytes:,}", savings, row.size or "-"
    saves = f"({row.savings})" if row.savings and row.is_risky else row.savings
    return _with_dashes(row.size, row.heap_size, row.native_size, row.padding, saves, _BLITTABLE[row.blittable])


@lru_cache(maxsize=4096)
def _with_dashes(*figures: object) -> tuple[object, ...]:
    return tuple(["-" if each is None else each for each in figures])


def remark(ranked: Ranked) -> str:
    """The `words` of a row in text: which declarations to change, unless it is just the row's own."""
    if not ranked.changes or all(each.definition.name == ranked.row.name.rstrip("[,]") for each in ranked.changes):
        return ""
    from layoutcalc.render.advice import steps_for

    return " and ".join(steps_for(ranked.changes))


def _widths(report: Report) -> list[int]:
    rows = [each.row for each in report.ranked]
    if report.heap:
        columns = zip(report.heads, *map(_figures, rows))
        return [max([len(str(cell)) for cell in column]) for column in columns]
    widest = [max(filter(None, map(attrgetter(key), rows)), default=0) for key in ("heap_size", "native_size", "size")]
    return [max(len(head), len(str(max(widest)))) for head in report.heads]


def as_text(report: Report, screen: Screen) -> Iterator[str]:
    for line in report.summary():
        yield from screen.wrapped("", line, indent=2)
    if report.ranked:
        yield from _table(report, screen)
    if report.has_risks:
        yield from ("", *screen.wrapped("", _RISK))
    for title, remarks, code in report.sections():
        yield from ("", *screen.wrapped("", title, "heading"))
        yield from (line for each in remarks for line in screen.wrapped("  ", each, indent=4))
        yield from (screen.line(f"    {line}") for line in (["", *code] if code else ()))


def _table(report: Report, screen: Screen) -> Iterator[str]:
    """Gives all the lines of a row at once."""
    in_columns = cache((" ".join(f"%{width}s" for width in _widths(report)) + "  ").__mod__)
    homes = {(each.row.name, each.row.assembly) for each in report.ranked}
    namesakes = Counter(map(itemgetter(0), homes))
    has_platforms = len(report.platforms) > 1
    has_platform_column = has_platforms and not screen.is_terminal
    heading = in_columns(tuple(report.heads)) + (f"{'platform':<20}" if has_platform_column else "")
    yield from ("", screen.line(heading + "type", "heading"))
    wrapped = cache(lambda *text: "".join([f"\n{line}" for line in screen.wrapped(*text)]))
    indent = " " * min(len(heading) + 2, _DEEPEST_REMARK)
    labels = {each.place: f"{each!s:<20}" * has_platforms for each in report.platforms}
    where = cache(partial(_where, report.platforms))
    for each in report.ranked:
        row = each.row
        name = safe(display_name(f"{row.name} in {row.assembly}" if namesakes[row.name] > 1 else row.name))
        figures, below = in_columns(_figures(row)), ""
        if each.words:
            below += wrapped(indent, each.words, "quiet")
        if row.problem:
            below += wrapped("    ", row.problem, "bad")
        if screen.is_terminal:  # which has no room for both a platform and a name
            platforms = wrapped(indent, where(*each.places), "quiet") if has_platforms else ""
            yield figures + _fitted(name, screen.width - len(figures)) + platforms + below
        else:
            yield figures + f"{name}{below}\n{figures}".join(map(labels.__getitem__, each.places)) + name + below


def _where(platforms: Sequence[Platform], *places: Place) -> str:
    return f"on {name_platforms([each for each in platforms if each.place in places])}"


def _fitted(name: str, room: int) -> str:
    """On a terminal a long name loses the start of its namespace."""
    return name if cell_width(name) <= max(room, 16) else f"...{name[3 - max(room, 16) :]}"


def as_json(report: Report) -> Iterator[bytes]:
    head: dict[str, object] = {"totals": report.totals}
    if report.heap:
        from layoutcalc.render.heap_report import heap_keys

        head["heap"] = heap_keys(report.heap, report.ranked)
    return document("types", (row for each in report.ranked for row in each.rows), **head)


def as_csv(report: Report) -> Iterator[str]:
    yield _csv_line((HeapRow if report.heap else Row).__struct_fields__)
    yield "".join(_lines(report))


def csv_lines(ranked: Ranked) -> list[str]:
    row = ranked.row
    texts = {"name": row.name, "assembly": row.assembly, "problem": row.problem, "fixed_because": row.fixed_because}
    texts["changes"] = " ".join(row.changes)
    harmless = replace(ranked, row=replace(row, **{key: text and _cell(text) for key, text in texts.items()}))
    return [
        _csv_line([str(cell).lower() if cell is True or cell is False else cell for cell in astuple(each)])
        for each in harmless.rows
    ]


def _lines(report: Report) -> Iterator[str]:
    """Where the `words` of a row are its line for each platform. `--top` may have left some of those out."""
    return (line for each in report.ranked for line in each.words[: len(each.places)])


def _cell(text: str) -> str:
    """A spreadsheet would run text that starts as a formula does."""
    text = safe(text)
    return f"'{text}" if text.lstrip()[:1] in ("=", "+", "-", "@") else text


def as_markdown(report: Report) -> Iterator[str]:
    yield from (f"- {line}\n" for line in report.summary())
    alignments = "--:|" * 4 if report.heap else f"{'--:|' * 5}---|"
    yield f"\n| type | platform | {' | '.join(report.heads)} | problem | change |\n|---|---|{alignments}---|---|\n"
    yield "".join(_lines(report))
    if report.has_risks:
        yield f"\n{_RISK}\n"
    for title, remarks_below, code in report.sections():
        yield f"\n### {_markdown(title)}\n\n"
        yield from (f"- {_markdown(each)}\n" for each in remarks_below)
        # No line of it can close the fence, since each is indented past where a fence may start.
        yield from ("\n```csharp\n", *(f"    {safe(line)}".rstrip() + "\n" for line in code), "```\n") if code else ()


def markdown_lines(ranked: Ranked) -> list[str]:
    row = ranked.row
    name, figures = _markdown(display_name(row.name)), " | ".join(map(str, _figures(row))).replace("~", "\\~")
    problem, change = (text and _markdown(text) for text in (row.problem or "", remark(ranked)))
    return [
        f"| {name} | {target} {runtime} | {figures} | {problem} | {change} |\n" for target, runtime, _ in ranked.places
    ]


def _markdown(text: str) -> str:
    return _MARKDOWN.sub(_escaped, safe(text))


def _escaped(found: re.Match[str]) -> str:
    return {"<": "&lt;", ">": "&gt;", "&": "&amp;"}.get(found[0]) or f"\\{found[0]}"
