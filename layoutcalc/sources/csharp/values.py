"""What the names in a constant expression mean at one place in the source."""

from collections.abc import Iterator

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
        for holder, _ in self._type(owner).lineage() if owner else self._in_scope():
            if self._binder.lookup.sees_member(holder, member) and (found := holder.constant(member)):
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

    def _in_scope(self) -> Iterator[Bound]:
        """The types around the place with their bases, then those of each `using static` without."""
        unit, lookup = self._binder.unit, self._binder.lookup
        for part in lookup.enclosing:
            yield from unit.type_of(part).as_written.lineage()
        imported = (each for usings in lookup.usings for each in usings.imported)
        yield from (source for source, doubt in imported if isinstance(source, Bound) and not doubt)

    def _type(self, name: str) -> Bound:
        directive = parse(f"using _ = {name};".encode()).children[0]
        found = None if directive.has_error else self._binder.meaning(directive.named_children[-1])
        if not isinstance(found, Bound):
            raise InputError.of(f"`{name}` is not a type")
        return found
