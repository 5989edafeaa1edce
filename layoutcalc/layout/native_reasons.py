"""Gathers the reasons of a native layout: each field's own, and what converting them has done to the whole."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence

from layoutcalc.layout.native_fields import NativeField
from layoutcalc.model.layouts import Layout, Slot
from layoutcalc.model.platforms import Platform
from layoutcalc.model.reasons import Reason
from layoutcalc.model.types import Field, TypeDef

_FIRST_ELEMENT = "only the first element of a fixed buffer of bool or narrow char is marshaled ({fields})"


def charset_reasons(definition: TypeDef, fields: Sequence[NativeField], platform: Platform) -> Iterator[Reason]:
    if definition.charset == "auto" and any(field.form in ("char8", "char16") for field in fields):
        always = platform.runtime.auto_charset_is_always_wide
        where = f"on every system under {platform.runtime.title}" if always else "on Windows, and 1 elsewhere"
        yield Reason("CharSet.Auto is 2 bytes a character {}", (), (where,))


def conversions(managed: Layout, slots: Sequence[Slot], fields: Sequence[NativeField], size: int) -> Iterator[Reason]:
    """`slots` and `fields` are the native ones of the type's own fields."""
    by_template: dict[str, list[Field]] = {}
    for slot, field in zip(slots, fields):
        is_cut_short = slot.inner and slot.inner.definition.buffer_length and not slot.inner.blittable
        for template in (_FIRST_ELEMENT,) if is_cut_short else field.reasons:
            by_template.setdefault(template, []).append(slot.field)
    if managed.definition.buffer_length is None:
        yield from (Reason(template, named) for template, named in by_template.items())
    if managed.strategy == "explicit" and (grown := _grown_into_the_next(managed.own_fields, slots)):
        yield Reason("{fields} is larger once marshaled, and overlaps the field after it in native memory", grown)
    if beyond := [slot.field for slot in slots if slot.end > size]:
        yield Reason("{fields} lies past the native size of {}, so a buffer of that size is too small", beyond, (size,))


def _grown_into_the_next(managed: Sequence[Slot], native: Sequence[Slot]) -> list[Field]:
    starts = sorted(slot.offset for slot in native)
    return [
        after.field
        for before, after in zip(managed, native, strict=True)
        if bisect_left(starts, after.offset + (before.size or 1)) < bisect_left(starts, after.end)
    ]
