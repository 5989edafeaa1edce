"""Type names as reflection, debuggers and heap tools print them.

System.Collections.Generic.Dictionary`2+Entry[[System.Int32, mscorlib],[Game.Cell, Game]][]   reflection, older SOS
System.Collections.Generic.Dictionary<System.Int32, Game.Cell>+Entry[]                        SOS
Entry<System.Int32,Game.Cell>[]                                                               dotnet-gcdump
"""

import re
from contextlib import suppress
from typing import NamedTuple

from layoutcalc.model import limits
from layoutcalc.model.names import with_arguments, without_arity

_PLAIN = re.compile(r"[^<>\[\](),*&]*")
_MARK = re.compile(r"\[,*\]|\*")
_ARGUMENTS_IN_BRACKETS = re.compile(r"\[(?![,\]*\d])")
_ASSEMBLY = re.compile(r"(?:,[^\[\]]*)?\]")
_ANGLE = re.compile(r"[<>]")
_COMMA = re.compile(r", *")
_REFLECTED_GENERIC = re.compile(r"(?<![^\s(<,])[\w.+]+`\d[\w.+`]*+\[")


class RuntimeName(NamedTuple):
    name: str
    """Of the type, or of the innermost element. It counts generic parameters only if the text did."""
    arguments: "tuple[RuntimeName, ...]" = ()
    marks: tuple[str, ...] = ()
    """`[]`, `[,]` and `*`, the innermost first, which is not C#'s order."""


def parse_runtime_name(text: str) -> RuntimeName:
    """Raises ValueError."""
    if _PLAIN.fullmatch(element := text.removesuffix("[]")) and element:  # most are
        return RuntimeName(element, (), ("[]",) * (element != text))
    found, end = _read(text, 0, 0)
    if end < len(text):
        raise ValueError(text)
    return found


def as_csharp(text: str) -> str:
    """Rewrites a name in reflection's form in a pattern or expression. Other text stays as it is."""
    generic = _REFLECTED_GENERIC.search(text) if "`" in text and '"' not in text else None
    if generic is None:
        return text
    start = generic.start()
    with suppress(ValueError):
        found, end = _read(text, start, 0)
        is_qualified = start == 0 and text[end : end + 1] == ","
        return text[:start] + _spelled(found) + ("" if is_qualified else text[end:])
    return text


def _spelled(found: RuntimeName) -> str:
    arguments = [_spelled(each) for each in found.arguments]
    if all(part.isidentifier() for part in re.split(r"[.+]", without_arity(found.name))):
        name = with_arguments(found.name, arguments)
    else:
        name = f"'{found.name}'" + f"<{', '.join(arguments)}>" * bool(arguments)
    pointers = "".join(mark for mark in found.marks if mark == "*")
    return name + pointers + "".join(mark for mark in reversed(found.marks) if mark != "*")


def _read(text: str, at: int, depth: int) -> tuple[RuntimeName, int]:
    if depth > limits.TYPE_NAME_NESTING:
        raise ValueError(text)
    name, arguments = "", list[RuntimeName]()
    while True:
        end = _end_of(_PLAIN, text, at)
        name, at = name + text[at:end], end
        if not text.startswith("<", at):
            break
        if name[-1:] in ("", "+", "."):  # the compiler's own brackets, as in `<Load>d__3`
            end = _end_of_brackets(text, at)
            name, at = name + text[at:end], end
        else:
            at = _read_arguments(text, at, ">", arguments, depth)
    if "`" in name and not arguments and _ARGUMENTS_IN_BRACKETS.match(text, at):
        at = _read_arguments(text, at, "]", arguments, depth)
    marks = []
    while mark := _MARK.match(text, at):
        marks.append(mark[0])
        at = mark.end()
    if not name.strip() or len(marks) > limits.TYPE_NAME_NESTING:
        raise ValueError(text)
    return RuntimeName(name.strip(), tuple(arguments), tuple(marks)), at


def _read_arguments(text: str, at: int, closing: str, arguments: list[RuntimeName], depth: int) -> int:
    at += 1
    while True:
        is_qualified = text.startswith("[", at)
        argument, at = _read(text, at + is_qualified, depth + 1)
        arguments.append(argument)
        if is_qualified:
            at = _end_of(_ASSEMBLY, text, at)
        if text.startswith(closing, at):
            return at + 1
        at = _end_of(_COMMA, text, at)


def _end_of(pattern: re.Pattern[str], text: str, at: int) -> int:
    found = pattern.match(text, at)
    if found is None:
        raise ValueError(text)
    return found.end()


def _end_of_brackets(text: str, at: int) -> int:
    depth = 0
    for angle in _ANGLE.finditer(text, at):
        depth += 1 if angle[0] == "<" else -1
        if depth == 0:
            return angle.end()
    raise ValueError(text)
