"""TOML on one line. The TOML library's writer cannot be told to keep a table inline."""

import re
from functools import lru_cache

import msgspec

_BARE_KEY = re.compile(r"[A-Za-z0-9_-]+")
_NOT_FOR_TERMINALS = re.compile("[\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


@lru_cache(maxsize=256)
def toml_key(key: str) -> str:
    return key if _BARE_KEY.fullmatch(key) else toml_value(key)


def toml_value(value: object) -> str:
    if isinstance(value, dict):
        return f"{{ {', '.join([f'{toml_key(key)} = {toml_value(item)}' for key, item in value.items()])} }}"
    if isinstance(value, list):
        return f"[{', '.join(map(toml_value, value))}]"
    text = msgspec.json.encode(value).decode()
    return text if text.isprintable() else _NOT_FOR_TERMINALS.sub(lambda found: f"\\u{ord(found[0]):04x}", text)
