"""All printing: results to standard output, everything else to standard error."""

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

import click
from msgspec import Struct

from layoutcalc.model.errors import Problem
from layoutcalc.render.terminal import Screen, safe
from layoutcalc.workflows.session import Session

if TYPE_CHECKING:
    from layoutcalc.workflows.piecework import Output, Piecework

FINDINGS, BAD_INPUT = 1, 2
_BATCH = 512
_SECONDS_BEFORE_PROGRESS = 0.5


def screen(output: object = None) -> Screen:
    if output or not sys.stdout.isatty():
        return Screen()
    from shutil import get_terminal_size

    colour = not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    is_unicode = sys.stdout.encoding.lower().startswith("utf")
    return Screen(max(get_terminal_size().columns, 60), colour, True, colour and is_unicode)


class Destination(Struct):
    """The file that `--output` names. It never replaces one that the session has read."""

    path: Path
    session: Session

    def refuse_if_precious(self) -> None:
        from layoutcalc.workflows.files import refuse_to_replace

        at_fault = [Path(each.location.file) for each in self.session.problems if each.location]
        refuse_to_replace(self.path, [*self.session.files_read, *at_fault], all_were_read=not self.session.problems)

    def write(self, content: bytes) -> None:
        from layoutcalc.workflows.files import write_file

        self.refuse_if_precious()
        write_file(self.path, content)


def destination(path: Path | None, session: Session) -> Destination | None:
    return Destination(path, session) if path else None


def print_lines(lines: Iterable[str], output: Destination | None = None) -> None:
    if output:
        emit((f"{line}\n" for line in lines), output)
        return
    remaining = iter(lines)
    while batch := list(islice(remaining, _BATCH)):
        click.echo("\n".join(batch), color=sys.stdout.isatty())


def print_paragraphs(paragraphs: Iterable[str]) -> None:
    """With a blank line between each two."""
    for number, paragraph in enumerate(filter(None, paragraphs)):
        click.echo(f"\n{paragraph}" if number else paragraph, color=sys.stdout.isatty())


def emit(content: Iterable[str | bytes], output: Destination | None = None) -> None:
    """Writes a file format: in UTF-8 whatever the console's encoding, to standard output or to a file."""
    pieces = (piece if isinstance(piece, bytes) else piece.encode(errors="backslashreplace") for piece in content)
    if output:
        output.write(b"".join(pieces))
        return
    sys.stdout.buffer.writelines(pieces)
    sys.stdout.buffer.flush()


def note(text: str) -> None:
    click.echo(safe(text), err=True)


def print_problems(problems: Iterable[Problem]) -> None:
    for problem in dict.fromkeys(problems):
        place = f"{problem.location}: " if problem.location else "layoutcalc: "
        click.echo(safe(place + problem.message) + (f"\n  {safe(problem.hint)}" if problem.hint else ""), err=True)


def finish(*loaded: Session, findings: bool = False) -> None:
    """Says what else there is to say, and exits."""
    for text in {text: None for session in loaded for text in session.notes}:
        note(f"note: {text}")
    problems = [problem for session in loaded for problem in session.problems]
    print_problems(problems)
    click.get_current_context().exit(BAD_INPUT if problems else FINDINGS if findings else 0)


@contextmanager
def working(what: str) -> Iterator[None]:
    """On a terminal, a spinner appears once the work has taken a while. Nothing may be printed meanwhile."""
    if not sys.stderr.isatty():
        yield
        return
    from threading import Timer

    with ExitStack() as shown:

        def spin() -> None:
            from rich.console import Console

            shown.enter_context(Console(stderr=True).status(what))

        timer = Timer(_SECONDS_BEFORE_PROGRESS, spin)
        timer.start()
        try:
            yield
        finally:
            timer.cancel()
            timer.join()


def with_progress(work: "Piecework[Output]", is_printed: bool = False) -> "Iterator[Output]":
    """On a terminal, a bar appears once the work has taken a while. It gives way for good to any output there."""
    if not sys.stderr.isatty():
        yield from work.outputs(lambda _: None)
        return
    from layoutcalc.cli.progress import Bar

    with closing(Bar("Laying out", _SECONDS_BEFORE_PROGRESS)) as bar:
        for output in work.outputs(bar.show):
            if is_printed and sys.stdout.isatty():
                bar.close()
            yield output
