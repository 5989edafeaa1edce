"""Declares types again with their savings made, from the inside out, and lays the new declarations out."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from layoutcalc.analysis.ordering import Order, Orders, held_in
from layoutcalc.layout.managed import ManagedCalculator
from layoutcalc.layout.shapes import Shape
from layoutcalc.model.layouts import Layout
from layoutcalc.model.types import Primitive, TypeDef, TypeRef

_MOST_EDITS_TO_TRY = 12

Edit = Order | Primitive
"""A new order, or an enum's new underlying type."""


class Tightened(Struct, eq=False):
    shape: Shape
    edits: Mapping[Shape, Edit]
    """By the present shape of each type that has to change, the innermost first."""


class Population(NamedTuple):
    """How often a type stands as an object or box of its own, and as an element of an array."""

    shape: Shape
    objects: int = 0
    elements: int = 0


class Tightener:
    def __init__(
        self,
        calculator: ManagedCalculator,
        orders: Orders,
        may_reorder: Callable[[Layout], bool],
        narrower: Callable[[TypeDef], Primitive | None] | None = None,
        decided: Mapping[TypeDef, Edit | None] | None = None,
    ) -> None:
        """A declaration that is not `decided` gets what suits each of its instantiations alone."""
        self._calculator = calculator
        self._orders = orders
        self._may_reorder = may_reorder
        self._narrower = narrower
        self._decided = decided or {}
        self._needs_slack = narrower is None and not any(self._decided.values())
        self._done: dict[Shape, Tightened | None] = {}

    def tightened(self, shape: Shape) -> Tightened | None:
        """None when neither the type nor anything in it changes."""
        if self._needs_slack and not self._orders.has_slack(shape):
            return None
        if shape not in self._done:
            self._done[shape] = self._work_out(shape)
        return self._done[shape]

    def bytes_saved(self, population: Population) -> int:
        shape, objects, elements = population
        after = self.tightened(shape)
        if after is None:
            return 0
        each_object = self._calculator.heap_size(shape.size) - self._calculator.heap_size(after.shape.size)
        return objects * each_object + elements * (shape.size - after.shape.size)

    def total_saved(self, populations: Sequence[Population]) -> int:
        return sum(map(self.bytes_saved, populations))

    def settled(self, populations: Sequence[Population]) -> "Tightener":
        """A generic has one declaration, so it gets the one order that saves most over all its instantiations."""
        candidates: dict[TypeDef, dict[Edit | None, None]] = {}
        for layout, edit in self._edits(populations):
            if layout.arguments:
                candidates.setdefault(layout.definition, {None: None})[edit] = None
        holders = _holders(candidates, populations)
        chosen = {generic: list(orders)[1] for generic, orders in candidates.items()}
        for generic, orders in candidates.items():
            if not self._affords_trials(holders[generic]):
                continue
            totals = {
                order: self._deciding(chosen | {generic: order}).total_saved(holders[generic]) for order in orders
            }
            chosen[generic] = max(totals, key=totals.__getitem__)
        return self._deciding(chosen)

    def pruned(self, populations: Sequence[Population]) -> "Tightener":
        """Without any edit that the saving can do without, such as one that the holder's rounding swallows."""
        holders: dict[TypeDef, list[Population]] = {}
        for each in populations:
            for definition in dict.fromkeys(layout.definition for layout, _ in self._edits([each])):
                holders.setdefault(definition, []).append(each)
        best = self
        for definition, affected in holders.items():
            if not self._affords_trials(affected) or best._is_plainly_needed(definition, affected):
                continue
            without = best._deciding({definition: None})
            if without.total_saved(affected) >= best.total_saved(affected):
                best = without
        return best

    def _affords_trials(self, populations: Sequence[Population]) -> bool:
        """A trial lays a whole type out again, so one for each of its edits would take quadratic time."""
        tightened = (self.tightened(each.shape) for each in populations)
        return all(len(after.edits) <= _MOST_EDITS_TO_TRY for after in tightened if after)

    def _is_plainly_needed(self, definition: TypeDef, affected: Sequence[Population]) -> bool:
        """It is the only edit somewhere, and saves there, while nothing that it is part of grows."""
        saved = [self.bytes_saved(each) for each in affected]
        edits = ([it.definition for it, _ in self._edits([each])] for each, gain in zip(affected, saved) if gain)
        return min(saved) >= 0 and [definition] in edits

    def _edits(self, populations: Sequence[Population]) -> Iterator[tuple[Layout, Edit]]:
        for after in filter(None, [self.tightened(each.shape) for each in populations]):
            yield from ((shape.layout, edit) for shape, edit in after.edits.items() if shape.layout)

    def _deciding(self, edits: Mapping[TypeDef, Edit | None]) -> "Tightener":
        if not edits:
            return self
        return Tightener(self._calculator, self._orders, self._may_reorder, self._narrower, {**self._decided, **edits})

    def _work_out(self, shape: Shape) -> Tightened | None:
        layout = shape.layout
        assert layout
        if layout.definition.kind == "enum":
            return self._narrowed(shape, layout.definition)
        current: Shape | None = shape
        edits: dict[Shape, Edit] = {}
        if inner := {part: after for part in held_in(shape) if (after := self.tightened(part))}:
            current = self._around(shape, inner)
            edits = {held: edit for after in inner.values() for held, edit in after.edits.items()}
        if current is None:
            return None
        if (order := self._order(layout, current)) and (reordered := self._reordered(current, order)):
            return Tightened(reordered, {**edits, shape: order})
        return Tightened(current, edits) if edits else None

    def _order(self, layout: Layout, current: Shape) -> Order | None:
        if layout.definition in self._decided:
            decided = self._decided[layout.definition]
            return decided if isinstance(decided, Order) else None
        order = self._orders.smallest(current)
        return order if order and self._may_reorder(layout) else None

    def _narrowed(self, shape: Shape, enum: TypeDef) -> Tightened | None:
        underlying = self._narrower(enum) if self._narrower and enum not in self._decided else None
        after = underlying and self._declared(shape, fields=(replace(enum.fields[0], type=underlying),))
        return Tightened(after, {shape: underlying}) if after and underlying else None

    def _around(self, shape: Shape, inner: Mapping[Shape, Tightened]) -> Shape | None:
        """The same declaration, over the new forms of its fields' types and its base."""
        assert shape.request
        types = {part: _type_of(after.shape) for part, after in inner.items()}
        definition, base = shape.request.definition, shape.request.base
        fields = [replace(it, type=types.get(part, it.type)) for it, part in zip(definition.fields, shape.members)]
        return self._declared(shape, fields=tuple(fields), base=base and types.get(base, definition.base))

    def _reordered(self, shape: Shape, order: Order) -> Shape | None:
        assert shape.request
        definition = shape.request.definition
        fields = tuple([definition.fields[index] for index in order.indexes])
        return self._declared(shape, fields=fields, layout="auto" if order.is_auto else definition.layout)

    def _declared(self, shape: Shape, **changes: object) -> Shape | None:
        assert shape.layout
        definition = replace(shape.layout.definition, stand_in=None, **changes)
        after = self._calculator.instance(definition, shape.layout.arguments)
        return after if isinstance(after, Shape) else None


def _holders(definitions: Iterable[TypeDef], populations: Sequence[Population]) -> dict[TypeDef, list[Population]]:
    """The populations whose size each of the declarations bears on."""
    found: dict[TypeDef, list[Population]] = {each: [] for each in definitions}
    for population in populations if found else ():
        for definition in found.keys() & {held.definition for held in layouts_within(population.shape)}:
            found[definition].append(population)
    return found


def layouts_within(shape: Shape) -> Iterator[Layout]:
    """Its own, and those of its bases and of all the structs and enums that it holds in place, each once."""
    seen, waiting = {shape}, [shape]
    while waiting:
        current = waiting.pop()
        assert current.layout
        yield current.layout
        waiting += (unseen := [part for part in dict.fromkeys(held_in(current)) if part not in seen])
        seen.update(unseen)


def _type_of(shape: Shape) -> TypeRef:
    assert shape.layout
    return shape.layout.type
