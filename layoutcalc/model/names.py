"""Names of types and fields as C# shows them."""

import re
from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import repeat

from layoutcalc.model.types import (
    NULLABLE,
    TUPLE_ITEMS,
    Array,
    ByRef,
    FunctionPointer,
    Instance,
    Link,
    Parameter,
    Pointer,
    Primitive,
    TypeDef,
    TypeRef,
)

_ARITY = re.compile(r"`(\d{1,4})(?=[.+]|$)")
_ARGUMENTS = re.compile(r"(?<=\w)<[^<>]*>")
_COMPILER_FIELD = re.compile(r"<([^<>]+)>(?:k__BackingField|i__Field|P)")
_FILE_LOCAL = re.compile(r"<([^<>]*)(?<!_g)>F[0-9A-F]*__")
"""How a `file` type's name starts, unless a source generator wrote it. The digits are a hash of the file's path."""
_COMPILER_MADE = re.compile(r"(?:^|[+.<( ])<|@")
_EMBEDDED = {"Microsoft.CodeAnalysis.EmbeddedAttribute"} | {
    f"System.Runtime.CompilerServices.{name}Attribute"
    for name in (
        "ExtensionMarker", "IsByRefLike", "IsReadOnly", "IsUnmanaged", "NativeInteger", "Nullable", "NullableContext",
        "NullablePublicOnly", "ParamCollection", "RefSafetyRules", "RequiresLocation", "ScopedRef",
    )
}  # fmt: skip
"""The compiler adds these to an assembly whose framework lacks them, as its code comes to need them."""
_NAMES_KEPT = 8192

Namer = Callable[[Link | TypeDef, Sequence[str]], str]


def field_name(name: str) -> str:
    """`Count` for `<Count>k__BackingField`."""
    made = name[:1] == "<" and _COMPILER_FIELD.fullmatch(name)
    return made[1] if made else name


def is_compiler_made(name: str) -> bool:
    """Closures, state machines and the like, whose names change from one build to the next."""
    if "<" not in name:
        return "@" in name or name in _EMBEDDED
    return _COMPILER_MADE.search(_FILE_LOCAL.sub("", name)) is not None


def is_file_local(name: str) -> bool:
    return _FILE_LOCAL.search(name) is not None


def stable_name(name: str) -> str:
    """A metadata name, less what depends on the machine that built it."""
    return _FILE_LOCAL.sub(r"<\1>F__", name) if is_file_local(name) else name


def simple_name(name: str) -> str:
    return name.replace("+", ".").rpartition(".")[2]


def without_arity(name: str) -> str:
    return _ARITY.sub("", name)


def without_arguments(name: str) -> str:
    """`Dictionary.Entry` for `Dictionary<int, List<long>>.Entry`."""
    while (shorter := _ARGUMENTS.sub("", name)) != name:
        name = shorter
    return name


def with_arguments(name: str, arguments: Sequence[str]) -> str:
    """Puts generic arguments where a metadata name counts them: Dictionary`2+Entry gives Dictionary<K, V>+Entry."""
    if not arguments:
        return name
    template, arity = _template(name)
    return template.format(*arguments) if arity == len(arguments) else f"{without_arity(name)}<{', '.join(arguments)}>"


@lru_cache(maxsize=_NAMES_KEPT)
def _template(name: str) -> tuple[str, int]:
    """With a `{}` for each argument, and how many those are."""
    escaped = name.replace("{", "{{").replace("}", "}}")
    template = _ARITY.sub(lambda mark: f"<{', '.join(['{}'] * int(mark[1]))}>", escaped)
    return template, sum(map(int, _ARITY.findall(name)))


def without_namespace(name: str) -> str:
    outermost, plus, nested = name.partition("+")
    return outermost.rpartition(".")[2] + plus + nested


def _short(named: Link | TypeDef, arguments: Sequence[str]) -> str:
    return with_arguments(_under_usings(named.name), arguments)


@lru_cache(maxsize=_NAMES_KEPT)
def _under_usings(name: str) -> str:
    return without_namespace(name).replace("+", ".")


def spell(type: TypeRef, namer: Namer, parameters: Sequence[str] = ()) -> str:
    """A type in C# syntax, with each named type written by `namer`."""
    if isinstance(type, Primitive):
        return type.keyword
    if isinstance(type, (Link, TypeDef)):
        return "decimal" if type.name == "System.Decimal" else namer(type, ())
    if isinstance(type, Instance):
        name, arguments = type.generic.name, list(map(spell, type.arguments, repeat(namer), repeat(parameters)))
        if name == NULLABLE:
            return f"{arguments[0]}?"
        is_tuple = name.startswith("System.ValueTuple`") and 2 <= len(arguments) <= TUPLE_ITEMS
        return f"({', '.join(arguments)})" if is_tuple else namer(type.generic, arguments)
    match type:
        case Array():
            brackets = ""
            while isinstance(type, Array):  # C# writes the outermost array's brackets first
                brackets += f"[{',' * (type.rank - 1)}]"
                type = type.element
            return spell(type, namer, parameters) + brackets
        case Pointer():
            return f"{spell(type.element, namer, parameters)}*"
        case ByRef():
            return f"ref {spell(type.element, namer, parameters)}"
        case FunctionPointer():
            signature = map(spell, type.signature, repeat(namer), repeat(parameters))
            return f"delegate*{_convention(type.convention)}<{', '.join(signature)}>"
        case Parameter():
            return parameters[type.index] if parameters else f"T{type.index}"


def _convention(name: str) -> str:
    return "" if name in ("managed", "vararg") else " unmanaged" + ("" if name == "unmanaged" else f"[{name.title()}]")


def without_conventions(name: str) -> str:
    return re.sub(r"(?<=delegate\*) unmanaged(\[\w+\])?", "", name)


def short_name(type: TypeRef, parameters: Sequence[str] = ()) -> str:
    """As written under `using` directives: `List<int>`, `World.Chunk`."""
    return spell(type, _short, parameters)


def full_name(type: TypeRef) -> str:
    """The metadata name, with any generic arguments written out: `Game.World+Chunk`, `Game.Pair<int, Guid>`."""
    if isinstance(type, Instance):
        return with_arguments(type.generic.name, list(map(spell, type.arguments, repeat(_short))))
    return type.name if isinstance(type, (TypeDef, Link, Primitive)) else short_name(type)


def display_name(name: str) -> str:
    """A full name with nested types joined by dots."""
    return name.replace("+", ".")


def plain_name(name: str) -> str:
    """A metadata name for a message: with dots, and without its count of generic parameters."""
    return without_arity(display_name(name))


def is_glob(pattern: str) -> bool:
    """`?` is no wildcard, since it makes a Nullable."""
    return "*" in pattern


def fold(word: str) -> str:
    """Makes `SizeConst`, `size_const` and `size-const` the same."""
    return word.strip().lower().replace("_", "").replace("-", "")


def shortened(text: str, most: int = 60) -> str:
    return text if len(text) <= most else f"{text[: most - 3]}..."


def some_of(names: Sequence[str], most: int) -> str:
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more
