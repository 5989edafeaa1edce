"""Compiled expressions, and C#'s conversions between their types."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from msgspec import Struct

from layoutcalc.heap.sizes import HeapSizes
from layoutcalc.model.errors import InputError
from layoutcalc.model.names import short_name
from layoutcalc.model.types import BOOL, CHAR, PRIMITIVES, STRING, VOID, Primitive, TypeRef, is_nullable
from layoutcalc.simulator.kinship import Kinship
from layoutcalc.simulator.machine import Machine
from layoutcalc.simulator.memory import Cell, HeapObject, Record, Thrown
from layoutcalc.simulator.numbers import NATIVE, Numbers
from layoutcalc.simulator.parsing import unsupported
from layoutcalc.syntax import arithmetic
from layoutcalc.syntax.arithmetic import Constant

Run = Callable[[Machine], Any]
Place = Callable[[Machine], Callable[[], Cell]]
"""Works out which variable is meant, and gives the checks for null and bounds to run later.

An assignment runs its right side between the two.
"""


class Code(Struct, eq=False):
    type: TypeRef | None
    """None for `null`."""
    run: Run
    place: Place | None = None
    """Set when it can be assigned to, or passed by `ref`."""
    constant: Constant | None = None
    parts: "list[Code] | None" = None
    """The operands of a string concatenation."""

    @property
    def operand(self) -> Constant:
        """What the compiler knows of it, when it picks an operator or a conversion."""
        if isinstance(self.type, Primitive):
            return self.constant or Constant(self.type.keyword, None)
        return Constant(name_of(self.type), None)

    @property
    def is_number(self) -> bool:
        return isinstance(self.type, Primitive) and self.operand.is_number


def constant(known: Constant, type: TypeRef | None = None) -> Code:
    """`type` is given for an enum, and for a null that has one."""
    value = known.value
    if isinstance(value, str):
        return Code(STRING, lambda machine: machine.literal(value), constant=known)
    return Code(type if value is None else type or PRIMITIVES[known.type], lambda _: value, constant=known)


def folded(work_out: Callable[[bool], Constant], checked: bool, *types: str) -> Constant | None:
    """A native integer is a constant only while it is the same on every processor; otherwise it is left to run."""
    if not any(type in NATIVE for type in types):
        return work_out(checked)
    with suppress(InputError):
        return work_out(True)
    return None


def variable(type: TypeRef, cell: Callable[[Machine], Cell]) -> Code:
    """One that is always there: a local or a static."""

    def place(machine: Machine) -> Callable[[], Cell]:
        found = cell(machine)
        return lambda: found

    return Code(type, lambda machine: cell(machine).value, place)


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
        self.kinship = Kinship(sizes)

    def is_reference(self, type: TypeRef | None) -> bool:
        return type is None or (type is not VOID and self.kinship.is_reference(type))

    def convert(self, code: Code, wanted: TypeRef) -> Run:
        """Implicitly. A struct is copied, and a value type is boxed."""
        type, run = code.type, code.run
        if type == wanted and type is not VOID:
            is_struct = self.sizes.value(wanted).kind == "struct"
            return (lambda machine: machine.copy(wanted, run(machine))) if is_struct else run
        if (number := self._number(wanted)) and self._number(type):
            is_zero = code.is_number and code.constant is not None and code.constant.value == 0
            is_enum = not isinstance(wanted, Primitive)
            if not (is_zero if is_enum else code.is_number and arithmetic.converts(code.operand, number)):
                raise _needs_cast(type, wanted)
            return self.cast(code, wanted, False).run
        if is_nullable(wanted):
            raise unsupported("converting to a Nullable")
        if self.is_reference(wanted) and type is not VOID:
            if type is None:
                return run
            if self.kinship.take_as(type, wanted):
                return run if self.is_reference(type) else self._boxing(type, run)
        if type is not None and self._is_downcast(type, wanted):
            raise _needs_cast(type, wanted)
        raise InputError.of(f"{name_of(type)} cannot be converted to {name_of(wanted)}")

    def cast(self, code: Code, wanted: TypeRef, checked: bool | None) -> Code:
        """With `checked` None, as outside `checked` and `unchecked`, only a constant must not overflow."""
        type, run, known = code.type, code.run, code.constant
        if (number := self._number(wanted)) and self._number(type):
            if known and number in NATIVE:  # refuses what fits on no processor
                arithmetic.convert(known, "long" if number == "nint" else "ulong", checked is not False)
            if known and (result := folded(partial(arithmetic.convert, known, number), checked is not False, number)):
                return constant(result, wanted)
            if type == wanted:
                return Code(wanted, run)
            fit = self.numbers.conversion(number, bool(checked))
            return Code(wanted, lambda machine: fit(run(machine)))
        if known and (type == wanted or (type is None and wanted is STRING)):
            return Code(wanted, run, constant=known)
        if type is not None and type != wanted and self._is_downcast(type, wanted):
            return Code(wanted, lambda machine: self._downcast(machine, run(machine), wanted))
        return Code(wanted, self.convert(code, wanted), parts=code.parts if type == wanted else None)

    def _number(self, type: TypeRef | None) -> str:
        """The keyword of a number type, or of the one under an enum."""
        found = self.kinship.underlying(type)
        return found.keyword if isinstance(found, Primitive) and Constant(found.keyword, None).is_number else ""

    def _is_downcast(self, type: TypeRef, wanted: TypeRef) -> bool:
        """Whether only the object can tell if it converts."""
        if not self.is_reference(type) or is_nullable(wanted) or (upward := self.kinship.is_a(type, wanted)):
            return False
        return upward is None or self.kinship.is_a(wanted, type) is not False

    def _boxing(self, type: TypeRef, run: Run) -> Run:
        if is_nullable(type):
            raise unsupported("boxing a Nullable")
        self.sizes.box(type)  # refuses a ref struct
        return lambda machine: machine.box(type, run(machine))

    def _downcast(self, machine: Machine, value: HeapObject | None, wanted: TypeRef) -> Any:
        if self.is_reference(wanted):
            if value is None or self.kinship.is_at_run_time(value.type, wanted):
                return value
        elif self.kinship.underlying(not_null(value).type) == self.kinship.underlying(wanted) and value:
            machine.tell(f"copies the value out of box #{value.number}")
            return machine.copy(wanted, value.cells[0].value)
        raise Thrown(
            "InvalidCastException", f"#{not_null(value).number} is {not_null(value).label}, not {name_of(wanted)}"
        )


def _needs_cast(type: TypeRef | None, wanted: TypeRef) -> InputError:
    return InputError.of(f"{name_of(type)} becomes {name_of(wanted)} only by a cast", f"write ({name_of(wanted)})")
