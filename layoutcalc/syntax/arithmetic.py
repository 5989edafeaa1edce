"""C#'s conversions and operators on numbers, for constants and for the values of a running scenario."""

import math
import operator
import struct
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from layoutcalc.model.errors import InputError

RANGES = {
    "sbyte": range(-(2**7), 2**7),
    "byte": range(2**8),
    "short": range(-(2**15), 2**15),
    "ushort": range(2**16),
    "char": range(2**16),
    "int": range(-(2**31), 2**31),
    "uint": range(2**32),
    "nint": range(-(2**31), 2**31),  # a constant must be the same on every processor
    "nuint": range(2**32),
    "long": range(-(2**63), 2**63),
    "ulong": range(2**64),
}
REALS = ("float", "double")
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
SHIFTS = ("<<", ">>", ">>>")
_OPERAND_TYPES = ("int", "uint", "nint", "nuint", "long", "ulong")
"""An operator on integers works in the first of these that its operands convert to."""

_Operators = dict[str, Callable[[Any, Any], Any]]
_EQUALITY: _Operators = {"==": operator.eq, "!=": operator.ne}
COMPARISONS: _Operators = _EQUALITY | {"<": operator.lt, ">": operator.gt, "<=": operator.le, ">=": operator.ge}
_BITWISE: _Operators = {"&": operator.and_, "|": operator.or_, "^": operator.xor}
_LOGICAL: _Operators = _EQUALITY | _BITWISE | {"&&": operator.and_, "||": operator.or_}
_EXACT: _Operators = {"+": operator.add, "-": operator.sub, "*": operator.mul}


class Constant(NamedTuple):
    type: str
    """A C# keyword. For an enum, its underlying type's."""
    value: Any
    """An int (for `char` too), a float, a bool or a str. None is `null`, or a number known only at run time."""
    is_enum: bool = False

    @property
    def is_integer(self) -> bool:
        return self.type in RANGES

    @property
    def is_number(self) -> bool:
        return self.type in RANGES or self.type in REALS


def convert(constant: Constant, type: str, checked: bool = True) -> Constant:
    """A cast."""
    if constant.is_number and (type in RANGES or type in REALS):
        return fitted(type, constant.value, checked)
    if constant.type != type:
        raise InputError.of(f"a constant of type `{constant.type}` does not convert to `{type}`")
    return Constant(type, constant.value)


def unary(symbol: str, operand: Constant, checked: bool) -> Constant:
    if symbol == "!" and operand.type == "bool":
        return Constant("bool", not operand.value)
    if symbol == "~" and operand.is_integer:
        type = operand.type if operand.is_enum else common_type(symbol, operand)
        return fitted(type, ~operand.value, checked=False)._replace(is_enum=operand.is_enum)
    if symbol == "+" and operand.is_number:
        return Constant(common_type(symbol, operand), operand.value)
    if symbol == "-" and operand.is_number and operand.type not in ("ulong", "nuint"):
        return fitted("long" if operand.type == "uint" else common_type(symbol, operand), -operand.value, checked)
    raise _not_defined(symbol, operand)


def binary(symbol: str, left: Constant, right: Constant, checked: bool) -> Constant:
    if left.type == right.type == "bool" and symbol in _LOGICAL:
        return Constant("bool", _LOGICAL[symbol](left.value, right.value))
    if left.type == right.type == "string" and symbol in _EQUALITY:
        return Constant("bool", _EQUALITY[symbol](left.value, right.value))
    if left.type == right.type == "string" and symbol == "+":
        return Constant("string", (left.value or "") + (right.value or ""))
    if symbol in SHIFTS:
        return _shifted(symbol, left, right)
    type = common_type(symbol, left, right)
    calculate = operation(symbol, type)
    if calculate is None:
        raise _not_defined(symbol, left, right)
    value = calculate(convert(left, type).value, convert(right, type).value)
    if symbol in COMPARISONS:
        return Constant("bool", value)
    if enum := next((each for each in (left, right) if each.is_enum), None):
        is_distance = symbol == "-" and left.is_enum and right.is_enum
        return fitted(enum.type, value, checked)._replace(is_enum=not is_distance)
    return fitted(type, value, checked)


def operation(symbol: str, type: str) -> Callable[[Any, Any], Any] | None:
    """What an operator other than a shift does to two numbers of its `common_type`, before the result is `fitted`."""
    if symbol in ("/", "%"):
        return partial(_divide_integers if type in RANGES else _divide_reals, symbol)
    return _EXACT.get(symbol) or COMPARISONS.get(symbol) or (_BITWISE.get(symbol) if type in RANGES else None)


def conditional(condition: Constant, one: Constant, two: Constant) -> Constant:
    if condition.type != "bool":
        raise _not_defined("?:", condition)
    chosen = one if condition.value else two
    return chosen if one.type == two.type else convert(chosen, branch_type(one, two))


def branch_type(one: Constant, two: Constant) -> str:
    """Of `?:` on numbers: the type of one branch that the other converts to, and the wider if both do."""
    if one.is_number and two.is_number:
        fitting = [each.type for each, other in ((one, two), (two, one)) if converts(other, each.type)]
        if fitting:
            return fitting[-1] if fitting[-1] in _WIDENS_TO[fitting[0]].split() else fitting[0]
    return common_type("?:", one, two)


def common_type(symbol: str, *operands: Constant) -> str:
    if all(each.is_number for each in operands):
        for real in reversed(REALS):
            if any(each.type == real for each in operands):
                return real
        for type in _OPERAND_TYPES:
            if all(converts(each, type) for each in operands):
                return type
    raise _not_defined(symbol, *operands)


def converts(operand: Constant, type: str) -> bool:
    """A number, without a cast: to a wider type or, for an int or a long, to another that holds its value."""
    if type == operand.type or type in _WIDENS_TO[operand.type].split():
        return True
    narrows = (operand.type == "int" and type != "char") or (operand.type, type) == ("long", "ulong")
    return narrows and operand.value is not None and operand.value in RANGES[type]


def fitted(type: str, value: float, checked: bool) -> Constant:
    if type in REALS:
        return Constant(type, _single(value) if type == "float" else float(value))
    legal = RANGES[type]
    if math.isfinite(value) and int(value) in legal:
        return Constant(type, int(value))
    if isinstance(value, float):
        raise InputError.of(f"{value} does not fit `{type}`")
    if checked:
        raise InputError.of(f"{value:,} overflows `{type}`", "use a wider type, as in `1L`, or `unchecked(...)`")
    return Constant(type, (value - legal.start) % (legal.stop - legal.start) + legal.start)


def _single(value: float) -> float:
    if isinstance(value, int) and (spare := value.bit_length() - 53) > 0:
        # Rounding to a double on the way could land on a tie that the integer is not on.
        value = (value >> spare | bool(value % 2**spare)) << spare
    try:
        return float(struct.unpack("<f", struct.pack("<f", value))[0])
    except OverflowError:
        return math.copysign(math.inf, value)


def _shifted(symbol: str, left: Constant, right: Constant) -> Constant:
    if not (left.is_integer and right.is_integer and converts(right, "int")):
        raise _not_defined(symbol, left, right)
    type = common_type(symbol, left)
    bits = 64 if type in ("long", "ulong") else 32
    value, count = left.value % 2**bits if symbol == ">>>" else left.value, right.value % bits
    return fitted(type, value << count if symbol == "<<" else value >> count, checked=False)


def _divide_integers(symbol: str, one: int, two: int) -> int:
    """C# rounds toward zero, and Python down."""
    if two == 0:
        raise InputError.of("it divides by zero")
    quotient = abs(one) // abs(two) * (1 if (one < 0) == (two < 0) else -1)
    return quotient if symbol == "/" else one - quotient * two


def _divide_reals(symbol: str, one: float, two: float) -> float:
    if symbol == "%":
        return math.fmod(one, two) if two and math.isfinite(one) else math.nan
    return one / two if two else one * math.copysign(math.inf, two)


def _not_defined(symbol: str, *operands: Constant) -> InputError:
    return InputError.of(f"`{symbol}` does not apply to {' and '.join(f'`{each.type}`' for each in operands)}")
