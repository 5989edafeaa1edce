"""Target frameworks: their names, and which can use which."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from layoutcalc.model.runtimes import nearest_runtime

CORE, STANDARD, CLASSIC = ".NETCoreApp", ".NETStandard", ".NETFramework"
Version = tuple[int, ...]

_SHORT = re.compile(r"(netcoreapp|netstandard|net)(\d{1,3}(?:\.\d{1,3})*)(?:-([a-z]+)([\d.]*))?")
_LONG = re.compile(r"\.(netcoreapp|netstandard|netframework),\s*version=v([\d.]+).*")
_STANDARD_SINCE: dict[str, dict[Version, Version]] = {
    CORE: {(3,): (2, 1), (2,): (2,), (1,): (1, 6)},
    CLASSIC: {(4, 6, 1): (2,), (4, 6): (1, 3), (4, 5, 1): (1, 2), (4, 5): (1, 1)},
}
_DEFAULT_PLATFORM_VERSIONS = {"windows": "7.0", "browser": "1.0"}


def version_of(text: str) -> Version:
    """Without trailing zeros, so that 8.0 equals 8. Raises ValueError."""
    numbers = [int(each) for each in re.split(r"[-+]", text.strip().lstrip("vV"))[0].split(".")]
    while numbers and numbers[-1] == 0:
        numbers.pop()
    return tuple(numbers)


def dotted(version: Version) -> str:
    return ".".join(map(str, (*version, 0, 0)[: max(len(version), 2)]))


class Framework(NamedTuple):
    family: str
    version: Version
    platform: str = ""
    platform_version: str = ""

    @classmethod
    def parse(cls, text: str) -> "Framework | None":
        """From `net8.0-windows`, `net472` or `.NETStandard,Version=v2.0`."""
        text = text.strip().lower()
        if found := _LONG.fullmatch(text):
            family = next(each for each in (CORE, STANDARD, CLASSIC) if each.lower() == f".{found[1]}")
            return cls(family, version_of(found[2].strip(".") or "0"))
        if not (found := _SHORT.fullmatch(text)):
            return None
        name, number, platform, platform_version = found.groups("")
        version = version_of(number if "." in number else ".".join(number))
        if name == "netstandard" or (name == "net" and version < (5,)):
            return cls(STANDARD if name == "netstandard" else CLASSIC, version)
        return cls(CORE, version, platform, platform_version or _DEFAULT_PLATFORM_VERSIONS.get(platform, ""))

    @property
    def name(self) -> str:
        """Without its platform."""
        if self.family == CLASSIC:
            return "net" + dotted(self.version).replace(".", "")
        return ("net" if self.is_modern else self.family[1:].lower()) + dotted(self.version)

    @property
    def is_modern(self) -> bool:
        return self.family == CORE and self.version >= (5,)

    @property
    def class_library(self) -> str:
        if self.family == STANDARD:
            return "mono" if self.version >= (2, 1) else "net48"
        return nearest_runtime(self.name).library

    def can_use(self, other: "Framework") -> bool:
        if other.family == self.family:
            return other.version <= self.version and other.platform in ("", self.platform)
        supported = _STANDARD_SINCE.get(self.family, {}).items()
        return other.family == STANDARD and any(
            self.version >= since and other.version <= it for since, it in supported
        )

    def nearest(self, others: "Iterable[Framework]") -> "Framework | None":
        """The build that NuGet would choose for it."""
        usable = filter(self.can_use, others)
        return max(usable, key=lambda each: (each.family == self.family, each.version, each.platform), default=None)


@lru_cache
def framework_name(text: str) -> str | None:
    """`.NETCoreApp,Version=v8.0` as `net8.0`."""
    framework = Framework.parse(text)
    return framework.name if framework else None
