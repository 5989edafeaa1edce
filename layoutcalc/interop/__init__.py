"""Holds .NET declarations against foreign ones: C headers, shipped libraries and shaders."""
