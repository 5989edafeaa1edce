"""MSBuild's second pass: the items of one type, worked out only when they are asked for."""

import posixpath
import re
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple
from xml.etree.ElementTree import Element

from msgspec import Struct
from msgspec.structs import replace

from layoutcalc.model import limits
from layoutcalc.model.errors import Problem
from layoutcalc.sources.csharp.directives import Truth, both, negation
from layoutcalc.sources.csharp.msbuild import paths
from layoutcalc.sources.csharp.msbuild.conditions import holds
from layoutcalc.sources.csharp.msbuild.doubts import doubt_in
from layoutcalc.sources.csharp.msbuild.evaluation import Evaluation, Group
from layoutcalc.sources.csharp.msbuild.expansion import Expander, escaped, unescaped

_ITEM_LIST = re.compile(
    r"@\(\s*(?P<type>[\w-]+)\s*(?:->\s*WithMetadataValue\(\s*'(?P<key>\w+)'\s*,\s*'(?P<value>[^']*)'\s*\)\s*)?"
    r"(?:->\s*'(?P<form>[^']*)'\s*)?(?:,\s*'(?P<separator>[^']*)'\s*)?\)"
)
_METADATA = re.compile(r"%\((\w+)\)")
_FOR_EDITORS = {"autogen", "dependentupon", "designtime", "designtimesharedinput", "link", "subtype", "visible"}
_NOT_METADATA = ("Include", "Exclude", "Remove", "Update", "Condition")


class Item(Struct):
    name: str
    """As written, or a full path where a wildcard found it. It may hold a doubt."""
    metadata: dict[str, str]
    belongs: Truth

    def __getitem__(self, key: str) -> str:
        return self.metadata.get(key.lower(), "")


class _Step(NamedTuple):
    number: int
    element: Element
    group: Group


class Items:
    def __init__(self, evaluation: Evaluation) -> None:
        self._evaluation = evaluation
        self._steps: dict[str, list[_Step]] = {}
        self._known: dict[tuple[str, int], list[Item]] = {}
        self._depth = 0
        self._definitions: dict[str, list[_Step]] = {}
        for group in evaluation.definitions:
            for element in group.element:
                self._definitions.setdefault(element.tag, []).append(_Step(0, element, group))
        elements = ((element, group) for group in evaluation.groups for element in group.element)
        for number, (element, group) in enumerate(elements):
            self._steps.setdefault(element.tag, []).append(_Step(number, element, group))

    def of(self, type: str, before: float = float("inf")) -> list[Item]:
        """An item list in an element stands for the items that come before it."""
        steps = [step for step in self._steps.get(type.lower(), ()) if step.number < before]
        key = (type.lower(), len(steps))
        if key not in self._known:
            items: list[Item] = []
            self._depth += 1
            for step in steps:
                self._apply(step, items)
            self._depth -= 1
            self._known[key] = items
        return self._known[key]

    def for_a_task(self, name: str) -> str:
        """A property as a task gets it: an item list in it is expanded only then."""
        expander = Expander(self._evaluation.properties, self._evaluation.path)
        return unescaped(self._with_lists(f"$({name})", expander, float("inf")))

    def path_of(self, name: str) -> str:
        return paths.absolute(name, self._evaluation.folder)

    def on_disk(self, name: str) -> Path:
        return Path(paths.as_on_disk(self.path_of(name)))

    def _apply(self, step: _Step, items: list[Item]) -> None:
        element, expand = step.element, partial(self._expand, step)
        if (applies := self._applies(step)) is False:
            return
        metadata = self._metadata(step)
        try:
            if "Include" in element.attrib:
                names = _listed(expand(element.attrib["Include"]))
                included = self._included(names, expand(element.get("Exclude", "")))
                defaults, copied = self._defaults(element.tag), self._copied(step)
                items += [
                    Item(name, defaults | copied.get(name, {}) | metadata, both(applies, belongs))
                    for name, belongs in included
                ]
            elif "Remove" in element.attrib:
                is_by_name = "MatchOnMetadata" not in element.attrib
                removed = element.attrib["Remove"]
                matches = self._matcher(expand(removed) if is_by_name else step.group.expander.unknown(removed))
                stays = (both(each.belongs, negation(both(applies, matches(each.name)))) for each in items)
                items[:] = [replace(each, belongs=truth) for each, truth in zip(items, stays) if truth is not False]
            elif "Update" in element.attrib and applies is True and not _is_for_editors(element.tag, metadata):
                matches = self._matcher(expand(element.attrib["Update"]))
                items[:] = [
                    replace(each, metadata=each.metadata | metadata) if matches(each.name) is True else each
                    for each in items
                ]
        except ValueError:
            items.append(Item(step.group.expander.unknown(" ".join(element.attrib.values())), {}, True))

    def _applies(self, step: _Step) -> Truth:
        applies = both(step.group.applies, self._holds(step.group.element, step))
        return applies and both(applies, self._holds(step.element, step))

    def _defaults(self, type: str) -> dict[str, str]:
        steps = (step for step in self._definitions.get(type, ()) if self._applies(step) is True)
        return {key: value for step in steps for key, value in self._metadata(step).items()}

    def _copied(self, step: _Step) -> dict[str, dict[str, str]]:
        """An item that comes from an item list keeps its metadata."""
        lists = _ITEM_LIST.finditer(step.group.expander.expand(step.element.attrib["Include"]))
        types = [found["type"] for found in lists if self._depth < limits.INCLUDE_DEPTH]
        return {each.name: each.metadata for type in types for each in self.of(type, step.number)}

    def _included(self, names: list[str], exclude: str) -> Iterator[tuple[str, Truth]]:
        excluded, matches = self._patterns(exclude), self._matcher(exclude)
        doubt = _doubt_about_exclusions(exclude)
        for name in names:
            if paths.has_wildcard(name) and not doubt_in(name):
                found = self._evaluation.disk.expand(self.path_of(name), tuple(excluded))
                yield from ((path, doubt or True) for path in found)
            elif (belongs := negation(matches(name))) is not False:
                yield name, belongs

    def _patterns(self, text: str) -> list[str]:
        return [self.path_of(each) for each in _listed(text) if not doubt_in(each)]

    def _matcher(self, text: str) -> Callable[[str], Truth]:
        matches, doubt = paths.matcher(self._patterns(text)), doubt_in(text)
        return lambda name: bool(text and matches(self.path_of(name))) or doubt or False

    def _metadata(self, step: _Step) -> dict[str, str]:
        written = [(key, value) for key, value in step.element.items() if key not in _NOT_METADATA]
        written += [(each.tag, each.text or "") for each in step.element if self._holds(each, step) is True]
        return {key.lower(): unescaped(self._expand(step, value)).strip() for key, value in written}

    def _holds(self, element: Element, step: _Step) -> Truth:
        folder, file = self._evaluation.folder, step.group.expander.name
        return holds(element.get("Condition", ""), partial(self._expand, step), folder, file)

    def _expand(self, step: _Step, text: str) -> str:
        return self._with_lists(text, step.group.expander, step.number)

    def _with_lists(self, text: str, expander: Expander, before: float) -> str:
        def listing(found: re.Match[str]) -> str:
            items = self.of(found["type"], before) if self._depth < limits.INCLUDE_DEPTH else None
            key, form = found["key"], found["form"] or "%(Identity)"
            if items is None or any(each.belongs is not True or (key and doubt_in(each[key])) for each in items):
                return expander.unknown(found[0])
            items = [each for each in items if not key or each[key].lower() == found["value"].lower()]
            return (found["separator"] or ";").join(_METADATA.sub(partial(self._well_known, it), form) for it in items)

        expanded = _ITEM_LIST.sub(listing, expander.expand(text))
        is_settled = not re.search(r"[@%]\(", re.sub("\0.*?\2", "", expanded)) and len(expanded) <= limits.SOURCE_BYTES
        return expanded if is_settled else expander.unknown(text)

    def _well_known(self, item: Item, found: re.Match[str]) -> str:
        stem, extension = posixpath.splitext(posixpath.basename(paths.slashed(item.name)))
        known = {"identity": item.name, "fullpath": self.path_of(item.name), "filename": stem, "extension": extension}
        value = (item.metadata | known).get(found[1].lower())
        return found[0] if value is None else escaped(value)


def _is_for_editors(type: str, metadata: dict[str, str]) -> bool:
    """A large project has hundreds of such updates, and each would go through all of its files."""
    return type == "compile" and metadata.keys() <= _FOR_EDITORS


def _listed(text: str) -> list[str]:
    return [unescaped(each.strip()) for each in text.split(";") if each.strip()]


def _doubt_about_exclusions(exclude: str) -> Problem | None:
    """A folder of build output holds none of the source, whatever its name."""
    return next(filter(None, (doubt_in(each) for each in exclude.split(";") if not each.endswith("/**"))), None)
