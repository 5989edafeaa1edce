"""Conditional compilation: `#if` and its kin, where some symbols may be in doubt."""

import re
from collections.abc import Callable, Mapping

from msgspec import Struct

from layoutcalc.model import limits
from layoutcalc.model.errors import Problem

_TOKEN = re.compile(r"\w+|&&|\|\||[=!]=|\S")
_LEVELS = (("||",), ("&&",), ("==", "!="))

Truth = bool | Problem
"""Yes, no, or why it cannot be told."""


def negation(truth: Truth) -> Truth:
    return not truth if isinstance(truth, bool) else truth


def both(one: Truth, two: Truth) -> Truth:
    if one is False or two is False:
        return False
    return two if one is True else one


def either(one: Truth, two: Truth) -> Truth:
    return negation(both(negation(one), negation(two)))


class Symbols(Struct, frozen=True):
    stated: Mapping[str, Truth] = {}
    others: Callable[[str], Truth] | None = None
    """For a symbol that is not stated, which is otherwise undefined."""

    def holds(self, condition: str) -> Truth:
        """Raises ValueError if the condition is malformed."""
        tokens = ["", *reversed(_TOKEN.findall(condition))]
        truth = self._binary(tokens, 0, 0)
        if tokens != [""]:
            raise ValueError(condition)
        return truth

    def stating(self, symbol: str, truth: Truth) -> "Symbols":
        return Symbols({**self.stated, symbol: truth}, self.others)

    def _binary(self, tokens: list[str], level: int, depth: int) -> Truth:
        if level == len(_LEVELS):
            return self._operand(tokens, depth + 1)
        left = self._binary(tokens, level + 1, depth)
        while tokens[-1] in _LEVELS[level]:
            symbol, right = tokens.pop(), self._binary(tokens, level + 1, depth)
            if symbol in ("||", "&&"):
                left = (either if symbol == "||" else both)(left, right)
            else:
                same = either(both(left, right), both(negation(left), negation(right)))
                left = same if symbol == "==" else negation(same)
        return left

    def _operand(self, tokens: list[str], depth: int) -> Truth:
        if depth > limits.TYPE_NAME_NESTING or not (tokens[-1] in ("!", "(") or tokens[-1].isidentifier()):
            raise ValueError(tokens[-1])
        token = tokens.pop()
        if token == "!":
            return negation(self._operand(tokens, depth + 1))
        if token == "(":
            truth = self._binary(tokens, 0, depth)
            if tokens.pop() != ")":
                raise ValueError(token)
            return truth
        if token in ("true", "false"):
            return token == "true"
        return self.stated.get(token, False) if token in self.stated or not self.others else self.others(token)
