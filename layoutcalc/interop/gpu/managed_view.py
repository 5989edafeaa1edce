"""What a shader would call the managed bytes of a struct."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from msgspec.structs import replace

from layoutcalc.interop.foreign import Member
from layoutcalc.interop.gpu.shapes import recognised
from layoutcalc.interop.gpu.values import Value, array, is_named_as_padding, number, record, vector
from layoutcalc.interop.names import words
from layoutcalc.model.errors import Failure, NoLayout
from layoutcalc.model.layouts import Layout, Slot
from layoutcalc.model.names import field_name, short_name, simple_name, without_arity
from layoutcalc.model.platforms import Platform
from layoutcalc.model.types import BOOL, Primitive, TypeRef, resolve

_NUMBERS = {
    **{name: number("float", size) for name, size in (("float", 4), ("double", 8))},
    **{name: number("integer", size) for name, size in (("sbyte", 1), ("short", 2), ("int", 4), ("long", 8))},
    **{name: number("integer", size, True) for name, size in (("byte", 1), ("ushort", 2), ("uint", 4), ("ulong", 8))},
    BOOL.keyword: Value(kind="integer", name="bool", size=1, form="bool"),
}
_FRAMEWORK_STRUCTS = ("System.Numerics.Plane", "System.ValueTuple`", "System.Runtime.CompilerServices.InlineArray")
"""Those whose fields are public. Beside these, a shader has only the framework's vectors and matrices."""
_VECTOR_WORDS = {"vec", "vector", "quat", "quaternion", "color", "colour", "mat", "matrix", "float", "half", "double"}
_VECTOR_WORDS |= {"int", "uint", "ivec", "uvec", "dvec"}


def no_shader_form(path: str, what: str, hint: str = "") -> NoLayout:
    return NoLayout(Failure("marshal", f"{f'`{path}`' if path else 'it'} {what}", hint, path or None))


class ManagedView:
    def __init__(self, platform: Platform) -> None:
        self._platform = platform
        self._structs: dict[Layout, Value] = {}

    def of(self, layout: Layout) -> Value:
        """A buffer's contents, or one element of them. Raises NoLayout for a field that has no shader form.

        Here `struct Cell { int x, y; }` is a struct, which is how a shader avoids a vector's alignment.
        """
        if not layout.definition.is_value_type:
            raise no_shader_form("", "is a class, so its bytes cannot be copied raw", "make it a struct")
        whole = self._struct(layout, "")
        if whole.record:
            return whole
        if whole.form and _VECTOR_WORDS.isdisjoint(words(simple_name(layout.definition.name))):
            members = list(self._members(layout, ""))
        else:
            members = [Member(field_name(layout.fields[0].name) if len(layout.fields) == 1 else "value", whole, 0)]
        return record(short_name(layout.type), members, layout.size, layout=layout)

    def _struct(self, layout: Layout, path: str) -> Value:
        if layout not in self._structs:
            self._structs[layout] = self._form(layout, path)
        return self._structs[layout]

    def _form(self, layout: Layout, path: str) -> Value:
        definition, name = layout.definition, short_name(layout.type)
        if definition.buffer_length or definition.inline_array:
            first = layout.fields[0]
            count = definition.buffer_length or definition.inline_array or 1
            return array(self._value(first.type, first.inner, path), count, layout.size // count)
        if definition.is_core("System.Runtime.Intrinsics.Vector128`1"):
            component = self._value(layout.arguments[0], None, path)
            if component.size < 4:
                raise no_shader_form(path, f"({name}) has more than four components, so it has no shader form")
            return vector(component, layout.size // component.size)
        members = list(self._members(layout, path))
        found = recognised(without_arity(simple_name(definition.name)), members, layout.size)
        is_known = definition.kind == "enum" or definition.name.startswith(_FRAMEWORK_STRUCTS)
        if definition.module.is_framework and not (is_known or (found and (found.form or found.name == "half"))):
            raise no_shader_form(path, f"({name}) has no shader form", "use a number, a vector or a struct of them")
        if not members:
            raise no_shader_form(path, f"({name}) has no fields, and a shader has no empty struct")
        if found:
            return found
        return replace(
            record(name, members, layout.size, layout=layout), overlays=list(self._overlays(layout, members))
        )

    def _overlays(self, layout: Layout, members: Sequence[Member]) -> Iterator[Member]:
        named = {each.name for each in members}
        for slot in (each for each in layout.fields if field_name(each.name) not in named):
            with suppress(NoLayout):  # which is no fault in one that the shader does not name
                yield Member(field_name(slot.name), self._field(slot, ""), slot.offset, alignment=slot.alignment)

    def _members(self, layout: Layout, path: str) -> Iterator[Member]:
        """In the order of a shader's declaration. Another name for bytes that already have one is left out."""
        is_explicit, end = layout.strategy == "explicit", 0
        for slot in sorted(layout.fields, key=lambda it: it.offset) if is_explicit else layout.fields:
            name = field_name(slot.name)
            within = f"{path}.{name}".removeprefix(".")
            if not is_explicit or slot.offset >= end:
                yield Member(name, self._field(slot, within), slot.offset, alignment=slot.alignment)
                end = slot.end
            elif not _is_alias(slot, layout):
                raise no_shader_form(within, "overlaps only part of another field, and a shader has no unions")

    def _field(self, slot: Slot, path: str) -> Value:
        if is_named_as_padding(field_name(slot.name)):
            return Value(kind="opaque", name=slot.type_name, size=slot.size, form="padding")
        return self._value(slot.type, slot.inner, path)

    def _value(self, type: TypeRef, inner: Layout | None, path: str) -> Value:
        if inner:
            return self._struct(inner, path)
        if isinstance(type, Primitive) and type.keyword in _NUMBERS:
            return _NUMBERS[type.keyword]
        resolved = None if getattr(type, "is_reference", False) else resolve(type, self._platform)
        if resolved and resolved.definition.kind == "enum":
            return self._value(resolved.definition.fields[0].type, None, path)
        hint = "use a number, a vector, or a fixed buffer or inline array of them; a GPU address is a ulong"
        raise no_shader_form(path, f"({short_name(type)}) has no shader form", hint)


def _is_alias(slot: Slot, layout: Layout) -> bool:
    """Whether it ends where some field that starts no later does, or where one of several that it spans does."""
    return any(
        each is not slot and (each.end == slot.end or each.offset <= slot.offset < slot.end <= each.end)
        for each in layout.fields
    )
