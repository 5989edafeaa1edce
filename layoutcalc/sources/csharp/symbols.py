"""Types as name lookup sees them, whether they come from source, an assembly or the framework."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, NamedTuple, Protocol

from layoutcalc.model import limits
from layoutcalc.model.types import PRIMITIVES_BY_NAME, Arguments, Instance, Link, TypeRef, substitute_all
from layoutcalc.syntax.constants import Constant

Access = Literal["public", "protected internal", "protected", "internal", "private protected", "private"]
MemberKind = Literal["abstract", "concrete"]


class Container(Protocol):
    """One assembly's types."""

    def top_level(self, namespace: str, name: str) -> "Symbol | None":
        """Takes a name with its arity marked as in metadata."""

    def has_namespace(self, name: str) -> bool: ...

    def is_open_to(self, assembly: str) -> bool:
        """Whether that assembly sees its internal types."""


class Symbol(ABC):
    name: str
    """As in metadata."""
    kind: str
    access: Access
    link: Link
    container: Container

    @abstractmethod
    def nested(self, name: str) -> "Symbol | None":
        """One that it declares itself."""

    @property
    @abstractmethod
    def bases(self) -> "Sequence[Bound]":
        """The types whose members it inherits, as far as they are known."""

    @abstractmethod
    def constant(self, name: str) -> Constant | None:
        """One that it declares itself. Raises InputError if its value cannot be told."""

    @abstractmethod
    def member(self, name: str) -> MemberKind | None:
        """A field, property, event or method that it declares itself. Raises InputError if that cannot be told."""

    def access_of(self, member: str) -> Access:
        """Of the framework's members, only those that all may see are known."""
        return "public"

    @property
    @abstractmethod
    def underlying(self) -> str:
        """The keyword of an enum's integer type."""


class Bound(NamedTuple):
    """A named type with its generic arguments, those of the types around it first."""

    symbol: Symbol
    arguments: Arguments = ()

    @property
    def type(self) -> TypeRef:
        if self.arguments:
            return Instance(self.symbol.link, self.arguments)
        return PRIMITIVES_BY_NAME.get(self.symbol.name, self.symbol.link)

    def lineage(self) -> "Iterator[Bound]":
        """Itself, then what it inherits from, nearest first. A base is looked up only once it is reached."""
        waiting, seen = [self], {self.symbol}
        while waiting and len(seen) <= limits.NESTING:
            yield (current := waiting.pop(0))
            for base in current.symbol.bases:
                if base.symbol not in seen:
                    seen.add(base.symbol)
                    arguments = substitute_all(base.arguments, current.arguments)
                    waiting.append(Bound(base.symbol, arguments))


def namespaces_of(names: Iterable[str]) -> set[str]:
    """Those that hold some types, and those around them."""
    found: set[str] = set()
    for namespace in {name.rpartition(".")[0] for name in names}:
        while namespace and namespace not in found:
            found.add(namespace)
            namespace = namespace.rpartition(".")[0]
    return found
