"""Compiles `new`, and the use of fields, statics and array elements."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any, Protocol

from layoutcalc.heap.collections import is_collection
from layoutcalc.model.errors import InputError, did_you_mean
from layoutcalc.model.layouts import Layout
from layoutcalc.model.names import field_name
from layoutcalc.model.types import BOOL, CHAR, INT, OBJECT, PRIMITIVES, STRING, Array, Link, TypeDef, TypeRef, head
from layoutcalc.simulator.machine import Machine
from layoutcalc.simulator.memory import Cell, HeapObject
from layoutcalc.simulator.values import Code, Run, TypeRules, name_of, not_null, unsupported, variable
from layoutcalc.syntax.types import Names, Tokens, TypeParser

_WEAK_REFERENCE = "System.WeakReference"


class Compiler(Protocol):
    tokens: Tokens
    names: Names
    rules: TypeRules

    def type(self) -> TypeRef: ...

    def expression(self, level: int = 0) -> Code: ...

    def arguments(self) -> list[Code]: ...


def member(target: Code, name: str, rules: TypeRules) -> Code:
    type, run = target.type, target.run
    if name == "Length" and (type is STRING or isinstance(type, Array)):
        return Code(INT, lambda machine: not_null(run(machine)).length)
    if _is_weak_reference(type) and name in ("IsAlive", "Target"):

        def referent(machine: Machine) -> HeapObject | None:
            found: HeapObject | None = not_null(run(machine)).weak_target
            return found if found and found.is_alive else None

        return Code(OBJECT, referent) if name == "Target" else Code(BOOL, lambda machine: referent(machine) is not None)
    if type is None or rules.underlying(type) in PRIMITIVES.values() or isinstance(type, Array):
        raise InputError.of(f"{name_of(type)} has no field `{name}`")
    layout = rules.sizes.layout(type)
    if layout.definition.module.in_catalogue and name not in _field_indexes(layout):
        raise unsupported(f"`{name}` of {name_of(type)}")
    index = _field_index(layout, name)
    field = variable(layout.fields[index].type, lambda machine: machine.field(not_null(run(machine)), layout, index))
    if target.place is None and not rules.is_reference(type):
        field.place = None  # it lies in a copy
    return field


def element(array: Code, index: Run) -> Code:
    if not isinstance(array.type, Array):
        raise InputError.of(f"{name_of(array.type)} is not an array")
    return variable(array.type.element, lambda machine: machine.element(not_null(array.run(machine)), index(machine)))


def static(owner: TypeRef, name: str, rules: TypeRules) -> Code:
    statics = owner.statics if isinstance(owner, TypeDef) else ()
    if isinstance(owner, TypeDef):
        _refuse_initializers(owner)
        if owner.base and all(field.name != name for field in statics):
            return static(owner.base, name, rules)
    for index, field in enumerate(statics):
        if field.name == name:
            rules.sizes.value(field.type)
            return variable(field.type, _static_place(owner, index, name, field.type))
    hint = did_you_mean(name, (field.name for field in statics), f'declare it among the fields: "static int {name}"')
    raise InputError.of(f"{name_of(owner)} has no static field `{name}`", hint)


def _static_place(owner: TypeRef, index: int, name: str, type: TypeRef) -> Callable[[Machine], Cell]:
    return lambda machine: machine.static(owner, index, name, type)


def creation(compiler: Compiler) -> Code:
    """Whatever follows `new`."""
    tokens, rules = compiler.tokens, compiler.rules
    type = compiler.type()
    if tokens.accept("["):
        length = rules.convert(compiler.expression(), PRIMITIVES["long"])
        if tokens.peek() == ",":
            raise InputError.of("a scenario's arrays have one dimension", "`layoutcalc alloc` sizes the others")
        tokens.expect("]")
        return _new_array(TypeParser(tokens, compiler.names).array_brackets(type), length)
    if isinstance(type, Array) or tokens.peek() not in ("(", "{"):
        raise tokens.unexpected("`()`, `{` or a length in brackets")
    arguments = compiler.arguments() if tokens.peek() == "(" else []
    if type is STRING:
        return _new_string(arguments, rules)
    if _is_weak_reference(type) and len(arguments) == 1:
        return _new_weak_reference(type, rules.convert(arguments[0], OBJECT))
    if arguments or is_collection(type):
        reason = "`layoutcalc alloc` sizes collections" if is_collection(type) else "set fields with { name = value }"
        raise InputError.of(f"a scenario has no constructor for {name_of(type)}", reason)
    return _new_instance(type, _initializers(compiler, type), rules)


def _initializers(compiler: Compiler, type: TypeRef) -> list[tuple[int, Run]]:
    tokens, found = compiler.tokens, []
    if tokens.accept("{"):
        if compiler.rules.underlying(type) in PRIMITIVES.values() and tokens.peek() != "}":
            raise InputError.of(f"{name_of(type)} has no fields to set")
        while not tokens.accept("}"):
            layout = compiler.rules.sizes.layout(type)
            index = _field_index(layout, tokens.name("a field"))
            tokens.expect("=")
            found.append((index, compiler.rules.convert(compiler.expression(), layout.fields[index].type)))
            if tokens.peek() != "}":
                tokens.expect(",")
    return found


def _new_instance(type: TypeRef, initializers: list[tuple[int, Run]], rules: TypeRules) -> Code:
    block = rules.sizes.instance(type) if rules.is_reference(type) else None
    layout = rules.sizes.layout(type) if isinstance(head(type), TypeDef) else None
    while layout:
        _refuse_initializers(layout.definition)
        layout = layout.base

    def make(machine: Machine) -> Any:
        made = machine.allocate(type, block) if block else machine.hold(machine.new_cell("", type).value)
        for index, run in initializers:
            machine.store(machine.field(made, machine.sizes.layout(type), index), run(machine))
        return made

    return Code(type, make, is_statement=True)


def _new_array(element_type: TypeRef, length: Run) -> Code:
    def make(machine: Machine) -> HeapObject:
        count = length(machine)
        made = machine.allocate(Array(element_type), machine.sizes.array(element_type, [count]))
        made.length = count
        return made

    return Code(Array(element_type), make, is_statement=True)


def _new_string(arguments: list[Code], rules: TypeRules) -> Code:
    if len(arguments) != 2 or arguments[0].type is not CHAR:
        raise InputError.of("a scenario builds a string from a char and a count", "write new string('x', 3)")
    character, length = arguments[0].run, rules.convert(arguments[1], INT)

    def make(machine: Machine) -> HeapObject:
        code, count = character(machine), length(machine)
        machine.sizes.string(count)  # refuses what the runtime would
        machine.check_characters(count)
        return machine.string(chr(code) * count) if count else machine.literal("")

    return Code(STRING, make, is_statement=True)


def _new_weak_reference(type: TypeRef, target: Run) -> Code:
    def make(machine: Machine) -> HeapObject:
        referent = machine.hold(target(machine))
        made = machine.allocate(type, machine.sizes.instance(type))
        made.weak_target = referent
        return made

    return Code(type, make, is_statement=True)


def _is_weak_reference(type: TypeRef | None) -> bool:
    return isinstance(type, Link) and type.name == _WEAK_REFERENCE


def _refuse_initializers(definition: TypeDef) -> None:
    if definition.has_initializers:
        message = f"{name_of(definition)} has a field with an initializer, which a scenario does not run"
        raise InputError.of(message, "remove it, and set the field in a step")


@lru_cache(maxsize=256)
def _field_indexes(layout: Layout) -> dict[str, int]:
    if sum(slot.size for slot in layout.fields) + layout.padding > layout.size:
        raise InputError.of(f"the fields of {name_of(layout.type)} overlap, which a scenario does not model")
    return {field_name(slot.name): index for index, slot in enumerate(layout.fields)}


def _field_index(layout: Layout, name: str) -> int:
    indexes = _field_indexes(layout)
    if name not in indexes:
        raise InputError.of(f"{name_of(layout.type)} has no field `{name}`", did_you_mean(name, indexes))
    return indexes[name]
