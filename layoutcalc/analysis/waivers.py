"""Sets aside the findings that a `[waive]` table calls deliberate."""

from collections.abc import Collection, Sequence

from msgspec import Struct

from layoutcalc.analysis.findings import Finding
from layoutcalc.model.expectations import Waiver
from layoutcalc.model.names import field_name, is_glob, plain_name, simple_name, stable_name, without_arguments
from layoutcalc.sources.selection import matches


class Waived(Struct):
    finding: Finding
    waiver: Waiver


def waivers_of(finding: Finding, waivers: Collection[Waiver]) -> list[Waiver]:
    names = _names(finding) if waivers else ()
    return [it for it in waivers if any(_covers(it.pattern, name) for name in names) or names_the_field(it, finding)]


def names_the_field(waiver: Waiver, finding: Finding) -> bool:
    """As `Type.field`, since a type and a field often share a name. Only a constant's name will do alone."""
    path, is_constant = _path(finding), finding.item is not None and finding.item.group == "constants"
    for length in range(1, len(path) + 1):
        owner, *members = waiver.pattern.rsplit(".", length)
        if len(members) == length and _covers(owner, _names(finding)[0]) and all(map(matches, members, path)):
            return True
    return is_constant and any(matches(waiver.pattern, each) for each in path[-1:])


def is_about(waiver: Waiver, name: str) -> bool:
    """Whether it names a thing, or may name a member of it."""
    name = plain_name(stable_name(name))
    return _covers(waiver.pattern, name) or _covers(waiver.pattern.rpartition(".")[0], name)


def _covers(pattern: str, name: str) -> bool:
    """A glob with no dot is tried on the last part alone, so that `S*` does not waive all of `System`."""
    is_bare_glob = is_glob(pattern) and "." not in pattern
    return matches(pattern, simple_name(without_arguments(name)) if is_bare_glob else name)


def pattern_for(finding: Finding) -> str | None:
    """The narrowest pattern that waives a finding, if it is about anything that can be named."""
    names, path = _names(finding), _path(finding)
    return ".".join([names[0], *path]) if path else next(reversed(names), None)


def _names(finding: Finding) -> Sequence[str]:
    """Those of its import or its type, from the widest to the narrowest."""
    if finding.function:
        return (*finding.aliases, finding.function)
    name = finding.type or (finding.item and finding.item.name)
    return (plain_name(stable_name(name)), *finding.aliases) if name else ()


def _path(finding: Finding) -> list[str]:
    """To the one field that it is about, if there is one."""
    if finding.function or not (finding.type and finding.field) or finding.is_about_other_fields_too:
        return []
    return list(map(field_name, finding.field.split(".")))
