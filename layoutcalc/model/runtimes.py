"""Runtimes as records of named behaviours. No rule elsewhere compares a runtime's name or version."""

from msgspec.structs import replace

from layoutcalc.model.behaviours import KB, MB, Collector, Runtime, Stacks

__all__ = ["DEFAULT_RUNTIME", "NATIVE_AOT", "RUNTIMES", "Runtime", "nearest_runtime"]

_PHONES = ("android-arm64", "android-x64", "android-arm", "ios-arm64")

_NET10 = Runtime(
    name="net10.0",
    title=".NET 10",
    library="net10.0",
    shared_framework=10,
    measured_on=("linux-x64", "linux-arm64", "win-x64", "win-x86"),
)
_NET11 = replace(
    _NET10,
    name="net11.0",
    title=".NET 11",
    library="net11.0",
    shared_framework=11,
    has_extended_layout=True,
    marshals_safe_arrays_of_char=False,
    marshals_references_behind_parameters=False,
)
NATIVE_AOT = replace(
    _NET10,
    name="net10.0-aot",
    title="Native AOT",
    engine="aot",
    library_build="aot-linux",
    shared_framework=None,
    targets=("win-x64", "win-arm64", "linux-x64", "linux-arm64", "osx-x64", "osx-arm64"),
    in_all=False,
    why_not_elsewhere="Native AOT's rules are not established for 32-bit targets",
    measured_on=("linux-x64", "linux-arm64"),
    has_ready_to_run=False,
    marshals_inherited_fields=False,
    auto_charset_is_always_wide=True,
    usual_vector=128,  # fixed at compile time, for a processor without AVX2
)
_NET9 = replace(
    _NET10,
    name="net9.0",
    title=".NET 9",
    library="net9.0",
    shared_framework=9,
    collector=Collector(large_double_arrays_on_x86=True),
    largest_field_offset=134_217_721,
    refuses_size_on_inline_arrays=False,
    offsets_order_sequential_fields=True,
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
    collector=replace(_NET9.collector, caps_threshold_at_a_region=False),
    stacks=Stacks(osx=512 * KB),
    limits_sequential_inline_arrays=False,
)
_NET7 = replace(
    _NET8,
    name="net7.0",
    title=".NET 7",
    library="net7.0",
    shared_framework=7,
    in_all=False,
    measured_on=("linux-x64",),
    collector=replace(_NET8.collector, freezes_literals=False, concurrent_tables_are_prime=False),
    default_pack=32,
    widest_vector=256,
    has_inline_arrays=False,
)
_NET6 = replace(
    _NET7,
    name="net6.0",
    unifies_native_integers=False,
    title=".NET 6",
    library="net6.0",
    shared_framework=6,
    in_all=True,
    measured_on=("linux-x64", "linux-arm64", "win-x86"),
    collector=replace(_NET7.collector, region_capacity=None),
    sequential_needs_simple_fields=True,
    blittable_takes_marshaled_layout=True,
    auto_gives_structs_whole_slots=True,
    auto_aligns_eight_bytes_on_x86=False,
    empty_base_takes_a_byte=True,
    inherits_sequential_alignment=False,
    packed_fallback_stays_eight_aligned=False,
    has_ref_fields=False,
    can_disable_marshalling=False,
)
_NET5 = replace(
    _NET6,
    name="net5.0",
    has_clong=False,
    title=".NET 5",
    library="net5.0",
    shared_framework=5,
    targets=tuple(name for name in _NET6.targets if name != "osx-arm64"),
    in_all=False,
    why_not_elsewhere=".NET first ran on Apple's processors in version 6",
    measured_on=("linux-x64",),
    collector=replace(
        _NET6.collector, longest_array=2_146_435_071, largest_pooled_array=2**20, largest_hash_table=2_146_435_069
    ),
)
_NET48 = replace(
    _NET6,
    name="net48",
    has_clong=False,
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
        largest_hash_table=2_146_435_069,
    ),
    stacks=Stacks(win=MB, set_by_the_program=True),
    inherits_sequential_alignment=True,
    explicit_starts_after_marshaled_base=True,
    default_pack=8,
    has_ready_to_run=False,
    marshals_ansi_bstr_fields=False,
    marshals_datetimeoffset_fields=True,
)
_MONO = Runtime(
    name="mono",
    has_clong=False,
    unifies_native_integers=False,
    title="Mono 6",
    engine="mono",
    library="mono",
    shared_framework=None,
    targets=("win-x64", "linux-x64", "linux-arm64", "linux-arm", "osx-x64", "osx-arm64", *_PHONES),
    only_by_name=("linux-arm", *_PHONES),
    why_not_elsewhere="Mono's rules are not established for Windows on x86 or ARM64",
    measured_on=("linux-x64", "linux-arm64", "linux-arm"),
    stacks=Stacks(win=MB, linux=2 * MB, osx=2 * MB, on_32_bit_arm=MB),
    collector=Collector(
        concurrent_tables_are_prime=False,
        lock_array_is_a_lock=False,
        smallest_object_pointers=2,
        array_overhead_pointers=4,
        smallest_unit=8,
        region_capacity=None,
        large_threshold=8_001,
        threshold_is_adjustable=False,
        has_pinned_heap=False,
        freezes_literals=False,
        oldest_generation=1,
        dictionary_resize_boxes_a_key=True,
        largest_pooled_array=2**20,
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
    size_turns_rounding_off=False,
    references_may_overlap_data=True,
    com_classes_are_proxies=True,
    inlines_auto_types=True,
    marshals_unions_and_variants_like_c=False,
    can_disable_marshalling=False,
)

_MONO_IN_NET = replace(
    _MONO,
    library_build="wasm",
    targets=("browser-wasm", *_PHONES),
    only_by_name=(),
    has_clong=True,
    unifies_native_integers=True,
    measured_on=("browser-wasm",),
    collector=replace(
        _MONO.collector,
        dictionary_resize_boxes_a_key=False,
        largest_pooled_array=_NET10.collector.largest_pooled_array,
        largest_hash_table=_NET10.collector.largest_hash_table,
    ),
    has_ref_fields=True,
    has_inline_arrays=True,
    pack_raises_alignment=True,
    size_turns_rounding_off=True,
    references_may_overlap_data=False,
    com_classes_are_proxies=False,
    can_disable_marshalling=True,
)


def _with_mono(runtime: Runtime, **differences: object) -> Runtime:
    mono = replace(
        _MONO_IN_NET,
        name=runtime.name,
        title=f"the Mono in {runtime.title}",
        library=runtime.library,
        refuses_size_on_inline_arrays=runtime.refuses_size_on_inline_arrays,
        **differences,
    )
    return replace(runtime, as_mono=mono)


RUNTIMES = {
    runtime.name: runtime
    for runtime in (
        # Phone apps on .NET 11 are not known to be Mono.
        _with_mono(_NET11, targets=("browser-wasm",), has_extended_layout=None),
        _with_mono(_NET10),
        _with_mono(_NET9),
        _with_mono(_NET8, size_turns_rounding_off=False, marshals_inline_arrays=False),
        _NET7,
        _NET6,
        _NET5,
        NATIVE_AOT,
        _NET48,
        _MONO,
    )
}
DEFAULT_RUNTIME = RUNTIMES[_NET10.name]


def nearest_runtime(framework: str) -> Runtime:
    """The modelled runtime whose rules are nearest to a target framework such as `netcoreapp3.1` or `net472`."""
    if framework in RUNTIMES:
        return RUNTIMES[framework]
    number = framework.removeprefix("netcoreapp").removeprefix("net")
    if number.isdecimal():
        return _NET48
    major = number.partition(".")[0]
    if not major.isdecimal():
        return DEFAULT_RUNTIME
    versions = {each.shared_framework: each for each in RUNTIMES.values() if each.shared_framework}
    return versions[min(versions, key=lambda version: abs(version - int(major)))]
