"""Reads, with tree-sitter, what stands around a field in real C#: attributes, lengths, accessors and initializers."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import pairwise, takewhile

from layoutcalc.model.errors import InputError, did_you_mean
from layoutcalc.syntax.arithmetic import convert
from layoutcalc.syntax.constants import TOKEN, Constant, ConstantNames, evaluate
from layoutcalc.syntax.nodes import Node, child, children, errors_in, parse, text_of
from layoutcalc.syntax.types import Tokens

_LONGEST_CHAIN = 16


class PastedField:
    """The modifiers, the type and the names are left in `bare`, for the one parser that reads a plain field too.

    They may hold what C# cannot write, such as `Outer+Inner 'odd name'`, so tree-sitter sees `int _` in their place.
    """

    def __init__(self, text: str) -> None:
        self._text = text
        attributes, head, rest = _cut(text)
        words = list(iter(Tokens(head).take, "")) or [""]
        modifiers = [word for word, following in pairwise(words) if following != ","]
        self.is_fixed, self.is_constant = "fixed" in modifiers, "const" in modifiers
        self.ends_in_its_name = not rest and head.endswith(words[-1])
        self._source = f"class C {{ {attributes} int _ {rest}\n".encode()
        member = self._member()
        self.attributes = children(member, "attribute_list")
        self.lengths: list[str] = []
        """Of each fixed buffer."""
        self.initializers: dict[str, str] = {}
        self.has_code = False
        """Whether an initializer or an accessor's body would have to run for the field to have its value."""
        read = self._property if member.type == "property_declaration" else self._fields
        self.bare = Tokens("\n,".join([head, *read(words[-1], member)]))
        self.bare.text = text

    def _member(self) -> Node:
        masked = _without_quoted_names(self._source.decode()).encode()
        root = parse(masked + b";}")
        if root.has_error:  # it ends in accessors, or has its own `;`
            root = parse(masked + b"}")
        body = None if root.has_error or root.named_child_count > 1 else root.children[0].child_by_field_name("body")
        members = [each for each in (body.named_children if body else ()) if not each.is_extra]
        if len(members) == 1 and members[0].type in ("field_declaration", "property_declaration"):
            return members[0]
        hint = "check its brackets and commas, and give each field a string of its own"
        shown = self._text if len(self._text) <= 60 else f"{self._text[:57]}..."
        error = next(errors_in(parse(masked + b";}")), None)
        before = error.prev_sibling if error else None
        if error and before and before.type == "variable_declaration" and "=" in text_of(before):
            raise InputError.of(f"in `{shown}`: `{text_of(error)[:20]}` follows the initializer of a field", hint)
        raise InputError.of(f"`{shown}` is not one field or property in valid C#", hint)

    def _fields(self, first: str, member: Node) -> list[str]:
        """The names after the first."""
        names: list[str] = []
        for declarator in children(child(member, "variable_declaration"), "variable_declarator"):
            names.append(self._written(declarator.children[0]) if names else first)
            if brackets := child(declarator, "bracketed_argument_list"):
                self.lengths.append(text_of(brackets)[1:-1])
            if child(declarator, "="):
                self.initializers[names[-1].removeprefix("@")] = text_of(declarator.children[-1])
        if self.lengths and not self.is_fixed:
            raise InputError.of(f"`{names[-1]}` has a length", "an array held in place is written `fixed byte raw[12]`")
        self.has_code = bool(self.initializers)
        return names[1:]

    def _property(self, name: str, member: Node) -> list[str]:
        accessors = children(member.child_by_field_name("accessors"), "accessor_declaration")
        bodies = [body for each in accessors if (body := each.child_by_field_name("body"))]
        if len(bodies) == len(accessors) and not any(_uses_of_field(member)):
            raise InputError.of(f"`{name}` is a computed property, which has no field", "remove it")
        self.has_code = bool(bodies or member.child_by_field_name("value"))
        return []

    def _written(self, node: Node) -> str:
        return self._source[node.start_byte : node.end_byte].decode()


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


def _uses_of_field(property: Node) -> Iterator[Node]:
    """Of the keyword `field`, which gives a property a field of its own."""
    pending = [property]
    while pending:
        node = pending.pop()
        named = node.child_by_field_name("name")
        pending += [each for each in node.named_children if each != named and each.type != "attribute_list"]
        if node.type == "identifier" and text_of(node) == "field":
            yield node


class FieldConstants(ConstantNames):
    """The `const` fields of one type, each worked out when it is first used."""

    def __init__(self, fields: Sequence[object]) -> None:
        self.uses = 0
        self._fields = fields
        self._values: dict[str, Constant] = {}
        self._pending: list[str] = []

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
        found = {}
        for text in self._fields:
            if isinstance(text, str) and "const" in text:
                with suppress(InputError):  # reported at its own line
                    field = PastedField(text)
                    words = list(iter(field.bare.take, ""))
                    for name, value in field.initializers.items() if field.is_constant else ():
                        found[name] = _type_of(words), value
        return found


def _type_of(constant: list[str]) -> str:
    """The last word of the type in `const System.Int32 a, b;`."""
    first = list(takewhile(lambda word: word not in (",", ";"), constant))
    return first[-2] if len(first) > 1 else ""
