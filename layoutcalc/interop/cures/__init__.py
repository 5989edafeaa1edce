"""What would mend a fault on every target of the run, or that no single declaration can."""

from collections.abc import Mapping

from layoutcalc.interop.cures import placement, types
from layoutcalc.interop.cures.everywhere import Everywhere
from layoutcalc.interop.rules.outcomes import Fault, Pair
from layoutcalc.model.platforms import Platform

_CURES = types.CURES | placement.CURES


def cure(fault: Fault, platform: Platform, subjects: Mapping[Platform, Pair]) -> str:
    """`subjects` are the same struct or import, with its C counterpart, on each platform that has one."""
    return _CURES[fault.rule](fault, Everywhere(fault, platform, subjects))
