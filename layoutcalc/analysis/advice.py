"""What to declare differently so that a type takes less room. Each saving is proven by laying the new types out."""

import re
from collections.abc import Sequence
from functools import cache

from msgspec import Struct

from layoutcalc.analysis.ordering import Order, Orders
from layoutcalc.analysis.restraints import Restraints
from layoutcalc.analysis.tightening import Edit, Population, Tightened, Tightener
from layoutcalc.layout.calculator import Calculator
from layoutcalc.layout.shapes import Shape
from layoutcalc.model.generated import variables
from layoutcalc.model.layouts import Layout, Slot, TypeLayout
from layoutcalc.model.names import field_name, is_compiler_made
from layoutcalc.model.types import Primitive, TypeDef
from layoutcalc.model.written import Written
from layoutcalc.sources.by_method import method_of
from layoutcalc.sources.library import Library

_DOES_SOMETHING = re.compile(r"\(|\+\+|--|.=")


class Redeclaration(Struct, eq=False):
    """One declaration to edit."""

    definition: TypeDef
    library: Library
    order: Sequence[Slot] = ()
    """Its own fields, in the order to declare them. An enum has none."""
    use_auto_layout: bool = False
    underlying: Primitive | None = None
    """For an enum, its new underlying type."""
    can_be_marshaled: bool = False
    may_be_stored: bool = False
    """It holds no reference, so a program may keep or send its bytes as they lie."""

    @property
    def written(self) -> Written:
        return self.library.written(self.definition)

    @property
    def positional(self) -> list[Slot]:
        """The fields that a record's or primary constructor's parameters declare, in their new order."""
        parameters = self.written.parameters
        return [slot for slot in self.order if field_name(slot.name) in parameters and slot.name.startswith("<")]

    @property
    def reorders_initializers(self) -> bool:
        """They run in the order of the text. One that is a plain name or number does nothing that another can see."""
        fields = self.written.fields
        active = [
            slot.name
            for slot in self.order
            if slot.name in fields and _DOES_SOMETHING.search(fields[slot.name].initializer)
        ]
        return active != [field.name for field in self.definition.fields if field.name in active]

    @property
    def parameters(self) -> list[str] | None:
        """Their new order, if they are to move. Where other fields must come between, the body declares them all."""
        present, positional = list(self.written.parameters), self.positional
        if positional != list(self.order[: len(positional)]):
            return None
        moved = [field_name(slot.name) for slot in positional]
        following = iter(moved)
        changed = [next(following) if name in moved else name for name in present]
        return changed if changed != present else None


class Advice(Struct):
    order: Sequence[Slot]
    """The type's own fields, in the order to declare them; none if only the types in it change."""
    use_auto_layout: bool
    size: int
    saves: int
    changes: Sequence[Redeclaration]
    """Every declaration to edit, the innermost first."""

    @property
    def is_interop_contract(self) -> bool:
        """A type that changes can be marshaled, so native code may rely on its present order."""
        return any(each.can_be_marshaled for each in self.changes)

    @property
    def may_be_stored(self) -> bool:
        return any(each.may_be_stored for each in self.changes)


class Review(Struct):
    """All that `show --optimize` says of one type."""

    advice: Advice | None
    with_enums: Advice | None
    """What narrower enums and a new order save together, where that is more than the order alone does."""
    fixed_because: str | None
    """Why its own fields must stay as they are."""
    method: str | None = None
    """For a state machine or closure, the method that it was made for."""
    variables: Sequence[str] = ()


class Adviser:
    """For one platform. Only the given libraries' own declarations are ever changed."""

    def __init__(self, calculator: Calculator, libraries: Sequence[Library], beside: "Adviser | None" = None) -> None:
        """An adviser `beside` another, for any platform, does not work out again what holds for both."""
        managed = calculator.managed
        self.calculator = calculator
        self.restraints: Restraints = Restraints(libraries, managed, beside.restraints if beside else None)
        self._orders: dict[str, Orders] = beside._orders if beside else {}
        orders = self._own_orders = self._orders.setdefault(managed.rules, Orders(managed))
        self.reordering = Tightener(managed, orders, self._may_reorder)
        self.narrowing = Tightener(managed, orders, self._may_reorder, cache(self.restraints.narrower))

    def forget_layouts(self) -> None:
        """Goes with `Calculator.forget`. What it has learnt of declarations stays."""
        self._own_orders.forget()
        self.restraints.forget_layouts()

    def advice(self, result: TypeLayout) -> Advice | None:
        """None when reordering saves nothing."""
        shape = self.shape(result) if self.has_slack(result) else None
        return self._alone(shape, self.reordering) if shape else None

    def has_slack(self, result: TypeLayout) -> bool:
        """Whether some order would shrink the type or one in it, were nothing fixed."""
        if result.managed in self._own_orders.known_to_be_tight:
            return False
        shape = self.shape(result)
        return shape is not None and self._own_orders.has_slack(shape)

    def fixed_because(self, result: TypeLayout) -> str | None:
        return self.restraints.why_fixed(result.managed) if isinstance(result.managed, Layout) else None

    def review(self, result: TypeLayout) -> Review:
        advice, definition = self.advice(result), result.definition
        review = Review(advice, self._with_enums(result, advice), self.fixed_because(result))
        if is_compiler_made(definition.name) and (library := self.restraints.owner(definition)):
            review.method = method_of(library, definition.name)
            review.variables = variables(definition) if review.method else ()
        return review

    def shape(self, result: TypeLayout) -> Shape | None:
        if not isinstance(result.managed, Layout):
            return None
        shape = self.calculator.managed.instance(result.definition, result.managed.arguments)
        return shape if isinstance(shape, Shape) else None

    def described(self, shape: Shape, after: Tightened) -> Advice:
        assert shape.layout and after.shape.layout
        changes = {it.definition: it for it in map(self._redeclaration, after.edits, after.edits.values())}
        own, slots, size = after.edits.get(shape), shape.layout.own_fields, after.shape.layout.size
        order = own if isinstance(own, Order) else Order((), False)
        own_order = [slots[index] for index in order.indexes]
        return Advice(own_order, order.is_auto, size, shape.layout.size - size, list(changes.values()))

    def _may_reorder(self, layout: Layout) -> bool:
        return self.restraints.why_fixed(layout) is None

    def _with_enums(self, result: TypeLayout, by_order: Advice | None) -> Advice | None:
        shape = self.shape(result)
        best = self._alone(shape, self.narrowing) if shape and result.definition.kind != "enum" else None
        return best if best and best.saves > (by_order.saves if by_order else 0) else None

    def _alone(self, shape: Shape, tightener: Tightener) -> Advice | None:
        """The best for this type, whatever it does to instantiations that the type does not hold."""
        after = tightener.tightened(shape)
        if after is None:
            return None
        alone = [Population(shape, elements=1) if shape.kind == "struct" else Population(shape, objects=1)]
        if not tightener.bytes_saved(alone[0]):
            return None
        if list(after.edits) != [shape]:
            after = tightener.settled(alone).pruned(alone).tightened(shape)
        advice = after and self.described(shape, after)
        return advice if advice and advice.saves > 0 else None

    def _redeclaration(self, shape: Shape, edit: Edit) -> Redeclaration:
        layout = shape.layout
        assert layout
        definition, library = layout.definition, self.restraints.owner(layout.definition)
        assert library
        if isinstance(edit, Primitive):
            return Redeclaration(definition, library, underlying=edit, may_be_stored=True)
        return Redeclaration(
            definition,
            library,
            [layout.own_fields[index] for index in edit.indexes],
            edit.is_auto,
            can_be_marshaled=isinstance(self.calculator.native.layout(definition, layout.arguments), Layout),
            may_be_stored=definition.is_value_type and not shape.has_references,
        )
