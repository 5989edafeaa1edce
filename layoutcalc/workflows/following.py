"""Which types are followed from one build to the next, by a baseline or by `diff`."""

from collections.abc import Iterable, Iterator, Sequence

from layoutcalc.analysis.holding import holds_an_argument
from layoutcalc.model.errors import InputError, NoLayout
from layoutcalc.model.names import full_name, is_compiler_made, is_glob
from layoutcalc.model.platforms import Platform
from layoutcalc.model.types import Instance, NamedType, TypeDef, TypeRef
from layoutcalc.sources.library import Library
from layoutcalc.sources.selection import matches
from layoutcalc.workflows.choosing import Chooser
from layoutcalc.workflows.session import Session


class Following:
    def __init__(
        self,
        session: Session,
        chooser: Chooser,
        patterns: Sequence[str],
        excluded: Sequence[str],
        added: Sequence[str] = (),
    ) -> None:
        self._session = session
        self._chooser = chooser
        self._patterns = patterns
        self._excluded = excluded
        self._named = [each for each in (*patterns, *added) if not is_glob(each)]
        self._compiler_made = [each for each in (*patterns, *added) if is_compiler_made(each.replace("*", "."))]

    def is_passed_over(self, name: str) -> bool:
        """A compiler-made type is followed only when named, since its name changes with every edit."""
        return is_compiler_made(name) and not any(matches(each, name) for each in self._compiler_made)

    def is_borrowed(self, type: NamedType) -> bool:
        """A closed generic that the input uses and does not declare. It comes and goes with method bodies."""
        return isinstance(type, Instance) and not self._chooser.is_own(type) and not self._is_named(type)

    def worth_following(self, types: Iterable[NamedType], platform: Platform) -> list[NamedType]:
        """`List<Player>` is the same whatever becomes of Player; `Dictionary<int, Cell>.Entry` is not."""
        return [each for each in types if not self.is_borrowed(each) or self._holds_own_value(each, platform)]

    def open_generics(self, library: Library) -> Iterator[TypeDef]:
        try:
            generics = library.open_generics()
        except InputError as error:
            self._session.problems += error.problems
            return
        for generic in generics:
            is_chosen = not self._patterns or any(matches(each, generic.name) for each in self._patterns)
            is_excluded = any(matches(each, generic.name) for each in self._excluded)
            is_the_frameworks = library.is_framework_type(generic.name)
            if is_chosen and not (is_excluded or is_the_frameworks or is_compiler_made(generic.name)):
                yield generic

    def _is_named(self, type: Instance) -> bool:
        return any(self._chooser.picks(each, type) for each in self._named)

    def _holds_own_value(self, type: TypeRef, platform: Platform) -> bool:
        if isinstance(type, TypeDef):
            return type.is_value_type
        if not isinstance(type, Instance) or is_compiler_made(full_name(type)):
            return False
        try:
            generic = type.generic.find(platform)
        except NoLayout:
            return False
        if self._chooser.is_own(type):
            return generic.is_value_type
        is_given_one = any(self._holds_own_value(each, platform) for each in type.arguments)
        return is_given_one and holds_an_argument(generic, platform)


def not_found(assembly: str) -> str:
    """Why one of its generics could not be followed."""
    return f"assembly {assembly} was not found; supply it with --reference"
