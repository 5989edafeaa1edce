"""The JSON Schema of spec and scenario files, generated from the records that read them."""

from typing import Any

import msgspec

from layoutcalc.model.expectations import Expected
from layoutcalc.model.platforms import TARGETS
from layoutcalc.model.runtimes import RUNTIMES
from layoutcalc.simulator.program import MethodSpec, Settings
from layoutcalc.sources.spec.c_setup import CTable
from layoutcalc.sources.spec.schema import TABLES, FieldTable

Schema = dict[str, Any]


def json_schema() -> str:
    records = [*TABLES.values(), FieldTable, Expected, CTable, Settings, MethodSpec]
    _, parts = msgspec.json.schema_components(records, ref_template="#/definitions/{name}")
    for part in parts.values():
        part["properties"] = {key: _without_null(value) for key, value in part["properties"].items()}
    declaration = {"type": "string", "description": 'A C# declaration, such as "int count".'}
    for name in ("StructTable", "ClassTable"):
        parts[name]["properties"]["fields"] = _list_of({"anyOf": [declaration, _reference("FieldTable")]})
    overrides = {name: _reference("Expected") for name in (*TARGETS, *RUNTIMES)}
    # To TOML, a bare `net8.0` is the key `0` inside a table `net8`.
    overrides |= {name[:-2]: _tables_of("Expected") for name in RUNTIMES if name.endswith(".0")}
    overrides["exclude"] = _list_of({"type": "string"}) | {"description": "Patterns of types to leave out."}
    parts["Expectation"] = parts["Expected"] | {"properties": parts["Expected"]["properties"] | overrides}
    properties = {
        "include": _list_of({"type": "string"}) | {"description": "Specs and assemblies, relative to this file."},
        "targets": _list_of({"enum": [*TARGETS, "all"]}),
        "runtimes": _list_of({"enum": [*RUNTIMES, "all"]}),
        **{kind: _tables_of(table.__name__) for kind, table in TABLES.items()},
        "expect": _tables_of("Expectation"),
        "waive": {"type": "object", "description": 'PATTERN = "reason", for findings that are deliberate.'},
        "c": _reference("CTable"),
        **parts.pop("Settings")["properties"],
        "method": _tables_of("MethodSpec"),
    }
    schema = {
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "A layoutcalc spec or scenario",
        "type": "object",
        "properties": properties,
        "additionalProperties": False,
        "definitions": dict(sorted(parts.items())),
    }
    return msgspec.json.format(msgspec.json.encode(schema), indent=2).decode() + "\n"


def _without_null(schema: Schema) -> Schema:
    """TOML has no null."""
    if "anyOf" not in schema:
        return schema
    (only,) = (each for each in schema["anyOf"] if each != {"type": "null"})
    return dict(only)


def _reference(name: str) -> Schema:
    return {"$ref": f"#/definitions/{name}"}


def _list_of(item: Schema) -> Schema:
    return {"type": "array", "items": item}


def _tables_of(name: str) -> Schema:
    return {"type": "object", "additionalProperties": _reference(name)}
