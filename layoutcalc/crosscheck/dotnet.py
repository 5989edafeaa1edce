"""Compiles and runs C# on an installed runtime. It calls the compiler directly, so it needs no NuGet and no network."""

import json
import os
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct

from layoutcalc.model.errors import InputError
from layoutcalc.model.runtimes import RUNTIMES, Runtime
from layoutcalc.sources.assembly.installed import newest

_INSTALL = "install the .NET SDK, and put `dotnet` on PATH or set DOTNET_ROOT"
_OVERRIDES = ("DOTNET_ROLL_FORWARD", "DOTNET_STARTUP_HOOKS", "DOTNET_ADDITIONAL_DEPS", "MONO_PATH")
"""Variables that would start another runtime than the one named, or load other code into it."""
_MONO_LIBRARY = ("mscorlib", "System", "System.Core", "System.Numerics", "System.Drawing", "System.Net.Http")


class Toolchain(Struct):
    """A C# compiler, and one runtime for what it builds."""

    runtime: Runtime
    compiler: Sequence[str | Path]
    launcher: Sequence[str | Path]
    library: Path

    def compile(self, source: Path, output: Path, is_program: bool = False, references: Sequence[Path] = ()) -> None:
        if self.runtime.engine == "mono":
            framework = [self.library / f"{name}.dll" for name in _MONO_LIBRARY]
        else:
            patterns = ("System*.dll", "Microsoft.Win32.*.dll")
            framework = [each for glob in patterns for each in self.library.glob(glob) if ".Native." not in each.name]
        flags = ["-nologo", "-unsafe", "-optimize", "-deterministic", "-warn:0", "-utf8output", "-codepage:65001"]
        flags += [f"-t:{'exe' if is_program else 'library'}", f'-out:"{output}"', f'"{source}"']
        arguments = output.with_suffix(".rsp")
        arguments.write_text(
            "\n".join([*flags, *(f'-r:"{each}"' for each in (*framework, *references))]), encoding="utf-8"
        )
        done = _run([*self.compiler, f"@{arguments}"])
        if done.returncode:
            first = (done.stdout + done.stderr).strip().partition("\n")[0]
            raise InputError.of(f"the C# compiler refused {source.name}: {first.rpartition('): ')[2]}")
        if is_program:
            wanted = {"name": "Microsoft.NETCore.App", "version": self.library.name}
            settings = {"System.Globalization.Invariant": True, "System.GC.Concurrent": False}
            options = {"runtimeOptions": {"framework": wanted, "rollForward": "Disable", "configProperties": settings}}
            output.with_suffix(".runtimeconfig.json").write_text(json.dumps(options))

    def run(
        self, program: Path, *arguments: str | Path, vector_width: int | None = None
    ) -> subprocess.CompletedProcess[str]:
        settings = {"DOTNET_MaxVectorTBitWidth": str(vector_width or self.runtime.usual_vector)}
        return _run([*self.launcher, program.name, *arguments], program.parent, settings)


def installed_runtimes(roots: Sequence[Path]) -> list[Runtime]:
    """Newest first."""
    return [runtime for runtime in RUNTIMES.values() if runtime.shared_framework and _library(runtime, roots)]


def find_toolchain(runtime: Runtime, roots: Sequence[Path]) -> Toolchain:
    if runtime.library_build:
        raise InputError.of(f"the probe does not run on {runtime.title}", "choose another --runtime or --target")
    compilers = [(sdk, root) for root in roots for sdk in root.glob("sdk/*") if (sdk / "Roslyn/bincore").is_dir()]
    sdk = newest(each for each, _ in compilers)
    if sdk is None:
        raise InputError.of("no .NET SDK was found", _INSTALL)
    compiler: list[str | Path] = [dict(compilers)[sdk] / "dotnet", "exec", sdk / "Roslyn/bincore/csc.dll"]
    if runtime.engine == "mono":
        if mono := shutil.which("mono"):
            return Toolchain(runtime, compiler, [mono], Path(mono).resolve().parent.parent / "lib/mono/4.5")
        raise InputError.of("Mono was not found", "install it, and put `mono` on PATH")
    if runtime.shared_framework is None:
        raise InputError.of(f"the probe does not run on {runtime.title}", "choose another --runtime")
    if library := _library(runtime, roots):
        return Toolchain(runtime, compiler, [library.parents[2] / "dotnet"], library)
    others = ", ".join(each.name for each in installed_runtimes(roots)) or "none"
    raise InputError.of(f"{runtime.title} is not installed", f"install it, or use --runtime; installed: {others}")


def _library(runtime: Runtime, roots: Sequence[Path]) -> Path | None:
    found = (newest(root.glob(f"shared/Microsoft.NETCore.App/{runtime.shared_framework}.*")) for root in roots)
    return next(filter(None, found), None)


def _run(
    command: Sequence[str | Path], folder: Path | None = None, settings: dict[str, str] | None = None
) -> subprocess.CompletedProcess[str]:
    environment = {name: value for name, value in os.environ.items() if not name.upper().startswith(_OVERRIDES)}
    environment |= {"DOTNET_SYSTEM_GLOBALIZATION_INVARIANT": "1", "DOTNET_EnableDiagnostics": "0", **(settings or {})}
    try:
        return subprocess.run(
            command,
            cwd=folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
        )
    except OSError as error:
        raise InputError.of(f"{command[0]} cannot be run: {error.strerror}", _INSTALL) from None
