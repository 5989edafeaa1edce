"""What `targets` prints."""

from collections.abc import Iterator

from layoutcalc.model.platforms import TARGETS, Platform, choose_platforms, host_target
from layoutcalc.model.runtimes import RUNTIMES
from layoutcalc.render.json import document, platform_keys
from layoutcalc.render.terminal import Screen

_LEGEND = {
    "measured": "the tests hold every rule to recordings from that runtime",
    "modelled": "the rules of its nearest relatives; `verify` can confirm them",
    "-": "does not exist, or its rules are not established",
}


def as_text(screen: Screen) -> Iterator[str]:
    width = max(map(len, TARGETS)) + 2
    yield screen.line(" " * width + " ".join(f"{name:<8}" for name in RUNTIMES), "heading")
    for name, target in TARGETS.items():
        cells = (f"{_evidence(Platform(target, runtime)):<8}" for runtime in RUNTIMES.values())
        yield screen.line(name.ljust(width) + " ".join(cells))
    yield ""
    for word, meaning in _LEGEND.items():
        yield from screen.wrapped(f"{word:<10}", meaning)
    if host := host_target():
        yield from ("", f"This machine is {host.name}.")


def as_json() -> Iterator[bytes]:
    entries = (
        platform_keys(each) | {"pointer_size": each.target.pointer, "evidence": _evidence(each)}
        for each in choose_platforms(["all"], ["all"])
    )
    return document("platforms", entries)


def _evidence(platform: Platform) -> str:
    return "-" if not platform.exists else "measured" if platform.is_measured else "modelled"
