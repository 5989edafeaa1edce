"""The flags that give a compiler a target's own system headers, and never this machine's in their place."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from msgspec import Struct

from layoutcalc.interop.c.clang import Clang, bundle
from layoutcalc.interop.c.mingw import mingw_wrappers
from layoutcalc.model.platforms import Target, host_target

_GLIBC = ("generic-glibc", "any-linux-any")
_FOLDERS = {
    ("linux", "x64"): ("x86-linux-gnu", "x86-linux-any", *_GLIBC),
    ("linux", "arm64"): ("aarch64-linux-gnu", "aarch64-linux-any", *_GLIBC),
    ("linux", "arm"): ("arm-linux-gnu", "arm-linux-any", *_GLIBC),
    ("osx", "x64"): ("any-darwin-any",),
    ("osx", "arm64"): ("any-darwin-any",),
    ("win", "x64"): ("any-windows-any",),
    ("win", "x86"): ("any-windows-any",),
    ("win", "arm64"): ("any-windows-any",),
}
_OPTIONAL_FIELDS = (
    "CERT_CHAIN_PARA_HAS_EXTRA CERT_CHAIN_FIND_BY_ISSUER_PARA_HAS_EXTRA CERT_REVOCATION_PARA_HAS_EXTRA "
    "CRYPT_OID_INFO_HAS_EXTRA CRYPT_DECRYPT_MESSAGE_PARA_HAS_EXTRA CRYPT_VERIFY_MESSAGE_PARA_HAS_EXTRA "
    "CMSG_ENVELOPED_ENCODE_INFO_HAS_CMS CMSG_SIGNED_ENCODE_INFO_HAS_CMS CMSG_SIGNER_ENCODE_INFO_HAS_CMS "
    "CRYPT_SIGN_MESSAGE_PARA_HAS_CMS"
)
"""`wincrypt.h` declares its newest members only on request. Those structs state their size, so either length works."""
_DEFINES = {
    "linux": ("-D__GLIBC_MINOR__=36",),
    "osx": ("-mmacosx-version-min=13.0",),
    "win": ("-D__MSVCRT_VERSION__=0xE00", "-D__CRT__NO_INLINE", *(f"-D{it}_FIELDS" for it in _OPTIONAL_FIELDS.split())),
}
_LIBCXX_SETTINGS = (
    "ABI_VERSION=1 ABI_NAMESPACE=__1 HAS_THREADS=1 HAS_MONOTONIC_CLOCK HAS_TERMINAL HAS_MUSL_LIBC=0 HAS_FILESYSTEM=1 "
    "HAS_VENDOR_AVAILABILITY_ANNOTATIONS=0 HAS_RANDOM_DEVICE HAS_LOCALIZATION HAS_UNICODE HAS_WIDE_CHARACTERS "
    "DISABLE_VISIBILITY_ANNOTATIONS PSTL_BACKEND_SERIAL HARDENING_MODE=_LIBCPP_HARDENING_MODE_NONE "
    "ASSERTION_SEMANTIC_DEFAULT=_LIBCPP_ASSERTION_SEMANTIC_IGNORE"
)
_ALIKE_IN_EVERY_STANDARD_LIBRARY = re.compile(r"std::__1::(__)?(array|pair|complex|atomic|cxx_atomic)")
_FAST_INTEGERS = re.compile(r"u?int_fast(16|32)_t")
SET_BY_LIBC = re.compile(rb"\b(u?int_fast(?:16|32)_t|__WORDSIZE|__GLIBC__|PATH_MAX|NAME_MAX|MB_LEN_MAX)\b")
"""What the compiler's own `stdint.h` and `limits.h` give otherwise than a target's do, or not at all."""


class View(Struct):
    """One way to compile for a target."""

    clang: Clang
    flags: Sequence[str]
    is_of_this_machine: bool = False
    has_libc: bool = True
    standard_library_is_foreign: bool = False
    """The C++ library is not the one that the target's programs are built with."""
    is_mingw: bool = False

    def doubt(self, name: str) -> str | None:
        """Why a type of this name may be laid out otherwise in the library that ships."""
        if self.is_mingw and _FAST_INTEGERS.fullmatch(name):
            return f"MSVC and MinGW disagree on the size of {name}"
        is_standard = name.startswith("std::") and not _ALIKE_IN_EVERY_STANDARD_LIBRARY.match(name)
        if self.standard_library_is_foreign and is_standard:
            return f"the layout of {name.replace('__1::', '').partition('<')[0]} depends on the C++ library"
        return None


def views(clang: Clang, target: Target, has_sysroot: bool, is_cpp: bool) -> Iterator[View]:
    """The ways to try, in order. Those of the `headers` extra never displace one that gives the target's answer."""
    triple = f"--target={target.triple}"
    own = ["-isystem", str(clang.own_headers)] if clang.own_headers else []
    folder = bundle() if (target.system, target.processor) in _FOLDERS else None
    if has_sysroot or target is host_target():
        yield View(clang, [triple, *own], is_of_this_machine=not has_sysroot)
    if has_sysroot:
        return
    if target.is_windows or folder is None:
        yield View(clang, [triple, "-ffreestanding", "-nostdlibinc", *own], has_libc=False)
    if folder:
        yield from _bundled(folder, target, is_cpp)


def _bundled(folder: Path, target: Target, is_cpp: bool) -> Iterator[View]:
    library = folder / "lib"
    included = [library / "libcxx" / "include"] if is_cpp else []
    included += [
        library / "include",
        *(library / "libc/include" / each for each in _FOLDERS[target.system, target.processor]),
    ]
    flags = ["-nostdinc", *_DEFINES[target.system], *(word for each in included for word in ("-isystem", str(each)))]
    flags += [f"-D_LIBCPP_{each}" for each in _LIBCXX_SETTINGS.split()] if is_cpp else []
    zig, triple = Clang([str(folder / "zig"), "clang"]), f"--target={target.triple}"
    if not target.is_windows:
        yield View(zig, [triple, *flags], standard_library_is_foreign=target.system != "osx")
        return
    flags += ["-D_X86_=1"] if target.is_x86 else []
    wrappers, overlay = mingw_wrappers(tuple(each for each in included if each != library / "include"))
    flags += ["-ivfsoverlay", str(overlay)]
    yield View(zig, [triple, "-isystem", str(wrappers), *flags], standard_library_is_foreign=True, is_mingw=True)
    # For a header that only MinGW compiles, such as one that needs `unistd.h`.
    flags += ["-fms-extensions", *(["-mlong-double-64"] if target.processor != "arm64" else [])]
    as_mingw = triple.replace("-pc-windows-msvc", "-w64-windows-gnu")
    yield View(zig, [as_mingw, *flags], standard_library_is_foreign=True, is_mingw=True)
