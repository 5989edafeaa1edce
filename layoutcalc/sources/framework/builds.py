"""Which of a type's forms a platform has, also where the catalogue was not generated from that platform's build.

A form is carried over to another build only when the builds that are there show that it does not change on the way.
"""

from collections.abc import Collection
from functools import cache
from pathlib import Path
from typing import Any

import rtoml

from layoutcalc.model.platforms import Platform
from layoutcalc.model.runtimes import Runtime
from layoutcalc.model.types import CORE_LIBRARIES
from layoutcalc.sources.framework.listing import Entry, Listing

_BEARING_ON_LAYOUT = ("kind", "base", "layout", "pack", "size", "fields", "underlying", "opaque")


def form_on(platform: Platform, name: str, listing: Listing) -> Entry | None:
    """None if the platform lacks the type, and `opaque` if its fields there are not known."""
    runtime, target = platform.runtime, platform.target
    if name not in listing.lines:
        return _completed(name, None, runtime.library)
    forms = _Forms(name, listing, runtime.library)
    if runtime.library_build == "wasm":
        entry = forms.own("wasm") if target.system == "browser" else forms.on_phones()
    elif target.is_windows:
        entry = forms.on_windows(runtime.library_build or "linux")
    else:
        entry = forms.own(runtime.library_build or "linux")
        if target.system == "osx" and forms.is_a_class_that_depends_on_the_system():
            entry = _opaque(entry)
    if entry is None or entry.get("opaque"):
        entry = _completed(name, entry, runtime.library)
    if entry and target.pointer == 4:
        return _amended(name, entry, "32-bit")
    return _amended(name, entry, "osx") if entry and target.system in ("osx", "ios") else entry


def may_differ_by_target(names: Collection[str], listing: Listing, runtime: Runtime) -> set[str]:
    """All but those that the listing lacks, or that the Linux and the Windows build declare alike."""
    listed = filter(listing.lines.__contains__, names)
    amended = [name for section in _amendments().values() for name in section if name in names]
    return {*amended, *(it for it in listed if runtime.library_build or not listing.has_form_on(it, runtime.library))}


class _Forms:
    def __init__(self, name: str, listing: Listing, library: str) -> None:
        self._name = name
        self._forms = listing.forms(name)
        self._builds = listing.builds
        self._library = library

    def own(self, build: str) -> Entry | None:
        """Outside the core library, and in its private generic types, Native AOT and Mono share CoreCLR's code."""
        entry, usual = self._in(self._library, build), self._in(self._library, "linux")
        if build == "aot-linux" and f"{self._library}/{build}" not in self._builds:
            return usual
        is_shared = usual and usual.get("hidden") and usual.get("parameters")
        return usual if is_shared and (entry is None or entry.get("opaque")) else entry

    def on_windows(self, build: str) -> Entry | None:
        """Without a Windows build, by what changes between Linux and Windows in the nearest version that has one."""
        if build == "linux" and (self._library in self._builds or f"{self._library}/win" in self._builds):
            return self._in(self._library, "win")
        guide = self._nearest_with_windows()
        own, linux, windows = self.own(build), self._in(guide, "linux"), self._in(guide, "win")
        if _is_same(linux, windows):
            return own
        return windows if _is_same(own, linux) and self._is_in_library(windows) else _opaque(own)

    def on_phones(self) -> Entry | None:
        """What WebAssembly and Linux agree on, or else Mono's own form of one of the runtime's basic types."""
        wasm, linux = self.own("wasm"), self.own("linux")
        if wasm is None or self.is_a_class_that_depends_on_the_system():
            return _opaque(wasm)
        if linux and _is_same(wasm, _amended(self._name, linux, "32-bit")):
            return linux
        is_monos = wasm["assembly"] in CORE_LIBRARIES and self._name in _amendments()["phones"]["as_in_browsers"]
        return wasm if is_monos else _opaque(wasm)

    def is_a_class_that_depends_on_the_system(self) -> bool:
        linux = self.own("linux")
        return bool(linux and linux["kind"] == "class" and not _is_same(linux, self.on_windows("linux")))

    def _in(self, library: str, build: str) -> Entry | None:
        names = _names_of(library, build)
        for form in self._forms:
            if not names.isdisjoint(form["on"]):
                return form
        return None

    def _is_in_library(self, entry: Entry | None) -> bool:
        """A type of Windows alone in another version may not have been there yet in this one."""
        return entry is None or self.own("linux") is not None

    def _nearest_with_windows(self) -> str:
        libraries = list(dict.fromkeys(build.partition("/")[0] for build in self._builds))
        here = libraries.index(self._library) if self._library in libraries else 0
        with_windows = (each for each in libraries if f"{each}/win" in self._builds)
        return min(with_windows, key=lambda each: abs(libraries.index(each) - here))


@cache
def _names_of(library: str, build: str) -> set[str]:
    """A library's name alone stands for its Linux and its Windows build."""
    return {f"{library}/{build}", library} if build in ("linux", "win") else {f"{library}/{build}"}


def _is_same(one: Entry | None, other: Entry | None) -> bool:
    if one is other or one is None or other is None:
        return one is other
    return all(one.get(key) == other.get(key) for key in _BEARING_ON_LAYOUT)


def _opaque(entry: Entry | None) -> Entry | None:
    if entry is None or entry["kind"] not in ("class", "struct"):
        return entry
    return {key: value for key, value in entry.items() if key not in ("fields", "inline_array")} | {"opaque": True}


def _completed(name: str, entry: Entry | None, library: str) -> Entry | None:
    """The entry with its fields from the amendments, for a library that the catalogue has only the names of."""
    written = _amendments().get(library, {}).get(name)
    return entry if written is None else (entry or {}) | written | {"opaque": False}


def _amended(name: str, entry: Entry, section: str) -> Entry:
    changes = _amendments()[section].get(name)
    if not changes:
        return entry
    fields = []
    for field in entry.get("fields", ()):
        field_name = field.rpartition(" ")[2] if isinstance(field, str) else None
        if field_name not in changes:
            fields.append(field)
        elif changes[field_name]:
            fields.append(f"{changes[field_name]} {field_name}")
    return entry | {"fields": fields} if fields else entry


@cache
def _amendments() -> dict[str, Any]:
    return rtoml.load(Path(__file__).with_name("amendments.toml"))
