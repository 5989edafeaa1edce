"""Compiles the C# statements of a scenario."""

from collections.abc import Callable, Sequence

from layoutcalc.heap.sizes import Refused
from layoutcalc.model.errors import InputError
from layoutcalc.model.types import BOOL, CHAR, INT, VOID, Instance, TypeRef
from layoutcalc.simulator.expressions import ExpressionCompiler
from layoutcalc.simulator.machine import Machine
from layoutcalc.simulator.memory import Cell, Thrown
from layoutcalc.simulator.methods import Returned
from layoutcalc.simulator.values import Code, Run, constant, name_of, variable

_STATEMENTS = "a step is a declaration, an assignment, a call, `if`, `for`, `while` or `return`"


class StatementCompiler(ExpressionCompiler):
    def step(self) -> Run:
        """One or more statements."""
        runs = []
        while self.tokens.peek():
            runs.append(self._statement())
        self.method.literals |= dict.fromkeys(self._literals)
        return _in_turn(runs)

    def _statement(self) -> Run:
        self.descend()
        tokens = self.tokens
        if tokens.peek() in ("{", "if", "for", "while"):
            known = len(self.method.visible)
            compound = {"{": self._block, "if": self._if, "for": self._for, "while": self._while}[tokens.take()]
            try:
                run = compound()
            finally:
                inner = [self.method.visible.popitem()[1].index for _ in range(len(self.method.visible) - known)]
            return _scoped(run, inner)
        run = self._return() if tokens.accept("return") else self._simple()
        if not tokens.accept(";") and tokens.peek() not in ("", "}"):
            raise tokens.unexpected("`;`", _STATEMENTS)

        def then_let_go(machine: Machine) -> None:
            try:
                run(machine)
            finally:
                machine.frame.temporaries.clear()

        return then_let_go

    def _block(self) -> Run:
        runs = []
        while not self.tokens.accept("}"):
            if not self.tokens.peek():
                raise self.tokens.unexpected(
                    "`}`", "keep a block within one step; a string in '''...''' may span lines"
                )
            runs.append(self._statement())
        return _in_turn(runs)

    def _condition(self, opening: str, closing: str) -> Run:
        self.tokens.expect(opening)
        run = self.rules.convert(self.expression(), BOOL)
        self.tokens.expect(closing)
        return run

    def _if(self) -> Run:
        holds, then = self._condition("(", ")"), self._statement()
        otherwise = self._statement() if self.tokens.accept("else") else _in_turn([])
        return lambda machine: (then if holds(machine) else otherwise)(machine)

    def _while(self) -> Run:
        return _loop(self._condition("(", ")"), self._statement())

    def _for(self) -> Run:
        self.tokens.expect("(")
        start, holds, advance = self._simple(), self._condition(";", ";"), self._simple()
        self.tokens.expect(")")
        return _in_turn([start, _loop(holds, _in_turn([self._statement(), advance]))])

    def _return(self) -> Run:
        result = self.method.result
        value = constant(None, None).run if result is VOID else self.rules.convert(self.expression(), result)

        def leave(machine: Machine) -> None:
            raise Returned(value(machine))

        return leave

    def _simple(self) -> Run:
        tokens = self.tokens
        if [tokens.peek(at) for at in range(3)] == ["Assert", ".", "Throws"]:
            return self._assert_throws()
        if tokens.accept("var"):
            return self._declaration(None)
        if type := self.type_if_before(tokens.at_name):
            return self._declaration(type)
        if (
            tokens.at_name()
            and tokens.peek(1).isidentifier()
            and tokens.peek(2) in ("=", ";", "")
            and tokens.peek() != "new"
        ):
            self.type()  # says what is wrong with the type's name
        target = self.expression()
        if tokens.accept("="):
            return self._assignment(target, self.expression())
        if tokens.peek() in ("++", "--", "+=", "-=", "*=", "/=", "%="):
            symbol = tokens.take()
            return self._update(target, symbol[0], self.expression() if symbol[1] == "=" else constant(INT, 1))
        if not target.is_statement:
            raise tokens.unexpected("an assignment", _STATEMENTS)
        return target.run

    def _declaration(self, type: TypeRef | None) -> Run:
        tokens = self.tokens
        name = tokens.name()
        try:
            has_value = tokens.accept("=")
            if has_value and type and tokens.accept("stackalloc"):
                return self._stackalloc(name, type)
            value = self.expression() if has_value else None
            type = type or (value.type if value else None)
            if type is None or type is VOID:
                raise InputError.of(f"the type of `{name}` cannot be inferred", "write the type in place of `var`")
        finally:
            # Declared even after an error, so that later steps do not repeat the complaint.
            local = self.method.declare(name, type) if type and type is not VOID else None
        assert local
        return self._assignment(variable(type, local.cell), value) if value else local.cell

    def _stackalloc(self, name: str, span: TypeRef) -> Run:
        element = self.type()
        if not (isinstance(span, Instance) and "Span`1" in span.generic.name and span.arguments == (element,)):
            raise InputError.of(f"stackalloc gives a Span<{name_of(element)}>, not {name_of(span)}")
        length, size = self._index(), self.rules.sizes.value(element).size

        def reserve(machine: Machine) -> None:
            total = length(machine) * size
            if total < 0:
                raise Thrown("OverflowException", "a length cannot be negative")
            machine.tell(f"`{name}` is {total:,} bytes of this frame, at {machine.stack_allocate(total):#x}")

        return reserve

    def _index(self) -> Run:
        self.tokens.expect("[")
        run = self.rules.convert(self.expression(), INT)
        self.tokens.expect("]")
        return run

    def _assignment(self, target: Code, value: Code) -> Run:
        place, type = _assignable(target)
        run = self.rules.convert(value, type)

        def assign(machine: Machine) -> None:
            cell = machine.hold(place(machine))
            stored = run(machine)
            if cell.type != type and stored and not self.rules.is_a(stored.type, cell.type):
                raise Thrown("ArrayTypeMismatchException", f"the array's elements are really {name_of(cell.type)}")
            machine.store(cell, stored)

        return assign

    def _update(self, target: Code, symbol: str, amount: Code) -> Run:
        """`x += amount` finds `x` only once, and casts the result back."""
        (place, type), cells = _assignable(target), list[Cell]()
        self.rules.convert(amount, INT if type is CHAR else type)  # refuses an amount that needs a cast
        result = self.binary(symbol, Code(type, lambda _: cells.pop().value), amount)
        run = self.rules.convert(result, type, is_cast=True)

        def update(machine: Machine) -> None:
            cell = machine.hold(place(machine))
            cells.append(cell)
            machine.store(cell, run(machine))

        return update

    def _assert_throws(self) -> Run:
        tokens = self.tokens
        tokens.position += 3
        tokens.expect("<")
        expected = tokens.name("an exception")
        for token in (">", "(", "(", ")", "=>"):
            tokens.expect(token)
        body = self._statement() if tokens.peek() == "{" else self._simple()
        tokens.expect(")")

        def check(machine: Machine) -> None:
            try:
                body(machine)
            except (Thrown, Refused) as thrown:
                if thrown.exception != expected:
                    raise
                machine.tell(str(thrown), always=True)
            else:
                machine.failures.append(f"expected {expected}, but nothing was thrown")

        return check


def _assignable(target: Code) -> tuple[Callable[[Machine], Cell], TypeRef]:
    if target.place is None or target.type is None:
        raise InputError.of("only a variable, a field or an array element can be assigned to", "a cast gives a copy")
    return target.place, target.type


def _in_turn(runs: Sequence[Run]) -> Run:
    def run_all(machine: Machine) -> None:
        for run in runs:
            run(machine)

    return runs[0] if len(runs) == 1 else run_all


def _loop(holds: Run, body: Run) -> Run:
    def repeat(machine: Machine) -> None:
        while holds(machine):
            machine.spend_operation()
            body(machine)

    return repeat


def _scoped(run: Run, locals_inside: Sequence[int]) -> Run:
    """Variables that are declared inside a block stop being roots when it ends."""

    def run_then_forget(machine: Machine) -> None:
        try:
            run(machine)
        finally:
            for index in locals_inside:
                if cell := machine.frame.cells.pop(index, None):
                    machine.store(cell, machine.new_cell("", cell.type).value)

    return run_then_forget
