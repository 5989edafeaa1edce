"""Runs a scenario, and gives a record of each step."""

from collections.abc import Iterator, Sequence

from msgspec import Struct

from layoutcalc.heap.sizes import HeapSizes, Refused
from layoutcalc.model import limits
from layoutcalc.model.errors import InputError, Location
from layoutcalc.simulator.machine import Budgets, Machine
from layoutcalc.simulator.memory import Thrown
from layoutcalc.simulator.methods import Returned, Step
from layoutcalc.simulator.picture import Picture, Region
from layoutcalc.simulator.program import MAIN_THREAD, Scenario

_MOST_DRAWN, _MOST_NESTED_STEPS = 8, 8


class Moment(Struct):
    """The state after one step, or after one step of a method that it called."""

    number: int
    depth: int
    code: str
    events: Sequence[str]
    changed: Sequence[Region]
    failures: Sequence[str] = ()
    location: Location | None = None
    """Given with failures."""


class Simulation:
    def __init__(self, scenario: Scenario, sizes: HeapSizes, draws: bool = True) -> None:
        limits.make_room_for_nesting()
        settings = scenario.settings
        budgets = Budgets(settings.gen0_budget, settings.gen1_budget, settings.loh_budget)
        self.platform = sizes.platform
        self.machine = Machine(sizes, settings.stack_size or sizes.stack_bytes, budgets)
        self.machine.on_nested_step = self._nested_step
        self.failures = 0
        self._program = scenario.compile(sizes)
        self._draws = draws
        self._drawn: dict[str, Region] = {}
        self._moments: list[Moment] = []
        self._number = 0
        self._ended: set[str] = set()

    def moments(self) -> Iterator[Moment]:
        """A failed assertion lets the scenario go on; an exception ends it."""
        for step in self._program.steps:
            if step.thread in self._ended:
                raise InputError.of(f"thread {step.thread} has returned", "give a new thread a new name", step.locate())
            self._number += 1
            self._moments = []
            goes_on = self._run(step)
            self._record(step.text, 0, step)
            yield from self._moments
            if not goes_on:
                return

    def regions(self, is_whole: bool) -> list[Region]:
        return list(Picture(self.machine, None if is_whole else _MOST_DRAWN).regions())

    def _run(self, step: Step) -> bool:
        machine = self.machine
        try:
            if machine.switch_to(step.thread):
                self._program.threads[step.thread].enter(machine)
            step.run(machine)
        except Returned:
            machine.pop_frame()
            del machine.threads[step.thread]
            machine.tell(f"thread {step.thread} ends, and its variables are roots no longer")
            self._ended.add(step.thread)
            return step.thread != MAIN_THREAD
        except (Thrown, Refused) as thrown:
            if not thrown.exception:
                raise InputError.of(str(thrown), "", step.locate()) from None
            machine.failures.append(f"unhandled {thrown}")
            return False
        except InputError as error:
            raise error.at(step.locate()) from None
        except RecursionError:
            raise InputError.of("calls and blocks nest past the limit", "recurse less deeply", step.locate()) from None
        return True

    def _nested_step(self, step: Step | None) -> None:
        if len(self._moments) < _MOST_NESTED_STEPS or self.machine.failures:
            method = self.machine.frame.method
            self._record(
                f"in {method}: {step.text}" if step else f"calls {method}", len(self.machine.thread.frames) - 1, step
            )

    def _record(self, code: str, depth: int, step: Step | None) -> None:
        machine = self.machine
        events = machine.take_events()
        changed = [region for region in self.regions(False) if self._is_news(region)] if self._draws else []
        failures, machine.failures = list(dict.fromkeys(machine.failures))[:_MOST_DRAWN], []
        self.failures += len(failures)
        location = step.locate() if step and failures else None
        self._moments.append(Moment(self._number, depth, code, events, changed, failures, location))

    def _is_news(self, region: Region) -> bool:
        before, self._drawn[region.name] = self._drawn.get(region.name), region
        return region != before and bool(region.items or (before and before.items))
