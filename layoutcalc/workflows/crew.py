"""Shares tasks among processes. A helper is a fork, so it starts with all that has been read so far.

The standard pools need their tasks before they start, and threads to collect results, which a busy main thread starves.
"""

import os
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from types import TracebackType
from typing import TYPE_CHECKING, Any, Generic, Protocol, Self, TypeVar

if TYPE_CHECKING:
    from layoutcalc.workflows.helper import Helper

Task = TypeVar("Task")
Result = TypeVar("Result")

_TICKET_BYTES = 4
_MOST_IN_A_BATCH = 1024
"""Their tickets fit in the smallest of pipes."""


class Memory(Protocol):
    """What tasks change beside giving a result."""

    def learnt(self) -> Any: ...

    def learn(self, learnt: Any) -> None: ...


class Crew(Generic[Task, Result]):
    """Helpers work while this process finds more tasks, and it then joins in. Their results must pickle.

    Whatever a helper fails to deliver is done again here, so that an error is raised as if there had been no helper.
    """

    def __init__(
        self,
        work: Callable[[Task], Result],
        is_worth_a_fork: Callable[[Sequence[Task]], bool],
        memory: Memory,
        size: int,
    ) -> None:
        """`size` counts this process too."""
        self._work, self._is_worth_a_fork, self._memory, self._size = work, is_worth_a_fork, memory, size
        self._tasks: list[Task] = []
        self._next = 0
        """The first task that is in no batch, and not begun."""
        self._batches: list[int] = []
        """Pipes that hold a ticket for each task that nobody has taken."""
        self._helpers: list[Helper] = []
        self._results: dict[int, Result] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: object, traceback: TracebackType | None) -> None:
        for helper in self._helpers:
            helper.dismiss()
        for tickets in self._batches:
            os.close(tickets)

    def add(self, tasks: Sequence[Task]) -> None:
        self._tasks += tasks
        self._hire()

    def join_in(self) -> Iterator[float]:
        """Works until no task is left to take. After each, says roughly what share of them is done."""
        for done, number in enumerate(self._untaken(), 1):
            self._results[number] = self._work(self._tasks[number])
            yield min(max(done * (1 + len(self._helpers)), len(self._results)) / len(self._tasks), 1)

    def results(self) -> list[tuple[Task, Result]]:
        """In the order that the tasks were added."""
        for helper in list(self._helpers):
            self._collect(helper)
        done = self._results
        return [(task, done.pop(at) if at in done else self._work(task)) for at, task in enumerate(self._tasks)]

    def _untaken(self) -> Iterator[int]:
        self._hire()
        while self._next < len(self._tasks):
            self._next += 1
            yield self._next - 1
            self._hire()
        for tickets in reversed(self._batches):
            yield from _drawn_from(tickets)

    def _hire(self) -> None:
        """Gives the tasks that wait to new helpers, if any have left."""
        for helper in [each for each in self._helpers if each.is_done]:
            self._collect(helper)
        vacancies = self._size - 1 - len(self._helpers)
        if not vacancies or not self._is_worth_a_fork(batch := self._tasks[self._next :][:_MOST_IN_A_BATCH]):
            return
        from layoutcalc.workflows.helper import Helper

        try:
            self._batches.append(_tickets(range(self._next, self._next + len(batch))))
            self._next += len(batch)
            for _ in range(vacancies):
                results = ((number, self._work(self._tasks[number])) for number in _drawn_from(self._batches[-1]))
                self._helpers.append(Helper(results, self._memory.learnt))
        except OSError:
            self._size = 1 + len(self._helpers)

    def _collect(self, helper: "Helper") -> None:
        delivery = helper.delivery()
        for learnt in islice(delivery, 1):
            self._memory.learn(learnt)
        self._results.update(delivery)
        self._helpers.remove(helper)


def _tickets(numbers: range) -> int:
    reading, writing = os.pipe()
    with os.fdopen(writing, "wb") as pipe:
        pipe.write(b"".join([number.to_bytes(_TICKET_BYTES) for number in numbers]))
    return reading


def _drawn_from(tickets: int) -> Iterator[int]:
    """A read from a pipe is atomic, so each ticket goes to one process."""
    while ticket := os.read(tickets, _TICKET_BYTES):
        yield int.from_bytes(ticket)
