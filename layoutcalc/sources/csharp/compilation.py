"""What the compiler would be given to make one assembly, and what is known to be missing from that."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from msgspec import Struct

from layoutcalc.model.errors import Problem
from layoutcalc.model.homes import Home
from layoutcalc.sources.csharp.directives import Symbols, Truth
from layoutcalc.sources.hosting import Evidence

WITHOUT_MARSHALING = "[assembly: System.Runtime.CompilerServices.DisableRuntimeMarshalling]\n"
BUILD_IT = "build the project and name its .dll"


class Reference(Struct, frozen=True):
    """An assembly or a project."""

    path: Path
    aliases: tuple[str, ...] = ("global",)
    properties: tuple[tuple[str, str], ...] = ()
    """Those that a project is built with for this use."""
    is_private: bool = False
    """Hidden from the projects that use the one that has this reference."""
    withheld: frozenset[str] = frozenset()
    """The global properties that a project is built without for this use, in lower case."""


class Missing(Struct, frozen=True):
    """A reference that cannot be had."""

    name: str
    """Of the package, project or assembly, if it is known."""
    problem: Problem

    def likeness_to(self, names: Sequence[str]) -> tuple[int, int]:
        """A package is mostly named as its namespace is."""
        words = set(self.name.lower().split(".")) - {"microsoft", "system"}
        shared = max(len(words.intersection(each.lower().split("."))) for each in names)
        return shared, shared - len(words) if shared else 0


class Compilation(Struct, kw_only=True, eq=False):
    path: Path
    evidence: Evidence
    files: Mapping[str, Truth]
    """In the compiler's order, with any doubt that a file belongs."""
    symbols: Symbols
    generated: str = ""
    """The global usings and assembly attributes that the build writes."""
    is_loose: bool = False
    has_field_keyword: Truth = True
    """Whether its version of C# is 14 or later."""
    class_library: str | None = None
    """The one in the catalogue whose names are nearest to those that it compiles against."""
    has_aspnet: bool = False
    home: Home | None = None
    """For loose files, which hold no evidence."""
    assemblies: Sequence[Reference] = ()
    projects: Sequence[Reference] = ()
    passes_references_on: bool = False
    """Whether it sees its projects' own references, as an SDK-style project does."""
    missing: Sequence[Missing] = ()
    markup: Mapping[str, str] = {}
    """Razor and XAML files, by the name of the class that each is a part of."""
    generator_projects: Sequence[Path] = ()
    """The projects that it runs as analyzers."""
    generator: Problem | None = None
    """Something that may write source during the build, for the types that ask for it."""
    unseen_parts: Problem | None = None
    """Why any partial type may have more to it."""
    unnamed_part: Callable[[str], Problem | None] | None = None
    """For loose files: finds a part of the type with this simple name in the rest of their project."""
    unseen_changes: Problem | None = None
    """Why any type at all may be other than its source says."""
