"""C# files that are named without a project. Together they form one assembly."""

import re
from collections.abc import Sequence
from pathlib import Path

from layoutcalc.model.errors import InputError
from layoutcalc.model.homes import Home
from layoutcalc.model.runtimes import DEFAULT_RUNTIME, RUNTIMES
from layoutcalc.sources.csharp.compilation import Compilation
from layoutcalc.sources.csharp.directives import Symbols
from layoutcalc.sources.csharp.files import read_source
from layoutcalc.sources.csharp.msbuild.frameworks import Framework
from layoutcalc.sources.hosting import Evidence, home_of
from layoutcalc.sources.settings import Settings

_ASKS_FOR_FRAMEWORK = re.compile(rb"#[ \t]*(?:if|elif)\b[^\n]*\bNET")
_UNITY = re.compile(rb"using\s+Unity(?:Engine|Editor|\.)")
_WITHOUT_A_FRAMEWORK = "net48"
"""What code for Mono is compiled for."""


def loose_compilations(paths: Sequence[Path], settings: Settings) -> list[Compilation]:
    """One, unless an `#if` asks for the target framework: then each runtime gets its own. Raises InputError."""
    given, configuration = settings.global_properties, settings.configuration_or_default
    texts = [read_source(str(path)) for path in paths]
    words = {
        "TRACE",
        re.sub(r"[-. ]", "_", configuration.upper()),
        *re.split(r"[;, ]|%3[Bb]", given.get("defineconstants", "")),
    }
    evidence = Evidence(name=given.get("assemblyname", paths[0].stem), framework=given.get("targetframework"))
    evidence.references = ["UnityEngine"] if any(map(_UNITY.search, texts)) else []

    def compilation(framework: Framework, home: Home) -> Compilation:
        symbols = Symbols(dict.fromkeys(words | framework.symbols(), True))
        files = {str(path): True for path in paths}
        made = Compilation(path=paths[0], evidence=evidence, files=files, symbols=symbols, is_loose=True, home=home)
        made.class_library, made.has_aspnet = framework.class_library, any(b"Microsoft." in text for text in texts)
        return made

    if evidence.framework:
        if (stated := Framework.parse(evidence.framework)) is None:
            raise InputError.of(f"the target framework `{evidence.framework}` is not known", "write one as net10.0")
        evidence.framework = stated.name
        return [compilation(stated, home_of(evidence))]
    home = home_of(evidence) if evidence.references else Home()
    if not any(map(_ASKS_FOR_FRAMEWORK.search, texts)):
        return [compilation(_framework_of(DEFAULT_RUNTIME.name), home)]
    served: dict[Framework, set[str]] = {}
    for runtime in (DEFAULT_RUNTIME.name, *RUNTIMES):
        served.setdefault(_framework_of(runtime), set()).add(runtime)
    return [
        compilation(framework, Home(runtimes=home.runtimes, other_builds=tuple(sorted(RUNTIMES.keys() - runtimes))))
        for framework, runtimes in served.items()
    ]


def _framework_of(runtime: str) -> Framework:
    found = Framework.parse(runtime.partition("-")[0]) or Framework.parse(_WITHOUT_A_FRAMEWORK)
    assert found
    return found
