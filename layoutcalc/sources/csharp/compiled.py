"""The types of a referenced assembly, as C# source sees them."""

from collections.abc import Sequence
from functools import cached_property

from layoutcalc.model.errors import InputError, NoLayout, unknown
from layoutcalc.model.names import plain_name
from layoutcalc.model.platforms import Platform
from layoutcalc.model.types import Link, Primitive, TypeDef, resolve
from layoutcalc.sources.assembly.metadata import Table
from layoutcalc.sources.assembly.reader import Assembly
from layoutcalc.sources.csharp.files import joined
from layoutcalc.sources.csharp.framework import framework_base, underlying_keyword
from layoutcalc.sources.csharp.symbols import Access, Bound, MemberKind, Symbol, namespaces_of
from layoutcalc.syntax.constants import Constant

_ACCESS: tuple[Access, ...] = (
    "internal", "public", "public", "private", "protected", "internal", "private protected", "protected internal",
)  # fmt: skip
_MEMBER_ACCESS: tuple[Access, ...] = (
    "private", "private", "private protected", "internal", "protected", "protected internal", "public", "public",
)  # fmt: skip
_ACCESS_BITS, _ABSTRACT, _LITERAL = 7, 0x400, 0x40


class CompiledTypes:
    """`platform` serves only to follow a base class into another assembly."""

    def __init__(self, assembly: Assembly, platform: Platform, all: "dict[object, CompiledTypes]") -> None:
        self.assembly = assembly
        self.platform = platform
        self._all = all
        self._symbols: dict[str, Symbol] = {}

    def top_level(self, namespace: str, name: str) -> Symbol | None:
        return self.named(joined(namespace, name))

    def named(self, name: str) -> Symbol | None:
        if name not in self._symbols and name in self.assembly.names:
            self._symbols[name] = _CompiledType(self, name)
        return self._symbols.get(name)

    def has_namespace(self, name: str) -> bool:
        return name in self._namespaces

    def is_open_to(self, assembly: str) -> bool:
        return assembly.lower() in self._friends

    def of(self, other: Assembly) -> "CompiledTypes":
        return self._all.get(other) or self._all.setdefault(other, CompiledTypes(other, self.platform, self._all))

    @cached_property
    def _namespaces(self) -> set[str]:
        return namespaces_of(self.assembly.names)

    @cached_property
    def _friends(self) -> set[str]:
        with self.assembly.guarded():
            return {name.partition(",")[0].strip().lower() for name in self.assembly.attributes.friends()}


class _CompiledType(Symbol):
    container: CompiledTypes

    def __init__(self, container: CompiledTypes, name: str) -> None:
        self.container, self.name = container, name
        self._assembly = container.assembly
        self._row = self._assembly.rows_by_name[name]
        self._definition = self._assembly.definition(name)
        self.kind = self._definition.kind
        self.access = _ACCESS[self._assembly.type_rows[self._row - 1][0] & _ACCESS_BITS]
        self.link = Link(name, self._find, not self._definition.is_value_type)

    def nested(self, name: str) -> Symbol | None:
        return self.container.named(f"{self.name}+{name}")

    @cached_property
    def bases(self) -> Sequence[Bound]:
        try:
            found = self._definition.base and resolve(self._definition.base, self.container.platform)
        except NoLayout:
            return ()
        if found and isinstance(home := found.definition.library, Assembly):
            symbol = self.container.of(home).named(found.definition.name)
            return [Bound(symbol, found.arguments)] if symbol else ()
        return framework_base(self._definition.base)

    def constant(self, name: str) -> Constant | None:
        flags, signature = self._fields.get(name, (0, 0))
        if not flags & _LITERAL:
            return None
        found = next((each for each in self._assembly.constants(self._definition) or () if each.name == name), None)
        if found is None:
            raise InputError.of(f"`{name}` of {plain_name(self.name)} is in an assembly, and is not a whole number")
        with self._assembly.guarded():
            type = self._assembly.signature(signature, len(self._definition.parameters)).field()
        if isinstance(type, Primitive):
            return Constant(type.keyword, found.value)
        try:
            enum = resolve(type, self.container.platform)
        except NoLayout as stop:
            raise InputError.of(stop.failure.reason, stop.failure.hint) from None
        return Constant(underlying_keyword(enum.definition if enum else None), found.value, is_enum=True)

    def member(self, name: str) -> MemberKind | None:
        flags = self._flags(name)
        return None if not flags else "abstract" if flags[0] & _ABSTRACT else "concrete"

    def access_of(self, member: str) -> Access:
        """A property is as open as the more open of its accessors."""
        return _MEMBER_ACCESS[max((flags & _ACCESS_BITS for flags in self._flags(member)), default=0)]

    def _flags(self, member: str) -> list[int]:
        found = [self._methods.get(prefix + member) for prefix in ("get_", "set_", "add_", "")]
        return [flags for flags in (*found, self._fields.get(member, (None,))[0]) if flags is not None]

    @property
    def underlying(self) -> str:
        return underlying_keyword(self._definition)

    def _find(self, platform: Platform) -> TypeDef:
        if self._assembly.is_reference and self.kind != "enum":
            cause = f"{self._assembly.path} is a reference assembly, whose fields are not the real ones"
            raise unknown(cause, "supply the real one with --reference PATH")
        return self._definition

    @cached_property
    def _fields(self) -> dict[str, tuple[int, int]]:
        metadata = self._assembly.metadata
        with self._assembly.guarded():
            rows = metadata.rows(Table.Field, *self._assembly.field_range(self._row))
            return {metadata.string(name): (flags, signature) for flags, name, signature in rows}

    @cached_property
    def _methods(self) -> dict[str, int]:
        metadata = self._assembly.metadata
        with self._assembly.guarded():
            rows = (metadata.row(Table.MethodDef, each) for each in self._assembly.methods(self._row))
            return {metadata.string(row[3]): row[2] for row in rows}
