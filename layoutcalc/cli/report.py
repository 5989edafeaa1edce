"""`layoutcalc report`."""

from collections.abc import Callable, Iterable
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import click

from layoutcalc.analysis.ranking import (
    HEAP_SORT_KEYS,
    SORT_KEYS,
    Filter,
    Ranked,
    Ranker,
    first_rows,
    heap_totals,
    sort,
    totals,
    worded,
)
from layoutcalc.cli import options
from layoutcalc.cli.options import Paths, Request
from layoutcalc.cli.output import destination, emit, finish, print_lines, screen, with_progress, working
from layoutcalc.render import report as render
from layoutcalc.workflows.choosing import Chooser
from layoutcalc.workflows.piecework import Piecework
from layoutcalc.workflows.session import Choice, Session

_FILE_FORMATS: dict[str, Callable[[render.Report], Iterable[str | bytes]]] = {
    "json": render.as_json,
    "csv": render.as_csv,
    "markdown": render.as_markdown,
}
_WORDS: dict[str, Callable[[Ranked], object]] = {"csv": render.csv_lines, "markdown": render.markdown_lines}
_KINDS = ("struct", "class", "enum", "array")
_COUNT = click.IntRange(0)


class _Order(NamedTuple):
    wanted: Filter
    key: str
    top: int | None

    def first_of(self, ranked: list[Ranked]) -> list[Ranked]:
        sort(ranked, self.key)
        return ranked if self.top is None else first_rows(ranked, self.top)


@click.command("report", short_help="Many types, a row each, ranked.")
@options.inputs()
@options.selection
@click.option(
    "--heap", type=options.PATH, metavar="FILE", help="Weight the rows by `dumpheap -stat` or `dotnet-gcdump report`."
)
@click.option(
    "--sort",
    "sort_by",
    type=click.Choice([*SORT_KEYS, *HEAP_SORT_KEYS], case_sensitive=False),
    metavar="KEY",
    help=f"{', '.join(SORT_KEYS)}; with --heap, {', '.join(HEAP_SORT_KEYS)}. Default: savings, or heap_savings.",
)
@click.option("--top", type=_COUNT, metavar="N", help="Only the first N rows. The totals still cover all.")
@click.option("--kind", "kinds", multiple=True, type=click.Choice(_KINDS, case_sensitive=False))
@click.option("--min-size", type=_COUNT, default=0, metavar="BYTES")
@click.option("--min-padding", type=_COUNT, default=0, metavar="BYTES")
@click.option("--min-savings", type=_COUNT, default=0, metavar="BYTES")
@click.option("--blittable/--not-blittable", default=None, help="Only types that are, or are not.")
@click.option("--problems", "only_problems", is_flag=True, help="Only types with a problem.")
@click.option("--no-generated", is_flag=True, help="Leave out closures, state machines and the like.")
@options.formats("text", *_FILE_FORMATS, "html")
@options.output
def command(
    inputs: Paths,
    request: Request,
    heap: Path | None,
    sort_by: str | None,
    top: int | None,
    output_format: str,
    output: Path | None,
    **filters: Any,
) -> None:
    """Rank types by size, by padding, or by the bytes that a better field order would save.

    \b
    Examples:
      layoutcalc report bin/Release/net10.0 --top 20
      layoutcalc report Game.dll --kind struct --min-size 64 --sort size
      layoutcalc report Game.dll --heap dumpheap.txt --top 20
      layoutcalc report Game.dll --format html -o layouts.html
    """
    if sort_by in HEAP_SORT_KEYS and heap is None:
        raise click.UsageError(f"--sort {sort_by} needs --heap.")
    with working("Reading"):
        session = request.open(inputs)
    order = _Order(Filter(**filters), sort_by or ("heap_savings" if heap else "savings"), top)
    if heap:
        report = _weighted(session, request.choice, heap, order, output_format)
    else:
        report = _unweighted(session, request.choice, order, output_format)
    if output_format == "text":
        print_lines(render.as_text(report, screen(output)), destination(output, session))
    elif output_format == "html":
        from layoutcalc.render.html import as_html

        emit(as_html(report, session.problems, list(session.notes)), destination(output, session))
    else:
        emit(_FILE_FORMATS[output_format](report), destination(output, session))
    finish(session)


def _unweighted(session: Session, choice: Choice, order: _Order, output_format: str) -> render.Report:
    with working("Reading"):
        parts = Chooser(session, choice).parts()
    ranker, words = Ranker(session.adviser), _wording(output_format, session)
    rows_of = ranker.apart if output_format == "html" else ranker.together
    work = Piecework(session, parts, lambda results: worded(order.wanted.passing(rows_of(results)), words))
    ranked = list(chain.from_iterable(with_progress(work)))
    return render.Report(order.first_of(ranked), totals(ranked), work.platforms)


def _weighted(session: Session, choice: Choice, heap: Path, order: _Order, output_format: str) -> render.Report:
    from layoutcalc.workflows.reporting import weighted_rows

    with working("Weighing"):
        ranked, weighing, platform = weighted_rows(session, choice, Chooser(session, choice).jobs(), heap)
    ranked, words = order.wanted.passing(ranked), _wording(output_format, session)
    shown = order.first_of(ranked)
    for each in shown:
        each.words = words(each)
    return render.Report(shown, heap_totals(ranked, weighing.bytes), [platform], weighing)


def _wording(output_format: str, session: Session) -> Callable[[Ranked], object]:
    if output_format != "html":
        return _WORDS.get(output_format, render.remark)
    from layoutcalc.render.detail import Details
    from layoutcalc.render.html import detail_of

    return partial(detail_of, Details(review=session.review, suspended_size=session.suspended_size))
