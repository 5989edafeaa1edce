"""The edges of the small rules that a comparison is built from: names, constants and the ABIs."""

# ruff: noqa: E501 - a case reads best on one line

import pytest

from layoutcalc.interop import abi, names
from layoutcalc.interop.foreign import Enumeration, Member, Number, Record, Type, scalars, sole_scalar
from layoutcalc.interop.rules.constants import LooseConstants, enumerators, same_value, worth_probing
from layoutcalc.model.methods import Constant
from layoutcalc.model.platforms import TARGETS
from tests.binding_support import check_json, zig
from tests.test_abi import number, struct


@pytest.mark.parametrize(
    ("name", "mentions", "is_only", "is_never_read"),
    [
        ("dwPad100", True, True, True),
        ("_1", True, True, True),
        ("topPad", True, False, False),
        ("_topPad", True, False, True),
        ("spareTyre", True, False, True),
        ("_alignment", False, False, True),
        ("alignment", False, False, False),
        ("_x", False, False, False),
    ],
)
def test_names_of_filler(name, mentions, is_only, is_never_read):
    found = (names.mentions_filler(name), names.is_only_filler(name), names.is_never_read(name))
    assert found == (mentions, is_only, is_never_read)


def test_a_constant_may_be_cut_after_any_word():
    assert list(names.endings("VK_A_BIT")) == [("", "vkabit"), ("vk", "abit"), ("vka", "bit"), ("", "vka"), ("vk", "a")]


@pytest.mark.parametrize(
    ("value", "size"),
    [(-(1 << 31), 4), (-(1 << 31) - 1, 8), ((1 << 32) - 1, 4), (1 << 32, 8)],
)
def test_an_enumerator_has_four_bytes_if_an_int_or_an_unsigned_holds_it(value, size):
    assert Enumeration("e", {"A": value, "B": 0}, False).number("A") == Number(value, size, False, False)


@pytest.mark.parametrize(
    ("ours", "theirs", "agree"),
    [
        ((-1, 1), (255, 4), True),
        ((-128, 1), (128, 4), True),
        ((-129, 2), (127, 1), False),
        ((0, 1), (256, 4), False),
        ((256, 4), (0, 1), False),
        ((-1, 4), (255, 1), False),
        ((255, 4), (-1, 1), True),
        ((-1, 4), (0xFFFFFFFF, 4), True),
        ((-1, 4), (0xFFFFFFFF, 8), True),
        ((-1, 4), ((1 << 64) - 1, 8), True),
        ((1, 4), (-1, 4), False),
    ],
)
def test_two_readings_of_the_same_bits(ours, theirs, agree):
    assert same_value(Constant("A", *ours), Number(*theirs, False)) == agree


def values(text):
    return {name: int(value) for name, value in (each.split("=") for each in text.split())}


def constants(text):
    return [Constant(*each) for each in values(text).items()]


def paired(counterparts):
    return " ".join(f"{ours}:{theirs}" for ours, (theirs, _) in sorted(counterparts.items()))


@pytest.mark.parametrize(
    ("ours", "theirs", "pairs"),
    [
        ("Own=1", "E_A=0 E_B=1", ""),
        ("Up=5 Down=6", "UP=0 X_UP=1 X_DOWN=2", "Down:X_DOWN Up:UP"),
        ("Up=5 Down=6", "A_UP=0 BB_UP=1 BB_DOWN=2", "Down:BB_DOWN Up:BB_UP"),
        ("Up=5", "E_FAR_UP=0 E_UP=1", "Up:E_UP"),
        ("Up=5 Down=6 Left=7", "E_NOT_UP=0 E_NOT_DOWN=1 E_LEFT=2", "Down:E_NOT_DOWN Left:E_LEFT Up:E_NOT_UP"),
        ("Up=0 Down=1 Left=2", "E_UP=0 E_DOWN=1 E_FAR_LEFT=2", "Down:E_DOWN Left:E_FAR_LEFT Up:E_UP"),
        ("FarUp=0 Up=0", "E_FAR_UP=0 E_DOWN=1", "FarUp:E_FAR_UP"),
        ("Up=0 UP=0", "E_UP=0 E_DOWN=1", "Up:E_UP"),
        ("DirUp=1", "E_UP=0 E_DOWN=1", ""),
        ("DirFarUp=1 DirDown=0", "E_FAR_UP=0 E_DOWN=1", "DirDown:E_DOWN DirFarUp:E_FAR_UP"),
        ("Up=5 Down=6 Left=7", "A_B_X_UP=0 A_B_X_DOWN=1 A_B_LEFT=2", "Down:A_B_X_DOWN Left:A_B_LEFT Up:A_B_X_UP"),
    ],
)  # fmt: skip
def test_the_enumerator_of_each_member(ours, theirs, pairs):
    assert paired(enumerators(constants(ours), Enumeration("e", values(theirs), False))) == pairs


def loose(own, of_the_system=""):
    texts = ((own, False), (of_the_system, True))
    return LooseConstants({name: Number(it, 4, flag) for text, flag in texts for name, it in values(text).items()}, ["sdl"])  # fmt: skip


@pytest.mark.parametrize(
    ("owner", "ours", "theirs", "pairs"),
    [
        ("Mode", "A=2", "SDL_MODE_A=1", "A:SDL_MODE_A"),
        ("BlendModes", "A=2", "BLEND_MODE_A=1", "A:BLEND_MODE_A"),
        ("Mode", "A=2", "MODES_A=1", "A:MODES_A"),
        ("Mode", "A=2", "GL_MODE_A=1", ""),
        ("Flags", "A=2", "A=1 SDL_A=1", ""),
        ("Other", "A=1 B=2", "X_A=1 X_B=2", ""),
        ("Other", "A=1 B=2 C=3", "X_A=1 X_B=2 X_C=3", "A:X_A B:X_B C:X_C"),
        ("Other", "A=1 B=2 C=3 D=0 E=0", "X_A=1 X_B=2 X_C=3 X_D=4 X_E=5", "A:X_A B:X_B C:X_C D:X_D E:X_E"),
        ("Other", "A=1 B=2 C=3 " + " ".join(f"{it}=0" for it in "DEFGHIJK"), "X_A=1 X_B=2 X_C=3", "A:X_A B:X_B C:X_C"),
    ],
)  # fmt: skip
def test_the_family_of_macros(owner, ours, theirs, pairs):
    assert paired(loose(theirs).by_family(owner, constants(ours))) == pairs


@pytest.mark.parametrize(
    ("ours", "is_enum", "is_bound", "pairs"),
    [
        ("MaxJobs=0 Version=0", False, False, "MaxJobs:MAX_JOBS"),
        ("MaxJobs=0 Version=0", False, True, "MaxJobs:MAX_JOBS Version:SDL_VERSION"),
        ("MaxJobs=0 Version=0", True, True, ""),
        ("E_ONE=1 E_TWO=0", True, False, ""),
        ("E_ONE=1 E_TWO=0", True, True, "E_ONE:E_ONE E_TWO:E_TWO"),
        ("E_ONE=1 E_TWO=0", False, False, "E_ONE:E_ONE E_TWO:E_TWO"),
        ("E_ONE=1 E_TWO=2 DELETE=0", True, False, "DELETE:DELETE E_ONE:E_ONE E_TWO:E_TWO"),
        ("E_ONE=0 MAX_JOBS=0", True, False, "E_ONE:E_ONE MAX_JOBS:MAX_JOBS"),
        ("DELETE=9 OWN=0", False, False, "DELETE:DELETE"),
        ("DELETE=0 OWN=0", False, False, ""),
        ("DELETE=0 E_ONE=1 OWN=0", False, False, "DELETE:DELETE E_ONE:E_ONE"),
        ("LIMIT=0 OWN=0", True, False, "LIMIT:LIMIT"),
        ("e_lower=0", False, False, "e_lower:e_lower"),
    ],
)
def test_constants_without_an_enum_in_c(ours, is_enum, is_bound, pairs):
    rules = loose("MAX_JOBS=1 SDL_MAX_JOBS=2 SDL_VERSION=3 LIMIT=4", "E_ONE=1 E_TWO=2 DELETE=9 e_lower=5")
    assert paired(rules.counterparts("Native", constants(ours), is_enum, is_bound)) == pairs


def test_of_the_systems_macros_only_exact_names_are_probed():
    offered = {"OS_READ": True, "WRITE": True, "OWN_READ": False, "OWN_OTHER": False}
    assert set(worth_probing([constants("Read=1 WRITE=2")], offered)) == {"WRITE", "OWN_READ"}


def test_a_wrapper_holds_one_number_and_nothing_else():
    int_, bits = number("i"), Member("b", number("i"), 1, bit_bytes=1, alignment=4)
    padded, of_bits = (Record("r", size, [member]) for size, member in ((8, Member("a", int_, 0)), (1, bits)))
    wrappers = [Type(kind="record", name="r", size=each.size, record=each) for each in (padded, of_bits)]
    assert [sole_scalar(each) for each in (*wrappers, struct("ii"))] == [None] * 3
    assert sole_scalar(Type(kind="array", name="a", size=4, element=struct("f"), count=1)).kind == "float"
    assert [(it.name, it.offset, it.size, it.alignment) for it in scalars(wrappers[1], 8)] == [("b", 9, 1, 4)]


def test_what_is_too_large_for_any_registers():
    """AAPCS64 passes four doubles in registers, and nothing larger."""
    found = [len(abi.registers(struct(each), TARGETS["linux-arm64"])) for each in ("dddd", "ddddd", "b" * 16, "b" * 17)]
    assert found == [4, 0, 2, 0]
    assert abi.registers(struct("b" * 9), TARGETS["linux-x64"]) == ["integer"] * 2


def test_the_targets_that_pass_a_large_struct_by_address():
    targets = ("win-x64", "win-x86", "win-arm64", "linux-x64", "linux-arm64", "linux-arm")
    found = [each for each in targets if abi.is_passed_by_address(struct("lll"), TARGETS[each])]
    assert found == ["win-x64", "win-arm64", "linux-arm64"]
    assert not any(abi.is_passed_by_address(struct("ii"), TARGETS[each]) for each in targets)


NUMBERS = """#include <stddef.h>
#include <stdint.h>
struct S { void *p; size_t size; long l; unsigned long ul; int64_t i64; uint64_t u64; long long ll; bool on; };
"""


@pytest.mark.parametrize(
    ("options", "advised"),
    [
        ("--target linux-arm64", "nint nuint CLong CULong long ulong long byte"),
        ("--target linux-arm64 --runtime mono", "nint nuint long ulong long ulong long byte"),
        ("--target linux-arm64,linux-arm --runtime mono", "nint nuint nint nuint long ulong long byte"),
        ("--target win-x64", "nint nuint CLong CULong long ulong long byte"),
    ],
)
def test_the_number_that_is_advised_suits_what_c_means(write, options, advised):
    """Even where one target alone cannot tell a pointer, a `long` and an `int64_t` apart by their sizes."""
    zig()
    spec = write('struct.S.fields = ["short p, size, l, ul, i64, u64, ll, on"]')
    failures = check_json(spec, "--header", write(NUMBERS, "a.hpp"), *options.split())["failures"]
    cures = {each["field"]: each["details"][0].rpartition("; use ")[2] for each in failures}
    assert list(cures.values()) == advised.split()


def test_the_macros_that_set_up_the_systems_headers_are_not_the_librarys(write):
    zig()
    code = 'static class N { const int X86 = 0x14c; [System.Runtime.InteropServices.DllImport("a")] static extern int f(); }'
    header = write("#include <stdio.h>\nint f(void);", "a.h")
    assert check_json(write(code, "a.cs"), "--header", header, "--target", "win-x86")["failures"] == []
