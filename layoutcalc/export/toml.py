"""Writes types as a spec that gives the same layouts."""

from collections.abc import Sequence

from layoutcalc.export.source import Exported
from layoutcalc.export.spec_tables import SpecTables
from layoutcalc.model.platforms import Platform
from layoutcalc.model.toml_text import toml_key, toml_value
from layoutcalc.model.types import TypeRef

_WIDTH = 100


def to_toml(types: Sequence[TypeRef], platforms: Sequence[Platform], targets: Sequence[str] = ()) -> Exported:
    tables = SpecTables(types, platforms[0])
    runtimes = list(dict.fromkeys(platform.runtime.name for platform in platforms))
    lines = [f"targets = {toml_value(list(targets))}"] if targets else []
    lines.append(f"runtimes = {toml_value(runtimes)}")
    for definition in tables.names:
        lines += ["", f"[{definition.kind}.{toml_key(tables.declared_name(definition))}]"]
        for key, value in tables.table(definition).items():
            line = f"{key} = {toml_value(value)}"
            if isinstance(value, list) and len(line) > _WIDTH:
                line = "\n".join([f"{key} = [", *(f"  {toml_value(item)}," for item in value), "]"])
            lines.append(line)
    return Exported("\n".join(lines) + "\n", len(tables.names))
