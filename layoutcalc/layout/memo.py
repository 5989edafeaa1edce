"""Works each type out once."""

from collections.abc import Callable
from typing import Generic, TypeVar

from layoutcalc.layout.bounds import check_limits
from layoutcalc.model import limits
from layoutcalc.model.errors import Failure, InputError, NoLayout
from layoutcalc.model.types import Arguments, TypeDef

Result = TypeVar("Result")


class Memo(Generic[Result]):
    def __init__(self, work_out: Callable[[TypeDef, Arguments], Result], on_cycle: Failure) -> None:
        self._work_out = work_out
        self._on_cycle = on_cycle
        self._results: dict[object, Result | Failure] = {}
        self._depth = 0
        limits.make_room_for_nesting()

    def forget(self) -> None:
        self._results.clear()

    def get(self, definition: TypeDef, arguments: Arguments) -> Result | Failure:
        key = (definition, arguments) if arguments else definition
        result = self._results.get(key)
        if result is not None:
            return result
        check_limits(definition, self._depth, 0)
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
