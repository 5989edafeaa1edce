"""Turns declared types back into the tables of a spec, along with every type that they depend on."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

from layoutcalc.export.closure import Closure
from layoutcalc.model.names import spell, with_arguments
from layoutcalc.model.platforms import Platform
from layoutcalc.model.types import (
    INT,
    Link,
    TypeDef,
    TypeRef,
)
from layoutcalc.sources.spec.field_syntax import RESERVED_WORDS

Table = dict[str, Any]

_PLAIN_NAME = re.compile(r"[^\W\d]\w*(`[1-9]\d*)?([.+][^\W\d]\w*(`[1-9]\d*)?)*")


class SpecTables:
    """A class that is only referred to is written without its fields, which no layout needs."""

    def __init__(self, types: Iterable[TypeRef], platform: Platform) -> None:
        self._closure = Closure(types, platform)
        self.names = self._unique_names()

    def declared_name(self, definition: TypeDef) -> str:
        return _written(self.names[definition], self.parameter_names(definition))

    @staticmethod
    def parameter_names(definition: TypeDef) -> list[str]:
        names = definition.parameters
        usable = len(set(names)) == len(names) and all(name == _identifier(name) for name in names)
        return list(names) if usable else [f"T{index}" for index in range(len(names))]

    def table(self, definition: TypeDef) -> Table:
        table: Table = {"assembly": definition.module.name}
        if definition.kind == "enum":
            underlying = definition.fields[0].type
            return table if underlying is INT else table | {"underlying": self._type(underlying, definition)}
        if definition.kind in ("interface", "delegate"):
            return table
        if definition.base:
            table["base"] = self._type(definition.base, definition)
        is_struct, module = definition.kind == "struct", definition.module
        if definition.layout != ("sequential" if is_struct else "auto") or (is_struct and not definition.fields):
            table["layout"] = definition.layout
        if definition.unknown_because or not self._closure.in_full[definition]:
            return table | {"opaque": True} | ({"ref": True} if definition.is_ref else {})
        options = {
            "extended": definition.extended,
            "com_import": definition.is_com_import,
            "pack": definition.pack,
            "size": definition.size,
            "charset": definition.charset != "ansi" and definition.charset,
            "inline_array": definition.inline_array,
            "ref": definition.is_ref,
            "ready_to_run": module.ready_to_run and definition.base is not None,
            "composite": module.composite,
            "fields": self._fields(definition),
        }
        if not module.runtime_marshalling and definition.layout != "auto":
            table["runtime_marshalling"] = False
        return table | {key: value for key, value in options.items() if value}

    def _unique_names(self) -> dict[TypeDef, str]:
        """Assemblies may each have a private type of one name, but a spec may not."""
        names: dict[TypeDef, str] = {}
        taken = set()
        for definition in self._closure.in_full:
            name = definition.name
            while name in taken:
                name = f"{name}@{definition.module.name}"
            taken.add(name)
            names[definition] = name
        return names

    def _type(self, type: TypeRef, owner: TypeDef) -> str:
        def namer(named: Link | TypeDef, arguments: Sequence[str]) -> str:
            return _written(self.names.get(self._closure.resolve(named), named.name), arguments)

        return spell(type, namer, self.parameter_names(owner))

    def _fields(self, owner: TypeDef) -> list[str | Table]:
        fields: list[str | Table] = []
        taken = set()
        for field in owner.fields:
            name, buffer = field.name, self._closure.buffer(field)
            while name in taken:  # obfuscators give several fields one name
                name += "_"
            taken.add(name)
            type = self._type(buffer.fields[0].type if buffer else field.type, owner)
            options: Table = {"offset": field.offset, "fixed": buffer.buffer_length if buffer else None}
            if marshal := field.marshal:
                options |= {"marshal": marshal.kind, "size_const": marshal.count, "array_sub_type": marshal.element}
                options["safe_array_sub_type"] = marshal.variant
            table = {key: value for key, value in options.items() if value is not None}
            fields.append({"name": name, "type": type} | table if table else f"{type} {_identifier(name)}")
        return fields


def _quoted(name: str) -> str:
    return "'" + name.replace("'", "''") + "'"


def _identifier(name: str) -> str:
    return name if name.isidentifier() and name not in RESERVED_WORDS else _quoted(name)


def _written(name: str, arguments: Sequence[str]) -> str:
    """A name as the spec parser reads it back: in quotes, unless C# could have declared it."""
    arity = sum(int(count) for count in re.findall(r"`(\d+)", name))
    segments = re.split(r"[.+]", re.sub(r"`\d+", "", name))
    is_plain = _PLAIN_NAME.fullmatch(name) and all(each.isidentifier() for each in segments)
    if is_plain and arity == len(arguments) and segments[0] not in RESERVED_WORDS:
        return with_arguments(name, arguments)
    return _quoted(name) + (f"<{', '.join(arguments)}>" if arguments else "")
