"""Evaluates C# constant expressions, for every place that reads one. Every error is an InputError without a place."""

import math
import re
import sys

from layoutcalc.model import limits
from layoutcalc.model.errors import InputError
from layoutcalc.model.types import PRIMITIVES, PRIMITIVES_BY_NAME
from layoutcalc.syntax import literals
from layoutcalc.syntax.arithmetic import RANGES, Constant, binary, conditional, convert, unary
from layoutcalc.syntax.types import Tokens

__all__ = ["TOKEN", "Constant", "ConstantNames", "evaluate", "whole_number"]

TOKEN = re.compile(
    r"""//[^\n]*|/\*(?s:.*?)(?:\*/|\Z)"""
    r"""|(?<![$"])\$*+("{3,}+)(?s:.*?)\1|(?:\$?@|@\$)"(?:[^"]|"")*"|"""
    r"""(?<!\\)(?:\$?"(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+')"""  # looking back keeps an unclosed quote linear
    r"""|0[xX]\w*|\.?\d(?:[eE][-+]|\.(?=\d)|\w)*|@?\w+|>>>|<<|>>|[<>=!]=|&&|\|\||::|\S"""
)
_LEVELS = ("||", "&&", "|", "^", "&", "== !=", "< > <= >=", "<< >> >>>", "+ -", "* / %")
_PRECEDENCE = {symbol: level for level, symbols in enumerate(_LEVELS) for symbol in symbols.split()}
_KEYWORDS = {"true": Constant("bool", True), "false": Constant("bool", False), "null": Constant("string", None)}
_SIZES = {keyword: each.size for keyword, each in PRIMITIVES.items() if each.size} | {"decimal": 16}
_OF_EVERY_REAL = {"NaN": math.nan, "PositiveInfinity": math.inf, "NegativeInfinity": -math.inf, "NegativeZero": -0.0}
_OF_EVERY_REAL |= {"E": math.e, "Pi": math.pi, "Tau": math.tau}
_LARGEST_FLOAT = (2 - 2**-23) * 2.0**127
_MEMBERS: dict[str, dict[str, float]] = {
    **{type: {"MinValue": legal[0], "MaxValue": legal[-1]} for type, legal in RANGES.items() if type[0] != "n"},
    "float": _OF_EVERY_REAL | {"MinValue": -_LARGEST_FLOAT, "MaxValue": _LARGEST_FLOAT, "Epsilon": 2**-149},
    "double": _OF_EVERY_REAL | {"MinValue": -sys.float_info.max, "MaxValue": sys.float_info.max, "Epsilon": 5e-324},
}


class ConstantNames:
    """What names mean in an expression. This one knows only members such as `int.MaxValue`; extend it with yours."""

    def constant(self, name: str) -> Constant:
        """The value of a dotted name, given as it was written but for spaces."""
        owner, _, member = name.rpartition(".")
        if found := self.built_in(self._keyword(owner), member):
            return found
        raise InputError.of(f"`{name}` is not a constant")

    def zero(self, type: str) -> Constant:
        """The default value of a named type, which tells a cast or `sizeof` what the type is."""
        if keyword := self._keyword(type):
            return _zero(keyword)
        raise InputError.of(f"`{type}` is not a type that a constant can have")

    @staticmethod
    def built_in(keyword: str, member: str) -> Constant | None:
        value = _MEMBERS.get(keyword, {}).get(member)
        return None if value is None else convert(Constant(keyword, value), keyword)

    @staticmethod
    def _keyword(name: str) -> str:
        found = PRIMITIVES.get(name) or PRIMITIVES_BY_NAME.get(f"System.{name.removeprefix('System.')}")
        return found.keyword if found else ""


def evaluate(text: str, names: ConstantNames | None = None, checked: bool = True) -> Constant:
    """The type and value that the compiler gives an expression. Overflow is an error outside `unchecked`."""
    return _Evaluator(text, names or ConstantNames(), checked).whole()


def whole_number(text: str, names: ConstantNames | None = None) -> int:
    """For a length, a size or an offset."""
    found = evaluate(text, names)
    if not found.is_integer:
        raise InputError.of(f"`{text.strip()[:60]}` is a `{found.type}`, not a whole number")
    return int(found.value)


def _zero(keyword: str) -> Constant:
    if keyword in ("string", "bool"):
        return _KEYWORDS["null" if keyword == "string" else "false"]
    return convert(Constant("int", 0), keyword)


def _is_name(token: str) -> bool:
    return token.removeprefix("@").isidentifier()


class _Evaluator:
    def __init__(self, text: str, names: ConstantNames, checked: bool) -> None:
        self._tokens = Tokens(text, TOKEN)
        self._names = names
        self._checked = checked
        self._depth = 0

    def whole(self) -> Constant:
        value = self._expression()
        self._tokens.expect("")
        return value

    def _expression(self) -> Constant:
        value = self._binary(0)
        if not self._tokens.accept("?"):
            return value
        self._descend()
        one = self._expression()
        self._tokens.expect(":")
        two = self._expression()
        self._depth -= 1
        return conditional(value, one, two)

    def _binary(self, lowest: int) -> Constant:
        value = self._unary()
        while (level := _PRECEDENCE.get(self._tokens.peek(), -1)) >= lowest:
            value = binary(self._tokens.take(), value, self._binary(level + 1), self._checked)
            if value.type == "string" and len(value.value) > limits.DECLARATION_CHARACTERS:
                raise InputError.of(f"a string is past the limit of {limits.DECLARATION_CHARACTERS:,} characters")
        return value

    def _unary(self) -> Constant:
        self._descend()
        if least := self._least_integer():
            value = least
        elif self._tokens.peek() in ("+", "-", "~", "!"):
            value = unary(self._tokens.take(), self._unary(), self._checked)
        elif self._at_cast():
            type = self._type_in_brackets()
            value = convert(self._unary(), type.type, self._checked)._replace(is_enum=type.is_enum)
        else:
            value = self._primary()
        self._depth -= 1
        return value

    def _least_integer(self) -> Constant | None:
        """`-2147483648` is an int, although its digits alone are not."""
        digits = self._tokens.peek(1).replace("_", "").upper() if self._tokens.peek() == "-" else ""
        type = {str(2**31): "int", str(2**63): "long", f"{2**63}L": "long"}.get(digits)
        if type is None:
            return None
        self._tokens.position += 2
        return Constant(type, RANGES[type].start)

    def _at_cast(self) -> bool:
        """`(T)-1` is a cast only when T is a keyword; otherwise an operand must follow."""
        if self._tokens.peek() != "(" or not _is_name(self._tokens.peek(1)):
            return False
        end = 2
        while self._tokens.peek(end) in (".", "::") and _is_name(self._tokens.peek(end + 1)):
            end += 2
        is_keyword, following = end == 2 and self._tokens.peek(1) in PRIMITIVES, self._tokens.peek(end + 1)
        return self._tokens.peek(end) == ")" and (is_keyword or following not in (*_PRECEDENCE, "", ")", "?", ":"))

    def _primary(self) -> Constant:
        token = self._tokens.peek()
        if self._tokens.accept("("):
            value = self._expression()
            self._tokens.expect(")")
            return value
        if token in ("checked", "unchecked", "sizeof", "default", "nameof") and self._tokens.peek(1) == "(":
            return self._operator(self._tokens.take())
        if token in _KEYWORDS:
            return _KEYWORDS[self._tokens.take()]
        if _is_name(token):
            return self._names.constant(self._name())
        if token.removeprefix(".")[:1].isdecimal():
            return literals.number(self._tokens.take())
        if len(token) > 1 and token[-1] == "'":
            return literals.character(self._tokens.take())
        if len(token) > 1 and token[-1] == '"':
            return Constant("string", self._string(self._tokens.take()))
        raise self._tokens.unexpected("a constant")

    def _operator(self, word: str) -> Constant:
        if word == "default":
            return self._type_in_brackets()
        if word == "sizeof":
            type = "decimal" if self._tokens.accept_all("(", "decimal", ")") else self._type_in_brackets().type
            if type not in _SIZES:
                raise InputError.of(f"the size of `{type}` is not a constant")
            return Constant("int", _SIZES[type])
        if word == "nameof":
            self._tokens.expect("(")
            name = re.sub(r"<.*>", "", self._name()).rpartition(".")[2].rpartition(":")[2]
            self._tokens.expect(")")
            return Constant("string", name.removeprefix("@"))
        outer, self._checked = self._checked, word == "checked"
        value = self._primary()
        self._checked = outer
        return value

    def _string(self, token: str) -> str:
        def filled(hole: re.Match[str]) -> str:
            found = evaluate(hole[1], self._names) if hole[1] else Constant("string", hole[0][0])
            return convert(found, "string").value or ""

        text, dollars = literals.string(token), token.partition('"')[0].count("$")
        holes = r"\{\{|\}\}|\{([^{}]+)\}" if dollars == 1 else r"\{" * dollars + r"([^{}]+)" + r"\}" * dollars
        return re.sub(holes, filled, text) if dollars else text

    def _type_in_brackets(self) -> Constant:
        self._tokens.expect("(")
        name = self._name()
        self._tokens.expect(")")
        return _zero(name) if name in PRIMITIVES else self._names.zero(name)

    def _name(self) -> str:
        name = ""
        while _is_name(self._tokens.peek()):
            name += self._tokens.take() + self._type_arguments()
            if self._tokens.peek() not in (".", "::"):
                return name
            name += self._tokens.take()
        raise self._tokens.unexpected("a name")

    def _type_arguments(self) -> str:
        """`<` opens type arguments, and is no comparison, when what closes them is followed by `.` or `)`."""
        depth = 0
        for end in range(limits.TYPE_NAME_NESTING if self._tokens.peek() == "<" else 0):
            token = self._tokens.peek(end)
            if not (_is_name(token) or token in ("<", ">", ">>", ">>>", ",", ".", "::", "?", "[", "]")):
                break
            depth += token.count("<") - token.count(">")
            if depth == 0 and self._tokens.peek(end + 1) in (".", ")"):
                return "".join([self._tokens.take() for _ in range(end + 1)])
        return ""

    def _descend(self) -> None:
        self._depth += 1
        if self._depth > limits.TYPE_NAME_NESTING:
            raise InputError.of(f"an expression is nested past the limit of {limits.TYPE_NAME_NESTING} levels")
