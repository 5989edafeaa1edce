"""ExtendedLayout, from .NET 11: a struct or union that lies as it does in C, and is never converted."""

from layoutcalc.layout.in_order import place_in_order
from layoutcalc.layout.shapes import Placement, Request
from layoutcalc.model.errors import cannot_load, unknown
from layoutcalc.model.layouts import round_up
from layoutcalc.model.names import field_name
from layoutcalc.model.platforms import Platform


def place(request: Request, platform: Platform) -> Placement:
    _check(request, platform)
    shapes = request.shapes
    offsets, end, alignment = place_in_order(shapes, 0, platform.runtime.default_pack)
    is_union = request.definition.extended == "cunion"
    if is_union:
        offsets, end = [0] * len(shapes), max(shape.size for shape in shapes)
    strategy = "explicit" if is_union else request.definition.layout
    return Placement(
        strategy, offsets, round_up(end, alignment), alignment, needs_eight_bytes=request.needs_eight_bytes
    )


def _check(request: Request, platform: Platform) -> None:
    definition, runtime = request.definition, platform.runtime
    if runtime.has_extended_layout is None:
        raise unknown(f"{runtime.title} refuses or garbles many types that have ExtendedLayout")
    if not runtime.has_extended_layout:
        raise cannot_load(f"{runtime.title} has no ExtendedLayout", "use Sequential or Explicit")
    if definition.kind != "struct" or definition.is_ref or definition.inline_array or not definition.fields:
        raise cannot_load("ExtendedLayout needs a plain struct with at least one field")
    for field, shape in zip(definition.fields, request.shapes, strict=True):
        if shape.has_references or shape.has_auto_layout:
            what = "a reference" if shape.has_references else "an auto struct"
            reason = f"ExtendedLayout does not allow {what}, as in `{field_name(field.name)}`"
            raise cannot_load(reason, "use Sequential or Explicit", field.name)
