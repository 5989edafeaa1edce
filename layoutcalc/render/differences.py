"""What `diff` prints."""

from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from layoutcalc.analysis.differences import Difference
from layoutcalc.analysis.snapshots import describe
from layoutcalc.model.names import display_name
from layoutcalc.model.platforms import Platform
from layoutcalc.render.json import document, platform_keys
from layoutcalc.render.terminal import Screen, name_platforms


def as_text(found: Iterable[Difference], screen: Screen) -> Iterator[str]:
    """A type's differences stay together, and platforms that differ alike are printed once."""
    by_type: dict[str, dict[Difference, list[Difference]]] = {}
    for each in found:
        alike = by_type.setdefault(each.name, {})
        first = next(iter(alike), each)
        alike.setdefault(replace(each, old=first.old, new=first.new), []).append(each)
    for alike in by_type.values():
        for difference, group in alike.items():
            olds, news = _platforms(each.old for each in group), _platforms(each.new for each in group)
            where = f"on {news}" if olds == news else f"from {olds} to {news}"
            status = {"changed": "", "unknown": ": cannot be worked out"}.get(
                difference.status, f": {difference.status}"
            )
            title = f"{difference.kind} {display_name(difference.name)} {where}{status}"
            yield from screen.wrapped("", title, "heading", indent=4)
            for line in [*describe(difference.changes), *filter(None, [difference.reason])]:
                yield from screen.wrapped("  ", line, indent=6)


def _platforms(platforms: Iterable[Platform]) -> str:
    return name_platforms(list(dict.fromkeys(platforms)))


def as_json(found: Iterable[Difference]) -> Iterator[bytes]:
    entries = (
        {
            "name": each.name,
            "kind": each.kind,
            "status": each.status,
            "old": platform_keys(each.old),
            "new": platform_keys(each.new),
            "changes": each.changes,
            "reason": each.reason,
        }
        for each in found
    )
    return document("differences", entries)
