"""Parses what `alloc` is asked about."""

import re
from typing import Literal

from msgspec import Struct

from layoutcalc.heap.collections import is_collection
from layoutcalc.model.errors import InputError
from layoutcalc.model.names import short_name
from layoutcalc.model.types import BYTE, STRING, Array, TypeRef
from layoutcalc.syntax.types import Names, Tokens, TypeParser

Length = int | Literal["max"]
Kind = Literal["object", "box", "array", "pinned", "stackalloc", "pool", "string", "literal", "collection", "native"]

_FORMS = "try Student, int[1000], string(100), box(Point) or List<int>(3000); `alloc --help` has the rest"
_POOL = re.compile(r"\s*(?:System\.Buffers\.)?ArrayPool\s*<(.+)>(?:\s*\.\s*Shared)?(?:\s*\.\s*Rent)?\s*(\([^()]*\))\s*")
_ESCAPE = re.compile(r"\\(u[0-9a-fA-F]{4}|U000[0-9a-fA-F]{5}|.)", re.DOTALL)
_ESCAPED = {"n": "\n", "r": "\r", "t": "\t", "0": "\0"}


class Expression(Struct, frozen=True):
    text: str
    kind: Kind
    type: TypeRef
    """For an array, its innermost element."""
    lengths: tuple[tuple[Length, ...], ...] = ()
    """A group for each pair of brackets; several groups make a jagged array."""


def parse_expression(text: str, names: Names) -> Expression:
    if pool := _POOL.fullmatch(text):
        tokens = Tokens(pool[1] + pool[2])
        expression = Expression(text, "pool", TypeParser(tokens, names).type(), _in_parentheses(tokens))
    else:
        tokens = Tokens(text)
        expression = _parse(text, tokens, names)
    tokens.accept(";")
    if tokens.peek():
        raise tokens.unexpected("the end", _FORMS)
    if [length for group in expression.lengths for length in group].count("max") > 1:
        raise InputError.of(f"`{text}` has more than one `max`", "give the other lengths as numbers")
    return expression


def string_literal(token: str) -> str:
    def unescape(found: re.Match[str]) -> str:
        return chr(int(found[1][1:], 16)) if found[1][1:] else _ESCAPED.get(found[1], found[1])

    return _ESCAPE.sub(unescape, token[1:-1])


def utf16_length(text: str) -> int:
    return len(text) if text.isascii() else len(text.encode("utf-16-le", "surrogatepass")) // 2


def _parse(text: str, tokens: Tokens, names: Names) -> Expression:
    tokens.accept("new")
    if len(tokens.peek()) > 1 and tokens.peek().startswith('"'):
        return Expression(text, "literal", STRING, ((utf16_length(string_literal(tokens.take())),),))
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
    if (tokens.peek(), tokens.peek(1)) == ("(", ")"):
        tokens.position += 2
    if is_collection(type):
        return Expression(text, "collection", type, _in_parentheses(tokens) if tokens.peek() == "(" else ())
    if tokens.peek() == "(":
        known = "List, Dictionary, HashSet, Queue, Stack and StringBuilder"
        raise InputError.of(f"what {short_name(type)} allocates for a capacity is not modelled", f"that of {known} is")
    return Expression(text, "object", type)


def _in_parentheses(tokens: Tokens) -> tuple[tuple[Length, ...], ...]:
    tokens.expect("(")
    length = _length(tokens)
    if tokens.peek() == ",":
        raise tokens.unexpected("`)`", "write the number without commas: 85000 or 85_000")
    tokens.expect(")")
    return ((length,),)


def _length(tokens: Tokens) -> Length:
    if tokens.accept("max"):
        return "max"
    if tokens.accept("-"):
        return -tokens.number()
    if re.fullmatch(r"0\d\d", tokens.peek()) and tokens.peek(-1) == ",":
        raise tokens.unexpected("a length", "a comma starts another dimension; write 85000 or 85_000")
    length = tokens.number()
    while tokens.accept("*"):
        length = min(length * tokens.number(), 2**128)
    return length
