"""The findings of `check` as text, JSON, GitHub annotations and JUnit XML."""

from collections.abc import Iterable, Iterator, Sequence
from html import escape

from msgspec.structs import replace

from layoutcalc.analysis.findings import Finding
from layoutcalc.model.layouts import TypeLayout
from layoutcalc.model.platforms import Platform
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


def as_json(findings: Sequence[Finding], checked: int, notes: Iterable[str]) -> Iterator[bytes]:
    entries = (
        {
            "check": each.check,
            "type": each.type,
            **(platform_keys(each.platform) if each.platform else dict.fromkeys(("target", "runtime", "measured"))),
            "file": each.location and each.location.file,
            "line": each.location and each.location.line,
            "field": each.field,
            "expected": each.expected,
            "actual": each.actual,
            "message": f"{each.subject}: {each.message}",
            "details": each.details,
        }
        for each in findings
    )
    return document("failures", entries, passed=not findings, checked=checked, notes=list(notes))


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


def as_junit(findings: Sequence[Finding], checked: Iterable[TypeLayout]) -> Iterator[str]:
    """A test case for each type on each platform, and one for each finding that is about no type."""
    cases: dict[tuple[str, str], list[Finding]] = {(each.name, str(each.platform)): [] for each in checked}
    for finding in findings:
        cases.setdefault((finding.type or finding.subject, str(finding.platform or "layoutcalc")), []).append(finding)
    counts = f'name="layoutcalc" tests="{len(cases)}" failures="{sum(map(bool, cases.values()))}" errors="0"'
    yield f'<?xml version="1.0" encoding="UTF-8"?>\n<testsuites {counts}>\n  <testsuite {counts}>\n'
    for (name, platform), failed in cases.items():
        case = f'    <testcase classname="{_xml(platform)}" name="{_xml(name)}"'
        if not failed:
            yield f"{case}/>\n"
            continue
        body = "\n".join(map(_xml, as_text(failed, Screen(width=1000))))
        failure = f'<failure type="{failed[0].check}" message="{_xml(failed[0].message)}">{body}</failure>'
        yield f"{case}>\n      {failure}\n    </testcase>\n"
    yield "  </testsuite>\n</testsuites>\n"


def _xml(text: str) -> str:
    return escape(safe(text))
