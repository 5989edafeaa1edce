"""Finds where a member's code uses a name, and not some local, member or label that is spelled the same."""

import re
from collections.abc import Iterator
from itertools import pairwise

from layoutcalc.model.errors import InputError
from layoutcalc.sources.csharp.compilation import BUILD_IT
from layoutcalc.sources.csharp.files import SourceFile
from layoutcalc.syntax.nodes import Node, child, parse, text_of

_DECLARING = (
    "variable_declarator", "parameter", "parameter_list", "declaration_expression", "declaration_pattern",
    "var_pattern", "recursive_pattern", "list_pattern", "tuple_pattern", "parenthesized_variable_designation",
    "catch_declaration", "local_function_statement", "from_clause", "bracketed_parameter_list",
)  # fmt: skip
_QUERY_DECLARING = ("let_clause", "join_clause", "join_into_clause", "query_expression")
_SCOPES = (
    "block", "lambda_expression", "anonymous_method_expression", "arrow_expression_clause", "local_function_statement",
    "for_statement", "foreach_statement", "while_statement", "do_statement", "using_statement", "fixed_statement",
    "catch_clause", "switch_section", "switch_expression_arm", "query_expression", "method_declaration",
    "indexer_declaration",
)  # fmt: skip
_NO_VALUE = ("qualified_name", "alias_qualified_name", "generic_name", "type_argument_list", "goto_statement")
_WITH_VALUE = ("set", "init", "add", "remove")


def uses(name: str, member: Node, file: SourceFile) -> list[Node]:
    """In the member's bodies; an initializer runs in a constructor, and is none. Raises InputError."""
    word, text = name.encode(), member.text or b""
    if doubt := file.outline.doubt_within(text, word):
        raise InputError(doubt.cause)
    text = b"class _{%b}" % file.outline.restored(text)
    places = [each.span() for each in re.finditer(rb"(?<![\w\x80-\xff])%b(?![\w\x80-\xff])" % re.escape(word), text)]
    if not places:
        return []
    root = parse(text)
    if root.has_error:
        raise InputError.of(
            f"this member may use `{name}`, and its code cannot be parsed", BUILD_IT, file.locate(member)
        )
    named = [node for place in places if (node := _identifier_at(root, *place))]
    scopes = [_scope_of(node) for node in named if _declares(node)]
    return [node for node in named if _is_value(node) and _is_in_body(node) and not _is_shadowed(node, scopes)]


def _identifier_at(root: Node, start: int, end: int) -> Node | None:
    node = root.named_descendant_for_byte_range(start, end)
    return node if node and node.type in ("identifier", "implicit_parameter") else None


def _ancestors(node: Node) -> Iterator[Node]:
    while parent := node.parent:
        yield (node := parent)


def _has_role(node: Node, role: str) -> bool:
    return node.parent is not None and node in node.parent.children_by_field_name(role)


def _neighbours(node: Node) -> tuple[str, str]:
    before, after = node.prev_sibling, node.next_sibling
    return before.type if before else "", after.type if after else ""


def _declares(node: Node) -> bool:
    parent = next(_ancestors(node)).type
    if parent == "foreach_statement":
        return _has_role(node, "left")
    if parent in _QUERY_DECLARING:
        before, after = _neighbours(node)
        return before in ("let", "into") or after == "in"
    if parent in ("list_pattern", "recursive_pattern"):  # the designation follows the brackets
        return node.prev_sibling is not None and node.next_sibling is None
    return node.type == "implicit_parameter" or (parent in _DECLARING and _has_role(node, "name"))


def _scope_of(declared: Node) -> Node:
    """What a statement such as `if` declares in its condition lasts for the rest of the block."""
    ancestors = list(_ancestors(declared))
    if ancestors[0].type == "foreach_statement":
        return ancestors[0].children[-1]
    if ancestors[0].type == "local_function_statement":
        ancestors.pop(0)
    for node, parent in pairwise(ancestors):
        if node.type == "local_declaration_statement" and parent.type == "switch_section":
            return parent.parent or parent
        is_embedded = node.type.endswith("_statement") and parent.type in ("if_statement", "lock_statement")
        if node.type in _SCOPES or is_embedded:
            return node
    return declared


def _is_value(node: Node) -> bool:
    parent, (_, after) = next(_ancestors(node)), _neighbours(node)
    if (
        _declares(node)
        or parent.type in _NO_VALUE
        or any(_has_role(node, role) for role in ("name", "type", "returns"))
    ):
        return False
    if parent.type in ("as_expression", "is_expression"):
        return _has_role(node, "left")
    if after == ":":
        return parent.type not in ("labeled_statement", "subpattern")
    return after != "=" or not _names_a_member(parent)


def _names_a_member(assignment: Node) -> bool:
    """As `x` does in `new Point { x = 1 }`."""
    holders = ("initializer_expression", "anonymous_object_creation_expression", "with_initializer")
    return assignment.type in holders[1:] or next(_ancestors(assignment)).type == holders[0]


def _is_in_body(node: Node) -> bool:
    ancestors = list(_ancestors(node))
    for each in ancestors:
        is_nameof = each.type == "invocation_expression" and text_of(each.children[0]) == "nameof"
        if is_nameof or each.type in ("attribute", "subpattern", "constant_pattern"):
            return False
    member_part = ancestors[-5] if len(ancestors) > 4 else node  # below the member, its class, and the file
    return member_part.type in ("block", "accessor_list", "arrow_expression_clause")


def _is_shadowed(node: Node, scopes: list[Node]) -> bool:
    if text_of(node) == "value":
        accessors = (each for each in _ancestors(node) if each.type == "accessor_declaration")
        if any(child(accessor, word) for accessor in accessors for word in _WITH_VALUE):
            return True
    return any(scope.start_byte <= node.start_byte < scope.end_byte for scope in scopes)
