"""`layoutcalc show`."""

import sys
from functools import partial
from typing import get_args

import click

from layoutcalc.cli import options
from layoutcalc.cli.options import Paths, Request
from layoutcalc.cli.output import emit, finish, note, print_lines, run_jobs, screen, working
from layoutcalc.model.expectations import GpuRules
from layoutcalc.workflows.choosing import Chooser


@click.command("show", short_help="Layouts, field by field.")
@options.inputs(required=False)
@options.selection
@click.option("--optimize", is_flag=True, help="Add the declarations that make each type smallest.")
@click.option(
    "--gpu",
    type=click.Choice(get_args(GpuRules), case_sensitive=False),
    metavar="RULES",
    help=f"Add where a shader expects each field: {', '.join(get_args(GpuRules))}.",
)
@click.option("--depth", type=click.IntRange(0), default=3, metavar="N", help="Nested structs to open. Default: 3.")
@options.formats("text", "json")
def command(
    inputs: Paths,
    request: Request,
    optimize: bool,
    gpu: str | None,
    depth: int,
    output_format: str,
) -> None:
    """Show how types lie in managed memory, on the heap, and when marshaled.

    In the byte map a letter is a field's byte, `.` is padding and `#` is an overlap. A framework type needs no INPUT.

    \b
    Examples:
      layoutcalc show specs/textbook.toml
      layoutcalc show Game.dll --type 'Game.Net.*' --target all
      layoutcalc show --type '(byte, long, DateTime?)'
    """
    if not (inputs or request.choice.patterns):
        raise click.UsageError("Name an INPUT, or a framework type with --type.")
    with working("Reading"):
        session = request.open(inputs)
        jobs = Chooser(session, request.choice).jobs()
    results, review = run_jobs(session, jobs, progress=not sys.stdout.isatty()), session.review if optimize else None
    pack = partial(session.packed, gpu) if gpu else None
    if output_format == "json":
        from layoutcalc.render.json import types_document

        emit(types_document(results, session.suspended_size, review, pack))
    else:
        from layoutcalc.render.detail import Details
        from layoutcalc.render.layouts import LayoutText

        print_lines(LayoutText(screen(), Details(depth, review, pack, session.suspended_size)).blocks(results))
    if not jobs and not session.problems:
        note("there are no types to show; a generic needs its arguments, as in --type 'Pair<int, long>'")
    finish(session)
