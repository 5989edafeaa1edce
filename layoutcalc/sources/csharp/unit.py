"""One assembly's source as the compiler sees it: its own types, its references, and what holds for all of it."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Protocol

from msgspec import Struct

from layoutcalc.model.errors import InputError, Problem
from layoutcalc.model.names import simple_name, some_of
from layoutcalc.model.runtimes import RUNTIMES
from layoutcalc.model.types import CharSet, Module, TypeDef
from layoutcalc.sources.csharp.attributes import Attribute, is_alias, known, last_name
from layoutcalc.sources.csharp.binder import Binder
from layoutcalc.sources.csharp.compilation import BUILD_IT, Compilation, Missing
from layoutcalc.sources.csharp.declared import DeclaredType, Nesting
from layoutcalc.sources.csharp.definitions import define
from layoutcalc.sources.csharp.files import Part, Region, joined
from layoutcalc.sources.csharp.framework import Framework, Unrestored, framework
from layoutcalc.sources.csharp.index import Index
from layoutcalc.sources.csharp.lookup import Namespace, Place
from layoutcalc.sources.csharp.shelf import Shelf
from layoutcalc.sources.csharp.symbols import Container, Symbol
from layoutcalc.sources.csharp.usings import Usings

if TYPE_CHECKING:
    from layoutcalc.model.methods import Members

_WRITTEN_NAME = re.compile(r"^<.*>F[0-9A-F]*__|`.*")
"""What the compiler adds to it."""
_OF_THE_ASSEMBLY = ("DisableRuntimeMarshalling", "DefaultCharSet")


class References(Struct):
    """What a compilation has of its own, and through the projects that it uses."""

    by_alias: dict[str, list[Container]] = {}
    """The projects and assemblies that it can name, by extern alias."""
    missing: list[Missing] = []
    has_aspnet: bool = False


class Surroundings(Protocol):
    shelf: Shelf

    def references_of(self, compilation: Compilation) -> References: ...

    def report(self, problem: Problem) -> None: ...


class Unit:
    def __init__(self, compilation: Compilation, surroundings: Surroundings, library: "Members") -> None:
        self.compilation = compilation
        self.name = compilation.evidence.name
        self.library = library
        self.index = Index(compilation, surroundings.shelf, surroundings.report)
        self.nesting = Nesting()
        runtime = RUNTIMES.get(compilation.class_library or "")
        self.unifies_native_integers = runtime is None or runtime.unifies_native_integers
        self._surroundings = surroundings
        self._types: dict[str, DeclaredType | None] = {}
        self._referenced: dict[tuple[Namespace, str, bool], list[Symbol]] = {}
        self._definitions: dict[DeclaredType, TypeDef] = {}
        self._binders: dict[Part, Binder] = {}
        self._usings: dict[Region, Usings] = {}
        self._visible: dict[tuple[str, bool], list[Container]] = {}

    def named(self, name: str) -> DeclaredType | None:
        """By its metadata name."""
        if name not in self._types:
            parts = self.index.named(_WRITTEN_NAME.sub("", simple_name(name))).get(name)
            self._types[name] = DeclaredType(self, parts) if parts else None
        return self._types[name]

    def type_of(self, part: Part) -> DeclaredType:
        """Even a part whose name a quick search misses has one."""
        found = self._types[part.name] = self.named(part.name) or DeclaredType(self, [part])
        return found

    def definition_of(self, type: DeclaredType) -> TypeDef:
        if type not in self._definitions:
            self._definitions[type] = define(type)
            for part in type.parts:
                if part.flaw:
                    self.index.report_errors(part.file.path)
        return self._definitions[type]

    def top_level(self, namespace: str, name: str, local_prefix: str = "") -> Symbol | None:
        return self.named(joined(namespace, local_prefix + name))

    def has_namespace(self, name: str) -> bool:
        return self.index.has_namespace(name)

    def is_open_to(self, assembly: str) -> bool:
        return assembly == self.name or assembly.lower() in self._friends

    def references(self, alias: str, is_lenient: bool) -> list[Container]:
        """The framework comes last, so that a package's later copy of one of its types is found first."""
        if (alias, is_lenient) not in self._visible:
            shared = self._frameworks(is_lenient) if alias == "global" else []
            self._visible[alias, is_lenient] = self._references.by_alias.get(alias, []) + shared
        return self._visible[alias, is_lenient]

    def referenced(self, namespace: Namespace, name: str, is_lenient: bool) -> list[Symbol]:
        """The types of its references that have this full name."""
        if (key := (namespace, name, is_lenient)) not in self._referenced:
            found = (each.top_level(namespace.name, name) for each in self.references(namespace.alias, is_lenient))
            self._referenced[key] = list(filter(None, found))
        return self._referenced[key]

    @property
    def extern_aliases(self) -> set[str]:
        return self._references.by_alias.keys() - {"global"}

    @property
    def lacks_references(self) -> bool:
        return self.compilation.is_loose or bool(self._references.missing)

    def knows(self, namespace: Namespace) -> bool:
        return any(each.has_namespace(namespace.name) for each in (*self.references(namespace.alias, True), self))

    def is_framework(self, symbol: Symbol) -> bool:
        return isinstance(symbol.container, Framework)

    def is_foreign(self, symbol: Symbol) -> bool:
        """From a package or another assembly, and not from source."""
        return not isinstance(symbol.container, Framework | Unit)

    def binder(self, part: Part) -> Binder:
        return self._binders.get(part) or self._binders.setdefault(part, Binder(self, Place(part.region, part)))

    def usings(self, region: Region) -> Usings:
        if region not in self._usings:
            shared = None if region.outer else self._global_usings
            self._usings[region] = Usings(self, [(region, node) for node in region.usings], shared)
        return self._usings[region]

    def explain_absence(self, name: str, unknown_namespaces: Sequence[str]) -> Problem:
        """The likeliest cause, and its way out."""
        compilation, absent = self.compilation, f"{name} was not found"
        if markup := compilation.markup.get(simple_name(name)):
            return Problem(f"{absent}; the build makes it from {markup}", BUILD_IT)
        if unreadable := self.index.unreadable:
            return Problem(f"{absent}; it may be in {unreadable.location}, which {unreadable.message}")
        if missing := self._references.missing:
            cause = max(missing, key=lambda each: each.likeness_to([name, *unknown_namespaces]))
            others = f" (one of {len(missing)} missing references)" if len(missing) > 1 else ""
            return Problem(f"{absent}; {cause.problem.message}{others}", cause.problem.hint)
        if unknown_namespaces:
            absent += f", nor was the namespace {some_of(unknown_namespaces, 3)}"
        if writer := compilation.unseen_parts or compilation.generator:
            return Problem(f"{absent}; the build may write it", writer.hint)
        if compilation.is_loose:
            return Problem(absent, "name its file too, or the project, or its assembly with --reference PATH")
        return Problem(absent, "supply its assembly with --reference PATH")

    @cached_property
    def module(self) -> Module:
        return Module(name=self.name, runtime_marshalling="DisableRuntimeMarshalling" not in self._settings[0])

    @property
    def default_charset(self) -> CharSet | None:
        stated = self._settings[0].get("DefaultCharSet")
        return stated.charset("") if stated else None

    @property
    def unseen_changes(self) -> Problem | None:
        return self.compilation.unseen_changes or self._settings[1]

    @cached_property
    def _settings(self) -> tuple[dict[str, Attribute], Problem | None]:
        """The assembly's attributes that change every type, and any doubt about them."""
        try:
            found = {name: each for name in _OF_THE_ASSEMBLY for each in self._assembly_attributes(name)}
        except InputError as error:
            return {}, error.problems[0]
        return found, next(filter(None, (self.index.unread(name.encode()) for name in _OF_THE_ASSEMBLY)), None)

    @cached_property
    def _friends(self) -> set[str]:
        try:
            names = [each.text() or "" for each in self._assembly_attributes("InternalsVisibleTo")]
        except InputError:
            return set()
        return {name.partition(",")[0].strip().lower() for name in names}

    def _assembly_attributes(self, name: str) -> Iterator[Attribute]:
        for file in self.index.assembly_wide:
            binder = Binder(self, Place(file.top))
            for node in file.global_attributes:
                may_be_it = last_name(node) == name or is_alias(last_name(node), binder)
                if may_be_it and (found := known([node], binder).get(name)):
                    if doubt := self.index.doubt_about(file, node):
                        raise InputError(doubt)
                    yield found

    @cached_property
    def _references(self) -> References:
        return self._surroundings.references_of(self.compilation)

    def _frameworks(self, is_lenient: bool) -> list[Container]:
        references = self._references
        found: list[Container] = [
            framework(None if is_lenient else self.compilation.class_library, references.has_aspnet)
        ]
        packages = (each for each in references.missing if each.name.startswith(Unrestored.PACKAGES))
        package = next(packages, None) if is_lenient else None
        return [Unrestored(package.problem), *found] if package else found

    @cached_property
    def _global_usings(self) -> Usings:
        return Usings(self, [(file.top, node) for file in self.index.assembly_wide for node in file.global_usings])
