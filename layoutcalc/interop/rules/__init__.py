"""When a .NET declaration can stand for a foreign one.

A rule is a function: its name is the rule's, and its docstring the rule's sentence. An allowance says that a difference
is harmless. A requirement gives a `Fault` where it is broken. Rules never say what would mend a fault: `cures/` does.
"""
