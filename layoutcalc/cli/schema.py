"""`layoutcalc schema`."""

from pathlib import Path

import click

from layoutcalc.cli import options
from layoutcalc.cli.output import destination, emit
from layoutcalc.workflows.session import Session


@click.command("schema", short_help="The JSON Schema of spec files, for editors.")
@options.output
def command(output: Path | None) -> None:
    """Print the JSON Schema of specs and scenarios.

    An editor with Taplo or Even Better TOML then completes a file whose first line is `#:schema ./spec.schema.json`.

    \b
    Example:
      layoutcalc schema -o spec.schema.json
    """
    from layoutcalc.export.json_schema import json_schema

    emit([json_schema()], destination(output, Session.open([])))
