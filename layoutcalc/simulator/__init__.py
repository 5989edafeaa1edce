"""A small machine that runs a scenario: stacks, heaps, the intern pool and a collector."""
