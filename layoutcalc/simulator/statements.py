"""Compiles the C# statements of a scenario from their syntax trees."""

from collections.abc import Callable, Sequence
from contextlib import suppress

from layoutcalc.heap.sizes import Refused
from layoutcalc.model.errors import InputError
from layoutcalc.model.types import BOOL, INT, VOID, Instance, TypeRef
from layoutcalc.simulator.expressions import ExpressionCompiler, mismatch
from layoutcalc.simulator.machine import Machine
from layoutcalc.simulator.memory import Cell, Thrown
from layoutcalc.simulator.methods import Local, Returned
from layoutcalc.simulator.parsing import ONE_STEP, STATEMENTS, parse_step, parts, unsupported, unsupported_syntax
from layoutcalc.simulator.values import Code, Place, Run, constant, name_of, variable
from layoutcalc.syntax.arithmetic import SHIFTS, Constant
from layoutcalc.syntax.nodes import Node, child, children, field, identifier, modifiers, text_of

_CALLS = ("invocation_expression", "object_creation_expression", "array_creation_expression")


class _Break(Exception): ...


class _Continue(Exception): ...


class StatementCompiler(ExpressionCompiler):
    _in_loop = _in_lambda = False

    def step(self, text: str) -> Run:
        """One or more statements."""
        run = self._sequence(parse_step(text))
        self.method.literals |= dict.fromkeys(self.literals.take())
        return run

    def _sequence(self, nodes: Sequence[Node]) -> Run:
        return _in_turn([self._statement(each) for each in nodes if each.type != "empty_statement"])

    def _statement(self, node: Node) -> Run:
        with self.nested():
            if node.type in _COMPOUND:
                return self._scoped(_COMPOUND[node.type], node)
            if node.type in _SIMPLE:
                return _then_let_go(_SIMPLE[node.type](self, node))
        if node.type == "empty_statement":
            raise InputError.of("`if`, `else` or a loop has nothing after it", ONE_STEP)
        raise unsupported_syntax(node)

    def _scoped(self, compile: "Callable[[StatementCompiler, Node], Run]", node: Node) -> Run:
        """Variables that are declared inside a block stop being roots when it ends."""
        visible = self.method.visible
        known = len(visible)
        try:
            run = compile(self, node)
        finally:
            inner = [visible.popitem()[1] for _ in range(len(visible) - known)]
        indexes = [each.index for each in inner if isinstance(each, Local)]

        def run_then_forget(machine: Machine) -> None:
            try:
                run(machine)
            finally:
                for index in indexes:
                    if cell := machine.frame.cells.pop(index, None):
                        machine.store(cell, machine.new_cell("", cell.type).value)

        return run_then_forget if indexes else run

    def _block(self, node: Node) -> Run:
        return self._sequence(parts(node))

    def _checked_block(self, node: Node) -> Run:
        with self.checking(node):
            return self._block(parts(node)[0])

    def _condition(self, node: Node) -> Run:
        written = node.child_by_field_name("condition")
        return _then_let_go(self.rules.convert(self.expression(written), BOOL)) if written else lambda _: True

    def _if(self, node: Node) -> Run:
        holds, then = self._condition(node), self._statement(field(node, "consequence"))
        alternative = node.child_by_field_name("alternative")
        otherwise = self._statement(alternative) if alternative else _in_turn([])
        return lambda machine: (then if holds(machine) else otherwise)(machine)

    def _loop(self, node: Node) -> Run:
        """`for`, or `while`, which has no initializers or updates."""
        start, holds = self._effects(node, "initializer"), self._condition(node)
        advance = self._effects(node, "update")
        outer, self._in_loop = self._in_loop, True
        body = self._statement(field(node, "body"))
        self._in_loop = outer

        def repeat(machine: Machine) -> None:
            start(machine)
            while holds(machine):
                machine.spend_operation()
                try:
                    body(machine)
                except _Break:
                    break
                except _Continue:
                    pass
                advance(machine)

        return repeat

    def _effects(self, node: Node, name: str) -> Run:
        written = [each for each in node.children_by_field_name(name) if each.is_named and not each.is_extra]
        return _then_let_go(_in_turn([self._effect(each) for each in written]))

    def _jump(self, node: Node) -> Run:
        word = node.children[0].type
        if not self._in_loop:
            raise InputError.of(f"`{word}` is not in a loop", ONE_STEP)

        def jump(_: Machine) -> None:
            raise _Break if word == "break" else _Continue

        return jump

    def _return(self, node: Node) -> Run:
        result = VOID if self._in_lambda else self.method.result
        if bool(parts(node)) == (result is VOID):
            raise InputError.of(f"`return` here gives {'nothing' if result is VOID else f'a {name_of(result)}'}")
        value = _in_turn([]) if result is VOID else self.rules.convert(self.expression(parts(node)[0]), result)

        def leave(machine: Machine) -> None:
            raise Returned(value(machine))

        return leave

    def _expression_statement(self, node: Node) -> Run:
        return self._effect(parts(node)[0])

    def _effect(self, node: Node) -> Run:
        """What may stand as a statement, or at either end of a `for`."""
        if node.type == "variable_declaration":
            return self._variables(node)
        if node.type == "assignment_expression":
            target, value = self.expression(field(node, "left")), self.expression(field(node, "right"))
            symbol = field(node, "operator").type.removesuffix("=")
            if symbol and symbol not in SHIFTS:
                self.rules.convert(value, _assignable(target)[1])  # refuses an amount that needs a cast
            return self._update(target, symbol, value) if symbol else self._assignment(target, value)
        if step := child(node, "++") or child(node, "--"):
            return self._update(self.expression(parts(node)[0]), step.type[0], constant(Constant("int", 1)))
        if node.type == "invocation_expression" and self.called_name(field(node, "function")) == "Assert.Throws":
            return self._assert_throws(node)
        run = self.expression(node).run
        if node.type not in _CALLS:
            raise InputError.of(f"`{text_of(node)[:60]}` is not a statement", STATEMENTS)
        return run

    def _declaration(self, node: Node) -> Run:
        (variables,) = children(node, "variable_declaration")
        if child(node, "using") or modifiers(node) - {"const"}:
            raise unsupported(f"`{text_of(node.children[0])}`")
        if not modifiers(node):
            return self._variables(variables)
        type = self.type(field(variables, "type"))
        for name, written in _declarators(variables):
            value = self.expression(written) if written else None
            if value is None or value.constant is None:
                raise InputError.of(f"`{name}` is const, so it needs a constant value")
            self.rules.convert(value, type)  # refuses a value that needs a cast
            self.method.check_free(name)
            self.method.visible[name] = self.literals.keep(self.rules.cast(value, type, None), value)
        return _in_turn([])

    def _variables(self, node: Node) -> Run:
        written = field(node, "type")
        type = None if written.type == "implicit_type" else self.type(written)
        return _in_turn([self._variable(name, type, value) for name, value in _declarators(node)])

    def _variable(self, name: str, type: TypeRef | None, written: Node | None) -> Run:
        try:
            if written and type and written.type == "stackalloc_expression":
                return self._stackalloc(name, type, written)
            value = self.expression(written) if written else None
            type = type or (value.type if value else None)
            if type is None or type is VOID:
                raise InputError.of(f"the type of `{name}` cannot be inferred", "write the type in place of `var`")
        finally:
            # Declared even after an error, so that later steps do not repeat the complaint.
            local = self.method.declare(name, type) if type and type is not VOID else None
        assert local
        return self._assignment(variable(type, local.cell), value) if value else local.cell

    def _stackalloc(self, name: str, span: TypeRef, node: Node) -> Run:
        if child(node, "initializer_expression"):
            raise unsupported("an array initializer")
        element, count = self.sized_array(field(node, "type"))
        if not (isinstance(span, Instance) and "Span`1" in span.generic.name and span.arguments == (element,)):
            raise InputError.of(f"stackalloc gives a Span<{name_of(element)}>, not {name_of(span)}")
        length, size = self.rules.convert(count, INT), self.rules.sizes.value(element).size

        def reserve(machine: Machine) -> None:
            total = length(machine) * size
            if total < 0:
                raise Refused("what stackalloc does with a negative length is not defined")
            machine.tell(f"`{name}` is {total:,} bytes of this frame, at {machine.stack_allocate(total):#x}")

        return reserve

    def _assignment(self, target: Code, value: Code) -> Run:
        place, type = _assignable(target)
        run, kinship = self.rules.convert(value, type), self.rules.kinship

        def assign(machine: Machine) -> None:
            find = place(machine)
            with suppress(Thrown):
                find()  # so that it is drawn while the right side runs
            stored = run(machine)
            cell = find()
            if cell.type != type and stored and not kinship.is_at_run_time(stored.type, cell.type):
                raise mismatch(cell)
            machine.store(cell, stored)

        return assign

    def _update(self, target: Code, symbol: str, amount: Code) -> Run:
        """`x += amount` finds `x` only once, and casts the result back."""
        (place, type), cells = _assignable(target), list[Cell]()
        result = self.operators.binary(symbol, Code(type, lambda _: cells.pop().value), amount)
        run = self.rules.cast(result, type, self.operators.checked).run

        def update(machine: Machine) -> None:
            cell = place(machine)()
            cells.append(cell)
            machine.store(cell, run(machine))

        return update

    def _assert_throws(self, node: Node) -> Run:
        named = child(field(field(node, "function"), "name"), "type_argument_list")
        arguments = [parts(each)[-1] for each in parts(field(node, "arguments"))]
        action = arguments[0] if len(arguments) == 1 and arguments[0].type == "lambda_expression" else None
        if not (named and action and "".join(text_of(parts(action)[0]).split()) == "()"):
            raise InputError.of("Assert.Throws is a statement", "write Assert.Throws<SomeException>(() => ...)")
        expected = text_of(parts(named)[0]).rpartition(".")[2].strip()
        body = self._lambda_body(field(action, "body"))

        def check(machine: Machine) -> None:
            try:
                with suppress(Returned):
                    body(machine)
            except (Thrown, Refused) as thrown:
                if thrown.exception != expected:
                    raise
                machine.tell(str(thrown), always=True)
                machine.thread.unmeasured.append("an exception")
            else:
                machine.failures.append(f"expected {expected}, but nothing was thrown")

        return check

    def _lambda_body(self, node: Node) -> Run:
        outer = self._in_loop, self._in_lambda
        self._in_loop, self._in_lambda = False, True
        run = self._statement(node) if node.type == "block" else self._scoped(StatementCompiler._effect, node)
        self._in_loop, self._in_lambda = outer
        return run


_Compilers = dict[str, Callable[[StatementCompiler, Node], Run]]
_COMPOUND: _Compilers = {
    "block": StatementCompiler._block,
    "checked_statement": StatementCompiler._checked_block,
    "for_statement": StatementCompiler._loop,
    "if_statement": StatementCompiler._if,
    "while_statement": StatementCompiler._loop,
}
_SIMPLE: _Compilers = {
    "break_statement": StatementCompiler._jump,
    "continue_statement": StatementCompiler._jump,
    "expression_statement": StatementCompiler._expression_statement,
    "local_declaration_statement": StatementCompiler._declaration,
    "return_statement": StatementCompiler._return,
}


def _declarators(node: Node) -> list[tuple[str, Node | None]]:
    """Each name, and its value."""
    found = []
    for each in children(node, "variable_declarator"):
        if parts(each)[0].type != "identifier" or child(each, "bracketed_argument_list"):
            raise unsupported(f"declaring `{text_of(each)[:40]}`")
        found.append((identifier(parts(each)[0]), parts(each)[-1] if child(each, "=") else None))
    return found


def _assignable(target: Code) -> tuple[Place, TypeRef]:
    if target.place is None or target.type is None:
        raise InputError.of("only a variable, a field or an array element can be assigned to", "a cast gives a copy")
    return target.place, target.type


def _in_turn(runs: Sequence[Run]) -> Run:
    def run_all(machine: Machine) -> None:
        for run in runs:
            run(machine)

    return runs[0] if len(runs) == 1 else run_all


def _then_let_go(run: Run) -> Run:
    """Of the values that it had in hand."""

    def run_and_clear(machine: Machine) -> object:
        try:
            return run(machine)
        finally:
            machine.frame.temporaries.clear()

    return run_and_clear
