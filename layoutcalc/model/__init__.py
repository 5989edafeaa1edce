"""Declared types, computed layouts, platforms and errors: plain data that every other package shares."""
