"""Holds a binding against its C headers and its shipped libraries."""

from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from layoutcalc.analysis.expectations import Demand
from layoutcalc.analysis.findings import Finding
from layoutcalc.interop.c.header import Header
from layoutcalc.interop.c.reader import Wanted, read_headers
from layoutcalc.interop.imports import names_to_probe
from layoutcalc.interop.rules.constants import worth_probing
from layoutcalc.model.c_setup import CSetup, combined
from layoutcalc.model.errors import InputError, Location
from layoutcalc.model.layouts import TypeLayout
from layoutcalc.model.platforms import Target
from layoutcalc.workflows.binding_findings import header_findings
from layoutcalc.workflows.binding_scope import BindingScope
from layoutcalc.workflows.export_checks import check_exports
from layoutcalc.workflows.gate_scope import GateScope
from layoutcalc.workflows.header_checks import NAME_IT, HeaderCheck

_COMPILERS_AT_ONCE = 4


def check_bindings(
    scope: GateScope, c_types: Mapping[TypeLayout, Demand], setups: Sequence[CSetup]
) -> Iterator[Finding]:
    """`setups` are the specs' `[c]` tables, then the command line's."""
    parts = [part for setup in setups for part in (setup, *setup.additions.values())]
    scope.session.has_read(path for part in parts for path in (*part.headers, *part.libraries))
    if not any(part.headers or part.libraries for part in parts):
        raise InputError.of("[c] names no headers and no libraries", 'add headers = ["native.h"]')
    binding = BindingScope(scope)
    by_target = {platform.target: combined(setups, platform.target) for platform in binding.libraries}
    if not any(each.headers or each.libraries for each in by_target.values()):
        raise InputError.of(
            f"[c] has nothing for {', '.join(each.name for each in by_target)}", "name another --target"
        )
    if any(part.headers for part in parts):
        yield from _check_headers(binding, c_types, by_target)
    yield from check_exports(binding, setups, by_target)


def _check_headers(
    binding: BindingScope, c_types: Mapping[TypeLayout, Demand], setups: Mapping[Target, CSetup]
) -> Iterator[Finding]:
    headers = _read(binding, {target: setup for target, setup in setups.items() if setup.headers})
    for target in setups.keys() - headers.keys():
        binding.gate.session.note(f"[c] names no headers for {target.name}, so nothing is compared with C there")
    checks = [HeaderCheck(binding, it, headers[it.target], c_types) for it in binding.libraries if it.target in headers]
    findings = list(header_findings(checks))
    yield from findings
    if checks and not findings and not any(each.has_compared for each in checks):
        place = Location(str(setups[checks[0].platform.target].headers[0]))
        message = "declares none of the input's types, imports or constants"
        yield Finding(check="header", subject="the header", message=message, location=place, details=(NAME_IT,))


def _read(binding: BindingScope, setups: Mapping[Target, CSetup]) -> dict[Target, Header]:
    files: list[Path] = []
    reads = [partial(read_headers, setup, it, _wanted(binding, it), files.append) for it, setup in setups.items()]
    try:
        with ThreadPoolExecutor(_COMPILERS_AT_ONCE) as pool:
            started = [pool.submit(each) for each in reads]
        return {target: each.result() for target, each in zip(setups, started)}
    finally:
        binding.gate.session.has_read(dict.fromkeys(files))


def _wanted(binding: BindingScope, target: Target) -> Wanted:
    platforms = [each for each in binding.libraries if each.target is target]
    functions = {name: None for it in platforms for each in binding.imports(it) for name in names_to_probe(each, it)}
    constants = {owner: members for each in platforms for owner, members in binding.constants(each).items()}
    return Wanted(functions, partial(worth_probing, constants.values()))
