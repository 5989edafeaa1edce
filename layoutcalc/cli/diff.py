"""`layoutcalc diff`."""

from pathlib import Path

import click

from layoutcalc.analysis.differences import differences
from layoutcalc.api import Job, Types, load
from layoutcalc.cli import options
from layoutcalc.cli.options import Paths, Strings
from layoutcalc.cli.output import emit, finish, note, print_lines, screen
from layoutcalc.model.errors import InputError
from layoutcalc.model.layouts import TypeLayout
from layoutcalc.model.names import is_compiler_made
from layoutcalc.model.platforms import Platform
from layoutcalc.render import differences as render
from layoutcalc.render.terminal import count, name_platforms


class _Side:
    def __init__(self, types: Types, patterns: Strings | None, targets: Strings, runtimes: Strings) -> None:
        """No patterns choose every type; None chooses none."""
        self.types = types
        self.jobs = types.jobs(patterns, targets, runtimes) if patterns is not None else []
        listed = [
            types.platforms(source, targets, runtimes) for source in [job.source for job in self.jobs] or types.sources
        ]
        self.platforms = list(dict.fromkeys(platform for each in listed for platform in each))
        self._with_generated = any(map(is_compiler_made, patterns or ()))

    def results(self, platform: Platform) -> list[TypeLayout]:
        results = (each for job in self.jobs for each in self.types.run(Job(job.source, job.types, [platform])))
        return [each for each in results if self._with_generated or not is_compiler_made(each.name)]


@click.command("diff", short_help="What differs between two inputs, or two platforms.")
@click.argument("old", type=options.PATH, required=False, metavar="OLD")
@click.argument("new", type=options.PATH, required=False)
@options.selection
@options.formats("text", "json")
def command(
    old: Path | None,
    new: Path | None,
    patterns: Strings,
    targets: Strings,
    runtimes: Strings,
    references: Paths,
    form: str,
) -> None:
    """Print what differs, field by field: between two inputs, or for one input from the first platform to the others.

    \b
    Examples:
      layoutcalc diff v1/Game.dll v2/Game.dll
      layoutcalc diff Game.dll --target win-x64,win-x86
      layoutcalc diff --type DateTimeOffset --runtime mono,net10.0
    """
    if not (old or patterns):
        raise click.UsageError("Name an input, or a framework type with --type.")
    loaded = [load(path, references=references) for path in (old, new) if path] or [load()]
    # A type may be in only one of two inputs, but a pattern must match in at least one.
    matching = [[each for each in patterns if types.has(each)] for types in loaded]
    for pattern in patterns:
        if not any(pattern in each for each in matching):
            loaded[-1].jobs(pattern)
    sides = [
        _Side(types, each if each or not patterns else None, targets, runtimes)
        for types, each in zip(loaded, matching, strict=True)
    ]
    before, after = sides[0], sides[-1]
    pairs = _pairs(before.platforms, after.platforms if new else None)
    earlier = {platform: before.results(platform) for platform in {pair[0] for pair in pairs}}
    found = [each for pair in pairs for each in differences(earlier[pair[0]], after.results(pair[1]), pair)]
    if form == "json":
        emit(render.as_json(found))
    else:
        print_lines(render.as_text(found, screen()))
    if not found:
        platforms = name_platforms(list(dict.fromkeys(platform for pair in pairs for platform in pair)))
        note(f"no differences in {count(len(earlier[pairs[0][0]]), 'type')} on {platforms}")
    finish(*loaded, findings=bool(found))


def _pairs(old: list[Platform], new: list[Platform] | None) -> list[tuple[Platform, Platform]]:
    if new is None:
        if len(old) < 2:
            hint = "name a second input, or two platforms: --target win-x64,win-x86 or --runtime net8.0,net10.0"
            raise InputError.of("there is nothing to compare with", hint)
        return [(old[0], other) for other in old[1:]]
    if [each.target for each in old] == [each.target for each in new]:
        return list(zip(old, new, strict=True))  # each build on its own target framework
    return [(each, each) for each in dict.fromkeys([*old, *new])]
