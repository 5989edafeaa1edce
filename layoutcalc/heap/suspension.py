"""What an async method allocates when it first waits: its state machine moves into a box that is also its task."""

from layoutcalc.heap.sizes import Block, HeapSizes, Refused, framework_type
from layoutcalc.layout.calculator import Calculator
from layoutcalc.model.generated import variables
from layoutcalc.model.layouts import Layout
from layoutcalc.model.names import short_name
from layoutcalc.model.types import Instance, TypeRef
from layoutcalc.sources.framework.catalogue import catalogue

_SERVICES = "System.Runtime.CompilerServices."
_TASK_BOX = f"{_SERVICES}AsyncTaskMethodBuilder`1+AsyncStateMachineBox`1"
_POOLED_BOX = f"{_SERVICES}PoolingAsyncValueTaskMethodBuilder`1+StateMachineBox`1"
_BOXES = {
    **{f"{_SERVICES}Async{kind}MethodBuilder": _TASK_BOX for kind in ("Task", "ValueTask", "Void", "Iterator")},
    f"{_SERVICES}PoolingAsyncValueTaskMethodBuilder": _POOLED_BOX,
}


def suspended_call(machine: TypeRef, sizes: HeapSizes) -> list[Block]:
    """The box and, where the state machine is a class, as in a Debug build or an async iterator, that too."""
    layout = sizes.layout(machine)
    box = sizes.instance(_box(layout, sizes))
    return [box] if layout.definition.is_value_type else [box, sizes.instance(machine)]


def suspension_notes(machine: TypeRef, sizes: HeapSizes) -> list[str]:
    layout = sizes.layout(machine)
    notes = [f"it holds {', '.join(held)}"] if (held := variables(layout.definition)) else []
    notes.append("a call that never has to wait allocates no box; what the body itself allocates is not counted")
    if _box(layout, sizes).generic.name == _POOLED_BOX:
        notes.append("the box comes from a pool, so it is allocated only when the pool is empty")
    return notes


def suspended_size(machine: TypeRef, calculator: Calculator) -> int | None:
    """None where the box is not known."""
    try:
        return sum(block.bytes for block in suspended_call(machine, HeapSizes(calculator)))
    except Refused:
        return None


def _box(machine: Layout, sizes: HeapSizes) -> Instance:
    builder = _builder(machine)
    if builder is None:
        custom = next((slot.type for slot in machine.fields if slot.name == "<>t__builder"), None)
        raise Refused(f"what its builder{f', {short_name(custom)},' if custom else ''} allocates is not modelled")
    name = _BOXES[builder.definition.name.removesuffix("`1")]
    if catalogue().definition(name, sizes.platform) is None:
        raise Refused(f"how {sizes.platform.runtime.title} keeps a suspended call is not modelled")
    (result,) = builder.arguments or [framework_type("System.Threading.Tasks.VoidTaskResult")]
    box = framework_type(name, result, machine.type)
    assert isinstance(box, Instance)
    return box


def _builder(machine: Layout) -> Layout | None:
    """C# keeps it in a field of the state machine, and F# in a field of the machine's `Data`."""
    for slot in machine.fields:
        if slot.inner and slot.name == "Data" and "@" in machine.definition.name:
            return _builder(slot.inner)
        if slot.inner and slot.name in ("<>t__builder", "MethodBuilder"):
            return slot.inner if slot.inner.definition.name.removesuffix("`1") in _BOXES else None
    return None
