"""Works each type out once, and refuses types that are nested or expanded without bound."""

from collections.abc import Callable
from typing import Generic, TypeVar

from layoutcalc.model import limits
from layoutcalc.model.errors import Failure, InputError, NoLayout
from layoutcalc.model.names import display_name, without_arity
from layoutcalc.model.types import TypeDef, TypeRef, parts

Result = TypeVar("Result")
Arguments = tuple[TypeRef, ...]


class Memo(Generic[Result]):
    def __init__(self, work_out: Callable[[TypeDef, Arguments], Result], on_cycle: Failure) -> None:
        self._work_out = work_out
        self._on_cycle = on_cycle
        self._results: dict[object, Result | Failure] = {}
        self._depth = 0
        limits.make_room_for_nesting()

    def get(self, definition: TypeDef, arguments: Arguments) -> Result | Failure:
        key = (definition, arguments) if arguments else definition
        result = self._results.get(key)
        if result is not None:
            return result
        if self._depth > limits.NESTING or arguments:
            check_limits(definition, self._depth, 0)
            _check_arguments(definition, arguments)
        self._results[key] = self._on_cycle
        self._depth += 1
        try:
            result = self._work_out(definition, arguments)
        except NoLayout as stop:
            result = stop.failure
        except InputError:
            del self._results[key]
            raise
        finally:
            self._depth -= 1
        self._results[key] = result
        return result


def check_limits(definition: TypeDef, depth: int, expanded_fields: int) -> None:
    if depth > limits.NESTING:
        raise _too_large(definition, f"is part of a nesting more than {limits.NESTING} types deep")
    if expanded_fields > limits.EXPANDED_FIELDS:
        raise _too_large(definition, f"has more than {limits.EXPANDED_FIELDS:,} fields once its structs are expanded")


def _check_arguments(definition: TypeDef, arguments: Arguments) -> None:
    level = list(arguments)
    seen = 0
    for _ in range(limits.NESTING):
        seen += len(level)
        if not level:
            return
        if seen > limits.TYPE_NAME_PARTS:
            break
        level = [part for type in level for part in parts(type)]
    raise _too_large(definition, "has generic arguments that expand past the limit")


def _too_large(definition: TypeDef, what: str) -> InputError:
    return InputError.of(
        f"{definition.kind} {without_arity(display_name(definition.name))} {what}",
        "flatten it, or use an inline array or a fixed buffer for repeated fields",
        definition.origin.locate(),
    )
