"""Which platform a file is laid out for."""

import json

import pytest

import layoutcalc
from layoutcalc import InputError
from layoutcalc.model.homes import platforms_for
from layoutcalc.model.platforms import TARGETS
from layoutcalc.sources.hosting import Evidence, home_of
from tests.support import on_linux_x64

pytestmark = on_linux_x64
DYNAMIC_CODE = "System.Runtime.CompilerServices.RuntimeFeature.IsDynamicCodeSupported"
BLAZOR = ["Microsoft.AspNetCore.Components.WebAssembly"]


def chosen(targets="", runtimes="", name="Lib", **evidence):
    found = platforms_for(home_of(Evidence(name=name, **evidence)), targets.split(), runtimes.split())
    return ", ".join(map(str, found.platforms)), " ".join(found.notes)


def config(version, name="Microsoft.NETCore.App", **properties):
    return json.dumps(
        {"runtimeOptions": {"framework": {"name": name, "version": version}, "configProperties": properties}}
    )


@pytest.mark.parametrize(
    ("evidence", "platforms", "note"),
    [
        ({"framework": "net7.0"}, "linux-x64 net7.0", ""),
        ({"framework": "netcoreapp3.1"}, "linux-x64 net5.0", "netcoreapp3.1 is not modelled"),
        ({"framework": "netstandard2.0"}, "linux-x64 net10.0", ".NET Standard"),
        ({"framework": "net472"}, "win-x64 net48", "does not run on this machine"),
        ({"framework": "net48", "references": ["UnityEngine.CoreModule"]}, "linux-x64 mono", "Unity"),
        ({"framework": "net8.0", "references": ["UnityEngine"]}, "linux-x64 net8.0", ""),
        ({"framework": "netstandard2.0", "references": ["Unity.Container"]}, "linux-x64 net10.0", ".NET Standard"),
        ({"framework": "net9.0", "references": BLAZOR}, "browser-wasm net9.0", "WebAssembly"),
        ({"framework": "net6.0", "references": BLAZOR}, "browser-wasm net8.0", "not modelled"),
        ({"framework": "net9.0", "references": [f"{BLAZOR[0]}.Server"]}, "linux-x64 net9.0", ""),
        ({"framework": "net9.0", "target_platform": "iOS18.0", "is_aot": True}, "ios-arm64 net9.0", "modelled"),
        ({"framework": "net9.0", "target_platform": "Android35.0"}, "android-arm64 net9.0", "modelled"),
        ({"framework": "net48", "references": ["Mono.Android"]}, "android-arm64 mono", "Xamarin"),
        ({"framework": "net8.0", "target_platform": "Windows7.0"}, "win-x64 net8.0", "Windows"),
        ({"framework": "net8.0", "processor": "x86"}, "win-x86 net8.0", "32-bit"),
        ({"framework": "net8.0", "processor": "x64"}, "linux-x64 net8.0", ""),
        ({"framework": "net48", "prefers_32_bit": True}, "win-x86 net48", "32-bit"),
        ({"framework": "net8.0", "prefers_32_bit": True}, "linux-x64 net8.0", ""),
        ({"framework": "net8.0", "runtime_identifier": "osx-arm64"}, "osx-arm64 net8.0", "osx-arm64"),
        ({"framework": "net8.0", "is_aot": True}, "linux-x64 net10.0-aot", "the nearest"),
        ({"framework": "netstandard2.0", "other_builds": ["net8.0"]}, "win-x64 net48", ".NET Standard"),
        ({"framework": "netstandard2.1", "other_builds": ["net5.0"]}, "linux-x64 mono", ".NET Standard"),
    ],
)
def test_the_evidence_decides_and_says_why(evidence, platforms, note):
    found, notes = chosen(**evidence)
    assert found == platforms
    assert note in notes if note else notes == ""


@pytest.mark.parametrize(
    ("evidence", "targets"),
    [
        ({"processor": "x86"}, "win-x86"),
        ({"processor": "x64"}, "win-x64 linux-x64 osx-x64"),
        ({"processor": "arm64", "target_platform": "windows"}, "win-arm64"),
        ({"references": BLAZOR}, "browser-wasm"),
        ({"runtime_identifier": "win-x64"}, " ".join(name for name, each in TARGETS.items() if each.in_all)),
    ],
)
def test_all_means_all_that_it_can_run_on(evidence, targets):
    assert chosen("all", framework="net8.0", **evidence)[0] == ", ".join(f"{each} net8.0" for each in targets.split())


def test_what_the_user_names_comes_first():
    assert chosen("linux-x64", framework="net8.0", processor="x86") == (
        "linux-x64 net8.0",
        "32-bit code runs on win-x86, not linux-x64",
    )
    assert chosen(runtimes="mono", framework="net48", prefers_32_bit=True)[0] == "linux-x64 mono"


def test_a_phone_whose_runtime_is_not_known_is_refused():
    with pytest.raises(InputError, match="not established"):
        chosen(framework="net11.0", target_platform="Android36.0")


def test_each_runtime_takes_the_build_that_it_would_load():
    builds = ["netstandard2.0", "net6.0", "net9.0"]
    served = {
        build: chosen("win-x64", "all", framework=build, other_builds=[each for each in builds if each != build])[0]
        for build in builds
    }
    assert {build: each.replace("win-x64 ", "") for build, each in served.items()} == {
        "netstandard2.0": "net48, mono",
        "net6.0": "net8.0, net6.0",
        "net9.0": "net11.0, net10.0, net9.0",
    }


@pytest.mark.parametrize(
    ("configs", "framework", "platform", "note"),
    [
        ({"App": config("9.0.0")}, "net6.0", "linux-x64 net9.0", "runtimeconfig.json"),
        ({"App": "\ufeff// ours\r\n" + config("9.0.0")}, "netstandard2.0", "linux-x64 net9.0", "runtimeconfig.json"),
        ({"App": config("9.0.0")}, "net472", "linux-x64 net9.0", "runtimeconfig.json"),
        ({"App": config("8.0.0")}, "net9.0", "linux-x64 net9.0", ""),
        ({"App": config("9.0.0"), "Tool": config("8.0.0")}, "net6.0", "linux-x64 net9.0", "differ in their runtimes"),
        ({"App": config("9.0.0"), "Lib": config("8.0.0")}, "net8.0", "linux-x64 net8.0", ""),
        ({"App": config("8.0.0", "Microsoft.WindowsDesktop.App")}, "net8.0", "win-x64 net8.0", "Windows"),
        ({"App": config("10.0.0", **{DYNAMIC_CODE: False})}, "net8.0", "linux-x64 net10.0-aot", "Native AOT"),
        ({"App": "{"}, "net8.0", "linux-x64 net8.0", "names no runtime"),
        ({"App": '{"runtimeOptions": {"framework": 1}}'}, "net8.0", "linux-x64 net8.0", "names no runtime"),
    ],
)
def test_a_library_runs_on_its_apps_runtime(write, tmp_path, configs, framework, platform, note):
    for name, text in configs.items():
        write(text, f"{name}.runtimeconfig.json")
    found, notes = chosen(framework=framework, folder=tmp_path)
    assert found == platform
    assert note in notes if note else notes == ""


def test_a_library_in_a_unity_player_runs_on_mono(write, tmp_path):
    write("", "UnityEngine.CoreModule.dll")
    assert chosen(framework="netstandard2.0", folder=tmp_path)[0] == "linux-x64 mono"


def test_a_library_runs_where_its_app_does(compile_csharp, write):
    host = compile_csharp("public class Host { }", f"packages/{BLAZOR[0]}")
    compile_csharp("class Shell { Host host; }", "bin/App", [host])
    write(config("10.0.0"), "bin/App.runtimeconfig.json")
    library = compile_csharp("struct Hit { byte kind; object target; byte flags; }", "bin/Lib")
    result = layoutcalc.load(library).layout("Hit")
    assert (str(result.platform), result.managed.size) == ("browser-wasm net10.0", 12)


def test_only_net_framework_heeds_a_programs_stack_reserve():
    home = home_of(Evidence(name="App", framework="net48", stack_reserve=4 << 20))
    assert [home.stack_bytes(each) for each in platforms_for(home, ["win-x64"], ["net48", "net8.0"]).platforms] == [
        4 << 20,
        None,
    ]


def test_one_platforms_core_library_never_sizes_anothers_types(dotnet):
    include = json.dumps(str(dotnet.library / "System.Private.CoreLib.dll"))
    types = layoutcalc.loads(f'include = [{include}]\n[struct.Job]\nfields = ["int id", "CLong n"]')
    assert [each.managed.size for each in types.layouts("Job", target="linux-x64,win-x64")] == [16, 8]
    assert types.layout("System.Runtime.InteropServices.NFloat", target="win-x86").managed.size == 4
    assert types.layout("Dictionary<int, int>", target="win-x86").managed.heap_size == 44


@pytest.mark.parametrize(
    ("files", "platform", "note"),
    [
        (
            {
                "App.runtimeconfig.json": config("9.0.0"),
                "App.deps.json": '{"runtimeTarget": {"name": ".NETCoreApp,Version=v9.0/win-x86"}}',
            },
            "win-x86 net9.0",
            "win-x86",
        ),
        (
            {"App.runtimeconfig.json": '{"runtimeOptions": {"tfm": "net8.0", "rollForward": "LatestMajor"}}'},
            "linux-x64 net8.0",
            "rolls forward",
        ),
        ({"blazor.webassembly.js": ""}, "browser-wasm net10.0", "WebAssembly"),
        ({"UnityEngine.UI.dll": ""}, "linux-x64 mono", "Unity"),
    ],
)
def test_the_files_beside_a_library_tell_where_it_runs(write, tmp_path, files, platform, note):
    for name, text in files.items():
        write(text, name)
    found, notes = chosen(framework="netstandard2.0", folder=tmp_path)
    assert found == platform and note in notes


def test_a_moniker_with_a_system_asks_for_that_system(cli, write):
    runs = [
        ("--runtime", "net8.0-windows", write("[struct.P]")),
        [write('runtimes = "net8.0-windows"\n[struct.P]', "w.toml")],
    ]
    assert all(cli("show", *each).out.startswith("struct P on win-") for each in runs)
