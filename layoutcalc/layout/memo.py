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
        self._depth = self._cycles_met = 0
        limits.make_room_for_nesting()

    def forget(self) -> None:
        self._results.clear()

    def get(self, definition: TypeDef, arguments: Arguments) -> Result | Failure:
        key = (definition, arguments) if arguments else definition
        result = self._results.get(key)
        if result is not None:
            if result is self._on_cycle:
                self._cycles_met += 1
            return result
        cycles_met = self._cycles_met
        check_limits(definition, self._depth, 0)
        self._results[key] = self._on_cycle
        self._depth += 1
        try:
            result = self._work_out(definition, arguments)
        except NoLayout as stop:
            result = stop.failure
            if self._cycles_met > cycles_met:
                # A cycle is told from where it was entered, so keeping this would make answers depend on their order.
                del self._results[key]
                return result
        except InputError:
            del self._results[key]
            raise
        finally:
            self._depth -= 1
        self._results[key] = result
        return result
