"""`layoutcalc check`."""

from pathlib import Path

import click

from layoutcalc.analysis.baseline import Baseline, read_baseline, write_baseline
from layoutcalc.cli import options
from layoutcalc.cli.options import Paths, Strings
from layoutcalc.cli.output import emit, finish, note, print_lines, screen, write_file
from layoutcalc.gate import Gate
from layoutcalc.model.errors import Failure, InputError, Location
from layoutcalc.render import findings
from layoutcalc.render.terminal import count, name_platforms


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
    form: str,
    output: Path | None,
) -> None:
    """Fail when a type misses an [expect] table, drifts from a baseline, differs from C, or cannot load.

    \b
    Examples:
      layoutcalc check specs/win32.toml
      layoutcalc check Game.dll --baseline layouts.toml --update --target all
      layoutcalc check Game.dll --baseline layouts.toml --format github
      layoutcalc check Interop.dll --header native.h -I include --target all
    """
    if update and not baseline_path:
        raise click.UsageError("--update needs --baseline FILE.")
    types = options.load_inputs(inputs, references)
    baseline = _read(baseline_path, update) if baseline_path else None
    gate = Gate(types, patterns, targets, runtimes, baseline)
    gate.check_types(every_type_counts=baseline_path is not None, has_header=bool(headers))
    if headers:
        _check_headers(
            gate, headers, cc, [*(f"-I{each}" for each in folders), *(f"-D{each}" for each in defines), *flags]
        )
    if baseline_path and update:
        _update(gate, baseline_path, is_input_whole=not types.problems)
    elif baseline:
        gate.check_baseline(baseline)
    gate.findings = list(dict.fromkeys(gate.findings))
    _print(gate, form, output)
    if any(each.check == "baseline" for each in gate.findings):
        note("if the change is intended, run the same command with --update")
    if gate.findings or not types.problems:
        platforms = name_platforms(list({each.platform: None for each in gate.checked.values()}))
        checked = count(len({each.type for each in gate.checked.values()}), "type") + (platforms and f" on {platforms}")
        if gate.findings:
            note(f"{count(len(gate.findings), 'failure')} in {checked}")
        elif not update:
            note(f"ok: {checked}")
    finish(types, findings=bool(gate.findings))


def _read(path: Path, update: bool) -> Baseline | None:
    if path.exists() and path.stat().st_size:
        return read_baseline(path)
    if update:
        return None
    raise InputError.of("there is no baseline here yet", "write it with --update", Location(str(path)))


def _check_headers(gate: Gate, headers: Paths, cc: str | None, arguments: Strings) -> None:
    from layoutcalc.crosscheck.c_compiler import CCompiler

    for header in headers:
        if not header.is_file():
            raise InputError.of("is not a file", "--header takes the path of a C header", Location(str(header)))
    gate.check_headers(CCompiler(cc, arguments), headers)


def _update(gate: Gate, path: Path, is_input_whole: bool) -> None:
    updated = gate.updated_baseline()
    names = {key for each in updated.snapshots.values() for key in each}
    failures = (each.managed for each in gate.checked.values() if isinstance(each.managed, Failure))
    if not (names and is_input_whole) or any(each.kind == "unknown" for each in failures):
        note(f"{path} was not written, since it would lack types")
        return
    write_file(path, write_baseline(updated).encode())
    note(f"wrote {path}: {count(len(names), 'type')} on {name_platforms(list(updated.snapshots))}")


def _print(gate: Gate, form: str, output: Path | None) -> None:
    if form == "json":
        emit(findings.as_json(gate.findings, len(gate.checked)), output)
    elif form == "github":
        emit(findings.as_annotations(gate.findings), output)
    elif form == "junit":
        emit(findings.as_junit(gate.findings, gate.checked.values()), output)
    else:
        print_lines(findings.as_text(gate.findings, screen(output)), output)
