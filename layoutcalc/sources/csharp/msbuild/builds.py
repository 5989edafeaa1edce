"""The builds of each project: one for each target framework, with the properties that the user or a solution gives."""

import posixpath
import re
from collections.abc import Callable, Collection, Iterable
from functools import cache
from pathlib import Path

from layoutcalc.model.errors import InputError, Location, Problem
from layoutcalc.model.frameworks import Framework
from layoutcalc.sources.csharp.compilation import BUILD_IT, Compilation, Reference
from layoutcalc.sources.csharp.msbuild import paths
from layoutcalc.sources.csharp.msbuild.documents import Disk, shown, switches_in
from layoutcalc.sources.csharp.msbuild.doubts import doubt_in
from layoutcalc.sources.csharp.msbuild.evaluation import Evaluation
from layoutcalc.sources.csharp.msbuild.expansion import unescaped
from layoutcalc.sources.csharp.msbuild.packages import may_generate
from layoutcalc.sources.csharp.msbuild.project import Project
from layoutcalc.sources.settings import Settings

Properties = tuple[tuple[str, str], ...]
_PROPERTY_SWITCH = re.compile(r"(?i)(?<!\S)(?:--?|/)p(?:roperty)?:(\S+)")
_OF_THE_TARGET = {"runtimeidentifier", "selfcontained"}
_WITHOUT_CODE = ("microsoft.build.notargets", "microsoft.build.traversal")


class Builds:
    def __init__(
        self, settings: Settings, note: Callable[[str], None], has_read: Callable[[Iterable[Path]], None]
    ) -> None:
        self._is_chosen = "configuration" in settings.global_properties
        self._given = settings.global_properties | {"configuration": settings.configuration_or_default}
        self._note = note
        self._has_read = has_read
        self._disk = Disk(has_read)
        self._by_solution: dict[str, dict[str, str]] = {}
        self._responses = cache(self._read_responses)
        self._projects: dict[tuple[str, Properties], list[Project]] = {}
        self._compilations: dict[Project, Compilation] = {}
        self._frameworks: dict[Compilation, Framework] = {}

    def projects_in(self, solution: Path) -> list[Path]:
        from layoutcalc.sources.csharp.msbuild.solutions import read_solution

        found = read_solution(_full(solution), self._given["configuration"], self._given.get("platform", ""))
        for path, properties in found.items():
            self._has_read([Path(unescaped(properties["SolutionPath"]))])
            self._by_solution.setdefault(path, {name.lower(): value for name, value in properties.items()})
            if not path.lower().endswith((".csproj", ".shproj")):
                self._note(f"{shown(path)} is not a C# project, and is left out; name its .dll")
        return [Path(shown(path)) for path in found if path.lower().endswith(".csproj")]

    def of_project(self, path: Path) -> list[Compilation]:
        projects = self._evaluated(_full(path))
        for each in projects:
            if unseen := each.unseen_files:
                if not any(belongs is True for belongs in each.files.values()):
                    raise InputError.of(unseen.message, unseen.hint, Location(str(path)))
                self._note(f"{path} may have more types: {unseen.message}")
        return [self._compilation(each, projects) for each in projects]

    def referred_to(self, reference: Reference, user: Compilation) -> Compilation:
        """The build that suits the user best. Raises InputError."""
        if reference.path.suffix.lower() != ".csproj":
            raise InputError.of("is not a C# project")
        projects = self._evaluated_for(reference)
        nearest = self._frameworks[user].nearest(each.framework for each in projects)
        fitting = [each for each in projects if each.framework == nearest or len(projects) == 1]
        if not fitting:
            raise InputError.of(f"has no build for {self._frameworks[user].name}")
        return self._compilation(fitting[0], projects)

    def _evaluated_for(self, reference: Reference) -> list[Project]:
        """It is built for whichever of its own frameworks suits its user, and for a target only if it asks for one."""
        path, withheld = _full(reference.path), reference.withheld | {"targetframework"}
        projects = self._evaluated(path, reference.properties, withheld | _OF_THE_TARGET)
        if any(each.takes_a_runtime_identifier for each in projects):
            return self._evaluated(path, reference.properties, withheld)
        return projects

    def _evaluated(self, path: str, own: Properties = (), withheld: Collection[str] = ()) -> list[Project]:
        offered = self._responses(path) | self._given | self._by_solution.get(path, {})
        given = {name: value for name, value in offered.items() if name not in withheld}
        given |= {name.lower(): value for name, value in own}
        key = (path, tuple(sorted(given.items())))
        if key not in self._projects:
            self._projects[key] = self._evaluate(path, given)
        return self._projects[key]

    def _read_responses(self, project: str) -> dict[str, str]:
        """MSBuild adds the nearest Directory.Build.rsp to its command line."""
        if not (path := paths.file_above(posixpath.dirname(project), "Directory.Build.rsp")):
            return {}
        self._has_read([Path(path)])
        lines = _PROPERTY_SWITCH.findall(switches_in(Path(path)))
        pairs = (each.partition("=") for line in lines for each in line.split(";"))
        return {name.strip().lower(): value.strip() for name, _, value in pairs}

    def _evaluate(self, path: str, given: dict[str, str]) -> list[Project]:
        outer = Evaluation(path, given, self._disk)
        if not (outer.sdks or outer["OutputPath"] or self._is_chosen):
            # Unity writes a project with no Release, and MSBuild would refuse to build that.
            own = {name: value for name, value in given.items() if name != "configuration"}
            if (usual := Evaluation(path, own, self._disk))["OutputPath"]:
                self._note(
                    f"a project has no {given['configuration']} configuration; using its {usual['Configuration']}"
                )
                outer = usual
        if any(each.lower() in _WITHOUT_CODE for each in outer.sdks):
            return []
        if outer["TargetFramework"] or not (outer.sdks and outer["TargetFrameworks"]):
            return [Project(outer)]
        return [
            Project(Evaluation(path, given | {"targetframework": each}, self._disk)) for each in self._targets(outer)
        ]

    def _targets(self, outer: Evaluation) -> list[str]:
        known = []
        for name in dict.fromkeys(filter(None, map(str.strip, outer["TargetFrameworks"].split(";")))):
            if Framework.parse(name):
                known.append(name)
            else:
                doubt = doubt_in(name)
                cause = f"one that {doubt.message}" if doubt else f"{name}, which is not known"
                self._note(f"{shown(outer.path)}: a target framework is left out: {cause}")
        if not known:
            hint = "give one with --property TargetFramework=net10.0"
            raise InputError.of("none of its target frameworks is known", hint, Location(shown(outer.path)))
        return known

    def _compilation(self, project: Project, builds: list[Project]) -> Compilation:
        if project not in self._compilations:
            others = [each.framework.name for each in builds if each is not project]
            made = self._compilations[project] = project.compilation(others)
            self._frameworks[made] = project.framework
            generators = filter(None, map(self._generator, made.generator_projects))
            made.unseen_parts = made.unseen_parts or next(generators, None)
            self._has_read(project.files_read)
            if any(each.endswith(".razor") for each in made.markup.values()):
                self._note(f"the build makes the classes of .razor files, so source lacks them; {BUILD_IT}")
        return self._compilations[project]

    def _generator(self, path: Path) -> Problem | None:
        """A generator that is written for a project may add to any of its partial types."""
        try:
            files = [Path(file) for each in self._evaluated_for(Reference(path))[:1] for file in each.files]
            self._has_read(files)
            is_generator = any(map(may_generate, files))
        except InputError:
            is_generator = True
        return Problem(f"the source generator in {path.name} may add to it", BUILD_IT) if is_generator else None


def _full(path: Path) -> str:
    return paths.absolute(str(path), str(Path.cwd()))
