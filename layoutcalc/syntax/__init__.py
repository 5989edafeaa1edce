"""C# type names and constants, for every place that reads C#."""
