"""A line of why, wherever a layout would surprise."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from layoutcalc.layout.calculator import as_c_sees_it, passes_managed_bytes
from layoutcalc.model.layouts import Layout, Slot, TypeLayout, round_up
from layoutcalc.model.names import field_name, some_of
from layoutcalc.model.platforms import Platform
from layoutcalc.model.types import BOOL, CHAR, Array, Pointer

_MOST_NAMES = 3


def explain(result: TypeLayout) -> list[str]:
    managed, native = result.managed, result.native
    if not isinstance(managed, Layout) or managed.definition.kind == "enum":
        return []
    lines = [*_order(managed, result.platform), *_size(managed, result.platform), *_alignment(managed)]
    if result.platform.vector_width_varies and managed.holds_simd_vector:
        lines.append(
            "the size of Vector<T> depends on the processor: 256 bits with AVX2, unless --vector-width is given"
        )
    if passes_managed_bytes(result) and managed.definition.layout != "auto":
        seen = as_c_sees_it(result)
        outcome = "passes the managed bytes" if isinstance(seen, Layout) else f"refuses it ({seen.reason})"
        lines.append(f"the assembly disables runtime marshalling, so P/Invoke {outcome}; only Marshal uses `native`")
    elif isinstance(native, Layout):
        lines += _conversions(native)
    return lines


def _names(slots: Sequence[Slot]) -> str:
    return some_of([f"`{field_name(slot.name)}`" for slot in slots], _MOST_NAMES)


def _order(layout: Layout, platform: Platform) -> Iterator[str]:
    definition, own, base = layout.definition, layout.own_fields, layout.base
    sorts = platform.runtime.sorts_fields_by_size
    ignored = [name for name, value in (("Pack", definition.pack), ("Size", definition.size)) if value]
    if layout.dropped_because:
        dropped = (
            "Sequential is" if not ignored else f"{', '.join(['Sequential', *ignored[:-1]])} and {ignored[-1]} are"
        )
        yield f"{layout.dropped_because}, so {dropped} ignored in managed memory"
    elif layout.strategy == "auto" and ignored and sorts:
        yield f"auto layout ignores {' and '.join(ignored)}"
    if layout.strategy == "auto" and any(one.offset > two.offset for one, two in pairwise(own)):
        if not sorts:
            yield f"{platform.runtime.title} puts a class's references first, and the other fields in order"
        else:
            yield "auto layout sorts fields by size, largest first; references lead their size, and structs come last"
    if not (base and own):
        return
    if layout.strategy == "explicit" and (moved := own[0].offset - (own[0].field.offset or 0)):
        yield f"the runtime adds {moved} to each declared offset for the base class"
    elif layout.strategy == "auto" and sorts:
        base_end = max((slot.end for slot in base.fields), default=0)
        boundary = round_up(base_end, platform.target.pointer)
        if fillers := [slot for slot in own if slot.offset < boundary]:
            yield f"the gap after the base class's fields is filled with {_names(fillers)}"
        elif boundary > base_end and definition.module.ready_to_run:
            yield "in a ReadyToRun assembly, the gap after a base class that depends on another assembly is not filled"


def _size(layout: Layout, platform: Platform) -> Iterator[str]:
    definition, pointer = layout.definition, platform.target.pointer
    if definition.kind == "class":
        if not layout.fields and layout.size and not definition.size:
            yield f"no object is smaller than {layout.heap_size} bytes"
        if layout.strategy == "explicit" and definition.size > layout.size:
            yield "an Explicit class ignores Size in managed memory"
        first = min(layout.fields, key=lambda slot: slot.offset, default=None)
        if first and first.offset and layout.strategy == "auto" and platform.target.needs_eight_byte_alignment:
            yield "ARM32 aligns 8-byte fields by counting from the type pointer, which leaves a hole in front"
    elif not layout.fields and layout.size == 1:
        yield "a struct with no fields still takes a byte"
    elif layout.strategy == "auto":
        end = max(slot.end for slot in layout.fields) if layout.fields else layout.size
        if layout.size > end and layout.alignment > max(slot.alignment for slot in layout.fields):
            yield f"an auto struct is rounded up to {'a power of two' if end <= pointer else 'whole pointers'}"
    elif definition.size and layout.size % layout.alignment:
        yield f"Size turns rounding off, so {layout.size} is not a multiple of the alignment, as it would be in C"


def _alignment(layout: Layout) -> Iterator[str]:
    own = layout.own_fields
    if layout.strategy == "auto":
        return
    if loose := [slot for slot in own if slot.offset % slot.alignment]:
        cause = (
            "the declared offsets leave" if layout.strategy == "explicit" else f"Pack = {layout.definition.pack} leaves"
        )
        yield f"{cause} {_names(loose)} misaligned"
    if layout.alignment > 8 and layout.padding and (wide := [slot for slot in own if slot.alignment > 8]):
        yield f"{_names(wide)} must start on a multiple of {layout.alignment}"


def _conversions(native: Layout) -> Iterator[str]:
    own = native.own_fields
    if bools := [slot for slot in own if slot.type is BOOL and slot.field.marshal is None]:
        yield f"a bool marshals as a 4-byte BOOL ({_names(bools)}); MarshalAs U1 makes it 1 byte, as in C"
    if chars := [slot for slot in own if slot.type is CHAR and slot.form == "char8" and slot.field.marshal is None]:
        yield f"a char marshals as 1 byte ({_names(chars)}) unless CharSet is Unicode; the default is Ansi"
    if native.definition.charset == "auto" and any(slot.form in ("char8", "char16") for slot in own):
        yield "CharSet.Auto is 2 bytes a character on Windows, and 1 elsewhere"
    if dates := [slot for slot in own if slot.form == "date"]:
        yield f"a DateTime marshals as an OLE date, a double ({_names(dates)})"
    if buffers := [slot for slot in own if (it := slot.inner) and it.definition.buffer_length and not it.blittable]:
        yield f"only the first element of a fixed buffer of bool or narrow char is marshaled ({_names(buffers)})"
    if classes := [slot for slot in own if slot.inner and slot.inner.definition.kind == "class"]:
        yield f"a class with a declared layout is marshaled in place, not as a pointer ({_names(classes)})"
    if pointers := [slot for slot in own if isinstance(slot.type, Array) and isinstance(slot.type.element, Pointer)]:
        yield f"the runtime sizes an array of pointers by what they point to ({_names(pointers)}); use nint[]"
