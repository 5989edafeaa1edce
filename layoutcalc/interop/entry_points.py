"""How the runtime turns an import into a library and a symbol."""

import re

from layoutcalc.model.methods import Import
from layoutcalc.model.platforms import Platform

_FILE_SUFFIX = re.compile(r"(\.(dll|exe|drv)|\.so(\.\d+)*|(\.\d+)*\.dylib)$")
_DECORATED = re.compile(r"[_@]?(\w+)@@?\d+")
_MANGLED = re.compile(r"_Z[A-Z\d]|\?")
RULED_OUT = "its OSPlatform attributes rule the system out"


def is_called(imported: Import, platform: Platform) -> bool:
    return platform.target.system not in imported.never_on


def library_key(name: str) -> str:
    """Makes `z`, `libz.so.1`, `Z.dll` and `lib/libz.1.dylib` the same."""
    return _FILE_SUFFIX.sub("", re.split(r"[/\\]", name.lower())[-1]).removeprefix("lib")


def spellings(imported: Import, platform: Platform) -> list[str]:
    """The symbols that the runtime looks for, in its order. Only Mono adds A or W on other systems than Windows."""
    name = imported.entry_point
    is_probed = platform.target.is_windows or platform.runtime.engine == "mono"
    if imported.exact_spelling or imported.is_generated or not is_probed or is_ordinal(name):
        return [name]
    return [f"{name}W", name] if platform.charset_is_wide(imported.signature.charset) else [name, f"{name}A"]


def undecorated(symbol: str) -> str:
    """On x86, a stdcall `f` with 8 bytes of arguments is exported as `_f@8`."""
    found = _DECORATED.fullmatch(symbol)
    return found[1] if found else symbol


def is_ordinal(symbol: str) -> bool:
    return re.fullmatch(r"#\d+", symbol) is not None


def is_mangled(symbol: str) -> bool:
    return _MANGLED.match(symbol) is not None
