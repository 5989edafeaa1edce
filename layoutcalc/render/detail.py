"""All that is said of one type on one platform, as plain data. `show` prints it, and the HTML report draws it."""

from collections.abc import Callable
from functools import lru_cache
from typing import TYPE_CHECKING

from msgspec import Struct

from layoutcalc.analysis.explanations import explain
from layoutcalc.model.errors import Failure
from layoutcalc.model.layouts import Layout, TypeLayout
from layoutcalc.model.platforms import Platform
from layoutcalc.render.byte_map import ByteMap, Mapper
from layoutcalc.render.field_rows import Row, RowMaker
from layoutcalc.render.terminal import count

if TYPE_CHECKING:
    from layoutcalc.analysis.advice import Review
    from layoutcalc.interop.gpu.verdicts import Packed

Reviewer = Callable[[TypeLayout], "Review"]
SuspendedSize = Callable[[TypeLayout], int | None]
Packer = Callable[[TypeLayout, Layout], "Packed"]
_Drawing = tuple[tuple[Row, ...], tuple[ByteMap, ...]]
USUAL_DEPTH = 3
_LINES_KEPT = 1024


class Line(Struct, frozen=True, array_like=True, omit_defaults=True, cache_hash=True):
    label: str
    text: str
    is_bad: bool = False
    is_code: bool = False


class Detail(Struct, frozen=True, array_like=True, omit_defaults=True):
    summary: tuple[Line, ...]
    why: tuple[Line, ...] = ()
    rows: tuple[Row, ...] = ()
    views: tuple[ByteMap, ...] = ()
    """The managed one, and the native one where it differs. An enum, or a type that cannot load, has none."""
    advice: tuple[Line, ...] = ()


class Details:
    def __init__(
        self,
        depth: int = USUAL_DEPTH,
        review: Reviewer | None = None,
        pack: Packer | None = None,
        suspended_size: SuspendedSize = lambda _: None,
    ) -> None:
        self.pack = pack
        self.suspended_size = lru_cache(maxsize=64)(suspended_size)
        self._review = review
        self._rows = RowMaker(depth)
        self._mapper = Mapper()
        self._of_bases: dict[object, _Drawing] = {}

    def of(self, result: TypeLayout) -> Detail:
        managed, native = result.managed, result.native
        if isinstance(managed, Failure):
            return Detail(_failure("managed", managed, is_bad=True))
        views = {"managed": managed}
        if self.pack:
            from layoutcalc.render import gpu

            # A raw copy goes past the marshaler, whose view and hints would only mislead.
            verdict = self.pack(result, managed)
            views = gpu.views(managed, verdict)
            beside = tuple(Line(*each) for each in gpu.summary(verdict))
        else:
            if isinstance(native, Layout) and not _same_bytes(managed, native):
                views["native"] = native
            beside = _native(managed, native, "native" in views)
        summary = (_managed(managed), *beside)
        if managed.definition.kind == "enum":
            return Detail(summary)
        if suspended := self.suspended_size(result):
            summary += (Line("async", f"a call that has to wait allocates {count(suspended, 'byte')} of heap"),)
        why = tuple(map(_why, explain(result, with_native=not self.pack)))
        advice = _advice(managed, self._review(result)) if self._review else ()
        return Detail(summary, why, *self._drawn(views, result.platform), advice)

    def _drawn(self, views: dict[str, Layout], platform: Platform) -> _Drawing:
        """Exceptions, delegates and the like add no field to their base class, and all look alike."""
        managed = views["managed"]
        key = (
            managed.base
            and not managed.definition.fields
            and len(views) == 1
            and (managed.base, managed.size, platform)
        )
        drawing = self._of_bases.get(key) or (
            self._rows.rows(list(views.values()), platform),
            tuple(map(self._mapper.map, views, views.values())),
        )
        return self._of_bases.setdefault(key, drawing) if key else drawing


def declared_at(result: TypeLayout) -> Line | None:
    place = result.definition.origin.locate()
    return Line("declared", str(place)) if place.line else None


@lru_cache(maxsize=_LINES_KEPT)
def _why(reason: str) -> Line:
    return Line("why", reason)


def _failure(label: str, failure: Failure, is_bad: bool = False) -> tuple[Line, ...]:
    line = Line(label, f"{failure.verdict}: {failure.reason}", is_bad)
    return (line, Line("", failure.hint)) if failure.hint else (line,)


def _managed(layout: Layout) -> Line:
    if layout.definition.kind == "class":
        return _on_the_heap(layout.heap_size or 0, layout.size, layout.padding)
    return Line("managed", _measures(layout))


@lru_cache(maxsize=_LINES_KEPT)
def _on_the_heap(heap: int, size: int, padding: int) -> Line:
    text = f"{count(heap, 'byte')} of heap: {heap - size} of header, {size} of fields"
    return Line("managed", f"{text} ({padding} padding)" if padding else text)


def _native(managed: Layout, native: Layout | Failure, differs: bool) -> tuple[Line, ...]:
    if isinstance(native, Failure):
        return _no_native_form(native, managed.definition.layout == "auto")
    verdict = "blittable" if native.blittable else f"not blittable: {native.not_blittable_because}"
    return (Line("native", f"{_measures(native) if differs else 'the same'}; {verdict}"),)


@lru_cache(maxsize=_LINES_KEPT)
def _no_native_form(failure: Failure, is_as_expected: bool) -> tuple[Line, ...]:
    return (Line("native", f"none: {failure.reason}"),) if is_as_expected else _failure("native", failure)


def _advice(managed: Layout, review: "Review") -> tuple[Line, ...]:
    from layoutcalc.render.advice import review_lines

    return tuple([Line(label, text, is_code=is_code) for label, text, is_code in review_lines(review, managed)])


def _measures(layout: Layout) -> str:
    padding = layout.padding
    return f"{count(layout.size, 'byte')}{f' ({padding} padding)' if padding else ''}, aligned to {layout.alignment}"


def _same_bytes(one: Layout, two: Layout) -> bool:
    return one.size == two.size and all(
        (a.offset, a.size) == (b.offset, b.size) and (not (a.nested and b.nested) or _same_bytes(a.nested, b.nested))
        for a, b in zip(one.fields, two.fields, strict=True)
    )
