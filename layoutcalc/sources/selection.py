"""Picks types by name, by glob, or by closing a generic."""

import re
from collections.abc import Callable, Sequence

from layoutcalc.model.errors import InputError, did_you_mean
from layoutcalc.model.names import display_name, with_arguments, without_arity
from layoutcalc.model.types import Instance, Link, NamedType, TypeDef
from layoutcalc.sources.inputs import Source
from layoutcalc.sources.scope import Library, simple_name
from layoutcalc.sources.spec.syntax import parse_type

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


def _matchers(dotted: str) -> list[Callable[[Library], Sequence[str]]]:
    """A pattern with no dot is tried on bare names before full ones, so that `S*` is not all of `System`."""
    if "*" not in dotted and "?" not in dotted:
        simple = simple_name(dotted)
        return [
            lambda library: [
                name
                for name in library.by_simple_name.get(simple, ())
                if f".{display_name(name)}".endswith(f".{dotted}")
            ]
        ]
    from fnmatch import translate

    literal_brackets = dotted.replace("[", "[[]")
    whole, tail = (re.compile(translate(each)).match for each in (literal_brackets, f"*.{literal_brackets}"))

    def by_bare_name(library: Library) -> list[str]:
        return [name for name in library.names if whole(simple_name(name))]

    def by_full_name(library: Library) -> list[str]:
        return [name for name in library.names if whole(display_name(name)) or tail(display_name(name))]

    return [by_full_name] if "." in dotted else [by_bare_name, by_full_name]


def _close_generic(sources: Sequence[Source], pattern: str, allow_framework: bool) -> Selection:
    is_compound = any(mark in pattern for mark in "<(") or pattern.endswith("?")
    declared: Selection = {}
    borrowed: Selection = {}
    error: InputError | None = None
    for source in sources if is_compound or "*" not in pattern else ():
        try:
            type = parse_type(pattern, source.scope)
        except InputError as problem:
            error = error or problem
            if source.spec is None:
                break  # every assembly sees all the others
            continue
        head = type.generic if isinstance(type, Instance) else type
        if isinstance(head, TypeDef) and isinstance(type, Instance):
            is_own = any(head.name in library.names for library in source.libraries)
            (declared if is_own else borrowed)[source] = [type]
        elif isinstance(type, Instance | Link) and (allow_framework or is_compound or "." in pattern):
            borrowed[source] = [type]
    if declared or borrowed:
        return declared or dict([next(iter(borrowed.items()))])
    if error and is_compound:
        raise InputError.of(f"no type matches `{pattern}`: {error.problems[0].message}", error.problems[0].hint)
    raise InputError.of(f"no type matches `{pattern}`", _hint(sources, pattern))


def _hint(sources: Sequence[Source], pattern: str) -> str:
    libraries = [library for source in sources for library in source.libraries]
    wanted = simple_name(pattern)
    for library in libraries:
        for simple, (name, *_) in library.by_simple_name.items():
            if without_arity(simple) == wanted and not library.is_listed(name):
                parameters = library.definition(name).parameters
                if parameters:
                    example = display_name(with_arguments(name, ["int"] * len(parameters)))
                    return f"it is generic, so give its arguments, such as '{example}'"
                return "it has no layout of its own: it is an interface, a static class, or of no fixed size"
    names = (without_arity(simple) for library in libraries for simple in library.by_simple_name)
    return did_you_mean(wanted, names, "use a name, a glob such as 'Game.*', or a closed generic")
