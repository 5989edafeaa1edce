"""Values that cannot be evaluated. A mark stands in the text for each, and costs nothing until the text matters."""

import re

from layoutcalc.model.errors import Problem
from layoutcalc.sources.csharp.compilation import BUILD_IT

_MARK = re.compile("\0([^\1]*)\1([^\2]*)\2")
_ANYTHING = "*"
_HINT = f"settle it with --property NAME=VALUE, or {BUILD_IT}"


def depending_on(cause: str) -> Problem:
    """Its message follows a subject, such as an `#if`."""
    return Problem(f"depends on {cause}", _HINT)


def about(subject: str, doubt: Problem) -> Problem:
    return Problem(f"{subject} {doubt.message}", doubt.hint)


def unknown_text(doubt: Problem, words: str = _ANYTHING) -> str:
    """`words` are the items of a list that the text may hold, if only some can be there."""
    return f"\0{doubt.message.replace(';', ',')}\1{words}\2"


def doubt_in(text: str) -> Problem | None:
    found = _MARK.search(text)
    return Problem(found[1], _HINT) if found else None


def one_or_other(one: str, other: str, doubt: Problem) -> str:
    """What both have, taken as lists, stays certain."""
    if one == other:
        return one
    ones, others = one.split(";"), set(other.split(";"))
    differing = sorted(others.symmetric_difference(ones))
    words = " ".join(_ANYTHING if "@(" in each else _MARK.sub(r" \2 ", each) for each in differing)
    return ";".join([*(each for each in ones if each in others and each), unknown_text(doubt, words)])


def possible_words(text: str) -> tuple[list[str], dict[str, Problem], Problem | None]:
    """Of a list: the certain words, those in doubt, and why any other may be there."""
    certain: list[str] = []
    doubtful: dict[str, Problem] = {}
    for item in text.split(";"):
        if marks := _MARK.findall(item):
            is_alone = _MARK.fullmatch(item.strip()) is not None
            for message, words in marks:
                doubtful |= dict.fromkeys(_words(words if is_alone else _ANYTHING), Problem(message, _HINT))
        else:
            certain += _words(item)
    return certain, doubtful, doubtful.pop(_ANYTHING, None)


def _words(text: str) -> list[str]:
    """Only spaces and commas part them. The build drops one that touches a line break or a tab, with a warning."""
    return [word for word in re.split("[ ,]", text) if word.split() == [word]]
