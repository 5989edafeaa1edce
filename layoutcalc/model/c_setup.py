"""How to read the C side of a binding: a spec's `[c]` table, or the same from the command line."""

from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct


class CSetup(Struct, kw_only=True):
    headers: Sequence[Path] = ()
    include_dirs: Sequence[Path] = ()
    defines: Sequence[str] = ()
    flags: Sequence[str] = ()
    libraries: Sequence[Path] = ()
    compiler: str | None = None
