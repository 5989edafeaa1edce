"""Compares the covered types with the structs and unions of C headers."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from msgspec.structs import replace

from layoutcalc.analysis.bindings import compare
from layoutcalc.analysis.findings import Finding, about, without_layout
from layoutcalc.crosscheck.c_compiler import CCompiler, CField, Header
from layoutcalc.layout.calculator import as_c_sees_it
from layoutcalc.model.errors import Failure, Location, did_you_mean
from layoutcalc.model.layouts import TypeLayout
from layoutcalc.model.names import is_compiler_made, short_name
from layoutcalc.render.bindings import side_by_side
from layoutcalc.workflows.coverage import Coverage

_NAME_IT = 'name the C type under [expect.Name] with c_type = "..."'


def check_headers(
    coverage: Coverage, c_types: Mapping[TypeLayout, str], compiler: CCompiler, paths: Sequence[Path]
) -> Iterator[Finding]:
    results = [each for each in coverage.checked.values() if each.definition.kind != "enum"]
    headers = {
        target: compiler.read(paths, target) for target in dict.fromkeys(each.platform.target for each in results)
    }
    compared = False
    passed_over: dict[str, dict[str, None]] = {}
    for result in results:
        header = headers[result.platform.target]
        name = c_types.get(result) or short_name(result.type).rpartition(".")[2]
        record = header.record(name, loosely=result not in c_types and result.definition.layout != "auto")
        could_be_bound = result.definition.layout != "auto" and not is_compiler_made(result.name)
        if record:
            yield from _check_binding(result, record)
        elif result in c_types or (could_be_bound and coverage.choice.patterns):
            yield _absent(result, name, header)
        else:
            if could_be_bound:
                passed_over.setdefault(name, {})[result.platform.target.name] = None
            continue
        compared = True
    if not compared:
        message, place = "has no struct or union named as any type is", Location(str(paths[0]))
        yield Finding(check="header", subject="the header", message=message, location=place, details=(_NAME_IT,))
    elif passed_over:
        names = (
            name if len(on) == len(headers) else f"{name} (on {', '.join(on)})" for name, on in passed_over.items()
        )
        coverage.types.note(f"not in the header, so not compared: {', '.join(names)}")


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
