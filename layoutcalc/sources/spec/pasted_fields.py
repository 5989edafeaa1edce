"""Reads, with tree-sitter, what stands around a field in real C#: attributes, lengths, accessors and initializers."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import NamedTuple

from layoutcalc.model.errors import InputError, did_you_mean
from layoutcalc.model.names import shortened
from layoutcalc.syntax.arithmetic import convert
from layoutcalc.syntax.constants import TOKEN, Constant, ConstantNames, evaluate, whole_number
from layoutcalc.syntax.nodes import Node, child, children, parse_snippet, text_of
from layoutcalc.syntax.types import Tokens

_LONGEST_CHAIN = 16


class PastedField:
    """The modifiers, the type and the names are left in `bare`, for the one parser that reads a plain field too."""

    def __init__(self, text: str) -> None:
        attributes, head, rest = _cut(text)
        try:
            self.around = around = _surroundings(attributes, rest)
        except InputError as error:
            shown = shortened(text)
            raise InputError.of(f"in `{shown}`: {error.message}", error.hint) from None
        self.bare = Tokens("\n,".join([head, *around.other_names]))
        self.bare.text = text
        self.has_suffix = bool(rest)
        self._head = head

    def has_modifier(self, word: str) -> bool:
        return word in self._head and any(each == word and after != "," for each, after in pairwise(self._words))

    @property
    def initializers(self) -> dict[str, str]:
        names = [self.name, *self.around.other_names]
        return {name.removeprefix("@"): value for name, value in zip(names, self.around.values) if value}

    @property
    def name(self) -> str:
        """The one that the accessors or the first initializer follow."""
        return "".join(self._words[-1:])

    @property
    def type_word(self) -> str:
        """The last word of the type in `const System.Int32 a`."""
        return "".join(self._words[-2:-1])

    @cached_property
    def _words(self) -> list[str]:
        return list(iter(Tokens(self._head).take, ""))


class Surroundings(NamedTuple):
    attributes: Sequence[Node]
    has_code: bool
    """Whether an initializer or an accessor's body would have to run for the field to have its value."""
    is_computed: bool = False
    """A property that has no field."""
    other_names: Sequence[str] = ()
    lengths: Sequence[str] = ()
    values: Sequence[str] = ()
    """The initializer of each name, or nothing."""


@lru_cache(maxsize=4096)
def _surroundings(attributes: str, rest: str) -> Surroundings:
    """Between the two may stand what C# cannot write, such as `Outer+Inner 'odd name'`, so the parser sees `int _`."""
    source = f"class C {{ {attributes} int _ {rest}\n"
    member = _only_member(_without_quoted_names(source))
    sections = children(member, "attribute_list")
    if member.type == "property_declaration":
        accessors = children(member.child_by_field_name("accessors"), "accessor_declaration")
        bodies = [each for each in accessors if each.child_by_field_name("body")]
        is_computed = len(bodies) == len(accessors) and not _uses_its_field(member)
        return Surroundings(sections, bool(bodies or member.child_by_field_name("value")), is_computed)
    declarators, written = children(child(member, "variable_declaration"), "variable_declarator"), source.encode()
    names = [written[each.start_byte : each.children[0].end_byte].decode() for each in declarators[1:]]
    lengths = [text_of(found)[1:-1] for each in declarators if (found := child(each, "bracketed_argument_list"))]
    values = [text_of(each.children[-1]) if child(each, "=") else "" for each in declarators]
    return Surroundings(sections, any(values), False, names, lengths, values)


def _only_member(source: str) -> Node:
    closed = parse_snippet(source + ";}")
    root = parse_snippet(source + "}") if closed.has_error else closed  # it may end in accessors or in `;`
    members = [] if root.has_error or root.named_child_count > 1 else _members(root)
    if len(members) == 1 and members[0].type in ("field_declaration", "property_declaration"):
        return members[0]
    hint = "check its brackets and commas, and give each field a string of its own"
    for member in _members(closed)[:1]:  # from above, since `prev_sibling` of a very deep node overflows the C stack
        for before, after in pairwise(member.children):
            if before.type == "variable_declaration" and after.is_error and "=" in text_of(before):
                raise InputError.of(f"`{text_of(after)[:20]}` follows the initializer of a field", hint)
    raise InputError.of("this is not one field or property in valid C#", hint)


def _members(root: Node) -> list[Node]:
    body = root.children[0].child_by_field_name("body")
    return [each for each in (body.named_children if body else ()) if not each.is_extra]


def _cut(text: str) -> tuple[str, str, str]:
    """The attributes; all up to the first name that something other than a name follows; and the rest."""
    start, depth, is_fixed = None, 0, False
    for found in TOKEN.finditer(text):
        word = found[0]
        if start is None and not depth and word != "[" and not word.startswith(("//", "/*")):
            start = found.start()
        if start is None:
            depth += (word == "[") - (word == "]")
        elif word in ("=", "{") or (word == "[" and is_fixed):
            return text[:start], text[start : found.start()], text[found.start() :]
        is_fixed |= start is not None and word == "fixed"
    if depth:
        raise InputError.of(f"in `{text[:60]}`: `[` has no closing bracket", "add it")
    return text[:start], text[start:] if start is not None else "", ""


def _without_quoted_names(text: str) -> str:
    """A name in single quotes becomes as many underscores, so that every node keeps its place."""
    pieces, start, previous, depth = [], 0, "", 0
    for found in TOKEN.finditer(text):
        word = found[0]
        if previous == "," and word[0] == "'" and depth == 1:
            pieces += [text[start : found.start()], "_" * len(word.encode())]
            start = found.end()
            continue
        depth += (word in ("(", "[", "{")) - (word in (")", "]", "}"))
        previous = word
    return "".join([*pieces, text[start:]])


def _uses_its_field(property: Node) -> bool:
    """By the keyword `field`, which gives a property a field of its own."""
    pending = [property]
    while pending:
        node = pending.pop()
        if node.type == "identifier" and text_of(node) == "field":
            return True
        named = node.child_by_field_name("name")
        pending += [each for each in node.named_children if each != named and each.type != "attribute_list"]
    return False


class FieldConstants(ConstantNames):
    """The `const` fields of one type, each worked out when it is first used."""

    def __init__(self, fields: Sequence[object]) -> None:
        self.uses = 0
        self._fields = fields
        self._values: dict[str, Constant] = {}
        self._pending: list[str] = []

    def whole_number(self, text: str) -> int:
        return whole_number(text, self)

    def constant(self, name: str) -> Constant:
        self.uses += 1
        name = name.removeprefix("@")
        if name in self._declared:
            return self._values.get(name) or self._work_out(name)
        try:
            return super().constant(name)
        except InputError as error:
            hint = 'write its value, or declare it among the same fields: "const int Length = 16"'
            raise InputError.of(error.message, did_you_mean(name, self._declared, hint)) from None

    def _work_out(self, name: str) -> Constant:
        if name in self._pending or len(self._pending) >= _LONGEST_CHAIN:
            problem = "itself" if name in self._pending else f"a chain of more than {_LONGEST_CHAIN} others"
            raise InputError.of(f"constant `{name}` depends on {problem}", "write its value")
        type, text = self._declared[name]
        self._pending.append(name)
        try:
            self._values[name] = convert(evaluate(text, self), self.zero(type).type)
        finally:
            self._pending.pop()
        return self._values[name]

    @cached_property
    def _declared(self) -> dict[str, tuple[str, str]]:
        """The type and the expression of each."""
        found: dict[str, tuple[str, str]] = {}
        for text in self._fields:
            if isinstance(text, str) and "const" in text:
                with suppress(InputError):  # reported at its own line
                    field = PastedField(text)
                    if field.has_modifier("const"):
                        found |= {name: (field.type_word, value) for name, value in field.initializers.items()}
        return found
