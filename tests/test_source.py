"""C# files as input. None of this needs .NET; test_source_builds.py holds it against the compiler."""

import pytest

import layoutcalc
from layoutcalc.model.errors import Failure
from tests.tools import generate

PARTICLE = """using System.Numerics;
public struct Particle
{
    public bool Alive;
    public Vector3 Position { get; set; }
    public double Born;
}
"""


@pytest.fixture
def sizes(cli, write):
    """Each type's size, or why it has none."""

    def show(*texts, options=(), code=0):
        files = [write(text, f"{name}.cs") for name, text in zip("ABC", texts)]
        run = cli("show", *files, "--target", "linux-x64", "--format", "json", *options)
        assert run.code == code, run.err
        show.err = run.err
        return {each["name"]: each["managed"].get("size") or each["managed"]["error"] for each in run.json["types"]}

    return show


@pytest.mark.parametrize("theme", [generate.explicit, generate.marshaling, generate.generics, generate.modern])
def test_random_types_lie_alike_from_source_and_from_a_spec(tmp_path, theme):
    def layouts(suffix):
        found = layoutcalc.load(tmp_path / f"{theme.__name__}.{suffix}").layouts(target="win-x86")
        return {each.name: [figures(each.managed), figures(each.native)] for each in found}

    def figures(view):
        return view.kind if isinstance(view, Failure) else (view.size, [(it.name, it.offset) for it in view.fields])

    generate.write("source", tmp_path, [theme])
    assert layouts("cs") == layouts("toml") != {}


def test_a_finding_points_at_the_field_and_names_the_rule(cli, write):
    write(PARTICLE, "src/Particle.cs")
    rules = write('include = ["src/Particle.cs"]\n[expect.Particle]\nmax_size = 16\n', "rules.toml")
    run = cli("check", rules, "--format", "github")
    assert (run.code, run.out[:36]) == (1, "::error file=src/Particle.cs,line=6,")
    assert "the rule is at rules.toml:3" in run.out
    assert "declared src/Particle.cs:2" in cli("show", "src/Particle.cs").prose.replace("\\", "/")


@pytest.mark.parametrize(
    "saved",
    [
        PARTICLE.encode("utf-8-sig"),
        PARTICLE.encode("utf-16"),
        PARTICLE.replace("\n", "\r\n").encode(),
        PARTICLE.replace("\n", "\r").encode(),
        PARTICLE.replace("\n", " // why\u2028").encode(),
        f"// \xa9 Müller\n{PARTICLE}".encode("cp1252"),
        PARTICLE.replace("    ", "\xa0\t").replace("Born", "Bo\xadrn").encode(),
        f"#!/usr/bin/env dotnet\n#:property Nullable=enable\n{PARTICLE}".encode(),
    ],
)
def test_a_file_is_read_however_it_was_saved(write, saved):
    fields = layoutcalc.load(write(saved, "Particle.CS")).layout("Particle").managed.fields
    assert [(each.name, each.offset) for each in fields] == [
        ("Alive", 0),
        ("<Position>k__BackingField", 4),
        ("Born", 16),
    ]


def test_loose_files_form_one_assembly_in_the_order_given(cli, write):
    one = write("partial struct S { byte a; } struct T { S s; }", "one.cs")
    two = write("partial struct S { long b; }", "two.cs")
    for files, names in (((one, two, one), ["a", "b"]), ((two, one), ["b", "a"])):
        types = cli("show", *files, "--type", "S", "--format", "json").json["types"]
        assert [[field["name"] for field in each["managed"]["fields"]] for each in types] == [names]


def test_a_loose_file_does_not_pass_for_all_of_a_partial_type_in_its_project(sizes, write):
    write("<Project/>", "Game.csproj")
    write("partial struct S { long b; }", "Parts/More.cs")
    found = sizes("partial struct S { byte a; } partial struct T { byte a; }")
    assert found["T"] == 1
    assert "More.cs may hold another part; name that file too, or Game.csproj" in found["S"]


def test_symbols_of_loose_files(sizes):
    text = "struct S { byte a;\n#if WIDE\nlong b;\n#elif DEBUG\nshort b;\n#elif !NET9_0_OR_GREATER\nint b;\n#endif\n}"
    assert sizes(text) == {"S": 1}
    assert "takes symbols such as WIDE as not defined" in sizes.err
    assert sizes(text, options=["--property", "DefineConstants=OTHER;WIDE"]) == {"S": 16}
    assert sizes(text, options=["--configuration", "Debug"]) == {"S": 4}
    assert sizes(text, options=["--runtime", "net8.0"]) == {"S": 8}


def test_a_unity_script_is_not_read_as_the_framework_would_have_it(sizes):
    found = sizes(
        "using UnityEngine;\nstruct V { Vector3 v; }\nstruct F { int field; int P => field; }\n"
        "struct E { int a;\n#if UNITY_EDITOR\nlong b;\n#endif\n}"
    )
    assert "Vector3 was not found, nor was the namespace UnityEngine" in found["V"]
    assert "A.cs:5: `#if UNITY_EDITOR` depends on Unity's settings" in found["E"]
    assert found["F"] == 4


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("struct S { Vendor.Thing t; }", "Vendor.Thing was not found"),
        ("class S : Vendor.Base { }", "Vendor.Base was not found"),
        ("partial class S { public partial int N { get; set; } }", "a source generator must supply `N`"),
        ("partial class S { [Observable] int n; }", "`[Observable]`, which is not known, may have a source generator"),
        ("partial class S : System.Text.Json.Serialization.JsonSerializerContext;", "JSON generator adds fields"),
        ("unsafe struct S { fixed byte b[Vendor.Length]; }", "A.cs:2: Vendor was not found"),
        ("unsafe struct S { const int A = B, B = A; fixed byte b[A]; }", "`A` is defined by itself"),
        ("struct S { [FieldOffset(0)] int a; }", "the FieldOffset of `a` does not compile"),
        ("[StructLayout(LayoutKind.Sequential, Pack = 3)] struct S { }", "Pack must be 0 or a power of two"),
        ("struct S { int a; long a; }", "declares `a` twice"),
        ("struct S { } struct S { }", "declared again at A.cs:2"),
        pytest.param("class S(int x) { int M() => " + "- " * 2000 + "x; }", "nested past the limit", id="deep"),
        ("union S(int, string);", "a union are not modelled"),
        ("class S(int Count) : System.IO.MemoryStream { int M() => Count; }", "has a member `Count` is not known"),
        ("namespace N { using Vendor; struct S { Fine f; } }", "`Fine` may be one of Vendor's types"),
    ],
)
def test_what_source_cannot_tell_is_refused_for_that_type_alone(sizes, text, cause):
    found = sizes(f"struct Fine {{ short a; }}\n{text}")
    assert found.pop("Fine") == 2
    assert cause in found.popitem()[1]


def test_a_long_chain_of_constants_is_followed(sizes):
    members = ", ".join(f"A{at + 1} = A{at} + 1" for at in range(500))
    assert sizes(f"unsafe struct S {{ fixed byte b[(int)E.A500]; }} enum E {{ A0, {members} }}")["S"] == 500


def test_an_unknown_type_costs_nothing_behind_a_reference(sizes):
    assert sizes("unsafe struct S { Vendor.Thing[] a; List<Vendor.Thing> b; Vendor.Thing* c; }")["S"] == 24


@pytest.mark.parametrize(
    "broken",
    [
        "struct Bad { int a; long }",
        "struct Bad { int a\n long b; }",
        "struct Bad { int P => 1\n long b; }",
        "struct Bad { int P => Get()\n public long b; }",
        "struct Bad { int P => 2 *\n List<int> b = new(); }",
        'struct Bad { string s = "cut;\n long b; }',
        "struct Bad { int a; lo ng b; }",
        "[StructLayout(LayoutKind.Auto] struct Bad { int a; }",
        "struct Bad { void M( { } long b; }",
    ],
)
def test_a_syntax_error_costs_only_the_types_that_it_touches(sizes, broken):
    found = sizes(f"struct Before {{ byte a; }}\n{broken}", "struct User { Bad b; } struct Other { short a; }", code=2)
    assert (found["Before"], found["Other"]) == (1, 2)
    assert "syntax error" in found["User"]
    assert sizes.err.startswith(("A.cs:2: syntax error", "A.cs:3: syntax error"))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("struct S { int a; long", "A.cs:1: syntax error"),
        ("struct S {\n/* int a; }", "A.cs:2: syntax error: this comment has no end"),
        ("struct S {\n#if A\nint a; }", "A.cs:2: syntax error: this `#if` has no `#endif`"),
        ("struct S {\n#if A &\n#endif\n}", "A.cs:2: syntax error: `A &` is not a condition"),
        ("struct S {\n<<<<<<< HEAD\nint a;\n=======\nlong a;\n>>>>>>> main\n}", "A.cs:2: syntax error"),
        pytest.param("class C { int a = " + "a<" * 2100 + "1; }", "`<` is nested past the limit", id="brackets"),
        ("class C { " * 100 + "}" * 100, "nested past the limit"),
    ],
)
def test_a_broken_file_gives_its_line_and_no_size(cli, write, text, message):
    run = cli("show", write(text, "A.cs"))
    assert run.code == 2
    assert message in run.err
    assert "aligned to" not in run.out


def test_one_type_is_found_without_parsing_the_other_files(sizes):
    assert sizes("struct S { T t; }", "struct T { int a; }", "struct Cut {", options=["--type", "S"]) == {"S": 4}


def test_the_compilers_own_types_are_said_to_need_a_build(cli, write):
    source = write("class C { async System.Threading.Tasks.Task Run() { } }", "C.cs")
    for pattern in ("*d__*", "C.<>c__DisplayClass0_0"):
        assert "made by the compiler, so source has none" in cli("show", source, "--type", pattern).err


def test_generics_that_declarations_close_are_listed(sizes):
    found = sizes("struct Pair<T> { T a, b; } class C { Pair<long> field; Pair<byte> Make(Pair<short> p) => default; }")
    assert (found["Pair<long>"], found["Pair<byte>"], found["Pair<short>"]) == (16, 2, 4)


def test_advice_keeps_the_wording_of_the_source(cli, write):
    members = "[Obsolete] Byte a = 1; readonly long b = 2 +\n 3; byte C { get; set => field = value; }"
    run = cli("show", write(f"using System; internal struct S {{ {members} }}", "S.cs"), "--optimize")
    wanted = "readonly long b = 2 + 3; [Obsolete] private Byte a = 1; private byte C { get; set => field = value; }"
    assert f"internal struct S {{ {wanted} }}" in run.prose


def test_generated_source_gets_no_advice(cli, write):
    run = cli("show", write("// <auto-generated/>\nstruct S { byte a; long b; byte c; }", "S.cs"), "--optimize")
    assert "a tool generates it" in run.prose


def test_imports_and_constants_are_checked_against_a_header(cli, write, clang):
    header = write("enum Mode { MODE_A, MODE_B };\nint run(long long count, enum Mode mode);\n", "api.h")
    imports = 'static class Native {\n[DllImport("api")] static extern int run(int count, Mode mode); }'
    run = cli("check", write(f"enum Mode {{ A, B = 2 }}\n{imports}", "N.cs"), "--header", header, "--format", "json")
    assert {(each["function"], each["line"]) for each in run.json["failures"]} == {("run", 3), (None, 1)}


def test_an_import_among_top_level_statements_is_checked(cli, write, clang):
    source = write('run(1);\n[DllImport("api")] static extern int run(int count);', "Program.cs")
    run = cli("check", source, "--header", write("int run(long long count);", "api.h"), "--format", "json")
    assert [(each["function"], each["line"]) for each in run.json["failures"]] == [("run", 2)]


def test_a_constant_that_cannot_be_evaluated_is_counted_as_skipped(cli, write, clang):
    source = write("enum Mode { A, B = 1, C = (int)System.IO.FileMode.Create }", "M.cs")
    run = cli("check", source, "--header", write("enum Mode { MODE_A, MODE_B, MODE_C };", "api.h"), "--format", "json")
    assert run.json["coverage"]["constants"] == {"compared": 2, "waived": 0, "skipped": 1}
    assert [each["reason"] for each in run.json["skipped"]] == ["only a build can tell its value"]


def test_an_import_that_may_or_may_not_be_compiled_does_not_pass(cli, write, clang):
    text = 'using UnityEngine;\nclass N {\n#if UNITY_IOS\n#else\n[DllImport("a")] static extern int run();\n#endif\n}'
    run = cli("check", write(text, "N.cs"), "--header", write("int run(void);", "api.h"))
    assert run.code == 2
    assert "N.cs:3: `#if UNITY_IOS`" in run.out + run.err


def test_a_referenced_assembly_supplies_types_and_constants(sizes, compile_csharp):
    library = compile_csharp(
        "namespace V { public struct T { long a, b; } public enum E : byte { N = 3 } internal struct Hidden { } "
        "public class Base { protected struct Inner { short a; } } }"
    )
    found = sizes(
        "using V; unsafe struct S { T t; fixed long b[(int)E.N]; } class D : Base { struct U { Inner i; } }"
        "struct H { Hidden h; }",
        options=["--reference", library],
    )
    assert (found["S"], found["D+U"]) == (40, 2)
    assert "Hidden was not found" in found["H"]


def test_another_assemblys_internal_members_hide_nothing(sizes, compile_csharp):
    library = compile_csharp(
        "public class Entity { internal long id; protected long key; internal const int Cap = 32; }"
        "public record Message { private protected long Seq { get; init; } }"
    )
    found = sizes(
        "class Player(long id, long key) : Entity { long M() => id + key; } record Ping(long Seq) : Message;"
        "class World { const int Cap = 2; class Npc : Entity { unsafe struct Slots { fixed byte b[Cap]; } } }",
        options=["--reference", library],
    )
    assert (found["Player"], found["Ping"], found["World+Npc+Slots"]) == (24, 16, 2)


def test_the_api_reads_source(write):
    assert isinstance(layoutcalc.load(write("struct S { Thing t; }", "S.cs")).layout("S").managed, Failure)
