"""Reads C types out of the debug information that a compiler prints: LLVM's from clang, annotated DWARF from GCC."""

import re

from msgspec import Struct


class Entry(Struct, eq=False):
    """A type, a member or an array bound, under its DWARF tag. Sizes and offsets are in bits."""

    tag: str
    name: str = ""
    size: int | None = None
    offset: int = 0
    type: str | None = None
    children: list[str] = []
    count: int = 0
    is_float: bool = False
    is_bit_field: bool = False


Entries = dict[str, Entry]

_NODE = re.compile(r"^!(\d+) = (?:distinct )?!(?:DI(\w+)\((.*)\)|\{(.*)\})$", re.MULTILINE)
_PROPERTY = re.compile(r'(\w+): ("[^"]*"|[^,]+)')
_DEFAULT_TAGS = {"BasicType": "base_type", "Subrange": "subrange_type"}
_DIE = re.compile(r"\(DIE \((\w+)\) DW_TAG_(\w+)\)|end of children of DIE (\w+)")
_ATTRIBUTE = re.compile(r'\s*\.\w+\s+(?:"(.*)\\0"|(\S+))\s+\S+ DW_AT_(\w+)(?:: "(.*)")?')
_FLOAT_ENCODING = 4


def from_llvm(text: str) -> Entries:
    entries: Entries = {}
    lists: dict[str, list[str]] = {}
    for number, kind, properties, items in _NODE.findall(text):
        if not kind:
            lists[number] = re.findall(r"!(\d+)", items)
            continue
        found = dict(_PROPERTY.findall(properties))
        flags = found.get("flags", "")
        if "DIFlagStaticMember" in flags:
            continue
        entries[number] = Entry(
            found.get("tag", _DEFAULT_TAGS.get(kind, "")).removeprefix("DW_TAG_"),
            _unescape(found.get("name", "").strip('"'), r"\\([0-9A-F]{2})", 16),
            None if "DIFlagFwdDecl" in flags else _number(found.get("size", "0")),
            _number(found.get("offset", "0")),
            found.get("baseType", "").removeprefix("!"),
            [found["elements"].removeprefix("!")] if "elements" in found else [],
            _number(found.get("count", "0")),
            found.get("encoding") == "DW_ATE_float",
            "DIFlagBitField" in flags,
        )
    for entry in entries.values():
        entry.children = [child for each in entry.children for child in lists.get(each, ()) if child in entries]
    return entries


def from_annotated_dwarf(text: str) -> Entries:
    """GCC's `-dA` comments give each entry's start and the end of its children, but not that it has any."""
    entries: Entries = {}
    unclaimed: list[str] = []
    entry = Entry("")
    for line in text.splitlines():
        if die := _DIE.search(line):
            if die[3]:
                while unclaimed and unclaimed[-1] != die[3]:
                    entries[die[3]].children.append(unclaimed.pop())
                entries[die[3]].children.reverse()
            else:
                entry = entries[die[1]] = Entry(die[2])
                unclaimed.append(die[1])
        elif attribute := _ATTRIBUTE.match(line):
            _set(entry, attribute[3], attribute[4] or attribute[1] or attribute[2])
    return entries


def _set(entry: Entry, attribute: str, value: str) -> None:
    if attribute == "name":
        entry.name = _unescape(value, r"\\([0-7]{3})", 8)
    elif attribute == "type":
        entry.type = value
    elif attribute == "byte_size" and not entry.is_bit_field:
        entry.size = 8 * _number(value)
    elif attribute == "bit_size":
        entry.size, entry.is_bit_field = _number(value), True
    elif attribute == "data_member_location":
        entry.offset = 8 * _number(value)
    elif attribute == "data_bit_offset":
        entry.offset = _number(value)
    elif attribute in ("upper_bound", "count"):
        entry.count = _number(value) + (attribute == "upper_bound")
    elif attribute == "encoding":
        entry.is_float = _number(value) == _FLOAT_ENCODING


def _number(text: str) -> int:
    """0 for what is not a figure, such as the bound of a flexible array."""
    return int(text, 0) if re.fullmatch(r"0x[0-9a-f]+|0|[1-9]\d*", text) else 0


def _unescape(name: str, escape: str, base: int) -> str:
    raw = re.sub(escape.encode(), lambda found: bytes([int(found[1], base)]), name.encode())
    return raw.decode(errors="replace")
