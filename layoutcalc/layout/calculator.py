"""The one way in to the calculators."""

from layoutcalc.layout.blittable import is_blittable
from layoutcalc.layout.managed import ManagedCalculator
from layoutcalc.layout.native import NativeCalculator
from layoutcalc.layout.pool import Pool
from layoutcalc.layout.shapes import Shape
from layoutcalc.layout.unmarshaled import unmarshaled
from layoutcalc.model.errors import Failure, Location, NoLayout
from layoutcalc.model.layouts import Layout, Slot, TypeLayout
from layoutcalc.model.names import full_name
from layoutcalc.model.platforms import Platform
from layoutcalc.model.types import Arguments, Instance, Module, NamedType, TypeDef, TypeRef


class Calculator:
    """Lays types out for one platform, and remembers what it has worked out.

    `vector_width` is that of `Vector<T>` in bits, where the processor decides it; None is the usual one.
    """

    def __init__(self, platform: Platform, vector_width: int | None = None) -> None:
        self.platform = platform
        self.vector_width = vector_width
        self.managed = ManagedCalculator(platform, vector_width)
        self.native = NativeCalculator(self.managed)
        self._names: dict[TypeRef, str] = {}

    def share_with(self, other: "Calculator") -> None:
        """From now on, a layout that comes out the same for both, or for any that the other shares with, is one."""
        self.managed.share_with(other.managed)
        self.native.pool = other.native.pool = other.native.pool or Pool()
        self._names = other._names

    def forget(self) -> None:
        """Frees the layouts so far. Any that is needed again is worked out again."""
        self.managed.forget()
        self.native.forget()

    def lay_out(self, type: NamedType) -> TypeLayout:
        if isinstance(type, TypeDef):
            own = type.find(self.platform)
            return self._both_views(type.name, type if own.unknown_because else own, (), type)
        named, arguments = (type.generic, type.arguments) if isinstance(type, Instance) else (type, ())
        name = self._names.get(type) or self._names.setdefault(type, full_name(type))
        try:
            return self._both_views(name, named.find(self.platform), arguments, type)
        except NoLayout as stop:
            absent = TypeDef(named.name, "struct", Module(name=""), Location(name))
            return TypeLayout(name, absent, type, self.platform, stop.failure, stop.failure)

    def converted_fields(self, layout: Layout) -> list[Slot]:
        """All that keep a type from being blittable, inherited ones included."""
        shape = self.managed.instance(layout.definition, layout.arguments)
        own = zip(layout.own_fields, shape.members if isinstance(shape, Shape) else ())
        return (self.converted_fields(layout.base) if layout.base else []) + [
            slot for slot, it in own if not is_blittable(slot.field, slot.type, it, layout.definition, self.platform)
        ]

    def _both_views(self, name: str, definition: TypeDef, arguments: Arguments, type: NamedType) -> TypeLayout:
        shape = self.managed.instance(definition, arguments)
        if not isinstance(shape, Shape):
            return TypeLayout(name, definition, type, self.platform, shape, shape)
        assert shape.layout
        return TypeLayout(
            name, definition, type, self.platform, shape.layout, self.native.layout(definition, arguments)
        )


def as_c_sees_it(result: TypeLayout) -> Layout | Failure:
    """The native layout or, for an assembly that disables runtime marshalling, the managed one."""
    if not passes_managed_bytes(result) or isinstance(result.managed, Failure):
        return result.native
    try:
        return unmarshaled(result.managed, result.platform)
    except NoLayout as stop:
        return stop.failure


def passes_managed_bytes(result: TypeLayout) -> bool:
    return not result.definition.module.runtime_marshalling and result.platform.runtime.can_disable_marshalling
