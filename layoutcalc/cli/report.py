"""`layoutcalc report`."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import click

from layoutcalc.analysis.ranking import HEAP_SORT_KEYS, SORT_KEYS, Filter, heap_totals, rows_of, sort, totals
from layoutcalc.cli import options
from layoutcalc.cli.options import Paths, Request
from layoutcalc.cli.output import destination, emit, finish, print_lines, run_jobs, screen, working
from layoutcalc.render import report as render
from layoutcalc.workflows.choosing import Chooser
from layoutcalc.workflows.session import platforms_of

_FILE_FORMATS: dict[str, Callable[[render.Report], Iterable[str | bytes]]] = {
    "json": render.as_json,
    "csv": render.as_csv,
    "markdown": render.as_markdown,
}
_KINDS = ("struct", "class", "enum", "array")
_COUNT = click.IntRange(0)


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
        jobs = Chooser(session, request.choice).jobs()
    weighing, platforms = None, platforms_of(jobs)
    if heap is None:
        ranked = rows_of(run_jobs(session, jobs, progress=True), session.adviser, keeps_results=output_format == "html")
    else:
        from layoutcalc.workflows.reporting import weighted_rows

        with working("Weighing"):
            ranked, weighing, *platforms = weighted_rows(session, request.choice, jobs, heap)
    if (wanted := Filter(**filters)) != Filter():
        ranked = [each for each in ranked if wanted.passes(each.row)]
    sort(ranked, sort_by or ("heap_savings" if weighing else "savings"))
    rows = [each.row for each in ranked]
    sums = heap_totals(rows, weighing.bytes) if weighing else totals(rows)
    report = render.Report(ranked[:top], sums, platforms, weighing)
    if output_format == "text":
        print_lines(render.as_text(report, screen(output)), destination(output, session))
    elif output_format == "html":
        from layoutcalc.render.detail import Details
        from layoutcalc.render.html import as_html

        details = Details(review=session.review, suspended_size=session.suspended_size)
        emit(as_html(report, details, session.problems, list(session.notes)), destination(output, session))
    else:
        emit(_FILE_FORMATS[output_format](report), destination(output, session))
    finish(session)
