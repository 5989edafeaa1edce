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


class Waivers:
    """Finds those for a name without trying each, since adopting the gate on old code can take thousands."""

    def __init__(self, waivers: Iterable[Waiver]) -> None:
        self._order = {waiver: number for number, waiver in enumerate(waivers)}
        self._globs = [each for each in self._order if is_glob(each.pattern)]
        self._by_word: dict[str, list[Waiver]] = {}
        for each in self._order:
            for word in set(_words(each.pattern)) if not is_glob(each.pattern) else ():
                self._by_word.setdefault(word, []).append(each)

    def of(self, finding: Finding) -> list[Waiver]:
        """In the order that they were written."""
        if not (self._order and (names := _names(finding))):
            return []
        near = self._near([*names, *_path(finding)] if _is_of_a_constant(finding) else names)
        found = (it for it in near if names_the_field(it, finding) or any(_covers(it.pattern, name) for name in names))
        return sorted(found, key=self._order.__getitem__)

    def naming(self, names: Iterable[str], or_a_member: bool = False) -> set[Waiver]:
        return {
            each
            for name in map(plain_name, map(stable_name, names))
            for each in self._near([name])
            if _covers(each.pattern, name) or (or_a_member and _covers(each.pattern.rpartition(".")[0], name))
        }

    def _near(self, names: Sequence[str]) -> set[Waiver]:
        return {*self._globs}.union(*(self._by_word.get(_words(name)[-1], ()) for name in names))


def _words(name: str) -> list[str]:
    return without_arguments(plain_name(name).replace(" ", "")).split(".")


def names_the_field(waiver: Waiver, finding: Finding) -> bool:
    """As `Type.field`, since a type and a field often share a name. Only a constant's name will do alone."""
    path = _path(finding)
    for length in range(1, len(path) + 1):
        owner, *members = waiver.pattern.rsplit(".", length)
        if len(members) == length and _covers(owner, _names(finding)[0]) and all(map(matches, members, path)):
            return True
    return _is_of_a_constant(finding) and any(matches(waiver.pattern, each) for each in path[-1:])


def _is_of_a_constant(finding: Finding) -> bool:
    return finding.item is not None and finding.item.group == "constants"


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
