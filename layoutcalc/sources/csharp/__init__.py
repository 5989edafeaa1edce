"""Reads C# source and projects, and gives the types that the compiler would make of them."""
