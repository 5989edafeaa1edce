import pytest
from hypothesis import given
from hypothesis import strategies as st

from layoutcalc.model.errors import InputError
from layoutcalc.syntax.constants import Constant, ConstantNames, evaluate, whole_number

VALUES = [
    ("16 * 2 + 0b10", "int", 34),
    ("0x10 + 'A' % 8", "int", 17),
    ("0x1e+1", "int", 31),
    ("1_000 /* a thousand */ + 0x_FF", "int", 1255),
    ("0xFFFFFFFF", "uint", 2**32 - 1),
    ("4294967296", "long", 2**32),
    ("1u + 1", "uint", 2),
    ("1u + -1", "long", 0),
    ("1UL + 2L", "ulong", 3),
    ("-1u", "long", -1),
    ("-2147483648", "int", -(2**31)),
    ("-(2147483648)", "long", -(2**31)),
    ("-9223372036854775808", "long", -(2**63)),
    ("-7 / 2", "int", -3),
    ("-7 % 2", "int", -1),
    ("1 << 33", "int", 2),
    ("1L << 33", "long", 2**33),
    ("1 << 31", "int", -(2**31)),
    ("-16 >> 2", "int", -4),
    ("-16 >>> 28", "int", 15),
    ("1 + 2 << 3 & 31 | 1 ^ 3", "int", 26),
    ("~0u", "uint", 2**32 - 1),
    ("~(byte)1", "int", -2),
    ("(byte)1 + (byte)2", "int", 3),
    ("(char)65", "char", 65),
    (r"'\x41' + '\n'", "int", 75),
    ("unchecked((byte)-1)", "byte", 255),
    ("unchecked((int)0x80000000 - 1)", "int", 2**31 - 1),
    ("(System.Int16)3", "short", 3),
    ("(int)-2.9", "int", -2),
    ("(int)(0.1f * 1e9)", "int", 100000001),
    ("1 / 4f", "float", 0.25),
    (".5 + 1", "double", 1.5),
    ("sizeof(long) * sizeof(decimal)", "int", 128),
    ("int.MaxValue - ushort.MaxValue", "int", 2**31 - 2**16),
    ("default(short)", "short", 0),
    ("1 < 2 && !(3 >= 4) ? 1 : 2L", "long", 1),
    ("true ? (byte)1 : (short)2", "short", 1),
    ("false ? 1 : 2u", "uint", 2),
    ("(float)0x4000_0040_0000_0001", "float", 2.0**62 + 2.0**39),
    ("true ^ 1 == 1", "bool", False),
    (r'"a\tb" + @"\""" + nameof(System.Guid)', "string", 'a\tb\\"Guid'),
    ('$"lib{nameof(System)}{{}}"', "string", "libSystem{}"),
    ('"""a "b" c"""', "string", 'a "b" c'),
]


@pytest.mark.parametrize(("text", "type", "value"), VALUES)
def test_an_expression_has_the_type_and_value_that_csharp_gives_it(text, type, value):
    assert evaluate(text) == Constant(type, value)


def test_the_compiler_agrees_with_those_values(dotnet, tmp_path):
    def literal(type, value):
        if type == "string":
            return '@"' + value.replace('"', '""') + '"'
        return str(value).lower()

    # Dividing a constant by zero does not compile, and nor does passing a `ref` of another type.
    lines = [
        f"{{ var x = {text}; ref {type} same = ref x; _ = 1 / (({text}) == {literal(type, value)} ? 1 : 0); }}"
        for text, type, value in VALUES
    ]
    source = tmp_path / "Values.cs"
    source.write_text("class Values { void All() {\n" + "\n".join(lines) + "\n} }")
    dotnet.compile(source, tmp_path / "Values.dll")
    assert (tmp_path / "Values.dll").stat().st_size


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("int.MaxValue + 1", "overflows `int`"),
        ("(byte)256", "overflows `byte`"),
        ("unchecked(checked(1u - 2))", "overflows `uint`"),
        ("1 / 0", "divides by zero"),
        ("1UL + -1", "does not apply to `ulong` and `int`"),
        ("1.5", "not a whole number"),
        ("99999999999999999999", "too large"),
        ("Size", "`Size` is not a constant"),
        ("sizeof(nint)", "not a constant"),
        ("(1 + 2", "expected `\\)`"),
        ("1 2", "expected the end"),
        ("(" * 100 + "1" + ")" * 100, "nested past the limit"),
    ],
)
def test_what_does_not_compile_is_refused(text, message):
    with pytest.raises(InputError, match=message):
        whole_number(text)


def test_names_come_from_the_hook_and_an_enum_keeps_its_width():
    class Names(ConstantNames):
        def constant(self, name):
            return {"Slot.Head": Constant("byte", 1, True), "Pool<int>.Size": Constant("int", 9)}[name]

        def zero(self, type):
            return Constant("byte", 0, True)

    assert whole_number("(int)~Slot . Head", Names()) == 254
    assert whole_number("(Pool<int>.Size) - sizeof(Slot)", Names()) == 8
    assert evaluate("(Slot)2 | Slot.Head", Names()) == Constant("byte", 3, True)


@given(st.lists(st.sampled_from([*"()+-*/%<>~!?:.'\"$@{}\\ 019xefuL_", "<<", "int", "sizeof", "null", "nameof"])))
def test_any_text_is_a_constant_or_bad_input(pieces):
    try:
        assert evaluate("".join(pieces)).type
    except InputError as error:
        assert error.message
