"""Debug information leaves out prototypes and macros, so a few lines are added to the headers to bring them in."""

import re
from collections.abc import Iterator

from msgspec import Struct

from layoutcalc.interop.c.debug_info import unescape

FILE = "layoutcalc-probes"
_PREFIX = "layoutcalc_probe_"
_GLOBAL = re.compile(rf"^@\S*?{_PREFIX}(\d+)\S* = (.*)", re.MULTILINE)
_BODY = re.compile(_PREFIX + r"(\d+)_address.*\{\n((?:.*\n)*?)\}")
_SYMBOL = re.compile(r'@("[^"]*"|[\w.$]+)')
_STATIC = re.compile(r'^define internal [^@]*@("[^"]*"|[\w.$]+)', re.MULTILINE)
_MACH_O = re.compile(r'^target triple = "\w+-apple-', re.MULTILINE)
_POINTER_CLASS = 5
_INTEGER_CLASSES = (1, 2, 3, 4, _POINTER_CLASS)
"""What `__builtin_classify_type` gives for integers, characters, enums, booleans and pointers."""
_INSTANTIATE = """namespace layoutcalc {
template <class T> struct bare { typedef T type; };
template <class T> struct bare<T *> : bare<T> {};
template <class T> struct bare<T &> : bare<T> {};
template <class T> char measure(char (*)[sizeof(typename bare<T>::type)]);
template <class T> char measure(...);
template <class R, class... A> int instantiate(R (*)(A...)) {
  int all[] = {sizeof(measure<R>(0)), sizeof(measure<A>(0))...};
  return all[0];
}
inline int instantiate(...) { return 0; }
}
"""
"""A template that a prototype only mentions has no layout until something asks for its size."""


class Probe(Struct, frozen=True):
    name: str
    is_function: bool
    qualified: str
    """With its C++ namespace."""

    def source(self, number: int, is_cpp: bool) -> str:
        """One line, so that an error's line number says which probe caused it."""
        variable, name = f"{_PREFIX}{number}", self.qualified
        if not self.is_function:
            parts = f"(long long)({name}), ({name}) > 0, (long long)sizeof({name}), __builtin_classify_type({name})"
            return f"#line {number}\nlong long {variable}[] = {{{parts}}};\n"
        # An entry point is not subject to macros, such as the one that makes CreateFile into CreateFileA.
        hidden = f'#pragma push_macro("{self.name}")\n#undef {self.name}\n'
        line = f"__typeof__({name}) *{variable}; void *{variable}_address(void) {{ return (void *)&{name}; }}"
        line += f" int {variable}_types = layoutcalc::instantiate(&{name});" if is_cpp else ""
        return f'{hidden}#line {number}\n{line}\n#pragma pop_macro("{self.name}")\n'


def source(probes: dict[int, Probe], is_cpp: bool) -> str:
    lines = "".join(probe.source(number, is_cpp) for number, probe in probes.items())
    return f'{_INSTANTIATE if is_cpp and probes else ""}#line 1 "{FILE}"\n{lines}'


def variable(number: int) -> str:
    return f"{_PREFIX}{number}"


def integers(assembly: str) -> Iterator[tuple[int, int, int]]:
    """The number of each probe that found an integer, its value, and its size."""
    for number, initializer in _GLOBAL.findall(assembly):
        found = re.search(r"\[i64 (-?\d+), i64 (\d), i64 (\d+), i64 (\d+)\]", initializer)
        if found and int(found[4]) in _INTEGER_CLASSES:
            value, is_positive, size = map(int, found.groups()[:3])
            unsigned, top = value % (1 << 8 * size), 1 << 8 * size - 1
            is_signed = not is_positive or int(found[4]) == _POINTER_CLASS  # `(void *)-1` is -1 on every target
            yield int(number), (unsigned ^ top) - top if is_signed else unsigned, size


def symbols(assembly: str) -> dict[int, tuple[str, bool]]:
    """For each function that was probed, its symbol as `dlsym` takes it, and whether it is `static`."""
    literal_prefix = "\x01_" if _MACH_O.search(assembly) else "\x01"
    static = set(_STATIC.findall(assembly))
    found = ((int(number), _SYMBOL.search(body)) for number, body in _BODY.findall(assembly))
    return {at: (unescape(name[1]).removeprefix(literal_prefix), name[1] in static) for at, name in found if name}
