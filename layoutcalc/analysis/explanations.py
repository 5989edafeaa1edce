"""A line of why, wherever a layout would surprise. The rules give the reasons; this picks those worth telling."""

from collections.abc import Sequence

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
    reasons: list[tuple[str, Reason]] = []
    for view in views:
        _gather(reasons, view, "", view, set())
    own, nested = _told(reasons) if reasons else ([], [])
    lines = [*own, *_captured(managed), *nested[:_MOST_NESTED]]
    if len(nested) > _MOST_NESTED:
        lines.append(f"{len(nested) - _MOST_NESTED:,} more lie in nested structs; name one with --type")
    if is_unconverted:
        seen = as_c_sees_it(result)
        outcome = "passes the managed bytes" if isinstance(seen, Layout) else f"refuses it ({seen.reason})"
        lines.append(f"the assembly disables runtime marshalling, so P/Invoke {outcome}; only Marshal uses `native`")
    return lines


def _gather(found: list[tuple[str, Reason]], layout: Layout, path: str, holder: Layout, seen: set[Layout]) -> None:
    """Its own reasons, then those of each struct in it, at the first field that has that type."""
    for reason in layout.reasons:
        if reason.in_holders == "always":
            found.append(("", reason))
        elif not path or _matters(reason, layout, holder):
            found.append((path, reason))
    for slot in layout.fields:
        if slot.inner and slot.inner not in seen:
            seen.add(slot.inner)
            _gather(found, slot.inner, f"{path}.{field_name(slot.name)}".removeprefix("."), layout, seen)


def _told(reasons: Sequence[tuple[str, Reason]]) -> tuple[list[str], list[str]]:
    """Of the type itself, and of the structs in it. Both views meet the same rules of C, and one telling will do."""
    own: dict[str, str] = {}
    nested: dict[tuple[str, str], str] = {}
    for path, reason in reasons:
        if path:
            nested.setdefault((path, reason.template), f"in `{path}`, {reason}")
        else:
            own.setdefault(reason.template, str(reason))
    return list(own.values()), list(nested.values())


def _matters(reason: Reason, nested: Layout, holder: Layout) -> bool:
    """The insides of a framework struct are of interest only where they cost bytes."""
    if not nested.definition.module.is_framework:
        return True
    return bool(holder.padding if reason.in_holders == "if padded" else nested.padding)


def _captured(layout: Layout) -> list[str]:
    fields = [field for field in layout.definition.fields if field.name.endswith(">P")]
    return [str(Reason(_CAPTURED, fields))] if fields else []
