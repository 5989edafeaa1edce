"""The framework methods that a scenario can call."""

from collections.abc import Callable, Sequence
from typing import Any

from layoutcalc.model.errors import InputError, did_you_mean
from layoutcalc.model.types import BOOL, INT, OBJECT, PRIMITIVES, STRING, VOID, TypeRef
from layoutcalc.simulator.machine import Machine
from layoutcalc.simulator.memory import HeapObject, Record, Thrown
from layoutcalc.simulator.values import Code, Run, TypeRules, name_of, printable, shown

_FROZEN_GENERATION = 2**31 - 1


def _given(argument: HeapObject | None) -> HeapObject:
    if argument is None:
        raise Thrown("ArgumentNullException", "the argument is null")
    return argument


def _collect(machine: Machine, generation: int = 2) -> None:
    if generation < 0:
        raise Thrown("ArgumentOutOfRangeException", "a generation cannot be negative")
    machine.collect(generation)


def _generation(_: Machine, of: HeapObject | None) -> int:
    return _FROZEN_GENERATION if _given(of).heap == "frozen" else _given(of).generation


def _collections(machine: Machine, generation: int) -> int:
    return machine.collections[generation] if 0 <= generation < len(machine.collections) else 0


def _intern(machine: Machine, string: HeapObject | None) -> HeapObject:
    was_pooled = _given(string).text in machine.interned
    pooled = machine.intern(_given(string))
    machine.tell(f"the pool already has #{pooled.number}" if was_pooled else f"#{pooled.number} joins the intern pool")
    return pooled


def _is_interned(machine: Machine, string: HeapObject | None) -> HeapObject | None:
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
    "GC.GetAllocatedBytesForCurrentThread": (PRIMITIVES["long"], [], lambda machine: machine.thread.allocated),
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


def call(name: str, arguments: Sequence[Code], rules: TypeRules) -> Code:
    if name not in NAMES:
        hint = did_you_mean(name, NAMES, "declare it under [method]; docs/heap.md lists the framework's that are there")
        raise InputError.of(f"unknown method `{name}`", hint)
    if name == "Assert.Throws":
        raise InputError.of("Assert.Throws is a statement", "write Assert.Throws<SomeException>(() => ...)")
    if name == "Assert.Equal":
        return Code(VOID, _assert_equal(arguments, rules), is_statement=True)
    result, parameters, method = _METHODS[_ALSO_WRITTEN.get(name, name)]
    if len(arguments) != len(parameters) and not (name == "GC.Collect" and not arguments):
        raise InputError.of(f"`{name}` takes ({', '.join(map(name_of, parameters))})")
    runs = [rules.convert(argument, type) for argument, type in zip(arguments, parameters)]
    return Code(result, lambda machine: method(machine, *[run(machine) for run in runs]), is_statement=True)


def comparison(one: Code, two: Code, rules: TypeRules) -> Callable[[Machine], tuple[bool, Any, Any]]:
    """What `==` says, and the two values."""
    first, second = one.run, two.run
    are_references = rules.is_reference(one.type) and rules.is_reference(two.type)
    are_like_scalars = one.type is not None and one.type == two.type and rules.sizes.value(one.type).kind == "scalar"
    if number := rules.common_number(one, two):
        first, second = rules.convert(one, number), rules.convert(two, number)
    elif not (are_references or are_like_scalars):
        raise InputError.of(f"{name_of(one.type)} and {name_of(two.type)} cannot be compared")
    are_strings = one.type is STRING and two.type is STRING

    def compare(machine: Machine) -> tuple[bool, Any, Any]:
        a, b = machine.hold(first(machine)), second(machine)
        return a == b or (are_strings and _have_equal_contents(a, b)), a, b

    return compare


def _have_equal_contents(one: object, two: object) -> bool:
    """What Equals says of two strings, or of two boxed numbers."""
    if not (isinstance(one, HeapObject) and isinstance(two, HeapObject) and one.type == two.type):
        return False
    if one.type is STRING:
        return one.text == two.text
    return one.is_box and one.cells[0].value == two.cells[0].value


def _assert_equal(arguments: Sequence[Code], rules: TypeRules) -> Run:
    if len(arguments) != 2:
        raise InputError.of("`Assert.Equal` takes (expected, actual)")
    expected, actual = arguments
    compare = comparison(expected, actual, rules)

    def check(machine: Machine) -> None:
        are_equal, one, two = compare(machine)
        if not (are_equal or _have_equal_contents(one, two)):
            machine.failures.append(f"expected {_spelled(expected.type, one)}, but it is {_spelled(actual.type, two)}")

    return check


def _spelled(type: TypeRef | None, value: Record | HeapObject | None) -> str:
    return (
        f'"{printable(value.text[:60])}"'
        if isinstance(value, HeapObject) and value.text is not None
        else shown(type, value)
    )
