"""Why a layout is as it is. A rule records its reason when it acts; the words are put together only for a reader."""

from collections.abc import Sequence
from typing import Literal

from msgspec import Struct

from layoutcalc.model.names import field_name, some_of
from layoutcalc.model.types import Field

_MOST_NAMES = 3


class Reason(Struct):
    template: str
    """With `{fields}` for the names of the fields, and `{}` for each value."""
    fields: Sequence[Field] = ()
    values: Sequence[object] = ()
    in_holders: Literal["always", "if padded"] | None = None
    """For a framework type, when the reason is told of a type that holds it: by default, if it has padding itself."""

    def __str__(self) -> str:
        names = self.fields and some_of([f"`{field_name(field.name)}`" for field in self.fields], _MOST_NAMES)
        return self.template.format(*self.values, fields=names or "")
