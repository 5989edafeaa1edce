"""Finds the closed generics that the inputs use, through their own generic types and methods.

The input's own generics are followed through all of their code. Another's, such as `Dictionary<K, V>`, are followed
through their fields alone, which leads to a collection's storage and not to its whole implementation.
"""

from collections import deque
from collections.abc import Hashable, Iterable, Sequence
from functools import cache, partial

from msgspec import Struct

from layoutcalc.analysis.closing import Closed, Closer, Form, arity, involves_input, nesting_of
from layoutcalc.analysis.dispatch import Dispatch
from layoutcalc.analysis.holding import holds_an_argument
from layoutcalc.model import limits
from layoutcalc.model.errors import NoLayout
from layoutcalc.model.identity import FRAMEWORK, identity_of_definition
from layoutcalc.model.names import full_name, plain_name
from layoutcalc.model.platforms import Platform
from layoutcalc.model.types import Arguments, Instance, Link, Parameter, TypeDef, TypeRef, head, parts
from layoutcalc.model.uses import Call, Use
from layoutcalc.sources.library import Library

_Member = tuple[TypeDef, Hashable]
"""A generic type and None, or a type and one of its generic methods."""


class _Step(Struct):
    """A closed generic type, or a method of one, whose uses are still to be taken."""

    owner: Closed
    member: _Member
    arguments: tuple[Closed, ...]
    nesting: int
    growth: tuple[_Member, ...] = ()
    """The generics on the way to it whose arguments were larger than those of the one before."""


class _OpenUse(Struct):
    """A use that depends on the arguments of the generic that it is in."""

    use: Use
    forms: tuple[Form, ...]
    """The type; or, for a call, the method's owner and then its arguments."""
    arity: int
    call: Call | None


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

    def may_have_missed(self, assembly: str) -> bool:
        """Whether the searches so far have met a generic that they could not read, and nothing of that assembly."""
        return self._inputs.has_unread_generics and assembly not in self._inputs.assemblies_met


class _Inputs:
    """What the searches for all runtimes share."""

    def __init__(self, libraries: Sequence[Library]) -> None:
        self.cut_off: dict[str, None] = {}
        self.has_unread_generics = False
        self.assemblies_met = {FRAMEWORK, *(each.name for each in libraries)}
        self._libraries: dict[object, Library] = {each: each for each in libraries}
        self.dispatch = Dispatch(libraries)
        self._links: dict[tuple[str, str], Link | TypeDef] = {}

    def owner(self, type: TypeRef) -> Library | None:
        """The input that declares a type, unless it is a public one of the framework."""
        library = self._libraries.get(type.library) if isinstance(type, TypeDef) else None
        return None if library is None or library.is_framework_type(type.name) else library  # type: ignore[union-attr]

    def shared_link(self, link: Link | TypeDef, definition: TypeDef | None) -> Link | TypeDef:
        """Each assembly has its own link to a type. Any one of them will do, as long as it is always the same one."""
        if definition is None:
            home = f"a missing {'class' if isinstance(link, Link) and link.is_reference else 'type'}"
        else:
            home = identity_of_definition(definition).assembly
            self.assemblies_met.add(home)
        return self._links.setdefault((home, link.name), link)


class _Search:
    def __init__(self, inputs: _Inputs, platform: Platform) -> None:
        self._inputs = inputs
        self._platform = platform
        self._closer = Closer(self._look_up, self._meet)
        self._named: dict[Link | TypeDef, Closed] = {}
        self._open_uses: dict[_Member, list[_OpenUse]] = {}
        self._followed: set[object] = set()
        self._derived: dict[_Member, int] = {}
        self._has_layout = cache(_has_layout)
        self._holds_an_argument = cache(partial(holds_an_argument, platform=platform))
        self._needs_its_form: dict[_Member, bool] = {}
        self._forms: dict[TypeDef, list[Closed]] = {}
        self._dispatched: dict[TypeDef, dict[tuple[Hashable, tuple[Closed, ...]], None]] = {}
        """The calls that reach each closed form of a type through an interface or a base class."""
        self._waiting: deque[_Step] = deque()
        self._found: list[Instance] = []
        self._step: _Step | None = None
        self._steps_left = 0

    def starting_at(self, library: Library) -> list[Instance]:
        self._found, self._step, self._steps_left = [], None, limits.DERIVED_IN_A_LIBRARY
        self._take(library.uses(self._inputs.dispatch.slots))
        while self._waiting:
            step = self._step = self._waiting.popleft()
            for each in self._uses_of(step.member, step.owner.library):
                if each.arity <= len(step.arguments):
                    closed = self._closer.closed(each.forms, step.arguments)
                    if each.call:
                        self._call(each.call, closed)
        return self._found

    def _uses_of(self, member: _Member, library: Library | None) -> list[_OpenUse]:
        """Those that depend on a generic's arguments. The rest are the same each time, and are taken the first."""
        if member not in self._open_uses:
            uses = library.uses_within(*member, self._inputs.dispatch.slots) if library else member[0].declared_types
            self._open_uses[member] = self._take(uses)
        return self._open_uses[member]

    def _take(self, uses: Iterable[Use]) -> list[_OpenUse]:
        """Gives back those that are open."""
        still_open = []
        for use in uses:
            forms, call = self._closer.forms(_types_in(use)), use if use.__class__ is Call else None
            if needed := arity(forms):
                still_open.append(_OpenUse(use, forms, needed, call))
            elif call:
                self._call(call, self._closer.closed(forms, ()))
        return still_open

    def _call(self, call: Call, types: tuple[Closed, ...]) -> None:
        """Any of the input's types that overrides the method may be the one that the call reaches."""
        called, arguments = types[0], types[1:]
        if called.library:
            self._queue(called, call.method, called.arguments + arguments)
        overriders = self._inputs.dispatch.reached(call.slot, self._platform)
        for overrider in overriders.get(getattr(head(called.type), "name", ""), ()) if overriders else ():
            owner, reached = overrider.owner, (overrider.method, arguments)
            if reached not in self._dispatched.get(owner, ()):
                self._dispatched.setdefault(owner, {})[reached] = None
                for form in list(self._forms.get(owner, ())) if owner.parameters else [self._look_up(owner)]:
                    if form.library:
                        self._call_on(form, *reached)

    def _call_on(self, form: Closed, method: Hashable, arguments: tuple[Closed, ...]) -> None:
        """Where a method names none of its class's parameters, as a `Logger<T>`'s, one closed form stands for all."""
        assert form.definition
        member, count = (form.definition, method), len(form.arguments)
        if count and member not in self._needs_its_form:
            uses = (each.use for each in self._uses_of(member, form.library))
            types = [it for use in uses if not _is_itself(use, form.definition) for it in _types_in(use)]
            self._needs_its_form[member] = any(_names_parameter_below(each, count) for each in types)
        if count and not self._needs_its_form[member]:
            form = self._forms[form.definition][0]
        self._queue(form, method, form.arguments + arguments)

    def _look_up(self, named: Link | TypeDef) -> Closed:
        try:
            definition = named.find(self._platform)
        except NoLayout:
            definition = None
        library = self._inputs.owner(definition) if definition else None
        type = definition if definition and library else self._inputs.shared_link(named, definition)
        return self._named.setdefault(type, Closed(type, definition, library, (), library is not None))

    def _meet(self, closed: Closed) -> None:
        definition, library = closed.definition, closed.library
        if definition is None or len(definition.parameters) != len(closed.arguments):
            self._inputs.has_unread_generics = True
            closed.is_new = False
            return
        has_layout = self._has_layout(definition, library)
        if not (has_layout or library):
            closed.is_new = False  # another's interface or delegate, which has no fields to follow
        elif self._queue(closed, None, closed.arguments):
            if library:
                closed.is_new = False
                self._forms.setdefault(definition, []).append(closed)
                for method, arguments in list(self._dispatched.get(definition, ())):
                    self._call_on(closed, method, arguments)
            is_plumbing = not library and self._step and not self._step.owner.library
            if has_layout and (not is_plumbing or self._holds_an_argument(definition)):
                assert isinstance(closed.type, Instance)
                closed.is_new = False
                self._found.append(closed.type)

    def _queue(self, owner: Closed, method: Hashable, arguments: tuple[Closed, ...]) -> bool:
        """False for one that is cut off."""
        assert owner.definition
        key = (owner, method, arguments)
        if key in self._followed:
            return True
        member, cause = (owner.definition, method), self._step
        step = _Step(owner, member, arguments, max(map(nesting_of, arguments)) if arguments else 0)
        if cause:
            step.growth = (*cause.growth, member) if step.nesting > cause.nesting else cause.growth
            derived = self._derived[member] = self._derived.get(member, 0) + 1
            if not self._steps_left or _is_past_a_limit(step, derived):
                self._inputs.cut_off[plain_name(owner.definition.name)] = None
                return False
            self._steps_left -= 1
        self._followed.add(key)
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
    if len(step.growth) > limits.GENERIC_GROWTH_STEPS or step.nesting > limits.TYPE_NAME_NESTING // 2:
        return True
    if step.growth.count(step.member) > limits.GENERIC_GROWTH or derived > limits.DERIVED_GENERICS:
        return True
    is_frequent = derived > limits.GENERIC_COMBINATIONS
    return is_frequent and len(step.arguments) > 1 and not any(map(involves_input, step.arguments))


def _has_layout(definition: TypeDef, library: Library | None) -> bool:
    """Every delegate has the same layout, and a static class has no instances."""
    is_delegate = isinstance(definition.base, Link) and definition.base.name == "System.MulticastDelegate"
    is_static = library is not None and library.is_static(definition.name)
    return definition.kind in ("struct", "class") and not (is_delegate or is_static)
