"""What source declares for calls to and from native code: imports and delegates."""

from collections.abc import Iterable, Iterator

from layoutcalc.model.errors import InputError, Location
from layoutcalc.model.methods import Argument, Import, Signature, Strings
from layoutcalc.model.types import CONVENTIONS, ByRef, TypeRef
from layoutcalc.sources.csharp.attributes import Attribute, known, written_in
from layoutcalc.sources.csharp.binder import Binder
from layoutcalc.sources.csharp.declared import DeclaredType
from layoutcalc.sources.csharp.definitions import attributes_of
from layoutcalc.sources.csharp.files import KINDS, Part
from layoutcalc.sources.csharp.unit import Unit
from layoutcalc.syntax.nodes import Node, field, formals, identifier, parse, text_of

_STRINGS: dict[str | None, Strings] = {"Utf8": "utf8", "Utf16": "utf16", "Custom": "custom"}


def imports_of(unit: Unit, part: Part) -> Iterator[Import]:
    """One that cannot be read is reported as bad input, so that it cannot pass as checked."""
    binder = unit.binder(part)
    for method, place in _candidates(part):
        try:
            attributes = known(written_in(method.children, "", "method"), binder)
            if stated := attributes.get("DllImport") or attributes.get("LibraryImport"):
                if part.flaw:
                    raise InputError(part.flaw)
                name = identifier(field(method, "name"))
                signature = _signature(method, "returns", binder, stated)
                signature.convention = _listed_convention(attributes.get("UnmanagedCallConv")) or signature.convention
                found = Import(
                    part.name,
                    name,
                    stated.text() or "",
                    stated.text("EntryPoint") or name,
                    signature,
                    unit.module,
                    place,
                )
                found.is_generated = "LibraryImport" in attributes
                found.exact_spelling = found.is_generated or stated.flag("ExactSpelling")
                found.preserves_signature = stated.flag("PreserveSig", default=True)
                found.strings = _STRINGS.get(stated.member("StringMarshalling", "StringMarshalling"))
                yield found
        except InputError as error:
            unit.index.report(error.at(place).problems[0])


def invocation_of(delegate: DeclaredType) -> Signature:
    part = delegate.parts[0]
    stated = attributes_of(delegate).get("UnmanagedFunctionPointer")
    return _signature(part.node, "type", delegate.container.binder(part), stated, convention="")


def _candidates(part: Part) -> Iterator[tuple[Node, Location]]:
    """Its methods, and the local functions in those that have `extern` in their code."""
    for member in part.members:
        if member.type == "method_declaration":
            yield member, part.file.locate(field(member, "name"))
        if b"/*" in (text := member.text or b"") and member.type not in KINDS:
            code = part.file.outline.restored(text)
            root = parse(b"class _{%b}" % code) if b"extern" in code else None
            for local in _local_functions(root) if root else ():
                yield local, Location(part.file.path, member.start_point.row + field(local, "name").start_point.row + 1)


def _local_functions(root: Node) -> Iterator[Node]:
    pending = [root]
    while pending:
        node = pending.pop()
        if node.type == "local_function_statement":
            yield node
        pending += reversed(node.named_children)


def _signature(
    declaration: Node, result: str, binder: Binder, stated: Attribute | None, convention: str = "CallingConvention"
) -> Signature:
    written = formals(declaration)
    parameters = []
    for formal in written:
        if formal.type:
            words = {text_of(each) for each in formal.nodes if each.type == "modifier"}
            type = binder.type(formal.type)
            type = ByRef(type) if words & {"ref", "in", "out"} else type
            parameters.append(_argument(formal.name, type, written_in(formal.nodes, "", "param"), binder))
            parameters[-1].is_out |= "out" in words
    returned = _argument(
        "", binder.type(field(declaration, result)), written_in(declaration.children, "return"), binder
    )
    signature = Signature(parameters, returned, has_arglist=len(parameters) < len(written))
    if stated:
        named = (stated.member("CallingConvention", convention) or "").lower()
        signature.convention = named if named in CONVENTIONS else "unmanaged"
        inherited = binder.unit.default_charset if convention else None
        signature.charset = stated.charset() or inherited or "ansi"
    return signature


def _argument(name: str, type: TypeRef, written: Iterable[Node], binder: Binder) -> Argument:
    written = list(written)
    attributes = known(written, binder)
    marshal = attributes["MarshalAs"].as_marshal() if "MarshalAs" in attributes else None
    argument = Argument(name, type, marshal, is_out="Out" in attributes and "In" not in attributes)
    marshallers = (known([each], binder).get("MarshalUsing") for each in written)
    argument.has_marshaller = any(each and "" in each.arguments for each in marshallers)
    return argument


def _listed_convention(attribute: Attribute | None) -> str | None:
    """From `CallConvs = [typeof(CallConvCdecl)]`."""
    written = text_of(attribute.node).lower() if attribute else ""
    return next((each for each in CONVENTIONS if f"callconv{each}" in written), None)
