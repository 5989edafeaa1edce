"""Compiles C#'s operators. Constants are worked out by the rules that every reader of C# here shares."""

from collections.abc import Callable
from functools import partial
from typing import Any

from layoutcalc.model.errors import InputError
from layoutcalc.model.types import BOOL, INT, PRIMITIVES, STRING, VOID, TypeRef
from layoutcalc.simulator.machine import Machine
from layoutcalc.simulator.members import refuse_own_code
from layoutcalc.simulator.numbers import NATIVE, check_measured
from layoutcalc.simulator.parsing import unsupported
from layoutcalc.simulator.strings import Literals, concatenation
from layoutcalc.simulator.values import Code, TypeRules, constant, folded, name_of
from layoutcalc.syntax import arithmetic
from layoutcalc.syntax.arithmetic import COMPARISONS, SHIFTS, Constant


class Operators:
    def __init__(self, rules: TypeRules, literals: Literals) -> None:
        self._rules = rules
        self._literals = literals
        self.checked: bool | None = None
        """None outside `checked` and `unchecked`, where only a constant must not overflow."""

    def unary(self, symbol: str, code: Code) -> Code:
        run = code.run
        if symbol not in ("!", "+", "-", "~"):
            raise unsupported(f"`{symbol}` in front of a value")
        # What it does to a 1 shows whether it applies, and the type that it gives.
        type = arithmetic.unary(symbol, Constant(code.operand.type, 1), checked=False).type
        known = self._folded(partial(arithmetic.unary, symbol, code.operand), type, code)
        if known and (symbol, type) != ("~", "nuint"):  # which depends on the width
            return constant(known)
        if symbol == "!":
            return Code(BOOL, lambda machine: not run(machine))
        fit = self._rules.numbers.conversion(type, bool(self.checked) and symbol == "-")
        apply: Callable[[Any], Any] = {"+": lambda it: it, "-": lambda it: -it, "~": lambda it: ~it}[symbol]

        def calculate(machine: Machine) -> Any:
            check_measured(value := run(machine))
            return fit(apply(value))

        return Code(PRIMITIVES[type], calculate)

    def binary(self, symbol: str, left: Code, right: Code) -> Code:
        if symbol == "??":
            raise unsupported("`??`")
        if symbol == "+" and STRING in (left.type, right.type):
            return concatenation(left, right, self._literals)
        if left.is_number and right.is_number:
            return self._on_numbers(symbol, left, right)
        if left.type is right.type is BOOL:
            return self._on_truths(symbol, left, right)
        if symbol not in ("==", "!="):
            raise _does_not_apply(symbol, left, right)
        compare = comparison(left, right, self._rules)
        if left.constant and right.constant and left.constant.value == right.constant.value:
            return self._literals.keep(constant(Constant("bool", symbol == "==")), left, right)
        return Code(BOOL, lambda machine: compare(machine)[0] == (symbol == "=="))

    def conditional(self, condition: Code, one: Code, two: Code) -> Code:
        rules, type = self._rules, self._branch_type(one, two)
        holds, first, second = rules.convert(condition, BOOL), rules.convert(one, type), rules.convert(two, type)
        if condition.constant and one.constant and two.constant:
            chosen = one if condition.constant.value else two
            return self._literals.keep(rules.cast(chosen, type, False), one, two)
        return Code(type, lambda machine: (first if holds(machine) else second)(machine))

    def _branch_type(self, one: Code, two: Code) -> TypeRef:
        if one.is_number and two.is_number:
            type: TypeRef = PRIMITIVES[arithmetic.branch_type(one.operand, two.operand)]
            if type in (one.type, two.type):
                return type
        for each, other in ((one.type, two.type), (two.type, one.type)):
            if each not in (None, VOID) and each and (other is None or self._rules.kinship.is_a(other, each)):
                return each
        raise InputError.of(f"`?:` has no one type for {name_of(one.type)} and {name_of(two.type)}", "cast a branch")

    def _on_truths(self, symbol: str, left: Code, right: Code) -> Code:
        def apply(one: bool, two: bool) -> Constant:
            return arithmetic.binary(symbol, Constant("bool", one), Constant("bool", two), False)

        one, two = left.run, right.run
        apply(True, True)  # refuses an operator that does not apply
        if left.constant and right.constant:
            return constant(apply(left.constant.value, right.constant.value))
        if symbol in ("&&", "||"):
            return Code(BOOL, (lambda m: one(m) and two(m)) if symbol == "&&" else lambda m: one(m) or two(m))
        return Code(BOOL, lambda machine: apply(bool(one(machine)), bool(two(machine))).value)

    def _on_numbers(self, symbol: str, left: Code, right: Code) -> Code:
        rules, is_shift = self._rules, symbol in SHIFTS
        type = arithmetic.common_type(symbol, left.operand, *([] if is_shift else [right.operand]))
        apply = rules.numbers.operation(symbol, type, bool(self.checked))
        if apply is None or (is_shift and not left.operand.is_integer):
            raise _does_not_apply(symbol, left, right)
        known = self._folded(partial(arithmetic.binary, symbol, left.operand, right.operand), type, left, right)
        if known and not (is_shift and type in NATIVE):
            return constant(known)
        one, two = rules.convert(left, PRIMITIVES[type]), rules.convert(right, INT if is_shift else PRIMITIVES[type])
        return Code(BOOL if symbol in COMPARISONS else PRIMITIVES[type], lambda m: apply(one(m), two(m)))

    def _folded(self, work_out: Callable[[bool], Constant], type: str, *operands: Code) -> Constant | None:
        return folded(work_out, self.checked is not False, type) if all(each.constant for each in operands) else None


def comparison(one: Code, two: Code, rules: TypeRules) -> Callable[[Machine], tuple[bool, Any, Any]]:
    """What `==` says, and the two values."""
    first, second = one.run, two.run
    are_references = rules.is_reference(one.type) and rules.is_reference(two.type)
    are_like_scalars = one.type and one.type == two.type != VOID and rules.sizes.value(one.type).kind == "scalar"
    if one.is_number and two.is_number:
        number = PRIMITIVES[arithmetic.common_type("==", one.operand, two.operand)]
        first, second = rules.convert(one, number), rules.convert(two, number)
    elif not (are_references or are_like_scalars):
        raise InputError.of(f"{name_of(one.type)} and {name_of(two.type)} cannot be compared")
    for type in (one.type, two.type) if are_references and one.type and two.type else ():
        for definition in filter(None, map(rules.kinship.definition, rules.kinship.ancestors(type))):
            refuse_own_code(definition, "equality")
    are_strings = one.type is STRING and two.type is STRING

    def compare(machine: Machine) -> tuple[bool, Any, Any]:
        a, b = machine.hold(first(machine)), second(machine)
        check_measured(a, b)
        return a == b or bool(are_strings and a and b and a.text == b.text), a, b

    return compare


def _does_not_apply(symbol: str, left: Code, right: Code) -> InputError:
    return InputError.of(f"`{symbol}` does not apply to {name_of(left.type)} and {name_of(right.type)}")
