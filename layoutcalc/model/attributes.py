"""The attributes that bear on layout, as C# writes them."""

from collections.abc import Iterator

from layoutcalc.model.types import LayoutKind, MarshalAs, TypeDef


def layout_attributes(definition: TypeDef, layout: LayoutKind, is_stated: bool = False) -> Iterator[str]:
    """`layout` is the one to declare. What C# takes by default is left out, unless it `is_stated`."""
    if definition.extended:
        yield f"[ExtendedLayout(ExtendedLayoutKind.{'CUnion' if definition.extended == 'cunion' else 'CStruct'})]"
        return
    options = f", Pack = {definition.pack}" if definition.pack else ""
    options += f", Size = {definition.size}" if definition.size else ""
    options += f", CharSet = CharSet.{definition.charset.title()}" if definition.charset != "ansi" else ""
    if options or is_stated or layout != ("sequential" if definition.kind == "struct" else "auto"):
        yield f"[StructLayout(LayoutKind.{layout.title()}{options})]"


def marshal_attribute(marshal: MarshalAs) -> str:
    """Without its brackets."""
    options = "" if marshal.count is None else f", SizeConst = {marshal.count}"
    options += f", ArraySubType = UnmanagedType.{marshal.element}" if marshal.element else ""
    options += f", SafeArraySubType = VarEnum.{marshal.variant}" if marshal.variant else ""
    return f"MarshalAs(UnmanagedType.{marshal.kind}{options})"
