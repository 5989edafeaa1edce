"""The report as one self-contained page. The rows go in as data, and the page's script draws those in view."""

from collections.abc import Iterator
from pathlib import Path

import msgspec

from layoutcalc.model.layouts import Layout
from layoutcalc.render.report import Report

_PAGE = Path(__file__).with_name("report.html")
_PLACEHOLDER = b"null/*data*/"


def as_html(report: Report) -> Iterator[bytes]:
    details = []
    for each in report.ranked:
        managed, native, advice = each.result.managed, each.result.native, each.advice
        details.append(
            (
                _fields(managed) if isinstance(managed, Layout) else None,
                [(slot.offset, slot.size) for slot in native.fields] if isinstance(native, Layout) else None,
                advice and ([slot.name for slot in advice.order], advice.use_auto_layout, advice.is_interop_contract),
            )
        )
    data = {"summary": report.summary(), "rows": [each.row for each in report.ranked], "details": details}
    before, after = _PAGE.read_bytes().split(_PLACEHOLDER)
    # No `<` may reach the page, or a name could close the script element.
    yield from (before, msgspec.json.encode(data).replace(b"<", b"\\u003c"), after)


def _fields(layout: Layout) -> list[tuple[str, str, int, int]]:
    return [(slot.field.name, slot.type_name, slot.offset, slot.size) for slot in layout.fields]
