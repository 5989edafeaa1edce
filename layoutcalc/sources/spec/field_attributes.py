"""Turns a field's attributes into the keys of a field table, which C# spells alike."""

from collections.abc import Iterator, Sequence

from layoutcalc.model.errors import InputError, did_you_mean
from layoutcalc.model.marshal_kinds import UNMANAGED_TYPES, VARIANT_TYPES
from layoutcalc.model.names import fold
from layoutcalc.syntax.constants import Constant, ConstantNames, whole_number
from layoutcalc.syntax.nodes import Node, child, children, field, identifier, text_of

_READ = ("FieldOffset", "MarshalAs")
_BELONG_ELSEWHERE = {
    "StructLayout": "give the type's table `layout`, `pack`, `size` or `charset`",
    "InlineArray": "give the struct's table `inline_array`",
    "FixedBuffer": "write the field as `fixed byte raw[12]`",
}
_ENUM_KEYS = {"marshalas": UNMANAGED_TYPES, "arraysubtype": UNMANAGED_TYPES, "safearraysubtype": VARIANT_TYPES}
_NO_EFFECT = ("SafeArrayUserDefinedSubType", "IidParameterIndex", "MarshalType", "MarshalTypeRef", "MarshalCookie")


def attribute_keys(sections: Sequence[Node], constants: ConstantNames) -> dict[str, str | int]:
    keys: dict[str, str | int] = {}
    for target, name, arguments in _attributes(sections):
        if name not in _READ:
            _check_harmless(name, arguments)
        elif name in keys:
            raise InputError.of(f"`{name}` is given twice", "remove one")
        elif target != "field:":
            raise InputError.of(f"`{name}` has no effect after `{target}`", f"write [field: {name}(...)]")
        else:
            keys |= _keys(name, arguments, constants)
    return keys


def is_thread_static(sections: Sequence[Node]) -> bool:
    return any(name == "ThreadStatic" for _, name, _ in _attributes(sections))


def _attributes(sections: Sequence[Node]) -> Iterator[tuple[str, str, list[Node]]]:
    """The target, the name without its namespace or the ending `Attribute`, and the arguments of each."""
    for section in sections:
        specifier = child(section, "attribute_target_specifier")
        target = f"{specifier.children[0].type if specifier else 'field'}:"
        for attribute in children(section, "attribute"):
            arguments = children(child(attribute, "attribute_argument_list"), "attribute_argument")
            yield target, _last_name(field(attribute, "name")).removesuffix("Attribute"), arguments


def _last_name(dotted: Node) -> str:
    return identifier(dotted.child_by_field_name("name") or dotted)


def _keys(name: str, arguments: Sequence[Node], constants: ConstantNames) -> dict[str, str | int]:
    if not arguments or child(arguments[0], "="):
        example = "0" if name == "FieldOffset" else "UnmanagedType.U1"
        raise InputError.of(f"`{name}` needs an argument", f"write [{name}({example})]")
    keys = {name: _value(name, arguments[0].children[-1], constants)}
    for argument in arguments[1:]:
        key = text_of(argument.children[0])
        if not child(argument, "=") or key in keys:
            raise InputError.of(f"`{name}` cannot take `{key[:40]}` here", "name each option once: SizeConst = 4")
        if key not in _NO_EFFECT:
            keys[key] = _value(key, argument.children[-1], constants)
    return keys


def _check_harmless(name: str, arguments: Sequence[Node]) -> None:
    if name in _BELONG_ELSEWHERE:
        raise InputError.of(f"`{name}` is not an attribute of a field", _BELONG_ELSEWHERE[name])
    marshals = any(text_of(each).startswith("UnmanagedType.") for each in arguments)
    if hint := did_you_mean(name, _READ, "did you mean `MarshalAs`?" if marshals else ""):
        raise InputError.of(f"unknown attribute `{name}`", f"{hint} If it does not bear on layout, remove it")


def _value(key: str, written: Node, constants: ConstantNames) -> str | int:
    if fold(key) not in _ENUM_KEYS:
        return whole_number(text_of(written), constants)
    if written.type in ("identifier", "member_access_expression"):
        return _last_name(written)  # the table checks the word, in any letter case
    code = whole_number(text_of(written), _UnmanagedTypes())
    return _ENUM_KEYS[fold(key)].get(code, code)


class _UnmanagedTypes(ConstantNames):
    """For `(UnmanagedType)4` and `(short)UnmanagedType.U1`."""

    def constant(self, name: str) -> Constant:
        member = name.rpartition("UnmanagedType.")[2]
        code = next((code for code, each in UNMANAGED_TYPES.items() if each == member), None)
        return super().constant(name) if code is None else Constant("int", code)

    def zero(self, type: str) -> Constant:
        return Constant("int", 0) if type.endswith(("UnmanagedType", "VarEnum")) else super().zero(type)
