"""Compiles headers for a target, and gathers what they declare."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from layoutcalc.interop.c import probes
from layoutcalc.interop.c.clang import INSTALL_EXTRA, Diagnostic, Output, bundle, find_clang
from layoutcalc.interop.c.debug_info import DebugInfo
from layoutcalc.interop.c.header import Header
from layoutcalc.interop.c.platform_files import LENDERS, holds_this_machines_libc, is_this_machines_libc
from layoutcalc.interop.c.preprocessed import Preprocessed
from layoutcalc.interop.c.probes import Probe
from layoutcalc.interop.c.system_headers import SET_BY_LIBC, View, views
from layoutcalc.interop.c.triples import is_for
from layoutcalc.interop.foreign import Function, Number, Signature, Type
from layoutcalc.model.c_setup import CSetup, is_system_header
from layoutcalc.model.errors import InputError, Location
from layoutcalc.model.platforms import Target, host_target

_CPP_SUFFIXES = (".hpp", ".hh", ".hxx", ".h++")
_ONLY_IN_CPP = re.compile(r"unknown type name '(class|namespace|template|using)'|'\w+' file not found")
_QUIET = ("-w", "-fno-caret-diagnostics", "-fno-color-diagnostics", "-fno-spell-checking", "-ferror-limit=0")
_DEBUG_INFO = ("-S", "-emit-llvm", "-O0", "-g", "-fstandalone-debug", "-fno-eliminate-unused-debug-types")


class Wanted(Struct):
    """Each name costs a probe, and `windows.h` has tens of thousands."""

    functions: Collection[str] = ()
    choose_constants: Callable[[Mapping[str, bool]], Iterable[str]] = lambda offered: ()
    """Picks from the names that may be numbers, given whether each is a system header's."""


class _Refusal(Exception):
    def __init__(self, error: Diagnostic, view: View, needs_libc: bool = False) -> None:
        self.error, self.view = error, view
        self.lacks_a_file = needs_libc or error.message.endswith("file not found")


def read_headers(setup: CSetup, target: Target, wanted: Wanted, note_file: Callable[[Path], None]) -> Header:
    """`note_file` is told of every file that the compiler reads, even where it then fails."""
    for header in setup.headers:
        if not (is_system_header(header) or header.is_file()):
            hint = "give the path of a C header or, for one of the system's, write it as '<windows.h>'"
            raise InputError.of("is not a file", hint, Location(str(header)))
    clang = find_clang(setup.compiler)
    has_sysroot = any("sysroot" in flag for flag in setup.flags)
    refusals: dict[bool, list[_Refusal]] = {}
    for is_cpp in _languages(setup):
        for view in views(clang, target, has_sysroot, is_cpp):
            try:
                return _Compilation(setup, target, view, is_cpp).read(wanted, note_file)
            except _Refusal as refusal:
                refusals.setdefault(is_cpp, []).append(refusal)
                if view.is_of_this_machine and not refusal.lacks_a_file:
                    break
    raise _error(_most_telling(refusals), setup, target)


def _languages(setup: CSetup) -> list[bool]:
    """Whether to read as C++. A `.h` file may be either."""
    stated = re.search(r"(?:^| )-(?:x ?|std=(?:gnu|c))(c?\+\+)?", " ".join(setup.flags))
    if stated:
        return [bool(stated[1])]
    return [True] if any(each.suffix.lower().rstrip(">") in _CPP_SUFFIXES for each in setup.headers) else [False, True]


def _most_telling(refusals: Mapping[bool, list[_Refusal]]) -> _Refusal:
    """That of the first view that had the system's headers, in the language that suits the headers."""
    as_c, *as_cpp = (next((each for each in tried if not each.lacks_a_file), tried[-1]) for tried in refusals.values())
    return as_cpp[0] if as_cpp and _ONLY_IN_CPP.search(as_c.error.message) else as_c


def _error(refusal: _Refusal, setup: CSetup, target: Target) -> InputError:
    hint = "pass what it needs with -I, -D or --cflag"
    if "byte order mark" in refusal.error.message:
        hint = "save it as UTF-8"
    elif not refusal.view.has_libc:
        extra = "" if bundle() else f"{INSTALL_EXTRA}, or "
        hint += f"; for the system headers of {target.name}, {extra}use --cflag=--sysroot=FOLDER"
    place = refusal.error.location
    if place is None or place.file.startswith("<"):
        place = Location(str(setup.headers[0]))
    elif Path(place.file).is_relative_to(Path.cwd()):
        place = Location(str(Path(place.file).relative_to(Path.cwd())), place.line)
    return InputError.of(f"does not compile for {target.name}: {refusal.error.message}", hint, place)


def _with_lengths(signature: Signature, lengths: Mapping[int, int]) -> Signature:
    parameters = [
        replace(each, type=replace(each.type, count=lengths[at])) if at in lengths else each
        for at, each in enumerate(signature.parameters)
    ]
    return replace(signature, parameters=parameters)


def _lent(string: Type) -> Type:
    characters = string.pointee
    return replace(string, follow=lambda: replace(characters, is_const=True)) if characters else string


class _Compilation:
    """One attempt, with one set of system headers and in one language."""

    def __init__(self, setup: CSetup, target: Target, view: View, is_cpp: bool) -> None:
        self._target, self._view, self._is_cpp = target, view, is_cpp
        self._flags = [*_QUIET, "-xc++" if is_cpp else "-xc", *(["-std=gnu++17"] if is_cpp else []), *view.flags]
        for folder in setup.include_dirs:
            # A library's headers may lie among this machine's libc, which must not hide the target's.
            comes_last = holds_this_machines_libc(folder) and not view.is_of_this_machine
            self._flags += ["-idirafter" if comes_last else "-I", str(folder.absolute())]
        self._flags += [*(f"-D{each}" for each in setup.defines), *setup.flags]
        names = (each.as_posix() if is_system_header(each) else f'"{each.absolute()}"' for each in setup.headers)
        self._includes = "".join(f"#include {name}\n" for name in names)

    def read(self, wanted: Wanted, note_file: Callable[[Path], None]) -> Header:
        output = self._run("-E", "-dD")
        text = Preprocessed(output.text)
        for path in text.files:
            note_file(Path(path))
        if output.failed:
            raise _Refusal(output.errors[0], self._view)
        self._refuse_other_libc(text)
        offered = dict(text.constants())
        asked = dict(enumerate(self._probes(text, wanted.functions, wanted.choose_constants(offered)), start=1))
        assembly, errors = self._compile(asked)
        self._refuse_other_machine(assembly)
        debug_info = DebugInfo(assembly, self._target.pointer, text.is_system_file, self._view.doubt)
        header = Header(debug_info, text)
        header.unreadable = {each.name: why for each, why in errors.items() if "overloaded" in why}
        for number, value, size in probes.integers(assembly):
            header.macros[asked[number].name] = Number(value, size, offered[asked[number].name])
        variables = debug_info.variables()
        for number, (symbol, is_static) in probes.symbols(assembly).items():
            name, pointee = asked[number].name, debug_info.type(variables[probes.variable(number)]).pointee
            if pointee and pointee.signature:
                signature = _with_lengths(pointee.signature, text.array_parameters.get(name, {}))
                is_system = name not in text.own_names
                signature.result = _lent(signature.result) if is_system and name in LENDERS else signature.result
                header.functions[name] = Function(name, signature, symbol, is_static, is_system)
        return header

    def _run(self, *flags: str, source: str = "") -> Output:
        arguments = [*self._flags, *flags, "-o", "-", "-"]
        return self._view.clang.run(arguments, self._includes + source, self._view.is_of_this_machine)

    def _probes(self, text: Preprocessed, functions: Collection[str], constants: Iterable[str]) -> Iterator[Probe]:
        """Functions come first, since a macro that is no expression may make nonsense of the lines after it."""
        qualified = self._qualified_names() if self._is_cpp else {}
        yield from (Probe(name, True, qualified.get(name, name)) for name in functions if name in text.names)
        for name in dict.fromkeys(constants):
            yield Probe(name, False, name if text.is_macro(name) else qualified.get(name, name))

    def _qualified_names(self) -> dict[str, str]:
        """The least nested declaration of each name."""
        listed = re.findall(r"^[\w:]+$", self._run("-fsyntax-only", "-Xclang", "-ast-list").text, re.MULTILINE)
        own = sorted((each for each in listed if not each.startswith("std::")), key=lambda each: -each.count("::"))
        return {each.rpartition("::")[2]: each for each in own}

    def _compile(self, asked: Mapping[int, Probe]) -> tuple[str, dict[Probe, str]]:
        """Drops the probes that do not compile, until the rest do."""
        left, dropped = dict(asked), {}
        while (output := self._run(*_DEBUG_INFO, source=probes.source(left, self._is_cpp))).failed:
            before = len(left)
            for error in output.errors:
                place = error.location
                if place is None or place.file != probes.FILE:
                    if before == len(left):
                        raise _Refusal(error, self._view)
                elif place.line in left:
                    dropped[left.pop(place.line)] = error.message
            if before == len(left):
                raise _Refusal(Diagnostic(None, output.errors[0].message), self._view)
        return output.text, dropped

    def _refuse_other_libc(self, text: Preprocessed) -> None:
        view = self._view
        for path, is_system in text.files.items():
            if is_this_machines_libc(path) and self._target is not host_target():
                raise _Refusal(Diagnostic(None, f"it reaches this machine's C library, at {path}"), view)
            if not (view.has_libc or is_system) and (found := SET_BY_LIBC.search(Path(path).read_bytes())):
                message = f"`{found[1].decode()}` depends on the target's C library"
                raise _Refusal(Diagnostic(Location(path), message), view, needs_libc=True)

    def _refuse_other_machine(self, assembly: str) -> None:
        triple = re.search(r'^target triple = "(.*)"', assembly, re.MULTILINE)
        if not (triple and is_for(triple[1], self._target)):
            machine = triple[1] if triple else "nothing"
            hint = "leave out --cflag=--target and -m32; layoutcalc's own --target picks the machine"
            raise InputError.of(f"the flags make the compiler build for {machine}, not for {self._target.name}", hint)
