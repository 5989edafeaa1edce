"""Finds the C function that each import calls, and decides which libraries the headers speak for."""

from collections.abc import Iterator, Mapping, Sequence

from layoutcalc.interop.c.header import Header
from layoutcalc.interop.c.platform_files import CORE_DLLS, is_system_library, windows_exports
from layoutcalc.interop.entry_points import (
    RULED_OUT,
    is_called,
    is_mangled,
    is_ordinal,
    library_key,
    spellings,
    undecorated,
)
from layoutcalc.interop.foreign import Function
from layoutcalc.interop.verdicts import ImportVerdict
from layoutcalc.model.methods import Import
from layoutcalc.model.platforms import Platform, Target


def names_to_probe(imported: Import, platform: Platform) -> list[str]:
    """macOS marks variants of a function with a suffix, as in `stat$INODE64`."""
    return [undecorated(each).partition("$")[0] for each in spellings(imported, platform)]


def find_functions(
    imports: Sequence[Import], header: Header, platform: Platform
) -> Iterator[tuple[Import, Function] | ImportVerdict]:
    """Each import with its function, or else its verdict."""
    yield from (ImportVerdict(each, skipped_because=RULED_OUT) for each in imports if not is_called(each, platform))
    found = {each: _function(each, header, platform) for each in imports if is_called(each, platform)}
    found |= dict.fromkeys(_chance_namesakes(found, platform.target))
    declared = {each: function for each, function in found.items() if function}
    mentioned = {library_key(each.library) for each in declared}
    # A library's own header brings in some of libc by the way. That makes it no account of all of libc.
    covered = {library_key(each.library) for each, function in declared.items() if not function.is_system} or mentioned
    for imported, function in found.items():
        library, name = library_key(imported.library), imported.entry_point
        if function:
            unreachable = _why_unreachable(imported, function, platform.target)
            unreachable = unreachable or _in_another_dll(imported, function, platform)
            yield ImportVerdict(imported, None, (), *unreachable) if unreachable else (imported, function)
        elif header.text.is_macro(name) and _windows_lacks(imported, platform):
            yield ImportVerdict(imported, None, (), *_why_undeclared(imported, header))
        elif library not in mentioned:
            yield ImportVerdict(imported, skipped_because=f"the headers declare nothing of {imported.library}")
        elif library not in covered:
            yield ImportVerdict(imported, skipped_because=f"the headers declare only a part of {imported.library}")
        elif is_ordinal(name) or is_mangled(name):
            yield ImportVerdict(imported, skipped_because="imported by an ordinal or a C++ symbol, not by a C name")
        elif name in header.unreadable:
            yield ImportVerdict(imported, skipped_because="overloaded in C++")
        elif _is_in_another_system_header(imported, platform):
            reason = f"{imported.library} has it, but the header that declares it was not given"
            yield ImportVerdict(imported, skipped_because=reason)
        else:
            yield ImportVerdict(imported, None, (), *_why_undeclared(imported, header))


def _chance_namesakes(found: Mapping[Import, Function | None], target: Target) -> Iterator[Import]:
    """Carbon has a `ShowWindow` too. The system's headers speak for no other library of which they declare little."""
    by_library: dict[str, list[Import]] = {}
    for imported in found:
        by_library.setdefault(library_key(imported.library), []).append(imported)
    for library, imports in by_library.items():
        functions = list(filter(None, map(found.get, imports)))
        is_little = 2 * len(functions) < len(imports) and all(each.is_system for each in functions)
        if functions and is_little and not is_system_library(library, target):
            yield from imports


def _function(imported: Import, header: Header, platform: Platform) -> Function | None:
    candidates = [header.functions[name] for name in names_to_probe(imported, platform) if name in header.functions]
    return min(candidates, key=lambda each: each.is_static, default=None)


def _is_in_another_system_header(imported: Import, platform: Platform) -> bool:
    """A DLL of Windows is spread over many headers, of which `windows.h` brings in only some."""
    return not windows_exports(library_key(imported.library), platform.target).isdisjoint(spellings(imported, platform))


def _windows_lacks(imported: Import, platform: Platform) -> bool:
    """Whether it names a DLL of Windows that does not export it, as 32-bit user32 does not `GetWindowLongPtr`."""
    is_listed = bool(windows_exports(library_key(imported.library), platform.target))
    return is_listed and not _is_in_another_system_header(imported, platform)


def _in_another_dll(imported: Import, function: Function, platform: Platform) -> tuple[str, str] | None:
    """Only the oldest DLLs' lists are whole enough to tell."""
    if not (function.is_system and library_key(imported.library) in CORE_DLLS and _windows_lacks(imported, platform)):
        return None
    owner = next((each for each in CORE_DLLS if function.name in windows_exports(each, platform.target)), None)
    return (f"{imported.library} does not export `{function.name}`", f"import it from {owner}.dll") if owner else None


def _why_unreachable(imported: Import, function: Function, target: Target) -> tuple[str, str] | None:
    if function.is_static and not function.is_system:  # the system's may have a twin that is exported
        return f"C's `{function.name}` is static, so no library exports it", "write it in C#, or export a wrapper"
    if is_mangled(function.symbol):
        return f"C++ exports `{function.name}` as `{function.symbol}`", 'declare it extern "C"'
    symbol = undecorated(function.symbol)
    if symbol not in (function.name, imported.entry_point) and _is_another_function(function, target):
        return f"C calls `{function.name}` by the symbol `{symbol}`", f"set EntryPoint to {symbol}"
    return None


def _is_another_function(renamed: Function, target: Target) -> bool:
    """A system keeps the plain symbol too, but with the types of the days when inodes and offsets had 32 bits."""
    return not renamed.is_system or "$INODE64" in renamed.symbol or (target.pointer == 4 and "64" in renamed.symbol)


def _why_undeclared(imported: Import, header: Header) -> tuple[str, str]:
    name, text = imported.entry_point, header.text
    if variants := [name + each for each in "WA" if name + each in text.names]:
        return f"the headers declare no `{name}`", f"set EntryPoint to {' or '.join(variants)}"
    if text.is_macro(name):
        expansion = (text.expansion(name) or "").strip()
        hint = f"set EntryPoint to {expansion}" if expansion.isidentifier() else "write it in C#, or export a wrapper"
        return f"C's `{name}` is a macro, so no library exports it", hint
    return f"the headers declare no `{name}`", ""
