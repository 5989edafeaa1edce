"""What `show` prints for one type."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby

from layoutcalc.analysis.advice import Advice
from layoutcalc.analysis.explanations import explain
from layoutcalc.crosscheck.ctypes_check import AGREES, CtypesCheck
from layoutcalc.model.errors import Failure
from layoutcalc.model.layouts import Layout, TypeLayout
from layoutcalc.model.names import display_name, field_name
from layoutcalc.model.platforms import Platform, host_target
from layoutcalc.render import byte_map
from layoutcalc.render.field_table import field_table
from layoutcalc.render.terminal import Screen, count, name_platforms

Adviser = Callable[[TypeLayout], Advice | None]


class LayoutText:
    def __init__(self, screen: Screen, depth: int, advise: Adviser | None = None) -> None:
        self._screen = screen
        self._depth = depth
        self._advise = advise
        self._ctypes = CtypesCheck()

    def lines(self, results: Iterable[TypeLayout]) -> Iterator[str]:
        """Platforms on which a type looks the same are printed once."""
        is_first = True
        for _, of_one_type in groupby(results, key=lambda result: result.type):
            alike: dict[tuple[tuple[str, ...], tuple[str, ...]], list[TypeLayout]] = {}
            for result in of_one_type:
                alike.setdefault((tuple(self._summary(result)), tuple(self._detail(result))), []).append(result)
            loads_on = [each.platform for group in alike.values() for each in group if isinstance(each.managed, Layout)]
            for (summary, detail), group in alike.items():
                if not is_first:
                    yield ""
                is_first = False
                yield from self._title(group)
                yield from summary
                yield from self._box(group)
                if loads_on and isinstance(group[0].managed, Failure):
                    yield from self._labelled("", f"it loads on {name_platforms(loads_on)}")
                yield from self._cross_check(group)
                yield from detail

    def _labelled(self, label: str, text: str, bad: bool = False) -> Iterator[str]:
        return self._screen.wrapped(f"  {label:<9}", text, "bad" if bad else None)

    def _title(self, group: Sequence[TypeLayout]) -> Iterator[str]:
        definition = group[0].definition
        name = f"{'ref ' if definition.is_ref else ''}{definition.kind} {display_name(group[0].name)}"
        platforms = name_platforms([each.platform for each in group])
        return self._screen.wrapped("", f"{name} on {platforms}", "heading", indent=4)

    def _summary(self, result: TypeLayout) -> Iterator[str]:
        managed, native = result.managed, result.native
        if isinstance(managed, Failure):
            yield from self._labelled("managed", f"{managed.verdict}: {managed.reason}", bad=True)
            if managed.hint:
                yield from self._labelled("", managed.hint)
            return
        if managed.definition.kind == "class":
            header = (managed.heap_size or 0) - managed.size
            text = f"{count(managed.heap_size or 0, 'byte')} of heap: {header} of header, {managed.size} of fields"
            yield from self._labelled("managed", text + (f" ({managed.padding} padding)" if managed.padding else ""))
        else:
            yield from self._labelled("managed", _measures(managed))
        if isinstance(native, Layout):
            verdict = "blittable" if native.blittable else f"not blittable: {native.not_blittable_because}"
            measures = "the same" if _same_bytes(managed, native) else _measures(native)
            yield from self._labelled("native", f"{measures}; {verdict}")
        elif managed.definition.layout == "auto":
            yield from self._labelled("native", f"none: {native.reason}")
        else:
            yield from self._labelled("native", f"{native.verdict}: {native.reason}")
            if native.hint:
                yield from self._labelled("", native.hint)

    def _box(self, group: Sequence[TypeLayout]) -> Iterator[str]:
        """A box is larger on 64-bit, which should not keep two platforms from agreeing on the struct."""
        sizes: dict[int, list[Platform]] = {}
        for each in group:
            if isinstance(each.managed, Layout) and each.managed.heap_size and each.definition.is_value_type:
                sizes.setdefault(each.managed.heap_size, []).append(each.platform)
        for size, platforms in sizes.items():
            where = f" on {name_platforms(platforms)}" if len(sizes) > 1 else ""
            yield from self._labelled("boxed", f"{count(size, 'byte')} of heap{where}")

    def _cross_check(self, group: Sequence[TypeLayout]) -> Iterator[str]:
        if isinstance(group[0].native, Layout):
            verdicts = [(self._ctypes.check(each), each.platform) for each in group]
            verdict, platform = min(verdicts, key=lambda pair: (pair[1].target is not host_target(), pair[0] == AGREES))
            text = f"{verdict.verdict}: {verdict.reason}" if verdict.reason else verdict.verdict
            is_partial = len({each.platform.target for each in group}) > 1 and verdict.verdict != "not checkable"
            where = f" (on {platform.target.name})" if is_partial else ""
            yield from self._labelled("ctypes", text + where, verdict.verdict == "differs")

    def _detail(self, result: TypeLayout) -> Iterator[str]:
        managed, native, screen = result.managed, result.native, self._screen
        if isinstance(managed, Failure) or managed.definition.kind == "enum":
            return
        for reason in explain(result):
            yield from self._labelled("why", reason)
        views = [managed, native] if isinstance(native, Layout) and not _same_bytes(managed, native) else [managed]
        yield ""
        yield from field_table(views, result.platform, screen, self._depth)
        if managed.fields:
            yield ""
            margin = max(6, len(str(max(view.size for view in views))))
            if len(views) > 1:
                yield screen.line(byte_map.heading(["managed", "native"], margin), "heading")
            yield from map(screen.line, byte_map.draw(views, margin))
        if self._advise:
            yield ""
            yield from self._advice(managed, self._advise(result))

    def _advice(self, managed: Layout, advice: Advice | None) -> Iterator[str]:
        if advice is None:
            is_explicit = managed.strategy == "explicit"
            yield from self._labelled("order", "the offsets are explicit" if is_explicit else "no order is smaller")
            return
        order = ", ".join(field_name(slot.name) for slot in advice.order)
        change = f"use LayoutKind.Auto, with {order}" if advice.use_auto_layout else f"declare {order}"
        header = (managed.heap_size or 0) - managed.size if managed.definition.kind == "class" else 0
        sizes = f"{managed.size + header} to {advice.size + header}"
        yield from self._labelled("order", f"to save {count(advice.saves, 'byte')} ({sizes}), {change}")
        if advice.is_interop_contract:
            loss = "; an auto type cannot be marshaled at all" if advice.use_auto_layout else ""
            yield from self._labelled(
                "", f"if native code or a file relies on it, the order is an interop contract{loss}"
            )


def _measures(layout: Layout) -> str:
    padding = f" ({layout.padding} padding)" if layout.padding else ""
    return f"{count(layout.size, 'byte')}{padding}, aligned to {layout.alignment}"


def _same_bytes(one: Layout, two: Layout) -> bool:
    return one.size == two.size and all(
        (a.offset, a.size) == (b.offset, b.size) and (not (a.nested and b.nested) or _same_bytes(a.nested, b.nested))
        for a, b in zip(one.fields, two.fields, strict=True)
    )
