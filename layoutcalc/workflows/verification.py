"""Holds layoutcalc's answers for some inputs against a runtime that is installed here."""

from collections.abc import Sequence
from pathlib import Path
from shutil import which
from tempfile import TemporaryDirectory

from layoutcalc.crosscheck.dotnet import Toolchain, find_toolchain, installed_runtimes
from layoutcalc.crosscheck.live import Probe, Verified, judge, reflection_name
from layoutcalc.export.csharp import CSharpWriter
from layoutcalc.model.errors import InputError, NoLayout
from layoutcalc.model.layouts import Layout, TypeLayout
from layoutcalc.model.platforms import TARGETS, Platform
from layoutcalc.model.runtimes import RUNTIMES, Runtime
from layoutcalc.model.types import Array, Instance, Link, NamedType, Pointer, Primitive, TypeDef, TypeRef
from layoutcalc.sources.assembly.installed import dotnet_roots
from layoutcalc.sources.library import Library
from layoutcalc.workflows.choosing import Chooser
from layoutcalc.workflows.session import Choice, Job, Session

Request = tuple[Path | None, str]


def verify(session: Session, choice: Choice, dotnet_root: Path | None, references: Sequence[Path]) -> list[Verified]:
    roots = [dotnet_root.absolute(), *dotnet_roots()] if dotnet_root else dotnet_roots()
    search = [each if each.is_dir() else each.parent for each in references]
    verified = []
    for runtime, jobs in _jobs_by_runtime(session, choice, installed_runtimes(roots)).items():
        verified += _verify_on(session, jobs, find_toolchain(runtime, roots), search)
    probed = {each.result.platform.target.name for each in verified}
    if verified and (others := [name for name in choice.targets if name != "all" and name not in probed]):
        hint = "run it on that target, or name its installation with --dotnet-root"
        raise InputError.of(f"the installed runtime is for {', '.join(probed)}, not {', '.join(others)}", hint)
    return verified


def _jobs_by_runtime(session: Session, choice: Choice, installed: list[Runtime]) -> dict[Runtime, list[Job]]:
    """A runtime that was not asked for by name gives way to the newest that is installed."""
    by_runtime: dict[Runtime, list[Job]] = {}
    has_mono = which("mono") is not None
    for job in Chooser(session, choice).jobs():
        wanted = list(dict.fromkeys(platform.runtime for platform in job.platforms))
        if installed and (not choice.runtimes or "all" in choice.runtimes):
            usable = [each for each in wanted if each in installed or (has_mono and each is RUNTIMES["mono"])]
            if missing := [each for each in wanted if each not in usable]:
                names = ", ".join(dict.fromkeys(each.title if each.library_build else each.name for each in missing))
                session.note(f"not verified on {names}, for want of an installation that can be probed")
            wanted = usable or installed[:1]
        for runtime in wanted:
            by_runtime.setdefault(runtime, []).append(job)
    return by_runtime


def _verify_on(session: Session, jobs: Sequence[Job], toolchain: Toolchain, search: Sequence[Path]) -> list[Verified]:
    """An assembly is loaded from an inert copy. What has no file to load is first written as C# and compiled."""
    with TemporaryDirectory(prefix="layoutcalc-") as scratch:
        folder = Path(scratch)
        beside = [each.binary.parent for each in session.libraries if each.binary]
        other_frameworks = toolchain.library.parents[1].glob(f"*/{toolchain.library.name}")
        places = list(dict.fromkeys([*beside, *search, *other_frameworks]))
        probe = Probe(toolchain, folder, places, session.vector_width)
        if probe.target not in TARGETS:
            raise InputError.of(f"the installed runtime is for {probe.target}, which layoutcalc does not model")
        platform = Platform(TARGETS[probe.target], toolchain.runtime)
        asked: list[tuple[TypeLayout, Request | str]] = []
        for number, job in enumerate(jobs):
            results = session.run_on([job], platform)
            if job.library.binary is None and job.library.shares_names:
                session.note(f"{job.library.name} is compiled as layoutcalc read it; to verify that, name its .dll")
            namer = _Namer(job, platform, toolchain, folder / f"spec{number}.dll")
            asked += [
                (result, _other_vectors(result, probe, session) or namer.request(result.type)) for result in results
            ]
            probe.allow(namer.assemblies)
        answers = iter(probe.ask([request for _, request in asked if not isinstance(request, str)]))
    return [
        Verified(result, "not checked", [request]) if isinstance(request, str) else judge(result, next(answers))
        for result, request in asked
    ]


def _other_vectors(result: TypeLayout, probe: Probe, session: Session) -> str | None:
    """Why a type cannot be compared, on a processor that lacks the width that it was laid out for."""
    is_other = probe.vector_bytes != result.platform.vector_bytes(session.vector_width)
    if is_other and isinstance(result.managed, Layout) and result.managed.holds_simd_vector:
        return f"Vector<T> has {8 * probe.vector_bytes} bits on this machine; give that as --vector-width"
    return None


class _Namer:
    """Names types as the probe will find them."""

    def __init__(self, job: Job, platform: Platform, toolchain: Toolchain, output: Path) -> None:
        self._platform = platform
        self._output = output
        self._writer = None
        self.assemblies: set[Path] = set()
        """The files that its names refer to."""
        if job.library.binary is None:
            self._writer = CSharpWriter(job.types, platform)
            source = output.with_name(f"{job.source.path.stem}.cs")
            source.write_text(self._writer.write().text, encoding="utf-8")
            toolchain.compile(source, output)

    def request(self, type: NamedType) -> Request | str:
        """Or else the reason why the type cannot be asked for."""
        try:
            definition = (type.generic if isinstance(type, Instance) else type).find(self._platform)
            if self._writer and definition.module.ready_to_run and definition.base:
                return "the probe cannot compile a spec as ReadyToRun"
            name, assembly = self._name(type)
        except NoLayout as stop:
            return stop.failure.reason
        except KeyError:
            return (self._writer and self._writer.refused.get(definition)) or "it cannot be written as C#"
        if definition.module.in_catalogue:
            return None, f"{name}, {assembly}"
        return self._file(definition), name

    def _file(self, definition: TypeDef) -> Path:
        library = definition.library
        return library.path if isinstance(library, Library) and not self._writer else self._output

    def _name(self, type: TypeRef) -> tuple[str, str]:
        """A type's name and that of its assembly."""
        if isinstance(type, Primitive):
            return type.name, "mscorlib"
        if isinstance(type, Array | Pointer):
            name, assembly = self._name(type.element)
            return name + ("*" if isinstance(type, Pointer) else f"[{',' * (type.rank - 1)}]"), assembly
        if isinstance(type, Instance):
            name, assembly = self._name(type.generic)
            return f"{name}[{','.join('[{}, {}]'.format(*self._name(each)) for each in type.arguments)}]", assembly
        if not isinstance(type, Link | TypeDef):
            raise KeyError(type)
        definition = type.find(self._platform)
        if not definition.module.in_catalogue:
            self.assemblies.add(self._file(definition))
        if self._writer is None or definition.module.in_catalogue:
            return reflection_name(definition.name), definition.module.name
        arity = f"`{len(definition.parameters)}" if definition.parameters else ""
        return ".".join(self._writer.names[definition]).lstrip(".") + arity, self._output.stem
