"""The order of its own fields that makes a type smallest, found by running the placement rules on it."""

from contextlib import suppress
from math import prod
from operator import attrgetter
from typing import NamedTuple

from layoutcalc.layout.managed import ManagedCalculator
from layoutcalc.layout.shapes import Placement, Shape
from layoutcalc.model.errors import NoLayout
from layoutcalc.model.layouts import Layout, round_up
from layoutcalc.model.types import LayoutKind

_SEARCH_BUDGET = 50_000
_kind, _layout = attrgetter("kind"), attrgetter("layout")


class Order(NamedTuple):
    indexes: tuple[int, ...]
    """Of the type's own fields, as they are now declared."""
    is_auto: bool
    """Whether the type must change to Auto layout too."""


class Orders:
    """Remembers what it finds. One serves all the platforms that have the same placement rules."""

    def __init__(self, calculator: ManagedCalculator) -> None:
        self._calculator = calculator
        self._smallest: dict[Shape, Order] = {}
        self.known_to_be_tight: set[Layout | None] = set()
        """The layouts that `has_slack` has found none in."""
        self._slack: set[Shape] = set()

    def forget(self) -> None:
        self._smallest, self.known_to_be_tight, self._slack = {}, set(), set()

    def smallest(self, shape: Shape) -> Order | None:
        if shape not in self._smallest and (order := _smallest_order(shape, self._calculator)):
            self._smallest[shape] = order
        return self._smallest.get(shape)

    def has_slack(self, shape: Shape) -> bool:
        """Whether the type, or any in it, has a smaller order. Few do."""
        if shape.layout in self.known_to_be_tight:
            return False
        if shape in self._slack or self.smallest(shape) or any(map(self.has_slack, held_in(shape))):
            self._slack.add(shape)
            return True
        self.known_to_be_tight.add(shape.layout)
        return False


def held_in(shape: Shape) -> list[Shape]:
    """Its base, and the structs and enums among its own fields."""
    request = shape.request
    if request is None:
        return []
    held = list(filter(_layout, request.shapes))
    return [request.base, *held] if request.base else held


def _smallest_order(shape: Shape, calculator: ManagedCalculator) -> Order | None:
    """None when no order is smaller than the declared one."""
    managed = shape.layout
    if managed is None or managed.strategy == "explicit" or len(managed.definition.fields) < 2:
        return None
    if managed.strategy == "auto" and calculator.platform.runtime.sorts_fields_by_size and _structs_in(shape) < 2:
        return None  # the runtime has already sorted all but the structs
    definition, pointer = managed.definition, calculator.platform.target.pointer
    # Auto is just another order, unless it rounds less or fills the gap after a base class.
    auto_may_win = managed.strategy == "sequential" and not definition.size
    auto_may_win &= managed.alignment > pointer or managed.base is not None
    step = pointer if definition.kind == "class" else managed.alignment
    if definition.kind == "struct" and (definition.size or auto_may_win or managed.size <= pointer):
        step = 1
    if managed.padding < step:
        return None
    search = _Search(calculator, shape, step)
    order, size = search.smallest(definition.layout, managed.strategy == "auto", managed.size)
    use_auto = False
    if auto_may_win and size > search.least_possible:
        with suppress(NoLayout):
            auto_order, auto_size = search.smallest("auto", True, None)
            if auto_size < size:
                order, size, use_auto = auto_order, auto_size, True
    return Order(tuple(order), use_auto) if size < managed.size else None


def _structs_in(shape: Shape) -> int:
    return list(map(_kind, shape.members)).count("struct")


class _Search:
    def __init__(self, calculator: ManagedCalculator, shape: Shape, step: int) -> None:
        """Every size that the type can have is a multiple of `step`."""
        assert shape.request
        self._calculator = calculator
        self._shape = shape
        self._members = shape.request.shapes
        base = shape.request.base
        self._packed_end = sum([member.size for member in self._members])
        if base and not base.is_empty:
            self._packed_end += base.size
        self.least_possible = round_up(self._visible_size(self._packed_end), step)

    def smallest(self, layout: LayoutKind, runtime_sorts: bool, as_declared: int | None) -> tuple[list[int], int]:
        members = self._members
        fixed, movable = self._split(runtime_sorts)
        if len(movable) < 2 and as_declared is not None:
            return [], as_declared
        movable.sort(key=[-member.alignment for member in members].__getitem__)
        order = fixed + movable
        placement = self._calculator.rearranged(self._shape, order, layout)
        size = self._visible_size(placement.size)
        is_loose = size > self.least_possible and placement.offsets[-1] + members[order[-1]].size > self._packed_end
        if is_loose and len(movable) > 1 and (tightest := self._tightest(fixed, movable, layout)):
            return tightest[0], self._visible_size(tightest[1].size)
        return order, size

    def _split(self, runtime_sorts: bool) -> tuple[list[int], list[int]]:
        """The fields that the runtime puts first whatever their order, and those whose order counts."""
        members, indexes = self._members, range(len(self._members))
        if not runtime_sorts:
            return [], list(indexes)
        if not self._calculator.platform.runtime.sorts_fields_by_size:
            goes_first = [self._shape.kind == "class" and member.has_references for member in members]
        else:
            goes_first = [member.kind != "struct" for member in members]
        return [index for index in indexes if goes_first[index]], [index for index in indexes if not goes_first[index]]

    def _tightest(self, fixed: list[int], movable: list[int], layout: LayoutKind) -> tuple[list[int], Placement] | None:
        """For each set of fields keeps the order that ends first, since ending earlier never hurts what follows."""
        alike: dict[object, list[int]] = {}
        for index in movable:
            member = self._members[index]
            alike.setdefault((member.size, member.alignment, member.has_references), []).append(index)
        groups = list(alike.values())
        if len(groups) == 1 or prod(len(group) + 1 for group in groups) * len(self._members) > _SEARCH_BUDGET:
            return None
        orders: dict[tuple[int, ...], tuple[int, list[int], Placement | None]] = {(0,) * len(groups): (0, fixed, None)}
        for _ in movable:
            shorter, orders = orders, {}
            for used, (_, order, _) in shorter.items():
                for at, group in enumerate(groups):
                    if used[at] < len(group):
                        key, tried = (*used[:at], used[at] + 1, *used[at + 1 :]), [*order, group[used[at]]]
                        placement = self._calculator.rearranged(self._shape, tried, layout)
                        end = placement.offsets[-1] + self._members[tried[-1]].size
                        if key not in orders or end < orders[key][0]:
                            orders[key] = (end, tried, placement)
        ((_, order, best),) = orders.values()
        return (order, best) if best else None

    def _visible_size(self, field_bytes: int) -> int:
        if self._shape.kind == "struct":
            return field_bytes
        return self._calculator.heap_size(field_bytes) - 2 * self._calculator.platform.target.pointer
