"""What a layout says beside its figures must be borne out by the figures that real runtimes gave."""
# ruff: noqa: E501

import re
from functools import cache

import pytest

from layoutcalc import Failure, Layout
from tests.support import rows
from tests.test_recordings import load

PLATFORMS = [
    ("corners", "net10.0", "win-x64"),
    ("corners", "net8.0", "linux-x64"),
    ("corners", "net6.0", "linux-x64"),
    ("corners", "mono", "linux-x64"),
    ("random-1", "net6.0", "win-x86"),
    ("random-1", "net8.0", "linux-arm"),
    ("random-1", "net10.0-aot", "linux-x64"),
    ("random-1", "net9.0", "browser-wasm"),
    ("net11", "net11.0", "linux-x64"),
]
on_each_platform = pytest.mark.parametrize("platform", PLATFORMS, ids=" ".join)
WIDTHS = {"float": 4, "double": 8, "currency": 8, "date": 8, "decimal": 16}


@cache
def recorded_rows(path):
    return [row for row in rows(path) if "trouble" not in row]


def recorded(recordings, name, runtime, target):
    """Each result, with what the runtime said."""
    answers = recorded_rows(recordings / name / f"{runtime}_{target}.jsonl")
    results = {
        (file, each.name): each
        for file in {row["file"] for row in answers}
        for each in load(recordings / name / f"{file}.toml").layouts(target=target, runtime=runtime)
    }
    return [(results[row["file"], row["name"]], row) for row in answers]


def is_prose(text):
    return isinstance(text, str) and not re.search(r"\bNone\b|[{}]", text)


@on_each_platform
def test_a_failure_has_the_runtimes_kind_and_names_a_real_field(recordings, platform):
    failures = [pair for pair in recorded(recordings, *platform) if isinstance(pair[0].native, Failure)]
    for result, row in failures:
        failure = result.native
        assert failure.kind in ("load" if row.get("load_error") else "marshal", "unknown"), row
        assert failure.reason and is_prose(failure.reason) and is_prose(failure.hint), row
        if named := re.match(r"field `(\w+)` \(", failure.reason):
            assert failure.field == named[1], row
        assert failure.field in (None, *(each.name for each in result.definition.fields)), row
    assert len(failures) > 20


@on_each_platform
def test_a_native_form_accounts_for_the_bytes_of_its_field(recordings, platform):
    checked = 0
    for result, row in recorded(recordings, *platform):
        if isinstance(result.native, Layout) and not (result.definition.inline_array or result.definition.extended):
            for slot in result.native.fields:
                pointer = result.platform.target.pointer
                if slot.form == "struct":
                    width = slot.inner.size
                elif slot.form == "variant":
                    width = 16 if platform[1] == "mono" or "wasm" in platform[2] else 8 + 2 * pointer
                elif slot.form in ("pointer", "intptr", "uintptr"):
                    width = pointer
                else:
                    width = WIDTHS.get(slot.form) or int(re.fullmatch(r"(?:u?int|bool|char)(\d+)", slot.form)[1]) // 8
                assert slot.size == width * (1 if slot.count is None else slot.count), (row, slot.name)
                checked += 1
    assert checked > 150


class Told:
    """A reason, and the figures of the view that gives it."""

    def __init__(self, result, layout, reason):
        self.layout, self.values, self.declared = layout, reason.values, layout.definition
        self.pointer = result.platform.target.pointer
        self.own = layout.own_fields
        self.named = [slot for slot in self.own if slot.field in reason.fields]
        self.offsets = [slot.offset for slot in self.own]
        self.end = max((slot.end for slot in layout.fields), default=0)
        self.base_end = max((slot.end for slot in layout.base.fields), default=0) if layout.base else 0
        assert len(self.named) == len(reason.fields) and bool(self.named) == ("{fields}" in reason.template)


CLAIMS = {
    "Size turns rounding off": lambda it: it.declared.size and it.values[0] % it.layout.alignment,
    "misaligned": lambda it: all(slot.offset % slot.alignment for slot in it.named),
    "Pack = ": lambda it: it.values == (it.declared.pack,) and it.layout.strategy != "explicit",
    "the declared offsets leave": lambda it: it.layout.strategy == "explicit",
    "must start on a multiple": lambda it: it.named == [slot for slot in it.own if slot.alignment > 8] and it.values[0] > 8,
    "auto layout sorts": lambda it: it.offsets != sorted(it.offsets) or it.layout.base,
    "hole in front": lambda it: min(it.offsets) == 4,
    "a slot of its own": lambda it: all(slot.inner for slot in it.named),
    "is filled with": lambda it: it.layout.base and all(slot.size < 8 and not slot.inner for slot in it.named),
    "stays empty": lambda it: it.layout.base and min(it.offsets) > it.base_end,
    "auto layout ignores": lambda it: it.values[0].split(" and ") == ["Pack"] * bool(it.declared.pack) + ["Size"] * bool(it.declared.size),
    "ignored in managed memory": lambda it: (it.declared.layout, it.layout.strategy) == ("sequential", "auto")
    and ["Pack" in it.values[1], "Size" in it.values[1]] == [bool(it.declared.pack), bool(it.declared.size)],
    "an auto struct is rounded up": lambda it: it.layout.size > it.end or it.declared.inline_array,
    "to each declared offset": lambda it: it.own and {slot.offset - slot.field.offset for slot in it.own} == {it.values[0]} != {0},
    "class ignores Size": lambda it: it.declared.kind == "class" and it.declared.size > it.end,
    "does not round an Explicit struct": lambda it: it.layout.size == it.end and it.end % it.layout.alignment and not it.declared.size,
    "rounded up to whole pointers, from": lambda it: it.values[0] % it.pointer and it.layout.size % it.pointer == 0,
    "multiplied by the inline array": lambda it: it.declared.size and it.values == (it.declared.inline_array,),
    "no object is smaller": lambda it: not it.layout.fields and it.values == (it.layout.heap_size,),
    "still takes a byte": lambda it: not it.layout.fields and it.declared.kind == "struct",
    "keeps declaration order": lambda it: it.declared.layout == "auto" and it.offsets == sorted(it.offsets) and it.end > sum(slot.size for slot in it.own),
    "references first, and": lambda it: it.offsets != sorted(it.offsets),
    "even when it has a Size": lambda it: it.declared.size and it.layout.size > it.declared.size,
    "Pack also raises": lambda it: it.values[1] == it.layout.alignment == min(it.declared.pack, 8),
    "can lie over its fields": lambda it: it.layout.base and it.own and it.declared.layout == "explicit",
    "without its base": lambda it: it.declared.base,
    "as one element": lambda it: it.declared.inline_array and (it.declared.pack or it.declared.size),
    "4-byte BOOL": lambda it: {slot.form for slot in it.named} == {"bool32"},
    "a char marshals as 1 byte": lambda it: {slot.form for slot in it.named} == {"char8"},
    "counts the terminator": lambda it: {slot.field.marshal.kind for slot in it.named} == {"ByValTStr"},
    "OLE date": lambda it: {slot.form for slot in it.named} == {"date"},
    "CharSet.Auto": lambda it: it.declared.charset == "auto" and any("char" in slot.form for slot in it.own),
    "is larger once marshaled": lambda it: all(any(slot.offset < other.offset < slot.end for other in it.own) for slot in it.named),
    "lies past the native size": lambda it: all(slot.end > it.layout.size for slot in it.named) and it.values == (it.layout.size,),
    "only the first element": lambda it: all(slot.inner.definition.buffer_length for slot in it.named),
}  # fmt: skip


@on_each_platform
def test_a_reason_is_given_only_where_the_figures_bear_it_out(recordings, platform):
    """test_recordings.py holds those figures to the runtime's."""
    false, checked = [], 0
    for result, row in recorded(recordings, *platform):
        for layout in (view for view in (result.managed, result.native) if isinstance(view, Layout)):
            for reason in layout.reasons:
                assert is_prose(str(reason)) and len(reason.values) == reason.template.count("{}"), row
                assert "{} " not in reason.template[:3] or isinstance(reason.values[0], str), row
                for words, holds in CLAIMS.items():
                    if words in reason.template:
                        checked += 1
                        false += (
                            [] if holds(Told(result, layout, reason)) else [f"{row['file']} {row['name']}: {reason}"]
                        )
    assert false == []
    assert checked > 50
