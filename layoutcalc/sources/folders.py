"""What a folder stands for when it holds no types of its own: the source or the build output below it."""

import os
from collections.abc import Iterator
from pathlib import Path

from layoutcalc.sources.assembly import ASSEMBLY_SUFFIXES

SOLUTION_SUFFIXES = (".sln", ".slnx", ".slnf")
_NEVER_SEARCHED = ("obj", "node_modules", "ref", "refint")
_CONFIGURATIONS = {"debug", "release"}


def search(folder: Path, configuration: str, is_empty: bool) -> list[Path]:
    """Solutions and projects; failing those, if the folder `is_empty` of specs too, loose C# or what was built."""
    if found := _projects(_files(folder)[0]):
        return found
    below = sorted(_below(folder))
    source = _without_output(below, folder)
    if (found := _projects(source)) or not is_empty:
        return found
    loose = _with_suffix(source, ".cs")
    if any(each.parent == folder for each in loose):
        return loose
    return _built(below, folder, configuration.lower()) or _with_suffix(below, ".nupkg") or loose or _programs(below)


def project_around(folder: Path) -> Path | None:
    """The nearest project in the folder or above it, named from the working directory if the folder is."""
    for each in (full := Path(os.path.abspath(folder)), *full.parents):  # noqa: PTH100 - follows no links
        if projects := _with_suffix(_files(each)[0], ".csproj"):
            return projects[0] if folder.is_absolute() else Path(os.path.relpath(projects[0]))
    return None


def source_below(folder: Path) -> list[Path]:
    return _with_suffix(_without_output(sorted(_below(folder)), folder), ".cs")


def _without_output(files: list[Path], folder: Path) -> list[Path]:
    return [each for each in files if "bin" not in each.relative_to(folder).parts]


def _projects(files: list[Path]) -> list[Path]:
    """The topmost solutions, and the projects that lie outside their folders."""
    solutions = _with_suffix(files, ".sln", ".slnx")
    folders = {each.parent for each in solutions}
    topmost = [each for each in solutions if folders.isdisjoint(each.parent.parents)]
    return topmost + [each for each in _with_suffix(files, ".csproj") if folders.isdisjoint(each.parents)]


def _built(files: list[Path], folder: Path, configuration: str) -> list[Path]:
    """Of several configurations, the chosen one."""
    assemblies = [each for each in _with_suffix(files, *ASSEMBLY_SUFFIXES) if not each.stem.endswith(".resources")]
    words = {
        each: {part.lower().partition("_")[0] for part in each.relative_to(folder).parts[:-1]} for each in assemblies
    }
    if not any(configuration in each for each in words.values()):
        return assemblies
    return [each for each in assemblies if configuration in words[each] or not words[each] & _CONFIGURATIONS]


def _programs(files: list[Path]) -> list[Path]:
    """A single-file app for Linux or macOS has no suffix."""
    from layoutcalc.sources.assembly.packages import is_bundle

    return [each for each in files if os.access(each, os.X_OK) and is_bundle(each)]


def _with_suffix(files: list[Path], *suffixes: str) -> list[Path]:
    return [each for each in files if each.suffix.lower() in suffixes]


def _below(top: Path) -> Iterator[Path]:
    waiting = [top]
    while waiting:
        files, folders = _files(waiting.pop())
        yield from files
        is_unitys = any(each.name == "ProjectSettings" for each in folders)
        skipped = (*_NEVER_SEARCHED, "library", "temp") if is_unitys else _NEVER_SEARCHED
        waiting += [each for each in folders if each.name.lower() not in skipped]


def _files(folder: Path) -> tuple[list[Path], list[Path]]:
    """And its subfolders, but for links. Hidden ones of both are left out."""
    try:
        with os.scandir(folder) as listing:
            entries = sorted((each for each in listing if not each.name.startswith(".")), key=lambda each: each.name)
    except OSError:
        return [], []
    files = [folder / each.name for each in entries if each.is_file()]
    return files, [folder / each.name for each in entries if each.is_dir(follow_symlinks=False)]
