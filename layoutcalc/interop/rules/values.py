"""Whether one value can stand for another: an argument, a result, a field, or what a pointer leads to."""

import re

from layoutcalc.interop import abi
from layoutcalc.interop.bound import Bound, bound
from layoutcalc.interop.foreign import Type, scalars, sole_scalar
from layoutcalc.interop.names import loose_field
from layoutcalc.interop.rules.numbers import hold_the_same_numbers
from layoutcalc.interop.rules.outcomes import RESULT, Fault, Pair, in_bytes

_INT = 4
_MAY_HOLD_AN_ADDRESS = re.compile(r"u?intptr(_t)?|\w+_PTR", re.IGNORECASE)
_VA_LIST = re.compile(r"va_list$|^__va_list_tag \*$")
_CHARACTER = re.compile(r"wchar_t|char(16|32)_t")


def ignored_result(pair: Pair) -> bool:
    """A result may be ignored, unless the caller has to make room for it or to take it off the x87 stack."""
    if pair.ours.kind != "void" or pair.use != "received" or abi.checks_signatures(pair.target):
        return False
    is_on_x87_stack = pair.theirs.kind == "float" and pair.target.is_x86
    return not (is_on_x87_stack or abi.returns_through_memory(pair.theirs, pair.target))


def widened_argument(pair: Pair) -> bool:
    """An integer argument travels as at least an `int`, so a `bool` or a narrower integer arrives whole."""
    ours, theirs = pair.ours, pair.theirs
    if pair.use != "sent" or pair.stack_is_disturbed or not ours.kind == theirs.kind == "integer":
        return False
    is_wide_text = theirs.size == 2 or any(map(_CHARACTER.fullmatch, theirs.aliases))
    if ours.role == "char" and is_wide_text:
        return False
    return theirs.size <= _INT and (ours.role == "bool" or ours.size < theirs.size)


def small_enum(pair: Pair) -> bool:
    """In a call, an enum may arrive in a narrower integer than an `int` if all of its values fit in that."""
    ours, theirs = pair.ours, pair.theirs
    if not pair.in_call or pair.stack_is_disturbed or not ours.kind == theirs.kind == "integer" or ours.role:
        return False
    giver, taker = (ours, theirs) if pair.use == "sent" else (theirs, ours)
    values = _values_of(giver)
    return taker.size < giver.size <= _INT and bool(values) and 0 <= min(values) <= max(values) < 1 << 8 * taker.size


def _values_of(enum: Type) -> list[int]:
    if enum.enumeration:
        return list(enum.enumeration.values.values())
    definition = enum.definition if isinstance(enum, Bound) else None
    constants = definition and definition.library and definition.library.constants(definition)
    return [each.value for each in constants or ()]


def file_descriptor(pair: Pair) -> bool:
    """A SafeHandle may be passed for an `int`, as .NET's own handles of files and sockets are outside Windows."""
    is_int = pair.theirs.kind == "integer" and pair.theirs.size == _INT
    return pair.ours.is_handle and is_int and pair.use == "sent" and not pair.stack_is_disturbed


def va_list_pointer(pair: Pair) -> bool:
    """Any pointer may stand for a `va_list` argument, which goes by pointer even where it is a struct."""
    is_pointer = pair.ours.kind == "pointer" or pair.ours.role == "address"
    # On x64 it is an array of one struct, so a parameter of that type has become a pointer to the struct.
    return is_pointer and pair.in_call and any(map(_VA_LIST.search, (pair.theirs.name, *pair.theirs.aliases)))


def raw_bytes(pair: Pair) -> bool:
    """In memory, plain bytes on either side may stand for anything of the same size."""
    ours, theirs = pair.ours, pair.theirs
    we_hold_bytes = ours.role == "bytes" or (
        ours.kind == "array" and bound(ours.innermost).role == "" and ours.innermost.is_byte
    )
    they_hold_bytes = theirs.kind == "array" and theirs.innermost.is_byte and ours.innermost.kind != "pointer"
    is_text = bound(ours.innermost).role in ("char", "bool")
    is_stored = not pair.in_call or ours.role == "bytes"
    return is_stored and ours.size == theirs.size and (we_hold_bytes or (they_hold_bytes and not is_text))


def unusual_float(pair: Pair) -> bool:
    """In memory, a half or a long double may be held in anything of its size, since .NET cannot pass one."""
    theirs = pair.theirs
    return not pair.in_call and theirs.kind == "float" and theirs.size not in (4, 8) and pair.ours.size == theirs.size


ALLOWANCES = (ignored_result, widened_argument, small_enum, file_descriptor, va_list_pointer, raw_bytes, unusual_float)


def can_be_marshaled(pair: Pair) -> Fault | None:
    """The runtime must be able to hand the value over, and layoutcalc to tell how."""
    failure = pair.ours.failure
    return Fault("can_be_marshaled", f"it {failure.verdict}: {failure.reason}", pair) if failure else None


def whole_buffer(pair: Pair) -> Fault | None:
    """A fixed buffer must need no conversion, since the marshaler would convert only its first element."""
    return Fault("whole_buffer", "only its first element is marshaled", pair) if pair.ours.loses_elements else None


def trivial_in_calls(pair: Pair) -> Fault | None:
    """C++ hands some classes over through a hidden pointer, which .NET does only for a struct that is large."""
    record, target = pair.theirs.record, pair.target
    if not (record and pair.in_call):
        return None
    if pair.steps[-1] == RESULT:
        is_hidden = record.goes_by_address or (target.is_windows and not record.is_trivial)
        differs = is_hidden and not abi.returns_through_memory(pair.ours, target)
    else:
        differs = record.goes_by_address and not abi.is_passed_by_address(pair.ours, target)
    return Fault("trivial_in_calls", "C++ hands it over through a hidden pointer", pair) if differs else None


PRECONDITIONS = (can_be_marshaled, whole_buffer, trivial_in_calls)


def has_a_value(pair: Pair) -> Fault | None:
    """Where one side gives a result, so must the other."""
    if (pair.ours.kind == "void") == (pair.theirs.kind == "void"):
        return None
    return Fault("has_a_value", "C has no result" if pair.theirs.kind == "void" else "C needs a result", pair)


def held_in_place(pair: Pair) -> Fault | None:
    """An array or a struct that lies in a struct is not a pointer to one."""
    ours, theirs = pair.ours, pair.theirs
    is_address_for_tail = ours.role == "address" and theirs.is_flexible and theirs.step != ours.size
    pointer, held = (ours, theirs) if ours.kind == "pointer" else (theirs, ours)
    is_in_place = held.kind == "array" or (held.kind == "record" and pair.use == "stored")
    if is_address_for_tail or (pointer.kind == "pointer" and is_in_place and not _may_hold(held, pointer)):
        what = "a pointer" if theirs.kind == "pointer" else f"the {'array' if theirs.element else 'struct'} itself"
        return Fault("held_in_place", f"C holds {what} here", pair)
    return None


def _may_hold(held: Type, pointer: Type) -> bool:
    """Whether it may be an address, as a handle's wrapper, a union or an array of pointers may."""
    element, pointee = held.innermost, pointer.pointee
    if element.size != pointer.size:
        return False
    if pointee is None or pointee.kind == "void" or is_handle(pointee):  # which may carry any value of its size
        return element.kind != "float"
    whole = [each.type for each in scalars(element) if each.size == pointer.size and each.type.kind != "float"]
    is_address = any(each.kind == "pointer" or (isinstance(each, Bound) and each.role == "address") for each in whole)
    return is_address or (held.kind == "record" and bool(whole))


def by_value_or_pointer(pair: Pair) -> Fault | None:
    """A value goes by pointer on both sides or on neither. An integer that is meant for addresses may hold one."""
    ours, theirs = pair.ours, pair.theirs
    number, their_number = sole_scalar(ours), sole_scalar(theirs)
    if ours.kind == "pointer" and (their_number is None or their_number.kind != "pointer"):
        is_untyped = (ours.role == "raw" and ours.pointee and ours.pointee.kind == "void") or pair.use == "stored"
        may_hold_one = is_untyped or any(map(_MAY_HOLD_AN_ADDRESS.fullmatch, theirs.aliases))
        if theirs.kind in ("record", "array") and pair.use == "stored":
            return None
        if not (may_hold_one and their_number and their_number.kind == "integer"):
            return Fault("by_value_or_pointer", "C takes the value itself, not a pointer to it", pair)
    if theirs.kind == "pointer" and pair.use != "stored" and not _may_be_an_address(pair, number):
        return Fault("by_value_or_pointer", "C has a pointer here, not the value itself", pair)
    return None


def _may_be_an_address(pair: Pair, number: Type | None) -> bool:
    """A plain integer may be a handle, but where C points to data it is more likely that a `ref` is missing."""
    if number is None or number.kind == "float":
        return False
    if number.kind == "pointer" or bound(number).role == "address":
        return True
    pointee = pair.theirs.pointee
    is_wrapped_data = pointee and pointee.record and pair.ours.record and pointee.size == pair.ours.size
    return not (pointee and (pointee.is_scalar or (is_wrapped_data and not is_handle(pointee))))


def is_handle(pointee: Type) -> bool:
    """Whether C keeps the pointee to itself. Windows declares each kind of handle as a struct with an unused `int`."""
    names = [each.name for each in pointee.record.members] if pointee.record else None
    return pointee.kind == "opaque" or names in ([], ["unused"])


REQUIREMENTS = (has_a_value, held_in_place, by_value_or_pointer)


def same_kind(pair: Pair) -> Fault | None:
    """A floating-point number stands only for another."""
    if (pair.ours.kind == "float") == (pair.theirs.kind == "float"):
        return None
    sort = {"float": "a floating-point number", "integer": "an integer"}.get(pair.theirs.kind, "a pointer")
    return Fault("same_kind", f"C has {sort} here", pair)


def same_width(pair: Pair) -> Fault | None:
    """Numbers and pointers have the same width, whatever their signs."""
    ours, theirs = pair.ours.size, pair.theirs.size
    return None if ours == theirs else Fault("same_width", f"it is {in_bytes(ours)}, and C's is {theirs}", pair)


SCALAR_REQUIREMENTS = (same_kind, same_width)


def same_size(pair: Pair) -> Fault | None:
    """Arrays and structs take the same room. A last array of one element or none may be bound at any length."""
    ours, theirs = pair.ours, pair.theirs
    if ours.size == theirs.size or (theirs.kind == "array" and theirs.count <= 1):
        return None
    return Fault("same_size", f"it takes {in_bytes(ours.size)}, and C's {theirs.size}", pair)


def same_numbers(pair: Pair) -> Fault | None:
    """Values that are built differently hold the same kinds of number in the same places."""
    if hold_the_same_numbers(pair.ours, pair.theirs):
        return None
    return Fault("same_numbers", "it holds other kinds of number than C's does", pair)


def same_order(pair: Pair) -> Fault | None:
    """A framework struct whose fields have the names of C's has them in C's order: a `Quaternion` ends in W."""
    if not (pair.ours.record and pair.theirs.record):
        return None
    ours, theirs = (
        {loose_field(each.name): each.offset for each in record.named_members()}
        for record in (pair.ours.record, pair.theirs.record)
    )
    if ours.keys() != theirs.keys() or ours == theirs:
        return None
    return Fault("same_order", f"its fields are {', '.join(ours)}, and C's are {', '.join(theirs)}", pair)


def same_registers(pair: Pair) -> Fault | None:
    """A struct that is passed by value travels in the same kinds of register, or in memory, on both sides."""
    ours, theirs, target = pair.ours, pair.theirs, pair.target
    if not pair.in_call or ours.size != theirs.size or ours.role == "bytes":
        return None
    differ = abi.registers(ours, target) != abi.registers(theirs, target)
    if target.is_x86:  # every argument is on the stack
        differ = differ and pair.use == "received"
    if pair.use == "received":
        differ = differ or abi.returns_through_memory(ours, target) != abi.returns_through_memory(theirs, target)
    return Fault("same_registers", "it travels in other registers than C's does", pair) if differ else None


COMPOUND_REQUIREMENTS = (same_size, same_numbers, same_order, same_registers)
