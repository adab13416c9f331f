"""Fuzzes the C extension and every parser. docs/development.md says how to run it."""
