"""Whether a source generator may add fields to a partial type. What it writes exists only during a build."""

from collections import Counter
from collections.abc import Iterator

from layoutcalc.model.errors import InputError, Problem
from layoutcalc.sources.csharp.attributes import class_of, last_name, written_in
from layoutcalc.sources.csharp.compilation import BUILD_IT
from layoutcalc.sources.csharp.declared import DeclaredType, declarators
from layoutcalc.sources.csharp.fields import has_code
from layoutcalc.sources.csharp.files import KINDS, Part
from layoutcalc.sources.csharp.symbols import Bound
from layoutcalc.syntax.nodes import Node, identifier, modifiers, text_of

_ADDING_NO_FIELDS = {"LibraryImport", "GeneratedRegex", "JSImport", "LoggerMessage"}
"""The SDK's generators that implement a member with code and static fields alone."""
_ADDING_FIELDS = ("System.Text.Json.Serialization.JsonSerializerContext",)
"""The base classes of the types that the SDK's generators fill."""
_MUST_BE_IMPLEMENTED = {"public", "protected", "internal", "private"}


def unseen_part(type: DeclaredType) -> Problem | None:
    """Why the type may have a part that no file holds."""
    compilation = type.container.compilation
    if "partial" not in type.modifiers or type.kind == "interface" or "static" in type.modifiers:
        return None
    cause = compilation.unseen_parts or _unimplemented(type) or _unknown_mark(type)
    if cause is None and compilation.unnamed_part:
        cause = compilation.unnamed_part(type.parts[0].simple_name)
    if cause is None and (markup := compilation.markup.get(type.parts[0].simple_name)):
        cause = Problem(f"the build makes another part from {markup}", BUILD_IT)
    if cause is None and any(base.symbol.name in _ADDING_FIELDS for base in type.as_written.lineage()):
        cause = Problem("the SDK's JSON generator adds fields to it", BUILD_IT)
    if cause is None and compilation.generator and _invites_generator(type):
        cause = compilation.generator
    return cause and Problem(f"it is partial, and {cause.message}", cause.hint, cause.location)


def _unimplemented(type: DeclaredType) -> Problem | None:
    """A partial member that no file implements. A method without accessibility needs no body, and may get none."""
    has_parameters = any(part.primary for part in type.parts)
    lacking: Counter[str] = Counter()
    for _, member in _members(type):
        words = modifiers(member)
        if "partial" not in words or "static" in words:
            continue
        name = (declarators(member) or [member])[0].child_by_field_name("name")
        generators = {last_name(each) for each in written_in(member.children, "")} & _ADDING_NO_FIELDS
        is_harmless = generators and not has_parameters  # LoggerMessage captures a constructor's logger
        if not is_harmless and (words & _MUST_BE_IMPLEMENTED or member.type != "method_declaration"):
            lacking[identifier(name) if name else "this[]"] += -1 if has_code(member) or "extern" in words else 1
    names = [name for name, count in lacking.items() if count > 0]
    return Problem(f"a source generator must supply `{names[0]}`", BUILD_IT) if names else None


def _unknown_mark(type: DeclaredType) -> Problem | None:
    for part, attribute in _attributes(type):
        try:
            class_of(attribute, type.container.binder(part))
        except InputError:
            shown = text_of(attribute).partition("(")[0]
            return Problem(f"`[{shown}]`, which is not known, may have a source generator add to it", BUILD_IT)
    return None


def _invites_generator(type: DeclaredType) -> bool:
    """It is partial for no other reason, or names something that is not the framework's where a generator looks."""
    unit = type.container
    if len(type.parts) == 1 and not _has_other_reason(type):
        return True
    for binder, node in type.base_list():
        try:
            base = binder.meaning(node)
        except InputError:
            return True
        if isinstance(base, Bound) and any(unit.is_foreign(each.symbol) for each in base.lineage()):
            return True
    return any(not unit.is_framework(class_of(each, unit.binder(part))) for part, each in _attributes(type))


def _has_other_reason(type: DeclaredType) -> bool:
    """The SDK's generators need the types around their members to be partial."""
    marks = (each for _, member in _members(type) for each in written_in(member.children, ""))
    return any(last_name(each) in _ADDING_NO_FIELDS for each in marks)


def _members(type: DeclaredType) -> Iterator[tuple[Part, Node]]:
    return ((part, member) for part in type.parts for member in part.members if member.type not in KINDS)


def _attributes(type: DeclaredType) -> Iterator[tuple[Part, Node]]:
    holders = [*((part, part.node) for part in type.parts), *_members(type)]
    targets = ("", "type", "field", "property", "method", "event")
    return ((part, each) for part, holder in holders for each in written_in(holder.children, *targets))
