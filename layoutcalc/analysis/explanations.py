"""A line of why, wherever a layout would surprise. The rules give the reasons; this picks those worth telling."""

from collections.abc import Iterator

from layoutcalc.layout.calculator import as_c_sees_it, passes_managed_bytes
from layoutcalc.model.layouts import Layout, TypeLayout
from layoutcalc.model.names import field_name
from layoutcalc.model.reasons import Reason

_MOST_NESTED = 6
_CAPTURED = "{fields} is a parameter of the primary constructor, captured as a field because a member uses it"


def explain(result: TypeLayout, with_native: bool = True) -> list[str]:
    managed, native = result.managed, result.native if with_native else None
    if not isinstance(managed, Layout) or managed.definition.kind == "enum":
        return []
    is_unconverted = with_native and passes_managed_bytes(result) and managed.definition.layout != "auto"
    views = [managed, native] if isinstance(native, Layout) and not is_unconverted else [managed]
    told: dict[tuple[str, str], str] = {}
    for view in views:
        for path, reason in _reasons(view, "", view, set()):
            # Both views meet the same rules of C, and one telling will do.
            told.setdefault((path, reason.template), f"in `{path}`, {reason}" if path else str(reason))
    own = [line for (path, _), line in told.items() if not path]
    nested = [line for (path, _), line in told.items() if path]
    lines = [*own, *_captured(managed), *nested[:_MOST_NESTED]]
    if len(nested) > _MOST_NESTED:
        lines.append(f"{len(nested) - _MOST_NESTED:,} more lie in nested structs; name one with --type")
    if is_unconverted:
        seen = as_c_sees_it(result)
        outcome = "passes the managed bytes" if isinstance(seen, Layout) else f"refuses it ({seen.reason})"
        lines.append(f"the assembly disables runtime marshalling, so P/Invoke {outcome}; only Marshal uses `native`")
    return lines


def _reasons(layout: Layout, path: str, holder: Layout, seen: set[Layout]) -> Iterator[tuple[str, Reason]]:
    """Its own, then those of each struct in it, at the first field that has that type."""
    for reason in layout.reasons:
        if reason.in_holders == "always":
            yield "", reason
        elif not path or _matters(reason, layout, holder):
            yield path, reason
    for slot in layout.fields:
        if slot.inner and slot.inner not in seen:
            seen.add(slot.inner)
            yield from _reasons(slot.inner, f"{path}.{field_name(slot.name)}".removeprefix("."), layout, seen)


def _matters(reason: Reason, nested: Layout, holder: Layout) -> bool:
    """The insides of a framework struct are of interest only where they cost bytes."""
    if not nested.definition.module.is_framework:
        return True
    return bool(holder.padding if reason.in_holders == "if padded" else nested.padding)


def _captured(layout: Layout) -> Iterator[str]:
    if fields := [slot.field for slot in layout.own_fields if slot.field.name.endswith(">P")]:
        yield str(Reason(_CAPTURED, fields))
