"""A layout reduced to plain figures, and the differences between two of them. `diff` and baselines share these."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TypeVar

from msgspec import Struct

from layoutcalc.layout.calculator import passes_managed_bytes
from layoutcalc.model.layouts import Layout, Slot, TypeLayout
from layoutcalc.model.names import field_name
from layoutcalc.model.types import Kind

TypeKey = tuple[str, str]
"""A type's name and its assembly's."""
Old = TypeVar("Old")
New = TypeVar("New")

_FIGURES = ("kind", "size", "alignment", "heap_size", "native_size", "blittable", "runtime_marshalling")
_FIELD_FIGURES = ("type", "offset", "size", "native_offset", "native_size", "native_type")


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
    fields: tuple[FieldSnapshot, ...] = ()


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
        if twin:
            figures = (slot.size, native_offset, twin.size, _native_type(twin, managed))
            yield FieldSnapshot(name, slot.type_name, offset, *figures, is_detail)
        else:
            yield FieldSnapshot(name, slot.type_name, offset, slot.size, is_framework_detail=is_detail)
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
        return (
            marshal.kind
            if marshal
            else {"ansi": "LPStr", "unicode": "LPWStr", "auto": "LPTStr"}[owner.definition.charset]
        )
    return slot.form if slot.count is not None and slot.form != "struct" and marshal else None


def changes(old: Snapshot, new: Snapshot) -> list[Change]:
    if old == new:
        return []
    if old.loads != new.loads:
        return [Change(None, "loads", old.loads, new.loads)]
    found = [Change(None, what, getattr(old, what), getattr(new, what)) for what in _FIGURES]
    both_marshal = old.native_size is not None and new.native_size is not None
    before, after = _by_name(old.fields), _by_name(new.fields)
    for key, field in (after | before).items():
        parent = key.rpartition(".")[0]
        if key in before and key in after:
            found += _field_changes(before, after, key, both_marshal)
        elif not field.is_framework_detail and (parent in before) == (parent in after):
            description = f"{field.type}, {field.size} at offset {field.offset}"
            found.append(Change(field.name, "field", *((description, None) if key in before else (None, description))))
    return [change for change in found if change.old != change.new]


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
        if what.startswith("native") and (not both_marshal or old is None or new is None):
            continue
        is_nested_offset = what.endswith("offset") and parent in before and parent in after
        if is_nested_offset and new - old == (getattr(after[parent], what) or 0) - (getattr(before[parent], what) or 0):
            continue  # a nested field that only moves with its struct is no news
        yield Change(two.name, what, old, new)


def pair_up(old: Mapping[TypeKey, Old], new: Mapping[TypeKey, New]) -> Iterator[tuple[str, Old | None, New | None]]:
    """Matches types by name and assembly or, where that is not in doubt, by name alone."""
    left, right = _assemblies(key for key in old if key not in new), _assemblies(key for key in new if key not in old)
    moved = {name: homes[0] for name, homes in left.items() if len(homes) == len(right.get(name, ())) == 1}
    for (name, assembly), value in new.items():
        yield name, old.get((name, assembly)) or (old[name, moved[name]] if name in moved else None), value
    for name, homes in left.items():
        if name not in moved:
            yield from ((name, old[name, home], None) for home in homes)


def _assemblies(keys: Iterable[TypeKey]) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for name, assembly in keys:
        found.setdefault(name, []).append(assembly)
    return found


def key_of(result: TypeLayout) -> TypeKey:
    return result.name, result.definition.module.name


def describe(found: Sequence[Change]) -> list[str]:
    """A line for the type as a whole, then one for each field."""
    by_field: dict[str | None, list[str]] = {}
    for change in found:
        if change.what == "field":
            text = f"added ({change.new})" if change.new else f"removed (was {change.old})"
        elif change.what == "loads":
            text = "loads -> cannot load" if change.old else "cannot load -> loads"
        else:
            text = f"{change.what.replace('_', ' ')} {_shown(change.old)} -> {_shown(change.new)}"
        by_field.setdefault(change.field, []).append(text)
    return [(f"`{field}`: " if field else "") + ", ".join(texts) for field, texts in by_field.items()]


def _shown(value: object) -> str:
    return "none" if value is None else "yes" if value is True else "no" if value is False else str(value)
