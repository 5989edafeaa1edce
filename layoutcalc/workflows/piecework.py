"""Lays out the chosen types a piece at a time, and turns each piece into output. A large run uses several cores."""

import os
import sys
from collections.abc import Callable, Iterator, Sequence
from typing import Generic, TypeVar

from msgspec import Struct
from msgspec.structs import replace

from layoutcalc.model.errors import InputError, Problem
from layoutcalc.model.layouts import TypeLayout
from layoutcalc.model.platforms import Platform
from layoutcalc.workflows.choosing import Part
from layoutcalc.workflows.crew import Crew
from layoutcalc.workflows.session import Job, Session, platforms_of

Output = TypeVar("Output")
Progress = Callable[[float], None]
"""Is told what share of the work is done."""

_PROCESSES = "LAYOUTCALC_PROCESSES"
_USUAL_PROCESSES, _MOST_PROCESSES = 4, 64
_TYPES_IN_A_PIECE, _LAYOUTS_IN_A_PIECE = 1024, 8192
"""Neighbours share bases and structs, which each process that meets them has to lay out."""
_LAYOUTS_WORTH_A_FORK = 500
_LAYOUTS_IN_A_SHIFT = 80_000
"""Of declared types. Layouts and output are held until a shift ends."""


class _Piece(Struct):
    place: tuple[int, ...]
    """In the output. The first number is that of its part."""
    job: Job


class _Shift(Struct):
    first: list[_Piece] = []
    parts_that_end: list[int] = []
    """Those whose later jobs belong here."""


class _Done(Struct, Generic[Output]):
    output: Output
    damage: Sequence[Problem]


class Piecework(Generic[Output]):
    """`render` gets all of a type's layouts together. It may run in another process, so what it gives must pickle."""

    def __init__(self, session: Session, parts: Sequence[Part], render: Callable[[list[TypeLayout]], Output]) -> None:
        self._session, self._parts, self._render = session, parts, render
        self._processes = _processes()
        self._jobs: list[Job] = []
        self._damaged: set[int] = set()

    @property
    def platforms(self) -> list[Platform]:
        """Those of the outputs so far."""
        return platforms_of(self._jobs)

    def outputs(self, progress: Progress) -> Iterator[Output]:
        """In the order of the inputs, however many processes there are."""
        shifts = _shifts(self._parts)
        for number, shift in enumerate(shifts):
            if number:
                self._session.forget_layouts()
            with Crew(self._do, _is_worth_a_fork, self._session, self._processes) as crew:
                for share in self._work_through(shift, crew):
                    progress((number + share) / len(shifts))
                yield from self._until_damaged(sorted(crew.results(), key=lambda each: each[0].place))

    def _work_through(self, shift: _Shift, crew: Crew[_Piece, _Done[Output]]) -> Iterator[float]:
        """Helpers start on the declared types while this process looks for the closed generics."""
        crew.add(sorted(shift.first, key=lambda piece: -piece.job.layouts))  # small ones last, so all finish together
        for number in shift.parts_that_end:
            crew.add(_pieces(self._parts[number].later(), number, 1))
            yield 0
        yield from crew.join_in()

    def _do(self, piece: _Piece) -> _Done[Output]:
        damage: list[Problem] = []
        results = list(self._session.run(piece.job, damage))
        try:
            return _Done(self._render(results), damage)
        except InputError as error:  # advice reads parts of a file that layouts do not
            return _Done(self._render([]), damage or error.problems)

    def _until_damaged(self, done: Sequence[tuple[_Piece, _Done[Output]]]) -> Iterator[Output]:
        """A file gives no more once it turns out to be damaged or past a limit."""
        for piece, result in done:
            if piece.place[0] not in self._damaged:
                self._jobs.append(piece.job)
                yield result.output
                if result.damage:
                    self._session.problems += result.damage
                    self._damaged.add(piece.place[0])


def _pieces(jobs: Sequence[Job], *place: int) -> list[_Piece]:
    pieces = []
    for number, job in enumerate(jobs):
        size = min(_TYPES_IN_A_PIECE, _LAYOUTS_IN_A_PIECE // len(job.platforms))
        for start in range(0, len(job.types), size):
            pieces.append(_Piece((*place, number, start), replace(job, types=job.types[start : start + size])))
    return pieces


def _is_worth_a_fork(pieces: Sequence[_Piece]) -> bool:
    return sum([each.job.layouts for each in pieces]) >= _LAYOUTS_WORTH_A_FORK


def _shifts(parts: Sequence[Part]) -> list[_Shift]:
    shifts, layouts = [_Shift()], 0
    for number, part in enumerate(parts):
        for piece in _pieces(part.first, number, 0):
            if layouts > _LAYOUTS_IN_A_SHIFT:
                shifts.append(_Shift())
                layouts = 0
            shifts[-1].first.append(piece)
            layouts += piece.job.layouts
        shifts[-1].parts_that_end.append(number)
    return shifts


def _processes() -> int:
    """Windows cannot fork, and on macOS a fork is not safe."""
    asked = os.environ.get(_PROCESSES, "").strip()
    if asked and asked not in map(str, range(1, _MOST_PROCESSES + 1)):
        raise InputError.of(f"{_PROCESSES} is `{asked}`", f"set it to a number from 1 to {_MOST_PROCESSES}")
    if sys.platform != "linux":
        return 1
    return int(asked) if asked else min(len(os.sched_getaffinity(0)), _USUAL_PROCESSES)
