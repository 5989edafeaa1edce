"""Words each fault, with the padding or the order that cures it."""

from collections.abc import Sequence
from itertools import pairwise

from msgspec import Struct
from msgspec.structs import replace

from layoutcalc.interop.foreign import Member
from layoutcalc.interop.gpu.managed_view import ManagedView
from layoutcalc.interop.gpu.matching import Fault, Matcher
from layoutcalc.interop.gpu.packings import Packing, place
from layoutcalc.interop.gpu.values import Value, is_padding, value
from layoutcalc.layout.calculator import Calculator
from layoutcalc.model.layouts import Layout, round_up
from layoutcalc.model.names import field_name, some_of
from layoutcalc.model.types import Instance

_MOST_NAMES = 12


class Mismatch(Struct, frozen=True):
    field: str | None
    message: str
    cures: tuple[str, ...]
    expected: object
    actual: object


def mismatches(faults: Sequence[Fault], reader: str, packing: Packing | None, calculator: Calculator) -> list[Mismatch]:
    """`reader` is the packing's name or the shader's. A compiled shader has no packing, and its order is fixed."""
    resized = {each.path for each in faults if each.rule != "same_place"}
    resized |= {each.path.rsplit(".", cut)[0] for each in faults for cut in range(1, each.path.count(".") + 1)}
    displaced: dict[Value, list[Fault]] = {}
    for fault in faults:
        if fault.rule == "same_place":
            displaced.setdefault(fault.holder, []).append(fault)
    missing = {each.member for each in faults if each.rule == "nothing_missing"}
    moves = {fault: cure for each in displaced.values() for fault, cure in _moves(each, resized, missing).items()}
    found = []
    for fault in faults:
        cures = [moves.get(fault, "")] if fault.rule == "same_place" else [_retyping(fault)]
        if packing and fault.rule == "same_place" and fault is displaced[fault.holder][0]:
            cures += [_reordering(fault.holder, packing, calculator), _packed_vector(fault, packing)]
        message, expected, actual = _message(fault, reader)
        found.append(Mismatch(fault.path or None, message, tuple(filter(None, cures)), expected, actual))
    return found


def _message(fault: Fault, reader: str) -> tuple[str, object, object]:
    name, field, member = f"`{fault.path}`", fault.field, fault.member
    if member is None:
        what = f"an element of {name}" if fault.path else "it"
        size = fault.holder.size
        return f"{what} is {size} bytes, but {reader} puts them {fault.stride} apart", fault.stride, size
    theirs = member.type
    if field is None:
        return f"no field holds {name}, the {theirs.name} that {reader} reads at {member.offset}", theirs.name, "none"
    ours = field.type
    if fault.rule == "same_place":
        return f"{name} is at {field.offset}, but {reader} reads it at {member.offset}", member.offset, field.offset
    if fault.rule == "same_step":
        parts = "vectors" if value(theirs).form == "matrix" else "elements"
        message = f"the {parts} of {name} are {ours.step} bytes apart, but {reader} puts them {theirs.step} apart"
        return message, theirs.step, ours.step
    if fault.rule == "long_enough":
        return f"{name} has {ours.count} elements, but {reader} reads {theirs.count}", theirs.count, ours.count
    if value(ours.innermost).form == "bool":
        return f"{name} has 1 byte for a bool, but {reader} reads {theirs.innermost.size}", theirs.innermost.size, 1
    return f"{name} is {ours.name}, but {reader} reads {theirs.name}", theirs.name, ours.name


def _retyping(fault: Fault) -> str:
    field, member, holder = fault.field, fault.member, fault.holder
    if member is None:
        lack = fault.stride - holder.size
        where = f"give {holder.name} [StructLayout(..., Size = {fault.stride})]"
        return (
            f"{where}, or end it with padding" if lack > 0 else f"make {holder.name} {_counted(-lack, 'byte')} smaller"
        )
    if field is None:
        return f"declare it at offset {member.offset}, or give the field that is meant for it the same name"
    if value(field.type.innermost).form == "bool":
        return "use an int or uint that holds 0 or 1; MarshalAs does nothing to a raw copy"
    if fault.rule == "same_step":
        step, element = member.type.step, value(member.type.element)
        cure = f"use {_counted(member.type.count, 'element')} of {step} bytes, each with a {element.name} at its start"
        return cure + (", such as Vector4" if step == 16 and element.innermost.name == "float" else "")
    return f"declare it to match {member.type.name}"


def _moves(displaced: Sequence[Fault], resized: set[str], missing: set[Member | None]) -> dict[Fault, str]:
    """The padding that each field needs once those before it are cured. A field that only follows them needs none."""
    holder, by_field = displaced[0].holder, {each.field: each for each in displaced}
    assert holder.layout
    if holder.layout.strategy == "auto":
        return {displaced[0]: f"the runtime reorders {holder.name}; make it Sequential"}
    if holder.layout.strategy == "explicit":
        return {each: f"give it [FieldOffset({each.member.offset})]" for each in displaced if each.member}
    if any(one.field and two.field and one.field.offset > two.field.offset for one, two in pairwise(displaced)):
        return {displaced[0]: "declare the fields in the shader's order"}
    prefix = displaced[0].path.rpartition(".")[0]
    sizes = {each.name: each.size for each in displaced[0].block.members}
    absent = [each for each in displaced[0].block.members if each in missing]
    cures, end = {}, 0
    for field in holder.members:
        fault = by_field.get(field)
        if fault and fault.member:  # the members that have no field yet are declared first
            end = max([end, *(each.end for each in absent if end <= each.offset < fault.member.offset)])
        offset = round_up(end, min(field.alignment, holder.layout.definition.pack or field.alignment))
        if fault and fault.member:
            if fault.member.offset != offset:
                cures[fault] = _move(field, fault.member.offset, end)
            offset = fault.member.offset
        is_resized = f"{prefix}.{field.name}".removeprefix(".") in resized
        end = offset + (sizes.get(field.name, field.size) if is_resized else field.size)
    return cures


def _move(field: Member, wanted: int, end: int) -> str:
    """`end` is that of the fields before it."""
    if (gap := wanted - end) < 0:
        return f"the fields before `{field.name}` take too much room; remove any padding, or make them smaller"
    if gap == 0:
        return f"give the struct Pack = {wanted & -wanted}"
    filler = "float pad" if gap == 4 else f"fixed byte pad[{gap}]"
    return f"put {_counted(gap, 'byte')} of padding before `{field.name}`, as `{filler}`"


def _counted(number: int, noun: str) -> str:
    """An array as long as its buffer has no number."""
    return f"{number or ''} {noun}{'s' * (number != 1)}".lstrip()


def _reordering(holder: Value, packing: Packing, calculator: Calculator) -> str:
    """An order that needs no padding, if laying it out both ways proves that."""
    layout = holder.layout
    if layout is None or layout.strategy != "sequential":
        return ""
    order = _tight_order(place(holder, packing))
    fields = {field_name(each.name): each for each in layout.definition.fields}
    definition = replace(layout.definition, fields=tuple(fields[name] for name in order))
    tried = calculator.lay_out(Instance(definition, layout.arguments) if layout.arguments else definition).managed
    if not isinstance(tried, Layout):
        return ""
    ours = ManagedView(calculator.platform).of(tried)
    if any(Matcher().faults(ours, place(ours, packing))):
        return ""
    return f"or, here and in the shader, declare {some_of(order, _MOST_NAMES)}"


def _tight_order(placed: Value) -> list[str]:
    """By falling alignment, with a lone number after each vector of three."""
    members = [each for each in placed.members if not is_padding(each)]
    members.sort(key=lambda each: (-value(each.type).alignment, each.size % 16 != 0, -each.size))
    fillers = [each for each in reversed(members) if each.type.is_scalar and each.size == 4]
    order: dict[str, None] = {}
    for member in members:
        order[member.name] = None
        if member.size % 16 == 12 and fillers:
            order[fillers.pop().name] = None
    return list(order)


def _packed_vector(fault: Fault, packing: Packing) -> str:
    before = [each for each in fault.block.members if fault.member and each.end == fault.member.offset]
    if packing.vectors == "padded" and before and value(before[0].type).form == "vector" and before[0].type.count == 3:
        return 'if the shader has only packed_ vectors, its packing is "scalar"'
    return ""
