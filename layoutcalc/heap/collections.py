"""The framework's collections whose allocations are modelled, by name."""

from layoutcalc.heap import arrayed, linked
from layoutcalc.heap.growth import Collection
from layoutcalc.heap.sizes import HeapSizes
from layoutcalc.model.names import plain_name, simple_name
from layoutcalc.model.types import Link, TypeDef, TypeRef, head

_GENERIC = "System.Collections.Generic."
_CONCURRENT = "System.Collections.Concurrent.ConcurrentDictionary`2"
_MODELS: dict[str, type[Collection]] = {
    f"{_GENERIC}List`1": arrayed.Doubling,
    f"{_GENERIC}Dictionary`2": arrayed.Dictionary,
    f"{_GENERIC}HashSet`1": arrayed.HashSet,
    f"{_GENERIC}Queue`1": arrayed.EagerlyDoubling,
    f"{_GENERIC}Stack`1": arrayed.EagerlyDoubling,
    f"{_GENERIC}PriorityQueue`2": arrayed.EagerlyDoubling,
    f"{_GENERIC}SortedList`2": arrayed.EagerlyDoubling,
    f"{_GENERIC}SortedSet`1": linked.Linked,
    f"{_GENERIC}SortedDictionary`2": linked.SortedDictionary,
    f"{_GENERIC}LinkedList`1": linked.Linked,
    _CONCURRENT: linked.ConcurrentDictionary,
    "System.Collections.ArrayList": arrayed.Doubling,
    "System.Collections.Hashtable": arrayed.Hashtable,
    "System.IO.MemoryStream": arrayed.Stream,
    "System.Text.StringBuilder": arrayed.StringBuilder,
}
MODELLED = [simple_name(plain_name(name)) for name in _MODELS]


def is_collection(type: TypeRef) -> bool:
    return _generic_name(type) in _MODELS


def has_locks(type: TypeRef) -> bool:
    return _generic_name(type) == _CONCURRENT


def collection_of(type: TypeRef, sizes: HeapSizes, processors: int | None = None) -> Collection:
    if has_locks(type):
        return linked.ConcurrentDictionary(type, sizes, processors)
    return _MODELS[_generic_name(type)](type, sizes)


def _generic_name(type: TypeRef) -> str:
    named = head(type)
    return named.name if isinstance(named, Link | TypeDef) else ""
