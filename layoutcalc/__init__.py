"""Exact layouts of .NET types, for any platform, without running .NET. docs/api.md describes these names."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from layoutcalc.analysis.advice import Advice as Advice
    from layoutcalc.analysis.coverage import Counts as Counts
    from layoutcalc.analysis.differences import Difference as Difference
    from layoutcalc.analysis.findings import Finding as Finding
    from layoutcalc.analysis.snapshots import Change as Change
    from layoutcalc.api import CheckResult as CheckResult
    from layoutcalc.api import Types as Types
    from layoutcalc.api import load as load
    from layoutcalc.api import loads as loads
    from layoutcalc.heap.allocations import Allocation as Allocation
    from layoutcalc.heap.sizes import Block as Block
    from layoutcalc.model.errors import Failure as Failure
    from layoutcalc.model.errors import InputError as InputError
    from layoutcalc.model.errors import Location as Location
    from layoutcalc.model.errors import Problem as Problem
    from layoutcalc.model.layouts import Layout as Layout
    from layoutcalc.model.layouts import Slot as Slot
    from layoutcalc.model.layouts import TypeLayout as TypeLayout
    from layoutcalc.model.platforms import Platform as Platform

__version__ = "0.2.0"

_EXPORTS = {
    "analysis.advice": "Advice",
    "analysis.coverage": "Counts",
    "analysis.differences": "Difference",
    "analysis.findings": "Finding",
    "analysis.snapshots": "Change",
    "api": "CheckResult Types load loads",
    "heap.allocations": "Allocation",
    "heap.sizes": "Block",
    "model.errors": "Failure InputError Location Problem",
    "model.layouts": "Layout Slot TypeLayout",
    "model.platforms": "Platform",
}

if not TYPE_CHECKING:
    _MODULES = {name: module for module, names in _EXPORTS.items() for name in names.split()}
    __all__ = sorted(_MODULES)

    def __getattr__(name: str) -> object:
        """Every command imports this package, and none should pay for the modules of another."""
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
