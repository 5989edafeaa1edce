"""`layoutcalc check`."""

from pathlib import Path

import click

from layoutcalc.analysis.baseline import Baseline, read_baseline, write_baseline
from layoutcalc.analysis.findings import bad_input
from layoutcalc.api import Choice, Types, load_what_can_be
from layoutcalc.cli import options
from layoutcalc.cli.options import Paths, Strings
from layoutcalc.cli.output import emit, finish, note, print_lines, screen, write_file
from layoutcalc.model.errors import InputError, Location
from layoutcalc.render import findings
from layoutcalc.render.terminal import count, name_platforms
from layoutcalc.workflows.gate import Headers, Outcome, check


@click.command("check", short_help="A CI gate: expectations, baselines and C headers.")
@options.inputs()
@options.selection
@click.option("--baseline", "baseline_path", type=options.PATH, metavar="FILE", help="Fail on drift from this file.")
@click.option("--update", is_flag=True, help="Write the baseline instead.")
@click.option("--header", "headers", multiple=True, type=options.PATH, metavar="FILE.h", help="Compare with C.")
@click.option("-I", "--include-dir", "folders", multiple=True, metavar="FOLDER", help="For the C compiler.")
@click.option("-D", "--define", "defines", multiple=True, metavar="NAME[=VALUE]", help="For the C compiler.")
@click.option("--cflag", "flags", multiple=True, metavar="FLAG", help="Any other flag for the C compiler.")
@click.option("--cc", metavar="PROGRAM", help="The C compiler. Default: clang, else this machine's.")
@options.formats("text", "json", "github", "junit")
@options.output
def command(
    inputs: Paths,
    patterns: Strings,
    targets: Strings,
    runtimes: Strings,
    references: Paths,
    baseline_path: Path | None,
    update: bool,
    headers: Paths,
    folders: Strings,
    defines: Strings,
    flags: Strings,
    cc: str | None,
    output_format: str,
    output: Path | None,
) -> None:
    """Fail when a type misses an [expect] table, drifts from a baseline, differs from C, or cannot load.

    \b
    Examples:
      layoutcalc check specs/win32.toml
      layoutcalc check Game.dll --baseline base.toml --update --target all
      layoutcalc check Game.dll --baseline base.toml --format github
      layoutcalc check Interop.dll --header native.h -I include --target all
    """
    if update and not baseline_path:
        raise click.UsageError("--update needs --baseline FILE.")
    arguments = [*(f"-I{each}" for each in folders), *(f"-D{each}" for each in defines), *flags]
    if (arguments or cc) and not headers:
        raise click.UsageError("Options for the C compiler need --header FILE.h.")
    types = load_what_can_be(inputs, references)
    options.protect_inputs(output, types, baseline_path, *headers)
    outcome = Outcome([], [])
    if types.sources:
        baseline = _read(baseline_path, update) if baseline_path else None
        c_side = Headers(headers, cc, arguments) if headers else None
        outcome = check(types, Choice(patterns, targets, runtimes), baseline, update, c_side)
    if baseline_path and update:
        _write(outcome.baseline, baseline_path)
    _print(outcome, types, output_format, output)
    if outcome.findings or not (types.problems or update):
        _summarize(outcome)
    finish(types, findings=bool(outcome.findings))


def _read(path: Path, update: bool) -> Baseline | None:
    if path.exists() and path.stat().st_size:
        return read_baseline(path)
    if update:
        return None
    raise InputError.of("there is no baseline here yet", "write it with --update", Location(str(path)))


def _write(baseline: Baseline | None, path: Path) -> None:
    if baseline is None:
        note(f"{path} was not written, since it would lack types")
        return
    write_file(path, write_baseline(baseline).encode())
    names = {key for each in baseline.snapshots.values() for key in each}
    note(f"wrote {path}: {count(len(names), 'type')} on {name_platforms(list(baseline.snapshots))}")


def _print(outcome: Outcome, types: Types, output_format: str, output: Path | None) -> None:
    if output_format == "text":
        print_lines(findings.as_text(outcome.findings, screen(output)), output)
        return
    # A program that reads only this output must not take bad input for a pass.
    failures = [*map(bad_input, types.problems), *outcome.findings]
    if output_format == "json":
        emit(findings.as_json(failures, len(outcome.checked), types.notes), output)
    elif output_format == "github":
        emit(findings.as_annotations(failures), output)
    else:
        emit(findings.as_junit(failures, outcome.checked), output)


def _summarize(outcome: Outcome) -> None:
    if any(each.check == "baseline" for each in outcome.findings):
        note("if the change is intended, run the same command with --update")
    checked = count(len({each.type for each in outcome.checked}), "type")
    if outcome.checked:
        checked += f" on {name_platforms(list({each.platform: None for each in outcome.checked}))}"
    note(f"{count(len(outcome.findings), 'failure')} in {checked}" if outcome.findings else f"ok: {checked}")
