"""The symbols that a target framework defines, and the version of C# that comes with it."""

import re

from layoutcalc.model.errors import Problem
from layoutcalc.model.frameworks import CLASSIC, CORE, STANDARD, Framework, version_of
from layoutcalc.sources.csharp.directives import Truth
from layoutcalc.sources.csharp.msbuild.doubts import depending_on

SDK_SYMBOL = re.compile(r"DEBUG|RELEASE|TRACE|NET(?:FRAMEWORK|COREAPP|STANDARD)?(?:\d[\d_]*)?(?:OR_GREATER)?")
"""Those that the configuration and the target framework decide."""

_FIELD_KEYWORD_SINCE, _ITS_FIRST_FRAMEWORK = 14, (10,)
_RELEASES = {
    CORE: "1.0 1.1 2.0 2.1 2.2 3.0 3.1",
    STANDARD: "1.0 1.1 1.2 1.3 1.4 1.5 1.6 2.0 2.1",
    CLASSIC: "2.0 3.0 3.5 4.0 4.5 4.5.1 4.5.2 4.6 4.6.1 4.6.2 4.7 4.7.1 4.7.2 4.8 4.8.1",
}


def symbols_of(framework: Framework) -> set[str]:
    names = [*_RELEASES[framework.family].split(), *(f"{major}.0" for major in range(5, framework.version[0] + 1))]
    earlier = (
        Framework(framework.family, version) for version in map(version_of, names) if version <= framework.version
    )
    found = {_symbol(framework), framework.family[1:].upper(), *(f"{_symbol(each)}_OR_GREATER" for each in earlier)}
    if framework.platform:
        found |= {framework.platform.upper(), framework.platform.upper() + framework.platform_version.replace(".", "_")}
    return found | {"NET"} if framework.is_modern else found


def defines_by_platform(framework: Framework, symbol: str) -> Truth:
    """For such as `IOS16_0_OR_GREATER`."""
    found = framework.platform and re.fullmatch(rf"{framework.platform.upper()}(\d+(?:_\d+)*)(_OR_GREATER)?", symbol)
    if not found:
        return False
    if not framework.platform_version:
        return depending_on(f"the version of {framework.platform}, which the installed workload chooses")
    return bool(found[2]) and version_of(found[1].replace("_", ".")) <= version_of(framework.platform_version)


def _symbol(framework: Framework) -> str:
    return framework.name.upper().replace(".", "_")


def has_field_keyword(language: str, framework: Framework) -> Truth:
    """Takes a LangVersion. What `latest` means goes by the SDK, which is at least as new as the framework."""
    is_new = framework.is_modern and framework.version >= _ITS_FIRST_FRAMEWORK
    major = language.lower().partition(".")[0]
    if major.isdecimal():
        return int(major) >= _FIELD_KEYWORD_SINCE
    if is_new or not major or major.startswith("iso"):
        return is_new
    return Problem("depends on the version of C#", "state it with --property LangVersion=14")
