"""A type that the source declares, with all of its parts."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from layoutcalc.model import limits
from layoutcalc.model.errors import InputError, Location, Problem
from layoutcalc.model.platforms import Platform
from layoutcalc.model.types import PRIMITIVES_BY_NAME, Link, Parameter, TypeDef, TypeRef
from layoutcalc.sources.csharp.binder import Binder
from layoutcalc.sources.csharp.compilation import BUILD_IT
from layoutcalc.sources.csharp.files import Part
from layoutcalc.sources.csharp.lookup import Place
from layoutcalc.sources.csharp.symbols import Access, Bound, MemberKind, Symbol
from layoutcalc.sources.csharp.values import Values
from layoutcalc.syntax.arithmetic import convert
from layoutcalc.syntax.constants import Constant
from layoutcalc.syntax.nodes import Node, child, children, field, identifier, modifiers, text_of

if TYPE_CHECKING:
    from layoutcalc.sources.csharp.unit import Unit

_NAMED_MEMBERS = ("property_declaration", "event_declaration", "method_declaration", "enum_member_declaration")
_NO_INTEGERS = ("string", "float", "single", "double", "decimal", "bool", "boolean", "object")
_ACCESSES: tuple[Access, ...] = (
    "protected internal",
    "private protected",
    "public",
    "protected",
    "internal",
    "private",
)
_TOO_DEEP = f"its declarations depend on a chain of more than {limits.SOURCE_DEPENDENCIES} others"
_USUAL_ACCESS: dict[str | None, Access] = {None: "internal", "interface": "public", "enum": "public"}


class Member(NamedTuple):
    part: Part
    declaration: Node
    named: Node
    """The declaration, or one of its declarators."""


class DeclaredType(Symbol):
    container: "Unit"

    def __init__(self, unit: "Unit", parts: Sequence[Part]) -> None:
        self.container, self.parts = unit, parts
        self.name, self.kind = parts[0].name, parts[0].kind
        self.modifiers: set[str] = set().union(*[part.modifiers for part in parts])
        self.access = _access(self.modifiers, parts[0].outer.kind if parts[0].outer else None)
        self.link = Link(self.name, self._find, self.kind not in ("struct", "enum"))
        self.as_written = Bound(self, tuple(map(Parameter, range(len(parts[0].parameters)))))
        self._bases: list[Bound | TypeRef] | None = None
        self._constants: dict[str, Constant] = {}
        self._evaluating: set[str] = set()
        self._is_in_order = False

    def locate(self, field: str | None = None) -> Location:
        """A backing field stands where its property or parameter does."""
        name = field[1:].rpartition(">")[0] if field and field[0] == "<" else field or ""
        if member := self.members.get(name):
            return member.part.file.locate(member.named.child_by_field_name("name") or member.named)
        places = (part.file.locate(part.primary[name].named) for part in self.parts if name in part.primary)
        return next(places, self.parts[0].location)

    def nested(self, name: str) -> Symbol | None:
        return self.container.named(f"{self.name}+{name}") if name.partition("`")[0] in self._nested_names else None

    @property
    def bases(self) -> Sequence[Bound]:
        return [each for each in self.base_types if isinstance(each, Bound)]

    @property
    def base_types(self) -> "list[Bound | TypeRef]":
        """A class's base, which is a link that says why if it cannot be found; or an interface's known bases."""
        if self._bases is None:
            self._bases = []  # what the lookup of a base sees of the type itself
            with self.container.nesting:
                self._bases = self._look_up_bases()
        return self._bases

    def constant(self, name: str) -> Constant | None:
        if self.flaw:
            raise InputError(self.flaw)
        member = self.members.get(name)
        if member is None or not (self.kind == "enum" or "const" in modifiers(member.declaration)):
            return None
        if name not in self._constants and self.container.nesting.is_deep:
            self._evaluate_in_order()
        if name in self._evaluating:
            raise InputError.of(f"`{name}` is defined by itself", "", self.locate(name))
        if name not in self._constants:
            self._evaluating.add(name)
            try:
                with self.container.nesting:
                    self._constants[name] = self._enum_value(member) if self.kind == "enum" else self._value(member)
            except InputError as error:
                raise error.at(self.locate(name)) from None
            finally:
                self._evaluating.remove(name)
        return self._constants[name]

    def _evaluate_in_order(self) -> None:
        """Bindings have hundreds of constants that each count on from the one before. In order, none goes deep."""
        if not self._is_in_order:
            self._is_in_order = True
            for name in self.integer_constants:
                with suppress(InputError):
                    self.constant(name)

    @property
    def integer_constants(self) -> Iterator[str]:
        """The names of its members that may be such."""
        for name, member in self.members.items():
            if self.kind == "enum":
                yield name
            elif "const" in modifiers(member.declaration) and member.named.parent:
                written = text_of(field(member.named.parent, "type")).rstrip("?").rpartition(".")[2].lower()
                yield from [] if written in _NO_INTEGERS else [name]

    def is_static(self, name: str) -> bool | None:
        """None for a member that it does not declare, or that it declares both ways."""
        if self.kind == "enum" or name in self._nested_names:
            return name in self.members or name in self._nested_names
        named = (each for part in self.parts for each in part.members if each.type == "method_declaration")
        declarations = [each for each in named if identifier(field(each, "name")) == name]
        declarations += [self.members[name].declaration] if name in self.members else []
        answers = {bool(modifiers(each) & {"static", "const"}) for each in declarations}
        answers |= {False for part in self.parts if part.is_record and name in part.primary}
        return answers.pop() if len(answers) == 1 else None

    def access_of(self, member: str) -> Access:
        found = self.members.get(member)
        return _access(modifiers(found.declaration), self.kind) if found else "public"

    def member(self, name: str) -> MemberKind | None:
        if self.flaw:
            raise InputError(self.flaw)
        if member := self.members.get(name):
            return "abstract" if "abstract" in modifiers(member.declaration) else "concrete"
        is_positional = any(part.is_record and name in part.primary for part in self.parts)
        return "concrete" if is_positional else None

    @cached_property
    def underlying(self) -> str:
        for binder, node in self.base_list():
            found = binder.meaning(node)
            if not (isinstance(found, Bound) and found.symbol.name in PRIMITIVES_BY_NAME):
                raise InputError.of(f"`{text_of(node)}` is not an integer type", "", self.locate())
            return PRIMITIVES_BY_NAME[found.symbol.name].keyword
        return "int"

    @cached_property
    def flaw(self) -> Problem | None:
        """Why its declarations cannot be relied on."""
        index = self.container.index
        if found := next(filter(None, (part.flaw or index.doubt_about_file(part.file) for part in self.parts)), None):
            return found
        if any(part.node.type == "union_declaration" for part in self.parts):
            return Problem("the fields that the compiler gives a union are not modelled", BUILD_IT)
        if len(self.parts) > 1 and not all("partial" in part.modifiers for part in self.parts):
            hint = "name only the files of one assembly" if self.container.compilation.is_loose else "remove one"
            return Problem(f"it is declared again at {self.parts[1].location}", hint)
        if "partial" in self.modifiers and (unread := index.unreadable):
            return Problem(f"it is partial, and may have a part in {unread.location}, which {unread.message}")
        return index.hidden(self.parts[0].simple_name) if "partial" in self.modifiers else None

    @cached_property
    def members(self) -> dict[str, Member]:
        """The first that has each name, leaving out those that implement an interface explicitly."""
        found: dict[str, Member] = {}
        for part in self.parts:
            for declaration in part.members:
                is_named = declaration.type in _NAMED_MEMBERS and not child(declaration, "explicit_interface_specifier")
                for named in [declaration] if is_named else declarators(declaration):
                    if name := named.child_by_field_name("name"):
                        found.setdefault(identifier(name), Member(part, declaration, named))
        return found

    @cached_property
    def struct_parameters(self) -> set[int]:
        """The generic parameters that must be value types, its outer types' included."""
        outer = self.parts[0].outer
        found = set(self.container.type_of(outer).struct_parameters) if outer else set()
        for part in self.parts:
            for clause in children(part.node, "type_parameter_constraints_clause"):
                name, *constraints = map(identifier, clause.named_children)
                if name in part.own_parameters and {"struct", "unmanaged"} & set(constraints):
                    found.add(len(part.parameters) - len(part.own_parameters) + part.own_parameters.index(name))
        return found

    def base_list(self, only_first: bool = False) -> Iterator[tuple[Binder, Node]]:
        for part in self.parts:
            if written := child(part.node, "base_list"):
                binder = Binder(self.container, Place(part.region, part, in_base_list=True))
                entries = [each for each in written.named_children if each.type != "argument_list"]
                for node in entries[:1] if only_first else entries:
                    yield binder, node.named_children[0] if node.type == "primary_constructor_base_type" else node

    @cached_property
    def _nested_names(self) -> set[str]:
        return {inner.simple_name for part in self.parts for inner in part.inner}

    def _find(self, platform: Platform) -> TypeDef:
        return self.container.definition_of(self)

    def _look_up_bases(self) -> "list[Bound | TypeRef]":
        if self.kind not in ("class", "interface"):
            return []
        found: list[Bound | TypeRef] = []
        unseen: list[Bound | TypeRef] = []
        for binder, node in self.base_list(only_first=self.kind == "class"):
            try:
                meaning = binder.meaning(node)
            except InputError:
                unseen.append(binder.type(node))
                continue
            if isinstance(meaning, Bound) and meaning.symbol.kind == self.kind:
                found.append(meaning)
        if self.kind == "interface":
            return found
        return [
            each
            for each in (found or unseen)[:1]
            if not (isinstance(each, Bound) and each.symbol.name == "System.Object")
        ]

    def _value(self, member: Member) -> Constant:
        binder = self.container.binder(member.part)
        values, written = Values(binder), field(member.named.parent or member.named, "type")
        type = binder.meaning(written)
        if not isinstance(type, Bound) or member.named.named_child_count < 2:
            raise InputError.of(f"`{text_of(member.named)[:40]}` is not a constant")
        zero, expression = values.zero_of(type.symbol), member.named.named_children[-1]
        if text_of(expression) == "default":
            return zero
        return convert(values.of(expression), zero.type)._replace(is_enum=zero.is_enum)

    def _enum_value(self, member: Member) -> Constant:
        """A member with no value of its own counts on from the last that has one."""
        anchor, steps = self._anchors[member.named.id]
        if steps == 0 and anchor:
            value = Values(self.container.binder(member.part), self).of(field(anchor, "value"))
        else:
            start = anchor and self.constant(identifier(field(anchor, "name")))
            value = Constant(self.underlying, (start.value if start else -1) + steps)
        return convert(value, self.underlying)._replace(is_enum=True)

    @cached_property
    def _anchors(self) -> dict[int, tuple[Node | None, int]]:
        found: dict[int, tuple[Node | None, int]] = {}
        anchor, steps = None, 0
        for member in self.members.values():
            anchor, steps = (member.named, 0) if member.named.child_by_field_name("value") else (anchor, steps + 1)
            found[member.named.id] = (anchor, steps)
        return found


class Nesting:
    """Bounds how deep constants and base classes may depend on one another."""

    def __init__(self) -> None:
        self._depth = 0

    @property
    def is_deep(self) -> bool:
        return self._depth > limits.SOURCE_DEPENDENCIES // 10

    def __enter__(self) -> None:
        if self._depth >= limits.SOURCE_DEPENDENCIES:
            raise InputError.of(_TOO_DEEP)
        self._depth += 1

    def __exit__(self, kind: object, *_: object) -> None:
        self._depth -= 1
        if kind is RecursionError and self._depth == 0:  # each link of the chain may be a deep expression itself
            raise InputError.of(_TOO_DEEP) from None


def _access(words: set[str], holder: str | None) -> Access:
    """`holder` is the kind of the type that the declaration is in."""
    return next((each for each in _ACCESSES if words.issuperset(each.split())), _USUAL_ACCESS.get(holder, "private"))


def declarators(declaration: Node) -> list[Node]:
    """The names that a field or an event declares."""
    if declaration.type not in ("field_declaration", "event_field_declaration"):
        return []
    return children(child(declaration, "variable_declaration"), "variable_declarator")
