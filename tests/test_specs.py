"""The spec format: the ways that a file may be written, and what is said of one that is wrong."""

import pytest

import layoutcalc
from layoutcalc import InputError
from tests.support import SPECS, offsets, struct

CLEAN = """\
[struct.Header]
layout = "sequential"
charset = "unicode"
fields = [
  "uint magic",
  { name = "tag", type = "string", marshal = "ByValTStr", size_const = 16 },
]
"""


@pytest.mark.parametrize("spec", sorted(SPECS.glob("**/*.toml")), ids=lambda path: path.name)
def test_every_example_passes_its_own_checks(cli, spec):
    assert cli("simulate" if spec.parent.name == "scenarios" else "check", spec).code == 0


def test_the_textbook_figures():
    types = layoutcalc.load(SPECS / "textbook.toml")
    mixed, ordered, student = (types.layout(name, target="win-x64") for name in ("Mixed", "MixedInOrder", "Student"))
    assert (mixed.managed.heap_size, offsets(mixed.managed)[2]) == (40, 0)
    assert (ordered.managed.heap_size, ordered.native.size) == (40, 24)
    assert (student.managed.heap_size, types.layout("Student", target="win-x86").managed.heap_size) == (40, 20)


@pytest.mark.parametrize(
    "variant",
    [
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("struct", "STRUCT").replace("fields", "Fields").replace('"unicode"', '" Unicode "'),
        CLEAN.replace("charset", "CharSet").replace("size_const", "SizeConst").replace("marshal", "MarshalAs"),
        CLEAN.replace('"sequential"', '"LayoutKind.Sequential"').replace('"ByVal', '"UnmanagedType.ByVal'),
        CLEAN.replace("uint magic", "public readonly  System.UInt32\tmagic = 7; // the signature"),
        CLEAN.replace("uint magic", "UInt32 magic { get; private set; }"),
        CLEAN.replace(CLEAN.splitlines()[5], '"[MarshalAs(UnmanagedType.ByValTStr, SizeConst = 16)] string? tag;"'),
    ],
)
def test_a_file_as_people_write_it_gives_the_same_result(cli, write, variant):
    assert cli("show", write(variant), "--format", "json").out == cli("show", write(CLEAN), "--format", "json").out


@pytest.mark.parametrize(
    ("written", "shown", "size"),
    [
        ("int[][,]", "int[][,]", 8),
        ("void**", "void**", 8),
        ("delegate* unmanaged[Cdecl]<int, out long, void>", "delegate* unmanaged[Cdecl]<int, ref long, void>", 8),
        ("(byte first, long second)", "(byte, long)", 16),
        (
            "(int, int, int, int, int, int, int, int)",
            "ValueTuple<int, int, int, int, int, int, int, ValueTuple<int>>",
            32,
        ),
        ("global::System.Nullable<Guid>", "Guid?", 20),
        ("List<int>.Enumerator", "List<int>.Enumerator", 24),
        ("System.Drawing.Point", "Point", 8),
    ],
)
def test_types_are_written_as_in_csharp(written, shown, size):
    (slot,) = struct(f"{written} value").managed.fields
    assert (slot.type_name, slot.size) == (shown, size)


def test_output_follows_file_order_and_names_may_be_in_any_script(write):
    spec = write('[class.B]\n[struct."Größe"]\nfields = ["int 長さ"]\n[enum.A]\n[class.C]\nfields = ["Größe g"]')
    assert [each.name for each in layoutcalc.load(spec).layouts()] == ["B", "Größe", "A", "C"]


def test_includes_share_types_and_other_files_do_not(cli, write):
    write('[struct."Geo.Point"]\nfields = ["int x, y"]', "common/point.toml")
    user = write('include = ["..\\\\common\\\\point.toml"]\n[struct.Line]\nfields = ["Point a, b"]', "game/line.toml")
    assert [(each.name, each.managed.size) for each in layoutcalc.load(user).layouts()] == [("Line", 16)]
    alone = cli("show", "common/point.toml", write('[struct.Line]\nfields = ["Point a"]'))
    assert alone.code == 2
    assert "unknown type `Point`" in alone.err


@pytest.mark.parametrize(
    ("text", "line", "cause", "suggestion"),
    [
        ('[struct.A]\nfields = ["int a" "int b"]', 2, "invalid TOML", "commas"),
        ("[struct.Pair<T>]", 1, "invalid TOML", "in quotes"),
        ("[struct.A]\n\nfeilds = []", 3, "unknown key `feilds`", "`fields`"),
        ("[strcut.A]", 1, "unknown key `strcut`", "`struct`"),
        ("[struct.Game.A]", 1, "unknown key `A`", "in quotes"),
        ('[struct.A]\ntargets = ["win-x64"]', 2, "unknown key", "above the first table"),
        ('[struct.A]\nfields = [\n  "int a", # "Gid b"\n  "Gid b",\n]', 4, "unknown type `Gid`", "`Guid`"),
        ('[struct.A]\nfields = ["List a"]', 2, "unknown type `List`", "1 generic argument"),
        ('[struct.A]\nfields = ["DWORD a"]', 2, "unknown type", "`uint`"),
        ('[struct.A]\nfields = ["Color a"]', 2, "unknown type", "System.Drawing.Color"),
        ('[struct.A]\nfields = ["int"]', 2, "both a type and a name", "int count"),
        ('[struct.A]\nfields = ["byte a[4]"]', 2, "expected the end", "fixed byte"),
        ('[struct.A]\nfields = [\n"int a",\n"long a"]', 4, "declared twice", "rename"),
        ('[struct.A]\nfields = [\n"int a",\n"A? next"]', 4, "contains itself", "make one of them a class"),
        ('[struct."A<T>"]\nfields = ["A<A<T>> deeper"]', 2, "contains itself", "class"),
        ('[class.A]\nbase = "B"\n[class.B]\nbase = "A"', 1, "derives from itself: A -> B -> A", "remove"),
        ('[class.A]\nbase = "Guid"', 2, "not a class", "name a class"),
        ("[struct.A]\npack = 3", 2, "not a legal value for `pack`", "1, 2, 4"),
        ('[struct.A]\nsize = "8"', 2, "expected a whole number", "remove the quotes"),
        ('[struct.A]\nlayout = "explict"', 2, "not a legal value", "`explicit`"),
        ('[struct.A]\nlayout = "explicit"\nfields = ["int a"]', 3, "no offset", "offset = 0"),
        ('[struct.A]\nfields = [{ name = "a", type = "int", offset = 0 }]', 2, "has an offset", "explicit"),
        ('[struct.A]\nfields = [{ name = "a", type = "string", marshal = "ByValTStr" }]', 2, "no length", "size_const"),
        ('[struct.A]\nfields = ["fixed Guid a[2]"]', 2, "cannot hold", "inline_array"),
        ('[struct.A]\nfields = ["ref int a"]', 2, "only a ref struct", "ref = true"),
        ('[struct.A]\nfields = ["int Count => 5"]', 2, "computed property", "remove"),
        ('[struct.A]\nfields = ["int c = 1 long d"]', 2, "follows the initializer", "string of its own"),
        ('[struct.A]\nfields = ["int a; // first\\nlong b;"]', 2, "expected the end", "string of its own"),
        ("[struct.A]\n[class.A]", 2, "already declared on line 1", "rename"),
        ('[enum.A]\nunderlying = "float"', 2, "cannot be a `float`", "byte"),
        ('targets = ["linux-x46"]', 1, "unknown target", "linux-x64"),
        ('\nruntimes = ["netcoreapp3.1"]', 2, "the nearest is net5.0", "net10.0"),
        ('include = ["gone.toml"]', 1, "does not exist", "relative to this file"),
        ('include = ["spec.toml"]', 1, "circular include", "both include"),
        ("[struct.A]\n[expect.A]\nlinux-x46 = { size = 1 }", 3, "unknown key", "linux-x64"),
    ],
)
def test_bad_input_gives_place_cause_and_suggestion(cli, write, text, line, cause, suggestion):
    run = cli("show", write(text))
    first, second = run.err.splitlines()
    assert (run.code, run.out) == (2, "")
    assert first.startswith(f"spec.toml:{line}: ")
    assert cause in first
    assert suggestion in second


def test_all_errors_of_a_file_come_at_once(write):
    spec = write('[struct.A]\npack = 3\nsiez = 1\nfields = ["A a", "Nope b"]\n[class.B]\nbase = "Gone"')
    with pytest.raises(InputError) as raised:
        layoutcalc.load(spec)
    assert [problem.location.line for problem in raised.value.problems] == [2, 3, 4, 4, 6]


def test_a_file_that_is_not_utf8_is_named(cli, write):
    assert "spec.toml: is not UTF-8 text" in cli("show", write(CLEAN.encode("utf-16"))).err


def test_a_comment_never_becomes_a_name():
    assert [slot.name for slot in struct("int a // a; int b // c; int c // d").managed.fields] == ["a", "b", "c"]
    other = '[struct.Other]\nfields = ["int x // x"]'
    assert struct("int x // count", others=other).managed.fields[0].name == "x"


def test_a_nested_type_does_not_hide_the_frameworks():
    assert struct("Guid id", others='[struct."Outer+Guid"]').managed.size == 16


@pytest.mark.parametrize(
    "fields", ["int a = 1 // x, y; int b", "bool a = 1 < 2, b", "object a = new Dictionary<int, int>(3) { }, b = null"]
)
def test_an_initializer_neither_adds_a_field_nor_hides_one(fields):
    assert [slot.name for slot in struct(fields).managed.fields] == ["a", "b"]
