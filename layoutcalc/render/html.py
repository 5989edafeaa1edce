"""The report as one self-contained page. The rows go in as data, and the page's script draws those in view."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import msgspec

from layoutcalc.model.errors import Problem
from layoutcalc.render.detail import Details, declared_at
from layoutcalc.render.report import Report
from layoutcalc.render.terminal import safe

_PAGE = Path(__file__).with_name("report.html")


def as_html(
    report: Report, details: Details, problems: Sequence[Problem] = (), notes: Sequence[str] = ()
) -> Iterator[bytes]:
    """`problems` are the inputs that failed to load, and so have no rows."""
    encode = msgspec.json.Encoder().encode
    numbers: dict[bytes, int] = {}  # most types are the same on most platforms
    rows = [
        (each.own_row, numbers.setdefault(encode(details.of(result)), len(numbers)), declared_at(result))
        if (result := each.result)
        else (each.own_row,)
        for each in report.ranked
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
    yield from (before, encode(data).replace(b"<", b"\\u003c"), after)
