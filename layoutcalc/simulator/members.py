"""Compiles the use of fields, statics and array elements."""

from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any

from layoutcalc.model.errors import InputError, did_you_mean
from layoutcalc.model.layouts import Layout
from layoutcalc.model.methods import Occasion
from layoutcalc.model.names import field_name
from layoutcalc.model.types import BOOL, INT, OBJECT, PRIMITIVES, STRING, Array, Link, Primitive, TypeDef, TypeRef
from layoutcalc.simulator.machine import Machine
from layoutcalc.simulator.memory import Cell, HeapObject
from layoutcalc.simulator.parsing import unsupported
from layoutcalc.simulator.values import Code, Run, TypeRules, name_of, not_null, variable

_WEAK_REFERENCE = "System.WeakReference"
_SET_IN_A_STEP = "declare the type here with its fields alone, and set them in a step"
_OWN_CODE = {
    "new": ("an initializer, a constructor or other code for a field", _SET_IN_A_STEP),
    "equality": ("an equality of its own", "use ReferenceEquals or Assert.Same"),
}


def member(target: Code, name: str, rules: TypeRules) -> Code:
    type, run = target.type, target.run
    if name == "Length" and (type is STRING or isinstance(type, Array)):
        return Code(INT, lambda machine: not_null(run(machine)).length)
    if is_weak_reference(type) and name == "Target":
        return Code(OBJECT, lambda machine: referent(run(machine)))
    if is_weak_reference(type) and name == "IsAlive":
        return Code(BOOL, lambda machine: referent(run(machine)) is not None)
    if type is None or isinstance(rules.kinship.underlying(type), Primitive | Array):
        raise InputError.of(f"{name_of(type)} has no field `{name}`")
    layout = rules.sizes.layout(type)
    is_class = rules.is_reference(type)
    if layout.definition.module.in_catalogue and (is_class or name not in _field_indexes(layout)):
        raise unsupported(f"`{name}` of {name_of(type)}")
    index = field_index(layout, name)

    def place(machine: Machine) -> Callable[[], Cell]:
        holder = machine.hold(run(machine))
        return lambda: machine.field(not_null(holder), layout, index)

    def read(machine: Machine) -> Any:
        return machine.field(not_null(run(machine)), layout, index).value

    return Code(layout.fields[index].type, read, place if is_class or target.place else None)


def element(array: Code, index: Code, rules: TypeRules) -> Code:
    if not isinstance(array.type, Array):
        raise InputError.of(f"{name_of(array.type)} is not an array")
    if array.type.rank > 1:
        raise several_dimensions()
    position = native_length(index, rules)

    def place(machine: Machine) -> Callable[[], Cell]:
        holder, at = machine.hold(array.run(machine)), position(machine)
        return lambda: machine.element(not_null(holder), at)

    return Code(array.type.element, lambda machine: place(machine)().value, place)


def native_length(code: Code, rules: TypeRules) -> Run:
    """An index or a length. A long must fit a pointer's width."""
    run, fit = rules.convert(code, PRIMITIVES["long"]), rules.numbers.conversion("nint", checked=True)
    return (lambda machine: fit(run(machine))) if code.type is PRIMITIVES["long"] else run


def static(owner: TypeRef, name: str, rules: TypeRules) -> Code:
    if not isinstance(owner, TypeDef):
        raise unsupported(f"`{name}` of {name_of(owner)}")
    if owner.has_initializers:  # only a spec lists statics, and it does not say whose the initializer is
        refuse_own_code(owner, "new")
    for index, field in enumerate(owner.statics):
        if field_name(field.name) == name:
            rules.sizes.value(field.type)
            return variable(field.type, partial(Machine.static, owner=owner, index=index, name=name, type=field.type))
    if isinstance(owner.base, TypeDef):
        return static(owner.base, name, rules)
    advice = f'declare it among the fields: "static int {name}"'
    hint = did_you_mean(name, (field.name for field in owner.statics), advice)
    raise InputError.of(f"{name_of(owner)} has no static field `{name}`", hint)


def referent(weak: HeapObject | None) -> HeapObject | None:
    found: HeapObject | None = not_null(weak).weak_target
    return found if found and found.is_alive else None


def is_weak_reference(type: TypeRef | None) -> bool:
    return isinstance(type, Link) and type.name == _WEAK_REFERENCE


def several_dimensions() -> InputError:
    return InputError.of("a scenario's arrays have one dimension", "`layoutcalc alloc` sizes the others")


def refuse_own_code(definition: TypeDef, occasion: Occasion) -> None:
    if definition.library and definition.library.runs_code(definition, occasion):
        what, hint = _OWN_CODE[occasion]
        raise InputError.of(f"{name_of(definition)} has {what}, which a scenario does not run", hint)


def field_index(layout: Layout, name: str) -> int:
    indexes = _field_indexes(layout)
    if name not in indexes:
        raise InputError.of(f"{name_of(layout.type)} has no field `{name}`", did_you_mean(name, indexes))
    return indexes[name]


@lru_cache(maxsize=256)
def _field_indexes(layout: Layout) -> dict[str, int]:
    if sum(slot.size for slot in layout.fields) + layout.padding > layout.size:
        raise InputError.of(f"the fields of {name_of(layout.type)} overlap, which a scenario does not model")
    return {field_name(slot.name): index for index, slot in enumerate(layout.fields)}
