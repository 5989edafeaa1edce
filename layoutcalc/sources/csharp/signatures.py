"""What source declares for calls to and from native code: imports and delegates."""

import re
from collections.abc import Iterable, Iterator

from layoutcalc.model.errors import InputError, Location
from layoutcalc.model.methods import Argument, Import, Signature, Strings, ruled_out_systems
from layoutcalc.model.types import CONVENTIONS, ByRef, TypeRef
from layoutcalc.sources.csharp.attributes import Attribute, known, last_name, written_in
from layoutcalc.sources.csharp.binder import Binder
from layoutcalc.sources.csharp.declared import DeclaredType
from layoutcalc.sources.csharp.definitions import attributes_of
from layoutcalc.sources.csharp.files import KINDS, Part, SourceFile
from layoutcalc.sources.csharp.unit import Unit
from layoutcalc.syntax.nodes import Node, field, formals, identifier, parse, text_of

_STRINGS: dict[str | None, Strings] = {"Utf8": "utf8", "Utf16": "utf16", "Custom": "custom"}
_IMPORTS = re.compile(rb"\bextern\s+(?!alias\b)|LibraryImport")


def imports_of(unit: Unit) -> Iterator[Import]:
    """One that cannot be read is reported as bad input, so that it cannot pass as checked."""
    for file in unit.index.mentioning(_IMPORTS):
        if flaw := unit.index.flaw_hiding(file, _IMPORTS):
            unit.index.report(flaw)
        for part in file.parts:
            for name, method, place in _candidates(part):
                try:
                    yield from _import(unit, part, name, method, place)
                except InputError as error:
                    unit.index.report(error.at(place).problems[0])


def invocation_of(delegate: DeclaredType) -> Signature:
    part = delegate.parts[0]
    signature = _signature(part.node, delegate.container.binder(part))
    if stated := attributes_of(delegate).get("UnmanagedFunctionPointer"):
        signature.convention, signature.charset = _convention(stated, ""), stated.charset() or "ansi"
    return signature


def _import(unit: Unit, part: Part, name: str, method: Node, place: Location) -> Iterator[Import]:
    attributes = known(written_in(method.children, "", "method"), unit.binder(part))
    if not (stated := attributes.get("DllImport") or attributes.get("LibraryImport")):
        return
    if doubt := unit.index.doubt_about_file(part.file):
        raise InputError(doubt)
    own_name, is_generated = identifier(field(method, "name")), "LibraryImport" in attributes
    signature = _signature(method, unit.binder(part))
    signature.convention = _convention(stated, "CallingConvention")
    if signature.convention == "unmanaged":
        signature.convention = _listed_convention(attributes.get("UnmanagedCallConv"), part.file)
    signature.charset = stated.charset() or unit.default_charset or "ansi"
    yield Import(
        part.name,
        name or own_name,
        stated.text() or "",
        stated.text("EntryPoint") or own_name,
        signature,
        unit.module,
        place,
        exact_spelling=is_generated or stated.flag("ExactSpelling"),
        preserves_signature=stated.flag("PreserveSig", default=True),
        is_generated=is_generated,
        strings=_strings(stated),
        sets_last_error=stated.flag("SetLastError"),
        never_on=_ruled_out([(part, method)], unit) | _ruled_out_around(unit.type_of(part)),
    )


def _ruled_out(declarations: Iterable[tuple[Part, Node]], unit: Unit) -> frozenset[str]:
    named: dict[str, list[str]] = {"SupportedOSPlatform": [], "UnsupportedOSPlatform": []}
    for part, declaration in declarations:
        for node in written_in(declaration.children, "", "type", "method"):
            if last_name(node) in named:
                named[last_name(node)].append(Attribute(node, unit.binder(part)).text() or "")
    return ruled_out_systems(*named.values())


def _ruled_out_around(type: DeclaredType) -> frozenset[str]:
    unit, outer = type.container, type.parts[0].outer
    own = _ruled_out(((part, part.node) for part in type.parts), unit)
    return own | _ruled_out_around(unit.type_of(outer)) if outer else own


def _strings(stated: Attribute) -> Strings | None:
    if "StringMarshallingCustomType" in stated.arguments:
        return "custom"
    return _STRINGS.get(stated.member("StringMarshalling", "StringMarshalling"))


def _candidates(part: Part) -> Iterator[tuple[str, Node, Location]]:
    """Its methods, and the local functions in members that have `extern` in their code, by those members' names."""
    for member in part.members:
        if member.type == "method_declaration":
            yield "", member, part.file.locate(field(member, "name"))
        if b"/*" in (text := member.text or b"") and member.type not in KINDS:
            code = part.file.outline.restored(text)
            root = parse(b"class _{%b}" % code) if b"extern" in code else None
            for local in _local_functions(root) if root else ():
                name = identifier(member.child_by_field_name("name") or field(local, "name"))
                line = member.start_point.row + field(local, "name").start_point.row + 1
                yield name, local, Location(part.file.path, line)


def _local_functions(root: Node) -> Iterator[Node]:
    pending = [root]
    while pending:
        node = pending.pop()
        if node.type == "local_function_statement":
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
    type = binder.type(declaration.child_by_field_name("returns") or field(declaration, "type"))
    returned = _argument("", type, written_in(declaration.children, "return"), binder)
    return Signature(parameters, returned, has_arglist=len(parameters) < len(written))


def _argument(name: str, type: TypeRef, written: Iterable[Node], binder: Binder) -> Argument:
    written = list(written)
    attributes = known(written, binder)
    marshal = attributes["MarshalAs"].as_marshal() if "MarshalAs" in attributes else None
    is_out = isinstance(type, ByRef) and "Out" in attributes and "In" not in attributes
    marshallers = (known([each], binder).get("MarshalUsing") for each in written)
    return Argument(name, type, marshal, is_out, any(each and "" in each.arguments for each in marshallers))


def _convention(stated: Attribute, argument: str) -> str:
    named = (stated.member("CallingConvention", argument) or "").lower()
    return named if named in CONVENTIONS else "unmanaged"


def _listed_convention(attribute: Attribute | None, file: SourceFile) -> str:
    """From `CallConvs = [typeof(CallConvCdecl)]`."""
    written = file.outline.restored(attribute.node.text or b"").lower() if attribute else b""
    return next((each for each in CONVENTIONS if f"callconv{each}".encode() in written), "unmanaged")
