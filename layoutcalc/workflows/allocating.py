"""What an `alloc` expression allocates, on each platform of a session."""

from layoutcalc.heap.allocations import Allocation, Allocator
from layoutcalc.heap.expressions import parse_expressions
from layoutcalc.heap.sizes import HeapSizes
from layoutcalc.model.errors import InputError
from layoutcalc.model.platforms import Platform
from layoutcalc.sources.inputs import Loader
from layoutcalc.sources.scope import Scope
from layoutcalc.workflows.session import Choice, Session


def allocations(
    session: Session,
    expression: str,
    choice: Choice,
    *,
    grow: bool = False,
    count: int | None = None,
    loh_threshold: int | None = None,
    stack_size: int | None = None,
    processors: int | None = None,
) -> list[Allocation]:
    meanings = parse_expressions(expression, _all_names(session), session.libraries)
    if grow and count is not None:
        raise InputError.of("growing a collection and counting instances do not go together", "use one of them")
    stacks: dict[Platform, int | None] = {}
    for source in session.sources:
        for platform in session.platforms(source.home, choice):
            stacks[platform] = stack_size or stacks.get(platform) or source.home.stack_bytes(platform)
    allocators = [
        Allocator(HeapSizes(session.calculator(platform), loh_threshold), stack, processors)
        for platform, stack in stacks.items()
    ]
    return [allocator.allocate(parsed, grow, count) for parsed in meanings for allocator in allocators]


def _all_names(session: Session) -> Scope:
    """Every file's types on an equal footing, so that a name that two of them declare is ambiguous."""
    if len(session.sources) == 1:
        return session.sources[0].scope
    nothing = Loader().from_text("", "").scope
    return Scope(nothing.own, session.libraries, nothing.framework)
