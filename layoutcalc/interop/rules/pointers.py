"""Whether two pointers lead to the same thing. A rule is given our pointer, and the pair of pointees."""

from layoutcalc.interop.bound import Bound, bound
from layoutcalc.interop.foreign import Member, Type, scalars, sole_scalar
from layoutcalc.interop.rules.numbers import is_made_of
from layoutcalc.interop.rules.outcomes import Fault, Pair, in_bytes
from layoutcalc.interop.rules.values import is_handle

_UNTYPED_BYTES = frozenset({"BYTE", "UCHAR"})
"""Windows says `BYTE *` where others say `void *`."""


def lent_memory(pair: Pair) -> Fault | None:
    """The marshaler frees a string, an array or a class that C gives back, so C's must not be `const`, or lent."""
    is_left_alone = pair.use == "pointed to" and pair.theirs.is_const  # C cannot put one of its own there
    if pair.ours.is_freed and _is_lent(pair.theirs) and not is_left_alone:
        what = "string" if pair.ours.role == "string" else "memory"
        return Fault("lent_memory", f"the marshaler frees the {what}, which C only lends", pair)
    return None


def lent_string_field(pair: Pair) -> Fault | None:
    """The marshaler also frees the strings in a struct that C returns, and in whatever is `out` or `[Out]`."""
    if not pair.ours.frees_its_strings:
        return None
    ours, theirs = pair.ours.pointee or pair.ours, pair.theirs.pointee or pair.theirs
    lent = {each.offset for each in scalars(theirs) if _is_lent(each.type)}
    for field in ours.record.members if ours.record else [Member("", ours, 0)]:
        if any(bound(each.type).role == "string" and each.offset in lent for each in scalars(field.type, field.offset)):
            what = f"{'a string in ' * (not field.type.is_scalar)}`{field.name}`" if field.name else "each string"
            return Fault("lent_string_field", f"the marshaler frees {what}, which C only lends", pair)
    return None


def _is_lent(string: Type) -> bool:
    return bool(string.pointee and string.pointee.is_const)


def room_for_the_array(pair: Pair) -> Fault | None:
    """Where C writes a parameter as an array of some length, a struct or an `out` value must fill it."""
    ours, theirs = pair.ours.pointee, pair.theirs.pointee
    # A number by `ref` may be the first of an array.
    if not (ours and theirs and pair.ours.role == "reference" and (pair.ours.is_out or not ours.is_scalar)):
        return None
    is_first_of_its_like = ours.size == theirs.size and not pair.ours.is_out
    needed = pair.theirs.count * theirs.size
    if pair.theirs.count <= 1 or ours.size >= needed or is_first_of_its_like:
        return None
    return Fault("room_for_the_array", f"it lends {in_bytes(ours.size)}, and C's array takes {needed}", pair)


PRECONDITIONS = (lent_memory, room_for_the_array)


def void_pointer(pointer: Bound, to: Pair) -> bool:
    """Anything may stand for a `void *`, and a `void*` for any pointer."""
    return "void" in (to.ours.kind, to.theirs.kind)


def windows_buffer(pointer: Bound, to: Pair) -> bool:
    """Any data may stand for a Windows `BYTE *`."""
    return to.theirs.is_byte and not _UNTYPED_BYTES.isdisjoint(to.theirs.aliases) and to.ours.kind != "function"


def opaque_struct(pointer: Bound, to: Pair) -> bool:
    """A struct that either side leaves undefined may stand for any data, though not for a further pointer."""
    is_filled_in = pointer.is_out or pointer.role == "array"  # so it needs the room
    if (to.ours.is_empty and not is_filled_in) or (pointer.role == "com" and "SAFEARRAY" in to.theirs.aliases):
        return to.theirs.kind != "pointer"
    return is_handle(to.theirs) and not (_is_address(to.ours) or to.ours.kind == "function" or pointer.role == "string")


def struct_as_bytes(pointer: Bound, to: Pair) -> bool:
    """A buffer of bytes may hold a struct, on either side."""
    we_hold_bytes = to.ours.is_byte and to.ours.role == "" and not pointer.is_out
    return (we_hold_bytes and to.theirs.kind == "record") or (to.theirs.is_byte and to.ours.kind == "record")


def value_as_bytes(pointer: Bound, to: Pair) -> bool:
    """One number may be lent where C takes bytes and their count, as `setsockopt` does."""
    is_lent = pointer.role == "reference" and to.ours.kind in ("integer", "float") and to.ours.role != "char"
    # `uint8_t *` is as likely to be one byte that C fills in, and `out nint` a mistake for a buffer.
    may_be_filled = "char" in to.theirs.aliases and to.ours.role != "address"
    return is_lent and to.theirs.is_byte and to.has_a_count and (to.theirs.is_const or may_be_filled)


def row_of_words(pointer: Bound, to: Pair) -> bool:
    """A `nint*` may lead to a struct of several integers or pointers that each have a word to themselves."""
    if pointer.role != "raw" or to.ours.role != "address" or to.theirs.size <= to.ours.size:
        return False
    return all(each.offset % to.ours.size == 0 and each.type.kind != "float" for each in scalars(to.theirs))


def row_of_numbers(pointer: Bound, to: Pair) -> bool:
    """A struct of like numbers may stand for a pointer to the first, and the reverse unless C would overrun it."""
    if to.theirs.is_scalar and to.theirs.kind != "pointer" and to.ours.kind in ("record", "array"):
        return to.ours.role == "bytes" or is_made_of(to.ours, to.theirs)
    has_room = pointer.role in ("array", "raw") or to.theirs.is_const
    is_number = to.ours.is_scalar and to.ours.role == ""
    return to.theirs.kind == "record" and is_number and has_room and is_made_of(to.theirs, to.ours)


ALLOWANCES = (
    void_pointer,
    windows_buffer,
    opaque_struct,
    struct_as_bytes,
    value_as_bytes,
    row_of_words,
    row_of_numbers,
)


def function_or_data(pointer: Bound, to: Pair) -> Fault | None:
    """A callback stands only for a pointer to a function."""
    if (to.ours.kind == "function") == (to.theirs.kind == "function"):
        return None
    return Fault("function_or_data", f"C points to {'a function' if to.theirs.kind == 'function' else 'data'}", to)


def safe_array(pointer: Bound, to: Pair) -> Fault | None:
    """An array in a field goes as a COM SAFEARRAY, not as a pointer to its elements."""
    return Fault("safe_array", "it goes as a SAFEARRAY", to) if pointer.role == "com" else None


def same_depth(pointer: Bound, to: Pair) -> Fault | None:
    """Both sides go through the same number of pointers."""
    if to.ours.failure:
        return None
    ours, theirs = sole_scalar(to.ours), sole_scalar(to.theirs)
    if to.theirs.kind == "pointer" and not (ours and ours.kind != "float" and ours.size == to.theirs.size):
        return Fault("same_depth", "C points to a further pointer", to)
    is_plain_data = theirs is None or is_handle(to.theirs) or (to.ours.role == "string" and theirs.kind != "pointer")
    if _is_address(to.ours) and is_plain_data and not _is_a_union_of(to):
        return Fault("same_depth", "it points to a further pointer, and C's does not", to)
    return None


def character_width(pointer: Bound, to: Pair) -> Fault | None:
    """A string points to characters of the width that C's have."""
    if pointer.role != "string" and to.ours.role != "char":
        return None
    if to.theirs.kind == "integer" and to.theirs.size == to.ours.size:
        return None
    theirs = f"C's have {to.theirs.size}" if to.theirs.kind == "integer" else "C has no text here"
    return Fault("character_width", f"its characters have {in_bytes(to.ours.size)}, and {theirs}", to)


REQUIREMENTS = (function_or_data, safe_array, same_depth, character_width)


def _is_address(ours: Bound) -> bool:
    return ours.kind == "pointer" or ours.role == "address"


def _is_a_union_of(to: Pair) -> bool:
    return bool(to.theirs.record and to.theirs.record.is_union and to.theirs.size == to.ours.size)
