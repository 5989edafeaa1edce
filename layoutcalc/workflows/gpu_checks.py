"""Holds structs to a buffer packing, or to the blocks of compiled shaders."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from layoutcalc.analysis.coverage import type_item
from layoutcalc.analysis.expectations import Demand
from layoutcalc.analysis.findings import Check, Finding, about
from layoutcalc.interop.gpu.cures import Mismatch, mismatches
from layoutcalc.interop.gpu.managed_view import ManagedView
from layoutcalc.interop.gpu.matching import Matcher
from layoutcalc.interop.gpu.spirv import Block, read_shader
from layoutcalc.interop.gpu.values import Value, value
from layoutcalc.interop.gpu.verdicts import formless
from layoutcalc.interop.names import foreign_name, loose_type
from layoutcalc.model.errors import Location, NoLayout, did_you_mean
from layoutcalc.model.layouts import Layout, TypeLayout
from layoutcalc.model.names import is_compiler_made, some_of
from layoutcalc.model.platforms import Platform
from layoutcalc.model.types import NamedType, TypeDef
from layoutcalc.workflows.gate_scope import GateScope

_AGAINST = "a shader"
_NAME_IT = 'give it the name of the shader\'s block or struct, or put that under [expect.Name] as c_type = "..."'
_DECORATED = re.compile(r"^type[._](?:ConstantBuffer[._]|PushConstant[._])?|_(?:std140|std430|natural|scalar|c)$|_\d+$")
"""What DXC, Slang and glslang add to the name that the author wrote."""
_MOST_NAMES = 5

_Pair = tuple[TypeLayout, Block]


def packing_findings(scope: GateScope, result: TypeLayout, managed: Layout, demand: Demand) -> Iterator[Finding]:
    verdict = scope.session.packed(str(demand.value), result, managed)
    return _findings(result, "expect", verdict.mismatches, demand.location)


def _findings(result: TypeLayout, check: Check, found: Iterable[Mismatch], rule: Location | None) -> Iterator[Finding]:
    for it in found:
        yield about(
            result, check, it.message, *it.cures, field=it.field, location=rule, expected=it.expected, actual=it.actual
        )


class ShaderChecks:
    """A block or struct is paired by its name, and a struct in it through the field that holds it."""

    def __init__(self, scope: GateScope, paths: Sequence[Path], c_types: Mapping[TypeLayout, Demand]) -> None:
        self._scope, self._c_types = scope, c_types
        self._shaders = {path: read_shader(path) for path in paths}
        self._names = {_written(each.type.name) for blocks in self._shaders.values() for each in blocks}
        self._views: dict[Platform, ManagedView] = {}
        self._reached: set[Value] = set()
        self.paired: set[TypeLayout] = set()

    def findings(self, is_alone: bool) -> Iterator[Finding]:
        """With a header beside them, a type that the shaders lack may be meant for C."""
        scope, by_name = self._scope, self._by_name()
        pairs = {path: list(_pairs(blocks, by_name)) for path, blocks in self._shaders.items()}
        by_chance = self._chance_pairs([pair for each in pairs.values() for pair in each])
        for path, found in pairs.items():
            yield from self._compare_shader(path, [each for each in found if each not in by_chance])
        structs = [each for results in by_name.values() for each in results if each not in self.paired]
        for result in structs:
            scope.coverage.skipped(type_item(result), result.platform, _AGAINST, "not in the shaders")
        wanted = [it for it in structs if it in self._c_types or scope.choice.patterns] if is_alone else []
        for result in wanted:
            name = self._name_of(result)
            hint = did_you_mean(name, self._names, _NAME_IT)
            yield about(result, "shader", f"the shaders have no block or struct `{name}`", hint)
        if not (self.paired or wanted):
            place, message = Location(str(next(iter(self._shaders)))), "has none of the input's types in its buffers"
            yield Finding(check="shader", subject="the shader", message=message, location=place, details=(_NAME_IT,))

    def _by_name(self) -> dict[str, list[TypeLayout]]:
        """A type that claims a name with `c_type` takes it from one that merely has it."""
        found: dict[str, list[TypeLayout]] = {}
        for result in self._scope.checked.values():
            definition = result.definition
            is_plumbing = is_compiler_made(result.name) or definition.buffer_length or definition.inline_array
            if result in self._c_types or (definition.kind == "struct" and not is_plumbing):
                found.setdefault(loose_type(self._name_of(result)), []).append(result)
        return {name: [it for it in results if it in self._c_types] or results for name, results in found.items()}

    def _name_of(self, result: TypeLayout) -> str:
        demand = self._c_types.get(result)
        return str(demand.value) if demand else foreign_name(result.type)

    def _chance_pairs(self, pairs: Sequence[_Pair]) -> set[_Pair]:
        """Several shaders may each have a `Params`. A pair that differs is a chance one if both sides match another."""
        sides = {pair: (pair[0], (pair[1], pair[0].platform)) for pair in pairs}
        counts = Counter(side for both in sides.values() for side in both)
        doubtful = [pair for pair, both in sides.items() if any(counts[side] > 1 for side in both)]
        differing = {pair for pair in doubtful if any(self._compare(*pair, Path(), Matcher()))}
        matched = {side for pair in doubtful if pair not in differing for side in sides[pair]}
        return {pair for pair in differing if matched.issuperset(sides[pair])}

    def _compare_shader(self, path: Path, pairs: Sequence[_Pair]) -> Iterator[Finding]:
        matchers: dict[Platform, Matcher] = {}
        for result, block in pairs:
            yield from self._compare(result, block, path, matchers.setdefault(result.platform, Matcher()))
        for platform, matcher in matchers.items():
            for ours, theirs in matcher.met:
                self._reached.add(theirs)
                if ours.layout and isinstance(ours.layout.type, NamedType):
                    self._account(self._scope.checked.get((ours.layout.type, platform)))
        unpaired = [_written(it.type.name) or "?" for it in self._shaders[path] if self._is_left_out(it)]
        if unpaired:
            names = some_of(list(dict.fromkeys(unpaired)), _MOST_NAMES)
            self._scope.session.note(f"{path}: not compared, since no .NET type has the name: {names}")

    def _compare(self, result: TypeLayout, block: Block, path: Path, matcher: Matcher) -> Iterator[Finding]:
        self._scope.required.add(result)
        self._reached.add(block.type)
        self.paired.add(result)
        if not isinstance(result.managed, Layout):
            return
        self._account(result)
        try:
            ours = self._views.setdefault(result.platform, ManagedView(result.platform)).of(result.managed)
        except NoLayout as stop:
            yield from _findings(result, "shader", [formless(stop.failure)], None)
            return
        faults = list(matcher.faults(ours, block.type, block.stride))
        found = mismatches(faults, path.name, None, self._scope.session.calculator(result.platform))
        yield from _findings(result, "shader", found, None)

    def _account(self, result: TypeLayout | None) -> None:
        if result:
            self.paired.add(result)
            self._scope.coverage.compared(type_item(result), result.platform, _AGAINST)

    def _is_left_out(self, block: Block) -> bool:
        return block.type not in self._reached and not _wrapped(block)


def _pairs(blocks: Sequence[Block], by_name: Mapping[str, list[TypeLayout]]) -> Iterator[_Pair]:
    """Where the struct that a block wraps has a namesake, one of the block that does not hold it is a chance one."""
    for block in blocks:
        inner = _wrapped(block)
        held = {each.definition for each in _namesakes(inner, by_name)} if inner else set()
        for result in _namesakes(block.type, by_name):
            if not held or len(result.definition.fields) == 1 or _holds(result.managed, held):
                yield result, block


def _holds(layout: object, wanted: Collection[TypeDef]) -> bool:
    inner = [each.inner for each in layout.fields if each.inner] if isinstance(layout, Layout) else []
    return any(each.definition in wanted or _holds(each, wanted) for each in inner)


def _wrapped(block: Block) -> Value | None:
    """A block that only wraps a struct, or an array of them, is spoken for by that struct."""
    members = block.type.members
    return value(members[0].type.innermost) if len(members) == 1 and members[0].type.innermost.record else None


def _namesakes(type: Value, by_name: Mapping[str, list[TypeLayout]]) -> list[TypeLayout]:
    return by_name.get(loose_type(type.name)) or by_name.get(loose_type(_written(type.name)), [])


def _written(name: str) -> str:
    return _DECORATED.sub("", name)
