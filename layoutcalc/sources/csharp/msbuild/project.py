"""What an evaluated project gives the compiler."""

import os
import posixpath
import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from msgspec.structs import replace

from layoutcalc.model.errors import InputError, Location, Problem
from layoutcalc.sources.csharp.compilation import BUILD_IT, LATEST_LANGUAGE, Compilation, Reference
from layoutcalc.sources.csharp.directives import Symbols, Truth, either
from layoutcalc.sources.csharp.msbuild import paths
from layoutcalc.sources.csharp.msbuild.documents import shown
from layoutcalc.sources.csharp.msbuild.doubts import doubt_in, possible_words
from layoutcalc.sources.csharp.msbuild.evaluation import Evaluation
from layoutcalc.sources.csharp.msbuild.frameworks import Framework
from layoutcalc.sources.csharp.msbuild.items import Item, Items
from layoutcalc.sources.csharp.msbuild.packages import Packages, aliases_of, may_generate
from layoutcalc.sources.framework.catalogue import catalogue
from layoutcalc.sources.hosting import Evidence

_PROCESSORS = ("x86", "x64", "arm", "arm64")
_OF_THE_SDK = re.compile(r"DEBUG|RELEASE|TRACE|NET(?:FRAMEWORK|COREAPP|STANDARD)?[\d_]*(?:OR_GREATER)?")
_MARKUP = (".razor", ".xaml", ".axaml")
_SIMPLE_ATTRIBUTES = ("DisableRuntimeMarshalling", "InternalsVisibleTo")


class Project:
    """For one target framework."""

    def __init__(self, evaluation: Evaluation) -> None:
        self._evaluation = evaluation
        self._items = Items(evaluation)
        self._place = Location(shown(evaluation.path))
        self._missing: list[Problem] = []

    @cached_property
    def framework(self) -> Framework:
        """Raises InputError."""
        evaluation = self._evaluation
        name = self._settled("TargetFramework") if evaluation.sdks else ""
        if found := Framework.parse(name):
            return found
        family, version = evaluation["TargetFrameworkIdentifier"], evaluation["TargetFrameworkVersion"]
        if not evaluation.sdks:
            family, version = family or ".NETFramework", version or "v4.0"
        if found := Framework.parse(f"{family},Version={version}"):
            return found
        name = name or ("" if evaluation.sdks else family)
        message = f"its target framework, {name}, is not known" if name else "names no target framework"
        raise InputError.of(message, "give one with --property TargetFramework=net10.0", self._place)

    def compilation(self, other_builds: list[str]) -> Compilation:
        """Raises InputError."""
        evaluation, framework = self._evaluation, self.framework
        packages = Packages(
            self._packages(), f"{evaluation['MSBuildProjectExtensionsPath']}project.assets.json", framework
        )
        files, unseen_files = self._sources
        language = evaluation["LangVersion"].partition(".")[0].lower() or "default"
        shared = {each.name.lower() for each in self._items.of("FrameworkReference")}
        return Compilation(
            path=Path(self._place.file),
            evidence=self._evidence(other_builds),
            files=files,
            symbols=self._symbols(),
            generated="".join(self._generated()),
            language=int(language)
            if language.isdecimal()
            else LATEST_LANGUAGE
            if evaluation["LangVersion"]
            else framework.language,
            class_library=framework.class_library,
            has_aspnet="microsoft.aspnetcore.app" in shared,
            assemblies=[*self._assemblies(), *packages.assemblies],
            projects=list(self._projects()),
            passes_references_on=bool(evaluation.sdks),
            missing=[
                *self._missing,
                *packages.missing,
                *(_about("its references", each) for each in evaluation.unseen),
            ],
            markup=self._markup(),
            generator=packages.generator or self._build_writes_source(),
            generator_projects=[self._path(each) for each in self._items.of("ProjectReference") if _is_analyzer(each)],
            unseen_parts=unseen_files or self._analyzer(),
            unseen_changes=packages.weaver or self._doubt_about_generated(),
        )

    def _settled(self, property: str) -> str:
        if doubt := doubt_in(self._evaluation[property]):
            raise InputError.of(
                f"its {property} {doubt.message}", f"give it with --property {property}=VALUE", self._place
            )
        return self._evaluation[property]

    def _path(self, item: Item) -> Path:
        return Path(paths.as_on_disk(self._items.path_of(item.name)))

    @property
    def files(self) -> list[str]:
        return list(self._sources[0])

    @cached_property
    def _sources(self) -> tuple[dict[str, Truth], Problem | None]:
        files: dict[str, Truth] = {}
        unseen, here = None, f"{Path.cwd().as_posix().rstrip('/')}/"
        for item in self._items.of("Compile"):
            if doubt := doubt_in(item.name):
                unseen = unseen or (_about("which files are compiled", doubt) if item.belongs is True else None)
            else:
                path = paths.as_on_disk(self._items.path_of(item.name)).removeprefix(here).replace("/", os.sep)
                files[path] = either(files.get(path, False), item.belongs)
        return files, unseen

    def _symbols(self) -> Symbols:
        evaluation, framework = self._evaluation, self.framework
        certain, doubtful, anything = possible_words(evaluation["DefineConstants"])
        has_implicit = bool(evaluation.sdks) and not evaluation.is_true("DisableImplicitFrameworkDefines")
        stated: dict[str, Truth] = {
            **doubtful,
            **dict.fromkeys([*certain, *(framework.symbols() if has_implicit else ())], True),
        }
        if evaluation.is_true("DisableDiagnosticTracing"):
            stated["TRACE"] = False
        unseen = anything or next(iter(evaluation.unseen), None)

        def others(symbol: str) -> Truth:
            if has_implicit and _OF_THE_SDK.fullmatch(symbol):
                return False
            return either(has_implicit and framework.defines_by_platform(symbol), unseen or False)

        return Symbols(stated, others)

    def _generated(self) -> Iterator[str]:
        """What is in doubt is left out, so that a name which needs it is not found."""
        for item in self._items.of("Using"):
            if item.belongs is True and not doubt_in(item.name + item["Alias"]):
                form = f"{item['Alias']} = " if item["Alias"] else "static " if item["Static"].lower() == "true" else ""
                yield f"global using {form}{item.name};\n"
        friends = [each.name for each in self._items.of("InternalsVisibleTo")]
        for item in self._assembly_attributes():
            if "InternalsVisibleTo" in item.name:
                friends.append(item["_Parameter1"])
            else:
                yield "[assembly: System.Runtime.CompilerServices.DisableRuntimeMarshalling]\n"
        for friend in friends:
            if re.fullmatch(r"[\w., =-]+", friend):
                yield f'[assembly: System.Runtime.CompilerServices.InternalsVisibleTo("{friend}")]\n'

    def _assembly_attributes(self) -> list[Item]:
        is_written = self._evaluation["GenerateAssemblyInfo"].lower() != "false"
        items = self._items.of("AssemblyAttribute") if is_written else []
        return [each for each in items if each.name.removesuffix("Attribute").endswith(_SIMPLE_ATTRIBUTES)]

    def _doubt_about_generated(self) -> Problem | None:
        items = [each for each in self._assembly_attributes() if "InternalsVisibleTo" not in each.name]
        items += [each for each in self._items.of("Using") if each["Alias"]]
        doubts = (_about(f"`{each.name}`", each.belongs) for each in items if isinstance(each.belongs, Problem))
        return next(doubts, None)

    def _packages(self) -> list[Item]:
        central = {each.name.lower(): each["Version"] for each in self._items.of("PackageVersion")}
        items = [*self._items.of("PackageReference"), *self._items.of("GlobalPackageReference")]
        versions = (each["VersionOverride"] or each["Version"] or central.get(each.name.lower(), "") for each in items)
        named = zip(items, versions)
        return [
            replace(each, metadata=each.metadata | {"version": version})
            for each, version in named
            if not doubt_in(each.name)
        ]

    def _assemblies(self) -> Iterator[Reference]:
        for item in self._items.of("Reference"):
            name = item.name.partition(",")[0].strip()
            written = item["HintPath"] or (item.name if item.name.lower().endswith((".dll", ".exe")) else "")
            if doubt := (doubt_in(item.name + written) or (item.belongs if item.belongs is not True else None)):
                self._missing.append(_about("a reference", doubt))
            elif name != "netstandard" and not catalogue().is_framework_assembly(_stem(name)):
                path = Path(paths.as_on_disk(self._items.path_of(written)))
                if written and os.path.isfile(path):  # noqa: PTH113
                    yield Reference(path, aliases_of(item))
                else:
                    where = f"is not at {written}" if written else "has no HintPath"
                    self._missing.append(
                        Problem(f"the assembly {_stem(name)} {where}", "supply it with --reference PATH")
                    )

    def _projects(self) -> Iterator[Reference]:
        for item in self._items.of("ProjectReference"):
            if doubt := (doubt_in(item.name) or (item.belongs if item.belongs is not True else None)):
                self._missing.append(_about("a reference to a project", doubt))
            elif item["ReferenceOutputAssembly"].lower() != "false":
                stated = ";".join(
                    item[key]
                    for key in (
                        "SetTargetFramework",
                        "SetConfiguration",
                        "SetPlatform",
                        "Properties",
                        "AdditionalProperties",
                    )
                )
                properties = tuple(
                    (key.strip(), value.strip()) for key, value in re.findall(r"([^;=]+)=([^;]*)", stated)
                )
                is_private = bool(re.search("all|compile", item["PrivateAssets"].lower()))
                yield Reference(self._path(item), aliases_of(item), properties, is_private)

    def _analyzer(self) -> Problem | None:
        for item in self._items.of("Analyzer"):
            name = _stem(item.name)
            if not (doubt_in(item.name) or re.match("Unity|Microsoft|.*Analyzers?$", name)) and may_generate(
                self._path(item)
            ):
                return Problem(f"the source generator {name} may add to it", BUILD_IT)
        return None

    def _build_writes_source(self) -> Problem | None:
        written = (
            each.belongs
            for each in self._items.of("Compile")
            if isinstance(each.belongs, Problem) and (doubt_in(each.name) or not self._path(each).exists())
        )
        doubt = self._evaluation.writes_source or next(written, None) or next(iter(self._evaluation.unseen), None)
        return doubt and _about("what the build adds to it", doubt)

    def _markup(self) -> dict[str, str]:
        """The files that are compiled into a part of the class that has their name."""
        is_plain = self._evaluation.sdks == ["Microsoft.NET.Sdk"] and not self._packages()
        if is_plain and not any(self._evaluation.is_true(f"Use{name}") for name in ("WPF", "Maui", "WinUI")):
            return {}
        folder = self._evaluation.folder
        found = paths.expand(
            f"{folder}/**/*.*a??*", [f"{folder}/{name}/**" for name in ("bin", "obj", "**/.*", "Library")]
        )
        return {posixpath.basename(path).partition(".")[0]: shown(path) for path in found if path.endswith(_MARKUP)}

    def _evidence(self, other_builds: list[str]) -> Evidence:
        evaluation, framework = self._evaluation, self.framework
        references = [_stem(each.name.partition(",")[0]) for each in (*self._items.of("Reference"), *self._packages())]
        processor = evaluation["PlatformTarget"].lower()
        is_program = evaluation["OutputType"].lower().endswith("exe") and framework.family == ".NETFramework"
        prefers_32_bit = (
            evaluation["Prefer32Bit"].lower() or str(not evaluation.sdks and framework.version >= (4, 5)).lower()
        )
        return Evidence(
            name=self._settled("AssemblyName") or evaluation["MSBuildProjectName"],
            framework=framework.name,
            target_platform=framework.platform + framework.platform_version,
            references=[*references, *evaluation.sdks],
            processor=processor if processor in _PROCESSORS else None,
            prefers_32_bit=is_program and prefers_32_bit == "true" and processor not in _PROCESSORS,
            runtime_identifier=self._settled("RuntimeIdentifier") or None,
            is_aot=self._settled("PublishAot").lower() == "true",
            other_builds=other_builds,
        )


def _about(subject: str, doubt: Problem) -> Problem:
    return Problem(f"{subject} {doubt.message}", doubt.hint)


def _stem(name: str) -> str:
    return re.sub(r"(?i)\.(dll|exe)$", "", posixpath.basename(paths.slashed(name)))


def _is_analyzer(reference: Item) -> bool:
    return reference["OutputItemType"].lower() == "analyzer" and not doubt_in(reference.name)
