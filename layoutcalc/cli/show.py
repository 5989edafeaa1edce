"""`layoutcalc show`."""

from functools import partial
from typing import Any, get_args

import click

from layoutcalc.cli import options
from layoutcalc.cli.options import Paths, Request
from layoutcalc.cli.output import emit, finish, note, print_paragraphs, screen, with_progress, working
from layoutcalc.model.expectations import GpuRules
from layoutcalc.workflows.choosing import Chooser
from layoutcalc.workflows.piecework import Piecework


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
        parts = Chooser(session, request.choice).parts()
    review, pack = session.review if optimize else None, partial(session.packed, gpu) if gpu else None
    work: Piecework[Any]
    if output_format == "json":
        from layoutcalc.render.json import TypeEntries, document_of_lines

        work = Piecework(session, parts, TypeEntries(session.suspended_size, review, pack).lines)
        emit(document_of_lines("types", with_progress(work, is_printed=True)))
    else:
        from layoutcalc.render.detail import Details
        from layoutcalc.render.layouts import LayoutText

        text = LayoutText(screen(), Details(depth, review, pack, session.suspended_size))
        work = Piecework(session, parts, text.of)
        print_paragraphs(with_progress(work, is_printed=True))
    if not work.platforms and not session.problems:
        note("there are no types to show; a generic needs its arguments, as in --type 'Pair<int, long>'")
    finish(session)
