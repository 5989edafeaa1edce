from itertools import permutations

from hypothesis import given, settings

import layoutcalc
from layoutcalc.analysis.advice import advise
from layoutcalc.layout.calculator import Calculator
from tests.strategies import HELPERS, declarations, field_types, platforms


def sizes_of_all_orders(types, kind, options, platform):
    """Declares every order as a type of its own, and lays each out in full."""
    keys = "".join(f"{key} = {value!r}\n" for key, value in options.items())
    orders = list(dict.fromkeys(permutations(types)))
    tables = (
        f"[{kind}.T{number}]\n{keys}fields = {[f'{type} f{at}' for at, type in enumerate(order)]}\n"
        for number, order in enumerate(orders)
    )
    loaded = layoutcalc.loads(HELPERS + "".join(tables))
    results = loaded.layouts(target=platform.target.name, runtime=platform.runtime.name)
    return dict(zip(orders, results[-len(orders) :]))


@settings(max_examples=150)
@given(field_types(7), declarations(), platforms)
def test_advice_equals_brute_force(types, declaration, platform):
    kind, options = declaration
    as_declared = sizes_of_all_orders(types, kind, options, platform)
    result = as_declared[tuple(types)]
    by_order = min(each.managed.size for each in as_declared.values())
    as_auto = sizes_of_all_orders(types, kind, options | {"layout": "auto"}, platform)
    by_auto = by_order if options["size"] or len(types) < 2 else min(each.managed.size for each in as_auto.values())
    advice = advise(result, Calculator(platform).managed)
    if min(by_order, by_auto) == result.managed.size:
        assert advice is None
    else:
        order = tuple(types[int(slot.name[1:])] for slot in advice.order)
        assert advice.size == min(by_order, by_auto) == result.managed.size - advice.saves
        assert advice.use_auto_layout == (by_auto < by_order)
        assert (as_auto if advice.use_auto_layout else as_declared)[order].managed.size == advice.size


def test_show_gives_the_order_and_warns_of_interop(cli, write):
    spec = write('[struct.S]\nfields = ["byte a", "long b", "byte c"]')
    shown = cli("show", spec, "--optimize").prose
    assert "to save 8 bytes (24 to 16), declare b, a, c" in shown
    assert "interop contract" in shown


def test_auto_layout_is_offered_where_it_wins(cli, write):
    spec = write('[struct.S]\nfields = ["long a", "int b"]')
    (entry,) = cli("show", spec, "--optimize", "--target", "win-x86", "--format", "json").json["types"]
    assert (entry["advice"]["auto_layout"], entry["advice"]["size"]) == (True, 12)
    assert "no order is smaller" in cli("show", spec, "--optimize", "--target", "win-x64").out
