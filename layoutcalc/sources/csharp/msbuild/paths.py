"""Paths and wildcards as MSBuild reads them: with either slash, and with Windows' disregard for letter case."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from pathlib import Path

_WILDCARDS = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}
_MOST_WILDCARDS = 12


def slashed(text: str) -> str:
    return text.replace("\\", "/")


def absolute(text: str, folder: str) -> str:
    """With forward slashes, and no `..`."""
    return slashed(os.path.normpath(os.path.join(folder, slashed(text.strip()))))  # noqa: PTH118 - Path keeps `..`


def as_on_disk(path: str) -> str:
    """The path in the letter case that it really has, or as it is if there is no such file."""
    parent, _, name = path.rpartition("/")
    if os.path.lexists(path) or not parent:
        return path
    parent = as_on_disk(parent)
    return f"{parent}/" + next((each.name for each in _entries(parent) if each.name.lower() == name.lower()), name)


def file_above(folder: str, name: str) -> str:
    """In the folder, or the nearest above it. Empty if there is none."""
    candidates = (each / name for each in (Path(folder), *Path(folder).parents))
    return next((each.as_posix() for each in candidates if os.path.isfile(each)), "")  # noqa: PTH113 - never raises


def has_wildcard(pattern: str) -> bool:
    return "*" in pattern or "?" in pattern


def matcher(patterns: Sequence[str]) -> Callable[[str], object]:
    """Takes absolute patterns."""
    literal = {each.lower() for each in patterns if not has_wildcard(each)}
    wild = [_compiled(each) for each in patterns if has_wildcard(each)]
    return lambda path: path.lower() in literal or any(each.fullmatch(path) for each in wild)


def expand(pattern: str, excluded: Sequence[str] = ()) -> list[str]:
    """The files that match, in MSBuild's order, which decides the order of a partial type's fields."""
    root = as_on_disk(re.split(r"[*?]", pattern)[0].rpartition("/")[0])
    depth = None if "**" in pattern else pattern.count("/") - root.count("/")
    fits, is_excluded = matcher([pattern]), matcher(excluded)
    is_pruned = matcher([each.removesuffix("/**") for each in excluded if each.endswith("/**")])
    found = [each for each in _files_below(root, depth, is_pruned, frozenset()) if fits(each) and not is_excluded(each)]
    return sorted(found, key=lambda path: path.replace("/", os.sep).upper())


@lru_cache(maxsize=512)
def _compiled(pattern: str) -> re.Pattern[str]:
    pieces = re.split(r"(\*\*/|\*\*|\*|\?)", re.sub(r"\*\.\*$", "*", re.sub(r"(\*\*/)+", "**/", pattern)))
    if pattern.count("*") > _MOST_WILDCARDS:
        raise ValueError(f"a pattern has more than {_MOST_WILDCARDS} wildcards")
    return re.compile("".join(_WILDCARDS.get(each) or re.escape(each) for each in pieces), re.IGNORECASE)


def _files_below(
    folder: str, depth: int | None, is_pruned: Callable[[str], object], linked: frozenset[str]
) -> Iterator[str]:
    for entry in _entries(folder):
        path = f"{folder}/{entry.name}"
        if not entry.is_dir():
            yield path
        elif depth != 1 and not is_pruned(path):
            real = os.path.realpath(path) if entry.is_symlink() else ""
            if not (real and (real in linked or f"{os.path.realpath(folder)}{os.sep}".startswith(real + os.sep))):
                yield from _files_below(path, depth and depth - 1, is_pruned, linked | {real} if real else linked)


def _entries(folder: str) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(f"{folder}/") as entries:
            return list(entries)
    except OSError:
        return []
