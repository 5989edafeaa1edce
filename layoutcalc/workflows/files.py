"""Writes files so that nothing is lost: the old one stays whole until the new one is."""

import os
import re
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from layoutcalc.model import limits
from layoutcalc.model.errors import InputError, Location

_BASELINE = re.compile(rb"^\W*baseline_version\s*=", re.MULTILINE)
_HEAD_OF_A_BASELINE = 64 * 1024
_BUILT = (".dll", ".exe", ".pdb", ".so", ".dylib", ".nupkg", ".spv", ".runtimeconfig.json", ".deps.json")
_WRITTEN = (".toml", ".cs", ".csproj", ".props", ".targets", ".sln", ".slnx", ".h", ".hpp")


def write_file(path: Path, content: bytes) -> None:
    with _explaining(path):
        if path.exists() and not path.is_file():  # such as /dev/stdout
            path.write_bytes(content)
            return
        real = Path(os.path.realpath(path))
        _swap_in(real.with_name(f".{real.name}.{os.getpid()}.tmp"), real, lambda: content)


def rewrite_file(path: Path, new_content: Callable[[], bytes]) -> None:
    """No other layoutcalc changes the file from the call of `new_content` until the result is in place.

    As in git, the draft is also the lock: only one process can create it.
    """
    with _explaining(path):
        real = Path(os.path.realpath(path))
        draft = real.with_name(f"{real.name}.lock")
        deadline = time.monotonic() + limits.SECONDS_WAITING_FOR_A_LOCK
        while not _create(draft):
            if time.monotonic() > deadline:
                hint = f"if no other layoutcalc is running, delete {draft}"
                raise InputError.of("is being updated by another run", hint, Location(str(path)))
            time.sleep(0.02)
        _swap_in(draft, real, new_content)


def refuse_to_replace(output: Path, read: Iterable[Path], all_were_read: bool = True) -> None:
    """Raises InputError for a file that the run has read, by any name, or would have; a build's file; a baseline."""
    hint, place, real = "give --output another name", Location(str(output)), os.path.realpath(output)
    if any(os.path.realpath(each) == real or _is_same_file(each, output) for each in read):
        raise InputError.of("is one of the command's inputs", hint, place)
    if output.is_file():
        if output.name.lower().endswith(_BUILT if all_were_read else (*_BUILT, *_WRITTEN)):
            raise InputError.of("may be one of the command's inputs", hint, place)
        with _explaining(output), output.open("rb") as file:
            if _BASELINE.search(file.read(_HEAD_OF_A_BASELINE)):
                raise InputError.of("is a baseline", f"{hint}; only --update writes one", place)


def _is_same_file(one: Path, two: Path) -> bool:
    """As two spellings are on a file system that ignores letter case."""
    return os.path.isfile(one) and os.path.isfile(two) and one.samefile(two)  # noqa: PTH113 - these never raise


def _create(path: Path) -> bool:
    try:
        path.touch(exist_ok=False)
    except FileExistsError:
        return False
    return True


def _swap_in(draft: Path, path: Path, content: Callable[[], bytes]) -> None:
    try:
        draft.write_bytes(content())
        if path.exists():
            draft.chmod(path.stat().st_mode)
        draft.replace(path)
    except BaseException:
        draft.unlink(missing_ok=True)
        raise


@contextmanager
def _explaining(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        hint = "check that the folder exists and can be written to"
        raise InputError.of(f"cannot be written: {error.strerror}", hint, Location(str(path))) from None
