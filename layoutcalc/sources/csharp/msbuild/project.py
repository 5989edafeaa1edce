"""What an evaluated project gives the compiler."""

import os
import posixpath
import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from layoutcalc.model.errors import InputError, Location, Problem
from layoutcalc.model.frameworks import CLASSIC, Framework
from layoutcalc.sources.csharp.compilation import WITHOUT_MARSHALING, Compilation, Missing
from layoutcalc.sources.csharp.directives import Symbols, Truth, either
from layoutcalc.sources.csharp.files import read_source
from layoutcalc.sources.csharp.msbuild import paths
from layoutcalc.sources.csharp.msbuild.documents import shown, switches_in
from layoutcalc.sources.csharp.msbuild.doubts import about, depending_on, doubt_in, possible_words, unknown_text
from layoutcalc.sources.csharp.msbuild.evaluation import Evaluation
from layoutcalc.sources.csharp.msbuild.frameworks import SDK_SYMBOL, defines_by_platform, has_field_keyword, symbols_of
from layoutcalc.sources.csharp.msbuild.items import Item, Items
from layoutcalc.sources.csharp.msbuild.packages import Packages
from layoutcalc.sources.csharp.msbuild.references import References
from layoutcalc.sources.hosting import Evidence

_PROCESSORS = ("x86", "x64", "arm", "arm64")
_MARKUP = (".razor", ".xaml", ".axaml")
_MARKUP_CLASS = re.compile(rb"""x:Class\s*=\s*["'](?:[^"']*\.)?([^"'.]+)""")
_SUPPLY_DESKTOP = "name the folder of Microsoft.WindowsDesktop.App with --reference"
_DESKTOP = {
    "UseWPF": Missing("System.Windows", Problem("WPF is not in the catalogue", _SUPPLY_DESKTOP)),
    "UseWindowsForms": Missing(
        "System.Windows.Forms", Problem("Windows Forms is not in the catalogue", _SUPPLY_DESKTOP)
    ),
}
_DEFINE_SWITCH = re.compile(r"(?i)(?<!\S)[-/]d(?:efine)?:(\S+)")
_SOURCE_NAME = re.compile(r"(?i)(?<!\S)(?:[^-/\s]|[-/]recurse:|/[^\s:]*/)")
_SIMPLE_ATTRIBUTES = ("DisableRuntimeMarshalling", "InternalsVisibleTo")


class Project:
    """For one target framework."""

    def __init__(self, evaluation: Evaluation) -> None:
        self._evaluation = evaluation
        self._items = Items(evaluation)
        self._place = Location(shown(evaluation.path))
        self._assets = f"{evaluation['MSBuildProjectExtensionsPath']}project.assets.json"

    @cached_property
    def framework(self) -> Framework:
        """Raises InputError."""
        evaluation = self._evaluation
        name = self._settled("TargetFramework") if evaluation.sdks else ""
        if found := Framework.parse(name):
            return found
        family, version = evaluation["TargetFrameworkIdentifier"], evaluation["TargetFrameworkVersion"]
        if not evaluation.sdks:
            family, version = family or CLASSIC, version or "v4.0"
        if found := Framework.parse(f"{family},Version={version}"):
            return found
        name = name or ("" if evaluation.sdks else family)
        message = f"its target framework, {name}, is not known" if name else "names no target framework"
        raise InputError.of(message, "give one with --property TargetFramework=net10.0", self._place)

    @property
    def takes_a_runtime_identifier(self) -> bool:
        """From a project that refers to it."""
        evaluation = self._evaluation
        if (stated := evaluation["IsRidAgnostic"].lower()) in ("true", "false"):
            return stated == "false"
        is_program = self._is_executable and not evaluation.is_true("IsTestProject")
        has_its_own = evaluation["RuntimeIdentifier"] or evaluation["RuntimeIdentifiers"]
        return bool(has_its_own or (evaluation.sdks and is_program))

    @cached_property
    def files(self) -> dict[str, Truth]:
        """In the compiler's order. One that is missing is in doubt if a target may write it."""
        files: dict[str, Truth] = {}
        here, writer = f"{Path.cwd().as_posix().rstrip('/')}/", self._evaluation.runs_tasks
        for item in self._compiled:
            if not doubt_in(item.name):
                full = paths.as_on_disk(self._items.path_of(item.name))
                belongs = writer if writer and not os.path.lexists(full) else item.belongs
                path = full.removeprefix(here).replace("/", os.sep)
                files[path] = either(files.get(path, False), belongs)
        return files

    @property
    def files_read(self) -> list[Path]:
        """But for its source and its imports."""
        responses = (self._items.on_disk(each) for each in self._response_files if not doubt_in(each))
        return [Path(self._assets), *map(Path, self._markup.values()), *responses]

    def compilation(self, other_builds: list[str]) -> Compilation:
        """Raises InputError."""
        evaluation, framework, references = self._evaluation, self.framework, self._references
        packages = Packages(references.packages, self._assets, framework)
        shared = {each.name.lower() for each in self._items.of("FrameworkReference")}
        unseen = [Missing("", about("what it refers to", each)) for each in evaluation.unseen]
        unseen += [each for switch, each in _DESKTOP.items() if evaluation.is_true(switch)]
        return Compilation(
            path=Path(self._place.file),
            evidence=self._evidence(other_builds),
            files=self.files,
            symbols=self._symbols(),
            generated="".join(self._generated()),
            has_field_keyword=has_field_keyword(evaluation["LangVersion"], framework),
            class_library=framework.class_library,
            has_aspnet="microsoft.aspnetcore.app" in shared,
            assemblies=[*references.assemblies, *packages.assemblies],
            projects=references.projects,
            passes_references_on=bool(evaluation.sdks) and not evaluation.is_true("DisableTransitiveProjectReferences"),
            missing=[*references.missing, *packages.missing, *unseen],
            markup=self._markup,
            generator=packages.generator or self._build_writes_source(),
            generator_projects=references.analyzer_projects,
            unseen_parts=self.unseen_files or references.generator,
            unseen_changes=packages.weaver or self._doubt_about_generated(),
        )

    @property
    def _is_executable(self) -> bool:
        return self._evaluation["OutputType"].lower().endswith("exe")

    @cached_property
    def _compiled(self) -> list[Item]:
        return [each for each in self._items.of("Compile") if each.name not in self._evaluation.plain_files]

    @cached_property
    def _response_files(self) -> list[str]:
        return list(filter(None, map(str.strip, self._items.for_a_task("CompilerResponseFile").split(";"))))

    @cached_property
    def _responses(self) -> list[str]:
        """The text of each of the compiler's response files, or a doubt."""
        found: list[str] = []
        for name in self._response_files:
            try:
                found.append(name if doubt_in(name) else switches_in(self._items.on_disk(name)))
            except InputError:
                found.append(unknown_text(depending_on(f"the response file {name}, which cannot be read")))
        return found

    @cached_property
    def _references(self) -> References:
        return References(self._items)

    def _settled(self, property: str) -> str:
        if doubt := doubt_in(value := self._items.for_a_task(property).strip()):
            hint = f"give it with --property {property}=VALUE"
            raise InputError.of(f"its {property} {doubt.message}", hint, self._place)
        return value

    @cached_property
    def unseen_files(self) -> Problem | None:
        """Files that the project surely compiles, but that cannot be named, or that only the build writes."""
        certain = [each.name for each in self._compiled if each.belongs is True]
        doubt = next(filter(None, map(doubt_in, certain)), None)
        if not doubt and (writer := self._evaluation.runs_tasks):
            doubt = None if all(os.path.lexists(self._items.on_disk(each)) for each in certain) else writer
        if not doubt and any(_SOURCE_NAME.search(text) for text in self._responses if not doubt_in(text)):
            doubt = depending_on("a response file that names source, which is not read")
        return doubt and about("which files are compiled", doubt)

    def _build_writes_source(self) -> Problem | None:
        doubts = [self._evaluation.writes_source, *self._evaluation.unseen]
        for item in self._compiled:
            if isinstance(item.belongs, Problem) and (
                doubt_in(item.name) or not self._items.on_disk(item.name).exists()
            ):
                doubts.append(item.belongs)
        doubt = next(filter(None, doubts), None)
        return doubt and about("what the build adds to it", doubt)

    def _symbols(self) -> Symbols:
        evaluation, framework = self._evaluation, self.framework
        listed = self._items.for_a_task("DefineConstants").split(";")
        if evaluation.is_true("DisableDiagnosticTracing"):
            listed = [each.strip() for each in listed]  # the SDK passes them through items to take TRACE out
        for text in self._responses:
            listed += [text] if doubt_in(text) else _DEFINE_SWITCH.findall(text)
        certain, doubtful, anything = possible_words(";".join(listed))
        has_implicit = bool(evaluation.sdks) and not evaluation.is_true("DisableImplicitFrameworkDefines")
        stated: dict[str, Truth] = dict(doubtful)
        stated |= dict.fromkeys([*certain, *(symbols_of(framework) if has_implicit else ())], True)
        if evaluation.is_true("DisableDiagnosticTracing"):
            stated["TRACE"] = False
        unseen = anything or next(iter(evaluation.unseen), None)

        def others(symbol: str) -> Truth:
            if has_implicit and SDK_SYMBOL.fullmatch(symbol):
                return False
            return either(has_implicit and defines_by_platform(framework, symbol), unseen or False)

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
                yield WITHOUT_MARSHALING
        for name in (each.partition(",")[0].strip() for each in friends):
            if re.fullmatch(r"[\w. -]+", name):
                yield f'[assembly: System.Runtime.CompilerServices.InternalsVisibleTo("{name}")]\n'

    def _assembly_attributes(self) -> list[Item]:
        is_written = self._evaluation["GenerateAssemblyInfo"].lower() != "false"
        items = self._items.of("AssemblyAttribute") if is_written else []
        return [each for each in items if each.name.removesuffix("Attribute").endswith(_SIMPLE_ATTRIBUTES)]

    def _doubt_about_generated(self) -> Problem | None:
        items = [each for each in self._assembly_attributes() if "InternalsVisibleTo" not in each.name]
        items += [each for each in self._items.of("Using") if each["Alias"]]
        doubts = (about(f"`{each.name}`", each.belongs) for each in items if isinstance(each.belongs, Problem))
        return next(doubts, None)

    @cached_property
    def _markup(self) -> dict[str, str]:
        """The files that are compiled into a class, by its name."""
        evaluation, folder = self._evaluation, self._evaluation.folder
        is_plain = evaluation.sdks == ["Microsoft.NET.Sdk"] and not self._references.packages
        if is_plain and not any(evaluation.is_true(f"Use{name}") for name in ("WPF", "Maui", "WinUI")):
            return {}
        if evaluation.sdks:
            left_out = tuple(f"{folder}/{name}/**" for name in ("bin", "obj", "**/.*", "**/node_modules"))
            found = evaluation.disk.expand(f"{folder}/**/*.*a*", left_out)
        else:
            named = (*self._items.of("Page"), *self._items.of("ApplicationDefinition"))
            found = [self._items.on_disk(each.name).as_posix() for each in named]
        return {_class_of(path): shown(path) for path in found if path.endswith(_MARKUP)}

    def _evidence(self, other_builds: list[str]) -> Evidence:
        evaluation, framework = self._evaluation, self.framework
        processor = self._settled("PlatformTarget").lower()
        is_program = self._is_executable and framework.family == CLASSIC
        by_default = not evaluation["Prefer32Bit"] and framework.version >= (4, 5)
        return Evidence(
            name=self._settled("AssemblyName") or evaluation["MSBuildProjectName"],
            framework=framework.name,
            target_platform=framework.platform + framework.platform_version,
            references=[*self._references.names, *evaluation.sdks],
            processor=processor if processor in _PROCESSORS else None,
            prefers_32_bit=is_program
            and processor not in _PROCESSORS
            and (by_default or evaluation.is_true("Prefer32Bit")),
            runtime_identifier=self._settled("RuntimeIdentifier") or None,
            is_aot=self._settled("PublishAot").lower() == "true",
            other_builds=other_builds,
        )


def _class_of(markup: str) -> str:
    """XAML names it, and Razor takes the file's name."""
    try:
        stated = None if markup.endswith(".razor") else _MARKUP_CLASS.search(read_source(markup))
    except InputError:
        stated = None
    return stated[1].decode(errors="replace") if stated else posixpath.basename(markup).partition(".")[0]
