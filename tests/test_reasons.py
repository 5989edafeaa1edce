"""Each surprise names its cause."""

import pytest

from layoutcalc.analysis.explanations import explain
from tests.support import struct

ID = '[struct.Id]\nfields = ["int v"]'
FLAGS = '[struct.Flags]\nfields = ["byte a", "bool on"]\n[struct.Middle]\nfields = ["Flags flags"]'
EXPLICIT = {"layout": "explicit"}


def base(fields, layout="auto"):
    return {"kind": "class", "base": "Base", "others": f'[class.Base]\nlayout = "{layout}"\nfields = {fields}'}


@pytest.mark.parametrize(
    ("fields", "options", "why"),
    [
        ("string s; Id a; Id b", {"kind": "class", "runtime": "net6.0", "others": ID}, "a slot of its own"),
        ("[FieldOffset(0)] object o", EXPLICIT | {"size": 9}, "rounded up to whole pointers, from 9"),
        ("[FieldOffset(0)] int a; [FieldOffset(4)] bool b", EXPLICIT | {"runtime": "net6.0"}, "does not round"),
        ("(bool, int?) pair", {}, "in `pair`, an auto struct is rounded up"),
        ("Middle m", {"others": FLAGS}, "in `m.flags`, a bool marshals as a 4-byte BOOL (`on`)"),
        ("[FieldOffset(0)] bool on; [FieldOffset(1)] byte level", EXPLICIT, "`on` is larger once marshaled"),
        ("[MarshalAs(ByValTStr, SizeConst = 2)] string code", {}, "counts the terminator"),
        ("Int128 n", {}, "refuses to pass Int128 by value"),
        ("Vector<int> v", {}, "256 bits; that depends on the processor, and --vector-width"),
        ("byte a; decimal d", {"runtime": "net48", "target": "win-x64"}, "a decimal aligns to 4"),
        ("byte first", {"inline_array": 2, "size": 42, "runtime": "net8.0"}, "multiplied by the inline array's length"),
        ("long a; byte b", base(["byte x"]), "is filled with `b`"),
        ("long a; short b", base(["byte x"]), "stays empty"),
        ("byte b", base(["byte x", "TimeSpan t"]), "the struct `t` comes last in the base class"),
        ("[FieldOffset(0)] int a", base(["long x"], "sequential") | EXPLICIT, "adds 16 to each declared offset"),
        ("[FieldOffset(0)] int a", base(["long x"], "sequential") | EXPLICIT | {"runtime": "net9.0"}, "lies past"),
        (
            "int a",
            base(["int x"], "sequential") | {"layout": "sequential", "runtime": "net10.0-aot"},
            "without its base",
        ),
        ("long a", {"kind": "class", "target": "linux-arm"}, "hole in front"),
        ("int a", {"size": 5, "runtime": "mono"}, "even when it has a Size"),
        ("byte a", {"pack": 4, "target": "browser-wasm"}, "Pack also raises a type's alignment, here to 4"),
        ("byte a; long b", {"layout": "auto", "runtime": "mono"}, "keeps declaration order"),
        ("char c", {"charset": "auto", "runtime": "net10.0-aot"}, "on every system under Native AOT"),
    ],
)
def test_a_rule_gives_its_reason_once(fields, options, why):
    assert [why in line for line in explain(struct(fields, **options))].count(True) == 1


@pytest.mark.parametrize("fields", ["byte a; long b", "Guid a; DateTimeOffset* b", "decimal d", "int? n"])
def test_what_c_would_do_needs_no_reason(fields):
    assert [line for line in explain(struct(fields)) if "bool" not in line] == []


def test_a_captured_parameter_says_where_it_came_from():
    result = struct("int depth")
    result.definition.fields[0].name = "<depth>P"
    assert explain(result)[0].startswith("`depth` is a parameter of the primary constructor")
