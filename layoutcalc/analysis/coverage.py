"""The ledger behind `ok`: everything in a run's scope ends as compared, waived, or skipped with a reason."""

from collections import Counter
from collections.abc import Hashable, Iterator
from typing import Literal, get_args

from msgspec import Struct

from layoutcalc.model.identity import Identity, identity_of
from layoutcalc.model.layouts import TypeLayout
from layoutcalc.model.platforms import Platform

Group = Literal["types", "functions", "constants"]
Status = Literal["compared", "waived", "skipped"]
GROUPS: tuple[Group, ...] = get_args(Group)

RULES, BASELINE, LOADER = "its rules", "the baseline", "the loader's rules"
OWN_YARDSTICKS = ("", RULES, BASELINE, LOADER)
"""Any other, such as `C`, is named in the summary."""
COMPILER_MADE = "compiler-made"
NO_RULE = "it loads, but no rule covers it"


class Item(Struct, frozen=True, cache_hash=True):
    """One thing to account for, however many platforms there are."""

    group: Group
    name: str
    key: Hashable = None
    """Whatever tells it from another of the same name."""


class Counts(Struct):
    compared: int = 0
    waived: int = 0
    skipped: int = 0

    @property
    def total(self) -> int:
        return self.compared + self.waived + self.skipped


class Skip(Struct, frozen=True):
    item: Item
    reason: str
    against: str
    """The yardstick that it was not held to, or nothing where none was meant for it."""
    platform: Platform | None


def type_item(result: TypeLayout) -> Item:
    return Item("types", result.name, identity_of(result.type, result.platform))


class Coverage:
    def __init__(self) -> None:
        self.cases: dict[tuple[Item, Platform | None], dict[str, str | None]] = {}
        """For each yardstick, why the thing was skipped, or None if it was compared."""
        self.waived: dict[Item, str] = {}
        """With the user's reason."""

    def compared(self, item: Item, platform: Platform | None, against: str) -> None:
        self.cases.setdefault((item, platform), {})[against] = None

    def skipped(self, item: Item, platform: Platform | None, against: str, reason: str) -> None:
        """The reason follows a list of names, as in `A, B: not in the header`."""
        self.cases.setdefault((item, platform), {}).setdefault(against, reason)

    def counts(self, against: str | None = None) -> dict[Group, Counts]:
        """A thing is compared if it was on some platform, with any yardstick or with the one that is given."""
        statuses: dict[Item, Status] = {}
        for (item, _), outcomes in self.cases.items():
            if None in (outcomes.values() if against is None else [outcomes.get(against, "")]):
                statuses[item] = "compared"
            else:
                statuses.setdefault(item, "skipped")
        statuses |= dict.fromkeys(self.waived, "waived")
        tally = Counter((item.group, status) for item, status in statuses.items())
        return {group: Counts(*(tally[group, status] for status in get_args(Status))) for group in GROUPS}

    def namesakes(self) -> dict[Item, str]:
        """The types that only their assemblies tell from others, each with those."""
        homes = {item: ", ".join(item.key.assemblies) for item, _ in self.cases if isinstance(item.key, Identity)}
        tally = Counter(name for name, _ in {(item.name, home) for item, home in homes.items()})
        return {item: home for item, home in homes.items() if tally[item.name] > 1}

    def foreign_yardsticks(self) -> list[tuple[Group, str]]:
        used = {(item.group, against): None for (item, _), outcomes in self.cases.items() for against in outcomes}
        return [(group, against) for group, against in used if against not in OWN_YARDSTICKS]

    def skips(self) -> Iterator[Skip]:
        """A thing that nothing was meant for on one platform is no news if it was compared on another."""
        compared = {item for (item, _), outcomes in self.cases.items() if None in outcomes.values()}
        for (item, platform), outcomes in self.cases.items():
            for against, reason in outcomes.items():
                if reason is not None and item not in self.waived and not (reason == NO_RULE and item in compared):
                    yield Skip(item, reason, against, platform)
