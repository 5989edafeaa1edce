"""Runs the `[expect]` tables of the specs that were named or included."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from layoutcalc.analysis.coverage import RULES, type_item
from layoutcalc.analysis.expectations import Demand, Judge, demands
from layoutcalc.analysis.findings import Finding
from layoutcalc.model.errors import InputError
from layoutcalc.model.expectations import Expectation
from layoutcalc.model.homes import Home
from layoutcalc.model.layouts import Layout, TypeLayout
from layoutcalc.model.names import full_name, is_compiler_made, is_glob
from layoutcalc.model.platforms import TARGETS, Platform
from layoutcalc.model.runtimes import RUNTIMES
from layoutcalc.model.types import Instance, NamedType
from layoutcalc.sources.library import Library
from layoutcalc.sources.selection import InUse, Member, Selection, matches, select
from layoutcalc.workflows.gate_scope import GateScope
from layoutcalc.workflows.present import declared_item
from layoutcalc.workflows.remembered import existing
from layoutcalc.workflows.session import Job, platforms_of


class ExpectationChecks:
    def __init__(self, scope: GateScope) -> None:
        self.findings: list[Finding] = []
        self.c_types: dict[TypeLayout, Demand] = {}
        """The C type that each result is to be compared with, which the header and shader checks do."""
        self._scope = scope
        self._judge = Judge(scope.session.suspended_size, scope.session.calculator)
        self._shared = [each for each in scope.session.sources if each.shares_names]
        chosen = (scope.chooser.key(type) for job in scope.jobs for type in job.types)
        self._chosen = set(chosen) if scope.choice.patterns else None
        jobs = scope.jobs if scope.names_types else ()
        self._named = [type for job in jobs for type in job.types if isinstance(type, Instance)]
        for member in scope.chooser.members:
            for expectation in member.library.rules.expectations:
                self._check(member, expectation)

    def _check(self, rules: Member, expectation: Expectation) -> None:
        try:
            jobs = list(self._jobs(rules, expectation))
        except InputError as error:
            self._fail(expectation, error.message, error.hint)
            return
        by_platform = {platform: demands(expectation, platform) for platform in platforms_of(jobs)}
        if not by_platform:
            self._scope.session.note(f"expect {expectation.pattern}: its types are not for this run's platforms")
            return
        if not any(by_platform.values()) and not self._is_for_another_job(rules, expectation):
            hint = "give it a figure such as `size`, or name the platforms that its overrides are for"
            self._fail(expectation, "checks nothing on the run's platforms", hint)
        elif idle := [name for name in expectation.overrides if not any(_is(name, each) for each in by_platform)]:
            self._account_for_idle(expectation, idle)
        if not any(job.types for job in jobs):
            self._scope.session.note(f"expect {expectation.pattern}: --type and --exclude leave it no type to check")
        for result in self._scope.run(jobs):
            self._scope.ruled.add(result)
            for demand in by_platform[result.platform]:
                self._hold(result, demand)

    def _hold(self, result: TypeLayout, demand: Demand) -> None:
        self._scope.required.add(result)
        if demand.key == "c_type":
            self.c_types[result] = demand
        elif isinstance(result.managed, Layout):
            self._scope.coverage.compared(type_item(result), result.platform, RULES)
            if demand.key == "gpu":
                from layoutcalc.workflows.gpu_checks import packing_findings

                self.findings += packing_findings(self._scope, result, result.managed, demand)
            else:
                self.findings += self._judge.misses(result, result.managed, demand)

    def _is_for_another_job(self, rules: Member, expectation: Expectation) -> bool:
        """The command line has narrowed the run to some of the spec's platforms, and the overrides are for others."""
        home = rules.library.refine(rules.source.home)
        listed = [*home.targets, *home.runtimes]
        return self._scope.choice.names_platforms and any(name in listed for name in expectation.overrides)

    def _account_for_idle(self, expectation: Expectation, overrides: Sequence[str]) -> None:
        what = f"its override for {', '.join(overrides)}"
        if self._scope.choice.names_platforms:
            self._scope.has_idle_overrides = True
            self._scope.session.note(f"expect {expectation.pattern}: {what} is not for this run's platforms")
        else:
            self._fail(expectation, f"{what} can never run", "the input does not run there; remove the override")

    def _jobs(self, rules: Member, expectation: Expectation) -> Iterator[Job]:
        scope, chooser = self._scope, self._scope.chooser
        exclusions = chooser.exclusions(expectation.excluded)
        picked = {
            member: self._meant(expectation.pattern, it) for member, it in self._select(rules, expectation).items()
        }
        picked = {member: chooser.without(types, exclusions) for member, types in picked.items()}
        if not any(picked.values()):
            raise InputError.of("has no type left to check", "it matches only excluded or compiler-made types")
        for member, types in picked.items():
            home = rules.library.refine(rules.source.home_of(member.library))
            platforms = self._with_overrides(scope.platforms(member.library, home), home, expectation)
            types = chooser.without(types, chooser.excluded)
            wanted = [each for each in types if self._chosen is None or chooser.key(each) in self._chosen]
            yield Job(*member, wanted, platforms)

    def _select(self, rules: Member, expectation: Expectation) -> Selection:
        """Among its spec's types and the programs named beside it; failing those, among its includer's."""
        pattern, found = expectation.pattern, None
        for owner in dict.fromkeys([rules.library, rules.source]):
            try:
                found = select([owner, *self._shared], pattern, self._own_generics(rules.source, owner), False)
                break
            except InputError:
                if owner is rules.source:
                    raise
        assert found is not None
        self._skip_unclosed(pattern, found, [*owner.libraries, *self._shared])
        self._note_unseen(pattern, found)
        return found

    def _own_generics(self, source: Library, owner: Library) -> InUse:
        """Rules also cover their library's generics when closed by name, or by a program that they do not see."""
        chooser, seen = self._scope.chooser, {*owner.libraries, *self._shared}

        def in_use(member: Member) -> list[Instance]:
            used = chooser.in_use(member if member.source.shares_names else Member(source, member.library))
            elsewhere = [it for each in chooser.members if each.library not in seen for it in chooser.in_use(each)]
            its_own = (
                it for it in (*elsewhere, *self._named) if chooser.instantiations.owner(it.generic) is member.library
            )
            return list({chooser.key(each): each for each in (*filter(chooser.is_own, used), *its_own)}.values())

        return in_use

    def _skip_unclosed(self, pattern: str, found: Selection, libraries: Sequence[Library]) -> None:
        closed = {each.generic for types in found.values() for each in types if isinstance(each, Instance)}
        scope = self._scope
        for library in libraries if is_glob(pattern) else ():
            for generic in scope.following.open_generics(library):
                if generic not in closed and matches(pattern, generic.name):
                    item = declared_item(generic, scope.chooser.any_platform)
                    scope.coverage.skipped(item, None, RULES, "generic, and nothing here closes it")

    def _note_unseen(self, pattern: str, found: Selection) -> None:
        """A pattern that gives the arguments is about that one form alone."""
        for member, types in found.items() if is_glob(pattern) or "<" not in pattern else ():
            if member.library.unseen_uses and any(isinstance(each, Instance) for each in types):
                self._scope.session.note(f"expect {pattern}: {member.library.unseen_uses}")

    def _meant(self, pattern: str, types: Sequence[NamedType]) -> Sequence[NamedType]:
        """A glob over a namespace is not about the closures and state machines in it."""
        if not is_glob(pattern) or is_compiler_made(pattern.replace("*", ".")):
            return types
        return [each for each in types if not is_compiler_made(full_name(each))]

    def _with_overrides(self, platforms: Sequence[Platform], home: Home, expectation: Expectation) -> list[Platform]:
        """An override brings its target or runtime in, unless the command names those."""
        choice, found = self._scope.choice, list(platforms)
        targets = list(dict.fromkeys(each.target.name for each in platforms))
        runtimes = list(dict.fromkeys(each.runtime.name for each in platforms))
        home = replace(home, targets=(), runtimes=())
        for name in (name for name in expectation.overrides if not any(_is(name, each) for each in platforms)):
            if name in TARGETS and not choice.targets:
                found += existing(home, [name], runtimes)
            elif name in RUNTIMES and not choice.runtimes:
                elsewhere = [] if choice.targets else existing(home, RUNTIMES[name].targets or (), [name])[:1]
                found += existing(home, targets, [name]) or elsewhere
        return list(dict.fromkeys(found))

    def _fail(self, expectation: Expectation, message: str, hint: str) -> None:
        subject, location = f"expect {expectation.pattern}", expectation.locate()
        self.findings.append(
            Finding(check="expect", subject=subject, message=message, location=location, details=(hint,))
        )


def _is(name: str, platform: Platform) -> bool:
    return name in (platform.target.name, platform.runtime.name)
