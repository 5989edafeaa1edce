"""The platforms that a baseline supplies to a run which does not name them."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import product

from layoutcalc.analysis.baseline import Baseline
from layoutcalc.model.errors import InputError
from layoutcalc.model.homes import Home, platforms_for
from layoutcalc.model.platforms import Platform
from layoutcalc.sources.library import Library
from layoutcalc.workflows.session import Choice, Session


class RememberedPlatforms:
    def __init__(self, session: Session, choice: Choice, baseline: Baseline) -> None:
        self.left: dict[str, set[str]] = {}
        """For each input, the stored runtimes that it no longer runs on."""
        self._session = session
        self._choice = choice
        self._baseline = baseline
        self._by_assembly = baseline.platforms_by_assembly()

    def of(self, library: Library, home: Home) -> list[Platform]:
        """None of them where the baseline has nothing to add to what the user named."""
        targets, runtimes = self._choice.targets, self._choice.runtimes
        if targets and runtimes:
            return []
        stored = self._by_assembly.get(library.name) or list(self._baseline.snapshots)
        if runtimes:
            names = list(dict.fromkeys(each.target.name for each in stored))
            asked = existing(home, names, runtimes)
            known = {each.runtime.name for each in stored}
            return [each for each in asked if each in stored or each.runtime.name not in known]
        stored = self._followed(library, home, stored)
        if targets:
            names = list(dict.fromkeys(each.runtime.name for each in stored))
            asked = existing(home, targets, names)
            return [each for each in asked if each in stored or all(each.target != it.target for it in stored)]
        runtime_names = list({each.runtime.name: None for each in stored})
        usual = [each.target.name for each in platforms_for(home).platforms]
        added = existing(home, usual, runtime_names) if home.targets or self._has_moved(library, home, stored) else []
        return list(dict.fromkeys([*stored, *added]))

    def _has_moved(self, library: Library, home: Home, stored: Sequence[Platform]) -> bool:
        """Whether it now runs on none of the stored targets, or only on the one that it was once confined to."""
        targets = {each.target.name for each in stored}
        return (
            targets.isdisjoint(home.possible)
            if home.possible
            else targets == {self._baseline.confined_to.get(library.name)}
        )

    def _followed(self, library: Library, home: Home, stored: Sequence[Platform]) -> list[Platform]:
        """The stored platforms, with the runtime that the input ran on then replaced by those that it runs on now."""
        if not home.runtimes:
            return list(stored)
        own = own_runtimes(home)
        followed = self._baseline.runtimes_followed(library.name, own, stored)
        self.left[library.name] = {each.runtime.name for each in stored} & followed - set(own)
        moved = (
            existing(home, [each.target.name], own) if each.runtime.name in followed else [each] for each in stored
        )
        is_newly_stated = home.stated_at and self._baseline.built_for and not followed >= set(own)
        stated = existing(home, [each.target.name for each in stored], own) if is_newly_stated else []
        return list(dict.fromkeys(platform for platforms in (*moved, stated) for platform in platforms))


def own_runtimes(home: Home) -> list[str]:
    return list(dict.fromkeys(each.runtime.name for each in platforms_for(home).platforms))


def existing(home: Home, targets: Sequence[str], runtimes: Sequence[str]) -> list[Platform]:
    """A pair that was not asked for as such is left out where it does not exist."""
    found: list[Platform] = []
    for target, runtime in product(targets, runtimes):
        with suppress(InputError):
            found += platforms_for(home, [target], [runtime]).platforms
    return found
