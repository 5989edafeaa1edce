"""Whether a compiler's target triple names the same machine as a target."""

import re

from layoutcalc.model.platforms import Target

_PROCESSORS = {
    "x64": r"x86_64h?",
    "x86": r"i[3-6]86",
    "arm64": r"aarch64|arm64e?",
    "arm": r"(arm|thumb)v\w+",
    "wasm": r"wasm32",
}
_SYSTEMS = {
    "win": r"windows-(msvc|gnu)[\d.]*",
    "linux": r"linux[\d.]*-(gnu|musl)(eabihf)?[\d.]*",
    "osx": r"(macosx?|darwin)[\d.]*",
    "browser": r"emscripten",
    "android": r"linux-android(eabi)?\d*",
    "ios": r"ios[\d.]*",
}


def is_for(triple: str, target: Target) -> bool:
    """The triple is as clang normalizes it, with a vendor."""
    return re.fullmatch(rf"({_PROCESSORS[target.processor]})-\w+-{_SYSTEMS[target.system]}", triple) is not None
