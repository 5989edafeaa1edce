"""Whether a struct can stand for a C struct or union.

A binding need not copy C's nesting or names. It may spell a nested struct out, cover one with bytes, or leave fields
out by declaring offsets or a Size. What it may not do is put a field where C has something else.

Every fault is named, but not the fields that an earlier fault merely pushed out of place.
"""

from collections.abc import Iterator, Sequence
from itertools import zip_longest

from layoutcalc.interop.bound import type_of
from layoutcalc.interop.foreign import Member
from layoutcalc.interop.names import Namesakes, is_for_alignment, is_never_read, is_only_filler, words
from layoutcalc.interop.rules import extents, places
from layoutcalc.interop.rules.outcomes import (
    Fault,
    Outcome,
    Pair,
    Pairing,
    count_faults,
    has_fault,
    in_bytes,
    is_by_fields,
)
from layoutcalc.interop.rules.walk import compare_values


def known_layout(pair: Pair) -> Fault | None:
    """The layout that the compiler gave must be the one that ships."""
    doubt = pair.theirs.record and pair.theirs.record.unknown_because
    return Fault("known_layout", f"cannot be compared: {doubt}", pair) if doubt else None


def same_place(pair: Pair, field: Member, member: Member) -> Fault | None:
    """A field that has the name of a C member has its place too."""
    if field.offset <= member.offset < field.end if member.is_bits else field.offset == member.offset:
        return None
    return Fault("same_place", "", pair, field, member)


def stands_for_something(pair: Pair, field: Member) -> Fault:
    """Every field stands for a member of C's, or for padding."""
    return Fault("stands_for_something", f"`{field.name}` ({field}) matches no field in C", pair, field)


def nothing_left_out(pair: Pair, member: Member) -> Fault:
    """Every member of C's has a field, unless the struct declares its offsets or its Size."""
    reason = f"nothing stands for{' all of' if member.is_bits else ''} C's `{member.name}` ({member})"
    return Fault("nothing_left_out", reason, pair, member=member)


def newer_member(pair: Pair, member: Member) -> bool:
    """A system struct may have gained a member in what was padding between two others."""
    assert pair.ours.record and pair.theirs.record
    is_between = any(each.offset >= member.end for each in pair.ours.record.members)
    return pair.theirs.record.is_system and is_between and not member.is_bits


def same_total(pair: Pair) -> Fault | None:
    """Both take the same room. Ours may go on, where C's ends in an array of one element or none."""
    ours, theirs = pair.ours.size, pair.theirs.size
    if ours == theirs or (ours > theirs and extents.is_open_ended(pair.theirs.record)):
        return None
    return Fault("same_total", f"it takes {in_bytes(ours)}, but in C {theirs}", pair)


def compare_records(pair: Pair) -> list[Outcome]:
    if doubt := known_layout(pair):
        return [doubt]
    whole = list(_Matcher(pair).outcomes())
    parts = (list(_Matcher(each).outcomes()) for each in extents.common_parts(pair)) if has_fault(whole) else ()
    return min([whole, *parts], key=count_faults)


class _Matcher:
    """Namesakes anchor the comparison. The fields between two anchors are judged by their places."""

    def __init__(self, pair: Pair) -> None:
        assert pair.ours.record and pair.ours.layout and pair.theirs.record
        self._pair, self._fields, self._record = pair, pair.ours.record.members, pair.theirs.record
        self._is_explicit = pair.ours.layout.strategy == "explicit"
        self._may_leave_out = self._is_explicit or self._record.is_union or bool(pair.ours.layout.definition.size)
        self._by_place, self._own_by_place = places.Members(self._record.members), places.Members(self._fields)
        self._named = self._record.named_members()
        self._anchors = self._find_anchors()
        self._anchored = {(each.name, each.offset) for each in self._anchors.values()}
        self._explained: list[Member] = []
        """Members that have been given a field, or named as missing."""
        self._is_shifted = self._was_shifted = False

    def outcomes(self) -> Iterator[Outcome]:
        run: list[Member] = []
        start, waiting = 0, [each for each in self._named if (each.name, each.offset) not in self._anchored]
        waiting.reverse()
        for field in self._fields:
            member = self._anchors.get(field)
            if member is None:
                run.append(field)
                continue
            between = []
            while waiting and waiting[-1].offset < member.offset:
                between.append(waiting.pop())
            between = [each for each in between if each.offset >= start and each.end <= member.offset]
            yield from self._unnamed(run, between)
            if not (run or self._is_explicit) and field.offset < member.offset:
                yield from self._missing(between)
            yield from self._counterpart(field, member, is_in_order=member.offset >= start)
            run, start = [], member.offset if member.is_bits else member.end
        yield from self._unnamed(run, [each for each in reversed(waiting) if each.offset >= start])
        left_out = () if self._may_leave_out else self._left_out()
        missing = [each for each in left_out if self._was_shifted or not newer_member(self._pair, each)]
        yield from (nothing_left_out(self._pair, each) for each in missing)
        if not (self._was_shifted or missing):
            yield from filter(None, [same_total(self._pair)])

    def _find_anchors(self) -> dict[Member, Member]:
        """By the record's own names, and then by those inside the structs that the binding spells out."""
        kept_whole = {each.offset for each in self._fields if not each.type.is_scalar}
        own = Namesakes((each.name, each) for each in self._named)
        claimed = {each for field in self._fields for each in own.of(field.name)}
        spelled_out = (each for each in self._named if each.offset not in kept_whole and each not in claimed)
        nested = Namesakes((inner.name, inner) for each in spelled_out for inner in _inside(each))
        anchors, anonymous = {}, [each for each in self._record.members if not each.name]
        for field, following in zip_longest(self._fields, self._fields[1:]):
            namesakes = [] if is_for_alignment(field.name) else own.of(field.name) or nested.of(field.name)
            namesakes = [each for each in namesakes if not _starts_to_spell_out(field, following, each)]
            if any(_is_named_after_a_part(field, each, namesakes) for each in anonymous):
                continue
            if is_only_filler(field.name):  # which may be numbered and cut up otherwise, unless it is really data
                namesakes = [each for each in namesakes if each.name == "padding" and each.type.kind == "float"]
            if namesakes:
                in_place = (each for each in namesakes if not same_place(self._pair, field, each))
                anchors[field] = next(in_place, namesakes[0])
        return anchors

    def _counterpart(self, field: Member, member: Member, is_in_order: bool = True) -> Iterator[Outcome]:
        self._explained.append(member)
        outcomes = self._values(field, member)
        misplaced = same_place(self._pair, field, member)
        yield from outcomes
        if misplaced and not has_fault(outcomes) and not (self._is_shifted and is_in_order):
            yield misplaced
        self._shift(bool(misplaced) or (has_fault(outcomes) and field.size != member.size))

    def _values(self, field: Member, member: Member) -> list[Outcome]:
        if member.is_bits and places.holds_bits(places.Place(field, [member])):
            return []
        outcomes = list(compare_values(self._pair.then(member.name, type_of(field), member.type, "stored")))
        if self._is_explicit and field.size < member.size and Pairing(type_of(field), member.type) in outcomes:
            return [Pairing(type_of(field), member.type)]  # it moves nothing here, and is named in its own right
        for fault in (each for each in outcomes if isinstance(each, Fault)):
            fault.field, fault.member = field, member
        return outcomes

    def _shift(self, is_shifted: bool) -> None:
        self._is_shifted = is_shifted and not self._is_explicit
        self._was_shifted = self._was_shifted or self._is_shifted

    def _missing(self, members: Sequence[Member]) -> Iterator[Fault]:
        for member in members:
            self._explained.append(member)
            self._shift(True)
            yield nothing_left_out(self._pair, member)

    def _unnamed(self, fields: Sequence[Member], members: Sequence[Member]) -> Iterator[Outcome]:
        for index, field in enumerate(fields):
            outcomes = None if self._is_shifted else self._in_place(field)
            if outcomes is not None:
                yield from outcomes
            elif self._is_explicit:
                yield from self._astray(field)
            else:
                done = fields[index - 1].end if index else 0
                yield from self._in_step(fields[index:], [each for each in members if each.end > done])
                return

    def _in_step(self, fields: Sequence[Member], members: Sequence[Member]) -> Iterator[Outcome]:
        """Once places cannot be trusted, fields are paired in order, if there are as many of each."""
        self._explained += members
        if len(fields) != len(members):
            fields = [each for each in fields if not is_only_filler(each.name)] or fields[: not self._is_shifted]
            members = [each for each in members if not is_never_read(each.name)]
        if len(fields) == len(members):
            for field, member in zip(fields, members):
                yield from self._counterpart(field, member)
            return
        if not members:
            yield from (stands_for_something(self._pair, each) for each in fields)
        elif not self._is_shifted:
            yield from self._astray(fields[0])
        self._shift(True)

    def _astray(self, field: Member) -> Iterator[Outcome]:
        """Names what is wrong with a field that fits nothing, by the member that lies nearest."""
        around = [each for each in self._by_place.around(field) if each.name]
        level = [each for each in around if each.offset == field.offset] or around
        level = _namesakes(field, level) or level
        alike = (each for each in level if each.offset == field.offset and each.type.is_scalar == field.type.is_scalar)
        member = next(alike, level[-1] if level else None)
        outcomes = self._values(field, member) if member else []
        if member and not has_fault(outcomes):
            outcomes += filter(None, [same_place(self._pair, field, member)])
        yield from outcomes if has_fault(outcomes) else [stands_for_something(self._pair, field)]

    def _in_place(self, field: Member) -> list[Outcome] | None:
        """What follows from the field's lying where it does, or None if it may not."""
        around = list(self._by_place.around(field))
        twins = [each for each in around if (each.offset, each.size) == (field.offset, field.size) and not each.is_bits]
        if not self._is_explicit and any((each.name, each.offset) in self._anchored for each in twins):
            return None  # another field has its name
        named_arms = _namesakes(field, twins)
        twins = named_arms or twins
        fitting = [outcomes for outcomes in (self._values(field, each) for each in twins) if not has_fault(outcomes)]
        overlaid = self._own_by_place.overlapping(field) if self._is_explicit else []
        place = places.Place(field, [each for each in around if each.type.kind != "record"], overlaid)
        if fitting:
            # A union with spare bytes has room for members that only other platforms or versions declare.
            otherwise = [] if overlaid and places.part_of_an_array(place) else fitting[-1]
            doubtful = fitting[:-1] if otherwise else fitting
            return next((each for each in doubtful if self._holds_within(each)), otherwise)
        if type_of(field).loses_elements:
            return None
        if any(allows(place) for allows in places.ALLOWANCES):
            return []
        parts = [self._in_place(each.moved(0, f"{field.name}.{each.name}")) for each in field.parts()]
        is_spelled_out = field.type.record and not named_arms and all(each is not None for each in parts)
        within = [outcome for each in parts for outcome in each or ()]
        return [Pairing(type_of(field), self._pair.theirs, "value"), *within] if is_spelled_out else None

    def _holds_within(self, outcomes: Sequence[Outcome]) -> bool:
        """Chooses among the structs that share a place, as those of a union do."""
        pairings = filter(is_by_fields, outcomes)
        return not any(
            has_fault(compare_records(Pair(each.ours, each.theirs, "stored", self._pair.target))) for each in pairings
        )

    def _left_out(self) -> Iterator[Member]:
        explained = {(each.name, each.offset) for each in self._explained if not each.is_bits or self._was_shifted}
        loose = (each for each in self._fields if not self._was_shifted or each not in self._anchors)
        return _uncovered(self._record.members, explained, places.Members(loose))


def _namesakes(field: Member, members: Sequence[Member]) -> list[Member]:
    """Among those that share a place, as a union's do."""
    return Namesakes((each.name, each) for each in members).of(field.name)


def _starts_to_spell_out(field: Member, following: Member | None, array: Member) -> bool:
    """As `data`, `data_1` and `data_2` do for C's `data[3]`."""
    is_first = array.type.kind == "array" and field.offset == array.offset and field.size == array.type.innermost.size
    goes_on = following is not None and words(following.name)[:1] == words(field.name)[:1] and array.holds(following)
    return is_first and goes_on


def _is_named_after_a_part(field: Member, anonymous: Member, namesakes: Sequence[Member]) -> bool:
    """C# has no anonymous unions, so a binding gives one the name of one of its members."""
    is_whole = field.type.record is not None and (field.offset, field.size) == (anonymous.offset, anonymous.size)
    return is_whole and any(anonymous.holds(each) and each.size < field.size for each in namesakes)


def _uncovered(members: Sequence[Member], explained: set[tuple[str, int]], fields: places.Members) -> Iterator[Member]:
    for member in members:
        if (member.name, member.offset) in explained or not member.size or is_never_read(member.name):
            continue
        around = list(fields.around(member))
        record = member.type.record
        if record and not record.is_union and (around or not member.name or _any_explained(member, explained)):
            if not any(each.holds(member) for each in around):
                yield from _uncovered(member.parts(), explained, fields)
        elif member.is_bits:
            if not all(any(each.offset <= at < each.end for each in around) for at in range(member.offset, member.end)):
                yield member
        elif not (around or _any_explained(member, explained)):
            yield member if member.name else next(_inside(member), member)


def _any_explained(member: Member, explained: set[tuple[str, int]]) -> bool:
    return any((each.name, each.offset) in explained for each in _inside(member))


def _inside(member: Member) -> Iterator[Member]:
    for part in member.parts():
        if part.name:
            yield part
        yield from _inside(part)
