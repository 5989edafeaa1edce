"""The class library's types, as C# source sees them."""

from collections.abc import Sequence
from functools import cache, cached_property
from typing import NoReturn

from layoutcalc.model.errors import InputError, Problem, unknown
from layoutcalc.model.marshal_kinds import UNMANAGED_TYPES, VARIANT_TYPES
from layoutcalc.model.names import plain_name
from layoutcalc.model.platforms import Platform
from layoutcalc.model.types import PRIMITIVES_BY_NAME, Instance, Link, Primitive, TypeDef, TypeRef, head
from layoutcalc.sources.csharp.compilation import BUILD_IT
from layoutcalc.sources.csharp.files import joined
from layoutcalc.sources.csharp.symbols import Bound, MemberKind, Symbol, namespaces_of
from layoutcalc.sources.framework.catalogue import catalogue, lacking
from layoutcalc.sources.framework.listing import Listing
from layoutcalc.syntax.constants import Constant, ConstantNames

INTEROP = "System.Runtime.InteropServices."
ENUMS = {
    "LayoutKind": {0: "Sequential", 1: "Extended", 2: "Explicit", 3: "Auto"},
    "ExtendedLayoutKind": {0: "CStruct", 1: "CUnion"},
    "CharSet": {1: "None", 2: "Ansi", 3: "Unicode", 4: "Auto"},
    "CallingConvention": {1: "Winapi", 2: "Cdecl", 3: "StdCall", 4: "ThisCall", 5: "FastCall"},
    "StringMarshalling": {0: "Custom", 1: "Utf8", 2: "Utf16"},
    "UnmanagedType": UNMANAGED_TYPES,
    "VarEnum": VARIANT_TYPES,
}
"""The members of the interop enums. The catalogue has no constants."""
_MEMBERS = {
    "System.Attribute": "TypeId",
    "System.EventArgs": "Empty",
    "System.Exception": "Data HelpLink HResult InnerException Message Source StackTrace TargetSite",
    f"{INTEROP}SafeHandle": "handle",
    f"{INTEROP}CriticalHandle": "handle",
}
"""Those that may hide a primary constructor's parameter. For the types of `System`, these are all."""


class Framework:
    """`library` keeps it to the types of one version; with none, it has those of any."""

    def __init__(self, library: str | None, has_aspnet: bool) -> None:
        self._library = library
        self._listings = [catalogue().base, catalogue().aspnet] if has_aspnet else [catalogue().base]
        self._found: dict[str, Symbol | None] = {}

    def top_level(self, namespace: str, name: str) -> Symbol | None:
        return self.named(joined(namespace, name))

    def named(self, name: str) -> Symbol | None:
        if name not in self._found:
            exists = name in PRIMITIVES_BY_NAME or any(self._has(listing, name) for listing in self._listings)
            self._found[name] = framework_type(name) if exists else None
        return self._found[name]

    def has_namespace(self, name: str) -> bool:
        return any(_has_namespace(listing, name) for listing in self._listings)

    def is_open_to(self, assembly: str) -> bool:
        return False

    def _has(self, listing: Listing, name: str) -> bool:
        if name not in listing.lines:
            return name in _static_classes(listing)
        builds = (build for form in listing.forms(name) if "hidden" not in form for build in form["on"])
        return any(self._library in (None, build.partition("/")[0]) for build in builds)


class Unrestored:
    """Microsoft's packages have the types of ASP.NET Core, so their kinds are known. Their fields go by version."""

    PACKAGES = ("Microsoft.Extensions.", "Microsoft.AspNetCore.")

    def __init__(self, cause: Problem) -> None:
        self._cause = cause
        self._names = framework(None, has_aspnet=True)
        self._found: dict[str, Symbol] = {}

    def top_level(self, namespace: str, name: str) -> Symbol | None:
        found = self._names.top_level(namespace, name) if f"{namespace}.".startswith(self.PACKAGES) else None
        return found and self._found.setdefault(found.name, self._without_fields(found.name))

    def has_namespace(self, name: str) -> bool:
        return self._names.has_namespace(name)

    def is_open_to(self, assembly: str) -> bool:
        return False

    def _without_fields(self, name: str) -> Symbol:
        symbol = _FrameworkType(name)
        symbol.link = Link(name, self._refuse, symbol.link.is_reference)
        return symbol

    def _refuse(self, platform: Platform) -> NoReturn:
        raise unknown(f"{self._cause.message}; {self._cause.hint}")


@cache
def framework(library: str | None, has_aspnet: bool) -> Framework:
    return Framework(library, has_aspnet)


@cache
def _has_namespace(listing: Listing, namespace: str) -> bool:
    """One with only internal types, such as `Internal`, is in no reference assembly, and so hides nothing."""
    if namespace not in _namespaces(listing):
        return False
    return any(listing.is_public(name) for name in listing.lines if name.startswith(f"{namespace}."))


@cache
def _namespaces(listing: Listing) -> set[str]:
    return namespaces_of(listing.lines)


@cache
def _static_classes(listing: Listing) -> set[str]:
    """The catalogue knows one only by the public types that are nested in it."""
    nested = (name for name in listing.lines if "+" in name)
    return {
        outer for name in nested if (outer := name.rpartition("+")[0]) not in listing.lines and listing.is_public(name)
    }


class _FrameworkType(Symbol):
    def __init__(self, name: str) -> None:
        self.name, self.access = name, "public"
        self.container = framework(None, has_aspnet=False)
        forms = catalogue().base.forms(name) or (name not in PRIMITIVES_BY_NAME and catalogue().aspnet.forms(name))
        primitive = PRIMITIVES_BY_NAME.get(name)
        is_scalar = primitive is not None and catalogue().is_value_type(primitive)
        self.kind = forms[0]["kind"] if forms else "struct" if is_scalar else "class"
        self.link = Link(name, self._find, self.kind not in ("struct", "enum"))

    def nested(self, name: str) -> Symbol | None:
        is_aspnets = self.name not in catalogue().base.lines and self.name.startswith("Microsoft.")
        return framework(None, is_aspnets).named(f"{self.name}+{name}")

    @cached_property
    def bases(self) -> Sequence[Bound]:
        return framework_base(self._definition.base) if self._definition else ()

    def constant(self, name: str) -> Constant | None:
        if primitive := PRIMITIVES_BY_NAME.get(self.name):
            return ConstantNames.built_in(primitive.keyword, name)
        members = ENUMS.get(self.name.removeprefix(INTEROP), {})
        return next((Constant("int", value, True) for value, member in members.items() if member == name), None)

    def member(self, name: str) -> MemberKind | None:
        """The framework names what a subclass can see with a capital, and but for a few fields nothing else."""
        if name in _MEMBERS.get(self.name, "").split():
            return "concrete"
        if name[0].isupper() and not (self.name in _MEMBERS and self.name.count(".") == 1):
            raise InputError.of(f"whether {plain_name(self.name)} has a member `{name}` is not known", BUILD_IT)
        return None

    @property
    def underlying(self) -> str:
        return underlying_keyword(self._definition)

    @cached_property
    def _definition(self) -> TypeDef | None:
        return None if self.name in PRIMITIVES_BY_NAME else catalogue().any_version(self.link)

    def _find(self, platform: Platform) -> TypeDef:
        if definition := catalogue().definition(self.name, platform):
            return definition
        raise unknown(lacking(self.name, platform), "choose another --runtime, or supply it with --reference PATH")


@cache
def framework_type(name: str) -> Symbol:
    return _FrameworkType(name)


def framework_base(base: TypeRef | None) -> list[Bound]:
    named = base and head(base)
    if not isinstance(named, Link | TypeDef):
        return []
    return [Bound(framework_type(named.name), base.arguments if isinstance(base, Instance) else ())]


def underlying_keyword(enum: TypeDef | None) -> str:
    type = enum.fields[0].type if enum and enum.fields else None
    return type.keyword if isinstance(type, Primitive) else "int"
