"""Reads a spec file and whatever it includes."""

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import Any, cast

from msgspec import Struct

from layoutcalc.model import limits
from layoutcalc.model.errors import InputError, Location, Problem, did_you_mean
from layoutcalc.model.expectations import Rules
from layoutcalc.model.homes import Home
from layoutcalc.model.names import fold, plain_name
from layoutcalc.model.platforms import host_target
from layoutcalc.model.spellings import implied_targets, runtime_names, target_names
from layoutcalc.model.types import Kind, TypeDef
from layoutcalc.sources.documents import Document
from layoutcalc.sources.framework.index import FrameworkIndex
from layoutcalc.sources.library import Library
from layoutcalc.sources.scope import Scope
from layoutcalc.sources.spec.builder import Builder
from layoutcalc.sources.spec.c_setup import read_c_setup
from layoutcalc.sources.spec.containment import find_cycles
from layoutcalc.sources.spec.expectations import read_expectation, read_waivers
from layoutcalc.sources.spec.schema import TABLES
from layoutcalc.sources.tables import read_table
from layoutcalc.syntax.types import parse_declared_name

_LISTS = ("include", "targets", "runtimes")
_SECTIONS = (*TABLES, "expect")
_SINGLE_TABLES = ("waive", "c")

Include = Callable[[Path, tuple[Path, ...], Sequence[Path]], list[Library]]
"""Opens a path, given the chain of specs that led to it and all of the paths that are included with it."""


class TableOrigin(Struct):
    document: Document
    section: str
    key: str

    def locate(self, field: str | None = None) -> Location:
        return self.at("fields", self._index_of(field)) if field else self.at()

    def at(self, *steps: str | int) -> Location:
        return self.document.locate(self.section, self.key, *steps)

    def _index_of(self, field: str) -> int:
        table = self.document.data[self.section][self.key]
        declares = re.compile(rf"[\s,*@'\]>?)]{re.escape(field)}'?\s*($|[;,=\[{{])")
        items: list[Any] = next((value for key, value in table.items() if fold(key) == "fields"), [])
        for index, item in enumerate(items):
            if declares.search(item) if isinstance(item, str) else field in item.values():
                return index
        return 0


class Spec(Library):
    """One spec file. Raises InputError with all of its problems."""

    shares_names = False

    def __init__(
        self,
        document: Document,
        framework: FrameworkIndex,
        include: Include,
        chain: tuple[Path, ...] = (),
        other_keys: Collection[str] = (),
    ) -> None:
        self.document = document
        self.path = Path(document.name)
        self.name = self.path.stem.encode(errors="replace").decode()  # a file's name need not be Unicode
        self.rules = Rules()
        self.extras: dict[str, Any] = {}
        """Those of `other_keys` that the file has, as it spells them."""
        self._definitions: dict[str, TypeDef] = {}
        self._problems: list[Problem] = []
        self._lists: dict[str, list[str]] = {}
        self._includes_are_whole = True
        self._other_keys = other_keys

        tables = self._read_top_level()
        self.targets = self._platform_names("targets", target_names)
        self.runtimes = self._platform_names("runtimes", runtime_names)
        self.targets = self.targets or implied_targets(self._lists.get("runtimes", ()), host_target())
        self.included = self._open_includes(include, (*chain, self.path))
        self.scope = Scope(self, self.included, framework)
        self.scope.is_complete = self._includes_are_whole
        self._build(tables)
        self._problems += find_cycles(self._definitions.values(), framework)
        if self._problems:
            problems = dict.fromkeys(self._problems)
            raise InputError(*sorted(problems, key=lambda each: _reading_order(each.location)))

    @property
    def names(self) -> Collection[str]:
        return self._definitions

    def definition(self, name: str) -> TypeDef:
        return self._definitions[name]

    def is_listed(self, name: str) -> bool:
        definition = self._definitions[name]
        return definition.kind not in ("interface", "delegate") and not (
            definition.parameters or definition.unknown_because
        )

    @cached_property
    def home(self) -> Home:
        """What it does not state, the first program that it includes does."""
        programs = (each.home for each in self.included if each.shares_names)
        return self.refine(next((each for each in programs if each.runtimes), Home()))

    def home_of(self, member: Library) -> Home:
        return (
            self.refine(member.home)
            if member.shares_names and (member.home.runtimes or not self.home.runtimes)
            else self.home
        )

    def refine(self, home: Home) -> Home:
        place = self.document.locate("", "", "runtimes") if self.runtimes else None
        return home.stating(self.targets, self.runtimes, place)

    def _complain_of_key(self, key: str, message: str, hint: str, *steps: int) -> None:
        self._problems.append(Problem(message, hint, self.document.locate("", "", key, *steps)))

    def _read_top_level(self) -> list[tuple[str, str, Any]]:
        """Takes in the top-level keys, and gives the tables as (section, name, contents) in file order."""
        tables: list[tuple[str, str, Any]] = []
        for key, value in self.document.data.items():
            word = fold(key)
            if word in _SECTIONS and isinstance(value, dict):
                tables += [(key, name, table) for name, table in value.items()]
            elif word in _SECTIONS:
                self._complain_of_key(key, f"`{key}` must name a type", f"write it as [{word}.Name]")
            elif word in _SINGLE_TABLES:
                self._read_single_table(key, value)
            elif word in map(fold, self._other_keys):
                self.extras[key] = value
            elif word not in _LISTS:
                known = (*_SECTIONS, *_SINGLE_TABLES, *_LISTS, *self._other_keys)
                hint = did_you_mean(key, known, f"a spec has the keys {', '.join(known)}")
                self._complain_of_key(key, f"unknown key `{key}`", hint)
            elif all(isinstance(item, str) for item in (value if isinstance(value, list) else [value])):
                self._lists.setdefault(word, []).extend(value if isinstance(value, list) else [value])
            else:
                self._complain_of_key(key, f"`{key}` must be a list of strings", f'write it as {word} = ["..."]')
        if len(tables) > limits.TYPES_IN_A_SPEC:
            message = f"has more types than the limit of {limits.TYPES_IN_A_SPEC:,}"
            raise InputError.of(message, "split it", Location(self.document.name))
        if len({section for section, _, _ in tables}) > 1:
            position = self.document.position
            tables.sort(key=lambda table: position(table[0], table[1]))
        return tables

    def _read_single_table(self, key: str, raw: object) -> None:
        locate = partial(self.document.locate, key, "")
        if not isinstance(raw, dict):
            self._complain_of_key(key, f"`{key}` must be a table", f"write it as [{fold(key)}]")
        elif fold(key) == "c":
            self.rules.c = read_c_setup(raw, self.path.parent, locate, self._problems)
        else:
            self.rules.waivers = [*self.rules.waivers, *read_waivers(raw, locate, self._problems)]

    def _platform_names(self, key: str, check: Callable[[Iterable[str]], tuple[str, ...]]) -> tuple[str, ...]:
        names: list[str] = []
        for index, word in enumerate(self._lists.get(key, ())):
            try:
                names += check([word])
            except InputError as error:
                self._complain_of_key(key, error.message, error.hint, index)
        return tuple(dict.fromkeys(names))

    def _open_includes(self, include: Include, chain: tuple[Path, ...]) -> list[Library]:
        libraries: list[Library] = []
        texts = self._lists.get("include", ())
        paths = [chain[-1].parent / text.strip().replace("\\", "/") for text in texts]
        for index, (text, path) in enumerate(zip(texts, paths)):
            try:
                _check_include(path, text, chain)
                for library in include(path, chain, paths):
                    libraries += library.libraries
            except InputError as error:
                self._includes_are_whole = False
                self._problems += error.at(self.document.locate("", "", "include", index)).problems
        return list(dict.fromkeys(libraries))

    def _build(self, tables: list[tuple[str, str, Any]]) -> None:
        builder = Builder(self.name)
        kinds = {key: fold(key) for key in self.document.data}
        declared, expectations = [], []
        for section, key, raw in tables:
            origin, kind = TableOrigin(self.document, section, key), kinds[section]
            if kind != "expect":
                declared.append((self._declare(builder, cast(Kind, kind), origin), origin, raw))
            elif expectation := read_expectation(key, raw, origin.at, self._problems):
                expectations.append(expectation)
        self.rules.expectations = expectations
        for definition, origin, raw in declared:
            complain, schema = partial(self._complain, origin), TABLES[kinds[origin.section]]
            table = read_table(raw, schema, complain, self._hint_if_misplaced)
            if definition and table:
                builder.fill(definition, table, self.scope, complain)

    def _declare(self, builder: Builder, kind: Kind, origin: TableOrigin) -> TypeDef | None:
        try:
            name, parameters = parse_declared_name(origin.key.strip())
        except InputError as error:
            self._complain(origin, "", error.message, error.hint)
            return None
        definition = builder.declare(name, parameters, kind, origin)
        definition.library = self
        first = self._definitions.setdefault(name, definition)
        if first is not definition:
            message = f"`{plain_name(name)}` is already declared on line {first.origin.locate().line}"
            self._complain(origin, "", message, "rename one")
        return definition

    def _hint_if_misplaced(self, key: str) -> str:
        is_top_level = fold(key) in (*_LISTS, *map(fold, self._other_keys))
        return f"move `{key}` above the first table" if is_top_level else ""

    def _complain(self, origin: TableOrigin, key: str, message: str, hint: str, index: int | None = None) -> None:
        place = origin.at(key) if index is None else origin.at("fields", index, key)
        self._problems.append(Problem(f"{origin.section.lower()} {origin.key}: {message}", hint, place))


def _check_include(path: Path, text: str, chain: tuple[Path, ...]) -> None:
    try:
        exists = path.exists()
    except OSError:
        exists = False
    if not exists:
        hint = "paths are relative to this file" + ("; build it first" if path.suffix.lower() == ".dll" else "")
        raise InputError.of(f"included file `{text}` does not exist", f"looked for {path}; {hint}")
    if any(path.samefile(earlier) for earlier in chain if earlier.exists()):
        route = " -> ".join(each.name for each in (*chain, path))
        raise InputError.of(f"circular include: {route}", "move the shared types to a file that both include")
    if len(chain) > limits.INCLUDE_DEPTH:
        raise InputError.of(f"includes go deeper than the limit of {limits.INCLUDE_DEPTH}", "include the file directly")


def _reading_order(location: Location | None) -> tuple[str, int]:
    return (location.file, location.line or 0) if location else ("", 0)
