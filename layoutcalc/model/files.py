"""Reads a user's file, within a limit."""

from os import PathLike, fstat

from layoutcalc.model.errors import InputError, Location, unreadable


def read_bytes(path: str | PathLike[str], limit: int, hint: str = "split it") -> bytes:
    try:
        with open(path, "rb") as file:  # noqa: PTH123 - a Path for each of a project's files costs milliseconds
            size = fstat(file.fileno()).st_size
            data = file.read(size or limit + 1) if size <= limit else None  # a pipe has no size
    except OSError as error:
        raise unreadable(path, error) from None
    if data is None or len(data) > limit:
        raise InputError.of(f"is larger than the limit of {limit >> 20} MB", hint, Location(str(path)))
    return data


def read_text(path: str | PathLike[str], limit: int, hint: str = "split it") -> str:
    try:
        return read_bytes(path, limit, hint).decode("utf-8-sig").replace("\r\n", "\n").replace("\r", "\n")
    except UnicodeDecodeError:
        raise InputError.of("is not UTF-8 text", "save it as UTF-8", Location(str(path))) from None
