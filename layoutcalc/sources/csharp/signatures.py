"""What source declares for calls to and from native code: imports and delegates."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from layoutcalc.model.errors import InputError, Location, Problem
from layoutcalc.model.methods import Argument, Import, Signature, Strings, ruled_out_systems
from layoutcalc.model.types import CONVENTIONS, ByRef, TypeRef
from layoutcalc.sources.csharp.attributes import Attribute, known, last_name, written_in
from layoutcalc.sources.csharp.binder import Binder
from layoutcalc.sources.csharp.compilation import BUILD_IT
from layoutcalc.sources.csharp.declared import DeclaredType
from layoutcalc.sources.csharp.definitions import attributes_of
from layoutcalc.sources.csharp.files import KINDS, Part, SourceFile
from layoutcalc.sources.csharp.index import PROGRAM
from layoutcalc.sources.csharp.lookup import Place
from layoutcalc.sources.csharp.mentioned import types_in
from layoutcalc.sources.csharp.unit import Unit
from layoutcalc.syntax.nodes import Node, field, formals, identifier, parse, text_of

_STRINGS: dict[str | None, Strings] = {"Utf8": "utf8", "Utf16": "utf16", "Custom": "custom"}
_IMPORTS = re.compile(rb"\bextern\s+(?!alias\b)|LibraryImport")
_IMPORT_ATTRIBUTES = ("DllImport", "LibraryImport")
_UNUSUAL_HOLDERS = [f"{it}_declaration" for it in ("property", "operator", "conversion_operator", "extension")]
_FUNCTION_POINTER = re.compile(rb"delegate\s*\*\s*unmanaged")
_CALLED_NATIVELY = re.compile(rb"UnmanagedCallersOnly|UnmanagedFunctionPointer|ComImport|GeneratedComInterface")


class _Method(NamedTuple):
    node: Node
    name: str
    place: Location
    part: Part | None
    """None among top-level statements."""


def imports_of(unit: Unit) -> Iterator[Import]:
    """One that cannot be read is reported as bad input, so that it cannot pass as checked."""
    for file in unit.index.mentioning(_IMPORTS):
        if flaw := unit.index.flaw_hiding(file, _IMPORTS):
            unit.index.report(flaw)
        for node in _unusual_imports(file):
            unit.index.report(
                Problem("an import in such a member is not read from source", BUILD_IT, file.locate(node))
            )
        for method in _methods(file):
            binder = unit.binder(method.part) if method.part else Binder(unit, Place(file.top))
            try:
                yield from _import(method, binder)
            except InputError as error:
                unit.index.report(error.at(method.place).problems[0])


def native_signatures(unit: Unit) -> Iterator[TypeRef]:
    """The types in exports, in function pointers and the delegates for them, and in the methods of COM interfaces."""
    for part in (part for file in unit.index.mentioning(_CALLED_NATIVELY) for part in file.parts):
        is_native = _is_marked(part.node)
        methods = [it for it in part.members if it.type == "method_declaration" and (is_native or _is_marked(it))]
        for declaration in [part.node] * is_native if part.kind == "delegate" else methods:
            with suppress(InputError):
                signature = _signature(declaration, unit.binder(part))
                yield from (each.type for each in (*signature.parameters, signature.result))
    for part in (part for file in unit.index.mentioning(_FUNCTION_POINTER) for part in file.parts):
        for written in (it for member in part.members if member.type not in KINDS for it in types_in(member)):
            with suppress(InputError):
                yield from (
                    [unit.binder(part).type(written)]
                    if written and _FUNCTION_POINTER.match(written.text or b"")
                    else ()
                )


def _is_marked(declaration: Node) -> bool:
    attributes = written_in(declaration.children, "", "type", "method")
    return any(_CALLED_NATIVELY.fullmatch(last_name(each).encode()) for each in attributes)


def invocation_of(delegate: DeclaredType) -> Signature:
    part = delegate.parts[0]
    signature = _signature(part.node, delegate.container.binder(part))
    if stated := attributes_of(delegate).get("UnmanagedFunctionPointer"):
        signature.convention, signature.charset = _convention(stated, ""), stated.charset() or "ansi"
    return signature


def _import(method: _Method, binder: Binder) -> Iterator[Import]:
    unit, attributes = binder.unit, known(written_in(method.node.children, "", "method"), binder)
    if not (stated := attributes.get("DllImport") or attributes.get("LibraryImport")):
        return
    if doubt := unit.index.doubt_about_file(binder.file):
        raise InputError(doubt)
    signature, is_generated = _signature(method.node, binder), "LibraryImport" in attributes
    signature.convention = _convention(stated, "CallingConvention")
    if signature.convention == "unmanaged":
        signature.convention = _listed_convention(attributes.get("UnmanagedCallConv"), binder.file)
    signature.charset = stated.charset() or unit.default_charset or "ansi"
    around = ([(part.node, unit.binder(part)) for part in unit.type_of(each).parts] for each in binder.lookup.enclosing)
    yield Import(
        method.part.name if method.part else PROGRAM,
        method.name,
        stated.text() or "",
        stated.text("EntryPoint") or method.name,
        signature,
        unit.module,
        method.place,
        exact_spelling=is_generated or stated.flag("ExactSpelling"),
        preserves_signature=stated.flag("PreserveSig", default=True),
        sets_last_error=not is_generated and stated.flag("SetLastError"),
        is_generated=is_generated,
        strings=_strings(stated),
        never_on=_ruled_out([(method.node, binder)]).union(*map(_ruled_out, around)),
    )


def _ruled_out(declarations: Iterable[tuple[Node, Binder]]) -> frozenset[str]:
    """By one method, or by all the parts of one type."""
    named: dict[str, list[str]] = {"SupportedOSPlatform": [], "UnsupportedOSPlatform": []}
    for declaration, binder in declarations:
        for node in written_in(declaration.children, "", "type", "method"):
            if last_name(node) in named:
                named[last_name(node)].append(Attribute(node, binder).text() or "")
    return ruled_out_systems(*named.values())


def _strings(stated: Attribute) -> Strings | None:
    if "StringMarshallingCustomType" in stated.arguments:
        return "custom"
    return _STRINGS.get(stated.member("StringMarshalling", "StringMarshalling"))


def _methods(file: SourceFile) -> Iterator[_Method]:
    """With the local functions of the code that has `extern` in it."""
    holders: list[tuple[Part | None, Node]] = [(None, each) for each in file.statements]
    holders += [(part, each) for part in file.parts for each in part.members if each.type not in KINDS]
    for part, holder in holders:
        named = holder.child_by_field_name("name")
        if named and holder.type == "method_declaration":
            yield _Method(holder, identifier(named), file.locate(named), part)
        text = holder.text or b""
        code = file.outline.restored(text)
        if b"extern" in code and (code != text or part is None):
            for local in _nodes_of(parse(b"class _{%b}" % code if part else code), "local_function_statement"):
                own = field(local, "name")
                place = Location(file.path, holder.start_point.row + own.start_point.row + 1)
                yield _Method(local, identifier(own), place, part)


def _unusual_imports(file: SourceFile) -> Iterator[Node]:
    """The attributes of those that are accessors, operators or members of an extension block."""
    for member in (each for part in file.parts for each in part.members if each.type in _UNUSUAL_HOLDERS):
        if _IMPORTS.search(member.text or b""):
            yield from (each for each in _nodes_of(member, "attribute") if last_name(each) in _IMPORT_ATTRIBUTES)


def _nodes_of(root: Node, kind: str) -> Iterator[Node]:
    pending = [root]
    while pending:
        node = pending.pop()
        if node.type == kind:
            yield node
        pending += reversed(node.named_children)


def _signature(declaration: Node, binder: Binder) -> Signature:
    written = formals(declaration)
    parameters = []
    for formal in written:
        if formal.type:
            words = {text_of(each) for each in formal.nodes if each.type == "modifier"}
            type = binder.type(formal.type)
            type = ByRef(type) if words & {"ref", "in", "out"} else type
            parameters.append(_argument(formal.name, type, written_in(formal.nodes, "", "param"), binder))
            parameters[-1].is_out |= "out" in words
            parameters[-1].is_in |= bool(words & {"in", "readonly"})
    type = binder.type(declaration.child_by_field_name("returns") or field(declaration, "type"))
    returned = _argument("", type, written_in(declaration.children, "return"), binder)
    return Signature(parameters, returned, has_arglist=len(parameters) < len(written))


def _argument(name: str, type: TypeRef, written: Iterable[Node], binder: Binder) -> Argument:
    written = list(written)
    attributes = known(written, binder)
    marshal = attributes["MarshalAs"].as_marshal() if "MarshalAs" in attributes else None
    is_out = "Out" in attributes and "In" not in attributes
    marshallers = (known([each], binder).get("MarshalUsing") for each in written)
    has_marshaller = any(each and "" in each.arguments for each in marshallers)
    return Argument(name, type, marshal, is_out, has_marshaller, "In" in attributes and "Out" not in attributes)


def _convention(stated: Attribute, argument: str) -> str:
    named = (stated.member("CallingConvention", argument) or "").lower()
    return named if named in CONVENTIONS else "unmanaged"


def _listed_convention(attribute: Attribute | None, file: SourceFile) -> str:
    """From `CallConvs = [typeof(CallConvCdecl)]`."""
    written = file.outline.restored(attribute.node.text or b"").lower() if attribute else b""
    return next((each for each in CONVENTIONS if f"callconv{each}".encode() in written), "unmanaged")
