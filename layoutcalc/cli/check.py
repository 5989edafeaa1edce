"""`layoutcalc check`."""

from collections.abc import Callable
from functools import partial
from itertools import product
from pathlib import Path

import click

from layoutcalc.cli import options
from layoutcalc.cli.options import Paths, Request, Strings
from layoutcalc.cli.output import Destination, destination, emit, finish, note, print_lines, screen, working
from layoutcalc.model.c_setup import CSetup
from layoutcalc.model.errors import InputError
from layoutcalc.model.spellings import platform_names
from layoutcalc.render import coverage, findings
from layoutcalc.render.terminal import count, name_platforms
from layoutcalc.sources.inputs import Loader, Settings
from layoutcalc.workflows.gate import Outcome, Yardsticks, check
from layoutcalc.workflows.session import Choice, Session


@click.command("check", short_help="A CI gate: expectations, baselines, C headers, shaders.")
@options.inputs()
@partial(options.selection, lazily=True)
@click.option("--baseline", type=options.PATH, metavar="FILE", help="Fail on drift from this file.")
@click.option("--update", is_flag=True, help="Write this run's types into the baseline instead.")
@click.option("--drop", "dropped", multiple=True, metavar="NAME", help="With --update: remove a target or runtime.")
@click.option("--header", "headers", multiple=True, type=options.PATH, metavar="FILE.h", help="Compare with C.")
@click.option("--library", "libraries", multiple=True, type=options.PATH, metavar="FILE", help="Must export imports.")
@click.option("--shader", "shaders", multiple=True, type=options.PATH, metavar="FILE.spv", help="Compare with buffers.")
@click.option("-I", "--include-dir", "folders", multiple=True, type=options.PATH, metavar="FOLDER", help="For C.")
@click.option("-D", "--define", "defines", multiple=True, metavar="NAME[=VALUE]", help="For C.")
@click.option("--cflag", "flags", multiple=True, metavar="FLAG", help="Any other flag for the C compiler.")
@click.option("--cc", metavar="PROGRAM", help="The C compiler, which must be a clang.")
@options.formats("text", "json", "github", "junit", "waivers")
@options.output
def command(
    inputs: Paths,
    request: Callable[[], Request],
    baseline: Path | None,
    update: bool,
    dropped: Strings,
    headers: Paths,
    libraries: Paths,
    shaders: Paths,
    folders: Paths,
    defines: Strings,
    flags: Strings,
    cc: str | None,
    output_format: str,
    output: Path | None,
) -> None:
    """Fail when a type misses an [expect] table, drifts from a baseline, differs from C or a shader, or cannot load.

    The format `waivers` prints a [waive] table for today's findings.

    \b
    Examples:
      layoutcalc check specs/win32.toml
      layoutcalc check Game.dll --baseline base.toml --update --target all
      layoutcalc check Game.dll --baseline base.toml --format github
      layoutcalc check Interop.dll --header native.h -I include --target all
    """
    c = CSetup(headers=headers, include_dirs=folders, defines=defines, flags=flags, libraries=libraries, compiler=cc)
    session, asked = Session(Loader(), []), Request(Choice(), Settings(), None)
    try:
        asked = request()
        _check_options(baseline, update, dropped)
        yardsticks = Yardsticks(
            baseline=baseline,
            update=update,
            dropped=_platforms(dropped),
            c=c if c != CSetup() else None,
            shaders=shaders,
        )
        with working("Reading"):
            session = Session.open(inputs, asked.settings, asked.vector_width)
    except InputError as error:
        session.problems += error.problems
        yardsticks = Yardsticks()
    session.has_read([*inputs, *asked.settings.references, *headers, *libraries, *shaders, *filter(None, [baseline])])
    if output:
        Destination(output, session).refuse_if_precious()  # before an update, as well as before the output itself
    with working("Checking"):
        outcome = check(session, asked.choice, yardsticks)
    _print(outcome, session, output_format, destination(output, session))
    _summarize(outcome, session, baseline if update else None)
    finish(session, findings=bool(outcome.findings))


def _check_options(baseline: Path | None, update: bool, dropped: Strings) -> None:
    if update and not baseline:
        raise InputError.of("--update needs --baseline FILE")
    if dropped and not update:
        raise InputError.of("--drop needs --update")


def _platforms(words: Strings) -> list[tuple[str, ...]]:
    """For each word, all that it may mean: a target, a runtime, or the two of them."""
    typed = (each.split() for word in words for each in word.split(",") if each.strip())
    return [tuple(map(" ".join, product(*map(platform_names, each)))) for each in typed]


def _print(outcome: Outcome, session: Session, output_format: str, output: Destination | None) -> None:
    failures = outcome.failures(session)
    if output_format == "text":
        print_lines(findings.as_text(failures if output else outcome.findings, screen(output)), output)
    elif output_format == "json":
        emit(findings.as_json(failures, outcome.waived, outcome.coverage, outcome.layouts, session.notes), output)
    elif output_format == "github":
        emit(findings.as_annotations(failures), output)
    elif output_format == "junit":
        emit(findings.as_junit(failures, outcome.coverage), output)
    else:
        emit(findings.as_waivers(outcome.findings), output)


def _summarize(outcome: Outcome, session: Session, updated: Path | None) -> None:
    for line in coverage.skipped_lines(outcome.coverage):
        note(line)
    if updated and (written := outcome.written):
        types = {key for entries in written.snapshots.values() for key in entries}
        note(f"wrote {updated}: {count(len(types), 'type')} on {name_platforms(list(written.snapshots))}")
    elif updated and outcome.coverage.cases:
        note(f"{updated} was not written, since it would lack types")
    if any(each.check == "baseline" for each in outcome.findings):
        note("if the change is intended, run the same command with --update")
    if outcome.findings or not (session.problems or updated):
        note(coverage.summary(outcome.coverage, len(outcome.findings)))
