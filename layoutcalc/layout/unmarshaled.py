"""What C sees under DisableRuntimeMarshalling: the managed bytes, unconverted."""

from msgspec.structs import replace

from layoutcalc.layout.managed import in_field
from layoutcalc.layout.native_fields import AUTO_LAYOUT, NUMBER_FORMS
from layoutcalc.model.errors import NoLayout, cannot_marshal
from layoutcalc.model.layouts import Form, Layout, Slot
from layoutcalc.model.platforms import Platform
from layoutcalc.model.types import FunctionPointer, Pointer, Primitive, TypeRef, resolve

_FORMS: dict[str, Form] = {**NUMBER_FORMS, "bool": "bool8", "char": "char16"}


def unmarshaled(managed: Layout, platform: Platform) -> Layout:
    """The managed layout with a native form on every field. Raises NoLayout."""
    if managed.definition.kind == "class":
        raise cannot_marshal("a class cannot be passed when runtime marshalling is disabled", "make it a struct")
    if managed.definition.layout == "auto":
        raise NoLayout(AUTO_LAYOUT)
    fields = [_slot(slot, platform) for slot in managed.fields]
    return replace(managed, fields=fields, heap_size=None, blittable=True, is_marshaled=False)


def _slot(slot: Slot, platform: Platform) -> Slot:
    try:
        if slot.inner:
            return replace(slot, form="struct", inner=unmarshaled(slot.inner, platform))
        return replace(slot, form=_form(slot.type, platform))
    except NoLayout as stop:
        raise in_field(stop.failure, slot.field, slot.type) from None


def _form(type: TypeRef, platform: Platform) -> Form:
    if isinstance(type, Pointer | FunctionPointer):
        return "pointer"
    if isinstance(type, Primitive) and type.keyword in _FORMS:
        return _FORMS[type.keyword]
    resolved = resolve(type, platform)
    if resolved and resolved.definition.kind == "enum":
        return _form(resolved.definition.fields[0].type, platform)
    raise cannot_marshal("a reference cannot be passed when runtime marshalling is disabled", "use a pointer")
