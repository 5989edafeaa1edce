"""The types that a declaration needs beside it."""

from collections.abc import Iterable

from layoutcalc.model.errors import Location, NoLayout
from layoutcalc.model.platforms import Platform
from layoutcalc.model.types import Field, Instance, Link, Module, TypeDef, TypeRef, head, parts


class Closure:
    """`in_full` has every such type, but for the framework's. It is False for a class that is only referred to."""

    def __init__(self, types: Iterable[TypeRef], platform: Platform) -> None:
        self._platform = platform
        self.in_full: dict[TypeDef, bool] = {}
        self._stand_ins: dict[str, TypeDef] = {}
        self._pending = [(type, True) for type in types][::-1]
        for type, _ in self._pending[::-1]:
            if isinstance(type, TypeDef):
                self.in_full[type] = False  # keeps the order in which they were asked for
        self._seen: set[tuple[TypeRef, bool]] = set()
        while self._pending:
            self._need(*self._pending.pop())

    def buffer(self, field: Field) -> TypeDef | None:
        named = head(field.type)
        definition = self.resolve(named) if isinstance(named, Link | TypeDef) and "<" in named.name else None
        return definition if definition and definition.buffer_length else None

    def _need(self, type: TypeRef, in_full: bool) -> None:
        if (type, in_full) in self._seen:
            return
        self._seen.add((type, in_full))
        if not isinstance(type, Link | TypeDef):
            generic = type.generic if isinstance(type, Instance) else None
            if isinstance(type, Instance):
                self.resolve(type.generic, len(type.arguments))
            self._pending += [(part, in_full and part is generic) for part in parts(type)]
            return
        definition = self.resolve(type)
        if definition.module.in_catalogue:
            return
        in_full = in_full or definition.kind != "class" or definition.layout != "auto"
        self.in_full[definition] = in_full or self.in_full.get(definition, False)
        if definition.base:
            self._pending.append((definition.base, in_full))
        if in_full and not definition.unknown_because:
            self._pending += [(field.type, False) for field in definition.fields if not self.buffer(field)]

    def resolve(self, named: Link | TypeDef, arity: int = 0) -> TypeDef:
        try:
            return named.find(self._platform)
        except NoLayout as stop:
            if named.name not in self._stand_ins:
                # Sequential, so that marshaling asks for its fields and is refused, as it is now.
                self._stand_ins[named.name] = TypeDef(
                    named.name,
                    "class" if isinstance(named, Link) and named.is_reference else "struct",
                    Module(name="unknown"),
                    Location(named.name),
                    "sequential",
                    parameters=tuple(f"T{index}" for index in range(arity)),
                    unknown_because=stop.failure.reason,
                )
            return self._stand_ins[named.name]
