"""The `layoutcalc` program: finds the command, and turns errors into messages and exit codes."""

import errno
import gc
import io
import os
import sys
from importlib import import_module
from typing import Any, NoReturn

import click

from layoutcalc import __version__
from layoutcalc.cli.output import BAD_INPUT, print_problems
from layoutcalc.model.errors import InputError, Problem, did_you_mean

_COMMANDS = ("show", "check", "report", "diff", "alloc", "simulate", "export", "verify", "targets", "schema")
_INTERRUPTED, _PIPE_CLOSED = 130, 141


class _Commands(click.Group):
    """Imports only the command that is run."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        command: click.Command = import_module(f"layoutcalc.cli.{cmd_name}").command
        return command

    def resolve_command(self, ctx: click.Context, args: list[str]) -> Any:
        if args[0] not in _COMMANDS and not ctx.resilient_parsing and not args[0].startswith("-"):
            hint = did_you_mean(args[0], _COMMANDS, f"the commands are {', '.join(_COMMANDS)}")
            raise InputError.of(f"unknown command `{args[0]}`", hint)
        return super().resolve_command(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except InputError as error:
            print_problems(error.problems)
            ctx.exit(BAD_INPUT)
        except KeyboardInterrupt:
            ctx.exit(_INTERRUPTED)
        except OSError as error:
            if _is_closed_pipe(error):
                # Python would flush the closed pipe again on the way out, and complain.
                os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
                ctx.exit(_PIPE_CLOSED)
            print_problems([Problem(f"{error.filename or 'output'}: {error.strerror}")])
            ctx.exit(BAD_INPUT)
        except MemoryError:
            print_problems([Problem("out of memory", "split the input, or narrow it with --type")])
            ctx.exit(BAD_INPUT)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, message="layoutcalc %(version)s")
def main() -> None:
    """Exact managed, marshaled and heap layouts of .NET types, without running .NET.

    An INPUT is C# source, a project, a solution, an assembly, a package, a TOML spec or a folder. The exit status is 0
    when all is well, 1 when a check fails or a difference is found, and 2 for bad input.

    \b
    Examples:
      layoutcalc show Game.csproj --type Particle
      layoutcalc diff Game.dll --target win-x64,win-x86
      layoutcalc check Game.dll --baseline layouts.baseline.toml
      layoutcalc alloc 'Dictionary<int, long>(3000)'
    """


def run() -> NoReturn:
    gc.disable()  # a command builds one large graph and exits, so collecting only costs time
    # A stream that the caller has closed is None.
    sys.stdout, sys.stderr = (each or io.TextIOWrapper(io.FileIO(os.devnull, "w")) for each in (sys.stdout, sys.stderr))
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        # On Windows click would expand the `*` of a --type pattern against file names.
        main.main(prog_name="layoutcalc", windows_expand_args=False)
    except SystemExit as leaving:
        _skip_freeing(leaving)
        raise


def _is_closed_pipe(error: OSError) -> bool:
    is_windows_way = os.name == "nt" and error.errno == errno.EINVAL and error.filename is None
    return isinstance(error, BrokenPipeError) or is_windows_way


def _skip_freeing(leaving: SystemExit) -> None:
    """The traceback holds that graph. In a frozen cycle it is never freed, which saves a tenth of a large run."""
    leaving.__dict__["cycle"] = leaving
    gc.freeze()
