"""Managed layout on Mono, which never sorts fields by size and never fills a gap."""

from collections.abc import Sequence

from msgspec.structs import replace

from layoutcalc.layout.in_order import place_as_declared
from layoutcalc.layout.overlap import check_alignment, check_overlap
from layoutcalc.layout.shapes import Placement, Request, Shape
from layoutcalc.model.errors import Location, cannot_load
from layoutcalc.model.layouts import round_up
from layoutcalc.model.platforms import Platform
from layoutcalc.model.runtimes import Runtime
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
    definition, base = request.definition, request.base
    start = base.size if base else 0
    pack = definition.pack or NO_PACK
    if definition.layout == "explicit":
        placement = _place_explicit(request, pack, platform)
    else:
        placement = _sweep(request, start, pack, platform)
    placement.alignment = max(placement.alignment, base.alignment if base else 1)
    if base and base.layout and base.layout.definition is COM_OBJECT:
        placement.because("Mono derives a ComImport class from its own wrapper for COM objects")
    _settle_size(definition, start, placement, platform.runtime)
    return placement


def _settle_size(definition: TypeDef, start: int, placement: Placement, runtime: Runtime) -> None:
    if runtime.pack_raises_alignment and (raised := min(definition.pack, _LARGEST_ALIGNMENT)) > placement.alignment:
        placement.alignment = raised
        placement.because("on {}, Pack also raises a type's alignment, here to {}", runtime.title, raised)
    size = placement.size = max(placement.size, start + definition.size)
    if not (definition.size and (definition.layout == "explicit" or runtime.size_turns_rounding_off)):
        placement.size = round_up(size, placement.alignment)
        if definition.size and placement.size > size:
            placement.because("{} rounds a type up to its alignment even when it has a Size", runtime.title)
    if definition.kind == "struct" and placement.size > _LARGEST_STRUCT:
        raise cannot_load(f"it takes {placement.size:,} bytes, and Mono allows a struct at most {_LARGEST_STRUCT:,}")


def _place_explicit(request: Request, pack: int, platform: Platform) -> Placement:
    definition = request.definition
    placement = Placement("explicit", *place_as_declared(definition, request.shapes, 0, pack))
    check_alignment(definition.fields, request.shapes, 0, platform)
    if not platform.runtime.references_may_overlap_data:
        check_overlap(definition.fields, request.shapes, padding_is_data=False)
    if request.base and request.base.size and request.shapes:
        placement.because("on Mono, declared offsets ignore the base class, so fields can lie over its fields")
    return placement


def _sweep(request: Request, position: int, pack: int, platform: Platform) -> Placement:
    """Declaration order, except that an auto class takes whatever has references first."""
    definition, pointer = request.definition, platform.target.pointer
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
    placement = Placement(definition.layout, offsets, position, largest)
    if order != sorted(order):
        placement.because("{} puts a class's references first, and the other fields in order", platform.runtime.title)
    elif definition.layout == "auto" and position > sum(shape.size for shape in shapes) and not request.base:
        placement.because("{} keeps declaration order even in auto layout", platform.runtime.title)
    return placement
