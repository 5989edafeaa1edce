"""What a failed check says, whichever check it was."""

from typing import Literal

from msgspec import Struct

from layoutcalc.analysis.coverage import Item, type_item
from layoutcalc.model.errors import Failure, Location, Problem
from layoutcalc.model.layouts import TypeLayout
from layoutcalc.model.names import display_name
from layoutcalc.model.platforms import Platform

Check = Literal["input", "load", "ctypes", "expect", "baseline", "waive", "header", "undeclared", "export", "shader"]


class Finding(Struct, frozen=True, kw_only=True):
    check: Check
    subject: str
    """Such as `struct Game.Particle`."""
    message: str
    location: Location | None = None
    rule: str | None = None
    """The matching rule that it breaks, for a comparison with foreign code."""
    type: str | None = None
    function: str | None = None
    """The entry point of the import that it is about."""
    item: Item | None = None
    """What it is about, as coverage counts that."""
    aliases: tuple[str, ...] = ()
    """Other names that a waiver may know that by, such as an import's `Class.Method`."""
    platform: Platform | None = None
    expected: object = None
    actual: object = None
    field: str | None = None
    """The field that caused it."""
    is_about_other_fields_too: bool = False
    details: tuple[str, ...] = ()
    sides: tuple[str, ...] = ()
    """Lines that are printed as they are, such as two layouts side by side."""


def about(
    result: TypeLayout,
    check: Check,
    message: str,
    *details: str,
    field: str | None = None,
    location: Location | None = None,
    expected: object = None,
    actual: object = None,
) -> Finding:
    """`location` is that of a rule. A line of C# comes before it, since that is what a change has in its diff."""
    declared = result.definition.origin.locate(field)
    if location and declared.is_in_code:
        location, details = None, (*details, f"the rule is at {location}")
    return Finding(
        check=check,
        subject=f"{result.definition.kind} {display_name(result.name)}",
        message=message,
        location=location or declared,
        type=result.name,
        item=type_item(result),
        platform=result.platform,
        expected=expected,
        actual=actual,
        field=field,
        details=tuple(filter(None, details)),
    )


def without_layout(result: TypeLayout, failure: Failure, check: Check, location: Location | None = None) -> Finding:
    message = f"{failure.verdict}: {failure.reason}"
    return about(
        result, check, message, failure.hint, field=failure.field, location=location, expected="a layout", actual="none"
    )


def is_unknown(result: TypeLayout) -> bool:
    return isinstance(result.managed, Failure) and result.managed.kind == "unknown"


def bad_input(problem: Problem) -> Finding:
    details = (problem.hint,) if problem.hint else ()
    return Finding(
        check="input", subject="bad input", message=problem.message, location=problem.location, details=details
    )
