"""An open generic has no layout to record, so it is followed by what its declaration says of one."""

from collections.abc import Iterator

from layoutcalc.model.names import field_name, short_name
from layoutcalc.model.types import Field, TypeDef


def declaration_of(generic: TypeDef) -> tuple[str, ...]:
    """A line for each option and field. Parameters go by their positions, since renaming one moves nothing."""
    return (*_options(generic), *(_field(each) for each in generic.fields))


def _options(generic: TypeDef) -> Iterator[str]:
    options = {
        "layout": generic.extended or generic.layout,
        "base": generic.base and short_name(generic.base),
        "pack": generic.pack,
        "size": generic.size if generic.fields else 0,
        "charset": generic.charset != "ansi" and generic.charset,
        "inline_array": generic.inline_array,
        "ref": generic.is_ref and "true",
    }
    return (f"{key} = {value}" for key, value in options.items() if value)


def _field(field: Field) -> str:
    marshal, type = field.marshal, field.type
    options = (marshal.kind, marshal.count, marshal.element) if marshal else ()
    attribute = f"[MarshalAs({', '.join(str(each) for each in options if each is not None)})] " if options else ""
    return f"{attribute}{short_name(type)} {field_name(field.name)}"
