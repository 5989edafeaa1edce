"""The instance fields that the compiler gives a class or a struct, in its order and with its names."""

from collections.abc import Iterable, Iterator
from functools import cached_property

from layoutcalc.model.errors import InputError
from layoutcalc.model.names import with_arguments
from layoutcalc.model.types import (
    NULLABLE,
    Array,
    Field,
    Instance,
    Link,
    Parameter,
    Pointer,
    Primitive,
    TypeDef,
    TypeRef,
)
from layoutcalc.sources.buffers import BUFFER_ELEMENTS, make_buffer
from layoutcalc.sources.csharp.attributes import known, written_in
from layoutcalc.sources.csharp.compilation import BUILD_IT
from layoutcalc.sources.csharp.declared import DeclaredType, declarators
from layoutcalc.sources.csharp.files import Part
from layoutcalc.sources.csharp.symbols import Bound, MemberKind
from layoutcalc.sources.csharp.usages import Word, uses
from layoutcalc.sources.csharp.values import Values
from layoutcalc.syntax.nodes import Formal, Node, child, children, field, identifier, modifiers, text_of

_WITHOUT_STORAGE = {"static", "const", "abstract", "extern"}
_WITH_CODE = {f"{kind}_declaration" for kind in ("method", "property", "indexer", "event", "destructor", "operator")}


class Fields:
    def __init__(self, type: DeclaredType, definition: TypeDef) -> None:
        self._type = type
        self._unit = type.container
        self._definition = definition

    def __iter__(self) -> Iterator[Field]:
        """Raises InputError."""
        for part in self._type.parts:
            for formal in part.primary.values():
                yield from self._of_parameter(part, formal)
            for member in part.members:
                if member.type == "property_declaration":
                    yield from self._of_property(part, member)
                elif member.type in ("field_declaration", "event_field_declaration"):
                    yield from self._of_variables(part, member)

    def _of_variables(self, part: Part, member: Node) -> Iterator[Field]:
        words = modifiers(member)
        if words & _WITHOUT_STORAGE or "partial" in words:
            return
        targets = ("", "field") if member.type == "field_declaration" else ("field",)
        for declarator in declarators(member):
            name = identifier(field(declarator, "name"))
            type = self._unit.binder(part).type(field(declarator.parent or member, "type"))
            if "fixed" in words:
                type = self._buffer(part, declarator, name, type)
            yield self._field(name, type, [(part, written_in(member.children, *targets))])

    def _buffer(self, part: Part, declarator: Node, name: str, element: TypeRef) -> TypeRef:
        brackets = child(declarator, "bracketed_argument_list")
        length = brackets and Values(self._unit.binder(part)).of(brackets.named_children[0])
        is_legal = isinstance(element, Primitive) and element in BUFFER_ELEMENTS
        if not (length and length.is_integer and length.value > 0 and isinstance(element, Primitive) and is_legal):
            message = f"the fixed buffer `{name}` needs a primitive type and a length above 0"
            raise InputError.of(message, "", part.file.locate(declarator))
        buffer = make_buffer(self._definition, name, element, length.value)
        buffer.parameters = self._definition.parameters  # as any type that is nested in a generic has them
        return Instance(buffer, self._type.as_written.arguments) if buffer.parameters else buffer

    def _of_property(self, part: Part, member: Node) -> Iterator[Field]:
        """A partial property's field stands where the half with the bodies does."""
        words, name = modifiers(member), identifier(field(member, "name"))
        if words & _WITHOUT_STORAGE or ("partial" in words and not has_code(member)):
            return
        accessors = children(member.child_by_field_name("accessors"), "accessor_declaration")
        if all(each.child_by_field_name("body") for each in accessors) and not self._uses_its_field(part, member):
            return
        halves = self._halves[name] if "partial" in words else [(part, member)]
        if specifier := child(member, "explicit_interface_specifier"):
            name = f"{self._interface(part, specifier.named_children[0])}.{name}"
        type = self._unit.binder(part).type(field(member, "type"))
        attributes = [(home, written_in(half.children, "field")) for home, half in halves]
        yield self._field(f"<{name}>k__BackingField", type, attributes)

    def _uses_its_field(self, part: Part, property: Node) -> bool:
        """Before C# 14 the word is a plain name, which must then be declared."""
        is_keyword = self._unit.compilation.has_field_keyword
        if is_keyword is False:
            return False
        found = any(uses(Word("field", is_keyword is True), property, part.file))
        if found and is_keyword is not True and self._may_name("field", part):
            raise InputError.of(f"what `field` means {is_keyword.message}", is_keyword.hint, part.file.locate(property))
        return found

    def _may_name(self, name: str, part: Part) -> bool:
        around = map(self._unit.type_of, self._unit.binder(part).lookup.enclosing)
        is_parameter = any(name in each.primary for each in self._type.parts)
        return is_parameter or bool(self._inherited(name)) or any(name in each.members for each in around)

    @cached_property
    def _halves(self) -> dict[str, list[tuple[Part, Node]]]:
        found: dict[str, list[tuple[Part, Node]]] = {}
        for part in self._type.parts:
            for member in (each for each in part.members if each.type == "property_declaration"):
                found.setdefault(identifier(field(member, "name")), []).append((part, member))
        return found

    def _interface(self, part: Part, written: Node) -> str:
        """As the compiler spells it in the name of an explicit implementation."""
        alias, colons, _ = text_of(written).partition("<")[0].rpartition("::")
        binder = self._unit.binder(part)
        binder.meaning(written)  # the field's name is not known unless the interface is
        return alias.strip() + colons + self._spelled(binder.type(written))

    def _spelled(self, type: TypeRef) -> str:
        match type:
            case Primitive() if type.keyword in ("nint", "nuint") and self._unit.unifies_native_integers:
                return type.keyword
            case Instance() if type.generic.name == NULLABLE:
                return f"{self._spelled(type.arguments[0])}?"
            case Instance():
                arguments = [self._spelled(each) for each in type.arguments]
                return with_arguments(type.generic.name, arguments).replace("+", ".").replace(" ", "")
            case Array():
                return f"{self._spelled(type.element)}[{',' * (type.rank - 1)}]"
            case Pointer():
                return f"{self._spelled(type.element)}*"
            case Parameter():
                return self._definition.parameters[type.index]
        return type.name.replace("+", ".") if isinstance(type, Link | Primitive) else ""

    def _of_parameter(self, part: Part, formal: Formal) -> Iterator[Field]:
        if formal.type is None or formal.name in self._type.members:
            return
        if part.is_record and self._inherited(formal.name) != "concrete":
            name = f"<{formal.name}>k__BackingField"
        elif not part.is_record and self._is_captured(part, formal):
            name = f"<{formal.name}>P"
        else:
            return
        attributes = written_in(formal.nodes, "field") if part.is_record else ()
        yield self._field(name, self._unit.binder(part).type(formal.type), [(part, attributes)])

    def _inherited(self, name: str) -> MemberKind | None:
        lookup = self._unit.binder(self._type.parts[0]).lookup
        bases = (base for base, _ in self._type.as_written.lineage() if base is not self._type)
        return next(filter(None, (base.member(name) for base in bases if lookup.sees_member(base, name))), None)

    def _is_captured(self, part: Part, formal: Formal) -> bool:
        """A member of a base class hides the parameter, as one of the type itself does."""
        may_be_type = formal.name[0].isupper() or bool(self._unit.binder(part).lookup.simple(formal.name, ()))
        word = Word(formal.name, may_be_type=may_be_type, has_nameof="nameof" not in self._type.members)
        named = ((member, use) for home, member in self._with_code for use in uses(word, member, home.file))
        found = (use for member, use in named if not self._means_a_backing_field(member, use))
        return any(not self._means_its_type(part, formal, use) for use in found) and not self._inherited(formal.name)

    def _means_a_backing_field(self, member: Node, use: Node) -> bool:
        is_keyword = self._unit.compilation.has_field_keyword is True
        return is_keyword and member.type == "property_declaration" and text_of(use) == "field"

    @cached_property
    def _with_code(self) -> list[tuple[Part, Node]]:
        members = ((part, each) for part in self._type.parts for each in part.members if each.type in _WITH_CODE)
        return [(part, each) for part, each in members if "static" not in modifiers(each)]

    def _means_its_type(self, part: Part, formal: Formal, use: Node) -> bool:
        """Given `Color Color`, `Color.Red` is the type's when `Red` is static."""
        access, written = use.parent, formal.type
        if not (access and written and access.type == "member_access_expression"):
            return False
        if text_of(written).rstrip("?").rpartition(".")[2] != formal.name:
            return False
        meaning, name = self._unit.binder(part).meaning(written), identifier(field(access, "name")).partition("<")[0]
        symbol = meaning.symbol if isinstance(meaning, Bound) else None
        is_static = symbol.is_static(name) if isinstance(symbol, DeclaredType) else None
        if is_static is None:
            raise InputError.of(f"`{formal.name}.{name}` may mean the parameter or its type", BUILD_IT)
        return is_static

    def _field(self, name: str, type: TypeRef, attributes: Iterable[tuple[Part, Iterable[Node]]]) -> Field:
        made = Field(name, type)
        for part, written in attributes:
            found = known(written, self._unit.binder(part))
            if "FieldOffset" in found:
                made.offset = found["FieldOffset"].number()
            if "MarshalAs" in found:
                made.marshal = found["MarshalAs"].as_marshal()
        return made


def has_code(member: Node) -> bool:
    """Whether a method, property, indexer, event or constructor has a body."""
    holders = [member, *children(member.child_by_field_name("accessors"), "accessor_declaration")]
    return any(child(each, "block") or child(each, "arrow_expression_clause") for each in holders)
