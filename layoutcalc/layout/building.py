"""What comes before and after the placement rules: the request that they get, and the shape made of their answer."""

from msgspec.structs import replace

from layoutcalc.layout.blittable import first_converted
from layoutcalc.layout.bounds import check_limits
from layoutcalc.layout.shapes import Placement, Request, Shape
from layoutcalc.model.errors import cannot_load
from layoutcalc.model.layouts import Layout, Slot
from layoutcalc.model.names import field_name
from layoutcalc.model.platforms import Platform
from layoutcalc.model.types import Arguments, TypeDef, TypeRef


def request_for(
    definition: TypeDef, types: Arguments, shapes: list[Shape], base: Shape | None, platform: Platform
) -> Request:
    """Gathers the traits that flow up from the fields and the base."""
    has_references = needs_eight_bytes = is_shipped_apart = False
    if base:
        has_references, needs_eight_bytes = base.has_references, base.needs_eight_bytes
        is_compiled = definition.module.ready_to_run and platform.runtime.has_ready_to_run
        is_shipped_apart = is_compiled and _leaves_assembly(base, definition)
    is_simple = definition.layout == "sequential" and definition.kind == "struct"
    for shape in shapes:
        has_references = has_references or shape.has_references
        needs_eight_bytes = needs_eight_bytes or shape.needs_eight_bytes
        is_simple = is_simple and shape.is_simple
    blittable, converted = False, None
    if definition.layout != "auto":
        converted = None if definition.extended else first_converted(definition, types, shapes, platform)
        blittable = converted is None and (base is None or base.blittable)
    return Request(
        definition,
        shapes,
        base,
        blittable,
        converted,
        has_references,
        is_simple,
        needs_eight_bytes,
        is_shipped_apart,
    )


def build(
    request: Request, type: TypeRef, types: Arguments, placement: Placement, heap_size: int, pointer: int
) -> Shape:
    """`heap_size` is that of one instance or box."""
    definition, base = request.definition, request.base
    if definition.kind == "enum":
        return _enum(request, types, heap_size)
    inherited = base.layout if base else None
    slots: list[Slot] = []
    depth, expanded_fields, leaves_assembly, covered = 0, len(types), False, 0
    has_auto_layout = definition.layout == "auto"
    if base and inherited:
        slots += inherited.fields
        depth, leaves_assembly = base.depth, _leaves_assembly(base, definition)
        expanded_fields += base.expanded_fields
        covered = inherited.size - inherited.padding
    for field, field_type, shape, offset in zip(definition.fields, types, request.shapes, placement.offsets):
        slots.append(slot := Slot(field, field_type, offset, shape.size, shape.alignment))
        covered += shape.size
        if shape.is_ref_like and not definition.is_ref:
            raise cannot_load(f"only a ref struct can hold `{field_name(field.name)}`", field=field.name)
        if shape.kind == "struct":
            slot.inner = shape.layout
            depth = shape.depth if shape.depth > depth else depth
            expanded_fields += shape.expanded_fields
            leaves_assembly = leaves_assembly or _leaves_assembly(shape, definition)
            has_auto_layout = has_auto_layout or shape.has_auto_layout
    check_limits(definition, depth + 1, expanded_fields)
    if count := definition.inline_array or definition.buffer_length:
        slots[0].size, slots[0].count = placement.size, count

    is_struct = definition.kind == "struct"
    size = placement.size if is_struct else heap_size - 2 * pointer
    layout = Layout(
        definition,
        type,
        placement.strategy,
        size,
        placement.alignment,
        slots,
        inherited,
        None if definition.is_ref else heap_size,
        placement.reasons,
        request.blittable,
        request.converted(slots, inherited),
    )
    if placement.strategy == "auto" and not count:
        layout.known_padding = size - covered  # none of its own fields overlaps another
    return Shape(
        kind="struct" if is_struct else "class",
        size=placement.size,
        alignment=placement.alignment,
        # Although its fields are blittable, a decimal is converted whenever it is itself a field.
        blittable=request.blittable and not definition.is_core("System.Decimal"),
        has_references=request.has_references,
        has_auto_layout=has_auto_layout,
        needs_eight_bytes=placement.needs_eight_bytes,
        is_simple=request.is_simple,
        is_ref_like=definition.is_ref,
        is_empty=placement.is_empty,
        leaves_assembly=leaves_assembly,
        layout=layout,
        request=request,
        depth=depth + 1,
        expanded_fields=expanded_fields,
    )


def _enum(request: Request, types: Arguments, heap_size: int) -> Shape:
    definition, value = request.definition, request.shapes[0]
    shape = replace(value)
    slot = Slot(definition.fields[0], types[0], 0, value.size, value.size)
    shape.layout = Layout(
        definition,
        definition,
        "auto",
        value.size,
        value.size,
        [slot],
        heap_size=heap_size,
        blittable=value.blittable,
        converted=None if value.blittable else slot,
        known_padding=0,
    )
    return shape


def _leaves_assembly(dependency: Shape, definition: TypeDef) -> bool:
    """ReadyToRun code must survive a new version of whatever is shipped apart from it."""
    assert dependency.layout
    module = dependency.layout.definition.module
    return dependency.leaves_assembly or (
        module is not definition.module and module.shipping_unit != definition.module.shipping_unit
    )
