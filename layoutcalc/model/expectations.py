"""The rules that a spec gives to `check`."""

from collections.abc import Callable, Sequence
from typing import Annotated, Literal

from msgspec import Meta, Struct

from layoutcalc.model.c_setup import CSetup
from layoutcalc.model.errors import Location

Bytes = Annotated[int, Meta(ge=0)]
GpuRules = Literal["std140", "std430", "scalar", "cbuffer", "structured", "metal"]


class Expected(Struct, forbid_unknown_fields=True, omit_defaults=True):
    """Figures that `layoutcalc check` holds the matching types to."""

    size: Annotated[Bytes, Meta(description="Managed size.")] | None = None
    heap_size: Annotated[Bytes, Meta(description="One instance or box, header included.")] | None = None
    native_size: Annotated[Bytes, Meta(description="Marshaled size.")] | None = None
    alignment: Annotated[Bytes, Meta(description="Managed alignment.")] | None = None
    offsets: Annotated[dict[str, Bytes], Meta(description="Managed offsets, by field.")] = {}
    native_offsets: Annotated[dict[str, Bytes], Meta(description="Marshaled offsets, by field.")] = {}
    blittable: bool | None = None
    max_size: Annotated[Bytes, Meta(description="The largest managed size allowed.")] | None = None
    max_heap_size: Annotated[Bytes, Meta(description="The largest heap size allowed.")] | None = None
    max_padding: Annotated[Bytes, Meta(description="The most managed padding allowed.")] | None = None
    apart: Annotated[tuple[str, ...], Meta(description="Fields that must never share a cache line.")] | None = None
    c_type: Annotated[str, Meta(description="The type's name in a C header or a compiled shader.")] | None = None
    gpu: Annotated[GpuRules, Meta(description="The packing of the GPU buffer that it is copied into.")] | None = None


class Expectation(Struct):
    pattern: str
    everywhere: Expected
    overrides: dict[str, Expected]
    """By the name of a target or runtime."""
    locate: Callable[..., Location]
    """The table's place or, given keys, theirs."""
    excluded: Sequence[str] = ()


class Waiver(Struct, eq=False):
    pattern: str
    reason: str
    locate: Callable[[], Location]


class Rules(Struct):
    expectations: Sequence[Expectation] = ()
    waivers: Sequence[Waiver] = ()
    c: CSetup | None = None
