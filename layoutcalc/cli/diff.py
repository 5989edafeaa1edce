"""`layoutcalc diff`."""

from pathlib import Path

import click

from layoutcalc.cli import options
from layoutcalc.cli.options import Request
from layoutcalc.cli.output import emit, finish, note, print_lines, screen, working
from layoutcalc.render import differences as render
from layoutcalc.render.terminal import count, name_platforms
from layoutcalc.workflows.comparison import compare


@click.command("diff", short_help="What differs between two inputs, or two platforms.")
@click.argument("old", type=options.PATH, required=False, metavar="OLD")
@click.argument("new", type=options.PATH, required=False)
@options.selection
@options.formats("text", "json")
def command(
    old: Path | None,
    new: Path | None,
    request: Request,
    output_format: str,
) -> None:
    """Print what differs, field by field: between two inputs, or for one input from the first platform to the others.

    \b
    Examples:
      layoutcalc diff v1/Game.dll v2/Game.dll
      layoutcalc diff Game.dll --target win-x64,win-x86
      layoutcalc diff --type DateTimeOffset --runtime mono,net10.0
    """
    if not (old or request.choice.patterns):
        raise click.UsageError("Name an input, or a framework type with --type.")
    with working("Comparing"):
        loaded = [request.open_all([path]) for path in (old, new) if path] or [request.open([])]
        comparison = compare(loaded[0], loaded[1] if new else None, request.choice)
    if output_format == "json":
        emit(render.as_json(comparison.differences))
    else:
        print_lines(render.as_text(comparison.differences, screen()))
    if not comparison.differences:
        note(f"no differences in {count(comparison.types, 'type')} on {name_platforms(comparison.platforms)}")
    finish(*loaded, findings=bool(comparison.differences))
