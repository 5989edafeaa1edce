"""Lets a header that was written for MSVC include MinGW's copies of the Windows headers."""

import atexit
import json
import shutil
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from tempfile import mkdtemp
from threading import Lock

_MACROS_WITHIN_MINGW = {
    "_MSC_VER": None,
    "__GNUC__": "4",
    "__GNUC_MINOR__": "9",
    "__MINGW32__": "1",
    # Microsoft's headers lack these, so a header that sees _MSC_VER may declare its own.
    **{name: f"__mingw_{name}" for name in ("mode_t", "pid_t", "ssize_t", "useconds_t")},
}
_ONE_AT_A_TIME = Lock()


def mingw_wrappers(folders: tuple[Path, ...]) -> tuple[Path, Path]:
    """A folder to search before MinGW's, and an overlay for clang's file system. Both last as long as the process.

    MinGW's headers need to see GCC, while the user's must see MSVC, which builds most DLLs and sets the ABI. So each
    of MinGW's gets a wrapper that changes the compiler's identity for just as long as it is being read. The overlay
    ignores letter case, as Windows does, so that `<Windows.h>` is found.
    """
    with _ONE_AT_A_TIME:
        return _written(folders)


@cache
def _written(folders: tuple[Path, ...]) -> tuple[Path, Path]:
    scratch = Path(mkdtemp(prefix="layoutcalc-"))
    atexit.register(shutil.rmtree, scratch, ignore_errors=True)
    wrappers, overlay = scratch / "wrappers", scratch / "overlay.json"
    (wrappers / "sys").mkdir(parents=True)
    enter = "".join(
        f'#pragma push_macro("{name}")\n#undef {name}\n' + (f"#define {name} {value}\n" if value else "")
        for name, value in _MACROS_WITHIN_MINGW.items()
    )
    leave = "".join(f'#pragma pop_macro("{name}")\n' for name in _MACROS_WITHIN_MINGW)
    names = {folder: list(_headers(folder)) for folder in folders}
    names[wrappers] = list(dict.fromkeys(name for each in names.values() for name in each))
    for name in names[wrappers]:
        (wrappers / name).write_text(f"{enter}#include_next <{name}>\n{leave}", encoding="utf-8")
    roots = [_listing(folder, each) for folder, each in names.items()]
    overlay.write_text(json.dumps({"version": 0, "case-sensitive": False, "roots": roots}, ensure_ascii=False), "utf-8")
    return wrappers, overlay


def _headers(folder: Path) -> Iterator[str]:
    for prefix in ("", "sys/"):
        yield from (prefix + each.name for each in (folder / prefix).glob("[!_]*") if each.is_file())


def _listing(folder: Path, names: Sequence[str]) -> dict[str, object]:
    files = [{"type": "file", "name": name, "external-contents": f"{folder}/{name}"} for name in names]
    return {"type": "directory", "name": str(folder), "contents": files}
