"""Parses a scenario's steps and signatures with tree-sitter."""

from typing import NamedTuple

from layoutcalc.model import limits
from layoutcalc.model.errors import InputError
from layoutcalc.model.names import shortened
from layoutcalc.model.types import VOID, TypeRef
from layoutcalc.syntax import literals
from layoutcalc.syntax.constants import TOKEN
from layoutcalc.syntax.nodes import Node, field, formals, identifier, modifiers, parse_snippet, text_of
from layoutcalc.syntax.types import Names, parse_type

STATEMENTS = "a step is a declaration, an assignment, a call, `if`, `for`, `while` or `return`"
ONE_STEP = "keep a block within one step; a string in '''...''' may span lines"
_BEFORE_A_BLOCK = ("", ";", "{", "}", "else", "do", "try", "finally", "checked", "unchecked", "=>", "(header)")
_WITH_A_HEADER = ("if", "for", "foreach", "while", "using", "lock", "fixed", "catch")


class Signature(NamedTuple):
    name: str
    result: TypeRef
    parameters: list[tuple[str, TypeRef, str]]
    """The name and type of each, and `ref`, `out` or nothing."""


def parse_step(text: str) -> list[Node]:
    """Its statements. The `;` may be left out at the end of the step and of a block."""
    root = _parsed(text, _with_semicolons(text), STATEMENTS)
    return [parts(each)[0] if each.type == "global_statement" else each for each in parts(root)]


def parse_signature(text: str, names: Names) -> Signature:
    form = 'write it as [method."void Swap(ref int a, ref int b)"]'
    (holder, *others) = parts(_parsed(text, f"class C {{ {text}\n{{ }} }}", form))
    members = parts(field(holder, "body"))
    if others or [each.type for each in members] != ["method_declaration"]:
        raise InputError.of(f"`{_shortened(text)}` is not a signature", form)
    (method,) = members
    if method.child_by_field_name("type_parameters") or modifiers(method) - {"static", "public", "private"}:
        raise unsupported("a generic method, or such a modifier,")
    parameters = []
    for each in formals(method):
        passing = [text_of(node) for node in each.nodes if node not in (each.type, each.named) and not node.is_extra]
        if each.type is None or passing not in ([], ["ref"], ["out"]):
            raise InputError.of(f"parameter `{each.name}` is more than a type and a name after `ref` or `out`", form)
        parameters.append((each.name, type_of(each.type, names), "".join(passing)))
    returns = field(method, "returns")
    result = VOID if text_of(returns) == "void" else type_of(returns, names)
    return Signature(identifier(field(method, "name")), result, parameters)


def type_of(node: Node, names: Names) -> TypeRef:
    if node.type in ("ref_type", "scoped_type") or text_of(node) == "dynamic":
        raise unsupported(f"`{text_of(node).split()[0]}`")
    return parse_type(text_of(node), names)


def parts(node: Node) -> list[Node]:
    """Without punctuation and comments."""
    return [each for each in node.children if (each.is_named and not each.is_extra) or each.type in ("this", "base")]


def unsupported(what: str) -> InputError:
    return InputError.of(f"{what} is not supported in scenarios", "docs/scenarios.md lists what a step can use")


def unsupported_syntax(node: Node) -> InputError:
    """Named by its keyword or operator, if it has one."""
    words = [each.type for each in node.children if not each.is_named and each.type not in "()[]{},;:"]
    return unsupported(f"`{words[0] if words else _shortened(text_of(node))}`")


def _parsed(text: str, completed: str, hint: str) -> Node:
    if len(text) > limits.DECLARATION_CHARACTERS:
        raise InputError.of(f"a string is past the limit of {limits.DECLARATION_CHARACTERS:,} characters", "split it")
    root = parse_snippet(completed)
    if root.has_error:
        for token in TOKEN.finditer(text):
            if token[0][0].isdecimal():
                literals.number(token[0])  # says what is wrong with a number
        raise InputError.of(f"`{_shortened(text)}` is not valid C#", hint)
    return root


def _with_semicolons(text: str) -> str:
    pieces, start, previous = [], 0, ""
    opened: list[str] = []  # the token before each bracket that is still open
    for found in TOKEN.finditer(text):
        token = found[0]
        if token.startswith(("//", "/*")):
            continue
        if token in ("(", "{"):
            opened.append(previous)
            if len(opened) > limits.NESTING:
                raise InputError.of(f"brackets nest past the limit of {limits.NESTING} levels", "split it into steps")
        elif token == ")" and opened and opened.pop() in _WITH_A_HEADER:
            token = "(header)"
        elif token == "}" and opened and opened.pop() in _BEFORE_A_BLOCK:
            pieces.append(text[start : found.start()])
            start = found.start()
        previous = "=>" if (previous, token) == ("=", ">") else token
    if opened:
        raise InputError.of(f"in `{_shortened(text)}`: a bracket is not closed", ONE_STEP)
    return ";".join([*pieces, text[start:]]) + "\n;"


def _shortened(text: str) -> str:
    text = " ".join(text.split())
    return shortened(text)
