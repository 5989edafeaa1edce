"""`layoutcalc targets`."""

import click

from layoutcalc.cli import options
from layoutcalc.cli.output import emit, print_lines, screen
from layoutcalc.render import targets


@click.command("targets", short_help="Platforms, and the evidence for each.")
@options.formats("text", "json")
def command(output_format: str) -> None:
    """List the platforms, and say which are measured and which are modelled.

    \b
    Example:
      layoutcalc targets --format json
    """
    if output_format == "json":
        emit(targets.as_json())
    else:
        print_lines(targets.as_text(screen()))
