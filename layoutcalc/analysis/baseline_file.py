"""The baseline's file: sorted TOML, in a form that reads well in a pull request."""

from pathlib import Path
from typing import Any, Literal

import msgspec
from msgspec import Struct

from layoutcalc.analysis.baseline import Baseline
from layoutcalc.analysis.pairing import TypeKey
from layoutcalc.analysis.snapshots import Snapshot
from layoutcalc.model import limits
from layoutcalc.model.errors import InputError, Location
from layoutcalc.model.platforms import Platform, choose_platforms, runtime_names, target_names
from layoutcalc.model.toml_text import toml_key, toml_value
from layoutcalc.sources.documents import Document

VERSION = 2
_HEADING = "# Written by `layoutcalc check --baseline FILE --update`. Review it as you would code; do not edit it."
_REWRITE = "restore it from version control, or delete it and write a new one with --update"


class _Entry(Snapshot, frozen=True, forbid_unknown_fields=True):
    assembly: str = ""
    argument_assemblies: tuple[str, ...] = ()
    build: str = ""
    platforms: list[str] | None = None


class _File(Struct, forbid_unknown_fields=True, omit_defaults=True):
    baseline_version: int
    platforms: list[str]
    version_1_platforms: list[str] = []
    vector_width: Literal[128, 256, 512] | None = None
    select: list[str] = []
    add: list[str] = []
    exclude: list[str] = []
    built_for: dict[str, list[str]] = {}
    confined_to: dict[str, str] = {}
    type: dict[str, list[dict[str, Any]]] = {}


def read_baseline(path: Path) -> Baseline | None:
    """None if there is none yet."""
    if not (path.exists() and path.stat().st_size):
        return None
    document = Document.read(path, limits.BASELINE_BYTES)
    _check_version(document)
    name = ""
    try:
        file = msgspec.convert(document.data, _File)
        if file.baseline_version == 1:
            _migrate_from_1(file)
        platforms = {text: _platform(text) for text in file.platforms}
        if not platforms:
            raise ValueError("it lists no platforms")
        baseline = Baseline(
            snapshots={platform: {} for platform in platforms.values()},
            patterns=file.select,
            added=file.add,
            excluded=file.exclude,
            built_for={assembly: list(runtime_names(names)) for assembly, names in file.built_for.items()},
            confined_to=file.confined_to,
            vector_width=file.vector_width,
            version_1=set(map(_platform, file.version_1_platforms)),
            document=document,
        )
        for name, tables in file.type.items():
            for entry in msgspec.convert(tables, list[_Entry]):
                key = TypeKey(name, entry.assembly, entry.argument_assemblies, entry.build)
                figures = Snapshot(*msgspec.structs.astuple(entry)[: len(Snapshot.__struct_fields__)])
                for text in entry.platforms or platforms:
                    baseline.snapshots.setdefault(platforms.get(text) or _platform(text), {})[key] = figures
    except (ValueError, msgspec.ValidationError, InputError) as error:
        cause = error.message if isinstance(error, InputError) else error
        place = document.locate("type" if name else "", name)
        raise InputError.of(f"the baseline is damaged: {cause}", _REWRITE, place) from None
    return baseline


def _check_version(document: Document) -> None:
    version = document.data.get("baseline_version")
    if version is None:
        raise InputError.of("is not a baseline", "name another file, or delete this one", Location(document.name))
    if isinstance(version, int) and not 1 <= version <= VERSION:
        message = f"has format version {version}, and this release reads 1 to {VERSION}"
        raise InputError.of(message, "upgrade layoutcalc", document.locate("", "", "baseline_version"))


def _migrate_from_1(file: _File) -> None:
    """There a closed generic was an entry only because `--type` had added it."""
    file.version_1_platforms = file.platforms
    if not file.select:
        file.add = [name for name in file.type if "<" in name[1:]]


def _platform(text: str) -> Platform:
    target, _, runtime = text.strip().partition(" ")
    platforms = choose_platforms(target_names([target]), runtime_names([runtime]))
    if len(platforms) != 1 or not runtime:
        raise ValueError(f"`{text}` is not a target and a runtime")
    return platforms[0]


def baseline_text(baseline: Baseline) -> str:
    """Platforms that agree on a type share one entry."""
    platforms = sorted(baseline.snapshots, key=str)
    entries: dict[TypeKey, dict[Snapshot, list[str]]] = {}
    for platform in platforms:
        where = str(platform)
        for key, figures in baseline.snapshots[platform].items():
            entries.setdefault(key, {}).setdefault(figures, []).append(where)
    head = msgspec.to_builtins(_head(baseline))
    tables = {name: head.pop(name) for name in ("built_for", "confined_to") if name in head}
    lines = [_HEADING, *_keys(head), *(line for name, it in tables.items() for line in ("", f"[{name}]", *_keys(it)))]
    for key in sorted(entries):
        for figures, names in entries[key].items():
            lines += _entry(key, figures, names if len(names) < len(platforms) else [])
    return "\n".join(lines) + "\n"


def _head(baseline: Baseline) -> _File:
    return _File(
        VERSION,
        sorted(map(str, baseline.snapshots)),
        sorted(map(str, baseline.version_1)),
        baseline.vector_width,  # type: ignore[arg-type]
        sorted(baseline.patterns),
        sorted(baseline.added),
        sorted(baseline.excluded),
        {name: sorted(runtimes) for name, runtimes in sorted(baseline.built_for.items())},
        dict(sorted(baseline.confined_to.items())),
    )


def _entry(key: TypeKey, figures: Snapshot, platforms: list[str]) -> list[str]:
    whose = {"assembly": key.assembly, "argument_assemblies": [*key.argument_assemblies], "build": key.build}
    table = {name: value for name, value in (whose | {"platforms": platforms}).items() if value}
    table |= msgspec.to_builtins(figures)
    lists = {
        "fields": sorted(table.pop("fields", ()), key=lambda field: field["offset"]),  # type: ignore
        "declaration": table.pop("declaration", ()),
    }
    lines = ["", f"[[type.{toml_key(key.name)}]]", *_keys(table)]
    for name, items in lists.items():
        lines += [f"{name} = [", *(f"  {toml_value(item)}," for item in items), "]"] if items else []
    return lines


def _keys(table: dict[str, Any]) -> list[str]:
    return [f"{toml_key(key)} = {toml_value(value)}" for key, value in table.items()]
