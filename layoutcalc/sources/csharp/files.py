"""One C# file, and the namespaces and types that it declares."""

import os
import re
from codecs import BOM_UTF8, BOM_UTF16_BE, BOM_UTF16_LE
from functools import cached_property

from layoutcalc.model import limits
from layoutcalc.model.errors import InputError, Location, Problem
from layoutcalc.model.files import read_bytes
from layoutcalc.sources.csharp.directives import Symbols
from layoutcalc.sources.csharp.outline import Outline
from layoutcalc.sources.csharp.scanner import scan
from layoutcalc.syntax.nodes import (
    Formal,
    Node,
    child,
    children,
    field,
    formals,
    identifier,
    modifiers,
    parse,
    text_of,
    type_parameters,
)

KINDS = {f"{kind}_declaration": kind for kind in ("class", "struct", "interface", "enum", "delegate", "record")}
KINDS["union_declaration"] = "struct"
_UNCLOSED_RUN = re.compile(rb"<(?:[\w\s.,]++<){%d}" % limits.TYPE_NAME_PARTS)
"""The parser's time grows with the square of its length."""
_OTHER_LINE_ENDS = re.compile(rb"\xc2\x85|\xe2\x80[\xa8\xa9]")
_INVISIBLE = re.compile(rb"(?:\xc2\xad|\xe2\x80[\x8b-\x8f\xaa-\xae]|\xe2\x81[\xa0-\xa4])(?!')")
"""Soft hyphens, joiners and marks of direction, which the compiler leaves out of a name."""


def read_source(path: str) -> bytes:
    """As UTF-8, with Unix line ends. Text in a legacy code page passes, as it stands only in comments and strings."""
    text = read_bytes(path, limits.SOURCE_BYTES)
    if text.startswith((BOM_UTF16_LE, BOM_UTF16_BE)):
        text = text.decode("utf-16", errors="replace").encode()
    text = text.removeprefix(BOM_UTF8).replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return text if text.isascii() else _INVISIBLE.sub(b"", _OTHER_LINE_ENDS.sub(b"\n", text))


class Region:
    """A whole file, or one namespace declaration: the reach of some `using` directives."""

    def __init__(self, file: "SourceFile", namespace: str, outer: "Region | None") -> None:
        self.file = file
        self.namespace = namespace
        self.outer = outer
        self.usings: list[Node] = []


class Part:
    """A declaration of a type. A partial type has several."""

    def __init__(self, node: Node, region: Region, outer: "Part | None") -> None:
        self.node = node
        self.region = region
        self.file = region.file
        self.outer = outer
        self.modifiers = modifiers(node)
        self.simple_name = identifier(field(node, "name"))
        self.own_parameters = declared = type_parameters(node)
        self.parameters: tuple[str, ...] = (outer.parameters if outer else ()) + self.own_parameters
        self.own_name = f"{self.simple_name}`{len(declared)}" if declared else self.simple_name
        prefix = self.file.local_prefix if "file" in self.modifiers else ""
        self.name: str = f"{outer.name}+{self.own_name}" if outer else joined(region.namespace, prefix + self.own_name)
        self.is_record = node.type == "record_declaration"
        self.kind = ("struct" if child(node, "struct") else "class") if self.is_record else KINDS[node.type]
        body = node.child_by_field_name("body")
        self.members = body.named_children if body else []
        self.inner: list[Part] = []
        self.flaw: Problem | None = None
        """Why what it declares cannot be relied on."""

    @cached_property
    def primary(self) -> dict[str, Formal]:
        """The parameters of its primary constructor."""
        return {} if self.kind == "delegate" else {each.name: each for each in formals(self.node)}

    @property
    def location(self) -> Location:
        return self.file.locate(field(self.node, "name"))


class SourceFile:
    """Parsed, but for its blocks of code."""

    def __init__(self, path: str, text: bytes, symbols: Symbols) -> None:
        self.path = path
        self.text = text
        if _UNCLOSED_RUN.search(text):
            raise InputError.of(f"`<` is nested past the limit of {limits.TYPE_NAME_PARTS:,} levels")
        pieces, self.cut_short = scan(path, text, symbols)
        self.outline = Outline(pieces)
        self.root = parse(self.outline.text)
        self.top = Region(self, "", None)
        self.parts: list[Part] = []
        self.outermost: list[Part] = []
        self.by_name: dict[str, list[Part]] = {}
        """By their simple names."""
        self.namespaces: set[str] = set()
        self.global_usings: list[Node] = []
        self.global_attributes: list[Node] = []
        self.statements: list[Node] = []
        self._read_region(self.root, self.top, 0)
        self.has_local_types = any("file" in part.modifiers for part in self.parts)

    def locate(self, node: Node) -> Location:
        return Location(self.path, node.start_point.row + 1)

    @cached_property
    def local_prefix(self) -> str:
        """What the compiler puts before the name of a `file` type."""
        from hashlib import sha256

        path = os.path.abspath(self.path)  # noqa: PTH100 - the compiler follows no links
        stem = re.sub(r"[^A-Za-z0-9_]", "_", os.path.splitext(os.path.basename(path))[0])  # noqa: PTH119, PTH122
        return f"<{stem}>F{sha256(os.fsencode(path)).hexdigest().upper()}__"

    def _read_region(self, container: Node, region: Region, depth: int) -> None:
        self._check_depth(container, depth)
        for node in container.named_children:
            if node.type in KINDS:
                self._read_type(node, region, None, depth)
            elif node.type == "using_directive":
                (self.global_usings if child(node, "global") else region.usings).append(node)
            elif node.type == "global_attribute":
                self.global_attributes += children(node, "attribute")
            elif node.type == "file_scoped_namespace_declaration":
                self._read_region(node, self._enter(node, region), depth + 1)
            elif node.type == "namespace_declaration":
                self._read_region(field(node, "body"), self._enter(node, region), depth + 1)
            elif node.type == "global_statement" and text_of(node) != ";":
                self.statements.append(node)

    def _enter(self, declaration: Node, outer: Region) -> Region:
        namespace = outer.namespace
        for word in dotted(field(declaration, "name")).split("."):
            namespace = joined(namespace, word)
            self.namespaces.add(namespace)
        return Region(self, namespace, outer)

    def _read_type(self, node: Node, region: Region, outer: Part | None, depth: int) -> None:
        self._check_depth(node, depth)
        self.parts.append(part := Part(node, region, outer))
        self.by_name.setdefault(part.simple_name, []).append(part)
        (outer.inner if outer else self.outermost).append(part)
        for member in part.members:
            if member.type in KINDS:
                self._read_type(member, region, part, depth + 1)

    def _check_depth(self, node: Node, depth: int) -> None:
        if depth > limits.TYPE_NAME_NESTING:
            message = f"declarations are nested past the limit of {limits.TYPE_NAME_NESTING} levels"
            raise InputError.of(message, "", self.locate(node))


def joined(namespace: str, name: str) -> str:
    return f"{namespace}.{name}" if namespace else name


def dotted(name: Node) -> str:
    return "".join(text_of(name).split()).replace("@", "")
