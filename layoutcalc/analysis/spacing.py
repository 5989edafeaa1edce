"""Cache lines: the padding that keeps fields on different ones, and whether two fields can ever share one."""

import re
from functools import lru_cache
from itertools import groupby, pairwise

from layoutcalc.interop.names import words
from layoutcalc.model.layouts import Layout, Slot
from layoutcalc.model.names import field_name, simple_name
from layoutcalc.model.platforms import Target
from layoutcalc.model.types import PRIMITIVES

_SHORTEST_LINE = 64
_SHORTEST_SPACING = _SHORTEST_LINE - 8
"""With the `long` that it follows, this fills a line."""
_SPACING_WORDS = frozenset({"pad", "pads", "padding", "gap", "spacer", "spacing", "filler", "unused", "cacheline"})
_OWNERS_OF_PADS = frozenset({"game", "joy", "key", "num", "touch", "track", "launch", "landing", "scratch", "d"})
_NUMBERED = re.compile(r"_*[pP]\d+")
_WORDS = (PRIMITIVES["long"], PRIMITIVES["ulong"])


def spacing_in(layout: Layout) -> Slot | None:
    """The first of a run of fields that is there to fill a cache line."""
    if layout.size < _SHORTEST_SPACING:
        return None
    for is_spacing, group in groupby(sorted(layout.own_fields, key=lambda slot: slot.offset), _could_be_spacing):
        run = list(group)
        if is_spacing and run[-1].end - run[0].offset >= _SHORTEST_SPACING:
            return run[0]
    return None


def _could_be_spacing(slot: Slot) -> bool:
    name, inner = field_name(slot.name), slot.inner
    if _is_named_as_spacing(name) or (slot.type in _WORDS and _NUMBERED.fullmatch(name)):
        return True
    if inner is None:
        return False
    definition = inner.definition
    if definition.inline_array or definition.buffer_length:
        is_plain = inner.fields[0].type in _WORDS or (definition.inline_array and inner.fields[0].alignment == 1)
        if is_plain and slot.size % _SHORTEST_LINE == 0:
            return True
    elif definition.size and inner.padding >= _SHORTEST_SPACING:
        return True
    return _is_named_as_spacing(simple_name(definition.name))


@lru_cache(maxsize=4096)
def _is_named_as_spacing(name: str) -> bool:
    """By a whole word, as `padBefore` and `CacheLine` are, and `paddle` and `leftGamePad` are not."""
    pairs = pairwise(("", *words(name)))
    return any(
        (word in _SPACING_WORDS and before not in _OWNERS_OF_PADS) or before + word == "cacheline"
        for before, word in pairs
    )


def bytes_short_of_apart(end: int, start: int, holder: Layout, target: Target) -> int:
    """How much further a field at `start` must lie from one that stops at `end`, never to share a line with it.

    The collector aligns an object to a pointer and no more, so a line may begin at any such step of the holder.
    """
    step = min(holder.alignment, target.pointer) if holder.definition.is_value_type else target.pointer
    last_step = (end - 1) // step * step
    return max(0, last_step + target.cache_line - start)
