"""The report as one self-contained page. The rows go in as data, and the page's script draws those in view."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import msgspec

from layoutcalc.analysis.ranking import Ranked
from layoutcalc.model.errors import Problem
from layoutcalc.render.detail import Details, Line, declared_at
from layoutcalc.render.report import Report
from layoutcalc.render.terminal import safe

_PAGE = Path(__file__).with_name("report.html")
_encode = msgspec.json.Encoder().encode


def detail_of(details: Details, ranked: Ranked) -> tuple[bytes, Line | None] | None:
    """The `words` of a row."""
    return (_encode(details.of(ranked.result)), declared_at(ranked.result)) if ranked.result else None


def as_html(report: Report, problems: Sequence[Problem] = (), notes: Sequence[str] = ()) -> Iterator[bytes]:
    """`problems` are the inputs that failed to load, and so have no rows."""
    numbers: dict[bytes, int] = {}  # most types are the same on most platforms
    rows = [
        (row, numbers.setdefault(each.words[0], len(numbers)), each.words[1]) if each.words else (row,)
        for each in report.ranked
        for row in each.rows
    ]
    data = {
        "summary": [*report.summary(), *(f"note: {safe(each)}" for each in notes)],
        "problems": [" ".join(map(safe, str(each).splitlines())) for each in dict.fromkeys(problems)],
        "sections": report.sections(),
        "rows": rows,
        "details": list(map(msgspec.Raw, numbers)),
    }
    page = _PAGE.read_bytes()
    for name in ("css", "js"):
        page = page.replace(f"/*{name}*/".encode(), _PAGE.with_suffix(f".{name}").read_bytes())
    before, after = page.split(b"null/*data*/")
    # No `<` may reach the page, or a name could close the script element.
    yield from (before, _encode(data).replace(b"<", b"\\u003c"), after)
