"""Builds declared types from a spec's tables, and complains of whatever a C# compiler would refuse."""

from functools import partial
from typing import Any, Protocol

from msgspec.structs import replace

from layoutcalc.model import limits
from layoutcalc.model.errors import AlreadyReported, InputError, Origin
from layoutcalc.model.names import short_name
from layoutcalc.model.types import (
    INT,
    OBJECT,
    PRIMITIVES,
    ByRef,
    Field,
    Kind,
    LayoutKind,
    Link,
    MarshalAs,
    Module,
    Primitive,
    TypeDef,
    TypeRef,
    head,
)
from layoutcalc.sources.buffers import BUFFER_ELEMENTS, make_buffer, mark_if_buffer
from layoutcalc.sources.spec.field_syntax import INITIALIZED, Siblings, parse_declaration
from layoutcalc.sources.spec.schema import EnumTable, FieldsTable, FieldTable, StructTable
from layoutcalc.sources.tables import Complain, read_table
from layoutcalc.syntax.types import Names, parse_type

_ENUM_TYPES = ("byte", "sbyte", "short", "ushort", "int", "uint", "long", "ulong")
_CHARACTER_ENUM_TYPES = ("char", "bool")  # not from C#, but other compilers make them
_LARGEST_BUFFER = 2**31 - 1


class ComplainOfType(Protocol):
    def __call__(self, key: str, message: str, hint: str, index: int | None = None) -> None: ...


class Builder:
    """Types are declared first and filled in afterwards, so that they may name each other in any order."""

    def __init__(self, assembly: str, in_catalogue: bool = False) -> None:
        self._plain_module = Module(name=assembly, in_catalogue=in_catalogue)
        self._declarations: dict[str, tuple[FieldTable, TypeRef]] = {}
        """By all that stands before the field's name, since most differ from an earlier one only in that."""

    def declare(self, name: str, parameters: tuple[str, ...], kind: Kind, origin: Origin) -> TypeDef:
        return TypeDef(name, kind, self._plain_module, origin, parameters=parameters)

    def fill(self, definition: TypeDef, table: Any, names: Names, complain: ComplainOfType) -> None:
        """Takes a table of the kind that the type was declared as."""
        if table.assembly:
            definition.module = replace(definition.module, name=table.assembly)
        if definition.kind == "struct":
            _set_options(definition, table, "sequential")
            definition.inline_array, definition.is_ref = table.inline_array, table.ref
            definition.extended = table.extended
            if self._fill_fields(definition, table.fields, names, complain):
                _finish_struct(definition, table, complain)
        elif definition.kind == "class":
            _set_options(definition, table, "auto")
            definition.is_com_import = table.com_import
            if table.ready_to_run:
                definition.module = replace(definition.module, ready_to_run=True)
            if table.base is not None:
                self._fill_base(definition, table.base, names, complain)
            self._fill_fields(definition, table.fields, names, complain)
        elif definition.kind == "enum":
            self._fill_enum(definition, table, complain)

    def _fill_enum(self, definition: TypeDef, table: EnumTable, complain: ComplainOfType) -> None:
        word = table.underlying.strip().lower().removeprefix("system.")
        legal = [PRIMITIVES[keyword] for keyword in (*_ENUM_TYPES, *_CHARACTER_ENUM_TYPES)]
        underlying = next((each for each in legal if word in (each.keyword, each.name[7:].lower())), None)
        if underlying is None:
            complain("underlying", f"an enum cannot be a `{table.underlying}`", f"use one of {', '.join(_ENUM_TYPES)}")
        definition.fields = (Field("value__", underlying or INT),)

    def _fill_base(self, definition: TypeDef, text: str, names: Names, complain: ComplainOfType) -> None:
        try:
            base = parse_type(text, names, definition.parameters)
        except InputError as error:
            for problem in error.problems:
                complain("base", problem.message, problem.hint)
            return
        if _is_class(head(base), names):
            definition.base = base
        elif base is not OBJECT:
            complain("base", f"`{text}` is not a class that can be a base", "name a class, or remove `base`")

    def _fill_fields(self, owner: TypeDef, items: list[Any], names: Names, complain: ComplainOfType) -> bool:
        """Says whether every field could be read."""
        if len(items) > limits.EXPANDED_FIELDS:
            complain(
                "fields", f"it has more fields than the limit of {limits.EXPANDED_FIELDS:,}", "use an inline array"
            )
            return False
        fields: list[Field] = []
        statics: list[Field] = []
        taken: set[str] = set()
        complete, siblings = True, Siblings(items)
        for index, item in enumerate(items):
            try:
                for name, table, type in self._read_field(item, owner, siblings, names, complain, index):
                    if name in taken:
                        raise InputError.of(f"field `{name}` is declared twice", "rename one")
                    taken.add(name)
                    (statics if table.static else fields).append(_make_field(owner, name, table, type))
            except InputError as error:
                complete = False
                for problem in error.problems:
                    complain("", problem.message, problem.hint, index)
        owner.fields, owner.statics = tuple(fields), tuple(statics)
        return complete

    def _read_field(
        self,
        item: str | dict[str, Any],
        owner: TypeDef,
        siblings: Siblings,
        names: Names,
        complain: ComplainOfType,
        index: int,
    ) -> list[tuple[str, FieldTable, TypeRef]]:
        if isinstance(item, dict):
            table = _field_table(item, partial(complain, index=index))
            return [(table.name, table, parse_type(table.type, names, owner.parameters))]
        lead, _, last_word = item.rpartition(" ")
        is_reusable = last_word.isidentifier() and not owner.parameters
        if is_reusable and (known := self._declarations.get(lead)):
            return [(last_word, *known)]
        type, raw_tables, ends_in_its_name = parse_declaration(item, names, owner.parameters, siblings)
        for raw in raw_tables:
            owner.has_initializers |= raw.pop(INITIALIZED, False)
        tables = [_field_table(raw, partial(complain, index=index)) for raw in raw_tables]
        if is_reusable and ends_in_its_name:
            self._declarations[lead] = tables[0], type
        return [(table.name, table, type) for table in tables]


def _is_class(named: TypeRef, names: Names) -> bool:
    if isinstance(named, TypeDef):
        return named.kind == "class"
    return isinstance(named, Link) and not names.is_value_type(named)


def _set_options(definition: TypeDef, table: FieldsTable, default_layout: LayoutKind) -> None:
    definition.layout, definition.pack, definition.size = table.layout or default_layout, table.pack, table.size
    if table.charset and table.charset != "none":
        definition.charset = table.charset
    if table.opaque:
        definition.unknown_because = "its fields are not known"
    if table.composite or not table.runtime_marshalling:
        module = definition.module
        definition.module = replace(module, composite=table.composite, runtime_marshalling=table.runtime_marshalling)


def _finish_struct(definition: TypeDef, table: StructTable, complain: ComplainOfType) -> None:
    if definition.inline_array:
        if len(definition.fields) != 1:
            complain("inline_array", "an inline array has exactly one instance field", "wrap the fields in a struct")
        if definition.layout == "explicit":
            complain("inline_array", "an inline array cannot have explicit layout", "remove `layout`")
    if definition.size:
        mark_if_buffer(definition)
    elif not (definition.fields or table.layout or table.pack or table.charset):
        definition.size = 1  # as the compiler declares an empty struct that has no StructLayout


def _field_table(raw: dict[str, Any], complain: Complain) -> FieldTable:
    complaints = []

    def note(key: str, message: str, hint: str) -> None:
        complaints.append(key)
        complain(key, message, hint)

    table = read_table(raw, FieldTable, note)
    if table is None or complaints:
        raise AlreadyReported
    return table


def _make_field(owner: TypeDef, name: str, table: FieldTable, type: TypeRef) -> Field:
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
    return Field(name, type, table.offset, _marshal(name, table))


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


def _marshal(name: str, table: FieldTable) -> MarshalAs | None:
    kind, count = table.marshal, table.size_const
    if kind is None:
        if count is not None or table.array_sub_type is not None:
            hint = 'add marshal = "ByValArray" or "ByValTStr"'
            raise InputError.of(f"field `{name}` has a MarshalAs option but no `marshal`", hint)
        return None
    if kind == "ByValTStr" and count is None:
        raise InputError.of(f"field `{name}` is a ByValTStr with no length", "add size_const = N")
    if kind == "ByValArray" and count is None:
        count = 1  # as the compiler declares it
    return MarshalAs(kind, count, table.array_sub_type, table.safe_array_sub_type if kind == "SafeArray" else None)
