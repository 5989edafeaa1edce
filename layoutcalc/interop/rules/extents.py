"""When a struct may be longer or shorter than C's. A rule gives the parts of the two that are left to compare.

None of this holds for a struct that is passed by value, or that lies in an array or in another struct.
"""

from collections.abc import Iterator

from msgspec.structs import replace

from layoutcalc.interop.foreign import Member, Record, Type
from layoutcalc.interop.rules.outcomes import Pair
from layoutcalc.model.layouts import round_up


def older_version(pair: Pair) -> Pair | None:
    """A system struct that states its own size may end where it did in an older version of the system."""
    ends = [each for each in _record(pair.theirs).older_ends if each >= _end(pair.ours)]
    return _cut_theirs(pair, min(ends)) if ends else None


def without_the_tail(pair: Pair) -> Pair | None:
    """A last array of one element, which marks where data of any length starts, may be left out."""
    for tail in _record(pair.theirs).members[-1:]:
        if tail.type.kind == "array" and tail.type.count == 1 and _end(pair.ours) <= tail.offset:
            return _cut_theirs(pair, tail.offset)
    return None


def subclass(pair: Pair) -> Pair | None:
    """More fields may follow a struct whose callbacks are given the struct itself, since C derives types so."""
    ours, theirs = _record(pair.ours), _record(pair.theirs)
    if (
        ours.size <= theirs.size
        or is_open_ended(theirs)
        or not any(_is_method_of(each, theirs) for each in theirs.members)
    ):
        return None
    inherited = replace(ours, members=[each for each in ours.members if each.offset < theirs.size], size=theirs.size)
    return replace(pair, ours=replace(pair.ours, record=inherited, size=theirs.size))


ALLOWANCES = (older_version, without_the_tail, subclass)


def common_parts(pair: Pair) -> Iterator[Pair]:
    return filter(None, (allowance(pair) for allowance in ALLOWANCES))


def is_open_ended(record: Record | None) -> bool:
    """Whether it ends in an array of one element or none, at any depth."""
    last = record.members[-1].type if record and record.members else None
    return last is not None and (last.count <= 1 if last.kind == "array" else is_open_ended(last.record))


def may_differ(pair: Pair) -> bool:
    """Whether the comparison of the two structs' fields may let a difference in their sizes pass."""
    return is_open_ended(pair.theirs.record) or any(common_parts(pair))


def _record(type: Type) -> Record:
    assert type.record
    return type.record


def _end(type: Type) -> int:
    return max((each.end for each in _record(type).members), default=0)


def _cut_theirs(pair: Pair, end: int) -> Pair:
    assert pair.ours.layout
    whole, size = _record(pair.theirs), round_up(end, pair.ours.layout.alignment)
    start = replace(whole, members=[each for each in whole.members if each.offset < end], size=size)
    return replace(pair, theirs=replace(pair.theirs, record=start, size=size))


def _is_method_of(member: Member, owner: Record) -> bool:
    function = member.type.pointee
    parameters = function.signature.parameters if function and function.signature else ()
    return any(each.type.pointee and each.type.pointee.record is owner for each in parameters)
