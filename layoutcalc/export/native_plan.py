"""Plans the C aggregate that has a native layout. The C and the ctypes writer both follow the plan.

A plain Sequential type is declared with no padding at all, so that the other language works the offsets out for itself.
Any other is pinned: its gaps are written out, and overlapping fields go into the lanes of a union.
"""

from collections.abc import Callable, Iterable

from msgspec import Struct

from layoutcalc.export.source import NameSpace
from layoutcalc.layout.calculator import as_c_sees_it
from layoutcalc.model.errors import Failure
from layoutcalc.model.layouts import Form, Layout, Slot, TypeLayout
from layoutcalc.model.names import display_name, field_name, full_name, short_name
from layoutcalc.model.types import TypeRef

_WIDEST_SCALAR = 8


class Member(Struct):
    name: str
    type: "Form | Aggregate"
    count: int | None
    offset: int
    size: int
    alignment: int
    slot: Slot | None = None
    """None for padding."""


class Aggregate(Struct, eq=False):
    name: str
    layout: Layout
    lanes: list[list[Member]]
    """Several make a union."""
    pack: int
    alignment: int
    """In C, where it can be less than in .NET."""

    @property
    def fields(self) -> list[Member]:
        return [member for lane in self.lanes for member in lane if member.slot]


class _Inexpressible(Exception):
    pass


class NativePlan:
    def __init__(self, results: Iterable[TypeLayout], is_reserved: Callable[[str], bool]) -> None:
        self._is_reserved = is_reserved
        self._type_names = NameSpace(is_reserved)
        self._planned: dict[tuple[TypeRef, bool], Aggregate] = {}
        self.refused: dict[str, str] = {}
        for result in results:
            if result.definition.kind == "enum" or result.definition.buffer_length:
                continue
            layout = as_c_sees_it(result)
            try:
                if isinstance(layout, Failure):
                    raise _Inexpressible(layout.reason)
                self._aggregate(layout)
            except _Inexpressible as reason:
                self.refused[display_name(result.name)] = str(reason)

    @property
    def aggregates(self) -> list[Aggregate]:
        """Each comes after those that it holds."""
        return list(self._planned.values())

    def uses(self, form: Form) -> bool:
        return any(member.type == form for each in self._planned.values() for member in each.fields)

    def _aggregate(self, layout: Layout) -> Aggregate:
        key = (layout.type, layout.is_marshaled)
        if key not in self._planned:
            names = NameSpace(self._is_reserved)
            members = [self._member(slot, names) for slot in layout.fields]
            if any(not each.size or each.offset + each.size > layout.size for each in members) or not layout.size:
                raise _Inexpressible(f"{short_name(layout.type)} has a field that takes no room or lies past its end")
            if _is_plain(layout, members):
                lanes, pack = [members], layout.definition.pack if layout.definition.pack < _WIDEST_SCALAR else 0
            else:
                lanes, pack = _lanes(members, layout.size, names), _pinning_pack(layout, members)
            alignment = min(pack or _WIDEST_SCALAR, max((each.alignment for each in members), default=1))
            name = self._type_names.claim(short_name(layout.type), full_name(layout.type))
            self._planned[key] = Aggregate(name, layout, lanes, pack, alignment)
        return self._planned[key]

    def _member(self, slot: Slot, names: NameSpace) -> Member:
        name, inner, count = names.claim(field_name(slot.name)), slot.inner, slot.count
        if inner is None:
            assert slot.form
            if slot.alignment > _WIDEST_SCALAR:
                raise _Inexpressible(f"`{field_name(slot.name)}` is Mono's VARIANT, which C does not have")
            # Only decimals and VARIANTs are larger than their alignment, and they fill their slot exactly.
            size = slot.size if count is None or slot.form in ("decimal", "variant") else slot.alignment * count
            return Member(name, slot.form, count, slot.offset, size, slot.alignment, slot)
        if inner.definition.buffer_length and inner.blittable and count is None:
            elements = inner.fields[0]
            assert elements.form
            return Member(name, elements.form, elements.count, slot.offset, slot.size, elements.alignment, slot)
        held = self._aggregate(inner)
        return Member(
            name, held, count, slot.offset, inner.size * (1 if count is None else count), held.alignment, slot
        )


def _is_plain(layout: Layout, members: list[Member]) -> bool:
    """Judged by what was declared, never by comparing offsets, so that the compiler's check is an independent one."""
    definition = layout.definition
    return (
        layout.strategy == "sequential"
        and bool(members)
        and not (layout.base or definition.size or definition.is_hardware_type)
        and all(each.slot and (each.alignment, each.size) == (each.slot.alignment, each.slot.size) for each in members)
    )


def _pinning_pack(layout: Layout, members: list[Member]) -> int:
    """The loosest packing under which C adds no padding of its own."""
    pack = min(layout.alignment, _WIDEST_SCALAR)
    while layout.size % pack or any(each.offset % min(each.alignment, pack) for each in members):
        pack //= 2
    return 0 if all(each.alignment <= pack for each in members) else pack


def _lanes(members: list[Member], size: int, names: NameSpace) -> list[list[Member]]:
    def end(lane: list[Member]) -> int:
        return lane[-1].offset + lane[-1].size if lane else 0

    def pad(lane: list[Member], until: int) -> None:
        if (start := end(lane)) < until:
            lane.append(Member(names.claim(f"_pad{start}"), "uint8", until - start, start, until - start, 1))

    lanes: list[list[Member]] = [[]]
    for member in sorted(members, key=lambda each: each.offset):
        lane = next((each for each in lanes if end(each) <= member.offset), None)
        if lane is None:
            lanes.append(lane := [])
        pad(lane, member.offset)
        lane.append(member)
    pad(max(lanes, key=end), size)
    return lanes
