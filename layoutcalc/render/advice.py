"""Advice as labelled lines, and as JSON."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from layoutcalc.analysis.advice import Advice, Redeclaration, Review
from layoutcalc.model.layouts import Layout
from layoutcalc.model.names import field_name, plain_name, some_of
from layoutcalc.render.declarations import declaration, declared_name
from layoutcalc.render.terminal import count

_MOST_NAMES = 8


class Labelled(NamedTuple):
    label: str
    text: str
    is_code: bool = False


def review_lines(review: Review, managed: Layout) -> Iterator[Labelled]:
    if review.method:
        held = ", ".join(review.variables) or "none of its variables"
        yield Labelled("method", f"the compiler made it for {plain_name(review.method)}; it holds {held}")
    if review.advice is None:
        yield Labelled("order", _why_not(review, managed))
    for label, advice in (("order", review.advice), ("enums", review.with_enums)):
        if advice:
            yield Labelled(label, _sentence(advice, managed))
            yield from (Labelled("", caution) for caution in cautions(advice.changes))
            for change in advice.changes:
                yield from (Labelled("" if at else "paste", line, True) for at, line in enumerate(declaration(change)))


def _why_not(review: Review, managed: Layout) -> str:
    if review.method:
        return "the compiler chooses it; to save, let it hold fewer or smaller variables"
    if managed.strategy == "explicit":
        return "the offsets are explicit"
    return f"it stays as it is: {review.fixed_because}" if review.fixed_because else "no order is smaller"


def _sentence(advice: Advice, managed: Layout) -> str:
    header = (managed.heap_size or 0) - managed.size if managed.definition.kind == "class" else 0
    steps = steps_for(
        [each for each in advice.changes if each.definition is not managed.definition or not advice.order]
    )
    if advice.order:
        order = ", ".join(field_name(slot.name) for slot in advice.order)
        steps.append(f"use LayoutKind.Auto, with {order}" if advice.use_auto_layout else f"declare {order}")
    sizes = f"{managed.size + header} to {advice.size + header}"
    return f"to save {count(advice.saves, 'byte')} ({sizes}), {' and '.join(steps)}"


def steps_for(changes: Sequence[Redeclaration]) -> list[str]:
    steps = [f"base {declared_name(it.definition)} on {it.underlying.keyword}" for it in changes if it.underlying]
    if reordered := [each for each in changes if not (each.underlying or each.use_auto_layout)]:
        steps.append(f"reorder {_names(reordered)}")
    if automatic := [each for each in changes if each.use_auto_layout]:
        steps.append(f"give {_names(automatic)} LayoutKind.Auto")
    return steps


def cautions(changes: Sequence[Redeclaration]) -> Iterator[str]:
    if stored := [each for each in changes if each.may_be_stored]:
        yield f"{_names(stored)} may be stored or sent as bytes; if so, data that is already saved would be misread"
    if marshaled := [each for each in changes if each.can_be_marshaled]:
        loss = "; an auto type cannot be marshaled at all" * any(each.use_auto_layout for each in marshaled)
        yield f"if native code sees {_names(marshaled)}, the order is an interop contract{loss}"
    if enums := [each for each in changes if each.underlying]:
        yield f"every member of {_names(enums)} fits, but a larger number that is cast to it would be cut short"
    if positional := [each for each in changes if each.parameters]:
        yield f"this reorders the constructor parameters of {_names(positional)}; mend its callers and defaults"
    if initialized := [each for each in changes if each.reorders_initializers]:
        yield f"the initializers of {_names(initialized)} would run in the new order; see that none depends on another"
    if generics := [each for each in changes if each.definition.parameters and each.order]:
        yield f"every instantiation of {_names(generics)} takes the new order, which may not suit them all"


def _names(changes: Sequence[Redeclaration]) -> str:
    return some_of([declared_name(each.definition) for each in changes], _MOST_NAMES)


def review_keys(review: Review) -> dict[str, object]:
    keys = {"advice": _advice(review.advice), "enum_advice": _advice(review.with_enums)}
    made = {"method": plain_name(review.method), "variables": review.variables} if review.method else {}
    return {**keys, "fixed_because": review.fixed_because, **made}


def _advice(advice: Advice | None) -> dict[str, object] | None:
    if advice is None:
        return None
    return {
        "order": [slot.name for slot in advice.order],
        "auto_layout": advice.use_auto_layout,
        "size": advice.size,
        "saves": advice.saves,
        "interop_contract": advice.is_interop_contract,
        "may_be_stored": advice.may_be_stored,
        "changes": [change_entry(each) for each in advice.changes],
    }


def change_entry(change: Redeclaration) -> dict[str, object]:
    return {
        "name": change.definition.name,
        "order": [slot.name for slot in change.order],
        "auto_layout": change.use_auto_layout,
        "underlying": change.underlying and change.underlying.keyword,
        "may_be_stored": change.may_be_stored,
        "parameters": change.parameters,
        "declaration": declaration(change),
    }
