"""Reads `[expect]` and `[waive]` tables."""

from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from layoutcalc.model.errors import Location, Problem, did_you_mean
from layoutcalc.model.expectations import Expectation, Expected, Waiver
from layoutcalc.model.names import fold
from layoutcalc.model.platforms import TARGETS
from layoutcalc.model.runtimes import RUNTIMES
from layoutcalc.sources.tables import Complain, read_table

_PLATFORMS = (*TARGETS, *RUNTIMES)


def read_expectation(
    pattern: str, raw: object, locate: Callable[..., Location], problems: list[Problem]
) -> Expectation | None:
    def read(table: object, *keys: str) -> Expected | None:
        def complain(key: str, message: str, hint: str) -> None:
            problems.append(Problem(f"expect {pattern}: {message}", hint, locate(*keys, key)))

        table = _with_flat_offsets(table, complain) if isinstance(table, dict) else table
        expected = read_table(table, Expected, complain, lambda key: did_you_mean(key, _PLATFORMS))
        if expected and expected.apart is not None and len(set(expected.apart)) < 2:
            complain("apart", "`apart` needs at least two fields", 'write it as apart = ["head", "tail"]')
        return expected

    entries = list(_with_joined_versions(raw)) if isinstance(raw, dict) else []
    for name, times in Counter(key.strip().lower() for key, _ in entries).items():
        if name in _PLATFORMS and times > 1:
            problems.append(Problem(f"expect {pattern}: {_twice(name)}", "join the two tables", locate(name)))
    tables = dict(entries)
    overridden = [key for key in tables if key.strip().lower() in _PLATFORMS]
    excluded = []
    for key in (key for key in tables if fold(key) == "exclude"):
        patterns = tables[key] if isinstance(tables[key], list) else [tables[key]]
        excluded += [each.strip() for each in patterns if isinstance(each, str)]
        if not all(isinstance(each, str) for each in patterns):
            message = f"expect {pattern}: `exclude` must be a list of strings"
            problems.append(Problem(message, 'write it as exclude = ["..."]', locate(key)))
    figures = {key: value for key, value in tables.items() if key not in overridden and fold(key) != "exclude"}
    everywhere = read(figures if tables else raw)
    overrides = {key.strip().lower(): expected for key in overridden if (expected := read(tables[key], key))}
    return Expectation(pattern.strip(), everywhere, overrides, locate, excluded) if everywhere else None


def read_waivers(
    raw: dict[str, Any], locate: Callable[..., Location], problems: list[Problem], path: tuple[str, ...] = ()
) -> Iterator[Waiver]:
    """To TOML, a bare `Packet.id` is the key `id` inside a table `Packet`."""
    for key, reason in raw.items():
        keys = (*path, key)
        pattern = ".".join(keys).strip()
        if isinstance(reason, dict):
            yield from read_waivers(reason, locate, problems, keys)
        elif isinstance(reason, str) and reason.strip():
            yield Waiver(pattern, reason.strip(), partial(locate, *keys))
        else:
            hint = f'write it as "{pattern}" = "why this is deliberate"'
            problems.append(Problem(f"the waiver of {pattern} needs a reason", hint, locate(*keys)))


def _with_joined_versions(raw: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    """To TOML, a bare `net8.0` is the key `0` inside a table `net8`."""
    for key, value in raw.items():
        is_split = key.lower().startswith("net") and isinstance(value, dict) and list(value) == ["0"]
        yield (f"{key}.0", value["0"]) if is_split else (key, value)


def _with_flat_offsets(table: dict[str, Any], complain: Complain) -> dict[str, Any]:
    """And a bare `stamp.key` is the key `key` inside a table `stamp`."""
    flat = dict(table)
    for key in (key for key in table if fold(key).endswith("offsets") and isinstance(table[key], dict)):
        entries = list(_leaves(table[key]))
        flat[key] = dict(entries)
        for path in (path for path, times in Counter(path for path, _ in entries).items() if times > 1):
            complain(key, _twice(path), "remove one")
    return flat


def _leaves(table: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in table.items():
        yield from _leaves(value, f"{prefix}{key}.") if value and isinstance(value, dict) else [(prefix + key, value)]


def _twice(key: str) -> str:
    return f"`{key}` is given twice, in different spellings"
