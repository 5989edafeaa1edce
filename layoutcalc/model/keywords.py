"""C#'s keywords, for whatever writes C#."""

_KEYWORD_LIST = """
    abstract as base bool break byte case catch char checked class const continue decimal default delegate do double
    else enum event explicit extern false finally fixed float for foreach goto if implicit in int interface internal
    is lock long namespace new null object operator out override params private protected public readonly ref return
    sbyte sealed short sizeof stackalloc static string struct switch this throw true try typeof uint ulong unchecked
    unsafe ushort using virtual void volatile while record file required scoped extension
"""
_KEYWORDS = frozenset(_KEYWORD_LIST.split())


def escaped(dotted: str) -> str:
    return ".".join(f"@{part}" if part in _KEYWORDS else part for part in dotted.split("."))
