"""Native layouts: marshals each field, places the results, and says whether the type is blittable."""

from collections.abc import Sequence

from msgspec.structs import replace

from layoutcalc.layout import clr_marshaler, mono_marshaler
from layoutcalc.layout.blittable import is_wide
from layoutcalc.layout.bounds import check_limits
from layoutcalc.layout.clr import place_as_c_would
from layoutcalc.layout.managed import ManagedCalculator, in_field
from layoutcalc.layout.memo import Memo
from layoutcalc.layout.native_fields import AUTO_LAYOUT, NativeField
from layoutcalc.layout.shapes import Placement, Request, Shape
from layoutcalc.model.errors import Failure, NoLayout, cannot_marshal
from layoutcalc.model.layouts import Layout, Slot
from layoutcalc.model.names import short_name
from layoutcalc.model.types import Arguments, TypeDef, TypeRef

_ENGINES = {
    "clr": (clr_marshaler.ClrMarshaler, clr_marshaler.place),
    "mono": (mono_marshaler.MonoMarshaler, mono_marshaler.place),
}
_ENUM = Failure("marshal", "an enum has no native form of its own; as a field it is its underlying type")
_LARGEST_NATIVE_TYPE = 0x7FFF_FFF0


class NativeCalculator:
    def __init__(self, managed: ManagedCalculator) -> None:
        self._managed = managed
        self._platform = managed.platform
        marshaler, self._place = _ENGINES[self._platform.runtime.engine]
        self.marshaler = marshaler(self._platform, self._inline)
        self._types = Memo(self._work_out, self.marshaler.contains_itself)
        self._unattributed: dict[bool, dict[TypeRef, NativeField]] = {False: {}, True: {}}
        """Fields that have no MarshalAs, under a narrow and a wide CharSet."""

    def layout(self, definition: TypeDef, arguments: Arguments) -> Layout | Failure:
        if definition.layout == "auto":
            return _ENUM if definition.kind == "enum" else AUTO_LAYOUT
        result = self._types.get(definition, arguments)
        if not isinstance(result, NativeField):
            return result
        assert result.inner
        return result.inner

    def _inline(self, definition: TypeDef, arguments: Arguments) -> NativeField:
        if definition.layout == "auto" and not self._platform.runtime.inlines_auto_types:
            raise NoLayout(AUTO_LAYOUT)
        result = self._types.get(definition, arguments)
        if isinstance(result, Failure):
            raise NoLayout(result)
        return result

    def _work_out(self, definition: TypeDef, arguments: Arguments) -> NativeField:
        shape = self._managed.instance(definition, arguments)
        if not isinstance(shape, Shape):
            raise NoLayout(shape)
        managed = shape.layout
        assert managed and shape.request
        base = self._base(managed.base) if managed.base else None
        own = managed.own_fields
        wide = is_wide(definition, self._platform.target)
        known = self._unattributed[wide].get
        fields = [(not slot.field.marshal and known(slot.type)) or self._marshal(slot, wide) for slot in own]
        placement = self._place(definition, fields, base, self._platform)
        size_as_base = placement.size
        if self._platform.runtime.blittable_marshals_as_it_lies:
            self._follow_managed(shape, fields, placement)
        result = self._build(shape.request, managed, fields, base, placement)
        result.size_as_base = size_as_base
        return result

    def _base(self, base: Layout) -> NativeField:
        try:
            marshaled = self._inline(base.definition, base.arguments)
        except NoLayout as stop:
            failure = stop.failure
            reason = f"base class {short_name(base.type)}: {failure.reason}"
            raise NoLayout(Failure(failure.kind, reason, failure.hint)) from None
        return replace(marshaled, size=marshaled.size_as_base)

    def _marshal(self, slot: Slot, wide: bool) -> NativeField:
        try:
            field = self.marshaler.field(slot.type, slot.field.marshal, wide)
        except NoLayout as stop:
            raise in_field(stop.failure, slot.field, slot.type) from None
        if slot.field.marshal is None:
            self._unattributed[wide][slot.type] = field
        return field

    def _follow_managed(self, shape: Shape, fields: Sequence[NativeField], placement: Placement) -> None:
        """A blittable type is copied or pinned as it is, so the oddities of its managed layout show through."""
        assert shape.layout and shape.request
        managed, definition, runtime = shape.layout, shape.layout.definition, self._platform.runtime
        if shape.request.blittable:
            if managed.base:
                placement.offsets = [slot.offset for slot in managed.own_fields]
            as_managed = runtime.blittable_marshals_to_managed_size or definition.inline_array
            placement.size = shape.size if as_managed else place_as_c_would(shape.request, runtime).size
            return
        is_whole = runtime.marshals_packed_inline_arrays_whole or not (definition.pack or definition.size)
        if definition.inline_array and is_whole:
            placement.size = fields[0].size * definition.inline_array
        if shape.size <= clr_marshaler.LARGEST_CONVERTED_STRUCT:
            return
        for slot in managed.own_fields:
            if slot.inner and slot.inner.size > clr_marshaler.LARGEST_CONVERTED_STRUCT:
                limit = f"{clr_marshaler.LARGEST_CONVERTED_STRUCT:,} bytes"
                failure = Failure("marshal", f"a type that is not blittable cannot hold a struct of more than {limit}")
                raise in_field(failure, slot.field, slot.type)

    def _build(
        self,
        request: Request,
        managed: Layout,
        fields: Sequence[NativeField],
        base: NativeField | None,
        placement: Placement,
    ) -> NativeField:
        definition, size = managed.definition, placement.size
        slots = list(base.inner.fields) if base and base.inner else []
        depth, expanded_fields = (base.depth, base.expanded_fields) if base else (0, 0)
        for slot, field, offset in zip(managed.own_fields, fields, placement.offsets):
            inner = field.inner
            slots.append(
                Slot(slot.field, slot.type, offset, field.size, field.alignment, inner, field.count, field.form)
            )
            if inner is not None:
                depth = max(depth, field.depth)
                expanded_fields += field.expanded_fields
        expanded_fields += len(fields)
        check_limits(definition, depth + 1, expanded_fields)
        if size > _LARGEST_NATIVE_TYPE:
            raise cannot_marshal(f"its native form would take {size:,} bytes, more than the runtime allows")
        if definition.inline_array or definition.buffer_length:
            # A fixed buffer keeps its managed byte count, so it may hold fewer or more converted elements.
            element = fields[0]
            count = min(max(size // (element.size or 1), 1), definition.inline_array or size)
            slots[0].size, slots[0].count = size, count * (element.count or 1)
        layout = Layout(
            definition,
            managed.type,
            definition.layout,
            size,
            placement.alignment,
            slots,
            base.inner if base else None,
            blittable=request.blittable,
            converted=request.converted(slots, base.inner if base else None),
        )
        return NativeField(
            "struct", size, placement.alignment, layout, None, depth + 1, expanded_fields, placement.is_empty
        )
