"""Reads a spec's `[c]` table."""

from collections.abc import Callable
from pathlib import Path

from msgspec import Struct

from layoutcalc.model.c_setup import CSetup
from layoutcalc.model.errors import Location, Problem
from layoutcalc.sources.tables import read_table


class CTable(Struct, forbid_unknown_fields=True):
    """The C side of a binding. Paths are relative to the spec."""

    headers: list[str] = []


def read_c_setup(raw: object, folder: Path, locate: Callable[..., Location], problems: list[Problem]) -> CSetup | None:
    def complain(key: str, message: str, hint: str) -> None:
        problems.append(Problem(f"c: {message}", hint, locate(key)))

    table = read_table(raw, CTable, complain)
    return CSetup(headers=[folder / each for each in table.headers]) if table else None
