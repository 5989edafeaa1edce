"""The generics that a type's declarations name: in its base list, and in the signatures of its members."""

import re
from collections.abc import Iterator

from layoutcalc.model.types import TypeRef
from layoutcalc.sources.csharp.declared import DeclaredType
from layoutcalc.sources.csharp.files import KINDS
from layoutcalc.syntax.nodes import Node, child, formals

_MAY_BE_GENERIC = re.compile(rb"[<(?]")


def generics_named_by(type: DeclaredType) -> Iterator[TypeRef]:
    """A generic method's signature is left out, since only the code that calls it closes it."""
    if type.flaw:
        return
    for binder, node in type.base_list():
        yield binder.type(node)
    for part in type.parts:
        binder = type.container.binder(part)
        members = (each for each in part.members if each.type not in KINDS and not child(each, "type_parameter_list"))
        for declaration in (part.node, *members):
            for written in types_in(declaration):
                if written and _MAY_BE_GENERIC.search(written.text or b""):
                    yield binder.type(written)


def types_in(declaration: Node) -> list[Node | None]:
    typed = child(declaration, "variable_declaration") or declaration
    return [
        typed.child_by_field_name("type") or typed.child_by_field_name("returns"),
        *(each.type for each in formals(declaration)),
    ]
