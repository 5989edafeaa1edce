"""The values of C#'s numbers, characters and strings."""

import math
import re

from layoutcalc.model.errors import InputError
from layoutcalc.syntax.arithmetic import RANGES, Constant, convert

_INTEGER = re.compile(r"(?:0x([\da-f_]*[\da-f])|0b([01_]*[01])|(\d(?:[\d_]*\d)?))(|u|l|ul|lu)", re.ASCII)
_REAL = re.compile(r"((?:\d[\d_]*)?(?:\.\d[\d_]*)?(?:e[-+]?\d[\d_]*)?)([fd]?)", re.ASCII)
_LONGEST_NUMBER = 400
_TYPES_BY_SUFFIX = {"": "int uint long ulong", "u": "uint ulong", "l": "long ulong", "ul": "ulong", "lu": "ulong"}
_ESCAPE = re.compile(r"\\(x[\da-fA-F]{1,4}|u[\da-fA-F]{4}|U00(?:0[\da-fA-F]|10)[\da-fA-F]{4}|.)")
_ESCAPES = dict(zip("0abefnrtv\\'\"", "\0\a\b\x1b\f\n\r\t\v\\'\""))


def number(token: str) -> Constant:
    text = token.lower() if len(token) <= _LONGEST_NUMBER else "?"
    if integer := _INTEGER.fullmatch(text):
        digits, base = next(pair for pair in zip(integer.groups(), (16, 2, 10)) if pair[0])
        value = int(digits.replace("_", ""), base)
        if type := next((each for each in _TYPES_BY_SUFFIX[integer[4]].split() if value in RANGES[each]), None):
            return Constant(type, value)
        raise InputError.of(f"`{token[:40]}` is too large for any integer type")
    if real := _REAL.fullmatch(text):
        found = convert(Constant("double", float(real[1].replace("_", ""))), "float" if real[2] == "f" else "double")
        if math.isfinite(found.value):
            return found
    raise InputError.of(f"`{token[:40]}` is not a number: an integer, a float or a double")


def character(token: str) -> Constant:
    text = unescaped(token[1:-1])
    if len(text) != 1 or ord(text) not in RANGES["char"]:
        raise InputError.of(f"{token[:40]} is not one character")
    return Constant("char", ord(text))


def string(token: str) -> str:
    """The text of a plain, verbatim or raw string. The holes of an interpolated one are left in."""
    prefix, _, rest = token.partition('"')
    if "@" in prefix:
        return rest[:-1].replace('""', '"')
    if not rest.startswith('""'):
        return unescaped(rest[:-1])
    lines = rest.strip('"').splitlines()
    if len(lines) < 2:
        return "".join(lines)
    return "\n".join(line.removeprefix(lines[-1]) for line in lines[1:-1])


def unescaped(text: str) -> str:
    def meaning(escape: re.Match[str]) -> str:
        if len(escape[1]) > 1:
            return chr(int(escape[1][1:], 16))
        if escape[1] not in _ESCAPES:
            raise InputError.of(f"`{escape[0]}` is not an escape that C# has")
        return _ESCAPES[escape[1]]

    return _ESCAPE.sub(meaning, text)


def utf16_length(text: str) -> int:
    """What `Length` says of a string."""
    return len(text) if text.isascii() else len(text.encode("utf-16-le", "surrogatepass")) // 2
