"""The names of platforms, their class libraries, and rules that the random recordings do not reach."""

import gc
import weakref

import pytest

import layoutcalc
from layoutcalc import InputError
from layoutcalc.analysis.explanations import explain
from layoutcalc.layout.calculator import Calculator
from layoutcalc.model.platforms import choose_platforms, runtime_names, target_names
from tests.support import offsets, struct


def test_all_gains_no_platform_that_a_gate_never_shipped_on():
    everything = choose_platforms(["all"], ["all"])
    assert {each.runtime.name for each in everything} == {
        *("net11.0", "net10.0", "net9.0", "net8.0", "net6.0", "net48", "mono")
    }
    assert {each.target.system for each in everything} == {"win", "linux", "osx"}
    assert len(everything) == 5 * 8 + 2 + 5
    assert len(choose_platforms(["all", "browser-wasm"])) == 9
    assert [each.runtime.engine for each in choose_platforms(["browser-wasm"], ["all"])] == ["mono"] * 4


@pytest.mark.parametrize(
    ("typed", "names"),
    [
        ("linux-musl-x64;Win10-X64", "linux-x64 win-x64"),
        ("osx", "osx-x64 osx-arm64"),
        ("osx.13-arm64, ubuntu.22.04-arm64, alpine.3.9-x64", "osx-arm64 linux-arm64 linux-x64"),
        ("any", "all"),
        ("iossimulator-arm64 maccatalyst-arm64 browser", "ios-arm64 browser-wasm"),
    ],
)
def test_runtime_identifiers_as_people_type_them(typed, names):
    assert target_names([typed]) == tuple(names.split())


def test_monikers_as_people_type_them():
    typed = "net8.0-windows net9.0-windows10.0.19041.0 net472 net481 NET10 net7.0-macos"
    assert runtime_names([typed]) == ("net8.0", "net9.0", "net48", "net10.0", "net7.0")


@pytest.mark.parametrize(
    ("target", "runtime", "message"),
    [
        ("linux-x86", "net10.0", "unknown target"),
        ("linux-bionic-arm64", "net10.0", "unknown target"),
        ("linux-x64", "net8.0-android", "--runtime net8.0 --target android-arm64"),
        ("linux-x64", "netstandard2.0", "is not a runtime"),
        ("linux-x64", "net35", "the nearest is net48"),
        ("linux-x64", "net8.0-aot", "the nearest is net10.0-aot"),
        ("browser-wasm", "net6.0", "not established"),
        ("ios-arm64", "net11.0", "not established"),
        ("win-x86", "net10.0-aot", "not established for 32-bit"),
    ],
)
def test_a_name_whose_answer_would_differ_is_refused(target, runtime, message):
    with pytest.raises(InputError, match=message):
        struct("int a", target, runtime)


@pytest.mark.parametrize(
    ("target", "size"), [("browser-wasm", 12), ("android-arm", 12), ("android-arm64", 24), ("ios-arm64", 24)]
)
def test_net_is_mono_in_browsers_and_on_phones(target, size):
    result = struct("byte kind; object target; byte flags", target)
    assert (result.managed.size, result.platform.is_measured) == (size, target == "browser-wasm")


@pytest.mark.parametrize(
    ("field", "target", "runtime", "size"),
    [
        ("CLong", "win-x64", "net10.0-aot", 4),
        ("CLong", "linux-x64", "net10.0-aot", 8),
        ("CLong", "win-x64", "net7.0", 4),
        ("NFloat", "android-arm64", "net9.0", 8),
        ("NFloat", "browser-wasm", "net9.0", 4),
        ("Decimal128", "linux-x64", "net11.0", 16),
        ("Microsoft.AspNetCore.Http.PathString", "win-x86", "net8.0", 4),
        ("Microsoft.Extensions.Logging.EventId", "osx-arm64", "net6.0", 16),
    ],
)
def test_each_platform_has_its_own_class_library(field, target, runtime, size):
    assert struct(f"{field} value", target, runtime).managed.size == size


@pytest.mark.parametrize(
    ("base", "target", "runtime", "reason"),
    [
        ("System.Threading.Thread", "android-arm64", "net10.0", "are not in the catalogue"),
        ("System.Diagnostics.Process", "osx-arm64", "net10.0", "are not in the catalogue"),
        ("System.TimeProvider", "linux-x64", "net7.0", ".NET 7 has no"),
    ],
)
def test_fields_that_may_differ_on_a_platform_are_not_guessed(base, target, runtime, reason):
    assert reason in struct("int a", target, runtime, kind="class", base=base).managed.reason


@pytest.mark.parametrize(
    ("target", "runtime", "width", "size"),
    [
        ("linux-x64", "net10.0", None, 32),
        ("win-x86", "net8.0", 512, 64),
        ("linux-x64", "net10.0", 128, 16),
        ("linux-x64", "net7.0", 512, 32),
        ("linux-arm64", "net10.0", 512, 16),
        ("linux-x64", "mono", 256, 16),
    ],
)
def test_the_width_of_a_vector(target, runtime, width, size):
    result = struct("Vector<float> lanes", target, runtime)
    assert Calculator(result.platform, width).lay_out(result.type).managed.size == size


def test_extended_layout_needs_net_11():
    def union(target, runtime):
        return struct("bool a; Half b", target, runtime, extended="cunion")

    assert (offsets(union("win-x64", "net11.0").native), union("win-x64", "net11.0").native.size) == ([0, 0], 2)
    assert union("win-x64", "net10.0").managed.kind == "load"
    assert union("browser-wasm", "net11.0").managed.kind == "unknown"


@pytest.mark.parametrize(
    ("runtime", "expected"), [("net8.0", [8, 0, 12]), ("net10.0", [0, 8, 16]), ("mono", [0, 8, 16])]
)
def test_offsets_in_a_sequential_type_gave_the_order_before_net_10(runtime, expected):
    result = struct("int a; long b; byte c", runtime=runtime)
    result.definition.fields[0].offset, result.definition.fields[1].offset = 7, 3
    result = Calculator(result.platform).lay_out(result.type)
    assert offsets(result.managed) == offsets(result.native) == expected


def test_monos_corners():
    """Measured on Mono 6.12."""
    assert struct("", runtime="mono", kind="class", com_import=True).managed.heap_size == 56
    assert struct("", kind="class", com_import=True).managed.heap_size == 24
    lease = '[class.Lease]\nbase = "CriticalHandle"'
    assert struct("Lease h", runtime="mono", others=lease).native.size == 16
    assert struct("[MarshalAs(Struct)] SafeFileHandle h", runtime="mono").native.size == 24
    assert struct("SafeFileHandle h", runtime="mono").native.size == 8


@pytest.mark.parametrize(
    ("length", "target", "runtime", "heap"),
    [
        (4_194_191, "linux-x64", "net10.0", "soh"),
        (4_194_192, "linux-x64", "net9.0", "loh"),
        (8_000_000, "linux-x64", "net8.0", None),
        (8_000_000, "linux-x64", "net6.0", "soh"),
        (8_000_000, "win-x86", "net10.0", "soh"),
    ],
)
def test_a_region_caps_the_large_object_threshold(length, target, runtime, heap):
    (found,) = layoutcalc.load().allocations(f"byte[{length}]", target=target, runtime=runtime, loh_threshold=2**24)
    assert found.heap == heap


@pytest.mark.parametrize(
    ("target", "runtime", "kilobytes"),
    [
        ("osx-arm64", "net8.0", 512),
        ("osx-arm64", "net9.0", 1536),
        ("linux-arm", "mono", 1024),
        ("linux-x64", "mono", 2048),
    ],
)
def test_a_new_threads_stack(target, runtime, kilobytes):
    (found,) = layoutcalc.load().allocations("stackalloc byte[1]", target=target, runtime=runtime)
    assert found.stack_size == kilobytes * 1024


def test_both_views_say_whether_a_type_is_blittable():
    assert struct("int a").managed.blittable is True
    assert struct("int a; bool b").managed.not_blittable_because == "`b` is a bool"
    assert struct("int a", kind="class").managed.not_blittable_because == "it has auto layout"
    assert layoutcalc.loads("[enum.E]").layout("E").managed.blittable is True


def test_a_layout_in_a_reference_cycle_is_freed():
    class Marker:
        pass

    result, marker = struct("int a"), Marker()
    marker.cycle, result.definition.origin = result, marker
    watched = weakref.ref(marker)
    del result, marker
    gc.collect()
    assert watched() is None


@pytest.mark.parametrize("spec", ["random-1/modern.toml", "random-1/marshaling.toml", "random-2/inheritance.toml"])
def test_platforms_that_share_layouts_say_what_each_would_alone(recordings, spec):
    def said(result):
        views = [
            (it.size, it.alignment, it.heap_size, it.blittable, [(s.offset, s.size, s.form) for s in it.fields])
            if isinstance(it, layoutcalc.Layout)
            else it
            for it in (result.managed, result.native)
        ]
        return views, explain(result)

    together = layoutcalc.load(recordings / spec).layouts("*1", target="all", runtime="all")
    alone = {platform: Calculator(platform) for platform in {each.platform for each in together}}
    assert all(said(each) == said(alone[each.platform].lay_out(each.type)) for each in together)
    assert len({each.managed for each in together}) < len(together) / 5


@pytest.mark.parametrize(
    "field",
    ["[MarshalAs(I1)] char c", "[MarshalAs(I2)] char c", "[MarshalAs(LPStruct)] C c", "[MarshalAs(FunctionPtr)] C c"],
)
def test_what_aborts_mono_is_not_marshaled(field):
    others = 'class.C = { layout = "sequential", fields = ["int n"] }'
    assert struct(field, runtime="mono", others=others).native.kind == "marshal"


def test_inherited_fields_count_toward_the_runtimes_limit():
    def derived(count):
        fields = [f"byte {', '.join(f'b{at}_{n}' for n in range(100))}" for at in range(655)]
        own = "; ".join(f"byte d{n}" for n in range(count))
        return struct(own, kind="class", base="Base", others=f"class.Base.fields = {fields}").managed

    assert derived(35).size == 65_536 and derived(36).kind == "load"


def test_native_aot_fixes_a_vectors_width_at_128_bits_unless_told():
    def sizes(**options):
        result = layoutcalc.load(**options).layout("Vector<int>", target="linux-x64", runtime="net10.0-aot")
        return result.managed.size, result.native.size

    assert (sizes(), sizes(vector_width=256)) == ((16, 16), (32, 32))
