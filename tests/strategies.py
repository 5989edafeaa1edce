"""Random specs for the property tests."""

from hypothesis import strategies as st

from layoutcalc.model.platforms import choose_platforms

SCALARS = ["byte", "short", "int", "long", "double", "bool", "char", "nint"]
OTHERS = ["string", "Guid", "DateTime", "decimal", "int?", "(byte, long)", "Odd", "Three", "Packed", "Holder"]
HELPERS = """
[struct.Odd]
size = 5
fields = ["int a"]
[struct.Three]
fields = ["byte a, b, c"]
[struct.Packed]
pack = 2
fields = ["long a", "short b"]
[struct.Holder]
fields = ["object a", "byte b"]
[class.AutoBase]
fields = ["byte inherited"]
[class.OrderedBase]
layout = "sequential"
fields = ["short inherited"]
"""

platforms = st.sampled_from(choose_platforms(["all"], ["all"]))


def field_types(most):
    return st.lists(st.sampled_from(SCALARS * 2 + OTHERS), min_size=1, max_size=most)


@st.composite
def declarations(draw):
    """A kind and its options."""
    kind, layout = draw(st.sampled_from(["struct", "struct", "class"])), draw(st.sampled_from(["sequential", "auto"]))
    options = {"layout": layout, "pack": draw(st.sampled_from([0, 0, 0, 1, 2, 4]))}
    options["size"] = draw(st.sampled_from([0, 0, 0, 0, 3, 20]))
    if kind == "class" and draw(st.booleans()):
        options["base"] = "AutoBase" if layout == "auto" else "OrderedBase"
    return kind, options


def declared(types):
    return "; ".join(f"{type} f{number}" for number, type in enumerate(types))
