"""One struct under one packing: where the shader expects its fields, and where they are not."""

from msgspec import Struct

from layoutcalc.interop.gpu.cures import Mismatch, mismatches
from layoutcalc.interop.gpu.managed_view import ManagedView
from layoutcalc.interop.gpu.matching import Matcher
from layoutcalc.interop.gpu.packings import PACKINGS, Packing, place, stride_of
from layoutcalc.interop.gpu.values import Value
from layoutcalc.layout.calculator import Calculator
from layoutcalc.model.errors import Failure, NoLayout
from layoutcalc.model.layouts import Layout


class Packed(Struct, eq=False):
    packing: Packing
    placed: Value | Failure
    mismatches: list[Mismatch]
    """With a failure, that alone."""

    @property
    def stride(self) -> int | None:
        return None if isinstance(self.placed, Failure) else stride_of(self.placed)


def packed(managed: Layout, rules: str, calculator: Calculator) -> Packed:
    packing = PACKINGS[rules]
    try:
        ours = ManagedView(calculator.platform).of(managed)
        placed = place(ours, packing)
    except NoLayout as stop:
        return Packed(packing, stop.failure, [formless(stop.failure)])
    faults = list(Matcher().faults(ours, placed, 0 if packing.is_constant else stride_of(placed)))
    return Packed(packing, placed, mismatches(faults, rules, packing, calculator))


def formless(failure: Failure) -> Mismatch:
    return Mismatch(failure.field, failure.reason, (failure.hint,) if failure.hint else (), "a shader form", "none")
