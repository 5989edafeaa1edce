"""Finds the .NET that is installed on this machine."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

_USUAL_ROOTS = ("/usr/share/dotnet", "/usr/lib/dotnet", "/usr/lib64/dotnet", "/usr/local/share/dotnet", "~/.dotnet")


def dotnet_roots() -> list[Path]:
    """The folders that hold a `dotnet` host: DOTNET_ROOT, the one on PATH, then the usual places."""
    from shutil import which

    on_path = which("dotnet")
    places = [os.environ.get("DOTNET_ROOT"), on_path and Path(on_path).resolve().parent, *_USUAL_ROOTS]
    if program_files := os.environ.get("PROGRAMFILES"):
        places.append(Path(program_files, "dotnet"))
    roots = (Path(os.path.expanduser(place)) for place in places if place)  # noqa: PTH111 - Path's raises with no home
    return list(dict.fromkeys(root for root in roots if os.path.isdir(root / "shared")))  # noqa: PTH112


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
