"""Finds the C function that each import calls, and decides which libraries the headers speak for."""

from collections.abc import Iterator, Sequence

from layoutcalc.interop.c.header import Header
from layoutcalc.interop.entry_points import is_mangled, is_ordinal, library_key, spellings, undecorated
from layoutcalc.interop.foreign import Function
from layoutcalc.interop.verdicts import ImportVerdict
from layoutcalc.model.methods import Import
from layoutcalc.model.platforms import Platform


def names_to_probe(imported: Import, platform: Platform) -> list[str]:
    """macOS marks variants of a function with a suffix, as in `stat$INODE64`."""
    return [undecorated(each).partition("$")[0] for each in spellings(imported, platform)]


def find_functions(
    imports: Sequence[Import], header: Header, platform: Platform
) -> Iterator[tuple[Import, Function] | ImportVerdict]:
    """Each import with its function, or else its verdict."""
    found = {each: _function(each, header, platform) for each in imports}
    declared = {each: function for each, function in found.items() if function}
    mentioned = {library_key(each.library) for each in declared}
    # A library's own header brings in some of libc by the way. That makes it no account of all of libc.
    covered = {library_key(each.library) for each, function in declared.items() if not function.is_system} or mentioned
    for imported, function in found.items():
        library, name = library_key(imported.library), imported.entry_point
        if function:
            unreachable = _why_unreachable(function)
            yield ImportVerdict(imported, None, (), *unreachable) if unreachable else (imported, function)
        elif library not in mentioned:
            yield ImportVerdict(imported, skipped_because=f"the headers declare nothing of {imported.library}")
        elif library not in covered:
            yield ImportVerdict(imported, skipped_because=f"the headers declare only a part of {imported.library}")
        elif is_ordinal(name) or is_mangled(name):
            yield ImportVerdict(imported, skipped_because="imported by an ordinal or a C++ symbol, not by a C name")
        elif name in header.unreadable:
            yield ImportVerdict(imported, skipped_because="overloaded in C++")
        else:
            yield ImportVerdict(imported, None, (), *_why_undeclared(imported, header))


def _function(imported: Import, header: Header, platform: Platform) -> Function | None:
    candidates = [header.functions[name] for name in names_to_probe(imported, platform) if name in header.functions]
    return min(candidates, key=lambda each: each.is_static, default=None)


def _why_unreachable(function: Function) -> tuple[str, str] | None:
    if function.is_static and not function.is_system:  # the system's may have a twin that is exported
        return f"C's `{function.name}` is static, so no library exports it", "write it in C#, or export a wrapper"
    if is_mangled(function.symbol):
        return f"C++ exports `{function.name}` as `{function.symbol}`", 'declare it extern "C"'
    return None


def _why_undeclared(imported: Import, header: Header) -> tuple[str, str]:
    name, text = imported.entry_point, header.text
    if variants := [name + each for each in "WA" if name + each in text.names]:
        return f"the headers declare no `{name}`", f"set EntryPoint to {' or '.join(variants)}"
    if text.is_macro(name):
        expansion = (text.expansion(name) or "").strip()
        hint = f"set EntryPoint to {expansion}" if expansion.isidentifier() else "write it in C#, or export a wrapper"
        return f"C's `{name}` is a macro, so no library exports it", hint
    return f"the headers declare no `{name}`", ""
