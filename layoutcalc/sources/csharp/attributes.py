"""Finds the attributes that bear on layout and marshaling, by what their names mean, and evaluates their arguments."""

from collections.abc import Iterable, Iterator

from layoutcalc.model.errors import InputError
from layoutcalc.model.types import CharSet, MarshalAs
from layoutcalc.sources.csharp.binder import Binder, NotFound
from layoutcalc.sources.csharp.framework import ENUMS, INTEROP
from layoutcalc.sources.csharp.symbols import Bound, Symbol
from layoutcalc.sources.csharp.values import Values
from layoutcalc.syntax.constants import Constant
from layoutcalc.syntax.nodes import Node, child, children, field, identifier, text_of

_NAMESPACES = {
    INTEROP: "StructLayout ExtendedLayout FieldOffset MarshalAs DefaultCharSet ComImport DllImport LibraryImport "
    "UnmanagedFunctionPointer UnmanagedCallConv In Out",
    f"{INTEROP}Marshalling.": "MarshalUsing NativeMarshalling",
    "System.Runtime.CompilerServices.": "InlineArray DisableRuntimeMarshalling InternalsVisibleTo",
}
_KNOWN = {f"{namespace}{name}Attribute": name for namespace, names in _NAMESPACES.items() for name in names.split()}
_SHORT_NAMES = frozenset(_KNOWN.values())
_CHARSETS: dict[str, CharSet] = {"None": "ansi", "Ansi": "ansi", "Unicode": "unicode", "Auto": "auto"}


class Attribute:
    """An argument is named as its property is, or is the constructor's first when it has no name."""

    def __init__(self, node: Node, binder: Binder) -> None:
        self.node = node
        self._binder = binder
        self.arguments: dict[str, Node] = {}
        for argument in children(child(node, "attribute_argument_list"), "attribute_argument"):
            name = argument.child_by_field_name("name")
            key = identifier(name) if name and child(argument, "=") else ""
            self.arguments.setdefault(key, argument.named_children[-1])

    def number(self, name: str = "") -> int | None:
        found = self._value(name)
        if found and not found.is_integer:
            raise self._error(f"`{text_of(self.arguments[name])[:40]}` is not a whole number")
        return int(found.value) if found else None

    def text(self, name: str = "") -> str | None:
        found = self._value(name)
        return found.value if found and isinstance(found.value, str) else None

    def flag(self, name: str, default: bool = False) -> bool:
        found = self._value(name)
        return bool(found.value) if found else default

    def member(self, enum: str, name: str = "") -> str | None:
        """The name of the member of an interop enum that an argument holds."""
        number = self.number(name)
        if number is not None and number not in ENUMS[enum]:
            raise self._error(f"{number} is not a member of {enum}")
        return None if number is None else ENUMS[enum][number]

    def charset(self, name: str = "CharSet") -> CharSet | None:
        return _CHARSETS.get(self.member("CharSet", name) or "")

    def as_marshal(self) -> MarshalAs:
        """The compiler keeps only what the kind uses, and takes an array with no length to have one element."""
        kind = self.member("UnmanagedType") or ""
        count = self.number("SizeConst") if kind in ("ByValArray", "ByValTStr") else None
        has_element = kind in ("ByValArray", "LPArray") and self.number("ArraySubType")
        element = self.member("UnmanagedType", "ArraySubType") if has_element else None
        variant = self.member("VarEnum", "SafeArraySubType") if kind == "SafeArray" else None
        return MarshalAs(kind, 1 if count is None and kind == "ByValArray" else count, element, variant)

    def _value(self, name: str) -> Constant | None:
        return Values(self._binder).of(self.arguments[name]) if name in self.arguments else None

    def _error(self, message: str) -> InputError:
        return InputError.of(message, "", self._binder.file.locate(self.node))


def written_in(nodes: Iterable[Node], *targets: str) -> Iterator[Node]:
    """The attributes among a declaration's nodes that have any of these targets. The empty one stands for none."""
    for group in (node for node in nodes if node.type == "attribute_list"):
        specifier = child(group, "attribute_target_specifier")
        if (text_of(specifier.children[0]) if specifier else "") in targets:
            yield from children(group, "attribute")


def known(attributes: Iterable[Node], binder: Binder) -> dict[str, Attribute]:
    """Those that layoutcalc reads, by their short names. Raises InputError for one that only looks like them."""
    found = {}
    for node in attributes:
        name = last_name(node)
        if name in _SHORT_NAMES or is_alias(name, binder):
            try:
                short = _KNOWN.get(class_of(node, binder).name)
            except InputError as error:
                if name in _SHORT_NAMES:
                    raise error.at(binder.file.locate(node)) from None
                continue
            if short:
                found[short] = Attribute(node, binder)
    return found


def last_name(attribute: Node) -> str:
    name = text_of(field(attribute, "name")).partition("<")[0].replace(":", ".").rpartition(".")[2]
    return name.strip().removeprefix("@").removesuffix("Attribute")


def class_of(attribute: Node, binder: Binder) -> Symbol:
    """Raises InputError."""
    name = field(attribute, "name")
    try:
        found = binder.meaning(name, "" if text_of(name).endswith("Attribute") else "Attribute")
    except NotFound:
        found = binder.meaning(name)
    if not isinstance(found, Bound):
        raise NotFound.of(f"`{text_of(name)}` is not an attribute")
    return found.symbol


def is_alias(name: str, binder: Binder) -> bool:
    return any(usings.has_alias(name) or usings.has_alias(f"{name}Attribute") for usings in binder.lookup.usings)
