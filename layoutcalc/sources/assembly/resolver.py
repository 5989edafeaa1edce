"""Finds the assembly that a type comes from."""

from collections.abc import Collection, Iterator, Sequence
from functools import cache
from pathlib import Path

from layoutcalc.model.errors import InputError, NoLayout, unknown
from layoutcalc.model.names import plain_name
from layoutcalc.model.platforms import TARGETS, Platform, host_target
from layoutcalc.model.runtimes import nearest_runtime
from layoutcalc.model.types import CORE_LIBRARIES, TypeDef
from layoutcalc.sources.apps import Folder
from layoutcalc.sources.assembly import ASSEMBLY_SUFFIXES
from layoutcalc.sources.assembly.installed import shared_frameworks
from layoutcalc.sources.assembly.reader import Assembly, AssemblyName
from layoutcalc.sources.framework.catalogue import catalogue, lacking

_MOST_FORWARDS = 16


class Assemblies:
    """Searches those given, those beside the referrer, `--reference`, the catalogue and the installed .NET, in turn."""

    def __init__(self, references: Sequence[Path] = ()) -> None:
        self.given: dict[str, list[Assembly]] = {}
        self._references = references
        self._opened: dict[Path, Assembly] = {}
        self._app_folders: dict[Path, Folder] = {}
        self._tried: set[Path] = set()
        self._homes = cache(self._home_of)
        self._differing = cache(lambda assembly, runtime: catalogue().differing_by_target(assembly.names, runtime))
        self._folders: dict[Path, dict[str, Path]] = {}
        self._searched: dict[tuple[Path, str], tuple[Assembly | None, str]] = {}
        self._source = cache(self._choose)

    @property
    def files(self) -> set[Path]:
        """Those that were opened, or tried."""
        return self._tried

    def alias(self, path: Path, original: Assembly) -> None:
        """Lets a copy of an assembly stand for the original, so that its types are the same ones."""
        self._opened[path.absolute()] = original

    def open(self, path: Path) -> Assembly:
        key = path.absolute()
        self._tried.add(key)
        if key not in self._opened:
            self._opened[key] = Assembly(path, self)
        return self._opened[key]

    def folder_at(self, path: Path) -> Folder:
        return self._app_folders.get(path) or self._app_folders.setdefault(path, Folder(path))

    def give(self, assembly: Assembly) -> None:
        self.given.setdefault(assembly.module.name.lower(), []).append(assembly)

    def find(self, referrer: Assembly, assembly: AssemblyName, name: str, platform: Platform) -> TypeDef:
        for _ in range(_MOST_FORWARDS):
            home, is_framework = self._source(referrer, assembly, platform)
            if home is None:
                if is_framework and (definition := catalogue().definition(name, platform)):
                    return definition
                home = self._installed(assembly, platform)
            if home is None:
                break
            if name in home.names:
                return home.definition(name)
            forwarded = home.forwarded_to(name)
            if forwarded is None:
                if catalogue().is_framework_assembly(assembly[0]):
                    break
                raise unknown(
                    f"{home.path} has no type {plain_name(name)}", "supply the right version with --reference"
                )
            referrer, assembly = home, forwarded
        raise self._missing(referrer, assembly, name, platform)

    def named_after(self, namespace: str, folders: Sequence[Path], platform: Platform) -> Iterator[Assembly]:
        """Where to look for a type whose assembly is not known: those called as its namespace starts."""
        words = namespace.split(".")
        for name in (*(".".join(words[:end]) for end in range(len(words), 0, -1)), CORE_LIBRARIES[0]):
            found = next(filter(None, (self._search(folder, name)[0] for folder in folders)), None)
            if not (found and self._outranks_framework(found, platform)):
                found = self._installed((name, 0), platform)
            if found:
                yield found

    def stand_in(self, assembly: Assembly, definition: TypeDef, platform: Platform) -> TypeDef:
        """A type of one platform's class library gives way, on another platform, to that platform's own."""
        home, differing = self._homes(assembly, platform)
        name = definition.name
        if differing is not None and name not in differing:
            return definition
        known = catalogue()
        if home and known.form(name, home) is known.form(name, platform):
            return definition
        own = known.definition(name, platform)
        is_same_type = own and (assembly.is_public(definition.name) or own.module.name == assembly.name)
        is_only_named = own and own.unknown_because and not assembly.is_public(definition.name)
        return own if own and is_same_type and not is_only_named else definition

    def _home_of(self, assembly: Assembly, platform: Platform) -> tuple[Platform | None, Collection[str] | None]:
        """Where it is part of another target's build of the runtime, that platform, and the types that may differ.

        None may where it is at home, or no part of a class library. Any may where the runtime is another.
        """
        core = self._core_beside(assembly)
        if core is None or _is_built_for(core, platform):
            return None, ()
        home = Platform(TARGETS[core.compiled_for], platform.runtime) if core.compiled_for in TARGETS else None
        return (
            (home, self._differing(assembly, platform.runtime)) if home and _is_built_for(core, home) else (None, None)
        )

    def _core_beside(self, assembly: Assembly) -> Assembly | None:
        if assembly.module.is_core_library:
            return assembly
        folder = self._listing(assembly.path.parent)
        path = next((folder[each.lower()] for each in CORE_LIBRARIES if each.lower() in folder), None)
        return self.open(path) if path else None

    def _choose(self, referrer: Assembly, assembly: AssemblyName, platform: Platform) -> tuple[Assembly | None, bool]:
        """The user's own copy of an assembly, unless the platform's framework would be loaded in its place.

        Without one, also whether the catalogue speaks for it.
        """
        found = referrer if assembly[0] == referrer.module.name else self._search(referrer.path.parent, assembly[0])[0]
        if found and (found is referrer or self._outranks_framework(found, platform)):
            return found, False
        return None, self._catalogue_serves(referrer, assembly, platform) or _ships(assembly, platform)

    def _outranks_framework(self, found: Assembly, platform: Platform) -> bool:
        name = found.module.name
        if not catalogue().is_framework_assembly(name):
            return True
        if core := self._core_beside(found):
            # A whole framework, such as a self-contained app's, speaks for its own platform alone.
            return _is_built_for(core, platform)
        shipped = catalogue().assembly_version(name, platform)
        return shipped is None or found.version > shipped

    def _catalogue_serves(self, referrer: Assembly, assembly: AssemblyName, platform: Platform) -> bool:
        """False for a package that replaces a framework assembly with a later version."""
        name, version = assembly
        own = nearest_runtime(referrer.framework).shared_framework if referrer.framework else None
        shipped = catalogue().assembly_version(name, platform)
        is_package = bool(shipped and version > max(shipped, own or 0) and name.startswith("System."))
        return catalogue().is_framework_assembly(name) and not is_package

    def _search(self, folder: Path, name: str) -> tuple[Assembly | None, str]:
        """The first usable copy, or else what was wrong with one that was found."""
        key = (folder, name.lower())
        if key not in self._searched:
            self._searched[key] = (None, "")
            for path in self._candidates(folder, name.lower()):
                try:
                    found = self.open(path)
                except InputError as error:
                    self._searched[key] = (None, str(error))
                    continue
                if not found.is_reference:
                    self._searched[key] = (found, "")
                    break
                self._searched[key] = (None, f"{path} is a reference assembly, whose fields are not the real ones")
        return self._searched[key]

    def _candidates(self, folder: Path, name: str) -> Iterator[Path]:
        yield from sorted((each.path for each in self.given.get(name, ())), key=lambda path: path.parent != folder)
        for place in (folder, *self._references):
            if path := self._listing(place).get(name):
                yield path

    def _listing(self, place: Path) -> dict[str, Path]:
        """The assemblies in a folder, or the one that a path names, by lower-case name."""
        if place not in self._folders:
            try:
                paths = sorted(place.iterdir(), reverse=True) if place.is_dir() else [place]
            except OSError:
                paths = []
            self._folders[place] = {
                path.stem.lower(): path for path in paths if path.suffix.lower() in ASSEMBLY_SUFFIXES
            }
        return self._folders[place]

    def _installed(self, assembly: AssemblyName, platform: Platform) -> Assembly | None:
        """An installed framework is built for this machine, so it says nothing of other targets."""
        major = platform.runtime.shared_framework
        if major is None or platform.target != host_target():
            return None
        for folder in shared_frameworks(major):
            if path := self._listing(folder).get(assembly[0].lower()):
                found = self.open(path)
                return found if found.version >= assembly[1] else None
        return None

    def _missing(self, referrer: Assembly, assembly: AssemblyName, name: str, platform: Platform) -> NoLayout:
        if self._catalogue_serves(referrer, assembly, platform):
            return unknown(lacking(name, platform), "choose another --runtime, or supply it with --reference PATH")
        trouble = self._search(referrer.path.parent, assembly[0])[1]
        found = f"which cannot be used ({trouble})" if trouble else "which was not found"
        return unknown(f"{plain_name(name)} is in assembly {assembly[0]}, {found}; supply it with --reference PATH")


def _ships(assembly: AssemblyName, platform: Platform) -> bool:
    """Whether this version or a later one comes with the platform's .NET or its ASP.NET Core."""
    name, version = assembly
    shipped = catalogue().assembly_version(name, platform) or catalogue().aspnet_version(name, platform)
    return shipped is not None and version <= shipped


def _is_built_for(core: Assembly, platform: Platform) -> bool:
    """Whether a core library is the one that runs on a platform. Trimming can take away all marks but its types."""
    runtime, target = platform.runtime, platform.target
    if nearest_runtime(core.framework or "").library != runtime.library or runtime.engine == "aot":
        return False
    if core.name == "mscorlib":
        return True
    if core.compiled_for:
        return core.compiled_for == target.name
    if any(name.startswith("Mono.") for name in core.names):
        return target.runs_mono and (target.system == "browser") == (core.image.processor is None)
    is_windows = "Interop+Kernel32" in core.names and "Interop+Sys" not in core.names
    return not target.runs_mono and target.is_windows == is_windows and core.image.processor == target.processor
