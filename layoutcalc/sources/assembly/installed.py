"""Finds the .NET that is installed on this machine."""

import os
import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path

_USUAL_ROOTS = ("/usr/share/dotnet", "/usr/lib/dotnet", "/usr/lib64/dotnet", "/usr/local/share/dotnet", "~/.dotnet")
_PATIENCE_SECONDS = 10


def dotnet_roots() -> list[Path]:
    """The folders that hold a `dotnet` host: DOTNET_ROOT, the one on PATH, then the usual places."""
    from shutil import which

    on_path = which("dotnet")
    places = [os.environ.get("DOTNET_ROOT"), on_path and _root_of(on_path), *_USUAL_ROOTS]
    if program_files := os.environ.get("PROGRAMFILES"):
        places.append(Path(program_files, "dotnet"))
    roots = (Path(os.path.expanduser(place)) for place in places if place)  # noqa: PTH111 - Path's raises with no home
    return list(dict.fromkeys(root for root in roots if os.path.isdir(root / "shared")))  # noqa: PTH112


@cache
def _root_of(program: str) -> Path | None:
    """Beside the host, unless it is a wrapper script such as those of Homebrew, Nix, Snap and asdf, which is asked."""
    import subprocess

    beside = Path(program).resolve().parent
    if (beside / "shared").is_dir():
        return beside
    try:
        listed = subprocess.run(
            [program, "--list-runtimes"], stdin=subprocess.DEVNULL, capture_output=True, timeout=_PATIENCE_SECONDS
        )
    except (OSError, subprocess.TimeoutExpired):
        return None
    found = re.search(r"^Microsoft\.NETCore\.App \S+ \[(.+)\]", os.fsdecode(listed.stdout), re.MULTILINE)
    return Path(found[1]).parent.parent if found else None


def shared_frameworks(major: int) -> list[Path]:
    """The newest folder of each shared framework with this major version."""
    frameworks = (framework for root in dotnet_roots() for framework in sorted((root / "shared").iterdir()))
    return [found for framework in frameworks if (found := newest(framework.glob(f"{major}.*")))]


def newest(folders: Iterable[Path]) -> Path | None:
    """Among folders named after versions. A preview comes before its release."""

    def version(folder: Path) -> tuple[list[int], bool]:
        release, dash, _ = folder.name.partition("-")
        return [int(number) for number in re.findall(r"\d+", release)], not dash

    return max(folders, key=version, default=None)
