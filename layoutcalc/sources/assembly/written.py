"""What an assembly still tells of its source: modifiers, positional parameters, and the method behind a closure."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from msgspec.structs import replace

from layoutcalc.model.generated import closure_number, declaring_type, source_name
from layoutcalc.model.names import field_name, short_name
from layoutcalc.model.types import Field, TypeDef, TypeRef
from layoutcalc.model.written import Wording, Written
from layoutcalc.sources.assembly.attributes import first_string
from layoutcalc.sources.assembly.definitions import SERVICES
from layoutcalc.sources.assembly.metadata import Table, compressed
from layoutcalc.sources.assembly.reader import Assembly
from layoutcalc.sources.assembly.signatures import ANY_ARITY

_ACCESS = ("private", "private", "private protected", "internal", "protected", "protected internal", "public", "public")
_TYPE_ACCESS = (
    "internal", "public", "public", "private", "protected", "internal", "private protected", "protected internal",
)  # fmt: skip
_ACCESS_BITS, _READ_ONLY, _ABSTRACT, _SEALED = 0x07, 0x20, 0x80, 0x100
_FINAL, _VIRTUAL, _NEW_SLOT = 0x20, 0x40, 0x100
_OVERRIDING = {_VIRTUAL | _NEW_SLOT: " virtual", _VIRTUAL: " override", _VIRTUAL | _FINAL: " sealed override"}
_GENERATED = "System.CodeDom.Compiler.GeneratedCodeAttribute"
_TUPLE_NAMES = f"{SERVICES}TupleElementNamesAttribute"
_UNMANAGED_POINTER = re.compile(rb"\x06\x1b[\x01-\x04\x09]")
"""A field, static or not, that is a function pointer with a native calling convention."""
_INTEROP = "System.Runtime.InteropServices."
_NULL, _COM_IMPORT, _GENERIC_METHOD = 0xFF, 0x1000, 0x10
_HAS_A_BODY = " /* its body, as before */"
_REQUIRED_MODIFIER = b"\x1f"
"""In a signature it marks a field as `volatile`, and a setter as `init`."""
_NUMBERED_METHOD = re.compile(r"<(.+)>(?:b__|g__[^|]+\|)(?:(\d+)_)?\d+")


class _Method(NamedTuple):
    name: str
    flags: int
    signature: int
    row: int


class SourceFacts:
    def __init__(self, assembly: Assembly) -> None:
        self._assembly = assembly
        self._metadata = assembly.metadata
        self._written: dict[TypeDef, Written] = {}

    def written(self, definition: TypeDef) -> Written:
        if definition not in self._written:
            row = self._assembly.rows_by_name[definition.name]
            methods = list(self._methods(row))
            is_record = any(each.name == "PrintMembers" for each in methods)
            wordings = dict(self._wordings(row, {each.name: each for each in methods}))
            self._written[definition] = Written(
                self._type_modifiers(definition, row) + " record" * is_record,
                self._positional_parameters(definition, methods, is_record),
                {
                    field.name: replace(wordings[field.name], type=self._with_item_names(field, definition, row))
                    for field in definition.fields
                },
            )
        return self._written[definition]

    def generator_of(self, name: str) -> str | None:
        """The attribute on a class may be for one generated part of it, so only an outer struct's counts."""
        generated = self._generated.get(self._assembly.rows_by_name[name])
        if generated is not None:
            return first_string(generated) or "a tool"
        outer = name.rpartition("+")[0]
        is_in_struct = (
            self._generated and outer in self._assembly.names and self._assembly.definition(outer).is_value_type
        )
        return self.generator_of(outer) if is_in_struct else None

    def native_signatures(self) -> Iterator[TypeRef]:
        """Those of exports, of function pointers and the delegates for them, and of the methods of COM interfaces."""
        assembly, attributes = self._assembly, self._assembly.attributes
        holders = [row for row, type in enumerate(assembly.type_rows, 1) if type[0] & _COM_IMPORT]
        for name in ("UnmanagedFunctionPointerAttribute", "Marshalling.GeneratedComInterfaceAttribute"):
            holders += attributes.types_with(_INTEROP + name)
        methods = [each.row for row in holders if row not in assembly.parameters for each in self._methods(row)]
        for method in (*methods, *attributes.methods_with(f"{_INTEROP}UnmanagedCallersOnlyAttribute")):
            blob = self._metadata.row(Table.MethodDef, method)[4]
            if not self._metadata.blob(blob)[0] & _GENERIC_METHOD:
                yield assembly.signature(blob, 0).method()
        for blob in sorted(self._metadata.blobs_with(_UNMANAGED_POINTER, self._metadata.column(Table.Field, 2))):
            if _UNMANAGED_POINTER.match(self._metadata.blob(blob)):
                yield assembly.signature(blob, ANY_ARITY).field()

    def closure_method(self, name: str) -> str | None:
        return self._closure_methods.get(_closure_key(name))

    def _type_modifiers(self, definition: TypeDef, row: int) -> str:
        flags = self._assembly.type_rows[row - 1][0]
        words = _TYPE_ACCESS[flags & _ACCESS_BITS]
        if definition.kind == "class":
            return words + " abstract" * bool(flags & _ABSTRACT) + " sealed" * bool(flags & _SEALED)
        return words + " readonly" * (f"{SERVICES}IsReadOnlyAttribute" in self._assembly.attributes.on_type(row))

    def _methods(self, row: int) -> Iterator[_Method]:
        for number in self._assembly.methods(row):
            _, _, flags, name, signature, _ = self._metadata.row(Table.MethodDef, number)
            yield _Method(self._metadata.string(name), flags, signature, number)

    def _parameters(self, method: _Method) -> tuple[str, ...]:
        metadata = self._metadata
        is_last = method.row == metadata.count(Table.MethodDef)
        end = None if is_last else metadata.row(Table.MethodDef, method.row + 1)[5]
        rows = metadata.rows(Table.Param, metadata.row(Table.MethodDef, method.row)[5], end)
        return tuple(metadata.string(name) for _, position, name in rows if position)

    def _positional_parameters(self, definition: TypeDef, methods: list[_Method], is_record: bool) -> tuple[str, ...]:
        """A record's are those of its Deconstruct. A primary constructor is the one that has every captured name."""
        captured = {field_name(each.name) for each in definition.fields if each.name.endswith(">P")}
        if not (captured or is_record):
            return ()
        constructors = [self._parameters(each) for each in methods if each.name == ".ctor"]
        if is_record:
            taken_apart = [self._parameters(each) for each in methods if each.name == "Deconstruct"]
            return next((each for each in constructors if each in taken_apart), ())
        return next((each for each in constructors if captured <= set(each)), ())

    def _wordings(self, row: int, methods: dict[str, _Method]) -> Iterator[tuple[str, Wording]]:
        fields = self._metadata.rows(Table.Field, *self._assembly.field_range(row))
        for flags, name_at, signature in fields:
            name = self._metadata.string(name_at)
            interface, dot, member = field_name(name).rpartition(".")
            getter, setter, adder = (methods.get(f"{interface}{dot}{kind}_{member}") for kind in ("get", "set", "add"))
            if getter and name.endswith("k__BackingField"):
                yield name, self._property(getter, setter)
            elif adder:
                yield name, Wording(f"{_member_modifiers(adder, adder.flags & _ACCESS_BITS)} event")
            else:
                is_volatile = self._metadata.blob(signature)[1:2] == _REQUIRED_MODIFIER
                modifier = " readonly" if flags & _READ_ONLY else " volatile" * is_volatile
                yield name, Wording(_ACCESS[flags & _ACCESS_BITS] + modifier)

    def _with_item_names(self, field: Field, holder: TypeDef, row: int) -> str:
        """A type that has tuples, with the names of their items. An attribute lists them, an outer tuple's first."""
        spelled = short_name(field.type, holder.parameters)
        if "(" not in spelled:
            return ""
        first, end = self._assembly.field_range(row)
        names = [self._metadata.string(each[1]) for each in self._metadata.rows(Table.Field, first, end)]
        listed = self._assembly.attributes.on_field(first + names.index(field.name)).get(_TUPLE_NAMES)
        return _name_items(spelled, _strings(listed)) if listed else ""

    def _property(self, getter: _Method, setter: _Method | None) -> Wording:
        accessors = {"get": getter}
        if setter:
            is_init = self._metadata.blob(setter.signature)[2:3] == _REQUIRED_MODIFIER
            accessors["init" if is_init else "set"] = setter
        widest = max(each.flags & _ACCESS_BITS for each in accessors.values())
        words = []
        for word, method in accessors.items():
            access = method.flags & _ACCESS_BITS
            is_automatic = f"{SERVICES}CompilerGeneratedAttribute" in self._assembly.attributes.on_method(method.row)
            words.append(f"{_ACCESS[access]} " * (access != widest) + word + (";" if is_automatic else _HAS_A_BODY))
        return Wording("" if "." in getter.name else _member_modifiers(getter, widest), f"{{ {' '.join(words)} }}")

    @cached_property
    def _generated(self) -> dict[int, bytes]:
        return self._assembly.attributes.types_with(_GENERATED)

    @cached_property
    def _closure_methods(self) -> dict[tuple[str, int | None], str]:
        """A closure's name has only a number. Its own lambdas have the name, or local functions of that number do."""
        closures = [name for name in self._assembly.names if closure_number(name) is not None]
        found: dict[tuple[str, int | None], str] = {}
        for holder in dict.fromkeys([*closures, *map(declaring_type, closures)]):
            for method in self._methods(row) if (row := self._assembly.rows_by_name.get(holder)) else ():
                if named := _NUMBERED_METHOD.fullmatch(method.name):
                    key = (holder, int(named[2])) if named[2] else _closure_key(holder)
                    found.setdefault(key, source_name(named[1]))
        return found


def _strings(array: bytes) -> list[str]:
    found, at = [], 4
    for _ in range(int.from_bytes(array[:4], "little")):
        length, at = (0, at + 1) if array[at] == _NULL else compressed(array, at)
        found.append(array[at : at + length].decode())
        at += length
    return found


def _name_items(spelled: str, names: list[str]) -> str:
    ends: list[list[int]] = []  # of each tuple's items
    enclosing: list[list[int]] = []
    for at, mark in enumerate(spelled):
        if mark in "(<[":
            enclosing.append([])
            ends += enclosing[-1:] * (mark == "(")
        elif mark in ",)>]":
            (enclosing[-1] if mark == "," else enclosing.pop()).append(at)
    places = [at for each in ends for at in each]
    for at, name in sorted(zip(places, names), reverse=True) if len(places) == len(names) else ():
        spelled = spelled[:at] + f" {name}".rstrip() + spelled[at:]
    return spelled


def _member_modifiers(accessor: _Method, access: int) -> str:
    slot = accessor.flags & (_VIRTUAL | _NEW_SLOT | _FINAL)
    return _ACCESS[access] + _OVERRIDING.get(slot, "")


def _closure_key(name: str) -> tuple[str, int | None]:
    return declaring_type(name), closure_number(name)
