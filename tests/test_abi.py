"""How values travel in a call, and how names are cut up."""

import pytest

from layoutcalc.interop import abi, names
from layoutcalc.interop.entry_points import is_mangled, is_ordinal, undecorated
from layoutcalc.interop.foreign import Member, Record, Type, scalars, sole_scalar
from layoutcalc.model.layouts import round_up
from layoutcalc.model.platforms import TARGETS

NUMBERS = {"b": ("integer", 1), "s": ("integer", 2), "i": ("integer", 4), "l": ("integer", 8)}
NUMBERS |= {"f": ("float", 4), "d": ("float", 8), "p": ("pointer", 8)}


def number(letter):
    kind, size = NUMBERS[letter]
    return Type(kind=kind, name=letter, size=size)


def struct(letters):
    members, end = [], 0
    for each in map(number, letters):
        members.append(Member(each.name, each, round_up(end, each.size)))
        end = members[-1].end
    size = round_up(end, max(each.size for each in members))
    return Type(kind="record", name=letters, size=size, record=Record(letters, size, members))


@pytest.mark.parametrize(
    ("target", "expected"),
    [
        ("linux-x64", {"ff": "f", "fi": "i", "di": "fi", "iff": "if", "fff": "ff", "dbf": "fi", "ddd": "", "b": "i"}),
        ("win-x64", {"ff": "i", "d": "i", "ddd": ""}),
        ("linux-arm64", {"f": "f", "fff": "fff", "dddd": "ffff", "fffff": "", "fd": "ii", "iii": "ii", "lll": ""}),
        ("linux-arm", {"ff": "ff", "fi": "i", "ddddd": ""}),
        ("browser-wasm", {"f": "f", "ff": "i"}),
    ],
)
def test_the_registers_of_a_struct(target, expected):
    found = {each: "".join(kind[0] for kind in abi.registers(struct(each), TARGETS[target])) for each in expected}
    assert found == expected


@pytest.mark.parametrize(
    ("target", "in_registers", "in_memory"),
    [
        ("win-x64", "b s i l ff", "bbb iii ll"),
        ("win-x86", "b s i l", "sss dd"),
        ("win-arm64", "bbb ll dddd", "lll"),
        ("linux-x64", "bbb ll dd", "ddd"),
        ("linux-arm", "i bbb dd", "ii sss"),
        ("browser-wasm", "l d", "bb"),
    ],
)
def test_a_struct_is_returned_through_memory(target, in_registers, in_memory):
    every = f"{in_registers} {in_memory}".split()
    assert [each for each in every if abi.returns_through_memory(struct(each), TARGETS[target])] == in_memory.split()


def test_apple_packs_the_arguments_that_find_no_register():
    assert abi.packed_offsets(list(map(number, "pppp" + "d" + "iiii" + "bbifsp"))) == [0, 1, 4, 8, 16]
    assert [name for name, each in TARGETS.items() if abi.is_apple_arm64(each)] == ["osx-arm64", "ios-arm64"]


def test_a_huge_array_is_not_walked_to_its_end():
    huge = Type(kind="array", name="huge", size=8 << 30, element=number("d"), count=1 << 30)
    assert [each.offset for each in scalars(huge)] == list(range(0, 1 << 16, 8))
    assert sole_scalar(huge) is None


def test_members_that_only_touch_do_not_overlap():
    one, two = struct("ii").record.members
    assert (one.overlaps(two), two.overlaps(one), one.overlaps(two.moved(-1))) == (False, False, True)
    assert (one.holds(one), one.holds(one.moved(1)), two.holds(two.moved(-1))) == (True, False, False)


def test_words():
    assert names.words("dwHTTPVersion2_größe") == ("dw", "http", "version", "2", "größe")
    assert names.shared_words(["GL_A_ONE", "GL_A_TWO_X", "GL_A"]) == ("gl",)


@pytest.mark.parametrize(
    ("symbol", "plain", "mangled", "ordinal"),
    [
        ("_f@8", "f", False, False),
        ("@f@8", "f", False, False),
        ("_Zebra", "_Zebra", False, False),
        ("_ZN1a1fEv", "_ZN1a1fEv", True, False),
        ("?f@@YAXXZ", "?f@@YAXXZ", True, False),
        ("#12", "#12", False, True),
    ],
)
def test_symbols(symbol, plain, mangled, ordinal):
    assert (undecorated(symbol), is_mangled(symbol), is_ordinal(symbol)) == (plain, mangled, ordinal)
