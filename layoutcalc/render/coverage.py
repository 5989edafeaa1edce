"""What `check` says of how much it has checked."""

from collections.abc import Iterator

from layoutcalc.analysis.coverage import COMPILER_MADE, Counts, Coverage, Group, Item
from layoutcalc.model.names import display_name, some_of
from layoutcalc.model.platforms import Platform
from layoutcalc.render.terminal import count, name_platforms

_MOST_NAMES = 5


def summary(coverage: Coverage, failures: int) -> str:
    """`ok: 4 types on linux-x64 net10.0`, or `1 failure in 3 of 4 types on linux-x64 net10.0; 1 skipped`."""
    overall, foreign = coverage.counts(), coverage.foreign_yardsticks()
    shares = [(group, coverage.counts(against)[group], f" compared with {against}") for group, against in foreign]
    for group, counts in overall.items():
        if counts.total and not any((group, counts) == share[:2] for share in shares):
            shares.insert(0, (group, counts, ""))
    text = ", ".join(_share(*share) for share in shares) or "0 types"
    if platforms := list({platform: None for _, platform in coverage.cases if platform}):
        text += f" on {name_platforms(platforms)}"
    rest = {status: sum(getattr(each, status) for each in overall.values()) for status in ("waived", "skipped")}
    if any(rest.values()):
        text += f"; {', '.join(f'{number:,} {status}' for status, number in rest.items() if number)}"
    return f"{count(failures, 'failure')} in {text}" if failures else f"ok: {text}"


def _share(group: Group, counts: Counts, how: str) -> str:
    whole = count(counts.total, group.removesuffix("s"))
    return f"{whole if counts.compared == counts.total else f'{counts.compared:,} of {whole}'}{how}"


def skipped_lines(coverage: Coverage) -> Iterator[str]:
    """A line for each reason. A thing that was compared on its other platforms is named with those that it was not."""
    groups: dict[tuple[Group, str, str], dict[Item, list[Platform]]] = {}
    for skip in coverage.skips():
        where = groups.setdefault((skip.item.group, skip.against, skip.reason), {}).setdefault(skip.item, [])
        where += [skip.platform] if skip.platform else []
    compared = {(item, it) for (item, _), outcomes in coverage.cases.items() for it in outcomes if not outcomes[it]}
    for (group, against, reason), items in groups.items():
        names = [
            display_name(item.name) + (f" (on {name_platforms(where)})" if (item, against) in compared else "")
            for item, where in items.items()
        ]
        what = (
            f"{count(len(names), group.removesuffix('s'))} {f'not compared with {against}' if against else 'skipped'}"
        )
        yield f"{what} ({reason})" + ("" if reason == COMPILER_MADE else f": {some_of(names, _MOST_NAMES)}")
