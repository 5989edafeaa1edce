"""Builds a ctypes type from the declared fields, never from our offsets, and compares the two layouts."""

import ctypes
from typing import Any, Literal

from msgspec import Struct

from layoutcalc.model.layouts import Form, Layout, Slot, TypeLayout
from layoutcalc.model.names import field_name, short_name
from layoutcalc.model.platforms import Platform, host_target

CType = Any

SCALARS: dict[Form, str] = {
    "int8": "c_int8", "uint8": "c_uint8", "int16": "c_int16", "uint16": "c_uint16",
    "int32": "c_int32", "uint32": "c_uint32", "int64": "c_int64", "uint64": "c_uint64",
    "intptr": "c_ssize_t", "uintptr": "c_size_t", "pointer": "c_void_p", "float": "c_float", "double": "c_double",
    "bool8": "c_uint8", "bool16": "c_int16", "bool32": "c_int32", "char8": "c_char", "char16": "c_uint16",
    "currency": "c_int64", "date": "c_double",
}  # fmt: skip
"""Fixed widths, since `c_bool`, `c_long` and `c_wchar` are not .NET's types."""


class Verdict(Struct, frozen=True, omit_defaults=True):
    verdict: Literal["agrees", "differs", "not checkable"]
    reason: str = ""


class _Built(Struct):
    type: CType
    offsets: list[int]
    is_empty: bool = False


class _NotCheckable(Exception):
    pass


AGREES = Verdict("agrees")


class CtypesCheck:
    def __init__(self) -> None:
        self._built: dict[Layout, _Built | str] = {}
        self._aggregates: dict[object, tuple[CType, list[int]]] = {}
        self._forms: dict[Form | None, CType] = {form: getattr(ctypes, name) for form, name in SCALARS.items()}
        u16, u32, u64 = ctypes.c_uint16, ctypes.c_uint32, ctypes.c_uint64
        self._forms["decimal"] = self._aggregate(ctypes.Structure, (u32, u32, u64))[0]
        value = self._aggregate(ctypes.Union, (u64, ctypes.c_void_p * 2))[0]
        self._forms["variant"] = self._aggregate(ctypes.Structure, (u16 * 4, value))[0]

    def check(self, result: TypeLayout) -> Verdict:
        native, host = result.native, host_target()
        if not isinstance(native, Layout):
            return Verdict("not checkable", "there is no native form")
        if result.platform.target is not host:
            return Verdict("not checkable", f"ctypes speaks only for this machine{f' ({host.name})' if host else ''}")
        try:
            built = self._build(native, result.platform)
        except _NotCheckable as reason:
            return Verdict("not checkable", str(reason))
        for slot, offset in zip(native.fields, built.offsets, strict=True):
            if slot.offset != offset:
                return Verdict("differs", f"ctypes puts `{field_name(slot.name)}` at {offset}, not {slot.offset}")
        size = ctypes.sizeof(built.type)
        return AGREES if size == native.size else Verdict("differs", f"ctypes gives {size} bytes, not {native.size}")

    def _build(self, layout: Layout, platform: Platform) -> _Built:
        if layout not in self._built:
            try:
                self._built[layout] = self._declare(layout, platform)
            except _NotCheckable as reason:
                self._built[layout] = str(reason)
        built = self._built[layout]
        if isinstance(built, str):
            raise _NotCheckable(built)
        return built

    def _declare(self, layout: Layout, platform: Platform) -> _Built:
        definition = layout.definition
        _refuse_what_c_lacks(layout, platform)
        members = [self._member(slot, platform) for slot in layout.own_fields]
        if length := definition.buffer_length or definition.inline_array:
            elements = members[0] * length
            return _Built(self._aggregate(ctypes.Structure, (elements,), definition.pack)[0], [0])
        base = self._build(layout.base, platform) if layout.base else None
        inherited = [base.type] if base and not base.is_empty else []
        if definition.layout == "explicit":
            offsets = [slot.field.offset or 0 for slot in layout.fields]
            type = self._overlay(members, offsets, definition.pack)
        else:
            type, offsets = self._aggregate(ctypes.Structure, (*inherited, *members), definition.pack)
            offsets = base.offsets + offsets[1:] if base and inherited else offsets
        if definition.size and definition.layout != "auto":
            size = definition.size + sum(map(ctypes.sizeof, inherited))
            if size < ctypes.sizeof(type) or size % ctypes.alignment(type):
                raise _NotCheckable(f"C would round Size = {definition.size} of {short_name(layout.type)} up")
            type = self._aggregate(ctypes.Union, (type, ctypes.c_uint8 * size))[0]
        if ctypes.sizeof(type) == 0:
            return _Built(ctypes.c_uint8, offsets, is_empty=True)
        return _Built(type, offsets)

    def _member(self, slot: Slot, platform: Platform) -> CType:
        if slot.form == "variant" and not platform.runtime.marshals_unions_and_variants_like_c:
            raise _NotCheckable("Mono's VARIANT is not the one that C has")
        element = self._build(slot.inner, platform).type if slot.inner else self._forms[slot.form]
        marshal = slot.field.marshal
        return element * marshal.count if marshal and slot.count is not None and marshal.count is not None else element

    def _overlay(self, members: list[CType], offsets: list[int], pack: int) -> CType:
        """A union of the fields, each pushed along to its declared offset."""
        variants = []
        for member, offset in zip(members, offsets, strict=True):
            if offset:
                variants.append(self._aggregate(ctypes.Structure, (ctypes.c_uint8 * offset, member), 1)[0])
            variants.append(member)
        return self._aggregate(ctypes.Union, tuple(variants), pack)[0]

    def _aggregate(self, kind: type, members: tuple[CType, ...], pack: int = 0) -> tuple[CType, list[int]]:
        key = (kind, members, pack)
        if key not in self._aggregates:
            fields = [(f"m{index}", member) for index, member in enumerate(members)]
            packing = {"_pack_": pack, "_layout_": "ms"} if pack else {}
            made = type("Aggregate", (kind,), {**packing, "_fields_": fields})
            self._aggregates[key] = made, [getattr(made, name).offset for name, _ in fields]
        return self._aggregates[key]


def _refuse_what_c_lacks(layout: Layout, platform: Platform) -> None:
    definition, runtime = layout.definition, platform.runtime
    reason = None
    if definition.is_hardware_type:
        reason = "is a hardware type, which ctypes lacks"
    elif definition.buffer_length and not layout.blittable:
        reason = "is a fixed buffer of converted elements, which keeps its managed size"
    elif definition.inline_array and (definition.size or (definition.pack and not layout.blittable)):
        reason = "is an inline array with a Pack or Size, which runtimes treat in ways of their own"
    elif definition.layout == "explicit" and (
        definition.kind == "class" or not runtime.marshals_unions_and_variants_like_c
    ):
        reason = "has Explicit layout, which the runtime does not round as C does"
    elif layout.base and not runtime.inherits_sequential_alignment:
        reason = f"has a base class, which {runtime.title} does not align as C does"
    elif layout.base and layout.base.definition.layout == "explicit":
        reason = "has an Explicit base class"
    if reason:
        raise _NotCheckable(f"{'a field' if definition.buffer_length else short_name(layout.type)} {reason}")
