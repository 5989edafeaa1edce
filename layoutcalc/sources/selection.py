"""Picks types by name, by glob, or by closing a generic."""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from layoutcalc.model.errors import MOST_SUGGESTIONS, InputError, did_you_mean
from layoutcalc.model.names import (
    display_name,
    full_name,
    is_glob,
    plain_name,
    simple_name,
    with_arguments,
    without_arguments,
    without_arity,
)
from layoutcalc.model.types import Instance, Link, NamedType, Primitive, TypeDef, head
from layoutcalc.sources.by_method import ASYNC, made_for, no_async_method
from layoutcalc.sources.library import Library
from layoutcalc.sources.runtime_names import as_csharp
from layoutcalc.syntax.types import parse_type

_ANY_ARGUMENT = re.compile(r"[<,(]\s*\*")


class Member(NamedTuple):
    """A library, and the input that is it or includes it."""

    source: Library
    library: Library


Selection = dict[Member, list[NamedType]]
InUse = Callable[[Member], Iterable[Instance]]
"""Gives a library's closed generics, which are slow to find and so asked for only when a pattern could pick them."""


def select(sources: Sequence[Library], pattern: str, in_use: InUse, allow_framework: bool = True) -> Selection:
    """The types that a pattern picks in each library. Raises InputError when it picks none."""
    pattern = as_csharp(pattern.strip())
    dotted = display_name(pattern)
    members = [Member(source, library) for source in sources for library in source.libraries]
    for matching in (_by_glob if is_glob(dotted) else _by_name)(dotted, in_use):
        if found := {member: types for member in members if (types := matching(member))}:
            return found
    if pattern.startswith(ASYNC):
        raise no_async_method(pattern, [member.library for member in members])
    return _close_generic(sources, pattern, allow_framework)


def matches(pattern: str, name: str) -> bool:
    """Whether a pattern fits a name, judged without any input. `Slot` fits `Slot<int>`, and the open generic."""
    wanted, dotted = display_name(pattern.strip()).replace(" ", ""), plain_name(name).replace(" ", "")
    fits = _glob(wanted) if is_glob(wanted) else lambda each: f".{each}".endswith(f".{wanted}")
    return bool(fits(dotted) or fits(without_arguments(dotted)))


@lru_cache(maxsize=256)
def _glob(dotted: str) -> Callable[[str], object]:
    """Matches a whole name, or its last parts."""
    from fnmatch import translate

    only_stars = re.sub(r"[\[?]", r"[\g<0>]", dotted)
    return re.compile(f"{translate(only_stars)}|{translate(f'*.{only_stars}')}").match


Matcher = Callable[[Member], list[NamedType]]


def _by_name(dotted: str, in_use: InUse) -> list[Matcher]:
    """A generic's bare name picks its instantiations, unless a plain type has that name."""

    def declared(member: Member) -> list[NamedType]:
        return _listed(member.library, member.library.ending_in(dotted))

    def closed(member: Member) -> list[NamedType]:
        return [each for each in in_use(member) if f".{plain_name(each.generic.name)}".endswith(f".{dotted}")]

    def made(member: Member) -> list[NamedType]:
        found = made_for(member.library, dotted)
        generics = [each for each in found if each.parameters]
        closed = [each for each in in_use(member) if each.generic in generics] if generics else []
        return [*_listed(member.library, [each.name for each in found]), *closed]

    if dotted.startswith(ASYNC):
        return [made]
    if _is_compound(dotted):
        return [declared]
    # A bare name may be that of a framework type, which a method of the same name must not hide.
    return [declared, closed, made] if "." in dotted else [declared, closed]


def _by_glob(dotted: str, in_use: InUse) -> list[Matcher]:
    """A pattern with no dot is tried on bare names before full ones, so that `S*` is not all of `System`."""
    glob, longest = _glob(dotted), max(re.split(r"[*.]", dotted), key=len)

    def matcher(shown: Callable[[str], str]) -> Matcher:
        def fits(type: Instance) -> bool:
            with_its_arguments = "<" in dotted and matches(dotted, full_name(type))
            return with_its_arguments or bool(glob(shown(without_arity(type.generic.name))))

        def matching(member: Member) -> list[NamedType]:
            names = [name for name in member.library.names if longest in name and glob(shown(name))]
            return [*_listed(member.library, names), *filter(fits, in_use(member))]

        return matching

    return [matcher(display_name)] if "." in dotted else [matcher(simple_name), matcher(display_name)]


def _listed(library: Library, names: Iterable[str]) -> list[NamedType]:
    return [library.definition(name) for name in names if library.is_listed(name)]


def _is_compound(pattern: str) -> bool:
    return any(mark in pattern for mark in "<(") or pattern.endswith("?")


def _close_generic(sources: Sequence[Library], pattern: str, allow_framework: bool) -> Selection:
    is_compound = _is_compound(pattern)
    if is_glob(pattern) and not is_compound:
        raise InputError.of(f"no type matches `{pattern}`", _hint(sources, pattern))
    declared: Selection = {}
    borrowed: Selection = {}
    error: InputError | None = None
    for source in sources:
        try:
            type = parse_type(pattern, source.scope)
        except InputError as problem:
            error = error or problem
            continue
        if isinstance(type, Primitive):
            raise InputError.of(
                f"`{pattern}` is a primitive, with no fields to show", f"try `layoutcalc alloc {pattern}[1]`"
            )
        named = head(type)
        if isinstance(named, TypeDef) and isinstance(type, Instance):
            home = next((library for library in source.libraries if library is named.library), None)
            (declared if home else borrowed)[Member(source, home or source)] = [type]
        elif isinstance(type, Instance | Link) and (allow_framework or is_compound or "." in pattern):
            borrowed[Member(source, source)] = [type]
    if declared or borrowed:
        return declared or dict([next(iter(borrowed.items()))])
    if _ANY_ARGUMENT.search(pattern):
        raise InputError.of(f"no type matches `{pattern}`", _hint(sources, without_arguments(pattern)))
    if error and is_compound:
        raise InputError.of(f"no type matches `{pattern}`: {error.message}", _cause(sources, pattern) or error.hint)
    raise InputError.of(f"no type matches `{pattern}`", _hint(sources, pattern))


def _cause(sources: Sequence[Library], pattern: str) -> str:
    return next(filter(None, (each.why_absent(pattern) for source in sources for each in source.libraries)), "")


def _hint(sources: Sequence[Library], pattern: str) -> str:
    sources[0].scope.misses += 1
    if sources[0].scope.misses > MOST_SUGGESTIONS:
        return ""
    if cause := _cause(sources, pattern):
        return cause
    libraries = [library for source in sources for library in source.libraries]
    wanted = simple_name(pattern)
    namesakes = [
        library.definition(name)
        for library in libraries
        for simple, names in library.by_simple_name.items()
        for name in names
        if without_arity(simple) == wanted and not library.is_listed(name)
    ]
    if generic := next((each for each in namesakes if each.parameters), None):
        example = display_name(with_arguments(generic.name, ["int"] * len(generic.parameters)))
        return f"it is generic and nothing here closes it, so give its arguments, such as '{example}'"
    if namesakes:
        return "it has no layout of its own: it is an interface, a static class, or of no fixed size"
    names = (without_arity(simple) for library in libraries for simple in library.by_simple_name)
    return did_you_mean(wanted, names, "use a name, a glob such as 'Game.*', or a closed generic")
