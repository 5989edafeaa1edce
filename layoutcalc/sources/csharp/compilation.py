"""What the compiler would be given to make one assembly, and what is known to be missing from that."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from msgspec import Struct

from layoutcalc.model.errors import Problem
from layoutcalc.model.homes import Home
from layoutcalc.sources.csharp.directives import Symbols, Truth
from layoutcalc.sources.hosting import Evidence

LATEST_LANGUAGE = 14
BUILD_IT = "build the project and name its .dll"


class Reference(Struct, frozen=True):
    """An assembly or a project."""

    path: Path
    aliases: tuple[str, ...] = ("global",)
    properties: tuple[tuple[str, str], ...] = ()
    """Those that a project is built with for this use."""
    is_private: bool = False
    """Hidden from the projects that use the one that has this reference."""


class Compilation(Struct, kw_only=True, eq=False):
    path: Path
    evidence: Evidence
    files: Mapping[str, Truth]
    """In the compiler's order, with any doubt that a file belongs."""
    symbols: Symbols
    generated: str = ""
    """The global usings and assembly attributes that the build writes."""
    is_loose: bool = False
    language: int = LATEST_LANGUAGE
    class_library: str | None = None
    """The one in the catalogue whose names are nearest to those that it compiles against."""
    has_aspnet: bool = False
    home: Home | None = None
    """For loose files, which hold no evidence."""
    assemblies: Sequence[Reference] = ()
    projects: Sequence[Reference] = ()
    passes_references_on: bool = False
    """Whether it sees its projects' own references, as an SDK-style project does."""
    missing: Sequence[Problem] = ()
    """References that cannot be had."""
    markup: Mapping[str, str] = {}
    """Razor and XAML files, by the name of the class that each is a part of."""
    generator_projects: Sequence[Path] = ()
    """The projects that it runs as analyzers."""
    generator: Problem | None = None
    """Something that may write source during the build, for the types that ask for it."""
    unseen_parts: Problem | None = None
    """Why any partial type may have more to it."""
    unseen_changes: Problem | None = None
    """Why any type at all may be other than its source says."""
