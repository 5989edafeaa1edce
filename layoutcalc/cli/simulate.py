"""`layoutcalc simulate`."""

from pathlib import Path

import click

from layoutcalc.cli import options
from layoutcalc.cli.options import Request
from layoutcalc.cli.output import emit, finish, print_lines, screen
from layoutcalc.heap.sizes import HeapSizes
from layoutcalc.render import scenario as render
from layoutcalc.simulator.program import Scenario
from layoutcalc.simulator.runner import Simulation
from layoutcalc.sources.inputs import Loader
from layoutcalc.workflows.session import Session


@click.command("simulate", short_help="Stack, heaps and collections, step by step.")
@click.argument("path", type=options.PATH, metavar="SCENARIO")
@click.option("--brief", is_flag=True, help="Draw memory only at the end.")
@options.platforms
@options.formats("text", "json")
def command(path: Path, brief: bool, request: Request, output_format: str) -> None:
    """Run a scenario of C# statements, and draw where everything lives after each one.

    The exit status is 1 if one of its assertions fails or it throws.

    \b
    Examples:
      layoutcalc simulate specs/scenarios/boxing.toml
      layoutcalc simulate specs/scenarios/generations.toml --brief --target win-x86
    """
    loader = Loader(request.settings)
    scenario = Scenario(path, loader)
    session = Session(loader, [scenario.source], request.vector_width)
    simulations = [
        Simulation(scenario, HeapSizes(session.calculator(platform), scenario.settings.loh_threshold), draws=not brief)
        for platform in session.platforms(scenario.source.home, request.choice)
    ]
    if output_format == "json":
        emit(render.as_json(simulations))
    else:
        for number, simulation in enumerate(simulations):
            if number:
                print_lines([""])
            print_lines(render.as_text(simulation, screen()))
    finish(session, findings=any(each.failures for each in simulations))
