"""Targets as records of facts, and the choice of platforms from what a user typed."""

import re
import sys
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from typing import Literal

from msgspec import Struct

from layoutcalc.model.errors import InputError, did_you_mean
from layoutcalc.model.runtimes import DEFAULT_RUNTIME, RUNTIMES, Runtime, nearest_runtime

VECTOR_WIDTHS = (128, 256, 512)
USUAL_VECTOR_WIDTH = 256
"""In bits, as on any x86 or x64 processor with AVX2. The runtime goes to 512 only when it is asked to."""


class Target(Struct, frozen=True, kw_only=True):
    name: str
    system: Literal["win", "linux", "osx"]
    triple: str
    pointer: int = 8
    vector_alignment: int = 64
    """The most that Int128 and the Vector types align to."""
    simd_bytes: int | None = None
    """The size of `Vector<T>`, unless it depends on the processor."""
    needs_eight_byte_alignment: bool = False
    """ARM32: 8-byte data must be 8-aligned although objects are only 4-aligned."""
    cache_line: int = 64
    allocator_is_measured: bool = False

    @property
    def processor(self) -> str:
        return self.name.partition("-")[2]

    @property
    def is_windows(self) -> bool:
        return self.system == "win"

    @property
    def is_x86(self) -> bool:
        return self.pointer == 4 and not self.needs_eight_byte_alignment


TARGETS = {
    target.name: target
    for target in (
        Target(name="win-x64", system="win", triple="x86_64-pc-windows-msvc"),
        Target(name="win-x86", system="win", triple="i686-pc-windows-msvc", pointer=4),
        Target(name="win-arm64", system="win", triple="aarch64-pc-windows-msvc", vector_alignment=16, simd_bytes=16),
        Target(name="linux-x64", system="linux", triple="x86_64-linux-gnu", allocator_is_measured=True),
        Target(name="linux-arm64", system="linux", triple="aarch64-linux-gnu", vector_alignment=16, simd_bytes=16),
        Target(
            name="linux-arm",
            system="linux",
            triple="armv7-linux-gnueabihf",
            pointer=4,
            vector_alignment=8,
            simd_bytes=16,
            needs_eight_byte_alignment=True,
        ),
        Target(name="osx-x64", system="osx", triple="x86_64-apple-macosx"),
        Target(
            name="osx-arm64",
            system="osx",
            triple="arm64-apple-macosx",
            vector_alignment=16,
            simd_bytes=16,
            cache_line=128,
        ),
    )
}


class Platform(Struct, frozen=True, cache_hash=True):
    target: Target
    runtime: Runtime

    def __str__(self) -> str:
        return f"{self.target.name} {self.runtime.name}"

    @property
    def with_evidence(self) -> str:
        return str(self) if self.is_measured else f"{self} (modelled)"

    @property
    def exists(self) -> bool:
        return self.runtime.targets is None or self.target.name in self.runtime.targets

    @property
    def is_measured(self) -> bool:
        return self.target.name in self.runtime.measured_on

    @property
    def vector_width_varies(self) -> bool:
        """Whether the size of `Vector<T>` depends on the processor that the program starts on."""
        return self.target.simd_bytes is None and self.runtime.widest_vector > min(VECTOR_WIDTHS)

    def vector_bytes(self, width: int | None) -> int:
        """The size of `Vector<T>`, where the processor offers `width` bits."""
        return self.target.simd_bytes or min(width or USUAL_VECTOR_WIDTH, self.runtime.widest_vector) // 8


@cache
def host_target() -> Target | None:
    """The target that this machine is, if layoutcalc has it."""
    from platform import machine

    system = {"win32": "win", "darwin": "osx"}.get(sys.platform, sys.platform)
    processors = {"x86_64": "x64", "amd64": "x64", "x86": "x86", "aarch64": "arm64", "armv7l": "arm", "armv8l": "arm"}
    processor = machine().lower()
    return TARGETS.get(f"{system}-{processors.get(processor, processor)}")


def target_names(words: Iterable[str]) -> tuple[str, ...]:
    return _names(words, TARGETS, "target")


def runtime_names(words: Iterable[str]) -> tuple[str, ...]:
    return _names(words, RUNTIMES, "runtime")


def _names(words: Iterable[str], known: Mapping[str, object], noun: str) -> tuple[str, ...]:
    """Splits comma lists and checks each name; `all` is kept as it is."""
    names = [name for word in words for name in word.replace(",", " ").lower().split()]
    for name in names:
        if name != "all" and name not in known:
            hint = f"choose from {', '.join(known)}, or all"
            if known is RUNTIMES and re.fullmatch(r"net(coreapp)?\d{1,3}(\.\d)?", name):
                nearest = f"{name}.0" if f"{name}.0" in known else nearest_runtime(name).name
                raise InputError.of(f"runtime `{name}` is not modelled; the nearest is {nearest}", hint)
            raise InputError.of(f"unknown {noun} `{name}`", f"{did_you_mean(name, known)} {hint}".strip())
    return tuple(dict.fromkeys(names))


def choose_platforms(targets: Sequence[str] = (), runtimes: Sequence[str] = ()) -> list[Platform]:
    """Every pair of checked names. A pair that does not exist is refused, unless `all` brought it in."""
    platforms = []
    for runtime in _expand(runtimes, RUNTIMES) or [DEFAULT_RUNTIME.name]:
        for target in _expand(targets, TARGETS) or [_default_target(RUNTIMES[runtime], "all" in runtimes)]:
            platform = Platform(TARGETS[target], RUNTIMES[runtime])
            if platform.exists:
                platforms.append(platform)
            elif target in targets and runtime in runtimes:
                raise InputError.of(
                    f"there is no {runtime} on {target}: {platform.runtime.why_not_elsewhere}",
                    f"use --target {' or '.join(platform.runtime.targets or ())}, or another --runtime",
                )
    return platforms


def _expand(names: Sequence[str], known: Mapping[str, object]) -> Sequence[str]:
    return list(known) if "all" in names else names


def _default_target(runtime: Runtime, among_all: bool) -> str:
    """This machine, or the runtime's usual home when it cannot run here."""
    host = host_target()
    if host is None:
        raise InputError.of("this machine is none of the known targets", "name one with --target")
    if among_all or runtime.targets is None or host.name in runtime.targets:
        return host.name
    return runtime.targets[0]
