"""Native layouts: marshals each field, places the results, and says whether the type is blittable."""

from collections.abc import Sequence

from msgspec.structs import replace

from layoutcalc.layout import aot_marshaler, clr_marshaler, mono_marshaler
from layoutcalc.layout.bounds import check_limits
from layoutcalc.layout.in_order import note_alignment
from layoutcalc.layout.managed import ManagedCalculator, in_field
from layoutcalc.layout.memo import Memo
from layoutcalc.layout.native_fields import AUTO_LAYOUT, NativeField
from layoutcalc.layout.native_reasons import charset_reasons, conversions
from layoutcalc.layout.pool import Pool
from layoutcalc.layout.shapes import Placement, Request, Shape
from layoutcalc.layout.unmarshaled import unmarshaled
from layoutcalc.model.errors import Failure, NoLayout, cannot_marshal, unknown
from layoutcalc.model.layouts import Layout, Slot
from layoutcalc.model.names import short_name
from layoutcalc.model.types import Arguments, Parameter, TypeDef, TypeRef

_ENGINES = {
    "clr": (clr_marshaler.ClrMarshaler, clr_marshaler.place),
    "mono": (mono_marshaler.MonoMarshaler, mono_marshaler.place),
    "aot": (aot_marshaler.AotMarshaler, aot_marshaler.place),
}
_ENUM = Failure("marshal", "an enum has no native form of its own; as a field it is its underlying type")
_LARGEST_NATIVE_TYPE = 0x7FFF_FFF0


class NativeCalculator:
    def __init__(self, managed: ManagedCalculator) -> None:
        self.pool: Pool[NativeField] | None = None
        self._managed = managed
        self._platform = managed.platform
        marshaler, self._place = _ENGINES[self._platform.runtime.engine]
        self.marshaler = marshaler(self._platform, self._inline)
        self._types = Memo(self._work_out, self.marshaler.contains_itself)
        self._unattributed: dict[bool, dict[TypeRef, NativeField]] = {False: {}, True: {}}
        """Fields that have no MarshalAs, under a narrow and a wide CharSet."""

    def forget(self) -> None:
        self._types.forget()
        if self.pool:
            self.pool.forget()
        self._unattributed = {False: {}, True: {}}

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
        if definition.extended:
            as_it_lies = replace(unmarshaled(managed, self._platform), is_marshaled=True)
            return NativeField(
                "struct", shape.size, shape.alignment, as_it_lies, None, shape.depth, shape.expanded_fields
            )
        base = self._base(managed.base) if managed.base else None
        self._check_parameters(shape.request, managed)
        own = managed.own_fields
        wide = self._platform.charset_is_wide(definition.charset)
        known = self._unattributed[wide].get
        fields = [(not slot.field.marshal and known(slot.type)) or self._marshal(slot, wide) for slot in own]
        placed = self._place(shape, fields, base, self._platform)
        note_alignment(definition, fields, placed)
        placed.reasons += charset_reasons(definition, fields, self._platform)
        if self.pool and (result := self.pool.find(managed, (placed, fields, base))):
            return result
        result = self._build(shape.request, managed, fields, base, placed)
        result.size_as_base = placed.size_as_base or placed.size
        return self.pool.add(managed, (placed, fields, base), result) if self.pool else result

    def _check_parameters(self, request: Request, managed: Layout) -> None:
        runtime = self._platform.runtime
        for slot, shape in zip(managed.own_fields, request.shapes) if managed.definition.parameters else ():
            is_hidden = shape.kind == "reference" and isinstance(slot.field.type, Parameter)
            if is_hidden and not runtime.marshals_references_behind_parameters:
                reason = f"{runtime.title} does not marshal a reference behind a type parameter"
                raise in_field(
                    Failure("marshal", reason, "declare a struct that names the type"), slot.field, slot.type
                )

    def _base(self, base: Layout) -> NativeField:
        try:
            marshaled = self._inline(base.definition, base.arguments)
        except NoLayout as stop:
            failure = stop.failure
            reason = f"base class {short_name(base.type)}: {failure.reason}"
            if not self._platform.runtime.marshals_inherited_fields and failure.kind != "unknown":
                raise unknown(f"{reason}; the runtime leaves the base out, and may still give a size") from None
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
        own = slots[len(slots) - len(fields) :]
        layout = Layout(
            definition,
            managed.type,
            definition.layout,
            size,
            placement.alignment,
            slots,
            base.inner if base else None,
            reasons=[*placement.reasons, *conversions(managed, own, fields, size)],
            blittable=request.blittable,
            converted=request.converted(slots, base.inner if base else None),
        )
        return NativeField(
            "struct", size, placement.alignment, layout, None, depth + 1, expanded_fields, placement.is_empty
        )
