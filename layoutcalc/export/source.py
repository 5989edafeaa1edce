"""What the source-code writers share: their result, and the mending of names."""

import re
import unicodedata
from collections.abc import Callable, Iterable

from msgspec import Struct


class Exported(Struct):
    text: str
    written: int
    refused: dict[str, str] = {}
    """Why a type could not be expressed, by its name."""


class NameSpace:
    """Hands out identifiers that are legal in the other language and differ from each other."""

    def __init__(self, is_reserved: Callable[[str], bool], taken: Iterable[str] = ()) -> None:
        self._is_reserved = is_reserved
        self._taken = dict.fromkeys(taken, 1)

    def claim(self, *wishes: str) -> str:
        """The first wish that is free, else the last with a number added."""
        names = [self._legal(wish) for wish in wishes]
        name = next((each for each in names if each not in self._taken), names[-1])
        stem = name
        while name in self._taken:
            self._taken[stem] += 1
            name = f"{stem}_{self._taken[stem]}"
        self._taken[name] = 1
        return name

    def _legal(self, wish: str) -> str:
        name = identifier(wish)
        if name.startswith("__"):  # reserved in C, and mangled in Python
            name = f"x{name}"
        return f"{name}_" if self._is_reserved(name) else name


def identifier(text: str) -> str:
    if text.isascii() and text.isidentifier():
        return text
    letters = (each if _is_letter_or_digit(each) else " " for each in unicodedata.normalize("NFKC", text))
    name = "_".join("".join(letters).split())
    return name if name.isidentifier() else f"_{name}"


def comment(text: str) -> str:
    """Text that cannot end the comment, or the line, that it is put in."""
    return re.sub(r"[^\w ,.<>()\[\]+?*:;=-]|(?<=\?)\?", "_", text)


def _is_letter_or_digit(character: str) -> bool:
    return f"a{character}".isidentifier() and ord(character) <= 0xFFFF and unicodedata.category(character) != "Po"
