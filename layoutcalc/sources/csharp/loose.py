"""C# files that are named without a project. Together they form one assembly."""

import os
import re
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from pathlib import Path

from layoutcalc.model.errors import InputError, Problem
from layoutcalc.model.frameworks import Framework
from layoutcalc.model.homes import Home
from layoutcalc.model.runtimes import DEFAULT_RUNTIME, RUNTIMES
from layoutcalc.sources import folders
from layoutcalc.sources.csharp.compilation import WITHOUT_MARSHALING, Compilation
from layoutcalc.sources.csharp.directives import Symbols, Truth
from layoutcalc.sources.csharp.files import read_source
from layoutcalc.sources.csharp.msbuild.frameworks import SDK_SYMBOL, has_field_keyword, symbols_of
from layoutcalc.sources.hosting import Evidence, home_of
from layoutcalc.sources.settings import Settings

_ASKS_FOR_FRAMEWORK = re.compile(rb"#[ \t]*(?:if|elif)\b[^\n]*\bNET")
_PROPERTY = re.compile(rb"(?m)^[ \t]*#:[ \t]*property[ \t]+(\w+)[ \t]*=(.*)")
_UNITY = re.compile(rb"using\s+Unity(?:Engine|Editor|\.)")
_OF_UNITY = ("UNITY_", "ENABLE_", "CSHARP_", "NET_")
_UNITY_LANGUAGE = "9"
_WITHOUT_A_FRAMEWORK = "net48"
"""What code for Mono is compiled for."""
_DEFINE_IT = "give --property DefineConstants=A,B"


class LooseFiles:
    def __init__(
        self,
        texts: Mapping[str, bytes],
        settings: Settings,
        note: Callable[[str], None],
        has_read: Callable[[Iterable[Path]], None],
    ) -> None:
        self._texts = texts
        self._first = Path(next(iter(texts)))
        self._given = _stated_properties(texts.values()) | settings.global_properties
        self._configuration = settings.configuration_or_default
        self._note = note
        self._has_read = has_read
        self._first_undefined = ""
        self._is_unitys = any(map(_UNITY.search, texts.values()))
        self._evidence = Evidence(name=self._given.get("assemblyname", self._first.stem))
        self._evidence.references = ["UnityEngine"] if self._is_unitys else []

    def compilations(self) -> list[Compilation]:
        """One, unless an `#if` asks for the target framework: then each runtime gets its own. Raises InputError."""
        if written := self._given.get("targetframework"):
            if (stated := Framework.parse(written)) is None:
                raise InputError.of(f"the target framework `{written}` is not known", "write one as net10.0")
            self._evidence.framework, self._evidence.target_platform = stated.name, stated.platform
            return [self._compilation(stated, home_of(self._evidence))]
        home = home_of(self._evidence) if self._is_unitys else Home()
        if not any(map(_ASKS_FOR_FRAMEWORK.search, self._texts.values())):
            return [self._compilation(_framework_of(DEFAULT_RUNTIME.name), home)]
        served: dict[Framework, set[str]] = {}
        for runtime in (DEFAULT_RUNTIME.name, *RUNTIMES):
            served.setdefault(_framework_of(runtime), set()).add(runtime)
        others = {framework: tuple(sorted(RUNTIMES.keys() - runtimes)) for framework, runtimes in served.items()}
        return [self._compilation(each, Home(runtimes=home.runtimes, other_builds=others[each])) for each in served]

    def _compilation(self, framework: Framework, home: Home) -> Compilation:
        stated = re.split(r"[;, ]|%3[Bb]", self._given.get("defineconstants", ""))
        defined = {"TRACE", re.sub(r"[-. ]", "_", self._configuration.upper()), *stated, *symbols_of(framework)}
        language = self._given.get("langversion", _UNITY_LANGUAGE if self._is_unitys else "14")
        return Compilation(
            path=self._first,
            evidence=self._evidence,
            files=dict.fromkeys(self._texts, True),
            symbols=Symbols(dict.fromkeys(defined, True), self._is_defined),
            generated=WITHOUT_MARSHALING if self._given.get("disableruntimemarshalling", "").lower() == "true" else "",
            is_loose=True,
            has_field_keyword=has_field_keyword(language, framework),
            class_library=framework.class_library,
            has_aspnet=any(b"Microsoft." in text for text in self._texts.values()),
            home=home,
            unnamed_part=self._unnamed_part,
        )

    def _is_defined(self, symbol: str) -> Truth:
        """For a symbol that nothing here defines."""
        if "defineconstants" in self._given or SDK_SYMBOL.fullmatch(symbol):
            return False
        if self._is_unitys and symbol.startswith(_OF_UNITY):
            return Problem("depends on Unity's settings", f"name the project that Unity writes, or {_DEFINE_IT}")
        self._first_undefined = self._first_undefined or symbol
        self._note(
            f"`#if` takes symbols such as {self._first_undefined} as not defined; name the project, or {_DEFINE_IT}"
        )
        return False

    def _unnamed_part(self, name: str) -> Problem | None:
        declares = re.compile(rb"partial\s+(?:record\s+)?(?:class|struct|record)\s+@?%b\b" % re.escape(name.encode()))
        for (project, path), text in self._rest_of_projects.items():
            if declares.search(text):
                return Problem(f"{path} may hold another part", f"name that file too, or {project}")
        return None

    @cached_property
    def _rest_of_projects(self) -> dict[tuple[Path, Path], bytes]:
        """The files that were not named, in the folders of the projects that the named ones lie in."""
        named = {os.path.realpath(each) for each in self._texts}
        projects = filter(None, map(folders.project_around, {Path(each).parent for each in self._texts}))
        pairs = [(project, path) for project in sorted(set(projects)) for path in folders.source_below(project.parent)]
        pairs = [(project, path) for project, path in pairs if os.path.realpath(path) not in named]
        self._has_read(path for _, path in pairs)
        return {pair: _text_if_readable(pair[1]) for pair in pairs}


def _stated_properties(texts: Iterable[bytes]) -> dict[str, str]:
    """A file-based app has its project's properties in `#:property` lines."""
    stated: dict[str, str] = {}
    for name, value in (each for text in texts if b"#:" in text for each in _PROPERTY.findall(text)):
        written = value.decode(errors="replace").strip()
        stated[name.decode().lower()] = re.sub(r"\$\((\w+)\)", lambda it: stated.get(it[1].lower(), ""), written)
    return stated


def _text_if_readable(path: Path) -> bytes:
    try:
        return read_source(str(path))
    except InputError:
        return b""


def _framework_of(runtime: str) -> Framework:
    found = Framework.parse(runtime.partition("-")[0]) or Framework.parse(_WITHOUT_A_FRAMEWORK)
    assert found
    return found
