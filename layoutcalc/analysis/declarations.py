"""An open generic has no layout to record, so it is followed by what its declaration says of one."""

from collections.abc import Iterator, Sequence

from layoutcalc.model.names import field_name, spell, stable_name, with_arguments
from layoutcalc.model.platforms import Platform
from layoutcalc.model.types import Field, Link, TypeDef, TypeRef, head
from layoutcalc.sources.buffers import BUFFER_SUFFIX


def declaration_of(generic: TypeDef, platform: Platform) -> tuple[str, ...]:
    """A line for each option and field. Parameters go by their positions, since renaming one moves nothing."""
    return (*_options(generic), *(_field(each, platform) for each in generic.fields))


def _name(type: TypeRef) -> str:
    def in_full(named: Link | TypeDef, arguments: Sequence[str]) -> str:
        return with_arguments(stable_name(named.name), arguments)

    return spell(type, in_full)


def _options(generic: TypeDef) -> Iterator[str]:
    options = {
        "layout": generic.extended or generic.layout,
        "base": generic.base and _name(generic.base),
        "pack": generic.pack,
        "size": generic.size if generic.fields else 0,
        "charset": generic.charset != "ansi" and generic.charset,
        "inline_array": generic.inline_array,
        "ref": generic.is_ref and "true",
    }
    return (f"{key} = {value}" for key, value in options.items() if value)


def _field(field: Field, platform: Platform) -> str:
    marshal, type, named = field.marshal, field.type, head(field.type)
    if isinstance(named, Link | TypeDef) and named.name.endswith(BUFFER_SUFFIX):
        buffer = named.find(platform)
        return f"fixed {_name(buffer.fields[0].type)} {field.name}[{buffer.buffer_length}]"
    options = (marshal.kind, marshal.count, marshal.element, marshal.variant) if marshal else ()
    attribute = f"[MarshalAs({', '.join(str(each) for each in options if each is not None)})] " if options else ""
    return f"{attribute}{_name(type)} {field_name(field.name)}"
