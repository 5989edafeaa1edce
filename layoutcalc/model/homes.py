"""Where an input runs: the platforms that it is laid out for when the user names none."""

from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from layoutcalc.model.errors import InputError, Location
from layoutcalc.model.platforms import TARGETS, Platform, choose_platforms, host_target
from layoutcalc.model.runtimes import DEFAULT_RUNTIME, RUNTIMES


class CoreLibrary(Struct, frozen=True):
    """A core library is one platform's build."""

    name: str
    runtime: str
    target: str | None

    def is_built_for(self, platform: Platform) -> bool:
        return platform.runtime.name == self.runtime and self.target in (None, platform.target.name)


class Home(Struct, frozen=True, kw_only=True):
    targets: tuple[str, ...] = ()
    """Those that it is known to be shipped for. None of them where several will do."""
    possible: tuple[str, ...] = ()
    """The only targets that it can run on, the usual one first. None of them where any will do."""
    runtimes: tuple[str, ...] = ()
    other_builds: tuple[str, ...] = ()
    """The runtimes that other builds of the same project serve, and this one therefore does not."""
    notes: tuple[str, ...] = ()
    """Why these runtimes, where that is not obvious."""
    why_these_targets: str = ""
    """Such as `a 32-bit program`."""
    targets_are_stated: bool = False
    stated_at: Location | None = None
    """Where the user wrote the runtimes down, if they did."""
    core_library: CoreLibrary | None = None
    stack_reserve: int | None = None

    def stating(self, targets: Sequence[str], runtimes: Sequence[str], place: Location | None = None) -> "Home":
        """The same home, but for what a spec says."""
        home = replace(self, targets=tuple(targets), targets_are_stated=True) if targets else self
        return replace(home, runtimes=tuple(runtimes), notes=(), stated_at=place) if runtimes else home

    def stack_bytes(self, platform: Platform) -> int | None:
        """What the program asks for its threads, where the runtime heeds that."""
        return self.stack_reserve if platform.runtime.stacks.set_by_the_program else None


class Platforms(Struct):
    platforms: list[Platform]
    notes: list[str]
    """Choices that were made on the user's behalf."""


def platforms_for(home: Home, targets: Sequence[str] = (), runtimes: Sequence[str] = ()) -> Platforms:
    """Takes the checked names that the user asked for, which come before the home's own. Raises InputError."""
    named = targets or (home.targets if home.targets_are_stated else ())
    try:
        platforms = _chosen(home, named, runtimes or home.runtimes, bool(runtimes or home.stated_at))
    except InputError as error:
        raise error.at(home.stated_at) if home.stated_at and not (targets or runtimes) else error from None
    platforms = [each for each in platforms if each.runtime.name not in home.other_builds]
    return Platforms(platforms, [*(() if runtimes else home.notes), *_notes(home, named, platforms)])


def _chosen(home: Home, targets: Sequence[str], runtimes: Sequence[str], runtimes_are_named: bool) -> list[Platform]:
    own = home.possible if targets else (home.targets or _usual(home.possible))
    if not own or (targets and "all" not in targets):
        return choose_platforms(targets, runtimes)
    named = [name for name in targets if name != "all"]
    platforms = choose_platforms(named, runtimes) if named else []
    for runtime in runtimes or [DEFAULT_RUNTIME.name]:
        there = [name for name in own if runtime == "all" or Platform(TARGETS[name], RUNTIMES[runtime]).exists]
        if there:
            platforms += choose_platforms(there, [runtime])
        else:
            # A runtime that the user names may be one that ignores the evidence, as Mono ignores the 32-bit flags.
            platforms += choose_platforms(targets if runtimes_are_named else own, [runtime])
    return list(dict.fromkeys(platforms))


def _usual(possible: Sequence[str]) -> Sequence[str]:
    """This machine, if it is among them."""
    host = host_target()
    return [host.name] if host and host.name in possible else possible[:1]


def _notes(home: Home, named: Sequence[str], platforms: Sequence[Platform]) -> list[str]:
    chosen = list(dict.fromkeys(platform.target.name for platform in platforms))
    notes = []
    if (core := home.core_library) and not all(map(core.is_built_for, platforms)):
        notes.append(f"{core.name} is one platform's build; on others, its private types may differ")
    if home.possible and (impossible := [name for name in chosen if name not in home.possible]):
        return [*notes, f"{home.why_these_targets} runs on {' or '.join(home.possible)}, not {', '.join(impossible)}"]
    is_elsewhere = not named and any(platform.target != host_target() for platform in platforms)
    if home.why_these_targets and (is_elsewhere or (home.possible and "all" in named)):
        is_modelled = not any(each.is_measured or each.target.in_all for each in platforms)
        caveat = ", whose rules are modelled on Mono's elsewhere" if is_modelled else ""
        return [*notes, f"{home.why_these_targets} is laid out for {', '.join(chosen)}{caveat}"]
    moved = (each for each in platforms if is_elsewhere and each.target != host_target())
    return [*notes, *(f"{each.runtime.name} does not run on this machine; using {each.target.name}" for each in moved)]
