"""The generics that an assembly's signatures and method bodies name."""

import re
from collections.abc import Collection, Container, Hashable, Iterator, Sequence
from functools import cache, cached_property
from typing import NamedTuple

from layoutcalc.model.names import short_name
from layoutcalc.model.types import Link, Parameter, Primitive, TypeRef
from layoutcalc.model.uses import Call, Use
from layoutcalc.sources.assembly.il import Body, body_at, tokens_in
from layoutcalc.sources.assembly.metadata import TYPE_SPEC, Table, compressed
from layoutcalc.sources.assembly.overriding import Overriding, slot_of
from layoutcalc.sources.assembly.reader import Assembly
from layoutcalc.sources.assembly.signatures import ANY_ARITY

_GENERIC_INSTANCE = 0x15
_IN_TYPE_DEF, _IN_TYPE_REF, _IN_TYPE_SPEC = 0, 1, 4
_TYPE_SPEC_TOKEN = Table.TypeSpec << 24
_WITHOUT_PARTS = {Link, Primitive, Parameter}
_CODE_KIND = 0x03
_SIGNATURE_COLUMNS = {
    Table.Field: 2,
    Table.MethodDef: 4,
    Table.StandAloneSig: 0,
    Table.TypeSpec: 0,
    Table.MethodSpec: 1,
}
_TABLES_WITH_GENERICS = {
    int(each): each for each in (Table.MemberRef, Table.MethodSpec, Table.TypeSpec, Table.StandAloneSig)
}
_INDEX = rb"(?:[\x00-\x7f]|[\x80-\xbf].|[\xc0-\xdf]...)"
# Each of these sieves lets through all that it should, and now and then a number that only looks like what it seeks.
_TYPE_INDEX = re.compile(rb"[\x11\x12](?=(%s))" % _INDEX, re.DOTALL)
_PARAMETER = re.compile(rb"[\x13\x1e]")
_MAY_BE_CLOSED = re.compile(rb"\x15(?=[\x11\x12]%s.[^\x13\x1e])" % _INDEX, re.DOTALL)
"""A generic whose first argument is no parameter."""


class MethodName(NamedTuple):
    """A method as another assembly, or a closed form of its class, names it."""

    name: str
    signature: str


class Uses:
    def __init__(self, assembly: Assembly, overriding: Overriding, slots: Container[str]) -> None:
        self._assembly = assembly
        self._metadata = assembly.metadata
        self._own, self._slots = assembly.own_types, slots
        self._generic_methods, self._interfaces = overriding.generic_methods, overriding.interfaces
        self._signatures = self._metadata.column(Table.MethodDef, 4)
        self._is_followed = cache(self._may_run_own_code)
        self._named_by = cache(self._read_token)
        self._open_generics_in = cache(self._read_open_generics)
        self._callee = cache(self._read_callee)
        self._within: dict[tuple[int, Hashable], Sequence[Use]] = {}

    def anywhere(self) -> Collection[Use]:
        """No body needs reading for these: whatever one names is a row of a table."""
        metadata = self._metadata
        signatures = {table: set(metadata.column(table, column)) for table, column in _SIGNATURE_COLUMNS.items()}
        generics = metadata.blobs_with(_MAY_BE_CLOSED, set[int]().union(*signatures.values()))
        # Most close the framework's generics over the framework's types, and are not worth reading.
        is_own = cache(lambda index: compressed(index, 0)[0] in self._own)
        worth_reading = {blob for blob, data in generics.items() if any(map(is_own, _TYPE_INDEX.findall(data)))}
        uses: list[Use] = []
        for table, blobs in signatures.items():
            for blob in sorted(blobs & worth_reading):
                uses += self._generics_in(table, blob, ANY_ARITY)
        for method, blob in metadata.rows(Table.MethodSpec):
            if self._is_followed(method) and not _PARAMETER.match(metadata.blob(blob), 2):
                uses.append(self._call(method, blob, ANY_ARITY))
        return dict.fromkeys(uses)

    def _may_run_own_code(self, method: int) -> bool:
        """Even a method of the framework's may, if an input overrides it."""
        if method & 1:
            parent, name, signature = self._metadata.row(Table.MemberRef, method >> 1)
            may_be_own = parent & 7 != _IN_TYPE_REF or parent >> 3 << 2 | _IN_TYPE_REF in self._own
        else:
            _, _, _, name, signature, _ = self._metadata.row(Table.MethodDef, method >> 1)
            may_be_own = self._assembly.owner_of(method >> 1) << 2 in self._own
        return may_be_own or slot_of(self._metadata, name, signature) in self._slots

    def within(self, row: int, method: Hashable) -> Sequence[Use]:
        if (row, method) not in self._within:
            uses = self._in_type(row) if method is None else self._in_methods(row, list(self._called(row, method)))
            self._within[row, method] = list(dict.fromkeys(uses))
        return self._within[row, method]

    def _in_type(self, row: int) -> list[Use]:
        assembly, arity = self._assembly, self._arity(row)
        uses: list[Use] = list(filter(None, [assembly.definition_at(row).base]))
        for _, _, blob in self._metadata.rows(Table.Field, *assembly.field_range(row)):
            uses += self._open_generics_in(Table.Field, blob, arity)
        for interface in self._interfaces.get(row, ()):  # whose default methods run as if they were the type's
            uses += self._named_by(_TYPE_SPEC_TOKEN | interface >> 2, arity) if interface & 3 == TYPE_SPEC else ()
        methods = [each for each in assembly.methods(row) if each not in self._generic_methods]
        return uses + self._in_methods(row, methods)

    def _in_methods(self, row: int, methods: Sequence[int]) -> list[Use]:
        arity = self._arity(row)
        uses: list[Use] = []
        for method in methods:
            uses += self._open_generics_in(Table.MethodDef, self._signatures[method - 1], arity)
        for token in sorted(tokens_in(filter(None, map(self._generic_code.get, methods)))):
            if token >> 24 in _TABLES_WITH_GENERICS:
                uses += self._named_by(token, arity)
        return uses

    @cached_property
    def _generic_code(self) -> dict[int, Body]:
        """The body of each method that may be followed, all at once, so that the file opens once."""
        assembly = self._assembly
        methods = [method for method, row in self._generic_methods.items() if row << 2 in self._own]
        for row in assembly.parameters:
            methods += assembly.methods(row) if row << 2 in self._own else ()
        addresses, kinds = (self._metadata.column(Table.MethodDef, index) for index in (0, 1))
        with assembly.open_file() as file:
            return {
                each: body_at(file, addresses[each - 1])
                for each in methods
                if addresses[each - 1] and not kinds[each - 1] & _CODE_KIND
            }

    def _read_token(self, token: int, arity: int) -> Sequence[Use]:
        table = _TABLES_WITH_GENERICS[token >> 24]
        row = self._metadata.row(table, token & 0xFF_FFFF)
        if table is Table.MemberRef:
            return self._named_by(_TYPE_SPEC_TOKEN | row[0] >> 3, arity) if row[0] & 7 == _IN_TYPE_SPEC else ()
        if table is Table.MethodSpec and self._is_followed(row[0]):
            return [self._call(row[0], row[1], arity)]
        return self._open_generics_in(table, row[-1], arity)

    def _read_open_generics(self, table: Table, blob: int, arity: int) -> Sequence[TypeRef]:
        """A signature that names no parameter has nothing that `anywhere` lacks."""
        data = self._metadata.blob(blob)
        return self._generics_in(table, blob, arity) if _GENERIC_INSTANCE in data and _PARAMETER.search(data) else ()

    def _generics_in(self, table: Table, blob: int, arity: int) -> Sequence[TypeRef]:
        reader = self._assembly.signature(blob, arity, in_method=True)
        if table is Table.TypeSpec:
            return [reader.type()]
        return [type for type in reader.types() if type.__class__ not in _WITHOUT_PARTS]

    def _call(self, method: int, blob: int, arity: int) -> Call:
        owner, key, slot = self._callee(method, arity)
        return Call(owner, key, tuple(self._assembly.signature(blob, arity, in_method=True).types()), slot)

    def _read_callee(self, method: int, arity: int) -> tuple[TypeRef, Hashable, str]:
        assembly = self._assembly
        if not method & 1:
            _, _, _, name, signature, _ = self._metadata.row(Table.MethodDef, method >> 1)
            return (
                assembly.named(assembly.owner_of(method >> 1) << 2, False),
                method >> 1,
                slot_of(self._metadata, name, signature),
            )
        parent, name, signature = self._metadata.row(Table.MemberRef, method >> 1)
        if parent & 7 == _IN_TYPE_SPEC:
            type = assembly.signature(self._metadata.row(Table.TypeSpec, parent >> 3)[0], arity, in_method=True).type()
        elif parent & 7 in (_IN_TYPE_DEF, _IN_TYPE_REF):
            type = assembly.named(parent >> 3 << 2 | parent & 7, False)
        else:
            type = assembly.named(1 << 2, True)  # a global method, which no generic type holds
        return type, _Reference(self, name, signature), slot_of(self._metadata, name, signature)

    def method_name(self, name: int, signature: int) -> MethodName:
        """Assemblies number types differently, so signatures are compared as text."""
        spelled = short_name(self._assembly.signature(signature, ANY_ARITY).method())
        return MethodName(self._metadata.string(name), spelled)

    def _called(self, row: int, method: Hashable) -> Iterator[int]:
        if isinstance(method, int):
            yield method
        elif isinstance(method, _Reference):
            wanted = method.resolved()
            for number in filter(self._generic_methods.__contains__, self._assembly.methods(row)):
                if self.method_name(*self._metadata.row(Table.MethodDef, number)[3:5]) == wanted:
                    yield number

    def _arity(self, row: int) -> int:
        return len(self._assembly.parameters.get(row, ()))


class _Reference(NamedTuple):
    """A MemberRef's method. Most are the framework's, which is not followed, so their signatures are left unread."""

    uses: Uses
    name: int
    signature: int

    def resolved(self) -> MethodName:
        return self.uses.method_name(self.name, self.signature)
