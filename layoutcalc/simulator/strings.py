"""Compiles string literals and `+` on strings as the C# compiler does, which decides what is allocated."""

from layoutcalc.model.errors import InputError
from layoutcalc.model.types import STRING, Array
from layoutcalc.simulator.machine import Machine
from layoutcalc.simulator.memory import HeapObject
from layoutcalc.simulator.values import Code, constant
from layoutcalc.syntax.arithmetic import Constant

_MOST_ARGUMENTS = 4
"""Of string.Concat. More go in an array."""


class Literals:
    """The literals of a step that the compiler leaves in, in order."""

    def __init__(self) -> None:
        self._texts: dict[Code, str] = {}

    def keep(self, code: Code, *in_place_of: Code) -> Code:
        for each in in_place_of:
            self._texts.pop(each, None)
        if code.constant and isinstance(code.constant.value, str):
            self._texts[code] = code.constant.value
        return code

    def take(self) -> list[str]:
        texts, self._texts = list(self._texts.values()), {}
        return texts


def concatenation(left: Code, right: Code, literals: Literals) -> Code:
    """`a + b + c` is one call, so no string lies in between. Constants that are neighbours are joined beforehand."""
    if not {left.type, right.type} <= {STRING, None}:
        raise InputError.of("a scenario joins only strings", "what ToString allocates is not modelled")
    parts = list(left.parts or [left])
    for part in right.parts or [right]:
        if (known := parts[-1].constant) and part.constant:
            text = (known.value or "") + (part.constant.value or "")
            parts[-1] = literals.keep(constant(Constant("string", text)), parts[-1], part)
        else:
            parts.append(part)
    if len(parts) == 1:
        return parts[0]
    runs = [part.run for part in parts if not part.constant or part.constant.value]

    def by_arguments(machine: Machine) -> HeapObject:
        strings = [each for run in runs if (each := machine.hold(run(machine))) and each.text]
        return strings[0] if len(strings) == 1 else _joined(machine, strings)

    def by_array(machine: Machine) -> HeapObject:
        array = machine.allocate(Array(STRING), machine.sizes.array(STRING, [len(runs)]))
        array.length = len(runs)
        for index, run in enumerate(runs):
            machine.store(machine.element(array, index), run(machine))
        return _joined(machine, [cell.value for cell in array.cells.values() if cell.value])

    return Code(STRING, by_arguments if len(runs) <= _MOST_ARGUMENTS else by_array, parts=parts)


def _joined(machine: Machine, strings: list[HeapObject]) -> HeapObject:
    machine.check_characters(sum(each.length for each in strings))
    text = "".join(each.text or "" for each in strings)
    return machine.string(text) if text else machine.literal("")
