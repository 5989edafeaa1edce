"""What a set of headers declares on one target."""

import re
from collections.abc import Iterable, Mapping
from functools import cached_property

from layoutcalc.interop.c.debug_info import DebugInfo
from layoutcalc.interop.c.preprocessed import Preprocessed
from layoutcalc.interop.foreign import Enumeration, Function, Number, Type
from layoutcalc.interop.names import loose_type


class Header:
    def __init__(self, debug_info: DebugInfo, text: Preprocessed) -> None:
        self._debug_info = debug_info
        self.text = text
        self.functions: dict[str, Function] = {}
        """Of those that were asked for."""
        self.unreadable: dict[str, str] = {}
        """Functions that are declared but could not be probed, as when overloaded, with the compiler's reason."""
        self.macros: dict[str, Number] = {}
        """Of those that were asked for."""

    @property
    def type_names(self) -> Iterable[str]:
        return self._by_name

    @cached_property
    def enumerations(self) -> list[Enumeration]:
        return list(self._debug_info.enumerations())

    @cached_property
    def numbers(self) -> Mapping[str, Number]:
        """An enumerator whose name two C++ enums share is left out."""
        found: dict[str, set[Number]] = {}
        for enumeration in self.enumerations:
            for name in enumeration.values:
                found.setdefault(name, set()).add(enumeration.number(name))
        return {name: each.pop() for name, each in found.items() if len(each) == 1} | self.macros

    def types_named(self, name: str) -> list[Type]:
        """The records and enums of a tag, a typedef or a qualified C++ name. Namespaces may hold several."""
        wanted = re.sub(r"^\s*(struct|union|class|enum)\s+", "", name).strip().removeprefix("::")
        nodes = self._by_name.get(wanted.rpartition("::")[2], [])
        return self._defined(
            each for each in nodes if f"::{self._debug_info.qualified_name(each)}".endswith(f"::{wanted}")
        )

    def types_like(self, name: str) -> list[Type]:
        """Those whose names differ only in letter case, underscores and a final `_t`."""
        return self._defined(self._by_loose_name.get(loose_type(name), []))

    def _defined(self, nodes: Iterable[str]) -> list[Type]:
        """Each once, and a typedef before a tag."""
        types = reversed([self._debug_info.type(each) for each in nodes])
        found: dict[object, Type] = {}
        for type in types:
            if identity := type.record or type.enumeration:
                found.setdefault(identity, type)
        return list(found.values())

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for name, node in self._debug_info.named_types:
            found.setdefault(name, []).append(node)
        return found

    @cached_property
    def _by_loose_name(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for name, node in self._debug_info.named_types:
            found.setdefault(loose_type(name), []).append(node)
        return found
