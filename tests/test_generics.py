"""The closed generics that an input uses are types like any other."""

from pathlib import Path

import pytest

import layoutcalc
from layoutcalc.model import limits

ENGINE = """
namespace Engine;
public struct Handle<T> { public T Value; public byte Kind; }
public static class Pool {
    public static object Rent<T>(int n) => new Handle<T>[n];
    public static object Rent<T>(string never) => new Handle<T[]>[1];
}
"""
GAME = """
using System; using System.Collections.Generic; using System.Threading.Tasks;
namespace Game;
public struct Key { public byte Layer; public long Id; }
public struct Slot<T> { public bool Used; public T Value; }
public class Chunk<T> { public Slot<T>[] Slots; public object Spare() => new Slot<(T, byte)>[1]; }
public class Node<T> { public Node<Node<T>> Deeper; }
public class Derived : Chunk<short> { }
public interface IMaker { object Make<T>(); }
public class Maker : IMaker { object IMaker.Make<T>() => new Slot<T>[1]; }
public abstract class World {
    public Dictionary<Key, int> Cells; public List<int> Plain; public List<World> Others; public Func<Key, int> Score;
    public Node<int> Root; static Slot<sbyte> Shared;
    public abstract void Takes(Slot<uint> slot);
    public static object InBody() => new Slot<double>[8];
    static object Make<T>(int n) {
        switch (n) { case 0: return 1L << 40; case 1: return "a"; case 2: return 2.5; case 3: return 3; }
        return new Slot<T>[8];
    }
    public static object ThroughMethod() => Make<Guid>(9);
    public static object ThroughInterface(IMaker maker) => maker.Make<decimal>();
    public static object ThroughAssembly() => Engine.Pool.Rent<Key>(1);
    static async Task<object> Later<T>() { await Task.Yield(); return new Slot<T>[1]; }
    public static object ThroughStateMachine() => Later<char>();
}
"""
SLOT = '[struct."Slot<T>"]\nfields = ["bool used", "T value"]\n[class.Pool]\nfields = ["Slot<double>[] items"]\n'
CHECK = ("check", "spec.toml", "--baseline", "layouts.toml")


@pytest.fixture(scope="module")
def built(dotnet, tmp_path_factory):
    folder = tmp_path_factory.mktemp("generics")
    for name, code, references in (("Engine", ENGINE, []), ("Game", GAME, [folder / "Engine.dll"])):
        (source := folder / f"{name}.cs").write_text(code)
        dotnet.compile(source, folder / f"{name}.dll", references=references)
        source.unlink()
    return folder


@pytest.fixture(scope="module")
def names(built):
    return [each.name for each in layoutcalc.load(built).layouts()]


@pytest.mark.parametrize("argument", ["short", "(short, byte)", "sbyte", "uint", "double", "Guid", "decimal", "char"])
def test_each_way_of_closing_a_generic_is_found_once(names, argument):
    assert names.count(f"Game.Slot<{argument}>") == 1


def test_only_the_overload_that_is_called_is_followed_into_another_assembly(names):
    assert [each for each in names if each.startswith("Engine.")] == ["Engine.Handle<Key>"]


def test_a_collection_is_listed_with_its_storage_and_without_its_plumbing(names):
    assert sorted(each.rpartition(".")[2] for each in names if each.startswith("System.Collections")) == [
        "Dictionary<Key, int>",
        "Dictionary<Key, int>+Entry",
        "List<World>",
    ]
    assert not any("Func" in each for each in names)


def test_a_generic_that_grows_without_end_is_cut_off_and_named(built, names):
    assert sum(each.startswith("Game.Node<") for each in names) == 1 + limits.GENERIC_GROWTH
    types = layoutcalc.load(built)
    types.layouts()
    assert any(each.startswith("Game.Node leads to ever more") for each in types.notes)


def test_they_are_picked_by_bare_name_glob_or_arguments(built):
    types = layoutcalc.load(built)
    assert len(types.layouts("Slot")) == len(types.layouts("Game.Sl*")) == len(types.layouts("Slot<*>")) == 8
    assert len(types.layouts(["Slot", "Slot<System.Guid>"])) == 8
    assert len(types.layouts("Slot", exclude="Slot<Guid>")) == 7


def test_a_runtime_is_given_its_own_storage_types():
    types = layoutcalc.loads('[struct.K]\nfields = ["long a"]\n[class.C]\nfields = ["HashSet<K> set"]')
    storage = [it for it in types.layouts(target="win-x64", runtime="net10.0,net48") if "+" in it.name]
    assert {(each.name.rpartition("+")[2], each.platform.runtime.name) for each in storage} == {
        ("Entry", "net10.0"),
        ("Slot", "net48"),
    }


def test_one_that_grows_fails_its_baseline_its_rule_and_a_diff(cli, write):
    write(SLOT, "old.toml")
    write(SLOT + '[expect."*"]\nmax_size = 64')
    assert cli(*CHECK, "--update").code == 0
    write(SLOT.replace('"T value"', '"T value", "Matrix4x4 debug"') + '[expect."*"]\nmax_size = 64')
    failures = cli(*CHECK, "--format", "json").json["failures"]
    assert {(each["check"], each["type"]) for each in failures} == {
        ("expect", "Slot<double>"),
        ("baseline", "Slot<double>"),
        ("baseline", "Slot<T>"),
    }
    assert "`System.Numerics.Matrix4x4 debug` added" in cli("diff", "old.toml", "spec.toml").out


def test_one_that_nothing_closes_is_followed_by_its_declaration(cli, write):
    spec = '[struct.Head]\n[struct."Slot<T>"]\nfields = ["int id", "T value"]\n'
    write(spec)
    cli(*CHECK, "--update")
    write(spec.replace("<T>", "<TItem>").replace("T value", "TItem value"))
    assert cli(*CHECK).code == 0
    write(spec + "pack = 1")
    assert "`pack = 1` added" in cli(*CHECK).out
    run = cli("check", write(spec + '[expect."*"]\nmax_size = 64'))
    assert (run.code, "nothing here closes it): Slot<T>" in run.err) == (0, True)
    assert cli("check", write(spec + "[expect.Slot]\nmax_size = 64")).code == 1


def test_arguments_that_differ_only_in_their_namespace_are_different_types(cli, write):
    spec = '[struct."A.Item"]\nfields = ["byte a"]\n[struct."B.Item"]\nfields = ["long a"]\n'
    write(spec := spec + '[struct."Box<T>"]\nfields = ["T v"]')
    assert cli(*CHECK, "--update", "--type", "Box<A.Item>", "--type", "Box<B.Item>").code == 0
    write(spec.replace("byte a", "int a"))
    assert [each["actual"] for each in cli(*CHECK, "--format", "json").json["failures"]] == [4]


def test_one_that_was_added_by_name_stays(cli, write):
    write(SLOT)
    cli(*CHECK, "--update")
    cli(*CHECK, "--update", "--type", "Slot<int>", "--type", "DateTime")
    assert (cli(*CHECK, "--update").code, cli(*CHECK).code) == (0, 0)
    write(SLOT.replace("bool used", "long used"))
    assert "Slot<int>" in cli(*CHECK).out


def test_anothers_generic_may_come_and_go_but_not_change(cli, write):
    spec = '[struct.K]\nfields = ["int a"]\n[class.C]\nfields = [%s]'
    write(spec % '"static K? one"')
    cli(*CHECK, "--update")
    write(spec % '"static (K, byte) two"')
    run = cli(*CHECK)
    assert (run.code, "a new use of another's generic" in run.err) == (0, True)
    write((spec % '"static K? one"').replace("int a", "long a"))
    assert "Nullable<K>" in cli(*CHECK).out


def test_a_call_through_an_interface_or_a_base_reaches_every_override(compile_csharp):
    api = """public interface IVisitor<R> { R Visit<T>(T x); }
    public interface IMake { static abstract void Make<T>(); }
    public abstract class Writer { public abstract void Write<T>(); }
    public static class Calls { public static void All<M>(IVisitor<object> v, Writer w) where M : IMake {
        v.Visit(1L); M.Make<short>(); w.Write<char>(); } }"""
    slots = "".join(f"public struct S{number}<T> {{ public T Value; }}" for number in range(6))
    app = """public class Plain : IVisitor<object> { public object Visit<T>(T x) => new S0<T>[1]; }
    public class Open<R> : IVisitor<R> { R IVisitor<R>.Visit<T>(T x) => (R)(object)new S1<(T, R)>[1]; }
    public struct Maker : IMake { public static void Make<T>() => System.GC.KeepAlive(new S2<T>[1]); }
    public abstract class Middle : Writer { }
    public class Last : Middle { public override void Write<T>() => System.GC.KeepAlive(new S3<T>[1]); }
    public class Stranger { public virtual void Write<T>() => System.GC.KeepAlive(new S4<T>[1]); Open<object> it; }"""
    library = compile_csharp(api, "Api")
    names = {
        each.name for each in layoutcalc.load(library, compile_csharp(slots + app, "App", [library])).layouts("S*")
    }
    assert names == {"S0<long>", "S1<(long, object)>", "S2<short>", "S3<char>", "Stranger"}


def test_a_call_reaches_inherited_and_default_methods_and_goes_through_anothers_interface(compile_csharp):
    slots = "".join(f"public struct S{number}<T> {{ public T Value; }}" for number in range(8))
    code = """public interface IAdd { object Add<T>(); } public interface IGrow { object Grow(); }
    public class Plain { public object Add<T>() => new S0<T>[1]; } public class PlainHeir : Plain, IAdd { }
    public class Open<U> { public object Add<T>() => new S1<(T, U)>[1]; } public class OpenHeir : Open<byte>, IAdd { }
    public class First { public virtual object Add<T>() => new S2<T>[1]; }
    public class Second : First { public override object Add<T>() => new S3<T>[1]; }
    public class Third : Second { } public class Fourth : Third, IAdd { }
    public interface IAdd<U> : IAdd { object IAdd.Add<T>() => new S4<(T, U)>[1]; } public class Adds<U> : IAdd<U> { }
    public interface IGrow<U> : IGrow { object IGrow.Grow() => new S5<U>[1]; } public class Grows<U> : IGrow<U> { }
    public class Provider : IQueryProvider {
        public IQueryable CreateQuery(Expression it) => null; public object Execute(Expression it) => null;
        public IQueryable<T> CreateQuery<T>(Expression it) => null;
        public T Execute<T>(Expression it) => (T)(object)new S6<T>[1];
    }
    public class Log : ILog { public object Write<T>() => new S7<T>[1]; }
    public static class Calls { public static object[] All(IAdd a, IQueryProvider q, ILog l) =>
        [a.Add<long>(), new Adds<char>(), new Grows<short>(), q.Execute<uint>(null), l.Write<int>()]; }"""
    vendor = compile_csharp("public interface ILog { object Write<T>(); }", "elsewhere/Vendor")
    app = compile_csharp(f"using System.Linq; using System.Linq.Expressions; {slots}{code}", "App", [vendor])
    assert {each.name for each in layoutcalc.load(app).layouts("S*<*>")} == {
        *("S0<long>", "S1<(long, byte)>", "S3<long>", "S4<(long, char)>", "S5<short>", "S6<uint>", "S7<int>")
    }


DECLARATIONS = """public struct Slot<T> { public T Value; } public interface I<T> { } public struct T { }
public class Unused<U> where U : I<Slot<byte>> { Slot<sbyte>[] closed; Slot<U> open; }
public class Listed<U> : I<Slot<U>> { }
public class Table {
    Listed<bool> listed;
    public int this[Slot<short> key, params Slot<ushort>[] rest] => 0;
    public void Write<T>(Slot<T> open, Slot<int> closed) where T : I<Slot<uint>> { }
}
public static class More { extension<T>(Slot<long> it) { public Slot<ulong> Twin(Slot<T> open) => default; } }"""


def test_source_and_its_assembly_show_the_same_declarations(compile_csharp, write):
    wanted = {f"Slot<{each}>" for each in ["byte", "sbyte", "bool", "short", "ushort", "int", "uint", "long", "ulong"]}
    for path in (write(DECLARATIONS, "a.cs"), compile_csharp(DECLARATIONS)):
        assert {each.name for each in layoutcalc.load(path).layouts("Slot")} == wanted


def test_a_generic_that_nothing_closes_may_still_close_another():
    types = layoutcalc.loads(f'{SLOT}[class."Cache<T>"]\nfields = ["Slot<int> closed", "Slot<T> open"]')
    assert [each.name for each in types.layouts("Slot")] == ["Slot<double>", "Slot<int>"]


def test_a_glob_covers_a_form_that_is_named_or_that_an_includer_closes(cli, write):
    rules = write(f'{SLOT}[expect."Slot<*>"]\nmax_size = 16')
    assert [cli("check", rules, *named).code for named in ((), ("--type", "Slot<Matrix4x4>"))] == [0, 1]
    outer = write('include = ["spec.toml"]\nclass.Big.fields = ["Slot<Guid>[] items"]', "outer.toml")
    assert "Slot<Guid> on" in cli("check", outer).out


@pytest.mark.parametrize(("old", "new"), [("raw[16]", "raw[64]"), ("A.Id id", "B.Id id")])
def test_an_open_generic_is_followed_by_its_whole_declaration(cli, write, old, new):
    spec = 'struct."A.Id" = {}\nstruct."B.Id" = {}\nstruct."Open<T>".fields = ["T v", "A.Id id", "fixed byte raw[16]"]'
    write(spec)
    assert cli(*CHECK, "--update").code == 0
    write(spec.replace(old, new))
    assert new.split()[0] in cli(*CHECK).out


def test_all_that_one_library_leads_to_has_a_limit(write, monkeypatch):
    chain = "".join(f'class."L{n}<T>".fields = ["L{n + 1}<T> a", "L{n + 1}<T[]> b"]\n' for n in range(8))
    monkeypatch.setattr(limits, "DERIVED_IN_A_LIBRARY", 20)
    types = layoutcalc.loads(f'{chain}class."L8<T>" = {{}}\nclass.Root.fields = ["L0<int> it"]')
    assert len(types.layouts()) == 22 and "only the first are listed" in types.notes[0]


def test_one_that_the_baseline_was_given_by_name_is_held_to_rules_and_picked_by_globs(cli, write):
    write(SLOT)
    cli(*CHECK, "--update")
    cli(*CHECK, "--update", "--type", "Slot<decimal>")
    assert cli(*CHECK, "--type", "Slot<*>").code == 0
    write(f'{SLOT}[expect."Slot<*>"]\nmax_size = 16')
    assert [each["type"] for each in cli(*CHECK, "--format", "json").json["failures"]] == ["Slot<decimal>"]


def test_a_glob_over_arguments_that_nothing_closes(cli, write):
    run = cli("check", write('[struct.Head]\n[struct."Slot<T>"]\n[expect."Slot<*>"]\nmax_size = 16'))
    assert "no type matches `Slot<*>` it is generic and nothing here closes it" in run.prose


def test_a_rule_on_source_says_which_forms_it_cannot_see(cli, write):
    inputs = write(DECLARATIONS, "a.cs"), "spec.toml"
    for pattern, is_said in (("Slot<*>", True), ("Slot", True), ("Slot<int>", False), ("Table", False)):
        write(f'[expect."{pattern}"]\nmax_size = 16')
        assert ("only a method's body closes" in cli("check", *inputs).err) == is_said


def test_the_generics_of_a_missing_assembly_are_skipped_and_kept(cli, compile_csharp, write):
    vendor = compile_csharp("public class Pool<T> { Node[] all; struct Node { T value; } }", "old/Vendor")
    app = compile_csharp("public struct Key { int a; } public class App { Pool<Key> pool; }", "old/App", [vendor])
    check = ("check", write(app.read_bytes(), "new/App.dll"), "--baseline", "layouts.toml")
    cli("check", app, *check[2:], "--update")
    for more in ([], ["--update"], []):
        assert cli(*check, *more).code == 0
    assert "(assembly Vendor was not found; supply it with --reference): Pool<Key>.Node" in cli(*check).err
    (difference,) = cli("diff", app, check[1], "--format", "json").json["differences"]
    assert (difference["name"], difference["status"]) == ("Pool<Key>+Node", "unknown")
    compile_csharp("public struct Key { int a; } public class App { }", "new/App")
    cli(*check, "--update")
    assert "Node" not in Path("layouts.toml").read_text()
