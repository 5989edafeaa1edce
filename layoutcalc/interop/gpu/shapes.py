"""Recognises the vectors and matrices of any engine, by the names and types of their fields."""

import re
from collections.abc import Sequence

from layoutcalc.interop.foreign import Member
from layoutcalc.interop.gpu.values import Value, matrix, number, value, vector
from layoutcalc.interop.names import loose_field

_COMPONENTS = ("xy", "xyz", "xyzw", "rgb", "rgba", "wxyz")
_PACKED_COLOURS = ("rgba", "bgra", "argb", "abgr")
_CONTENTS = ("value", "packedvalue", "bits", "rgba")
"""What a wrapper calls its one field, as Unity's `quaternion` and MonoGame's `Color` do."""
_CELL = re.compile(r"m(\d)(\d)")
_LINE = re.compile(r"(?:r|row|c|col|column)\d|[xyzw](?:axis)?|origin")


def recognised(type_name: str, members: Sequence[Member], size: int) -> Value | None:
    """The number, vector or matrix that a struct stands for, if it is no struct to a shader."""
    names, parts = [loose_field(each.name) for each in members], [value(each.type) for each in members]
    if not parts or sum(each.size for each in parts) != size:
        return None
    if len(parts) == 1:
        if type_name.lower() in ("half", "float16") and size == 2:
            return number("float", 2)
        return parts[0] if names[0] in _CONTENTS else None
    if len({each.innermost.name for each in parts}) > 1 or not parts[0].innermost.is_scalar:
        return None
    component = value(parts[0].innermost)
    if component.name == "uchar" and size == 4 and "".join(names) in _PACKED_COLOURS:
        return number("integer", 4, is_unsigned=True)
    if "".join(names) in _COMPONENTS and len("".join(names)) * component.size == size:
        return vector(component, size // component.size)
    return _matrix_of_cells(names, parts) or _matrix_of_vectors(names, parts)


def _matrix_of_cells(names: Sequence[str], parts: Sequence[Value]) -> Value | None:
    """`M11, M12, ...` or `m00, m10, ...`: the digit that changes first runs along a vector."""
    cells = [found.groups() for name in names if (found := _CELL.fullmatch(name))]
    if len(cells) < len(names) or parts[0].kind != "float":
        return None
    along = 0 if cells[0][0] != cells[1][0] else 1
    length, count = len({cell[along] for cell in cells}), len({cell[1 - along] for cell in cells})
    if length * count != len(cells) or not (2 <= length <= 4 and 2 <= count <= 4):
        return None
    return matrix(vector(parts[0], length), count, length * parts[0].size)


def _matrix_of_vectors(names: Sequence[str], parts: Sequence[Value]) -> Value | None:
    first = parts[0]
    are_alike = first.form == "vector" and first.innermost.kind == "float" and len({it.name for it in parts}) == 1
    if are_alike and len(parts) <= 4 and all(map(_LINE.fullmatch, names)):
        return matrix(first, len(parts), first.size)
    return None
