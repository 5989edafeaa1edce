"""What Marshal.AllocHGlobal takes from the system's allocator."""

from layoutcalc.heap.sizes import Block, Refused
from layoutcalc.model.layouts import round_up
from layoutcalc.model.platforms import Target

_WINDOWS_HEADER, _LOOK_ASIDE_LISTS = 8, 128
_THREAD_CACHE_BINS, _MMAP_THRESHOLD, _PAGE = 64, 128 * 1024, 4096


def unmanaged_block(size: int, target: Target) -> tuple[Block, int | None, str]:
    """The block, its size class if it has one, and a sentence about that."""
    if not 0 <= size < 2 ** (8 * target.pointer - 1):
        raise Refused("the size is negative or too large for the address space", "OutOfMemoryException")
    if target.allocator is None:
        raise Refused(f"the allocator of {target.name} is not modelled")
    unit = 2 * target.pointer
    header = _WINDOWS_HEADER if target.allocator == "windows" else target.pointer
    total = max(round_up(size + header, unit), 2 * unit)
    size_class: int | None = None
    if target.allocator == "windows":
        note = "Windows heap (modelled): too large for a look-aside list"
        if total <= _LOOK_ASIDE_LISTS * unit:
            size_class = total // unit - 1
            note = f"Windows heap (modelled): look-aside list {size_class} of 0 to {_LOOK_ASIDE_LISTS - 1}"
    else:
        note = f"glibc ({'measured' if target.allocator_is_measured else 'modelled'}): "
        if total < (2 + _THREAD_CACHE_BINS) * unit:
            size_class = total // unit - 2
            note += f"thread-cache bin {size_class} of 0 to {_THREAD_CACHE_BINS - 1}"
        elif total < _MMAP_THRESHOLD:
            note += "too large for the thread cache"
        else:
            header, total = unit, round_up(total + target.pointer, _PAGE)
            note += "mapped in whole pages, unless the heap has room or has raised its threshold"
    return Block(f"block({size})", "native", header, 0, size, total - header - size), size_class, note
