"""Compiled expressions, and C#'s conversions between their types."""

from collections.abc import Callable
from typing import Any, TypeGuard

from msgspec import Struct

from layoutcalc.heap.sizes import HeapSizes
from layoutcalc.model.errors import InputError
from layoutcalc.model.names import short_name
from layoutcalc.model.types import BOOL, CHAR, INT, OBJECT, VOID, Array, Primitive, TypeRef, is_nullable, resolve
from layoutcalc.simulator.machine import Machine
from layoutcalc.simulator.memory import Cell, HeapObject, Record, Thrown
from layoutcalc.simulator.numbers import ARITHMETIC_TYPES, NUMBERS, Numbers

Run = Callable[[Machine], Any]


class Code(Struct):
    type: TypeRef | None
    """None for `null`."""
    run: Run
    place: Callable[[Machine], Cell] | None = None
    """Set when it can be assigned to, or passed by `ref`."""
    literal: str | None = None
    integer: int | None = None
    """The value of an integer constant."""
    is_statement: bool = False
    parts: "list[Code] | None" = None
    """The operands of a string concatenation."""


def constant(type: TypeRef | None, value: object) -> Code:
    return Code(type, lambda _: value, integer=value if type is INT and isinstance(value, int) else None)


def variable(type: TypeRef, place: Callable[[Machine], Cell]) -> Code:
    return Code(type, lambda machine: place(machine).value, place)


def not_null(value: Any) -> Any:
    if value is None:
        raise Thrown("NullReferenceException", "the reference is null")
    return value


def name_of(type: TypeRef | None) -> str:
    return "null" if type is None else short_name(type)


def printable(text: str) -> str:
    """A .NET string may hold half a surrogate pair, which UTF-8 cannot."""
    return text.encode(errors="backslashreplace").decode()


def shown(type: TypeRef | None, value: Any) -> str:
    """A value as C# would write it; an object by its number."""
    if isinstance(value, HeapObject):
        return f"#{value.number}"
    if value is None or isinstance(value, Record):
        return "null" if value is None else "{...}"
    if type is BOOL or type is CHAR:
        return str(bool(value)).lower() if type is BOOL else repr(chr(value))
    return str(value)


class TypeRules:
    def __init__(self, sizes: HeapSizes) -> None:
        self.sizes = sizes
        self.numbers = Numbers(sizes.pointer)

    def is_reference(self, type: TypeRef | None) -> bool:
        return type is None or (type is not VOID and self.sizes.value(type).kind == "reference")

    def is_number(self, type: TypeRef | None) -> TypeGuard[Primitive]:
        return type in NUMBERS

    def underlying(self, type: TypeRef | None) -> TypeRef | None:
        """An enum's integer type; any other type as it is."""
        resolved = None if type is None else resolve(type, self.sizes.platform)
        return resolved.definition.fields[0].type if resolved and resolved.definition.kind == "enum" else type

    def common_number(self, one: Code, two: Code) -> Primitive | None:
        """The type that an operator works in."""
        if not (self.is_number(one.type) and self.is_number(two.type)):
            return None
        converts = self.numbers.converts
        for type in ARITHMETIC_TYPES:
            if converts(one.type, type, one.integer) and converts(two.type, type, two.integer):
                is_float_by_default = type.keyword == "float" and type not in (one.type, two.type)
                return None if is_float_by_default else type
        return None

    def is_a(self, type: TypeRef, wanted: TypeRef) -> bool:
        """A spec does not list a type's interfaces, so any object passes for one."""
        resolved = resolve(wanted, self.sizes.platform)
        if type == wanted or wanted is OBJECT or (resolved and resolved.definition.kind == "interface"):
            return True
        if isinstance(type, Array) and isinstance(wanted, Array):
            return self.is_reference(type.element) and self.is_a(type.element, wanted.element)
        own = resolve(type, self.sizes.platform)
        base = self.sizes.layout(type).base if own and own.definition.kind == "class" else None
        return base is not None and self.is_a(base.type, wanted)

    def convert(self, code: Code, wanted: TypeRef, is_cast: bool = False) -> Run:
        """Implicitly or, with `is_cast`, as a cast does. A struct is copied, and a value type is boxed or unboxed."""
        type, run = code.type, code.run
        if type == wanted and type is not VOID:
            return (lambda machine: machine.copy(wanted, run(machine))) if self._is_struct(wanted) else run
        number, wanted_number = self.underlying(type), self.underlying(wanted)
        if self.is_number(number) and self.is_number(wanted_number):
            are_plain = number is type and wanted_number is wanted
            if not (is_cast or (are_plain and self.numbers.converts(number, wanted_number, code.integer))):
                raise _needs_cast(type, wanted)
            return lambda machine: self.numbers.fit(wanted_number, run(machine))
        if is_nullable(wanted):
            raise unsupported("converting to a Nullable")
        if self.is_reference(wanted) and type is not VOID:
            if type is None or (self.is_reference(type) and self.is_a(type, wanted)):
                return run
            if self.is_a(type, wanted):
                return self._boxing(type, run)
        if type is not None and self.is_reference(type) and self.is_a(wanted, type):
            if not is_cast:
                raise _needs_cast(type, wanted)
            return lambda machine: self._cast(machine, run(machine), wanted)
        raise InputError.of(f"{name_of(type)} cannot be converted to {name_of(wanted)}")

    def _is_struct(self, type: TypeRef) -> bool:
        return self.sizes.value(type).kind == "struct"

    def _boxing(self, type: TypeRef, run: Run) -> Run:
        if is_nullable(type):
            raise unsupported("boxing a Nullable")
        self.sizes.box(type)  # refuses a ref struct
        return lambda machine: machine.box(type, run(machine))

    def _cast(self, machine: Machine, value: HeapObject | None, wanted: TypeRef) -> Any:
        if self.is_reference(wanted):
            if value is None or self.is_a(value.type, wanted):
                return value
        elif self.underlying(not_null(value).type) == self.underlying(wanted) and value:
            machine.tell(f"copies the value out of box #{value.number}")
            return machine.copy(wanted, value.cells[0].value)
        raise Thrown(
            "InvalidCastException", f"#{not_null(value).number} is {not_null(value).label}, not {name_of(wanted)}"
        )


def unsupported(what: str) -> InputError:
    return InputError.of(f"{what} is not supported in scenarios", "docs/heap.md lists what a step can use")


def _needs_cast(type: TypeRef | None, wanted: TypeRef) -> InputError:
    return InputError.of(f"{name_of(type)} becomes {name_of(wanted)} only by a cast", f"write ({name_of(wanted)})")
