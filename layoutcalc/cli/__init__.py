"""The command line: options, exit codes and all printing."""
