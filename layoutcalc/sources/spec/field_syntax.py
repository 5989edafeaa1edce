"""Parses a field written as a C# declaration into what a field's table would say."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from layoutcalc.model.errors import InputError
from layoutcalc.model.types import PRIMITIVES, TypeRef
from layoutcalc.syntax.types import Names, Tokens, TypeParser

_STATIC = ("static", "const")
_NO_EFFECT = (
    "public",
    "private",
    "protected",
    "internal",
    "readonly",
    "volatile",
    "unsafe",
    "new",
    "required",
    "event",
)
RESERVED_WORDS = frozenset(
    [*PRIMITIVES, *_STATIC, *_NO_EFFECT, "fixed", "decimal", "dynamic", "delegate", "ref", "global", "in", "out"]
)
"""A name that is one of these must be written in single quotes."""
INITIALIZED = "="
"""A key that marks a field with an initializer. No field table has it."""
_ACCESSORS = ("get", "set", "init", "private", "protected", "internal", "readonly", ";")
_FORM = 'write a field as in C#: "int count"'


class Declaration(NamedTuple):
    type: TypeRef
    tables: list[dict[str, Any]]
    """The keys of a field table for each name that is declared."""
    ends_in_its_name: bool
    """Nothing follows its only name, not even a comment."""


def parse_declaration(text: str, names: Names, parameters: Sequence[str]) -> Declaration:
    tokens = Tokens(text)
    shared: dict[str, Any] = {"type": ""}
    while tokens.accept("["):
        _attributes(tokens, shared)
    is_fixed = False
    while tokens.peek() in (*_STATIC, *_NO_EFFECT, "fixed"):
        modifier = tokens.take()
        is_fixed |= modifier == "fixed"
        if modifier in _STATIC:
            shared["static"] = True
    if tokens.peek(1) in ("", ";"):
        raise InputError.of(f"`{text}` needs both a type and a name", _FORM)
    type = TypeParser(tokens, names, parameters).type()
    ends_in_its_name = not tokens.peek(1) and not tokens.has_comments
    tables = [shared | _declarator(tokens, is_fixed)]
    while tokens.accept(","):
        tables.append(shared | _declarator(tokens, is_fixed))
    tokens.accept(";")
    if tokens.peek():
        raise tokens.unexpected("the end", "give each field a string of its own, with commas between the strings")
    return Declaration(type, tables, ends_in_its_name)


def _declarator(tokens: Tokens, is_fixed: bool) -> dict[str, Any]:
    if not tokens.at_name():
        lengthy = "an array's length is no part of its type; write `fixed byte raw[12]`, or use ByValArray"
        raise tokens.unexpected("a field name", lengthy if tokens.peek() == "[" else _FORM)
    table: dict[str, Any] = {"name": tokens.name()}
    if is_fixed:
        tokens.expect("[")
        table["fixed"] = tokens.number()
        tokens.expect("]")
    elif tokens.peek() == "[":
        raise tokens.unexpected("the end", "an array held in place is written `fixed byte raw[12]`")
    if tokens.accept("{"):  # an auto-property
        while tokens.accept(*_ACCESSORS):
            pass
        tokens.expect("}")
    if tokens.peek() == "=>":
        raise InputError.of(f"`{table['name']}` is a computed property, which has no field", "remove it")
    if tokens.accept("="):
        _skip_initializer(tokens)
        table[INITIALIZED] = True
    return table


def _skip_initializer(tokens: Tokens) -> None:
    """Up to the next declarator. Two words in a row, as in `1 long next`, mean that something is missing."""
    depth, is_creation, previous = 0, False, ""
    while tokens.peek() and (depth > 0 or tokens.peek() not in (",", ";")):
        token = tokens.take()
        if depth == 0 and token.isidentifier() and previous[-1:].isalnum() and previous != "new":
            raise InputError.of(f"`{token}` follows the initializer of a field", "give each field a string of its own")
        is_creation = token == "new" or (is_creation and token not in ("(", "{"))
        opening, closing = ("([{<", ")]}>") if is_creation else ("([{", ")]}")
        depth += (token in opening) - (token in closing)
        previous = token
    if depth:
        raise tokens.unexpected("a closing bracket", "remove the initializer, which does not bear on layout")


def _attributes(tokens: Tokens, table: dict[str, Any]) -> None:
    """`FieldOffset(4)` and `MarshalAs(UnmanagedType.ByValArray, SizeConst = 4)` become keys, which C# spells alike."""
    while True:
        key = tokens.name("an attribute")
        if key not in ("FieldOffset", "MarshalAs"):
            raise InputError.of(
                f"unknown attribute `{key}`", "only FieldOffset and MarshalAs bear on layout; remove it"
            )
        tokens.expect("(")
        table[key] = _argument(tokens)
        while tokens.accept(","):
            key = tokens.name()
            tokens.expect("=")
            table[key] = _argument(tokens)
        tokens.expect(")")
        if not tokens.accept(","):
            tokens.expect("]")
            return


def _argument(tokens: Tokens) -> str | int:
    if not tokens.at_name():
        return tokens.number()
    word = tokens.name()
    while tokens.accept("."):
        word = tokens.name()
    return word
