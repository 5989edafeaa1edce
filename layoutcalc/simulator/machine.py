"""The state of a running scenario, and the operations that its statements are compiled into."""

from collections.abc import Callable, Iterable
from typing import Any

from msgspec import Struct

from layoutcalc.heap.sizes import Block, HeapSizes
from layoutcalc.model import limits
from layoutcalc.model.errors import InputError
from layoutcalc.model.layouts import Layout, round_up
from layoutcalc.model.names import field_name, short_name, some_of
from layoutcalc.model.types import STRING, Array, TypeDef, TypeRef, head
from layoutcalc.simulator.collector import CollectionResult, ManagedHeap
from layoutcalc.simulator.memory import Cell, Frame, HeapObject, MethodTable, Record, Thread, Thrown, objects_in
from layoutcalc.syntax.literals import utf16_length

_FIRST_STACK, _LOADER_HEAP, _METHOD_TABLE_SPACING = 0x7F00_0000, 0x0400_0000, 0x1000
_MOST_EVENTS, _MOST_NAMED = 12, 6


class Budgets(Struct):
    """The bytes after which an allocation first collects a generation. None means never."""

    generation_0: int | None = None
    generation_1: int | None = None
    large: int | None = None


class Machine:
    def __init__(self, sizes: HeapSizes, stack_size: int, budgets: Budgets) -> None:
        self.sizes = sizes
        self.stack_size = stack_size
        self.heap = ManagedHeap(sizes.collector.oldest_generation)
        self.threads: dict[str, Thread] = {}
        self.thread = Thread("", 0)
        self.method_tables: dict[TypeRef, MethodTable] = {}
        self.pool = MethodTable(STRING, 0)
        """Its cells are roots, as statics are."""
        self.interned: dict[str, Cell] = {}
        self.collections = [0] * (self.heap.oldest + 1)
        self.allocated = 0
        self._events: list[str] = []
        self._untold_events = 0
        self.on_nested_step: Callable[[Any], None] = lambda step: None
        self.failures: list[str] = []
        self._budgets = budgets
        self._objects = self._operations = self._characters = self._stacks = self._examined = 0

    @property
    def frame(self) -> Frame:
        return self.thread.frames[-1]

    def tell(self, event: str, always: bool = False) -> None:
        if always or len(self._events) < _MOST_EVENTS:
            self._events.append(event)
        else:
            self._untold_events += 1

    def take_events(self) -> list[str]:
        events = [*self._events, f"and {self._untold_events:,} more"] if self._untold_events else self._events
        self._events, self._untold_events = [], 0
        return events

    def spend_operation(self) -> None:
        self._operations += 1
        if self._operations > limits.SCENARIO_OPERATIONS:
            raise InputError.of(
                f"it runs past the limit of {limits.SCENARIO_OPERATIONS:,} loop turns and calls", "loop less"
            )

    # Stacks

    def switch_to(self, name: str) -> bool:
        """Says whether the thread is new."""
        is_new = name not in self.threads
        if is_new:
            self.threads[name] = Thread(name, _FIRST_STACK - self._stacks * round_up(self.stack_size, 0x10000))
            self._stacks += 1
        self.thread = self.threads[name]
        return is_new

    def push_frame(self, method: str, size: int) -> Frame:
        if len(self.thread.frames) > limits.SCENARIO_CALL_DEPTH and self.thread.used + size <= self.stack_size:
            hint = "to see a stack overflow, set a small stack: stack_size = 1024"
            raise InputError.of(f"calls nest past the limit of {limits.SCENARIO_CALL_DEPTH}", hint)
        self._check_stack(size)
        self.thread.frames.append(Frame(method, self.thread.top - self.thread.used - size, size))
        return self.frame

    def pop_frame(self) -> None:
        self.thread.frames.pop().is_alive = False

    def stack_allocate(self, size: int) -> int:
        """Grows the frame downwards; its variables stay where they are."""
        frame, size = self.frame, round_up(size, 2 * self.sizes.pointer)
        self._check_stack(size)
        frame.allocated += size
        return frame.address - frame.allocated

    def _check_stack(self, more: int) -> None:
        thread = self.thread
        if thread.used + more > self.stack_size:
            used = f"{len(thread.frames)} frames take {thread.used:,} of the stack's {self.stack_size:,} bytes"
            raise Thrown("StackOverflowException", f"{used}, and {more:,} more do not fit")

    # Cells

    def new_cell(self, name: str, type: TypeRef, owner: Any = None, offset: int = 0) -> Cell:
        shape = self.sizes.value(type)
        value = Record(shape.layout, owner, offset) if shape.kind == "struct" and shape.layout else None
        return Cell(name, type, shape.size, 0 if shape.kind == "scalar" else value, owner, offset)

    def field(self, holder: Record | HeapObject, layout: Layout, index: int) -> Cell:
        if index not in holder.cells:
            slot = layout.fields[index]
            owner, start = (holder.owner, holder.offset) if isinstance(holder, Record) else (holder, self.sizes.pointer)
            holder.cells[index] = self.new_cell(field_name(slot.name), slot.type, owner, start + slot.offset)
        return holder.cells[index]

    def fields_of(self, type: TypeRef) -> Layout | None:
        """The layout of a class that the scenario declares."""
        named = head(type)
        return self.sizes.layout(type) if isinstance(named, TypeDef) and named.kind == "class" else None

    def element(self, array: HeapObject, index: int) -> Cell:
        if not 0 <= index < array.length:
            raise Thrown("IndexOutOfRangeException", f"{index} is outside {array.label}")
        if index not in array.cells:
            assert isinstance(array.type, Array)
            start = (self.sizes.collector.array_overhead_pointers - 1) * self.sizes.pointer
            offset = start + index * self.sizes.value(array.type.element).size
            array.cells[index] = self.new_cell(f"[{index}]", array.type.element, array, offset)
        return array.cells[index]

    def static(self, owner: TypeRef, index: int, name: str, type: TypeRef) -> Cell:
        table = self.method_table(owner)
        if index not in table.statics:
            table.statics[index] = self.new_cell(name, type, table)
        return table.statics[index]

    def store(self, cell: Cell, value: Any) -> None:
        """A struct is copied into the cells that are there, so that a `ref` to one of them stays good."""
        if isinstance(value, Record):
            for index in value.cells.keys() | cell.value.cells.keys():
                self.store(self.field(cell.value, value.layout, index), self.field(value, value.layout, index).value)
        else:
            cell.value = value
            self.heap.remember(cell)

    def copy(self, type: TypeRef, value: Any) -> Any:
        temporary = self.new_cell("", type)
        self.store(temporary, value)
        return self.hold(temporary.value)

    def hold(self, value: Any) -> Any:
        self.frame.temporaries.append(value)
        return value

    # Heaps

    def method_table(self, type: TypeRef) -> MethodTable:
        if type not in self.method_tables:
            self.method_tables[type] = MethodTable(type, _LOADER_HEAP + _METHOD_TABLE_SPACING * len(self.method_tables))
        return self.method_tables[type]

    def allocate(self, type: TypeRef, block: Block, is_counted: bool = True) -> HeapObject:
        self._collect_if_over_budget(block)
        self.method_table(type)
        self._objects += 1
        made = HeapObject(self._objects, type, block.label, block.each, block.heap)
        in_hole = self.heap.place(made)
        if is_counted:
            self.thread.allocated += made.size
            self.allocated += made.size
        place = {"soh": "in generation 0", "loh": "on the large object heap", "frozen": "on the frozen heap"}[made.heap]
        place += ", in a hole" if in_hole else ""
        self.tell(f"#{made.number} {made.label}, {made.size:,} bytes, at {made.address:#x} {place}")
        self.hold(made)
        return made

    def box(self, type: TypeRef, value: Any) -> HeapObject:
        self.hold(value)
        made = self.allocate(type, self.sizes.box(type))
        made.is_box = True
        made.cells[0] = self.new_cell("value", type, made, self.sizes.pointer)
        self.store(made.cells[0], value)
        return made

    def string(self, text: str, is_literal: bool = False) -> HeapObject:
        self._characters += len(text)
        text = _with_pairs_joined(text)
        made = self.allocate(STRING, self.sizes.string(utf16_length(text), is_literal), is_counted=not is_literal)
        made.text, made.length = text, utf16_length(text)
        return made

    def check_characters(self, more: int) -> None:
        if self._characters + more > limits.SCENARIO_CHARACTERS:
            raise InputError.of(
                f"its strings pass the limit of {limits.SCENARIO_CHARACTERS:,} characters", "shorten them"
            )

    def literal(self, text: str) -> HeapObject:
        found = self.interned.get(_with_pairs_joined(text))
        return found.value if found else self.intern(self.string(text, is_literal=True))

    def intern(self, string: HeapObject) -> HeapObject:
        text = string.text or ""
        if text not in self.interned:
            self.interned[text] = self.new_cell("the intern pool", STRING, self.pool)
            self.store(self.interned[text], string)
        pooled: HeapObject = self.interned[text].value
        return pooled

    def collect(self, generation: int) -> None:
        generation = min(generation, self.heap.oldest)
        frames = (frame for thread in self.threads.values() for frame in thread.frames)
        held = [each for frame in frames for value in frame.temporaries for each in objects_in(value)]
        for number in range(generation + 1):
            self.collections[number] += 1
        done = self.heap.collect(generation, held)
        self._tell_of(done)
        self._examined += len(done.survivors) + len(done.freed)
        if self._examined > limits.SCENARIO_COLLECTED_OBJECTS:
            limit = f"{limits.SCENARIO_COLLECTED_OBJECTS:,} objects"
            raise InputError.of(f"its collections examine more than the limit of {limit}", "collect less often")

    def _collect_if_over_budget(self, block: Block) -> None:
        heap, budgets = self.heap, self._budgets
        if block.heap == "loh" and budgets.large and heap.large_bytes_since_collection + block.each > budgets.large:
            self.tell(f"the large object heap's budget of {budgets.large:,} bytes is spent")
            self.collect(heap.oldest)
        elif (
            block.heap == "soh"
            and budgets.generation_0
            and heap.generation_bytes[0] + block.each > budgets.generation_0
        ):
            self.tell(f"generation 0's budget of {budgets.generation_0:,} bytes is spent")
            self.collect(int(bool(budgets.generation_1 and heap.generation_bytes[1] > budgets.generation_1)))

    def _tell_of(self, done: CollectionResult) -> None:
        scope = f"generations 0 to {done.generation}" if done.generation else "generation 0"
        scope += " and the large object heap" if done.generation == self.heap.oldest else ""
        self.tell(f"collects {scope}; reached from the roots: {_some(f'#{each.number}' for each in done.survivors)}")
        if done.freed:
            freed = sum(each.size for each in done.freed)
            self.tell(f"frees {_some(f'#{each.number}' for each in done.freed)} ({freed:,} bytes)")
        if done.moved:
            self.tell(
                f"moves {_some(f'#{each.number} from {was:#x} to {each.address:#x}' for each, was in done.moved)}"
            )
            self.tell(f"updates the references in {_some(map(path_of, done.updated))}")


def path_of(cell: Cell) -> str:
    owner = cell.owner
    if isinstance(owner, HeapObject):
        return f"#{owner.number}{'' if cell.name.startswith('[') else '.'}{cell.name}"
    return f"{short_name(owner.type)}.{cell.name}" if isinstance(owner, MethodTable) and owner.address else cell.name


def _with_pairs_joined(text: str) -> str:
    """Python tells a surrogate pair from the character that it stands for, and .NET does not."""
    return text if text.isascii() else text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "surrogatepass")


def _some(names: Iterable[str]) -> str:
    return some_of(list(names), _MOST_NAMED) or "none"
