"""Whether a field has the same bytes in managed and in native memory."""

from collections.abc import Sequence

from layoutcalc.layout.shapes import Shape
from layoutcalc.model.platforms import Platform
from layoutcalc.model.types import CHAR, Field, FunctionPointer, Primitive, TypeDef, TypeRef

OWN_WIDTH = {
    "sbyte": ("I1", "U1"),
    "byte": ("I1", "U1"),
    "short": ("I2", "U2"),
    "ushort": ("I2", "U2"),
    "int": ("I4", "U4", "Error"),
    "uint": ("I4", "U4", "Error"),
    "long": ("I8", "U8"),
    "ulong": ("I8", "U8"),
    "float": ("R4",),
    "double": ("R8",),
    "nint": ("SysInt", "SysUInt"),
    "nuint": ("SysInt", "SysUInt"),
}
"""The MarshalAs kinds that a number may carry."""


def first_converted(
    owner: TypeDef, types: Sequence[TypeRef], shapes: Sequence[Shape], platform: Platform
) -> int | None:
    for index, field in enumerate(owner.fields):
        if not is_blittable(field, types[index], shapes[index], owner, platform):
            return index
    return None


def is_blittable(field: Field, type: TypeRef, shape: Shape, owner: TypeDef, platform: Platform) -> bool:
    if shape.kind == "scalar" and shape.layout:
        type = shape.layout.fields[0].type  # an enum
    if field.marshal is None:
        return platform.charset_is_wide(owner.charset) if type is CHAR else shape.blittable
    kind = field.marshal.kind
    if type is CHAR:
        return kind in ("I2", "U2")
    if isinstance(type, Primitive):
        return kind in OWN_WIDTH.get(type.keyword, ())
    if isinstance(type, FunctionPointer):
        return kind == "FunctionPtr"
    return shape.kind == "struct" and kind == "Struct" and shape.blittable
