"""Evaluates a `Condition` attribute."""

import operator
import os
import re
from collections.abc import Callable
from functools import reduce

from layoutcalc.model import limits
from layoutcalc.model.frameworks import version_of
from layoutcalc.sources.csharp.directives import Truth, both, either, negation
from layoutcalc.sources.csharp.msbuild.doubts import depending_on, doubt_in
from layoutcalc.sources.csharp.msbuild.expansion import bracketed, unescaped
from layoutcalc.sources.csharp.msbuild.paths import absolute, as_on_disk

_TOKEN = re.compile(r"\s*([<>=!]=|[<>!(),']|[$@%]\(|[\w.+-]+|\S)")
_IN_QUOTES = re.compile(r"'|[$@%]\(")
_ORDERS = {"<": operator.lt, ">": operator.gt, "<=": operator.le, ">=": operator.ge}
_BOOLEANS = dict.fromkeys(("true", "on", "yes", "!false"), True) | dict.fromkeys(("false", "off", "no", "!true"), False)
_NUMBER = re.compile(r"[-+]?\d+(\.\d+)?|0[xX][\da-fA-F]{1,8}")


def holds(condition: str, expand: Callable[[str], str], folder: str, file: str) -> Truth:
    """`folder` is where `Exists` starts from."""
    try:
        return _Condition(_tokens(condition), expand, folder).whole() if condition.strip() else True
    except (ValueError, IndexError):
        return depending_on(f"the condition `{' '.join(condition.split())[:80]}` in {file}, which cannot be evaluated")


def _tokens(text: str) -> list[str]:
    """Last first. A quoted string keeps its opening quote."""
    tokens, at = [], 0
    while found := _TOKEN.match(text, at):
        start, at = found.span(1)
        if found[1] == "'":
            while (mark := _IN_QUOTES.search(text, at)) and mark[0] != "'":
                at = bracketed(text, mark.end() - 1)[1]
            at = text.index("'", at) + 1
            tokens.append(text[start : at - 1])
        else:
            at = bracketed(text, at - 1)[1] if found[1][1:] == "(" else at
            tokens.append(text[start:at])
    return ["", *reversed(tokens)]


class _Condition:
    def __init__(self, tokens: list[str], expand: Callable[[str], str], folder: str) -> None:
        self._tokens = tokens
        self._expand = expand
        self._folder = folder

    def whole(self) -> Truth:
        truth = self._any(0)
        self._expect("")
        return truth

    def _any(self, depth: int) -> Truth:
        truth = self._all(depth)
        while self._accept("or"):
            truth = either(truth, self._all(depth))
        return truth

    def _all(self, depth: int) -> Truth:
        truth = self._factor(depth)
        while self._accept("and"):
            truth = both(truth, self._factor(depth))
        return truth

    def _factor(self, depth: int) -> Truth:
        if depth > limits.TYPE_NAME_NESTING:
            raise ValueError("nested past the limit")
        if self._accept("!"):
            return negation(self._factor(depth + 1))
        if self._accept("("):
            truth = self._any(depth + 1)
            self._expect(")")
            return truth
        if self._tokens[-1].lower() in ("exists", "hastrailingslash"):
            return self._function(self._tokens.pop().lower())
        left = self._value()
        if self._tokens[-1] not in ("==", "!=", *_ORDERS):
            return doubt_in(left) or _BOOLEANS.get(left.lower(), depending_on(f"`{left[:40]}`, taken as a condition"))
        symbol, right = self._tokens.pop(), self._value()
        return doubt_in(left + right) or _compared(symbol, left, right)

    def _function(self, name: str) -> Truth:
        self._expect("(")
        text = self._value()
        self._expect(")")
        if doubt := doubt_in(text):
            return doubt
        if name == "hastrailingslash":
            return text.endswith(("/", "\\"))
        found = [self._exists(each) for each in text.split(";") if each.strip()]
        return reduce(both, found) if found else False

    def _exists(self, name: str) -> Truth:
        """In another letter case it exists for a build on Windows, and not for one on Linux."""
        if os.path.lexists(path := absolute(name, self._folder)):
            return True
        return os.path.lexists(as_on_disk(path)) and depending_on(f"{name}, which exists only in another letter case")

    def _value(self) -> str:
        return unescaped(self._expand(self._tokens.pop().removeprefix("'")))

    def _accept(self, token: str) -> bool:
        found = self._tokens[-1].lower() == token
        if found:
            self._tokens.pop()
        return found

    def _expect(self, token: str) -> None:
        if not self._accept(token):
            raise ValueError(token)


def _compared(symbol: str, left: str, right: str) -> Truth:
    """Text that cannot be ordered is in doubt, and no error, since an `and` before it may have guarded it."""
    if symbol not in _ORDERS:
        return (_comparable(left) == _comparable(right)) == (symbol == "==")
    try:
        if _NUMBER.fullmatch(left) and _NUMBER.fullmatch(right):
            return bool(_ORDERS[symbol](_number(left), _number(right)))
        return bool(_ORDERS[symbol](version_of(left), version_of(right)))
    except ValueError:
        return depending_on(f"whether '{left[:40]}' {symbol} '{right[:40]}'")


def _comparable(text: str) -> object:
    return _number(text) if _NUMBER.fullmatch(text) else str(_BOOLEANS.get(text.lower(), text)).lower()


def _number(text: str) -> float:
    return float.fromhex(text) if "x" in text.lower() else float(text)
