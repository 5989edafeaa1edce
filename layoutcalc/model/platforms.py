"""A platform is a target and a runtime. Which pairs exist, and which ones a choice of names stands for."""

import sys
from collections.abc import Sequence
from functools import cache

from msgspec import Struct
from msgspec.structs import force_setattr

from layoutcalc.model.errors import InputError
from layoutcalc.model.runtimes import DEFAULT_RUNTIME, RUNTIMES, Runtime
from layoutcalc.model.spellings import runtime_names, target_names
from layoutcalc.model.targets import TARGETS, Target

__all__ = [
    "TARGETS",
    "VECTOR_WIDTHS",
    "Place",
    "Platform",
    "Target",
    "choose_platforms",
    "every_platform",
    "host_target",
    "runtime_names",
    "target_names",
    "vector_width_of",
]

VECTOR_WIDTHS = (128, 256, 512)

Place = tuple[str, str, bool]
"""A platform as output names it: the target, the runtime, and whether the pair is measured."""


class Platform(Struct, frozen=True, cache_hash=True):
    target: Target
    runtime: Runtime

    def __post_init__(self) -> None:
        """In browsers and on phones, a version of .NET is Mono and not CoreCLR."""
        if self.target.runs_mono and self.runtime.as_mono:
            force_setattr(self, "runtime", self.runtime.as_mono)

    def __str__(self) -> str:
        return f"{self.target.name} {self.runtime.name}"

    @property
    def with_evidence(self) -> str:
        return str(self) if self.is_measured else f"{self} (modelled)"

    @property
    def exists(self) -> bool:
        return self.target.name in self.runtime.targets

    @property
    def is_measured(self) -> bool:
        return self.target.name in self.runtime.measured_on

    @property
    def place(self) -> Place:
        return self.target.name, self.runtime.name, self.is_measured

    @property
    def vector_width_varies(self) -> bool:
        """Whether the size of `Vector<T>` depends on the processor that the program starts on."""
        return self.target.simd_bytes is None and self.runtime.widest_vector > min(VECTOR_WIDTHS)

    def charset_is_wide(self, charset: str) -> bool:
        """Whether characters marshal as two bytes."""
        if charset == "auto":
            return self.target.is_windows or self.runtime.auto_charset_is_always_wide
        return charset == "unicode"

    def vector_bytes(self, width: int | None) -> int:
        """The size of `Vector<T>`, where the processor offers `width` bits."""
        return self.target.simd_bytes or min(width or self.runtime.usual_vector, self.runtime.widest_vector) // 8


def vector_width_of(given: str | int | None) -> int | None:
    widths = {str(each): each for each in VECTOR_WIDTHS}
    if given is not None and str(given).strip() not in widths:
        raise InputError.of(f"{given} is not a vector width", f"use one of {', '.join(widths)}")
    return widths.get(str(given).strip())


@cache
def host_target() -> Target | None:
    """The target that this machine is, if layoutcalc has it."""
    from platform import machine

    system = {"win32": "win", "darwin": "osx"}.get(sys.platform, sys.platform)
    processors = {"x86_64": "x64", "amd64": "x64", "x86": "x86", "aarch64": "arm64", "armv7l": "arm", "armv8l": "arm"}
    processor = machine().lower()
    return TARGETS.get(f"{system}-{processors.get(processor, processor)}")


def every_platform() -> list[Platform]:
    """Those that `all` leaves out too."""
    pairs = (Platform(target, runtime) for runtime in RUNTIMES.values() for target in TARGETS.values())
    return [platform for platform in pairs if platform.exists]


def choose_platforms(targets: Sequence[str] = (), runtimes: Sequence[str] = ()) -> list[Platform]:
    """Every pair of checked names. A pair that does not exist is refused, unless `all` brought it in."""
    all_runtimes = [each.name for each in RUNTIMES.values() if each.in_all]
    all_targets = [each.name for each in TARGETS.values() if each.in_all]
    platforms = []
    for runtime in _expand(runtimes, all_runtimes) or [DEFAULT_RUNTIME.name]:
        for target in _expand(targets, all_targets) or [_default_target(RUNTIMES[runtime], runtime not in runtimes)]:
            platform = Platform(TARGETS[target], RUNTIMES[runtime])
            is_named = target in targets and runtime in runtimes
            if is_named and not platform.exists:
                raise _does_not_exist(platform)
            is_left_out = target in platform.runtime.only_by_name and "all" in (*targets, *runtimes)
            if is_named or (platform.exists and not is_left_out):
                platforms.append(platform)
    return platforms


def _expand(names: Sequence[str], everything: Sequence[str]) -> list[str]:
    return list(dict.fromkeys(each for name in names for each in (everything if name == "all" else [name])))


def _does_not_exist(platform: Platform) -> InputError:
    runtime, target = platform.runtime, platform.target
    others = " or ".join(each.runtime.name for each in every_platform() if each.target is target)
    if target.runs_mono:
        return InputError.of(
            f"the rules of {runtime.name} on {target.name} are not established", f"use --runtime {others}"
        )
    return InputError.of(
        f"there is no {runtime.name} on {target.name}: {runtime.why_not_elsewhere}",
        f"use --target {' or '.join(name for name in runtime.targets if TARGETS[name].in_all)}, or another --runtime",
    )


def _default_target(runtime: Runtime, among_all: bool) -> str:
    """This machine, or the runtime's usual home when it cannot run here."""
    host = host_target()
    if host is None:
        raise InputError.of("this machine is none of the known targets", "name one with --target")
    return host.name if among_all or host.name in runtime.targets else runtime.targets[0]
