"""Whether a generic's layout may depend on its arguments, as far as its fields are known."""

from layoutcalc.model.errors import NoLayout
from layoutcalc.model.platforms import Platform
from layoutcalc.model.types import Instance, Parameter, TypeDef, TypeRef


def holds_an_argument(generic: TypeDef, platform: Platform) -> bool:
    """Errs towards yes. A `List<T>` has only a reference to its items, and a delegate has nothing of them."""
    return isinstance(generic.base, Instance) or any(_may_lie_in_place(each.type, platform) for each in generic.fields)


def _may_lie_in_place(type: TypeRef, platform: Platform) -> bool:
    if not isinstance(type, Instance):
        return isinstance(type, Parameter)
    try:
        return type.generic.find(platform).is_value_type
    except NoLayout:
        return True
