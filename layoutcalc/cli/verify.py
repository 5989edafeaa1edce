"""`layoutcalc verify`."""

from pathlib import Path

import click

from layoutcalc.cli import options
from layoutcalc.cli.options import Paths, Request
from layoutcalc.cli.output import emit, finish, print_lines, screen
from layoutcalc.render import verification as render
from layoutcalc.workflows.verification import verify


@click.command("verify", short_help="Our answers against the .NET installed here.")
@options.inputs()
@options.selection
@click.option("--dotnet-root", type=options.PATH, help="A .NET installation to prefer, such as the x86 one.")
@options.formats("text", "json")
def command(
    inputs: Paths,
    request: Request,
    dotnet_root: Path | None,
    output_format: str,
) -> None:
    """Compare every size and offset with what the runtime installed here says.

    It loads a copy of each assembly, with its static constructors and module initializer removed, and runs none of
    its code. It needs a .NET SDK, but no network and no NuGet. The target is that of the installed runtime.

    \b
    Examples:
      layoutcalc verify Game.dll
      layoutcalc verify specs/win32.toml --runtime net8.0
    """
    session = request.open(inputs)
    verified = verify(session, request.choice, dotnet_root, request.settings.references)
    if output_format == "json":
        emit(render.as_json(verified))
    else:
        print_lines(render.as_text(verified, screen()))
    verdicts = {each.verdict for each in verified}
    finish(session, findings="differs" in verdicts or "agrees" not in verdicts)
