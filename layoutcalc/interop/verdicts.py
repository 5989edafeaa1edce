"""What the comparison of a binding with its headers comes to, on one platform."""

from collections.abc import Sequence

from msgspec import Struct

from layoutcalc.interop.foreign import Number
from layoutcalc.interop.rules.outcomes import Fault, Pair
from layoutcalc.model.methods import Constant, Import
from layoutcalc.model.types import TypeDef


class ImportVerdict(Struct, eq=False):
    imported: Import
    pair: Pair | None = None
    """The two functions, if they were compared."""
    faults: Sequence[Fault] = ()
    absent_because: str | None = None
    """Why the headers promise no such symbol."""
    hint: str = ""
    skipped_because: str | None = None


class RecordVerdict(Struct, eq=False):
    """One view of a struct or class, held against one C type."""

    pair: Pair
    faults: Sequence[Fault]
    through: Import | None
    """The first import that paired them; None where their names did."""


class ConstantVerdict(Struct, eq=False):
    owner: TypeDef
    constant: Constant
    name_in_c: str | None = None
    """None where C has no counterpart."""
    number: Number | None = None
    agrees: bool = True
