"""The inputs of one name, such as a project's assemblies for net8.0 and net48, and the runtimes that each is for."""

from layoutcalc.model.homes import Home, platforms_for
from layoutcalc.sources.library import Library
from layoutcalc.workflows.session import Session


class Builds:
    def __init__(self, session: Session) -> None:
        self.homes: dict[str, dict[Library, Home]] = {}
        for source in session.sources:
            for library in (each for each in source.libraries if each.names):
                self.homes.setdefault(library.name, {})[library] = source.home_of(library)

    def runtimes_of_others(self, library: Library, home: Home) -> set[str]:
        """Those that another build is for, and this one is not. A namesake with no type in common is no build of it."""
        found: set[str] = set()
        for other, its_home in self.homes.get(library.name, {}).items():
            if other is not library and any(name in other.names for name in library.names):
                found.update(own_runtimes(its_home))
        return found and found.difference(own_runtimes(home))


def own_runtimes(home: Home) -> list[str]:
    return list(dict.fromkeys(each.runtime.name for each in platforms_for(home).platforms))
