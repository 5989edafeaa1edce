"""The generics that a type's declarations name: in its base list, its constraints and the signatures of its members."""

import re
from collections.abc import Iterable, Iterator

from layoutcalc.model.types import TypeRef
from layoutcalc.sources.csharp.binder import Binder
from layoutcalc.sources.csharp.declared import DeclaredType
from layoutcalc.sources.csharp.files import KINDS
from layoutcalc.syntax.nodes import Node, child, formals, type_parameters

_MAY_BE_GENERIC = re.compile(rb"[<(?]")


def generics_named_by(type: DeclaredType) -> Iterator[TypeRef]:
    if type.flaw:
        return
    for binder, node in type.base_list():
        yield binder.type(node)
    for part in type.parts:
        binder = type.container.binder(part)
        yield from map(binder.type, _generics_in(part.node))
        yield from _named_by_members(part.members, binder)


def _named_by_members(members: Iterable[Node], outer: Binder) -> Iterator[TypeRef]:
    for member in (each for each in members if each.type not in KINDS):
        binder = outer.leaving_open(names) if (names := type_parameters(member)) else outer
        yield from map(binder.type, _generics_in(member))
        if member.type == "extension_declaration" and (body := child(member, "extension_body")):
            yield from _named_by_members(body.named_children, binder)


def _generics_in(declaration: Node) -> list[Node]:
    written = types_in(declaration)
    for each in declaration.named_children:
        if each.type == "receiver_parameter":
            written.append(each.child_by_field_name("type"))
        elif each.type == "type_parameter_constraints_clause":
            written += [constraint.child_by_field_name("type") for constraint in each.named_children]
    return [each for each in written if each and _MAY_BE_GENERIC.search(each.text or b"")]


def types_in(declaration: Node) -> list[Node | None]:
    typed = child(declaration, "variable_declaration") or declaration
    return [
        typed.child_by_field_name("type") or typed.child_by_field_name("returns"),
        *(each.type for each in formals(declaration)),
    ]
