"""Whether two values that are built differently hold the same numbers in the same places."""

from layoutcalc.interop.bound import Bound
from layoutcalc.interop.foreign import Member, Type, scalars


def hold_the_same_numbers(ours: Bound, theirs: Type) -> bool:
    """Floats must coincide. Integers may be cut up differently, unless ours spell out the elements of an array."""
    found = list(scalars(theirs))
    places = {_place(each) for each in found}
    floats = {byte for each in found if each.type.kind == "float" for byte in range(each.offset, each.end)}
    may_be_cut = theirs.kind != "array" or ours.is_scalar or ours.role == "whole"
    for number in scalars(ours):
        is_cut_up = number.type.kind != "float" and floats.isdisjoint(range(number.offset, number.end))
        if not (_place(number) in places or number.type.is_byte or (is_cut_up and may_be_cut)):
            return False
    return True


def is_made_of(whole: Type, part: Type) -> bool:
    """Whether a struct is a row of one kind of number, as a vector is of floats."""
    return {_place(each)[1:] for each in scalars(whole)} == {(part.size, part.kind == "float")}


def _place(number: Member) -> tuple[int, int, bool]:
    return number.offset, number.size, number.type.kind == "float"
