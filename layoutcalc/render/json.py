"""The JSON that commands print. Its keys are a public contract: docs/commands.md lists them."""

from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from itertools import islice
from operator import attrgetter
from typing import TYPE_CHECKING, Any

import msgspec
from msgspec import UNSET, Struct
from msgspec.structs import replace

from layoutcalc.crosscheck.ctypes_check import CtypesCheck
from layoutcalc.model.errors import Failure
from layoutcalc.model.layouts import Layout, TypeLayout
from layoutcalc.model.platforms import Platform
from layoutcalc.model.types import TypeRef
from layoutcalc.render.terminal import safe

if TYPE_CHECKING:
    from layoutcalc.render.detail import Packer, Reviewer, SuspendedSize

SCHEMA = 1

_BATCH = 64
_KEPT = 4096
_encode = msgspec.json.Encoder().encode


class _Field(Struct, omit_defaults=True, gc=False):
    name: str
    type: str
    offset: int
    size: int
    count: int | None = None
    fields: msgspec.Raw | None = None


class _Managed(Struct, gc=False):
    size: int
    alignment: int
    heap_size: int | None
    padding: int
    layout: str
    fields: list[_Field]


class _Type(Struct, omit_defaults=True, gc=False):
    name: str
    assembly: str
    kind: str
    target: str
    runtime: str
    measured: bool
    runtime_marshalling: bool = True
    managed: object = None
    native: object = None
    suspended_size: int | None = None
    advice: object = UNSET
    enum_advice: object = UNSET
    fixed_because: object = UNSET
    method: object = UNSET
    variables: object = UNSET
    gpu: object = UNSET


def document(key: str, items: Iterable[object], **head: object) -> Iterator[bytes]:
    """`{"schema": 1, key: [...]}` in pieces, with an item on each line."""
    remaining = iter(items)
    return document_of_lines(key, iter(lambda: lines(islice(remaining, _BATCH)), b""), **head)


def document_of_lines(key: str, batches: Iterable[bytes], **head: object) -> Iterator[bytes]:
    """Takes what `lines` gives. Nothing comes before the first batch is ready."""
    opening = _encode({"schema": SCHEMA, **head, key: []})[:-2]
    for batch in filter(None, batches):
        yield from (opening + b"\n" if opening else b",\n", batch)
        opening = b""
    yield opening + b"\n]}\n"


def lines(items: Iterable[object]) -> bytes:
    return b",\n".join(map(_encode, items))


def platform_keys(platform: Platform) -> dict[str, Any]:
    return dict(zip(("target", "runtime", "measured"), platform.place))


class TypeEntries:
    """The items of `show`."""

    def __init__(self, suspended_size: "SuspendedSize", review: "Reviewer | None", pack: "Packer | None") -> None:
        self._suspended_size, self._review, self._pack = suspended_size, review, pack
        self._ctypes = CtypesCheck()
        self._type_names: dict[TypeRef, str] = {}
        self._where = cache(attrgetter("place"))
        self._error = lru_cache(_KEPT)(_error)
        self._inherited = lru_cache(_KEPT)(self._fields)
        self._nested = lru_cache(_KEPT)(lambda layout: msgspec.Raw(_encode(self._fields(layout))))

    def lines(self, results: Iterable[TypeLayout]) -> bytes:
        return lines(map(self._entry, results))

    def _entry(self, result: TypeLayout) -> object:
        definition, managed, native = result.definition, result.managed, result.native
        target, runtime, is_measured = self._where(result.platform)
        entry = _Type(
            result.name,
            definition.module.name,
            definition.kind,
            target,
            runtime,
            is_measured,
            definition.module.runtime_marshalling,
            self._managed(managed) if isinstance(managed, Layout) else self._error(managed),
            self._error(native) if isinstance(native, Failure) else self._native(native, result),
            self._suspended_size(result),
        )
        if self._review:
            from layoutcalc.render.advice import review_keys

            entry = replace(entry, **review_keys(self._review(result)))
        if self._pack and isinstance(managed, Layout):
            from layoutcalc.render import gpu

            entry.gpu = gpu.as_json(self._pack(result, managed))
        return entry

    def _managed(self, layout: Layout) -> _Managed:
        fields = self._fields(layout)
        return _Managed(layout.size, layout.alignment, layout.heap_size, layout.padding, layout.strategy, fields)

    def _native(self, layout: Layout, result: TypeLayout) -> dict[str, object]:
        return {
            "size": layout.size,
            "alignment": layout.alignment,
            "padding": layout.padding,
            "blittable": layout.blittable,
            "not_blittable_because": layout.not_blittable_because,
            "ctypes": self._ctypes.check(result),
            "fields": self._fields(layout),
        }

    def _fields(self, layout: Layout) -> list[_Field]:
        fields = self._inherited(layout.base).copy() if layout.base else []
        for slot in layout.own_fields:
            type_name = self._type_names.get(slot.type)
            if type_name is None:
                type_name = self._type_names[slot.type] = slot.type_name
            field = _Field(slot.field.name, type_name, slot.offset, slot.size, slot.count)
            if slot.inner and (nested := slot.nested):
                field.fields = self._nested(nested)
            fields.append(field)
        return fields


def _error(failure: Failure) -> msgspec.Raw:
    error = {"error": safe(failure.reason), "cause": failure.kind}
    return msgspec.Raw(_encode(error | {"hint": failure.hint} if failure.hint else error))
