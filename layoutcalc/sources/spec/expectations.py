"""Reads one `[expect]` table."""

from collections.abc import Callable
from typing import Any

from layoutcalc.model.errors import Location, Problem, did_you_mean
from layoutcalc.model.expectations import Expectation, Expected
from layoutcalc.model.platforms import TARGETS
from layoutcalc.model.runtimes import RUNTIMES
from layoutcalc.sources.tables import read_table

_PLATFORMS = (*TARGETS, *RUNTIMES)


def read_expectation(
    pattern: str, raw: object, locate: Callable[..., Location], problems: list[Problem]
) -> Expectation | None:
    def read(table: object, *keys: str) -> Expected | None:
        def complain(key: str, message: str, hint: str) -> None:
            problems.append(Problem(f"expect {pattern}: {message}", hint, locate(*keys, key)))

        return read_table(table, Expected, complain, lambda key: did_you_mean(key, _PLATFORMS))

    tables = _join_versions(raw) if isinstance(raw, dict) else {}
    overridden = [key for key in tables if key.strip().lower() in _PLATFORMS]
    everywhere = read({key: value for key, value in tables.items() if key not in overridden} if tables else raw)
    overrides = {key.strip().lower(): expected for key in overridden if (expected := read(tables[key], key))}
    return Expectation(pattern.strip(), everywhere, overrides, locate) if everywhere else None


def _join_versions(raw: dict[str, Any]) -> dict[str, Any]:
    """To TOML, a bare `net8.0` is the key `0` inside a table `net8`."""
    joined = {}
    for key, value in raw.items():
        if key.lower().startswith("net") and isinstance(value, dict) and list(value) == ["0"]:
            key, value = f"{key}.0", value["0"]
        joined[key] = value
    return joined
