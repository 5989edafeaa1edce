"""Words the verdicts of every platform as findings. Only together do they show which cure suits them all."""

from collections.abc import Hashable, Iterator, Mapping, Sequence

from msgspec.structs import replace

from layoutcalc.analysis.findings import Finding, about
from layoutcalc.interop.cures import cure
from layoutcalc.interop.cures.everywhere import unless_split
from layoutcalc.interop.rules.outcomes import Fault, Pair
from layoutcalc.interop.verdicts import ConstantVerdict, ImportVerdict, RecordVerdict
from layoutcalc.model.errors import MOST_SUGGESTIONS, did_you_mean
from layoutcalc.model.names import display_name
from layoutcalc.model.platforms import Platform
from layoutcalc.render.bindings import prototype, side_by_side
from layoutcalc.workflows.binding_scope import about_import
from layoutcalc.workflows.header_checks import HeaderCheck, constant_item

Subjects = Mapping[Platform, Pair]

_SAID_BY_THE_TWO_FIELDS = ("same_place", "same_kind", "same_width", "same_size")
_MOST_CURES = 50
"""For one struct. Each takes a look at all of its fields."""


def header_findings(checks: Sequence[HeaderCheck]) -> Iterator[Finding]:
    subjects: dict[Hashable, dict[Platform, Pair]] = {}
    values: dict[Hashable, dict[Platform, int]] = {}
    for check in checks:
        pairs = [*((it.imported, it.pair) for it in check.imports), *((_key(it), it.pair) for it in check.records)]
        for key, pair in pairs:
            if pair:
                subjects.setdefault(key, {})[check.platform] = pair
        for constant in check.constants:
            if constant.number:
                values.setdefault(constant_item(constant), {})[check.platform] = constant.number.value
    for check in checks:
        yield from check.findings
        for record in _without_repeats(check.records):
            yield from _of_record(check, record, {**subjects[_key(record)], check.platform: record.pair})
        for imported in (each for each in check.imports if each.faults):
            yield from _of_import(check.platform, imported, subjects[imported.imported])
        yield from _of_absent_imports(check, subjects)
        for constant in (each for each in check.constants if not each.agrees):
            yield _of_constant(check.platform, constant, values[constant_item(constant)])


def _without_repeats(verdicts: Sequence[RecordVerdict]) -> Iterator[RecordVerdict]:
    """A struct is compared once in each view that C has of it, and the views often share their faults."""
    seen: set[Hashable] = set()
    for verdict in verdicts:
        keys = {(_key(verdict), _field_message(each)): each for each in verdict.faults}
        yield replace(verdict, faults=[fault for key, fault in keys.items() if key not in seen])
        seen.update(keys)


def _key(verdict: RecordVerdict) -> Hashable:
    ours = verdict.pair.ours
    return ours.definition, ours.name, verdict.pair.theirs.record and verdict.pair.theirs.record.name


def _cure(fault: Fault, platform: Platform, subjects: Subjects) -> str:
    text = cure(fault, platform, subjects)
    return text and f"likely cure: {text}"


def _of_record(check: HeaderCheck, verdict: RecordVerdict, subjects: Subjects) -> Iterator[Finding]:
    ours, theirs = verdict.pair.ours, verdict.pair.theirs
    assert ours.layout
    for number, fault in enumerate(verdict.faults):
        field, member = fault.field, fault.member
        finding = about(
            check.result_of(ours.layout.type),
            "header",
            _field_message(fault),
            _cure(fault, check.platform, subjects) if number < _MOST_CURES else "",
            _how_paired(verdict) if fault is verdict.faults[-1] else "",
            field=field.name if field else member.name if member else None,
            expected=str(member) if member else "none" if field else str(theirs.size),
            actual=str(field) if field else "none" if member else str(ours.size),
        )
        first = verdict.faults[0].field or verdict.faults[0].member
        sides = side_by_side(ours, theirs, first.offset if first else 0) if fault is verdict.faults[-1] else ()
        yield replace(finding, rule=fault.rule, sides=tuple(sides))


def _field_message(fault: Fault) -> str:
    field, member = fault.field, fault.member
    if not (field and member):
        return fault.reason
    is_plain = fault.rule in _SAID_BY_THE_TWO_FIELDS and len(fault.pair.steps) <= 1
    both = f"`{field.name}` ({field}) diverges from C's `{member.name}` ({member})"
    return both if is_plain else f"{both}: {fault.reason}"


def _how_paired(verdict: RecordVerdict) -> str:
    ours, theirs, through = verdict.pair.ours, verdict.pair.theirs, verdict.through
    is_converted_elsewhere = ours.definition and ours.definition.module.runtime_marshalling and not ours.is_marshaled
    view = ", and sees its managed bytes, since it goes by pointer" if is_converted_elsewhere else ""
    return f"C takes it for {theirs.name}, through {through.entry_point}{view}" if through else ""


def _of_import(platform: Platform, verdict: ImportVerdict, subjects: Subjects) -> Iterator[Finding]:
    assert verdict.pair
    for fault in verdict.faults:
        in_c = f"in C: {prototype(verdict.pair.theirs)}" if fault is verdict.faults[-1] else ""
        finding = about_import(
            verdict.imported, platform, "header", fault.reason, _cure(fault, platform, subjects), in_c
        )
        ours, theirs = (fault.field, fault.member) if fault.field and fault.member else (None, None)
        yield replace(
            finding,
            rule=fault.rule,
            field=ours.name or None if ours else None,
            expected=theirs.type.name if theirs else prototype(verdict.pair.theirs),
            actual=ours.type.name if ours else prototype(verdict.pair.ours),
        )


def _of_absent_imports(check: HeaderCheck, subjects: Mapping[Hashable, Subjects]) -> Iterator[Finding]:
    absent = [each for each in check.imports if each.absent_because]
    for verdict in absent:
        hint = verdict.hint or "add the header that declares it, correct the name, or waive it"
        if elsewhere := dict.fromkeys(each.target.name for each in subjects.get(verdict.imported, ())):
            only = f"C has it only on {', '.join(elsewhere)}; say so with [SupportedOSPlatform], or waive it"
            hint = verdict.hint or only
        elif not verdict.hint and len(absent) <= MOST_SUGGESTIONS:
            hint = did_you_mean(verdict.imported.entry_point, check.header.text.own_names, hint)
        yield about_import(verdict.imported, check.platform, "undeclared", str(verdict.absent_because), hint)


def _of_constant(platform: Platform, verdict: ConstantVerdict, values: Mapping[Platform, int]) -> Finding:
    owner, constant, number = verdict.owner, verdict.constant, verdict.number
    assert number
    mend = unless_split(values, "it is", f"set it to {_number(number.value)}")
    ours, theirs = _number(constant.value), _number(number.value)
    return Finding(
        check="header",
        rule="same_value",
        subject=f"{owner.kind} {display_name(owner.name)}",
        message=f"`{constant.name}` is {ours}, but C's `{verdict.name_in_c}` is {theirs}",
        location=owner.origin.locate(constant.name),
        type=owner.name,
        item=constant_item(verdict),
        platform=platform,
        field=constant.name,
        expected=number.value,
        actual=constant.value,
        details=(f"likely cure: {mend}",),
    )


def _number(value: int) -> str:
    return f"{value} ({value:#x})" if value > 255 else str(value)
