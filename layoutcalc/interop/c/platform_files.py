"""Tells the platform's own headers and libraries from the others that are installed among them."""

import re
from functools import lru_cache
from pathlib import Path

from layoutcalc.interop.c.clang import bundle
from layoutcalc.model.platforms import Target

_INSTALLED = re.compile(r"(?<!\.sdk)/usr/(?:local/)?include/(?:\w+-linux-\w+/)?([\w+-]+)")
_OF_LIBC_AND_THE_KERNEL = """
    aio alloca ar argp argz arpa asm asm-generic assert bits byteswap c++ clang complex cpio ctype dirent dlfcn elf
    endian envz err errno error execinfo fcntl features features-time64 fenv fmtmsg fnmatch fstab fts ftw getopt glob
    gnu gnu-versions grp gshadow iconv ifaddrs inttypes langinfo lastlog libgen libintl limits link linux locale malloc
    math mcheck memory mntent monetary mqueue net netdb netinet netpacket nl_types nss obstack paths poll printf
    pthread pty pwd regex resolv rpc sched scsi search semaphore setjmp shadow signal spawn stdbit stdc-predef stdint
    stdio stdio_ext stdlib string strings sys syscall sysexits syslog tar termio termios tgmath threads time ttyent
    uchar ucontext ulimit unistd utime utmp utmpx values wait wchar wctype wordexp
"""
_PLATFORM = frozenset(_OF_LIBC_AND_THE_KERNEL.split())
_SYSTEM_LIBRARY = re.compile(r"c|m|dl|rt|pthread|util|system(\.b)?|__internal|msvcrt|ucrtbase|api-ms-.*|\w+32")
CORE_DLLS = ("kernel32", "user32", "gdi32", "advapi32", "shell32", "ole32", "ws2_32")
LENDERS = frozenset(
    {"getenv", "strerror", "strsignal", "dlerror", "ctime", "asctime", "inet_ntoa", "setlocale", "getlogin", "ttyname"}
    | {"GetCommandLineA", "GetCommandLineW"}
)
"""The system's functions that lend the string which they return, though it is not `const`."""
_THIS_MACHINES = re.compile(r"/usr/include(/\w+-linux-\w+)?")


def is_installed_library(path: str) -> bool:
    """A compiler calls `/usr/include/sqlite3.h` a system header, but to a binding it is the library's own."""
    found = _INSTALLED.search(path)
    return found is not None and found[1] not in _PLATFORM


def is_this_machines_libc(path: str) -> bool:
    return path.startswith("/usr/include/") and not is_installed_library(path)


def holds_this_machines_libc(folder: Path) -> bool:
    return _THIS_MACHINES.fullmatch(folder.resolve().as_posix()) is not None


def is_system_library(key: str, target: Target) -> bool:
    return bool(_SYSTEM_LIBRARY.fullmatch(key) or windows_exports(key, target))


@lru_cache
def windows_exports(library: str, target: Target) -> frozenset[str]:
    """What a DLL of Windows exports, by the lists in the `headers` extra. Empty for any other library."""
    folder = bundle()
    if folder is None or not target.is_windows or not re.fullmatch(r"[\w-]+", library):
        return frozenset()
    places = ("lib32" if target.is_x86 else "lib64", "lib-common")
    found = next((each for it in places for each in (folder / "lib/libc/mingw" / it).glob(f"{library}.def*")), None)
    return frozenset(re.findall(r"\b[A-Za-z_]\w*", found.read_text("latin-1")) if found else ())
