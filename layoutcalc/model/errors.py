"""Bad input, and types that have no layout."""

from collections.abc import Iterable
from typing import Literal, Protocol, Self

from msgspec import Struct

MOST_SUGGESTIONS = 10
"""Searching for a near name is slow, so a run of unknown names gets it for the first few."""


class Location(Struct, frozen=True):
    file: str
    line: int | None = None

    def __str__(self) -> str:
        return self.file if self.line is None else f"{self.file}:{self.line}"

    @property
    def is_in_code(self) -> bool:
        return self.file.lower().endswith(".cs")

    def locate(self, field: str | None = None) -> "Location":
        """A place with nothing finer inside it, such as an assembly, is its own `Origin`."""
        return self


class Origin(Protocol):
    """A declaration that can say where it stands. Lines are worked out only when a message needs one."""

    def locate(self, field: str | None = None) -> Location:
        """The place of the declaration, or of one of its fields."""


class Problem(Struct, frozen=True):
    """One thing wrong with the input, and the way out."""

    message: str
    hint: str = ""
    location: Location | None = None

    def __str__(self) -> str:
        place = f"{self.location}: " if self.location else ""
        return f"{place}{self.message}" + (f"\n  {self.hint}" if self.hint else "")


class InputError(Exception):
    """The input cannot be used. Holds every problem that was found."""

    def __init__(self, *problems: Problem) -> None:
        super().__init__("\n".join(map(str, problems)))
        self.problems = problems

    @classmethod
    def of(cls, message: str, hint: str = "", location: Location | None = None) -> Self:
        return cls(Problem(message, hint, location))

    @property
    def message(self) -> str:
        """Of the first problem."""
        return self.problems[0].message

    @property
    def hint(self) -> str:
        return self.problems[0].hint

    def at(self, location: Location) -> "InputError":
        """The same error, with a place for each problem that has none."""
        return InputError(*(Problem(each.message, each.hint, each.location or location) for each in self.problems))


class AlreadyReported(InputError):
    """Has no problems of its own: it stops work on something whose cause has been named."""


class OtherKindOfFile(InputError):
    """An error when the file is named, but passed over in a folder: a native library, a baseline or a scenario."""


class Failure(Struct, frozen=True):
    """Why one view of a type has no layout. This is a result, and never stops the types around it.

    `load`: the runtime throws TypeLoadException. `marshal`: the runtime will not marshal the type.
    `unknown`: the runtime has an answer, but layoutcalc lacks something that it depends on.
    """

    kind: Literal["load", "marshal", "unknown"]
    reason: str
    hint: str = ""
    field: str | None = None

    @property
    def verdict(self) -> str:
        return {"load": "cannot load", "marshal": "cannot be marshaled", "unknown": "cannot be worked out"}[self.kind]


class NoLayout(Exception):
    """Carries a `Failure` up to the type that is being laid out."""

    def __init__(self, failure: Failure) -> None:
        super().__init__(failure.reason)
        self.failure = failure


def cannot_load(reason: str, hint: str = "", field: str | None = None) -> NoLayout:
    return NoLayout(Failure("load", reason, hint, field))


def cannot_marshal(reason: str, hint: str = "") -> NoLayout:
    return NoLayout(Failure("marshal", reason, hint))


def unknown(reason: str, hint: str = "") -> NoLayout:
    return NoLayout(Failure("unknown", reason, hint))


def unreadable(path: object, error: OSError) -> InputError:
    return InputError.of(f"cannot be read: {error.strerror}", "check the path", Location(str(path)))


def did_you_mean(word: str, choices: Iterable[str], otherwise: str = "") -> str:
    """A hint that names the nearest choice, ignoring letter case."""
    from difflib import get_close_matches

    by_folded = {choice.casefold(): choice for choice in choices}
    nearest = get_close_matches(word.casefold(), by_folded, n=1, cutoff=0.7)
    return f"did you mean `{by_folded[nearest[0]]}`?" if nearest else otherwise
