"""Sets aside the findings that a `[waive]` table calls deliberate."""

from collections.abc import Iterable, Sequence

from msgspec import Struct

from layoutcalc.analysis.findings import Finding
from layoutcalc.model.expectations import Waiver
from layoutcalc.model.names import field_name, is_glob, plain_name, simple_name, stable_name, without_arguments
from layoutcalc.sources.selection import matches


class Waived(Struct):
    finding: Finding
    waiver: Waiver


def waivers_of(finding: Finding, waivers: Sequence[Waiver]) -> list[Waiver]:
    names = list(_names(finding))
    return [waiver for waiver in waivers if any(covers(waiver.pattern, name) for name in names)]


def is_about(waiver: Waiver, name: str) -> bool:
    """Whether it names a thing, or may name a member of it."""
    name = plain_name(stable_name(name))
    return covers(waiver.pattern, name) or covers(waiver.pattern.rpartition(".")[0], name)


def covers(pattern: str, name: str) -> bool:
    """A glob with no dot is tried on the last part alone, so that `S*` does not waive all of `System`."""
    is_bare_glob = is_glob(pattern) and "." not in pattern
    return matches(pattern, simple_name(without_arguments(name)) if is_bare_glob else name)


def pattern_for(finding: Finding) -> str | None:
    """The narrowest pattern that waives a finding, if it is about anything that can be named."""
    return next(reversed(list(_names(finding))), None)


def _names(finding: Finding) -> Iterable[str]:
    """From the widest to the narrowest."""
    if finding.function:
        yield from (*finding.aliases, finding.function)
        return
    name = finding.type or (finding.item and finding.item.name)
    if name:
        yield from (name := plain_name(stable_name(name)), *finding.aliases)
        is_of_one_field = finding.type and not finding.is_about_other_fields_too
        members = finding.field.split(".") if finding.field and is_of_one_field else []
        for member in members:
            yield (name := f"{name}.{field_name(member)}")
