"""The platforms that a baseline supplies to a run which does not name them."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import product

from layoutcalc.analysis.baseline import Baseline
from layoutcalc.model.errors import InputError
from layoutcalc.model.homes import Home, platforms_for
from layoutcalc.model.platforms import Platform
from layoutcalc.sources.library import Library
from layoutcalc.workflows.builds import Builds, own_runtimes
from layoutcalc.workflows.session import Choice


class RememberedPlatforms:
    def __init__(self, builds: Builds, choice: Choice, baseline: Baseline) -> None:
        self.left: dict[str, set[str]] = {}
        """For each input, the stored runtimes that it no longer runs on."""
        self._builds = builds
        self._choice = choice
        self._baseline = baseline
        self._by_assembly = baseline.platforms_by_assembly()

    def of(self, library: Library, home: Home) -> list[Platform]:
        """None of them where the baseline has nothing to add to what the user named."""
        targets, runtimes = self._choice.targets, self._choice.runtimes
        if targets and runtimes:
            return []
        stored = self._by_assembly.get(library.name) or list(self._baseline.snapshots)
        others = self._builds.runtimes_of_others(library, home)
        stored = [each for each in stored if each.runtime.name not in others] or stored
        if runtimes:
            asked = existing(home, [each.target.name for each in stored], runtimes)
            known = {each.runtime.name for each in stored}
            stated = existing(home, home.targets, runtimes) if home.targets_are_stated else []
            return _once([*(each for each in asked if each in stored or each.runtime.name not in known), *stated])
        stored = self._followed(library, home, stored)
        names = [each.runtime.name for each in stored]
        if targets:
            asked = existing(home, targets, names)
            return [each for each in asked if each in stored or all(each.target != it.target for it in stored)]
        usual = [each.target.name for each in platforms_for(home).platforms]
        added = existing(home, usual, names) if home.targets or self._has_moved(library, home, stored) else []
        return _once([*stored, *added, *self._like_the_others(home, stored)])

    def is_for_others(self, library: Library) -> bool:
        """Whether the baseline has the targets that were named, but only for other inputs."""
        others = [name for name, homes in self._builds.homes.items() if name != library.name or len(homes) > 1]
        theirs = {each.target.name for name in others for each in self._by_assembly.get(name, ())}
        return bool(self._choice.targets) and theirs >= set(self._choice.targets) and library.name in self._by_assembly

    def _like_the_others(self, home: Home, stored: Sequence[Platform]) -> list[Platform]:
        """An input that one job of a CI matrix has added is wanted on the targets of the other jobs too."""
        lacking = self._common_targets - {each.target.name for each in stored}
        runtimes = [each.runtime.name for each in stored if each.runtime.name in own_runtimes(home)]
        wanted = sorted(lacking.intersection(home.possible or lacking))
        return [] if home.targets else existing(home, wanted, runtimes)

    @cached_property
    def _common_targets(self) -> set[str]:
        """Those of the inputs that run anywhere, which therefore say nothing about any one input."""
        return {
            each.target.name
            for name, homes in self._builds.homes.items()
            if not any(home.targets or home.possible for home in homes.values())
            and name not in self._baseline.confined_to
            for each in self._by_assembly.get(name, ())
            if each.runtime.shared_framework and any(each.runtime.name in own_runtimes(it) for it in homes.values())
        }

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
        others = self._builds.runtimes_of_others(library, home)
        self.left.setdefault(library.name, set()).update(
            {each.runtime.name for each in stored} & followed - {*own} - others
        )
        moved = (
            existing(home, [each.target.name], own) if each.runtime.name in followed else [each] for each in stored
        )
        is_newly_stated = home.stated_at and self._baseline.built_for and not followed >= set(own)
        stated = existing(home, [each.target.name for each in stored], own) if is_newly_stated else []
        return _once(platform for platforms in (*moved, stated) for platform in platforms)


def existing(home: Home, targets: Sequence[str], runtimes: Sequence[str]) -> list[Platform]:
    """A pair that was not asked for as such is left out where it does not exist."""
    found: list[Platform] = []
    for target, runtime in product(dict.fromkeys(targets), dict.fromkeys(runtimes)):
        with suppress(InputError):
            found += platforms_for(home, [target], [runtime]).platforms
    return found


def _once(platforms: Iterable[Platform]) -> list[Platform]:
    return list(dict.fromkeys(platforms))
