"""Finds structs that contain themselves, and classes that derive from themselves."""

from collections.abc import Iterable, Iterator

from layoutcalc.model import limits
from layoutcalc.model.errors import Problem
from layoutcalc.model.names import plain_name
from layoutcalc.model.types import Instance, Link, Parameter, TypeDef, TypeRef, head
from layoutcalc.sources.framework.index import FrameworkIndex

_MAY_HOLD_MORE = (TypeDef, Instance, Parameter)


class _TooDeep(Exception):
    pass


def find_cycles(definitions: Iterable[TypeDef], framework: FrameworkIndex) -> list[Problem]:
    limits.make_room_for_nesting()
    search = _Search(framework)
    for definition in definitions:
        if definition.kind != "struct" and definition.base is None:
            continue
        try:
            search.parameters_held_by(definition)
        except _TooDeep:
            message = f"{definition.kind} {plain_name(definition.name)} is nested more than {limits.NESTING} types deep"
            return [
                *search.problems,
                Problem(message, "that is past the limit; flatten it", definition.origin.locate()),
            ]
    return search.problems


class _Search:
    def __init__(self, framework: FrameworkIndex) -> None:
        self.problems: list[Problem] = []
        self._framework = framework
        self._held_by_use: dict[TypeRef, tuple[int, ...]] = {}
        self._held: dict[TypeDef, frozenset[int]] = {}
        self._path: dict[TypeDef, str | None] = {}
        """The types being searched, each with the field that is being followed, or None for its base."""

    def parameters_held_by(self, definition: TypeDef) -> frozenset[int]:
        """Searches all that the type holds in place, and says which generic parameters are among that."""
        if definition in self._held:
            return self._held[definition]
        if definition in self._path:
            self._report(definition)
            return frozenset()
        if len(self._path) > limits.NESTING:
            raise _TooDeep
        held: list[int] = []
        self._path[definition] = None
        if (base := definition.base) is not None:
            named = head(base)
            if isinstance(named, TypeDef):
                self.parameters_held_by(named)
        held_in_place = definition.fields if definition.kind == "struct" else ()
        for field in held_in_place:
            if field.type.__class__ in _MAY_HOLD_MORE:
                self._path[definition] = field.name
                if field.type not in self._held_by_use:
                    self._held_by_use[field.type] = tuple(self._parameters_in(field.type))
                held += self._held_by_use[field.type]
        del self._path[definition]
        self._held[definition] = frozenset(held)
        return self._held[definition]

    def _parameters_in(self, type: TypeRef) -> Iterator[int]:
        if isinstance(type, Parameter):
            yield type.index
        elif isinstance(type, TypeDef) and type.kind == "struct":
            self.parameters_held_by(type)
        elif isinstance(type, Instance):
            generic = self._framework.any_version(type.generic) if isinstance(type.generic, Link) else type.generic
            if generic and generic.kind == "struct":
                for index in self.parameters_held_by(generic):
                    yield from self._parameters_in(type.arguments[index]) if index < len(type.arguments) else ()

    def _report(self, definition: TypeDef) -> None:
        cycle = list(self._path)[list(self._path).index(definition) :]
        steps = [plain_name(each.name) + (f".{self._path[each]}" if self._path[each] else "") for each in cycle]
        route = " -> ".join([*steps, plain_name(definition.name)])
        if definition.kind == "class":
            message, hint = f"class {plain_name(definition.name)} derives from itself: {route}", "remove one `base`"
        else:
            message = f"struct {plain_name(definition.name)} contains itself: {route}"
            hint = "it would have no end; make one of them a class, or hold it by pointer or in an array"
        self.problems.append(Problem(message, hint, definition.origin.locate(self._path[definition])))
