"""What `show --gpu` adds, as text and as JSON."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from layoutcalc.interop.foreign import Member
from layoutcalc.interop.gpu.values import Value, is_padding, value
from layoutcalc.interop.gpu.verdicts import Packed
from layoutcalc.model.errors import Failure
from layoutcalc.model.layouts import Layout, Slot
from layoutcalc.model.names import field_name
from layoutcalc.render.terminal import count, safe


def summary(verdict: Packed) -> Iterator[tuple[str, str, bool]]:
    """Each line's label and text, and whether it is bad news."""
    placed, name = verdict.placed, verdict.packing.name
    if isinstance(placed, Failure):
        yield "gpu", f"no {name} layout: {placed.reason}", True
    else:
        outcome = "differs" if verdict.mismatches else "matches"
        yield "gpu", f"{name}: {count(placed.size, 'byte')}, stride {verdict.stride}; {outcome}", False
        read = (f"{each.type.name} {each.name};" for each in placed.members if not is_padding(each))
        yield "shader", " ".join(read), False
    for mismatch in verdict.mismatches:
        yield from () if isinstance(placed, Failure) else [("differs", mismatch.message, True)]
        yield from (("", cure, False) for cure in mismatch.cures)


def views(managed: Layout, verdict: Packed) -> dict[str, Layout]:
    """A type that is one vector or matrix to the shader has no fields to set beside its own."""
    if isinstance(verdict.placed, Failure):
        return {"managed": managed}
    ours, theirs = _side_by_side(managed, verdict.placed)
    return {"managed": ours, verdict.packing.name: theirs} if ours.fields else {"managed": managed}


def _side_by_side(managed: Layout, placed: Value) -> tuple[Layout, Layout]:
    """Two layouts of the fields that the shader has. Only what is a struct to it opens, in either."""
    members = {each.name: each for each in placed.members}
    pairs = [_slots(slot, member) for slot in managed.fields if (member := members.get(field_name(slot.name)))]
    ours, theirs = [pair[0] for pair in pairs], [pair[1] for pair in pairs]
    return managed.with_fields(ours, managed.size), managed.with_fields(theirs, placed.size)


def _slots(slot: Slot, member: Member) -> tuple[Slot, Slot]:
    theirs = replace(slot, offset=member.offset, size=member.size, inner=None, count=None)
    if slot.nested is None:
        return slot, theirs
    if not member.type.record:
        return replace(slot, inner=None), theirs
    one, other = _side_by_side(slot.nested, value(member.type))
    return replace(slot, inner=one), replace(theirs, inner=other)


def as_json(verdict: Packed) -> dict[str, object]:
    placed = verdict.placed
    entry: dict[str, object] = {"rules": verdict.packing.name, "matches": not verdict.mismatches}
    if isinstance(placed, Failure):
        return entry | {"error": safe(placed.reason), "field": placed.field}
    differences = [{"field": it.field, "message": safe(it.message), "cures": it.cures} for it in verdict.mismatches]
    figures = {"size": placed.size, "alignment": placed.alignment, "stride": verdict.stride}
    return entry | figures | {"fields": _fields(placed.members), "differences": differences}


def _fields(members: Sequence[Member]) -> list[dict[str, object]]:
    found = []
    for member in members:
        type = value(member.type)
        name = "padding" if is_padding(member) else type.name
        field: dict[str, object] = {"name": member.name, "type": name, "offset": member.offset, "size": member.size}
        if type.element and type.form != "vector":
            field |= {"count": type.count, "stride": type.step}
        if type.innermost.record:
            field["fields"] = _fields(value(type.innermost).members)
        found.append(field)
    return found
