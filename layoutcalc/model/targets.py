"""Targets as records of facts. No rule elsewhere compares a target's name."""

from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

System = Literal["win", "linux", "osx", "browser", "android", "ios"]


class Target(Struct, frozen=True, kw_only=True):
    name: str
    system: System
    triple: str

    processor: Literal["x64", "x86", "arm64", "arm", "wasm"]
    pointer: int = 8
    vector_alignment: int = 64
    """The most that Int128 and the Vector types align to."""
    simd_bytes: int | None = None
    """The size of `Vector<T>`, unless it depends on the processor."""
    needs_eight_byte_alignment: bool = False
    """ARM32: 8-byte data must be 8-aligned although objects are only 4-aligned."""
    cache_line: int = 64

    allocator: Literal["windows", "glibc"] | None = None
    """What Marshal.AllocHGlobal calls, where that is modelled."""
    allocator_is_measured: bool = False
    has_heap_regions: bool = False
    """Whether CoreCLR's collector, from .NET 7, keeps its heap in regions."""
    runs_mono: bool = False
    """Whether .NET is Mono here."""
    in_all: bool = True

    @property
    def is_windows(self) -> bool:
        return self.system == "win"

    @property
    def is_x86(self) -> bool:
        return self.processor == "x86"


_X64 = Target(name="", system="linux", triple="", processor="x64")
_X86 = replace(_X64, processor="x86", pointer=4)
_ARM64 = replace(_X64, processor="arm64", vector_alignment=16, simd_bytes=16)
_ARM = replace(_ARM64, processor="arm", pointer=4, vector_alignment=8, needs_eight_byte_alignment=True)
_WASM = replace(_ARM64, processor="wasm", pointer=4)
_APPLE_ARM64 = replace(_ARM64, cache_line=128)


def _on(system: System, processor: Target, triple: str, **facts: object) -> Target:
    return replace(processor, name=f"{system}-{processor.processor}", system=system, triple=triple, **facts)


TARGETS = {
    target.name: target
    for target in (
        _on("win", _X64, "x86_64-pc-windows-msvc", allocator="windows", has_heap_regions=True),
        _on("win", _X86, "i686-pc-windows-msvc", allocator="windows"),
        _on("win", _ARM64, "aarch64-pc-windows-msvc", allocator="windows", has_heap_regions=True),
        _on("linux", _X64, "x86_64-linux-gnu", allocator="glibc", allocator_is_measured=True, has_heap_regions=True),
        _on("linux", _ARM64, "aarch64-linux-gnu", allocator="glibc", has_heap_regions=True),
        _on("linux", _ARM, "armv7-linux-gnueabihf", allocator="glibc"),
        _on("osx", _X64, "x86_64-apple-macosx"),
        _on("osx", _APPLE_ARM64, "arm64-apple-macosx"),
        _on("browser", _WASM, "wasm32-unknown-emscripten", runs_mono=True, in_all=False),
        _on("android", _ARM64, "aarch64-linux-android", runs_mono=True, in_all=False),
        _on("android", _X64, "x86_64-linux-android", runs_mono=True, in_all=False),
        _on("android", _ARM, "armv7-linux-androideabi", runs_mono=True, in_all=False),
        _on("ios", _APPLE_ARM64, "arm64-apple-ios", runs_mono=True, in_all=False),
    )
}
