"""What the names in a constant expression mean at one place in the source."""

from layoutcalc.model.errors import InputError
from layoutcalc.model.types import PRIMITIVES_BY_NAME
from layoutcalc.sources.csharp.binder import Binder
from layoutcalc.sources.csharp.compilation import BUILD_IT
from layoutcalc.sources.csharp.symbols import Bound, Symbol
from layoutcalc.syntax.constants import Constant, ConstantNames, evaluate
from layoutcalc.syntax.nodes import Node, parse, text_of


class Values(ConstantNames):
    """Within an `enum`, its own members are plain numbers."""

    def __init__(self, binder: Binder, enum: Symbol | None = None) -> None:
        self._binder = binder
        self._enum = enum

    def of(self, expression: Node) -> Constant:
        """A bare `default` is taken for a number, as its target is one wherever layout needs it."""
        if text_of(expression) == "default":
            return Constant("int", 0)
        try:
            return evaluate(text_of(expression), self)
        except InputError as error:
            raise error.at(self._binder.file.locate(expression)) from None

    def constant(self, name: str) -> Constant:
        owner, _, member = name.rpartition(".")
        member = member.removeprefix("@")
        for type in [self._type(owner)] if owner else self._in_scope():
            for holder, _ in type.lineage():
                is_hidden = not self._binder.lookup.is_inside(holder) and holder.is_private(member)
                if not is_hidden and (found := holder.constant(member)):
                    return found._replace(is_enum=False) if holder is self._enum else found
        raise InputError.of(f"the value of `{name}` is not known", BUILD_IT)

    def zero(self, type: str) -> Constant:
        return self.zero_of(self._type(type).symbol)

    def zero_of(self, symbol: Symbol) -> Constant:
        if symbol.kind == "enum":
            return Constant(symbol.underlying, 0, is_enum=True)
        return super().zero(
            PRIMITIVES_BY_NAME[symbol.name].keyword if symbol.name in PRIMITIVES_BY_NAME else symbol.name
        )

    def _in_scope(self) -> list[Bound]:
        """The types around the place, then those of each `using static`."""
        unit, lookup = self._binder.unit, self._binder.lookup
        types = [unit.type_of(part).as_written for part in lookup.enclosing]
        imported = (each for usings in lookup.usings for each in usings.imported)
        return types + [source for source, doubt in imported if isinstance(source, Bound) and not doubt]

    def _type(self, name: str) -> Bound:
        directive = parse(f"using _ = {name};".encode()).children[0]
        found = None if directive.has_error else self._binder.meaning(directive.named_children[-1])
        if not isinstance(found, Bound):
            raise InputError.of(f"`{name}` is not a type")
        return found
