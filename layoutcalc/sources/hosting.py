"""The one place that decides, from all the evidence, which platform a file runs on."""

import re
from collections.abc import Callable, Collection, Sequence
from functools import cache, lru_cache
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from layoutcalc.model.frameworks import CORE, STANDARD, Framework, Version
from layoutcalc.model.homes import CoreLibrary, Home
from layoutcalc.model.platforms import TARGETS
from layoutcalc.model.runtimes import DEFAULT_RUNTIME, NATIVE_AOT, RUNTIMES, nearest_runtime
from layoutcalc.model.spellings import targets_of
from layoutcalc.sources.apps import App, Folder

_UNITY = re.compile(r"Unity(Engine|Editor)(\..+)?|Unity\.(Burst|Collections|Entities|Mathematics)", re.IGNORECASE)
_SYSTEMS_BY_REFERENCE = {
    "Microsoft.AspNetCore.Components.WebAssembly": "browser",
    "Microsoft.NET.Sdk.BlazorWebAssembly": "browser",
    "Microsoft.NET.Sdk.WebAssembly": "browser",
    "Mono.Android": "android",
    **dict.fromkeys(("Microsoft.iOS", "Microsoft.tvOS", "Microsoft.MacCatalyst", "Xamarin.iOS"), "ios"),
}
_BUILDS = {
    "win": "a Windows build",
    "linux": "a Linux build",
    "osx": "a macOS build",
    "browser": "code for WebAssembly",
    "android": "an Android build",
    "ios": "an iOS build",
}
_OLDEST_MONO_IN_NET = "net8.0"


class Evidence(Struct, kw_only=True):
    """What an assembly or a project says of where it runs."""

    name: str
    folder: Path | None = None
    """Where a built assembly lies, beside any runtimeconfig.json."""
    framework: str | None = None
    """Such as `net8.0`, `net472` or `netstandard2.0`."""
    target_platform: str = ""
    """Such as `Windows7.0` or `iOS18.0`."""
    references: Collection[str] = ()
    """The names of the assemblies or packages that it uses."""
    processor: str | None = None
    """`x86`, `x64`, `arm` or `arm64`, if it runs on no other."""
    prefers_32_bit: bool = False
    runtime_identifier: str | None = None
    """That of a ReadyToRun image, or of a project that names one."""
    is_aot: bool = False
    is_core_library: bool = False
    stack_reserve: int | None = None
    """What a program's header asks for its threads."""
    other_builds: Sequence[str] = ()
    """A project's other target frameworks."""


def home_of(evidence: Evidence, folder_at: Callable[[Path], Folder] = Folder) -> Home:
    folder = folder_at(evidence.folder) if evidence.folder else None
    app, notes = _app_of(evidence, folder) if folder else (None, [])
    facts = _inside(app, evidence) if app else evidence
    if folder and folder.is_served_to_browsers:
        facts = replace(facts, target_platform="browser")
    is_unitys = not _version(facts.framework) and (
        any(map(_UNITY.fullmatch, facts.references)) or bool(folder and folder.is_unitys)
    )
    home = _where(facts, is_framework=_is_framework(facts.framework) and not is_unitys)
    runs_mono = any(TARGETS[name].runs_mono for name in home.possible or home.targets)
    runtime, why = ("mono", "Unity runs scripts on Mono; using mono") if is_unitys else _runtime(facts, runs_mono)
    others = _served_by_others(evidence)
    if runtime is None and DEFAULT_RUNTIME.name in others:
        loads_it = (name for name in ("net48", *RUNTIMES) if _fit(facts.framework or "", name)[0])
        runtime = next((name for name in loads_it if name not in others), DEFAULT_RUNTIME.name)
    if not why and (facts.framework or "").startswith("netstandard"):
        why = f"a .NET Standard library runs on its app's runtime; using {runtime or DEFAULT_RUNTIME.name}"
    is_core = evidence.is_core_library and runtime
    return replace(
        home,
        runtimes=(runtime,) if runtime else (),
        other_builds=tuple(name for name in others if name != runtime),
        notes=(*notes, why) if why else tuple(notes),
        core_library=CoreLibrary(evidence.name, runtime or "", evidence.runtime_identifier) if is_core else None,
        stack_reserve=facts.stack_reserve,
    )


def _app_of(evidence: Evidence, folder: Folder) -> tuple[App | None, list[str]]:
    """The app that loads the assembly, and what is worth saying of that choice."""
    version, is_program = _version(evidence.framework), evidence.stack_reserve is not None
    apps = folder.apps
    notes = [f"{folder.path / file} names no runtime, so it is ignored" for file in folder.unreadable]
    if evidence.is_core_library or (is_program and not version):
        return None, notes
    apps = [app for app in apps if _version(app.framework) >= version]
    own = [app for app in apps if app.name.lower() == evidence.name.lower()]
    apps = own or [app for app in apps if app.program] or apps
    if not (apps or version or folder.is_unitys):
        apps = folder.framework_apps_using(evidence.name)
    if not apps:
        return None, notes
    app = max(apps, key=lambda app: _version(app.framework))
    if len({(each.framework, each.is_aot) for each in apps}) > 1:
        notes.append(f"the apps in {folder.path} differ in their runtimes; their libraries take that of {app.name}")
    elif nearest_runtime(app.framework).name != _own_runtime(evidence.framework):
        source = "runtimeconfig.json" if _version(app.framework) else "program"
        notes.append(f"an app's libraries run on its runtime; using {app.framework}, from the {source} beside them")
    if app.takes_latest_runtime:
        notes.append(f"{app.name} rolls forward to the latest .NET that is installed; name that with --runtime")
    return app, notes


def _inside(app: App, evidence: Evidence) -> Evidence:
    """An assembly runs wherever its app does."""
    facts = replace(evidence, framework=app.framework, is_aot=evidence.is_aot or app.is_aot)
    facts.runtime_identifier = evidence.runtime_identifier or app.runtime_identifier
    if app.needs_windows:
        facts.target_platform = "Windows"
    if program := app.program:
        facts.references = [*evidence.references, *program.references]
        facts.processor = evidence.processor or program.processor
        facts.prefers_32_bit, facts.stack_reserve = program.prefers_32_bit, program.stack_reserve
    return facts


def _where(facts: Evidence, is_framework: bool) -> Home:
    """The targets that the system and the processor leave."""
    by_reference = (_SYSTEMS_BY_REFERENCE.get(name) for name in facts.references)
    built_for = targets_of(facts.runtime_identifier or "")
    possible = targets_of(next(filter(None, by_reference), facts.target_platform))
    if not possible and any(TARGETS[name].runs_mono for name in built_for):
        possible = built_for
    why = _BUILDS[TARGETS[possible[0]].system] if possible else ""
    # Only .NET Framework heeds Prefer32Bit.
    if processor := facts.processor or ("x86" if facts.prefers_32_bit and is_framework else None):
        among = possible or [name for name, target in TARGETS.items() if target.in_all]
        possible = [name for name in among if TARGETS[name].processor == processor] or possible
        why = "32-bit code" if processor == "x86" else f"{why or 'code'} for {processor}"
    shipped = [name for name in built_for if name in possible or not possible]
    if shipped and not possible:
        why = f"a build for {facts.runtime_identifier}"
    targets = shipped or (possible if len(possible) == 1 else [])
    return Home(targets=tuple(targets), possible=tuple(possible), why_these_targets=why)


def _runtime(facts: Evidence, runs_mono: bool) -> tuple[str | None, str]:
    """The runtime, if the evidence names one, and why, if that is not obvious."""
    framework, runtime = facts.framework, _own_runtime(facts.framework)
    if runs_mono and not _version(framework):
        return ("mono", "Xamarin runs on Mono; using mono") if runtime else (None, "")
    if runs_mono and runtime and not RUNTIMES[runtime].as_mono:
        return _OLDEST_MONO_IN_NET, f"the Mono in {framework} is not modelled; using the nearest, {_OLDEST_MONO_IN_NET}"
    if facts.is_aot and not runs_mono:
        nearest = "" if runtime == NATIVE_AOT.library else "the nearest that is modelled, "
        return NATIVE_AOT.name, f"the app is built for Native AOT; using {nearest}{NATIVE_AOT.name}"
    if runtime and runtime != framework and not re.fullmatch(r"net4\d+", framework or ""):
        return runtime, f"{framework} is not modelled; using the nearest that is, {runtime}"
    return runtime, ""


def _served_by_others(evidence: Evidence) -> list[str]:
    """Each runtime takes the build that NuGet would give it: the newest that it can load."""
    own = evidence.framework or ""
    builds = [own, *(each.partition("-")[0] for each in evidence.other_builds)]
    return [name for name in RUNTIMES if _fit(own, name) < max(_fit(build, name) for build in builds)]


@cache
def _fit(build: str, runtime: str) -> tuple[int, Version]:
    """How well a build suits a runtime; more is better."""
    own, wanted, framework = _version(build), _version(RUNTIMES[runtime].library), Framework.parse(build)
    if framework and framework.family == STANDARD:
        is_too_new = runtime == "net48" and framework.version > (2,)
        return 0 if is_too_new else 2, framework.version
    if not (own or wanted):
        return 3, framework.version if framework else ()
    if own and own <= wanted:
        return 3, own
    older_is_better = tuple([-each for each in (*own, 0, 0)[:2]])
    return 1 if own and wanted else 0, older_is_better


def _own_runtime(framework: str | None) -> str | None:
    return None if framework is None or framework.startswith("netstandard") else nearest_runtime(framework).name


def _is_framework(framework: str | None) -> bool:
    return _own_runtime(framework) == "net48"


@lru_cache
def _version(name: str | None) -> Version:
    """That of .NET or .NET Core; empty for .NET Standard, .NET Framework and Mono."""
    framework = Framework.parse(name or "")
    return framework.version if framework and framework.family == CORE else ()
