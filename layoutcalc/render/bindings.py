"""A .NET layout beside the C one that it should match."""

from itertools import zip_longest

from layoutcalc.crosscheck.c_compiler import CField
from layoutcalc.model.layouts import Layout
from layoutcalc.model.names import field_name

_MOST_ROWS = 40


def side_by_side(layout: Layout, record: CField) -> list[str]:
    ours = [f"{slot.offset:>6} {slot.size:>4}  {slot.type_name} {field_name(slot.name)}" for slot in layout.fields]
    theirs = [f"{each.offset:>6} {each.size:>4}  {each.type} {each.name}" for each in record.named_members()]
    ours.insert(0, f"offset size  .NET, {layout.size} bytes")
    theirs.insert(0, f"offset size  C, {record.size} bytes")
    rows = [f"{left[:37]:<37}  {right[:38]}".rstrip() for left, right in zip_longest(ours, theirs, fillvalue="")]
    return rows if len(rows) <= _MOST_ROWS else [*rows[:_MOST_ROWS], "   ..."]
