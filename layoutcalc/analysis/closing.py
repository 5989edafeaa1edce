"""Closes generic types over their arguments, and makes each closed type once however often it is named."""

from collections.abc import Callable, Sequence
from operator import attrgetter
from typing import final

from msgspec import Struct

from layoutcalc.model.types import Instance, Link, Parameter, TypeDef, TypeRef, parts, with_parts
from layoutcalc.sources.library import Library

nesting_of, involves_input = attrgetter("nesting"), attrgetter("involves_input")


@final
class Closed(Struct, eq=False):
    """A type with no open parameter."""

    type: TypeRef
    definition: TypeDef | None = None
    library: Library | None = None
    """Where it, or the generic that it closes, is one of the input's own."""
    arguments: "tuple[Closed, ...]" = ()
    involves_input: bool = False
    nesting: int = 0
    is_new: bool = False
    """A closed generic that involves the input, until whoever meets it has no more to do with it."""


@final
class Open(Struct, eq=False):
    """A type that names a parameter, with its names already looked up."""

    type: TypeRef
    parts: "tuple[Form, ...]"
    arity: int
    """How many arguments it takes to close it."""


Form = Closed | Open | int
"""A number is the index of a parameter."""


class Closer:
    """`meet` is told of each closed generic that `is_new`, whenever a type that is asked for holds it."""

    def __init__(self, look_up: Callable[[Link | TypeDef], Closed], meet: Callable[[Closed], None]) -> None:
        self._look_up = look_up
        self._meet = meet
        self._forms: dict[TypeRef, Form] = {}
        self._built: dict[object, Closed] = {}

    def forms(self, types: Sequence[TypeRef]) -> tuple[Form, ...]:
        forms = []
        for type in types:
            form = self._forms.get(type)
            if form is None:
                form = self._forms[type] = self._first_form(type)
            elif isinstance(form, Closed) and form.is_new:
                self._meet(form)
            forms.append(form)
        return tuple(forms)

    def closed(self, forms: Sequence[Form], arguments: Sequence[Closed]) -> tuple[Closed, ...]:
        """There must be as many arguments as the forms' `arity`."""
        closed = []
        for form in forms:
            if type(form) is Closed:
                closed.append(form)
            elif type(form) is Open:
                closed.append(self._built_like(form.type, self.closed(form.parts, arguments)))
            else:
                closed.append(arguments[form])
        return tuple(closed)

    def _first_form(self, type: TypeRef) -> Form:
        if isinstance(type, Link):
            return self._look_up(type)
        if inner := self.forms(parts(type)):
            needed = arity(inner)
            return Open(type, inner, needed) if needed else self._built_like(type, inner)  # type: ignore[arg-type]
        if isinstance(type, TypeDef):
            return self._look_up(type)
        return type.index if isinstance(type, Parameter) else Closed(type)

    def _built_like(self, type: TypeRef, inner: tuple[Closed, ...]) -> Closed:
        key = inner if isinstance(type, Instance) else (type.__class__, getattr(type, "rank", 0), inner)
        closed = self._built.get(key)
        if closed is None:
            closed = self._built[key] = _build(type, inner)
        if closed.is_new:
            self._meet(closed)
        return closed


def arity(forms: Sequence[Form]) -> int:
    """How many arguments it takes to close them all."""
    most = 0
    for form in forms:
        if type(form) is not Closed:
            needed = form.arity if type(form) is Open else form + 1
            most = needed if needed > most else most
    return most


def _build(like: TypeRef, inner: tuple[Closed, ...]) -> Closed:
    types, is_involved, deepest = [], False, 0
    for each in inner:
        types.append(each.type)
        is_involved = is_involved or each.involves_input
        deepest = each.nesting if each.nesting > deepest else deepest
    type = with_parts(like, tuple(types))
    if isinstance(like, Instance):
        return Closed(type, inner[0].definition, inner[0].library, inner[1:], is_involved, deepest + 1, is_involved)
    return Closed(type, involves_input=is_involved, nesting=deepest + 1)
