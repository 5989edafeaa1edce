"""Exact layouts of .NET types, for any platform, without running .NET. docs/api.md describes these names."""

from layoutcalc.api import Types, load, loads
from layoutcalc.model.errors import Failure, InputError, Problem
from layoutcalc.model.layouts import Layout, Slot, TypeLayout
from layoutcalc.model.platforms import Platform

__version__ = "0.1.0"
__all__ = ["Failure", "InputError", "Layout", "Platform", "Problem", "Slot", "TypeLayout", "Types", "load", "loads"]
