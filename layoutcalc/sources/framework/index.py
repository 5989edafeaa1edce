"""What a spec needs of the framework catalogue, which is itself read with the spec parser."""

from collections.abc import Iterable
from typing import Protocol

from layoutcalc.model.types import Link, TypeDef, TypeRef


class FrameworkIndex(Protocol):
    def exactly(self, dotted: str) -> Link | None:
        """The type with this full name."""

    def by_short_name(self, dotted: str) -> Link | None:
        """The type that this name means under the usual `using` directives."""

    def short_names(self) -> Iterable[str]: ...

    def full_names(self, simple: str) -> list[str]: ...

    def any_version(self, link: Link) -> TypeDef | None:
        """The type as some runtime has it, for questions that do not depend on the platform."""

    def is_value_type(self, type: TypeRef) -> bool: ...
