"""Reads TOML specs."""
