"""What differs between two sets of layouts: two builds, or one build on two platforms."""

from collections.abc import Iterable, Iterator

from msgspec import Struct

from layoutcalc.analysis.snapshots import Change, changes, key_of, pair_up, snapshot
from layoutcalc.model.errors import Failure
from layoutcalc.model.layouts import TypeLayout
from layoutcalc.model.platforms import Platform


class Difference(Struct, frozen=True):
    name: str
    kind: str
    old: Platform
    new: Platform
    status: str
    """`changed`, `added`, `removed`, or `unknown` where a side could not be worked out."""
    changes: tuple[Change, ...] = ()
    reason: str | None = None
    """Why a side has no layout."""


def differences(
    old: Iterable[TypeLayout], new: Iterable[TypeLayout], platforms: tuple[Platform, Platform]
) -> Iterator[Difference]:
    for name, before, after in pair_up({key_of(each): each for each in old}, {key_of(each): each for each in new}):
        if before is None or after is None:
            only = before or after
            assert only
            yield Difference(name, only.definition.kind, *platforms, "removed" if before else "added")
            continue
        failures = [each.managed for each in (before, after) if isinstance(each.managed, Failure)]
        unknown = next((each for each in failures if each.kind == "unknown"), None)
        if unknown:
            yield Difference(name, after.definition.kind, *platforms, "unknown", (), unknown.reason)
        elif found := changes(snapshot(before, framework_details=True), snapshot(after, framework_details=True)):
            reason = failures[0].reason if failures else None
            yield Difference(name, after.definition.kind, *platforms, "changed", tuple(found), reason)
