"""A layout reduced to plain figures, and the differences between two of them. `diff` and baselines share these."""

from collections.abc import Iterator, Mapping, Sequence

from msgspec import Struct
from msgspec.structs import replace

from layoutcalc.analysis.declarations import declaration_of
from layoutcalc.layout.calculator import passes_managed_bytes
from layoutcalc.model.layouts import Layout, Slot, TypeLayout
from layoutcalc.model.names import field_name, stable_name, without_conventions
from layoutcalc.model.platforms import Platform
from layoutcalc.model.types import OBJECT, STRING, Array, Kind, TypeDef

_FIGURES = ("kind", "size", "alignment", "heap_size", "native_size", "blittable", "runtime_marshalling")
_FIELD_FIGURES = ("type", "offset", "size", "native_offset", "native_size", "native_type")
_STRING_POINTERS = {"ansi": "LPStr", "unicode": "LPWStr", "auto": "LPTStr"}
_USUAL_POINTERS = ("FunctionPtr", "Interface", "SafeArray")


class FieldSnapshot(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """Nested fields have dotted names, and offsets that count from the outermost type."""

    name: str
    type: str
    offset: int
    size: int
    native_offset: int | None = None
    native_size: int | None = None
    native_type: str | None = None
    """Given where MarshalAs or CharSet chooses it."""
    marshal: str | None = None
    """What else the native field stands for: a kind of interface, the encoding of an array's strings, or the fields of
    a class or of array elements that are copied into its place.
    """
    is_framework_detail: bool = False


class Snapshot(Struct, frozen=True, omit_defaults=True):
    kind: Kind
    loads: bool = True
    size: int | None = None
    alignment: int | None = None
    """Of a struct. A class's says nothing."""
    heap_size: int | None = None
    """Of a class. A struct's box follows from its size."""
    native_size: int | None = None
    blittable: bool | None = None
    runtime_marshalling: bool = True
    """False where disabling it changes what C sees."""
    is_borrowed: bool = False
    """A closed generic that the input uses and does not declare."""
    fields: tuple[FieldSnapshot, ...] = ()
    declaration: tuple[str, ...] = ()
    """Of an open generic, which has no figures."""


class Change(Struct, frozen=True):
    field: str | None
    what: str
    old: object
    new: object


def snapshot(result: TypeLayout, framework_details: bool = False) -> Snapshot:
    managed, kind = result.managed, result.definition.kind
    if not isinstance(managed, Layout):
        return Snapshot(kind, loads=False)
    native = result.native if isinstance(result.native, Layout) else None
    return Snapshot(
        kind,
        size=managed.size,
        alignment=None if kind == "class" else managed.alignment,
        heap_size=managed.heap_size if kind == "class" else None,
        native_size=native.size if native else None,
        blittable=native.blittable if native else None,
        runtime_marshalling=not (native and not native.blittable and passes_managed_bytes(result)),
        fields=tuple(_fields(managed, native, "", 0, 0, framework_details)),
    )


def declared(generic: TypeDef, platform: Platform) -> Snapshot:
    return Snapshot(generic.kind, declaration=declaration_of(generic, platform))


def _fields(
    managed: Layout, native: Layout | None, prefix: str, origin: int, native_origin: int, framework_details: bool
) -> Iterator[FieldSnapshot]:
    is_detail = bool(prefix) and _is_plain_framework_type(managed)
    taken: dict[str, int] = {}
    for index, slot in enumerate(managed.fields):
        twin = native.fields[index] if native else None
        name = prefix + field_name(slot.name)
        taken[name] = taken.get(name, 0) + 1
        name += f"#{taken[name]}" if taken[name] > 1 else ""
        offset, native_offset = origin + slot.offset, native_origin + (twin.offset if twin else 0)
        type_name = stable_name(slot.type_name)
        if twin:
            figures = (slot.size, native_offset, twin.size, _native_type(twin, managed), _marshal(twin, managed, slot))
            yield FieldSnapshot(name, type_name, offset, *figures, is_detail)
        else:
            yield FieldSnapshot(name, type_name, offset, slot.size, is_framework_detail=is_detail)
        inner = slot.inner
        if inner and not inner.definition.buffer_length and (framework_details or not _is_plain_framework_type(inner)):
            yield from _fields(
                inner, twin.inner if twin else None, f"{name}.", offset, native_offset, framework_details
            )


def _is_plain_framework_type(layout: Layout) -> bool:
    return layout.definition.module.in_catalogue and not layout.arguments


def _native_type(slot: Slot, owner: Layout) -> str | None:
    """Changing a string's encoding moves nothing, and breaks the other side all the same."""
    marshal = slot.field.marshal
    if slot.type_name == "string" and slot.form == "pointer":
        return marshal.kind if marshal else _STRING_POINTERS[owner.definition.charset]
    return slot.form if slot.count is not None and slot.form != "struct" and marshal else None


def _copied(native: Layout) -> str:
    return "; ".join(
        f"{slot.type_name} {field_name(slot.name)} at {slot.offset}" + (f" ({more})" if more else "")
        for slot in native.fields
        for more in [_native_type(slot, native) or _marshal(slot, native)]
    )


def _marshal(slot: Slot, owner: Layout, managed: Slot | None = None) -> str | None:
    """An attribute that only spells out the default gives the same as none."""
    type, marshal = slot.type, slot.field.marshal
    if slot.inner and not (managed and managed.inner) and not _is_plain_framework_type(slot.inner):
        return _copied(slot.inner)
    if slot.form != "pointer" or type is STRING:
        return None
    kind = marshal.kind if marshal else None
    if isinstance(type, Array) and marshal and kind == "ByValArray":
        type, kind = type.element, marshal.element
    if type is STRING:
        return kind or _STRING_POINTERS[owner.definition.charset]
    if marshal and marshal.variant:
        return marshal.variant
    if type is OBJECT:
        return kind or "IUnknown"
    return None if kind in _USUAL_POINTERS else kind


def changes(old: Snapshot, new: Snapshot, with_marshaling: bool = True) -> list[Change]:
    """Without `with_marshaling`, `old` is one that never recorded a field's `marshal` or calling convention."""
    if old == new:
        return []
    if old.declaration != new.declaration:
        return [Change(None, "kind", old.kind, new.kind)] * (old.kind != new.kind) + _line_changes(old, new)
    if old.loads != new.loads:
        return [Change(None, "loads", old.loads, new.loads)]
    if not with_marshaling:
        new = replace(new, fields=tuple(replace(each, type=without_conventions(each.type)) for each in new.fields))
        old = replace(old, fields=tuple(replace(each, type=stable_name(each.type)) for each in old.fields))
    found = [Change(None, what, getattr(old, what), getattr(new, what)) for what in _FIGURES]
    both_marshal = old.native_size is not None and new.native_size is not None
    before, after = _by_name(old.fields), _by_name(new.fields)
    for key, field in (after | before).items():
        parent = key.rpartition(".")[0]
        if key in before and key in after:
            found += _field_changes(before, after, key, both_marshal)
            if with_marshaling and None not in (before[key].native_size, after[key].native_size):
                found.append(Change(after[key].name, "marshal", before[key].marshal, after[key].marshal))
        elif not field.is_framework_detail and (parent in before) == (parent in after):
            description = f"{field.type}, {field.size} at offset {field.offset}"
            found.append(Change(field.name, "field", *((description, None) if key in before else (None, description))))
    return [change for change in found if change.old != change.new]


def _line_changes(old: Snapshot, new: Snapshot) -> list[Change]:
    from difflib import SequenceMatcher

    before, after = old.declaration, new.declaration
    return [
        Change(None, "declaration", "; ".join(before[first:end]) or None, "; ".join(after[start:stop]) or None)
        for kind, first, end, start, stop in SequenceMatcher(None, before, after).get_opcodes()
        if kind != "equal"
    ]


def _by_name(fields: Sequence[FieldSnapshot]) -> dict[str, FieldSnapshot]:
    """Runtimes spell the same private field as `_x`, `m_x` or `x`."""
    return {
        (field.name.replace(".m_", ".").replace("._", ".") if field.is_framework_detail else field.name): field
        for field in fields
    }


def _field_changes(
    before: Mapping[str, FieldSnapshot], after: Mapping[str, FieldSnapshot], key: str, both_marshal: bool
) -> Iterator[Change]:
    one, two, parent = before[key], after[key], key.rpartition(".")[0]
    for what in _FIELD_FIGURES:
        old, new = getattr(one, what), getattr(two, what)
        if old == new:
            continue
        if what.startswith("native") and (not both_marshal or old is None or new is None):
            continue
        is_nested_offset = what.endswith("offset") and parent in before and parent in after
        if is_nested_offset and new - old == (getattr(after[parent], what) or 0) - (getattr(before[parent], what) or 0):
            continue  # a nested field that only moves with its struct is no news
        yield Change(two.name, what, old, new)


def describe(found: Sequence[Change]) -> list[str]:
    """A line for the type as a whole, then one for each field."""
    by_field: dict[str | None, list[str]] = {}
    for change in found:
        if change.what == "field":
            text = f"added ({change.new})" if change.new else f"removed (was {change.old})"
        elif change.what == "declaration":
            text = f"`{change.old}` -> `{change.new}`" if change.old and change.new else ""
            text = text or (f"`{change.new}` added" if change.new else f"`{change.old}` removed")
        elif change.what == "loads":
            text = "loads -> cannot load" if change.old else "cannot load -> loads"
        else:
            text = f"{change.what.replace('_', ' ')} {_shown(change.old)} -> {_shown(change.new)}"
        by_field.setdefault(change.field, []).append(text)
    return [(f"`{field}`: " if field else "") + ", ".join(texts) for field, texts in by_field.items()]


def _shown(value: object) -> str:
    return "none" if value is None else "yes" if value is True else "no" if value is False else str(value)
