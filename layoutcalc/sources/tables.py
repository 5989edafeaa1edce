"""Turns a TOML table into a typed record, in any spelling of its keys and words, and reports all that is wrong."""

import re
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any, Literal, TypeVar, get_args, get_origin

import msgspec
from msgspec import Meta, Struct

from layoutcalc.model.errors import did_you_mean
from layoutcalc.model.names import fold, shortened

Table = TypeVar("Table", bound=Struct)
Complain = Callable[[str, str, str], None]
"""Takes the key at fault, the message and a hint."""

_CSHARP_KEYS = {"marshalas": "marshal", "fieldoffset": "offset", "layoutkind": "layout", "structlayout": "layout"}
_TOML_WORDS = {"`int`": "a whole number", "`str`": "a string", "`bool`": "true or false", "`array`": "a list"}
_TOML_WORDS |= {"`object`": "a table", "`float`": "a fraction", "`str | object`": "a string or a table"}


def one_of(*words: str, description: str) -> Meta:
    """Limits a string to fixed words, where a Literal would repeat a list that is kept elsewhere."""
    return Meta(pattern=f"^({'|'.join(words)})$", extra_json_schema={"enum": list(words)}, description=description)


def read_table(
    raw: object, schema: type[Table], complain: Complain, suggest: Callable[[str], str] | None = None
) -> Table | None:
    """The record, less any keys that were complained of; None when too little of it is left.

    `suggest` may have a hint for an unknown key that the schema could not give.
    """
    try:
        return msgspec.convert(raw, schema)
    except msgspec.ValidationError:
        if not isinstance(raw, dict):
            complain("", f"expected a table, not `{_brief(raw)}`", "write it as a [table] or as { key = value }")
            return None
    fields = _fields(schema)
    values: dict[str, object] = {}
    seen = set()
    for key, value in raw.items():
        field = fields.get(_CSHARP_KEYS.get(fold(key), fold(key)))
        if field is None:
            complain(key, f"unknown key `{key}`", (suggest and suggest(key)) or _unknown_key_hint(key, value, schema))
        elif field.name in seen:
            complain(key, f"`{field.encode_name}` is given twice, in different spellings", "remove one")
        else:
            seen.add(field.name)
            if (checked := _read_value(key, value, field.type, complain)) is not None:
                values[field.name] = checked
    missing = [field for field in fields.values() if field.required and field.name not in values]
    for field in missing:
        if field.name not in seen:
            complain("", f"`{field.encode_name}` is missing", f"add {field.encode_name} = ...")
    return None if missing else schema(**values)


@cache
def _fields(schema: type[Struct]) -> dict[str, msgspec.structs.FieldInfo]:
    return {fold(field.encode_name): field for field in msgspec.structs.fields(schema)}


def _unknown_key_hint(key: str, value: object, schema: type[Struct]) -> str:
    keys = [field.encode_name for field in _fields(schema).values()]
    if isinstance(value, dict):
        return did_you_mean(key, keys, f'if the name has a dot in it, put it in quotes: "Outer.{key}"')
    return did_you_mean(key, keys, f"the keys here are {', '.join(keys)}")


def _read_value(key: str, value: object, annotation: Any, complain: Complain) -> object:
    if words := list(_words(annotation)):
        # `LayoutKind.Explicit` and `explicit` are the same word.
        typed = str(value).strip().rpartition(".")[2]
        word = next((word for word in words if fold(str(word)) == fold(typed)), None)
        if word is None or isinstance(value, float):
            choices = [str(word) for word in words]
            hint = f"use one of {', '.join(choices)}"
            hint = did_you_mean(typed, choices, hint) if isinstance(value, str) else hint
            complain(key, f"`{_brief(value)}` is not a legal value for `{key}`", hint)
            return None
        return word
    try:
        return msgspec.convert(value, annotation)
    except msgspec.ValidationError as error:
        message = re.sub(r" \| null| - at .*", "", str(error))
        message = re.sub("`[^`]*`", lambda found: _TOML_WORDS.get(found[0], found[0]), message)
        quoted = isinstance(value, str) and re.fullmatch(r"\s*(\d+|true|false)\s*", value, re.IGNORECASE)
        hint = "remove the quotes" if quoted else f"it is now {_brief(value)}"
        complain(key, f"`{key}`: {message[:1].lower()}{message[1:]}", hint)
        return None


def _words(annotation: Any) -> Iterator[object]:
    if get_origin(annotation) is Literal:
        yield from get_args(annotation)
    elif isinstance(annotation, Meta):
        yield from (annotation.extra_json_schema or {}).get("enum", ())
    elif get_origin(annotation) not in (list, dict):
        for part in get_args(annotation):
            yield from _words(part)


def _brief(value: object) -> str:
    text = str(value).lower() if isinstance(value, bool) else str(value)
    return shortened(text, 40)
