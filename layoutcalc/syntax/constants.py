"""Evaluates C# constant expressions, for every place that reads one. Every error is an InputError without a place."""

import math
import re
import sys

from layoutcalc.model import limits
from layoutcalc.model.errors import InputError
from layoutcalc.model.names import shortened
from layoutcalc.model.types import PRIMITIVES, PRIMITIVES_BY_NAME
from layoutcalc.syntax import literals
from layoutcalc.syntax.arithmetic import RANGES, Constant, binary, conditional, convert, unary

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
    if len(text) > limits.DECLARATION_CHARACTERS:
        raise InputError.of(f"an expression is past the limit of {limits.DECLARATION_CHARACTERS:,} characters")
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
        self._text = " ".join(text.split())
        self._tokens = [each[0] for each in TOKEN.finditer(text) if not each[0].startswith(("//", "/*"))]
        self._names = names
        self._checked = checked
        self._at = self._depth = 0

    def whole(self) -> Constant:
        value = self._expression()
        self._expect("")
        return value

    def _expression(self) -> Constant:
        value = self._binary(0)
        if not self._accept("?"):
            return value
        self._descend()
        one = self._expression()
        self._expect(":")
        two = self._expression()
        self._depth -= 1
        return conditional(value, one, two)

    def _binary(self, lowest: int) -> Constant:
        value = self._unary()
        while (level := _PRECEDENCE.get(self._peek(), -1)) >= lowest:
            value = binary(self._take(), value, self._binary(level + 1), self._checked)
            if value.type == "string" and len(value.value) > limits.DECLARATION_CHARACTERS:
                raise InputError.of(f"a string is past the limit of {limits.DECLARATION_CHARACTERS:,} characters")
        return value

    def _unary(self) -> Constant:
        self._descend()
        if least := self._least_integer():
            value = least
        elif self._peek() in ("+", "-", "~", "!"):
            value = unary(self._take(), self._unary(), self._checked)
        elif self._at_cast():
            type = self._type_in_brackets()
            value = convert(self._unary(), type.type, self._checked)._replace(is_enum=type.is_enum)
        else:
            value = self._primary()
        self._depth -= 1
        return value

    def _least_integer(self) -> Constant | None:
        """`-2147483648` is an int, although its digits alone are not."""
        digits = self._peek(1).replace("_", "").upper() if self._peek() == "-" else ""
        type = {str(2**31): "int", str(2**63): "long", f"{2**63}L": "long"}.get(digits)
        if type is None:
            return None
        self._at += 2
        return Constant(type, RANGES[type].start)

    def _at_cast(self) -> bool:
        """`(T)-1` is a cast only when T is a keyword; otherwise an operand must follow."""
        if self._peek() != "(" or not _is_name(self._peek(1)):
            return False
        end = 2
        while self._peek(end) in (".", "::") and _is_name(self._peek(end + 1)):
            end += 2
        is_keyword, following = end == 2 and self._peek(1) in PRIMITIVES, self._peek(end + 1)
        return self._peek(end) == ")" and (is_keyword or following not in (*_PRECEDENCE, "", ")", "?", ":"))

    def _primary(self) -> Constant:
        token = self._peek()
        if self._accept("("):
            value = self._expression()
            self._expect(")")
            return value
        if token in ("checked", "unchecked", "sizeof", "default", "nameof") and self._peek(1) == "(":
            return self._operator(self._take())
        if token in _KEYWORDS:
            return _KEYWORDS[self._take()]
        if _is_name(token):
            return self._names.constant(self._name())
        if token.removeprefix(".")[:1].isdecimal():
            return literals.number(self._take())
        if len(token) > 1 and token[-1] == "'":
            return literals.character(self._take())
        if len(token) > 1 and token[-1] == '"':
            return Constant("string", self._string(self._take()))
        raise self._unexpected("a constant")

    def _operator(self, word: str) -> Constant:
        if word == "default":
            return self._type_in_brackets()
        if word == "sizeof":
            type = "decimal" if self._accept("(", "decimal", ")") else self._type_in_brackets().type
            if type not in _SIZES:
                raise InputError.of(f"the size of `{type}` is not a constant")
            return Constant("int", _SIZES[type])
        if word == "nameof":
            self._expect("(")
            name = re.sub(r"<.*>", "", self._name()).rpartition(".")[2].rpartition(":")[2]
            self._expect(")")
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
        self._expect("(")
        name = self._name()
        self._expect(")")
        return _zero(name) if name in PRIMITIVES else self._names.zero(name)

    def _name(self) -> str:
        name = ""
        while _is_name(self._peek()):
            name += self._take() + self._type_arguments()
            if self._peek() not in (".", "::"):
                return name
            name += self._take()
        raise self._unexpected("a name")

    def _type_arguments(self) -> str:
        """`<` opens type arguments, and is no comparison, when what closes them is followed by `.` or `)`."""
        depth = 0
        for end in range(limits.TYPE_NAME_NESTING if self._peek() == "<" else 0):
            token = self._peek(end)
            if not (_is_name(token) or token in ("<", ">", ">>", ">>>", ",", ".", "::", "?", "[", "]")):
                break
            depth += token.count("<") - token.count(">")
            if depth == 0 and self._peek(end + 1) in (".", ")"):
                return "".join([self._take() for _ in range(end + 1)])
        return ""

    def _descend(self) -> None:
        self._depth += 1
        if self._depth > limits.TYPE_NAME_NESTING:
            raise InputError.of(f"an expression is nested past the limit of {limits.TYPE_NAME_NESTING} levels")

    def _peek(self, ahead: int = 0) -> str:
        return self._tokens[self._at + ahead] if self._at + ahead < len(self._tokens) else ""

    def _take(self) -> str:
        self._at += 1
        return self._peek(-1)

    def _accept(self, *tokens: str) -> bool:
        found = all(self._peek(ahead) == token for ahead, token in enumerate(tokens))
        self._at += len(tokens) if found else 0
        return found

    def _expect(self, token: str) -> None:
        if not self._accept(token):
            raise self._unexpected(f"`{token}`" if token else "the end")

    def _unexpected(self, wanted: str) -> InputError:
        shown = shortened(self._text)
        found = f"`{self._peek()[:40]}`" if self._peek() else "nothing"
        return InputError.of(f"in `{shown}`: expected {wanted}, found {found}")
