"""What differs between two layouts of a type: two builds, or one build on two platforms."""

from msgspec import Struct

from layoutcalc.analysis.snapshots import Change, Snapshot, changes, declared, snapshot
from layoutcalc.model.errors import Failure
from layoutcalc.model.layouts import TypeLayout
from layoutcalc.model.names import with_arguments
from layoutcalc.model.platforms import Platform
from layoutcalc.model.types import TypeDef

Version = TypeLayout | TypeDef
"""A type on one side of a comparison: laid out or, for an open generic, as it is declared."""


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


def difference(old: Version | None, new: Version | None, platforms: tuple[Platform, Platform]) -> Difference | None:
    either = new or old
    assert either
    name, kind = _name(either), (either if isinstance(either, TypeDef) else either.definition).kind
    if old is None or new is None:
        return Difference(name, kind, *platforms, "removed" if old else "added")
    failures = [it.managed for it in (old, new) if isinstance(it, TypeLayout) and isinstance(it.managed, Failure)]
    if unknown := next((each for each in failures if each.kind == "unknown"), None):
        return Difference(name, kind, *platforms, "unknown", (), unknown.reason)
    if found := changes(_snapshot(old, platforms[0]), _snapshot(new, platforms[1])):
        return Difference(name, kind, *platforms, "changed", tuple(found), failures[0].reason if failures else None)
    return None


def _name(version: Version) -> str:
    return with_arguments(version.name, version.parameters) if isinstance(version, TypeDef) else version.name


def _snapshot(version: Version, platform: Platform) -> Snapshot:
    return declared(version, platform) if isinstance(version, TypeDef) else snapshot(version, framework_details=True)
