"""Walks two types in step, through arrays, pointers and callbacks, and applies the rules that suit each part."""

from collections.abc import Callable, Iterable, Iterator

from msgspec.structs import replace

from layoutcalc.interop import abi
from layoutcalc.interop.bound import bound, type_of
from layoutcalc.interop.foreign import Member, Type, sole_scalar
from layoutcalc.interop.rules import calls, extents, pointers, values
from layoutcalc.interop.rules.outcomes import (
    ELEMENT,
    POINTEE,
    RESULT,
    Fault,
    Outcome,
    Pair,
    Pairing,
    Use,
    has_fault,
    is_by_fields,
)

_DEEPEST = 32
"""A callback may take itself as a parameter, and by this depth the walk only repeats itself."""


def compare_values(pair: Pair) -> Iterator[Outcome]:
    ours, theirs = pair.ours, pair.theirs
    if len(pair.steps) > _DEEPEST:
        return
    if ours.definition:
        yield Pairing(ours, theirs, "value")
    if fault := _first(values.PRECONDITIONS, pair):
        yield fault
    elif any(allows(pair) for allows in values.ALLOWANCES):
        return
    elif (arm := union_member(pair)) is not None:
        yield from arm
    elif fault := _first(values.REQUIREMENTS, pair):
        yield fault
    elif ours.kind != "void":
        yield from _compare_shapes(pair)


def _first(requirements: Iterable[Callable[[Pair], Fault | None]], pair: Pair) -> Fault | None:
    return next(filter(None, (requirement(pair) for requirement in requirements)), None)


def union_member(pair: Pair) -> list[Outcome] | None:
    """One member of a union may stand for all of it: in a struct, or in a call if it travels as the union does."""
    ours, union = pair.ours, pair.theirs.record
    if not (union and union.is_union) or (ours.record and ours.size == union.size):
        return None
    # In a struct, the offsets that follow show any lack of room.
    if pair.use != "stored" and (ours.size != union.size or values.same_registers(pair)):
        return None
    arms = (each for each in union.members if each.size == ours.size)
    tried = (list(compare_values(pair.then(each.name, ours, each.type, "stored"))) for each in arms)
    fitting = [outcomes for outcomes in tried if not has_fault(outcomes)]
    pairings = [each for outcomes in fitting for each in outcomes if is_by_fields(each)]
    for pairing in pairings:
        pairing.alternatives = [each.theirs for each in pairings if each.ours.record is pairing.ours.record]
    return fitting[0] if fitting else None


def _compare_shapes(pair: Pair) -> Iterator[Outcome]:
    ours, theirs = pair.ours, pair.theirs
    number, their_number = sole_scalar(ours), sole_scalar(theirs)
    if ours.record and theirs.record and not ours.role:
        yield Pairing(ours, theirs)
        yield from filter(None, [values.same_registers(pair) or _exact_size(pair)])
    elif theirs.kind == "array" and (ours.kind == "array" or theirs.count <= 1):
        yield from _compare_arrays(pair)
    elif number and their_number:
        outcomes = list(_compare_scalars(replace(pair, ours=bound(number), theirs=their_number)))
        yield from outcomes if has_fault(outcomes) else [*outcomes, *filter(None, [values.same_registers(pair)])]
    elif fault := _first(values.COMPOUND_REQUIREMENTS, pair):
        yield fault
    elif theirs.kind == "array" and ours.record and not ours.role:  # a struct that spells the array out
        elements = (type_of(each) for each in ours.record.members if each.size == theirs.innermost.size)
        for element in {each.name: each for each in elements if each.kind == theirs.innermost.kind}.values():
            yield from compare_values(pair.then(ELEMENT, element, theirs.innermost, "stored"))


def _exact_size(pair: Pair) -> Fault | None:
    """Of two structs that must take the same room. One in another is named there too, since it moves what follows."""
    return values.same_size(pair) if pair.use == "stored" or extents.may_differ(pair) else None


def _compare_arrays(pair: Pair) -> Iterator[Outcome]:
    elements = pair.then(ELEMENT, bound(pair.ours.innermost), pair.theirs.innermost, "stored")
    ours, theirs = elements.ours, elements.theirs
    is_regrouped = ours.size != theirs.size and bool(ours.record) != bool(theirs.record) and pair.theirs.count > 1
    is_blob = pair.theirs.count <= 1 and (ours.is_byte or theirs.is_byte) and ours.role == ""
    outcomes = [] if is_regrouped or is_blob else list(compare_values(elements))
    yield from outcomes
    if not has_fault(outcomes):
        yield from filter(None, [values.same_size(pair) or (values.same_numbers(pair) if is_regrouped else None)])


def _compare_scalars(pair: Pair) -> Iterator[Outcome]:
    if fault := _first(values.SCALAR_REQUIREMENTS, pair):
        yield fault
    elif pair.ours.kind == pair.theirs.kind == "pointer":
        yield from _compare_pointers(pair)


def _compare_pointers(pair: Pair) -> Iterator[Outcome]:
    ours, theirs = bound(pair.ours.pointee), pair.theirs.pointee
    assert theirs
    pointees = replace(pair.then(POINTEE, ours, theirs.innermost, "pointed to"), has_a_count=pair.has_a_count)
    if fault := _first(pointers.PRECONDITIONS, pair):
        yield fault
    if any(allows(pair.ours, pointees) for allows in pointers.ALLOWANCES):
        is_untyped = theirs.kind == "void" or theirs.is_byte
        is_opaque = ours.is_empty or values.is_handle(theirs)
        yield Pairing(ours, theirs, "opaque" if is_opaque else "untyped" if is_untyped else "value")
        return
    if fault := next(filter(None, (rule(pair.ours, pointees) for rule in pointers.REQUIREMENTS)), None):
        yield fault
    elif ours.kind == "function":
        yield from [Pairing(ours, theirs, "value")] if ours.signature else []
        yield from _with_context(compare_calls(pointees, is_callback=True), "in the callback, ")
    elif ours.record and pointees.theirs.record and not ours.role:
        yield Pairing(ours, pointees.theirs, lent_singly=pair.ours.role != "array")
        if pair.ours.role == "array" and (fault := _exact_size(pointees)):
            yield fault.because("behind the pointer, ")
    else:
        is_whole_array = ours.size == theirs.size != pointees.theirs.size
        outcomes = compare_values(replace(pointees, theirs=theirs) if is_whole_array else pointees)
        yield from _with_context(outcomes, "behind the pointer, ")


def _with_context(outcomes: Iterable[Outcome], context: str) -> Iterator[Outcome]:
    return (each.because(context) if isinstance(each, Fault) else each for each in outcomes)


def compare_calls(pair: Pair, is_callback: bool = False) -> Iterator[Outcome]:
    """Two functions. In a callback it is C that sends the arguments."""
    ours, theirs = pair.ours.signature, pair.theirs.signature
    if ours is None or theirs is None:
        return
    yield from filter(None, [values.can_be_marshaled(pair)])
    faults = [fault for requirement in calls.REQUIREMENTS if (fault := requirement(pair, ours, theirs))]
    yield from faults
    arguments: Use = "received" if is_callback else "sent"
    is_disturbed = abi.is_apple_arm64(pair.target) and calls.packs_otherwise(ours, theirs)
    # Where one is missing, there is no telling which of the others stand for each other.
    in_step = [] if any(each.rule == "same_count" for each in faults) else zip(ours.parameters, theirs.parameters)
    for index, (parameter, declared) in enumerate(in_step):
        one = pair.then(index, type_of(parameter), declared.type, arguments)
        one.stack_is_disturbed = is_disturbed
        one.has_a_count = any(_may_count(each.type) for each in theirs.parameters[index + 1 : index + 2])
        label = f"parameter `{parameter.name}`" if parameter.name else f"parameter {index + 1}"
        yield from _in_call(one, label, parameter)
    result = pair.then(RESULT, bound(ours.result), theirs.result, "sent" if is_callback else "received")
    if not (is_callback and calls.unread_result(result)):
        yield from _in_call(result, "the result", Member("", ours.result, 0))


def _may_count(type: Type) -> bool:
    """Whether it is an integer, or leads to one, of a kind that lengths have."""
    number = type.pointee or type
    return number.kind == "integer" and number.size >= 4 and not number.enumeration


def _in_call(pair: Pair, label: str, parameter: Member) -> Iterator[Outcome]:
    for outcome in (*filter(None, [pointers.lent_string_field(pair)]), *compare_values(pair)):
        if isinstance(outcome, Fault):
            outcome = outcome.because(f"{label} is {pair.ours.name} for C's {pair.theirs.name}: ")
            outcome.field, outcome.member = parameter, Member("", pair.theirs, 0)
        yield outcome
