"""Holds what layoutcalc reads from C# source against the assembly that was built from it. Exits 1 on any difference.

    python -m tests.tools.against_build PROJECT ASSEMBLY [NAME=VALUE...]

Declarations are compared, which is stricter than comparing layouts: two that agree lie alike on every platform.
"""

import sys
from pathlib import Path
from typing import NamedTuple

from layoutcalc.layout.calculator import Calculator
from layoutcalc.model.errors import Failure, NoLayout
from layoutcalc.model.homes import platforms_for
from layoutcalc.model.identity import identity_of
from layoutcalc.model.limits import make_room_for_nesting
from layoutcalc.model.names import stable_name
from layoutcalc.model.types import FunctionPointer, Link, Parameter, TypeDef, parts
from layoutcalc.sources.inputs import Loader, Settings

_FACTS = ("kind", "layout", "pack", "size", "charset", "inline_array", "is_ref", "extended", "parameters")
_OF_THE_COMPILER = ("Microsoft.CodeAnalysis.", "System.Runtime.CompilerServices.", "System.Text.RegularExpressions.Gen")


class Verdicts(NamedTuple):
    agreed: list[str]
    refused: dict[str, str]
    wrong: dict[str, str]


def open_library(path, name=None, references=(), **properties):
    loader = Loader(Settings(references=references, properties=properties))
    libraries = loader.load(path if isinstance(path, list) else [path])
    assert not loader.problems, "\n".join(map(str, loader.problems))
    return next(each for each in libraries if name in (None, each.name)), loader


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
    return type.find(platform) if getattr(type, "name", "").endswith("e__FixedBuffer") else None


def _unresolved(type, platform):
    try:
        if isinstance(type, Link) and not type.is_reference:
            type.find(platform)
    except NoLayout as stop:
        return stop.failure.reason
    return next(filter(None, (_unresolved(each, platform) for each in parts(type))), None)


def compare(source, built):
    """Every type that a person declared, generic and static ones too."""
    platform = platforms_for(source.home).platforms[0]
    calculator, verdicts = Calculator(platform), Verdicts([], {}, {})
    ours = {stable_name(name): name for name in source.names}
    theirs = {stable_name(name): name for name in built.names if "<" not in stable_name(name).replace("<file>", "")}
    for name, built_name in theirs.items():
        if name not in ours:
            if not name.startswith(_OF_THE_COMPILER):
                verdicts.wrong[name] = "the source lacks it"
            continue
        definition, real = source.definition(ours[name]), built.definition(built_name)
        gaps = (_unresolved(each, platform) for each in definition.declared_types)
        one, two = declaration(definition, platform), declaration(real, platform)
        layout = calculator.lay_out(definition).managed if source.is_listed(definition.name) else None
        failure = isinstance(layout, Failure) and layout.kind == "unknown" and layout.reason
        if cause := definition.unknown_because or (one != two and next(filter(None, gaps), None)):
            verdicts.refused[name] = cause
        elif one != two:
            verdicts.wrong[name] = "; ".join(
                f"{key}: {one[key]}, not {two[key]}" for key in one if one[key] != two[key]
            )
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
    agreed, refused, wrong = compare(source, built)
    for verdict, found in (("refused", refused), ("wrong", wrong)):
        for name, detail in found.items():
            print(f"{verdict}: {name}: {detail}")
    print(*loader.problems, f"{len(agreed)} agree, {len(refused)} refused, {len(wrong)} wrong", sep="\n")
    return bool(wrong)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if len(sys.argv) > 2 else __doc__)
