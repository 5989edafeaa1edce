"""What the rules are given, and what they find."""

from collections.abc import Iterable, Sequence
from typing import Literal, TypeAlias, TypeGuard

from msgspec import Struct
from msgspec.structs import replace

from layoutcalc.interop.bound import Bound
from layoutcalc.interop.foreign import Member, Type
from layoutcalc.model.platforms import Target

Use = Literal["sent", "received", "stored", "pointed to"]
"""A value is sent to C or received from it in a call, stored in a field, or found behind a pointer."""
Step: TypeAlias = str | int
"""From a C type to a part of it: a member's name, a parameter's index, or one of the three below."""
POINTEE, ELEMENT, RESULT = "*", "[]", "="


class Pair(Struct):
    """A .NET type, and the C type in its place."""

    ours: Bound
    theirs: Type
    use: Use
    target: Target
    steps: tuple[Step, ...] = ()
    """How `theirs` is reached from the struct or function that is being compared."""
    stack_is_disturbed: bool = False
    """Whether an argument's width moves it, or another, on a tightly packed stack."""
    has_a_count: bool = False
    """Of a parameter and what it points to: whether C's next parameter may be its length."""

    @property
    def in_call(self) -> bool:
        return self.use in ("sent", "received")

    def then(self, step: Step, ours: Bound, theirs: Type, use: Use) -> "Pair":
        return Pair(ours, theirs, use, self.target, (*self.steps, step))


class Fault(Struct):
    rule: str
    reason: str
    pair: Pair
    """The innermost types that differ."""
    field: Member | None = None
    """Our field or parameter, if the fault has one."""
    member: Member | None = None
    """C's."""

    def because(self, context: str) -> "Fault":
        return replace(self, reason=f"{context}{self.reason}")


class Pairing(Struct):
    """One of our named types, and the C type in its place. Records are compared once, however often they meet."""

    ours: Bound
    theirs: Type
    by: Literal["fields", "value", "opaque", "untyped"] = "fields"
    """Whether their fields remain to be compared, or ours has been judged as one value, or there is nothing to judge:
    one of the two is opaque, or C has only bytes or a `void`."""
    lent_singly: bool = False
    """C is given a pointer to one value, so never steps from one to the next."""
    alternatives: Sequence[Type] = ()
    """Where a union has several members in the place, the C types that ours may equally stand for."""


Outcome: TypeAlias = Fault | Pairing


def has_fault(outcomes: Iterable[Outcome]) -> bool:
    return any(isinstance(each, Fault) for each in outcomes)


def is_by_fields(outcome: Outcome) -> TypeGuard[Pairing]:
    return isinstance(outcome, Pairing) and outcome.by == "fields"


def count_faults(outcomes: Iterable[Outcome]) -> int:
    return sum(isinstance(each, Fault) for each in outcomes)


def in_bytes(size: int) -> str:
    return "1 byte" if size == 1 else f"{size} bytes"
