"""Picks types by name, by glob, or by closing a generic."""

import re
from collections.abc import Callable, Sequence
from functools import lru_cache

from layoutcalc.model.errors import MOST_SUGGESTIONS, InputError, did_you_mean
from layoutcalc.model.names import display_name, is_glob, with_arguments, without_arity
from layoutcalc.model.types import Instance, Link, NamedType, Primitive, TypeDef, head
from layoutcalc.sources.inputs import Source
from layoutcalc.sources.scope import Library, simple_name
from layoutcalc.syntax.types import parse_type

Selection = dict[Source, list[NamedType]]


def select(sources: Sequence[Source], pattern: str, allow_framework: bool = True) -> Selection:
    """The types that a pattern picks in each source. Raises InputError when it picks none."""
    dotted = display_name(pattern.strip())
    for matching in _matchers(dotted):
        found: Selection = {}
        for source in sources:
            types: list[NamedType] = [
                library.definition(name)
                for library in source.libraries
                for name in matching(library)
                if library.is_listed(name)
            ]
            if types:
                found[source] = types
        if found:
            return found
    return _close_generic(sources, pattern, allow_framework)


def matches(pattern: str, name: str) -> bool:
    """Whether a pattern fits a name, judged without any input."""
    dotted = display_name(pattern.strip())
    return _glob(dotted)(display_name(name)) is not None


@lru_cache(maxsize=16)
def _glob(dotted: str) -> Callable[[str], object]:
    """Matches a whole name, or its last parts."""
    from fnmatch import translate

    only_stars = re.sub(r"[\[?]", r"[\g<0>]", dotted)
    return re.compile(f"{translate(only_stars)}|{translate(f'*.{only_stars}')}").match


def _matchers(dotted: str) -> list[Callable[[Library], Sequence[str]]]:
    """A pattern with no dot is tried on bare names before full ones, so that `S*` is not all of `System`."""
    if not is_glob(dotted):
        return [lambda library: library.ending_in(dotted)]
    glob, longest = _glob(dotted), max(re.split(r"[*.]", dotted), key=len)

    def by_bare_name(library: Library) -> list[str]:
        return [name for name in library.names if longest in name and glob(simple_name(name))]

    def by_full_name(library: Library) -> list[str]:
        return [name for name in library.names if longest in name and glob(display_name(name))]

    return [by_full_name] if "." in dotted else [by_bare_name, by_full_name]


def _close_generic(sources: Sequence[Source], pattern: str, allow_framework: bool) -> Selection:
    is_compound = any(mark in pattern for mark in "<(") or pattern.endswith("?")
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
            if source.spec is None:
                break  # every assembly sees all the others
            continue
        if isinstance(type, Primitive):
            raise InputError.of(
                f"`{pattern}` is a primitive, with no fields to show", f"try `layoutcalc alloc {pattern}[1]`"
            )
        named = head(type)
        if isinstance(named, TypeDef) and isinstance(type, Instance):
            is_own = any(named.name in library.names for library in source.libraries)
            (declared if is_own else borrowed)[source] = [type]
        elif isinstance(type, Instance | Link) and (allow_framework or is_compound or "." in pattern):
            borrowed[source] = [type]
    if declared or borrowed:
        return declared or dict([next(iter(borrowed.items()))])
    if error and is_compound:
        raise InputError.of(f"no type matches `{pattern}`: {error.message}", error.hint)
    raise InputError.of(f"no type matches `{pattern}`", _hint(sources, pattern))


def _hint(sources: Sequence[Source], pattern: str) -> str:
    sources[0].misses += 1
    if sources[0].misses > MOST_SUGGESTIONS:
        return ""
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
        return f"it is generic, so give its arguments, such as '{example}'"
    if namesakes:
        return "it has no layout of its own: it is an interface, a static class, or of no fixed size"
    names = (without_arity(simple) for library in libraries for simple in library.by_simple_name)
    return did_you_mean(wanted, names, "use a name, a glob such as 'Game.*', or a closed generic")
