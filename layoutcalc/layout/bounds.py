"""Refuses types that are nested or expanded past the stated limits."""

from layoutcalc.model import limits
from layoutcalc.model.errors import InputError
from layoutcalc.model.names import plain_name
from layoutcalc.model.types import PLAIN, Arguments, TypeDef, parts


def check_limits(definition: TypeDef, depth: int, expanded_fields: int) -> None:
    if depth > limits.NESTING:
        raise _too_large(definition, f"is part of a nesting more than {limits.NESTING} types deep")
    if expanded_fields > limits.EXPANDED_FIELDS:
        raise _too_large(definition, f"has more than {limits.EXPANDED_FIELDS:,} fields once its structs are expanded")


def check_arguments(definition: TypeDef, arguments: Arguments) -> None:
    level, seen = arguments, 0
    for _ in range(limits.NESTING - 1):
        seen += len(level)
        if seen > limits.TYPE_NAME_PARTS:
            break
        level = tuple([part for type in level if type.__class__ not in PLAIN for part in parts(type)])
        if not level:
            return
    raise _too_large(definition, "has generic arguments that expand past the limit")


def _too_large(definition: TypeDef, what: str) -> InputError:
    return InputError.of(
        f"{definition.kind} {plain_name(definition.name)} {what}",
        "flatten it, or use an inline array or a fixed buffer for repeated fields",
        definition.origin.locate(),
    )
