"""Cures that change the type of a field, a parameter or a result."""

import re
from collections.abc import Callable

from layoutcalc.interop.abi import is_one_vector
from layoutcalc.interop.cures.everywhere import Everywhere, no_single_declaration, unless_split
from layoutcalc.interop.foreign import Type, sole_scalar
from layoutcalc.interop.rules.outcomes import ELEMENT, POINTEE, RESULT, Fault, in_bytes
from layoutcalc.model.platforms import Platform

Cure = Callable[[Fault, Everywhere], str]

_INTEGERS = {
    1: ("sbyte", "byte"),
    2: ("short", "ushort"),
    4: ("int", "uint"),
    8: ("long", "ulong"),
    16: ("Int128", "UInt128"),
}
_FLOATS = {4: "float", 8: "double"}
_POINTER_WIDE = re.compile(r"s?size_t|u?intptr_t|ptrdiff_t|\w+_PTR")
_STRINGS = {1: "MarshalAs LPUTF8Str or LPStr", 2: "MarshalAs LPWStr", 4: "nint, and convert from UTF-32"}


def dotnet_number(everywhere: Everywhere) -> str | None:
    """The one .NET type that has C's kind and width on every platform."""
    numbers = {platform: sole_scalar(type) or type for platform, type in everywhere.types.items()}
    here, sizes = numbers[everywhere.platform], {each.size for each in numbers.values()}
    if len({each.kind == "float" for each in numbers.values()}) > 1:
        return None
    follows_pointer = all(each.size == platform.target.pointer for platform, each in numbers.items())
    if here.kind == "float":
        return _FLOATS.get(here.size) if len(sizes) == 1 else "NFloat" if follows_pointer else None
    is_unsigned = any("unsigned" in each or "Bool" in each or each == "bool" for each in here.aliases[-1:])
    is_named_so = here.kind == "pointer" or any(map(_POINTER_WIDE.fullmatch, here.aliases))
    follows_long = all(
        each.size == _long(platform) and platform.runtime.has_clong for platform, each in numbers.items()
    )
    if follows_pointer and (is_named_so or len(sizes) > 1) and not (follows_long and _is_plain_long(here)):
        return "nuint" if is_unsigned else "nint"
    if follows_long and (len(sizes) > 1 or _is_plain_long(here)):
        return "CULong" if is_unsigned else "CLong"
    return _INTEGERS[here.size][is_unsigned] if len(sizes) == 1 and here.size in _INTEGERS else None


def _long(platform: Platform) -> int:
    return 4 if platform.target.is_windows else platform.target.pointer


def _is_plain_long(type: Type) -> bool:
    """A typedef of it, such as DWORD, may be another type where `long` has another size."""
    return type.aliases in (("long",), ("unsigned long",))


def _number(fault: Fault, everywhere: Everywhere) -> str:
    ours, theirs, number = fault.pair.ours, fault.pair.theirs, dotnet_number(everywhere)
    if number is None:
        sizes = everywhere.facts(
            lambda each: in_bytes(each.size) + (" of floating point" if each.kind == "float" else "")
        )
        return unless_split(sizes, f"C's {theirs.name} is", f"hold its {in_bytes(theirs.size)} in a fixed buffer")
    if ours.role == "bool" and fault.rule == "same_width":
        return _boolean(fault, number)
    if ours.role == "char" and theirs.is_byte and not ours.is_marshaled:
        number = "byte"
    if ours.role == "char" and ours.is_marshaled and number in (*_INTEGERS[1], *_INTEGERS[2]):
        return (
            f"C's {theirs.name} takes {theirs.size}; use byte, or CharSet.Ansi"
            if theirs.size == 1
            else "use CharSet.Unicode"
        )
    if fault.rule == "same_kind":
        return f"{fault.reason.rpartition(': ')[2].removeprefix('behind the pointer, ')}; use {number}"
    if number in ("CLong", "CULong"):
        return f"C's long is 8 bytes on 64-bit Linux and macOS, and 4 on Windows and 32-bit; use {number}"
    if number in ("nint", "nuint"):
        return f"C's {theirs.name} is as wide as a pointer; use {number}"
    return f"C's {theirs.name} takes {theirs.size}, not {ours.size}; use {number}"


def _boolean(fault: Fault, number: str) -> str:
    ours, theirs, last = fault.pair.ours, fault.pair.theirs, fault.pair.steps[-1]
    if not ours.is_marshaled:
        return f"a bool that is not marshaled, as behind a pointer, is 1 byte, and C's is {theirs.size}; use {number}"
    if number not in (*_INTEGERS[1], *_INTEGERS[4]):
        return f"this bool marshals as {in_bytes(ours.size)} and C's {theirs.name} takes {theirs.size}; use {number}"
    kind = "UnmanagedType.U1" if theirs.size == 1 else "UnmanagedType.Bool"
    attribute = {ELEMENT: f"ArraySubType = {kind}", RESULT: f"[return: MarshalAs({kind})]"}.get(str(last))
    cure = f"add {attribute or f'[MarshalAs({kind})]'}, or use {'byte' if theirs.size == 1 else number}"
    return f"this bool marshals as {in_bytes(ours.size)} and C's is {theirs.size}; {cure}"


def _characters(fault: Fault, everywhere: Everywhere) -> str:
    theirs, widths = fault.pair.theirs, everywhere.facts(lambda each: each.size)
    if theirs.kind != "integer" or theirs.size not in _STRINGS:
        return "use nint, or a pointer to what C has"
    if len(set(widths.values())) == 1:
        is_converted = fault.pair.ours.is_marshaled
        return f"use {_STRINGS[theirs.size] if is_converted else f'a pointer to {_INTEGERS[theirs.size][1]}'}"
    if all(width == (2 if platform.charset_is_wide("auto") else 1) for platform, width in widths.items()):
        return "use CharSet.Auto"
    facts = everywhere.facts(lambda each: in_bytes(each.size))
    return no_single_declaration(facts, f"C's {theirs.name} is", "use nint, and convert the text on each")


def _size(fault: Fault, everywhere: Everywhere) -> str:
    ours, theirs = fault.pair.ours, fault.pair.theirs
    if theirs.kind == "array" and ours.kind == "array":
        lengths = everywhere.facts(lambda each: each.size // (each.innermost.size or 1))
        return unless_split(
            lengths, "its length is", f"C has {lengths[everywhere.platform]} elements; give the field that length"
        )
    if theirs.is_scalar:
        return _number(fault, everywhere)
    if ours.record and theirs.record and not ours.role:
        return f"mend {ours.name} first"
    if ours.is_scalar and POINTEE in fault.pair.steps[-1:]:
        return f"C reads or writes a whole {theirs.name}; bind it as a struct"
    return _numbers(fault, everywhere)


def _numbers(fault: Fault, everywhere: Everywhere) -> str:
    theirs = fault.pair.theirs
    if theirs.kind == "array":
        return f"C has {theirs.name}; use a fixed buffer or an inline array of those"
    if theirs.is_scalar:
        return f"use {dotnet_number(everywhere) or 'a number of that kind'}"
    return f"C's {theirs.name} has several members; bind it as a struct with the same ones"


def _passing(fault: Fault, everywhere: Everywhere) -> str:
    ours, theirs = fault.pair.ours, fault.pair.theirs
    if theirs.kind == "pointer":
        return (
            "use nint, or a pointer"
            if fault.pair.use != "sent"
            else "pass it with `ref`, `in` or `out`, or as a pointer"
        )
    if theirs.is_scalar:
        return f"use {dotnet_number(everywhere) or 'a number'}, by value"
    return "make it a struct" if ours.role == "reference" and " " not in ours.name else "pass the struct by value"


def _in_place(fault: Fault, everywhere: Everywhere) -> str:
    if fault.pair.theirs.kind == "array":
        return "C holds the array in place; use ByValTStr, ByValArray or a fixed buffer"
    if fault.pair.theirs.kind == "record":
        return "C holds the struct in place; make the field that struct, not a pointer"
    if fault.pair.ours.kind == "record":
        return "a struct or a class is copied into place; use a pointer or nint"
    return "C holds a pointer here, not the elements; use a string without ByValTStr, a pointer or nint"


def _result(fault: Fault, everywhere: Everywhere) -> str:
    theirs = fault.pair.theirs
    if theirs.kind == "void":
        return "return void"
    return f"return {(sole_scalar(theirs) and dotnet_number(everywhere)) or 'the struct'}"


def _count(fault: Fault, everywhere: Everywhere) -> str:
    def spelled(function: Type) -> str:
        parameters = function.signature.parameters if function.signature else ()
        return f"({', '.join(each.type.name for each in parameters)})"

    counts = everywhere.facts(lambda each: len(each.signature.parameters) if each.signature else 0)
    return unless_split(counts, "the number of parameters is", f"C takes {spelled(fault.pair.theirs)}")


def _convention(fault: Fault, everywhere: Everywhere) -> str:
    ours, theirs = fault.pair.ours, fault.pair.theirs.signature
    assert ours.signature and theirs
    name = {"cdecl": "Cdecl", "stdcall": "StdCall", "thiscall": "ThisCall"}.get(theirs.convention)
    if name is None:
        return f".NET has no {theirs.convention}; call it through a wrapper in C"
    if ours.signature.convention == "managed":
        on_x86 = (it.signature for each, it in everywhere.types.items() if each.target.is_x86)
        return f"use delegate* unmanaged[{(next(on_x86, None) or theirs).convention.title()}]"
    if not fault.pair.steps:
        return f"set CallingConvention.{name} or, on a LibraryImport, UnmanagedCallConv with CallConv{name.title()}"
    return (
        f"add [UnmanagedFunctionPointer(CallingConvention.{name})]"
        if ours.definition
        else f"use unmanaged[{name.title()}]"
    )


def _depth(fault: Fault, everywhere: Everywhere) -> str:
    if fault.pair.theirs.kind == "pointer":
        return "add a level: `out nint`, or a pointer to a pointer"
    return f"take a level away: pass the {fault.pair.ours.name} itself"


def _lent(fault: Fault, everywhere: Everywhere) -> str:
    if fault.pair.ours.role == "string":
        return "take it as nint, and copy it with Marshal.PtrToStringUTF8 or PtrToStringUni"
    return "take it as a pointer or nint, and copy what it leads to"


def _registers(fault: Fault, everywhere: Everywhere) -> str:
    if is_one_vector(fault.pair.theirs):
        return ".NET cannot pass a hardware vector by value; export a wrapper that takes a pointer, and import that"
    return "declare it as C does: a struct for a struct, and floats for floats"


def _always(cure: str) -> Cure:
    return lambda fault, everywhere: cure


CURES: dict[str, Cure] = {
    "can_be_marshaled": lambda fault, _: fault.pair.ours.failure.hint if fault.pair.ours.failure else "",
    "whole_buffer": _always(
        "only the first element of this fixed buffer is marshaled; use fixed byte, or fixed ushort for wide text"
    ),
    "has_a_value": _result,
    "held_in_place": _in_place,
    "by_value_or_pointer": _passing,
    "same_kind": _number,
    "same_width": _number,
    "same_size": _size,
    "same_numbers": _numbers,
    "same_order": _always("declare a struct with the fields in C's order, and convert"),
    "same_registers": _registers,
    "trivial_in_calls": _always("export a wrapper that uses a pointer or a plain struct, and import that"),
    "room_for_the_array": _always("pass an array, a pointer, or a struct of that size"),
    "lent_memory": _lent,
    "lent_string_field": _always("make the string nint, and copy it with Marshal.PtrToStringUTF8 or PtrToStringUni"),
    "function_or_data": _always("use a delegate or a function pointer for a function, and only for one"),
    "safe_array": _always(".NET passes such an array as a SAFEARRAY; use a pointer or nint"),
    "same_depth": _depth,
    "character_width": _characters,
    "same_count": _count,
    "same_convention": _convention,
    "variadic_call": _always("export a wrapper with fixed parameters from C, and import that"),
}
