"""Reads an assembly's imports, its delegates' signatures and its constants."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from msgspec.structs import replace

from layoutcalc.model.methods import Argument, Constant, Import, Occasion, Signature, Strings, ruled_out_systems
from layoutcalc.model.types import CONVENTIONS, STRING, ByRef, CharSet, MarshalAs, TypeRef
from layoutcalc.sources.assembly.il import only_calls_base
from layoutcalc.sources.assembly.metadata import Table
from layoutcalc.sources.assembly.signatures import read_marshal

if TYPE_CHECKING:
    from layoutcalc.sources.assembly.reader import Assembly

_INTEROP = "System.Runtime.InteropServices."
_LIBRARY_IMPORT = f"{_INTEROP}LibraryImportAttribute"
_OS_PLATFORMS = [f"System.Runtime.Versioning.{each}OSPlatformAttribute" for each in ("Supported", "Unsupported")]
_STUB = re.compile(r"<(.+)>g____PInvoke\|(\d+)_\d+")
"""The local function through which a generated method calls C. The first number orders overloads."""
_EXACT_SPELLING, _PRESERVE_SIG, _IN, _OUT, _LITERAL = 0x1, 0x80, 0x1, 0x2, 0x40
_LAST_ERROR = 0x40
_CHARSETS: dict[int, CharSet] = {3: "unicode", 4: "auto"}
_CONVENTIONS = dict(enumerate(CONVENTIONS[:4], start=2))
"""By the values of CallingConvention."""
_STRINGS: dict[int, Strings] = {0: "custom", 1: "utf8", 2: "utf16"}
_STRING_KINDS = {b"Utf8": "LPUTF8Str", b"Ansi": "LPStr", b"Utf16": "LPWStr"}
_STRING_MARSHALLER = re.compile(rb"System\.Runtime\.InteropServices\.Marshalling\.(Utf8|Ansi|Utf16)StringMarshaller,")
_SIGNED_BY_ELEMENT_TYPE = {0x03: False, **{code: code % 2 == 0 for code in range(0x04, 0x0C)}}
_ON_FIELD, _ON_PARAMETER, _OF_METHOD = 0, 1, 1


class AssemblyMembers:
    """Types are known by their rows."""

    def __init__(self, assembly: "Assembly") -> None:
        self._assembly = assembly
        self._metadata = assembly.metadata
        self._ruled_out_by_type: dict[int, frozenset[str]] = {}

    @cached_property
    def imports(self) -> list[Import]:
        rows = self._metadata.rows(Table.ImplMap)
        calls = {member >> 1: (flags, name, scope) for flags, member, name, scope in rows if member & 1 == _OF_METHOD}
        wrappers = self._wrappers(calls)
        found = (self._import(method, wrappers.get(method), *call) for method, call in sorted(calls.items()))
        return [each for each in found if each]

    def invocation(self, row: int) -> Signature | None:
        if self._assembly.definition_at(row).base is None or row in self._assembly.parameters:
            return None
        invoke = next((each for each in self._assembly.methods(row) if self._name(each) == "Invoke"), None)
        if invoke is None:
            return None
        stated = self._assembly.attributes.on_type(row).get(f"{_INTEROP}UnmanagedFunctionPointerAttribute", b"")
        convention = _CONVENTIONS.get(int.from_bytes(stated[:4], "little"), "unmanaged")
        charset = _CHARSETS.get(_named_enum(stated, b"CharSet") or 0, "ansi")
        return replace(self._signature(invoke), convention=convention, charset=charset)

    def constants(self, row: int) -> list[Constant]:
        first, end = self._assembly.field_range(row)
        found = []
        for number, (flags, name, _) in enumerate(self._metadata.rows(Table.Field, first, end), first):
            code, blob = self._constant_rows.get(number, (0, 0)) if flags & _LITERAL else (0, 0)
            if code in _SIGNED_BY_ELEMENT_TYPE:
                data = self._metadata.blob(blob)
                value = int.from_bytes(data, "little", signed=_SIGNED_BY_ELEMENT_TYPE[code])
                found.append(Constant(self._metadata.string(name), value, len(data)))
        return found

    def has_marshaller(self, row: int) -> bool:
        return f"{_INTEROP}Marshalling.NativeMarshallingAttribute" in self._assembly.attributes.on_type(row)

    def runs_code(self, row: int, occasion: Occasion) -> bool:
        names = {each: self._name(each) for each in self._assembly.methods(row)}
        if occasion == "equality":
            return "op_Equality" in names.values() or "Equals" in names.values()
        for method in (each for each, name in names.items() if name == ".ctor"):
            address, _, _, _, signature, _ = self._metadata.row(Table.MethodDef, method)
            if address and self._metadata.blob(signature)[1:2] == b"\0":  # no parameters
                with self._assembly.open_file() as file:
                    return not only_calls_base(file, address)
        return self._assembly.definition_at(row).kind == "class"

    def _import(self, method: int, wrapper: int | None, flags: int, name: int, scope: int) -> Import | None:
        assembly, string = self._assembly, self._metadata.string
        library = string(self._metadata.row(Table.ModuleRef, scope)[0])
        if not library:  # C++/CLI calls the native code in its own file so
            return None
        stub, written = self._signature(method), wrapper or method
        convention = _CONVENTIONS.get(flags >> 8 & 7) or self._stated_convention(method)
        signature = replace(stub, convention=convention, charset=_CHARSETS.get((flags >> 1 & 3) + 1, "ansi"))
        generated = assembly.attributes.on_method(written).get(_LIBRARY_IMPORT)
        if wrapper:
            *parameters, result = map(_with_stub, _arguments(self._signature(wrapper)), _arguments(stub))
            signature = replace(signature, parameters=parameters, result=result)
        return Import(
            assembly.type_names[self._assembly.owner_of(method)],
            _as_written(self._name(written)),
            library,
            string(name),
            signature,
            assembly.module,
            assembly.origin,
            exact_spelling=bool(flags & _EXACT_SPELLING),
            preserves_signature=bool(self._metadata.row(Table.MethodDef, method)[1] & _PRESERVE_SIG),
            sets_last_error=bool(flags & _LAST_ERROR),
            is_generated=bool(wrapper),
            strings=_strings(generated) if generated else None,
            never_on=self._ruled_out(written, of_type=False) | self._ruled_out_within(self._assembly.owner_of(method)),
        )

    def _ruled_out(self, row: int, of_type: bool) -> frozenset[str]:
        return ruled_out_systems(*(self._assembly.attributes.texts(each, row, of_type) for each in _OS_PLATFORMS))

    def _ruled_out_within(self, row: int) -> frozenset[str]:
        if row not in self._ruled_out_by_type:
            outer = self._assembly.rows_by_name.get(self._assembly.type_names[row].rpartition("+")[0])
            around = self._ruled_out_within(outer) if outer else frozenset()
            self._ruled_out_by_type[row] = self._ruled_out(row, of_type=True) | around
        return self._ruled_out_by_type[row]

    def _stated_convention(self, method: int) -> str:
        stated = self._assembly.attributes.on_method(method).get(f"{_INTEROP}UnmanagedCallConvAttribute", b"")
        return next((each for each in CONVENTIONS if f".CallConv{each.title()}".encode() in stated), "unmanaged")

    def _wrappers(self, calls: dict[int, tuple[int, int, int]]) -> dict[int, int]:
        """For each generated stub, the LibraryImport that it serves."""
        stubs: dict[tuple[int, str], list[tuple[int, int]]] = {}
        for method in calls:
            if found := _STUB.fullmatch(self._name(method)):
                stubs.setdefault((self._assembly.owner_of(method), found[1]), []).append((int(found[2]), method))
        written: dict[tuple[int, str], list[int]] = {}
        for owner in {owner for owner, _ in stubs}:
            for method in self._assembly.methods(owner):
                key = (owner, self._name(method))
                if (
                    key in stubs
                    and method not in calls
                    and _LIBRARY_IMPORT in self._assembly.attributes.on_method(method)
                ):
                    written.setdefault(key, []).append(method)
        return {
            stub: method
            for key, overloads in stubs.items()
            if len(overloads) == len(written.get(key, ()))
            for (_, stub), method in zip(sorted(overloads), written[key])
        }

    def _signature(self, method: int) -> Signature:
        metadata = self._metadata
        *_, blob, first = metadata.row(Table.MethodDef, method)
        end = metadata.row(Table.MethodDef, method + 1)[5] if method < metadata.count(Table.MethodDef) else None
        described = {row[1]: (number, row) for number, row in enumerate(metadata.rows(Table.Param, first, end), first)}
        pointer = self._assembly.signature(blob, 0).method()
        *parameters, result = pointer.signature
        arguments = [self._argument(each, described.get(at)) for at, each in enumerate([result, *parameters])]
        return Signature(arguments[1:], arguments[0], has_arglist=pointer.convention == "vararg")

    def _argument(self, type: TypeRef, described: tuple[int, Sequence[int]] | None) -> Argument:
        if described is None:
            return Argument("", type)
        number, (flags, _, name) = described
        using = self._assembly.attributes.on_parameter(number).get(f"{_INTEROP}Marshalling.MarshalUsingAttribute", b"")
        built_in = _string_marshaller(using) if type is STRING or type == ByRef(STRING) else None
        return Argument(
            self._metadata.string(name),
            type,
            MarshalAs(built_in) if built_in else self._marshal(number),
            is_out=flags & (_IN | _OUT) == _OUT,
            is_in=flags & (_IN | _OUT) == _IN,
            has_marshaller=_names_a_type(using) and not built_in,
        )

    def _marshal(self, parameter: int) -> MarshalAs | None:
        blob = self._marshal_rows.get(parameter)
        return None if blob is None else read_marshal(self._metadata.blob(blob))

    def _name(self, method: int) -> str:
        return self._metadata.string(self._metadata.row(Table.MethodDef, method)[3])

    @cached_property
    def _marshal_rows(self) -> dict[int, int]:
        rows = self._metadata.rows(Table.FieldMarshal)
        return {owner >> 1: blob for owner, blob in rows if owner & 1 == _ON_PARAMETER}

    @cached_property
    def _constant_rows(self) -> dict[int, tuple[int, int]]:
        rows = self._metadata.rows(Table.Constant)
        return {owner >> 2: (code & 0xFF, blob) for code, owner, blob in rows if owner & 3 == _ON_FIELD}


def _as_written(method: str) -> str:
    """A local function `f` is compiled as `<Outer>g__f|0_0`."""
    found = _STUB.fullmatch(method) or re.search(r">g__(.+)\|", method)
    return found[1] if found else method


def _arguments(signature: Signature) -> Iterator[Argument]:
    yield from signature.parameters
    yield signature.result


def _with_stub(written: Argument, in_stub: Argument) -> Argument:
    return replace(written, stub_type=in_stub.type)


def _names_a_type(arguments: bytes) -> bool:
    """MarshalUsing starts with the name of a marshaller or, without one, with a small 16-bit count."""
    return arguments[1:2] not in (b"", b"\0")


def _string_marshaller(arguments: bytes) -> str | None:
    """The MarshalAs that does the same, if an attribute names one of the framework's."""
    found = _STRING_MARSHALLER.search(arguments)
    return _STRING_KINDS[found[1]] if found else None


def _strings(arguments: bytes) -> Strings | None:
    if b"StringMarshallingCustomType" in arguments:
        kind = _string_marshaller(arguments)
        return "custom" if kind is None else "utf16" if kind == "LPWStr" else "utf8"
    value = _named_enum(arguments, b"StringMarshalling")
    return None if value is None else _STRINGS.get(value)


def _named_enum(arguments: bytes, name: bytes) -> int | None:
    """A named argument is the length of its name, the name, and its value."""
    _, found, rest = arguments.rpartition(bytes([len(name)]) + name)
    return int.from_bytes(rest[:4], "little") if found else None
