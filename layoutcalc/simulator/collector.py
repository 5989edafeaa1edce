"""The managed heap of a scenario: bump allocation, the large object heap's holes, and collections."""

from collections.abc import Iterable

from msgspec import Struct

from layoutcalc.simulator.memory import Cell, HeapObject, objects_in

SMALL_HEAP, LARGE_HEAP, FROZEN_HEAP = 0x1000_0000, 0x5000_0000, 0x0800_0000


class CollectionResult(Struct):
    generation: int
    survivors: list[HeapObject]
    freed: list[HeapObject]
    moved: list[tuple[HeapObject, int]]
    """With the address that each had."""
    updated: list[Cell]
    """The references to objects that moved."""


class ManagedHeap:
    """The generations lie end to end, the oldest first, so that compacting is sliding down."""

    def __init__(self, oldest: int) -> None:
        self.oldest = oldest
        self.generations: list[list[HeapObject]] = [[] for _ in range(oldest + 1)]
        self.generation_bytes = [0] * (oldest + 1)
        self.large: list[HeapObject] = []
        self.holes: list[tuple[int, int]] = []
        """Free runs of the large object heap, as (address, size)."""
        self.large_bytes_since_collection = 0
        self.frozen: list[HeapObject] = []
        self.next_object = SMALL_HEAP
        self._large_end = LARGE_HEAP
        self._frozen_end = FROZEN_HEAP
        # As with a card table, a young collection looks only at the cells that have pointed into it.
        self._pointing_into: list[dict[Cell, None]] = [{} for _ in range(oldest + 1)]

    def place(self, made: HeapObject) -> bool:
        """Gives the object its address, and says whether it went into a hole."""
        if made.heap == "frozen":
            made.address, self._frozen_end = self._frozen_end, self._frozen_end + made.size
            made.generation = self.oldest + 1
            self.frozen.append(made)
        elif made.heap == "loh":
            return self._place_large(made)
        else:
            self._append(made, 0)
        return False

    def remember(self, cell: Cell) -> None:
        """The write barrier."""
        target = cell.value.owner if isinstance(cell.value, Cell) else cell.value
        if cell.owner and isinstance(target, HeapObject) and target.generation <= self.oldest:
            self._pointing_into[target.generation][cell] = None

    def collect(self, generation: int, also_held: Iterable[HeapObject]) -> CollectionResult:
        """Takes the younger generations too, and the large object heap only with the oldest."""
        cells = list({cell: None for each in self._pointing_into[: generation + 1] for cell in each})
        roots = (cell.value for cell in cells if _is_root(cell, generation))
        marked = _mark([*also_held, *(each for value in roots for each in objects_in(value))], generation)
        small = [each for objects in reversed(self.generations[: generation + 1]) for each in objects]
        condemned = small + (self.large if generation == self.oldest else [])
        for each in condemned:
            each.is_alive = each in marked
        if generation == self.oldest:
            self._sweep_large()
        moved = self._compact(small, generation)
        for each_set in self._pointing_into[: generation + 1]:
            each_set.clear()
        cells = [cell for cell in cells if cell.owner and cell.owner.is_alive]
        for cell in cells:
            self.remember(cell)
        has_moved = {each for each, _ in moved}
        updated = [cell for cell in cells if has_moved.intersection(objects_in(cell.value))]
        survivors, freed = ([each for each in condemned if each.is_alive == alive] for alive in (True, False))
        return CollectionResult(generation, survivors, freed, moved, updated)

    def _append(self, made: HeapObject, generation: int) -> None:
        made.address, made.generation = self.next_object, generation
        self.next_object += made.size
        self.generations[generation].append(made)
        self.generation_bytes[generation] += made.size

    def _compact(self, condemned: list[HeapObject], generation: int) -> list[tuple[HeapObject, int]]:
        self.next_object -= sum(self.generation_bytes[: generation + 1])
        for number in range(generation + 1):
            self.generations[number], self.generation_bytes[number] = [], 0
        moved = []
        for each in condemned:
            if each.is_alive:
                was = each.address
                self._append(each, min(each.generation + 1, self.oldest))
                if each.address != was:
                    moved.append((each, was))
        return moved

    def _place_large(self, made: HeapObject) -> bool:
        made.generation = self.oldest
        self.large.append(made)
        self.large_bytes_since_collection += made.size
        for index, (address, size) in enumerate(self.holes):
            if size >= made.size:
                made.address = address
                self.holes[index : index + 1] = [(address + made.size, size - made.size)] if size > made.size else []
                return True
        made.address, self._large_end = self._large_end, self._large_end + made.size
        return False

    def _sweep_large(self) -> None:
        """Nothing moves. Neighbouring holes merge, and one at the end is given back."""
        self.large = sorted((each for each in self.large if each.is_alive), key=lambda each: each.address)
        self.holes, self._large_end, self.large_bytes_since_collection = [], LARGE_HEAP, 0
        for each in self.large:
            if each.address > self._large_end:
                self.holes.append((self._large_end, each.address - self._large_end))
            self._large_end = each.address + each.size


def _is_root(cell: Cell, generation: int) -> bool:
    """An object that is not being collected counts as alive, whether or not anything still refers to it."""
    owner = cell.owner
    return bool(owner and owner.is_alive and not (isinstance(owner, HeapObject) and owner.generation <= generation))


def _mark(pending: list[HeapObject], generation: int) -> set[HeapObject]:
    marked = set()
    while pending:
        each = pending.pop()
        if each.generation <= generation and each not in marked:
            marked.add(each)
            pending += [held for cell in each.cells.values() for held in objects_in(cell.value)]
    return marked
