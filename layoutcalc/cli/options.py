"""Options that several commands share."""

import os
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, TypeVar

import click

from layoutcalc.api import Types, load_what_can_be
from layoutcalc.model.errors import InputError, Location
from layoutcalc.model.platforms import TARGETS, runtime_names, target_names
from layoutcalc.model.runtimes import RUNTIMES

Command = TypeVar("Command", bound=Callable[..., Any])
Strings = Sequence[str]
Paths = Sequence[Path]

PATH = click.Path(path_type=Path, readable=False)


def _platform_option(
    name: str, known: Iterable[str], check: Callable[[Strings], Strings], default: str
) -> Callable[[Command], Command]:
    return click.option(
        f"--{name}",
        f"{name}s",
        multiple=True,
        metavar="NAMES",
        callback=lambda _context, _option, words: check(words),
        shell_complete=lambda _context, _option, typed: [each for each in (*known, "all") if each.startswith(typed)],
        help=f"{', '.join(known)}, or all. Repeat it or use commas. Default: {default}.",
    )


target = _platform_option("target", TARGETS, target_names, "the spec's, else this machine")
runtime = _platform_option("runtime", RUNTIMES, runtime_names, "the spec's, else the assembly's, else net10.0")
reference = click.option(
    "--reference",
    "references",
    multiple=True,
    type=PATH,
    help="An assembly or folder to search for types that the input uses.",
)
patterns = click.option(
    "--type",
    "patterns",
    multiple=True,
    metavar="PATTERN",
    help="A name, a glob, or a closed generic such as 'Pair<int, Guid>'. Repeatable.",
)
output = click.option("--output", "-o", type=PATH, help="Write to this file, not to standard output.")


def inputs(required: bool = True) -> Callable[[Command], Command]:
    return click.argument("inputs", nargs=-1, required=required, type=PATH, metavar="INPUT...")


def selection(command: Command) -> Command:
    """Which types, on which platforms."""
    for option in (reference, runtime, target, patterns):
        command = option(command)
    return command


def formats(*names: str) -> Callable[[Command], Command]:
    choice = click.Choice(names, case_sensitive=False)
    return click.option("--format", "output_format", type=choice, default=names[0], help=f"Default: {names[0]}.")


def load_inputs(paths: Paths, references: Paths) -> Types:
    """Carries on past bad files, as long as one is good."""
    types = load_what_can_be(paths, references)
    if not types.sources:
        raise InputError(*types.problems)
    return types


def protect_inputs(output: Path | None, types: Types, *others: Path | None) -> None:
    """Refuses an --output that would replace a file that the command reads."""
    read = [library.path for source in types.sources for library in source.libraries]
    read += [Path(problem.location.file) for problem in types.problems if problem.location]
    if output and any(path and os.path.realpath(path) == os.path.realpath(output) for path in (*read, *others)):
        raise InputError.of("is one of the command's inputs", "give --output another name", Location(str(output)))
