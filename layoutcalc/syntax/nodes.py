"""Parses C# with tree-sitter, and reads the nodes that many declarations share."""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple, TypeAlias

import tree_sitter
import tree_sitter_c_sharp

from layoutcalc.model import limits
from layoutcalc.model.errors import InputError
from layoutcalc.syntax.constants import TOKEN
from layoutcalc.syntax.literals import unescaped

Node: TypeAlias = tree_sitter.Node


class Formal(NamedTuple):
    """A parameter as it is declared."""

    name: str
    named: Node
    type: Node | None
    """None for `__arglist`."""
    nodes: list[Node]
    """Its attribute lists and modifiers among them."""


@cache
def _parser() -> tree_sitter.Parser:
    return tree_sitter.Parser(tree_sitter.Language(tree_sitter_c_sharp.language()))


def parse(text: bytes) -> Node:
    return _parser().parse(text).root_node


def parse_snippet(text: str) -> Node:
    """For a field or a step. The parser's time grows with the square of a run of unclosed `<`."""
    most = limits.TYPE_NAME_PARTS
    if text.count("<") > most and sum(each[0] == "<" for each in TOKEN.finditer(text)) > most:
        raise InputError.of(f"`<` is used more often than the limit of {most:,}", "split it")
    return parse(text.encode())


def text_of(node: Node) -> str:
    return (node.text or b"").decode(errors="replace")


def identifier(node: Node) -> str:
    name = text_of(node).removeprefix("@")
    return unescaped(name) if "\\" in name else name


def field(node: Node, name: str) -> Node:
    """A part that the grammar demands, and that only a syntax error leaves out."""
    found = node.child_by_field_name(name)
    if found is None:
        raise InputError.of(f"syntax error in `{' '.join(text_of(node).split())[:40]}`")
    return found


def children(node: Node | None, type: str) -> list[Node]:
    return [each for each in node.children if each.type == type] if node else []


def child(node: Node, type: str) -> Node | None:
    for each in node.children:
        if each.type == type:
            return each
    return None


def modifiers(node: Node) -> set[str]:
    return {text_of(each) for each in node.children if each.type in ("modifier", "ref")}


def formals(declaration: Node) -> list[Formal]:
    written = child(declaration, "parameter_list") or child(declaration, "bracketed_parameter_list")
    if written is None:
        return []
    found = [_formal(each, each.children) for each in children(written, "parameter")]
    if child(written, "params"):  # the grammar gives such a parameter no node of its own
        found.append(_formal(written, written.children))
    return found


def type_parameters(declaration: Node) -> tuple[str, ...]:
    declared = children(child(declaration, "type_parameter_list"), "type_parameter")
    return tuple([identifier(field(each, "name")) for each in declared])


def _formal(holder: Node, nodes: list[Node]) -> Formal:
    named = field(holder, "name")
    return Formal(identifier(named), named, holder.child_by_field_name("type"), nodes)


def errors_in(root: Node) -> Iterator[Node]:
    """What the parser had to skip or make up, in order."""
    pending = [root]
    while pending:
        node = pending.pop()
        inner = [] if node.is_error else [each for each in node.children if each.has_error]
        if node.has_error and not inner:
            yield node
        pending += reversed(inner)
