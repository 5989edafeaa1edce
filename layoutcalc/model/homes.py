"""Where an input runs: the platforms that it is laid out for when the user names none."""

from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from layoutcalc.model.errors import InputError, Location
from layoutcalc.model.platforms import Platform, choose_platforms, host_target


class Home(Struct, frozen=True, kw_only=True):
    targets: tuple[str, ...] = ()
    """None of them where any will do."""
    runtimes: tuple[str, ...] = ()
    other_builds: tuple[str, ...] = ()
    """The runtimes that other builds of the same project serve, and this one therefore does not."""
    notes: tuple[str, ...] = ()
    """Why these runtimes, where that is not obvious."""
    stated_at: Location | None = None
    """Where the user wrote the runtimes down, if they did."""

    def stating(self, targets: Sequence[str], runtimes: Sequence[str], place: Location | None = None) -> "Home":
        """The same home, but for what a spec says."""
        home = replace(self, targets=tuple(targets)) if targets else self
        return replace(home, runtimes=tuple(runtimes), notes=(), stated_at=place) if runtimes else home


class Platforms(Struct):
    platforms: list[Platform]
    notes: list[str]
    """Choices that were made on the user's behalf."""


def platforms_for(home: Home, targets: Sequence[str] = (), runtimes: Sequence[str] = ()) -> Platforms:
    """Takes the checked names that the user asked for, which come before the home's own. Raises InputError."""
    try:
        platforms = choose_platforms(targets or home.targets, runtimes or home.runtimes)
    except InputError as error:
        raise error.at(home.stated_at) if home.stated_at and not (targets or runtimes) else error from None
    platforms = [each for each in platforms if each.runtime.name not in home.other_builds]
    notes = [] if runtimes else list(home.notes)
    for platform in platforms:
        if not (targets or home.targets) and platform.target != host_target():
            notes.append(f"{platform.runtime.name} does not run on this machine; using {platform.target.name}")
    return Platforms(platforms, notes)
