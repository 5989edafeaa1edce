"""`layoutcalc verify`."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import click

from layoutcalc.api import Job
from layoutcalc.cli import options
from layoutcalc.cli.options import Paths, Strings
from layoutcalc.cli.output import emit, finish, print_lines, screen
from layoutcalc.crosscheck.dotnet import find_toolchain, installed_runtimes
from layoutcalc.model.errors import InputError
from layoutcalc.model.names import display_name
from layoutcalc.model.runtimes import Runtime
from layoutcalc.render.json import document
from layoutcalc.render.terminal import count
from layoutcalc.sources.assembly.installed import dotnet_roots
from layoutcalc.verification import Verified, verify


@click.command("verify", short_help="Our answers against the .NET installed here.")
@options.inputs()
@options.selection
@click.option("--dotnet-root", type=options.PATH, help="A .NET installation to prefer, such as the x86 one.")
@options.formats("text", "json")
def command(
    inputs: Paths,
    patterns: Strings,
    targets: Strings,
    runtimes: Strings,
    references: Paths,
    dotnet_root: Path | None,
    form: str,
) -> None:
    """Compare every size and offset with what the runtime installed here says.

    Alone among the commands, this one loads the assembly, and may run its static constructors: use it only on code that
    you trust. It needs a .NET SDK, but no network and no NuGet. The target is that of the installed runtime.

    \b
    Examples:
      layoutcalc verify Game.dll
      layoutcalc verify specs/win32.toml --runtime net8.0
    """
    types = options.load_inputs(inputs, references)
    roots = [*([dotnet_root.absolute()] if dotnet_root else []), *dotnet_roots()]
    installed = installed_runtimes(roots)
    by_runtime: dict[Runtime, list[Job]] = {}
    for job in types.jobs(patterns, targets, runtimes):
        wanted = list(dict.fromkeys(platform.runtime for platform in job.platforms))
        if installed and (not runtimes or "all" in runtimes):
            usable = [each for each in wanted if each in installed] or installed[:1]
            if missing := [each.name for each in wanted if each not in usable]:
                types.notes[f"not verified on {', '.join(missing)}, for want of an installation"] = None
            wanted = usable
        for runtime in wanted:
            by_runtime.setdefault(runtime, []).append(job)
    folders = [each if each.is_dir() else each.parent for each in references]
    verified = [
        each
        for runtime, jobs in by_runtime.items()
        for each in verify(types, jobs, find_toolchain(runtime, roots), folders)
    ]
    probed = {each.result.platform.target.name for each in verified}
    if verified and (others := [name for name in targets if name != "all" and name not in probed]):
        hint = "run it on that target, or name its installation with --dotnet-root"
        raise InputError.of(f"the installed runtime is for {', '.join(probed)}, not {', '.join(others)}", hint)
    if form == "json":
        emit(document("types", map(_entry, verified)))
    else:
        print_lines(_lines(verified))
    agrees = any(not each.unchecked_because for each in verified) and not any(each.disagreements for each in verified)
    finish(types, findings=not agrees)


def _verdict(each: Verified) -> str:
    return "not checked" if each.unchecked_because else "differs" if each.disagreements else "agrees"


def _entry(each: Verified) -> dict[str, object]:
    result = each.result
    return {
        "name": result.name,
        "assembly": result.definition.module.name,
        "target": result.platform.target.name,
        "runtime": result.platform.runtime.name,
        "verdict": _verdict(each),
        "details": [each.unchecked_because] if each.unchecked_because else each.disagreements,
    }


def _lines(verified: Sequence[Verified]) -> Iterator[str]:
    view = screen()
    for each in verified:
        if _verdict(each) != "agrees":
            heading = f"{display_name(each.result.name)} on {each.result.platform}: {_verdict(each)}"
            yield view.line(heading, "bad" if each.disagreements else None)
            for detail in each.disagreements or [each.unchecked_because or ""]:
                yield from view.wrapped("  ", detail)
    for platform in dict.fromkeys(each.result.platform for each in verified):
        verdicts = [_verdict(each) for each in verified if each.result.platform == platform]
        yield (
            f"{platform}: {verdicts.count('agrees'):,} of {count(len(verdicts), 'type')} agree with the runtime, "
            f"{verdicts.count('differs'):,} differ, {verdicts.count('not checked'):,} not checked"
        )
    if not verified:
        yield "there are no types to verify"
