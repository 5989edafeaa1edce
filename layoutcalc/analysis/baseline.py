"""A baseline: every type's figures on every platform, and what a later run needs to cover the same again."""

from collections.abc import Collection, Iterable

from msgspec import Struct

from layoutcalc.analysis.pairing import TypeKey
from layoutcalc.analysis.snapshots import Snapshot
from layoutcalc.model.errors import Location
from layoutcalc.model.platforms import Platform
from layoutcalc.model.runtimes import RUNTIMES
from layoutcalc.sources.documents import Document


class Baseline(Struct, kw_only=True):
    snapshots: dict[Platform, dict[TypeKey, Snapshot]] = {}
    patterns: list[str] = []
    """The `--type` patterns that it covers; none for every type."""
    added: list[str] = []
    """Beside every type, the closed generics and framework types that `--type` has added."""
    excluded: list[str] = []
    built_for: dict[str, list[str]] = {}
    """For each input, the runtimes that are here because it ran on them, and not because they were asked for."""
    confined_to: dict[str, str] = {}
    """For each input that could run on only one target, such as a 32-bit program, that target."""
    vector_width: int | None = None
    version_1: set[Platform] = set()
    """The platforms whose entries are as version 1 wrote them: with fewer kinds of type, and less of marshaling."""
    document: Document | None = None

    def locate(self, name: str = "") -> Location | None:
        return self.document.locate("type" if name else "", name) if self.document else None

    def platforms_by_assembly(self) -> dict[str, list[Platform]]:
        found: dict[str, list[Platform]] = {}
        for platform, entries in self.snapshots.items():
            for assembly in {key.assembly for key in entries}:
                found.setdefault(assembly, []).append(platform)
        return found

    def runtimes_followed(self, name: str, own: Collection[str], stored: Iterable[Platform]) -> set[str]:
        """Those that stand for "whatever this input runs on"."""
        if self.built_for:
            return set(self.built_for.get(name) or (each for names in self.built_for.values() for each in names))
        # Version 1 did not say. A runtime that could still host the input may have been asked for, so it stays.
        runtimes = {each.runtime.name for each in stored}
        return set(own) & runtimes or {each for each in runtimes if not all(_can_host(each, it) for it in own)}


def _can_host(host: str, built_for: str) -> bool:
    newer, older = RUNTIMES[host].shared_framework, RUNTIMES[built_for].shared_framework
    return newer >= older if newer and older else RUNTIMES[host].engine == "mono"
