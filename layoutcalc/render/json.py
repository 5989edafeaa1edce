"""The JSON that commands print. Its keys are a public contract: docs/commands.md lists them."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TYPE_CHECKING, Any

import msgspec
from msgspec import Struct

from layoutcalc.crosscheck.ctypes_check import CtypesCheck
from layoutcalc.model.errors import Failure
from layoutcalc.model.layouts import Layout, Slot, TypeLayout
from layoutcalc.model.platforms import Platform
from layoutcalc.model.types import TypeRef
from layoutcalc.render.terminal import safe

if TYPE_CHECKING:
    from layoutcalc.render.detail import Packer, Reviewer, SuspendedSize

SCHEMA = 1

_BATCH = 64
_encode = msgspec.json.Encoder().encode


class _Field(Struct, omit_defaults=True, gc=False):
    name: str
    type: str
    offset: int
    size: int
    count: int | None = None
    fields: msgspec.Raw | None = None


def document(key: str, items: Iterable[object], **head: object) -> Iterator[bytes]:
    """`{"schema": 1, key: [...]}` in pieces, with an item on each line."""
    remaining = iter(items)
    return document_of_lines(key, iter(lambda: lines(islice(remaining, _BATCH)), b""), **head)


def document_of_lines(key: str, batches: Iterable[bytes], **head: object) -> Iterator[bytes]:
    """Takes what `lines` gives."""
    yield _encode({"schema": SCHEMA, **head, key: []})[:-2]
    for number, batch in enumerate(filter(None, batches)):
        yield from (b",\n" if number else b"\n", batch)
    yield b"\n]}\n"


def lines(items: Iterable[object]) -> bytes:
    return b",\n".join(map(_encode, items))


def platform_keys(platform: Platform) -> dict[str, Any]:
    return {"target": platform.target.name, "runtime": platform.runtime.name, "measured": platform.is_measured}


class TypeEntries:
    """The items of `show`."""

    def __init__(self, suspended_size: "SuspendedSize", review: "Reviewer | None", pack: "Packer | None") -> None:
        self._suspended_size, self._review, self._pack = suspended_size, review, pack
        self._ctypes = CtypesCheck()
        self._type_names: dict[TypeRef, str] = {}
        self._nested: dict[Layout, msgspec.Raw] = {}

    def lines(self, results: Iterable[TypeLayout]) -> bytes:
        return lines(map(self._entry, results))

    def _entry(self, result: TypeLayout) -> dict[str, Any]:
        managed, native, platform = result.managed, result.native, result.platform
        module = result.definition.module
        entry: dict[str, Any] = {
            "name": result.name,
            "assembly": module.name,
            "kind": result.definition.kind,
            **platform_keys(platform),
        }
        if not module.runtime_marshalling:
            entry["runtime_marshalling"] = False
        if isinstance(managed, Failure):
            entry["managed"] = _error(managed)
        else:
            entry["managed"] = {
                "size": managed.size,
                "alignment": managed.alignment,
                "heap_size": managed.heap_size,
                "padding": managed.padding,
                "layout": managed.strategy,
                "fields": self._fields(managed),
            }
        if isinstance(native, Failure):
            entry["native"] = _error(native)
        else:
            entry["native"] = {
                "size": native.size,
                "alignment": native.alignment,
                "padding": native.padding,
                "blittable": native.blittable,
                "not_blittable_because": native.not_blittable_because,
                "ctypes": self._ctypes.check(result),
                "fields": self._fields(native),
            }
        if suspended := self._suspended_size(result):
            entry["suspended_size"] = suspended
        if self._review:
            from layoutcalc.render.advice import review_keys

            entry |= review_keys(self._review(result))
        if self._pack and isinstance(managed, Layout):
            from layoutcalc.render import gpu

            entry["gpu"] = gpu.as_json(self._pack(result, managed))
        return entry

    def _fields(self, layout: Layout) -> list[_Field]:
        return [
            _Field(
                slot.field.name,
                self._type_names.get(slot.type) or self._type_name(slot),
                slot.offset,
                slot.size,
                slot.count,
                self._inner(slot) if slot.inner else None,
            )
            for slot in layout.fields
        ]

    def _type_name(self, slot: Slot) -> str:
        name = self._type_names[slot.type] = slot.type_name
        return name

    def _inner(self, slot: Slot) -> msgspec.Raw | None:
        nested = slot.nested
        if nested is None:
            return None
        if nested not in self._nested:
            self._nested[nested] = msgspec.Raw(_encode(self._fields(nested)))
        return self._nested[nested]


def _error(failure: Failure) -> dict[str, str]:
    error = {"error": safe(failure.reason), "cause": failure.kind}
    return error | {"hint": failure.hint} if failure.hint else error
