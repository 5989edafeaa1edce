"""Compiles `new`."""

from collections.abc import Sequence
from typing import Any

from layoutcalc.heap.collections import is_collection
from layoutcalc.model.errors import InputError
from layoutcalc.model.layouts import Layout
from layoutcalc.model.types import CHAR, INT, OBJECT, STRING, Array, Primitive, TypeRef
from layoutcalc.simulator.machine import Machine
from layoutcalc.simulator.members import field_index, is_weak_reference, native_length, refuse_own_code
from layoutcalc.simulator.memory import HeapObject, Thrown
from layoutcalc.simulator.values import Code, Run, TypeRules, name_of

_LARGEST_INT = 2**31 - 1


def new(type: TypeRef, arguments: Sequence[Code], values: Sequence[tuple[str, Code]], rules: TypeRules) -> Code:
    """`values` are those of an object initializer."""
    definition = rules.kinship.definition(type)
    is_framework_class = definition and definition.module.in_catalogue and not definition.is_value_type
    if values and (is_framework_class or isinstance(rules.kinship.underlying(type), Primitive)):
        raise InputError.of(f"{name_of(type)} has no fields to set")
    if type is STRING:
        return _new_string(arguments, rules)
    if is_weak_reference(type) and len(arguments) == 1:
        return _new_weak_reference(type, rules.convert(arguments[0], OBJECT))
    if arguments or is_collection(type):
        reason = "`layoutcalc alloc` sizes collections" if is_collection(type) else "set fields with { name = value }"
        raise InputError.of(f"a scenario has no constructor for {name_of(type)}", reason)
    initializers = []
    for name, value in values:
        layout = rules.sizes.layout(type)
        index = field_index(layout, name)
        initializers.append((index, rules.convert(value, layout.fields[index].type)))
    return _new_instance(type, initializers, rules)


def default(type: TypeRef, rules: TypeRules) -> Code:
    rules.sizes.value(type)
    return Code(type, lambda machine: machine.hold(machine.new_cell("", type).value))


def new_array(element: TypeRef, length: Code, rules: TypeRules) -> Code:
    count_of = native_length(length, rules)

    def make(machine: Machine) -> HeapObject:
        count = count_of(machine)
        if count > _LARGEST_INT:
            raise Thrown("OverflowException", "a length must fit an int")
        made = machine.allocate(Array(element), machine.sizes.array(element, [count]))
        made.length = count
        return made

    return Code(Array(element), make)


def _new_instance(type: TypeRef, initializers: list[tuple[int, Run]], rules: TypeRules) -> Code:
    block = rules.sizes.instance(type) if rules.is_reference(type) else None
    layouts = _with_bases(rules.sizes.layout(type)) if rules.kinship.definition(type) else []
    for layout in layouts:
        refuse_own_code(layout.definition, "new")
    # A framework class that has references may fill them in its constructor.
    framework = next((each for each in layouts if block and each.definition.module.in_catalogue), None)
    may_allocate = framework is not None and rules.sizes.shape(framework.type).has_references
    unmeasured = f"the constructor of {name_of(framework.type)}" if framework and may_allocate else ""
    if framework and framework.definition.is_core("System.Exception"):
        unmeasured = ""
    zero = default(type, rules).run

    def make(machine: Machine) -> Any:
        made = machine.allocate(type, block) if block else zero(machine)
        if unmeasured:
            machine.thread.unmeasured.append(unmeasured)
            machine.tell(f"{unmeasured} is not run, and whatever it allocates is left out")
        for index, run in initializers:
            machine.store(machine.field(made, layouts[0], index), run(machine))
        return made

    return Code(type, make)


def _with_bases(layout: Layout) -> list[Layout]:
    return [layout, *(_with_bases(layout.base) if layout.base else ())]


def _new_string(arguments: Sequence[Code], rules: TypeRules) -> Code:
    if len(arguments) != 2 or arguments[0].type is not CHAR:
        raise InputError.of("a scenario builds a string from a char and a count", "write new string('x', 3)")
    character, length = arguments[0].run, rules.convert(arguments[1], INT)

    def make(machine: Machine) -> HeapObject:
        code, count = character(machine), length(machine)
        machine.sizes.string(count)  # refuses what the runtime would
        machine.check_characters(count)
        return machine.string(chr(code) * count) if count else machine.literal("")

    return Code(STRING, make)


def _new_weak_reference(type: TypeRef, target: Run) -> Code:
    def make(machine: Machine) -> HeapObject:
        referent = machine.hold(target(machine))
        made = machine.allocate(type, machine.sizes.instance(type))
        made.weak_target = referent
        return made

    return Code(type, make)
