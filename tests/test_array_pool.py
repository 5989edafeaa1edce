"""The lengths that ArrayPool<int>.Shared gave on .NET 10."""

import pytest

import layoutcalc


@pytest.mark.parametrize(("asked", "length"), [(1, 16), (8, 16), (16, 16), (17, 32)])
def test_a_pool_rents_a_power_of_two_from_sixteen(asked, length):
    (allocation,) = layoutcalc.load().allocations(f"ArrayPool<int>({asked})", target="linux-x64")
    assert allocation.parts[0].data == 4 * length
