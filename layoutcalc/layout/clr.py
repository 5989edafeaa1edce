"""Managed layout on CoreCLR and .NET Framework: which rule places a type, and the rules for declared layouts."""

from layoutcalc.layout.auto import place_auto
from layoutcalc.layout.in_order import place_as_declared, place_like_c, start_after, total_size
from layoutcalc.layout.overlap import check_alignment, check_overlap
from layoutcalc.layout.shapes import Placement, Request
from layoutcalc.model.errors import cannot_load, unknown
from layoutcalc.model.layouts import Layout, round_up
from layoutcalc.model.names import field_name, short_name
from layoutcalc.model.platforms import Platform
from layoutcalc.model.reasons import Reason
from layoutcalc.model.runtimes import Runtime
from layoutcalc.model.types import HARDWARE_ALIGNMENT, TypeDef

MOVED_BY_BASE = "the runtime adds {} to each declared offset for the base class"
CLASS_IGNORES_SIZE = "an Explicit class ignores Size in managed memory"
_MOST_FIELDS = 65_535


def place(request: Request, platform: Platform) -> Placement:
    placement = finish(request, _by_declared_kind(request, platform), platform)
    if request.definition.kind == "struct":
        if placement.needs_eight_bytes:
            placement.alignment = 8
        elif request.has_references:
            placement.alignment = platform.target.pointer
    return placement


def finish(request: Request, placement: Placement, platform: Platform) -> Placement:
    """What follows the placing of the fields, whichever rule placed them."""
    definition = request.definition
    placement.alignment = hardware_alignment(definition, platform) or placement.alignment
    if definition.is_core("System.Decimal"):
        template = "a decimal aligns to {} in managed memory on {}: it is 4 on .NET Framework, and 8 from .NET 5"
        placement.reasons.append(Reason(template, (), (placement.alignment, platform.runtime.title), "if padded"))
    if definition.inline_array is not None:
        _repeat(definition, placement, platform)
    _check_limits(request, placement, platform.runtime)
    return placement


def check_base(request: Request) -> None:
    definition, base = request.definition, request.base
    if base and base.layout and base.layout.definition.layout == "auto":
        raise cannot_load(
            f"it is {definition.layout.title()}, but its base class {short_name(base.layout.type)} has auto layout",
            "make the base class Sequential, or this class Auto",
        )


def hardware_alignment(definition: TypeDef, platform: Platform) -> int | None:
    """The alignment that the runtime gives Int128 and the Vector types, whatever their fields are."""
    alignment = HARDWARE_ALIGNMENT.get(definition.name)
    if alignment is None or not definition.module.is_core_library:
        return None
    return min(alignment, platform.target.vector_alignment)


def place_as_c_would(request: Request, runtime: Runtime) -> Placement:
    """The runtime's first pass over a Sequential or Explicit type."""
    definition, base = request.definition, request.base
    inherits_alignment = base is not None and (
        (base.layout is not None and base.layout.strategy == "explicit")
        or (runtime.inherits_sequential_alignment and _is_in_order(base.layout))
    )
    return place_like_c(definition, request.shapes, base, runtime, inherits_alignment)


def _by_declared_kind(request: Request, platform: Platform) -> Placement:
    definition, runtime = request.definition, platform.runtime
    if definition.layout == "auto":
        return place_auto(request, request.needs_eight_bytes, platform)
    check_base(request)
    pack = definition.pack or runtime.default_pack
    needs_eight_bytes = request.needs_eight_bytes and pack >= 8
    if definition.layout == "explicit":
        placement = _place_explicit(request, pack, platform)
    elif reason := _why_sequential_is_dropped(request, runtime):
        if runtime.packed_fallback_stays_eight_aligned:
            needs_eight_bytes = request.needs_eight_bytes
        placement = place_auto(request, needs_eight_bytes, platform, reason)
    else:
        placement = place_as_c_would(request, runtime)
    placement.needs_eight_bytes = needs_eight_bytes
    return placement


def _is_in_order(layout: Layout | None) -> bool:
    """Whether a class and all of its bases keep Sequential order."""
    while layout and layout.strategy == "sequential":
        layout = layout.base
    return layout is None


def where_references_are(request: Request) -> str:
    for field, shape in zip(request.definition.fields, request.shapes, strict=True):
        if shape.has_references:
            return f"`{field_name(field.name)}` {'holds' if shape.kind == 'struct' else 'is'} a reference"
    return "its base class holds a reference"


def _why_sequential_is_dropped(request: Request, runtime: Runtime) -> str | None:
    if request.has_references:
        return where_references_are(request)
    if request.blittable and runtime.blittable_stays_sequential:
        return None
    if not runtime.sequential_needs_simple_fields:
        return None if request.base is None or _is_in_order(request.base.layout) else "a base class is Explicit"
    if request.is_simple:
        return None
    for field, shape in zip(request.definition.fields, request.shapes, strict=True):
        if request.definition.kind == "struct" and not shape.is_simple:
            return f"on {runtime.title}, `{field_name(field.name)}` is neither a primitive nor a Sequential struct"
    return f"on {runtime.title} the class is not blittable"


def _place_explicit(request: Request, pack: int, platform: Platform) -> Placement:
    definition, shapes, base = request.definition, request.shapes, request.base
    runtime, pointer = platform.runtime, platform.target.pointer
    like_c = place_as_c_would(request, runtime)
    if request.blittable and runtime.blittable_takes_marshaled_layout:
        return like_c
    if base and not base.blittable and runtime.explicit_starts_after_marshaled_base:
        raise unknown(f"where {runtime.title} starts an Explicit class after a non-blittable base is not established")
    holds_references = any(shape.has_references for shape in shapes)
    check_alignment(definition.fields, shapes, start_after(base), platform)
    check_overlap(definition.fields, shapes)

    # The runtime adds the base class's size to the declared offsets, and then adds it again.
    again = round_up(base.size if base else 0, pointer if holds_references else 1)
    offsets, size, _ = place_as_declared(definition, shapes, start_after(base) + again, pack)
    placement = Placement("explicit", offsets, size if shapes else again, like_c.alignment, is_empty=like_c.is_empty)
    if shapes and (moved := start_after(base) + again):
        placement.because(MOVED_BY_BASE, moved)
    _size_explicit(definition, holds_references, placement, platform)
    return placement


def _size_explicit(definition: TypeDef, holds_references: bool, placement: Placement, platform: Platform) -> None:
    if definition.kind == "struct":
        is_unrounded = platform.runtime.blittable_takes_marshaled_layout
        placement.size = total_size(definition, 0, placement.size, 1 if is_unrounded else placement.alignment) or 1
        if is_unrounded and not (definition.size or holds_references) and placement.size % placement.alignment:
            placement.because("{} does not round an Explicit struct that is not blittable", platform.runtime.title)
    elif definition.size > placement.size:
        placement.because(CLASS_IGNORES_SIZE)
    if holds_references:
        round_to_pointers(placement, platform.target.pointer)


def round_to_pointers(placement: Placement, pointer: int) -> None:
    if placement.size % pointer:
        placement.because("a type that holds a reference is rounded up to whole pointers, from {}", placement.size)
    placement.size = round_up(placement.size, pointer)


def _repeat(definition: TypeDef, placement: Placement, platform: Platform) -> None:
    """An inline array is laid out with one element, rounding included, and then multiplied."""
    runtime, length = platform.runtime, definition.inline_array or 0
    one_element, pointer = placement.size, platform.target.pointer
    placement.size *= length
    if definition.size and definition.layout != "auto":
        placement.because("Size is that of one element, so it is multiplied by the inline array's length of {}", length)
    if definition.layout == "auto" and placement.alignment == min(one_element, pointer):
        # The runtime has stored no alignment for the element, and works one out from the whole size.
        placement.alignment = min(placement.size, pointer)
    if placement.size > runtime.largest_field_offset and runtime.limits_sequential_inline_arrays:
        raise cannot_load(f"an inline array may take at most {runtime.largest_field_offset:,} bytes")


def _check_limits(request: Request, placement: Placement, runtime: Runtime) -> None:
    definition, base, limit = request.definition, request.base, runtime.largest_field_offset
    if len(definition.fields) + (len(base.layout.fields) if base and base.layout else 0) > _MOST_FIELDS:
        raise cannot_load(f"a type may have at most {_MOST_FIELDS:,} instance fields, inherited ones included")
    if placement.size <= limit:
        return
    for field, offset in zip(definition.fields, placement.offsets, strict=True):
        if offset > limit:
            reason = f"`{field_name(field.name)}` would lie past the largest field offset, {limit:,}"
            raise cannot_load(reason, field=field.name)
    if placement.strategy == "auto" or placement.size >= 2**31:
        raise cannot_load(f"its fields take {placement.size:,} bytes, more than the runtime allows")
