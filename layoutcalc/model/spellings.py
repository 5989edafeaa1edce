"""The runtime identifiers and target framework monikers that people type, as the names that layoutcalc uses."""

import re
from collections.abc import Callable, Iterable

from layoutcalc.model.errors import InputError, did_you_mean
from layoutcalc.model.runtimes import RUNTIMES, nearest_runtime
from layoutcalc.model.targets import TARGETS, System, Target

_DISTRIBUTIONS = ("linux-musl", "alpine", "centos", "debian", "fedora", "opensuse", "rhel", "sles", "ubuntu")
_SYSTEMS: dict[str, tuple[System, ...]] = {
    **{target.system: (target.system,) for target in TARGETS.values()},
    **dict.fromkeys(_DISTRIBUTIONS, ("linux",)),
    **dict.fromkeys(("ios", "iossimulator", "tvos", "tvossimulator", "maccatalyst"), ("ios",)),
    "windows": ("win",),
    "macos": ("osx",),
    "unix": ("linux", "osx"),
}
_IDENTIFIER = re.compile(r"(?P<system>linux-musl|[a-z]+)[\d.]*(-(?P<processor>\w+))?")
_MONIKER = re.compile(r"(?P<framework>net(coreapp|standard)?\d{1,3}(\.\d)?)(-(?P<system>[a-z]+)[\d.]*)?")


def target_names(words: Iterable[str]) -> tuple[str, ...]:
    """Splits comma lists and checks each name; `all` is kept as it is."""
    return _names(words, _targets)


def runtime_names(words: Iterable[str]) -> tuple[str, ...]:
    return _names(words, _runtimes)


def platform_names(word: str) -> tuple[str, ...]:
    """The runtimes or the targets that a word stands for."""
    return (runtime_names if word.lower().startswith(("net", "mono")) else target_names)([word])


def implied_targets(runtimes: Iterable[str], host: Target | None) -> tuple[str, ...]:
    """`net8.0-windows` asks for Windows, on a machine that is not that."""
    monikers = [_MONIKER.fullmatch(each) for each in _typed(runtimes)]
    systems = {found and found["system"] for found in monikers}
    targets = targets_of(systems.pop() or "") if len(systems) == 1 else []
    return () if host and host.name in targets else tuple(targets[:1])


def targets_of(identifier: str) -> list[str]:
    """What `win10-x64`, `osx` or `iOS18.0` stands for. Empty if it is none of the known targets."""
    found = _IDENTIFIER.fullmatch(identifier.lower())
    if found is None:
        return []
    return [
        target.name
        for target in TARGETS.values()
        if target.system in _SYSTEMS.get(found["system"], ()) and found["processor"] in (None, target.processor)
    ]


def _names(words: Iterable[str], meanings: Callable[[str], list[str]]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(name for each in _typed(words) for name in meanings(each)))


def _typed(words: Iterable[str]) -> list[str]:
    return [name for word in words for name in re.findall(r"[^\s,;]+", word.lower())]


def _targets(name: str) -> list[str]:
    if name in ("all", "any"):
        return ["all"]
    if found := targets_of(name):
        return found
    raise InputError.of(f"unknown target `{name}`", f"{did_you_mean(name, TARGETS)} {_choices(TARGETS)}".strip())


def _runtimes(name: str) -> list[str]:
    if name == "all" or name in RUNTIMES:
        return [name]
    moniker = _MONIKER.fullmatch(name)
    if moniker is None:
        raise InputError.of(f"unknown runtime `{name}`", f"{did_you_mean(name, RUNTIMES)} {_choices(RUNTIMES)}".strip())
    framework, system = moniker["framework"], moniker["system"]
    if framework.startswith("netstandard"):
        raise InputError.of(f"`{name}` is not a runtime: such a library runs on its app's", _choices(RUNTIMES))
    if system == "aot":
        raise InputError.of(f"runtime `{name}` is not modelled; the nearest is net10.0-aot", _choices(RUNTIMES))
    runtime = _same_runtime(framework)
    if runtime is None:
        nearest = nearest_runtime(framework).name
        raise InputError.of(f"runtime `{name}` is not modelled; the nearest is {nearest}", _choices(RUNTIMES))
    targets = targets_of(system or "any")
    if system and not (targets and TARGETS[targets[0]].in_all):
        hint = f"use --runtime {runtime} --target {targets[0]}" if targets else _choices(RUNTIMES)
        raise InputError.of(f"`{name}` names a system as well, where .NET is not the desktop's runtime", hint)
    return [runtime]


def _same_runtime(framework: str) -> str | None:
    """Every .NET Framework 4 program runs on 4.8, which replaced the earlier ones in place."""
    if re.fullmatch(r"net4\d\d?|net4\.\d", framework):
        return "net48"
    return next((name for name in (framework, f"{framework}.0") if name in RUNTIMES), None)


def _choices(known: Iterable[str]) -> str:
    return f"choose from {', '.join(known)}, or all"
