"""Writes a run's types into a baseline, and leaves alone whatever the run did not cover."""

from collections.abc import Container, Sequence
from pathlib import Path

from msgspec.structs import replace

from layoutcalc.analysis.baseline import Baseline
from layoutcalc.analysis.baseline_file import baseline_text, read_baseline
from layoutcalc.analysis.coverage import BASELINE
from layoutcalc.analysis.pairing import TypeKey
from layoutcalc.analysis.snapshots import Snapshot
from layoutcalc.model.errors import InputError, Location
from layoutcalc.model.layouts import Layout
from layoutcalc.model.names import is_compiler_made, is_glob
from layoutcalc.model.platforms import Platform
from layoutcalc.model.types import TypeDef
from layoutcalc.sources.selection import matches
from layoutcalc.workflows.builds import own_runtimes
from layoutcalc.workflows.files import rewrite_file
from layoutcalc.workflows.gate_scope import GateScope
from layoutcalc.workflows.present import Present


class Update:
    def __init__(self, scope: GateScope, present: Present, dropped: Sequence[Sequence[str]]) -> None:
        """`dropped` names targets, runtimes or platforms that are to leave the baseline."""
        self._scope = scope
        self._present = present
        self._dropped = dropped
        self._types = {it: types for it, types in present.types.items() if types and not self._is_dropped(it)}
        for platform, types in self._types.items():
            for followed in types.values():
                if not followed.is_unknown:
                    scope.coverage.compared(followed.item, platform, BASELINE)
                elif followed.result and not followed.is_borrowed:
                    scope.required.add(followed.result)

    @property
    def has_work(self) -> bool:
        return bool(self._types or self._dropped or self._scope.baseline)

    def write(self, path: Path, excused: Container[object]) -> Baseline:
        """Merges into the file as it is now, which another run may have changed since this one read it.

        A type that cannot be worked out keeps its entry only if its item and platform are `excused` from comparison.
        """
        merged = Baseline()

        def content() -> bytes:
            nonlocal merged
            merged = self._merged(read_baseline(path), Location(str(path)), excused)
            return baseline_text(merged).encode(errors="backslashreplace")

        rewrite_file(path, content)
        return merged

    def _merged(self, old: Baseline | None, place: Location, excused: Container[object]) -> Baseline:
        choice = self._scope.choice
        old = old or Baseline(patterns=list(choice.patterns))
        self._check(old, place)
        snapshots = dict(old.snapshots)
        for platform in self._present.platforms(old):
            if platform in snapshots or platform in self._types:
                snapshots[platform] = self._entries(old, platform, excused)
        snapshots = {platform: it for platform, it in snapshots.items() if not self._is_dropped(platform)}
        if not snapshots:
            raise InputError.of("would have no platform left", "to stop using it, delete the file", place)
        is_whole = set(old.patterns or "*") <= set(choice.patterns) or not choice.patterns
        new = replace(
            old,
            snapshots=snapshots,
            built_for=self._built_for(old, snapshots),
            confined_to=self._confined_to(old),
            vector_width=self._vector_width(old),
            version_1={it for it in old.version_1 if it in snapshots and not (is_whole and it in self._types)},
        )
        self._remember_choice(new)
        self._forget_former_inputs(old, new)
        self._note_what_will_be_missed()
        return new

    def _check(self, old: Baseline, place: Location) -> None:
        choice = self._scope.choice
        for names in self._dropped:
            if not any(name in _names_of(each) for each in old.snapshots for name in names):
                hint = f"it has {', '.join(map(str, old.snapshots)) or 'no platforms yet'}"
                raise InputError.of(f"has no platform `{' or '.join(names)}` to drop", hint, place)
        # With --type, the entries of other types stay as they are, so a new platform would lack them.
        is_partial = choice.patterns and not set(old.patterns or "*") <= set(choice.patterns)
        if is_partial and not self._types.keys() <= old.snapshots.keys():
            hint = "add the platform with an --update that has no --type"
            raise InputError.of("--type cannot update a part of the baseline on other platforms", hint, place)
        width = self._scope.session.vector_width
        if old.vector_width and width and width != old.vector_width and (is_partial or choice.names_platforms):
            hint = "change it with an --update that has no --type, --target or --runtime"
            raise InputError.of(f"has a vector width of {old.vector_width} for all of its entries", hint, place)

    def _entries(self, old: Baseline, platform: Platform, excused: Container[object]) -> dict[TypeKey, Snapshot]:
        entries, types = dict(old.snapshots.get(platform, {})), self._present.types.get(platform, {})
        fresh: dict[TypeKey, Snapshot] = {}
        for stored, key in list(self._present.pairs(old, platform)):
            if stored and key and not types[key].is_unknown:
                entries.pop(stored, None)
            elif stored and key and not types[key].is_borrowed and (types[key].item, platform) not in excused:
                entries.pop(stored, None)
                self._scope.session.note(f"{stored.name} cannot be worked out, so the baseline no longer has it")
            elif stored and not key and self._has_gone(stored, entries[stored]):
                del entries[stored]
            if key and not types[key].is_unknown:
                figures = types[key].snapshot(platform)
                named = key._replace(build=key.build or stored.build) if stored else key
                fresh[named] = replace(figures, is_borrowed=True) if types[key].is_borrowed else figures
        return entries | fresh

    def _has_gone(self, key: TypeKey, entry: Snapshot) -> bool:
        return self._present.has_gone(key) and not (entry.is_borrowed and self._present.is_out_of_sight(key))

    def _remember_choice(self, new: Baseline) -> None:
        """So that a plain `check` covers just what has been written."""
        scope, choice = self._scope, self._scope.choice
        if new.patterns:
            new.patterns = sorted({*new.patterns, *choice.patterns})
        else:
            unlisted = [each for each in choice.patterns if not is_glob(each) and self._picks_unlisted(each)]
            new.added = sorted(filter(scope.chooser.has, {*new.added, *unlisted}))
        names = {key.name for entries in new.snapshots.values() for key in entries}
        excluded = {*new.excluded, *choice.excluded} - set(choice.patterns)
        new.excluded = sorted(each for each in excluded if not any(matches(each, name) for name in names))

    def _forget_former_inputs(self, old: Baseline, new: Baseline) -> None:
        """Leaving one out of the command is easily done by mistake, so it is worth a word."""
        present = {each.name for each in self._scope.session.libraries} | new.platforms_by_assembly().keys()
        former = sorted(old.built_for.keys() - present)
        recorded = old.platforms_by_assembly() if former else {}
        for name in former:
            new.built_for.pop(name, None)
            new.confined_to.pop(name, None)
            if name in recorded:
                self._scope.session.note(f"{name} is not among the inputs, so the baseline no longer has its types")

    def _note_what_will_be_missed(self) -> None:
        for source, library in self._scope.chooser.members:
            for name in source.home_of(library).targets:
                if any(name in names for names in self._dropped):
                    self._scope.session.note(f"{source.path} still asks for {name}, so `check` will fail without it")

    def _picks_unlisted(self, pattern: str) -> bool:
        picked = self._scope.chooser.picked([pattern]).values()
        types = (type for types in picked for type in types)
        return any(not isinstance(each, TypeDef) or is_compiler_made(each.name) for each in types)

    def _built_for(self, old: Baseline, snapshots: dict[Platform, dict[TypeKey, Snapshot]]) -> dict[str, list[str]]:
        found = {name: set(runtimes) for name, runtimes in old.built_for.items()}
        for source, library in self._scope.chooser.members:
            home = source.home_of(library)
            if library.names:
                left = self._scope.remembered.left.get(library.name, ()) if self._scope.remembered else ()
                found.setdefault(library.name, set()).update(own_runtimes(home), left)
        kept = {each.runtime.name for each in snapshots}
        dropped = {each.runtime.name for each in old.snapshots} - kept
        return {name: sorted(runtimes - dropped) for name, runtimes in found.items() if runtimes - dropped}

    def _confined_to(self, old: Baseline) -> dict[str, str]:
        homes = {library.name: library.home for _, library in self._scope.chooser.members if library.names}
        others = {name: target for name, target in old.confined_to.items() if name not in homes}
        return others | {name: home.possible[0] for name, home in homes.items() if len(home.possible) == 1}

    def _vector_width(self, old: Baseline) -> int | None:
        """The default is written down too, unless the runtimes differ in theirs."""
        results = (each.result for types in self._types.values() for each in types.values() if each.result)
        holders = (each for each in results if isinstance(each.managed, Layout) and each.managed.holds_simd_vector)
        defaults = {each.platform.runtime.usual_vector for each in holders}
        return self._scope.session.vector_width or (defaults.pop() if len(defaults) == 1 else old.vector_width)

    def _is_dropped(self, platform: Platform) -> bool:
        return any(name in _names_of(platform) for names in self._dropped for name in names)


def _names_of(platform: Platform) -> tuple[str, ...]:
    return platform.target.name, platform.runtime.name, str(platform)
