"""Managed layout on Mono, which never sorts fields by size and never fills a gap."""

from layoutcalc.layout.in_order import place_as_declared
from layoutcalc.layout.overlap import check_alignment
from layoutcalc.layout.shapes import Placement, Request
from layoutcalc.model.errors import cannot_load
from layoutcalc.model.layouts import round_up
from layoutcalc.model.platforms import Platform

NO_PACK = 128
_LARGEST_STRUCT = 1024 * 1024


def place(request: Request, platform: Platform) -> Placement:
    definition, base = request.definition, request.base
    start = base.size if base else 0
    pack = definition.pack or NO_PACK
    if definition.layout == "explicit":
        # Offsets ignore the base class, and a reference may overlap plain data.
        offsets, end, alignment = place_as_declared(definition, request.shapes, 0, pack)
        check_alignment(definition.fields, request.shapes, 0, platform)
    else:
        offsets, end, alignment = _sweep(request, start, pack, platform.target.pointer)
    alignment = max(alignment, base.alignment if base else 1)
    size = max(end, start + definition.size)
    if not (definition.layout == "explicit" and definition.size):
        size = round_up(size, alignment)
    if definition.kind == "struct" and size > _LARGEST_STRUCT:
        raise cannot_load(f"it takes {size:,} bytes, and Mono allows a struct at most {_LARGEST_STRUCT:,}")
    return Placement(definition.layout, offsets, size, alignment)


def _sweep(request: Request, position: int, pack: int, pointer: int) -> tuple[list[int], int, int]:
    """Declaration order, except that an auto class takes whatever has references first."""
    shapes = request.shapes
    order = list(range(len(shapes)))
    if request.definition.kind == "class" and request.definition.layout == "auto":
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
