"""Reads ECMA-335 metadata. No code of an assembly is ever run."""

ASSEMBLY_SUFFIXES = (".dll", ".exe")
