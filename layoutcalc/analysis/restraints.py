"""Which declarations advice must leave as they are, and why."""

import re
from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from layoutcalc.analysis.spacing import spacing_in
from layoutcalc.analysis.tightening import layouts_within
from layoutcalc.layout.managed import ManagedCalculator
from layoutcalc.layout.shapes import Shape
from layoutcalc.model.errors import InputError, Location
from layoutcalc.model.expectations import Expectation
from layoutcalc.model.layouts import Layout
from layoutcalc.model.names import field_name, is_compiler_made, plain_name, simple_name
from layoutcalc.model.platforms import Platform
from layoutcalc.model.types import CORE_LIBRARIES, PRIMITIVES, VOID, Module, Primitive, TypeDef, TypeRef, head
from layoutcalc.sources.framework.catalogue import catalogue
from layoutcalc.sources.library import Library
from layoutcalc.sources.selection import matches
from layoutcalc.syntax.arithmetic import RANGES

if TYPE_CHECKING:
    from layoutcalc.interop.reach import Roots

Item = TypeVar("Item")

_NAMED_FOR_C = re.compile(
    r"(?:^|[.+])(?:_?[A-Z][A-Z\d]*(?:_[A-Z\d]+)+(?:\+|$)|[A-Z]{7,}\d*(?:\+|$)|(?:Interop|\w*NativeMethods)\+)"
)
"""In capitals, as Win32 has them, or within the classes that .NET's conventions keep for native declarations."""
_IS_A_MIRROR = "by its name or its holder's it mirrors a C type, which an import may take as `void*`"
_OTHER_CALL = "a function pointer, an export or a COM interface"
_UNDERLYING = [PRIMITIVES[keyword] for keyword in ("byte", "sbyte", "short", "ushort", "int", "uint")]


class _Evidence(NamedTuple):
    """What the inputs tell of their contracts, whatever the platform."""

    in_calls: "Roots"
    mirrors: Sequence[TypeDef]
    explicit: Sequence[TypeDef]


class Restraints:
    def __init__(
        self, libraries: Sequence[Library], calculator: ManagedCalculator, beside: "Restraints | None" = None
    ) -> None:
        self._libraries = libraries
        self._own: dict[object, Library] = {each: each for each in _changeable(libraries, calculator.platform)}
        self._calculator = calculator
        self._reasons: dict[Layout, str | None] = beside._reasons if beside else {}
        """Those that hold on any platform."""
        self._beside = beside

    def forget_layouts(self) -> None:
        self._reasons.clear()

    def owner(self, definition: TypeDef) -> Library | None:
        """The input that declares a type, if the user can change it."""
        return self._own.get(definition.library)

    def why_fixed(self, layout: Layout) -> str | None:
        """None for a type whose fields may be reordered."""
        if layout not in self._reasons:
            self._reasons[layout] = self._why_not_written(layout.definition) or self._why_placed(layout)
        return self._contract(layout.definition) or self._reasons[layout]

    def narrower(self, enum: TypeDef) -> Primitive | None:
        """The smallest underlying type that holds every member. With fewer than two, an enum is a typed number."""
        library, present = self.owner(enum), enum.fields[0].type
        if library is None or not isinstance(present, Primitive):
            return None
        values = [each.value for each in library.constants(enum) or ()]
        if len(values) < 2 or library.unknown_constants(enum) or self._contract(enum) or self._why_not_written(enum):
            return None
        least, most = min(values), max(values)
        smaller = (each for each in _UNDERLYING if (each.size or 0) < (present.size or 0))
        return next((each for each in smaller if least in RANGES[each.keyword] and most in RANGES[each.keyword]), None)

    def _why_placed(self, layout: Layout) -> str | None:
        if layout.strategy == "explicit" or layout.definition.extended == "cunion":
            return "its offsets are explicit"
        if slot := spacing_in(layout):
            return f"`{field_name(slot.name)}` keeps fields a cache line apart"
        is_apart = any(matches(table.pattern, layout.definition.name) for table in self._apart_tables)
        return "an [expect] table holds its fields apart" if is_apart else None

    def _why_not_written(self, definition: TypeDef) -> str | None:
        """Why the user has no declaration of the type to edit."""
        library = self.owner(definition)
        if library is None:
            return "it is not yours to declare"
        if is_compiler_made(definition.name):
            return "the compiler declares it"
        generator = library.generator_of(definition)
        return generator and f"{generator} generates it"

    def _contract(self, definition: TypeDef) -> str | None:
        """Native code never sees the fields of an auto class."""
        if _is_auto_class(definition) or self.owner(definition) is None:
            return None
        return self._contracts.get(definition)

    def _tables_with(self, key: str) -> list[Expectation]:
        tables = (table for library in self._libraries for table in library.rules.expectations)
        return [it for it in tables if any(getattr(each, key) for each in (it.everywhere, *it.overrides.values()))]

    @cached_property
    def _apart_tables(self) -> list[Expectation]:
        return self._tables_with("apart")

    @cached_property
    def _contracts(self) -> dict[TypeRef, str]:
        """A generic's instantiations share its declaration, so one that native code sees binds them all."""
        found: dict[TypeRef, str] = {}
        for key, other_side in (("c_type", "a C type"), ("gpu", "a GPU buffer")):
            if tables := self._tables_with(key):
                bound = [it for it in self._listed() if any(matches(each.pattern, it.name) for each in tables)]
                found |= dict.fromkeys(self._within(bound), f"an [expect] table binds it to {other_side}")
        evidence = self._evidence
        overlaid = (each for each in self._within(evidence.explicit) if each.layout != "explicit")
        found |= dict.fromkeys(overlaid, "it lies at a declared offset in an explicit type")
        found |= dict.fromkeys(self._within(evidence.mirrors), _IS_A_MIRROR)
        if evidence.in_calls:
            from layoutcalc.interop.reach import reached_types

            reached = reached_types(evidence.in_calls, self._calculator.platform)
            found |= {head(type): _handed_over_by(call.owner, call.name) for type, call in reached.items()}
        return found

    @cached_property
    def _evidence(self) -> _Evidence:
        if self._beside:
            return self._beside._evidence
        from layoutcalc.interop.reach import types_named
        from layoutcalc.model.methods import Argument, Import, Signature

        calls = [each for library in self._libraries for each in _unless_damaged(library.imports)]
        for library in self._own.values():
            if others := [Argument("", type) for type in _unless_damaged(library.native_call_types)]:
                signature, origin = Signature(others, Argument("", VOID)), Location(library.name)
                calls.append(Import("", "", "", "", signature, Module(name=library.name), origin))
        listed = self._listed()
        mirrors = [each for each in listed if not _is_auto_class(each)] if calls else []
        return _Evidence(
            types_named(calls),
            [each for each in mirrors if _NAMED_FOR_C.search(each.name)],
            [each for each in listed if each.layout == "explicit"],
        )

    def _listed(self) -> list[TypeDef]:
        return [each for library in self._own.values() for each in _unless_damaged(library.listed)]

    def _within(self, definitions: Sequence[TypeDef]) -> list[TypeDef]:
        """Those that native code can see, and all that they hold in place."""
        shapes = (self._calculator.instance(each, ()) for each in definitions if not _is_auto_class(each))
        return [held.definition for shape in shapes if isinstance(shape, Shape) for held in layouts_within(shape)]


@lru_cache(maxsize=4096)
def _handed_over_by(owner: str, name: str) -> str:
    method = f"the import {simple_name(plain_name(owner))}.{name}" if name else _OTHER_CALL
    return f"{method} hands it to native code"


def _unless_damaged(read: Callable[[], Sequence[Item]]) -> Sequence[Item]:
    """One damaged file must not stop the advice on the others. Laying its own types out reports it."""
    try:
        return read()
    except InputError:
        return ()


def _is_auto_class(definition: TypeDef) -> bool:
    return definition.kind == "class" and definition.layout == "auto"


def _changeable(libraries: Sequence[Library], platform: Platform) -> Sequence[Library]:
    """A self-contained program comes with the framework and ASP.NET Core, which are not its author's to change."""
    if not any(each.name in CORE_LIBRARIES for each in libraries):
        return libraries
    above = [each for each in libraries if not catalogue().is_framework_assembly(each.name)]
    return [each for each in above if not catalogue().aspnet_version(each.name, platform)] or above or libraries
