"""The baseline file: every type's figures on every platform, sorted, in a form that reads well in a pull request."""

from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from layoutcalc.analysis.findings import Finding, about
from layoutcalc.analysis.snapshots import Change, Snapshot, TypeKey, changes, describe, pair_up, snapshot
from layoutcalc.model import limits
from layoutcalc.model.errors import InputError, Location
from layoutcalc.model.layouts import TypeLayout
from layoutcalc.model.names import display_name
from layoutcalc.model.platforms import Platform, choose_platforms, runtime_names, target_names
from layoutcalc.model.toml_text import toml_key, toml_value
from layoutcalc.sources.documents import Document

VERSION = 1
_HEADING = "# Written by `layoutcalc check --baseline FILE --update`. Review it as you would code; do not edit it."
_REWRITE = "restore it from version control, or delete it and write a new one with --update"


class _Entry(Snapshot, frozen=True, forbid_unknown_fields=True):
    assembly: str = ""
    platforms: list[str] | None = None


class _File(Struct, forbid_unknown_fields=True):
    baseline_version: int
    platforms: list[str]
    select: list[str] = []
    type: dict[str, list[dict[str, Any]]] = {}


class Baseline(Struct):
    snapshots: dict[Platform, dict[TypeKey, Snapshot]]
    patterns: list[str]
    """The `--type` patterns that it covers; none for every type."""
    document: Document | None = None

    def locate(self, name: str = "") -> Location | None:
        return self.document.locate("type" if name else "", name) if self.document else None


def read_baseline(path: Path) -> Baseline:
    document = Document.read(path, limits.BASELINE_BYTES)
    version = document.data.get("baseline_version")
    if version is None:
        raise InputError.of("is not a baseline", "name another file, or delete this one", Location(str(path)))
    if isinstance(version, int) and version != VERSION:
        place = document.locate("", "", "baseline_version")
        raise InputError.of(
            f"has format version {version}, and this release reads {VERSION}", "upgrade layoutcalc", place
        )
    name = ""
    try:
        file = msgspec.convert(document.data, _File)
        platforms = {text: _platform(text) for text in file.platforms}
        snapshots: dict[Platform, dict[TypeKey, Snapshot]] = {platform: {} for platform in platforms.values()}
        for name, tables in file.type.items():
            for entry in msgspec.convert(tables, list[_Entry]):
                figures = Snapshot(*msgspec.structs.astuple(entry)[: len(Snapshot.__struct_fields__)])
                for text in entry.platforms or platforms:
                    snapshots.setdefault(platforms.get(text) or _platform(text), {})[name, entry.assembly] = figures
        if not platforms:
            raise ValueError("it lists no platforms")
    except (ValueError, msgspec.ValidationError, InputError) as error:
        cause = error.message if isinstance(error, InputError) else error
        place = document.locate("type" if name else "", name)
        raise InputError.of(f"the baseline is damaged: {cause}", _REWRITE, place) from None
    return Baseline(snapshots, file.select, document)


def _platform(text: str) -> Platform:
    target, _, runtime = text.strip().partition(" ")
    platforms = choose_platforms(target_names([target]), runtime_names([runtime]))
    if len(platforms) != 1 or not runtime:
        raise ValueError(f"`{text}` is not a target and a runtime")
    return platforms[0]


def write_baseline(baseline: Baseline) -> str:
    """Platforms that agree on a type share one entry."""
    platforms = sorted(baseline.snapshots, key=str)
    entries: dict[TypeKey, dict[Snapshot, list[str]]] = {}
    for platform in platforms:
        for key, figures in baseline.snapshots[platform].items():
            entries.setdefault(key, {}).setdefault(figures, []).append(str(platform))
    lines = [_HEADING, f"baseline_version = {VERSION}", f"platforms = {toml_value([str(each) for each in platforms])}"]
    if baseline.patterns:
        lines.append(f"select = {toml_value(sorted(baseline.patterns))}")
    for name, assembly in sorted(entries):
        for figures, where in entries[name, assembly].items():
            lines += ["", f"[[type.{toml_key(name)}]]", f"assembly = {toml_value(assembly)}"]
            if len(where) < len(platforms):
                lines.append(f"platforms = {toml_value(where)}")
            table = msgspec.to_builtins(figures)
            fields = sorted(table.pop("fields", ()), key=lambda field: field["offset"])
            lines += [f"{key} = {toml_value(value)}" for key, value in table.items()]
            lines += ["fields = [", *(f"  {toml_value(field)}," for field in fields), "]"] if fields else []
    return "\n".join(lines) + "\n"


def drift(
    baseline: Baseline, platform: Platform, results: Mapping[TypeKey, TypeLayout], is_gone: Callable[[str], bool]
) -> Iterator[Finding]:
    """`is_gone` says whether a name that the results lack has left the input, and was not just left out."""
    for name, recorded, result in pair_up(baseline.snapshots[platform], results):
        if result is None:
            if recorded and is_gone(name):
                yield Finding(
                    check="baseline",
                    subject=f"{recorded.kind} {display_name(name)}",
                    message="is in the baseline, but no longer in the input",
                    location=baseline.locate(name),
                    type=name,
                    platform=platform,
                    expected="present",
                    actual="absent",
                )
        elif recorded is None:
            yield about(result, "baseline", "is not in the baseline", expected="absent", actual="present")
        elif found := changes(recorded, snapshot(result)):
            cause = _cause(found)
            origin = result.definition.origin.locate(cause.field and cause.field.partition(".")[0])
            yield about(
                result,
                "baseline",
                "differs from the baseline",
                *describe(found),
                field=cause.field,
                location=origin if origin.line else baseline.locate(name),
                expected=cause.old,
                actual=cause.new,
            )


def _cause(found: list[Change]) -> Change:
    """A field that was itself changed, before one that was only pushed along."""
    return min(found, key=lambda change: (change.field is None, change.what.endswith("offset")))
