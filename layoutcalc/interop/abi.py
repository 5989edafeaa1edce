"""How each target passes values in a call, as far as that decides whether two signatures can work together."""

from collections.abc import Sequence
from operator import attrgetter
from typing import Literal

from layoutcalc.interop.bound import Bound
from layoutcalc.interop.foreign import Type, scalars
from layoutcalc.model.layouts import round_up
from layoutcalc.model.platforms import Target

ARM64_REGISTERS = 8
"""For integer arguments, and as many again for floating-point ones."""
_IN_TWO_REGISTERS = 16
_MOST_IN_A_FLOAT_AGGREGATE = 4

Register = Literal["integer", "float", "vector"]


def is_apple_arm64(target: Target) -> bool:
    """Apple packs stack arguments tightly, and puts every variadic one on the stack."""
    return target.processor == "arm64" and target.system in ("osx", "ios")


def is_system_v_x64(target: Target) -> bool:
    return target.processor == "x64" and not target.is_windows


def checks_signatures(target: Target) -> bool:
    """WebAssembly traps on a call whose signature is not the function's own."""
    return target.processor == "wasm"


def registers(type: Type, target: Target) -> Sequence[Register]:
    """The kinds of register that a value travels in. Empty for one that travels in memory."""
    if type.is_scalar:
        return ["float" if type.kind == "float" else "integer"]
    if type.size > _MOST_IN_A_FLOAT_AGGREGATE * 8:
        return []
    if (
        type.size == _IN_TWO_REGISTERS
        and is_one_vector(type)
        and (is_system_v_x64(target) or "arm" in target.processor)
    ):
        return ["vector"]
    parts = list(scalars(type))
    floats = {(each.offset, each.size) for each in parts if each.type.kind == "float"}
    if target.processor in ("arm", "arm64", "wasm") and all(each.type.kind == "float" for each in parts):
        most = 1 if checks_signatures(target) else _MOST_IN_A_FLOAT_AGGREGATE
        if 0 < len(floats) <= most and {size for _, size in floats} == {type.size // len(floats)}:
            return ["float"] * len(floats)
    if type.size > _IN_TWO_REGISTERS:
        return []
    if not is_system_v_x64(target):
        return ["integer"] * (round_up(type.size, 8) // 8)
    if any(each.offset % each.size for each in parts if not each.is_bits):
        return []
    words = [{it.type.kind for it in parts if start <= it.offset < start + 8} for start in range(0, type.size, 8)]
    if isinstance(type, Bound):  # C gives bare padding no register, but .NET does: that of the last field
        last = max(parts, key=attrgetter("offset"), default=None)
        words = [
            kinds or {last.type.kind if last and last.end <= 8 * at else "integer"} for at, kinds in enumerate(words)
        ]
    return ["float" if kinds == {"float"} else "integer" for kinds in words if kinds]


def is_one_vector(type: Type) -> bool:
    members = type.record.members if type.record else ()
    return type.is_vector or (len(members) == 1 and is_one_vector(members[0].type))


def returns_through_memory(type: Type, target: Target) -> bool:
    """Whether the caller must supply room for the result, through a hidden argument."""
    if type.is_scalar or type.kind == "void":
        return False
    if target.processor in ("x86", "x64") and target.is_windows:
        return type.size not in (1, 2, 4, 8)
    if checks_signatures(target):
        return len(list(scalars(type))) > 1
    kinds = registers(type, target)
    return not kinds or (target.processor == "arm" and type.size > 4 and "integer" in kinds)


def is_passed_by_address(type: Type, target: Target) -> bool:
    """Whether the caller makes a copy of an argument, and passes a pointer to that."""
    is_so_on_target = target.processor == "arm64" or (target.processor == "x64" and target.is_windows)
    return is_so_on_target and returns_through_memory(type, target)


def packed_offsets(parameters: Sequence[Type]) -> list[int]:
    """On Apple's ARM64, where the integers go that find no register."""
    offsets, end = [], 0
    for size in [each.size for each in parameters if each.kind in ("integer", "pointer")][ARM64_REGISTERS:]:
        offsets.append(round_up(end, size))
        end = offsets[-1] + size
    return offsets
