"""What `show` prints."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache, lru_cache
from itertools import groupby
from operator import attrgetter

from layoutcalc.crosscheck.ctypes_check import AGREES, CtypesCheck
from layoutcalc.model.layouts import Layout, TypeLayout
from layoutcalc.model.names import display_name
from layoutcalc.model.platforms import Platform, host_target
from layoutcalc.render import byte_map
from layoutcalc.render.detail import Detail, Details, Line, declared_at
from layoutcalc.render.field_table import FieldTable
from layoutcalc.render.terminal import Screen, count, name_platforms

_platform = attrgetter("platform")


class LayoutText:
    def __init__(self, screen: Screen, details: Details) -> None:
        self._screen = screen
        self._details = details
        self._ctypes = CtypesCheck()
        self._name = cache(name_platforms)
        self._wrapped = cache(self._wrap)
        self._table = FieldTable(screen)
        self._table_of_base = lru_cache(maxsize=256)(self._table.lines)
        self._picture = cache(lambda views: list(byte_map.draw(views, screen)))

    def of(self, results: Iterable[TypeLayout]) -> str:
        """A blank line follows each type but the last. Platforms on which it looks the same are printed once."""
        blocks = []
        for _, of_one_type in groupby(results, key=attrgetter("type")):
            same_type = list(of_one_type)
            for detail, group in self._alike(same_type):
                blocks.append("\n".join(self._lines(detail, group, same_type)))
        return "\n\n".join(blocks)

    def _alike(self, results: list[TypeLayout]) -> Iterable[tuple[Detail, list[TypeLayout]]]:
        if len(results) == 1:
            return [(self._details.of(results[0]), results)]
        alike: dict[Detail, list[TypeLayout]] = {}
        for result in results:
            alike.setdefault(self._details.of(result), []).append(result)
        return alike.items()

    def _lines(self, detail: Detail, group: Sequence[TypeLayout], same_type: Sequence[TypeLayout]) -> list[str]:
        first, definition = group[0], group[0].definition
        said = [declared_at(first), *detail.summary]
        if definition.is_value_type and not self._details.suspended_size(first):
            said += self._box(group)
        if isinstance(first.native, Layout) and not self._details.pack:
            said.append(self._cross_check(group))
        said += detail.why
        if not isinstance(first.managed, Layout):
            loads_on = [each.platform for each in same_type if isinstance(each.managed, Layout)]
            said.append(Line("", f"it loads on {name_platforms(loads_on)}") if loads_on else None)
        kind = f"{'ref ' if definition.is_ref else ''}{definition.kind}"
        title = f"{kind} {display_name(first.name)} on {self._name(tuple(map(_platform, group)))}"
        lines = [*self._screen.wrapped("", title, "heading", indent=4), *map(self._wrapped, filter(None, said))]
        if detail.views:
            table = self._table.lines if definition.fields else self._table_of_base
            lines += ["", *table(detail.rows, detail.views)]
            if isinstance(first.managed, Layout) and first.managed.fields:
                lines += ["", *self._picture(detail.views)]
        return [*lines, "", *map(self._wrapped, detail.advice)] if detail.advice else lines

    def _wrap(self, line: Line) -> str:
        if line.is_code:
            return self._screen.line(f"  {line.label:<9}{line.text}")
        return "\n".join(self._screen.wrapped(f"  {line.label:<9}", line.text, "bad" if line.is_bad else None))

    def _box(self, group: Sequence[TypeLayout]) -> Iterator[Line]:
        """A box is larger on 64-bit, which should not keep two platforms from agreeing on the struct."""
        sizes: dict[int, list[Platform]] = {}
        for each in group:
            if isinstance(each.managed, Layout) and each.managed.heap_size:
                sizes.setdefault(each.managed.heap_size, []).append(each.platform)
        for size, platforms in sizes.items():
            where = f" on {name_platforms(platforms)}" if len(sizes) > 1 else ""
            yield Line("boxed", f"{count(size, 'byte')} of heap{where}")

    def _cross_check(self, group: Sequence[TypeLayout]) -> Line:
        verdicts = [(self._ctypes.check(each), each.platform) for each in group]
        verdict, platform = min(verdicts, key=lambda pair: (pair[1].target is not host_target(), pair[0] == AGREES))
        text = f"{verdict.verdict}: {verdict.reason}" if verdict.reason else verdict.verdict
        is_partial = len({each.platform.target for each in group}) > 1 and verdict.verdict != "not checkable"
        return Line(
            "ctypes", text + (f" (on {platform.target.name})" if is_partial else ""), verdict.verdict == "differs"
        )
