"""Finds a type by the name that a user wrote."""

from collections.abc import Sequence
from functools import cached_property

from layoutcalc.model.errors import MOST_SUGGESTIONS, AlreadyReported, InputError, did_you_mean
from layoutcalc.model.names import display_name, plain_name, simple_name, without_arity, without_namespace
from layoutcalc.model.types import PRIMITIVES, PRIMITIVES_BY_NAME, Link, Primitive, TypeDef, TypeRef
from layoutcalc.sources.framework.index import FrameworkIndex
from layoutcalc.sources.library import Library

_C_TYPES = {
    "int8_t": "sbyte", "uint8_t": "byte", "int16_t": "short", "uint16_t": "ushort", "int32_t": "int",
    "uint32_t": "uint", "int64_t": "long", "uint64_t": "ulong", "size_t": "nuint", "BYTE": "byte", "WORD": "ushort",
    "DWORD": "uint", "LONG": "int", "BOOL": "int", "HANDLE": "nint", "HWND": "nint",
}  # fmt: skip


class Scope:
    """A file's own types, then those it includes, then the framework's. Any trailing part of a name will do."""

    def __init__(self, own: Library, others: Sequence[Library], framework: FrameworkIndex) -> None:
        self.own = own
        self.others = others
        self.framework = framework
        self.is_complete = True
        """False when an include could not be read, so that a missing name is probably in there."""
        self.misses = 0
        """The patterns that have matched nothing here."""
        self._hints: dict[str, str] = {}

    def find(self, name: str) -> Primitive | Link | TypeDef:
        """Takes a name with its generic arity marked as in metadata. Raises InputError."""
        if name in PRIMITIVES_BY_NAME:
            return PRIMITIVES_BY_NAME[name]
        if name in self.own.names:
            return self.own.definition(name)
        dotted = display_name(name)
        tiers = [self._candidates(libraries, dotted) for libraries in ([self.own], self.others)]
        for candidates in tiers:
            if exact := [(library, full) for library, full in candidates if display_name(full) == dotted]:
                return _only(exact, dotted)
        if "." in dotted and (link := self.framework.exactly(dotted)):
            return link
        for candidates in tiers:
            if top_level := [pair for pair in candidates if len(dotted) >= len(without_namespace(pair[1]))]:
                return _only(top_level, dotted)
        if found := PRIMITIVES_BY_NAME.get(f"System.{name}") or self.framework.by_short_name(dotted):
            return found
        # A nested type comes last, so that some class's private `List` does not hide the framework's.
        for candidates in tiers:
            if candidates:
                return _only(candidates, dotted)
        if not self.is_complete:
            raise AlreadyReported
        raise InputError.of(f"unknown type `{without_arity(dotted)}`", self._hint(dotted))

    def is_value_type(self, type: TypeRef) -> bool:
        return self.framework.is_value_type(type)

    def _candidates(self, libraries: Sequence[Library], dotted: str) -> list[tuple[Library, str]]:
        return [(library, full) for library in libraries for full in library.ending_in(dotted)]

    @cached_property
    def _bare_names(self) -> dict[str, str]:
        declared = [name for library in (*self.others, self.own) for name in library.by_simple_name]
        return {without_arity(name): name for name in (*self.framework.short_names(), *declared)}

    def _hint(self, dotted: str) -> str:
        advice = "declare it, or supply its spec or assembly (`include`, or `alloc --from`)"
        if dotted not in self._hints and len(self._hints) < MOST_SUGGESTIONS:
            self._hints[dotted] = self._near_name(simple_name(dotted), advice)
        return self._hints.get(dotted, advice)

    def _near_name(self, simple: str, advice: str) -> str:
        bare = without_arity(simple)
        if bare in _C_TYPES:
            return f"in C# that is `{_C_TYPES[bare]}`"
        if self._bare_names.get(bare, simple) != simple:
            count = self._bare_names[bare].partition("`")[2] or "no"
            return f"`{bare}` takes {count} generic argument{'' if count == '1' else 's'}"
        if elsewhere := self.framework.full_names(simple):
            return f"{advice}; for the framework's, write `{plain_name(elsewhere[0])}`"
        own = [*PRIMITIVES, *map(without_arity, self.own.by_simple_name)]
        return did_you_mean(bare, own) or did_you_mean(bare, ["decimal", *self._bare_names], advice)


def _only(candidates: list[tuple[Library, str]], dotted: str) -> TypeDef:
    definitions = list(dict.fromkeys(library.definition(full) for library, full in candidates))
    if len(definitions) > 1:
        choices = " or ".join(f"{display_name(each.name)} ({each.origin.locate()})" for each in definitions[:3])
        raise InputError.of(f"`{without_arity(dotted)}` is ambiguous: it may be {choices}", "write its full name")
    return definitions[0]
