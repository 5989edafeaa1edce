"""Which Explicit layouts load: the collector must be able to tell every reference from plain data."""

from collections.abc import Iterator, Sequence
from typing import Literal

from layoutcalc.layout.shapes import Shape
from layoutcalc.model.errors import cannot_load
from layoutcalc.model.names import field_name
from layoutcalc.model.platforms import Platform
from layoutcalc.model.types import Field

Content = Literal["reference", "ref", "plain"]
Run = tuple[int, int, Content]

_NOUNS = {"reference": "a reference", "ref": "a `ref`", "plain": "plain data"}


def check_alignment(fields: Sequence[Field], shapes: Sequence[Shape], start: int, platform: Platform) -> None:
    pointer = platform.target.pointer
    for field, shape in zip(fields, shapes, strict=True):
        offset = start + (field.offset or 0)
        if shape.is_ref_like and not platform.runtime.ref_structs_align_to_pointer:
            misaligned = any(at % pointer for at, _, _ in _tracked(shape, offset))
        else:
            misaligned = (shape.has_references or shape.is_ref_like) and offset % pointer != 0
        if misaligned:
            name = field_name(field.name)
            what = f"`{name}`, which holds a reference," if shape.kind == "struct" else f"reference `{name}`"
            raise cannot_load(
                f"{what} (offset {field.offset}) is not on {'an 8' if pointer == 8 else 'a 4'}-byte boundary",
                "move it to a multiple of 8, which suits every target, or let the runtime pick the offset",
                field.name,
            )


def check_overlap(fields: Sequence[Field], shapes: Sequence[Shape], padding_is_data: bool = True) -> None:
    if not any(shape.has_references or shape.is_ref_like for shape in shapes):
        return
    runs = sorted(
        (*run, index)
        for index, (field, shape) in enumerate(zip(fields, shapes, strict=True))
        for run in _runs(shape, field.offset or 0, padding_is_data)
    )
    furthest: dict[Content, tuple[int, int]] = {}
    for start, end, content, index in runs:
        for other_content, (other_end, other) in furthest.items():
            if other_content != content and other_end > start:
                one, two = (field_name(fields[each].name) for each in (other, index))
                raise cannot_load(
                    f"`{one}` and `{two}` overlap at offset {start}, "
                    f"where `{one}` has {_NOUNS[other_content]} and `{two}` has {_NOUNS[content]}",
                    "a reference may share its bytes only with another reference; move one, or hold it as nint",
                    fields[index].name,
                )
        furthest[content] = max(furthest.get(content, (0, 0)), (end, index))


def _runs(shape: Shape, offset: int, padding_is_data: bool) -> Iterator[Run]:
    """What each byte of a field holds. A struct's padding counts as plain, but a ref struct's as unused."""
    if (
        shape.kind == "struct"
        and (shape.is_ref_like or not padding_is_data)
        and shape.layout
        and not shape.layout.definition.inline_array
    ):
        for slot, member in zip(shape.layout.fields, shape.members):
            yield from _runs(member, offset + slot.offset, padding_is_data)
        return
    position = offset
    for start, end, content in sorted(_tracked(shape, offset)):
        if start > position:
            yield position, start, "plain"
        yield start, end, content
        position = max(position, end)
    if position < offset + shape.size:
        yield position, offset + shape.size, "plain"


def _tracked(shape: Shape, offset: int) -> Iterator[Run]:
    """The bytes of a field that the collector follows."""
    if shape.kind == "reference" or shape.kind == "ref":
        yield offset, offset + shape.size, shape.kind
    elif shape.layout and (shape.has_references or shape.is_ref_like):
        for slot, member in zip(shape.layout.fields, shape.members, strict=True):
            if slot.count and member.kind == "reference":
                yield offset, offset + slot.size, "reference"
            elif member.has_references or member.is_ref_like:
                for start in range(slot.offset, slot.end, slot.size // (slot.count or 1)):
                    yield from _tracked(member, offset + start)
