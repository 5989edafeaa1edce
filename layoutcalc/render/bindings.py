"""A .NET declaration beside the C one that it should match."""

from itertools import zip_longest

from layoutcalc.interop.foreign import Member, Type

_MOST_ROWS = 40


def side_by_side(ours: Type, theirs: Type, around: int = 0) -> list[str]:
    """Of a long struct, the rows near an offset."""
    left, right = (side.record.named_members() if side.record else [] for side in (ours, theirs))
    first = 0
    if max(len(left), len(right)) > _MOST_ROWS:
        first = max(sum(each.offset < around for each in left) - _MOST_ROWS // 2, 0)
    rows = list(zip_longest(map(_row, left), map(_row, right), fillvalue=""))
    shown = [
        (f"offset size  .NET, {ours.size} bytes", f"offset size  C, {theirs.size} bytes"),
        *([("   ...", "")] if first else []),
        *rows[first : first + _MOST_ROWS],
        *([("   ...", "")] if rows[first + _MOST_ROWS :] else []),
    ]
    return [f"{one[:37]:<37}  {other[:38]}".rstrip() for one, other in shown]


def _row(member: Member) -> str:
    return f"{member.offset:>6} {member.size:>4}  {member.type.name} {member.name}"


def prototype(function: Type) -> str:
    signature = function.signature
    assert signature
    parameters = [f"{each.type.name} {each.name}".strip() for each in signature.parameters]
    listed = ", ".join([*parameters, "..."] if signature.is_variadic else parameters)
    return f"{signature.result.name}{'' if signature.result.name.endswith('*') else ' '}{function.name}({listed})"
