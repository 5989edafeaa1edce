"""The packages, assemblies, projects and analyzers that an evaluated project refers to."""

import os
import posixpath
import re
from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from layoutcalc.model.errors import Problem
from layoutcalc.sources.csharp.compilation import BUILD_IT, Missing, Reference
from layoutcalc.sources.csharp.msbuild import paths
from layoutcalc.sources.csharp.msbuild.doubts import about, doubt_in
from layoutcalc.sources.csharp.msbuild.items import Item, Items
from layoutcalc.sources.csharp.msbuild.packages import aliases_of, may_generate
from layoutcalc.sources.framework.catalogue import catalogue

_SETTING_PROPERTIES = ("SetTargetFramework", "SetConfiguration", "SetPlatform", "Properties", "AdditionalProperties")
_WITHHOLDING = ("GlobalPropertiesToRemove", "UndefineProperties")
_ADDING_NO_FIELDS = re.compile("Unity|Microsoft|.*Analyzers?$")


class References:
    def __init__(self, items: Items) -> None:
        self._items = items
        self.missing: list[Missing] = []
        self.packages = list(self._packages())
        self.assemblies = list(self._assemblies())
        self.projects = list(self._projects())

    @property
    def names(self) -> list[str]:
        """Of the assemblies and packages, whether or not they are at hand."""
        return [_stem(each.name.partition(",")[0]) for each in (*self._items.of("Reference"), *self.packages)]

    @property
    def analyzer_projects(self) -> list[Path]:
        analyzers = (
            each for each in self._items.of("ProjectReference") if each["OutputItemType"].lower() == "analyzer"
        )
        return [self._items.on_disk(each.name) for each in analyzers if not doubt_in(each.name)]

    @property
    def generator(self) -> Problem | None:
        """One that the project names by its file, as Unity's do."""
        for item in self._items.of("Analyzer"):
            is_harmless = doubt_in(item.name) or _ADDING_NO_FIELDS.match(_stem(item.name))
            if not is_harmless and may_generate(self._items.on_disk(item.name)):
                return Problem(f"the source generator {_stem(item.name)} may add to it", BUILD_IT)
        return None

    def _packages(self) -> Iterator[Item]:
        central = {each.name.lower(): each["Version"] for each in self._items.of("PackageVersion")}
        for item in (*self._items.of("PackageReference"), *self._items.of("GlobalPackageReference")):
            if not doubt_in(item.name):
                version = item["VersionOverride"] or item["Version"] or central.get(item.name.lower(), "")
                yield replace(item, metadata=item.metadata | {"version": version})

    def _assemblies(self) -> Iterator[Reference]:
        for item in self._items.of("Reference"):
            name = _stem(item.name.partition(",")[0].strip())
            written = item["HintPath"] or (item.name if item.name.lower().endswith((".dll", ".exe")) else "")
            if name == "netstandard" or catalogue().is_framework_assembly(name):
                continue
            if self._is_settled(item, written, "a reference"):
                if written and os.path.isfile(path := self._items.on_disk(written)):  # noqa: PTH113 - never raises
                    yield Reference(path, aliases_of(item))
                else:
                    message = f"the assembly {name} " + (f"is not at {written}" if written else "has no HintPath")
                    self.missing.append(Missing(name, Problem(message, "supply it with --reference PATH")))

    def _projects(self) -> Iterator[Reference]:
        for item in self._items.of("ProjectReference"):
            if item["ReferenceOutputAssembly"].lower() != "false" and self._is_settled(item, "", "a project reference"):
                stated = re.findall(r"([^;=]+)=([^;]*)", ";".join(item[key] for key in _SETTING_PROPERTIES))
                properties = tuple([(key.strip(), value.strip()) for key, value in stated])
                is_private = bool(re.search("all|compile", item["PrivateAssets"].lower()))
                withheld = frozenset(re.findall(r"[^;\s]+", ";".join(item[key] for key in _WITHHOLDING).lower()))
                yield Reference(self._items.on_disk(item.name), aliases_of(item), properties, is_private, withheld)

    def _is_settled(self, item: Item, path: str, subject: str) -> bool:
        doubt = doubt_in(item.name + path) or item.belongs
        if isinstance(doubt, Problem):
            self.missing.append(Missing("", about(subject, doubt)))
        return doubt is True


def _stem(name: str) -> str:
    return re.sub(r"(?i)\.(dll|exe)$", "", posixpath.basename(paths.slashed(name)))
