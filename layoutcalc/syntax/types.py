"""Parses types as C# writes them."""

import re
from collections.abc import Sequence
from typing import Protocol

from layoutcalc.model import limits
from layoutcalc.model.errors import InputError
from layoutcalc.model.names import shortened
from layoutcalc.model.types import (
    CONVENTIONS,
    NULLABLE,
    PRIMITIVES,
    TUPLE_ITEMS,
    VOID,
    Array,
    ByRef,
    FunctionPointer,
    Instance,
    Link,
    Parameter,
    Pointer,
    Primitive,
    TypeDef,
    TypeRef,
)

_TOKEN = re.compile(
    r"""'(?:[^']|'')*'|(?<!\\)"(?:[^"\\]|\\.)*"|//[^\n]*|/\*(?s:.*?)(?:\*/|$)"""  # quoted names, strings and comments
    r"""|::|=>|&&|\|\||\+\+|--|[-+*/%=!<>]=|@?[^\s!-/:-@\[-^`{-~]+|\S"""  # operators, words and punctuation
)
_ALIASES = {"decimal": "System.Decimal", "dynamic": "System.Object"}


class Names(Protocol):
    def find(self, name: str) -> Primitive | Link | TypeDef: ...

    def is_value_type(self, type: TypeRef) -> bool: ...


class Tokens:
    """A cursor over the words and punctuation of a piece of C#. Every error is an InputError without a place."""

    def __init__(self, text: str, token: re.Pattern[str] = _TOKEN) -> None:
        self.text = text
        if len(text) > limits.DECLARATION_CHARACTERS:
            raise InputError.of(
                f"a string is past the limit of {limits.DECLARATION_CHARACTERS:,} characters", "split it"
            )
        found = [each[0] for each in token.finditer(text)] if token.groups else token.findall(text)
        self._tokens = [each for each in found if not each.startswith(("//", "/*"))]
        self.has_comments = len(found) > len(self._tokens)
        self.position = 0

    def peek(self, ahead: int = 0) -> str:
        at = self.position + ahead
        return self._tokens[at] if at < len(self._tokens) else ""

    def has_any(self, *tokens: str) -> bool:
        return any(token in self._tokens for token in tokens)

    def take(self) -> str:
        self.position += 1
        return self.peek(-1)

    def accept(self, *tokens: str) -> bool:
        if self.peek() in tokens:
            self.position += 1
            return True
        return False

    def accept_all(self, *tokens: str) -> bool:
        """In this order, or else none of them."""
        found = self._tokens[self.position : self.position + len(tokens)] == list(tokens)
        self.position += len(tokens) if found else 0
        return found

    def expect(self, token: str) -> None:
        if not self.accept(token):
            raise self.unexpected(f"`{token}`" if token else "the end")

    def at_name(self) -> bool:
        token = self.peek()
        return token.removeprefix("@").isidentifier() or (len(token) > 2 and token[0] == "'")

    def name(self, what: str = "a name") -> str:
        """An identifier, or any text in single quotes."""
        if not self.at_name():
            raise self.unexpected(what)
        token = self.take()
        return token[1:-1].replace("''", "'") if token[0] == "'" else token.removeprefix("@")

    def number(self) -> int:
        try:
            token = self.peek()[:40]
            value = int(token, 16) if token.lower().startswith("0x") else int(token)
        except ValueError:
            raise self.unexpected("a whole number") from None
        self.take()
        return value

    def unexpected(self, wanted: str, hint: str = "") -> InputError:
        found = f"`{self.peek()[:40]}`" if self.peek() else "nothing"
        shown = shortened(" ".join(self.text.split()))
        return InputError.of(f"in `{shown}`: expected {wanted}, found {found}", hint)


class TypeParser:
    def __init__(self, tokens: Tokens, names: Names, parameters: Sequence[str] = ()) -> None:
        self._tokens = tokens
        self._names = names
        self._parameters = parameters
        self._depth = self._parts = 0

    def type(self, allow_void: bool = False) -> TypeRef:
        self._descend()
        depth = self._depth
        if self._tokens.accept("ref"):
            self._tokens.accept("readonly")
            type: TypeRef = ByRef(self.type())
        else:
            type = self._suffixes(self._head())
        if type is VOID and not allow_void:
            raise InputError.of("`void` has no size", "did you mean `void*`?")
        self._depth = depth - 1
        return type

    def _descend(self) -> None:
        self._depth += 1
        self._parts += 1
        if self._depth > limits.TYPE_NAME_NESTING or self._parts > limits.TYPE_NAME_PARTS:
            limit = f"{limits.TYPE_NAME_NESTING} levels or {limits.TYPE_NAME_PARTS:,} parts"
            raise InputError.of(f"a type name is past the limit of {limit}", "declare a struct for a part of it")

    def _head(self) -> TypeRef:
        tokens = self._tokens
        if tokens.accept("("):
            return self._tuple()
        if tokens.accept("delegate"):
            return self._function_pointer()
        word = tokens.peek()
        if word in PRIMITIVES:
            return PRIMITIVES[tokens.take()]
        if word in _ALIASES:
            return self._names.find(_ALIASES[tokens.take()])
        if tokens.peek(1) == "::" and tokens.accept("global"):
            tokens.take()
        arguments: list[TypeRef] = []

        def read_arguments() -> int:
            own = self._list(">")
            arguments.extend(own)
            return len(own)

        name = read_name(tokens, read_arguments)
        if name in self._parameters:
            return Parameter(self._parameters.index(name))
        return self._instance(name, arguments)

    def _instance(self, name: str, arguments: Sequence[TypeRef]) -> TypeRef:
        found = self._names.find(name)
        return Instance(found, tuple(arguments)) if arguments and not isinstance(found, Primitive) else found

    def _list(self, closing: str, named: bool = False) -> list[TypeRef]:
        types = []
        while True:
            types.append(self.type())
            if isinstance(types[-1], ByRef):
                raise InputError.of("a `ref` cannot be a generic argument", "use a pointer")
            if named and self._tokens.at_name():
                self._tokens.take()
            if not self._tokens.accept(","):
                self._tokens.expect(closing)
                return types

    def _tuple(self) -> TypeRef:
        items = self._list(")", named=True)
        if len(items) < 2:
            raise InputError.of("a tuple needs at least two items", "drop the brackets, or write ValueTuple<T>")
        rest: list[TypeRef] = []
        for start in reversed(range(0, len(items), TUPLE_ITEMS)):
            self._descend()
            group = items[start : start + TUPLE_ITEMS] + rest
            rest = [self._instance(f"System.ValueTuple`{len(group)}", group)]
        return rest[0]

    def _function_pointer(self) -> TypeRef:
        tokens = self._tokens
        tokens.expect("*")
        words = []
        while tokens.peek() not in ("<", ""):
            words.append(tokens.take().lower())
        convention = next((each for each in (*CONVENTIONS, "unmanaged") if each in words), "managed")
        tokens.expect("<")
        signature: list[TypeRef] = []
        while not signature or tokens.accept(","):
            by_reference = tokens.accept("in", "out")
            type = self.type(allow_void=True)
            signature.append(ByRef(type) if by_reference else type)
        tokens.expect(">")
        return FunctionPointer(tuple(signature), convention)

    def _suffixes(self, type: TypeRef) -> TypeRef:
        tokens = self._tokens
        while True:
            if tokens.accept("*"):
                type = Pointer(type)
            elif type is VOID:
                return type
            elif tokens.accept("?"):
                # On a reference type, `?` is only an annotation.
                type = self._instance(NULLABLE, [type]) if self._names.is_value_type(type) else type
            elif tokens.peek() == "[" and tokens.peek(1) in (",", "]"):
                type = self.array_brackets(type)
            else:
                return type
            self._descend()

    def array_brackets(self, element: TypeRef) -> TypeRef:
        """Any run of `[]` and `[,]`. The first pair is the outermost array."""
        tokens, ranks = self._tokens, []
        while tokens.peek() == "[" and tokens.peek(1) in (",", "]"):
            self._descend()
            tokens.take()
            ranks.append(1)
            while tokens.accept(","):
                ranks[-1] += 1
            tokens.expect("]")
        for rank in reversed(ranks):
            element = Array(element, rank)
        return element


class _ArgumentReader(Protocol):
    def __call__(self) -> int:
        """Reads up to and including `>`, and says how many arguments there were."""


def read_name(tokens: Tokens, read_arguments: _ArgumentReader) -> str:
    """A dotted name, as metadata has it: `Dictionary<K, V>+Entry` gives Dictionary`2+Entry."""
    name = ""
    while True:
        verbatim = tokens.peek().startswith("'")
        name += tokens.name("a type")
        if tokens.accept("<"):
            count = read_arguments()
            name += "" if verbatim else f"`{count}"
        if tokens.peek() not in (".", "+"):
            return name
        name += tokens.take()


def parse_type(text: str, names: Names, parameters: Sequence[str] = ()) -> TypeRef:
    tokens = Tokens(text)
    type = TypeParser(tokens, names, parameters).type()
    if tokens.peek() == "[":
        raise tokens.unexpected("the end", "an array's length is no part of its type; use `fixed`, or ByValArray")
    tokens.expect("")
    return type


def parse_declared_name(text: str) -> tuple[str, tuple[str, ...]]:
    """The metadata name and generic parameters that a table's name, such as `Pair<TKey, TValue>`, declares."""
    if text.isidentifier() and text not in PRIMITIVES:
        return text, ()
    tokens = Tokens(text)
    parameters: list[str] = []

    def read_parameters() -> int:
        before = len(parameters)
        while len(parameters) == before or tokens.accept(","):
            if tokens.peek() in PRIMITIVES:
                raise tokens.unexpected("a generic parameter", "declare it with parameters, and close it where used")
            parameters.append(tokens.name("a generic parameter"))
        tokens.expect(">")
        return len(parameters) - before

    if text in PRIMITIVES:
        raise InputError.of(f"`{text}` is a C# keyword", "choose another name")
    name = read_name(tokens, read_parameters)
    if tokens.peek():
        hint = 'name a base class under the table: base = "..."' if tokens.peek() == ":" else "name types as in C#"
        raise tokens.unexpected("the end of the name", hint)
    if len(set(parameters)) < len(parameters):
        raise InputError.of(f"`{text}` names a generic parameter twice", "rename one")
    return name, tuple(parameters)
