"""Runtimes as records of named behaviours. No rule elsewhere compares a runtime's name or version."""

from typing import Literal

from msgspec import Struct
from msgspec.structs import replace


class Collector(Struct, frozen=True, kw_only=True):
    """What a runtime's garbage-collected heap does. Sizes are in bytes unless they count pointers."""

    smallest_object_pointers: int = 3
    array_overhead_pointers: int = 3
    extra_string_bytes_on_64_bit: int = 0
    large_threshold: int = 85_000
    threshold_is_adjustable: bool = True
    large_double_arrays_on_x86: bool = False
    """A `double[]` of 1,000 or more elements is large, whatever its size."""
    has_pinned_heap: bool = True
    freezes_literals: bool = True
    oldest_generation: int = 2
    longest_array: int = 2_147_483_591
    longest_byte_array: int = 2_147_483_591
    longest_string: int = 1_073_741_791
    largest_element: int | None = 65_535
    largest_object: int | None = None
    largest_hash_table: int = 2_147_483_587
    dictionary_resize_boxes_a_key: bool = False
    """Its JIT keeps the box in `default(TKey) == null`."""
    largest_pooled_array: int = 2**30
    """The longest that ArrayPool.Shared rounds up to a power of two."""
    stack_bytes: tuple[int, int, int] = (1536 * 1024, 8 * 1024 * 1024, 1536 * 1024)
    """A new thread's stack on Windows, Linux and macOS."""


class Runtime(Struct, frozen=True, kw_only=True):
    name: str
    title: str
    engine: Literal["clr", "mono"] = "clr"
    """Picks the modules that place and marshal fields, and the program that runs the probe."""
    library: str
    """Whose class library, in the framework catalogue, the runtime has."""
    shared_framework: int | None
    """The major version of the installed Microsoft.NETCore.App that stands for it."""
    targets: tuple[str, ...] | None = None
    """The targets whose rules are known; None for all."""
    why_not_elsewhere: str = ""
    measured_on: tuple[str, ...] = ()
    collector: Collector = Collector()

    sorts_fields_by_size: bool = True
    """Otherwise auto layout only moves a class's references to the front, and honours Pack and Size."""
    type_pointer_comes_first: bool = False
    sequential_needs_simple_fields: bool = False
    """Managed memory keeps Sequential order only for blittable types, and for structs of primitives."""
    blittable_takes_marshaled_layout: bool = False
    """A blittable type's managed layout is its marshaled one, and no other Explicit type is rounded."""
    auto_gives_structs_whole_slots: bool = False
    """In auto layout a struct field starts on a pointer boundary and takes a multiple of 4 bytes."""
    auto_aligns_eight_bytes_on_x86: bool = True
    empty_base_takes_a_byte: bool = False
    """An auto class starts after the nominal byte of an empty Sequential or Explicit base."""
    inherits_sequential_alignment: bool = True
    """A class rounds its size to the alignment of a Sequential base as well as its own."""
    explicit_starts_after_marshaled_base: bool = False
    packed_fallback_stays_eight_aligned: bool = True
    """On ARM32, Pack does not clear the 8-byte alignment of a Sequential type that falls back to auto."""
    blittable_stays_sequential: bool = False
    """A blittable class keeps Sequential order even on an Explicit base."""
    ref_structs_align_to_pointer: bool = False
    """In Explicit layout it is a ref struct's own offset that must be aligned, not those of the `ref`s inside it."""
    default_pack: int = 64
    largest_field_offset: int = 134_217_720
    has_ref_fields: bool = True
    has_inline_arrays: bool = True
    limits_sequential_inline_arrays: bool = True
    refuses_size_on_inline_arrays: bool = True
    has_ready_to_run: bool = True
    widest_vector: int = 512
    """The most bits that `Vector<T>` takes, whatever the processor has."""

    inlines_auto_types: bool = False
    """An auto type is marshaled in place when it is a field, though never on its own."""
    blittable_marshals_as_it_lies: bool = True
    blittable_marshals_to_managed_size: bool = True
    marshals_unions_and_variants_like_c: bool = True
    marshals_packed_inline_arrays_whole: bool = True
    """Otherwise a converted inline array that has a Pack or Size is marshaled as one element."""
    can_disable_marshalling: bool = True
    marshals_ansi_bstr_fields: bool = True
    marshals_datetimeoffset_fields: bool = False


_NET10 = Runtime(
    name="net10.0",
    title=".NET 10",
    library="net10.0",
    shared_framework=10,
    measured_on=("linux-x64", "linux-arm64", "win-x64", "win-x86"),
)
_NET11 = replace(_NET10, name="net11.0", title=".NET 11", shared_framework=11, measured_on=())
_NET9 = replace(
    _NET10,
    name="net9.0",
    title=".NET 9",
    library="net9.0",
    shared_framework=9,
    collector=Collector(large_double_arrays_on_x86=True),
    largest_field_offset=134_217_721,
    refuses_size_on_inline_arrays=False,
    blittable_stays_sequential=True,
    ref_structs_align_to_pointer=True,
    marshals_packed_inline_arrays_whole=False,
    blittable_marshals_to_managed_size=False,
)
_NET8 = replace(
    _NET9,
    name="net8.0",
    title=".NET 8",
    library="net8.0",
    shared_framework=8,
    measured_on=("linux-x64", "linux-arm64", "linux-arm", "win-x86"),
    limits_sequential_inline_arrays=False,
)
_NET6 = replace(
    _NET8,
    name="net6.0",
    title=".NET 6",
    library="net6.0",
    shared_framework=6,
    measured_on=("linux-x64", "linux-arm64", "win-x86"),
    collector=replace(_NET8.collector, freezes_literals=False),
    sequential_needs_simple_fields=True,
    blittable_takes_marshaled_layout=True,
    auto_gives_structs_whole_slots=True,
    auto_aligns_eight_bytes_on_x86=False,
    empty_base_takes_a_byte=True,
    inherits_sequential_alignment=False,
    packed_fallback_stays_eight_aligned=False,
    default_pack=32,
    widest_vector=256,
    has_ref_fields=False,
    has_inline_arrays=False,
    can_disable_marshalling=False,
)
_NET48 = replace(
    _NET6,
    name="net48",
    title=".NET Framework 4.8",
    library="net48",
    shared_framework=None,
    targets=("win-x64", "win-x86"),
    why_not_elsewhere=".NET Framework runs on Windows only, and its ARM64 rules are not established",
    measured_on=(),
    collector=replace(
        _NET6.collector,
        extra_string_bytes_on_64_bit=4,
        has_pinned_heap=False,
        longest_array=2_146_435_071,
        largest_object=2**31 - 1,
        largest_pooled_array=2**20,
        stack_bytes=(1024 * 1024,) * 3,
        largest_hash_table=2_146_435_069,
    ),
    inherits_sequential_alignment=True,
    explicit_starts_after_marshaled_base=True,
    default_pack=8,
    has_ready_to_run=False,
    marshals_ansi_bstr_fields=False,
    marshals_datetimeoffset_fields=True,
)
_MONO = Runtime(
    name="mono",
    title="Mono 6",
    engine="mono",
    library="mono",
    shared_framework=None,
    targets=("win-x64", "linux-x64", "linux-arm64", "osx-x64", "osx-arm64"),
    why_not_elsewhere="Mono's rules are not established for 32-bit targets or for Windows on ARM64",
    measured_on=("linux-x64",),
    collector=Collector(
        smallest_object_pointers=2,
        array_overhead_pointers=4,
        large_threshold=8_001,
        threshold_is_adjustable=False,
        has_pinned_heap=False,
        freezes_literals=False,
        oldest_generation=1,
        dictionary_resize_boxes_a_key=True,
        largest_pooled_array=2**20,
        stack_bytes=(1024 * 1024, 2 * 1024 * 1024, 2 * 1024 * 1024),
        longest_array=2**31 - 1,
        longest_byte_array=2**31 - 1,
        longest_string=2**31 - 1,
        largest_element=None,
        largest_hash_table=2_146_435_069,
    ),
    sorts_fields_by_size=False,
    widest_vector=128,
    type_pointer_comes_first=True,
    inherits_sequential_alignment=False,
    has_ref_fields=False,
    has_inline_arrays=False,
    has_ready_to_run=False,
    inlines_auto_types=True,
    blittable_marshals_as_it_lies=False,
    marshals_unions_and_variants_like_c=False,
    can_disable_marshalling=False,
)

RUNTIMES = {runtime.name: runtime for runtime in (_NET11, _NET10, _NET9, _NET8, _NET6, _NET48, _MONO)}
DEFAULT_RUNTIME = _NET10


def nearest_runtime(framework: str) -> Runtime:
    """The modelled runtime whose rules are nearest to a target framework such as `net7.0` or `net472`."""
    if framework in RUNTIMES:
        return RUNTIMES[framework]
    number = framework.removeprefix("netcoreapp").removeprefix("net")
    if number.isdecimal():
        return _NET48
    major = number.partition(".")[0]
    if not major.isdecimal():
        return DEFAULT_RUNTIME
    # Layout changed in 7 and has barely moved since, so the next runtime up is the nearest.
    return next((r for r in (_NET6, _NET8, _NET9, _NET10) if (r.shared_framework or 0) >= int(major)), _NET11)
