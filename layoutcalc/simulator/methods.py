"""A method of a scenario: its variables, its frame, and calling it."""

from collections.abc import Callable, Sequence
from typing import Any

from msgspec import Struct

from layoutcalc.heap.sizes import HeapSizes
from layoutcalc.model.errors import InputError, Location
from layoutcalc.model.layouts import round_up
from layoutcalc.model.types import VOID, TypeRef
from layoutcalc.simulator.machine import Machine, path_of
from layoutcalc.simulator.memory import Cell, HeapObject, Record
from layoutcalc.simulator.values import Code, Run, shown


class Local(Struct):
    name: str
    type: TypeRef
    index: int
    offset: int
    by_reference: str = ""
    """`ref` or `out`, for a parameter."""

    def cell(self, machine: Machine) -> Cell:
        frame = machine.frame
        if self.index not in frame.cells:
            frame.cells[self.index] = machine.new_cell(self.name, self.type, frame, self.offset)
        cell = frame.cells[self.index]
        return cell.value if self.by_reference else cell


class Step(Struct):
    text: str
    run: Run
    locate: Callable[[], Location]
    thread: str = ""


class Returned(Exception):
    def __init__(self, value: Any = None) -> None:
        self.value = value


class Method:
    """A frame holds the parameters and locals, each aligned, then a saved frame pointer and a return address."""

    def __init__(self, name: str, result: TypeRef, sizes: HeapSizes) -> None:
        self.name = name
        self.result = result
        self.parameters: list[Local] = []
        self.steps: list[Step] = []
        self.literals: dict[str, None] = {}
        self.visible: dict[str, Local | Code] = {}
        """Its variables and constants that are in scope."""
        self._sizes = sizes
        self._locals = self._end = 0

    @property
    def frame_size(self) -> int:
        pair = 2 * self._sizes.pointer
        return round_up(self._end, pair) + pair

    def check_free(self, name: str) -> None:
        if name in self.visible:
            raise InputError.of(f"`{name}` is already declared", "assign to it without a type, or choose another name")

    def declare(self, name: str, type: TypeRef, by_reference: str = "") -> Local:
        self.check_free(name)
        shape, pointer = self._sizes.value(type), self._sizes.pointer
        size, alignment = (pointer, pointer) if by_reference else (shape.size, shape.alignment)
        local = self.visible[name] = Local(name, type, self._locals, round_up(self._end, alignment), by_reference)
        self._locals, self._end = self._locals + 1, local.offset + size
        return local

    def enter(self, machine: Machine) -> None:
        """Literals are interned when a method is compiled, before any of its statements runs."""
        frame = machine.push_frame(self.name, self.frame_size)
        for text in self.literals:
            machine.literal(text)
        frame.temporaries.clear()

    def call(self, machine: Machine, arguments: Sequence[Any]) -> Any:
        machine.spend_operation()
        self.enter(machine)
        result = None
        try:
            for parameter, value in zip(self.parameters, arguments, strict=True):
                self._bind(machine, parameter, value)
            machine.on_nested_step(None)
            for step in self.steps:
                try:
                    step.run(machine)
                except Returned as returned:
                    result = returned.value
                    machine.on_nested_step(step)
                    break
                machine.on_nested_step(step)
            else:
                if self.result is not VOID:
                    raise InputError.of(f"`{self.name}` ends without returning a value", "add a `return` step")
        finally:
            machine.pop_frame()
        return machine.hold(result)

    def _bind(self, machine: Machine, parameter: Local, value: Any) -> None:
        frame = machine.frame
        if parameter.by_reference:
            cell = Cell(parameter.name, parameter.type, self._sizes.pointer, None, frame, parameter.offset)
            frame.cells[parameter.index] = cell
            machine.store(cell, value)
            machine.tell(f"`{parameter.name}` is the address of {path_of(value)}")
            return
        machine.store(parameter.cell(machine), value)
        if isinstance(value, HeapObject):
            machine.tell(f"`{parameter.name}` is a second reference to {shown(None, value)}")
        elif isinstance(value, Record):
            machine.tell(f"`{parameter.name}` is a copy of {value.layout.size:,} bytes")
