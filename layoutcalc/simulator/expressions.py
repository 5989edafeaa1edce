"""Compiles the C# expressions of a scenario from their syntax trees."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from layoutcalc.model import limits
from layoutcalc.model.errors import InputError, did_you_mean
from layoutcalc.model.types import INT, STRING, Array, Primitive, TypeRef
from layoutcalc.simulator import creation, library, members
from layoutcalc.simulator.machine import Machine
from layoutcalc.simulator.memory import Cell, Thrown
from layoutcalc.simulator.methods import Local, Method
from layoutcalc.simulator.numbers import NATIVE
from layoutcalc.simulator.operators import Operators
from layoutcalc.simulator.parsing import parts, type_of, unsupported, unsupported_syntax
from layoutcalc.simulator.strings import Literals
from layoutcalc.simulator.values import Code, Run, TypeRules, constant, name_of, variable
from layoutcalc.syntax.constants import Constant, ConstantNames, evaluate
from layoutcalc.syntax.nodes import Node, child, children, field, identifier, text_of
from layoutcalc.syntax.types import Names

_NAMES = ("identifier", "predefined_type", "generic_name", "alias_qualified_name")
_NAMESPACES = ("global::", "System.", "Diagnostics.", "Xunit.")


class _LocalConstants(ConstantNames):
    def __init__(self, method: Method) -> None:
        self._method = method

    def constant(self, name: str) -> Constant:
        found = self._method.visible.get(name)
        return found.constant if isinstance(found, Code) and found.constant else super().constant(name)


class ExpressionCompiler:
    def __init__(self, names: Names, rules: TypeRules, method: Method, methods: Mapping[str, Method]) -> None:
        self.names = names
        self.rules = rules
        self.method = method
        self.literals = Literals()
        self.operators = Operators(rules, self.literals)
        self._methods = methods
        self._depth = 0

    def expression(self, node: Node) -> Code:
        is_literal = node.type.endswith("_literal")
        compile = ExpressionCompiler._evaluated if is_literal else _COMPILERS.get(node.type)
        if compile is None:
            raise unsupported(_REFUSED[node.type]) if node.type in _REFUSED else unsupported_syntax(node)
        with self.nested():
            return compile(self, node)

    def type(self, node: Node) -> TypeRef:
        return type_of(node, self.names)

    @contextmanager
    def nested(self) -> Iterator[None]:
        self._depth += 1
        if self._depth > 2 * limits.NESTING:
            raise InputError.of(f"a step nests past the limit of {2 * limits.NESTING} levels", "split it into steps")
        yield
        self._depth -= 1

    @contextmanager
    def checking(self, node: Node) -> Iterator[None]:
        """Within `checked` or `unchecked`."""
        outer, self.operators.checked = self.operators.checked, node.children[0].type == "checked"
        yield
        self.operators.checked = outer

    def sized_array(self, node: Node) -> tuple[TypeRef, Code]:
        """The element type and the length in `T[n]`, or in `T[n][]`."""
        ranks = []
        while node.type == "array_type":
            ranks.append(field(node, "rank"))
            node = field(node, "type")
        if ranks and child(ranks[-1], ","):
            raise members.several_dimensions()
        if not ranks or not parts(ranks[-1]) or any(map(parts, ranks[:-1])):
            raise InputError.of(
                "an array needs a length, in its first brackets only", "write new int[3] or new int[3][]"
            )
        element = self.type(node)
        for rank in ranks[:-1]:
            element = Array(element, 1 + len(children(rank, ",")))
        return element, self.expression(parts(ranks[-1])[0])

    def called_name(self, function: Node) -> str:
        """Of a static method, without its type arguments or the framework's namespaces."""
        if not self._is_type_or_namespace(function):
            name = function.child_by_field_name("name") or function
            raise unsupported(f"calling `{text_of(name)[:40]}` on a value")
        dotted = "".join(text_of(function).split()).partition("<")[0].replace("@", "")
        for namespace in _NAMESPACES:
            dotted = dotted.removeprefix(namespace)
        return dotted

    def _evaluated(self, node: Node) -> Code:
        return self.literals.keep(constant(evaluate(text_of(node), _LocalConstants(self.method))))

    def _parenthesized(self, node: Node) -> Code:
        return self.expression(parts(node)[0])

    def _checked(self, node: Node) -> Code:
        with self.checking(node):
            return self._parenthesized(node)

    def _default(self, node: Node) -> Code:
        if not parts(node):
            raise unsupported("`default` without a type")
        type = self.type(parts(node)[0])
        if type is STRING:
            return constant(Constant("string", None), STRING)
        underlying = self.rules.kinship.underlying(type)
        if isinstance(underlying, Primitive) and not self.rules.is_reference(type):
            return constant(ConstantNames().zero(underlying.keyword), type)
        return creation.default(type, self.rules)

    def _prefix(self, node: Node) -> Code:
        symbol, operand = node.children[0].type, parts(node)[0]
        if symbol == "-" and operand.type == "integer_literal":  # `-2147483648` is an int, though its digits are not
            return self._evaluated(node)
        return self.operators.unary(symbol, self.expression(operand))

    def _binary(self, node: Node) -> Code:
        left, right = self.expression(field(node, "left")), self.expression(field(node, "right"))
        return self.operators.binary(field(node, "operator").type, left, right)

    def _conditional(self, node: Node) -> Code:
        return self.operators.conditional(*map(self.expression, parts(node)))

    def _cast(self, node: Node) -> Code:
        if text_of(field(node, "type")) in NATIVE and text_of(field(node, "value"))[0] in "+-":
            raise InputError.of(f"C# does not read `{text_of(node)[:40]}` as a cast", "put the value in brackets")
        type, value = self.type(field(node, "type")), self.expression(field(node, "value"))
        return self.literals.keep(self.rules.cast(value, type, self.operators.checked), value)

    def _name(self, node: Node) -> Code:
        name = identifier(node)
        found = self.method.visible.get(name)
        if found is None:
            hint = did_you_mean(name, self.method.visible, f"declare it first, with its type: int {name} = 0")
            raise InputError.of(f"`{name}` is not declared", hint)
        if isinstance(found, Local):
            return variable(found.type, found.cell)
        return self.literals.keep(Code(found.type, found.run, constant=found.constant))

    def _is_type_or_namespace(self, node: Node) -> bool:
        """Whether it is a dotted name that does not start with a variable."""
        while node.type == "member_access_expression":
            node = field(node, "expression")
        return node.type in _NAMES and identifier(node) not in self.method.visible

    def _member(self, node: Node) -> Code:
        target, name = field(node, "expression"), identifier(field(node, "name"))
        if child(node, "->"):
            raise unsupported("`->`")
        if self._is_type_or_namespace(target):
            if self.called_name(node) == "GC.MaxGeneration":
                oldest = self.rules.sizes.collector.oldest_generation
                return Code(INT, lambda _: oldest)
            if owner := self._type_named(target):
                known = isinstance(owner, Primitive) and ConstantNames.built_in(owner.keyword, name)
                return constant(known) if known else members.static(owner, name, self.rules)
        return members.member(self.expression(target), name, self.rules)

    def _type_named(self, node: Node) -> TypeRef | None:
        try:
            return self.type(node)
        except InputError:
            return None

    def _element(self, node: Node) -> Code:
        array, indexes = self.expression(field(node, "expression")), self._values(field(node, "subscript"))
        if len(indexes) != 1:
            raise members.several_dimensions()
        return members.element(array, indexes[0], self.rules)

    def _new(self, node: Node) -> Code:
        written, arguments = field(node, "type"), node.child_by_field_name("arguments")
        initializer = child(node, "initializer_expression")
        if written.type == "array_type":
            if initializer or arguments:
                raise unsupported(_REFUSED["initializer_expression"])
            return creation.new_array(*self.sized_array(written), self.rules)
        type = self.type(written)
        if not (arguments or initializer):
            raise InputError.of(f"`new {name_of(type)}` needs `()`, `{{` or a length in brackets")
        given = self._values(arguments) if arguments else []
        values = [self._field_value(each) for each in parts(initializer)] if initializer else []
        return creation.new(type, given, values, self.rules)

    def _field_value(self, node: Node) -> tuple[str, Code]:
        if node.type != "assignment_expression" or not child(node, "=") or field(node, "left").type != "identifier":
            raise unsupported("an initializer that is not `field = value`")
        return identifier(field(node, "left")), self.expression(field(node, "right"))

    def _arguments(self, node: Node) -> list[tuple[str, Node]]:
        """Each with the `ref` or `out` before it."""
        found = []
        for argument in children(node, "argument"):
            if child(argument, ":"):
                raise unsupported("a named argument")
            found.append(("".join(each.type for each in argument.children if not each.is_named), parts(argument)[0]))
        return found

    def _values(self, node: Node) -> list[Code]:
        arguments = self._arguments(node)
        if passing := next((passing for passing, _ in arguments if passing), ""):
            raise InputError.of(f"no argument here is passed by `{passing}`", "remove it")
        return [self.expression(each) for _, each in arguments]

    def _invocation(self, node: Node) -> Code:
        name, arguments = self.called_name(field(node, "function")), field(node, "arguments")
        if name in self._methods:
            return self._call(self._methods[name], self._arguments(arguments))
        if name == "nameof":
            return self._evaluated(node)
        if name not in library.NAMES and (hint := did_you_mean(name, self._methods)):
            raise InputError.of(f"unknown method `{name}`", hint)
        library.check_callable(name)
        if "<" in text_of(field(node, "function")):
            raise unsupported(f"a type argument of `{name}`")
        return library.call(name, self._values(arguments), self.rules)

    def _call(self, method: Method, arguments: list[tuple[str, Node]]) -> Code:
        if [passing for passing, _ in arguments] != [each.by_reference for each in method.parameters]:
            wanted = ", ".join(f"{each.by_reference} {name_of(each.type)}".strip() for each in method.parameters)
            raise InputError.of(f"`{method.name}` takes ({wanted})")
        runs = [
            self._reference_to(node, each.type) if passing else self.rules.convert(self.expression(node), each.type)
            for (passing, node), each in zip(arguments, method.parameters)
        ]

        def call(machine: Machine) -> Any:
            return method.call(machine, [machine.hold(run(machine)) for run in runs])

        return Code(method.result, call)

    def _reference_to(self, node: Node, type: TypeRef) -> Run:
        if node.type == "declaration_expression":
            written = field(node, "type")
            local = self.method.declare(
                identifier(field(node, "name")), type if written.type == "implicit_type" else self.type(written)
            )
            argument = variable(local.type, local.cell)
        else:
            argument = self.expression(node)
        if (place := argument.place) is None or argument.type != type:
            raise InputError.of(f"a `ref` or `out` argument here must be a variable of type {name_of(type)}")

        def address(machine: Machine) -> Cell:
            cell = place(machine)()
            if cell.type != type:
                raise mismatch(cell)
            return cell

        return address


def mismatch(element: Cell) -> Thrown:
    return Thrown("ArrayTypeMismatchException", f"the array's elements are really {name_of(element.type)}")


_COMPILERS: dict[str, Callable[[ExpressionCompiler, Node], Code]] = {
    "array_creation_expression": ExpressionCompiler._new,
    "binary_expression": ExpressionCompiler._binary,
    "cast_expression": ExpressionCompiler._cast,
    "checked_expression": ExpressionCompiler._checked,
    "conditional_expression": ExpressionCompiler._conditional,
    "default_expression": ExpressionCompiler._default,
    "element_access_expression": ExpressionCompiler._element,
    "identifier": ExpressionCompiler._name,
    "interpolated_string_expression": ExpressionCompiler._evaluated,
    "invocation_expression": ExpressionCompiler._invocation,
    "member_access_expression": ExpressionCompiler._member,
    "object_creation_expression": ExpressionCompiler._new,
    "parenthesized_expression": ExpressionCompiler._parenthesized,
    "prefix_unary_expression": ExpressionCompiler._prefix,
    "sizeof_expression": ExpressionCompiler._evaluated,
}
_REFUSED = {
    "assignment_expression": "an assignment inside an expression",
    "collection_expression": "a collection expression",
    "implicit_array_creation_expression": "an array initializer",
    "implicit_object_creation_expression": "`new` without a type",
    "initializer_expression": "an array initializer",
    "lambda_expression": "a lambda outside Assert.Throws",
    "postfix_unary_expression": "`++`, `--` or `!` after a value in an expression",
    "stackalloc_expression": "`stackalloc` for anything but a new Span variable",
}
