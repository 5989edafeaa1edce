"""Options that several commands share."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial, wraps
from pathlib import Path
from typing import Any, TypeVar

import click
from msgspec import Struct

from layoutcalc.model.errors import InputError
from layoutcalc.model.platforms import TARGETS, VECTOR_WIDTHS, vector_width_of
from layoutcalc.model.runtimes import RUNTIMES
from layoutcalc.sources.inputs import Settings
from layoutcalc.workflows.session import Choice, Session

Command = TypeVar("Command", bound=Callable[..., Any])
Strings = Sequence[str]
Paths = Sequence[Path]

PATH = click.Path(path_type=Path, readable=False)


def _platform_option(name: str, known: Iterable[str], default: str) -> Callable[[Command], Command]:
    return click.option(
        f"--{name}",
        f"{name}s",
        multiple=True,
        metavar="NAMES",
        shell_complete=lambda _context, _option, typed: [each for each in (*known, "all") if each.startswith(typed)],
        help=f"{', '.join(known)}, or all. Repeat it or use commas. Default: {default}.",
    )


def _name_value_pairs(words: Strings) -> dict[str, str]:
    pairs = [word.partition("=") for word in words]
    for name, equals, _ in pairs:
        if not (equals and name.strip()):
            raise InputError.of(f"`{name}{equals}` is no --property", "write it as NAME=VALUE")
    return {name.strip(): value for name, _, value in pairs}


_target = _platform_option("target", TARGETS, "the input's, else this machine")
_runtime = _platform_option("runtime", RUNTIMES, "the input's, else net10.0")
_reference = click.option(
    "--reference",
    "references",
    multiple=True,
    type=PATH,
    help="An assembly or folder to search for types that the input uses.",
)
_patterns = click.option(
    "--type",
    "patterns",
    multiple=True,
    metavar="PATTERN",
    help="A name, a glob, or a closed generic such as 'Pair<int, Guid>'. Repeatable.",
)
_excluded = click.option("--exclude", "excluded", multiple=True, metavar="PATTERN", help="The opposite of --type.")
_vector_width = click.option(
    "--vector-width",
    metavar="|".join(map(str, VECTOR_WIDTHS)),
    help="The bits of Vector<T> on x86 and x64. Default: 256; 128 under Native AOT.",
)
_configuration = click.option("--configuration", metavar="NAME", help="For C# projects. Default: Release.")
_properties = click.option(
    "--property",
    "properties",
    multiple=True,
    metavar="NAME=VALUE",
    help="An MSBuild property, for C# projects. Repeatable.",
)
output = click.option("--output", "-o", type=PATH, help="Write to this file, not to standard output.")


def inputs(required: bool = True) -> Callable[[Command], Command]:
    return click.argument("inputs", nargs=-1, required=required, type=PATH, metavar="INPUT...")


class Request(Struct):
    """The options that say how inputs are read, and which of their types are wanted on which platforms."""

    choice: Choice
    settings: Settings
    vector_width: int | None

    def open(self, inputs: Paths) -> Session:
        """Carries on past bad files, as long as one is good."""
        session = Session.open(inputs, self.settings, self.vector_width)
        if not session.sources:
            raise InputError(*session.problems)
        return session

    def open_all(self, inputs: Paths) -> Session:
        session = self.open(inputs)
        if session.problems:
            raise InputError(*session.problems)
        return session


def _request(given: dict[str, Any]) -> Request:
    choice = Choice.of(**{name: given.get(name, ()) for name in Choice.__struct_fields__})
    properties = _name_value_pairs(given["properties"])
    settings = Settings(references=given["references"], configuration=given["configuration"], properties=properties)
    return Request(choice, settings, vector_width_of(given["vector_width"]))


def platforms(command: Callable[..., None], *, lazily: bool = False) -> Callable[..., None]:
    """Gives the command a `request` or, `lazily`, a function that makes one and may raise InputError."""

    @wraps(command)
    def with_request(**given: Any) -> None:
        names = (*Choice.__struct_fields__, *Settings.__struct_fields__, "vector_width")
        make = partial(_request, {name: given.pop(name) for name in names if name in given})
        command(request=make if lazily else make(), **given)

    for option in (_properties, _configuration, _reference, _vector_width, _runtime, _target):
        option(with_request)
    return with_request


def selection(command: Callable[..., None], *, lazily: bool = False) -> Callable[..., None]:
    """As `platforms`, and with a choice of types."""
    return _patterns(_excluded(platforms(command, lazily=lazily)))


def formats(*names: str) -> Callable[[Command], Command]:
    choice = click.Choice(names, case_sensitive=False)
    return click.option("--format", "output_format", type=choice, default=names[0], help=f"Default: {names[0]}.")
