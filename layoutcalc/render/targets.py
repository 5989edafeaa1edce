"""What `targets` prints."""

from collections.abc import Iterator

from layoutcalc.model.platforms import Platform, choose_platforms, every_platform, host_target
from layoutcalc.model.runtimes import RUNTIMES
from layoutcalc.render.json import document, platform_keys
from layoutcalc.render.terminal import Screen

_LEGEND = {
    "measured": "the tests hold every rule to recordings from that runtime",
    "modelled": "the rules of its nearest relatives",
    "*": "only when named, or when the assembly runs there: not part of `all`",
}
_NOTE = (
    "In browsers and on phones, .NET is Mono. A Unity assembly is recognised and laid out for `mono`, with no options."
)


def as_text(screen: Screen) -> Iterator[str]:
    width, platforms = max(map(len, RUNTIMES)) + 3, every_platform()
    in_all = set(choose_platforms(["all"], ["all"]))
    for name, runtime in RUNTIMES.items():
        label = name if runtime.in_all else f"{name}*"
        for evidence in ("measured", "modelled"):
            own = (each for each in platforms if each.runtime.name == name and _evidence(each) == evidence)
            if targets := [each.target.name + "*" * (runtime.in_all and each not in in_all) for each in own]:
                yield from screen.wrapped(f"{label:<{width}}{evidence}  ", " ".join(targets))
                label = ""
    yield ""
    for word, meaning in _LEGEND.items():
        yield from screen.wrapped(f"{word:<10}", meaning)
    yield ""
    yield from screen.wrapped("", _NOTE)
    if host := host_target():
        yield f"This machine is {host.name}."


def as_json() -> Iterator[bytes]:
    in_all = set(choose_platforms(["all"], ["all"]))
    entries = (
        platform_keys(each)
        | {"pointer_size": each.target.pointer, "evidence": _evidence(each), "in_all": each in in_all}
        for each in every_platform()
    )
    return document("platforms", entries)


def _evidence(platform: Platform) -> str:
    return "measured" if platform.is_measured else "modelled"
