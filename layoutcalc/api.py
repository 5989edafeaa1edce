"""The Python API, which docs/api.md describes: a thin facade over the work that the commands do."""

import gc
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import Struct

from layoutcalc.layout.calculator import as_c_sees_it
from layoutcalc.model.c_setup import CSetup
from layoutcalc.model.errors import Failure, InputError
from layoutcalc.model.layouts import Layout, TypeLayout
from layoutcalc.model.platforms import vector_width_of
from layoutcalc.sources.inputs import Loader, PathArgument, Settings
from layoutcalc.workflows.choosing import Chooser
from layoutcalc.workflows.session import Choice, Session

if TYPE_CHECKING:
    from layoutcalc.analysis.advice import Advice
    from layoutcalc.analysis.coverage import Counts
    from layoutcalc.analysis.differences import Difference
    from layoutcalc.analysis.findings import Finding
    from layoutcalc.heap.allocations import Allocation

Words = str | Iterable[str]
Paths = PathArgument | Iterable[PathArgument]


class CheckResult(Struct, frozen=True):
    failures: "list[Finding]"
    waived: "list[Finding]"
    coverage: "dict[str, Counts]"
    notes: list[str]

    @property
    def passed(self) -> bool:
        return not self.failures


class Types:
    """Loaded inputs. `load` and `loads` make one."""

    def __init__(self, session: Session) -> None:
        self._session = session

    @property
    def notes(self) -> list[str]:
        """The choices that have been made on the caller's behalf so far, such as an input's runtime."""
        return list(self._session.notes)

    def layouts(
        self, types: Words = (), *, exclude: Words = (), target: Words = (), runtime: Words = ()
    ) -> list[TypeLayout]:
        """One result for each type and platform. With no `types`, those that `show` lists."""
        with _working(self._session) as session:
            jobs = Chooser(session, _choice(types, exclude, target, runtime)).jobs()
            return [result for job in jobs for result in session.run(job)]

    def layout(self, type: str, *, target: str = "", runtime: str = "") -> TypeLayout:
        """The one type with this name, on one platform."""
        results = self.layouts(type, target=target, runtime=runtime)
        if len(results) != 1:
            found = ", ".join(f"{each.name} on {each.platform}" for each in results[:4])
            raise InputError.of(f"`{type}` has {len(results)} layouts: {found}", "name one type, target and runtime")
        return results[0]

    def as_c_sees_it(self, result: TypeLayout) -> Layout | Failure:
        """The marshaled layout or, where runtime marshalling is disabled, the managed bytes."""
        return as_c_sees_it(result)

    def advice(self, result: TypeLayout) -> "Advice | None":
        """The declarations to reorder so that the type is smallest, or None when that saves nothing."""
        return self._session.advice(result)

    def allocations(
        self,
        expression: str,
        *,
        target: Words = (),
        runtime: Words = (),
        grow: bool = False,
        count: int | None = None,
        loh_threshold: int | None = None,
        stack_size: int | None = None,
        processors: int | None = None,
    ) -> "list[Allocation]":
        """What an expression such as `int[1000]` allocates, on each platform."""
        choice = _choice((), (), target, runtime)
        from layoutcalc.workflows.allocating import allocations

        return allocations(
            self._session,
            expression,
            choice,
            grow=grow,
            count=count,
            loh_threshold=loh_threshold,
            stack_size=stack_size,
            processors=processors,
        )

    def check(
        self,
        types: Words = (),
        *,
        exclude: Words = (),
        target: Words = (),
        runtime: Words = (),
        baseline: PathArgument | None = None,
        update: bool = False,
        headers: Paths = (),
        libraries: Paths = (),
        shaders: Paths = (),
    ) -> CheckResult:
        """As `layoutcalc check`. Findings are a result; only bad input raises."""
        from layoutcalc.workflows.gate import Yardsticks, check

        if update and baseline is None:
            raise InputError.of("there is no baseline to update", "name it with baseline=")
        c = CSetup(headers=_paths(headers), libraries=_paths(libraries))
        path = None if baseline is None else Path(baseline)
        yardsticks = Yardsticks(
            baseline=path,
            update=update,
            c=c if c.headers or c.libraries else None,
            shaders=_paths(shaders),
        )
        with _working(self._session.afresh()) as session:
            outcome = check(session, _choice(types, exclude, target, runtime), yardsticks)
        coverage = {str(group): counts for group, counts in outcome.coverage.counts().items()}
        return CheckResult(outcome.findings, [each.finding for each in outcome.waived], coverage, list(session.notes))

    def diff(
        self,
        new: "Types | None" = None,
        types: Words = (),
        *,
        exclude: Words = (),
        target: Words = (),
        runtime: Words = (),
    ) -> "list[Difference]":
        """What differs from these types to `new` or, without it, from the first platform to each of the others."""
        from layoutcalc.workflows.comparison import compare

        with _working(self._session) as old, _working((new or self)._session) as other:
            return compare(old, other if new else None, _choice(types, exclude, target, runtime)).differences


def load(
    *inputs: PathArgument,
    references: Paths = (),
    vector_width: int | None = None,
    configuration: str | None = None,
    properties: Mapping[str, str] | None = None,
) -> Types:
    """Reads whatever a command takes as its inputs. With none, only framework types can be named."""
    settings = Settings(references=_paths(references), configuration=configuration, properties=properties or {})
    with _python_gc_paused():
        session = Session.open(inputs, settings, vector_width_of(vector_width))
    if session.problems:
        raise InputError(*session.problems)
    return Types(session)


def loads(spec: str) -> Types:
    """Reads a spec from a string. Its includes are relative to the working directory."""
    loader = Loader()
    return Types(Session(loader, [loader.from_text(spec, "spec.toml")]))


@contextmanager
def _working(session: Session) -> Iterator[Session]:
    """A command carries on past bad input, and reports it at the end; a call raises."""
    with _python_gc_paused():
        yield session
    problems = session.problems.copy()
    session.problems.clear()
    if problems:
        raise InputError(*problems)


@contextmanager
def _python_gc_paused() -> Iterator[None]:
    """This work makes many objects and no garbage, and Python's collector would spend a third of the time on it."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def _choice(types: Words, exclude: Words, target: Words, runtime: Words) -> Choice:
    return Choice.of(*map(_listed, (types, exclude, target, runtime)))


def _listed(words: Words) -> list[str]:
    return [word for word in ([words] if isinstance(words, str) else words) if word]


def _paths(paths: Paths) -> list[Path]:
    return [Path(each) for each in (paths if isinstance(paths, Iterable) and not isinstance(paths, str) else [paths])]
