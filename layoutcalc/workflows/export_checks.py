"""Checks that each shipped library exports what is imported from it."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from layoutcalc.analysis.findings import Finding
from layoutcalc.interop.entry_points import RULED_OUT, is_called, library_key
from layoutcalc.interop.exports import Exports, read_exports
from layoutcalc.layout.calculator import Calculator
from layoutcalc.model.c_setup import CSetup
from layoutcalc.model.errors import MOST_SUGGESTIONS, InputError, Location, did_you_mean
from layoutcalc.model.methods import Import
from layoutcalc.model.platforms import TARGETS, Platform, Target
from layoutcalc.workflows.binding_scope import BindingScope, about_import, import_item

_AGAINST = "the library"
_THROWS = "calling it throws EntryPointNotFoundException, unless a library that this one needs has it"
_CRASHES = "calling it crashes the process; take its address with NativeLibrary.GetExport"


def check_exports(
    binding: BindingScope, setups: Sequence[CSetup], by_target: Mapping[Target, CSetup]
) -> Iterator[Finding]:
    """A file says which target it is for, so it is checked for that one even if the run does not name it.

    But where `--target` is given, some file must be for it.
    """
    for_any_target = {path for setup in setups for path in setup.libraries}
    shipped: dict[Platform, dict[Import, list[Exports]]] = {}
    unused = []
    paths = dict.fromkeys(path for setup in by_target.values() for path in setup.libraries)
    read = {path: read_exports(path, lambda each: binding.gate.session.has_read([each])) for path in paths}
    if binding.gate.choice.targets:
        if not any(each.is_for(target) for slices in read.values() for each in slices for target in by_target):
            for_any_target.clear()
        shipped = {it: {each: [] for each in binding.imports(it)} for it in binding.libraries if paths}
    for path, slices in read.items():
        listed_for = [target for target, setup in by_target.items() if path in setup.libraries]
        is_used = False
        for exports, platform, imports in _uses(binding, slices, listed_for, path in for_any_target):
            served = _served(exports, imports, binding.gate.session.calculator(platform))
            is_used = is_used or bool(served)
            files = shipped.setdefault(platform, {})
            for imported in imports:
                files.setdefault(imported, []).extend([exports] if imported in served else [])
        unused += [] if is_used else [path]
    for platform, files in shipped.items():
        yield from _check(binding, platform, files)
    yield from map(_serves_nothing, unused)


def _uses(
    binding: BindingScope, slices: Sequence[Exports], targets: Sequence[Target], may_be_for_another: bool
) -> Iterator[tuple[Exports, Platform, list[Import]]]:
    """Each part of a file with a platform that it runs on, and the imports that are made there."""
    platforms = [each for each in binding.libraries if each.target in targets]
    in_run = [(exports, each) for exports in slices for each in platforms if exports.is_for(each.target)]
    own = [(exports, it) for exports in slices if (it := next(filter(exports.is_for, TARGETS.values()), None))]
    if not (in_run or (own and may_be_for_another)):
        built_for = " and ".join(f"{each.binary.systems[0]}-{each.binary.processor}" for each in slices)
        message = f"is built for {built_for}, not for {', '.join(each.name for each in targets)}"
        raise InputError.of(message, "name the file that ships for that target", Location(str(slices[0].path)))
    yield from ((exports, platform, binding.imports(platform)) for exports, platform in in_run)
    for exports, target in () if in_run else own:
        yield exports, Platform(target, platforms[0].runtime), binding.imports(platforms[0])


def _served(exports: Exports, imports: Sequence[Import], calculator: Calculator) -> set[Import]:
    """Those that name the file or, since a resolver may rename it, those of the library that it mostly exports."""
    totals = Counter(library_key(each.library) for each in imports)
    names = {library_key(exports.path.name)} & totals.keys()
    if not names:
        found = Counter(library_key(each.library) for each in imports if exports.symbol_for(each, calculator))
        names = {name for name, count in found.items() if 2 * count >= totals[name]}
    return {each for each in imports if library_key(each.library) in names}


def _check(binding: BindingScope, platform: Platform, files: Mapping[Import, Sequence[Exports]]) -> Iterator[Finding]:
    coverage, calculator, missing = binding.gate.coverage, binding.gate.session.calculator(platform), []
    for imported, candidates in files.items():
        if not binding.chooses(imported.owner):
            continue
        if not is_called(imported, platform):
            coverage.skipped(import_item(imported), platform, _AGAINST, RULED_OUT)
        elif candidates:
            coverage.compared(import_item(imported), platform, _AGAINST)
            for exports in candidates:
                symbol = exports.symbol_for(imported, calculator)
                if symbol is None:
                    missing.append((imported, exports))
                elif not exports.symbols[symbol]:
                    message = f"`{symbol}` is a variable in {exports.path.name}, not a function"
                    yield about_import(imported, platform, "export", message, _CRASHES)
        else:
            coverage.skipped(import_item(imported), platform, _AGAINST, f"no file was given for {imported.library}")
    for imported, exports in missing:
        hint = did_you_mean(imported.entry_point, exports.symbols) if len(missing) <= MOST_SUGGESTIONS else ""
        message = f"{exports.path.name} does not export `{imported.entry_point}`"
        yield about_import(imported, platform, "export", message, hint or _THROWS)


def _serves_nothing(path: Path) -> Finding:
    hint = "name the file as the imports do, or check another"
    message = "is named by no import, and exports too few of any library's"
    return Finding(
        check="export", subject="the library", message=message, location=Location(str(path)), details=(hint,)
    )
