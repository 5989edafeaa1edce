"""Reads a scenario file, and compiles it for a platform."""

import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from msgspec import Meta, Struct

from layoutcalc.heap.sizes import HeapSizes, Refused
from layoutcalc.model import limits
from layoutcalc.model.errors import InputError, Location, NoLayout, Problem
from layoutcalc.model.names import fold
from layoutcalc.model.types import VOID
from layoutcalc.simulator.methods import Method, Step
from layoutcalc.simulator.parsing import parse_signature
from layoutcalc.simulator.statements import StatementCompiler
from layoutcalc.simulator.values import TypeRules
from layoutcalc.sources.documents import Document
from layoutcalc.sources.inputs import Loader
from layoutcalc.sources.tables import read_table

VERSION = 1
MAIN_THREAD = "main"
_MOST_PROBLEMS = 100
_THREAD_LABEL = re.compile(r"\s*([^\W\d]\w*)\s*:(?!:)")
Bytes = Annotated[int, Meta(ge=1, le=2**30)]


class MethodSpec(Struct, forbid_unknown_fields=True):
    """A method. The table's name is its C# signature."""

    steps: list[str] = []


class Settings(Struct, forbid_unknown_fields=True):
    """The keys that a scenario has beside those of a spec."""

    steps: Annotated[list[str], Meta(description="C# statements. `worker: ...` runs one on another thread.")]
    method: dict[str, Any] = {}
    scenario_version: Annotated[int, Meta(ge=1, le=VERSION)] = VERSION
    stack_size: Annotated[Bytes, Meta(description="The bytes of each thread's stack.")] | None = None
    loh_threshold: Annotated[Bytes, Meta(description="GCLOHThreshold.")] | None = None
    gen0_budget: Annotated[Bytes, Meta(description="Collect generation 0 before it passes this size.")] | None = None
    gen1_budget: Annotated[Bytes, Meta(description="Take generation 1 too once it has passed this size.")] | None = None
    loh_budget: Annotated[Bytes, Meta(description="Collect everything after this many large bytes.")] | None = None


class Program(Struct):
    steps: list[Step]
    threads: dict[str, Method]


class Scenario:
    """Raises InputError."""

    def __init__(self, path: Path, loader: Loader) -> None:
        self._document = Document.read(path)
        spec = loader.read_spec(self._document, (), Settings.__struct_fields__)
        self.source = spec
        self._problems: list[Problem] = []
        settings = read_table(spec.extras, Settings, partial(self._complain, ("", "")))
        self._method_key = next((key for key in spec.extras if fold(key) == "method"), "method")
        self._methods = {
            signature: read_table(raw, MethodSpec, partial(self._complain, (self._method_key, signature)))
            for signature, raw in (settings.method if settings else {}).items()
        }
        if settings and not settings.steps and not self._problems:
            self._complain(("", ""), "steps", "there are no steps", 'add some: steps = ["var o = new object()"]')
        for expectation in spec.rules.expectations:
            hint = "use Assert in a step, or move it to a spec that this file includes"
            self._problems.append(Problem("a scenario does not check [expect] tables", hint, expectation.locate()))
        if self._problems or settings is None:
            raise InputError(*self._problems)
        self.settings = settings

    def compile(self, sizes: HeapSizes) -> Program:
        self._problems = []
        rules, methods, bodies = TypeRules(sizes), dict[str, Method](), []
        for signature, table in self._methods.items():
            locate = partial(self._document.locate, self._method_key, signature)
            if method := self._attempt(partial(self._declare, signature, sizes, methods), locate):
                bodies.append((method, table.steps if table else [], locate))
        threads: dict[str, Method] = {}
        compile_step = partial(self._step, rules, methods)
        for method, texts, locate in bodies:
            method.steps = self._steps(texts, partial(compile_step, method, {}), locate)
        top_level = partial(self._document.locate, "", "")
        steps = self._steps(self.settings.steps, partial(compile_step, None, threads), top_level)
        if self._problems:
            raise InputError(*sorted(self._problems, key=lambda each: each.location.line or 0 if each.location else 0))
        return Program(steps, threads)

    def _steps(
        self, texts: list[str], compile_step: Callable[..., Step], locate: Callable[..., Location]
    ) -> list[Step]:
        steps = []
        for index, text in enumerate(texts):
            if len(self._problems) >= _MOST_PROBLEMS:
                break
            place = partial(locate, "steps", index)
            steps.append(self._attempt(partial(compile_step, text, place), place))
        return steps

    def _step(
        self,
        rules: TypeRules,
        methods: dict[str, Method],
        owner: Method | None,
        threads: dict[str, Method],
        text: str,
        place: Callable[[], Location],
    ) -> Step:
        """A step with no owner is at the top level, where each thread has a method of its own."""
        label = _THREAD_LABEL.match(text)
        thread, code = (label[1], text[label.end() :]) if label else (MAIN_THREAD, text)
        if owner and label:
            raise InputError.of("a method runs on the thread that calls it", f"move `{thread}:` to the call")
        if owner is None and thread not in threads:
            if len(threads) >= limits.SCENARIO_THREADS:
                raise InputError.of(f"there are more threads than the limit of {limits.SCENARIO_THREADS}", "reuse one")
            threads[thread] = Method("Main" if thread == MAIN_THREAD else thread, VOID, rules.sizes)
        run = StatementCompiler(self.source.scope, rules, owner or threads[thread], methods).step(code)
        return Step(" ".join(line.strip() for line in text.strip().splitlines()), run, place, thread)

    def _declare(self, signature: str, sizes: HeapSizes, methods: dict[str, Method]) -> Method:
        name, result, parameters = parse_signature(signature, self.source.scope)
        method = Method(name, result, sizes)
        if methods.setdefault(name, method) is not method:
            raise InputError.of(f"there are two methods named `{name}`", "rename one")
        for parameter in parameters:
            method.parameters.append(method.declare(*parameter))
        return method

    def _attempt(self, work: Callable[[], Any], locate: Callable[[], Location]) -> Any:
        try:
            return work()
        except InputError as error:
            self._problems += error.at(locate()).problems
        except (Refused, NoLayout) as refusal:
            self._problems.append(Problem(str(refusal), "", locate()))
        return None

    def _complain(self, table: tuple[str, str], key: str, message: str, hint: str) -> None:
        self._problems.append(Problem(message, hint, self._document.locate(*table, key)))
