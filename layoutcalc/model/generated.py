"""Reads the names that the C# and F# compilers give to state machines and closures, and to their fields."""

import re

from layoutcalc.model.names import display_name
from layoutcalc.model.types import TypeDef

_STATE_MACHINE = re.compile(r"<(.+)>d(?:__\d+)?(?:`\d+)?")
_LAMBDA_OR_LOCAL = re.compile(r"<(.+)>(?:b__[\d_]+|g__([^|]+)\|[\d_]+)")
_CLOSURE = re.compile(r"<>c__DisplayClass(\d+)_\d+(?:`\d+)?")
_F_SHARP = re.compile(r"([^@]+)@\d+T?(?:-\d+)?(?:`\d+)?")
_HOISTED_LOCAL = re.compile(r"<([^<>]+)>5__\d+")
_F_SHARP_MACHINERY = re.compile(r"Data|ResumptionPoint|awaiter\d*|builder@|.*@.*")


def method_named_by(type_name: str) -> str | None:
    """`Load` for `Service+<Load>d__3`, `Load.Retry` for a local function of it, and `Load.lambda` for a lambda."""
    innermost = type_name.rpartition("+")[2]
    if made := _STATE_MACHINE.fullmatch(innermost):
        return source_name(made[1])
    made = _F_SHARP.fullmatch(innermost)
    return made[1].rpartition(".")[2] if made else None


def source_name(method: str) -> str:
    """A method of metadata as its author knows it. An explicit implementation loses its interface."""
    if inner := _LAMBDA_OR_LOCAL.fullmatch(method):
        return f"{source_name(inner[1])}.{inner[2] or 'lambda'}"
    return "Main" if method == "<Main>$" else re.split(r"[-.](?=\w+$)", method)[-1]


def closure_number(type_name: str) -> int | None:
    """The closures of one method share a number, which its lambdas and local functions carry too."""
    made = _CLOSURE.fullmatch(type_name.rpartition("+")[2])
    return int(made[1]) if made else None


def declaring_type(type_name: str) -> str:
    """The metadata name of the type that the user wrote, around a compiler-made one."""
    return type_name.partition("+<")[0] if "+<" in type_name else type_name.rpartition("+")[0]


def method_path(type_name: str, method: str) -> str:
    """Such as ``Game.Cache`1.Load``."""
    return display_name(f"{declaring_type(type_name)}.{method}").removeprefix(".")


def variables(made: TypeDef) -> list[str]:
    """The parameters and locals that a state machine or closure holds, without the compiler's own fields."""
    names = []
    for field in made.fields:
        if local := _HOISTED_LOCAL.fullmatch(field.name):
            names.append(local[1])
        elif field.name == "<>4__this":
            names.append("this")
        elif "<" not in field.name and not ("@" in made.name and _F_SHARP_MACHINERY.fullmatch(field.name)):
            names.append(field.name)
    return names
