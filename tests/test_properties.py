"""What holds for every layout on every platform."""

from itertools import pairwise

from hypothesis import given

from layoutcalc import Layout
from tests.strategies import HELPERS, declarations, declared, field_types, platforms
from tests.support import offsets, struct


def lay_out(types, declaration, platform):
    kind, options = declaration
    return struct(declared(types), platform.target.name, platform.runtime.name, kind, HELPERS, **options)


@given(field_types(8), declarations(), platforms)
def test_fields_and_padding_tile_the_type(types, declaration, platform):
    result = lay_out(types, declaration, platform)
    for view in (each for each in (result.managed, result.native) if isinstance(each, Layout)):
        slots = sorted(view.fields, key=lambda slot: slot.offset)
        assert all(one.end <= two.offset for one, two in pairwise(slots))
        assert slots[0].offset >= 0 and slots[-1].end <= view.size
        assert sum(slot.size for slot in slots) + view.padding == view.size


@given(field_types(8), declarations(), platforms)
def test_references_are_aligned_and_objects_are_whole_pointers(types, declaration, platform):
    managed, pointer = lay_out(types, declaration, platform).managed, platform.target.pointer
    assert all(slot.offset % pointer == 0 for slot in managed.fields if slot.type_name in ("string", "Holder"))
    assert managed.heap_size % pointer == 0
    assert managed.heap_size >= managed.size + 2 * pointer


@given(field_types(8), declarations(), platforms)
def test_marshaling_keeps_order_and_a_blittable_type_keeps_its_bytes(types, declaration, platform):
    result = lay_out(types, declaration, platform)
    if isinstance(result.native, Layout):
        assert offsets(result.native) == sorted(offsets(result.native))
        if result.native.blittable and platform.runtime.engine == "clr":
            assert offsets(result.native) == offsets(result.managed)
    else:
        assert result.native.reason


@given(field_types(8), declarations(), platforms)
def test_static_and_volatile_change_nothing(types, declaration, platform):
    kind, options = declaration
    fields = "static long shared; const int Limit = 1 << 4; " + declared(f"volatile {each}" for each in types)
    dressed = struct(fields, platform.target.name, platform.runtime.name, kind, HELPERS, **options).managed
    plain = lay_out(types, declaration, platform).managed
    assert (dressed.size, offsets(dressed)) == (plain.size, offsets(plain))
