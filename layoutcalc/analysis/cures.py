"""Why a .NET field is not the C field that it stands for, and what would mend it."""

import re

from layoutcalc.analysis.bound_fields import Bound, element_of
from layoutcalc.crosscheck.c_compiler import CField
from layoutcalc.model.layouts import Layout
from layoutcalc.model.types import Array

_INTEGERS = {1: "byte", 2: "short", 4: "int", 8: "long"}
_FLOATS = {4: "float", 8: "double"}
_POINTER_WIDE = re.compile(r"s?size_t|u?intptr_t|ptrdiff_t")
_WCHAR = "wchar_t is 2 bytes on Windows and 4 on Linux and macOS, but a .NET char is at most 2"


def cure_for_field(ours: Bound, theirs: CField, record: CField | None) -> str:
    if ours.loses_elements:
        cure = "use fixed byte" if ours.form.startswith("bool") else "use fixed byte, or CharSet.Unicode"
        return f"only the first element of this fixed buffer is marshaled; {cure}"
    if theirs.kind == "bits":
        return "C's bit fields share their bytes; bind each run of them as one integer, and use masks"
    return unlike_in_kind(ours, theirs) or _unlike_in_size(ours, theirs) or _out_of_place(ours, theirs, record)


def unlike_in_kind(ours: Bound, theirs: CField) -> str | None:
    """None if the two hold the same sort of value, whatever their places and lengths."""
    element = element_of(theirs)
    if theirs.kind == "array" and ours.form == "pointer" and ours.count is None:
        return "C holds the array in place; use ByValTStr, ByValArray or a fixed buffer"
    if element.kind == "pointer":
        return _unlike_pointer(ours, theirs)
    if element.kind in ("struct", "union"):
        has_one_number = element.kind == "union" or len(element.members) == 1
        is_split_up = ours.is_float and ours.count is None and not has_one_number
        return f"C's {element.type} has several members; bind it as a struct" if is_split_up else None
    if ours.form == "struct":
        return None
    if ours.form in ("decimal", "variant"):
        return f"C's {element.type} is not a {ours.form.upper()}; hold its {element.size} bytes in a fixed buffer"
    we_hold_bytes = ours.count is not None and ours.width == 1 and ours.is_integers
    c_holds_bytes = theirs.kind == "array" and element.size == 1 and (ours.is_integers or ours.is_float)
    if ours.slot.size == theirs.size and (we_hold_bytes or c_holds_bytes):
        return None
    if ours.is_float != (element.kind == "float"):
        sort, names = ("a floating-point number", _FLOATS) if element.kind == "float" else ("an integer", _INTEGERS)
        return f"C has {sort} here; use {names.get(element.size, 'a fixed buffer of bytes')}"
    is_covered_whole = ours.count is None and ours.is_integers and ours.slot.size == theirs.size
    return None if ours.width == element.size or is_covered_whole else _unlike_in_width(ours, element)


def _unlike_pointer(ours: Bound, theirs: CField) -> str | None:
    pointer = element_of(theirs)
    if ours.form.startswith("char") and ours.count is not None:
        return "C holds a pointer here, not the characters; use a string without ByValTStr, or nint"
    if isinstance(ours.slot.type, Array) and ours.count is None and pointer.pointee:
        return ".NET passes such an array as a SAFEARRAY; use a pointer or nint"
    if ours.is_float or (ours.width != pointer.size and ours.slot.size != theirs.size):
        return "C holds a pointer here; use nint, or a pointer"
    if ours.character_width and pointer.pointee and ours.character_width != pointer.pointee:
        kinds = {1: "MarshalAs LPUTF8Str or LPStr", 2: "MarshalAs LPWStr"}
        cure = kinds.get(pointer.pointee, "nint, and convert from UTF-32")
        return f"this string has {ours.character_width}-byte characters, and C's have {pointer.pointee}; use {cure}"
    return None


def _unlike_in_width(ours: Bound, element: CField) -> str:
    integer, is_marshaled = _INTEGERS.get(element.size, "an integer of that size"), ours.owner.is_marshaled
    if ours.form.startswith("bool"):
        if element.size == 1:
            attribute = "ArraySubType = UnmanagedType.U1" if ours.count else "[MarshalAs(UnmanagedType.U1)]"
            return f"a .NET bool marshals as {ours.width} bytes and C's is 1; add {attribute}, or use byte"
        passing = "marshals as" if is_marshaled else "is passed, with runtime marshalling disabled, as"
        return f"this bool {passing} {ours.width} and C's {element.type} takes {element.size}; use {integer}"
    if "wchar_t" in element.aliases:
        cure = "uint, and convert from UTF-32" if element.size == 4 else "char with CharSet.Unicode"
        return f"{_WCHAR}; here, use {cure}"
    if ours.form.startswith("char"):
        charset = f", or CharSet.{'Unicode' if element.size == 2 else 'Ansi'}"
        has_charset = is_marshaled and not ours.is_buffer and element.size <= 2
        return f"C's characters take {element.size}, not {ours.width}; use {integer}{charset if has_charset else ''}"
    if any(map(_POINTER_WIDE.fullmatch, element.aliases)):
        return f"C's {element.type} is as wide as a pointer; use nint or nuint"
    is_fixed_width = any(re.search(r"\d\d", each) for each in element.aliases)
    if re.findall(r"long|double", element.aliases[-1]) == ["long"] and not is_fixed_width:
        cure = "an inline array of CLong or CULong" if ours.count else "CLong or CULong"
        return f"C's long is 8 bytes on 64-bit Linux and macOS, and 4 on Windows and 32-bit; use {cure}"
    return f"C's {element.type} takes {element.size}, not {ours.width}; use a type of that size"


def _unlike_in_size(ours: Bound, theirs: CField) -> str | None:
    element = element_of(theirs)
    if ours.slot.size == theirs.size:
        return None
    if theirs.kind == "array" and element.size:
        return f"C has {theirs.size // element.size} elements; give the field that length"
    return f"C's {theirs.type} takes {theirs.size} bytes; check that type's binding"


def _out_of_place(ours: Bound, theirs: CField, record: CField | None) -> str:
    alignment, pack, shift = ours.slot.alignment, ours.owner.definition.pack, theirs.offset - ours.offset
    if ours.owner.strategy == "explicit":
        return f"set its FieldOffset to {ours.slot.offset + shift}"
    others = [each for each in record.named_members() if each is not theirs] if record else []
    if any(each.offset == theirs.offset and each.size for each in others):
        return "these are members of a union in C; use Explicit layout, and give them one FieldOffset"
    if theirs.offset % alignment and 0 < -shift < alignment:
        return f"C packs this struct; set Pack = {theirs.offset & -theirs.offset}"
    if pack and ours.offset % alignment and 0 < shift < alignment:
        return f"C does not pack this struct so tightly; remove Pack = {pack}"
    if shift > 0 and not any(each.end > ours.offset and each.offset < theirs.offset for each in others):
        return f"C aligns it further than .NET can; use Explicit layout, or put {shift} bytes of padding before it"
    return "a field before it is missing, extra or out of order"


def cure_for_size(layout: Layout, record: CField) -> str:
    if 0 < layout.size - record.size < layout.alignment:
        return f"C packs this struct, so it has less padding at the end; set Pack = {record.size & -record.size}"
    if layout.size > record.size:
        return "remove the fields, or the Size, past C's end"
    loosen = f"remove Pack = {layout.definition.pack}, or " if layout.definition.pack else ""
    return f"{loosen}set Size = {record.size}"
