"""Turns a type as it is written into the type that it means."""

from collections.abc import Collection
from functools import cached_property, partial
from typing import TYPE_CHECKING, NoReturn

from layoutcalc.model import limits
from layoutcalc.model.errors import InputError, Problem, unknown
from layoutcalc.model.platforms import Platform
from layoutcalc.model.types import (
    CONVENTIONS,
    NULLABLE,
    PRIMITIVES,
    TUPLE_ITEMS,
    Arguments,
    Array,
    ByRef,
    FunctionPointer,
    Link,
    Parameter,
    Pointer,
    TypeRef,
)
from layoutcalc.sources.csharp.files import dotted
from layoutcalc.sources.csharp.framework import framework_type
from layoutcalc.sources.csharp.lookup import Lookup, Meaning, Namespace, Place, with_arity
from layoutcalc.sources.csharp.symbols import Bound
from layoutcalc.syntax.nodes import Node, child, children, field, identifier, text_of

if TYPE_CHECKING:
    from layoutcalc.sources.csharp.unit import Unit

_KEYWORDS = {keyword: each.name for keyword, each in PRIMITIVES.items()}
_KEYWORDS |= {"decimal": "System.Decimal", "dynamic": "System.Object"}
_NEVER_CLOSED = Parameter(limits.TYPE_NAME_PARTS)
_NAMES = ("identifier", "generic_name")


class Binder:
    """For one place: inside a declaration of a type, in its base list, or in a `using`."""

    def __init__(self, unit: "Unit", place: Place, left_open: Collection[str] = ()) -> None:
        self.unit = unit
        self.file = place.region.file
        self.lookup = Lookup(unit, place)
        self._place, self._left_open = place, left_open
        self._types: dict[bytes | None, TypeRef] = {}
        self._depth = 0

    def leaving_open(self, parameters: Collection[str]) -> "Binder":
        """For a generic method, whose parameters only the code that calls it closes."""
        return Binder(self.unit, self._place, {*self._left_open, *parameters})

    def type(self, node: Node) -> TypeRef:
        """One that cannot be found is a link that says why, which costs only a layout that needs it."""
        text = node.text
        if text not in self._types:
            try:
                self._types[text] = self._as_type(self.meaning(node), node)
            except InputError as error:
                self._types[text] = Link(dotted(node)[:200], partial(_refuse, error.problems[0]))
        return self._types[text]

    def meaning(self, node: Node, suffix: str = "") -> Meaning:
        """`suffix` is added to the last name, as for an attribute. Raises InputError."""
        if self._depth > limits.TYPE_NAME_NESTING:
            raise InputError.of(f"a type name is past the limit of {limits.TYPE_NAME_NESTING} levels")
        self._depth += 1
        try:
            found = self._named(node, suffix) if node.type.endswith((*_NAMES, "_name")) else self._built(node)
        finally:
            self._depth -= 1
        if found is None:
            raise self._not_found(node)
        return found

    def _as_type(self, meaning: Meaning, node: Node) -> TypeRef:
        if isinstance(meaning, Namespace):
            raise self._not_found(node)
        return meaning.type if isinstance(meaning, Bound) else meaning

    def _named(self, node: Node, suffix: str) -> Meaning | None:
        last = node if node.type in _NAMES else field(node, "name")
        arguments: Arguments = ()
        if last.type == "generic_name":
            last, written = last.named_children[0], last.named_children[-1].named_children
            arguments = tuple([self.type(each) for each in written])
        name = identifier(last) + suffix
        if node.type in _NAMES:
            return self._simple(name, arguments)
        if node.type == "alias_qualified_name":
            return self._member(self._alias(identifier(field(node, "alias"))), name, arguments)
        try:
            owner = self.meaning(field(node, "qualifier"))
        except NotFound:
            return None
        return self._member(owner, name, arguments)

    def _simple(self, name: str, arguments: Arguments) -> Meaning | None:
        if name in self._left_open and not arguments:
            return _NEVER_CLOSED
        found = self.lookup.simple(name, arguments)
        if found is None and name in _KEYWORDS:  # `nint` and `dynamic` are keywords only where nothing has the name
            return Bound(framework_type(_KEYWORDS[name]))
        if found is None and name in self.unit.extern_aliases:
            return Namespace("", name)
        return self._lenient.simple(name, arguments) if found is None else found

    def _alias(self, name: str) -> Meaning:
        return Namespace("") if name == "global" else self._simple(name, ()) or Namespace("", name)

    def _member(self, owner: Meaning, name: str, arguments: Arguments) -> Meaning | None:
        if doubt := self.unit.index.hidden(name):
            raise InputError(doubt)
        marked = with_arity(name, arguments)
        if isinstance(owner, Namespace):
            found = self.lookup.in_namespace(owner, marked, arguments)
            return found or self._lenient.in_namespace(owner, marked, arguments)
        return self.lookup.in_type(owner, marked, arguments) if isinstance(owner, Bound) else None

    def _built(self, node: Node) -> Meaning | None:
        match node.type:
            case "predefined_type" if text_of(node) in ("nint", "nuint"):
                return self._simple(text_of(node), ())
            case "predefined_type":
                return Bound(framework_type(_KEYWORDS[text_of(node)]))
            case "nullable_type":
                return self._nullable(field(node, "type"))
            case "array_type":
                return self._array(node)
            case "pointer_type":
                return Pointer(self.type(field(node, "type")))
            case "ref_type":
                return ByRef(self.type(field(node, "type")))
            case "scoped_type":
                return self.meaning(field(node, "type"))
            case "tuple_type":
                return self._tuple([self.type(field(each, "type")) for each in children(node, "tuple_element")])
            case "function_pointer_type":
                return self._function_pointer(node)
        return None

    def _nullable(self, node: Node) -> Meaning:
        """On a reference type, or a parameter that need not be a struct, `?` is only an annotation."""
        inner = self.meaning(node)
        if isinstance(inner, Parameter) and self._place.part:
            is_value = inner.index in self.unit.type_of(self._place.part).struct_parameters
        else:
            is_value = isinstance(inner, Bound) and inner.symbol.kind in ("struct", "enum")
        return Bound(framework_type(NULLABLE), (self._as_type(inner, node),)) if is_value else inner

    def _array(self, node: Node) -> TypeRef:
        """C# writes the outermost array's brackets first."""
        ranks: list[int] = []
        while node.type == "array_type" and len(ranks) < limits.TYPE_NAME_NESTING:
            ranks.append(text_of(field(node, "rank")).count(",") + 1)
            node = field(node, "type")
        type = self.type(node)
        for rank in ranks:
            type = Array(type, rank)
        return type

    def _tuple(self, items: list[TypeRef]) -> Bound:
        if len(items) > TUPLE_ITEMS * limits.TYPE_NAME_NESTING:
            raise InputError.of(f"a tuple is past the limit of {TUPLE_ITEMS * limits.TYPE_NAME_NESTING} items")
        own = items[:TUPLE_ITEMS] + ([self._tuple(items[TUPLE_ITEMS:]).type] if len(items) > TUPLE_ITEMS else [])
        found = self._member(Namespace("System"), "ValueTuple", tuple(own))  # old targets bring their own
        if not isinstance(found, Bound):
            raise InputError.of("a tuple needs at least two items")
        return found

    def _function_pointer(self, node: Node) -> TypeRef:
        signature = []
        for parameter in children(node, "function_pointer_parameter"):
            type = self.type(field(parameter, "type"))
            signature.append(ByRef(type) if parameter.child_count > 1 else type)
        stated = child(node, "calling_convention")
        words = [text_of(each).lower() for each in stated.children] if stated else ["managed"]
        convention = next((word for word in words if word in CONVENTIONS), words[0])
        return FunctionPointer((*signature, self.type(field(node, "returns"))), convention)

    @cached_property
    def _lenient(self) -> Lookup:
        return Lookup(self.unit, self._place, is_lenient=True)

    def _not_found(self, node: Node) -> InputError:
        return NotFound(self.unit.explain_absence(dotted(node)[:200], self.lookup.unknown_usings()))


class NotFound(InputError):
    """A name means nothing that can be seen."""


def as_reason(problem: Problem) -> str:
    """On one line, for the reason of a failure."""
    place = f"{problem.location}: " if problem.location else ""
    return f"{place}{problem.message}" + (f"; {problem.hint}" if problem.hint else "")


def _refuse(problem: Problem, platform: Platform) -> NoReturn:
    raise unknown(as_reason(problem))
