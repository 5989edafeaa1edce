"""Evaluates the part of MSBuild that decides a project's files, symbols, references and platform. Runs nothing."""
