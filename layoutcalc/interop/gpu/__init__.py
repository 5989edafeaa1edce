"""Holds the managed bytes of a struct to what a shader reads."""
