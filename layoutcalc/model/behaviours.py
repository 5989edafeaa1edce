"""The ways in which runtimes differ, by name. The defaults are those of .NET 10."""

from typing import Literal

from msgspec import Struct

KB, MB = 1024, 1024 * 1024
DESKTOP = ("win-x64", "win-x86", "win-arm64", "linux-x64", "linux-arm64", "linux-arm", "osx-x64", "osx-arm64")


class Stacks(Struct, frozen=True, kw_only=True):
    """The bytes of a new thread's stack, by system."""

    win: int = 1536 * KB
    linux: int = 8 * MB
    osx: int = 1536 * KB
    browser: int = 5 * MB
    android: int = 2 * MB
    ios: int = 2 * MB
    on_32_bit_arm: int | None = None
    """Where it differs from the system's."""
    set_by_the_program: bool = False
    """The size is the stack reserve in the header of the .exe, when that is known."""


class Collector(Struct, frozen=True, kw_only=True):
    """What a runtime's garbage-collected heap does. Sizes are in bytes unless they count pointers."""

    smallest_object_pointers: int = 3
    array_overhead_pointers: int = 3
    smallest_unit: int = 4
    """Objects take a multiple of this, and of a pointer."""
    extra_string_bytes_on_64_bit: int = 0
    large_threshold: int = 85_000
    threshold_is_adjustable: bool = True
    region_capacity: int | None = 4_194_216
    """Where the heap is made of regions, the size from which an object no longer fits in one."""
    caps_threshold_at_a_region: bool = True
    """Otherwise a small object that does not fit in a region hangs the process."""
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
    concurrent_tables_are_prime: bool = True
    """Otherwise a ConcurrentDictionary takes its capacity as given, and grows to one with no factor below 11."""
    lock_array_is_a_lock: bool = True
    """A ConcurrentDictionary's array of locks serves as the first of them."""
    largest_pooled_array: int = 2**30
    """The longest that ArrayPool.Shared rounds up to a power of two."""


class Runtime(Struct, frozen=True, kw_only=True):
    name: str
    title: str
    engine: Literal["clr", "mono", "aot"] = "clr"
    """Picks the modules that place and marshal fields."""
    library: str
    """Whose class library, in the framework catalogue, the runtime has."""
    library_build: Literal["", "wasm", "aot-linux"] = ""
    """The runtime's own build of that library, if it is not CoreCLR's."""
    shared_framework: int | None
    """The major version of the installed Microsoft.NETCore.App that stands for it."""
    as_mono: "Runtime | None" = None
    """The same version of .NET where it is Mono."""
    targets: tuple[str, ...] = DESKTOP
    """The targets whose rules are known, its usual one first."""
    in_all: bool = True
    only_by_name: tuple[str, ...] = ()
    """Targets that `all` never pairs it with."""
    why_not_elsewhere: str = ""
    measured_on: tuple[str, ...] = ()
    collector: Collector = Collector()
    stacks: Stacks = Stacks()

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
    has_extended_layout: bool | None = False
    """None where it is there, but its rules are not established."""
    offsets_order_sequential_fields: bool = False
    """Field offsets in a Sequential type's metadata, which only IL can write, give the order of its fields."""
    pack_raises_alignment: bool = False
    """Mono: a type aligns to its Pack, up to 8, even when no field needs that."""
    size_turns_rounding_off: bool = True
    """Otherwise, on Mono, only an Explicit type's Size does."""
    references_may_overlap_data: bool = False
    com_classes_are_proxies: bool = False
    """A [ComImport] class gains the fields of the runtime's own wrapper."""
    has_clong: bool = True
    unifies_native_integers: bool = True
    """Whether C# takes `nint` and `IntPtr` for one type."""
    usual_vector: int = 256
    """The bits of `Vector<T>` on x86 and x64 unless the user says otherwise: those of any processor with AVX2."""
    widest_vector: int = 512
    """The most bits that `Vector<T>` takes, whatever the processor has."""

    inlines_auto_types: bool = False
    """An auto type is marshaled in place when it is a field, though never on its own."""
    blittable_marshals_to_managed_size: bool = True
    marshals_unions_and_variants_like_c: bool = True
    marshals_packed_inline_arrays_whole: bool = True
    """Otherwise a converted inline array that has a Pack or Size is marshaled as one element."""
    can_disable_marshalling: bool = True
    marshals_ansi_bstr_fields: bool = True
    marshals_datetimeoffset_fields: bool = False
    marshals_references_behind_parameters: bool = True
    """A generic struct marshals even when a field's type parameter stands for a reference type."""
    marshals_inline_arrays: bool = True
    """Otherwise, on Mono, every inline array is marshaled as one element."""
    marshals_safe_arrays_of_char: bool = True
    marshals_inherited_fields: bool = True
    auto_charset_is_always_wide: bool = False
