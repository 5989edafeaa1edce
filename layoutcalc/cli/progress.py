"""A progress bar on standard error. It has no thread of its own, since the work that it follows forks."""

from math import inf
from time import monotonic
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.progress import Progress

_SECONDS_BETWEEN_DRAWINGS = 0.1


class Bar:
    def __init__(self, description: str, seconds_before: float) -> None:
        self._description = description
        self._due = monotonic() + seconds_before
        self._shown: Progress | None = None

    def show(self, share: float) -> None:
        if monotonic() < self._due:
            return
        if self._shown is None:
            from rich.console import Console
            from rich.progress import Progress

            self._shown = Progress(
                console=Console(stderr=True), auto_refresh=False, transient=True, redirect_stdout=False
            )
            self._shown.add_task(self._description, total=1)
            self._shown.start()
        self._shown.update(self._shown.task_ids[0], completed=share, refresh=True)
        self._due = monotonic() + _SECONDS_BETWEEN_DRAWINGS

    def close(self) -> None:
        if self._shown:
            self._shown.stop()
        self._shown, self._due = None, inf
