"""Projects, solutions, folders and packages as input."""

import json
import shutil
import struct
import zipfile
import zlib
from pathlib import Path

import pytest

from tests.support import ROOT

NET10 = "<TargetFramework>net10.0</TargetFramework>"
BY_SYMBOL = "struct S { byte a;\n#if WIDE\nlong b;\n#endif\n} struct Plain { short a; }"
CHOSEN = "<DefineConstants>@(Chosen->WithMetadataValue('On', '1'))</DefineConstants>"


def project(properties=NET10, rest="", sdk="Microsoft.NET.Sdk"):
    return f'<Project Sdk="{sdk}">\n<PropertyGroup>{properties}</PropertyGroup>\n{rest}</Project>'


def items(text):
    return f"<ItemGroup>{text}</ItemGroup>"


@pytest.fixture
def show(cli):
    def run(*arguments, key="name", code=0):
        done = cli("show", *arguments, "--format", "json")
        assert done.code == code, done.err
        run.err, run.types = done.err, done.json["types"]
        return {each[key]: each["managed"].get("size") or each["managed"]["error"] for each in run.types}

    return run


def test_each_target_framework_is_a_build_of_its_own(show, write):
    write(project("<TargetFrameworks>netstandard2.0;net8.0;net10.0</TargetFrameworks>"), "src/A/A.csproj")
    write("struct S { byte a;\n#if NET10_0\nlong b;\n#elif NET\nshort b;\n#endif\n}", "src/A/S.cs")
    write("struct Stale { }", "src/A/obj/Stale.cs")
    for path in (".", "src/A", "src/A/A.csproj"):
        assert show(path, key="runtime") == {"net48": 1, "net8.0": 4, "net10.0": 16}
    assert show(".", "--runtime", "net9.0,net7.0", key="runtime") == {"net9.0": 4, "net7.0": 1}


@pytest.mark.parametrize(
    ("text", "platform"),
    [
        (project(f"{NET10}<PublishAot>true</PublishAot><RuntimeIdentifier>linux-arm64</RuntimeIdentifier>"),
         ("linux-arm64", "net10.0-aot")),
        (project("<TargetFramework>net9.0</TargetFramework>", sdk="Microsoft.NET.Sdk.BlazorWebAssembly"),
         ("browser-wasm", "net9.0")),
        (project("<TargetFramework>net8.0-windows</TargetFramework><PlatformTarget>x86</PlatformTarget>"),
         ("win-x86", "net8.0")),
        ('<Project><PropertyGroup><OutputType>Exe</OutputType><TargetFrameworkVersion>v4.7.2</TargetFrameworkVersion>'
         '</PropertyGroup><ItemGroup><Compile Include="S.cs" /></ItemGroup></Project>', ("win-x86", "net48")),
    ],
)  # fmt: skip
def test_the_project_decides_the_platform(show, write, text, platform):
    write("struct S { nint a; }", "S.cs")
    show(write(text, "A.csproj"))
    assert [(each["target"], each["runtime"]) for each in show.types] == [platform]


def test_a_project_as_unity_writes_it(show, write):
    write(f"{BY_SYMBOL} struct Spot {{ UnityEngine.Vector3 at; }}", "Assets/Scripts/S.cs")
    write("struct Unlisted { }", "Assets/Editor/Unlisted.cs")
    text = r"""<?xml version="1.0" encoding="utf-8"?>
    <Project ToolsVersion="4.0" xmlns="http://schemas.microsoft.com/developer/msbuild/2003">
      <PropertyGroup>
        <Configuration Condition=" '$(Configuration)' == '' ">Debug</Configuration>
        <Platform Condition=" '$(Platform)' == '' ">AnyCPU</Platform>
        <TargetFrameworkVersion>v4.7.1</TargetFrameworkVersion>
      </PropertyGroup>
      <PropertyGroup Condition=" '$(Configuration)|$(Platform)' == 'Debug|AnyCPU' ">
        <OutputPath>Temp\bin\Debug\</OutputPath><DefineConstants>UNITY_EDITOR;WIDE</DefineConstants>
      </PropertyGroup>
      <ItemGroup>
        <Compile Include="assets\scripts\s.cs" />
        <Reference Include="UnityEngine"><HintPath>C:\Unity\UnityEngine.dll</HintPath></Reference>
      </ItemGroup>
      <Import Project="$(MSBuildToolsPath)\Microsoft.CSharp.targets" />
    </Project>"""
    found = show(write(text, "Assembly-CSharp.csproj"))
    assert r"the assembly UnityEngine is not at C:\Unity\UnityEngine.dll" in found.pop("Spot")
    assert (found, show.types[0]["runtime"]) == ({"S": 16, "Plain": 2}, "mono")


@pytest.mark.parametrize(
    ("rest", "cause"),
    [
        ("<PropertyGroup Condition='$([System.DateTime]::Now.Year) > 2000'><DefineConstants>WIDE</DefineConstants>"
         "</PropertyGroup>", "`$([System.DateTime]::Now.Year)` in A.csproj, which cannot be evaluated"),
        ("<PropertyGroup Condition=\"'$(NoWarn)' != ''\"><DefineConstants>WIDE</DefineConstants></PropertyGroup>",
         "$(NoWarn), which the SDK sets"),
        ("<PropertyGroup Condition=\"'$(MSBuildNodeCount)' == '1'\"><DefineConstants>WIDE</DefineConstants>"
         "</PropertyGroup>", "$(MSBuildNodeCount), of the command that builds it"),
        ("<Import Project='../gone.props' />", "gone.props, which A.csproj imports and which is missing"),
        ("<Target Name='T' BeforeTargets='Build'><PropertyGroup><DefineConstants>$(DefineConstants);WIDE"
         "</DefineConstants></PropertyGroup></Target>", "the target T in A.csproj, which is not run"),
        ("<Target Name='U' Condition='$(Late) == 1'><PropertyGroup><DefineConstants>WIDE</DefineConstants>"
         "</PropertyGroup></Target><Target Name='T'><Exec Command='touch ran'><Output PropertyName='Late' /></Exec>"
         "</Target>", "the target U in A.csproj"),
    ],
)  # fmt: skip
def test_what_cannot_be_evaluated_costs_only_the_types_that_depend_on_it(show, write, rest, cause):
    write(BY_SYMBOL, "S.cs")
    found = show(write(project(rest=rest), "A.csproj"))
    assert found["Plain"] == 2
    assert f"S.cs:2: `#if WIDE` depends on {cause}" in found["S"]
    assert not Path("ran").exists()


def test_properties_and_configurations_are_msbuilds(show, write):
    write(BY_SYMBOL, "My%20Game/A/S.cs")
    wide = "<DefineConstants Condition=\"'$(Big)' == 'true' or $(Configuration) == Debug\">WIDE</DefineConstants>"
    write(
        f"<Project><PropertyGroup>{NET10}<Big>false</Big>{wide}</PropertyGroup></Project>",
        "My%20Game/Directory.Build.props",
    )
    path = write(project(""), "My%20Game/A/A.csproj")
    assert show(path)["S"] == 1
    assert show(path, "--property", "big=True")["S"] == show(path, "--configuration", "debug")["S"] == 16
    write("# all builds\n-p:Big=true", "My%20Game/Directory.Build.rsp")
    assert show(path)["S"] == 16


@pytest.mark.parametrize(
    ("properties", "rest"),
    [
        ("<DefineConstants>@(Symbol)</DefineConstants>", items('<Symbol Include="NARROW;WIDE" />')),
        (
            "<DefineConstants>@(S->WithMetadataValue('K', '1'), ',')</DefineConstants>",
            items('<S Include="WIDE" K="1" />'),
        ),
        (CHOSEN, items('<Offered Include="WIDE" On="1" /><Chosen Include="@(Offered)" />')),
        (CHOSEN, items('<Chosen Include="WIDE" />') + "<ItemDefinitionGroup><Chosen On='1' /></ItemDefinitionGroup>"),
        ("<DefineConstants Condition=\"Exists('S.cs;csc.rsp') and 0x10 == 16\">WIDE</DefineConstants>", ""),
        ("<CompilerResponseFile>csc.rsp</CompilerResponseFile>", ""),
        ("<Late>true</Late>", ""),
    ],
)
def test_symbols_reach_the_compiler_by_other_ways(show, write, properties, rest):
    write(BY_SYMBOL, "S.cs")
    write("-nowarn:1 -define:A,WIDE # -d:NOT", "csc.rsp")
    late = "<DefineConstants Condition=\"'$(Late)' == 'true' and '$(LangVersion)' == '14.0'\">WIDE</DefineConstants>"
    write(f"<Project><PropertyGroup>{late}</PropertyGroup></Project>", "Directory.Build.targets")
    assert show(write(project(NET10 + properties, rest), "A.csproj"))["S"] == 16


def test_a_file_in_another_letter_case_exists_only_for_some_builds(show, write):
    write(BY_SYMBOL, "S.cs")
    if Path("s.CS").exists():
        pytest.skip("this file system ignores letter case")
    wide = "<DefineConstants Condition=\"Exists('s.CS')\">WIDE</DefineConstants>"
    assert "exists only in another letter case" in show(write(project(NET10 + wide), "A.csproj"))["S"]


def test_metadata_decides_which_files_are_compiled(show, write):
    write("struct S { byte a; }", "S.cs")
    write("struct T { byte a; }", "T.cs")
    skipped = """<Compile Update="T.cs" Skip="1" /><Compile Remove="@(Compile->WithMetadataValue('Skip', '1'))" />"""
    assert show(write(project(rest=items(skipped)), "A.csproj")) == {"S": 1}
    matched = '<Drop Include="old/T.cs" /><Compile Remove="@(Drop)" MatchOnMetadata="Filename" />'
    assert "whether this file is compiled" in show(write(project(rest=items(matched)), "A.csproj"))["T"]


@pytest.mark.parametrize(
    ("own", "metadata", "given", "size"),
    [
        ("", "", "Big=true", 16),
        ("", "GlobalPropertiesToRemove='Other;big'", "Big=true", 1),
        ("", "", "RuntimeIdentifier=linux-x64", 1),
        ("<RuntimeIdentifiers>linux-x64;win-x64</RuntimeIdentifiers>", "", "RuntimeIdentifier=linux-x64", 16),
        ("<OutputType>Exe</OutputType>", "", "RuntimeIdentifier=linux-x64", 16),
    ],
)
def test_which_global_properties_reach_a_referenced_project(show, write, own, metadata, given, size):
    wide = "<DefineConstants Condition=\"'$(Big)$(RuntimeIdentifier)' != ''\">WIDE</DefineConstants>"
    write(project(NET10 + own + wide), "L/L.csproj")
    write(f"public {BY_SYMBOL}", "L/S.cs")
    write("struct User { S s; }", "A/User.cs")
    path = write(project(rest=items(f"<ProjectReference Include='../L/L.csproj' {metadata} />")), "A/A.csproj")
    assert show(path, "--property", given) == {"User": size}


def test_a_project_may_refuse_its_references_references(show, write):
    write(project(), "Far/Far.csproj")
    write("namespace Game { public struct Id { long a; } }", "Far/Id.cs")
    write(project(rest=items("<ProjectReference Include='../Far/Far.csproj' />")), "Near/Near.csproj")
    write("struct Id { byte a; } namespace Game { struct User { Id id; } }", "A/User.cs")
    path = write(project(rest=items("<ProjectReference Include='../Near/Near.csproj' />")), "A/A.csproj")
    assert show(path)["Game.User"] == 8
    assert show(path, "--property", "DisableTransitiveProjectReferences=true")["Game.User"] == 1


def test_a_target_may_turn_marshaling_off(show, write):
    write("struct S { bool a; }", "S.cs")
    late = "<PropertyGroup><DisableRuntimeMarshalling>true</DisableRuntimeMarshalling></PropertyGroup>"
    path = write(project(rest=f"<Target Name='T' BeforeTargets='GetAssemblyAttributes'>{late}</Target>"), "A.csproj")
    assert "depends on the target T" in show(path)["S"]


def test_a_response_file_may_add_a_part(show, write):
    write("partial struct S { byte a; }", "S.cs")
    write("/nowarn:1 /unsafe ../More.cs", "csc.rsp")
    path = write(project(f"{NET10}<CompilerResponseFile>csc.rsp</CompilerResponseFile>"), "A.csproj")
    assert "a response file that names source" in show(path)["S"]


def test_a_file_based_app_states_its_properties(show, cli, write):
    lines = "#:property DefineConstants=$(DefineConstants);WIDE\n#:property DisableRuntimeMarshalling = true\n"
    path = write(f"#!/usr/bin/env dotnet\n{lines}{BY_SYMBOL} struct B {{ bool a; }}", "app.cs")
    assert show(path)["S"] == 16
    assert "disables runtime marshalling" in cli("show", path, "--type", "B").out


def test_files_that_cannot_be_named_are_not_passed_over(show, cli, write):
    path = write(project(rest=items('<Compile Include="@(Mine->Reverse())" />')), "A.csproj")
    run = cli("show", path)
    assert (run.code, "which files are compiled depends on `@(Mine->Reverse())`" in run.err) == (2, True)
    write("struct S { byte a; }", "S.cs")
    assert show(path) == {"S": 1}
    assert "A.csproj may have more types" in show.err


def test_a_solution_chooses_projects_and_their_configurations(show, write):
    write(
        project(f"{NET10}<DefineConstants Condition=\"'$(Configuration)' == 'Big'\">WIDE</DefineConstants>"),
        "A/A.csproj",
    )
    write(BY_SYMBOL, "A/S.cs")
    write(project(), "Left/Left.csproj")
    write("struct Left { }", "Left/Left.cs")
    solution = """Microsoft Visual Studio Solution File, Format Version 12.00
    Project("{FAE04EC0}") = "A", "A\\A.csproj", "{1}"
    Project("{F2A71F9B}") = "F", "F\\F.fsproj", "{2}"
    \t{1}.Release|Any CPU.ActiveCfg = Big|Any CPU
    """
    slnx = '<Solution><Project Path="A/A.csproj"><BuildType Solution="Release|*" Project="Big" /></Project></Solution>'
    filtered = json.dumps({"solution": {"path": "All.sln", "projects": ["A\\A.csproj"]}})
    for path in (write(solution, "All.sln"), write(slnx, "All.slnx"), write(filtered, "Some.slnf"), "."):
        assert show(path) == {"S": 16, "Plain": 2}
    assert "F.fsproj is not a C# project" in show.err


def test_a_package_is_used_once_it_is_restored(show, write, compile_csharp):
    library = compile_csharp("namespace Vendor { public struct Thing { long a, b; } }", "cache/v/1.2.0/lib/net8.0/V")
    packages = '<PackageReference Include="Other" /><PackageReference Include="Vendor" Version="1.2.0" />'
    path = write(project(rest=items(packages)), "A/A.csproj")
    write("using Vendor; struct S { Thing t; } partial struct P { int a; }", "A/S.cs")
    found = show(path)
    assert "the package Vendor is not restored (one of 2 missing references); run `dotnet restore`" in found["S"]
    assert "may have a source generator" in found["P"]
    contents = {"type": "package", "compile": {"lib/net8.0/V.dll": {}}}
    assets = {
        "targets": {"net10.0": {"Vendor/1.2.0": contents, "Other/1.0.0": {"type": "package"}}},
        "libraries": {"Vendor/1.2.0": {"path": "v/1.2.0"}},
        "packageFolders": {str(library.parents[4]): {}},
    }
    write(json.dumps(assets), "A/obj/project.assets.json")
    assert show(path) == {"S": 16, "P": 4}
    write(project(rest=items(packages.replace("1.2.0", "2.0.0"))), "A/A.csproj")
    assert "not restored" in show(path)["S"]


def test_an_interface_of_microsofts_packages_needs_no_restore(show, write):
    write("using Microsoft.Extensions.Logging; struct S { ILogger<S> log; } struct E { EventId id; }", "S.cs")
    found = show(write(project(rest=items('<PackageReference Include="Microsoft.Extensions.Logging" />')), "A.csproj"))
    assert found["S"] == 8
    assert "Microsoft.Extensions.Logging is not restored" in found["E"]


@pytest.mark.parametrize(
    ("rest", "file", "cause"),
    [
        (items('<ProjectReference Include="../G/G.csproj" OutputItemType="Analyzer" />'), "G/G.cs",
         "the source generator in G.csproj may add to it"),
        (items('<PackageReference Include="Microsoft.AspNetCore.Components" />'), "A/S.razor",
         "another part from A/S.razor"),
        ("<Target Name='T'><Exec Command='gen' /></Target>" + items('<Compile Include="obj/Made.cs" />'), "other",
         "which files are compiled depends on the target T"),
    ],
)  # fmt: skip
def test_a_partial_type_that_the_build_may_add_to_is_refused(show, write, rest, file, cause):
    write(project(), "G/G.csproj")
    write("class G : IIncrementalGenerator { }", file)
    write("partial struct S { int a; } struct Whole { int a; }", "A/S.cs")
    found = show(write(project(rest=rest), "A/A.csproj"))
    assert found["Whole"] == 4
    assert cause in found["S"].replace("\\", "/")


def test_a_weaver_may_change_any_type(show, write):
    write("class S { int a; }", "S.cs")
    found = show(write(project(rest=items('<PackageReference Include="PropertyChanged.Fody" />')), "A.csproj"))
    assert "rewrites types during the build" in found["S"]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("A.csproj", "<Project>\n<PropertyGroup>\n</Project>", "A.csproj:3: is not well-formed XML"),
        ("A.csproj", project(""), "names no target framework"),
        ("A.csproj", project(rest=items('<Compile Include="Gone.cs" />')), "Gone.cs: is missing"),
        ("A.sln", "Project", "is not a Visual Studio solution"),
        ("A.slnx", '<Solution><Project Path="Gone.csproj" /></Solution>', "Gone.csproj: cannot be read"),
        ("A.props", "<Project />", "is part of a project"),
        ("A.fsproj", "<Project />", "not C#"),
        ("A.nupkg", "PK", "is not readable as a NuGet package"),
        ("tool", "\x7fELF" + "\0" * 80, "native"),
    ],
)
def test_bad_input_is_called_what_it_is(cli, write, name, text, message):
    run = cli("show", write(text, name))
    assert run.code == 2
    assert message in run.err


def test_no_output_replaces_a_file_that_was_read(cli, tmp_path):
    copy = shutil.copytree(ROOT / "tests/traps", tmp_path / "traps")
    for name in ("App/Names.cs", "Core/Core.cs", "Core/Core.csproj", "build/symbols.props", "Directory.Build.targets"):
        before = (copy / name).read_bytes()
        run = cli("export", copy / "App", "--type", "Derived", "--to", "csharp", "--output", copy / name)
        assert (run.code, (copy / name).read_bytes()) == (2, before)
        assert "is one of the command's inputs" in run.err


@pytest.fixture
def assembly(recordings):
    return (recordings / "reports/46_gpu_buffer.dll").read_bytes()


def test_build_output_is_found_below_a_folder(show, write, assembly):
    write(assembly, "bin/Release/net10.0/Game.dll")
    write(b"MZ damaged", "bin/Debug/net10.0/Game.dll")
    write(b"MZ damaged", "bin/Release/net10.0/ref/Game.dll")
    assert show("bin") == show(".") == show("bin/Release/net10.0/Game.dll") != {}


def test_a_package_gives_the_assemblies_that_run(show, write, assembly):
    expected = show(write(assembly, "Game.dll"))
    with zipfile.ZipFile("Game.1.0.0.nupkg", "w") as package:
        package.writestr("lib/net10.0/Game.dll", assembly)
        package.writestr("ref/net10.0/Game.dll", b"never read")
    assert show("Game.1.0.0.nupkg") == expected


def test_a_single_file_app_gives_its_own_assemblies(show, write, assembly):
    expected = show(write(assembly, "Game.dll"), "--target", "linux-arm64", "--runtime", "net8.0")
    mark = bytes.fromhex("8b1202b96a612038727b930214d7a03213f5b9e6efae3318ee3b2dce24b36aae")
    packed, deps = (
        zlib.compress(assembly, wbits=-15),
        b'{"runtimeTarget": {"name": ".NETCoreApp,Version=v8.0/linux-arm64"}}',
    )
    manifest = struct.pack("<IIi", 6, 0, 2) + b"\2id" + bytes(40)
    manifest += struct.pack("<QQQB", 44, len(assembly), len(packed), 1) + b"\x08Game.dll"
    manifest += struct.pack("<QQQB", 44 + len(packed), len(deps), 0, 3) + b"\x0eGame.deps.json"
    app = b"\x7fELF" + struct.pack("<Q", 44 + len(packed) + len(deps)) + mark + packed + deps + manifest
    assert show(write(app, "game")) == expected
    assert (show.types[0]["target"], show.types[0]["runtime"]) == ("linux-arm64", "net8.0")
