"""The one place that decides, from all the evidence, which platform a file runs on."""

from collections.abc import Collection, Sequence
from pathlib import Path

from msgspec import Struct

from layoutcalc.model.homes import Home
from layoutcalc.model.runtimes import nearest_runtime


class Evidence(Struct, kw_only=True):
    """What an assembly or a project says of where it runs."""

    name: str
    folder: Path | None = None
    """Where a built assembly lies, beside any runtimeconfig.json."""
    framework: str | None = None
    """Such as `net8.0`, `net472` or `netstandard2.0`."""
    target_platform: str = ""
    """Such as `Windows7.0` or `iOS18.0`."""
    references: Collection[str] = ()
    """The names of the assemblies or packages that it uses."""
    processor: str | None = None
    """`x86`, `x64`, `arm` or `arm64`, if it runs on no other."""
    prefers_32_bit: bool = False
    runtime_identifier: str | None = None
    """That of a ReadyToRun image, or of a project that names one."""
    is_aot: bool = False
    is_core_library: bool = False
    stack_reserve: int | None = None
    """What a program's header asks for its threads."""
    other_builds: Sequence[str] = ()
    """A project's other target frameworks."""


def home_of(evidence: Evidence) -> Home:
    framework = evidence.framework
    if framework is None or framework.startswith("netstandard"):
        return Home()
    nearest = nearest_runtime(framework).name
    notes = (f"{framework} is not modelled; using the nearest that is, {nearest}",) if nearest != framework else ()
    others = {nearest_runtime(each).name for each in evidence.other_builds} - {nearest}
    return Home(runtimes=(nearest,), other_builds=tuple(sorted(others)), notes=notes)
