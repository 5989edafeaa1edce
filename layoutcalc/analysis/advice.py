"""The field order that makes a type smallest, proven by running the placement rules on it."""

from collections.abc import Sequence
from math import prod

from msgspec import Struct

from layoutcalc.layout.managed import ManagedCalculator
from layoutcalc.layout.shapes import Placement, Shape
from layoutcalc.model.errors import NoLayout
from layoutcalc.model.layouts import Layout, Slot, TypeLayout
from layoutcalc.model.types import LayoutKind

_SEARCH_BUDGET = 50_000


class Advice(Struct):
    order: Sequence[Slot]
    """The type's own fields, in the order to declare them."""
    use_auto_layout: bool
    size: int
    saves: int
    is_interop_contract: bool
    """The type can be marshaled, so native code may rely on the present order."""


def advise(result: TypeLayout, calculator: ManagedCalculator) -> Advice | None:
    """None when nothing can be saved."""
    managed = result.managed
    if not isinstance(managed, Layout) or not managed.padding:
        return None
    definition = managed.definition
    if definition.layout == "explicit" or len(definition.fields) < 2:
        return None
    if definition.kind == "class" and managed.padding < result.platform.target.pointer:
        return None
    shape = calculator.instance(definition, managed.arguments)
    assert isinstance(shape, Shape)
    search = _Search(calculator, shape)
    layouts: list[LayoutKind] = [definition.layout]
    if managed.strategy == "sequential" and not definition.size:
        layouts.append("auto")
    best = None
    for layout in layouts:
        try:
            order, size = search.smallest(layout, managed.strategy == "auto" or layout == "auto")
        except NoLayout:
            continue
        if size < (best.size if best else managed.size):
            slots = managed.own_fields
            fields = [slots[index] for index in order]
            is_contract = isinstance(result.native, Layout)
            best = Advice(fields, layout != definition.layout, size, managed.size - size, is_contract)
        if size == search.least_possible:
            break
    return best


class _Search:
    def __init__(self, calculator: ManagedCalculator, shape: Shape) -> None:
        assert shape.request
        self._calculator = calculator
        self._shape = shape
        self._members = shape.request.shapes
        base = shape.request.base
        self._packed_end = sum([member.size for member in self._members])
        if base and not base.is_empty:
            self._packed_end += base.size
        self.least_possible = self._visible_size(self._packed_end)

    def smallest(self, layout: LayoutKind, runtime_sorts: bool) -> tuple[list[int], int]:
        members = self._members
        fixed, movable = self._split(runtime_sorts)
        movable.sort(key=lambda index: -members[index].alignment)
        order = fixed + movable
        placement = self._calculator.rearranged(self._shape, order, layout)
        size = self._visible_size(placement.size)
        if len(movable) > 1 and size > self.least_possible and self._end(order, placement) > self._packed_end:
            order = self._tightest(fixed, movable, layout) or order
            size = self._visible_size(self._calculator.rearranged(self._shape, order, layout).size)
        return order, size

    def _split(self, runtime_sorts: bool) -> tuple[list[int], list[int]]:
        """The fields that the runtime puts first whatever their order, and those whose order counts."""
        members, indexes = self._members, range(len(self._members))
        if not runtime_sorts:
            return [], list(indexes)
        if self._calculator.platform.runtime.engine == "mono":
            goes_first = [self._shape.kind == "class" and member.has_references for member in members]
        else:
            goes_first = [member.kind != "struct" for member in members]
        return [index for index in indexes if goes_first[index]], [index for index in indexes if not goes_first[index]]

    def _tightest(self, fixed: list[int], movable: list[int], layout: LayoutKind) -> list[int] | None:
        """For each set of fields keeps the order that ends first, since ending earlier never hurts what follows."""
        alike: dict[object, list[int]] = {}
        for index in movable:
            member = self._members[index]
            alike.setdefault((member.size, member.alignment, member.has_references), []).append(index)
        groups = list(alike.values())
        if len(groups) == 1 or prod(len(group) + 1 for group in groups) * len(self._members) > _SEARCH_BUDGET:
            return None
        orders = {(0,) * len(groups): (0, fixed)}
        for _ in movable:
            longer: dict[tuple[int, ...], tuple[int, list[int]]] = {}
            for used, (_, order) in orders.items():
                for at, group in enumerate(groups):
                    if used[at] < len(group):
                        key, tried = (*used[:at], used[at] + 1, *used[at + 1 :]), [*order, group[used[at]]]
                        end = self._end(tried, self._calculator.rearranged(self._shape, tried, layout))
                        if key not in longer or end < longer[key][0]:
                            longer[key] = (end, tried)
            orders = longer
        return next(iter(orders.values()))[1]

    def _end(self, order: list[int], placement: Placement) -> int:
        members = self._members
        return max([offset + members[index].size for index, offset in zip(order, placement.offsets, strict=True)])

    def _visible_size(self, field_bytes: int) -> int:
        if self._shape.kind == "struct":
            return field_bytes
        return self._calculator.heap_size(field_bytes) - 2 * self._calculator.platform.target.pointer
