"""Finds the metadata tokens in a method's body (ECMA-335 II.25.4 and III.1.2). Nothing is run."""

import re
import struct
from collections.abc import Iterable

from layoutcalc.sources.assembly.image import PeFile

_TINY, _FAT = 2, 3
_SWITCH = b"\x45"
_WITH_TOKEN = rb"[\x27-\x29\x6f-\x71\x73-\x75\x79\x7b-\x81\x8c\x8d\x8f\xa3-\xa5\xc2\xc6\xd0]|\xfe[\x06\x07\x15\x16\x1c]"
_WITH_OTHER_OPERAND = (
    rb"[\x0e-\x13\x1f\x2b-\x37\xde].",
    rb"[\x20\x22\x38-\x44\x72\xdd].{4}",
    rb"[\x21\x23].{8}",
    rb"\xfe[\x09-\x0e]..",
    rb"\xfe[\x12\x19].",
    rb"\xfe[^\x06\x07\x15\x16\x1c]",
)
_WITHOUT_OPERANDS = (
    rb"[^\x0e-\x13\x1f-\x23\x27-\x29\x2b-\x45\x6f-\x75\x79\x7b-\x81\x8c\x8d\x8f\xa3-\xa5\xc2\xc6\xd0\xdd\xde\xfe]*+"
)
_UP_TO_A_TOKEN = re.compile(
    rb"%s(?:(?:%s)%s)*+(?:(?:%s)(.{4})|%s(.{4}))"
    % (_WITHOUT_OPERANDS, b"|".join(_WITH_OTHER_OPERAND), _WITHOUT_OPERANDS, _WITH_TOKEN, _SWITCH),
    re.DOTALL,
)
_ONLY_A_CALL = re.compile(rb"\x02\x28.{4}\x00*\x2a", re.DOTALL)
"""ldarg.0, call, any nops of a debug build, ret."""

Body = tuple[int, bytes]
"""The token of a method's locals, or 0, and its instructions."""


def only_calls_base(file: PeFile, address: int) -> bool:
    """Whether a constructor is as the compiler writes an empty one."""
    at = file.offset(address)
    return file.data[at] & 3 == _TINY and _ONLY_A_CALL.match(file.data, at + 1) is not None


def body_at(file: PeFile, address: int) -> Body:
    data, at = file.data, file.offset(address)
    if data[at] & 3 == _TINY:
        return 0, data[at + 1 : at + 1 + (data[at] >> 2)]
    if data[at] & 3 != _FAT:
        raise ValueError("a method's header is malformed")
    flags, size, local_variables = struct.unpack_from("<H2xII", data, at)
    at += 4 * (flags >> 12)
    return local_variables, data[at : at + size]


def tokens_in(bodies: Iterable[Body]) -> set[int]:
    """Those of their locals, and those that their instructions name."""
    tokens = set()
    for local_variables, code in bodies:
        tokens.add(local_variables)
        at = 0
        while found := _UP_TO_A_TOKEN.match(code, at):
            at = found.end()
            if token := found[1]:
                tokens.add(int.from_bytes(token, "little"))
            else:
                at += 4 * int.from_bytes(found[2], "little")
    return tokens
