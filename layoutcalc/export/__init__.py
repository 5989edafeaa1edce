"""Types written out as source code."""
