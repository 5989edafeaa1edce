import json
import subprocess
import sys

import pytest

from tests.support import ROOT

MEMBERS = [
    "[field: MarshalAs(UnmanagedType.U1)] public bool On { get; set; }",
    "[NonSerialized, Obsolete(@\"c:\\\")] private byte level; // 0 to 9",
    "[System.Runtime.InteropServices.MarshalAsAttribute(unmanagedType: (UnmanagedType)4),] internal bool wire",
    "[MarshalAs((short)UnmanagedType.ByValTStr, SizeConst = Twice + 1)] public string name = \"a, b\"",
    "[MarshalAs(UnmanagedType.ByValArray, ArraySubType = UnmanagedType.U1, SizeConst = 1 << 2)] bool[] flags",
    "public const int Twice = 2 * Length, Length = sizeof(long) + 0b1",
    "public fixed byte raw[16 * 2 + 0b10], more[Length]",
    'string path = @"c:\\", raw2 = """a", b""", hole = $"{string.Join(",", "}")}, c"',
    "char quote = '\\'', comma = ',', other = '\"'",
    "int less = Length < 2 ? 1 : 0, plain, last = Tuple.Create<int, int, long>(1, 2, 3).Item1",
    "bool pattern = (object)1 is int and not 2, after",
    "public int Clamped { get; set => field = Math.Max(value, 0); }",
    "public readonly long Fixed { [Obsolete] get; } = 5;",
]  # fmt: skip


def spec(*fields, kind="struct", name="S"):
    return f"[{kind}.{name}]\nfields = {json.dumps(fields, indent=1)}\n"


def views(run):
    (type,) = run.json["types"]
    return {
        view: (type[view]["size"], [(each["offset"], each["size"]) for each in type[view]["fields"]])
        for view in ("managed", "native")
    }


def test_pasted_members_lie_as_the_compiler_lays_them(cli, write, compile_csharp):
    members = "\n".join(each if each.endswith("}") else f"{each}\n;".replace(";\n;", ";") for each in MEMBERS)
    members = members.replace("// 0 to 9\n;", "")
    usings = "using System; using System.Runtime.InteropServices;"
    library = compile_csharp(f"{usings} public unsafe struct S {{ public S() {{ }} {members} }}")
    options = ("--type", "S", "--target", "linux-x64", "--format", "json")
    assert views(cli("show", write(spec(*MEMBERS)), *options)) == views(cli("show", library, *options))


@pytest.mark.parametrize(
    ("field", "names"),
    [
        ("public virtual int N { get; init; }", ["N"]),
        ("protected sealed override int N { get; private set; } = 1;", ["N"]),
        ("int Lazy => field", ["Lazy"]),
        ("[Range(0, 9), Tooltip(\"a ] b\")][property: Key] int a", ["a"]),
        ("[FieldOrder(1), Kind<int>] int a", ["a"]),
        ("object a = static () => { return 1; }, b = x as string", ["a", "b"]),
        ("bool a = x < y, b, c = y > x", ["a", "b", "c"]),
        ("object a = new Func<int, int[], (int, int)>(F), b", ["a", "b"]),
        ("int a = 1, 'odd name', 'it''s'", ["a", "it's", "odd name"]),
        ("[NonSerialized] List<int>+Enumerator base, lock = default, string", ["base", "lock", "string"]),
        ("int fixed, other", ["fixed", "other"]),
        ("int a, /* = */ b = 2, c; // {", ["a", "b", "c"]),
    ],
)  # fmt: skip
def test_each_name_is_found(cli, write, field, names):
    (type,) = cli("show", write(spec(field, kind="class")), "--format", "json").json["types"]
    assert sorted(each["name"] for each in type["managed"]["fields"]) == names


@pytest.mark.parametrize(
    ("field", "message"),
    [
        ("[FieldOfset(0)] int a", "did you mean `FieldOffset`"),
        ("[fieldoffset(0)] int a", "did you mean `FieldOffset`"),
        ("[field: MarshallAs(UnmanagedType.U1)] bool a", "did you mean `MarshalAs`"),
        ("[As(UnmanagedType.U1)] bool a", "did you mean `MarshalAs`"),
        ("[feild: MarshalAs(UnmanagedType.U1)] bool a", "valid C#"),
        ("[property: MarshalAs(UnmanagedType.U1)] bool a { get; set; }", "[field: MarshalAs"),
        ("[NonSerialized MarshalAs(UnmanagedType.U1)] bool a", "commas"),
        ("[Obsolete(null) MarshalAs(UnmanagedType.U1)] bool a", "commas"),
        ("[MarshalAs(UnmanagedType.U11)] bool a", "did you mean `U1`"),
        ("[MarshalAs(UnmanagedType.ByValTStr, SizeCons = 2)] string a", "unknown key `SizeCons`"),
        ("[MarshalAs(UnmanagedType.U1)][MarshalAs(UnmanagedType.U4)] bool a", "twice"),
        ("[MarshalAs] bool a", "needs an argument"),
        ("[InlineArray(4)] int a", "inline_array"),
        ("[Obsolete int a", "no closing bracket"),
        ("fixed byte a[Missing]", "`Missing` is not a constant"),
        ("fixed byte a[Loop]", "depends on itself"),
        ("fixed byte a[1.5]", "not a whole number"),
        ("fixed byte a, b[2]", "needs a length"),
        ("public abstract int N { get; }", "declares no field"),
        ("int N { get { return set; } }", "computed property"),
        ("event Action Changed { add { } remove { } }", "has no field"),
        ("int Twice() { get; }", "is a method"),
        ("int a = 1, long b", "a string of its own"),
        ("int a = 1; long b", "a string of its own"),
        ("object IEnumerator.Current => null", "`Current` is a computed property"),
        ("int Twice() => 2", "is a method"),
        ("int a = 1, b[2]", "fixed byte"),
        ("int N { get => other.field; }", "computed property"),
    ],
)
def test_what_would_change_the_layout_unseen_is_refused(cli, write, field, message):
    run = cli("show", write(spec("const int Loop = Loop + 1", field)))
    assert run.code == 2
    assert run.err.startswith("spec.toml:4: ") and message in " ".join(run.err.split())


def test_a_constant_belongs_to_its_own_type(cli, write):
    field = "[MarshalAs(UnmanagedType.ByValTStr, SizeConst = N)] string s"
    text = spec("const int N = 3", field) + spec("const int N = 5", field, name="T")
    assert [each["native"]["size"] for each in cli("show", write(text), "--format", "json").json["types"]] == [3, 5]


def test_plain_fields_are_read_without_tree_sitter(write):
    code = "import sys, layoutcalc; layoutcalc.load(sys.argv[1]).layouts(); sys.exit('tree_sitter' in sys.modules)"
    path = write(spec("public readonly int a, fixedPoint; // a = {1}", "(Guid, DateTime?)[] b", "decimal c"))
    assert subprocess.run([sys.executable, "-c", code, path.absolute()], cwd=ROOT).returncode == 0


@pytest.mark.parametrize("plain", ["int a, @b", "static long a", "(byte, Guid?) 'a b';", "int a b", "int", "Nope a"])
def test_an_attribute_or_an_initializer_never_changes_how_the_rest_is_read(cli, write, plain):
    def outcome(field):
        run = cli("show", write(spec(field)), "--format", "json")
        return run.code or run.json

    assert outcome(plain) == outcome(f"[Obsolete] {plain}") == outcome(f"{plain.rstrip(';')} = default")
