"""Reads C types out of the debug information in clang's LLVM assembly, each when it is first asked for."""

import re
from collections.abc import Callable, Iterator
from functools import cached_property, partial
from pathlib import Path

from msgspec.structs import replace

from layoutcalc.interop.c.versions import older_ends, states_the_size
from layoutcalc.interop.foreign import Enumeration, Kind, Member, Record, Signature, Type

Node = dict[str, str]

_NODE = re.compile(r"^(!\d+) = (?:distinct )?(.*)", re.MULTILINE)
_PROPERTY = re.compile(r'(\w+): ("[^"]*"|[^,)]+)')
_NAMED_TYPE = re.compile(r'!DI\w+\(tag: DW_TAG_(typedef|(?:structure|union|class|enumeration)_type), name: "([^"]*)"')
_ESCAPE = re.compile(rb"\\([0-9A-F]{2}|\\)")
_RECORDS = {"structure_type": "struct", "class_type": "class", "union_type": "union"}
_POINTERS = ("pointer_type", "reference_type", "rvalue_reference_type")
_QUALIFIERS = ("const_type", "volatile_type", "restrict_type", "atomic_type")
_CONVENTIONS = {
    "DW_CC_BORLAND_stdcall": "stdcall",
    "DW_CC_BORLAND_msfastcall": "fastcall",
    "DW_CC_BORLAND_thiscall": "thiscall",
    "DW_CC_LLVM_vectorcall": "vectorcall",
    "DW_CC_LLVM_Swift": "swift",
    "DW_CC_LLVM_Win64": "ms_abi",
    "DW_CC_LLVM_X86_64SysV": "sysv_abi",
}
_VOID = Type(kind="void", name="void", aliases=("void",))


def unescape(quoted: str) -> str:
    raw = _ESCAPE.sub(lambda found: b"\\" if found[1] == b"\\" else bytes([int(found[1], 16)]), quoted.encode())
    return raw.decode(errors="replace").strip('"')


class DebugInfo:
    """Nodes are known by their references, such as `!12`."""

    def __init__(
        self, assembly: str, pointer: int, is_system: Callable[[str], bool], doubt: Callable[[str], str | None]
    ):
        """`is_system` judges a file's path. `doubt` may distrust a type, given its qualified name."""
        self._text: dict[str, str] = dict(_NODE.findall(assembly))
        self._pointer = pointer
        self._is_system = is_system
        self._doubt = doubt
        self._types: dict[str, Type] = {}

    @cached_property
    def named_types(self) -> list[tuple[str, str]]:
        """Tags and then typedefs, each with its node."""
        matches = ((_NAMED_TYPE.match(text), reference) for reference, text in self._text.items())
        named = sorted(((found, node) for found, node in matches if found), key=lambda each: each[0][1] == "typedef")
        return [(unescape(found[2]), reference) for found, reference in named]

    def enumerations(self) -> Iterator[Enumeration]:
        for reference, text in self._text.items():
            if text.startswith("!DICompositeType(tag: DW_TAG_enumeration_type"):
                enumeration = self.type(reference).enumeration
                assert enumeration
                yield enumeration

    def variables(self) -> dict[str, str]:
        """The type of each global variable."""
        nodes = (self._node(each) for each, text in self._text.items() if text.startswith("!DIGlobalVariable("))
        return {unescape(node["name"]): node["type"] for node in nodes if "name" in node}

    def qualified_name(self, reference: str) -> str:
        node = self._node(reference)
        is_scoped = self._text.get(node.get("scope", ""), "").startswith(("!DINamespace", "!DICompositeType"))
        name = unescape(node.get("name", ""))
        return f"{self.qualified_name(node['scope'])}::{name}" if is_scoped else name

    def type(self, reference: str | None) -> Type:
        if reference is None or reference == "null":
            return _VOID
        if reference not in self._types:
            self._types[reference] = self._read(reference)
        return self._types[reference]

    def _node(self, reference: str) -> Node:
        return dict(_PROPERTY.findall(self._text[reference]))

    def _items(self, reference: str | None) -> list[str]:
        return re.findall(r"!\d+|null", self._text.get(reference or "", ""))

    def _in_system_header(self, node: Node) -> bool:
        return "file" not in node or self._is_system(str(self._path(node["file"])))

    def _path(self, reference: str) -> Path:
        """Clang moves whatever a path shares with the working folder into `directory`."""
        file = self._node(reference)
        return Path(unescape(file["directory"]), unescape(file["filename"]))

    def _read(self, reference: str) -> Type:
        node = self._node(reference)
        tag, name = node.get("tag", "").removeprefix("DW_TAG_"), unescape(node.get("name", ""))
        if "types" in node:
            return self._function(node)
        if tag == "typedef":
            return self._typedef(name, self.type(node.get("baseType")))
        if tag in _QUALIFIERS:
            base = self.type(node.get("baseType"))
            return replace(base, is_const=base.is_const or tag == "const_type", size=_bytes(node) or base.size)
        if tag in _POINTERS:
            pointee = node.get("baseType")
            size, follow = _bytes(node) or self._pointer, partial(self.type, pointee)
            return Type(kind="pointer", name=self._pointer_name(pointee), size=size, follow=follow)
        if tag in _RECORDS:
            return self._record(reference, node, f"{_RECORDS[tag]} {name}".strip())
        if tag == "array_type":
            return self._array(node)
        return self._enumeration(node, name) if tag == "enumeration_type" else self._number(node, name)

    def _typedef(self, name: str, base: Type) -> Type:
        for anonymous in (base.record, base.enumeration):
            if anonymous and not anonymous.name:
                anonymous.name = name
        return replace(base, name=name, aliases=(name, *base.aliases))

    def _pointer_name(self, pointee: str | None, qualifier: str = "") -> str:
        """Worked out from the nodes, since the pointee may be the very struct that is being read."""
        node = self._node(pointee) if pointee and pointee != "null" else {"name": "void"}
        tag = node.get("tag", "").removeprefix("DW_TAG_")
        if tag in _QUALIFIERS:
            return self._pointer_name(node.get("baseType"), "const " if tag == "const_type" else qualifier)
        if tag in _POINTERS:
            return f"{self._pointer_name(node.get('baseType'))}*"
        if "name" in node:
            return f"{qualifier}{unescape(node['name'])} *"
        return "function pointer" if "types" in node else "pointer"

    def _number(self, node: Node, name: str) -> Type:
        size, encoding = _bytes(node), node.get("encoding", "")
        if encoding == "DW_ATE_complex_float":
            part = Type(kind="float", name="float" if size == 8 else "double", size=size // 2)
            return Type(kind="array", name=f"{part.name} _Complex", size=size, element=part, count=2)
        kind: Kind = "float" if encoding == "DW_ATE_float" else "integer"
        return Type(kind=kind, name=name or "member pointer", size=size or self._pointer, aliases=(name,))

    def _enumeration(self, node: Node, name: str) -> Type:
        enumerators = map(self._node, self._items(node.get("elements")))
        values = {unescape(each["name"]): int(each["value"]) for each in enumerators}
        size = _bytes(node) or self.type(node.get("baseType")).size
        enumeration = Enumeration(name, values, self._in_system_header(node))
        return Type(kind="integer", name=f"enum {name}".strip(), size=size, aliases=("enum",), enumeration=enumeration)

    def _array(self, node: Node) -> Type:
        array = self.type(node.get("baseType"))
        element_name, bounds = array.name, ""
        for bound in reversed(self._items(node.get("elements"))):
            stated = self._node(bound).get("count", "")
            count = int(stated) if stated.isdecimal() else 0
            bounds = f"[{count or ''}]{bounds}"
            name, size = element_name + bounds, array.size * count
            array = Type(kind="array", name=name, size=size, aliases=array.aliases, element=array, count=count)
        if "DIFlagVector" in node.get("flags", "") and array.element:  # one of three elements takes the room of four
            return replace(array, size=_bytes(node), count=_bytes(node) // array.element.size, is_vector=True)
        return array

    def _record(self, reference: str, node: Node, spelled: str) -> Type:
        name = unescape(node.get("name", ""))
        if "DIFlagFwdDecl" in node.get("flags", ""):
            return Type(kind="opaque", name=spelled, aliases=(name,))
        children = [self._node(each) for each in self._items(node.get("elements"))]
        members = [self._member(each) for each in children if _takes_room(each)]
        members = sorted(members, key=lambda each: each.offset)
        record = Record(name, _bytes(node), members, node["tag"] == "DW_TAG_union_type", self._in_system_header(node))
        record.unknown_because = self._doubt(self.qualified_name(reference)) or self._doubt_within(members)
        if any("DIFlagVirtual" in each.get("flags", "") for each in children if _takes_room(each)):
            record.unknown_because = f"{spelled} has a virtual base class, whose place the compiler does not state"
        record.goes_by_address = "DIFlagTypePassByReference" in node.get("flags", "")
        record.is_trivial = "DIFlagNonTrivial" not in node.get("flags", "")
        if record.is_system and members and states_the_size(members[0]):
            record.older_ends = self._older_ends(name, [each for each in children if "line" in each])
        return Type(kind="record", name=spelled, size=record.size, aliases=(name,), record=record)

    def _older_ends(self, name: str, nodes: list[Node]) -> list[int]:
        members = [(self._member(each), int(each["line"])) for each in nodes]
        return list(older_ends(name, members, self._path(nodes[0]["file"])))

    def _doubt_within(self, members: list[Member]) -> str | None:
        for held in (each.type.innermost for each in members):
            doubts = [held.record.unknown_because] if held.record else map(self._doubt, held.aliases)
            if doubt := next(filter(None, doubts), None):
                return doubt
        return None

    def _member(self, node: Node) -> Member:
        name, type = unescape(node.get("name", "")), self.type(node.get("baseType"))
        offset, bit = divmod(int(node.get("offset", "0")), 8)
        if "DIFlagBitField" in node.get("flags", ""):
            bits = int(node.get("size", "0"))
            return Member(name, replace(type, name=f"{type.name}:{bits}"), offset, (bit + bits + 7) // 8)
        if name.startswith("_vptr"):
            return Member(
                "vtable", Type(kind="pointer", name="pointer", size=self._pointer, follow=lambda: _VOID), offset
            )
        if type.is_scalar and _bytes(node) not in (0, type.size):  # as `__ptr32` makes it
            type = replace(type, size=_bytes(node))
        return Member(name, type, offset)

    def _function(self, node: Node) -> Type:
        result, *listed = self._items(node["types"]) or ["null"]
        parameters = [Member("", self.type(each), 0) for each in listed if each != "null"]
        signature = Signature(parameters, self.type(result), _CONVENTIONS.get(node.get("cc", ""), "cdecl"))
        signature.is_variadic = bool(parameters) and listed[-1] == "null"
        signature.states_parameters = listed != ["null"]
        return Type(kind="function", name="function", signature=signature)


def _bytes(node: Node) -> int:
    return int(node.get("size", "0")) // 8


def _takes_room(node: Node) -> bool:
    return node.get("tag") in ("DW_TAG_member", "DW_TAG_inheritance") and "StaticMember" not in node.get("flags", "")
