"""Managed layout on Mono, which never sorts fields by size and never fills a gap."""

from collections.abc import Sequence

from msgspec.structs import replace

from layoutcalc.layout.in_order import place_as_declared
from layoutcalc.layout.overlap import check_alignment, check_overlap
from layoutcalc.layout.shapes import Placement, Request, Shape
from layoutcalc.model.errors import Location, cannot_load
from layoutcalc.model.layouts import round_up
from layoutcalc.model.platforms import Platform
from layoutcalc.model.types import OBJECT, PRIMITIVES, Field, Module, TypeDef

NO_PACK = 128
_LARGEST_STRUCT = 1024 * 1024
_LARGEST_ALIGNMENT = 8
_NINT = PRIMITIVES["nint"]
COM_OBJECT = TypeDef(
    "System.__ComObject",
    "class",
    Module(name="mscorlib", in_catalogue=True),
    Location("the framework"),
    "sequential",
    (
        Field("_identity", OBJECT),
        Field("iunknown", _NINT),
        Field("hash_table", _NINT),
        Field("synchronization_context", OBJECT),
        Field("proxy", OBJECT),
    ),
)
"""The base class that Mono slips under a ComImport class."""


def place(request: Request, platform: Platform) -> Placement:
    definition, base, runtime = request.definition, request.base, platform.runtime
    start = base.size if base else 0
    pack = definition.pack or NO_PACK
    if definition.layout == "explicit":
        offsets, end, alignment = _place_explicit(request, pack, platform)
    else:
        offsets, end, alignment = _sweep(request, start, pack, platform.target.pointer)
    alignment = max(alignment, base.alignment if base else 1)
    if runtime.pack_raises_alignment:
        alignment = max(alignment, min(definition.pack, _LARGEST_ALIGNMENT))
    size = max(end, start + definition.size)
    if not (definition.size and (definition.layout == "explicit" or runtime.size_turns_rounding_off)):
        size = round_up(size, alignment)
    if definition.kind == "struct" and size > _LARGEST_STRUCT:
        raise cannot_load(f"it takes {size:,} bytes, and Mono allows a struct at most {_LARGEST_STRUCT:,}")
    return Placement(definition.layout, offsets, size, alignment)


def _place_explicit(request: Request, pack: int, platform: Platform) -> tuple[list[int], int, int]:
    """Offsets ignore the base class."""
    definition = request.definition
    placed = place_as_declared(definition, request.shapes, 0, pack)
    check_alignment(definition.fields, request.shapes, 0, platform)
    if not platform.runtime.references_may_overlap_data:
        check_overlap(definition.fields, request.shapes, padding_is_data=False)
    return placed


def _sweep(request: Request, position: int, pack: int, pointer: int) -> tuple[list[int], int, int]:
    """Declaration order, except that an auto class takes whatever has references first."""
    definition = request.definition
    shapes: Sequence[Shape] = request.shapes
    if definition.inline_array:
        shapes = [replace(shapes[0], size=shapes[0].size * definition.inline_array)]
    order = list(range(len(shapes)))
    if definition.kind == "class" and definition.layout == "auto":
        order.sort(key=lambda index: not shapes[index].has_references)
    offsets = [0] * len(shapes)
    largest = 1
    for index in order:
        shape = shapes[index]
        alignment = max(min(shape.alignment, pack), pointer if shape.has_references else 1)
        largest = max(largest, alignment)
        offsets[index] = round_up(position, alignment)
        position = offsets[index] + shape.size
    return offsets, position, largest
