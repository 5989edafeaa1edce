"""Turns an assembly's metadata into declared types, each when it is first asked for."""

import struct
from collections.abc import Callable, Collection
from functools import cached_property, partial
from pathlib import Path
from typing import Protocol

from layoutcalc.model import limits
from layoutcalc.model.errors import InputError, Location, unreadable
from layoutcalc.model.platforms import Platform
from layoutcalc.model.runtimes import nearest_runtime
from layoutcalc.model.types import (
    LEGAL_PACKS,
    OBJECT,
    PRIMITIVES_BY_NAME,
    CharSet,
    Field,
    Kind,
    LayoutKind,
    Link,
    Module,
    Primitive,
    TypeDef,
    TypeRef,
)
from layoutcalc.sources.assembly.attributes import Attributes, core_framework, target_framework
from layoutcalc.sources.assembly.image import read_image
from layoutcalc.sources.assembly.metadata import Metadata, Table
from layoutcalc.sources.assembly.signatures import SignatureReader, read_marshal
from layoutcalc.sources.buffers import mark_if_buffer
from layoutcalc.sources.scope import Library

_DAMAGE = (ValueError, IndexError, KeyError, struct.error)
_VISIBILITY, _INTERFACE, _STATIC_CLASS = 0x07, 0x20, 0x180
_VISIBLE = (1, 2, 4, 7)
_LAYOUT_BITS, _CHARSET_BITS = 0x18, 0x30000
_LAYOUTS: dict[int, LayoutKind] = {0: "auto", 0x08: "sequential", 0x10: "explicit"}
_CHARSETS: dict[int, CharSet] = {0: "ansi", 0x10000: "unicode", 0x20000: "auto"}
_STATIC_FIELD, _SEALED, _PROTECTED = 0x10, 0x100, 4
_TYPE_DEF, _TYPE_REF, _TYPE_SPEC = range(3)
_IN_ASSEMBLY, _IN_TYPE = 2, 3
_FORWARDED_TO_ASSEMBLY = 1
_SERVICES = "System.Runtime.CompilerServices."
_NO_FIXED_SIZE = ("<Module>", "System.String", "System.Void")

AssemblyName = tuple[str, int]
"""A simple name and a major version."""


class Resolver(Protocol):
    def find(self, referrer: "Assembly", assembly: AssemblyName, name: str, platform: Platform) -> TypeDef: ...


class Assembly(Library):
    """Raises InputError, at once or when a damaged part is first read."""

    def __init__(self, path: Path, resolver: Resolver) -> None:
        self.path = path
        self._origin = Location(str(path))
        self._resolver = resolver
        self._definitions: dict[int, TypeDef] = {}
        self._links: dict[tuple[int, bool], Link | Primitive] = {}
        self._field_types: dict[int, dict[int, TypeRef]] = {}
        self._typed_reference = self._external(("System.Runtime", 0), "System.TypedReference", False)
        try:
            self._read_headers()
        except OSError as error:
            raise unreadable(path, error) from None
        except _DAMAGE as error:
            raise self._damaged(error) from None

    @property
    def names(self) -> Collection[str]:
        return self._rows_by_name

    def definition(self, name: str) -> TypeDef:
        return self._definition(self._rows_by_name[name])

    def is_listed(self, name: str) -> bool:
        return self._is_listed(self._rows_by_name[name])

    def listed(self) -> list[TypeDef]:
        return [self._definition(row) for row in range(1, len(self._type_rows) + 1) if self._is_listed(row)]

    def is_public(self, name: str) -> bool:
        outer = name.rpartition("+")[0]
        visible = self._type_rows[self._rows_by_name[name] - 1][0] & _VISIBILITY in _VISIBLE
        return visible and (outer not in self._rows_by_name or self.is_public(outer))

    def is_static(self, name: str) -> bool:
        return self._type_rows[self._rows_by_name[name] - 1][0] & _STATIC_CLASS == _STATIC_CLASS

    def is_easy_base(self, name: str) -> bool:
        """Whether the class is unsealed and has a constructor, with no parameters, that a derived class may call."""
        row, metadata = self._rows_by_name[name], self._metadata
        flags, *_, first = self._type_rows[row - 1]
        end = self._type_rows[row][5] if row < len(self._type_rows) else None
        return not flags & _SEALED and any(
            metadata.string(method) == ".ctor" and access & 7 >= _PROTECTED and metadata.blob(signature)[1] == 0
            for _, _, access, method, signature, _ in metadata.rows(Table.MethodDef, first, end)
        )

    def is_built_for(self, platform: Platform) -> bool:
        """For a core library, whether it is the one that runs on a platform."""
        runtime = nearest_runtime(self.framework or "")
        return runtime is platform.runtime and self.compiled_for in (None, platform.target.name)

    def forwarded_to(self, name: str) -> AssemblyName | None:
        return self._forwarders.get(name.partition("+")[0])

    def _damaged(self, error: Exception) -> InputError:
        cause = str(error) if type(error) is ValueError else "it is cut short or corrupt"
        return InputError.of(f"is not a readable .NET assembly: {cause}", "", self._origin)

    def _read_headers(self) -> None:
        image = read_image(self.path)
        metadata = self._metadata = Metadata(image.streams)
        self._type_rows = metadata.rows(Table.TypeDef)
        self._attributes = Attributes(metadata, self._type_rows)
        self._references = [(metadata.string(row[6]), row[0]) for row in metadata.rows(Table.AssemblyRef)]
        identity = metadata.rows(Table.Assembly)
        attributes = self._attributes.on_assembly()
        self.version = identity[0][1] if identity else 0
        self.compiled_for = image.compiled_for
        self.is_reference = f"{_SERVICES}ReferenceAssemblyAttribute" in attributes
        self.module = Module(
            name=metadata.string(identity[0][7]) if identity else self.path.stem,
            ready_to_run=image.ready_to_run,
            composite=image.composite,
            runtime_marshalling=f"{_SERVICES}DisableRuntimeMarshallingAttribute" not in attributes,
        )
        self._names = self._read_names()
        self._parameters: dict[int, tuple[str, ...]] = {}
        for _, _, owner, name in metadata.rows(Table.GenericParam):
            if not owner & 1:
                self._add_parameter(owner >> 1, metadata.string(name))
        declared = attributes.get("System.Runtime.Versioning.TargetFrameworkAttribute")
        self.framework = target_framework(declared) if declared else self._framework_by_references()

    def _add_parameter(self, row: int, name: str) -> None:
        parameters = self._parameters[row] = (*self._parameters.get(row, ()), name)
        if len(parameters) > limits.TYPE_NAME_PARTS:
            raise ValueError("a type has more generic parameters than the limit")

    def _framework_by_references(self) -> str | None:
        versions = dict([*self._references, (self.module.name, self.version)])
        if (major := versions.get("System.Runtime") or versions.get("System.Private.CoreLib", 0)) >= 5:
            return core_framework(f"{major}.0")
        if "mscorlib" in versions and "netstandard" not in versions:
            return "mono" if "Mono.Runtime" in self._names else "net48"
        return None

    def _read_names(self) -> list[str]:
        """Full names by row, from row 1."""
        string = self._metadata.string
        namespaces = {offset: string(offset) for offset in {row[2] for row in self._type_rows}}
        own = [
            f"{namespaces[row[2]]}.{string(row[1])}" if namespaces[row[2]] else string(row[1])
            for row in self._type_rows
        ]
        own.insert(0, "")
        names = own.copy()
        enclosing = {row[0]: row[1] for row in self._metadata.rows(Table.NestedClass)}
        for row, outer in enclosing.items():
            for _ in range(limits.TYPE_NAME_NESTING):
                names[row] = f"{own[outer]}+{names[row]}"
                if outer not in enclosing:
                    break
                outer = enclosing[outer]
            else:
                raise ValueError("its types are nested past the limit")
        return names

    @cached_property
    def _rows_by_name(self) -> dict[str, int]:
        return {name: row for row, name in enumerate(self._names) if row}

    @cached_property
    def _forwarders(self) -> dict[str, AssemblyName]:
        string = self._metadata.string
        try:
            return {
                f"{string(namespace)}.{string(name)}".removeprefix("."): self._references[(home >> 2) - 1]
                for _, _, name, namespace, home in self._metadata.rows(Table.ExportedType)
                if home & 3 == _FORWARDED_TO_ASSEMBLY
            }
        except _DAMAGE as error:
            raise self._damaged(error) from None

    @cached_property
    def _class_layouts(self) -> dict[int, tuple[int, int]]:
        return {row: (pack, size) for pack, size, row in self._metadata.rows(Table.ClassLayout)}

    @cached_property
    def _field_offsets(self) -> dict[int, int]:
        return {row: offset for offset, row in self._metadata.rows(Table.FieldLayout)}

    @cached_property
    def _field_marshals(self) -> dict[int, int]:
        return {owner >> 1: blob for owner, blob in self._metadata.rows(Table.FieldMarshal) if not owner & 1}

    def _is_listed(self, row: int) -> bool:
        flags = self._type_rows[row - 1][0]
        is_static = flags & _STATIC_CLASS == _STATIC_CLASS
        return not (flags & _INTERFACE or is_static or row in self._parameters or self._names[row] in _NO_FIXED_SIZE)

    def _definition(self, row: int, platform: Platform | None = None) -> TypeDef:
        definition = self._definitions.get(row)
        if definition is None:
            try:
                definition = self._definitions[row] = self._read_type(row)
            except _DAMAGE as error:
                raise self._damaged(error) from None
        return definition

    def _read_type(self, row: int) -> TypeDef:
        flags, _, _, extends, _, _ = self._type_rows[row - 1]
        name, parameters = self._names[row], self._parameters.get(row, ())
        kind, base = ("interface", None) if flags & _INTERFACE else self._kind_and_base(name, extends, len(parameters))
        layout, charset = _LAYOUTS.get(flags & _LAYOUT_BITS), _CHARSETS.get(flags & _CHARSET_BITS)
        fields = self._read_fields(row, len(parameters), layout == "explicit")
        definition = TypeDef(name, kind, self.module, self._origin, layout or "sequential", fields, base, parameters)
        definition.charset = charset or "ansi"
        definition.pack, definition.size = self._class_layouts.get(row, (0, 0))
        if not layout or not charset or definition.pack not in LEGAL_PACKS:
            definition.unknown_because = f"its layout flags ({flags:#x}, Pack {definition.pack}) are not known"
        if kind == "struct":
            attributes = self._attributes.on_type(row)
            definition.is_ref = f"{_SERVICES}IsByRefLikeAttribute" in attributes
            if (length := attributes.get(f"{_SERVICES}InlineArrayAttribute")) is not None:
                (definition.inline_array,) = struct.unpack_from("<i", length)
            mark_if_buffer(definition)
        elif kind == "enum" and not (len(fields) == 1 and isinstance(fields[0].type, Primitive)):
            raise ValueError("an enum has no underlying type")
        return definition

    def _kind_and_base(self, name: str, extends: int, arity: int) -> tuple[Kind, TypeRef | None]:
        if extends >> 2 == 0:
            return "class", None
        if extends & 3 == _TYPE_SPEC:
            blob = self._metadata.row(Table.TypeSpec, extends >> 2)[0]
            return "class", self._signature(blob, arity).type()
        base = self._named(extends, True)
        if base.name == "System.Enum":
            return "enum", None
        if base.name == "System.ValueType" and name != "System.Enum":
            return "struct", None
        return "class", None if base is OBJECT else base

    def _read_fields(self, row: int, arity: int, is_explicit: bool) -> tuple[Field, ...]:
        first = self._type_rows[row - 1][4]
        end = self._type_rows[row][4] if row < len(self._type_rows) else None
        if first == end:
            return ()
        string, marshals = self._metadata.string, self._field_marshals
        types = self._field_types.setdefault(arity, {})
        fields = []
        for number, (flags, name, blob) in enumerate(self._metadata.rows(Table.Field, first, end), first):
            if flags & _STATIC_FIELD:
                continue
            type = types.get(blob)
            if type is None:
                type = types[blob] = self._signature(blob, arity).field()
            field = Field(string(name), type, self._field_offsets.get(number) if is_explicit else None)
            if number in marshals:
                field.marshal = read_marshal(self._metadata.blob(marshals[number]))
            fields.append(field)
        return tuple(fields)

    def _signature(self, blob: int, arity: int) -> SignatureReader:
        return SignatureReader(self._metadata.blob(blob), arity, self._named, self._typed_reference)

    def _named(self, index: int, is_reference: bool) -> Link | Primitive:
        found = self._links.get((index, is_reference))
        if found is None:
            row = index >> 2
            if index & 3 == _TYPE_DEF and row:
                found = Link(self._names[row], partial(self._definition, row), is_reference)
            elif index & 3 == _TYPE_REF:
                found = self._external(*self._type_reference(row), is_reference)
            else:
                raise ValueError("a signature names no type")
            found = self._links[index, is_reference] = PRIMITIVES_BY_NAME.get(found.name, found)
        return found

    def _type_reference(self, row: int) -> tuple[AssemblyName, str]:
        string, names = self._metadata.string, []
        for _ in range(limits.TYPE_NAME_NESTING):
            scope, name, namespace = self._metadata.row(Table.TypeRef, row)
            names.append(f"{string(namespace)}.{string(name)}".removeprefix("."))
            row = scope >> 2
            if scope & 3 != _IN_TYPE:
                home = self._references[row - 1] if scope & 3 == _IN_ASSEMBLY else (self.module.name, self.version)
                return home, "+".join(reversed(names))
        raise ValueError("its types are nested past the limit")

    def _external(self, assembly: AssemblyName, name: str, is_reference: bool) -> Link:
        find: Callable[[Platform], TypeDef] = partial(self._resolver.find, self, assembly, name)
        return Link(name, find, is_reference)
