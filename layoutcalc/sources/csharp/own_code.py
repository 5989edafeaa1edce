"""Whether a declaration has initializers, constructors or an equality of its own."""

from layoutcalc.model.methods import Occasion
from layoutcalc.sources.csharp.files import Part
from layoutcalc.syntax.nodes import Node, child, children, field, formals, modifiers, text_of


def runs_code(part: Part, occasion: Occasion) -> bool:
    if occasion == "equality":
        return part.is_record or any(map(_compares, part.members))
    members = [each for each in part.members if not modifiers(each) & {"static", "const"}]
    constructors = [formals(each) for each in members if each.type == "constructor_declaration"]
    if part.kind == "struct":
        return [] in constructors  # without one, `new` gives zeroes and skips the initializers
    return bool(constructors or part.primary) or any(map(_has_initializer, members))


def _compares(member: Node) -> bool:
    is_equals = member.type == "method_declaration" and text_of(field(member, "name")) == "Equals"
    return is_equals or (member.type == "operator_declaration" and child(member, "==") is not None)


def _has_initializer(member: Node) -> bool:
    declarators = children(child(member, "variable_declaration"), "variable_declarator")
    return any(child(each, "=") for each in (member, *declarators))
