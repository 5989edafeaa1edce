"""MSBuild's first pass over a project and its imports: it settles the properties, and gathers the item groups."""

import os
import posixpath
import re
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import NamedTuple
from xml.etree.ElementTree import Element

import rtoml

from layoutcalc.model import limits
from layoutcalc.model.errors import InputError, Location, Problem
from layoutcalc.model.platforms import host_target
from layoutcalc.sources.csharp.directives import Truth, both, either, negation
from layoutcalc.sources.csharp.msbuild import paths
from layoutcalc.sources.csharp.msbuild.conditions import holds
from layoutcalc.sources.csharp.msbuild.documents import Disk, shown
from layoutcalc.sources.csharp.msbuild.doubts import depending_on, doubt_in, one_or_other, unknown_text
from layoutcalc.sources.csharp.msbuild.expansion import Expander, escaped, unescaped

_HERE = Path(__file__).parent.as_posix()
SDK_PROPERTIES = Path(__file__).with_name("sdk_properties.toml")
_TOOLS = "/(msbuild)"
"""Stands for the folders of MSBuild itself, whose files are not read even where they are installed."""
_STAND_INS = {"microsoft.common.props": "common.props", "microsoft.csharp.targets": "common.targets"}
_TOOL_FOLDERS = ("toolspath", "binpath", "extensionspath", "extensionspath32", "extensionspath64", "sdkspath")
_OF_THE_INSTALLATION = (
    "BundledNETCoreAppTargetFramework BundledNETCoreAppTargetFrameworkVersion MSBuildAssemblyVersion MSBuildVersion "
    "NETCoreAppMaximumVersion NetCoreRoot NETCoreSdkVersion SdkAnalysisLevel VisualStudioVersion"
)
_AFTER_COMPILING = re.compile(
    r"after:(build|rebuild|compile|corecompile|copyfilestooutputdirectory)"
    r"|.*:(afterbuild|postbuildevent|(core)?clean|pack|generatenuspec|_getpackagefiles|(preparefor)?publish|vstest)"
)
_READ_BY_TARGETS = ("defineconstants", "disableruntimemarshalling")
_IDLE_TASKS = ("message", "warning", "error", "makedir", "delete", "removedir")
_MAY_ADD_TO_TYPES = re.compile(r"partial|global\s+using|DisableRuntimeMarshalling|DefaultCharSet|[@%]\(")
_WITH_RAZOR = ("sdk.web", "sdk.blazorwebassembly")
_PLAIN_SDKS = ("microsoft.net.sdk", "msbuild.sdk.extras", "microsoft.build.")


class Group(NamedTuple):
    """An `ItemGroup`, whose own condition waits until every property is settled."""

    element: Element
    expander: Expander
    applies: Truth


class Evaluation:
    def __init__(self, path: str, given: Mapping[str, str], disk: Disk) -> None:
        """`given` are the global properties, which the project cannot change. Raises InputError."""
        self.path = path
        self.folder, file = posixpath.split(path)
        self.groups: list[Group] = []
        self.definitions: list[Group] = []
        """Each `ItemDefinitionGroup`."""
        self.sdks: list[str] = []
        self.unseen: list[Problem] = []
        """Imports and SDKs that cannot be read, and that may define anything."""
        self.writes_source: Problem | None = None
        self.runs_tasks: Problem | None = None
        """A target that may run before the compiler, and may write any file."""
        self.plain_files: set[str] = set()
        """Those that a target writes, and that add to no type."""
        self.disk = disk
        self._imported: set[str] = set()
        self._targets: list[Group] = []
        self._fixed = {name.lower() for name in given}
        stem, extension = posixpath.splitext(file)
        own = {"directory": self.folder, "file": file, "fullpath": path, "name": stem, "extension": extension}
        own["directorynoroot"] = self.folder.partition("/")[2]
        self.properties = _environment() | {f"msbuildproject{name}": escaped(value) for name, value in own.items()}
        self.properties |= {name.lower(): value for name, value in given.items()}
        self._fixed -= set(disk.project(path).get("TreatAsLocalProperty", "").lower().replace(" ", "").split(";"))
        self._file(path, True, 0)
        self._late = dict(self.properties)
        """As targets may leave them."""
        self._follow_targets()

    def __getitem__(self, name: str) -> str:
        """May hold doubts."""
        return unescaped(self.properties.get(name.lower(), "")).strip()

    def is_true(self, name: str) -> bool:
        return self[name].lower() == "true"

    def _holds(self, element: Element, expander: Expander, folder: str = "") -> Truth:
        return holds(element.get("Condition", ""), expander.expand, folder or self.folder, expander.name)

    def _file(self, path: str, applies: Truth, depth: int) -> None:
        if path in self._imported:
            return
        if depth > limits.INCLUDE_DEPTH:
            raise InputError.of(
                f"imports are nested past the limit of {limits.INCLUDE_DEPTH}", "", Location(shown(path))
            )
        self._imported.add(path)
        root = self.disk.project(path)
        sdks = [*root.get("Sdk", "").split(";"), *(each.get("Name", "") for each in root.findall("sdk"))]
        sdks = [name for name in sdks if name.strip()]
        for name in sdks:
            self._use_sdk(name)
        if sdks:
            self._file(f"{_HERE}/sdk.props", applies, depth + 1)
        if self.sdks and path == f"{_HERE}/common.targets":
            self._leave_to_the_sdk("after_the_project")
        self._children(root, Expander(self.properties, path), applies, depth)
        if path == f"{_HERE}/sdk.props":
            self._leave_to_the_sdk("before_the_project")
        if sdks:
            self._file(f"{_HERE}/sdk.targets", applies, depth + 1)

    def _leave_to_the_sdk(self, stage: str) -> None:
        """What it would have set by now, and its stand-ins here do not, is in doubt and not empty."""
        self.properties.update({name: value for name, value in _set_by_the_sdk(stage) if not self.properties.get(name)})

    def _use_sdk(self, written: str) -> None:
        name = written.partition("/")[0].strip()
        if name not in self.sdks:
            self.sdks.append(name)
            self.properties |= {"usingmicrosoftnetsdk": "true", f"using{name.replace('.', '').lower()}": "true"}
            if name.lower().endswith(_WITH_RAZOR):
                self.properties["usingmicrosoftnetsdkrazor"] = "true"
            if not name.lower().startswith(_PLAIN_SDKS):
                self.unseen.append(depending_on(f"the SDK {name}, which is not read"))

    def _children(self, parent: Element, expander: Expander, applies: Truth, depth: int) -> None:
        for_later = {"itemgroup": self.groups, "itemdefinitiongroup": self.definitions, "target": self._targets}
        for element in parent:
            if element.tag in for_later:
                for_later[element.tag].append(Group(element, expander, applies))
            elif element.tag == "choose" and depth <= limits.INCLUDE_DEPTH:
                self._choose(element, expander, applies, depth + 1)
            elif element.tag == "propertygroup":
                self._properties(element, expander, applies)
            elif element.tag in ("import", "importgroup"):
                truth = both(applies, self._holds(element, expander, expander.folder))
                if truth is not False:
                    (self._import if element.tag == "import" else self._children)(element, expander, truth, depth + 1)

    def _choose(self, choose: Element, expander: Expander, applies: Truth, depth: int) -> None:
        is_taken: Truth = False
        for branch in choose:
            truth = self._holds(branch, expander)
            if (chosen := both(applies, both(negation(is_taken), truth))) is not False:
                self._children(branch, expander, chosen, depth)
            is_taken = either(is_taken, truth)

    def _properties(self, group: Element, expander: Expander, applies: Truth, in_target: bool = False) -> None:
        """A target may change even a global property, but only for the compiler: evaluation is over by then."""
        properties, fixed = (self._late, set()) if in_target else (self.properties, self._fixed)
        applies = both(applies, self._holds(group, expander))
        for element in group if applies is not False else ():
            truth = element.tag not in fixed and both(applies, self._holds(element, expander))
            if truth is not False:
                value = expander.expand(element.text or "")
                earlier = properties.get(element.tag, "")
                properties[element.tag] = value if truth is True else one_or_other(earlier, value, truth)

    def _import(self, element: Element, expander: Expander, applies: Truth, depth: int) -> None:
        written = expander.expand(element.get("Project", ""))
        if sdk := element.get("Sdk"):
            self._use_sdk(sdk)
            written = f"{_HERE}/{written.lower()}" if written.lower() in ("sdk.props", "sdk.targets") else ""
        if doubt := doubt_in(written):
            self.unseen += [] if _TOOLS in written else [doubt]
            return
        for pattern in filter(str.strip, written.split(";")):
            for path in self._files_named(paths.absolute(unescaped(pattern), expander.folder), expander):
                self._file(path, applies, depth)

    def _files_named(self, path: str, expander: Expander) -> list[str]:
        name = posixpath.basename(path)
        if _TOOLS in path:
            return [f"{_HERE}/{_STAND_INS[name.lower()]}"] if name.lower() in _STAND_INS else []
        if paths.has_wildcard(path):
            return self.disk.expand(path)
        if os.path.isfile(path := paths.as_on_disk(path)):  # noqa: PTH113
            return [path]
        self.unseen.append(depending_on(f"{name}, which {expander.name} imports and which is missing"))
        return []

    def _follow_targets(self) -> None:
        """What a target does to the files or the symbols may or may not happen, as none is run.

        The second round lets one target's condition see what a later one sets.
        """
        targets = [each for each in self._targets if not _runs_after_compiling(each.element)]
        for is_last_round in (False, True):
            for element, expander, applies in targets:
                self._target(element, Expander(self._late, expander.file), applies, is_last_round)
        self.properties |= {name: self._late.get(name, "") for name in _READ_BY_TARGETS}

    def _target(self, target: Element, expander: Expander, applies: Truth, takes_items: bool) -> None:
        doubt = depending_on(f"the target {target.get('Name')} in {expander.name}, which is not run")
        if both(applies, self._holds(target, expander)) is False:
            return
        for step in target:
            if step.tag == "propertygroup":
                self._properties(step, expander, doubt, in_target=True)
            elif step.tag == "itemgroup":
                self.groups += [Group(step, expander, doubt)] if takes_items else []
            elif _writes_no_parts(step, expander):
                self.plain_files.add(unescaped(expander.expand(step.get("File", step.get("OutputFile", "")))))
                continue
            elif step.tag not in _IDLE_TASKS:
                self.runs_tasks = doubt
            for output in step.iter("output"):
                if name := output.get("PropertyName", "").lower():
                    self._late[name] = unknown_text(doubt)
                elif output.get("ItemName", "").lower() == "compile":
                    self.writes_source = doubt


def _writes_no_parts(task: Element, expander: Expander) -> bool:
    """Whether it writes only attributes, or text that is at hand and that adds to no type."""
    lines = expander.expand(task.get("Lines", ""))
    is_plain = task.tag == "writelinestofile" and not (doubt_in(lines) or _MAY_ADD_TO_TYPES.search(lines))
    return is_plain or task.tag == "writecodefragment"


def _runs_after_compiling(target: Element) -> bool:
    named = (
        (when, each.strip()) for when in ("Before", "After") for each in target.get(f"{when}Targets", "").split(";")
    )
    hooks = [f"{when}:{name}".lower() for when, name in named if name]
    return bool(hooks) and all(map(_AFTER_COMPILING.fullmatch, hooks))


@cache
def _set_by_the_sdk(stage: str) -> list[tuple[str, str]]:
    names = rtoml.load(SDK_PROPERTIES)
    found = [(name.lower(), f"{_TOOLS}/") for name in names["paths_in_the_sdk"].split()]
    return found + [
        (it.lower(), unknown_text(depending_on(f"$({it}), which the SDK sets"))) for it in names[stage].split()
    ]


def _environment() -> dict[str, str]:
    """What MSBuild starts with: the environment's variables, and its own properties."""
    found = {name.lower(): value for name, value in os.environ.items()}
    found |= {f"msbuild{name}": f"{_TOOLS}/" for name in _TOOL_FOLDERS}
    for name in _OF_THE_INSTALLATION.split():
        found[name.lower()] = unknown_text(depending_on(f"$({name}), of the installed SDK"))
    for name in ("MSBuildNodeCount", "MSBuildStartupDirectory"):
        found[name.lower()] = unknown_text(depending_on(f"$({name}), of the command that builds it"))
    if host := host_target():
        found |= dict.fromkeys(("netcoresdkruntimeidentifier", "netcoresdkportableruntimeidentifier"), host.name)
    own = {"msbuildruntimetype": "Core", "msbuildtoolsversion": "Current"}
    return {"os": "Windows_NT" if os.name == "nt" else "Unix"} | found | own
