"""Lays out the chosen types a piece at a time, and turns each piece into output. A large run uses several cores."""

import os
import sys
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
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
_LAYOUTS_IN_A_SHIFT = 100_000
"""Layouts and output are held until a shift ends, so this bounds memory."""


class _Piece(Struct):
    place: tuple[int, ...]
    """In the output. The last number tells apart the pieces of one job."""
    job: Job


class _Done(Struct, Generic[Output]):
    output: Output
    damage: Sequence[Problem]


class Piecework(Generic[Output]):
    """`render` gets all of a type's layouts together. It may run in another process, so what it gives must pickle."""

    def __init__(self, session: Session, parts: Sequence[Part], render: Callable[[list[TypeLayout]], Output]) -> None:
        self._session, self._parts, self._render = session, parts, render
        self._jobs: list[Job] = []

    @property
    def platforms(self) -> list[Platform]:
        """Those of the outputs so far."""
        return platforms_of(self._jobs)

    def outputs(self, progress: Progress) -> Iterator[Output]:
        """In the order of the inputs, however many processes there are."""
        processes, shifts = _processes(), list(_shifts(self._parts))
        for number, parts in enumerate(shifts):
            if number:
                self._session.forget_layouts()
            with Crew(self._do, _is_worth_a_fork, self._session, processes) as crew:
                for share in _work_through(parts, crew):
                    progress((number + share) / len(shifts))
                yield from self._until_damaged(sorted(crew.results(), key=lambda each: each[0].place))

    def _do(self, piece: _Piece) -> _Done[Output]:
        damage: list[Problem] = []
        return _Done(self._render(list(self._session.run(piece.job, damage))), damage)

    def _until_damaged(self, done: Sequence[tuple[_Piece, _Done[Output]]]) -> Iterator[Output]:
        """As in `Session.run`, a job gives no more once its file turns out to be damaged or past a limit."""
        for _, of_one_job in groupby(done, key=lambda each: each[0].place[:-1]):
            for piece, result in of_one_job:
                self._jobs.append(piece.job)
                yield result.output
                if result.damage:
                    self._session.problems += result.damage
                    break


def _work_through(parts: Sequence[Part], crew: Crew[_Piece, _Done[Output]]) -> Iterator[float]:
    """Helpers start on the declared types while this process looks for the closed generics."""
    first = [piece for number, part in enumerate(parts) for piece in _pieces(part.first, number, 0)]
    crew.add(
        sorted(first, key=lambda piece: piece.job.layouts, reverse=True)
    )  # small ones last, so that all finish together
    for number, part in enumerate(parts):
        crew.add(_pieces(part.later(), number, 1))
        yield 0
    yield from crew.join_in()


def _pieces(jobs: Sequence[Job], *place: int) -> list[_Piece]:
    pieces = []
    for number, job in enumerate(jobs):
        size = min(_TYPES_IN_A_PIECE, _LAYOUTS_IN_A_PIECE // len(job.platforms))
        for start in range(0, len(job.types), size):
            pieces.append(_Piece((*place, number, start), replace(job, types=job.types[start : start + size])))
    return pieces


def _is_worth_a_fork(pieces: Sequence[_Piece]) -> bool:
    return sum([each.job.layouts for each in pieces]) >= _LAYOUTS_WORTH_A_FORK


def _shifts(parts: Sequence[Part]) -> Iterator[list[Part]]:
    shift: list[Part] = []
    layouts = 0
    for part in parts:
        size = sum([job.layouts for job in part.first])
        if shift and layouts + size > _LAYOUTS_IN_A_SHIFT:
            yield shift
            shift, layouts = [], 0
        shift.append(part)
        layouts += size
    yield shift


def _processes() -> int:
    """Windows cannot fork, and on macOS a fork is not safe."""
    asked = os.environ.get(_PROCESSES, "").strip()
    if asked and asked not in map(str, range(1, _MOST_PROCESSES + 1)):
        raise InputError.of(f"{_PROCESSES} is `{asked}`", f"set it to a number from 1 to {_MOST_PROCESSES}")
    if sys.platform != "linux":
        return 1
    return int(asked) if asked else min(len(os.sched_getaffinity(0)), _USUAL_PROCESSES)
