"""A forked process that works through some tasks, and sends their results back through a pipe."""

import atexit
import os
import pickle
import select
import signal
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import Any


class Helper:
    def __init__(self, results: Iterable[object], learnt: Callable[[], object]) -> None:
        """Both arguments are evaluated in the new process alone. Raises OSError if none can be started."""
        reading, writing = os.pipe()
        with os.fdopen(writing, "wb") as outlet:
            self._inlet = os.fdopen(reading, "rb")
            self._process = os.fork()
            if self._process:
                atexit.register(self._wait)  # and no sooner, since it takes a while to free its memory
                return
            try:
                self._inlet.close()
                pickled = list(map(pickle.dumps, results))  # one by one, so that nobody waits for that at the end
                outlet.writelines([pickle.dumps(learnt()), *pickled])
                outlet.close()
            finally:
                os._exit(0)

    @property
    def is_done(self) -> bool:
        return bool(select.select([self._inlet], [], [], 0)[0])

    def delivery(self) -> Iterator[Any]:
        """Waits for what it has learnt, then its results. One that has failed gives only some of that, or nothing."""
        with self._inlet, suppress(EOFError, pickle.UnpicklingError):
            while True:
                yield pickle.load(self._inlet)

    def dismiss(self) -> None:
        with suppress(ProcessLookupError):
            os.kill(self._process, signal.SIGKILL)
        self._inlet.close()

    def _wait(self) -> None:
        with suppress(ChildProcessError):
            os.waitpid(self._process, 0)
