"""Compares the covered types with a baseline."""

from collections.abc import Iterator, Mapping
from functools import cached_property

from msgspec.structs import replace

from layoutcalc.analysis.baseline import Baseline
from layoutcalc.analysis.coverage import BASELINE, Item
from layoutcalc.analysis.findings import Finding
from layoutcalc.analysis.pairing import TypeKey
from layoutcalc.analysis.snapshots import Change, Snapshot, changes, describe
from layoutcalc.model.names import display_name, is_file_local, stable_name
from layoutcalc.model.platforms import Platform
from layoutcalc.model.types import Instance
from layoutcalc.workflows.builds import own_runtimes
from layoutcalc.workflows.following import not_found
from layoutcalc.workflows.gate_scope import GateScope
from layoutcalc.workflows.present import Followed, Present


def find_drift(scope: GateScope, baseline: Baseline, present: Present) -> Iterator[Finding]:
    platforms = present.platforms(baseline)
    for platform in platforms:
        if platform in baseline.snapshots:
            yield from _Drift(scope, baseline, platform).findings(present)
        elif present.types.get(platform):
            yield _uncovered(scope, baseline, platform, present.types[platform])
    if not scope.choice.names_platforms and (idle := [each for each in baseline.snapshots if each not in platforms]):
        drop = " ".join(f"--drop {each}" for each in dict.fromkeys(each.runtime.name for each in idle))
        scope.session.note(
            f"no input runs on {', '.join(map(str, idle))}, which the baseline also has; to remove it, --update {drop}"
        )


def _uncovered(scope: GateScope, baseline: Baseline, platform: Platform, types: Mapping[TypeKey, Followed]) -> Finding:
    for followed in types.values():
        scope.coverage.skipped(followed.item, platform, BASELINE, f"it does not cover {platform}")
    left = scope.remembered.left if scope.remembered else {}
    details = [
        f"it has {name} on {', '.join(sorted(left[name]))}, but that runs on {platform.runtime.name}"
        for name in dict.fromkeys(each.member.library.name for each in types.values())
        if left.get(name) and all(each.runtime is not platform.runtime for each in baseline.snapshots)
    ]
    message, place = f"does not cover {platform}", baseline.locate()
    return Finding(check="baseline", subject="the baseline", message=message, location=place, details=(*details,))


class _Drift:
    def __init__(self, scope: GateScope, baseline: Baseline, platform: Platform) -> None:
        self._scope = scope
        self._baseline = baseline
        self._platform = platform
        self._is_version_1 = platform in baseline.version_1

    def findings(self, present: Present) -> Iterator[Finding]:
        stored, types = self._baseline.snapshots[self._platform], present.types.get(self._platform, {})
        for old, new in present.pairs(self._baseline, self._platform):
            if new is not None:
                yield from self._compare(old, stored[old] if old else None, types[new])
            elif old is None or not present.has_gone(old) or self._scope.following.is_passed_over(old.name):
                continue
            elif not stored[old].is_borrowed:
                yield self._gone(old, stored[old])
            elif present.is_out_of_sight(old):
                item = Item("types", old.name, old)
                self._scope.coverage.skipped(item, self._platform, BASELINE, not_found(old.assembly))

    def _compare(self, key: TypeKey | None, recorded: Snapshot | None, now: Followed) -> Iterator[Finding]:
        coverage = self._scope.coverage
        if reason := None if recorded else self._why_it_may_be_missing(now):
            coverage.skipped(now.item, self._platform, BASELINE, f"{reason}; --update adds what is missing")
        elif now.result and now.is_unknown:
            self._scope.required.add(now.result)
            if recorded:
                self._scope.unchecked_entries.add((now.item, self._platform))
        elif key is None or recorded is None:
            coverage.compared(now.item, self._platform, BASELINE)
            yield self._about(now, "is not in the baseline", Change(None, "", "absent", "present"))
        else:
            coverage.compared(now.item, self._platform, BASELINE)
            if found := changes(recorded, now.snapshot(self._platform), with_marshaling=not self._is_version_1):
                finding = self._about(now, "differs from the baseline", _cause(found), key, *describe(found))
                fields = {each.field.partition(".")[0] for each in found if each.field}
                yield replace(finding, is_about_other_fields_too=len(fields) > 1)

    def _why_it_may_be_missing(self, now: Followed) -> str | None:
        if now.is_borrowed:
            return "a new use of another's generic"
        if self._is_only_asked_for(now):
            return f"it has {now.member.library.name} only on other runtimes"
        if not self._is_version_1 or self._scope.choice.patterns:
            return None
        source, library = now.member
        was_left_out = (
            now.result is None
            or isinstance(now.result.type, Instance)
            or is_file_local(now.item.name)
            or (library is not source and not self._baseline.patterns and bool(source.listed()))
        )
        return "a version 1 baseline has no generic, file-local or included types" if was_left_out else None

    def _is_only_asked_for(self, now: Followed) -> bool:
        """A job of a CI matrix names one runtime for a whole solution, though only some projects target it."""
        name, runtime = now.member.library.name, self._platform.runtime
        stored = self._by_assembly.get(name) if self._scope.choice.runtimes else None
        if not stored or any(each.runtime is runtime for each in stored):
            return False
        return runtime.name not in own_runtimes(now.member.source.home_of(now.member.library))

    @cached_property
    def _by_assembly(self) -> dict[str, list[Platform]]:
        return self._baseline.platforms_by_assembly()

    def _about(self, now: Followed, message: str, cause: Change, key: TypeKey | None = None, *details: str) -> Finding:
        origin = now.definition.origin.locate(cause.field and cause.field.partition(".")[0])
        return Finding(
            check="baseline",
            subject=f"{now.definition.kind} {display_name(stable_name(now.item.name))}",
            message=message,
            location=origin if origin.line or key is None else self._baseline.locate(key.name),
            type=now.item.name,
            item=now.item,
            platform=self._platform,
            expected=cause.old,
            actual=cause.new,
            field=cause.field,
            details=(*details, *([f"in {key.build}"] if key and key.build else [])),
        )

    def _gone(self, key: TypeKey, recorded: Snapshot) -> Finding:
        item = Item("types", key.name, key)
        self._scope.coverage.compared(item, self._platform, BASELINE)
        return Finding(
            check="baseline",
            subject=f"{recorded.kind} {display_name(key.name)}",
            message="is in the baseline, but no longer in " + (key.build or "the input"),
            location=self._baseline.locate(key.name),
            type=key.name,
            item=item,
            platform=self._platform,
            expected="present",
            actual="absent",
        )


def _cause(found: list[Change]) -> Change:
    """A field that was itself changed, before one that was only pushed along."""
    return min(found, key=lambda change: (change.field is None, change.what.endswith("offset")))
