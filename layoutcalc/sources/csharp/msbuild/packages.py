"""A project's NuGet packages, as far as a restore has already put them on this machine."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

import msgspec
from msgspec import Struct

from layoutcalc.model.errors import InputError, Problem
from layoutcalc.model.frameworks import Framework, version_of
from layoutcalc.sources.csharp.compilation import BUILD_IT, Missing, Reference
from layoutcalc.sources.csharp.msbuild.documents import read_bytes
from layoutcalc.sources.csharp.msbuild.items import Item

_ONLY_TOOLS = re.compile(
    r"microsoft\.(sourcelink\..*|net\.illink\.tasks|netframework\.referenceassemblies.*|dotnet\.ilcompiler)"
    r"|.*analy[sz]ers?|minver|nerdbank\.gitversioning|gitversion\..*|dotnet\.reproduciblebuilds.*|coverlet\..*"
    r"|netstandard\.library|microsoft\.net\.test\.sdk|xunit\.runner\..*|nunit3testadapter|fody"
)
_WITHOUT_GENERATORS = re.compile(
    r"(system|microsoft\.(bcl|extensions|aspnetcore|net|codeanalysis)|xunit|nunit\w*|mstest|newtonsoft|jetbrains)(\..*)?"
    r"|netstandard\.library|microsoft\.csharp|polysharp|polyfill|nullable|isexternalinit"
)
"""Or with only those that the SDK has too, or that write types of their own."""
_WEAVERS = re.compile(r"(?!(inlineil|inlinemethod|configureawait|costura|nullguard)\.).*\.fody|(postsharp|metalama).*")
"""But for those that change only code."""
_RESTORE = "run `dotnet restore`"
_GENERATOR_MARKS = (b"IIncrementalGenerator", b"ISourceGenerator")


class _Contents(Struct):
    type: str = ""
    compile: dict[str, object] = {}
    runtime: dict[str, object] = {}


class _Stored(Struct):
    path: str = ""
    files: list[str] = []


class _Assets(Struct, rename="camel"):
    targets: dict[str, dict[str, _Contents]] = {}
    libraries: dict[str, _Stored] = {}
    package_folders: dict[str, object] = {}


class Packages:
    def __init__(self, wanted: list[Item], assets_file: str, framework: Framework) -> None:
        self.assemblies: list[Reference] = []
        self.missing: list[Missing] = []
        self.generator: Problem | None = None
        self.weaver: Problem | None = None
        self._wanted = {each.name.lower(): each for each in wanted}
        restored = set(self._read(assets_file, framework))
        for key, item in self._wanted.items():
            if key not in restored and not _ONLY_TOOLS.fullmatch(key):
                self.missing.append(Missing(item.name, Problem(f"the package {item.name} is not restored", _RESTORE)))
                if not _WITHOUT_GENERATORS.fullmatch(key):
                    message = f"the package {item.name}, which is not restored, may have a source generator"
                    self.generator = self.generator or Problem(message, _RESTORE)
            if _WEAVERS.fullmatch(key):
                self.weaver = Problem(f"the package {item.name} rewrites types during the build", BUILD_IT)

    def _read(self, assets_file: str, framework: Framework) -> Iterator[str]:
        """Gives the names of those that are restored."""
        try:
            assets = msgspec.json.decode(read_bytes(assets_file).removeprefix(b"\xef\xbb\xbf"), type=_Assets)
        except (InputError, msgspec.MsgspecError):
            return
        builds = (each for name, each in assets.targets.items() if (Framework.parse(name) or ())[:3] == framework[:3])
        for identity, contents in next(builds, {}).items():
            name, _, version = identity.partition("/")
            stored = assets.libraries.get(identity, _Stored())
            folder = next(filter(os.path.isdir, (Path(each, stored.path) for each in assets.package_folders)), None)
            if contents.type == "package" and folder and not self._is_outdated(name, version):
                self._add(name, folder, contents, stored)
                yield name.lower()

    def _is_outdated(self, name: str, version: str) -> bool:
        """The project has asked for a later version since the restore."""
        item = self._wanted.get(name.lower())
        try:
            return item is not None and version_of(item["Version"]) > version_of(version)
        except ValueError:
            return False

    def _add(self, name: str, folder: Path, contents: _Contents, stored: _Stored) -> None:
        """The assemblies that run, where there are any, since those to compile against may lack private fields."""
        item = self._wanted.get(name.lower())
        named, running = (
            [each for each in files if each.endswith(".dll")] for files in (contents.compile, contents.runtime)
        )
        aliases = aliases_of(item) if item else ("global",)
        self.assemblies += [Reference(folder / each, aliases if named else ()) for each in running or named]
        if not (self.generator or _ONLY_TOOLS.fullmatch(name.lower()) or _WITHOUT_GENERATORS.fullmatch(name.lower())):
            analyzers = (
                folder / each for each in stored.files if re.fullmatch(r"analyzers/.*(?<!resources)\.dll", each)
            )
            if any(map(may_generate, analyzers)):
                self.generator = Problem(f"the source generator in the package {name} may add to it", BUILD_IT)


def aliases_of(reference: Item) -> tuple[str, ...]:
    return tuple(reference["Aliases"].replace(",", " ").split()) or ("global",)


def may_generate(path: Path | str) -> bool:
    """Whether an analyzer, or a file of its source, names the interface of a generator."""
    try:
        data = read_bytes(str(path))
    except InputError:
        return True
    return any(mark in data for mark in _GENERATOR_MARKS)
