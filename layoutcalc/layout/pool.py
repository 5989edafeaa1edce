"""Most types are the same on most platforms. Results that come from equal inputs are made once, and shared."""

from collections.abc import Hashable
from typing import Generic, TypeVar

from msgspec import Struct

Result = TypeVar("Result")


class _Variant(Struct, Generic[Result]):
    request: object
    answer: object
    result: Result
    rules: tuple[Hashable, ...]
    """Each set of rules that has been seen to give this answer."""


class Pool(Generic[Result]):
    """For each type, the results so far: what was asked of the rules, what they answered, and what was built of it."""

    def __init__(self) -> None:
        self._variants: dict[Hashable, list[_Variant[Result]]] = {}

    def forget(self) -> None:
        self._variants.clear()

    def by_rules(self, key: Hashable, request: object, rules: Hashable) -> Result | None:
        """The result that the same rules have given for an equal request."""
        for each in self._variants.get(key, ()):
            if rules in each.rules and each.request == request:
                return each.result
        return None

    def by_answer(self, key: Hashable, request: object, answer: object, rules: Hashable = None) -> Result | None:
        """The result of other rules that have given an equal answer."""
        for each in self._variants.get(key, ()):
            if each.answer == answer and each.request == request:
                each.rules += () if rules in each.rules else (rules,)
                return each.result
        return None

    def add(self, key: Hashable, request: object, answer: object, result: Result, rules: Hashable = None) -> Result:
        self._variants.setdefault(key, []).append(_Variant(request, answer, result, (rules,)))
        return result
