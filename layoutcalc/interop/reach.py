"""The types that native code can see through a library's imports. No header is needed to tell."""

from collections.abc import Iterable, Iterator, Sequence

from layoutcalc.model import limits
from layoutcalc.model.errors import NoLayout
from layoutcalc.model.methods import Import, Signature
from layoutcalc.model.platforms import Platform
from layoutcalc.model.types import Instance, NamedType, Resolved, TypeRef, parts, resolve, substitute_all

Roots = Sequence[tuple[TypeRef, Import]]


def types_named(imports: Iterable[Import]) -> Roots:
    """Those in their signatures, each with the first import that has it."""
    named: dict[TypeRef, Import] = {}
    for imported in imports:
        for type in reversed(list(_types_of(imported.signature))):
            named.setdefault(type, imported)
    return list(named.items())


def reached_types(roots: Roots, platform: Platform) -> dict[NamedType, Import]:
    """Each struct, class, enum and delegate, with the first import that reaches it.

    It follows pointers, arrays, callbacks, and the fields of structs and layout classes. A type is given as its
    `TypeDef`, or as an `Instance` of that. One that cannot be found is left out.
    """
    reached: dict[NamedType, Import] = {}
    seen: set[TypeRef] = set()
    for root, imported in roots:
        waiting = [(root, 0)]
        while waiting:
            type, nesting = waiting.pop()
            # A generic struct can point to ever deeper instantiations of itself.
            if type in seen or nesting > limits.TYPE_NAME_NESTING:
                continue
            seen.add(type)
            try:
                resolved = resolve(type, platform)
            except NoLayout:
                continue
            if resolved:
                definition, arguments = resolved
                reached.setdefault(Instance(definition, arguments) if arguments else definition, imported)
            within = _within(resolved) if resolved else parts(type)
            waiting += [(each, nesting + isinstance(type, Instance) if parts(each) else 0) for each in within]
    return reached


def _types_of(signature: Signature) -> Iterator[TypeRef]:
    for argument in (*signature.parameters, signature.result):
        yield from filter(None, (argument.type, argument.stub_type))


def _within(resolved: Resolved) -> Sequence[TypeRef]:
    definition, arguments = resolved
    if definition.is_value_type or definition.layout != "auto":
        declared = [*(field.type for field in definition.fields), *filter(None, [definition.base])]
    else:
        signature = definition.library.invocation(definition) if definition.library else None
        declared = list(_types_of(signature)) if signature else []
    return substitute_all(declared, arguments)
