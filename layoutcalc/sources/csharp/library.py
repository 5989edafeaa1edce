"""A project for one target framework, or some loose files, as a library."""

import re
from collections.abc import Collection, Hashable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property

from layoutcalc.model.errors import InputError
from layoutcalc.model.homes import Home
from layoutcalc.model.methods import Constant, Import, Occasion, Signature
from layoutcalc.model.names import display_name, is_compiler_made, simple_name
from layoutcalc.model.types import PRIMITIVES, TypeDef, TypeRef
from layoutcalc.model.written import Written
from layoutcalc.sources.csharp import wording
from layoutcalc.sources.csharp.compilation import BUILD_IT, Compilation
from layoutcalc.sources.csharp.declared import DeclaredType
from layoutcalc.sources.csharp.definitions import attributes_of
from layoutcalc.sources.csharp.mentioned import generics_named_by
from layoutcalc.sources.csharp.own_code import runs_code
from layoutcalc.sources.csharp.unit import Surroundings, Unit
from layoutcalc.sources.hosting import home_of
from layoutcalc.sources.library import Library

_MADE_BY_THE_COMPILER = re.compile(r"^async |DisplayClass|AnonymousType|\bd__|>d\b")


class _Names(Collection[str]):
    """Asking for one name parses only the files that may declare it."""

    def __init__(self, unit: Unit) -> None:
        self._unit = unit

    def __contains__(self, name: object) -> bool:
        return isinstance(name, str) and self._unit.named(name) is not None

    def __iter__(self) -> Iterator[str]:
        return iter(self._all)

    def __len__(self) -> int:
        return len(self._all)

    @cached_property
    def _all(self) -> dict[str, None]:
        return dict.fromkeys(self._unit.type_of(part).name for part in self._unit.index.all_parts)


class CSharp(Library):
    unseen_uses = f"source does not show the forms that only a method's body closes; {BUILD_IT}"

    def __init__(self, compilation: Compilation, surroundings: Surroundings) -> None:
        self.path, self.name = compilation.path, compilation.evidence.name
        self.unit = Unit(compilation, surroundings, self)
        self._names = _Names(self.unit)

    @property
    def names(self) -> Collection[str]:
        return self._names

    def definition(self, name: str) -> TypeDef:
        return self.unit.definition_of(self._type(name))

    def is_listed(self, name: str) -> bool:
        return "`" not in name and self._has_instances(name)

    def is_static(self, name: str) -> bool:
        return "static" in self._type(name).modifiers

    def open_generics(self) -> list[TypeDef]:
        return [self.definition(name) for name in self.names if "`" in name and self._has_instances(name)]

    @cached_property
    def home(self) -> Home:
        return self.unit.compilation.home or home_of(self.unit.compilation.evidence)

    def ending_in(self, dotted: str) -> list[str]:
        simple = simple_name(dotted).partition("`")[0]
        if (hidden := self.unit.index.hidden(simple)) and hidden.location:
            self.unit.index.report_errors(hidden.location.file)  # its declaration may be lost in a syntax error
        return [name for name in self.unit.index.named(simple) if f".{display_name(name)}".endswith(f".{dotted}")]

    def uses(self, slots: frozenset[str]) -> Iterable[TypeRef]:
        return (type for name in self.names for type in self._uses(name))

    def uses_within(self, generic: TypeDef, method: Hashable, slots: frozenset[str]) -> Iterable[TypeRef]:
        return self._uses(generic.name) if method is None else ()

    def imports(self) -> Sequence[Import]:
        return self._imports

    def native_call_types(self) -> Sequence[TypeRef]:
        from layoutcalc.sources.csharp.signatures import native_signatures

        return list(native_signatures(self.unit))

    def constants(self, definition: TypeDef) -> Sequence[Constant] | None:
        type = self.unit.named(definition.name)
        return [each for each in self._constants(type) if isinstance(each, Constant)] if type else None

    def unknown_constants(self, definition: TypeDef) -> Sequence[str]:
        return [each for each in self._constants(self._type(definition.name)) if isinstance(each, str)]

    def invocation(self, definition: TypeDef) -> Signature | None:
        from layoutcalc.sources.csharp.signatures import invocation_of

        with suppress(InputError):
            type = self.unit.named(definition.name)
            return invocation_of(type) if type and type.kind == "delegate" and not type.flaw else None
        return None

    def has_marshaller(self, definition: TypeDef) -> bool:
        type = self.unit.named(definition.name)
        return type is not None and not definition.unknown_because and "NativeMarshalling" in attributes_of(type)

    def runs_code(self, definition: TypeDef, occasion: Occasion) -> bool:
        type = self.unit.named(definition.name)
        return type is not None and any(runs_code(part, occasion) for part in type.parts)

    def written(self, definition: TypeDef) -> Written:
        type = self.unit.named(definition.name)
        return wording.written(type) if type and not definition.unknown_because else Written()

    def generator_of(self, definition: TypeDef) -> str | None:
        type = self.unit.named(definition.name)
        return wording.generator_of(type) if type else None

    def why_absent(self, pattern: str) -> str:
        if is_compiler_made(pattern) or _MADE_BY_THE_COMPILER.search(pattern):
            return f"closures and state machines are made by the compiler, so source has none; {BUILD_IT}"
        markup = self.unit.compilation.markup.get(simple_name(pattern))
        return f"the build makes it from {markup}; {BUILD_IT}" if markup else ""

    def _type(self, name: str) -> DeclaredType:
        if (type := self.unit.named(name)) is None:
            raise KeyError(name)
        return type

    def _constants(self, type: DeclaredType) -> Iterator[Constant | str]:
        """Only the name of one that cannot be evaluated."""
        for name in type.integer_constants:
            try:
                if (constant := type.constant(name)) and (constant.is_integer or constant.type == "char"):
                    yield Constant(name, constant.value, PRIMITIVES[constant.type].size or 4)
            except InputError:
                yield name

    def _has_instances(self, name: str) -> bool:
        return self._type(name).kind != "interface" and not self.is_static(name)

    def _uses(self, name: str) -> list[TypeRef]:
        return [*self.definition(name).declared_types, *generics_named_by(self._type(name))]

    @cached_property
    def _imports(self) -> list[Import]:
        from layoutcalc.sources.csharp.signatures import imports_of

        return list(imports_of(self.unit))
