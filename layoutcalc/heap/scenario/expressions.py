"""Compiles the C# expressions of a scenario."""

import operator
import re
from collections.abc import Callable, Mapping
from typing import Any

from layoutcalc.heap.expressions import string_literal
from layoutcalc.heap.scenario import library, members
from layoutcalc.heap.scenario.machine import Machine
from layoutcalc.heap.scenario.memory import Thrown
from layoutcalc.heap.scenario.methods import Method
from layoutcalc.heap.scenario.values import Code, Run, TypeRules, constant, name_of, variable
from layoutcalc.model import limits
from layoutcalc.model.errors import InputError, did_you_mean
from layoutcalc.model.types import BOOL, CHAR, DOUBLE, INT, PRIMITIVES, STRING, TypeRef
from layoutcalc.sources.spec.syntax import Names, Tokens, TypeParser

_LEVELS = (("||",), ("&&",), ("==", "!="), ("<=", ">=", "<", ">"), ("+", "-"), ("*", "/", "%"))
_ORDERINGS = {"<": operator.lt, ">": operator.gt, "<=": operator.le, ">=": operator.ge}
_ARITHMETIC = {"+": operator.add, "-": operator.sub, "*": operator.mul}
_WORDS = {"null": (None, None), "true": (BOOL, True), "false": (BOOL, False)}
_LONG = PRIMITIVES["long"]


class ExpressionCompiler:
    def __init__(self, tokens: Tokens, names: Names, rules: TypeRules, method: Method, methods: Mapping[str, Method]):
        self.tokens = tokens
        self.names = names
        self.rules = rules
        self.method = method
        self._methods = methods
        self._work = 0
        self._literals: list[str] = []

    def expression(self, level: int = 0) -> Code:
        if level == len(_LEVELS):
            return self._unary()
        left = self.expression(level + 1)
        while symbol := next((each for each in _LEVELS[level] if self.at_operator(each)), None):
            self.tokens.position += len(symbol)
            left = self.binary(symbol, left, self.expression(level + 1))
        return left

    def at_operator(self, symbol: str) -> bool:
        """The tokens have a character each, so `+` must not be the start of `+=` or `++`."""
        tokens = self.tokens
        is_here = all(tokens.peek(at) == character for at, character in enumerate(symbol))
        return is_here and not (len(symbol) == 1 and tokens.peek(1) in ("=", symbol))

    def type(self) -> TypeRef:
        return TypeParser(self.tokens, self.names).type()

    def type_if_before(self, follows: Callable[[], bool]) -> TypeRef | None:
        """A type, if one stands here and `follows` holds after it. Otherwise nothing is consumed."""
        start = self.tokens.position
        if self.tokens.peek() not in self.method.visible:
            try:
                type = self.type()
            except InputError:
                type = None
            if type is not None and follows():
                return type
        self.tokens.position = start
        return None

    def descend(self) -> None:
        self._work += 1
        if self._work > limits.NESTING:
            raise InputError.of(f"a step has more than the limit of {limits.NESTING} terms", "split it into steps")

    def binary(self, symbol: str, left: Code, right: Code) -> Code:
        rules, one, two = self.rules, left.run, right.run
        if symbol in ("&&", "||"):
            one, two = rules.convert(left, BOOL), rules.convert(right, BOOL)
            return Code(BOOL, (lambda m: one(m) and two(m)) if symbol == "&&" else lambda m: one(m) or two(m))
        if symbol in ("==", "!="):
            are_equal = library.equality(left, right, rules)
            return Code(BOOL, lambda machine: are_equal(one(machine), two(machine)) == (symbol == "=="))
        if symbol == "+" and STRING in (left.type, right.type):
            return self._concatenation(left, right)
        if not (rules.is_number(left.type) and rules.is_number(right.type)):
            raise InputError.of(f"`{symbol}` does not apply to {name_of(left.type)} and {name_of(right.type)}")
        if symbol in _ORDERINGS:
            return Code(BOOL, lambda machine: _ORDERINGS[symbol](one(machine), two(machine)))
        names = {name_of(left.type), name_of(right.type)}
        type = DOUBLE if names & {"float", "double"} else _LONG if names & {"long", "ulong", "uint", "nint"} else INT
        fit, apply = rules.fitter(type), _ARITHMETIC.get(symbol) or (lambda a, b: _divide(symbol, a, b))
        return Code(type, lambda machine: fit(apply(one(machine), two(machine))))

    def _concatenation(self, left: Code, right: Code) -> Code:
        """The compiler joins literals itself, and makes one call of `a + b + c`, so no string lies in between."""
        if left.literal is not None and right.literal is not None:
            self._literals.remove(left.literal)
            self._literals.remove(right.literal)
            return self._literal(left.literal + right.literal)
        if not {left.type, right.type} <= {STRING, None}:
            raise InputError.of("a scenario joins only strings", "what ToString allocates is not modelled")
        parts = [*(left.parts or [left]), *(right.parts or [right])]

        def join(machine: Machine) -> Any:
            strings = [each for part in parts if (each := part.run(machine)) and each.text]
            if len(strings) < 2:
                return strings[0] if strings else machine.literal("")
            machine.check_characters(sum(len(each.text) for each in strings))
            return machine.string("".join(each.text for each in strings))

        return Code(STRING, join, parts=parts)

    def _literal(self, text: str) -> Code:
        self._literals.append(text)
        return Code(STRING, lambda machine: machine.literal(text), literal=text)

    def _unary(self) -> Code:
        self.descend()
        tokens, start = self.tokens, self.tokens.position
        if tokens.accept("!"):
            run = self.rules.convert(self._unary(), BOOL)
            return Code(BOOL, lambda machine: not run(machine))
        if tokens.accept("-"):
            return self.binary("-", constant(INT, 0), self._unary())
        if tokens.accept("("):
            if type := self.type_if_before(lambda: tokens.peek() == ")"):
                tokens.take()
                return Code(type, self.rules.convert(self._unary(), type, is_cast=True))
            tokens.position = start
        code = self._primary()
        while True:
            if tokens.accept("."):
                code = members.member(code, tokens.name("a field"), self.rules)
            elif tokens.accept("["):
                code = members.element(code, self.rules.convert(self.expression(), _LONG))
                tokens.expect("]")
            else:
                return code

    def _primary(self) -> Code:
        tokens, word = self.tokens, self.tokens.peek()
        if tokens.accept("("):
            code = self.expression()
            tokens.expect(")")
            return code
        if word in _WORDS:
            return constant(*_WORDS[tokens.take()])
        if word[:1].isdigit():
            return self._number()
        if len(word) > 1 and word[0] == '"':
            return self._literal(string_literal(tokens.take()))
        if len(word) > 2 and word[0] == "'" and len(character := string_literal(word)) == 1:
            tokens.take()
            return constant(CHAR, ord(character))
        if tokens.accept("new"):
            return members.creation(self)
        if word in self.method.visible:
            local = self.method.visible[tokens.take()]
            return variable(local.type, local.cell)
        return self._named()

    def _number(self) -> Code:
        tokens = self.tokens
        text = tokens.take()
        if tokens.peek() == "." and tokens.peek(1)[:1].isdigit():
            text += tokens.take() + tokens.take()
        if re.fullmatch(r"(0[xX][0-9a-fA-F_]{1,20}|[0-9_]{1,26})[lL]?", text) and "__" not in text:
            value = int(text.rstrip("lL_"), 16 if text[1:2] in ("x", "X") else 10)
            return constant(INT if value < 2**31 and text[-1] not in "lL" else _LONG, value)
        if re.fullmatch(r"[0-9]+(\.[0-9]+)?[fFdD]?", text):
            return constant(PRIMITIVES["float"] if text[-1] in "fF" else DOUBLE, float(text.rstrip("fFdD")))
        raise InputError.of(f"`{text[:40]}` is not a number")

    def _named(self) -> Code:
        """A call, or a static field."""
        tokens = self.tokens
        if not tokens.at_name():
            raise tokens.unexpected("a value")
        word, dotted = tokens.peek(), "".join(tokens.peek(at) for at in range(3))
        if tokens.peek(1) == "(" and word in self._methods:
            return self._call(self._methods[tokens.take()])
        if tokens.peek(1) == "(" or (tokens.peek(1) == "." and tokens.peek(3) == "("):
            name = word if tokens.peek(1) == "(" else dotted
            tokens.position += 1 if name == word else 3
            if name not in library.NAMES and (hint := did_you_mean(name, self._methods)):
                raise InputError.of(f"unknown method `{name}`", hint)
            return library.call(name, self.arguments(), self.rules)
        if dotted in ("int.MaxValue", "GC.MaxGeneration"):
            tokens.position += 3
            return constant(INT, 2**31 - 1 if word == "int" else self.rules.sizes.collector.oldest_generation)
        if tokens.peek(1) == "." and (owner := self._type_named(word)):
            tokens.position += 2
            return members.static(owner, tokens.name("a static field"), self.rules)
        hint = did_you_mean(word, self.method.visible, f"declare it first, with its type: int {word} = 0")
        raise InputError.of(f"`{word}` is not declared", hint)

    def _type_named(self, word: str) -> TypeRef | None:
        try:
            return self.names.find(word)
        except InputError:
            return None

    def arguments(self) -> list[Code]:
        self.tokens.expect("(")
        found: list[Code] = []
        while not self.tokens.accept(")"):
            if found:
                self.tokens.expect(",")
            found.append(self.expression())
        return found

    def _call(self, method: Method) -> Code:
        tokens, runs = self.tokens, list[Run]()
        tokens.expect("(")
        for number, parameter in enumerate(method.parameters):
            if number:
                tokens.expect(",")
            if parameter.by_reference:
                tokens.expect(parameter.by_reference)
                runs.append(self._reference_to(parameter.type, may_declare=parameter.by_reference == "out"))
            else:
                runs.append(self.rules.convert(self.expression(), parameter.type))
        tokens.expect(")")

        def call(machine: Machine) -> Any:
            return method.call(machine, [machine.hold(run(machine)) for run in runs])

        return Code(method.result, call, is_statement=True)

    def _reference_to(self, type: TypeRef, may_declare: bool) -> Run:
        if may_declare and (self.tokens.accept("var") or self.type_if_before(self.tokens.at_name)):
            return self.method.declare(self.tokens.name(), type).cell
        argument = self.expression()
        if argument.place is None or argument.type != type:
            raise InputError.of(f"a `ref` or `out` argument here must be a variable of type {name_of(type)}")
        return argument.place


def _divide(symbol: str, one: float, two: float) -> float:
    if two == 0:
        raise Thrown("DivideByZeroException", "the divisor is 0")
    if isinstance(one, float) or isinstance(two, float):
        return one / two if symbol == "/" else abs(one) % abs(two) * (-1 if one < 0 else 1)
    quotient = abs(one) // abs(two) * (-1 if (one < 0) != (two < 0) else 1)
    return quotient if symbol == "/" else one - quotient * two
