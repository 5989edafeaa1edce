"""Fixed buffers. The compiler turns each into a struct of one element, padded out with Size."""

from layoutcalc.model.types import PRIMITIVES, Field, Primitive, TypeDef

BUFFER_SUFFIX = ">e__FixedBuffer"
BUFFER_ELEMENTS = tuple(primitive for primitive in PRIMITIVES.values() if primitive.size)


def make_buffer(owner: TypeDef, field: str, element: Primitive, length: int) -> TypeDef:
    return TypeDef(
        f"{owner.name}+<{field}{BUFFER_SUFFIX}",
        "struct",
        owner.module,
        owner.origin,
        "sequential",
        (Field("FixedElementField", element),),
        size=length * (element.size or 0),
        charset=owner.charset,
        buffer_length=length,
    )


def mark_if_buffer(definition: TypeDef) -> None:
    if definition.name.endswith(BUFFER_SUFFIX) and len(definition.fields) == 1:
        element = definition.fields[0].type
        if isinstance(element, Primitive) and element.size and definition.size >= element.size:
            definition.buffer_length = definition.size // element.size
