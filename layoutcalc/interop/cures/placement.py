"""Cures that move, add or remove the fields of a struct."""

from collections.abc import Iterable, Iterator, Mapping

from layoutcalc.interop.cures.everywhere import Everywhere, no_single_declaration, unless_split
from layoutcalc.interop.cures.types import Cure
from layoutcalc.interop.foreign import Member
from layoutcalc.interop.names import Namesakes
from layoutcalc.interop.rules.outcomes import Fault, Pair, in_bytes
from layoutcalc.layout.in_order import place_in_order
from layoutcalc.layout.shapes import Shape
from layoutcalc.model.layouts import round_up
from layoutcalc.model.platforms import Platform
from layoutcalc.model.types import LEGAL_PACKS

_PACKS = (0, 8, 4, 2, 1)
"""The loosest first; 0 is none."""


def _packed(subject: Pair, pack: int) -> tuple[dict[str, int], int]:
    """The offsets and the size that our fields would have, in order, under a Pack."""
    fields = subject.ours.record.members if subject.ours.record else ()
    shapes = [Shape("scalar", field.size, field.alignment) for field in fields]
    offsets, end, widest = place_in_order(shapes, 0, pack or max(LEGAL_PACKS))
    return {field.name: offset for field, offset in zip(fields, offsets)}, round_up(end, widest)


def _fits(subject: Pair, pack: int, up_to: Member | None) -> bool:
    """Whether the Pack puts each field where its namesake is: up to a field, or all of them and the end as well."""
    offsets, size = _packed(subject, pack)
    theirs = Namesakes(
        (each.name, each) for each in (subject.theirs.record.named_members() if subject.theirs.record else ())
    )
    for name, offset in offsets.items():
        if (found := theirs.of(name)) and not found[0].is_bits and found[0].offset != offset:
            return False
        if up_to and name == up_to.name:
            return bool(found) or size == subject.theirs.size
    return size == subject.theirs.size


def _by_packing(fault: Fault, everywhere: Everywhere) -> str | None:
    """None where packing is not the cause."""
    definition = fault.pair.ours.definition
    for up_to in dict.fromkeys([None, fault.field]):
        fitting = {
            each: [it for it in _PACKS if _fits(subject, it, up_to)] for each, subject in everywhere.subjects.items()
        }
        if not definition or not fitting[everywhere.platform] or definition.pack in fitting[everywhere.platform]:
            continue
        pack = next((each for each in _PACKS if all(each in its for its in fitting.values() if its)), None)
        if pack is None:
            needs = {each: f"Pack = {its[0]}" if its[0] else "no Pack" for each, its in fitting.items() if its}
            return no_single_declaration(needs, "it needs")
        return (
            f"C packs this struct; set Pack = {pack}"
            if pack
            else f"C does not pack it so; remove Pack = {definition.pack}"
        )
    return None


def _place(fault: Fault, everywhere: Everywhere) -> str:
    field, member, layout, record = fault.field, fault.member, fault.pair.ours.layout, fault.pair.theirs.record
    assert field and member and layout and record
    if member.is_bits:
        return "C's bit fields share their bytes; bind each run of them as one integer, and use masks"
    offsets = {platform: each.offset for platform, each in everywhere.members(member.name).items() if each}
    if layout.strategy == "explicit":
        if len(set(offsets.values())) > 1:
            way_out = "use Sequential layout, with a nested struct for any union, or declare one for each"
            return no_single_declaration(offsets, "its FieldOffset is", way_out)
        return f"set its FieldOffset to {member.offset}"
    others = [each for each in _leaves(record.members) if not _is_within(each, member)]
    if any(each.offset == member.offset and each.size for each in others):
        return "these are members of a union in C; use Explicit layout, and give them one FieldOffset"
    if cure := _by_packing(fault, everywhere):
        return cure
    if field.offset < member.offset and not any(
        each.end > field.offset and each.offset < member.offset for each in others
    ):
        cure = f"C aligns it further than .NET can; put {in_bytes(member.offset - field.offset)} of padding before it"
        return unless_split(_shortfalls(field, offsets, everywhere), "the padding before it is", cure)
    return "a field before it is missing, extra or out of order"


def _leaves(members: Iterable[Member]) -> Iterator[Member]:
    for member in members:
        yield from _leaves(member.parts()) if member.type.record else [member]


def _is_within(leaf: Member, member: Member) -> bool:
    return any((leaf.name, leaf.offset) == (each.name, each.offset) for each in _leaves([member]))


def _shortfalls(field: Member, offsets: Mapping[Platform, int], everywhere: Everywhere) -> dict[Platform, int]:
    ours = {platform: subject.ours.record for platform, subject in everywhere.subjects.items()}
    return {
        platform: offsets[platform] - each.offset
        for platform, record in ours.items()
        for each in (record.members if record and platform in offsets else ())
        if each.name == field.name
    }


def _extra(fault: Fault, everywhere: Everywhere) -> str:
    assert fault.field
    cure = "remove it or, if it only fills a gap, put `pad` or `reserved` in its name"
    return _unless_conditional(fault.field.name, everywhere, cure)


def _missing(fault: Fault, everywhere: Everywhere) -> str:
    assert fault.member
    return _unless_conditional(
        fault.member.name, everywhere, "add the field, or declare offsets or a Size to leave it out"
    )


def _unless_conditional(name: str, everywhere: Everywhere, cure: str) -> str:
    def presence(subject: Pair) -> str:
        members = subject.theirs.record.named_members() if subject.theirs.record else ()
        return "there" if Namesakes((each.name, each) for each in members).of(name) else "absent"

    return unless_split({each: presence(it) for each, it in everywhere.subjects.items()}, f"C's `{name}` is", cure)


def _total(fault: Fault, everywhere: Everywhere) -> str:
    ours, theirs = fault.pair.ours, fault.pair.theirs
    assert ours.layout and ours.definition
    is_placed_freely = ours.layout.strategy != "explicit" and not ours.definition.size
    if cure := is_placed_freely and _by_packing(fault, everywhere):
        return cure
    if ours.size > theirs.size and not ours.definition.size:
        shortfalls = {each: it.ours.size - it.theirs.size for each, it in everywhere.subjects.items()}
        if ours.size - theirs.size < ours.layout.alignment:
            return f"set Pack = {theirs.size & -theirs.size}"
        if all(shortfalls.values()):
            return "remove the fields past C's end"
        return no_single_declaration(everywhere.facts(lambda each: each.size), "its size is")
    return unless_split(everywhere.facts(lambda each: each.size), "its size is", f"set Size = {theirs.size}")


CURES: dict[str, Cure] = {
    "known_layout": lambda fault, everywhere: "give the target's own headers, with --cflag=--sysroot=FOLDER",
    "same_place": _place,
    "stands_for_something": _extra,
    "nothing_left_out": _missing,
    "same_total": _total,
}
