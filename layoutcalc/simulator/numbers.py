"""C#'s numbers: literals, which types convert to which, and unchecked arithmetic."""

import ctypes
import math
import operator
import re
from collections.abc import Callable

from layoutcalc.heap.sizes import Refused
from layoutcalc.model.errors import InputError
from layoutcalc.model.types import PRIMITIVES, Primitive
from layoutcalc.simulator.memory import Thrown

Number = float

_WIDENS_TO = {
    "sbyte": "short int nint long float double",
    "byte": "short ushort int uint nint nuint long ulong float double",
    "short": "int nint long float double",
    "ushort": "int uint nint nuint long ulong float double",
    "char": "ushort int uint nint nuint long ulong float double",
    "int": "nint long float double",
    "uint": "nuint long ulong float double",
    "nint": "long float double",
    "nuint": "ulong float double",
    "long": "float double",
    "ulong": "float double",
    "float": "double",
    "double": "",
}
NUMBERS = frozenset(PRIMITIVES[keyword] for keyword in _WIDENS_TO)
ARITHMETIC_TYPES = tuple(
    PRIMITIVES[keyword] for keyword in ("int", "uint", "nint", "nuint", "long", "ulong", "float", "double")
)
"""An operator works in the first of these that both operands convert to."""
_UNSIGNED = ("byte", "ushort", "char", "uint", "nuint", "ulong")
_INTEGER = re.compile(r"(0x_*[0-9a-f][0-9a-f_]{0,30}|\d[\d_]{0,30})(u?l?)", re.ASCII)
_LITERAL_TYPES = {"": "int uint long ulong", "u": "uint ulong", "l": "long ulong", "ul": "ulong"}
_EXACT = {"+": operator.add, "-": operator.sub, "*": operator.mul}


class Numbers:
    def __init__(self, pointer: int) -> None:
        self._pointer = pointer

    def literal(self, text: str) -> tuple[Primitive, Number]:
        if integer := _INTEGER.fullmatch(text.lower()):
            digits = integer[1].replace("_", "")
            value = int(digits, 16 if digits.startswith("0x") else 10)
            types = (PRIMITIVES[keyword] for keyword in _LITERAL_TYPES[integer[2]].split())
            if type := next((each for each in types if value in self._range(each)), None):
                return type, value
        elif re.fullmatch(r"\d+(\.\d+)?[fd]?", text.lower(), re.ASCII):
            type = PRIMITIVES["float" if text[-1] in "fF" else "double"]
            return type, self.fit(type, float(text.rstrip("fFdD")))
        raise InputError.of(f"`{text[:40]}` is not a number that a scenario supports")

    def converts(self, type: Primitive, wanted: Primitive, constant: int | None) -> bool:
        """Implicitly: to a wider type or, for a constant, to any integer type that holds it."""
        if type is wanted or wanted.keyword in _WIDENS_TO[type.keyword].split():
            return True
        return (
            constant is not None
            and type.keyword == "int"
            and wanted.keyword != "char"
            and constant in self._range(wanted)
        )

    def fit(self, type: Primitive, value: Number) -> Number:
        if type.keyword in ("float", "double"):
            return ctypes.c_float(value).value if type.keyword == "float" else float(value)
        legal = self._range(type)
        if isinstance(value, float) and not (math.isfinite(value) and int(value) in legal):
            raise Refused(f"{value} does not fit {type.keyword}, and what the cast gives depends on the runtime")
        return (int(value) - legal.start) % (legal.stop - legal.start) + legal.start

    def operation(self, symbol: str, type: Primitive) -> Callable[[Number, Number], Number]:
        def apply(one: Number, two: Number) -> Number:
            if symbol in _EXACT:
                return self.fit(type, _EXACT[symbol](one, two))
            if isinstance(one, float):
                return self.fit(type, _divide_floats(symbol, one, two))
            if two == 0:
                raise Thrown("DivideByZeroException", "the divisor is 0")
            quotient = abs(one) // abs(two) * (1 if (one < 0) == (two < 0) else -1)
            if quotient not in self._range(type):
                raise Thrown("OverflowException", "the quotient is too large")
            return quotient if symbol == "/" else one - quotient * two

        return apply

    def _range(self, type: Primitive) -> range:
        span = 256 ** (type.size or self._pointer)
        return range(span) if type.keyword in _UNSIGNED else range(-span // 2, span // 2)


def _divide_floats(symbol: str, one: float, two: float) -> float:
    if symbol == "%":
        return math.fmod(one, two) if two and math.isfinite(one) else math.nan
    return one / two if two else one * math.copysign(math.inf, two)
