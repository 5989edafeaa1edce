"""The projects of a solution, and the configuration and platform that it builds each with."""

import posixpath
import re

import msgspec

from layoutcalc.model.errors import InputError, Location
from layoutcalc.sources.csharp.files import read_source
from layoutcalc.sources.csharp.msbuild import paths
from layoutcalc.sources.csharp.msbuild.documents import read_xml, shown
from layoutcalc.sources.csharp.msbuild.expansion import escaped

Projects = dict[str, dict[str, str]]
"""The global properties of each, by its full path."""

_PROJECT = re.compile(r'^\s*Project\("[^"]*"\)\s*=\s*"[^"]*"\s*,\s*"([^"]*proj)"\s*,\s*"([^"]*)"', re.MULTILINE)
_MAPPING = re.compile(r"^\s*(\{[^}]*\})\.([^|\n]*)\|([^\n]*)\.ActiveCfg\s*=\s*([^|\n]*)\|([^\n]*)", re.MULTILINE)
_USUAL_PLATFORMS = ("mixed platforms", "any cpu")


class _Filtered(msgspec.Struct):
    path: str
    projects: list[str]


class _Filter(msgspec.Struct):
    solution: _Filtered


def read_solution(path: str, configuration: str, platform: str) -> Projects:
    """Raises InputError."""
    folder, file = posixpath.split(path)
    stem, suffix = posixpath.splitext(file)
    if suffix.lower() == ".slnf":
        return _filtered(path, configuration, platform)
    read = _xml if suffix.lower() == ".slnx" else _text
    shared = {"SolutionDir": f"{folder}/", "SolutionPath": path, "SolutionName": stem, "SolutionFileName": file}
    shared = {name: escaped(value) for name, value in shared.items()}
    projects = read(path, configuration.lower(), platform.lower())
    return {_full(name, folder): shared | own for name, own in projects.items()}


def _full(name: str, folder: str) -> str:
    return paths.as_on_disk(paths.absolute(name, folder))


def _text(path: str, configuration: str, platform: str) -> Projects:
    text = read_source(shown(path)).decode(errors="replace")
    if "Solution File" not in text[:400]:
        raise InputError.of("is not a Visual Studio solution", "", Location(shown(path)))
    rows = [row for row in _MAPPING.findall(text) if row[1].lower() == configuration]
    offered = [row[2].lower() for row in rows]
    platform = next((each for each in (platform, *_USUAL_PLATFORMS, *offered) if each in offered), "")
    chosen = {row[0].lower(): _settings(row[3], row[4]) for row in rows if row[2].lower() == platform}
    return {name: chosen.get(guid.lower(), {}) for name, guid in _PROJECT.findall(text)}


def _xml(path: str, configuration: str, platform: str) -> Projects:
    root, found = read_xml(path, "Solution"), {}
    offered = [each.get("Name", "").lower() for each in root.findall("configurations/platform")]
    platform = next((each for each in (platform, *_USUAL_PLATFORMS, *offered) if each in offered), "any cpu")
    fitting = {f"{one}|{other}" for one in ("*", configuration) for other in ("*", platform)}
    for project in root.iter("project"):
        rules = {
            each.tag: each.get("Project", "") for each in project if each.get("Solution", "*|*").lower() in fitting
        }
        found[project.get("Path", "")] = _settings(rules.get("buildtype", ""), rules.get("platform", ""))
    return found


def _settings(configuration: str, platform: str) -> dict[str, str]:
    settings = {"Configuration": configuration.strip(), "Platform": platform.strip().replace("Any CPU", "AnyCPU")}
    return {name: value for name, value in settings.items() if value}


def _filtered(path: str, configuration: str, platform: str) -> Projects:
    try:
        chosen = msgspec.json.decode(read_source(shown(path)), type=_Filter).solution
    except (msgspec.MsgspecError, UnicodeDecodeError) as error:
        raise InputError.of(f"is not a solution filter: {error}", "", Location(shown(path))) from None
    solution = _full(chosen.path, posixpath.dirname(path))
    if solution.lower().endswith(".slnf"):
        raise InputError.of("names another filter, not a solution", "", Location(shown(path)))
    wanted = {_full(name, posixpath.dirname(solution)) for name in chosen.projects}
    return {name: own for name, own in read_solution(solution, configuration, platform).items() if name in wanted}
