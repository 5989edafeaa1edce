"""How to read the C side of a binding: a spec's `[c]` table, or the same from the command line."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from msgspec import Struct

from layoutcalc.model.platforms import Target


class CSetup(Struct, kw_only=True):
    headers: Sequence[Path] = ()
    include_dirs: Sequence[Path] = ()
    defines: Sequence[str] = ()
    flags: Sequence[str] = ()
    libraries: Sequence[Path] = ()
    compiler: str | None = None
    additions: "Mapping[str, CSetup]" = {}
    """What only some targets get, by the name of a system or of a target."""

    def parts_for(self, target: Target) -> "list[CSetup]":
        """From the general to the particular, so that a later define overrides an earlier one."""
        return [self, *(self.additions[key] for key in (target.system, target.name) if key in self.additions)]


def combined(setups: Iterable[CSetup], target: Target) -> CSetup:
    parts = [part for setup in setups for part in setup.parts_for(target)]
    return CSetup(
        headers=list(dict.fromkeys(each for part in parts for each in part.headers)),
        include_dirs=[each for part in reversed(parts) for each in part.include_dirs],
        defines=[each for part in parts for each in part.defines],
        flags=[each for part in parts for each in part.flags],
        libraries=list(dict.fromkeys(each for part in parts for each in part.libraries)),
        compiler=next((part.compiler for part in reversed(parts) if part.compiler), None),
    )


def is_system_header(header: Path) -> bool:
    """Whether it is written as `<windows.h>`, for the compiler to find."""
    return str(header).startswith("<") and str(header).endswith(">")
