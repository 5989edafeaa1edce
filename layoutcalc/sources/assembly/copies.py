"""Tells a copy of an assembly from another build of it."""

from layoutcalc.sources.assembly.reader import Assembly


def are_copies(one: Assembly, two: Assembly) -> bool:
    """The same file lays its types out alike only on the same runtime, and beside the same dependencies."""
    return one.image == two.image and one.home == two.home and _have_equal_dependencies(one, two, set())


def _have_equal_dependencies(one: Assembly, two: Assembly, seen: set[str]) -> bool:
    for name, _ in one.references:
        if name in seen:
            continue
        seen.add(name)
        first, second = one.beside(name), two.beside(name)
        if first is second:
            continue
        if not (first and second and first.image == second.image and _have_equal_dependencies(first, second, seen)):
            return False
    return True
