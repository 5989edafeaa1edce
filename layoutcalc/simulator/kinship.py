"""Which types are which: base classes, interfaces and arrays."""

from collections.abc import Iterator

from layoutcalc.heap.sizes import HeapSizes, Refused
from layoutcalc.model import limits
from layoutcalc.model.names import short_name
from layoutcalc.model.types import OBJECT, STRING, Array, Instance, Primitive, TypeDef, TypeRef, resolve, substitute
from layoutcalc.syntax.arithmetic import RANGES

_Names = tuple[str, ...]
_SEQUENCE = ("IEnumerable", "ICollection", "IList", "IEnumerable`1", "ICollection`1", "IList`1")
_OF_ARRAYS: _Names = (*_SEQUENCE, "IReadOnlyCollection`1", "IReadOnlyList`1", "ICloneable")
_OF_ENUMS = ("IComparable", "IConvertible", "IFormattable")
_OF_PRIMITIVES = ("IComparable", "IComparable`1", "IEquatable`1")
_OF_STRINGS = (*_OF_PRIMITIVES, "IConvertible", "ICloneable", "IEnumerable")
_SETTLED = ("IDisposable", "IEnumerable", "ICollection", "IList", "ICloneable", "IComparable", "IConvertible")
"""The lists above name every built-in type that has one of these."""


class Kinship:
    """No input lists a type's interfaces. A conversion that C# allows only to a type that has one shows that it has."""

    def __init__(self, sizes: HeapSizes) -> None:
        self._sizes = sizes
        self._interfaces: dict[TypeRef, dict[TypeRef, None]] = {}

    def definition(self, type: TypeRef | None) -> TypeDef | None:
        resolved = None if type is None else resolve(type, self._sizes.platform)
        return resolved.definition if resolved else None

    def is_reference(self, type: TypeRef) -> bool:
        return self._sizes.value(type).kind == "reference"

    def is_interface(self, type: TypeRef) -> bool:
        definition = self.definition(type)
        return definition is not None and definition.kind == "interface"

    def underlying(self, type: TypeRef | None) -> TypeRef | None:
        """An enum's integer type; any other type as it is."""
        definition = self.definition(type)
        return definition.fields[0].type if definition and definition.kind == "enum" else type

    def is_a(self, type: TypeRef, wanted: TypeRef) -> bool | None:
        """None where that depends on interfaces that are not known."""
        if type == wanted or wanted is OBJECT:
            return True
        if isinstance(type, Array) and isinstance(wanted, Array):
            are_references = self.is_reference(type.element) and self.is_reference(wanted.element)
            return type.rank == wanted.rank and are_references and self.is_a(type.element, wanted.element)
        if self.is_interface(wanted):
            return self._implements(type, wanted)
        base = self.definition(wanted)
        if base and base.module.is_core_library and base.name in self._built_in_bases(type):
            return True
        ancestors = (resolve(each, self._sizes.platform) for each in self.ancestors(type))
        return base is not None and resolve(wanted, self._sizes.platform) in ancestors

    def take_as(self, type: TypeRef, wanted: TypeRef) -> bool:
        """As `is_a`, for a conversion that the compiler checks."""
        answer = self.is_a(type, wanted)
        if answer is None:
            while isinstance(type, Array) and isinstance(wanted, Array):
                type, wanted = type.element, wanted.element
            self._interfaces.setdefault(type, {})[wanted] = None
        return answer is not False

    def is_at_run_time(self, type: TypeRef, wanted: TypeRef) -> bool:
        """Whether the runtime lets an object of the type pass. Raises Refused."""
        answer = self.is_a(type, wanted)
        if answer is None:
            example = f"a step such as `{short_name(wanted)} it = ...` with no cast would show that it is"
            raise Refused(f"whether {short_name(type)} is {short_name(wanted)} is not known; {example}")
        if not answer and self._have_like_integers(type, wanted):
            raise Refused(f"using {short_name(type)} as {short_name(wanted)}, as the runtime allows, is not modelled")
        return answer

    def _have_like_integers(self, one: TypeRef, two: TypeRef) -> bool:
        if not (isinstance(one, Array) and isinstance(two, Array)):
            return False
        first, second = self.underlying(one.element), self.underlying(two.element)
        if isinstance(first, Primitive) and isinstance(second, Primitive):
            return first.size == second.size and {first.keyword, second.keyword} <= RANGES.keys() - {"char"}
        return self._have_like_integers(one.element, two.element)

    def _built_in_bases(self, type: TypeRef) -> tuple[str, ...]:
        if isinstance(type, Array):
            return ("System.Array",)
        if self.underlying(type) is not type:
            return "System.Enum", "System.ValueType"
        return () if self.is_reference(type) else ("System.ValueType",)

    def ancestors(self, type: TypeRef) -> Iterator[TypeRef]:
        """The type, then its base classes."""
        for _ in range(limits.NESTING):  # a damaged input may have a cycle
            yield type
            resolved = resolve(type, self._sizes.platform)
            if not (resolved and resolved.definition.kind == "class" and resolved.definition.base):
                return
            type = substitute(resolved.definition.base, resolved.arguments)

    def _implements(self, type: TypeRef, wanted: TypeRef) -> bool | None:
        if isinstance(type, Primitive | Array) or self.underlying(type) is not type:
            answer = self._built_in_implements(type, wanted)
            if answer is not None:
                return answer
        pending = list(self.ancestors(type))
        for each in pending:
            pending += [interface for interface in self._interfaces.get(each, ()) if interface not in pending]
        return wanted in pending or None

    def _built_in_implements(self, type: TypeRef, wanted: TypeRef) -> bool | None:
        """Of primitives, arrays and enums, for the interfaces that they have had on every runtime."""
        interface = self.definition(wanted)
        assert interface
        name = interface.name.rpartition(".")[2]
        if type is OBJECT or not interface.module.in_catalogue:
            return False
        if isinstance(type, Array):
            known, argument = _OF_ARRAYS, type.element
        elif isinstance(type, Primitive):
            if type.size is None and type is not STRING:
                return None  # nint gained its interfaces in .NET 5
            known, argument = _OF_STRINGS if type is STRING else (*_OF_PRIMITIVES, "IConvertible"), type
        else:
            known, argument = _OF_ENUMS, type
        if name in _SETTLED:
            return name in known
        return (name in known and (not isinstance(wanted, Instance) or wanted.arguments == (argument,))) or None
