"""Finds the closed generics that the inputs use, through their own generic types and methods.

The input's own generics are followed through all of their code. Another's, such as `Dictionary<K, V>`, are followed
through their fields alone, which leads to a collection's storage and not to its whole implementation.
"""

from collections import Counter, deque
from collections.abc import Hashable, Iterable, Iterator, Sequence
from functools import cached_property

from msgspec import Struct

from layoutcalc.model import limits
from layoutcalc.model.errors import NoLayout
from layoutcalc.model.identity import identity_of_definition
from layoutcalc.model.names import full_name, plain_name
from layoutcalc.model.platforms import Platform
from layoutcalc.model.types import (
    Arguments,
    Array,
    FunctionPointer,
    Instance,
    Link,
    Parameter,
    Primitive,
    TypeDef,
    TypeRef,
    head,
    parts,
)
from layoutcalc.model.uses import Call, Overrider, Use
from layoutcalc.sources.library import Library

_FRAMEWORK_HOLDERS = ("System.ValueTuple`", "System.Nullable`", "System.Collections.Generic.KeyValuePair`")


class _Closed(Struct, eq=False):
    """A type with no open parameter, made once however often it is named."""

    type: TypeRef
    definition: TypeDef | None = None
    library: Library | None = None
    """Where it, or the generic that it closes, is one of the input's own."""
    arguments: "tuple[_Closed, ...]" = ()
    involves_input: bool = False
    nesting: int = 0


class _Step(Struct):
    """A closed generic type, or a method of one, whose uses are still to be taken."""

    owner: _Closed
    method: Hashable
    arguments: tuple[_Closed, ...]
    nesting: int
    growth: tuple[object, ...] = ()
    """The generics on the way to it whose arguments were larger than those of the one before."""


_OPEN = _Closed(Parameter(0))
"""Stands for any type that has a parameter with no argument."""


class Instantiations:
    def __init__(self, libraries: Sequence[Library]) -> None:
        self._inputs = _Inputs(libraries)
        self.owner = self._inputs.owner
        self.cut_off = self._inputs.cut_off
        """The generics that have more instantiations than were listed."""
        self._searches: dict[tuple[tuple[Platform, ...], Platform], _Search] = {}

    def used_by(self, library: Library, platforms: tuple[Platform, ...]) -> dict[Instance, tuple[Platform, ...]]:
        """Those that no earlier library on the same platforms has used, by name, with the platforms that have each."""
        found: dict[Instance, tuple[Platform, ...]] = {}
        for runtime in dict.fromkeys(each.runtime for each in platforms):
            alike = tuple(each for each in platforms if each.runtime is runtime)
            key = (platforms, alike[0])
            search = self._searches.get(key) or self._searches.setdefault(key, _Search(self._inputs, alike[0]))
            for type in search.starting_at(library):
                found[type] = found.get(type, ()) + alike
        return {type: found[type] for type in sorted(found, key=full_name)}


class _Inputs:
    """What the searches for all runtimes share."""

    def __init__(self, libraries: Sequence[Library]) -> None:
        self.cut_off: dict[str, None] = {}
        self._libraries: dict[object, Library] = {each: each for each in libraries}
        self._links: dict[tuple[str, str], Link | TypeDef] = {}

    def owner(self, type: TypeRef) -> Library | None:
        """The input that declares a type, unless it is a public one of the framework."""
        library = self._libraries.get(type.library) if isinstance(type, TypeDef) else None
        return None if library is None or library.is_framework_type(type.name) else library  # type: ignore[union-attr]

    @cached_property
    def overriders(self) -> dict[str, list[Overrider]]:
        """By their slots."""
        found: dict[str, list[Overrider]] = {}
        for library in self._libraries.values():
            for overrider in library.overriders():
                found.setdefault(overrider.slot, []).append(overrider)
        return found

    def shared_link(self, link: Link | TypeDef, definition: TypeDef | None) -> Link | TypeDef:
        """Each assembly has its own link to a type. Any one of them will do, as long as it is always the same one."""
        if definition is None:
            home = f"a missing {'class' if isinstance(link, Link) and link.is_reference else 'type'}"
        else:
            home = identity_of_definition(definition).assembly
        return self._links.setdefault((home, link.name), link)


class _Search:
    def __init__(self, inputs: _Inputs, platform: Platform) -> None:
        self._inputs = inputs
        self._platform = platform
        self._known: dict[TypeRef, _Closed] = {}
        """What each type comes to when no parameter has an argument."""
        self._built: dict[object, _Closed] = {}
        self._open_uses: dict[tuple[TypeDef, Hashable], list[Use]] = {}
        self._followed: set[object] = set()
        self._settled: set[_Closed] = set()
        self._derived: Counter[tuple[TypeDef, Hashable]] = Counter()
        self._needs_its_form: dict[tuple[TypeDef, Hashable], bool] = {}
        self._by_slot: dict[str, dict[str, list[Overrider]]] = {}
        self._forms: dict[TypeDef, list[_Closed]] = {}
        self._dispatched: dict[TypeDef, dict[tuple[Hashable, tuple[_Closed, ...]], None]] = {}
        """The calls that reach each closed form of a type through an interface or a base class."""
        self._waiting: deque[_Step] = deque()
        self._found: list[Instance] = []
        self._step: _Step | None = None
        self._steps_left = 0

    def starting_at(self, library: Library) -> list[Instance]:
        self._found, self._step, self._steps_left = [], None, limits.DERIVED_IN_A_LIBRARY
        self._take(library.uses(), ())
        while self._waiting:
            step = self._step = self._waiting.popleft()
            self._take(self._uses_of(step.owner, step.method), step.arguments)
        return self._found

    def _uses_of(self, owner: _Closed, method: Hashable) -> list[Use]:
        """Those that depend on a generic's arguments. The rest are the same each time, and are taken the first."""
        definition, library = owner.definition, owner.library
        assert definition
        if (definition, method) not in self._open_uses:
            uses = library.uses_within(definition, method) if library else definition.declared_types
            self._open_uses[definition, method] = [each for each in uses if self._take([each], ())]
        return self._open_uses[definition, method]

    def _take(self, uses: Iterable[Use], arguments: tuple[_Closed, ...]) -> bool:
        """Says whether any of them is still open."""
        is_open = False
        for use in uses:
            if not isinstance(use, Call):
                is_open |= self._close(use, arguments) is _OPEN
                continue
            owner, *own = [self._close(each, arguments) for each in (use.owner, *use.arguments)]
            if owner is _OPEN or _OPEN in own:
                is_open = True
            elif owner.library:
                self._queue(owner, use.method, (*owner.arguments, *own))
                self._dispatch(owner, use.slot, tuple(own))
        return is_open

    def _dispatch(self, called: _Closed, slot: str, arguments: tuple[_Closed, ...]) -> None:
        """Any of the input's types that overrides the method may be the one that the call reaches."""
        assert called.definition
        for overrider in self._overriders(slot).get(called.definition.name, ()):
            owner, call = overrider.owner, (overrider.method, arguments)
            if call not in self._dispatched.get(owner, ()):
                self._dispatched.setdefault(owner, {})[call] = None
                for form in list(self._forms.get(owner, ())) if owner.parameters else [self._close(owner, ())]:
                    if form.library:
                        self._call_on(form, overrider.method, arguments)

    def _call_on(self, form: _Closed, method: Hashable, arguments: tuple[_Closed, ...]) -> None:
        """Where a method names none of its class's parameters, as a `Logger<T>`'s, one closed form stands for all."""
        assert form.definition
        key, count = (form.definition, method), len(form.arguments)
        if count and key not in self._needs_its_form:
            uses = (use for use in self._uses_of(form, method) if not _is_itself(use, form.definition))
            types = [it for use in uses for it in _types_in(use)]
            self._needs_its_form[key] = any(_names_parameter_below(each, count) for each in types)
        if count and not self._needs_its_form[key]:
            form = self._forms[form.definition][0]
        self._queue(form, method, (*form.arguments, *arguments))

    def _overriders(self, slot: str) -> dict[str, list[Overrider]]:
        """By the name of each interface and base class that they may be called through."""
        if slot not in self._by_slot:
            found = self._by_slot[slot] = {}
            for overrider in self._inputs.overriders.get(slot, ()):
                for name in dict.fromkeys(self._ancestors(overrider.owner)):
                    found.setdefault(name, []).append(overrider)
        return self._by_slot[slot]

    def _ancestors(self, definition: TypeDef | None) -> Iterator[str]:
        for _ in range(limits.NESTING):
            if definition is None or (library := self._inputs.owner(definition)) is None:
                return
            yield from library.interfaces(definition)
            definition = self._close(head(definition.base), ()).definition if definition.base else None
            yield from [definition.name] if definition else ()

    def _close(self, type: TypeRef, arguments: tuple[_Closed, ...]) -> _Closed:
        """Also takes note of every closed generic in the type."""
        if isinstance(type, Parameter):
            return arguments[type.index] if type.index < len(arguments) else _OPEN
        closed = self._known.get(type)
        if closed is None:
            closed = self._known[type] = self._build(type, ())
        if closed is _OPEN and arguments:
            closed = self._build(type, arguments)
        if closed.arguments and closed.involves_input and closed not in self._settled:
            self._meet(closed)
        return closed

    def _build(self, type: TypeRef, arguments: tuple[_Closed, ...]) -> _Closed:
        if isinstance(type, (Link, Primitive, TypeDef)):
            return self._look_up(type)
        inner = tuple([self._close(each, arguments) for each in parts(type)])
        if _OPEN in inner:
            return _OPEN
        key = inner if isinstance(type, Instance) else (type.__class__, getattr(type, "rank", 0), inner)
        return self._built.get(key) or self._built.setdefault(key, _built_like(type, inner))

    def _look_up(self, named: Link | Primitive | TypeDef) -> _Closed:
        if isinstance(named, Primitive):
            return _Closed(named)
        try:
            definition = named.find(self._platform)
        except NoLayout:
            definition = None
        library = self._inputs.owner(definition) if definition else None
        type = definition if definition and library else self._inputs.shared_link(named, definition)
        return self._built.setdefault(type, _Closed(type, definition, library, involves_input=library is not None))

    def _meet(self, closed: _Closed) -> None:
        definition = closed.definition
        if definition is None or len(definition.parameters) != len(closed.arguments):
            self._settled.add(closed)
        elif self._queue(closed, None, closed.arguments):
            if closed.library:
                self._forms.setdefault(definition, []).append(closed)
                for method, arguments in list(self._dispatched.get(definition, ())):
                    self._call_on(closed, method, arguments)
            is_plumbing = not closed.library and self._step and not self._step.owner.library
            if not _has_layout(definition, closed.library):
                self._settled.add(closed)
            elif not is_plumbing or holds_an_argument(definition):
                assert isinstance(closed.type, Instance)
                self._settled.add(closed)
                self._found.append(closed.type)

    def _queue(self, owner: _Closed, method: Hashable, arguments: tuple[_Closed, ...]) -> bool:
        """False for one that is cut off."""
        assert owner.definition
        if (owner, method, arguments) in self._followed:
            return True
        generic, cause = (owner.definition, method), self._step
        step = _Step(owner, method, arguments, max([each.nesting for each in arguments], default=0))
        if cause:
            step.growth = (*cause.growth, generic) if step.nesting > cause.nesting else cause.growth
            self._derived[generic] += 1
            if not self._steps_left or _is_past_a_limit(step, self._derived[generic]):
                self._inputs.cut_off[plain_name(owner.definition.name)] = None
                return False
            self._steps_left -= 1
        self._followed.add((owner, method, arguments))
        self._waiting.append(step)
        return True


def _is_itself(use: Use, generic: TypeDef) -> bool:
    """As a method names its own class, to reach a field."""
    own = tuple(map(Parameter, range(len(generic.parameters))))
    return isinstance(use, Instance) and use.generic.name == generic.name and use.arguments == own


def _types_in(use: Use) -> Arguments:
    return (use.owner, *use.arguments) if isinstance(use, Call) else (use,)


def _names_parameter_below(type: TypeRef, count: int) -> bool:
    if isinstance(type, Parameter):
        return type.index < count
    return any(_names_parameter_below(each, count) for each in parts(type))


def _is_past_a_limit(step: _Step, derived: int) -> bool:
    """`Node<T>` with a `Node<Node<T>>` never ends, and a factory that tries each type for each parameter nearly so."""
    assert step.owner.definition
    if len(step.growth) > limits.GENERIC_GROWTH_STEPS or step.nesting > limits.TYPE_NAME_NESTING // 2:
        return True
    if step.growth.count((step.owner.definition, step.method)) > limits.GENERIC_GROWTH:
        return True
    multiplies = len(step.arguments) > 1 and not any(each.involves_input for each in step.arguments)
    return derived > (limits.GENERIC_COMBINATIONS if multiplies else limits.DERIVED_GENERICS)


def _built_like(type: TypeRef, inner: tuple[_Closed, ...]) -> _Closed:
    types: Arguments = tuple([each.type for each in inner])
    involves_input = any(each.involves_input for each in inner)
    nesting = 1 + max([each.nesting for each in inner])
    if isinstance(type, Instance):
        generic = inner[0]
        assert isinstance(generic.type, Link | TypeDef)
        closed = Instance(generic.type, types[1:])
        return _Closed(closed, generic.definition, generic.library, inner[1:], involves_input, nesting)
    if isinstance(type, FunctionPointer):
        built: TypeRef = FunctionPointer(types, type.convention)
    else:
        built = Array(types[0], type.rank) if isinstance(type, Array) else type.__class__(types[0])  # type: ignore
    return _Closed(built, involves_input=involves_input, nesting=nesting)


def _has_layout(definition: TypeDef, library: Library | None) -> bool:
    """Every delegate has the same layout, and a static class has no instances."""
    is_delegate = isinstance(definition.base, Link) and definition.base.name == "System.MulticastDelegate"
    is_static = library is not None and library.is_static(definition.name)
    return definition.kind in ("struct", "class") and not (is_delegate or is_static)


def holds_an_argument(generic: TypeDef) -> bool:
    """Whether a generic has a field of one of its arguments, or of a generic struct that may."""
    return any(
        isinstance(field.type, Parameter) or (isinstance(field.type, Instance) and _is_struct(field.type.generic))
        for field in generic.fields
    )


def _is_struct(named: Link | TypeDef) -> bool:
    return named.is_value_type if isinstance(named, TypeDef) else named.name.startswith(_FRAMEWORK_HOLDERS)
