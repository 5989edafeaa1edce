"""The place of one fault, as C has it on every platform of the run."""

from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import TypeVar

from layoutcalc.interop.foreign import Member, Type
from layoutcalc.interop.rules.outcomes import ELEMENT, POINTEE, RESULT, Fault, Pair, Step
from layoutcalc.model.platforms import Platform

Fact = TypeVar("Fact", bound=Hashable)


class Everywhere:
    def __init__(self, fault: Fault, platform: Platform, subjects: Mapping[Platform, Pair]) -> None:
        self.platform = platform
        self.subjects = subjects
        found = {each: _follow(subject.theirs, fault.pair.steps) for each, subject in subjects.items()}
        is_element = fault.pair.theirs.kind != "array"  # a field may spell out one element of a member
        self.types = {each: type.innermost if is_element else type for each, type in found.items() if type}
        self.types.setdefault(platform, fault.pair.theirs)

    def facts(self, of: Callable[[Type], Fact]) -> dict[Platform, Fact]:
        return {platform: of(type) for platform, type in self.types.items()}

    def members(self, name: str) -> dict[Platform, Member | None]:
        return {platform: member_named(subject.theirs, name) for platform, subject in self.subjects.items()}


def unless_split(facts: Mapping[Platform, Fact], noun: str, cure: str) -> str:
    """The cure, if every platform has the same fact."""
    return cure if len(set(facts.values())) == 1 else no_single_declaration(facts, noun)


def no_single_declaration(facts: Mapping[Platform, Fact], noun: str, way_out: str = "declare one for each") -> str:
    where: dict[Fact, dict[str, None]] = {}
    for platform, fact in facts.items():
        where.setdefault(fact, {})[platform.target.name] = None
    listed = "; ".join(f"{fact} on {', '.join(names)}" for fact, names in where.items())
    return f"no single declaration suits every target, since {noun} {listed}: {way_out}"


def member_named(type: Type, name: str) -> Member | None:
    """One of a record's own, or else one of a struct that it holds."""
    level = type.record.named_members() if type.record else []
    while level:
        if found := next((each for each in level if each.name == name), None):
            return found
        level = [part for each in level for part in each.parts()]
    return None


def _follow(type: Type, steps: Iterable[Step]) -> Type | None:
    found: Type | None = type
    for step in steps:
        found = found and _step(found, step)
    return found


def _step(type: Type, step: Step) -> Type | None:
    signature = type.signature
    if isinstance(step, int):
        return signature.parameters[step].type if signature and step < len(signature.parameters) else None
    if step == RESULT:
        return signature.result if signature else None
    if step == POINTEE:
        return type.pointee and type.pointee.innermost
    if step == ELEMENT:
        return type.innermost
    member = member_named(type, step)
    return member.type if member else None
