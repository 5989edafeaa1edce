"""What a folder of built assemblies says of the app that they belong to."""

import json
import os
import re
from collections.abc import Sequence
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

from msgspec import Struct

from layoutcalc.model.errors import InputError
from layoutcalc.model.frameworks import CORE, Framework, framework_name

_CONFIG = ".runtimeconfig.json"
_DYNAMIC_CODE = "System.Runtime.CompilerServices.RuntimeFeature.IsDynamicCodeSupported"
_STRING_OR_COMMENT = re.compile(r'("(?:\\.|[^"\\])*")|//[^\n]*|/\*.*?(?:\*/|\Z)', re.DOTALL)
_RUNTIME_TARGET = re.compile(rb'"runtimeTarget"\s*:\s*\{\s*"name"\s*:\s*"([^"/]*)/?([^"]*)"')
_HEAD_OF_DEPS = 4096
_UNITY_FILES = {"unityengine.dll", "unityengine.coremodule.dll", "unityengine.ui.dll", "assembly-csharp.dll"}
_BLAZOR_FILES = {"blazor.webassembly.js", "blazor.boot.json"}
_LARGEST_CONFIG = 1 << 20


class Program(Struct, frozen=True):
    """The headers of an app's own assembly."""

    references: tuple[str, ...] = ()
    processor: str | None = None
    prefers_32_bit: bool = False
    stack_reserve: int | None = None


class App(Struct, frozen=True, kw_only=True):
    name: str
    framework: str
    program: Program | None = None
    is_aot: bool = False
    needs_windows: bool = False
    runtime_identifier: str | None = None
    """That which it was published for."""
    takes_latest_runtime: bool = False


class Folder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.unreadable: list[str] = []
        """The runtimeconfig.json files that name no runtime."""
        try:
            self._files = {name.lower(): name for name in os.listdir(path)}  # noqa: PTH208 - ten times as quick
        except OSError:
            self._files = {}

    @cached_property
    def is_unitys(self) -> bool:
        """A player's Managed folder, or a project's Library/ScriptAssemblies."""
        return self.path.absolute().name == "ScriptAssemblies" or not _UNITY_FILES.isdisjoint(self._files)

    @cached_property
    def is_served_to_browsers(self) -> bool:
        """A Blazor app's `_framework` folder, which has no runtimeconfig.json."""
        return not _BLAZOR_FILES.isdisjoint(self._files)

    @cached_property
    def apps(self) -> list[App]:
        """One for each runtimeconfig.json."""
        apps = []
        for file in sorted(name for lower, name in self._files.items() if lower.endswith(_CONFIG)):
            try:
                apps.append(self._app(file))
            except (OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError):
                self.unreadable.append(file)
        return apps

    def framework_apps_using(self, assembly: str) -> list[App]:
        """The .NET Framework programs that refer to the assembly, through any number of others."""
        names = sorted(name[:-4] for lower, name in self._files.items() if lower.endswith(".exe"))
        programs = ((name, self._program(f"{name}.exe")) for name in names)
        return [
            App(name=name, framework="net48", program=program)
            for name, program in programs
            if program and "mscorlib" in program.references and self._reaches(program.references, assembly)
        ]

    def _app(self, file: str) -> App:
        with (self.path / file).open(encoding="utf-8-sig") as stream:
            options = json.loads(_STRING_OR_COMMENT.sub(r"\1", stream.read(_LARGEST_CONFIG)))["runtimeOptions"]
        frameworks = [*options.get("frameworks", ()), *options.get("includedFrameworks", ())]
        frameworks += [options["framework"]] if "framework" in options else []
        name = file[: -len(_CONFIG)]
        return App(
            name=name,
            framework=_framework(frameworks, options),
            program=self._program(f"{name}.dll"),
            is_aot=str(options.get("configProperties", {}).get(_DYNAMIC_CODE)).lower() == "false",
            needs_windows=any(each["name"].startswith("Microsoft.WindowsDesktop") for each in frameworks),
            runtime_identifier=self._published_for(name),
            takes_latest_runtime=str(options.get("rollForward")).lower() == "latestmajor",
        )

    def _published_for(self, app: str) -> str | None:
        file = self._files.get(f"{app}.deps.json".lower())
        if file is None:
            return None
        with (self.path / file).open("rb") as stream:
            return runtime_target(stream.read(_HEAD_OF_DEPS))[1]

    def _reaches(self, references: Sequence[str], assembly: str) -> bool:
        seen, pending = set(references), list(references)
        while pending and assembly not in seen:
            program = self._program(f"{pending.pop()}.dll")
            pending += (found := set(program.references) - seen if program else set())
            seen |= found
        return assembly in seen

    def _program(self, file: str) -> Program | None:
        if file.lower() not in self._files:
            return None
        path = self.path.absolute() / self._files[file.lower()]
        try:
            status = path.stat()
        except OSError:
            return None
        return _read_program(path, status.st_mtime_ns, status.st_size)


def runtime_target(deps: bytes) -> tuple[str | None, str | None]:
    """The framework and the runtime identifier that a deps.json starts with."""
    found = _RUNTIME_TARGET.search(deps)
    return (framework_name(found[1].decode()), found[2].decode() or None) if found else (None, None)


def _framework(frameworks: Sequence[dict[str, str]], options: dict[str, Any]) -> str:
    """The version that the host is asked for comes before the one that the app was compiled for."""
    versions = [each["version"] for each in frameworks if each["name"].startswith("Microsoft.")]
    numbers = (re.search(r"(\d{1,3})\.(\d)", each) for each in versions or [options["tfm"]])
    return Framework(CORE, max((int(each[1]), int(each[2])) for each in numbers if each)).name


@lru_cache(maxsize=256)
def _read_program(path: Path, *_version_of_the_file: int) -> Program | None:
    """Every assembly in a folder asks for the same few. None for a native or damaged file."""
    import struct

    from layoutcalc.sources.assembly.image import read_image
    from layoutcalc.sources.assembly.metadata import Metadata, Table

    try:
        image = read_image(path)
        metadata = Metadata(image.streams)
        references = tuple(metadata.string(row[6]) for row in metadata.rows(Table.AssemblyRef))
    except (InputError, OSError, ValueError, LookupError, struct.error):
        return None
    return Program(references, image.processor, image.prefers_32_bit, image.stack_reserve)
