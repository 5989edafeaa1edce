"""How inputs are read."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from msgspec import Struct


class Settings(Struct, frozen=True, kw_only=True):
    references: Sequence[Path] = ()
    configuration: str | None = None
    properties: Mapping[str, str] = {}
    """As MSBuild's global properties."""

    @property
    def global_properties(self) -> dict[str, str]:
        """By lower-case name, with the configuration if the user chose one."""
        chosen = {"configuration": self.configuration} if self.configuration else {}
        return chosen | {name.lower(): value for name, value in self.properties.items()}

    @property
    def configuration_or_default(self) -> str:
        """What ships is the Release build."""
        return self.global_properties.get("configuration", "Release")
