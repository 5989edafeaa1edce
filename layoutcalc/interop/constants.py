"""Holds a binding's enums and `const` fields against a header's enumerators and macros."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence

from layoutcalc.interop.c.header import Header
from layoutcalc.interop.foreign import Enumeration
from layoutcalc.interop.names import words
from layoutcalc.interop.rules.constants import Counterparts, LooseConstants, enumerators, same_value, system_count
from layoutcalc.interop.verdicts import ConstantVerdict
from layoutcalc.model.methods import Constant
from layoutcalc.model.names import simple_name
from layoutcalc.model.types import TypeDef


def compare_constants(
    declared: Mapping[TypeDef, Sequence[Constant]],
    header: Header,
    met: Mapping[TypeDef, Sequence[Enumeration]],
    importers: Collection[str],
) -> Iterator[ConstantVerdict]:
    """`met` are the enums in signatures and fields, and `importers` the names of the classes that have imports.

    A type that has nothing to do with the headers gets no verdicts.
    """
    loose = LooseConstants(header.numbers, _library_prefixes(header))
    for owner, members in declared.items():
        name, is_enum = simple_name(owner.name), owner.kind == "enum"
        is_bound = owner in met or owner.name in importers
        found: Counterparts = {}
        for enumeration in (met.get(owner) or _namesakes(name, header)) if is_enum else ():
            found = enumerators(members, enumeration) | found
        if found:
            found = loose.by_exact_name(members, is_enum, is_bound=True) | found
        else:
            found = loose.counterparts(name, members, is_enum, is_bound)
        for member in members if found or is_bound else ():
            if member.name in found:
                name_in_c, number = found[member.name]
                agrees = same_value(member, number) or system_count(name_in_c, number)
                yield ConstantVerdict(owner, member, name_in_c, number, agrees)
            else:
                yield ConstantVerdict(owner, member)


def _namesakes(name: str, header: Header) -> list[Enumeration]:
    """The system's headers have so many enums that only an exact name counts there."""
    exact = [each.enumeration for each in header.types_named(name) if each.enumeration]
    alike = (each.enumeration for each in header.types_like(name) if each.enumeration)
    return exact or [each for each in alike if not each.is_system]


def _library_prefixes(header: Header) -> list[str]:
    """The word, such as `sdl`, that most of the library's functions start with."""
    own = [words(name) for name, function in header.functions.items() if not function.is_system]
    first_words = Counter(each[0] for each in own if len(each) > 1)
    return [word for word, count in first_words.items() if 2 * count > len(own)]
