"""Most types are the same on most platforms. Results that come from equal inputs are made once, and shared."""

from collections.abc import Hashable
from typing import Generic, TypeVar

Result = TypeVar("Result")


class Pool(Generic[Result]):
    """For each type, the results so far, each with what the rules were asked and what they answered."""

    def __init__(self) -> None:
        self._variants: dict[Hashable, list[tuple[object, Result]]] = {}

    def forget(self) -> None:
        self._variants.clear()

    def find(self, key: Hashable, exchange: object) -> Result | None:
        for known, result in self._variants.get(key, ()):
            if known == exchange:
                return result
        return None

    def add(self, key: Hashable, exchange: object, result: Result) -> Result:
        self._variants.setdefault(key, []).append((exchange, result))
        return result
