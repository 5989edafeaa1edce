"""The findings of `check` as text, JSON, GitHub annotations, JUnit XML and waivers."""

from collections.abc import Iterable, Iterator, Sequence
from html import escape

from msgspec.structs import replace

from layoutcalc.analysis.coverage import Coverage, Item
from layoutcalc.analysis.findings import Finding
from layoutcalc.analysis.waivers import Waived, pattern_for
from layoutcalc.model.platforms import Platform
from layoutcalc.model.toml_text import toml_key, toml_value
from layoutcalc.render.json import document, platform_keys
from layoutcalc.render.terminal import Screen, name_platforms, safe


def _merged(findings: Iterable[Finding]) -> Iterator[tuple[Finding, str]]:
    """Each finding once, however many platforms it holds on, with its first line."""
    platforms: dict[Finding, list[Platform]] = {}
    for finding in findings:
        platforms.setdefault(replace(finding, platform=None), []).extend([finding.platform] if finding.platform else [])
    for finding, where in platforms.items():
        yield finding, f"{finding.subject}{f' on {name_platforms(where)}' if where else ''}: {finding.message}"


def as_text(findings: Sequence[Finding], screen: Screen) -> Iterator[str]:
    for finding, headline in _merged(findings):
        # The first line is never wrapped, so that an editor or grep takes it whole.
        yield screen.line(f"{finding.location}: {headline}" if finding.location else headline, "bad")
        for detail in finding.details:
            yield from screen.wrapped("  ", detail, indent=4)
        yield from (screen.line(f"  {line}") for line in finding.sides)


def as_json(
    findings: Sequence[Finding], waived: Iterable[Waived], coverage: Coverage, checked: int, notes: Iterable[str]
) -> Iterator[bytes]:
    skipped = [
        {"name": it.item.name, "group": it.item.group, "against": it.against or None, "reason": it.reason}
        | _platform(it.platform)
        for it in coverage.skips()
    ]
    return document(
        "failures",
        map(_entry, findings),
        passed=not findings,
        checked=checked,
        coverage=coverage.counts(),
        notes=list(map(safe, notes)),
        skipped=skipped,
        waived=[_entry(each.finding) | {"reason": each.waiver.reason} for each in waived],
    )


def _entry(finding: Finding) -> dict[str, object]:
    return {
        "check": finding.check,
        "rule": finding.rule,
        "type": finding.type,
        "function": finding.function,
        **_platform(finding.platform),
        "file": finding.location and safe(finding.location.file),
        "line": finding.location and finding.location.line,
        "field": finding.field,
        "expected": finding.expected,
        "actual": finding.actual,
        "message": safe(f"{finding.subject}: {finding.message}"),
        "details": list(map(safe, finding.details)),
    }


def _platform(platform: Platform | None) -> dict[str, object]:
    return platform_keys(platform) if platform else dict.fromkeys(("target", "runtime", "measured"))


def as_waivers(findings: Sequence[Finding]) -> Iterator[str]:
    """A table to paste into a spec. Each reason is the finding itself, until someone writes a better one.

    Drift is left to `--update`, since a waiver would accept every later change too.
    """
    reasons: dict[str, str] = {}
    for finding in findings:
        if finding.check != "baseline" and (pattern := pattern_for(finding)):
            reasons.setdefault(pattern, f"to review: {finding.message}")
    if reasons:
        yield "[waive]\n"
    yield from (f"{toml_key(pattern)} = {toml_value(safe(reason))}\n" for pattern, reason in sorted(reasons.items()))


def as_annotations(findings: Sequence[Finding]) -> Iterator[str]:
    for finding, headline in _merged(findings):
        properties = {"title": f"layoutcalc {finding.check}"}
        if place := finding.location:
            properties = {"file": place.file.replace("\\", "/"), "line": str(place.line or "")} | properties
        head = ",".join(f"{key}={_property(value)}" for key, value in properties.items() if value)
        yield f"::error {head}::{'%0A'.join(map(_data, [headline, *finding.details, *finding.sides]))}\n"


def _data(text: str) -> str:
    return safe(text).replace("%", "%25")


def _property(text: str) -> str:
    return _data(text).replace(":", "%3A").replace(",", "%2C")


def as_junit(findings: Sequence[Finding], coverage: Coverage) -> Iterator[str]:
    """A test case for each thing on each platform, and one for each finding that is about no one thing."""
    failed: dict[tuple[Item, Platform | None], list[Finding]] = {}
    for finding in findings:
        item = finding.item or Item("types", finding.subject)
        failed.setdefault((item, finding.platform), []).append(finding)
    results = {case: _failure(failed[case]) if case in failed else _skipped(coverage, case) for case in coverage.cases}
    results |= {case: _failure(each) for case, each in failed.items() if case not in results}
    skipped = sum(map(bool, results.values())) - len(failed)
    counts = f'name="layoutcalc" tests="{len(results)}" failures="{len(failed)}" errors="0" skipped="{skipped}"'
    yield f'<?xml version="1.0" encoding="UTF-8"?>\n<testsuites {counts}>\n  <testsuite {counts}>\n'
    homes = coverage.namesakes()
    for (item, platform), result in results.items():
        name = f"{item.name} ({homes[item]})" if item in homes else item.name
        case = f'    <testcase classname="{_xml(str(platform or "layoutcalc"))}" name="{_xml(name)}"'
        yield f"{case}>\n      {result}\n    </testcase>\n" if result else f"{case}/>\n"
    yield "  </testsuite>\n</testsuites>\n"


def _failure(findings: Sequence[Finding]) -> str:
    body = "\n".join(map(_xml, as_text(findings, Screen(width=1000))))
    return f'<failure type="{findings[0].check}" message="{_xml(findings[0].message)}">{body}</failure>'


def _skipped(coverage: Coverage, case: tuple[Item, Platform | None]) -> str:
    reasons = list(coverage.cases[case].values())
    if case[0] in coverage.waived:
        reasons = [f"waived: {coverage.waived[case[0]]}"]
    return "" if None in reasons else f'<skipped message="{_xml(str(reasons[0]))}"/>'


def _xml(text: str) -> str:
    return escape(safe(text))
