"""Looks framework types up in the shipped catalogue. A type's line is parsed only when the type is needed."""

from collections.abc import Iterable
from functools import cache, cached_property, partial
from pathlib import Path
from typing import Any

import msgspec
import rtoml

from layoutcalc.model.errors import Location, unknown
from layoutcalc.model.names import plain_name, simple_name
from layoutcalc.model.platforms import Platform, Target
from layoutcalc.model.types import (
    OBJECT,
    PRIMITIVES_BY_NAME,
    STRING,
    Link,
    Parameter,
    Primitive,
    TypeDef,
    TypeRef,
    head,
)
from layoutcalc.sources.spec.builder import Builder
from layoutcalc.sources.spec.schema import TABLES

CATALOGUE_FILE = Path(__file__).with_name("catalogue.toml")
_AMENDMENTS_FILE = Path(__file__).with_name("amendments.toml")
_CATALOGUE_KEYS = ("on", "kind", "parameters", "hidden", "easy_base")
_ORIGIN = Location("the framework")
_SYSTEM_NAMESPACES = (
    "Collections.Generic", "Numerics", "Runtime.InteropServices", "Runtime.Intrinsics", "Text", "Threading",
    "Threading.Tasks", "Buffers", "Collections", "Collections.Concurrent", "Collections.Immutable",
    "Collections.Frozen", "Collections.ObjectModel", "IO", "Runtime.CompilerServices", "Net",
)  # fmt: skip
_USINGS = ("System.", *(f"System.{namespace}." for namespace in _SYSTEM_NAMESPACES), "Microsoft.Win32.SafeHandles.")

Entry = dict[str, Any]


class Catalogue:
    def __init__(self) -> None:
        self._builder = Builder("", in_catalogue=True)
        self._links: dict[str, Link] = {}
        self._entries: dict[str, list[Entry]] = {}
        self._definitions: dict[tuple[str, str], TypeDef] = {}

    def definition(self, name: str, platform: Platform) -> TypeDef | None:
        """The type as the platform's class library has it."""
        library, target = platform.runtime.library, platform.target
        key = (name, f"{library} {target.system} {target.pointer}")
        if key not in self._definitions:
            system = "win" if target.is_windows else "linux"
            entries = self._variants(name)
            entry = next((each for each in entries if {library, f"{library}/{system}"} & each["on"]), None)
            if entry is None or entry.get("opaque"):
                entry = self._completed(name, entry, library)
            if entry is None:
                return None
            self._definitions[key] = self._build(name, self._adjusted(name, entry, target))
            self._mark_gaps(self._definitions[key], entry, platform)
        return self._definitions[key]

    def assembly_version(self, assembly: str, platform: Platform) -> int | None:
        """The major version of a framework assembly in the platform's class library."""
        version: int | None = self._assemblies[platform.runtime.library].get(assembly)
        return version

    def is_framework_assembly(self, assembly: str) -> bool:
        return any(assembly in names for names in self._assemblies.values())

    def exactly(self, dotted: str) -> Link | None:
        if dotted in self._lines:
            return self._link(dotted)
        nested = dotted
        while "." in nested:
            nested = "+".join(nested.rsplit(".", 1))
            if nested in self._lines:
                return self._link(nested)
        return None

    def by_short_name(self, dotted: str) -> Link | None:
        links = (self.exactly(using + dotted) for using in _USINGS)
        return next((link for link in links if link and self._is_public(link.name.partition("+")[0])), None)

    def short_names(self) -> Iterable[str]:
        for name in self._lines:
            if "+" not in name and f"{name.rpartition('.')[0]}." in _USINGS and self._is_public(name):
                yield simple_name(name)

    def full_names(self, simple: str) -> list[str]:
        return [name for name in self._lines if name.endswith(f".{simple}") and self._is_public(name)]

    def any_version(self, link: Link) -> TypeDef | None:
        if (link.name, "") not in self._definitions and (entries := self._variants(link.name)):
            self._definitions[link.name, ""] = self._build(link.name, entries[0])
        return self._definitions.get((link.name, ""))

    def find(self, name: str) -> Primitive | Link:
        """Within the catalogue every name is a full one."""
        return PRIMITIVES_BY_NAME.get(name) or self._link(name)

    def is_value_type(self, type: TypeRef) -> bool:
        named = head(type)
        if isinstance(named, Link):
            return any(entry["kind"] in ("struct", "enum") for entry in self._variants(named.name))
        if isinstance(named, TypeDef):
            return named.is_value_type
        return isinstance(named, Primitive | Parameter) and named not in (STRING, OBJECT)

    @cached_property
    def _sections(self) -> list[str]:
        return CATALOGUE_FILE.read_text(encoding="utf-8").split("\n[types]\n")

    @cached_property
    def _lines(self) -> dict[str, str]:
        return dict(line[1:].split('" = ', 1) for line in self._sections[1].splitlines())

    @cached_property
    def _assemblies(self) -> dict[str, dict[str, int]]:
        assemblies: dict[str, dict[str, int]] = rtoml.loads(self._sections[0])["assemblies"]
        return assemblies

    @cached_property
    def _amendments(self) -> dict[str, Any]:
        return rtoml.load(_AMENDMENTS_FILE)

    def _is_public(self, name: str) -> bool:
        return self._lines[name].count("hidden = true") < self._lines[name].count("{ on = ")

    def _variants(self, name: str) -> list[Entry]:
        if name not in self._entries:
            entries = rtoml.loads(f"variants = {self._lines.get(name, '[]')}")["variants"]
            self._entries[name] = [entry | {"on": set(entry["on"].split())} for entry in entries]
        return self._entries[name]

    def _link(self, name: str) -> Link:
        if name not in self._links:
            self._links[name] = Link(name, partial(self._require, name))
        return self._links[name]

    def _require(self, name: str, platform: Platform) -> TypeDef:
        if definition := self.definition(name, platform):
            return definition
        raise unknown(lacking(name, platform), "choose another --runtime, or declare the type")

    def _completed(self, name: str, entry: Entry | None, library: str) -> Entry | None:
        """The entry with its fields from the amendments, for a library that the catalogue has only the names of."""
        written = self._amendments.get(library, {}).get(name)
        return entry if written is None else (entry or {"on": {library}}) | written | {"opaque": False}

    def _adjusted(self, name: str, entry: Entry, target: Target) -> Entry:
        """The entry, corrected for a target that the catalogue was not generated for."""
        if target.pointer == 8 and target.system != "osx":
            return entry
        changes = self._amendments["32-bit" if target.pointer == 4 else "osx"].get(name, {})
        fields = []
        for field in entry.get("fields", ()):
            field_name = field.rpartition(" ")[2] if isinstance(field, str) else None
            if field_name not in changes:
                fields.append(field)
            elif changes[field_name]:
                fields.append(f"{changes[field_name]} {field_name}")
        return entry | {"fields": fields} if changes else entry

    def _mark_gaps(self, definition: TypeDef, entry: Entry, platform: Platform) -> None:
        library = platform.runtime.library
        supply = "name a folder of that runtime's own assemblies with --reference"
        if definition.unknown_because:
            definition.unknown_because = f"its fields on {platform.runtime.title} are not in the catalogue; {supply}"
        elif platform.target.system == "osx" and definition.kind == "class" and library not in entry["on"]:
            definition.unknown_because = f"its fields depend on the system, and macOS is not in the catalogue; {supply}"

    def _build(self, name: str, entry: Entry) -> TypeDef:
        kind, parameters = entry["kind"], tuple(entry.get("parameters", ()))
        keys = {key: value for key, value in entry.items() if key not in _CATALOGUE_KEYS}
        table = msgspec.convert(keys, TABLES[kind])
        definition = self._builder.declare(name, parameters, kind, _ORIGIN)
        definition.is_easy_base = "easy_base" in entry

        def complain(key: str, message: str, hint: str, index: int | None = None) -> None:
            raise AssertionError(f"the catalogue's {name} is malformed: {message}")

        self._builder.fill(definition, table, self, complain)
        return definition


def lacking(name: str, platform: Platform) -> str:
    return f"{platform.runtime.title} has no {plain_name(name)}"


@cache
def catalogue() -> Catalogue:
    return Catalogue()
