"""What `simulate` prints."""

from collections.abc import Iterable, Iterator, Sequence

from layoutcalc.render.json import document, platform_keys
from layoutcalc.render.terminal import Screen, count, name_platforms
from layoutcalc.simulator.picture import Item, Region
from layoutcalc.simulator.runner import Moment, Simulation


def as_text(simulation: Simulation, screen: Screen) -> Iterator[str]:
    """Each step draws the regions that it changed; the end draws them all."""
    yield screen.line(f"on {name_platforms([simulation.platform])}", "heading")
    number, needs_gap = 0, True
    for moment in simulation.moments():
        if needs_gap or moment.changed:
            yield ""
        lead = f"{moment.number}. " if moment.number != number else " " * len(f"{number}. ")
        number, needs_gap = moment.number, bool(moment.changed)
        yield from screen.wrapped(lead, moment.code, "heading", indent=8)
        yield from _remarks(moment, screen)
        yield from _regions(moment.changed, screen)
    yield from ("", screen.line("at the end", "heading"), *_regions(simulation.regions(is_whole=False), screen), "")
    failures = simulation.failures
    yield screen.line(count(failures, "failure"), "bad") if failures else screen.line("no failures", "good")


def _remarks(moment: Moment, screen: Screen) -> Iterator[str]:
    for event in moment.events:
        yield from screen.wrapped("   - ", event)
    for failure in moment.failures:
        yield from screen.wrapped("   FAILED ", f"{moment.location}: {failure}", "bad")


def _regions(regions: Sequence[Region], screen: Screen) -> Iterator[str]:
    for region in regions:
        summary = region.summary or ("" if region.items else "empty")
        yield screen.line(f"   {region.name}{f': {summary}' if summary else ''}")
        yield from _items(region.items, region.omitted, 0, screen)


def _items(items: Sequence[Item], omitted: int, depth: int, screen: Screen) -> Iterator[str]:
    indent = "  " * depth
    for item in items:
        address, size = (
            "" if each is None else form.format(each) for each, form in ((item.address, "{:#x}"), (item.size, "{:,}"))
        )
        text = f"#{item.number} {item.label}" if item.number else item.label
        if item.value is not None:
            text += f" = {item.value}" if item.points_to is None else f" -> {item.value} at {item.points_to:#x}"
        yield screen.line(f"   | {address:>10} {size:>7}  {indent}{text}")
        yield from _items(item.members, item.omitted, depth + 1, screen)
    if omitted:
        yield screen.line(f"   | {'':>18}  {indent}(and {omitted:,} earlier)", "quiet")


def as_json(simulations: Iterable[Simulation]) -> Iterator[bytes]:
    return document("simulations", map(_entry, simulations))


def _entry(simulation: Simulation) -> dict[str, object]:
    steps = [
        {
            "step": moment.number,
            "depth": moment.depth,
            "code": moment.code,
            "events": moment.events,
            "failures": moment.failures,
            "changed": moment.changed,
        }
        | ({"line": moment.location.line} if moment.location else {})
        for moment in simulation.moments()
    ]
    return {
        **platform_keys(simulation.platform),
        "passed": not simulation.failures,
        "allocated_bytes": simulation.machine.allocated,
        "collections": simulation.machine.collections,
        "steps": steps,
        "regions": simulation.regions(is_whole=True),
    }
