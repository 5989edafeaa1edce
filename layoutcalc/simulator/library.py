"""The framework methods that a scenario can call."""

import math
from collections.abc import Callable, Sequence
from typing import Any

from layoutcalc.model.errors import InputError, did_you_mean
from layoutcalc.model.types import BOOL, INT, OBJECT, PRIMITIVES, STRING, VOID, Array, TypeRef
from layoutcalc.simulator.machine import Machine
from layoutcalc.simulator.members import is_weak_reference, referent
from layoutcalc.simulator.memory import HeapObject, Record, Thrown
from layoutcalc.simulator.numbers import AllocatedBytes
from layoutcalc.simulator.operators import comparison
from layoutcalc.simulator.parsing import unsupported
from layoutcalc.simulator.values import Code, Run, TypeRules, name_of, printable, shown

_FROZEN_GENERATION = 2**31 - 1


def _given(argument: HeapObject | None) -> HeapObject:
    if argument is None:
        raise Thrown("ArgumentNullException", "the argument is null")
    return argument


def _legal(generation: int) -> int:
    if generation < 0:
        raise Thrown("ArgumentOutOfRangeException", "a generation cannot be negative")
    return generation


def _collect(machine: Machine, generation: int = 2) -> None:
    machine.collect(_legal(generation))


def _generation(_: Machine, of: HeapObject | None) -> int:
    return _FROZEN_GENERATION if _given(of).heap == "frozen" else _given(of).generation


def _collections(machine: Machine, generation: int) -> int:
    return machine.collections[generation] if _legal(generation) < len(machine.collections) else 0


def _allocated_bytes(machine: Machine) -> int:
    thread = machine.thread
    if not thread.unmeasured:
        return thread.allocated
    reading = AllocatedBytes(thread.allocated)
    reading.unmeasured = thread.unmeasured[-1], len(thread.unmeasured)
    return reading


def _intern(machine: Machine, string: HeapObject | None) -> HeapObject:
    was_pooled = _given(string).text in machine.interned
    pooled = machine.intern(_given(string))
    machine.tell(f"the pool already has #{pooled.number}" if was_pooled else f"#{pooled.number} joins the intern pool")
    return pooled


def _is_interned(machine: Machine, string: HeapObject | None) -> HeapObject | None:
    if not _given(string).text:
        return string  # the only empty string that there is
    cell = machine.interned.get(_given(string).text or "")
    return cell.value if cell else None


def _assertion(holds: Callable[..., object], complaint: str) -> Callable[..., None]:
    def check(machine: Machine, *values: Any) -> None:
        if not holds(*values):
            machine.failures.append(complaint.format(*(shown(None, each) for each in values)))

    return check


_METHODS: dict[str, tuple[TypeRef, Sequence[TypeRef], Callable[..., Any]]] = {
    "GC.Collect": (VOID, [INT], _collect),
    "GC.CollectionCount": (INT, [INT], _collections),
    "GC.GetGeneration": (INT, [OBJECT], _generation),
    "GC.GetAllocatedBytesForCurrentThread": (PRIMITIVES["long"], [], _allocated_bytes),
    "GC.KeepAlive": (VOID, [OBJECT], lambda machine, value: None),
    "ReferenceEquals": (BOOL, [OBJECT, OBJECT], lambda machine, one, two: one is two),
    "string.Intern": (STRING, [STRING], _intern),
    "string.IsInterned": (STRING, [STRING], _is_interned),
    "Assert.True": (VOID, [BOOL], _assertion(bool, "expected true, but it is false")),
    "Assert.False": (VOID, [BOOL], _assertion(lambda it: not it, "expected false, but it is true")),
    "Assert.Null": (VOID, [OBJECT], _assertion(lambda it: it is None, "expected null, but it is {}")),
    "Assert.NotNull": (VOID, [OBJECT], _assertion(lambda it: it is not None, "expected an object, but it is null")),
    "Assert.Same": (VOID, [OBJECT] * 2, _assertion(lambda a, b: a is b, "expected one object, but they are {} and {}")),
    "Assert.NotSame": (
        VOID,
        [OBJECT] * 2,
        _assertion(lambda a, b: a is not b, "expected two objects, but both are {}"),
    ),
}
_ALSO_WRITTEN = {"object.ReferenceEquals": "ReferenceEquals", "Object.ReferenceEquals": "ReferenceEquals"}
_ALSO_WRITTEN |= {
    "String.Intern": "string.Intern",
    "String.IsInterned": "string.IsInterned",
    "Debug.Assert": "Assert.True",
}
NAMES = (*_METHODS, *_ALSO_WRITTEN, "Assert.Equal", "Assert.Throws")


def check_callable(name: str) -> None:
    if name not in NAMES:
        hint = did_you_mean(name, NAMES, "declare it under [method]; docs/scenarios.md lists the framework's")
        raise InputError.of(f"unknown method `{name}`", hint)
    if name == "Assert.Throws":
        raise InputError.of("Assert.Throws is a statement", "write Assert.Throws<SomeException>(() => ...)")


def call(name: str, arguments: Sequence[Code], rules: TypeRules) -> Code:
    if name == "Assert.Equal":
        return Code(VOID, _assert_equal(arguments, rules))
    result, parameters, method = _METHODS[_ALSO_WRITTEN.get(name, name)]
    if len(arguments) != len(parameters) and not (name == "GC.Collect" and not arguments):
        raise InputError.of(f"`{name}` takes ({', '.join(map(name_of, parameters))})")
    runs = [rules.convert(argument, type) for argument, type in zip(arguments, parameters)]
    if name == "GC.GetGeneration" and (arguments[0].type is None or is_weak_reference(arguments[0].type)):
        return Code(INT, lambda machine: _generation(machine, referent(runs[0](machine))))  # another overload
    return Code(result, lambda machine: method(machine, *[machine.hold(run(machine)) for run in runs]))


def _are_equal(one: object, two: object) -> bool:
    """What Equals says: unlike `==`, it looks into boxes and strings of any static type, and NaN equals itself."""
    if isinstance(one, float) and isinstance(two, float):
        return one == two or (math.isnan(one) and math.isnan(two))
    if one is two or not (isinstance(one, HeapObject) and isinstance(two, HeapObject)):
        return one == two
    if isinstance(one.type, Array) and isinstance(two.type, Array):
        raise unsupported("`Assert.Equal` on two arrays")
    if one.type != two.type:
        return False
    if not one.is_box:
        return one.type is STRING and one.text == two.text
    if isinstance(one.cells[0].value, Record):
        raise unsupported("`Assert.Equal` on two boxed structs")
    return _are_equal(one.cells[0].value, two.cells[0].value)


def _assert_equal(arguments: Sequence[Code], rules: TypeRules) -> Run:
    if len(arguments) != 2:
        raise InputError.of("`Assert.Equal` takes (expected, actual)")
    expected, actual = arguments
    compare = comparison(expected, actual, rules)

    def check(machine: Machine) -> None:
        are_equal, one, two = compare(machine)
        if not (are_equal or _are_equal(one, two)):
            machine.failures.append(f"expected {_spelled(expected.type, one)}, but it is {_spelled(actual.type, two)}")

    return check


def _spelled(type: TypeRef | None, value: Record | HeapObject | None) -> str:
    return (
        f'"{printable(value.text[:60])}"'
        if isinstance(value, HeapObject) and value.text is not None
        else shown(type, value)
    )
