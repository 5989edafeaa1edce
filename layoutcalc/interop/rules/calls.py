"""Whether two functions are called in the same way. A rule is given the pair of functions, and their signatures."""

from layoutcalc.interop import abi
from layoutcalc.interop.foreign import Signature, Type
from layoutcalc.interop.rules.outcomes import Fault, Pair

_WIN_X64_REGISTERS = 4
_X86_ONLY = ("cdecl", "stdcall", "thiscall", "fastcall", "vectorcall")
"""Every other processor has one convention for all of these."""


def same_count(pair: Pair, ours: Signature, theirs: Signature) -> Fault | None:
    """Both sides have as many parameters. A variadic function may be given more."""
    given, taken = len(ours.parameters), len(theirs.parameters)
    if given == taken or not theirs.states_parameters or (theirs.is_variadic and given > taken):
        return None
    has = f"it has {given} parameter{'' if given == 1 else 's'}"
    return Fault("same_count", f"{has}, and C's has {'at least ' if theirs.is_variadic else ''}{taken}", pair)


def same_convention(pair: Pair, ours: Signature, theirs: Signature) -> Fault | None:
    """Both sides use one calling convention. With no arguments to take off the stack, cdecl and stdcall are one."""
    conventions = {ours.convention, theirs.convention}
    if not pair.target.is_x86:
        conventions = {"cdecl" if each in _X86_ONLY else each for each in conventions}
    has_nothing_to_pop = not ours.parameters and not abi.returns_through_memory(theirs.result, pair.target)
    if len(conventions) == 1 or (conventions == {"cdecl", "stdcall"} and has_nothing_to_pop):
        return None
    return Fault("same_convention", f"it is {ours.convention}, and C's is {theirs.convention}", pair)


def variadic_call(pair: Pair, ours: Signature, theirs: Signature) -> Fault | None:
    """A variadic function may be called as a fixed one only where the target passes those arguments alike."""
    target, extra = pair.target, [each.type for each in ours.parameters[len(theirs.parameters) :]]
    if ours.is_variadic:
        return None if target.is_windows else Fault("variadic_call", "`__arglist` works only on Windows", pair)
    if not theirs.is_variadic:
        return None
    if abi.checks_signatures(target) or (abi.is_apple_arm64(target) and extra and not _fills_the_registers(ours)):
        return Fault("variadic_call", "C's is variadic, and looks for those arguments on the stack", pair)
    if abi.is_apple_arm64(target) and any(
        offset % 8 for offset in abi.packed_offsets([it.type for it in ours.parameters])
    ):
        return Fault("variadic_call", "C's is variadic, and gives each argument on the stack 8 bytes", pair)
    if any(each.kind == "float" and each.size == 4 for each in extra):
        return Fault("variadic_call", "C's is variadic, so it reads a double where this passes a float", pair)
    if any(each.kind == "float" for each in _moved_if_variadic(pair, ours, extra)):
        return Fault("variadic_call", "C's is variadic, and takes floating-point numbers otherwise", pair)
    return None


def _fills_the_registers(ours: Signature) -> bool:
    """Bindings for Apple's ARM64 pad a call with dummies, so that the real arguments spill onto the stack."""
    return sum(each.type.kind != "float" for each in ours.parameters) > abi.ARM64_REGISTERS


def _moved_if_variadic(pair: Pair, ours: Signature, extra: list[Type]) -> list[Type]:
    """The values that a variadic function, if they are floats, does not look for where a fixed call puts them."""
    target, parameters = pair.target, [each.type for each in ours.parameters]
    if target.processor == "arm" and target.system == "linux":
        return [*parameters, ours.result]
    if target.processor == "arm64" and target.is_windows:
        return parameters
    if target.processor == "x64" and target.is_windows:
        return parameters[len(parameters) - len(extra) : _WIN_X64_REGISTERS]
    return extra if abi.is_system_v_x64(target) or abi.is_apple_arm64(target) else []


REQUIREMENTS = (same_count, same_convention, variadic_call)


def unread_result(result: Pair) -> bool:
    """A callback may return an integer where C expects nothing."""
    is_integer = result.ours.kind in ("integer", "pointer")
    return is_integer and result.theirs.kind == "void" and not abi.checks_signatures(result.target)


def packs_otherwise(ours: Signature, theirs: Signature) -> bool:
    """On a tightly packed stack, whether the two would put their arguments in different places or widths."""
    sides = [[each.type for each in side.parameters] for side in (ours, theirs)]
    spilled = [
        [each.size for each in side if each.kind in ("integer", "pointer")][abi.ARM64_REGISTERS :] for side in sides
    ]
    is_too_narrow = any(given < taken for given, taken in zip(*spilled))
    return is_too_narrow or abi.packed_offsets(sides[0]) != abi.packed_offsets(sides[1])
