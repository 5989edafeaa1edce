"""Managed layout under Native AOT. Its compiler follows CoreCLR for structs, but never rounds a class's field bytes."""

from layoutcalc.layout.auto import place_auto
from layoutcalc.layout.clr import (
    CLASS_IGNORES_SIZE,
    MOVED_BY_BASE,
    check_base,
    finish,
    round_to_pointers,
    where_references_are,
)
from layoutcalc.layout.in_order import place_as_declared, place_in_order, start_after, total_size
from layoutcalc.layout.overlap import check_alignment, check_overlap
from layoutcalc.layout.shapes import Placement, Request
from layoutcalc.model.platforms import Platform


def place(request: Request, platform: Platform) -> Placement:
    return finish(request, _by_declared_kind(request, platform), platform)


def _by_declared_kind(request: Request, platform: Platform) -> Placement:
    definition = request.definition
    if definition.layout == "auto":
        return place_auto(request, False, platform)
    check_base(request)
    if definition.layout == "sequential" and request.has_references:
        return place_auto(request, False, platform, where_references_are(request))
    return _place_as_declared(request, platform)


def _place_as_declared(request: Request, platform: Platform) -> Placement:
    definition, shapes, start = request.definition, request.shapes, start_after(request.base)
    pack = definition.pack or platform.runtime.default_pack
    if definition.layout == "explicit":
        offsets, end, alignment = place_as_declared(definition, shapes, start, pack)
        check_alignment(definition.fields, shapes, start, platform)
        check_overlap(definition.fields, shapes)
    else:
        offsets, end, alignment = place_in_order(shapes, start, pack)
    placement = Placement(definition.layout, offsets, end, alignment)
    if definition.kind == "struct":
        placement.size = total_size(definition, start, end or 1, alignment)
        if request.has_references and definition.size:
            round_to_pointers(placement, platform.target.pointer)
    elif definition.layout == "sequential":
        placement.size = total_size(definition, start, end, 1)
    else:
        if start and shapes:
            placement.because(MOVED_BY_BASE, start)
        if definition.size > end:
            placement.because(CLASS_IGNORES_SIZE)
    return placement
