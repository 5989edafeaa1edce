"""Where declared types come from: specs, assemblies and the framework catalogue."""
