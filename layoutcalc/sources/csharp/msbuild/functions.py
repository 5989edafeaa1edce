"""The property functions that only compute. Any other is in doubt, since nothing of a project's is ever run."""

import operator
import os
import posixpath
import re
import sys
from collections.abc import Callable

from layoutcalc.model.frameworks import Framework, dotted, version_of
from layoutcalc.sources.csharp.msbuild.paths import absolute, file_above, slashed

Functions = dict[str, Callable[..., object]]
"""By lower-case name. Arguments are text; one that does not suit raises ValueError or TypeError."""

_SYSTEM = {"win32": "windows", "darwin": "osx"}.get(sys.platform, "linux")
_MOST_REPEATS = 4
_ORDERS = {"equals": "eq", "notequals": "ne", "greaterthan": "gt", "lessthan": "lt"}
_ORDERS |= {"greaterthanorequals": "ge", "lessthanorequals": "le"}


def _ignoring_case_if_asked(compare: Callable[[str, str], object]) -> Callable[..., object]:
    def method(text: str, other: str, comparison: str = "") -> object:
        return compare(text.lower(), other.lower()) if "ignorecase" in comparison.lower() else compare(text, other)

    return method


def _substring(text: str, start: str, length: str | None = None) -> str:
    return text[int(start) :][: None if length is None else int(length)]


def _framework(text: str) -> Framework:
    if (found := Framework.parse(text)) is None:
        raise ValueError(text)
    return found


def _is_compatible(one: str, other: str) -> bool:
    return bool(one.strip()) and _framework(one).can_use(_framework(other))


def _by_version(order: str) -> Callable[[str, str], object]:
    return lambda one, other: getattr(operator, order)(version_of(one), version_of(other))


def _regex(pattern: str) -> re.Pattern[str]:
    """Only what .NET and Python read alike, and what cannot take long: no repeated groups, and few repeats."""
    if re.search(r"\(\?[^:=!]|\\[^dswb\W]|\)[*+{]|-\[", pattern) or len(re.findall(r"[*+{?]", pattern)) > _MOST_REPEATS:
        raise ValueError(pattern)
    try:
        return re.compile(pattern)
    except re.error:
        raise ValueError(pattern) from None


def _first_match(text: str, pattern: str) -> str:
    found = _regex(pattern).search(text)
    return found[0] if found else ""


def _replaced(text: str, pattern: str, replacement: str) -> str:
    return _regex(pattern).sub(lambda found: re.sub(r"\$(\d)", lambda it: found[int(it[1])] or "", replacement), text)


def _with_slash(path: str) -> str:
    return f"{path}/" if path and not path.endswith(("/", "\\")) else path


OF_TEXT: Functions = {
    "contains": _ignoring_case_if_asked(operator.contains),
    "startswith": _ignoring_case_if_asked(str.startswith),
    "endswith": _ignoring_case_if_asked(str.endswith),
    "equals": _ignoring_case_if_asked(operator.eq),
    "indexof": _ignoring_case_if_asked(str.find),
    "lastindexof": _ignoring_case_if_asked(str.rfind),
    "replace": lambda text, old, new: text.replace(old, new),
    "substring": _substring,
    "split": lambda text, separator: text.split(separator),
    "trim": lambda text, *marks: text.strip("".join(marks) or None),
    "trimstart": lambda text, *marks: text.lstrip("".join(marks) or None),
    "trimend": lambda text, *marks: text.rstrip("".join(marks) or None),
    "length": len,
    "tostring": str,
    "value": str,
    **dict.fromkeys(("tolower", "tolowerinvariant"), str.lower),
    **dict.fromkeys(("toupper", "toupperinvariant"), str.upper),
}


def static_functions(project_folder: str, this_folder: str) -> Functions:
    """A relative path starts from the project, whichever file it is written in."""

    def full(*parts: str) -> str:
        joined = posixpath.join(*map(slashed, parts))
        return absolute(joined, project_folder) + ("/" if joined.endswith("/") else "")

    return {
        "msbuild::istargetframeworkcompatible": _is_compatible,
        "msbuild::gettargetframeworkidentifier": lambda name: name and _framework(name).family,
        "msbuild::gettargetframeworkversion": lambda name: dotted(_framework(name).version if name else ()),
        "msbuild::gettargetplatformidentifier": lambda name: name and _framework(name).platform,
        "msbuild::isosplatform": lambda name: name.lower() == _SYSTEM,
        "msbuild::isosunixlike": lambda: _SYSTEM != "windows",
        "msbuild::valueordefault": lambda value, default: value or default,
        "msbuild::ensuretrailingslash": _with_slash,
        "msbuild::normalizepath": full,
        "msbuild::normalizedirectory": lambda *parts: _with_slash(full(*parts)),
        "msbuild::getpathoffileabove": lambda name, start=this_folder: file_above(full(start), name),
        "msbuild::getdirectorynameoffileabove": lambda start, name: posixpath.dirname(file_above(full(start), name)),
        "msbuild::makerelative": lambda base, path: (
            posixpath.relpath(full(path), full(base)) + "/" * path.endswith("/")
        ),
        "msbuild::escape": str,
        "msbuild::unescape": str,
        "msbuild::add": lambda one, other: int(one) + int(other),
        "msbuild::subtract": lambda one, other: int(one) - int(other),
        "msbuild::multiply": lambda one, other: int(one) * int(other),
        **{f"msbuild::version{name}": _by_version(order) for name, order in _ORDERS.items()},
        "system.string::copy": str,
        "system.string::equals": OF_TEXT["equals"],
        "system.text.regularexpressions.regex::ismatch": lambda text, pattern: bool(_regex(pattern).search(text)),
        "system.text.regularexpressions.regex::match": _first_match,
        "system.text.regularexpressions.regex::replace": _replaced,
        "system.string::new": str,
        "system.string::concat": lambda *texts: "".join(texts),
        "system.string::isnullorempty": operator.not_,
        "system.string::isnullorwhitespace": lambda text: not text.strip(),
        "system.io.path::combine": lambda *parts: posixpath.join(*map(slashed, parts)),
        "system.io.path::getfullpath": full,
        "system.io.path::getdirectoryname": lambda path: posixpath.dirname(slashed(path)),
        "system.io.path::getfilename": lambda path: posixpath.basename(slashed(path)),
        "system.io.path::getfilenamewithoutextension": lambda path: posixpath.splitext(
            posixpath.basename(slashed(path))
        )[0],
        "system.io.path::directoryseparatorchar": lambda: "/",
        "system.io.file::exists": lambda path: os.path.isfile(full(path)),  # noqa: PTH113
        "system.io.directory::exists": lambda path: os.path.isdir(full(path)),  # noqa: PTH112
        "system.runtime.interopservices.runtimeinformation::isosplatform": lambda name: name.lower() == _SYSTEM,
        **{f"system.runtime.interopservices.osplatform::{name}": name.upper for name in ("windows", "linux", "osx")},
        **{
            f"system.operatingsystem::is{name}": (name.replace("macos", "osx") == _SYSTEM).__bool__
            for name in ("windows", "linux", "macos")
        },
    }
