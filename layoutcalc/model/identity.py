"""What makes two types the same type, across builds, platforms and copies. Display names are only for display."""

from msgspec import Struct

from layoutcalc.model.errors import NoLayout
from layoutcalc.model.names import stable_name, with_arguments
from layoutcalc.model.platforms import Platform
from layoutcalc.model.types import Array, ByRef, Instance, Link, Pointer, Primitive, TypeDef, TypeRef, parts

FRAMEWORK = ""
"""Stands for the assembly of a framework type, which each runtime names in its own way."""


class Identity(Struct, frozen=True, order=True, cache_hash=True):
    assembly: str
    name: str
    """As in metadata. For an array or a pointer, the mark that follows its element."""
    arguments: "tuple[Identity, ...]" = ()

    def __str__(self) -> str:
        """With every namespace, and no assembly: `Game.Box<Game.Net.Item[]>`."""
        arguments = [str(each) for each in self.arguments]
        if self.name[:1] in "[*&":
            return ", ".join(arguments) + self.name
        return with_arguments(self.name, arguments)

    @property
    def assemblies(self) -> tuple[str, ...]:
        """Its own, then those of its arguments, but for the framework."""
        inner = (name for each in self.arguments for name in each.assemblies if name != FRAMEWORK)
        return (self.assembly, *inner)


def identity_of_definition(definition: TypeDef) -> Identity:
    module = definition.module
    return Identity(FRAMEWORK if module.is_framework else module.name, stable_name(definition.name))


def identity_of(type: TypeRef, platform: Platform) -> Identity:
    """The platform serves only to follow links to the assemblies that really hold them."""
    match type:
        case TypeDef():
            return identity_of_definition(type)
        case Link():
            try:
                return identity_of(type.find(platform), platform)
            except NoLayout:
                return Identity(FRAMEWORK, type.name)
        case Primitive():
            return Identity(FRAMEWORK, type.keyword)
    inner = tuple([identity_of(each, platform) for each in parts(type)])
    if isinstance(type, Instance):
        return Identity(inner[0].assembly, inner[0].name, inner[1:])
    if isinstance(type, Array):
        return Identity(FRAMEWORK, f"[{',' * (type.rank - 1)}]", inner)
    return Identity(FRAMEWORK, {Pointer: "*", ByRef: "&"}.get(type.__class__, "delegate*"), inner)
