"""Target frameworks: their names, the symbols that they define, and which can use which."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from layoutcalc.model.errors import Problem
from layoutcalc.model.runtimes import nearest_runtime
from layoutcalc.sources.csharp.directives import Truth
from layoutcalc.sources.csharp.msbuild.doubts import depending_on

CORE, STANDARD, CLASSIC = ".NETCoreApp", ".NETStandard", ".NETFramework"
Version = tuple[int, ...]

SDK_SYMBOL = re.compile(r"DEBUG|RELEASE|TRACE|NET(?:FRAMEWORK|COREAPP|STANDARD)?(?:\d[\d_]*)?(?:OR_GREATER)?")
"""Those that the configuration and the target framework decide."""

_FIELD_KEYWORD_SINCE, _ITS_FIRST_FRAMEWORK = 14, (10,)
_SHORT = re.compile(r"(netcoreapp|netstandard|net)(\d{1,3}(?:\.\d{1,3})*)(?:-([a-z]+)([\d.]*))?")
_LONG = re.compile(r"\.(netcoreapp|netstandard|netframework),\s*version=v([\d.]+).*")
_RELEASES = {
    CORE: "1.0 1.1 2.0 2.1 2.2 3.0 3.1",
    STANDARD: "1.0 1.1 1.2 1.3 1.4 1.5 1.6 2.0 2.1",
    CLASSIC: "2.0 3.0 3.5 4.0 4.5 4.5.1 4.5.2 4.6 4.6.1 4.6.2 4.7 4.7.1 4.7.2 4.8 4.8.1",
}
_PREFIXES = {CORE: "NETCOREAPP", STANDARD: "NETSTANDARD", CLASSIC: "NET"}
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
            family = next(each for each in _RELEASES if each.lower() == f".{found[1]}")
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
        return ("net" if self.is_modern else _PREFIXES[self.family].lower()) + dotted(self.version)

    @property
    def is_modern(self) -> bool:
        return self.family == CORE and self.version >= (5,)

    @property
    def class_library(self) -> str:
        if self.family == STANDARD:
            return "mono" if self.version >= (2, 1) else "net48"
        return nearest_runtime(self.name).library

    def symbols(self) -> set[str]:
        names = [*_RELEASES[self.family].split(), *(f"{major}.0" for major in range(5, self.version[0] + 1))]
        earlier = (Framework(self.family, version) for version in map(version_of, names) if version <= self.version)
        found = {self._symbol, self.family[1:].upper(), *(f"{each._symbol}_OR_GREATER" for each in earlier)}
        if self.platform:
            found |= {self.platform.upper(), self.platform.upper() + self.platform_version.replace(".", "_")}
        return found | {"NET"} if self.is_modern else found

    def defines_by_platform(self, symbol: str) -> Truth:
        """For such as `IOS16_0_OR_GREATER`."""
        found = self.platform and re.fullmatch(rf"{self.platform.upper()}(\d+(?:_\d+)*)(_OR_GREATER)?", symbol)
        if not found:
            return False
        if not self.platform_version:
            return depending_on(f"the version of {self.platform}, which the installed workload chooses")
        return bool(found[2]) and version_of(found[1].replace("_", ".")) <= version_of(self.platform_version)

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

    @property
    def _symbol(self) -> str:
        return self.name.upper().replace(".", "_")


def has_field_keyword(language: str, framework: Framework) -> Truth:
    """Takes a LangVersion. What `latest` means goes by the SDK, which is at least as new as the framework."""
    is_new = framework.is_modern and framework.version >= _ITS_FIRST_FRAMEWORK
    major = language.lower().partition(".")[0]
    if major.isdecimal():
        return int(major) >= _FIELD_KEYWORD_SINCE
    if is_new or not major or major.startswith("iso"):
        return is_new
    return Problem("depends on the version of C#", "state it with --property LangVersion=14")
