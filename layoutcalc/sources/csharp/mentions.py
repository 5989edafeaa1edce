"""Which names a text may declare, by a search that is far quicker than parsing. It finds too many, never too few."""

import re

ANY_NAME = b""
"""Stands for a name that only parsing can tell, such as one that follows a directive or holds an escape."""

_GAP = rb"(?:\s|//[^\n]*|/\*(?s:.*?)\*/)"
_WORD = re.compile(rb"[\w\x80-\xff]+")
# A pattern that starts with fixed text is searched for ten times faster than one that starts with a choice.
_TYPES = [
    re.compile(rb"%b(?=%b++@?(?:([\w\x80-\xff]++)(?!\\)|[#\\\w]))" % (keyword, _GAP))
    for keyword in (b"class", b"struct", b"interface", b"enum", b"record", b"union")
]
_DELEGATES = re.compile(rb"delegate(%b(?:%b|[^;{])*+)" % (_GAP, _GAP))
_NAMESPACES = re.compile(rb"namespace(%b(?:%b|[@.\w\x80-\xff]|#[^\n]*)*+)" % (_GAP, _GAP))
_IF = re.compile(rb"#[ \t]*if")
_FOR_ALL_FILES = [re.compile(each % _GAP) for each in (rb"global%b++using", rb"\[%b*+(?:assembly|module)\s*:")]


def type_names(text: bytes) -> set[bytes]:
    names = {name for pattern in _TYPES for name in pattern.findall(text)}
    return names.union(*map(_WORD.findall, _DELEGATES.findall(text)))


def namespace_words(text: bytes) -> tuple[bytes, ...]:
    """The parts of the names of its namespaces, in order."""
    return tuple(_WORD.findall(b" ".join(_NAMESPACES.findall(text))))


def is_conditional(text: bytes) -> bool:
    return _IF.search(text) is not None


def speaks_for_assembly(text: bytes) -> bool:
    """Whether it may hold a global using, or an attribute of the assembly."""
    return any(pattern.search(text) for pattern in _FOR_ALL_FILES)
