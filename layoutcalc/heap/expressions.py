"""Parses what `alloc` is asked about."""

import re
from collections.abc import Sequence
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from layoutcalc.heap.collections import MODELLED, has_locks, is_collection
from layoutcalc.model.errors import InputError
from layoutcalc.model.names import short_name
from layoutcalc.model.types import BYTE, STRING, Array, Instance, TypeRef
from layoutcalc.sources.by_method import ASYNC, made_for, no_async_method
from layoutcalc.sources.library import Library
from layoutcalc.sources.runtime_names import as_csharp
from layoutcalc.syntax.constants import evaluate, whole_number
from layoutcalc.syntax.literals import utf16_length
from layoutcalc.syntax.types import Names, Tokens, TypeParser, read_name

Length = int | Literal["max"]
Kind = Literal[
    "object", "box", "array", "pinned", "stackalloc", "pool", "string", "literal", "collection", "native", "async"
]

_FORMS = "try Student, int[1000], string(100), box(Point) or List<int>(3000); `alloc --help` has the rest"
_POOL = re.compile(r"\s*(?:System\.Buffers\.)?ArrayPool\s*<(.+)>(?:\s*\.\s*Shared)?(?:\s*\.\s*Rent)?\s*(\([^()]*\))\s*")
_STRING = re.compile(r'\s*[@$]*"')


class Expression(Struct, frozen=True):
    text: str
    kind: Kind
    type: TypeRef
    """For an array, its innermost element."""
    lengths: tuple[tuple[Length, ...], ...] = ()
    """A group for each pair of brackets; several groups make a jagged array."""
    concurrency_level: int | None = None
    is_constructed: bool = False
    """An object that is written as a call of its constructor."""


def parse_expressions(text: str, names: Names, libraries: Sequence[Library]) -> list[Expression]:
    """One, but for an async method with overloads."""
    if text.lstrip().startswith(ASYNC):
        return [Expression(text, "async", machine) for machine in _state_machines(text.strip(), names, libraries)]
    try:
        return [parse_expression(text, names)]
    except InputError:
        if len(text) < 3 or not text[0] == text[-1] == "'":
            raise
    # cmd.exe passes single quotes through.
    return [replace(each, text=text) for each in parse_expressions(text[1:-1], names, libraries)]


def parse_expression(text: str, names: Names) -> Expression:
    if _STRING.match(text):
        return _literal(text)
    if pool := _POOL.fullmatch(as_csharp(text)):
        tokens = Tokens(pool[1] + pool[2])
        expression = Expression(text, "pool", TypeParser(tokens, names).type(), _in_parentheses(tokens))
    else:
        tokens = Tokens(as_csharp(text.strip()))
        expression = _parse(text, tokens, names)
    tokens.accept(";")
    if tokens.peek():
        raise tokens.unexpected("the end", _FORMS)
    if [length for group in expression.lengths for length in group].count("max") > 1:
        raise InputError.of(f"`{text}` has more than one `max`", "give the other lengths as numbers")
    return expression


def _literal(text: str) -> Expression:
    found = evaluate(text.strip().removesuffix(";"))
    if found.type != "string":
        raise InputError.of(f"`{text}` is a `{found.type}`, not a string", _FORMS)
    return Expression(text, "literal", STRING, ((utf16_length(found.value),),))


def _state_machines(text: str, names: Names, libraries: Sequence[Library]) -> list[TypeRef]:
    """A generic class's arguments come before its method's, as they do in the state machine."""
    method, arguments = text.removesuffix("()"), list[TypeRef]()
    machines = [each for library in libraries for each in made_for(library, method)]
    if not machines and "<" in method:
        tokens = Tokens(method.removeprefix(ASYNC))
        parser = TypeParser(tokens, names)

        def read_arguments() -> int:
            before = len(arguments)
            while len(arguments) == before or tokens.accept(","):
                arguments.append(parser.type())
            tokens.expect(">")
            return len(arguments) - before

        method = ASYNC + read_name(tokens, read_arguments)
        tokens.expect("")
        machines = [each for library in libraries for each in made_for(library, method)]
    if not machines:
        raise no_async_method(method, libraries)
    if fitting := [each for each in machines if len(each.parameters) == len(arguments)]:
        return [Instance(each, tuple(arguments)) if arguments else each for each in fitting]
    wanted = ", ".join(machines[0].parameters) or "no generic arguments"
    raise InputError.of(f"`{text}` takes {wanted}", "write them as in `async Cache<int>.Load<string>`")


def _parse(text: str, tokens: Tokens, names: Names) -> Expression:
    tokens.accept("new")
    if tokens.peek(1) == "." and tokens.accept("Marshal"):
        tokens.take()
    word = tokens.peek().lower()
    if tokens.peek(1) == "(" and word in ("allochglobal", "literal"):
        tokens.take()
        return Expression(
            text, *(("literal", STRING) if word == "literal" else ("native", BYTE)), _in_parentheses(tokens)
        )
    parser = TypeParser(tokens, names)
    if tokens.peek(1) == "(" and word == "box":
        tokens.position += 2
        type = parser.type()
        tokens.expect(")")
        return Expression(text, "box", type)
    if tokens.peek() in ("pinned", "stackalloc"):
        kind: Kind = "pinned" if tokens.take() == "pinned" else "stackalloc"
        type = parser.type()
        tokens.expect("[")
        length = _length(tokens)
        tokens.expect("]")
        return Expression(text, kind, type, ((length,),))
    return _after_type(text, parser.type(), tokens, parser)


def _after_type(text: str, type: TypeRef, tokens: Tokens, parser: TypeParser) -> Expression:
    groups = []
    while tokens.peek() == "[" and tokens.peek(1) not in (",", "]"):
        tokens.take()
        lengths = [_length(tokens)]
        while tokens.accept(","):
            lengths.append(_length(tokens))
        tokens.expect("]")
        groups.append(tuple(lengths))
        if len(groups) > 32:
            raise InputError.of("a jagged array is nested past the limit of 32 levels")
    if groups:
        return Expression(text, "array", parser.array_brackets(type), tuple(groups))
    if type is STRING and tokens.peek() == "(":
        return Expression(text, "string", type, _in_parentheses(tokens))
    if type is STRING or isinstance(type, Array):
        example = "string(100)" if type is STRING else short_name(type).replace("[", "[100", 1).replace(",", ",100")
        raise InputError.of(f"`{text}` needs a length", f"such as {example}")
    if is_called := (tokens.peek(), tokens.peek(1)) == ("(", ")"):
        tokens.position += 2
    if has_locks(type) and tokens.accept("("):
        return _concurrent(text, type, tokens)
    if is_collection(type):
        return Expression(text, "collection", type, _in_parentheses(tokens) if tokens.peek() == "(" else ())
    if tokens.peek() == "(":
        known = ", ".join(MODELLED)
        raise InputError.of(
            f"what {short_name(type)} allocates for a capacity is not modelled",
            f"these are, in their generic forms where they have them: {known}",
        )
    return Expression(text, "object", type, is_constructed=is_called)


def _concurrent(text: str, type: TypeRef, tokens: Tokens) -> Expression:
    """Takes a capacity or, as the constructor does, a concurrency level and a capacity."""
    level, capacity = None, _length(tokens)
    if capacity != "max" and tokens.accept(","):
        level, capacity = capacity, _length(tokens)
    tokens.expect(")")
    return Expression(text, "collection", type, ((capacity,),), None if level == -1 else level)


def _in_parentheses(tokens: Tokens) -> tuple[tuple[Length, ...], ...]:
    tokens.expect("(")
    length = _length(tokens)
    if tokens.peek() == ",":
        raise tokens.unexpected("`)`", "write the number without commas: 85000 or 85_000")
    tokens.expect(")")
    return ((length,),)


def _length(tokens: Tokens) -> Length:
    """Any constant expression, up to the comma or bracket that ends it."""
    if tokens.accept("max"):
        return "max"
    if re.fullmatch(r"0\d\d", tokens.peek()) and tokens.peek(-1) == ",":
        raise tokens.unexpected("a length", "a comma starts another dimension; write 85000 or 85_000")
    text, depth = "", 0
    while tokens.peek() and (depth or tokens.peek() not in (",", ")", "]")):
        token = tokens.take()
        depth += (token == "(") - (token == ")")
        text += " " * (text[-1:].isalnum() and token[0].isalnum()) + token
    if not text:
        raise tokens.unexpected("a whole number")
    return whole_number(text)
