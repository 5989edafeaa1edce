"""Compiles the C# expressions of a scenario."""

import operator
from collections.abc import Callable, Mapping
from typing import Any

from layoutcalc.heap.expressions import string_literal
from layoutcalc.model import limits
from layoutcalc.model.errors import InputError, did_you_mean
from layoutcalc.model.types import BOOL, CHAR, INT, PRIMITIVES, STRING, TypeRef
from layoutcalc.simulator import library, members
from layoutcalc.simulator.machine import Machine
from layoutcalc.simulator.methods import Method
from layoutcalc.simulator.values import Code, Run, TypeRules, constant, name_of, unsupported, variable
from layoutcalc.syntax.types import Names, Tokens, TypeParser

_LEVELS = (("||",), ("&&",), ("==", "!="), ("<=", ">=", "<", ">"), ("+", "-"), ("*", "/", "%"))
_ORDERINGS = {"<": operator.lt, ">": operator.gt, "<=": operator.le, ">=": operator.ge}
_UNSUPPORTED = (
    "is", "as", "?", "&", "|", "^", "~", "$", "foreach", "switch", "try", "throw", "do", "break", "continue", "using",
    "lock", "fixed", "typeof", "sizeof", "default", "this", "await",
)  # fmt: skip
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
        while self.tokens.peek() in _LEVELS[level]:
            left = self.binary(self.tokens.take(), left, self.expression(level + 1))
        if self.tokens.peek() in _UNSUPPORTED:
            raise unsupported(f"`{self.tokens.peek()}`")
        return left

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
        rules = self.rules
        if symbol in ("&&", "||"):
            one, two = rules.convert(left, BOOL), rules.convert(right, BOOL)
            return Code(BOOL, (lambda m: one(m) and two(m)) if symbol == "&&" else lambda m: one(m) or two(m))
        if symbol in ("==", "!="):
            compare = library.comparison(left, right, rules)
            return Code(BOOL, lambda machine: compare(machine)[0] == (symbol == "=="))
        if symbol == "+" and STRING in (left.type, right.type):
            return self._concatenation(left, right)
        type = rules.common_number(left, right)
        if type is None:
            raise InputError.of(f"`{symbol}` does not apply to {name_of(left.type)} and {name_of(right.type)}")
        one, two = rules.convert(left, type), rules.convert(right, type)
        if symbol in _ORDERINGS:
            return Code(BOOL, lambda machine: _ORDERINGS[symbol](one(machine), two(machine)))
        apply = rules.numbers.operation(symbol, type)
        if left.integer is not None and right.integer:
            return constant(type, apply(left.integer, right.integer))
        return Code(type, lambda machine: apply(one(machine), two(machine)))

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
        if tokens.peek() in ("++", "--"):
            raise unsupported(f"`{tokens.peek()}` in front of a variable")
        if (tokens.peek(), tokens.peek(1)) == ("-", str(2**31)):
            tokens.position += 2
            return constant(INT, -(2**31))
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
                name = tokens.name("a field")
                if tokens.peek() == "(":
                    raise unsupported(f"calling `{name}` on a value")
                code = members.member(code, name, self.rules)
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
        if word in _UNSUPPORTED or word == "{":
            raise unsupported("an array initializer" if word == "{" else f"`{word}`")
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
        return constant(*self.rules.numbers.literal(text))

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
