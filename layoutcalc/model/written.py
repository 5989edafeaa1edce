"""How a type stands in its source, as far as advice needs to know. None of it bears on layout."""

from collections.abc import Mapping

from msgspec import Struct


class Wording(Struct, frozen=True):
    """What stands around a field's type and name."""

    modifiers: str = "public"
    accessors: str = ""
    """Those of a property that the field backs, such as `{ get; init; }`."""
    initializer: str = ""
    """Such as `= 5`. Only source can tell."""
    type: str = ""
    """As it is written, where that may say more than metadata's type does: a tuple's names, a `?`, an alias."""
    attributes: str = ""
    """All of the member's, such as `[JsonIgnore]`. Only source can tell."""


class Written(Struct, frozen=True):
    modifiers: str = "public"
    """Those before `struct`, `class` or `enum`, such as `internal readonly record`."""
    parameters: tuple[str, ...] = ()
    """Those of a positional record or a primary constructor. The fields that they declare come first, in this order."""
    fields: Mapping[str, Wording] = {}
    """By the names that the fields have in metadata."""
    parameter_texts: Mapping[str, tuple[str, str]] = {}
    """By name, each parameter without its default value, and that value with its `=`. Only source can tell."""
    ending: str | None = None
    """The heading's base list and constraints. Only source can tell."""
