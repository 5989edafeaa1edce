"""Where declared types come from: C#, assemblies, specs and the framework catalogue."""
