"""Reads a spec's `[c]` table."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Annotated

from msgspec import Meta, Struct
from msgspec.structs import replace

from layoutcalc.model.c_setup import CSetup, is_system_header
from layoutcalc.model.errors import Location, Problem, did_you_mean
from layoutcalc.model.platforms import TARGETS
from layoutcalc.sources.tables import read_table

_PLACES = tuple(dict.fromkeys(name for target in TARGETS.values() for name in (target.system, target.name)))
_ONLY_SETS_THE_ABI = re.compile(
    r"-std=[\w+]+|-xc(\+\+)?|-[DU]\w.*|-m(?!llvm|odule)[\w=.,-]+|--sysroot=.+"
    r"|-f(no-)?(short-(enums|wchar)|(un)?signed-char|pack-struct(=\d+)?|ms-(extensions|compatibility)|declspec|blocks)"
)


class CSettings(Struct, forbid_unknown_fields=True):
    """What the C side adds on one system or target."""

    headers: Annotated[list[str], Meta(description="Paths, or a system header as <windows.h>.")] = []
    include_dirs: Annotated[list[str], Meta(description="Folders to search for headers.")] = []
    defines: Annotated[list[str], Meta(description="NAME or NAME=VALUE.")] = []
    flags: Annotated[list[str], Meta(description="Flags that set the language or the ABI, such as -fshort-enums.")] = []
    libraries: Annotated[list[str], Meta(description="Shipped files, which must export the imports.")] = []


class CTable(CSettings, forbid_unknown_fields=True):
    """The C side of a binding. Paths are relative to the spec."""

    target: Annotated[dict[str, CSettings], Meta(description="Additions, by system or by target.")] = {}


def read_c_setup(raw: object, folder: Path, locate: Callable[..., Location], problems: list[Problem]) -> CSetup | None:
    def complain(key: str, message: str, hint: str) -> None:
        problems.append(Problem(f"c: {message}", hint, locate(key)))

    def read(table: object) -> CSetup | None:
        settings = read_table(table, CSettings, complain, _misplaced_target)
        for flag in settings.flags if settings else ():
            # A spec may come with a stranger's pull request, and other flags load plug-ins or write files.
            if not _ONLY_SETS_THE_ABI.fullmatch(flag):
                hint = "a spec may set only the language and the ABI; pass it with --cflag"
                complain("flags", f"the flag `{flag}` is not allowed here", hint)
        return _setup(settings, folder) if settings else None

    by_place = raw.get("target", {}) if isinstance(raw, dict) else {}
    setup = read({key: each for key, each in raw.items() if key != "target"} if isinstance(raw, dict) else raw)
    if not isinstance(by_place, dict):
        complain("target", "`target` must be a table", "write [c.target.win-x64], or set `targets` at the top")
        return None
    additions = {}
    for name, table in by_place.items():
        if name.lower() not in _PLACES:
            hint = did_you_mean(name, _PLACES, f"choose from {', '.join(_PLACES)}")
            complain("target", f"`{name}` is neither a system nor a target", hint)
        elif addition := read(table):
            additions[name.lower()] = addition
    return setup and replace(setup, additions=additions)


def _misplaced_target(key: str) -> str:
    return f"write it as [c.target.{key}]" if key.lower() in _PLACES else ""


def _setup(settings: CSettings, folder: Path) -> CSetup:
    def path(written: str) -> Path:
        return folder / written.replace("\\", "/")

    sysroot = "--sysroot="
    return CSetup(
        headers=[Path(each) if is_system_header(Path(each)) else path(each) for each in settings.headers],
        include_dirs=list(map(path, settings.include_dirs)),
        defines=settings.defines,
        flags=[f"{sysroot}{path(it.removeprefix(sysroot))}" if it.startswith(sysroot) else it for it in settings.flags],
        libraries=list(map(path, settings.libraries)),
    )
