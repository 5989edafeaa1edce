"""The symbols that a shipped ELF, PE or Mach-O file exports."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from msgspec import Struct

from layoutcalc.interop.entry_points import spellings, undecorated
from layoutcalc.model.errors import InputError, Location, unreadable
from layoutcalc.model.methods import Import
from layoutcalc.model.platforms import Platform, Target

_PROCESSORS = {
    "X86_64": "x64",
    "AMD64": "x64",
    "I386": "x86",
    "X86": "x86",
    "AARCH64": "arm64",
    "ARM64": "arm64",
    "ARM": "arm",
}
_VISIBLE = ("DEFAULT", "PROTECTED")


class Exports(Struct):
    """Those of one processor's code. A Mach-O file may hold several."""

    path: Path
    systems: tuple[str, ...]
    processor: str
    symbols: set[str]

    def is_for(self, target: Target) -> bool:
        return target.system in self.systems and target.processor == self.processor

    def has(self, imported: Import, platform: Platform) -> bool:
        """On x86 the runtime also tries `_name@N` for a stdcall import."""
        names = spellings(imported, platform)
        if not self.symbols.isdisjoint(names):
            return True
        is_stdcall = platform.target.is_x86 and imported.signature.convention in ("unmanaged", "stdcall")
        return is_stdcall and any(each[:1] == "_" and undecorated(each) in names for each in self.symbols)


def read_exports(path: Path, note_file: Callable[[Path], None]) -> list[Exports]:
    """The loader also searches a library's dependencies, so those that ship beside it count as its own."""
    found = []
    for exports, needed in _slices(path):
        seen = {path.name}
        while needed:
            beside = path.with_name(needed.pop())
            if beside.name not in seen and beside.is_file():
                seen.add(beside.name)
                note_file(beside)
                for more, its_needs in (each for each in _slices(beside) if each[0].processor == exports.processor):
                    exports.symbols |= more.symbols
                    needed += its_needs
        found.append(exports)
    return found


def _slices(path: Path) -> Iterator[tuple[Exports, list[str]]]:
    """Each with the file names of the libraries that the loader would search next."""
    import lief

    lief.logging.disable()
    try:
        data = path.read_bytes()
    except OSError as error:
        raise unreadable(path, error) from None
    binary: Any = lief.parse(data) if data else None
    if isinstance(binary, lief.ELF.Binary):
        yield _elf(path, binary), list(map(str, binary.libraries))
    elif isinstance(binary, lief.PE.Binary):
        yield _pe(path, binary), []
    elif isinstance(binary, lief.MachO.Binary):
        for each in lief.MachO.parse(data) or ():
            yield _mach_o(path, each), [Path(str(library.name)).name for library in each.libraries]
    else:
        hint = "name a shared library: a .so, a native .dll or a .dylib"
        raise InputError.of("is not an ELF, PE or Mach-O file", hint, Location(str(path)))


def _elf(path: Path, binary: Any) -> Exports:
    defined = (each for each in binary.dynamic_symbols if each.shndx and each.binding.name != "LOCAL")
    symbols = {str(each.name) for each in defined if each.visibility.name in _VISIBLE}
    return Exports(path, ("linux", "android"), _processor(binary.header.machine_type), symbols)


def _pe(path: Path, binary: Any) -> Exports:
    entries = list(binary.get_export().entries) if binary.has_exports else []
    symbols = {*(str(each.name) for each in entries), *(f"#{each.ordinal}" for each in entries)}
    return Exports(path, ("win",), _processor(binary.header.machine), symbols)


def _mach_o(path: Path, binary: Any) -> Exports:
    symbols = {str(each.name).removeprefix("_") for each in binary.exported_symbols}
    return Exports(path, ("osx", "ios"), _processor(binary.header.cpu_type), symbols)


def _processor(machine: Any) -> str:
    name = str(getattr(machine, "name", machine))
    return _PROCESSORS.get(name, name.lower())
