"""Holds what layoutcalc reads from C# source against the assembly that was built from it. Exits 1 on any difference.

    python -m tests.tools.against_build PROJECT ASSEMBLY [NAME=VALUE...]

Declarations are compared, which is stricter than comparing layouts: two that agree lie alike on every platform.
"""

import sys
from itertools import zip_longest
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import astuple, replace

from layoutcalc.layout.calculator import Calculator
from layoutcalc.model.errors import Failure, NoLayout
from layoutcalc.model.homes import platforms_for
from layoutcalc.model.identity import identity_of
from layoutcalc.model.limits import make_room_for_nesting
from layoutcalc.model.names import is_compiler_made, stable_name
from layoutcalc.model.types import FunctionPointer, Link, Parameter, TypeDef, head, parts
from layoutcalc.sources.inputs import Loader, Settings

_FACTS = ("kind", "layout", "pack", "size", "charset", "inline_array", "is_ref", "extended", "parameters")
_OF_THE_COMPILER = ("Microsoft.CodeAnalysis.", "System.Runtime.CompilerServices.", "System.Text.RegularExpressions.Gen")


class Verdicts(NamedTuple):
    agreed: list[str]
    refused: dict[str, str]
    wrong: dict[str, str]

    def __str__(self):
        lines = [f"{kind}: {it}: {why}" for kind in ("refused", "wrong") for it, why in getattr(self, kind).items()]
        return "\n".join([*lines, f"{len(self.agreed)} agree, {len(self.refused)} refused, {len(self.wrong)} wrong"])


def open_library(path, name=None, references=(), **properties):
    loader = Loader(Settings(references=references, properties=properties))
    libraries = loader.load(path if isinstance(path, list) else [path])
    assert not loader.problems, "\n".join(map(str, loader.problems))
    return next((each for each in libraries if each.name == name), libraries[0]), loader


def spelled(type, platform):
    if isinstance(type, Parameter):
        return f"!{type.index}"
    if isinstance(type, Link | TypeDef):
        return stable_name(type.name)
    if inner := [spelled(each, platform) for each in parts(type)]:
        extra = type.convention if isinstance(type, FunctionPointer) else getattr(type, "rank", "")
        return f"{type.__class__.__name__}{extra}({', '.join(inner)})"
    return str(identity_of(type, platform))


def declaration(definition, platform):
    fields = [
        (
            each.name,
            spelled(each.type, platform),
            each.offset,
            each.marshal,
            getattr(_buffer(each.type, platform), "size", 0),
        )
        for each in definition.fields
    ]
    facts = {name: getattr(definition, name) for name in _FACTS}
    base = definition.base and spelled(definition.base, platform)
    return facts | {"base": base, "fields": fields, "marshals": definition.module.runtime_marshalling}


def _buffer(type, platform):
    return head(type).find(platform) if getattr(head(type), "name", "").endswith("e__FixedBuffer") else None


def _unresolved(type, platform):
    try:
        if isinstance(type, Link) and not type.is_reference:
            type.find(platform)
    except NoLayout as stop:
        return stop.failure.reason
    return next(filter(None, (_unresolved(each, platform) for each in parts(type))), None)


def signature(found, platform):
    def argument(each):
        marshal = each.marshal and (each.marshal.kind, each.marshal.element)
        return each.name, spelled(each.type, platform), marshal, each.is_out, each.has_marshaller

    arguments = [argument(each) for each in (*found.parameters, replace(found.result, name=""))] if found else None
    return found and (arguments, found.convention, found.charset, found.has_arglist)


def members(library, name, platform):
    """What the header check reads of a type, beside its fields."""
    definition = library.definition(name)
    invocation = None if definition.parameters else library.invocation(definition)
    constants = [astuple(each) for each in library.constants(definition) or ()]
    return {"constants": constants, "invocation": signature(invocation, platform)}


def imports(library, platform):
    found = {}
    for each in library.imports():
        facts = (each.name, each.library, each.entry_point, each.exact_spelling, each.preserves_signature, each.strings)
        found.setdefault(stable_name(each.owner), []).append(
            str((facts, each.sets_last_error, sorted(each.never_on), signature(each.signature, platform)))
        )
    return {owner: sorted(each) for owner, each in found.items()}


def difference(one, two):
    if isinstance(one, list) and isinstance(two, list):
        one, two = next(pair for pair in zip_longest(one, two) if pair[0] != pair[1])
    return f"{one}, not {two}"


def compare(source, built):
    """Every type that a person declared, generic and static ones too."""
    platform = platforms_for(source.home).platforms[0]
    calculator, verdicts = Calculator(platform), Verdicts([], {}, {})
    ours = {stable_name(name): name for name in source.names}
    theirs = {stable_name(name): name for name in built.names if not is_compiler_made(name)}
    our_imports, their_imports = imports(source, platform), imports(built, platform)
    for name, built_name in theirs.items():
        if name not in ours:
            if not name.startswith(_OF_THE_COMPILER):
                verdicts.wrong[name] = "the source lacks it"
            continue
        definition, real = source.definition(ours[name]), built.definition(built_name)
        gaps = (_unresolved(each, platform) for each in definition.declared_types)
        one = declaration(definition, platform) | members(source, ours[name], platform)
        two = declaration(real, platform) | members(built, built_name, platform)
        one["imports"], two["imports"] = our_imports.get(name), their_imports.get(name)
        layout = calculator.lay_out(definition).managed if source.is_listed(definition.name) else None
        failure = isinstance(layout, Failure) and layout.kind == "unknown" and layout.reason
        if cause := definition.unknown_because or (one != two and next(filter(None, gaps), None)):
            verdicts.refused[name] = cause
        elif set(one["constants"]) < set(two["constants"]) and one | {"constants": two["constants"]} == two:
            verdicts.refused[name] = "a constant is not known"
        elif one != two:
            differing = (key for key in one if one[key] != two[key])
            verdicts.wrong[name] = "; ".join(f"{key}: {difference(one[key], two[key])}" for key in differing)
        elif failure and not isinstance(calculator.lay_out(real).managed, Failure):
            verdicts.refused[name] = failure
        else:
            verdicts.agreed.append(name)
    verdicts.wrong.update(dict.fromkeys(ours.keys() - theirs.keys(), "the assembly lacks it"))
    return verdicts


def main(project, assembly, *properties):
    make_room_for_nesting()
    built, _ = open_library(Path(assembly))
    source, loader = open_library(Path(project), built.name, **dict(each.split("=", 1) for each in properties))
    verdicts = compare(source, built)
    print(*loader.problems, *loader.notes, verdicts, sep="\n")
    return bool(verdicts.wrong)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if len(sys.argv) > 2 else __doc__)
