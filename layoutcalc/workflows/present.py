"""The followed types as they are now, and the entries of a baseline that they answer to."""

from collections.abc import Iterator

from msgspec import Struct

from layoutcalc.analysis.baseline import Baseline
from layoutcalc.analysis.coverage import Item, type_item
from layoutcalc.analysis.findings import is_unknown
from layoutcalc.analysis.pairing import TypeKey, is_build, key_of, keyed, pair_up
from layoutcalc.analysis.snapshots import Snapshot, declared, snapshot
from layoutcalc.model.identity import Identity, identity_of
from layoutcalc.model.layouts import TypeLayout
from layoutcalc.model.names import with_arguments
from layoutcalc.model.platforms import Platform
from layoutcalc.model.types import TypeDef
from layoutcalc.sources.library import Library
from layoutcalc.sources.selection import Member, matches
from layoutcalc.workflows.gate_scope import GateScope


class Followed(Struct):
    """A type as it is now, on one platform."""

    item: Item
    member: Member
    definition: TypeDef
    result: TypeLayout | None
    """An open generic has none."""
    is_borrowed: bool = False

    @property
    def is_unknown(self) -> bool:
        return self.result is not None and is_unknown(self.result)

    def snapshot(self, platform: Platform) -> Snapshot:
        return snapshot(self.result) if self.result else declared(self.definition, platform)


class Present:
    """The followed types of a run, by platform."""

    def __init__(self, scope: GateScope) -> None:
        self._scope = scope
        self._libraries: dict[Platform, dict[Library, None]] = {}
        found: dict[Platform, list[tuple[TypeKey, Library, Followed]]] = {}
        for platform, followed in (*self._laid_out(), *self._open()):
            assert isinstance(followed.item.key, Identity)
            library = followed.member.library
            found.setdefault(platform, []).append((key_of(followed.item.key), library, followed))
        self.types = {platform: keyed(found.get(platform, ())) for platform in self._libraries}

    def platforms(self, baseline: Baseline) -> list[Platform]:
        """The run's, and those that hold the types of an input which has gone altogether."""
        choice, names = self._scope.choice, {each.name for each in self._scope.session.libraries}
        by_assembly = baseline.platforms_by_assembly()
        orphans = [it for name, where in by_assembly.items() if name and name not in names for it in where]
        return list(dict.fromkeys([*self.types, *filter(choice.admits, orphans)]))

    def pairs(self, baseline: Baseline, platform: Platform) -> Iterator[tuple[TypeKey | None, TypeKey | None]]:
        """Of stored and present keys. One entry may stand for several builds."""
        stored, present = baseline.snapshots.get(platform, {}), self.types.get(platform, {})
        builds: dict[TypeKey, list[TypeKey]] = {}
        for key in stored:
            builds.setdefault(key._replace(build="") if key.build else key, []).append(key)
        names = {key.name: key for key in stored} if platform in baseline.version_1 else {}
        settled = {}
        for key, followed in present.items():
            candidates = builds.get(key._replace(build="") if key.build else key, ())
            entry = next((it for it in candidates if it == key or _fits(it, followed)), None)
            # Version 1 named a closed generic's arguments without their namespaces.
            if entry := entry or (names.get(followed.item.name) if followed.item.name != key.name else None):
                settled[key] = entry
        yield from ((entry, key) for key, entry in settled.items())
        taken = set(settled.values())
        left = {key: it for key, it in stored.items() if key not in taken and not self._runs_elsewhere(key, platform)}
        yield from pair_up(left, {key: each for key, each in present.items() if key not in settled})

    def has_gone(self, key: TypeKey) -> bool:
        """Whether a stored type that the run lacks has left the input, and was not just left out."""
        scope, name = self._scope, key.name
        if scope.session.problems or any(matches(each, name) for each in scope.choice.excluded):
            return False
        if not scope.choice.patterns:
            return True
        is_declared = any(name in library.names for library in scope.session.libraries)
        return not is_declared and any(matches(each, name) for each in scope.choice.patterns)

    def is_out_of_sight(self, key: TypeKey) -> bool:
        """Whether it is another's generic, whose assembly is missing."""
        return self._scope.chooser.instantiations.may_have_missed(key.assembly)

    def _runs_elsewhere(self, key: TypeKey, platform: Platform) -> bool:
        def holds_it(library: Library) -> bool:
            return is_build(library, key.build) if key.build else library.name == key.assembly

        is_here = any(map(holds_it, self._libraries.get(platform, ())))
        return not is_here and any(map(holds_it, self._scope.session.libraries))

    def _laid_out(self) -> Iterator[tuple[Platform, Followed]]:
        scope = self._scope
        for job in scope.jobs:
            member = Member(job.source, job.library)
            for result in scope.run([job]):
                if not scope.following.is_passed_over(result.name):
                    is_borrowed = scope.following.is_borrowed(result.type)
                    yield result.platform, Followed(type_item(result), member, result.definition, result, is_borrowed)

    def _open(self) -> Iterator[tuple[Platform, Followed]]:
        """Also notes where each library runs, whether or not it has a type left."""
        scope = self._scope
        for member in scope.chooser.members:
            for platform in scope.chooser.platforms(member) if member.library.names else ():
                if member.library not in self._libraries.setdefault(platform, {}):
                    self._libraries[platform][member.library] = None
                    for generic in scope.following.open_generics(member.library):
                        yield platform, Followed(declared_item(generic, platform), member, generic, None)
        for job in scope.jobs:
            for platform in job.platforms:
                self._libraries.setdefault(platform, {})[job.library] = None


def declared_item(type: TypeDef, platform: Platform) -> Item:
    """For one that has not been laid out, such as an open generic."""
    return Item("types", with_arguments(type.name, type.parameters), identity_of(type, platform))


def _fits(stored: TypeKey, followed: Followed) -> bool:
    return not stored.build or is_build(followed.member.library, stored.build)
