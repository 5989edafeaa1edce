"""Parses a field written as a C# declaration into what a field's table would say."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from layoutcalc.model.errors import InputError
from layoutcalc.model.types import PRIMITIVES, TypeRef
from layoutcalc.syntax.types import Names, Tokens, TypeParser

if TYPE_CHECKING:
    from layoutcalc.sources.spec.pasted_fields import FieldConstants

_STATIC = ("static", "const")
_NO_EFFECT = (
    "public", "private", "protected", "internal", "readonly", "volatile", "unsafe", "new", "required", "event",
    "virtual", "override", "sealed",
)  # fmt: skip
_NO_FIELD = {
    "abstract": "remove it",
    "extern": "remove it",
    "partial": "if its other part has a field, drop `partial`; otherwise remove it",
}
_MODIFIERS = frozenset([*_STATIC, *_NO_EFFECT, *_NO_FIELD, "fixed"])
RESERVED_WORDS = frozenset([*PRIMITIVES, *_MODIFIERS, "decimal", "dynamic", "delegate", "ref", "global", "in", "out"])
"""A name that is one of these must be written in single quotes."""
INITIALIZED = "="
"""A key that marks a field with an initializer, accessor code or a value for each thread. No field table has it."""
_FORM = 'write a field as in C#: "int count"'


class Declaration(NamedTuple):
    type: TypeRef
    tables: list[dict[str, Any]]
    """The keys of a field table for each name that is declared."""
    ends_in_its_name: bool
    """Nothing follows its only name, not even a comment, and it means the same in any type."""


class Siblings:
    """All the fields of one type, any of which may use the constants among them."""

    def __init__(self, fields: Sequence[object]) -> None:
        self._fields = fields

    @cached_property
    def constants(self) -> "FieldConstants":
        from layoutcalc.sources.spec.pasted_fields import FieldConstants

        return FieldConstants(self._fields)


def parse_declaration(text: str, names: Names, parameters: Sequence[str], siblings: Siblings) -> Declaration:
    tokens = Tokens(text)
    if tokens.peek() != "[" and not tokens.has_any("=", "=>", "{", "fixed"):
        return _declaration(tokens, names, parameters, {})
    return _pasted(text, names, parameters, siblings.constants)


def _pasted(text: str, names: Names, parameters: Sequence[str], constants: "FieldConstants") -> Declaration:
    # These load tree-sitter, which most specs never need.
    from layoutcalc.sources.spec.field_attributes import attribute_keys, is_thread_static
    from layoutcalc.sources.spec.pasted_fields import PastedField

    pasted, uses = PastedField(text), constants.uses
    around, is_fixed = pasted.around, pasted.has_modifier("fixed")
    if around.is_computed:
        what = "this is a method" if pasted.name == ")" else f"`{pasted.name}` is a computed property"
        raise InputError.of(f"{what}, which has no field", "remove it")
    keys = attribute_keys(around.attributes, constants)
    type, tables, ends_in_its_name = _declaration(pasted.bare, names, parameters, keys)
    if len(around.lengths) != (len(tables) if is_fixed else 0):
        problem = "a fixed buffer needs a length" if is_fixed else "only a fixed buffer has a length"
        raise InputError.of(f"in `{text[:60]}`: {problem}", "write it as `fixed byte raw[12]`")
    for table, length in zip(tables, around.lengths):
        table["fixed"] = constants.whole_number(length)
    if around.has_code or is_thread_static(around.attributes):
        tables[0][INITIALIZED], ends_in_its_name = True, False
    return Declaration(type, tables, ends_in_its_name and not pasted.has_suffix and constants.uses == uses)


def _declaration(tokens: Tokens, names: Names, parameters: Sequence[str], keys: dict[str, Any]) -> Declaration:
    """Modifiers, a type and names."""
    shared = {"type": "", **keys}
    modifiers = []
    while tokens.peek() in _MODIFIERS:
        modifiers.append(tokens.take())
        if modifiers[-1] in _STATIC:
            shared["static"] = True
    if tokens.peek(1) in ("", ";"):
        raise InputError.of(f"`{tokens.text}` needs both a type and a name", _FORM)
    type = TypeParser(tokens, names, parameters).type()
    ends_in_its_name = not tokens.peek(1) and not tokens.has_comments
    tables = [shared | {"name": _name(tokens)}]
    while tokens.accept(","):
        tables.append(shared | {"name": _name(tokens)})
    tokens.accept(";")
    if tokens.peek():
        raise tokens.unexpected("the end", "give each field a string of its own, with commas between the strings")
    for modifier in modifiers:
        if modifier in _NO_FIELD:
            raise InputError.of(f"`{tables[0]['name']}` is {modifier}, so it declares no field", _NO_FIELD[modifier])
    return Declaration(type, tables, ends_in_its_name)


def _name(tokens: Tokens) -> str:
    if not tokens.at_name():
        lengthy = "an array's length is no part of its type; write `fixed byte raw[12]`, or use ByValArray"
        raise tokens.unexpected("a field name", lengthy if tokens.peek() == "[" else _FORM)
    name = tokens.name()
    if tokens.peek() == "[":
        raise tokens.unexpected("the end", "an array held in place is written `fixed byte raw[12]`")
    if tokens.peek() == "(":
        raise InputError.of(f"`{name}` is a method, which has no field", "remove it")
    return name
