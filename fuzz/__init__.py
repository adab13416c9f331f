"""Fuzzes the C extension and every parser. docs/limits.md says how to run it."""
