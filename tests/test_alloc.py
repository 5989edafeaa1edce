import ctypes
import platform

import pytest

import layoutcalc
from tests.support import SPECS, on_linux_x64, recorded_platforms, rows
from tests.tools.record_growth import record_growth

FRAMEWORK = layoutcalc.load()


def allocate(expression, target="linux-x64", runtime="net10.0", **options):
    (result,) = FRAMEWORK.allocations(expression, target=target, runtime=runtime, **options)
    return result


def differences(recorded, target, runtime):
    for row in recorded:
        result = allocate(
            row["expression"], target, runtime, grow=row.get("grow", False), processors=row.get("processors")
        )
        if (result.bytes + result.garbage, result.heap) != (row["bytes"], row.get("heap", result.heap)):
            yield row, result.bytes + result.garbage, result.heap


@pytest.mark.parametrize(("name", "runtime", "target"), list(recorded_platforms("alloc", "growth")))
def test_allocations_agree_with_recordings(recordings, name, runtime, target):
    recorded = rows(recordings / name / f"{runtime}_{target}.jsonl")
    assert len(recorded) > 100
    assert list(differences(recorded, target, runtime)) == []


@on_linux_x64
def test_growth_agrees_with_the_installed_runtime(dotnet, tmp_path):
    assert list(differences(record_growth(dotnet, tmp_path, is_thorough=False), "linux-x64", "net10.0")) == []


@pytest.mark.parametrize(
    ("expression", "target", "runtime", "longest"),
    [
        ("byte[max]", "linux-x64", "net10.0", 84_975),
        ("byte[max]", "win-x86", "net10.0", 84_987),
        ("string(max)", "linux-x64", "net10.0", 42_485),
        ("double[max]", "win-x86", "net9.0", 999),
        ("double[max]", "win-x86", "net10.0", 10_623),
        ("byte[1,max]", "linux-x64", "net10.0", 84_959),
        ("List<int>(max)", "linux-x64", "net10.0", 21_243),
        ("ArrayPool<byte>(max)", "linux-x64", "net10.0", 65_536),
    ],
)
def test_the_longest_that_stays_small(expression, target, runtime, longest):
    assert allocate(expression, target, runtime).longest == longest


def test_growth_names_the_first_large_step():
    grown = allocate("Dictionary<int, int>(5000)", grow=True)
    assert grown.first_large_item == allocate("Dictionary<int, int>(max)").first_large_item == 4_050
    assert [each.capacity for each in grown.resizes[:3]] == [3, 7, 17]
    assert len(allocate("StringBuilder(2000000000)", grow=True).resizes) == 10


def test_routing():
    pooled = allocate("ArrayPool<byte>.Shared.Rent(81920)")
    assert (pooled.parts[0].data, pooled.heap) == (131_072, "loh")
    assert allocate("byte[100000]", loh_threshold=200_000).heap == "soh"
    assert allocate("pinned byte[10]").heap == "poh"
    assert [allocate('"text"', runtime=each).heap for each in ("net8.0", "net6.0")] == ["frozen", "soh"]
    assert allocate("literal(40000)").heap == "soh"
    assert allocate('"\U0001f600"').parts[0].data == 6
    assert "does not fit" in allocate("stackalloc byte[2000000]", "win-x64").notes[0]
    assert "23.8%" in allocate("stackalloc byte[2000000]").notes[0]


def test_an_element_that_is_too_large_is_refused(cli, write):
    run = cli("alloc", "Huge[1]", "int[1]", "--from", write("[struct.Huge]\nsize = 65536"), "--format", "json")
    assert run.code == 2
    assert "at most 65,535 bytes" in run.err
    assert ["error" in each for each in run.json["allocations"]] == [True, False]


def test_count_sets_struct_class_and_box_side_by_side(cli):
    arguments = ("alloc", "Student", "--from", SPECS / "textbook.toml", "--count", "1000", "--target", "win-x64")
    (entry,) = cli(*arguments, "--format", "json").json["allocations"]
    assert {way["as"]: way["bytes"] for way in entry["ways"]} == {"struct": 24_024, "class": 48_024, "boxed": 48_024}
    assert "24,024" in cli(*arguments).out


def test_json_echoes_the_expression_and_its_parts_add_up(cli):
    (entry,) = cli("alloc", "new int [3] [5]", "--target", "win-x86", "--format", "json").json["allocations"]
    assert (entry["expression"], entry["bytes"], entry["heap"]) == ("new int [3] [5]", 120, "soh")
    assert [(each["header"], each["length"], each["data"], each["count"]) for each in entry["parts"]] == [
        (8, 4, 12, 1),
        (8, 4, 20, 3),
    ]


@pytest.mark.parametrize(
    ("size", "block", "size_class"), [(0, 16, 1), (16, 24, 2), (1016, 1024, 127), (1017, 1032, None)]
)
def test_the_windows_heap_model(size, block, size_class):
    result = allocate(f"Marshal.AllocHGlobal({size})", "win-x86")
    assert (result.bytes, result.size_class) == (block, size_class)


@on_linux_x64
@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="needs glibc")
@pytest.mark.parametrize("size", [0, 1, 24, 25, 100, 1032, 1033, 100_000, 64 << 20])
def test_glibc_blocks_are_as_measured(size):
    libc = ctypes.CDLL(None)
    libc.malloc.restype, libc.malloc_usable_size.restype = ctypes.c_void_p, ctypes.c_size_t
    pointers = [ctypes.c_void_p(libc.malloc(ctypes.c_size_t(size))) for _ in range(64 if size < 1 << 20 else 1)]
    usable = min(map(libc.malloc_usable_size, pointers))  # a reused chunk may be larger than was asked for
    for pointer in pointers:
        libc.free(pointer)
    (block,) = allocate(f"AllocHGlobal({size})").parts
    assert block.data + block.rounding == usable


@pytest.mark.parametrize(
    ("expression", "same"),
    [
        ("byte[8 + 8]", "byte[16]"),
        ("'byte[16]'", "byte[16]"),
        ("int[1 << 4, (2 + 1) * sizeof(short)]", "int[16,6]"),
        ("List<int>(ushort.MaxValue / 0b11)", "List<int>(21845)"),
        ("string((int)2.9 - -1)", "string(3)"),
        ('@"a\\n" + "\\x41"', "literal(4)"),
        ("System.Collections.Generic.List`1[[System.Int32[,][], mscorlib]](3)", "List<int[][,]>(3)"),
        ("box(System.ValueTuple`2[System.Byte,System.Int64])", "box((byte, long))"),
        ("SortedSet<int>(3)", "SortedSet<int>(1 + 2)"),
        ("ConcurrentDictionary<int, int>(-1, 50)", "ConcurrentDictionary<int, int>(8, 50)"),
    ],
)
def test_expressions_are_read_as_c_sharp(expression, same):
    assert allocate(expression).parts == allocate(same).parts != []


def test_a_constructor_is_counted_or_said_not_to_be():
    assert (allocate("new Hashtable()").bytes, allocate("new object()").bytes) == (168, 24)
    assert "constructor" in allocate("Random").notes[0]
    assert allocate("new Version()").notes == []


def test_json_has_only_the_keys_that_apply(cli):
    usual = {"expression", "target", "runtime", "measured", "bytes", "heap", "parts"}
    entries = cli("alloc", "int[1]", "long[max]", "stackalloc int[1]", "--format", "json").json["allocations"]
    assert [set(each) - usual for each in entries] == [set(), {"longest"}, {"notes", "stack_size", "overflows"}]


def test_arrays_nest_at_most_32_deep():
    assert len(allocate("int" + "[1]" * 32).parts) == 32
    assert allocate(f"int[{','.join('1' * 32)}]").bytes == 24 + 32 * 8 + 8
    assert allocate(f"int[{','.join('1' * 33)}]").error == "TypeLoadException: an array has at most 32 dimensions"
    with pytest.raises(layoutcalc.InputError, match=r"^a jagged array is nested past the limit of 32 levels$"):
        allocate("int" + "[1]" * 33)


@pytest.mark.parametrize(
    ("type", "runtime", "most"),
    [
        ("List<byte>", "net10.0", 2_147_483_591),
        ("MemoryStream", "net5.0", 2_147_483_591),
        ("HashSet<byte>", "net10.0", 2_147_483_587),
    ],
)
def test_the_last_resize_stops_at_the_longest_array(type, runtime, most):
    assert allocate(f"{type}({most})", runtime=runtime, grow=True).resizes[-1].capacity == most


def test_a_new_delegate_is_one_object():
    assert [allocate("new Func<int>()", runtime=each).bytes for each in ("net10.0", "net11.0")] == [64, 56]
