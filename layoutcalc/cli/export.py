"""`layoutcalc export`."""

from collections.abc import Sequence
from pathlib import Path

import click

from layoutcalc.cli import options
from layoutcalc.cli.options import Paths, Request
from layoutcalc.cli.output import destination, emit, finish, note
from layoutcalc.export.c_header import to_c
from layoutcalc.export.csharp import CSharpWriter
from layoutcalc.export.ctypes_module import to_ctypes
from layoutcalc.export.source import Exported
from layoutcalc.export.toml import to_toml
from layoutcalc.model.errors import InputError
from layoutcalc.model.layouts import TypeLayout
from layoutcalc.model.names import is_compiler_made, is_glob
from layoutcalc.model.platforms import Platform
from layoutcalc.model.types import TypeRef
from layoutcalc.workflows.choosing import Chooser
from layoutcalc.workflows.session import Job, platforms_of

_LANGUAGES = click.Choice(["toml", "csharp", "c", "ctypes"], case_sensitive=False)


@click.command("export", short_help="The same types as a spec, C#, C or ctypes.")
@options.inputs()
@click.option("--to", "language", type=_LANGUAGES, required=True, help="What to write.")
@options.selection
@options.output
def command(
    inputs: Paths,
    language: str,
    request: Request,
    output: Path | None,
) -> None:
    """Write types, and those that they need, as source.

    C and ctypes get the native layout and assert it. A type that cannot be expressed is named on standard error; the
    exit status is then 1 if --type named it or nothing else was written.

    \b
    Examples:
      layoutcalc export Game.dll --type Particle --to toml -o try.toml
      layoutcalc export Interop.dll --to c --target win-x64,linux-x64
    """
    session = request.open(inputs)
    jobs = Chooser(session, request.choice).jobs(with_generics=False)
    platforms = platforms_of(jobs)
    if not jobs:
        raise InputError(*session.problems) if session.problems else InputError.of("there are no types to export")
    declared = _declared(jobs, whole=not request.choice.patterns)
    if language == "toml":
        named_targets = request.choice.targets or [name for job in jobs for name in job.source.home.targets]
        exported = to_toml(declared, platforms, list(dict.fromkeys(named_targets)))
    elif language == "csharp":
        exported = CSharpWriter(declared, platforms[0]).write()
    else:
        exported = _native(language, {platform: session.run_on(jobs, platform) for platform in platforms})
    if session.problems:
        raise InputError(*session.problems)
    if exported.written:
        emit([exported.text], destination(output, session))
    for name, reason in exported.refused.items():
        note(f"not exported: {name}: {reason}")
    if not (exported.written or exported.refused):
        note("nothing was exported: framework types and enums need no declaration here")
    were_named = not all(map(is_glob, request.choice.patterns))
    finish(session, findings=not exported.written or bool(exported.refused and were_named))


def _declared(jobs: Sequence[Job], whole: bool) -> list[TypeRef]:
    """A whole file is exported with its generic types, which have no layout of their own to select them by."""
    types: list[TypeRef] = [type for job in jobs for type in job.types]
    for library in dict.fromkeys(job.library for job in jobs) if whole else ():
        types += [each for each in library.open_generics() if not is_compiler_made(each.name)]
    return types


def _native(language: str, results: dict[Platform, list[TypeLayout]]) -> Exported:
    if language == "c":
        return to_c(results)
    if len(results) > 1:
        raise InputError.of("a ctypes module is for one platform", "name one --target and one --runtime")
    ((platform, layouts),) = results.items()
    return to_ctypes(layouts, platform)
