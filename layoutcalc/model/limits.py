"""Input past these limits is refused. Each lies far above real use and bounds time and memory."""

import sys

TOML_BYTES = 32 * 1024 * 1024
BASELINE_BYTES = 128 * 1024 * 1024
ASSEMBLY_BYTES = 1024 * 1024 * 1024
HISTOGRAM_BYTES = 128 * 1024 * 1024
SHADER_BYTES = 64 * 1024 * 1024
SOURCE_BYTES = 64 * 1024 * 1024
"""In one C#, project or solution file."""
SOURCE_DEPENDENCIES = 100
"""Constants, base classes or projects, each of which needs the next."""
PROPERTY_CHARACTERS = 1024 * 1024
"""In one MSBuild property or item, expanded."""
TYPES_IN_A_SPEC = 250_000
DECLARATION_CHARACTERS = 200_000
"""In one field, type name or scenario step."""
NESTING = 256
"""Structs inside structs, and base classes below a class."""
TYPE_NAME_NESTING = 64
"""Brackets within one type name or signature."""
TYPE_NAME_PARTS = 2_000
"""Types named within one generic instantiation."""
GENERIC_GROWTH = 3
"""How often a generic may lead to a larger form of itself and be followed, as `Node<T>` to `Node<Node<T>>`."""
GENERIC_GROWTH_STEPS = 12
"""How often arguments may grow, through any generics, on the way to one instantiation."""
DERIVED_GENERICS = 10_000
"""Instantiations of one generic that only other generics lead to."""
DERIVED_IN_A_LIBRARY = 20_000
"""Those of all generics together that one library leads to. The nearest to its own code are taken first."""
GENERIC_COMBINATIONS = 128
"""Those of one generic that combine several of the framework's types, and none of the input's."""
EXPANDED_FIELDS = 200_000
"""Fields of one type with every nested struct written out."""
INCLUDE_DEPTH = 64
SECONDS_WAITING_FOR_A_LOCK = 30
SCENARIO_OPERATIONS = 200_000
"""Turns of a loop, and calls, in one run of a scenario."""
SCENARIO_COLLECTED_OBJECTS = 1_000_000
"""The objects that all of a run's collections look at."""
SCENARIO_THREADS = 64
SCENARIO_CALL_DEPTH = 200
SCENARIO_CHARACTERS = 64 * 1024 * 1024
"""In all the strings that one run builds."""


def make_room_for_nesting() -> None:
    """Lets recursion reach the limits above, which Python's default of 1,000 frames does not."""
    sys.setrecursionlimit(max(sys.getrecursionlimit(), 20 * NESTING))
