"""Builds declared types from a spec's tables, and complains of whatever a C# compiler would refuse."""

from collections.abc import Callable
from functools import partial
from typing import Any, Protocol

from layoutcalc.model.errors import InputError, Origin
from layoutcalc.model.names import short_name
from layoutcalc.model.types import (
    INT,
    OBJECT,
    PRIMITIVES,
    ByRef,
    Field,
    Instance,
    Kind,
    Link,
    MarshalAs,
    Module,
    Primitive,
    TypeDef,
    TypeRef,
)
from layoutcalc.sources.buffers import BUFFER_ELEMENTS, make_buffer, mark_if_buffer
from layoutcalc.sources.spec.field_syntax import RESERVED_WORDS, parse_declaration
from layoutcalc.sources.spec.schema import ClassTable, EnumTable, FieldsTable, FieldTable, NamedTable, StructTable
from layoutcalc.sources.spec.syntax import Names, parse_type
from layoutcalc.sources.tables import read_table

_ENUM_TYPES = ("byte", "sbyte", "short", "ushort", "int", "uint", "long", "ulong")
_CHARACTER_ENUM_TYPES = ("char", "bool")  # not from C#, but other compilers make them
_LARGEST_BUFFER = 2**31 - 1

ComplainOfField = Callable[[str, str, str], None]


class Complain(Protocol):
    def __call__(self, key: str, message: str, hint: str, index: int | None = None) -> None: ...


class Builder:
    """Types are declared first and filled in afterwards, so that they may name each other in any order."""

    def __init__(self, assembly: str, in_catalogue: bool = False) -> None:
        self._plain_module = Module(name=assembly, in_catalogue=in_catalogue)
        self._types: dict[str, TypeRef] = {}

    def declare(self, name: str, parameters: tuple[str, ...], kind: Kind, table: NamedTable, origin: Origin) -> TypeDef:
        definition = TypeDef(name, kind, self._module(table), origin, parameters=parameters)
        if name.isidentifier() and name not in RESERVED_WORDS:
            self._types.setdefault(name, definition)  # saves parsing the name when it is first used
        if isinstance(table, FieldsTable):
            definition.layout = table.layout or ("sequential" if kind == "struct" else "auto")
            definition.pack, definition.size = table.pack, table.size
            if table.charset and table.charset != "none":
                definition.charset = table.charset
            if table.opaque:
                definition.unknown_because = "its fields are not known"
        if isinstance(table, StructTable):
            definition.inline_array, definition.is_ref = table.inline_array, table.ref
        return definition

    def fill(self, definition: TypeDef, table: NamedTable, names: Names, complain: Complain) -> None:
        if isinstance(table, EnumTable):
            self._fill_enum(definition, table, complain)
        if not isinstance(table, FieldsTable):
            return
        if isinstance(table, ClassTable) and table.base is not None:
            self._fill_base(definition, table.base, names, complain)
        complete = self._fill_fields(definition, table.fields, names, complain)
        if definition.inline_array and complete:
            if len(definition.fields) != 1:
                complain(
                    "inline_array", "an inline array has exactly one instance field", "wrap the fields in a struct"
                )
            if definition.layout == "explicit":
                complain("inline_array", "an inline array cannot have explicit layout", "remove `layout`")
        has_attribute = table.layout or table.pack or table.size or table.charset
        if not definition.fields and definition.kind == "struct" and not has_attribute:
            definition.size = 1  # as the compiler declares it
        if definition.size:
            mark_if_buffer(definition)

    def _module(self, table: NamedTable) -> Module:
        plain = self._plain_module
        marshalling, composite = (
            (table.runtime_marshalling, table.composite) if isinstance(table, FieldsTable) else (True, None)
        )
        ready_to_run = isinstance(table, ClassTable) and table.ready_to_run
        if marshalling and not (table.assembly or composite or ready_to_run):
            return plain
        return Module(
            name=table.assembly or plain.name,
            ready_to_run=ready_to_run,
            composite=composite,
            runtime_marshalling=marshalling,
            in_catalogue=plain.in_catalogue,
        )

    def _type(self, text: str, owner: TypeDef, names: Names) -> TypeRef:
        if owner.parameters:
            return parse_type(text, names, owner.parameters)
        if text not in self._types:
            self._types[text] = parse_type(text, names)
        return self._types[text]

    def _fill_enum(self, definition: TypeDef, table: EnumTable, complain: Complain) -> None:
        word = table.underlying.strip().lower().removeprefix("system.")
        legal = [PRIMITIVES[keyword] for keyword in (*_ENUM_TYPES, *_CHARACTER_ENUM_TYPES)]
        underlying = next((each for each in legal if word in (each.keyword, each.name[7:].lower())), None)
        if underlying is None:
            complain("underlying", f"an enum cannot be a `{table.underlying}`", f"use one of {', '.join(_ENUM_TYPES)}")
        definition.fields = (Field("value__", underlying or INT),)

    def _fill_base(self, definition: TypeDef, text: str, names: Names, complain: Complain) -> None:
        try:
            base = self._type(text, definition, names)
        except InputError as error:
            complain("base", error.problems[0].message, error.problems[0].hint)
            return
        named = base.generic if isinstance(base, Instance) else base
        if (
            (named.kind == "class")
            if isinstance(named, TypeDef)
            else isinstance(named, Link) and not (names.is_value_type(named))
        ):
            definition.base = base
        elif base is not OBJECT:
            complain("base", f"`{text}` is not a class that can be a base", "name a class, or remove `base`")

    def _fill_fields(self, owner: TypeDef, items: list[Any], names: Names, complain: Complain) -> bool:
        """Says whether every field could be read."""
        fields: list[Field] = []
        statics: list[Field] = []
        taken: set[str] = set()
        complete = True
        known = self._types if not owner.parameters and owner.layout != "explicit" else {}
        for index, item in enumerate(items):
            if isinstance(item, str):
                # Nearly every field is a type that has been seen before, a space and a name.
                type_text, _, name = item.rpartition(" ")
                type = known.get(type_text)
                if type and name.isidentifier() and name not in taken and not isinstance(type, ByRef):
                    taken.add(name)
                    fields.append(Field(name, type))
                    continue
            try:
                for table, type in self._read_field(item, owner, names, partial(complain, index=index)):
                    if table.name in taken:
                        raise InputError.of(f"field `{table.name}` is declared twice", "rename one")
                    taken.add(table.name)
                    (statics if table.static else fields).append(_make_field(owner, table, type))
            except InputError as error:
                complete = False
                for problem in error.problems:
                    complain("", problem.message, problem.hint, index)
        owner.fields, owner.statics = tuple(fields), tuple(statics)
        return complete

    def _read_field(
        self, item: str | dict[str, Any], owner: TypeDef, names: Names, complain: ComplainOfField
    ) -> list[tuple[FieldTable, TypeRef]]:
        if isinstance(item, dict):
            table = _field_table(item, complain)
            return [(table, self._type(table.type, owner, names))]
        type, raw_tables = parse_declaration(item, names, owner.parameters)
        type_text, _, name = item.rpartition(" ")
        if raw_tables == [{"type": "", "name": name}] and not owner.parameters:
            self._types[type_text] = type
        return [(_field_table(raw, complain), type) for raw in raw_tables]


def _field_table(raw: dict[str, Any], complain: ComplainOfField) -> FieldTable:
    complaints = []

    def note(key: str, message: str, hint: str) -> None:
        complaints.append(key)
        complain(key, message, hint)

    table = read_table(raw, FieldTable, note)
    if table is None or complaints:
        raise InputError()
    return table


def _make_field(owner: TypeDef, table: FieldTable, type: TypeRef) -> Field:
    name = table.name
    if not name.strip():
        raise InputError.of("a field's name is empty", "give it one")
    if table.static:
        return Field(name, type)
    if table.offset is None and owner.layout == "explicit":
        example = f'{{ name = "{name}", type = "{short_name(type)}", offset = 0 }}'
        raise InputError.of(f"field `{name}` has no offset, which explicit layout needs", f"write it as {example}")
    if table.offset is not None and owner.layout != "explicit":
        raise InputError.of(
            f"field `{name}` has an offset, but the layout is {owner.layout}", 'add layout = "explicit"'
        )
    if isinstance(type, ByRef) and not owner.is_ref:
        raise InputError.of(
            f"`{name}` is a `ref` field, which only a ref struct can have", "add ref = true to a struct"
        )
    if table.fixed is not None:
        type = _buffer(owner, name, type, table.fixed)
    return Field(name, type, table.offset, _marshal(table))


def _buffer(owner: TypeDef, name: str, element: TypeRef, length: int) -> TypeDef:
    if owner.kind != "struct":
        raise InputError.of(f"`{name}` is a fixed buffer, which only a struct can have", "wrap it in a struct")
    if not isinstance(element, Primitive) or element not in BUFFER_ELEMENTS:
        hint = "declare a struct with inline_array, which can hold any type"
        raise InputError.of(f"a fixed buffer cannot hold `{short_name(element)}`", hint)
    buffer = make_buffer(owner, name, element, length)
    if buffer.size > _LARGEST_BUFFER:
        raise InputError.of(f"fixed buffer `{name}` is larger than 2 GB", "shorten it")
    return buffer


def _marshal(table: FieldTable) -> MarshalAs | None:
    kind, count = table.marshal, table.size_const
    if kind is None:
        if count is not None or table.array_sub_type is not None:
            hint = 'add marshal = "ByValArray" or "ByValTStr"'
            raise InputError.of(f"field `{table.name}` has a MarshalAs option but no `marshal`", hint)
        return None
    if kind == "ByValTStr" and count is None:
        raise InputError.of(f"field `{table.name}` is a ByValTStr with no length", "add size_const = N")
    if kind == "ByValArray" and count is None:
        count = 1  # as the compiler declares it
    return MarshalAs(kind, count, table.array_sub_type)
