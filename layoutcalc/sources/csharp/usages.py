"""Finds where a member's code uses a name, and not some local, member or label that is spelled the same."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from layoutcalc.model.errors import InputError
from layoutcalc.sources.csharp.compilation import BUILD_IT
from layoutcalc.sources.csharp.files import SourceFile
from layoutcalc.syntax.nodes import Node, child, parse, text_of

_DECLARING = (
    "variable_declarator", "parameter", "parameter_list", "declaration_expression", "declaration_pattern",
    "var_pattern", "recursive_pattern", "list_pattern", "tuple_pattern", "parenthesized_variable_designation",
    "catch_declaration", "local_function_statement", "bracketed_parameter_list",
)  # fmt: skip
_QUERY_DECLARING = ("from_clause", "let_clause", "join_clause", "join_into_clause", "query_expression")
_SCOPES = (
    "block", "lambda_expression", "anonymous_method_expression", "arrow_expression_clause", "local_function_statement",
    "for_statement", "foreach_statement", "while_statement", "do_statement", "using_statement", "fixed_statement",
    "catch_clause", "switch_section", "switch_expression_arm", "method_declaration", "indexer_declaration",
    "operator_declaration", "select_clause", "where_clause", "let_clause", "order_by_clause", "group_clause",
)  # fmt: skip
_IN_TYPES = ("qualified_name", "alias_qualified_name", "generic_name", "type_argument_list")
_WITH_MEMBERS = ("object_creation_expression", "implicit_object_creation_expression", "assignment_expression")
_DEEPEST = 1_000
_WITH_VALUE = ("set", "init", "add", "remove")


class Word(NamedTuple):
    text: str
    is_keyword: bool = False
    """Then it is never written with `@`, and no local hides it."""
    may_be_type: bool = False
    """If not, it is a value even where the parser sees a type, as in `(x) - 1`."""
    has_nameof: bool = True
    """False where a member has that name, so that `nameof(x)` is a call."""


def uses(word: Word, member: Node, file: SourceFile) -> Iterator[Node]:
    """In the member's bodies; an initializer runs in a constructor, and is none. Raises InputError."""
    name, text = word.text.encode(), member.text or b""
    if doubt := file.outline.doubt_within(text, name):
        raise InputError(doubt.cause)
    text = b"class _{%b}" % file.outline.restored(text)
    if name not in text:
        return
    places = [each.span() for each in re.finditer(rb"(?<![\w\x80-\xff])%b(?![\w\x80-\xff])" % re.escape(name), text)]
    if not places:
        return
    if (root := parse(text)).has_error:
        message = f"this member may use `{word.text}`, and its code cannot be parsed"
        raise InputError.of(message, BUILD_IT, file.locate(member))
    named = [node for place in places if (node := _identifier_at(root, *place))]
    if root.descendant_count > _DEEPEST and any(_is_too_deep(node, root) for node in named):
        message = f"`{word.text}` is nested past the limit of {_DEEPEST:,} levels"
        raise InputError.of(message, BUILD_IT, file.locate(member))
    if word.is_keyword:
        named = [node for node in named if node.text == name]
    scopes = [_scope_of(node) for node in named if _declares(node) and not word.is_keyword]
    yield from (it for it in named if _is_value(it, word) and not _is_shadowed(it, scopes) and _is_in_body(it, word))


def _identifier_at(root: Node, start: int, end: int) -> Node | None:
    node = root.named_descendant_for_byte_range(start, end)
    return node if node and node.type in ("identifier", "implicit_parameter") else None


def _is_too_deep(node: Node, root: Node) -> bool:
    """The parser finds a parent or a sibling by recursion, in C."""
    inner: Node | None = root
    for _ in range(_DEEPEST):
        if inner is None or inner == node:
            return False
        inner = inner.child_with_descendant(node)
    return True


def _ancestors(node: Node) -> Iterator[Node]:
    while parent := node.parent:
        yield (node := parent)


def _has_role(node: Node, role: str) -> bool:
    return node.parent is not None and node in node.parent.children_by_field_name(role)


def _declares(node: Node) -> bool:
    parent = next(_ancestors(node))
    if parent.type == "foreach_statement":
        return _has_role(node, "left")
    is_named = parent.type in (*_DECLARING, *_QUERY_DECLARING) and _has_role(node, "name")
    return node.type == "implicit_parameter" or (is_named and not _is_product(parent))


def _is_product(node: Node) -> bool:
    """The parser takes the argument `a * b` to declare a pointer, which only `out` can."""
    is_pointer = node.type == "declaration_expression" and child(node, "pointer_type") is not None
    return is_pointer and not (node.prev_sibling and node.prev_sibling.type == "out")


def _scope_of(declared: Node) -> range:
    """What a statement such as `if` declares in its condition lasts for the rest of the block."""
    ancestors = list(_ancestors(declared))
    if ancestors[0].type in _QUERY_DECLARING:
        return _scope_in_query(declared, ancestors)
    for node, parent in pairwise([declared, *ancestors]):
        if parent.type == "foreach_statement" and _has_role(node, "left"):
            return range(*parent.children[-1].byte_range)
    if ancestors[0].type == "local_function_statement":
        ancestors.pop(0)
    for node, parent in pairwise(ancestors):
        if node.type.endswith("_statement") and node.type not in _SCOPES and parent.type == "switch_section":
            return range(*(parent.parent or parent).byte_range)
        is_embedded = node.type.endswith("_statement") and parent.type in ("if_statement", "lock_statement")
        if node.type in _SCOPES or is_embedded:
            return range(*node.byte_range)
    return range(0)


def _scope_in_query(declared: Node, ancestors: list[Node]) -> range:
    """From the end of its clause to the next `into`. A join's own variable starts at `equals`."""
    clause, query = ancestors[0], next(each for each in ancestors if each.type == "query_expression")
    start = declared.end_byte if clause == query else (child(clause, "equals") or clause).end_byte
    if clause.type == "join_clause" and (into := child(clause, "join_into_clause")):
        return range(start, into.start_byte)
    ends = (each.start_byte for each in query.children_by_field_name("name") if each.start_byte > start)
    return range(start, next(ends, query.end_byte))


def _is_value(node: Node, word: Word) -> bool:
    parent, after = next(_ancestors(node)), node.next_sibling.type if node.next_sibling else ""
    if _is_product(parent):
        return True
    if _declares(node) or _has_role(node, "name") or parent.type == "goto_statement":
        return False
    if parent.type == "generic_name" and _has_role(parent, "name"):
        return False
    is_type = parent.type in _IN_TYPES or _has_role(node, "type") or _has_role(node, "returns")
    # After `is` the compiler captures a parameter of that name, even where the name then means a type.
    if is_type or (parent.type == "as_expression" and not _has_role(node, "left")):
        return not word.may_be_type
    if after == ":":
        return parent.type not in ("labeled_statement", "subpattern")
    return after != "=" or not _names_a_member(parent)


def _names_a_member(assignment: Node) -> bool:
    """As `x` does in `new Point { x = 1 }`, but not in `new[] { x = 1 }`."""
    if assignment.type in ("anonymous_object_creation_expression", "with_initializer"):
        return True
    holder, owner, *_ = _ancestors(assignment)
    return holder.type == "initializer_expression" and owner.type in _WITH_MEMBERS


def _is_in_body(node: Node, word: Word) -> bool:
    ancestors = list(_ancestors(node))
    for each in ancestors:
        is_nameof = each.type == "invocation_expression" and text_of(each.children[0]) == "nameof"
        if (is_nameof and word.has_nameof) or each.type in ("attribute", "subpattern"):
            return False
    member_part = ancestors[-5] if len(ancestors) > 4 else node  # below the member, its class, and the file
    return member_part.type in ("block", "accessor_list", "arrow_expression_clause")


def _is_shadowed(node: Node, scopes: list[range]) -> bool:
    if text_of(node).removeprefix("@") == "value":
        accessors = (each for each in _ancestors(node) if each.type == "accessor_declaration")
        if any(child(accessor, word) for accessor in accessors for word in _WITH_VALUE):
            return True
    return any(node.start_byte in scope for scope in scopes)
