"""Where arithmetic at run time differs from that of constants: it throws, and `nint` is as wide as a pointer."""

from collections.abc import Callable
from typing import Any

from layoutcalc.heap.sizes import Refused
from layoutcalc.model.errors import InputError
from layoutcalc.simulator.memory import Thrown
from layoutcalc.syntax import arithmetic
from layoutcalc.syntax.arithmetic import COMPARISONS, RANGES, SHIFTS, Constant

NATIVE = ("nint", "nuint")


class AllocatedBytes(int):
    """A thread's allocated bytes after something unmeasured. Only the distance to a like reading is known."""

    unmeasured: tuple[str, int]
    """What the last such thing was, and how many there have been."""


def check_measured(*numbers: object) -> None:
    marks = [each.unmeasured if isinstance(each, AllocatedBytes) else None for each in numbers]
    if any(marks) and (len(marks) == 1 or marks[0] != marks[1]):
        what = max((each for each in marks if each), key=lambda each: each[1])[0]
        raise InputError.of(f"what {what} allocates is not modelled", "subtract two readings that both come after it")


class Numbers:
    """Takes types by their keywords."""

    def __init__(self, pointer: int) -> None:
        self._sized = dict(zip(NATIVE, ("long", "ulong") if pointer == 8 else ("int", "uint")))

    def conversion(self, type: str, checked: bool) -> Callable[[Any], Any]:
        sized = self._sized.get(type, type)

        def fit(value: float) -> Any:
            if isinstance(value, AllocatedBytes):
                check_measured(value)
            try:
                return arithmetic.fitted(sized, value, checked).value
            except InputError:
                if checked:
                    raise Thrown("OverflowException", f"{value} does not fit {type}") from None
                raise Refused(f"{value} does not fit {type}, and what the cast gives depends on the runtime") from None

        return fit

    def operation(self, symbol: str, type: str, checked: bool) -> Callable[[Any, Any], Any] | None:
        """On two numbers of the type; the count of a shift is an int."""
        sized = self._sized.get(type, type)
        if symbol in SHIFTS:
            return lambda one, two: arithmetic.binary(symbol, Constant(sized, one), Constant("int", two), False).value
        calculate, fit = arithmetic.operation(symbol, sized), self.conversion(type, checked)
        if calculate is None:
            return None
        divides, compares = symbol in ("/", "%") and type in RANGES, symbol in COMPARISONS

        def apply(one: Any, two: Any) -> Any:
            if isinstance(one, AllocatedBytes) or isinstance(two, AllocatedBytes):
                check_measured(one, two if compares or symbol == "-" else 0)
            if divides and two == 0:
                raise Thrown("DivideByZeroException", "the divisor is 0")
            if divides and (one, two) == (RANGES[sized].start, -1):
                raise Thrown("OverflowException", "the quotient is too large")
            return calculate(one, two) if compares else fit(calculate(one, two))

        return apply
