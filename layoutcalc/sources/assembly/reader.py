"""An assembly as a library. Each of its types is read when it is first asked for."""

import struct
from bisect import bisect_right
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, suppress
from functools import cache, cached_property, partial
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from msgspec import Struct

from layoutcalc.model import limits
from layoutcalc.model.errors import InputError, Location, unreadable
from layoutcalc.model.frameworks import framework_name
from layoutcalc.model.homes import Home
from layoutcalc.model.platforms import Platform
from layoutcalc.model.types import (
    PRIMITIVES_BY_NAME,
    Link,
    Module,
    Primitive,
    TypeDef,
    TypeRef,
)
from layoutcalc.sources.apps import Folder
from layoutcalc.sources.assembly.attributes import Attributes, first_string
from layoutcalc.sources.assembly.definitions import INTERFACE, SERVICES, DefinitionReader
from layoutcalc.sources.assembly.image import PeFile, open_image, read_image
from layoutcalc.sources.assembly.metadata import IN_ASSEMBLY, IN_TYPE, Metadata, Table
from layoutcalc.sources.assembly.origins import Origins
from layoutcalc.sources.assembly.signatures import SignatureReader
from layoutcalc.sources.assembly.type_names import type_names, type_parameters
from layoutcalc.sources.assembly.visibility import hidden_types, references_outside
from layoutcalc.sources.framework.catalogue import catalogue
from layoutcalc.sources.hosting import Evidence, home_of
from layoutcalc.sources.library import Library
from layoutcalc.sources.mapped import Mapped

if TYPE_CHECKING:
    from layoutcalc.model.methods import Constant, Import, Occasion, Signature
    from layoutcalc.model.uses import Overrider, Use
    from layoutcalc.model.written import Written
    from layoutcalc.sources.assembly.members import AssemblyMembers
    from layoutcalc.sources.assembly.overriding import Overriding
    from layoutcalc.sources.assembly.uses import Uses
    from layoutcalc.sources.assembly.written import SourceFacts

DAMAGE = (ValueError, IndexError, KeyError, struct.error)
_STATIC_CLASS = 0x180
_TYPE_DEF, _TYPE_REF = 0, 1
_FORWARDED_TO_ASSEMBLY = 1
_NO_FIXED_SIZE = ("<Module>", "System.String", "System.Void")

AssemblyName = tuple[str, int]
"""A simple name and a major version."""


class Resolver(Protocol):
    def folder_at(self, path: Path) -> Folder: ...

    def open(self, path: Path) -> "Assembly": ...

    def find(self, referrer: "Assembly", assembly: AssemblyName, name: str, platform: Platform) -> TypeDef: ...

    def stand_in(self, assembly: "Assembly", definition: TypeDef, platform: Platform) -> TypeDef: ...


class Assembly(Library):
    """Raises InputError, at once or when a damaged part is first read."""

    def __init__(self, path: Path, resolver: Resolver, contents: bytes | None = None) -> None:
        """`contents` are those of a file inside a package, which `path` then only names."""
        self.path = path
        self.binary = path if contents is None else None
        self._contents = contents
        self.origin = Location(str(path))
        self._resolver = resolver
        self._definitions: dict[int, TypeDef] = {}
        self.named = cache(self._link_to)
        """Takes a TypeDefOrRef index, and whether the type is known to be a class."""
        self._typed_reference = self._external(("System.Runtime", 0), "System.TypedReference", False)
        with self.guarded():
            self._read_headers()

    @property
    def names(self) -> Collection[str]:
        return self.rows_by_name

    def definition(self, name: str) -> TypeDef:
        return self.definition_at(self.rows_by_name[name])

    def is_listed(self, name: str) -> bool:
        return self.rows_by_name[name] in self._listed

    def listed(self) -> list[TypeDef]:
        return list(self.listed_lazily())

    def listed_lazily(self) -> Sequence[TypeDef]:
        return Mapped(self.definition_at, list(self._listed))

    def open_generics(self) -> list[TypeDef]:
        return [self.definition_at(row) for row in self.parameters if row in self._with_instances]

    @cached_property
    def home(self) -> Home:
        return home_of(self.evidence, self._resolver.folder_at)

    def is_framework_type(self, name: str) -> bool:
        return self._is_of_the_framework and self.is_public(name)

    @cached_property
    def own_types(self) -> set[int]:
        """The TypeDefOrRef indexes of all but the framework's public types."""
        defined = self._hidden_types if self._is_of_the_framework else range(1, len(self.type_names))
        is_frameworks = catalogue().is_framework_assembly
        framework = [row for row, (name, _) in enumerate(self.references, 1) if is_frameworks(name)]
        referred_to = references_outside(self.metadata, framework)
        return {row << 2 for row in defined} | {row << 2 | _TYPE_REF for row in referred_to}

    def uses(self, slots: frozenset[str]) -> "Iterable[Use]":
        with self.guarded():
            return self._uses(slots).anywhere()

    def uses_within(self, generic: TypeDef, method: Hashable, slots: frozenset[str]) -> "Iterable[Use]":
        with self.guarded():
            return self._uses(slots).within(self.rows_by_name[generic.name], method)

    def overriders(self) -> "Iterable[Overrider]":
        with self.guarded():
            return list(self._overriding.overriders())

    def interfaces(self, name: str) -> Collection[str]:
        with self.guarded():
            return self._overriding.interface_names(self.rows_by_name[name])

    def heirs(self) -> Mapping[str, Sequence[str]]:
        with self.guarded():
            return self._overriding.heirs()

    def imports(self) -> "Sequence[Import]":
        with self.guarded():
            return self._members.imports

    def constants(self, definition: TypeDef) -> "Sequence[Constant]":
        with self.guarded():
            return self._members.constants(self.rows_by_name[definition.name])

    def invocation(self, definition: TypeDef) -> "Signature | None":
        with self.guarded():
            return self._members.invocation(self.rows_by_name[definition.name])

    def has_marshaller(self, definition: TypeDef) -> bool:
        with self.guarded():
            return self._members.has_marshaller(self.rows_by_name[definition.name])

    def runs_code(self, definition: TypeDef, occasion: "Occasion") -> bool:
        with self.guarded():
            return self._members.runs_code(self.rows_by_name[definition.name], occasion)

    def written(self, definition: TypeDef) -> "Written":
        with self.guarded():
            return self._source_facts.written(definition)

    def generator_of(self, definition: TypeDef) -> str | None:
        with self.guarded():
            return self._source_facts.generator_of(definition.name)

    def native_call_types(self) -> Sequence[TypeRef]:
        with self.guarded():
            return list(self._source_facts.native_signatures())

    def closure_method(self, name: str) -> str | None:
        with self.guarded():
            return self._source_facts.closure_method(name)

    def is_copy_of(self, other: Library) -> bool:
        from layoutcalc.sources.assembly.copies import are_copies

        return isinstance(other, Assembly) and are_copies(self, other)

    def guarded(self) -> AbstractContextManager[None]:
        """Turns whatever a damaged file makes the parser raise into an InputError."""
        return _Guard(self)

    def beside(self, name: str) -> "Assembly | None":
        path = self.path.parent / f"{name}.dll"
        with suppress(InputError, ValueError):
            return self._resolver.open(path)
        return None

    def field_range(self, row: int) -> tuple[int, int | None]:
        """A type's first row in the Field table, and the next type's."""
        return self.type_rows[row - 1][4], self.type_rows[row][4] if row < len(self.type_rows) else None

    def methods(self, row: int) -> range:
        """A type's rows in the MethodDef table."""
        return range(self._first_methods[row - 1], self._first_methods[row])

    def owner_of(self, method: int) -> int:
        return bisect_right(self._first_methods, method, hi=len(self.type_rows))

    def open_file(self) -> AbstractContextManager[PeFile]:
        return open_image(self.path, self._contents)

    def is_public(self, name: str) -> bool:
        return self.rows_by_name[name] not in self._hidden_types

    def is_static(self, name: str) -> bool:
        return self.type_rows[self.rows_by_name[name] - 1][0] & _STATIC_CLASS == _STATIC_CLASS

    def forwarded_to(self, name: str) -> AssemblyName | None:
        return self._forwarders.get(name.partition("+")[0])

    def damaged(self, error: Exception) -> InputError:
        cause = str(error) if type(error) is ValueError else "it is cut short or corrupt"
        return InputError.of(f"is not a readable .NET assembly: {cause}", "", self.origin)

    def _read_headers(self) -> None:
        image = self.image = read_image(self.path, self._contents)
        metadata = self.metadata = Metadata(image.streams)
        self.type_rows = metadata.rows(Table.TypeDef)
        self.attributes = Attributes(metadata, self.type_rows)
        self.references = [(metadata.string(row[6]), row[0]) for row in metadata.rows(Table.AssemblyRef)]
        identity = metadata.rows(Table.Assembly)
        attributes = self.attributes.on_assembly()
        self.version = identity[0][1] if identity else 0
        self.compiled_for = image.compiled_for
        self.is_reference = f"{SERVICES}ReferenceAssemblyAttribute" in attributes
        self.module = Module(
            name=metadata.string(identity[0][7]) if identity else self.path.stem,
            ready_to_run=image.ready_to_run,
            composite=image.composite,
            runtime_marshalling=f"{SERVICES}DisableRuntimeMarshallingAttribute" not in attributes,
        )
        self.name = self.module.name
        self._is_of_the_framework = catalogue().is_framework_assembly(self.name)
        self._stand_in = partial(self._resolver.stand_in, self) if self._is_of_the_framework else None
        self.type_names = type_names(metadata, self.type_rows)
        self.parameters = type_parameters(metadata)
        self.origins = Origins(self)
        self._reader = DefinitionReader(self)
        self.evidence = self._evidence(attributes)
        is_standard = (self.evidence.framework or "").startswith("netstandard")
        self.framework = None if is_standard else self.evidence.framework
        """The one that it was compiled for, if that names a runtime."""

    def _evidence(self, attributes: dict[str, bytes]) -> Evidence:
        declared = first_string(attributes.get("System.Runtime.Versioning.TargetFrameworkAttribute"))
        return Evidence(
            name=self.name,
            folder=self.binary and self.binary.parent,
            framework=framework_name(declared) if declared else self._framework_by_references(),
            target_platform=first_string(attributes.get("System.Runtime.Versioning.TargetPlatformAttribute")),
            references=[name for name, _ in self.references],
            processor=self.image.processor,
            prefers_32_bit=self.image.prefers_32_bit,
            runtime_identifier=self.image.compiled_for,
            is_core_library=self.module.is_core_library,
            stack_reserve=self.image.stack_reserve,
        )

    def _framework_by_references(self) -> str | None:
        versions = dict([*self.references, (self.module.name, self.version)])
        if (major := versions.get("System.Runtime") or versions.get("System.Private.CoreLib", 0)) >= 5:
            return f"net{major}.0"
        if "mscorlib" in versions and "netstandard" not in versions:
            return "mono" if "Mono.Runtime" in self.type_names else "net48"
        return "netstandard2.0" if "netstandard" in versions else None

    @cached_property
    def _members(self) -> "AssemblyMembers":
        from layoutcalc.sources.assembly.members import AssemblyMembers

        return AssemblyMembers(self)

    @cached_property
    def _source_facts(self) -> "SourceFacts":
        from layoutcalc.sources.assembly.written import SourceFacts

        return SourceFacts(self)

    @cached_property
    def _overriding(self) -> "Overriding":
        from layoutcalc.sources.assembly.overriding import Overriding

        return Overriding(self)

    @cached_property
    def _uses(self) -> "Callable[[frozenset[str]], Uses]":
        from layoutcalc.sources.assembly.uses import Uses

        return cache(partial(Uses, self, self._overriding))

    @cached_property
    def _first_methods(self) -> list[int]:
        return [*(row[5] for row in self.type_rows), self.metadata.count(Table.MethodDef) + 1]

    @cached_property
    def rows_by_name(self) -> dict[str, int]:
        return dict(zip(self.type_names[1:], count(1)))

    @cached_property
    def _hidden_types(self) -> set[int]:
        return hidden_types(self.metadata, self.type_rows)

    @cached_property
    def _forwarders(self) -> dict[str, AssemblyName]:
        string = self.metadata.string
        try:
            return {
                f"{string(namespace)}.{string(name)}".removeprefix("."): self.references[(home >> 2) - 1]
                for _, _, name, namespace, home in self.metadata.rows(Table.ExportedType)
                if home & 3 == _FORWARDED_TO_ASSEMBLY
            }
        except DAMAGE as error:
            raise self.damaged(error) from None

    @cached_property
    def _listed(self) -> Collection[int]:
        generic, names = self.parameters, self.type_names
        return {row: None for row in self._with_instances if row not in generic and names[row] not in _NO_FIXED_SIZE}

    @cached_property
    def _with_instances(self) -> Collection[int]:
        flags = enumerate(self.metadata.column(Table.TypeDef, 0), 1)
        return {row: None for row, each in flags if not each & INTERFACE and each & _STATIC_CLASS != _STATIC_CLASS}

    def definition_at(self, row: int, platform: Platform | None = None) -> TypeDef:
        definition = self._definitions.get(row)
        if definition is None:
            try:
                definition = self._definitions[row] = self._reader.read(row)
            except DAMAGE as error:
                raise self.damaged(error) from None
            definition.stand_in = self._stand_in
        return definition.find(platform) if platform else definition

    def signature(self, blob: int, arity: int, in_method: bool = False) -> SignatureReader:
        return SignatureReader(self.metadata.blob(blob), arity, in_method, self.named, self._typed_reference)

    def _link_to(self, index: int, is_reference: bool) -> Link | Primitive:
        row = index >> 2
        if index & 3 == _TYPE_DEF and row:
            link = Link(self.type_names[row], partial(self.definition_at, row), is_reference)
        elif index & 3 == _TYPE_REF:
            link = self._external(*self._type_reference(row), is_reference)
        else:
            raise ValueError("a signature names no type")
        return PRIMITIVES_BY_NAME.get(link.name, link)

    def _type_reference(self, row: int) -> tuple[AssemblyName, str]:
        string, names = self.metadata.string, []
        for _ in range(limits.TYPE_NAME_NESTING):
            scope, name, namespace = self.metadata.row(Table.TypeRef, row)
            names.append(f"{string(namespace)}.{string(name)}".removeprefix("."))
            row = scope >> 2
            if scope & 3 != IN_TYPE:
                home = self.references[row - 1] if scope & 3 == IN_ASSEMBLY else (self.module.name, self.version)
                return home, "+".join(reversed(names))
        raise ValueError("its types are nested past the limit")

    def _external(self, assembly: AssemblyName, name: str, is_reference: bool) -> Link:
        find: Callable[[Platform], TypeDef] = partial(self._resolver.find, self, assembly, name)
        return Link(name, find, is_reference)


class _Guard(Struct):
    assembly: Assembly

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if isinstance(error, OSError):
            raise unreadable(self.assembly.path, error) from None
        if isinstance(error, DAMAGE):
            raise self.assembly.damaged(error) from None
