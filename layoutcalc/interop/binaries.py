"""Reads the symbols that an ELF, PE or Mach-O file exports. The parser of each is imported only when it is needed."""

import struct
from collections.abc import Callable, Iterator
from io import BytesIO
from pathlib import Path
from typing import Any

from msgspec import Struct

from layoutcalc.model.errors import InputError, Location, unreadable
from layoutcalc.sources.assembly.image import PE_PROCESSORS

_ELF_MACHINES = {"EM_X86_64": "x64", "EM_386": "x86", "EM_AARCH64": "arm64", "EM_ARM": "arm"}
_MACH_O_MACHINES = {0x1000007: "x64", 7: "x86", 0x100000C: "arm64", 12: "arm"}
_ANOTHER = "another processor"
_NOT_THE_DEFAULT_VERSION = 0x8000
_ELF_VARIABLES = ("STT_OBJECT", "STT_COMMON", "STT_TLS")
_MOST_PE_EXPORTS = 1 << 16
_PRIVATE_EXTERNAL = 0x10
_HOLDS_INSTRUCTIONS = 0x8000_0400


class Binary(Struct):
    """One processor's code. A Mach-O file may hold several."""

    systems: tuple[str, ...]
    processor: str
    symbols: dict[str, bool]
    """Whether each is code, and not a variable."""
    needed: list[str]
    """The libraries in which the loader would look next."""


def read_binaries(path: Path) -> list[Binary]:
    try:
        data = path.read_bytes()
    except OSError as error:
        raise unreadable(path, error) from None
    parse = next((each for magic, each in _PARSERS.items() if data.startswith(magic)), None)
    hint, place = "name a shared library: a .so, a native .dll or a .dylib", Location(str(path))
    if parse is None:
        raise InputError.of("is not an ELF, PE or Mach-O file", hint, place)
    try:
        binaries = list(parse(path, data))
    except Exception:  # the parsers raise whatever the damage leads to
        binaries = []
    if not binaries:
        raise InputError.of("is damaged, or is not a shared library", hint, place)
    return binaries


def _elf(path: Path, data: bytes) -> Iterator[Binary]:
    """By the dynamic segment, as the loader goes: sections may have been stripped."""
    from elftools.elf.elffile import ELFFile

    file: Any = ELFFile(BytesIO(data))
    for segment in file.iter_segments("PT_DYNAMIC"):
        count, (_, at) = segment.num_symbols(), segment.get_table_offset("DT_VERSYM")
        versions = struct.unpack_from(f"<{count}H", data, at) if at else (0 for _ in range(count))
        # Programs that were linked long ago still find a version that is not the default, but `dlsym` does not.
        current = (segment.get_symbol(it) for it, each in enumerate(versions) if not each & _NOT_THE_DEFAULT_VERSION)
        symbols = {each.name: each["st_info"]["type"] not in _ELF_VARIABLES for each in current if _is_exported(each)}
        needed = [each.needed for each in segment.iter_tags("DT_NEEDED")]
        yield Binary(("linux", "android"), _ELF_MACHINES.get(file["e_machine"], _ANOTHER), symbols, needed)


def _is_exported(symbol: Any) -> bool:
    is_visible = symbol["st_other"]["visibility"] in ("STV_DEFAULT", "STV_PROTECTED")
    return is_visible and symbol["st_shndx"] != "SHN_UNDEF" and symbol["st_info"]["bind"] != "STB_LOCAL"


def _pe(path: Path, data: bytes) -> Iterator[Binary]:
    import pefile

    file = pefile.PE(
        data=data, fast_load=True, max_symbol_exports=_MOST_PE_EXPORTS, max_repeated_symbol=_MOST_PE_EXPORTS
    )
    file.parse_data_directories([pefile.DIRECTORY_ENTRY["IMAGE_DIRECTORY_ENTRY_EXPORT"]])
    entries = file.DIRECTORY_ENTRY_EXPORT.symbols if hasattr(file, "DIRECTORY_ENTRY_EXPORT") else []
    symbols = {}
    for each in entries:
        section = file.get_section_by_rva(each.address)
        is_code = bool(each.forwarder or section is None or section.IMAGE_SCN_MEM_EXECUTE)
        symbols[f"#{each.ordinal}"] = is_code
        if each.name:
            symbols[each.name.decode()] = is_code
    yield Binary(("win",), PE_PROCESSORS.get(file.FILE_HEADER.Machine, _ANOTHER), symbols, [])


def _mach_o(path: Path, data: bytes) -> Iterator[Binary]:
    from macholib.MachO import MachO
    from macholib.SymbolTable import SymbolTable

    file = MachO(str(path), allow_unknown_load_commands=True)
    for part in file.headers:
        sections = (each for _, command, data in part.commands if hasattr(command, "nsects") for each in data)
        of_data = {number for number, each in enumerate(sections, 1) if not each.flags & _HOLDS_INSTRUCTIONS}
        defined = (each for each in SymbolTable(file, part).extdefsyms if not each[0].n_type & _PRIVATE_EXTERNAL)
        symbols = {name.decode().removeprefix("_"): each.n_sect not in of_data for each, name in defined}
        needed = [name for _, _, name in part.walkRelocatables()]
        yield Binary(("osx", "ios"), _MACH_O_MACHINES.get(int(part.header.cputype), _ANOTHER), symbols, needed)


_PARSERS: dict[bytes, Callable[[Path, bytes], Iterator[Binary]]] = {
    b"\x7fELF": _elf,
    b"MZ": _pe,
    **dict.fromkeys(map(bytes.fromhex, ("cffaedfe", "cefaedfe", "cafebabe", "cafebabf")), _mach_o),
}
