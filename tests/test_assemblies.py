import random
import shutil

import pytest

import layoutcalc
from layoutcalc import Failure, InputError
from layoutcalc.layout.calculator import Calculator
from layoutcalc.model.platforms import choose_platforms
from layoutcalc.model.types import Link, parts
from layoutcalc.sources.assembly.signatures import SignatureReader
from layoutcalc.sources.framework.catalogue import catalogue
from tests.support import offsets

DEPENDENCY = "namespace Geo { public struct Point { public int X, Y; } public class Shape { public byte Kind; } }"
USER = """
public struct Line { public Geo.Point A, B; }
public class Circle : Geo.Shape { public long Radius; }
public class Canvas { public Geo.Shape Selected; }
public struct Alone { public int Value; }
"""


@pytest.fixture
def apart(compile_csharp):
    """An assembly, and its dependency in another folder."""
    dependency = compile_csharp(DEPENDENCY, "lib/Geo")
    return compile_csharp(USER, "app/User", [dependency]), dependency


def sizes(*inputs, **options):
    results = layoutcalc.load(*inputs, **options).layouts(target="linux-x64")
    return {each.name: each.managed if isinstance(each.managed, Failure) else each.managed.size for each in results}


def test_a_missing_assembly_makes_only_its_dependents_unknown(apart):
    found = sizes(apart[0])
    assert (found["Alone"], found["Canvas"]) == (4, 8)
    for name in ("Line", "Circle"):
        assert "assembly Geo" in found[name].reason and "--reference" in found[name].reason


def test_a_dependency_is_found_given_referenced_or_beside(apart):
    user, dependency = apart
    assert sizes(user, dependency)["Line"] == sizes(user, references=[dependency.parent])["Line"] == 16
    shutil.copy(dependency, user.parent / "GEO.DLL")
    assert sizes(user)["Line"] == 16


def test_forwarders_are_followed(apart, compile_csharp):
    moved = compile_csharp(DEPENDENCY.replace("int X", "long X"), "app/Moved")
    compile_csharp("[assembly: System.Runtime.CompilerServices.TypeForwardedTo(typeof(Geo.Point))]", "app/Geo", [moved])
    assert sizes(apart[0])["Line"] == 32


def test_no_layout_is_taken_from_a_reference_assembly(cli, apart, compile_csharp):
    fake = compile_csharp("[assembly: System.Runtime.CompilerServices.ReferenceAssembly]" + DEPENDENCY, "app/Geo")
    assert "is a reference assembly" in sizes(apart[0])["Line"].reason
    assert "is a reference assembly" in cli("show", fake).err


@pytest.mark.parametrize(
    ("framework", "runtime", "is_noted"),
    [
        (".NETCoreApp,Version=v8.0", "net8.0", False),
        (".NETCoreApp,Version=v7.0", "net7.0", False),
        (".NETCoreApp,Version=v3.1", "net5.0", True),
        (".NETFramework,Version=v4.7.2", "net48", False),
        (".NETStandard,Version=v2.0", "net10.0", False),
    ],
)
def test_the_target_framework_picks_the_runtime(cli, compile_csharp, framework, runtime, is_noted):
    library = compile_csharp(f'[assembly: System.Runtime.Versioning.TargetFramework("{framework}")] struct S {{ }}')
    run = cli("show", library, "--target", "win-x64", "--format", "json")
    assert run.json["types"][0]["runtime"] == runtime
    assert (f"is not modelled; using the nearest that is, {runtime}" in run.err) == is_noted


def test_every_kind_of_signature_is_read(compile_csharp):
    library = compile_csharp("""
        unsafe ref struct All { volatile int a; int[,] b; void** c; delegate*<int, void> d; ref readonly long e;
            fixed char f[3]; System.Collections.Generic.Dictionary<int, string>.Enumerator g; }""")
    names = [slot.type_name for slot in layoutcalc.load(library).layout("All").managed.fields]
    assert names == [
        *("int", "int[,]", "void**", "delegate*<int, void>", "ref long", "fixed char[3]"),
        "Dictionary<int, string>.Enumerator",
    ]


@pytest.mark.parametrize(
    ("data", "fault"),
    [
        (b"\x01", "uses void as a value"),
        (b"\x1d\x01", "uses void as a value"),
        (b"\x15\x12\x04\x01\x01", "uses void as a value"),
        (b"\x15\x12\x04\x00", "is malformed"),
        (b"\x15\x08\x04\x01\x08", "is malformed"),
        (b"\x13\x01", "is malformed"),
        (b"\x1e\x00", "is malformed"),
        (b"\x1d" * 65 + b"\x08", "past the limit"),
        (b"\x15\x12\x04\x87\xcf" + b"\x08" * 1999, "past the limit"),
        (b"\x1d" * 64 + b"\x08", None),
        (b"\x15\x12\x04\x87\xce" + b"\x08" * 1998, None),
        (b"\x0f\x1f\x04\x01", None),
    ],
    ids=lambda value: value[:6].hex() if isinstance(value, bytes) else None,
)
def test_a_signature_is_held_to_its_grammar_and_limits(data, fault):
    link = Link("Some", None)
    reader = SignatureReader(data, 1, False, lambda *_: link, link)
    if fault:
        with pytest.raises(ValueError, match=fault):
            reader.type()
    else:
        assert parts(reader.type())


def test_text_shows_names_as_csharp_does_and_json_as_metadata_does(cli, recordings):
    library = recordings / "reports/14_datetime_reorders.dll"
    assert "ushort Venue" in cli("show", library).out
    assert "k__BackingField" not in cli("show", library).out
    assert "<Venue>k__BackingField" in cli("show", library, "--format", "json").out


def test_a_generic_of_an_assembly_or_the_framework_can_be_closed(recordings):
    types = layoutcalc.load(recordings / "reports/42_loh_dictionary.dll")
    assert offsets(types.layout("BucketItem<byte, Guid>").managed) == [0, 4, 8, 12]
    assert types.layout("Dictionary<int, Guid>", target="win-x86").managed.heap_size == 44


def test_unknown_layout_flags_are_refused(write, recordings):
    data = (recordings / "reports/02_char_ansi_default.dll").read_bytes()
    sequential_struct = (0x100109).to_bytes(4, "little")
    assert data.count(sequential_struct) == 1
    patched = write(data.replace(sequential_struct, (0x100119).to_bytes(4, "little")), "Future.dll")
    assert "layout flags" in sizes(patched)["Case02.Glyph"].reason


def test_native_files_are_passed_over_in_a_folder_and_refused_by_name(cli, write, recordings):
    write((recordings / "reports/00_textbook.dll").read_bytes(), "bin/Game.dll")
    native = write(b"\x7fELF" + bytes(100), "bin/native.dll")
    assert (cli("show", "bin").code, cli("show", "bin").err) == (0, "")
    assert cli("show", native).err == f"{native}: is native code, not a .NET assembly\n"


@pytest.mark.parametrize("length", [0, 1, 70, 600, 2000, 4000])
def test_a_file_cut_short_gets_one_line(cli, write, recordings, length):
    run = cli("show", write((recordings / "reports/00_textbook.dll").read_bytes()[:length], "Game.dll"))
    assert (run.code, len(run.err.splitlines())) == (2, 1)
    assert run.err.startswith("Game.dll: is not a readable .NET assembly")


@pytest.mark.parametrize(
    "name", ["reports/34_base_gap_reuse", "reports/37_fixed_nonblittable", "reports/47_ref_struct"]
)
def test_fuzzed_assemblies_give_results_or_an_input_error(write, recordings, name):
    original, draw, outcomes = (recordings / f"{name}.dll").read_bytes(), random.Random(name), set()
    start = original.index(b"BSJB")
    for _ in range(400):
        data = bytearray(original)
        for _ in range(draw.randint(1, 6)):
            data[draw.randrange(start if draw.random() < 0.9 else 0, start + 1200)] = draw.choice(
                [0, 1, 255, *range(40)]
            )
        try:
            outcomes.add(bool(layoutcalc.load(write(bytes(data), "fuzzed.dll")).layouts(target="win-x64")))
        except InputError:
            outcomes.add(None)
    assert {True, None} <= outcomes


@pytest.mark.parametrize("broken", ["definitions.DefinitionReader.read", "written.SourceFacts.generator_of"])
@pytest.mark.parametrize("options", [["report"], ["show", "--optimize"], ["report", "--exclude", "Sound.Left"]])
def test_damage_that_is_met_late_leaves_the_other_inputs_whole(cli, write, recordings, monkeypatch, broken, options):
    def damaged(*_):
        raise IndexError

    spec = write('[struct."Sound.Kept"]\nfields = ["byte a", "long b", "byte c"]\n[struct."Sound.Left"]')
    monkeypatch.setattr(f"layoutcalc.sources.assembly.{broken}", damaged)
    run = cli(*options, recordings / "random-2/basics.dll", spec, "--format", "json")
    assert run.code == 2 and "basics.dll: is not a readable .NET assembly" in run.err
    assert "Sound.Kept" in [each["name"] for each in run.json["types"]]


@pytest.mark.parametrize("platform", choose_platforms(["win-x86", "win-x64", "linux-x64"], ["all"]), ids=str)
def test_the_common_framework_types_are_known_everywhere(platform):
    names = ["Guid", "DateTimeOffset", "decimal", "Exception", "List<int>", "Stream", "Vector3", "CancellationToken"]
    results = layoutcalc.load().layouts(names, target=platform.target.name, runtime=platform.runtime.name)
    assert [each.name for each in results if isinstance(each.managed, Failure)] == []


def test_the_catalogue_matches_the_installed_framework(dotnet):
    compared = 0
    for real in layoutcalc.load(dotnet.library).layouts():
        shipped = catalogue().definition(real.name, real.platform)
        if shipped and shipped.is_value_type and shipped.module.name == real.definition.module.name:
            ours = Calculator(real.platform).lay_out(shipped).managed
            assert (ours.size, offsets(ours)) == (real.managed.size, offsets(real.managed)), real.name
            compared += 1
    assert compared > 900
