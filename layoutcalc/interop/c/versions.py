"""Where a system struct ended in older versions. Only the text of its header tells."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import pairwise
from pathlib import Path

from layoutcalc.interop.foreign import Member

_SIZE = re.compile(r"cb|cbStruct|\w*(Size|Length)")
_NEEDS_A_VERSION = re.compile(r"\s*#\s*if.*(NTDDI_VERSION|_WIN32_WINNT|WINVER|_WIN32_IE|_HAS_\w+_FIELDS)")
_NAMED_SIZE = re.compile(r"#define \w*SIZE\w*\s+(FIELD_OFFSET|C[CD]SIZEOF_STRUCT)\s*\((\w+),\s*(\w+)\)")


def states_the_size(first: Member) -> bool:
    return _SIZE.fullmatch(first.name) is not None


def older_ends(tag: str, members: Sequence[tuple[Member, int]], header: Path) -> Iterator[int]:
    """Windows puts what a version added under an `#if`, or names the old size. Each member comes with its line."""
    lines, sizes = _read(header)
    stated = {(macro == "FIELD_OFFSET", member) for macro, struct, member in sizes if tag.endswith(struct)}
    for (last, its_line), (added, line) in pairwise(members):
        is_named = (False, last.name) in stated or (True, added.name) in stated
        if is_named or any(map(_NEEDS_A_VERSION.match, lines[its_line:line])):
            yield last.end


@lru_cache(maxsize=64)
def _read(header: Path) -> tuple[list[str], list[tuple[str, str, str]]]:
    text = header.read_text("latin-1") if header.is_file() else ""
    return text.split("\n"), _NAMED_SIZE.findall(text)
