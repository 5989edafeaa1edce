"""Pairs up the layouts that `diff` compares."""

from collections.abc import Sequence

from msgspec import Struct

from layoutcalc.analysis.differences import Difference, differences
from layoutcalc.api import Choice, Types, platforms_of
from layoutcalc.model.errors import InputError
from layoutcalc.model.layouts import TypeLayout
from layoutcalc.model.platforms import Platform


class Comparison(Struct):
    differences: list[Difference]
    types: int
    platforms: list[Platform]


def compare(old: Types, new: Types | None, choice: Choice) -> Comparison:
    """With one input, compares its first platform with each of the others."""
    for pattern in choice.patterns:
        if not (new and new.has(pattern)):
            old.require(pattern)  # a type may be in only one of two inputs
    before = _Side(old, choice)
    after = _Side(new, choice) if new else before
    pairs = _pairs(before.platforms, after.platforms if new else None)
    earlier = {platform: before.results(platform) for platform in {pair[0] for pair in pairs}}
    found = [each for pair in pairs for each in differences(earlier[pair[0]], after.results(pair[1]), pair)]
    platforms = list(dict.fromkeys(platform for pair in pairs for platform in pair))
    return Comparison(found, len(earlier[pairs[0][0]]), platforms)


class _Side:
    def __init__(self, types: Types, choice: Choice) -> None:
        self._types, self._choice = types, choice
        patterns = [each for each in choice.patterns if types.has(each)]
        self._jobs = types.jobs(patterns, choice.targets, choice.runtimes) if patterns or not choice.patterns else []
        self.platforms = platforms_of(self._jobs) or types.platforms(types.sources[0], choice.targets, choice.runtimes)

    def results(self, platform: Platform) -> list[TypeLayout]:
        return [each for each in self._types.run_on(self._jobs, platform) if self._choice.follows(each.name)]


def _pairs(old: Sequence[Platform], new: Sequence[Platform] | None) -> list[tuple[Platform, Platform]]:
    if new is None:
        if len(old) < 2:
            hint = "name a second input, or two platforms: --target win-x64,win-x86 or --runtime net8.0,net10.0"
            raise InputError.of("there is nothing to compare with", hint)
        return [(old[0], other) for other in old[1:]]
    if set(old) != set(new) and [each.target for each in old] == [each.target for each in new]:
        return list(zip(old, new))  # each build on its own target framework
    return [(each, each) for each in dict.fromkeys([*old, *new])]
