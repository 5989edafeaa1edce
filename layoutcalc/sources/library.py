"""The one interface of every source of types. Nothing above `sources/` asks which kind it has."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from layoutcalc.model.expectations import Rules
from layoutcalc.model.homes import Home
from layoutcalc.model.names import display_name, simple_name
from layoutcalc.model.types import FunctionPointer, TypeDef, TypeRef
from layoutcalc.model.written import Written

if TYPE_CHECKING:
    from layoutcalc.model.methods import Constant, Import, Occasion, Signature
    from layoutcalc.model.uses import Overrider, Use
    from layoutcalc.sources.scope import Scope


class Library(ABC):
    """The types of one spec, assembly or project, by their metadata names."""

    path: Path
    name: str
    """That of the assembly which it is, or stands for."""
    scope: "Scope"
    """The names that can be used beside it. The loader gives one to each input that `shares_names`."""
    shares_names = True
    """Whether the other inputs of a run may name its types, and hold them to their rules."""
    binary: Path | None = None
    """The file that a runtime can load as it is."""
    included: "Sequence[Library]" = ()
    rules = Rules()
    unseen_uses = ""
    """Which closed forms of its generics it cannot show, if any, and what would."""

    @property
    @abstractmethod
    def names(self) -> Collection[str]: ...

    @abstractmethod
    def definition(self, name: str) -> TypeDef: ...

    @abstractmethod
    def is_listed(self, name: str) -> bool:
        """Whether the type has a layout of its own: a class with instances, a struct or an enum, and not generic."""

    @property
    @abstractmethod
    def home(self) -> Home:
        """Where it runs."""

    @property
    def libraries(self) -> "Sequence[Library]":
        """Itself, and those that it includes."""
        return [self, *self.included]

    def home_of(self, member: "Library") -> Home:
        """Where one of its `libraries`, or another input that its rules cover, runs."""
        return member.home

    def refine(self, home: Home) -> Home:
        """The home, but for the platforms that the user has stated here."""
        return home

    def listed(self) -> list[TypeDef]:
        return [self.definition(name) for name in self.names if self.is_listed(name)]

    def listed_lazily(self) -> Sequence[TypeDef]:
        """The same, but a type may be read only when it is reached, and raise InputError then."""
        return self.listed()

    def open_generics(self) -> list[TypeDef]:
        """The generic classes and structs, which have a layout only once they are closed."""
        definitions = (self.definition(name) for name in self.names if "`" in name)
        return [each for each in definitions if each.parameters and each.kind in ("struct", "class")]

    def is_static(self, name: str) -> bool:
        return False

    def is_framework_type(self, name: str) -> bool:
        """Whether the type is one of the class library's public ones, which are never the user's own."""
        return False

    def uses(self, slots: frozenset[str]) -> "Iterable[Use]":
        """The types and generic methods that its code names. Only their closed parts count, so open ones may be
        among them. Those that name nothing but the framework need not be, but for calls of the overriders' `slots`.
        """
        return dict.fromkeys(type for each in (*self.listed(), *self.open_generics()) for type in each.declared_types)

    def uses_within(self, generic: TypeDef, method: Hashable, slots: frozenset[str]) -> "Iterable[Use]":
        """Those that one of its generic types names or, given a `Call`'s method, that the method does."""
        return generic.declared_types if method is None else ()

    def overriders(self) -> "Iterable[Overrider]":
        return ()

    def interfaces(self, name: str) -> Collection[str]:
        """The names of those that a type lists. Only a library that has `overriders` need know them."""
        return ()

    def heirs(self) -> Mapping[str, Sequence[str]]:
        """The names of its classes, by those of their bases. A base from the framework need not be there."""
        return {}

    def imports(self) -> "Sequence[Import]":
        return ()

    def constants(self, definition: TypeDef) -> "Sequence[Constant] | None":
        return None

    def unknown_constants(self, definition: TypeDef) -> Sequence[str]:
        """The names of those that `constants` lacks, since only a build can tell their values."""
        return ()

    def invocation(self, definition: TypeDef) -> "Signature | None":
        return None

    def has_marshaller(self, definition: TypeDef) -> bool:
        return False

    def runs_code(self, definition: TypeDef, occasion: "Occasion") -> bool:
        return definition.has_initializers and occasion == "new"

    def written(self, definition: TypeDef) -> Written:
        """How its source declares a type, so that advice can be pasted there."""
        return Written()

    def generator_of(self, definition: TypeDef) -> str | None:
        """The tool that writes a type's source, if it says so."""
        return None

    def native_call_types(self) -> Sequence[TypeRef]:
        """Those in calls that are no imports: through `delegate* unmanaged` fields, exports, callbacks and COM."""
        held = (type for each in self.listed() for type in each.declared_types)
        return [each for each in held if isinstance(each, FunctionPointer) and each.convention != "managed"]

    def closure_method(self, name: str) -> str | None:
        """The method whose variables a compiler-made closure holds."""
        return None

    def is_copy_of(self, other: "Library") -> bool:
        """Whether another input of the same name is the very same build, so that one of them will do."""
        return False

    def why_absent(self, pattern: str) -> str:
        """A hint for a name that it lacks, if this kind of source is the cause."""
        return ""

    def ending_in(self, dotted: str) -> list[str]:
        candidates = self.by_simple_name.get(simple_name(dotted), ())
        return [name for name in candidates if f".{display_name(name)}".endswith(f".{dotted}")]

    @cached_property
    def by_simple_name(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for name in self.names:
            found.setdefault(simple_name(name), []).append(name)
        return found
