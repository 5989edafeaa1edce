"""Compares the covered types with the structs and unions of C headers."""

from collections.abc import Iterator, Mapping, Sequence

from msgspec.structs import replace

from layoutcalc.analysis.bindings import compare
from layoutcalc.analysis.coverage import type_item
from layoutcalc.analysis.expectations import Demand
from layoutcalc.analysis.findings import Finding, about, without_layout
from layoutcalc.crosscheck.c_compiler import CCompiler, CField, Header
from layoutcalc.layout.calculator import as_c_sees_it
from layoutcalc.model.c_setup import CSetup
from layoutcalc.model.errors import Failure, Location, did_you_mean
from layoutcalc.model.layouts import TypeLayout
from layoutcalc.model.names import is_compiler_made, short_name
from layoutcalc.render.bindings import side_by_side
from layoutcalc.workflows.gate_scope import GateScope

_NAME_IT = 'name the C type under [expect.Name] with c_type = "..."'


def check_bindings(
    scope: GateScope, c_types: Mapping[TypeLayout, Demand], setups: Sequence[CSetup]
) -> Iterator[Finding]:
    """`setups` are the specs' `[c]` tables, then the command line's."""
    paths = [path for setup in setups for path in setup.headers]
    scope.session.has_read(paths)
    last = setups[-1]
    flags = [*(f"-I{each}" for each in last.include_dirs), *(f"-D{each}" for each in last.defines), *last.flags]
    compiler = CCompiler(last.compiler, flags)
    results = [each for each in scope.checked.values() if each.definition.kind != "enum"]
    headers = {
        target: compiler.read(paths, target) for target in dict.fromkeys(each.platform.target for each in results)
    }
    compared = False
    for result in results:
        header = headers[result.platform.target]
        name = str(c_types[result].value) if result in c_types else short_name(result.type).rpartition(".")[2]
        record = header.record(name, loosely=result not in c_types and result.definition.layout != "auto")
        could_be_bound = result.definition.layout != "auto" and not is_compiler_made(result.name)
        if record:
            yield from _check_binding(result, record)
        elif result in c_types or (could_be_bound and scope.choice.patterns):
            yield _absent(result, name, header)
        else:
            if could_be_bound:
                scope.coverage.skipped(type_item(result), result.platform, "C", "not in the header")
            continue
        scope.coverage.compared(type_item(result), result.platform, "C")
        compared = True
    if not compared:
        message, place = "has no struct or union named as any type is", Location(str(paths[0]))
        yield Finding(check="header", subject="the header", message=message, location=place, details=(_NAME_IT,))


def _absent(result: TypeLayout, name: str, header: Header) -> Finding:
    return about(
        result, "header", f"the header has no struct or union `{name}`", did_you_mean(name, header.names, _NAME_IT)
    )


def _check_binding(result: TypeLayout, record: CField) -> Iterator[Finding]:
    layout = as_c_sees_it(result)
    if isinstance(layout, Failure):
        if layout.kind != "load":  # which is reported anyway
            yield without_layout(result, layout, "header")
    elif mismatch := compare(layout, record, result.platform.target):
        cure, field = f"likely cure: {mismatch.cure}", mismatch.field
        finding = about(
            result, "header", mismatch.message, cure, field=field, expected=mismatch.in_c, actual=mismatch.in_dotnet
        )
        yield replace(finding, sides=tuple(side_by_side(layout, record)))
