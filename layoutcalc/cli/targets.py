"""`layoutcalc targets`."""

import click

from layoutcalc.cli import options
from layoutcalc.cli.output import emit, print_lines, screen
from layoutcalc.model.platforms import TARGETS, Platform, choose_platforms, host_target
from layoutcalc.model.runtimes import RUNTIMES
from layoutcalc.render.json import document


@click.command("targets", short_help="Platforms, and the evidence for each.")
@options.formats("text", "json")
def command(form: str) -> None:
    """List the platforms, and say which are measured and which are modelled.

    \b
    Example:
      layoutcalc targets --format json
    """
    if form == "json":
        entries = (
            {
                "target": each.target.name,
                "runtime": each.runtime.name,
                "pointer_size": each.target.pointer,
                "evidence": _evidence(each),
            }
            for each in choose_platforms(["all"], ["all"])
        )
        emit(document("platforms", entries))
        return
    width = max(map(len, TARGETS))
    print_lines(
        " ".join(f"{cell:<{8 if at else width + 1}}" for at, cell in enumerate(row)).rstrip()
        for row in [
            ["", *RUNTIMES],
            *([name, *(_evidence(Platform(it, each)) for each in RUNTIMES.values())] for name, it in TARGETS.items()),
        ]
    )
    host = host_target()
    legend = {
        "measured": "the tests hold every rule to recordings from that runtime",
        "modelled": "the rules of its nearest relatives; `layoutcalc verify` can confirm them",
        "-": "does not exist, or its rules are not established",
    }
    print_lines(["", *(line for key, text in legend.items() for line in screen().wrapped(f"{key:<10}", text))])
    if host:
        print_lines(["", f"This machine is {host.name}."])


def _evidence(platform: Platform) -> str:
    return "-" if not platform.exists else "measured" if platform.is_measured else "modelled"
