"""Finds the closed generics that the inputs use, through their own generic types and methods.

The input's own generics are followed through all of their code. Another's, such as `Dictionary<K, V>`, are followed
through their fields alone, which leads to a collection's storage and not to its whole implementation.
"""

from collections import deque
from collections.abc import Hashable, Iterable, Sequence

from msgspec import Struct

from layoutcalc.model import limits
from layoutcalc.model.errors import NoLayout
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
    parts,
)
from layoutcalc.model.uses import Call, Use
from layoutcalc.sources.library import Library


class _Closed(Struct, eq=False):
    """A type with no open parameter, made once however often it is named."""

    type: TypeRef
    definition: TypeDef | None = None
    library: Library | None = None
    """Where it, or the generic that it closes, is one of the input's own."""
    arguments: "tuple[_Closed, ...]" = ()
    involves_input: bool = False
    nesting: int = 0


_Step = tuple[_Closed, Hashable, tuple[_Closed, ...], tuple[object, ...]]
"""A generic type, or a method of it with the method's arguments, and the generics that grew on the way to it."""


class _Open(Exception):
    """A use names a generic parameter that has no argument, as only damaged metadata does."""


class Instantiations:
    def __init__(self, libraries: Sequence[Library]) -> None:
        self.endless: dict[str, None] = {}
        """The generics that were cut off."""
        self._libraries: dict[object, Library] = {each: each for each in libraries}
        self._links: dict[tuple[str, str], Link | TypeDef] = {}
        self._searches: dict[tuple[tuple[Platform, ...], Platform], _Search] = {}

    def used_by(self, library: Library, platforms: tuple[Platform, ...]) -> dict[Instance, tuple[Platform, ...]]:
        """Those that no earlier library on the same platforms has used, by name, with the platforms that have each."""
        found: dict[Instance, tuple[Platform, ...]] = {}
        for runtime in dict.fromkeys(each.runtime for each in platforms):
            alike = tuple(each for each in platforms if each.runtime is runtime)
            key = (platforms, alike[0])
            search = self._searches.get(key) or self._searches.setdefault(key, _Search(self, alike[0]))
            for type in search.starting_at(library):
                found[type] = found.get(type, ()) + alike
        return {type: found[type] for type in sorted(found, key=full_name)}

    def owner(self, type: TypeRef) -> Library | None:
        """The input that declares a type, unless it is a public one of the framework."""
        library = self._libraries.get(type.library) if isinstance(type, TypeDef) else None
        return None if library is None or library.is_framework_type(type.name) else library  # type: ignore[union-attr]

    def shared_link(self, link: Link | TypeDef, definition: TypeDef | None) -> Link | TypeDef:
        """Each assembly has its own link to a type. Any one of them will do, as long as it is always the same one."""
        module = definition.module if definition else None
        home = "" if module is None or module.in_catalogue or module.is_core_library else module.name
        return self._links.setdefault((home, link.name), link)


class _Search:
    def __init__(self, whole: Instantiations, platform: Platform) -> None:
        self._whole = whole
        self._platform = platform
        self._named: dict[object, _Closed] = {}
        self._built: dict[object, _Closed] = {}
        self._followed: set[object] = set()
        self._listed: set[_Closed] = set()
        self._waiting: deque[_Step] = deque()
        self._found: list[Instance] = []
        self._growth: tuple[object, ...] = ()
        self._nesting = 0
        self._is_storage = False

    def starting_at(self, library: Library) -> list[Instance]:
        self._found, self._growth, self._nesting, self._is_storage = [], (), 0, False
        self._take(library.uses(), ())
        while self._waiting:
            self._follow(*self._waiting.popleft())
        return self._found

    def _follow(self, owner: _Closed, method: Hashable, own: tuple[_Closed, ...], growth: tuple[object, ...]) -> None:
        assert owner.definition
        arguments = owner.arguments + own
        self._growth, self._nesting = growth, max([each.nesting for each in arguments])
        self._is_storage = owner.library is None
        uses = owner.library.uses_within(owner.definition, method) if owner.library else owner.definition.declared_types
        self._take(uses, arguments)

    def _take(self, uses: Iterable[Use], arguments: tuple[_Closed, ...]) -> None:
        for use in uses:
            try:
                if isinstance(use, Call):
                    owner = self._close(use.owner, arguments)
                    own = tuple([self._close(each, arguments) for each in use.arguments])
                    if owner.library:
                        self._queue(owner, use.method, own)
                else:
                    self._close(use, arguments)
            except _Open:
                continue

    def _close(self, type: TypeRef, arguments: tuple[_Closed, ...]) -> _Closed:
        """Also takes note of every closed generic in the type."""
        if isinstance(type, Parameter):
            if type.index >= len(arguments):
                raise _Open
            return arguments[type.index]
        if isinstance(type, Link | Primitive | TypeDef):
            return self._named.get(type) or self._named.setdefault(type, self._look_up(type))
        inner = tuple([self._close(each, arguments) for each in parts(type)])
        key = (type.__class__, type.rank if isinstance(type, Array) else 0, inner)
        closed = self._built.get(key) or self._built.setdefault(key, _built_like(type, inner))
        if closed.arguments and closed.involves_input and closed not in self._listed:
            self._meet(closed)
        return closed

    def _look_up(self, named: Link | Primitive | TypeDef) -> _Closed:
        if isinstance(named, Primitive):
            return _Closed(named)
        try:
            definition = named.find(self._platform)
        except NoLayout:
            definition = None
        library = self._whole.owner(definition) if definition else None
        type = definition if definition and library else self._whole.shared_link(named, definition)
        return self._built.setdefault(type, _Closed(type, definition, library, involves_input=library is not None))

    def _meet(self, closed: _Closed) -> None:
        definition = closed.definition
        if definition is None or len(definition.parameters) != len(closed.arguments):
            return
        if not self._queue(closed, None, ()):
            return
        if not _has_layout(definition, closed.library):
            self._listed.add(closed)
        elif closed.library or not self._is_storage or holds_an_argument(definition):
            assert isinstance(closed.type, Instance)
            self._listed.add(closed)
            self._found.append(closed.type)

    def _queue(self, owner: _Closed, method: Hashable, own: tuple[_Closed, ...]) -> bool:
        """False for a generic that has led to a larger form of itself too often, or is too deep to be named."""
        assert owner.definition
        if (owner, method, own) in self._followed:
            return True
        nesting, growth = max([each.nesting for each in owner.arguments + own], default=0), self._growth
        if nesting > self._nesting:
            growth += ((owner.definition, method),)
            if growth.count(growth[-1]) > limits.GENERIC_GROWTH or len(growth) > limits.GENERIC_GROWTH_STEPS:
                self._whole.endless[plain_name(owner.definition.name)] = None
                return False
        self._followed.add((owner, method, own))
        if owner.arguments or own:
            self._waiting.append((owner, method, own, growth))
        return True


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


_FRAMEWORK_HOLDERS = ("System.ValueTuple`", "System.Nullable`", "System.Collections.Generic.KeyValuePair`")
