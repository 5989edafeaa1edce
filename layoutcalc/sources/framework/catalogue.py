"""Looks framework types up in the shipped catalogue."""

from collections.abc import Collection, Iterable
from functools import cache, cached_property, partial

import msgspec

from layoutcalc.model.errors import Location, unknown
from layoutcalc.model.names import plain_name, simple_name
from layoutcalc.model.platforms import Platform
from layoutcalc.model.runtimes import Runtime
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
from layoutcalc.sources.framework.builds import form_on, may_differ_by_target
from layoutcalc.sources.framework.listing import ASPNET_FILE, BASE_FILE, Entry, Listing
from layoutcalc.sources.spec.builder import Builder
from layoutcalc.sources.spec.schema import TABLES

_CATALOGUE_KEYS = ("on", "kind", "parameters", "hidden", "easy_base")
_ORIGIN = Location("the framework")
_SYSTEM_NAMESPACES = (
    "Collections.Generic", "Numerics", "Runtime.InteropServices", "Runtime.Intrinsics", "Text", "Threading",
    "Threading.Tasks", "Buffers", "Collections", "Collections.Concurrent", "Collections.Immutable",
    "Collections.Frozen", "Collections.ObjectModel", "IO", "Runtime.CompilerServices", "Net",
)  # fmt: skip
_USINGS = ("System.", *(f"System.{namespace}." for namespace in _SYSTEM_NAMESPACES), "Microsoft.Win32.SafeHandles.")
_ASPNET_NAMESPACES = ("Microsoft.", "System.Threading.RateLimiting.")
"""Only these names are worth opening its listing for."""


class Catalogue:
    def __init__(self) -> None:
        self._builder = Builder("", in_catalogue=True)
        self._links: dict[str, Link] = {}
        self.base, self.aspnet = Listing(BASE_FILE), Listing(ASPNET_FILE)
        self._forms: dict[tuple[object, ...], dict[str, Entry | None]] = {}
        self._definitions: dict[object, TypeDef] = {}

    def definition(self, name: str, platform: Platform) -> TypeDef | None:
        """The type as the platform's class library has it, or else as ASP.NET Core of the same version does."""
        entry = self.form(name, platform)
        return None if entry is None else self._defined(name, entry, platform)

    def differing_by_target(self, names: Collection[str], runtime: Runtime) -> set[str]:
        """Those that may. Few need their line parsed to tell."""
        return {name for listing in (self.base, self.aspnet) for name in may_differ_by_target(names, listing, runtime)}

    def form(self, name: str, platform: Platform) -> Entry | None:
        """One and the same object for all the platforms that declare the type alike."""
        runtime, target = platform.runtime, platform.target
        key = (runtime.library, runtime.library_build, target.system, target.pointer)
        forms = self._forms.get(key) or self._forms.setdefault(key, {})
        if name not in forms:
            forms[name] = form_on(platform, name, self.base) or form_on(platform, name, self.aspnet)
        return forms[name]

    def _defined(self, name: str, entry: Entry, platform: Platform) -> TypeDef:
        key = (id(entry), platform) if entry.get("opaque") else id(entry)
        if key not in self._definitions:
            definition = self._definitions[key] = self._build(name, entry)
            if definition.unknown_because:
                definition.unknown_because = (
                    f"its fields on {platform.runtime.title} for {platform.target.name} are not in the catalogue; "
                    "name a folder of that runtime's own assemblies with --reference"
                )
        return self._definitions[key]

    def assembly_version(self, assembly: str, platform: Platform) -> int | None:
        """The major version of a framework assembly in the platform's class library."""
        return self.base.assemblies[platform.runtime.library].get(assembly)

    def aspnet_version(self, assembly: str, platform: Platform) -> int | None:
        """The same, in the ASP.NET Core that goes with the platform."""
        if platform.target.runs_mono:
            return None
        return self.aspnet.assemblies.get(platform.runtime.library, {}).get(assembly)

    def is_framework_assembly(self, assembly: str) -> bool:
        """In any version. Microsoft.Extensions is left out, since it is a set of packages in most of them."""
        return assembly in self._assemblies

    @cached_property
    def _assemblies(self) -> set[str]:
        names = set[str]().union(*self.base.assemblies.values())
        return {name for name in names if not name.startswith("Microsoft.Extensions.")}

    def exactly(self, dotted: str) -> Link | None:
        listings = [self.base, self.aspnet] if dotted.startswith(_ASPNET_NAMESPACES) else [self.base]
        name = dotted
        while not any(name in listing.lines for listing in listings):
            if "." not in name:
                return None
            name = "+".join(name.rsplit(".", 1))
        return self._link(name)

    def by_short_name(self, dotted: str) -> Link | None:
        links = (self.exactly(using + dotted) for using in _USINGS)
        return next((link for link in links if link and self.base.is_public(link.name.partition("+")[0])), None)

    def short_names(self) -> Iterable[str]:
        for name in self.base.lines:
            if "+" not in name and f"{name.rpartition('.')[0]}." in _USINGS and self.base.is_public(name):
                yield simple_name(name)

    def full_names(self, simple: str) -> list[str]:
        return [name for name in self.base.lines if name.endswith(f".{simple}") and self.base.is_public(name)]

    def any_version(self, link: Link) -> TypeDef | None:
        if link.name not in self._definitions and (entries := self._variants(link.name)):
            self._definitions[link.name] = self._build(link.name, entries[0])
        return self._definitions.get(link.name)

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

    def _variants(self, name: str) -> list[Entry]:
        return self.base.forms(name) or self.aspnet.forms(name)

    def _link(self, name: str) -> Link:
        if name not in self._links:
            self._links[name] = Link(name, partial(self._require, name))
        return self._links[name]

    def _require(self, name: str, platform: Platform) -> TypeDef:
        if definition := self.definition(name, platform):
            return definition
        raise unknown(lacking(name, platform), "choose another --runtime, or declare the type")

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
