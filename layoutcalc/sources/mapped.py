"""A `map` that has a length and can be sliced."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

Item = TypeVar("Item")


class Mapped(Sequence[Item]):
    def __init__(self, read: Callable[[int], Item], numbers: Sequence[int]) -> None:
        self._read, self._numbers = read, numbers

    def __len__(self) -> int:
        return len(self._numbers)

    def __iter__(self) -> Iterator[Item]:
        return map(self._read, self._numbers)

    def __getitem__(self, at: int | slice) -> Any:
        return Mapped(self._read, self._numbers[at]) if isinstance(at, slice) else self._read(self._numbers[at])
