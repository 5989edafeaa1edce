"""Whether the runtime would find an import in a shipped library."""

import os
from collections.abc import Callable
from pathlib import Path

from msgspec import Struct

from layoutcalc.interop.binaries import Binary, read_binaries
from layoutcalc.interop.call_view import CallView
from layoutcalc.interop.entry_points import spellings
from layoutcalc.layout.calculator import Calculator
from layoutcalc.model.layouts import round_up
from layoutcalc.model.methods import Import
from layoutcalc.model.platforms import Target


class Exports(Struct):
    path: Path
    binary: Binary
    symbols: dict[str, bool]
    """The loader also searches a library's dependencies, so those that ship beside it count as its own."""

    def is_for(self, target: Target) -> bool:
        return target.system in self.binary.systems and target.processor == self.binary.processor

    def symbol_for(self, imported: Import, calculator: Calculator) -> str | None:
        """The first that the runtime would find. On x86 it also tries `_name@N` for N bytes of stdcall arguments."""
        names = spellings(imported, calculator.platform)
        if calculator.platform.target.is_x86:
            signature = CallView(calculator).function(imported)
            stack = sum(round_up(each.size, 4) for each in signature.parameters)
            names += [f"_{name}@{stack}" for name in names if signature.convention == "stdcall"]
        return next(filter(self.symbols.__contains__, names), None)


def read_exports(path: Path, note_file: Callable[[Path], None]) -> list[Exports]:
    """One for each processor that the file has code for."""
    return [Exports(path, each, _with_dependencies(path, each, note_file)) for each in read_binaries(path)]


def _with_dependencies(path: Path, binary: Binary, note_file: Callable[[Path], None]) -> dict[str, bool]:
    symbols, needed, seen = binary.symbols, list(binary.needed), {path}
    while needed:
        beside = path.parent / needed.pop(0).rpartition("/")[2]
        if beside not in seen and os.path.isfile(beside):  # noqa: PTH113 - it never raises
            seen.add(beside)
            note_file(beside)
            for other in (each for each in read_binaries(beside) if each.processor == binary.processor):
                symbols = other.symbols | symbols
                needed += other.needed
    return symbols
